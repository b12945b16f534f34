"""What the target looks like in each of many groups of rows: class counts, or size, mean and spread."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array, first_best, whole_if_possible
from ..data.table import Table
from ..measures import shares
from .outcomes import Outcome


class Flow(NamedTuple):
    """Rows on their way through a tree. With fractional missing values, one row can be at several nodes."""

    rows: Array
    nodes: Array
    weights: Array | None

    def take(self, places: Array) -> Flow:
        weights = None if self.weights is None else self.weights.take(places)
        return Flow(self.rows.take(places), self.nodes.take(places), weights)

    @classmethod
    def everything(cls, table: Table) -> Flow:
        return cls(np.arange(len(table.y)), np.zeros(len(table.y), dtype=np.intp), table.weights)


def summarise(table: Table, flow: Flow, groups: int) -> Array:
    """A row for each group: its class counts, or its size, mean and variance."""
    y, group = table.y.take(flow.rows), flow.nodes
    if not table.target.ordered:
        classes = len(table.target.values)
        return np.bincount(group * classes + y, flow.weights, groups * classes).reshape(groups, classes).astype(float)
    weights = 1.0 if flow.weights is None else flow.weights
    size = np.bincount(group, flow.weights, groups).astype(float)
    low, high = np.full(groups, y.max(initial=0)), np.full(groups, y.min(initial=0))
    np.minimum.at(low, group, y)
    np.maximum.at(high, group, y)
    # Distances from the lowest value, on a grid coarse enough for their sum to be exact: then neither the order of
    # the rows nor a large offset (1e9 + noise) can change the mean.
    grid = np.spacing(np.maximum(size, 1) * np.abs(high - low)).take(group)
    above = y - low.take(group)
    mean = np.bincount(group, np.rint(above / grid) * grid * weights, groups) / np.maximum(size, 1e-300)
    spread = np.bincount(group, (above - mean.take(group)) ** 2 * weights, groups) / np.maximum(size, 1e-300)
    return np.column_stack([size, low + mean, spread])


def sizes(table: Table, summaries: Array) -> Array:
    return np.asarray(summaries[:, 0] if table.target.ordered else summaries.sum(axis=1))


def errors(table: Table, summaries: Array) -> Array:
    """Training errors as leaves: rows outside the majority, or the sum of squared errors."""
    if table.target.ordered:
        return np.asarray(summaries[:, 0] * summaries[:, 2])
    return np.asarray(summaries.sum(axis=1) - summaries.max(axis=1))


def outcomes(table: Table, summaries: Array) -> list[Outcome]:
    figures = summaries if table.target.ordered else whole_if_possible(summaries)  # Small ints take no memory.
    rows = zip(figures.tolist(), sizes(table, summaries).tolist(), errors(table, summaries).tolist())
    if table.target.ordered:
        return [Outcome(_tidy(mean, var**0.5), n, (), var**0.5, n, error) for (_, mean, var), n, error in rows]
    labels = map(table.target.values.__getitem__, first_best(shares(summaries.T)).tolist())
    return [Outcome(label, n, tuple(counts), 0.0, n, error) for label, (counts, n, error) in zip(labels, rows)]


def _tidy(mean: float, sd: float) -> float:
    """Drop float noise (0.15000000000000002) where that moves the mean by a negligible part of the spread."""
    tidy = float(f"{mean:.14g}")
    return tidy if abs(tidy - mean) <= 1e-12 * sd and len(repr(tidy)) < 14 else mean
