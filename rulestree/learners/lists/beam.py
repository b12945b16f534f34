"""Candidate moves for a list: a beam search that grows many rules at once, by one condition at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...core.arrays import TINY, Array, placed, starts_of
from ..bins import in_order
from .rules import MOST_CELLS, MOST_LISTED, Body, Move, RuleSpace, ScoredList, shortened, stacked

LONGEST = 5  # The conditions that a rule may gain in one round.
NEW_RULES, VARIANTS = 3, 2  # The beam's width: how many conditions are tried to open a rule, and to change one.
MOST_AIMS = 8  # The classes that new rules are opened for, at one place and in one round.


class Cuts(NamedTuple):
    """For each group of rows, and each place in the lines of bins: the cut just after that place."""

    totals: Array  # Of the side with the higher mean. The first axis runs over the statistics.
    upper: Array  # Whether that is the side after the cut.
    usable: Array
    prices: Array
    bins: Array  # Which bin stands at this place.


class Histograms:
    """Finds every cut of every column at once. For that, the bins of all columns are numbered together.

    A *line* is one column's bins, in the order in which they may be cut. A category's are lined up by their mean. A
    column in order that has missing values has two lines: with those first, and with those last.
    """

    def __init__(self, space: RuleSpace) -> None:
        self.space = space
        self.firsts = starts_of(np.array([bins.size for bins in space.bins]))  # Each column's first bin.
        self.columns: list[int] = []  # Each line's column.
        lines, listed = [], []
        for place, bins in enumerate(space.bins):
            line = self.firsts[place] + np.arange(not bins.column.has_missing, bins.size)
            own = [line, np.roll(line, -1)] if in_order(bins.column) and bins.column.has_missing else [line]
            lines += own
            self.columns += [place] * len(own)
            listed.append(np.bincount(bins.of_code, minlength=bins.size) * (not in_order(bins.column)))
        self.listed = np.concatenate(listed)  # How many values each bin adds to a condition's list.
        of_row = [bins.of_code.take(codes) for bins, codes in zip(space.bins, space.sample.codes)]
        self.of_row = np.column_stack(of_row) + self.firsts
        self.order = np.concatenate(lines)  # The lines, end to end.
        self.lengths = np.array([len(line) for line in lines])
        self.starts = starts_of(self.lengths)
        self.line = np.arange(len(lines)).repeat(self.lengths)  # For each place in `order`.
        self.prices = np.array([[space.literal_price(one, n) for n in range(MOST_LISTED + 1)] for one in self.columns])
        self.direction = np.array([space.monotone.get(space.bins[one].column, 0) for one in self.columns])[self.line]
        self._literal = cache(self._number)

    def cuts(self, groups: Array, rows: Array, statistics: Sequence[Array], count: int) -> Cuts:
        """Every cut of `count` groups of rows. A row's first two statistics are its weight and its weighted value."""
        offsets, size = np.arange(count)[:, None] * len(self.listed), count * len(self.listed)
        cells = (self.of_row.take(rows, axis=0) + offsets[groups]).ravel()
        totals = np.array([np.bincount(cells, each.repeat(len(self.firsts)), size) for each in statistics])
        bins = self._lined_up(*totals[:2].take(self.order + offsets, axis=1))
        totals = totals.take(bins + offsets, axis=1)
        lower, upper = self._sides(totals)
        upper_wins = upper[1] * lower[0] > lower[1] * upper[0] + 1e-7
        listed = np.minimum(*self._sides(self.listed[bins]))
        usable = (totals[0] > 0) & (upper[0] > 1e-6) & (listed <= MOST_LISTED)
        usable &= self.direction != np.where(upper_wins, -1, 1)
        prices = self.prices[self.line, listed * usable]
        return Cuts(np.where(upper_wins, upper, lower), upper_wins, usable, prices, bins)

    def _lined_up(self, weights: Array, values: Array) -> Array:
        """For each group, `order` with each category's bins sorted by their mean, the highest first."""
        means = np.where(weights > 0, values / (weights + np.abs(values) + TINY), -1).round(9)  # Between -1 and 1.
        is_category = self.listed[self.order] > 0
        keys = 3 * self.line - means * is_category  # So one sort keeps the lines apart.
        return np.asarray(self.order[keys.argsort(axis=1, kind="stable")])

    def _sides(self, values: Array) -> tuple[Array, Array]:
        """Along the last axis, the totals of a line up to each place, and after it."""
        running = values.cumsum(axis=-1)
        before = (running[..., self.starts] - values[..., self.starts]).repeat(self.lengths, axis=-1)
        at_end = running[..., self.starts + self.lengths - 1].repeat(self.lengths, axis=-1)
        return running - before, at_end - running

    def best_literal(self, cuts: Cuts, group: int, line: int, savings: Array) -> int:
        """The literal of the cut along a line that saves most: it passes the side with the higher mean."""
        start, end = self.starts[line], self.starts[line] + self.lengths[line]
        place = start + savings[group, start:end].argmax()
        bins = cuts.bins[group, place + 1 : end] if cuts.upper[group, place] else cuts.bins[group, start : place + 1]
        return self._literal(self.columns[line], frozenset(bins.tolist()))

    def _number(self, column: int, inside: frozenset[int]) -> int:
        bins = self.space.bins[column]
        return self.space.number(bins.condition(placed(True, [*inside] - self.firsts[column], bins.size, False)))


class Seed(NamedTuple):
    """A rule that is to gain a condition."""

    body: Body
    place: int  # It can take rows from the rule at this place, and from those below.
    aim: int
    width: int  # How many conditions are tried, each on another column.
    replaces: Body = ()
    best: float = -np.inf  # The most that it, or a shorter form of it, saves...
    stalled: bool = False  # ...and whether its last condition failed to beat that.


class BeamSearch:
    """Proposes rules by an estimate of what they save. A `ScoredList` then works out the exact figure."""

    def __init__(self, space: RuleSpace) -> None:
        self.space = space
        self.histograms = Histograms(space)
        self.tried: set[object] = set()  # A rule is not varied again until its rows change.

    def moves(self, current: ScoredList) -> list[Move]:
        """The rules met on the way that may pay their price. A new one grows until two steps in a row do not help."""
        seeds, moves = list(self._seeds(current)), []
        step = int(np.clip(MOST_CELLS // self.histograms.of_row.size, 1, 64))
        for _ in range(LONGEST):
            growing: dict[object, Seed] = {}
            for start in range(0, len(seeds), step):
                for seed, body, saving in self._narrowed(current, seeds[start : start + step]):
                    if saving > -self.space.price(body) / 2:  # The saving is only an estimate.
                        moves.append(Move(seed.replaces, body))
                    stalled = saving <= seed.best
                    if not seed.replaces and not (stalled and seed.stalled):
                        grown = Seed(body, seed.place, seed.aim, 1, (), max(saving, seed.best), stalled)
                        growing.setdefault((body, seed.place, seed.aim), grown)
            seeds = list(growing.values())
        return moves

    def _seeds(self, current: ScoredList) -> Iterator[Seed]:
        """New rules at the top, middle and end; each rule with a condition added or swapped; and exceptions to each."""
        for place in sorted({0, len(current.rules) // 2, len(current.rules)}):
            aims = [1] if current.falling else current.code.aims(current.sums[place:].sum(axis=0))
            yield from (Seed((), place, aim, NEW_RULES) for aim in aims[:MOST_AIMS])
        for place, (body, sums) in enumerate(zip(current.rules, current.sums)):
            state = body, bool(current.falling), sums.round(5).tobytes()
            if state not in self.tried and sums.any():
                self.tried.add(state)
                aims = [1] if current.falling else current.code.aims(sums)
                yield from (Seed(start, place, aims[0], VARIANTS, replaces=body) for start in (body, *shortened(body)))
                if np.count_nonzero(sums) > 1:
                    yield from (Seed(body, place, aim, VARIANTS) for aim in aims[:2])

    def _narrowed(self, current: ScoredList, seeds: Sequence[Seed]) -> Iterator[tuple[Seed, Body, float]]:
        """Each seed's best rules of one more condition, with an estimate of the bits that they save."""
        space, cuts = self.space, self._cuts(current, seeds)
        savings = np.full(cuts.usable.shape, -np.inf)
        savings[cuts.usable] = (current.code.saving(cuts.totals[:, cuts.usable]) - cuts.prices[cuts.usable]).round(5)
        best = np.maximum.reduceat(savings, self.histograms.starts, axis=1)  # For each seed and line.
        for group, (seed, lines) in enumerate(zip(seeds, (-best).argsort(axis=1, kind="stable"))):
            paid = space.price(seed.body) + space.further_bits * bool(seed.body)
            for line in lines[: min(seed.width, np.isfinite(best[group]).sum())].tolist():
                body = space.narrowed(seed.body, self.histograms.best_literal(cuts, group, line, savings))
                if space.allows(body):
                    yield seed, body, best[group, line] - paid

    def _cuts(self, current: ScoredList, seeds: Sequence[Seed]) -> Cuts:
        """Every cut of the rows that each seed fits, and that get as far down the list as its place."""
        places, aims, old = np.array([(one.place, one.aim, one.place if one.replaces else -1) for one in seeds]).T
        groups, rows = stacked([self.space.rows(seed.body) for seed in seeds])
        reached = (current.owner.take(rows) >= places.take(groups)).nonzero()[0]
        groups, rows = groups.take(reached), rows.take(reached)
        owners = current.owners_without(old.take(groups), rows)
        statistics = current.code.statistics(current.sums, owners, rows, aims.take(groups))
        return self.histograms.cuts(groups, rows, statistics, len(seeds))
