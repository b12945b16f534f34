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
from .batch import BLOCK, Batch
from .grouping import merged_groups, two_groups
from .splits import (
    HIGH,
    LOW,
    Candidates,
    Cut,
    MissingRows,
    by_value,
    counted_thresholds,
    missing_counts,
    one_bit,
    record_cut,
    surcharge_rates,
)

CATEGORIES = {"each": by_value, "two": two_groups, "merged": merged_groups}
ONE = 2.0**57  # A scan holds shares of a node as whole multiples of 1 / ONE: such sums are exact, and fast.
CELL_COST, FEW_COUNTED = 1.5, 16000
BARRED = 1e30  # Added to the cost of a cut that is not allowed.


def best_splits(batch: Batch) -> Candidates:
    """Each column's best split at each node."""
    found, ordered = category_splits(batch), batch.table.ordered
    scanned = ordered & _better_scanned(batch)
    for counts in batch.tables((ordered & ~scanned).nonzero()[0]):
        counted_thresholds(batch, counts, found)
    if scanned.any():
        Scan(batch).thresholds(scanned.nonzero()[0], found)
    return found


def _better_scanned(batch: Batch) -> Array:
    """The columns whose thresholds a scan finds faster than count tables do. Both ways find the same."""
    table, criterion = batch.table, batch.criterion
    plain_variance = criterion.impurity is VARIANCE and batch.options.missing == "side"
    if not criterion.can_scan or (batch.has_surcharge and not plain_variance):
        return np.zeros(len(table.sizes), dtype=bool)
    many = table.sizes * (len(batch.size) * batch.width * CELL_COST) > len(batch.rows)
    return np.asarray(many | (np.count_nonzero(table.ordered & ~many) * len(batch.rows) < FEW_COUNTED))


def category_splits(batch: Batch) -> Candidates:
    """The candidates, with only those of the categories filled in."""
    found = Candidates(len(batch.table.sizes), len(batch.size))
    for counts in batch.tables((~batch.table.ordered).nonzero()[0]):
        split = CATEGORIES[batch.options.preset.categories] if counts.segments.lengths.max() > 2 else by_value
        split(batch, counts, found)
    return found


def _fixed(shares: Array) -> Array:
    return (shares * ONE).astype(np.int64)


class Scan:
    """Scores every threshold of a batch's ordered columns. Its arrays are (columns, entries), sorted node by node."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.by_node, self.node = batch, batch.by_node, np.arange(len(batch.size))[None]
        share = self.by_node.spread(1 / batch.size) * (1.0 if batch.weights is None else batch.weights)
        self.share, self.nothing_missing = _fixed(share), MissingRows(batch, self.node)
        self.bit = one_bit(batch) / batch.size
        if batch.criterion.regression:
            self.moments = [_fixed(share * batch.y), _fixed(share * batch.y**2)]
            self.centred = [
                one - (share * self.by_node.spread(self.by_node.sum(one))).astype(np.int64) for one in self.moments
            ]
        else:  # Listed class by class, the entries fall into a run for each class at each node.
            runs = np.bincount(batch.y * len(batch.size) + batch.node, minlength=batch.width * len(batch.size))
            self.class_lengths, self.runs = runs.reshape(batch.width, -1).sum(axis=1), Segments(runs[runs > 0])
            self.run_node = runs.nonzero()[0] % len(batch.size)
        # Where a node's entries weigh the same and all cross, the two sides' sizes are the same for every column.
        self.common = None
        if batch.weights is None and not batch.criterion.weighted:
            self.common = Halves(self, None, None, self.nothing_missing)
        self.tails: dict[tuple[int, bool], Array] = {}

    def thresholds(self, columns: Array, found: Candidates) -> None:
        """Record each column's best threshold. Where missing values take a side, it is scanned once for each."""
        batch, incomplete = self.batch, self.batch.table.has_missing[columns]
        if batch.options.missing == "side":
            sides = np.append(incomplete * HIGH, np.full(np.count_nonzero(incomplete), LOW))
            lots = [(np.append(columns, columns[incomplete]), sides, False)]
        else:
            lots = [(columns[incomplete == gaps], 0 * columns[incomplete == gaps], gaps) for gaps in (False, True)]
        step = max(1, BLOCK // len(batch.rows))
        self.bits = int(batch.table.sizes[columns].max() + 1).bit_length()
        for own, sides, left_out in lots:
            for first in range(0, len(own), step):
                self._block(own[first : first + step], sides[first : first + step], left_out, found)

    def _block(self, columns: Array, sides: Array, left_out: bool, found: Candidates) -> None:
        batch, by_node = self.batch, self.by_node
        codes, missing_rows, known = batch.codes(columns), self.nothing_missing, None
        top, last = (1 << self.bits) - 1, (sides == HIGH)[:, None]
        halves = None if left_out else self.common
        by_class = halves is not None and not batch.criterion.regression
        values, carried = self._sorted((codes - last) & top if last.any() else codes, self.bits, by_class)
        if left_out:
            missing = missing_counts(batch.count(columns, codes != MISSING, 1))
            if missing is not None:
                missing_rows = MissingRows(
                    batch, self.node, missing.reshape(len(missing), -1, len(columns)).swapaxes(1, 2)
                )
                known = values & top != MISSING
        halves = halves or Halves(self, carried, known, missing_rows)
        if batch.criterion.regression:
            costs, charged = halves.squared_errors(carried)
        else:
            costs = charged = halves.impurities(carried if by_class else batch.y.astype(np.uint16).take(carried))

        barred = np.empty(codes.shape, dtype=bool)
        np.equal(values[:, 1:], values[:, :-1], out=barred[:, :-1])  # There is no threshold between equal values.
        barred[:, by_node.last] = True
        has_missing = one_known = values.take(by_node.first, axis=1) & top == MISSING
        if sides.any() or left_out:
            one_known = has_missing & ~last & (by_node.sum(barred) == by_node.lengths - 1)
            has_missing = np.where(last, values.take(by_node.last, axis=1) & top == top, has_missing)
            barred[:, :-1] |= values[:, 1:] & top == top  # Nor just before the missing values.
        barred |= halves.too_small
        charged += barred * BARRED
        best = by_node.first_lowest(charged)

        unsplit, cost, no_cut = missing_rows.before, costs.take(best), barred.take(best)
        if missing_rows.counts is not None and batch.options.missing == "branch":
            unsplit = batch.criterion.table_cost(missing_rows.whole - missing_rows.counts, missing_rows.whole)
        left, right = (half.take(best % half.size) * batch.size for half in (halves.left, halves.right))
        low, high = ((values.take(at, mode="clip") & top) + last for at in (best, best + 1))
        cut = Cut(
            np.where(no_cut, np.inf, unsplit + cost * batch.size),
            np.where(no_cut, 0, charged.take(best) - cost) / self.bit,
            left,
            right,
            low,
            high,
            by_node.lengths - by_node.sum(barred),
            sides[:, None] * has_missing,
        )
        lows = np.count_nonzero(sides == LOW)
        if 0 < lows < len(sides):
            record_cut(columns[:-lows, None], Cut(*(field[:-lows] for field in cut)), missing_rows, found)
            record_cut(columns[-lows:, None], Cut(*(field[-lows:] for field in cut)), missing_rows, found)
        elif not lows or has_missing.any():
            record_cut(columns[:, None], cut, missing_rows, found)
        if one_known.any():  # One known value has no threshold, but can still be told from a missing one.
            own = one_known.any(axis=1)
            by_value(batch, batch.count(columns[own], codes[own] != MISSING, 1), found, where=one_known[own].T.ravel())

    def _sorted(self, codes: Array, bits: int, by_class: bool) -> tuple[Array, Array]:
        """Each column's entries in order: their node and code as one number, and their class or else position."""
        batch = self.batch
        count = batch.width if by_class else len(batch.rows)
        shift = (count - 1).bit_length()
        kind = np.uint32 if (len(batch.size) - 1).bit_length() + bits + shift <= 32 else np.int64
        if (bits, by_class) not in self.tails:
            self.tails[bits, by_class] = (
                batch.node << (bits + shift) | (batch.y if by_class else np.arange(count))
            ).astype(kind, copy=False)
        keys: Array = np.left_shift(codes, shift, dtype=kind, casting="unsafe")
        keys |= self.tails[bits, by_class]
        keys.sort(axis=1)
        carried = np.bitwise_and(
            keys, (1 << shift) - 1, dtype=np.min_scalar_type(count - 1) if by_class else np.intp, casting="unsafe"
        )
        keys >>= shift
        return keys, carried


class Halves:
    """What is on each side after each crossing, in shares of the node. Entries that are not `known` never cross."""

    def __init__(self, scan: Scan, order: Array | None, known: Array | None, missing_rows: MissingRows) -> None:
        batch = self.batch = scan.batch
        self.scan, self.known, self.is_common = scan, known, order is None
        self.share = scan.share[None] if order is None else scan.share.take(order)
        rows = self.left, self.right = self.totals(self.share)
        real_rows = batch.criterion.rows(batch.whole)
        if batch.criterion.weighted and order is not None:
            rows = self.totals(_fixed(batch.terms[-1][1] / scan.by_node.spread(real_rows)).take(order))
        least = np.maximum(missing_rows.least_side() / real_rows, 0.5 / ONE)
        self.too_small = np.minimum(*rows) < scan.by_node.spread(least)

    def totals(self, terms: Array) -> tuple[Array, Array]:
        left, right = self.scan.by_node.sums_around(terms if self.known is None else terms * self.known)
        return left * (1 / ONE), right * (1 / ONE)

    def _change(self, left: Sequence[Array], right: Sequence[Array]) -> Array:
        """The cost of the two sides, from their sums, less the cost of the rows unsplit."""
        cost, by_node = self.batch.criterion.shortcut.cost, self.scan.by_node
        costs = cost(self.left, *left) + cost(self.right, *right)
        return np.asarray(costs - by_node.spread(costs.take(by_node.last, axis=1)))

    def squared_errors(self, order: Array) -> tuple[Array, Array]:
        """In regression: the change in cost after each crossing; and the same with the two sides' surcharge."""
        if self.batch.criterion.impurity is not VARIANCE or self.known is not None:
            costs = self._change(*zip(*(self.totals(moment.take(order)) for moment in self.scan.moments)))
            return costs, costs
        sums = self.scan.centred[0].take(order, mode="wrap")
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
        by_node = self.scan.by_node
        rows, bit = by_node.spread(self.batch.effective), by_node.spread(self.scan.bit)
        (left, few_left), (right, few_right) = (surcharge_rates(side * rows, rows) for side in (self.left, self.right))
        constant = (left + right + few_left + few_right) * bit
        left *= bit / np.maximum(self.left, 1 / ONE)
        right *= bit / np.maximum(self.right, 1 / ONE)
        return 1 + left * self.right + right * self.left, (left - right) / ONE, constant

    def impurities(self, classes: Array) -> Array:
        """The change in cost after each crossing."""
        by_class, dealt = group_stably(classes, self.scan.class_lengths), []
        moving = self.share if self.known is None else self.share * self.known
        for steps in self.common_steps if self.is_common else self._steps(moving.take(by_class)):
            dealt.append(np.empty(classes.shape, dtype=np.int64))
            dealt[-1].ravel()[by_class] = steps
        if not self.batch.criterion.in_bits:
            return self._change([self.totals(dealt[0])[0]], [-self.totals(dealt[1])[1]])
        terms = dealt[0].cumsum(axis=1, out=dealt[0])  # A node's steps add up to nothing, so each starts afresh.
        costs = terms * (-1 / ONE)
        costs += self.size_terms
        return costs

    def _steps(self, moving: Array) -> list[Array]:
        """Class by class: what each crossing adds to Σ term(count), on each side or, for entropy, on both together."""
        term, runs = self.batch.criterion.shortcut.term, self.scan.runs
        left, right = (term(count * (1 / ONE)) for count in runs.sums_around(moving))
        start = _fixed(left.take(runs.last, axis=-1))
        if self.batch.criterion.in_bits:
            return [runs.differences(_fixed(left + right), start)]
        return [runs.differences(_fixed(left), 0), runs.differences(_fixed(right), start)]

    @cached_property
    def common_steps(self) -> list[Array]:
        scan = self.scan
        return self._steps(scan.runs.spread(scan.share[scan.by_node.first][scan.run_node]))

    @cached_property
    def size_terms(self) -> Array:
        terms = x_log_x(self.left) + x_log_x(self.right)
        return np.asarray(terms if self.known is None else terms - x_log_x(self.left + self.right))
