"""The conditions that a rule may have: which rows each fits, and what each costs in bits."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import TINY, Array, placed, starts_of
from ...core.messages import not_found
from ...tables.columns import MISSING, Column, plain_name
from ...tables.conditions import Among, Condition, Within, both
from ...tables.table import Table
from ..scorecards.bins import in_order
from ..trees.grouping import rare_values

# Candidate conditions: each column's values are sorted into a few bins, which are lined up and cut in two.

BINS = 32  # For an ordered column. Missing values have one more.
MOST_NAMED = 12  # The values that a condition may list.


class Cuts(NamedTuple):
    """For each group of rows, and each place in the lines of bins: the cut just after that place."""

    totals: Array  # Of the side with the higher mean. The first axis runs over the figures.
    upper: Array  # Whether that is the side after the cut.
    usable: Array
    named: Array  # How many values its condition lists.
    bins: Array  # Which bin stands at this place.


class Bins:
    """The bins of all columns, numbered together. The threshold of each `known` condition is the edge of a bin.

    A *line* is one column's bins, in the order in which they may be cut. A category's are lined up by their mean,
    unless they have an order or it is `monotone`. A column in order that has missing values has two lines: with those
    first, and with those last.
    """

    def __init__(self, table: Table, weights: Array, known: Iterable[Condition], monotone: Collection[Column]) -> None:
        self.table = table
        self.of_code: list[Array] = []  # For each column, each code's bin.
        self.values = np.empty(0, dtype=np.intp)  # How many values each bin adds to a condition's list.
        self.columns: list[int] = []  # Each line's column.
        bounds = [test for test in known if isinstance(test, Within)]
        lines = []
        for place, column in enumerate(table.features):
            ordered = in_order(column) or column in monotone
            bins = _bins_in_order(table, place, weights, bounds) if ordered else _bins_of_values(table, place)
            first = len(self.values)
            self.of_code.append(first + bins)
            self.values = np.append(self.values, np.bincount(bins) * (not ordered))
            line = np.arange(first + (not column.has_missing), len(self.values))
            own = [line, np.roll(line, -1)] if ordered and column.has_missing else [line]
            lines += own
            self.columns += [place] * len(own)
        self.of_row = np.column_stack([bins.take(codes) for bins, codes in zip(self.of_code, table.codes)])
        self.order = np.concatenate(lines)  # The lines, end to end.
        self.lengths = np.array([len(line) for line in lines])
        self.starts = starts_of(self.lengths)
        self.line = np.arange(len(lines)).repeat(self.lengths)  # For each place in `order`.

    def cuts(self, groups: Array, rows: Array, figures: Sequence[Array], count: int) -> Cuts:
        """Every cut of `count` groups of rows. The first two figures of a row are its weight and its weighted value."""
        offsets = np.arange(count)[:, None] * len(self.values)
        cells = (self.of_row.take(rows, axis=0) + offsets[groups]).ravel()
        size = count * len(self.values)
        totals = np.array([np.bincount(cells, figure.repeat(len(self.of_code)), size) for figure in figures])
        bins = self._lined_up(*totals[:2].take(self.order + offsets, axis=1))
        totals = totals.take(bins + offsets, axis=1)
        lower, upper = self._sides(totals)
        upper_wins = upper[1] * lower[0] > lower[1] * upper[0] + 1e-7
        named = np.minimum(*self._sides(self.values[bins]))
        usable = (totals[0] > 0) & (upper[0] > 1e-6) & (named <= MOST_NAMED)
        return Cuts(np.where(upper_wins, upper, lower), upper_wins, usable, named, bins)

    def _lined_up(self, weights: Array, values: Array) -> Array:
        """For each group, `order` with each category's bins sorted by their mean, the highest first."""
        means = np.where(weights > 0, values / (weights + np.abs(values) + TINY), -1).round(9)  # Between -1 and 1.
        is_category = self.values[self.order] > 0
        keys = 3 * self.line - means * is_category  # So one sort keeps the lines apart.
        return np.asarray(self.order[keys.argsort(axis=1, kind="stable")])

    def _sides(self, amounts: Array) -> tuple[Array, Array]:
        """Along the last axis, the totals of a line up to each place, and after it."""
        running = amounts.cumsum(axis=-1)
        before = (running[..., self.starts] - amounts[..., self.starts]).repeat(self.lengths, axis=-1)
        at_end = running[..., self.starts + self.lengths - 1].repeat(self.lengths, axis=-1)
        return running - before, at_end - running

    def better_side(self, cuts: Cuts, group: int, place: int) -> tuple[int, frozenset[int]]:
        """A cut's column, and the bins on its side with the higher mean."""
        line = self.line[place]
        start, end = self.starts[line], self.starts[line] + self.lengths[line]
        bins = cuts.bins[group, place + 1 : end] if cuts.upper[group, place] else cuts.bins[group, start : place + 1]
        return self.columns[line], frozenset(bins.tolist())

    def condition(self, place: int, bins: frozenset[int]) -> Condition:
        """The condition that a column's value is in these bins."""
        column = self.table.features[place]
        inside = placed(True, np.array([*bins]), len(self.values), False)[self.of_code[place]]  # For each code.
        codes = inside[1:].nonzero()[0] + 1
        missing = bool(inside[MISSING])
        if not column.ordered or not len(codes):
            return Among(column, tuple(column.values[code - 1] for code in codes), missing)
        if inside[1:].all():
            return Within(column)
        edge = int(codes[-1] if inside[1] else codes[0] - 1)
        threshold = self.table.threshold(place, edge, edge + 1)
        return Within(column, None, threshold, missing) if inside[1] else Within(column, threshold, None, missing)


def _bins_in_order(table: Table, place: int, weights: Array, bounds: list[Within]) -> Array:
    """Each code's bin. Bins hold about equal weights, but less towards both ends."""
    size = int(table.sizes[place])
    if size <= BINS:
        return np.arange(size + 1)
    held = np.bincount(table.codes[place], weights, size + 1)[1:]
    below = (held.cumsum() - held / 2) / max(held.sum(), TINY)
    stretched = (below + np.arccos(np.clip(1 - 2 * below, -1, 1)) / np.pi) / 2
    opens_bin = np.diff((stretched * BINS).round(9) // 1, prepend=-1) > 0
    for test in bounds:
        if test.high is not None and test.column is table.features[place]:
            opens_bin[table.last_code(place, test.high)] = True
    return np.append(MISSING, opens_bin.cumsum())


def _bins_of_values(table: Table, place: int) -> Array:
    """Each code's bin. Many values that few rows hold share one, which is then too long for a condition to list."""
    rows = np.bincount(table.codes[place], table.counts, table.sizes[place] + 1)
    common = ~rare_values(rows)
    return np.asarray(np.where(common, common.cumsum() - 1, common.sum()))


# Which rules may be written, which rows each fits, and what each costs in bits.

Body: TypeAlias = tuple[int, ...]  # A rule's IF part: the numbers of its tests, in order.

TEST_BITS = 0.6  # A test costs this many bits...
NAMING_SHARE = 0.45  # ...and this share of those that name it, since many others pass much the same rows.
DIRECTIONS = {"+": 1, "-": -1, 1: 1, -1: -1}


def directions(table: Table, monotone: Any) -> dict[Column, int]:
    """For each column of `monotone=`: 1 if it may only raise the rate, and -1 if it may only lower it."""
    if not isinstance(monotone, Mapping):
        raise TypeError(f"monotone= takes a dict like {{'age': '+', 'income': '-'}}, not {monotone!r}")
    columns, found = {column.name: column for column in table.features}, {}
    for name, sign in monotone.items():
        if plain_name(name) not in columns:
            raise not_found("column in use named", name, columns)
        column = columns[plain_name(name)]
        if not (in_order(column) or set(column.values) <= {False, True}):
            raise ValueError(f"Column {name!r} has no order to be monotone in; make it an ordered category")
        if not isinstance(sign, str | int) or sign not in DIRECTIONS:
            raise ValueError(f"monotone= takes '+' or '-' for each column, and has {sign!r} for {name!r}")
        found[column] = DIRECTIONS[sign]
    return found


class Test(NamedTuple):
    condition: Condition
    passes: Array  # For each row.
    side: tuple[int, bool]  # Its column, and whether it is an upper bound. A rule has at most one test of each side.
    allowed: bool
    price: float
    full_price: float  # All the bits that it takes to name.


class Language:
    """Numbers the tests as they are met. `longest` limits a rule's columns."""

    def __init__(self, sample: Table, longest: float, directions: Mapping[Column, int], further_test: float) -> None:
        self.sample = sample
        self.longest = longest
        self.directions = directions
        self.further_test = further_test
        self.tests: list[Test] = []
        self.places = {column: place for place, column in enumerate(sample.features)}
        self._cells = sample.rows()
        self._every_row = np.ones(len(sample.y), dtype=bool)
        self.number = cache(self._number)
        self.price = cache(self._price)
        self.covered = lru_cache(2000)(self._covered)
        self.rows = lru_cache(1000)(lambda body: self.covered(body).nonzero()[0])

    def _number(self, condition: Condition) -> int:
        """The number of a test that has not been met before."""
        column = condition.column
        place = self.places[column]
        named = 1 if isinstance(condition, Within) else len(condition.values) + (condition.missing != condition.negated)
        side = place, isinstance(condition, Within) and condition.low is None
        passes = condition.holds(self._cells[column])
        self.tests.append(Test(condition, passes, side, self._allows(condition), *self.test_prices(place, named)))
        return len(self.tests) - 1

    def _allows(self, test: Condition) -> bool:
        """In a falling list, a column can only raise the rate if every test of it passes all higher values too."""
        direction = self.directions.get(test.column)
        values = test.column.values
        if isinstance(test, Within):
            return not direction or (test.high if direction > 0 else test.low) is None
        if direction:
            return set(test.passing()) == set(values[::-direction][: len(test.passing())])
        return min(len(test.values), len(values) - len(test.values)) <= MOST_NAMED or in_order(test.column)

    def test_prices(self, place: int, named: int) -> tuple[float, float]:
        """The price of a test that lists so many of a column's values; and all the bits that it takes to name."""
        column = self.sample.features[place]
        columns = len(self.places)
        values = int(self.sample.sizes[place])
        if in_order(column):
            naming = math.log2(columns * 2 * min(max(values - 1, 1), BINS)) + column.has_missing
            grouping = 0.0
        else:
            values += column.has_missing
            naming = math.log2(columns * values)
            grouping = math.log2(max(math.comb(values, named) / values, 1))
        return TEST_BITS + NAMING_SHARE * naming + grouping, naming + grouping

    def _price(self, body: Body) -> float:
        return sum(self.tests[test].price for test in body) + self.further_test * max(len(body) - 1, 0)

    def allows(self, body: Body) -> bool:
        """Whether a rule keeps to the limits on its tests and on its length."""
        tests = [self.tests[test] for test in body]
        return all(test.allowed for test in tests) and len({test.side[0] for test in tests}) <= self.longest

    def _covered(self, body: Body) -> Array:
        """For each row, whether it passes every test."""
        return reduce(np.logical_and, [self.tests[test].passes for test in body] or [self._every_row])

    def narrowed(self, body: Body, new: int) -> Body:
        """The rule with one more test. The two bounds of an interval stay apart, so that either can be dropped."""
        for old in body:
            if self.tests[old].side == self.tests[new].side:
                joined = self.number(both(self.tests[old].condition, self.tests[new].condition))
                return tuple(sorted({*body} - {old} | {joined}))
        return tuple(sorted((*body, new)))


def shortened(body: Body) -> list[Body]:
    """The rule without each of its tests in turn."""
    return [body[:i] + body[i + 1 :] for i in range(len(body))]
