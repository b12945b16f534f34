"""A logistic model whose terms are yes/no indicators, and the choice of those terms by forward selection.

Rows that have the same terms are one *pattern*. A model is fitted to the patterns, of which there are few. Every
indicator is screened at once by Rao's score test: what one Newton step with it would gain. The best few are fitted.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Array, compact, placed
from ...core.logistic import fit_logistic, softmax
from ...tables.columns import MISSING, Column
from ...tables.table import Table
from .. import tuning
from ..bins import Bins, bins_of, digits, in_order
from ..trees.pruning import beats_chance

TRIED = 3  # How many of the screened terms are fitted.
MOST_PAIRED = 10  # A second indicator may join one of this many terms.

# One indicator, or two that must both hold: the number of each, and whether it is to be passed or failed.
Term: TypeAlias = tuple[tuple[int, bool], ...]


class Indicator(NamedTuple):
    column: int
    passes: Array  # For each of the column's bins.
    bits: float  # To tell it from the column's other indicators.
    direction: int = 0  # Under monotone=: 1 if passing may only add points, and -1 if it may only take them away.


class Fit(NamedTuple):
    terms: tuple[Term, ...]
    pattern: Array  # Each row's.
    x: Array  # (patterns, terms + 2): whether it has each term; the points of any given rules; and 1.
    counts: Array  # (patterns, 2): the other rows, and the cases.
    weights: Array  # For the columns of `x`.
    bits: float  # To describe the rows' classes...
    cost: float  # ...and with the price of the terms. Infinite if a weight has a sign that is not allowed.


class Terms:
    """A table's indicators, and the models that can be made of them."""

    def __init__(self, table: Table, is_case: Array, given_points: Array, monotone: Mapping[Column, int]) -> None:
        self.is_case, self.given_points = is_case.astype(np.intp), given_points
        self.weights = (np.ones(len(is_case)) if table.weights is None else table.weights) * table.efficiency
        self.share = tuning.CLASSROOM_TERM_SHARE if table.is_homework else tuning.TERM_SHARE
        self.bins = bins_of(table, self.weights)
        self.cells = [bins.of_code.astype(np.uint16).take(codes) for bins, codes in zip(self.bins, table.codes)]
        by_column = [list(self._indicators(place, bins, monotone)) for place, bins in enumerate(self.bins)]
        self.masks = [np.array([one.passes for one in own]) for own in by_column]
        self.indicators = [one for own in by_column for one in own]
        naming = math.log2(max(len(self.bins), 1)) + math.log2(max(self.weights.sum(), 2)) / 2  # A column and a weight.
        self.naming_bits = naming + np.array([one.bits for one in self.indicators])
        self.column_bits = math.log2(max(1, self.weights.sum() / tuning.COLUMN_ROWS))
        self._passing = cache(lambda number: self.indicators[number].passes.take(self.cells[self.column(number)]))
        self._given_totals, self._given_pattern = np.unique(given_points, return_inverse=True)

    def _indicators(self, place: int, bins: Bins, monotone: Mapping[Column, int]) -> Iterator[Indicator]:
        """One for each cut or, in a category, for each value and group of values; and one for missing values."""
        numbers, rows = np.arange(bins.size), np.bincount(self.cells[place], self.weights, bins.size)
        if in_order(bins.column):
            numbers[MISSING] = 1 + np.searchsorted(rows[1:].cumsum(), rows[1:].sum() / 2)  # They go with the median.
            lengths = np.array([digits(threshold) for threshold in bins.thresholds])
            for low in range(2, bins.size):  # A threshold need only be told from those that are as round.
                bits = math.log2((lengths <= lengths[low - 2]).sum()) if len(lengths) else bins.naming_bits()
                yield Indicator(place, numbers >= low, bits, monotone.get(bins.column, 0))
        else:
            singles = 1 + np.flatnonzero(np.bincount(bins.of_code)[1:] == 1)
            yield from (Indicator(place, numbers == single, bins.naming_bits()) for single in singles)
            cases = np.bincount(self.cells[place], self.weights * self.is_case, bins.size)
            excess_rate = (cases - rows * cases.sum() / rows.sum()) / (rows + tuning.RARE_ROWS)
            by_rate = singles[excess_rate[singles].round(12).argsort(kind="stable")]
            for size in range(2, min(tuning.LARGEST_GROUP, len(singles) // 2) + 1):
                for group in (by_rate[:size], by_rate[-size:]):  # The best of so many groups pays its bits in full.
                    yield Indicator(place, np.isin(numbers, group), bins.naming_bits(size) / self.share)
        if bins.column.has_missing:
            yield Indicator(place, np.arange(bins.size) == MISSING, 1.0)

    def column(self, number: int) -> int:
        """The place of an indicator's column."""
        return self.indicators[number].column

    def columns_of(self, terms: Sequence[Term]) -> list[int]:
        return sorted({self.column(number) for term in terms for number, _ in term})

    def fit(self, terms: Sequence[Term], near: Fit | None = None) -> Fit:
        """The model of these terms. The weights of one `near` it make a good start."""
        has = [np.logical_and.reduce([self._passing(number) == passed for number, passed in term]) for term in terms]
        pattern, patterns = self._patterns(has)
        example = placed(np.arange(len(pattern)), pattern, patterns, 0)
        x = np.column_stack([*(rows[example] for rows in has), self.given_points[example], np.ones(patterns)])
        counts = np.bincount(2 * pattern + self.is_case, self.weights, 2 * patterns).reshape(-1, 2)
        start = None
        if near:
            known = dict(zip(near.terms, near.weights))
            start = np.array([*(known.get(term, 0.0) for term in terms), *near.weights[-2:]])[:, None]
        weights, deviance = fit_logistic(x, counts, _ridges(len(terms)), start)
        bits = deviance / (2 * math.log(2))
        price = sum(map(self._price, terms, weights[:, 0])) + self.column_bits * len(self.columns_of(terms))
        return Fit(tuple(terms), pattern, x, counts, weights[:, 0], bits, round(bits + price, 4))

    def _patterns(self, has: Sequence[Array]) -> tuple[Array, int]:
        """Each row's pattern, and their number."""
        pattern, count = self._given_pattern, len(self._given_totals)
        for first in range(0, len(has), 16):  # A few bits at a time, so that no number overflows.
            for rows in has[first : first + 16]:
                pattern, count = 2 * pattern + rows, 2 * count
            distinct, pattern = compact(pattern, count)
            count = len(distinct)
        return pattern, count

    def _price(self, term: Term, weight: float) -> float:
        """The bits of a term. Infinite if it goes against `monotone`, or is a pair that takes points away."""
        against = any(self.indicators[one].direction * (weight if passed else -weight) < 0 for one, passed in term)
        if against or (len(term) > 1 and weight <= 0):
            return math.inf
        last = float(self.naming_bits[term[-1][0]])
        return self.share * last if len(term) == 1 else last + tuning.PAIR_BITS


def _ridges(terms: int) -> Array:
    """For the columns of a fit's `x`."""
    return np.array([*[tuning.TERM_RIDGE] * terms, 1e-3, 1e-6])


def best_fit(terms: Terms, most: int, sure: bool) -> Fit:
    """The model of up to so many terms that each pay. If it must be `sure`, it has none unless it beats chance."""
    fits = [terms.fit([])]
    while terms.indicators and len(fits) <= most:
        fit = fits[-1]
        tried = [terms.fit([*fit.terms, term], fit) for term in _promising(terms, fit) if term not in fit.terms]
        best = min([fit, *tried], key=attrgetter("cost"))
        if best is fit:
            break
        fits.append(best)
    for fit in fits:  # Weak terms at the end do not count against strong ones before them.
        price = tuning.CHOICE_SHARE * sum(terms.naming_bits[number] for term in fit.terms for number, _ in term)
        if not sure or beats_chance(fits[0].bits - fit.bits, price):
            return fits[-1]
    return fits[0]


def _promising(terms: Terms, fit: Fit) -> list[Term]:
    """The few terms that promise most: an indicator alone, or after either side of one that is in the fit."""
    singles = [(j, term[0][0]) for j, term in enumerate(fit.terms) if len(term) == 1]
    starts: list[Term] = [()]
    among = [np.ones(len(fit.x), dtype=bool)]  # The patterns that have each start.
    for j, number in singles[:MOST_PAIRED]:
        starts += [((number, True),), ((number, False),)]
        among += [fit.x[:, j] == 1, fit.x[:, j] == 0]
    slope, gain = _screened(terms, fit, np.array(among, dtype=float))

    column, direction = np.array([(one.column, one.direction) for one in terms.indicators]).T
    gain -= terms.column_bits * ~np.isin(column, terms.columns_of(fit.terms))
    gain[0] -= terms.share * terms.naming_bits
    gain[1:] -= terms.naming_bits + tuning.PAIR_BITS
    barred = direction * np.array([[1], [-1]]) * slope < 0
    barred[0, 1] = True  # Alone, failing an indicator says the same as passing it.
    barred[0, 0, [number for _, number in singles]] = True
    for place, start in enumerate(starts[1:], start=1):
        parts_its_rows = (slope[place] > 0) & (slope[place, ::-1] < -1e-6)  # Or it would only repeat its start.
        barred[place] |= ~parts_its_rows | (column == column[start[0][0]])
    gain[barred] = -np.inf

    found: dict[tuple[bool, int], Term] = {}  # One for each column, since its indicators are much alike.
    hopeful = np.flatnonzero(gain > -2)
    for best in hopeful[np.argsort(-gain.ravel()[hopeful].round(6), kind="stable")].tolist():
        start_at, failed, number = map(int, np.unravel_index(best, gain.shape))
        found.setdefault((start_at > 0, int(column[number])), (*starts[start_at], (number, not failed)))
        if len(found) == TRIED:
            break
    return list(found.values())


def _screened(terms: Terms, fit: Fit, among: Array) -> tuple[Array, Array]:
    """(starts, passed or failed, indicators): each term's cases beyond those expected, and the bits it may save.

    The gain is slope² / (2 × curvature), where the curvature leaves out what the fit's own terms could do as well.
    """
    chance = softmax(fit.x @ fit.weights[:, None])[:, 1]
    spread = chance * (1 - chance)
    curvature = (fit.x.T * spread * fit.counts.sum(axis=1)) @ fit.x + np.diag(_ridges(len(fit.terms)))
    overlap = np.linalg.solve(np.linalg.cholesky(curvature), fit.x.T) * spread
    per_row = np.array([chance, spread, *overlap])
    sums, cases = _sums(terms, fit, (among[:, None] * per_row).reshape(-1, len(chance)), among)
    sums = sums.reshape(len(among), len(per_row), 2, -1)
    slope = cases - sums[:, 0]
    own_curvature = sums[:, 1] - (sums[:, 2:] ** 2).sum(axis=1) + tuning.TERM_RIDGE
    return slope, slope**2 / (2 * np.maximum(own_curvature, 1e-9)) / math.log(2)


def _sums(terms: Terms, fit: Fit, per_row: Array, per_case: Array) -> tuple[Array, Array]:
    """(figures, passed or failed, indicators): some figures of the patterns, added up over rows, and over cases."""
    patterns, cell = len(fit.x), 2 * fit.pattern + terms.is_case
    weights = None if (terms.weights == 1).all() else terms.weights
    passing = []
    for cells, bins, masks in zip(terms.cells, terms.bins, terms.masks):
        table = np.bincount(cell * bins.size + cells, weights, 2 * patterns * bins.size).reshape(patterns, 2, -1)
        by_bin = np.concatenate([per_row @ (table[:, 0] + table[:, 1]), per_case @ table[:, 1]])
        passing.append(by_bin @ masks.reshape(-1, bins.size).T)
    passed = np.concatenate(passing, axis=1)
    both = np.stack([passed, by_bin.sum(axis=1, keepdims=True) - passed], axis=1)
    return both[: len(per_row)], both[len(per_row) :]
