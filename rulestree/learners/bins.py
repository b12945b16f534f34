"""A column's values in a few bins, with round thresholds between them. Lists and scorecards make conditions of bins."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.messages import not_found
from ..tables.columns import MISSING, Column, Number, plain_name
from ..tables.conditions import Among, Condition, Within
from ..tables.table import Table
from .trees.grouping import rare_values

MOST_CUTS = 32  # Along a column whose values are in order.
MOST_VALUES = 1000  # Of a category, so many of the commonest can have a bin each.
SHORT_GROUP = 6  # A larger group of values is written by those that it leaves out, if they are fewer.
DIRECTIONS = {"+": 1, "-": -1, 1: 1, -1: -1}


class Bins(NamedTuple):
    """Bin 0 has the missing values. The others follow the column's order; a category's rare values share the last."""

    column: Column
    of_code: Array
    size: int
    thresholds: Sequence[Number] = ()  # Of numbers and dates: the one above each bin but the last.

    def condition(self, inside: Array) -> Condition:
        """The condition that passes the bins of this mask. An ordered column's must be neighbours."""
        column, known = self.column, inside[1:].nonzero()[0]
        missing = bool(inside[MISSING]) and column.has_missing
        if not len(known):
            return Among(column, missing=True)
        if column.ordered:
            edges = [None, *self.thresholds, None]
            return Within(column, edges[known[0]], edges[known[-1] + 1], missing)
        passes = inside[self.of_code[1:]]
        negated = bool(passes.all() or passes.sum() > max(SHORT_GROUP, (~passes).sum()))
        listed = tuple(column.values[place] for place in np.flatnonzero(passes != negated))
        return Among(column, listed, missing, negated=negated)

    def naming_bits(self, listed: int = 1) -> float:
        """The bits that say where a condition cuts the column or, in a category, which values it lists."""
        if in_order(self.column):
            return math.log2(min(max(self.size - 2, 1), MOST_CUTS))
        values = len(self.column.values) + self.column.has_missing
        return math.log2(max(math.comb(values, listed), values))


def in_order(column: Column) -> bool:
    """Whether only neighbouring values may share a condition. Any two values are neighbours."""
    return column.ordered or column.holds == "levels" or len(column.values) <= 2


def round_threshold(column: Column, low: Number, high: Number) -> Number:
    """The trees' threshold between two values, in the fewest digits. `low` itself will do: `<= 3`, not `<= 3.5`."""
    if column.kind != "number" or max(abs(low), abs(high)) > 1e15:
        return column.threshold(low, high)
    start, end = math.nextafter(low, -math.inf), high - 1e-6 * (high - low)  # 0.7 is not below 0.7000000000000001.
    choices = [column.threshold(scale * start, scale * end, digits=1) / scale for scale in (1, 2)]  # 2 finds 65 or 7.5.
    between = [one for one in (0.0, *choices, low) if low <= one < high]
    return min(between, key=lambda one: (digits(one), one % 1 > 0), default=low)


def digits(number: Number) -> int:
    """How far a number is from round: its significant digits and those of its double, so 15 has fewer than 14."""
    texts = [np.format_float_scientific(float(one)) for one in (number, 2 * number)]
    return sum(len(text.partition("e")[0].replace(".", "").strip("-0")) for text in texts)


def bins_of(table: Table, weights: Array, known: Iterable[Condition] = ()) -> list[Bins]:
    """Each column's bins. The thresholds of the `known` conditions are among their edges."""
    if not table.target.ordered:  # A rare class may crowd at one end, so each class gets a share of the bins.
        totals = np.bincount(table.y, weights)
        weights = weights * (1 + totals.mean() / totals[table.y])
    thresholds: dict[Column, list[Number]] = {column: [] for column in table.features}
    for test in known:
        if isinstance(test, Within) and test.high is not None:
            thresholds[test.column].append(test.high)
    return [_bins(table, place, weights, own) for place, own in enumerate(thresholds.values())]


def _bins(table: Table, place: int, weights: Array, known: list[Number]) -> Bins:
    column, codes, size = table.features[place], table.codes[place], int(table.sizes[place]) + 1
    if not in_order(column):
        rows = np.bincount(codes, table.counts, size)
        rare = rare_values(rows)
        rare[1 + np.argsort(-rows[1:], kind="stable")[MOST_VALUES:]] = True
        of_code = np.where(rare, np.count_nonzero(~rare), np.cumsum(~rare) - 1)
        return Bins(column, of_code, int(of_code.max()) + 1)
    quantiles = _quantile_codes(np.bincount(codes, weights, size)[1:])
    last_codes, thresholds = quantiles[:-1].tolist(), []
    if column.ordered:
        cuts = [round_threshold(column, low, high) for low, high in pairwise(table.numbers(place, quantiles))]
        after_code = {table.last_code(place, cut): cut for cut in (*known, *cuts)}
        last_codes = sorted(after_code)
        thresholds = [after_code[code] for code in last_codes]
    of_code = np.append(MISSING, 1 + np.searchsorted(last_codes, np.arange(1, size)))
    return Bins(column, of_code, len(last_codes) + 2, thresholds)


def _quantile_codes(weights: Array) -> Array:
    """Rising codes, with a cut to come between each two: about equal weights apart, but closer towards both ends."""
    held = weights.nonzero()[0]
    if len(held) <= MOST_CUTS:
        return np.asarray(held + 1)
    even = np.linspace(0, 1, MOST_CUTS + 1)
    wanted = (even + (1 - np.cos(np.pi * even)) / 2) / 2
    places = np.searchsorted(weights.cumsum() / weights.sum(), wanted - 1e-9).clip(held[0], held[-1])
    return np.asarray(np.union1d(places, held[:2]) + 1)  # The lowest value, often 0, can always be cut off.


def directions(table: Table, monotone: Any) -> dict[Column, int]:
    """For each column of `monotone=`: 1 if it may only raise the rate, and -1 if it may only lower it."""
    if not isinstance(monotone, Mapping):
        raise TypeError(f"monotone= takes a dict like {{'age': '+', 'income': '-'}}, not {monotone!r}")
    columns, found = {column.name: column for column in table.features}, {}
    for name, sign in monotone.items():
        if plain_name(name) not in columns:
            raise not_found("column in use named", name, columns)
        column = columns[plain_name(name)]
        if not (column.ordered or column.holds == "levels" or set(column.values) <= {False, True}):
            raise ValueError(f"Column {name!r} has no order to be monotone in; make it an ordered category")
        if not isinstance(sign, str | int) or sign not in DIRECTIONS:
            raise ValueError(f"monotone= takes '+' or '-' for each column, and has {sign!r} for {name!r}")
        found[column] = DIRECTIONS[sign]
    return found
