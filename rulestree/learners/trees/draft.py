"""A tree while it is grown and pruned, as flat arrays in the table's codes; and the model that it becomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.arrays import Array, compact, first_best, placed, ranges, starts_of
from ...core.messages import not_found
from ...core.options import Options
from ...models.condition_text import number_in, parse_branch
from ...models.counting import Positions, Tally, attach_errors, outcomes, schema_of, summarise
from ...models.decision_tree import DecisionTree, Node
from ...models.outcomes import Outcome
from ...tables.columns import MISSING, Column, Number, plain_name
from ...tables.conditions import Among, Condition, Within, with_neighbours, with_other_branch
from ...tables.table import FEW_VALUES, Table
from .choice import Choice
from .splits import HIGH, LOW, branches

# The columns and thresholds that root= and threshold= name, as a table holds them.


def place_of(table: Table, name: Any, option: str) -> int:
    """The place of the column that an option names."""
    names = [column.name for column in table.features]
    if plain_name(name) in table.set_aside:
        raise ValueError(f"{option}= names {name!r}, which is set aside as an identifier; name it in features= too")
    if plain_name(name) not in names:
        raise not_found(f"column for {option}= named", name, names)
    return names.index(plain_name(name))


def threshold_in(table: Table, column: int, written: Any) -> Number:
    """The threshold for 35, "<= 35" or "< 35". Our tests are all <=, so "< 35" is cut below any rows that are 35."""
    described = table.columns[column]
    if not described.ordered:
        raise ValueError(f"Column {described.name!r} is a category, so it has no threshold")
    test = parse_branch(written) if isinstance(written, str) else None
    sign, number = test.bounds[0] if test and test.bounds else ("<=", written)
    threshold = number_in(number, described)
    code = table.last_code(column, threshold)
    if sign in ("<=", ">") or not code or table.value(column, code) != threshold:
        return threshold
    below = table.value(column, code - 1) if code > 1 else threshold - 2
    return described.threshold(below, threshold)


def given_thresholds(table: Table, options: Options) -> dict[int, Number]:
    """The thresholds that the user fixed, by their columns' places."""
    places = {place_of(table, name, "threshold"): written for name, written in options.threshold or ()}
    return {column: threshold_in(table, column, written) for column, written in places.items()}


# A tree while it is being grown and pruned: flat arrays in the table's codes, through which all rows move at once.

LEAF = -1
MAX_SHARED_OUT = 5_000_000  # Fractions of rows at one depth, beyond 20 for each row of the table.
NODE_ARRAYS = [
    *("summaries", "estimate", "price", "surcharge", "unpromising", "rank", "split"),
    *("column", "by_value", "cut", "missing_side", "low", "high", "first_slot", "tied_with", "ties"),
]


class Step(NamedTuple):
    """Where the rows went in one step down the tree."""

    positions: Positions
    source: Array  # For each entry, the one that it came from; in order.


class Draft:
    """A split is stored under the node that it was chosen for. Pruning changes only which split a node uses.

    Each branch of a split has a *slot*, which holds its child. A child is made when rows first reach its slot.
    """

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        self.size, self.slots = 1, 0
        self.summaries = summarise(table, Positions.everything(table), 1)
        self.estimate = np.zeros(1)  # Each subtree's estimated errors, while it is being pruned.
        self.price = np.zeros(1)  # Of each split, in bits.
        self.surcharge = np.zeros(1)
        self.unpromising = np.zeros(1, dtype=bool)  # Whether its gain fell short of its price and the margin.
        self.split, self.by_value = np.full(1, LEAF), np.zeros(1, dtype=bool)
        self.column, self.cut, self.missing_side, self.low, self.high = np.zeros((5, 1), dtype=np.intp)
        self.first_slot, self.tied_with, self.ties = np.zeros((3, 1), dtype=np.intp)
        self.rank = np.zeros(1, dtype=np.intp)  # Sorts a node among its siblings.
        self.slot_split, self.slot_branch, self.slot_child = np.zeros((3, 0), dtype=np.intp)
        self._sparse: dict[int, int] = {}  # A split with many values gets slots only for those that reach it.
        self._widest = int(table.sizes.max(initial=0)) + HIGH + 1
        self.levels: list[tuple[Array, Array]] = []  # The children and parents of each level, as grown.

    def add_splits(self, nodes: Array, choice: Choice) -> None:
        """Give each node its winning split, if it has one: among tied columns, the first."""
        found, tied = choice.candidates, choice.tied
        place = np.flatnonzero(tied.any(axis=0))
        if not len(place):
            return
        tied, split = tied[:, place], nodes[place]
        best = tied.argmax(axis=0), place
        tied[best[0], np.arange(len(place))] = False
        self.split[split], self.column[split] = split, found.column[best]
        self.by_value[split], self.missing_side[split] = found.by_value[best], found.missing_side[best]
        self.low[split], self.high[split], self.cut[split] = found.low[best], found.high[best], found.low[best]
        self.tied_with[split], self.ties[split] = found.column[tied.argmax(axis=0), place], tied.sum(axis=0)
        if choice.price is not None and choice.promising is not None:
            self.surcharge[split] = found.surcharge[best]
            self.price[split], self.unpromising[split] = choice.price[best], ~choice.promising[best]

        values = np.where(found.by_value[best], self.table.sizes.take(found.column[best], mode="clip"), HIGH)
        widths = (values + 1) * (values <= FEW_VALUES)
        self.first_slot[split] = np.where(widths, self.slots + starts_of(widths), -self._widest)
        self._add_slots(split.repeat(widths), ranges(0 * widths, widths))
        if found.groups:
            chosen = np.full(len(nodes), LEAF)
            chosen[place] = best[0]
            node, code, side = found.grouped(chosen)
            most = int(side.max(initial=0)) + 1
            groups, group = compact(node * most + side, len(nodes) * most)
            slot = self._slot(nodes[node], code)
            self.slot_child[slot] = self._add_nodes(groups)[group]

    def thresholds(self, splits: Array) -> dict[int, Number]:
        """The thresholds of those of these splits that have one."""
        splits = splits[~self.by_value[splits] & (self.low[splits] > 0)]
        found: dict[int, Number] = {}
        given = given_thresholds(self.table, self.options)
        for column in set(self.column[splits].tolist()):
            own = splits[self.column[splits] == column]
            if column in given:
                found.update(dict.fromkeys(own.tolist(), given[column]))
                continue
            pairs = (self.table.numbers(column, codes[own]) for codes in (self.low, self.high))
            threshold = partial(self.table.columns[column].threshold, digits=self.options.preset.digits)
            found.update(zip(own.tolist(), map(threshold, *pairs)))
        return found

    def place_cuts(self) -> None:
        """Before other rows are sent through a split: cut at its threshold, among the values that its own rows lack."""
        with_room = (self.split[: self.size] != LEAF) & (self.high[: self.size] > self.low[: self.size] + 1)
        for split, threshold in self.thresholds(with_room.nonzero()[0]).items():
            self.cut[split] = self.table.last_code(int(self.column[split]), threshold)

    def descend(self, positions: Positions) -> Step:
        """Move every entry that is at a split down to its child. Entries at leaves are dropped."""
        split = self.split.take(positions.nodes)
        source = (split != LEAF).nonzero()[0]
        if len(source) < len(split):
            positions, split = positions.take(source), split.take(source)
        codes = self.table.codes.take(self.column.take(split) * len(self.table.y) + positions.rows)
        branch = branches(codes, self.by_value.take(split), self.cut.take(split), self.missing_side.take(split))
        if self.options.missing == "fractional" and not codes.all():
            return self._share_out(positions, source, split, branch)
        return Step(Positions(positions.rows, self._child(split, branch), positions.weights), source)

    def families(self, above: Array, below: Array) -> tuple[Array, Array]:
        """From each entry's node before and after a step: the children reached and their parents, family by family."""
        parent = placed(above, below, self.size, LEAF)
        children = (parent != LEAF).nonzero()[0]
        children = children[np.lexsort((self.rank[children], parent[children]))]
        return children, parent[children]

    def _slot(self, split: Array, branch: Array) -> Array:
        slot = self.first_slot.take(split) + branch
        if slot.min(initial=0) < 0:
            sparse = (slot < 0).nonzero()[0]
            keys, place = compact(split[sparse] * self._widest + branch[sparse], self.size * self._widest)
            new = [key for key in keys.tolist() if key not in self._sparse]
            self._sparse.update(zip(new, range(self.slots, self.slots + len(new))))
            self._add_slots(*np.divmod(np.array(new, dtype=np.intp), self._widest))
            slot[sparse] = np.array([self._sparse[key] for key in keys.tolist()])[place]
        return np.asarray(slot)

    def _child(self, split: Array, branch: Array) -> Array:
        slot = self._slot(split, branch)
        child = self.slot_child.take(slot)
        if child.all():
            return child
        new, _ = compact(slot[child == 0], self.slots)
        self.slot_child[new] = self._add_nodes(self.slot_branch[new])
        return self.slot_child.take(slot)

    def _share_out(self, positions: Positions, source: Array, split: Array, branch: Array) -> Step:
        """C4.5: a row with a missing value enters every branch, weighted by that branch's share of the known rows."""
        known, unknown = (branch != MISSING).nonzero()[0], (branch == MISSING).nonzero()[0]
        weights = np.ones(len(branch)) if positions.weights is None else positions.weights
        nodes = np.zeros_like(positions.nodes)
        nodes[known] = reached = self._child(split.take(known), branch.take(known))
        children, parents = self.families(positions.nodes.take(known), reached)
        size = np.bincount(nodes, weights, self.size)
        share = size[children] / np.bincount(parents, size[children], self.size)[parents]
        first, last = (parents.searchsorted(positions.nodes[unknown], side) for side in ("left", "right"))
        copies = np.ones(len(branch), dtype=np.intp)
        copies[unknown] = last - first
        if copies.sum() > 20 * len(self.table.y) + MAX_SHARED_OUT:
            raise ValueError("Too many missing values to share out among this many branches; pass missing='branch'")
        entry, sibling = np.arange(len(branch)).repeat(copies), ranges(first, last - first)
        nodes, weights = nodes.take(entry), weights.take(entry)
        parts = (nodes == 0).nonzero()[0]
        nodes[parts] = children[sibling]
        weights[parts] *= share[sibling]
        return Step(Positions(positions.rows.take(entry), nodes, weights), source.take(entry))

    def weigh_as_given(self) -> None:
        """If the search evened the weights out, count every node again with the given ones."""
        table = self.table.as_weighted
        if table is None:
            return
        self.table = replace(
            self.table, weights=table.weights, importance=table.importance, efficiency=table.efficiency
        )
        self.table.as_weighted = None
        positions = Positions.everything(self.table)
        while len(positions.rows):
            nodes = np.unique(positions.nodes)
            self.summaries[nodes] = self.count(positions, nodes)
            positions = self.descend(positions).positions

    def count(self, positions: Positions, nodes: Array) -> Array:
        """The summaries of these nodes, which are the ones that the rows are at."""
        place = np.empty(self.size, dtype=np.intp)
        place[nodes] = np.arange(len(nodes))
        return summarise(self.table, positions._replace(nodes=place.take(positions.nodes)), len(nodes))

    def _add_nodes(self, ranks: Array) -> Array:
        first, self.size = self.size, self.size + len(ranks)
        self._make_room(NODE_ARRAYS, self.size)
        self.split[first : self.size], self.rank[first : self.size] = LEAF, ranks
        return np.arange(first, self.size)

    def _add_slots(self, splits: Array, numbers: Array) -> None:
        first, self.slots = self.slots, self.slots + len(splits)
        self._make_room(["slot_split", "slot_branch", "slot_child"], self.slots)
        self.slot_split[first : self.slots], self.slot_branch[first : self.slots] = splits, numbers

    def _make_room(self, names: list[str], size: int) -> None:
        for name in names if size > len(getattr(self, names[0])) else ():
            old = getattr(self, name)
            new = np.zeros((2 * size + 30, *old.shape[1:]), dtype=old.dtype)
            new[: len(old)] = old
            setattr(self, name, new)


# From a draft in the table's codes to a model in the user's values.


def value_condition(table: Table, column: int, codes: Sequence[int]) -> Among:
    values = tuple([table.value(column, code) for code in codes if code != MISSING])
    return Among(table.columns[column], values, len(values) < len(codes))


def threshold_condition(column: Column, threshold: float | None, branch: int, missing_side: int) -> Condition:
    """Without a threshold, the cut is between the missing values and all the others."""
    if branch == MISSING or (branch == LOW and threshold is None):
        return Among(column, missing=True)
    return (
        Within(column, None, threshold, missing_side == LOW)
        if branch == LOW
        else Within(column, threshold, None, missing_side == HIGH)
    )


def _distinct_rows(array: Array) -> tuple[Array, Array]:
    """The distinct rows, and each row's place among them."""
    as_bytes = np.ascontiguousarray(array).view(f"V{array[0].nbytes}").ravel().astype(object)
    places, distinct = pd.factorize(as_bytes)
    return array[placed(np.arange(len(array)), places, len(distinct), 0)], places


def finish(tree: Draft) -> tuple[DecisionTree, list[int]]:
    """The model, and for each of its nodes the draft's."""
    table, size = tree.table, tree.table.loss.sizes(tree.summaries[: tree.size])
    used = (size[tree.slot_child] * tree.slot_child > 0).nonzero()[0]  # Split by split; missing values come last.
    used = used[np.lexsort((tree.slot_branch[used], tree.slot_branch[used] == MISSING, tree.slot_split[used]))]
    starts = tree.slot_split[used].searchsorted(np.arange(tree.size + 1)).tolist()
    split_of, column_of, by_value, missing_side, tied = (
        array[: tree.size].tolist() for array in (tree.split, tree.column, tree.by_value, tree.missing_side, tree.ties)
    )
    children, numbers = tree.slot_child[used].tolist(), tree.slot_branch[used].tolist()
    order = [0]
    for node in order:
        if (split := split_of[node]) != LEAF:
            order += dict.fromkeys(children[starts[split] : starts[split + 1]])
    splits = tree.split[order]
    thresholds, among = tree.thresholds(splits[splits != LEAF]), cache(partial(value_condition, table))

    # A large tree has the same few counts again and again, and nodes that share them share their objects.
    examples, kinds = _distinct_rows(tree.summaries[order])
    leaves = [Node(outcome) for outcome in outcomes(table.target, examples)]
    without_errors = cache(lambda kind: Outcome(*leaves[kind].outcome[:4]))
    nodes, first_child = [], 1
    paths: dict[int, tuple[Condition, ...]] = {}  # The tests of ordered levels on the way to each node.
    for node, kind in zip(order, kinds.tolist()):
        if (split := split_of[node]) == LEAF:
            nodes.append(leaves[kind])
            continue
        column = column_of[split]
        family: dict[int, tuple[int, ...]] = {}  # Each child's branches.
        for slot in range(starts[split], starts[split + 1]):
            family[children[slot]] = (*family.get(children[slot], ()), numbers[slot])
        conditions: list[Condition] = [
            among(column, branches)
            if by_value[split]
            else threshold_condition(table.columns[column], thresholds.get(split), branches[0], missing_side[split])
            for branches in family.values()
        ]
        if table.columns[column].holds == "levels":
            conditions = with_neighbours(conditions, paths.get(node, ()))
            paths.update((child, (*paths.get(node, ()), test)) for child, test in zip(family, conditions))
        elif node in paths:
            paths.update(dict.fromkeys(family, paths[node]))
        if tree.options.missing == "fractional":
            heaviest = int(first_best(size[list(family)] / size[node]))
            conditions[heaviest] = conditions[heaviest]._replace(missing=True, as_heaviest=True)
        if tree.options.preset.categories == "merged" and not (
            table.columns[column].ordered or table.columns[column].holds == "levels"
        ):
            conditions = with_other_branch(conditions)
        rival = table.columns[tree.tied_with[split]].name if tied[split] else None
        nodes.append(Node(without_errors(kind), tuple(conditions), first_child, rival, tied[split]))
        first_child += len(family)
    model = DecisionTree(schema_of(table, tree.options.describe(), tree.options), nodes)
    if tree.options.missing == "fractional" and table.has_missing.any():
        model = attach_errors(model, Tally.of(model, table.rows(), table.y, table.weights))
    return model, order
