"""A tree while it is grown and pruned, as flat arrays in the table's codes; and the model that it becomes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ...core.arrays import Array, compact, first_best, placed, ranges
from ...core.messages import not_found
from ...core.options import Options
from ...models.condition_text import number_in, parse_branch
from ...models.counting import Positions, Tally, attach_errors, outcomes, schema_of, summarise
from ...models.decision_tree import DecisionTree, Node
from ...models.outcomes import Outcome
from ...tables.columns import MISSING, Column, Number, plain_name
from ...tables.conditions import Among, Condition, Within, with_neighbours, with_other_branch
from ...tables.table import Table
from .choice import Choice
from .splits import LOW, branches

LEAF = -1
WIDEST = 2**32  # Above every branch's number.
MAX_SHARED_OUT = 5_000_000  # Fractions of rows at one depth, beyond 20 for each row of the table.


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


class Draft:
    """A tree while it is grown and pruned: an array for each thing that a node has, and all rows move at once.

    A split is stored under the node that it was chosen for. Pruning changes only which split a node uses.
    """

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        self.size = 1
        self.summaries = summarise(table, Positions.everything(table), 1)
        self.estimate = np.zeros(1)  # Each subtree's estimated errors, while it is being pruned.
        self.price, self.surcharge = np.zeros((2, 1))  # Of each split, in bits.
        self.unpromising = np.zeros(1, dtype=bool)  # Whether its gain fell short of its price and the margin.
        self.split, self.by_value = np.full(1, LEAF), np.zeros(1, dtype=bool)
        self.column, self.cut, self.missing_side, self.low, self.high = np.zeros((5, 1), dtype=np.intp)
        self.tied_with, self.ties = np.zeros((2, 1), dtype=np.intp)  # The first column that did as well; how many did.
        # The branches that rows have taken, as split × WIDEST + branch, in order; and the child of each.
        self.links: tuple[Array, Array] = np.full(1, LEAF), np.zeros(1, dtype=np.intp)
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

        for node, code, group in found.grouped(placed(best[0], place, len(nodes), LEAF)):
            groups, member = np.unique(node * (group.max() + 1) + group, return_inverse=True)
            self._link(nodes[node] * WIDEST + code, self._add_nodes(len(groups))[member])  # A group shares a child.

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

    def descend(self, positions: Positions) -> tuple[Positions, Array]:
        """The entries that are at a split, moved down to its children; and for each, the entry that it came from."""
        split = self.split.take(positions.nodes)
        source = (split != LEAF).nonzero()[0]
        if len(source) < len(split):
            positions, split = positions.take(source), split.take(source)
        codes = self.table.codes.take(self.column.take(split) * len(self.table.y) + positions.rows)
        branch = branches(codes, self.by_value.take(split), self.cut.take(split), self.missing_side.take(split))
        if self.options.missing == "fractional" and not codes.all():
            return self._share_out(positions, source, split, branch)
        return Positions(positions.rows, self._child(split, branch), positions.weights), source

    def families(self, above: Array, below: Array) -> tuple[Array, Array]:
        """From each entry's node before and after a step: the children reached and their parents, family by family."""
        parent = placed(above, below, self.size, LEAF)
        children = (parent != LEAF).nonzero()[0]
        children = children[parent[children].argsort(kind="stable")]
        return children, parent[children]

    def _child(self, split: Array, branch: Array) -> Array:
        """The node that each of these branches leads to. It is made if no row has been there yet."""
        span = int(branch.max(initial=0)) + 1
        keys, place = compact(split * span + branch, self.size * span)
        taken = keys // span * WIDEST + keys % span
        new = taken[self.links[0].take(self.links[0].searchsorted(taken), mode="clip") != taken]
        if len(new):
            self._link(new, self._add_nodes(len(new)))
        return np.asarray(self.links[1].take(self.links[0].searchsorted(taken)).take(place))

    def _link(self, taken: Array, children: Array) -> None:
        taken, children = np.append(self.links[0], taken), np.append(self.links[1], children)
        order = taken.argsort(kind="stable")
        self.links = taken.take(order), children.take(order)

    def _share_out(self, positions: Positions, source: Array, split: Array, branch: Array) -> tuple[Positions, Array]:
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
        return Positions(positions.rows.take(entry), nodes, weights), source.take(entry)

    def weigh_as_given(self) -> None:
        """If the search evened the weights out, count every node again with the given ones."""
        given = self.table.as_weighted
        if given is None:
            return
        self.table = replace(self.table, weights=given.weights, importance=given.importance)
        self.table.efficiency, self.table.as_weighted = given.efficiency, None
        positions = Positions.everything(self.table)
        while len(positions.rows):
            nodes = np.unique(positions.nodes)
            self.summaries[nodes] = self.count(positions, nodes)
            positions = self.descend(positions)[0]

    def count(self, positions: Positions, nodes: Array) -> Array:
        """The summaries of these nodes, which are the ones that the rows are at."""
        place = np.empty(self.size, dtype=np.intp)
        place[nodes] = np.arange(len(nodes))
        return summarise(self.table, positions._replace(nodes=place.take(positions.nodes)), len(nodes))

    def _add_nodes(self, number: int) -> Array:
        first, self.size = self.size, self.size + number
        for name, array in vars(self).items() if self.size > len(self.split) else ():
            if isinstance(array, np.ndarray):  # Every one of them has a row for each node.
                room = np.zeros_like(array, shape=(self.size + 200, *array.shape[1:]))
                setattr(self, name, np.concatenate([array, room]))
        self.split[first : self.size] = LEAF
        return np.arange(first, self.size)


def value_condition(table: Table, column: int, codes: Sequence[int]) -> Among:
    values = tuple([table.value(column, code) for code in codes if code != MISSING])
    return Among(table.columns[column], values, len(values) < len(codes))


def threshold_condition(column: Column, threshold: float | None, branch: int, missing_side: int) -> Condition:
    """Without a threshold, the cut is between the missing values and all the others."""
    if branch == MISSING or (branch == LOW and threshold is None):
        return Among(column, missing=True)
    low, high = (None, threshold) if branch == LOW else (threshold, None)
    return Within(column, low, high, missing_side == branch)


def finish(tree: Draft) -> tuple[DecisionTree, list[int]]:
    """The model, and for each of its nodes the draft's."""
    table, options = tree.table, tree.options
    size, split_of = table.loss.sizes(tree.summaries[: tree.size]), tree.split.tolist()
    taken, children = (part[size[tree.links[1]] > 0] for part in tree.links)
    missing_last = (taken + WIDEST * (taken % WIDEST == MISSING) - 1).argsort(kind="stable")
    starts = taken.searchsorted(np.arange(tree.size + 1) * WIDEST).tolist()
    numbers, reached = (taken[missing_last] % WIDEST).tolist(), children[missing_last].tolist()
    order = [0]
    for node in order:
        if (split := split_of[node]) != LEAF:
            order += dict.fromkeys(reached[starts[split] : starts[split + 1]])
    splits = tree.split[order]
    thresholds, among = tree.thresholds(splits[splits != LEAF]), cache(partial(value_condition, table))

    # A large tree has the same few counts again and again, and nodes that share them share their objects.
    as_bytes = tree.summaries[order].view(f"V{tree.summaries[0].nbytes}").ravel()
    _, first, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
    leaves = [Node(outcome) for outcome in outcomes(table.target, tree.summaries[np.take(order, first)])]
    without_errors = cache(lambda kind: Outcome(*leaves[kind].outcome[:4]))
    nodes, first_child = [], 1
    paths: dict[int, tuple[Condition, ...]] = {}  # The tests of ordered levels on the way to each node.
    for node, kind in zip(order, kinds.tolist()):
        if (split := split_of[node]) == LEAF:
            nodes.append(leaves[kind])
            continue
        family: dict[int, tuple[int, ...]] = {}  # Each child's branches.
        for link in range(starts[split], starts[split + 1]):
            family[reached[link]] = (*family.get(reached[link], ()), numbers[link])
        place, missing_side = tree.column.item(split), tree.missing_side.item(split)
        column, threshold = table.columns[place], thresholds.get(split)
        conditions: list[Condition] = [
            among(place, own) if tree.by_value[split] else threshold_condition(column, threshold, own[0], missing_side)
            for own in family.values()
        ]
        if column.holds == "levels":
            conditions = with_neighbours(conditions, paths.get(node, ()))
            paths.update((child, (*paths.get(node, ()), test)) for child, test in zip(family, conditions))
        elif node in paths:
            paths.update(dict.fromkeys(family, paths[node]))
        if options.missing == "fractional":
            heaviest = int(first_best(size[list(family)] / size[node]))
            conditions[heaviest] = conditions[heaviest]._replace(missing=True, as_heaviest=True)
        if options.preset.categories == "merged" and not column.ordered and column.holds != "levels":
            conditions = with_other_branch(conditions)
        rival = table.columns[tree.tied_with[split]].name if tree.ties[split] else None
        nodes.append(Node(without_errors(kind), tuple(conditions), first_child, rival, tree.ties.item(split)))
        first_child += len(family)
    model = DecisionTree(schema_of(table, options.describe(), options), nodes)
    if options.missing == "fractional" and table.has_missing.any():
        model = attach_errors(model, Tally.of(model, table.rows(), table.y, table.weights))
    return model, order
