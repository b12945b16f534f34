"""Every threshold of an ordered column, from its count table. This is the plain way; `scan` is the fast one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, accumulate, first_best, pick
from ..data.columns import MISSING
from .batch import Batch, Counts
from .candidates import HIGH, LOW, SLACK, Gaps


class Cut(NamedTuple):
    """The best threshold. Every array is (columns, nodes)."""

    cost: Array  # Of its two branches; infinite if no threshold is allowed.
    left: Array  # Their sizes.
    right: Array
    low: Array  # The codes on either side.
    high: Array
    compared: Array


class Cuts(NamedTuple):
    """A cut after each value. Every array ends in (values, columns, nodes)."""

    left: Array  # Counts.
    right: Array
    real: Array  # The node holds this value, and a higher one.
    allowed: Array  # Both sides are large enough, too.


def least_side(batch: Batch, gaps: Gaps) -> Array:
    """The rows that a threshold must leave on each side. C4.5 asks for a tenth of an average class, up to 25."""
    options = batch.options
    least = np.full(gaps.size.shape, options.smallest_pair * SLACK)
    if options.preset.release8 and not batch.criterion.regression:
        tenth = 0.1 * (batch.size - gaps.size) / len(batch.table.target.values)
        return np.asarray(np.maximum(least, np.minimum(tenth, 25) * SLACK))
    return least


def every_cut(batch: Batch, table: Array, gaps: Gaps, gap: int) -> Cuts:
    """`gap` is the side that missing values go with, or MISSING to leave them out."""
    size = batch.criterion.size
    left = table.copy()
    if gap != LOW:
        left[:, MISSING] = 0
    present = size(left) > 0
    left = accumulate(left, axis=1)
    right = left[:, -1:] - left
    real = present & (accumulate(present[::-1].astype(np.int32), axis=0)[::-1] > 1)
    if gap == HIGH:
        right += table[:, :1]
    return Cuts(left, right, real, real & (np.minimum(size(left), size(right)) >= least_side(batch, gaps)))


def best_cut(batch: Batch, counts: Counts, gaps: Gaps, gap: int) -> Cut:
    criterion, whole = batch.criterion, gaps.whole[:, None]
    left, right, _, allowed = every_cut(batch, counts.table, gaps, gap)
    costs, some = np.full(allowed.shape, np.inf), slice(int(gap != LOW), -1)  # The others leave a side empty.
    both = criterion.table_cost(left[:, some], whole) + criterion.table_cost(right[:, some], whole)
    np.copyto(costs[some], both, where=allowed[some])
    best = first_best(costs / -batch.size)
    following = ((criterion.size(counts.table) > 0) & (np.arange(len(costs))[:, None, None] > best)).argmax(axis=0)
    sizes = pick(criterion.size(left), best), pick(criterion.size(right), best)
    return Cut(pick(costs, best), *sizes, pick(counts.codes, best), pick(counts.codes, following), allowed.sum(axis=0))
