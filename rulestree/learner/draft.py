"""A tree while it is being grown and pruned: flat arrays in the table's codes, through which all rows move at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, compact, ranges, starts_of
from ..data.columns import MISSING, Number, at_most
from ..data.table import Table
from ..model.summary import Flow, summarise
from ..options import Options
from ..search.candidates import HIGH, branches
from ..search.choose import Choice

LEAF = -1
MAX_SHARED_OUT = 5_000_000  # Fractions of rows at one depth, beyond 20 for each row of the table.


class Step(NamedTuple):
    """Where a flow went in one step down the tree."""

    flow: Flow
    source: Array  # For each entry, the one that it came from; in order.
    children: Array  # The nodes reached...
    parents: Array  # ...and where from.


class Draft:
    """A split is stored under the node that it was chosen for. Pruning changes only which split a node uses."""

    ARRAYS = (
        "summaries",
        "estimate",
        "split",
        "column",
        "by_value",
        "cut",
        "gap",
        "low",
        "high",
        "width",
        "tied_with",
        "ties",
    )

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        self.size = 1
        self.summaries = summarise(table, Flow.everything(table), 1)
        self.estimate = np.zeros(1)  # Each subtree's estimated errors, while it is being pruned.
        self.split = np.full(1, LEAF)
        self.by_value = np.zeros(1, dtype=bool)
        self.column, self.cut, self.gap, self.low, self.high, self.width, self.tied_with, self.ties = np.zeros(
            (8, 1), int
        )
        self.thresholds: dict[int, Number] = {}
        self.children: dict[tuple[int, int], int] = {}  # By (split, branch). A child is made when rows first reach it.
        self.steps: list[tuple[Array, Array]] = []  # The children and parents of each level, as grown.

    def add_splits(self, nodes: Array, choice: Choice) -> None:
        """Give each node its winning split, if it has one: among tied columns, the first."""
        found, tied = choice.candidates, choice.tied
        place = tied.any(axis=0).nonzero()[0]
        if not len(place):
            return
        tied, split = tied[:, place], nodes[place]
        best = tied.argmax(axis=0), place
        tied[best[0], np.arange(len(place))] = False
        self.split[split], self.column[split] = split, found.column[best]
        self.by_value[split], self.gap[split] = found.by_value[best], found.gap[best]
        self.low[split], self.high[split], self.cut[split] = found.low[best], found.high[best], found.low[best]
        self.width[split] = 1 + np.where(
            found.by_value[best], self.table.sizes.take(found.column[best], mode="clip"), HIGH
        )
        self.tied_with[split], self.ties[split] = found.column[tied.argmax(axis=0), place], tied.sum(axis=0)
        if found.groups:
            chosen = np.full(len(nodes), LEAF)
            chosen[place] = best[0]
            sides: dict[tuple[int, int], int] = {}
            for node, code, side in found.grouped(chosen):
                self.children[int(nodes[node]), code] = sides.setdefault((node, side), self.size + len(sides))
            self._resize(self.size + len(sides))

    def place_thresholds(self) -> None:
        """Set each threshold between its two values. Pruning may send other rows that way, so find its code, too."""
        splits = (
            (self.split[: self.size] != LEAF) & ~self.by_value[: self.size] & (self.low[: self.size] > 0)
        ).nonzero()[0]
        for column in set(self.column[splits].tolist()):
            own, levels = splits[self.column[splits] == column], self.table.levels[column]
            pairs = (self.table.numbers(column, codes[own]) for codes in (self.low, self.high))
            thresholds = list(map(self.table.columns[column].threshold, *pairs))
            self.thresholds.update(zip(own.tolist(), thresholds))
            self.cut[own] = levels.searchsorted(
                [at_most(threshold, levels.dtype) for threshold in thresholds], side="right"
            )

    def descend(self, flow: Flow) -> Step:
        """Move every entry that is at a split down to its child. Entries at leaves are dropped."""
        split = self.split.take(flow.nodes)
        source = (split != LEAF).nonzero()[0]
        if len(source) < len(split):
            flow, split = flow.take(source), split.take(source)
        codes = self.table.codes.take((self.column * len(self.table.y)).take(split) + flow.rows)
        branch = branches(codes, self.by_value.take(split), self.cut.take(split), self.gap.take(split))
        if self.options.missing == "fractional" and not codes.all():
            return self._share_out(flow, source, branch)
        nodes, children, parents = self._follow(flow.nodes, branch)
        return Step(Flow(flow.rows, nodes, flow.weights), source, children, parents)

    def _follow(self, nodes: Array, branch: Array) -> tuple[Array, Array, Array]:
        """Each entry's child; and the children reached, with their parents, in the parents' order."""
        active, place = compact(nodes, self.size)
        widths = self.width[self.split[active]]
        offsets = starts_of(widths)
        taken, place = compact(offsets.take(place) + branch, int(widths.sum()))
        owner = offsets.searchsorted(taken, side="right") - 1
        keys = list(zip(self.split[active[owner]].tolist(), (taken - offsets[owner]).tolist()))
        new = [key for key in keys if key not in self.children]
        self.children.update(zip(new, range(self.size, self.size + len(new))))
        self._resize(self.size + len(new))
        children = np.array([self.children[key] for key in keys], dtype=np.intp)
        distinct = np.sort(np.unique(children, return_index=True)[1]) if self.options.preset.two_way else slice(None)
        return children.take(place), children[distinct], active[owner][distinct]

    def _share_out(self, flow: Flow, source: Array, branch: Array) -> Step:
        """C4.5: a row with a missing value enters every branch, weighted by that branch's share of the known rows."""
        known = branch != MISSING
        weights = np.ones(len(known)) if flow.weights is None else flow.weights
        reached, children, parents = self._follow(flow.nodes[known], branch[known])
        size = np.bincount(reached, weights[known], self.size)
        share = size[children] / np.bincount(parents, size[children], self.size)[parents]
        family = np.bincount(parents, minlength=self.size)
        copies = np.where(known, 1, family[flow.nodes])
        if copies.sum() > 20 * len(self.table.y) + MAX_SHARED_OUT:
            raise ValueError("Too many missing values to share out among this many branches; pass missing='branch'")
        entry = np.arange(len(known)).repeat(copies)
        sibling = ranges(starts_of(family)[flow.nodes[~known]], copies[~known])
        nodes, weights, whole = np.empty_like(entry), weights[entry], known[entry]
        nodes[whole], nodes[~whole] = reached, children[sibling]
        weights[~whole] *= share[sibling]
        return Step(Flow(flow.rows[entry], nodes, weights), source[entry], children, parents)

    def count(self, flow: Flow, nodes: Array) -> Array:
        """The summaries of these nodes, which are the ones that the flow is at."""
        place = np.empty(self.size, dtype=np.intp)
        place[nodes] = np.arange(len(nodes))
        return summarise(self.table, flow._replace(nodes=place.take(flow.nodes)), len(nodes))

    def _resize(self, size: int) -> None:
        if size > len(self.split):
            for name in self.ARRAYS:
                old = getattr(self, name)
                new = np.full((2 * size + 30, *old.shape[1:]), LEAF if name == "split" else 0, dtype=old.dtype)
                new[: len(old)] = old
                setattr(self, name, new)
        self.size = size
