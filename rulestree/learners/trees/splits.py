"""Scoring splits from count tables: each column's best at each node, and its price in bits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core import measures
from ...core.arrays import TINY, TOLERANCE, Array, placed
from ...tables.columns import MISSING
from ...tables.table import Table
from .. import tuning
from .batch import Batch, Counts

LOW, HIGH = 1, 2  # The branches of a threshold. A branch by value is numbered by the value's code.
SLACK = 1 - 1e-9  # Fractions of rows that add up to a limit must reach it.


class Merge(NamedTuple):
    """Two groups of a category's values that became one, for the working."""

    column: int
    first: Array  # Their codes.
    second: Array
    loss: float  # In rows times gain.


class Candidates:
    """Each column's best split at each node. Every array is (columns, nodes)."""

    def __init__(self, columns: int, nodes: int) -> None:
        shape = (columns, nodes)
        self.column = np.arange(columns).repeat(nodes).reshape(shape)  # Its position in the table.
        self.gain = np.full(shape, -np.inf)  # Minus infinity: the column cannot split this node.
        self.split_info = np.zeros(shape)
        self.charge = np.zeros(shape)  # What a splitter asks for a more complex test.
        self.branches = np.zeros(shape, dtype=np.intp)
        self.cuts = np.zeros(shape, dtype=np.intp)  # How many thresholds were compared.
        self.grouping = np.zeros(shape)  # The bits that say which values share a branch.
        self.surcharge = np.zeros(shape)  # The bits that its branches are charged for being small or widely spread.
        self.low = np.zeros(shape, dtype=np.intp)  # The codes on either side of the threshold.
        self.high = np.zeros(shape, dtype=np.intp)
        self.missing_side = np.zeros(shape, dtype=np.intp)  # The side that takes missing values, or MISSING.
        self.by_value = np.zeros(shape, dtype=bool)
        self.groups: list[tuple[Counts, Array]] = []  # Where values share branches: each one's group, from 1.
        self.merges: list[Merge] = []

    def arrays(self) -> dict[str, Array]:
        return {name: array for name, array in vars(self).items() if isinstance(array, np.ndarray)}

    def put(self, column: Any, node: Any, /, where: Array | None = None, **fields: Any) -> None:
        """Set these fields of the candidates at these columns and nodes or, given `where`, of some of them."""
        at = column * self.gain.shape[1] + node
        for name, value in fields.items():
            array = getattr(self, name).ravel()
            array[at] = value if where is None else np.where(where, value, array[at])

    def grouped(self, chosen: Array) -> Iterator[tuple[Array, Array, Array]]:
        """The nodes, codes and groups of the values that are in a group, given each node's chosen column."""
        for counts, groups in self.groups:
            values = (counts.segments.spread(counts.column == chosen.take(counts.node)) & (groups > 0)).nonzero()[0]
            if len(values):
                yield counts.node[counts.segments.index[values]], counts.codes[values], groups[values]

    def partition(self, codes: Array, row: int, node: int) -> Array:
        """The branch that one candidate sends each of these codes down."""
        at = ([row], [node])
        branch = branches(codes, self.by_value[at], self.low[at], self.missing_side[at])
        for _, members, groups in self.grouped(placed(row, np.array(node), self.gain.shape[1], -1)):
            branch = placed(groups, members, branch.max() + 1, MISSING).take(branch)
        return branch


def branches(codes: Array, by_value: Array, cut: Array, missing_side: Array) -> Array:
    """The code itself, or the side of the cut that it is on."""
    side = LOW + (codes > cut) if codes.all() else np.where(codes == MISSING, missing_side, LOW + (codes > cut))
    return np.asarray(np.where(by_value, codes, side) if by_value.any() else side)


class MissingRows:
    """The rows that columns leave out of their branches at some nodes, and how those rows enter a gain.

    With missing="side" none are left out: they go down one of the branches with the other rows.
    """

    def __init__(self, batch: Batch, node: Array, counts: Array | None = None) -> None:
        self.batch, self.node, self.counts = batch, node, counts
        criterion = batch.criterion
        self.whole, self.before = batch.whole.take(node, axis=1), batch.cost.take(node)  # Of the rows being split.
        self.size = self.rows = self.own_cost = np.zeros(node.shape)
        if counts is not None:
            self.size, self.rows = criterion.size(counts), criterion.rows(counts)
            if batch.options.missing == "fractional":
                self.whole = self.whole - counts
                self.before = criterion.table_cost(self.whole, self.whole)
            else:
                self.own_cost = criterion.table_cost(counts, self.whole)

    @classmethod
    def of(cls, batch: Batch, counts: Counts) -> MissingRows:
        """Those of each segment."""
        missing = None if batch.options.missing == "side" else missing_counts(counts)
        return cls(batch, counts.node, missing)

    def cost(self, table: Array, segment: Array) -> Array:
        """The cost of each branch in a table, given the segment that each is from."""
        criterion = self.batch.criterion
        return criterion.table_cost(table, self.whole[:, segment] if criterion.against_expected else self.whole)

    def gain(self, cost: Array) -> Array:
        """A split's gain, from the cost of its other branches."""
        gain = (self.before - self.own_cost - cost) / self.batch.size.take(self.node)
        least = self.batch.options.smallest_leaf
        if least and self.batch.options.missing == "branch":
            gain = np.where((self.size > 0) & (self.rows < least * SLACK), -np.inf, gain)
        return np.asarray(gain)

    def least_side(self) -> Array:
        """The rows that a threshold must leave on each side. C4.5 asks for a tenth of an average class, up to 25."""
        batch = self.batch
        least = np.full(self.size.shape, batch.options.smallest_pair * SLACK)
        if batch.options.preset.limits_branch_sizes and not batch.criterion.regression:
            known = batch.criterion.rows(batch.whole).take(self.node) - self.rows
            return np.maximum(least, np.minimum(0.1 * known / len(batch.table.target.values), 25) * SLACK)
        return least


def missing_counts(counts: Counts) -> Array | None:
    """(classes, segments): the counts of the missing values; None if there are none."""
    has_missing = counts.codes.take(counts.segments.first) == MISSING
    return counts.table.take(counts.segments.first, axis=1) * has_missing if has_missing.any() else None


def by_value(batch: Batch, counts: Counts, found: Candidates, where: Array | None = None) -> None:
    """Record the splits that have a branch for each value."""
    criterion, options, segments = batch.criterion, batch.options, counts.segments
    fractional = options.missing == "fractional"
    missing_rows = MissingRows(batch, counts.node, missing_counts(counts) if fractional else None)
    table = counts.table * (counts.codes != MISSING) if fractional else counts.table
    cost = segments.sum(missing_rows.cost(table, segments.index))
    number = segments.lengths - (missing_rows.size > 0)
    large = segments.sum(criterion.rows(table) >= max(options.smallest_pair * SLACK, TINY))
    valid = (large >= 2) & (large == number) if options.smallest_leaf else large >= 2
    fields = {"gain": np.where(valid, missing_rows.gain(cost), -np.inf), "branches": number, "by_value": True}
    if criterion.ratio:
        shares = criterion.size(counts.table) / segments.spread(batch.size.take(counts.node))
        fields["split_info"] = 0.0 - segments.sum(measures.x_log_x(shares))
    if batch.has_surcharge:
        fields["surcharge"] = segments.sum(surcharges(batch, table, segments.spread(counts.node)))
    found.put(counts.column, counts.node, where, **fields)


class Cut(NamedTuple):
    """The best threshold of some columns at some nodes."""

    cost: Array  # Of its two branches; infinite if no threshold is allowed.
    surcharge: Array  # In bits.
    left: Array  # The branches' sizes.
    right: Array
    low: Array  # The codes on either side.
    high: Array
    compared: Array  # How many thresholds were.
    has_missing: Array


def every_cut(counts: Counts, missing_rows: MissingRows, missing_side: int) -> tuple[Array, Array, Array, Array]:
    """For a cut after each value: the two sides' counts; whether both have values; and whether both are large enough.

    `missing_side` is the side that missing values go with, or MISSING to leave them out.
    """
    segments, rows = counts.segments, missing_rows.batch.criterion.rows
    real = np.full(len(counts.codes), True) if missing_side == LOW else counts.codes != MISSING
    # The sums are of whole multiples of a tiny unit, so that one segment's rounding does not reach the next.
    unit = segments.spread(np.spacing(segments.sum(np.abs(counts.table)) + 1e-100) / 256)
    left, right = (sums * unit for sums in segments.sums_around((counts.table / unit).astype(np.int64) * real))
    if missing_side == HIGH and (missing := missing_counts(counts)) is not None:
        right += segments.spread(missing)
    real[segments.last] = False
    large = np.minimum(rows(left), rows(right)) >= segments.spread(missing_rows.least_side())
    return left, right, real, real & large


def best_cut(counts: Counts, missing_rows: MissingRows, missing_side: int) -> Cut:
    """Each segment's best threshold. This is the plain way; `search.Scan` is the fast one for many values."""
    batch, segments = missing_rows.batch, counts.segments
    left, right, _, allowed = every_cut(counts, missing_rows, missing_side)
    costs = missing_rows.cost(left, segments.index) + missing_rows.cost(right, segments.index)
    costs[~allowed] = np.inf
    node, bits, charged = segments.spread(counts.node), np.zeros(len(costs)), costs
    if batch.has_surcharge:
        bits = surcharges(batch, left, node) + surcharges(batch, right, node)
        charged = costs + bits * one_bit(batch).take(node)
    best = segments.first_lowest(charged / batch.size.take(node))
    left, right = (batch.criterion.size(side.take(best, axis=1)) for side in (left, right))
    low, high = counts.codes.take(best), counts.codes.take(best + 1, mode="clip")
    has_missing = counts.codes.take(segments.first) == MISSING
    return Cut(costs.take(best), bits.take(best), left, right, low, high, segments.sum(allowed), has_missing)


def counted_thresholds(batch: Batch, counts: Counts, found: Candidates) -> None:
    """Record the best threshold of each of these count tables."""
    missing_rows, has_missing = MissingRows.of(batch, counts), counts.codes.take(counts.segments.first) == MISSING
    for side in (HIGH, LOW) if batch.options.missing == "side" and has_missing.any() else (MISSING,):
        record_cut(counts.column, best_cut(counts, missing_rows, side), missing_rows, side, found)
    one_known = has_missing & (counts.segments.lengths == 2)
    if one_known.any():  # One known value has no threshold, but can still be told from a missing one.
        by_value(batch, counts, found, where=one_known)


def record_cut(column: Array, cut: Cut, missing_rows: MissingRows, missing_side: int, found: Candidates) -> None:
    """Make candidates of these cuts. One with missing values on its low side must beat the one that is there."""
    batch, node, better = missing_rows.batch, missing_rows.node, None
    gain = missing_rows.gain(cut.cost)
    if missing_side == LOW:
        dearer = (cut.surcharge - found.surcharge[column, node]) * (one_bit(batch) / batch.size).take(node)
        better = (gain - dearer > found.gain[column, node] + TOLERANCE) & cut.has_missing
    fields = {"gain": gain, "surcharge": cut.surcharge, "cuts": cut.compared}
    fields["missing_side"] = missing_side * cut.has_missing
    if batch.criterion.ratio:
        fields["split_info"] = measures.entropy(np.array(np.broadcast_arrays(cut.left, cut.right, missing_rows.size)))
    number = 2 + (missing_rows.size > 0) if batch.options.missing == "branch" else 2
    found.put(column, node, better, low=cut.low, high=cut.high, branches=number, **fields)


def surcharge_rates(rows: Array, node_rows: Array) -> tuple[Array, Array]:
    """The bits that a regression branch is charged for its unsure mean: for a variance like its node's, and outright.

    The bits of a squared error assume a bell curve, under which a few very large values look like a discovery. So a
    branch is charged for its own spread, as in Welch's test, and a bit for each row by which it is too small.
    """
    unbiased = rows / np.maximum(rows - 1, 1)
    for_spread = tuning.SPREAD * np.log2(np.maximum(node_rows, 2)) * unbiased * (1 - rows / node_rows)
    too_few = np.maximum(np.minimum(tuning.SMALL_SHARE * node_rows, tuning.SMALL_BRANCH) - rows, 0)
    return for_spread, too_few * (rows > 1e-9)


def surcharge(rows: Array, variance: Array, node_rows: Array) -> Array:
    """A branch's surcharge. `variance` is a share of its node's."""
    for_spread, outright = surcharge_rates(rows, node_rows)
    return np.asarray(for_spread * variance + outright)


def surcharges(batch: Batch, table: Array, node: Array) -> Array:
    """The surcharge of each branch in a table, given the node of each."""
    return surcharge(table[0] * batch.table.efficiency, measures.variance(table[:3]), batch.effective.take(node))


def branch_bits(batch: Batch) -> Array:
    """What one more branch is expected to take at each node, for stating its mean or its class shares.

    One figure takes ½ log2(rows): Rissanen, Modeling by shortest data description (1978). A branch seldom holds all
    of its node's classes, so it is taken to need √(classes - 1) figures.
    """
    return np.asarray(np.log2(np.maximum(batch.effective, 2)) / 2 * np.sqrt(np.maximum(batch.classes - 1, 1)))


def table_bits(table: Table) -> float:
    """What pruning adds to the price of a regression split: a bit for each doubling of a large table."""
    cells = table.total * table.efficiency * len(table.features)
    return float(np.log2(max(1, cells / tuning.FEW_CELLS))) if table.target.ordered else 0.0


def one_bit(batch: Batch) -> Array:
    """What a bit is worth at each node, in rows times gain. For criteria other than entropy, to the first order."""
    criterion, rate = batch.criterion, np.array(2 * np.log(2))
    if criterion.in_bits or criterion.gain == "sdr":
        rate = np.array(1.0 if criterion.in_bits else np.log(2))
    elif not criterion.regression and not criterion.against_expected:
        rate = rate * np.maximum(batch.cost / batch.size, 1e-12) / np.maximum(batch.classes - 1, 1)
    return np.asarray(rate * batch.size / batch.effective)
