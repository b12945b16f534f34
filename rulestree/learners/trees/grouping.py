"""Splitting a category into groups of values: two, as CART does, or as many as behave differently."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.arrays import TINY, TOLERANCE, Array, Segments, first_best, ranges
from ...tables.columns import MISSING
from .. import tuning
from .batch import BLOCK, Batch, Counts
from .splits import HIGH, LOW, SLACK, Candidates, Merge, MissingRows, best_cut, branch_bits, by_value, one_bit

MOST_TRIED = 12  # CART tries every grouping of up to this many values...
BUDGET = 1e6  # ...if groupings × classes is at most the node's rows, or this divided by the table's rows.
LEADING_CLASSES = 3  # Otherwise the values are lined up by their share of each of the node's commonest classes.
MOST_VALUES = 32  # Where every pair is compared for merging, more values than this are first put in so many groups.


def two_groups(batch: Batch, counts: Counts, found: Candidates) -> None:
    """Record each category's best split in two: Breiman et al., Classification and Regression Trees (1984)."""
    options, missing_rows = batch.options, MissingRows.of(batch, counts)
    held = counts.segments.lengths - (missing_rows.size > 0)
    # Lining up is exact for the variance and for two classes, unless leaves have a least size.
    exact = options.criterion == "variance" if batch.criterion.regression else batch.classes <= 2
    affordable = np.log2(np.maximum(batch.size, BUDGET / batch.table.total) / batch.classes) + 1
    most = np.where(exact & (options.smallest_leaf <= 1), 5, np.clip(affordable, 5, MOST_TRIED))
    tried = (held <= most.take(counts.node)) & ~_are_levels(batch, counts)

    groups = np.where(_left_out(batch, counts), MISSING, LOW)
    if not tried.all():
        groups[counts.segments.spread(~tried)] = _cut_in_line(batch, counts.only(~tried))
    for size in np.unique(held[tried & (held > 1)]).tolist():
        alike = (tried & (held == size)).nonzero()[0]
        for part in np.array_split(alike, min(len(alike), 1 + (len(alike) * batch.width << size) // (4 * BLOCK))):
            values = counts.segments.last[part] - np.arange(size)[::-1, None]
            groups[values] = _try_all(missing_rows, counts.table.take(values, axis=1), part)
    found.groups.append((counts, groups))
    by_value(batch, counts.merged(groups)[0], found)


def _are_levels(batch: Batch, counts: Counts) -> Array:
    """The segments of ordered categories, whose groups must be of neighbours."""
    return np.array([column.holds == "levels" for column in batch.table.features]).take(counts.column)


def _left_out(batch: Batch, counts: Counts) -> Array:
    """The values that join no group. Only with missing="side" is "missing" a value like any other."""
    return np.asarray((counts.codes == MISSING) & (batch.options.missing != "side"))


def _try_all(missing_rows: MissingRows, table: Array, segment: Array) -> Array:
    """(values, segments): each value's side in the best of all groupings, from a (classes, values, segments) table."""
    batch, values = missing_rows.batch, table.shape[1]
    groupings = (np.arange(1, 2**values - 1, 2)[:, None] >> np.arange(values) & 1).astype(float)  # Bit by bit.
    left, right = groupings @ table, (1 - groupings) @ table
    costs = missing_rows.cost(left, segment[None]) + missing_rows.cost(right, segment[None])
    if least := batch.options.smallest_leaf:
        costs[np.minimum(batch.criterion.rows(left), batch.criterion.rows(right)) < least * SLACK] = np.inf
    best = first_best(-costs / batch.size.take(missing_rows.node[segment]))
    return np.asarray(np.where(groupings[best].T > 0, LOW, HIGH))


def _cut_in_line(batch: Batch, counts: Counts) -> Array:
    """Each value's side, when the values are lined up and cut once, as an ordered column is."""
    segments, missing_rows, left_out = counts.segments, MissingRows.of(batch, counts), _left_out(batch, counts)
    rank = np.arange(len(left_out)) - segments.spread(segments.first + (missing_rows.size > 0)) + 1
    groups, lowest = np.where(left_out, MISSING, LOW), np.full(len(counts.node), np.inf)
    for key in _line_ups(batch, counts):
        order = np.lexsort((np.where(left_out, -np.inf, key.round(9)), segments.index))
        cut = best_cut(counts._replace(table=counts.table.take(order, axis=1), codes=rank), missing_rows, MISSING)
        wins = cut.cost <= lowest - TOLERANCE * batch.size.take(counts.node)
        lowest[wins], moved = cut.cost[wins], segments.spread(wins) & ~left_out
        groups[order[moved]] = (LOW + (rank > segments.spread(np.maximum(cut.low, 1))))[moved]
    return groups


def _line_ups(batch: Batch, counts: Counts) -> list[Array]:
    """Keys to sort the values by: their mean, or their share of a leading class. Ordered levels keep their order."""
    segments, size = counts.segments, np.maximum(batch.criterion.size(counts.table), TINY)
    if batch.criterion.regression:
        keys = [counts.table[1] / size]
    else:
        totals = segments.sum(counts.table[: batch.width] * ~_left_out(batch, counts))
        leading = (-totals).argsort(axis=0, kind="stable")[: 1 if batch.width <= 2 else LEADING_CLASSES]
        leading = np.where((totals > 0).sum(axis=0) > 2, leading, leading[0])
        keys = list(np.take_along_axis(counts.table, segments.spread(leading), axis=0) / size)
    levels = segments.spread(_are_levels(batch, counts))
    if not levels.any():
        return keys
    missing_last = np.where(counts.codes == MISSING, np.inf, counts.codes)
    return [np.where(levels, order, key) for key in keys for order in (counts.codes, missing_last)]


def merged_groups(batch: Batch, counts: Counts, found: Candidates) -> None:
    """Record each category's split into groups of values that behave alike. In regression there are two."""
    segments, left_out = counts.segments, _left_out(batch, counts)
    named, start, went_to = ~left_out, counts, np.arange(len(left_out))
    if segments.lengths.max() > tuning.MOST_RARE:
        unordered = ~segments.spread(_are_levels(batch, counts)) & (counts.codes != MISSING)
        rare = _rare(batch.criterion.rows(counts.table) * unordered, segments)
        start, went_to = counts.merged(_first_groups(batch, counts, unordered & ~rare, rare))
        named &= ~rare
        named[rare.nonzero()[0][np.unique(went_to[rare], return_index=True)[1]]] = True  # They are named as one.
    if batch.criterion.regression:
        groups = _cut_in_line(batch, start).take(went_to)
    else:
        leader = np.arange(len(start.codes))  # For each value, the one that stands for its group.
        for into, gone, losses in _merges(batch, start):
            for first, second, loss in zip(into, gone, losses) if batch.explained else ():
                pair = (counts.codes[leader.take(went_to) == one] for one in (first, second))
                found.merges.append(Merge(start.column[start.segments.index[first]], next(pair), next(pair), loss))
            leader[gone] = into
            leader = leader.take(leader)
        groups = (leader - start.segments.spread(start.segments.first) + 1).take(went_to) * ~left_out
    merged, branch = counts.merged(groups)
    found.groups.append((counts, groups))
    by_value(batch, merged, found)
    members = np.bincount(branch[named], minlength=len(merged.codes))
    found.put(counts.column, counts.node, grouping=_grouping_bits(members, merged.segments))


def _grouping_bits(members: Array, segments: Segments) -> Array:
    """To say which values share a branch: the groups' sizes, then their members. `members` is each group's size."""
    values, groups = np.maximum(segments.sum(members), 1), np.maximum(segments.sum(members > 0), 1)
    log_factorial = np.log2(np.maximum(np.arange(values.max() + 1), 1)).cumsum()
    sizes = log_factorial[values - 1] - log_factorial[groups - 1] - log_factorial[values - groups]
    which = log_factorial[values] - segments.sum(log_factorial[members]) - log_factorial[groups]
    return np.asarray(np.maximum(sizes + which, 0).round(4))


def rare_values(rows: Array) -> Array:
    """Which of a category's values count as one, because they are many and have few rows each.

    `rows` has those of each code, from MISSING, which is never rare; nor is a value with no rows.
    A code that a few rows share says little about new rows, and the best of many such codes looks good by chance.
    """
    return _rare(rows * (np.arange(len(rows)) != MISSING), Segments(np.array([len(rows)])))


def _rare(rows: Array, segments: Segments) -> Array:
    few = (rows > 0) & (rows < tuning.RARE_ROWS)
    return np.asarray(few & segments.spread(segments.sum(few) > tuning.MOST_RARE))


def _first_groups(batch: Batch, counts: Counts, common: Array, rare: Array) -> Array:
    """Each value's group before merging: its own code, unless it is rare or has too many others to be compared with.

    Those go with the others that have the same commonest class.
    """
    segments, groups = counts.segments, counts.codes.copy()
    crowded = (segments.sum(common) > MOST_VALUES) & (batch.classes.take(counts.node) > 2)
    if crowded.any():
        values = (segments.spread(crowded) & common).nonzero()[0]
        rank = (-batch.whole[: batch.width].round(9)).argsort(axis=0, kind="stable").argsort(axis=0)
        commonest = counts.table[: batch.width, values].round(9).argmax(axis=0)
        groups[values] = 1 + np.minimum(rank[commonest, counts.node[segments.index[values]]], MOST_VALUES - 1)
    groups[rare] = groups.max() + 1
    return groups


def _merges(batch: Batch, counts: Counts) -> Iterator[tuple[Array, Array, Array]]:
    """Each round of merging: the values that stand for the two groups of each pair, and what their merging loses.

    Each value starts as a group. Two groups merge if each is the other's most alike, and if that loses less than a
    branch costs; until two are left. The idea is from Kass, An exploratory technique for investigating large
    quantities of categorical data (1980).
    """
    segment, missing_rows, table = counts.segments.index, MissingRows.of(batch, counts), counts.table.copy()
    limit = (branch_bits(batch) * one_bit(batch)).take(counts.node)
    if batch.options.max_leaves is not None:  # Where leaves are few, none can be spared.
        limit[:] = np.inf
    # With two classes, the group most like another is next to it in the order of their rates.
    levels = _are_levels(batch, counts)
    by_rate = ((batch.classes.take(counts.node) <= 2) & ~levels).take(segment)
    in_line = by_rate | (levels.take(segment) & (counts.codes != MISSING))
    groups = (counts.segments.spread(counts.segments.lengths > 2) & ~_left_out(batch, counts)).nonzero()[0]
    rates = (table[0] / batch.criterion.size(table)).round(9) * by_rate
    groups = groups.take(np.lexsort((rates.take(groups), segment.take(groups))))
    while len(groups):
        at, own, position = segment.take(groups), table.take(groups, axis=1), np.arange(len(groups))
        number = np.bincount(at)
        later = (number.cumsum() - 1).take(at) - position  # How many groups follow each in its segment.
        partners = np.where(in_line.take(groups), later > 0, later) * (number > 2).take(at)
        a, b = position.repeat(partners), ranges(position + 1, partners)
        cost, pair_at = missing_rows.cost(own, at), at.take(a)
        loss = missing_rows.cost(own.take(a, axis=1) + own.take(b, axis=1), pair_at) - cost.take(a) - cost.take(b)
        allowed = loss <= limit.take(pair_at)
        if batch.options.smallest_leaf > 1:  # A group that is too small must merge.
            small = batch.criterion.rows(own) < batch.options.smallest_leaf * SLACK
            allowed |= small.take(a) | small.take(b)
        a, b, loss = a[allowed], b[allowed], loss[allowed]
        if not len(a):
            return
        # Ties are broken so that equal groups pair off, and are all merged in a few rounds.
        key = np.rint(loss * 1e6).astype(np.int64) * (2 * number.max()) + (later.take(a) ^ later.take(b))
        lowest = np.full(len(groups), key.max())
        np.minimum.at(lowest, a, key)
        np.minimum.at(lowest, b, key)
        mutual = (np.minimum(lowest.take(a), lowest.take(b)) == key).nonzero()[0]
        a, b = a.take(mutual), b.take(mutual)
        into, gone = groups.take(a), groups.take(b)
        yield into, gone, loss.take(mutual)
        table[:, into] = own.take(a, axis=1) + own.take(b, axis=1)
        merged = np.bincount(at.take(a), minlength=len(number))
        goes_on = ((merged > 0) & (number - merged > 2)).take(at)
        goes_on[b] = False
        groups = groups[goes_on]
