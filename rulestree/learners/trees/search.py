"""The best split of each column: its rows are counted or, if it has many values, scanned in their order.

In a scan, rows cross from the right branch to the left one at a time. A crossing changes one class's count on each
side, so it changes Σ term(count) by a *step* that depends only on how much of that class has already crossed. Listed
class by class, the steps are the same for every column, whatever the number of classes: each column only deals them
out in its own order, and adds them up.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.arrays import Array, Segments, group_stably
from ...core.measures import VARIANCE, x_log_x
from ...tables.columns import MISSING
from . import splits
from .batch import BLOCK, Batch
from .grouping import merged_groups, two_groups
from .splits import HIGH, LOW, Candidates, Cut, MissingRows

CATEGORIES = {"each": splits.by_value, "two": two_groups, "merged": merged_groups}
ONE = 2.0**57  # A scan holds shares of a node as whole multiples of 1 / ONE: such sums are exact, and fast.
BARRED = 1e30  # Added to the cost of a cut that is not allowed.
CELL_TIME = 1.5  # A cell of a count table takes about as long as so many entries of a scan...
SETUP_TIME = 16_000  # ...and making count tables at all, as long as so many.


def best_splits(batch: Batch) -> Candidates:
    """Each column's best split at each node."""
    found, table = category_splits(batch), batch.table
    scanned = table.ordered & _better_scanned(batch)
    for counts in batch.tables((table.ordered & ~scanned).nonzero()[0]):
        splits.counted_thresholds(batch, counts, found)
    left_out = scanned & table.has_missing & (batch.options.missing != "side")
    if left_out.any():
        Scan(batch, leaves_out=True).thresholds(left_out, MISSING, found)
    if (rest := scanned & ~left_out).any():
        scan = Scan(batch, leaves_out=False)
        scan.thresholds(rest, HIGH, found)
        scan.thresholds(rest & table.has_missing, LOW, found)
    return found


def _better_scanned(batch: Batch) -> Array:
    """The columns whose thresholds a scan finds faster than count tables do. Both ways find the same."""
    table, criterion = batch.table, batch.criterion
    plain_variance = criterion.impurity is VARIANCE and batch.options.missing == "side"
    if not criterion.can_scan or (batch.has_surcharge and not plain_variance):
        return np.zeros(len(table.sizes), dtype=bool)
    many = table.sizes * (len(batch.size) * batch.width * CELL_TIME) > len(batch.rows)
    return np.asarray(many | (np.count_nonzero(table.ordered & ~many) * len(batch.rows) < SETUP_TIME))


def category_splits(batch: Batch) -> Candidates:
    """The candidates, with only those of the categories filled in."""
    found = Candidates(len(batch.table.sizes), len(batch.size))
    for counts in batch.tables((~batch.table.ordered).nonzero()[0]):
        split = CATEGORIES[batch.options.preset.categories] if counts.segments.lengths.max() > 2 else splits.by_value
        split(batch, counts, found)
    return found


def _fixed(shares: Array) -> Array:
    return (shares * ONE).astype(np.int64)


class Scan:
    """Scores every threshold of a batch's ordered columns. Its arrays are (columns, entries), sorted node by node."""

    def __init__(self, batch: Batch, leaves_out: bool) -> None:
        self.batch, self.by_node = batch, batch.by_node
        self.nothing_missing = MissingRows(batch, np.arange(len(batch.size))[None])
        share = self.by_node.spread(1 / batch.size) * (1.0 if batch.weights is None else batch.weights)
        self.share = _fixed(share)
        if batch.criterion.regression:  # Less their means, so that a running sum is back at zero after each node.
            self.moments = [_fixed(share * batch.y), _fixed(share * batch.y**2)]
            means = (share * self.by_node.spread(self.by_node.sum(moment)) for moment in self.moments)
            self.centred = [moment - mean.astype(np.int64) for moment, mean in zip(self.moments, means)]
        # Where all entries weigh the same and all cross, the two sides' sizes are the same for every column.
        alike = batch.weights is None and not batch.criterion.weighted and not leaves_out
        self.common = Sides(self, None, None, self.nothing_missing) if alike else None

        # An entry is sorted as one number, whose bits hold its node, its code, and its position or just its class.
        self.by_class = alike and not batch.criterion.regression
        carried = batch.y if self.by_class else np.arange(len(batch.rows))
        self.top = (1 << int(batch.table.sizes.max() + 1).bit_length()) - 1  # Above every code.
        self.shift = int(carried.max()).bit_length()
        keys = batch.node * (self.top + 1) << self.shift | carried
        self.keys = keys.astype(np.uint32) if len(batch.size) * (self.top + 1) << self.shift <= 2**32 else keys

    def thresholds(self, wanted: Array, missing_side: int, found: Candidates) -> None:
        """Record these columns' best thresholds, with missing values on this side or, for MISSING, left out."""
        columns, step = wanted.nonzero()[0], max(1, BLOCK // len(self.batch.rows))
        for first in range(0, len(columns), step):
            self._scan(columns[first : first + step], missing_side, found)

    def _scan(self, columns: Array, missing_side: int, found: Candidates) -> None:
        batch, by_node, top = self.batch, self.by_node, self.top
        codes, missing_rows, known = batch.codes(columns), self.nothing_missing, None
        missing_last = missing_side != LOW and not codes.all()
        values, carried = self._sorted(codes, missing_last)
        missing = splits.missing_counts(batch.count(columns, codes != MISSING, 1)) if missing_side == MISSING else None
        if missing is not None:
            missing = missing.reshape(len(missing), -1, len(columns)).swapaxes(1, 2)
            missing_rows, known = MissingRows(batch, missing_rows.node, missing), values & top != top
        sides = self.common or Sides(self, carried, known, missing_rows)
        if batch.criterion.regression:
            costs, charged = sides.squared_errors(carried)
        else:
            costs = charged = sides.impurities(carried if self.by_class else batch.y.astype(np.uint16).take(carried))

        barred = np.empty(codes.shape, dtype=bool)
        np.equal(values[:, 1:], values[:, :-1], out=barred[:, :-1])  # There is no threshold between equal values...
        barred[:, by_node.last] = True
        has_missing = one_known = values.take(by_node.first, axis=1) & top == MISSING
        if missing_last:
            has_missing = values.take(by_node.last, axis=1) & top == top
            one_known = has_missing & (by_node.sum(barred) == by_node.lengths - 1)
            barred[:, :-1] |= values[:, 1:] & top == top  # ...nor just before the missing ones.
        barred |= sides.too_small
        charged += barred * BARRED
        best = by_node.first_lowest(charged)

        unsplit, cost, no_cut = missing_rows.before, costs.take(best), barred.take(best)
        if missing_rows.counts is not None and batch.options.missing == "branch":
            unsplit = batch.criterion.table_cost(missing_rows.whole - missing_rows.counts, missing_rows.whole)
        surcharge = np.where(no_cut, 0, charged.take(best) - cost) * batch.size / splits.one_bit(batch)
        cost = np.where(no_cut, np.inf, unsplit + cost * batch.size)
        left, right = (side.take(best % side.size) * batch.size for side in (sides.left, sides.right))
        low, high = (values.take(at, mode="clip") & top for at in (best, best + 1))
        cut = Cut(cost, surcharge, left, right, low, high, by_node.lengths - by_node.sum(barred), has_missing)
        splits.record_cut(columns[:, None], cut, missing_rows, missing_side, found)
        if missing_last and one_known.any():  # One known value has no threshold, but can be told from a missing one.
            splits.by_value(batch, batch.count(columns, codes != MISSING, 1), found, where=one_known.T.ravel())

    def _sorted(self, codes: Array, missing_last: bool) -> tuple[Array, Array]:
        """Each column's entries in order: their node and code as one number; and their position or class."""
        keys: Array = np.left_shift(codes, self.shift, dtype=self.keys.dtype, casting="unsafe")
        if missing_last:
            keys |= (codes == MISSING) * keys.dtype.type(self.top << self.shift)
        keys |= self.keys
        keys.sort(axis=1)
        kind = np.uint16 if self.by_class else np.intp
        carried = np.bitwise_and(keys, (1 << self.shift) - 1, dtype=kind, casting="unsafe")
        keys >>= self.shift
        return keys, carried


class Sides:
    """What is on each side after each crossing, in shares of the node. Entries that are not `known` never cross.

    Without an `order`, this holds for any order of the entries.
    """

    def __init__(self, scan: Scan, order: Array | None, known: Array | None, missing_rows: MissingRows) -> None:
        batch = self.batch = scan.batch
        self.scan, self.known = scan, known
        self.share = scan.share[None] if order is None else scan.share.take(order)
        rows = self.left, self.right = self.totals(self.share)
        real_rows = batch.criterion.rows(batch.whole)
        if batch.criterion.weighted and order is not None:
            rows = self.totals(_fixed(batch.terms[-1][1] / scan.by_node.spread(real_rows)).take(order))
        least = np.maximum(missing_rows.least_side() / real_rows, 0.5 / ONE)
        self.too_small = np.minimum(*rows) < scan.by_node.spread(least)

    def totals(self, terms: Array) -> tuple[Array, Array]:
        """The sum of these fixed-point terms on each side."""
        left, right = self.scan.by_node.sums_around(terms if self.known is None else terms * self.known)
        return left * (1 / ONE), right * (1 / ONE)

    def _change(self, left: Sequence[Array], right: Sequence[Array]) -> Array:
        """The cost of the two sides, from their sums, less the cost of the rows unsplit."""
        cost, by_node = self.batch.criterion.shortcut.cost, self.scan.by_node
        costs = cost(self.left, *left) + cost(self.right, *right)
        return np.asarray(costs - by_node.spread(costs.take(by_node.last, axis=1)))

    def squared_errors(self, order: Array) -> tuple[Array, Array]:
        """In regression: the change in cost after each crossing; and the same with the two sides' surcharges."""
        if self.batch.criterion.impurity is not VARIANCE or self.known is not None:
            costs = self._change(*zip(*(self.totals(moment.take(order)) for moment in self.scan.moments)))
            return costs, costs
        sums = self.scan.centred[0].take(order, mode="wrap")  # The error falls by (the left Σy)² / (left × right).
        costs = np.square(sums.cumsum(axis=1, out=sums), dtype=float)
        costs *= self.for_sums
        if not self.batch.has_surcharge:
            return costs, costs
        squares = self.scan.centred[1].take(order, mode="wrap", out=sums).cumsum(axis=1, out=sums)
        for_costs, for_squares, constant = self.surcharge_terms
        charged = squares * for_squares
        charged += constant
        charged += np.multiply(costs, for_costs, out=sums.view(float))
        return costs, charged

    @cached_property
    def for_sums(self) -> Array:
        return np.asarray(-1 / ONE**2 / np.maximum(self.left * self.right, 1 / ONE))

    @cached_property
    def surcharge_terms(self) -> tuple[Array, Array, Array]:
        """The change in cost with surcharges is a × that without them + b × the left side's Σy² + c: a, b and c."""
        batch, by_node = self.batch, self.scan.by_node
        rows, bit = by_node.spread(batch.effective), by_node.spread(splits.one_bit(batch) / batch.size)
        left, few_left = splits.surcharge_rates(self.left * rows, rows)
        right, few_right = splits.surcharge_rates(self.right * rows, rows)
        constant = (left + right + few_left + few_right) * bit
        left *= bit / np.maximum(self.left, 1 / ONE)
        right *= bit / np.maximum(self.right, 1 / ONE)
        return 1 + left * self.right + right * self.left, (left - right) / ONE, constant

    def impurities(self, classes: Array) -> Array:
        """In classification: the change in cost after each crossing."""
        by_class, dealt = group_stably(classes, self.batch.by_class.sum(axis=1)), []
        moving = self.share if self.known is None else self.share * self.known
        for steps in self.common_steps if self.scan.by_class else self._steps(moving.take(by_class)):
            dealt.append(np.empty(classes.shape, dtype=np.int64))
            dealt[-1].ravel()[by_class] = steps
        if not self.batch.criterion.in_bits:
            return self._change([self.totals(dealt[0])[0]], [-self.totals(dealt[1])[1]])
        costs = dealt[0].cumsum(axis=1, out=dealt[0]) * (-1 / ONE)  # A node's steps add up to nothing.
        costs += self.size_terms
        return costs

    def _steps(self, moving: Array) -> list[Array]:
        """Class by class: what each crossing adds to Σ term(count), on each side or, for entropy, on both together."""
        term, runs = self.batch.criterion.shortcut.term, Segments(self.batch.by_class[self.batch.by_class > 0])
        left, right = (term(count * (1 / ONE)) for count in runs.sums_around(moving))
        start = _fixed(left.take(runs.last, axis=-1))
        if self.batch.criterion.in_bits:
            return [runs.differences(_fixed(left + right), start)]
        return [runs.differences(_fixed(left), 0), runs.differences(_fixed(right), start)]

    @cached_property
    def common_steps(self) -> list[Array]:
        shares = np.tile(self.scan.share.take(self.scan.by_node.first), self.batch.width)
        return self._steps(shares.repeat(self.batch.by_class.ravel()))

    @cached_property
    def size_terms(self) -> Array:
        """The n log n of the two sides, less that of the rows unsplit."""
        terms = x_log_x(self.left) + x_log_x(self.right)
        return np.asarray(terms if self.known is None else terms - x_log_x(self.left + self.right))
