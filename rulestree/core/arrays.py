"""Array idioms under plain names. Nothing here knows about trees."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

TINY = 1e-300  # Stands in for a zero that would be divided by, or whose logarithm is multiplied by zero.
TOLERANCE = 1e-9  # Scores closer than this are tied. Every score compared is free of the data's units.


def first_best(scores: Array) -> Array:
    """Along the first axis, the first position that ties with the highest score."""
    return np.asarray((scores >= scores.max(axis=0) - TOLERANCE).argmax(axis=0))


def starts_of(lengths: Array) -> Array:
    """Where consecutive runs of these lengths start."""
    return np.asarray(lengths.cumsum() - lengths)


def ranges(starts: Array, lengths: Array) -> Array:
    """range(start, start + length) for each pair, joined end to end."""
    shifts = (starts - starts_of(lengths)).repeat(lengths)
    return np.asarray(shifts + np.arange(len(shifts)))


class Segments:
    """Consecutive stretches of an array's last axis, none of them empty, that are all worked on at once."""

    def __init__(self, lengths: Array) -> None:
        self.lengths, self.last = lengths, lengths.cumsum() - 1
        self.first = self.last - lengths + 1

    @cached_property
    def index(self) -> Array:
        """Each element's segment."""
        return np.arange(len(self.lengths)).repeat(self.lengths)

    def spread(self, values: Array) -> Array:
        """Each segment's value, for each of its elements."""
        return values.repeat(self.lengths, axis=-1)

    def sum(self, values: Array) -> Array:
        """Each segment's total. Of booleans, how many are true."""
        return np.add.reduceat(values, self.first, axis=-1)

    def sums_around(self, whole_numbers: Array) -> tuple[Array, Array]:
        """For each element: its segment's total up to and including it, and the total after it."""
        running = whole_numbers.cumsum(axis=-1)  # It may overflow, but its differences are still exact.
        before = running.take(self.first, axis=-1) - whole_numbers.take(self.first, axis=-1)
        after = self.spread(running.take(self.last, axis=-1))
        after -= running
        running -= self.spread(before)
        return running, after

    def differences(self, values: Array, start: Array | int) -> Array:
        """Each element less the one before it; a segment's first, less that segment's `start`."""
        steps = np.empty_like(values)
        np.subtract(values[..., 1:], values[..., :-1], out=steps[..., 1:])
        steps[..., self.first] = values.take(self.first, axis=-1) - start
        return steps

    def first_lowest(self, scores: Array) -> Array:
        """In each segment, the flat position of the first score that ties with the lowest."""
        lowest = np.minimum.reduceat(scores, self.first, axis=-1)
        tied = (scores <= self.spread(lowest + TOLERANCE)).ravel().nonzero()[0]
        starts = self.first if scores.ndim == 1 else np.arange(0, scores.size, scores.shape[1])[:, None] + self.first
        return np.asarray(tied.take(tied.searchsorted(starts)))


def placed(values: Array | int, places: Array, size: int, elsewhere: int) -> Array:
    """An array of this size, with the values at these places."""
    result = np.full(size, elsewhere, dtype=np.asarray(values).dtype)
    result[places] = values
    return result


def whole_if_possible(counts: Array) -> Array:
    return counts if (counts != np.floor(counts)).any() else counts.astype(np.int64)


def compact(keys: Array, limit: int) -> tuple[Array, Array]:
    """The distinct keys (all below `limit`) in order, and each key's place among them."""
    if limit > 16 * len(keys) + 4096:
        return np.unique(keys, return_inverse=True)
    seen = np.zeros(limit, dtype=bool)
    seen[keys] = True
    distinct = seen.nonzero()[0]
    place = np.empty(limit, dtype=np.intp)
    place[distinct] = np.arange(len(distinct))
    return distinct, place.take(keys)


def group_stably(keys: Array, sizes: Array) -> Array:
    """Flat positions that sort each row of `keys`, keeping the order of equal keys.

    Every row holds key k exactly sizes[k] times.
    """
    if len(sizes) <= 8:  # A pass per key is faster than a radix sort.
        groups = [(keys == key).ravel().nonzero()[0].reshape(len(keys), -1) for key in range(len(sizes))]
        return np.concatenate(groups, axis=1)
    order = keys.argsort(axis=1, kind="stable")
    return np.asarray(order + np.arange(len(keys))[:, None] * keys.shape[1])


def scrambled(*parts: Array | int) -> Array:
    """Numbers in [0, 1) that look random, but depend only on these whole numbers."""
    state = np.zeros(1, dtype=np.uint64)
    for part in parts:
        state = state + np.asarray(part).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):  # SplitMix64's constants.
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray((state >> np.uint64(11)) / 2.0**53)


def in_blocks(formula: Callable[[Array], Array], table: Array) -> Array:
    """A formula that sums over the first axis, applied to a large table in pieces so that it is never copied whole."""
    pieces = min(table.size >> 21, table.shape[1]) if table.ndim > 1 else 0
    return np.concatenate(list(map(formula, np.array_split(table, pieces, axis=1)))) if pieces > 1 else formula(table)


def log2_gamma(x: Array) -> Array:
    """log2 Γ(x), which is log2 (x - 1)! for whole x. By Stirling's series, four steps further on."""
    far = x + 4
    series = (far - 0.5) * np.log(far) - far + 0.9189385332046728 + (1 - 1 / (30 * far * far)) / (12 * far)
    return np.asarray((series - np.log(x * (x + 1) * (x + 2) * (x + 3))) / np.log(2))
