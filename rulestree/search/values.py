"""Splitting a category: a branch for each value."""

from __future__ import annotations

import numpy as np

from .. import measures
from ..arrays import Array
from .batch import Batch, Counts
from .candidates import SLACK, Candidates, Gaps


def by_value(batch: Batch, counts: Counts, found: Candidates, where: Array | None = None) -> None:
    criterion, options = batch.criterion, batch.options
    fractional = options.missing == "fractional"
    gaps = Gaps.of(batch, counts.table[:, 0] if fractional else None)
    sizes = criterion.size(counts.table)
    table, held = (counts.table[:, 1:], sizes[1:]) if fractional else (counts.table, sizes)
    cost = criterion.table_cost(table, gaps.whole[:, None]).sum(axis=0)

    branches = (held > 0).sum(axis=0)
    large = (held >= options.smallest_pair * SLACK).sum(axis=0) if options.smallest_pair else branches
    valid = (large >= 2) & (large == branches) if options.smallest_leaf else large >= 2
    found.put(
        counts.columns,
        where,
        gain=np.where(valid, gaps.gain(batch, cost), -np.inf),
        split_info=measures.split_info(sizes) if criterion.ratio else 0,
        branches=branches,
        by_value=True,
    )
