"""The usual splitter: the best split of each column by itself."""

from __future__ import annotations

from .batch import Batch
from .candidates import Candidates
from .groups import two_groups
from .thresholds import thresholds
from .values import by_value


def category_splits(batch: Batch) -> Candidates:
    found = Candidates(len(batch.table.sizes), len(batch.nodes))
    for counts in batch.tables((~batch.table.ordered).nonzero()[0]):
        (two_groups if batch.options.preset.two_way else by_value)(batch, counts, found)
    return found


def best_splits(batch: Batch) -> Candidates:
    found = category_splits(batch)
    if batch.table.ordered.any():
        thresholds(batch, batch.table.ordered.nonzero()[0], found)
    return found
