"""Splitting an ordered column at its best threshold, whichever way missing values are handled."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from .. import measures
from ..arrays import TOLERANCE, Array
from ..data.columns import MISSING
from .batch import Batch, Counts
from .candidates import HIGH, LOW, Candidates, Gaps
from .cuts import Cut, best_cut
from .level import BLOCK
from .scan import Scan
from .values import by_value


def thresholds(batch: Batch, columns: Array, found: Candidates) -> None:
    """Count the columns with few values, and scan the others."""
    scanned = np.isin(columns, batch.table.sorted_columns) & (not batch.criterion.against_expected)
    for counts in batch.tables(columns[~scanned]):
        counted_thresholds(batch, counts, found)
    if scanned.any():
        scan, step = Scan(batch), max(1, BLOCK // len(batch.rows))
        for gaps in (False, True):  # Columns without gaps share their steps, so they are kept together.
            alike = columns[scanned & (batch.table.gaps[columns] == gaps)]
            for first in range(0, len(alike), step):
                block = alike[first : first + step]
                scanned_thresholds(scan, block, batch.codes(block), batch.order(block), found)


def counted_thresholds(batch: Batch, counts: Counts, found: Candidates) -> None:
    has_gaps = counts.table[:, MISSING].any()
    gaps = Gaps.of(batch, counts.table[:, MISSING] if has_gaps else None)
    _record(batch, counts.columns, gaps, partial(best_cut, batch, counts, gaps), found)
    if has_gaps:  # One known value has no threshold, but can still be told from a gap.
        by_value(batch, counts, found, where=(batch.criterion.size(counts.table[:, 1:]) > 0).sum(axis=0) == 1)


def scanned_thresholds(scan: Scan, columns: Array, codes: Array, order: Array, found: Candidates) -> None:
    batch = scan.batch
    in_order = codes.take(order + np.arange(0, codes.size, codes.shape[1])[:, None] if len(codes) > 1 else order)
    has_gaps = (in_order[:, batch.starts] == MISSING).any()
    presence = batch.count(codes != MISSING, 2) if has_gaps else None
    gaps = Gaps.of(batch, None if presence is None else presence[:, MISSING])
    _record(batch, columns, gaps, partial(scan.best_cut, in_order, order, gaps), found)
    if presence is not None:
        highest = in_order[:, scan.ends].repeat(batch.lengths, axis=1)
        one_value = ~np.logical_or.reduceat((in_order != MISSING) & (in_order != highest), batch.starts, axis=1)
        by_value(batch, Counts(columns, presence, presence[0]), found, where=one_value)


def _record(batch: Batch, columns: Array, gaps: Gaps, cut_with: Callable[[int], Cut], found: Candidates) -> None:
    sided = batch.options.missing == "side" and gaps.size.any()
    for gap in (HIGH, LOW) if sided else (MISSING,):
        cut = cut_with(gap)
        gain = gaps.gain(batch, cut.cost)
        apart = 0 * gaps.size if sided else gaps.size
        sizes = np.broadcast_arrays(cut.left, cut.right, apart) if batch.criterion.ratio else None
        found.put(
            columns,
            where=gain > found.gain[columns] + TOLERANCE if gap == LOW else None,
            gain=gain,
            split_info=0 if sizes is None else measures.split_info(np.array(sizes)),
            branches=2 + (gaps.size > 0) * (batch.options.missing == "branch"),
            cuts=cut.compared,
            low=cut.low,
            high=cut.high,
            gap=gap * (gaps.size > 0),
        )
