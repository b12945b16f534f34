"""Batches of nodes that are searched together, and the count tables of their rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import TINY, Array, Segments, compact, placed, starts_of
from ...core.options import Options
from ...models.counting import Positions
from ...tables.table import Table

BLOCK = 1 << 17  # Work on about this many cells at once: enough to be worth a NumPy call, few enough to stay in cache.
TABLE_CELLS = 1 << 21  # A batch holds few enough nodes for one column's count table to stay this small...
MAX_TABLE_CELLS = 100_000_000  # ...and a single node's may not pass this.


class Counts(NamedTuple):
    """Count tables laid end to end: a segment for each column at each node, with each value that the node holds."""

    table: Array  # (classes, values). In regression the first axis holds n, Σy and Σy².
    codes: Array  # Each value's. They rise within a segment, so "missing" comes first.
    segments: Segments
    column: Array  # Each segment's...
    node: Array  # ...and its node, counted within the batch.

    def only(self, wanted: Array) -> Counts:
        """These segments alone."""
        values, segments = self.segments.spread(wanted), Segments(self.segments.lengths[wanted])
        table = self.table.compress(values, axis=1)
        return Counts(table, self.codes[values], segments, self.column[wanted], self.node[wanted])

    def merged(self, groups: Array) -> tuple[Counts, Array]:
        """The tables in which each group of values is one value, with its number as the code; and where each went."""
        span = int(groups.max()) + 1
        keys, went_to = compact(self.segments.index * span + groups, len(self.node) * span)
        cells = went_to + np.arange(0, len(self.table) * len(keys), len(keys))[:, None]
        table = np.bincount(cells.ravel(), self.table.ravel()).reshape(len(self.table), -1)
        segment, codes = np.divmod(keys, span)
        return Counts(table, codes, Segments(np.bincount(segment)), self.column, self.node), went_to


class Batch:
    """Some nodes of one depth, with their rows. An *entry* is a row, or a fraction of one, at a node."""

    def __init__(self, table: Table, options: Options, summaries: Array, by_node: Segments, entries: Positions):
        self.table, self.options, self.summaries, self.by_node = table, options, summaries, by_node
        self.criterion = options.scorer._replace(weighted=table.importance is not None)
        self.entries, self.rows, self.weights = entries, entries.rows, entries.weights
        self.nodes = entries.nodes.take(by_node.first)  # As the tree numbers them.
        self.node = by_node.index  # Each entry's node, counted within the batch.
        self.size = table.loss.sizes(summaries)  # Each node's rows, weighted.
        self.effective = self.size * table.efficiency  # As evidence: fewer, if their weights differ.
        self.explained = False  # There is one node, and the working wants each step.
        self.has_surcharge = self.criterion.regression and options.preset.pruning == "description"
        y, weights = table.y.take(self.rows), self.weights
        # `unit` is what a gain of 1 is in the criterion's own terms; `terms` is what the entries add to a count table.
        if self.criterion.regression:  # In units of the node's own spread, so gains are shares of its impurity.
            _, mean, variance = summaries.T
            self.y = (y - by_node.spread(mean)) / by_node.spread(np.sqrt(np.maximum(variance, TINY)))
            self.classes, self.width = np.full(len(mean), 2), 3
            self.unit = self.criterion.impurity.formula(np.array([np.ones_like(mean), 0 * mean, variance]))
            weighted = self.y if weights is None else self.y * weights
            self.terms = [(0, weights), (1, weighted), (2, weighted * self.y)]
        else:  # Each node numbers only the classes that it holds, so many classes do not make tables wide.
            numbers = (summaries > 0).cumsum(axis=1)
            self.y = (numbers - 1).take(self.node * numbers.shape[1] + y)
            self.classes, self.width = numbers[:, -1], int(numbers[:, -1].max())
            self.unit = self.size if self.criterion.against_expected else np.ones(len(self.size))
            self.terms = [(0, weights)]
        if table.importance is not None:  # The limits are about real rows, so those are counted too.
            self.terms.append((self.width, (1 if weights is None else weights) / table.importance.take(self.rows)))

    @classmethod
    def single(cls, table: Table, options: Options, summary: Array, entries: Positions) -> Batch:
        """The batch of the one node that all these entries are at."""
        return cls(table, options, summary, Segments(np.array([len(entries.rows)])), entries)

    def each(self) -> Iterator[Batch]:
        """A batch for each node by itself."""
        for summary, first, last in zip(self.summaries, self.by_node.first, self.by_node.last):
            yield Batch.single(self.table, self.options, summary[None], self.entries.take(np.arange(first, last + 1)))

    @cached_property
    def by_class(self) -> Array:
        """(classes, nodes): how many entries there are."""
        cells = self.y * len(self.size) + self.node
        return np.bincount(cells, minlength=self.width * len(self.size)).reshape(self.width, -1)

    @cached_property
    def whole(self) -> Array:
        """(classes, nodes): each node's own counts."""
        return self._add_up(np.zeros((1, len(self.rows)), np.uint8), np.zeros((1, 1), int), self.node, len(self.size))

    @cached_property
    def cost(self) -> Array:
        """Each node's size times its impurity."""
        return self.criterion.table_cost(self.whole, self.whole)

    def codes(self, columns: Array) -> Array:
        """(columns, entries)"""
        if len(self.rows) <= 2000:
            return np.asarray(self.table.codes.take(columns[:, None] * len(self.table.y) + self.rows))
        codes = np.empty((len(columns), len(self.rows)), dtype=self.table.codes.dtype)
        for column, own in zip(columns.tolist(), codes):
            self.table.codes[column].take(self.rows, out=own, mode="wrap")  # The default mode would copy `own`.
        return codes

    def tables(self, columns: Array) -> Iterator[Counts]:
        """The count tables of these columns, a block at a time."""
        sizes = self.table.sizes[columns]
        blocks = (sizes + 1).cumsum() * (len(self.size) * self.width) // (2 * BLOCK)
        for block in dict.fromkeys(blocks.tolist()):
            own = blocks == block
            yield self.count(columns[own], self.codes(columns[own]), sizes[own])

    def count(self, columns: Array, codes: Array, highest: Array | int) -> Counts:
        """The count tables of these (columns, entries) codes, node by node. `highest` is each column's highest code."""
        values = np.full(len(columns), 1) + highest
        offsets, span = starts_of(values), int(values.sum())
        cells, size = self.node * span, len(self.size) * span  # A cell for each value of each column at each node.
        if size * self.width <= 4 * codes.size + 4096:
            table = self._add_up(codes, offsets[:, None], cells, size)
            held = table.any(axis=0).nonzero()[0]
            table = table.take(held, axis=1)
        else:  # Most cells would be empty, so the others are numbered first.
            held, numbers = compact((codes + offsets[:, None] + cells).ravel(), size)
            if len(held) * self.width > MAX_TABLE_CELLS:
                raise ValueError(
                    f"Column {self.table.columns[columns[values.argmax()]].name!r} has too many values for a target "
                    f"with this many classes: values times classes may not pass {MAX_TABLE_CELLS:,}. "
                    "Leave it out with ignore="
                )
            table = self._add_up(numbers.reshape(codes.shape), 0 * offsets[:, None], 0, len(held))
        node, column = np.divmod(np.arange(len(self.size) * len(columns)), len(columns))
        starts = node * span + offsets.take(column)
        segments = Segments(held.searchsorted(starts + values.take(column)) - held.searchsorted(starts))
        return Counts(table, held - segments.spread(starts), segments, columns.take(column), node)

    def _add_up(self, codes: Array, offsets: Array, cells: Array | int, size: int) -> Array:
        """(classes, size): the entries' terms, each added at its code plus its column's offset plus its own cell."""
        only_ones = len(self.terms) == 1 and self.weights is None  # Whole numbers add up faster.
        table = np.zeros((self.width + self.criterion.weighted, size), dtype=np.int32 if only_ones else float)
        with_class = cells if self.criterion.regression else cells + self.y * size
        step = max(1, BLOCK // len(self.rows))
        for first in range(0, len(codes), step):
            block = slice(first, first + step)
            at = codes[block] + offsets[block]
            at += with_class
            for row, term in self.terms:
                if row and not self.criterion.regression:
                    at -= self.y * size
                tiled = table.dtype.type(1) if term is None else term if len(at) == 1 else np.tile(term, len(at))
                np.add.at(table[row:].ravel(), at.ravel(), tiled)
        return table.astype(float, copy=False)


def batches(table: Table, options: Options, positions: Positions, nodes: Array, summaries: Array) -> Iterator[Batch]:
    """The entries that are at these nodes, in batches of about BLOCK entries and TABLE_CELLS counts."""
    lengths = np.bincount(positions.nodes)[nodes]
    turn = placed(np.arange(len(nodes), dtype=np.min_scalar_type(len(nodes))), nodes, len(summaries), len(nodes))
    order, starts = turn.take(positions.nodes).argsort(kind="stable"), starts_of(lengths)
    counted = table.sizes[~table.ordered] if options.scorer.can_scan else table.sizes
    cells = np.minimum(lengths, counted.max(initial=1)) * summaries.shape[1]
    load = np.maximum(lengths / BLOCK, cells / TABLE_CELLS)  # A node with a full load is a batch by itself.
    ends = (np.diff(load.cumsum() // 1) > 0) | (load[:-1] >= 1)
    for own in np.split(np.arange(len(nodes)), ends.nonzero()[0] + 1):
        entries = positions.take(order[starts[own[0]] :][: lengths[own].sum()])
        yield Batch(table, options, summaries[nodes[own]], Segments(lengths[own]), entries)
