"""Rules as the search holds them: the rows that each fits, and the bits that a list of them, or a change, takes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import TOLERANCE, Array
from ...tables.columns import Column
from ...tables.conditions import Condition, Within, both
from ...tables.table import Table
from .. import tuning
from ..bins import Bins, in_order
from .description import NO_ROWS, Code

Body: TypeAlias = tuple[int, ...]  # A rule's IF part: the numbers of its literals, in order.

MOST_LISTED = 12  # The values that a condition may list.
MOST_BELOW = 12  # A new rule takes rows from at most this many, which keeps a long list quick to change.
MOST_CELLS = 1 << 20  # Rules are judged in batches of about this many rows or counts.


class Literal(NamedTuple):
    """A condition, with what the search needs to know of it."""

    condition: Condition
    passes: Array  # For each row.
    side: tuple[int, bool]  # Its column, and whether it is an upper bound. A rule has at most one of each side.
    allowed: bool
    price: float


class RuleSpace:
    """The rules that may be written. It numbers the literals as they are met. `longest` limits a rule's columns."""

    def __init__(
        self, sample: Table, bins: list[Bins], longest: float, monotone: Mapping[Column, int], further_bits: float
    ) -> None:
        self.sample, self.bins = sample, bins
        self.longest, self.monotone, self.further_bits = longest, monotone, further_bits
        self.literals: list[Literal] = []
        self._places = {column: place for place, column in enumerate(sample.features)}
        self._cells = sample.rows()
        self._every_row = np.ones(len(sample.y), dtype=bool)
        self.number = cache(self._number)
        self.price = cache(self._price)
        self.literal_price = cache(self._literal_price)
        self.covered = lru_cache(2000)(self._covered)
        self.rows = lru_cache(1000)(lambda body: self.covered(body).nonzero()[0])

    def _number(self, test: Condition) -> int:
        """The number of a condition that has not been met before."""
        place = self._places[test.column]
        lists_missing = not isinstance(test, Within) and test.column.has_missing and test.missing != test.negated
        listed = 1 if isinstance(test, Within) else len(test.values) + lists_missing
        side = place, isinstance(test, Within) and test.low is None
        passes = test.holds(self._cells[test.column])
        self.literals.append(Literal(test, passes, side, self._allows(test), self.literal_price(place, listed)))
        return len(self.literals) - 1

    def _allows(self, test: Condition) -> bool:
        """In a falling list, a column can only raise the rate if every test of it passes all higher values too."""
        direction, values = self.monotone.get(test.column), test.column.values
        if isinstance(test, Within):
            return not direction or (test.high if direction > 0 else test.low) is None
        if direction:
            return set(test.passing()) == set(values[::-direction][: len(test.passing())])
        return min(len(test.values), len(values) - len(test.values)) <= MOST_LISTED or in_order(test.column)

    def _literal_price(self, place: int, listed: int) -> float:
        """The price of a condition that lists so many of a column's values."""
        bins = self.bins[place]
        for_sides = in_order(bins.column) * (1 + bins.column.has_missing)  # Which passes, and which has the missing.
        naming = math.log2(len(self.bins)) + bins.naming_bits() + for_sides
        grouping = bins.naming_bits(listed) - bins.naming_bits()
        return tuning.CONDITION_BITS + tuning.NAMING_SHARE * naming + grouping

    def _price(self, body: Body) -> float:
        return sum(self.literals[one].price for one in body) + self.further_bits * max(len(body) - 1, 0)

    def allows(self, body: Body) -> bool:
        """Whether a rule keeps to the limits on its conditions and on its length."""
        literals = [self.literals[one] for one in body]
        return all(one.allowed for one in literals) and len({one.side[0] for one in literals}) <= self.longest

    def _covered(self, body: Body) -> Array:
        """For each row, whether it passes every condition."""
        return reduce(np.logical_and, [self.literals[one].passes for one in body] or [self._every_row])

    def narrowed(self, body: Body, new: int) -> Body:
        """The rule with one more literal. The two bounds of an interval stay apart, so that either can be dropped."""
        for old in body:
            if self.literals[old].side == self.literals[new].side:
                joined = self.number(both(self.literals[old].condition, self.literals[new].condition))
                return tuple(sorted({*body} - {old} | {joined}))
        return tuple(sorted((*body, new)))


class Move(NamedTuple):
    """One rule is taken out, and another put in at its best place. Either may be (), for none."""

    old: Body
    new: Body


class ScoredList:
    """Rules with their `cost` in bits. A row's `owner` is the place of the first rule that fits it, or of the ELSE.

    In a falling rule list (Wang and Rudin, 2015), the rate of class 1 never rises down the list. That must hold with
    each of the counts in `falling` added to every rule's. A list that has no such counts need not fall.
    """

    def __init__(self, code: Code, space: RuleSpace, falling: Sequence[Array], rules: Sequence[Body] = ()) -> None:
        self.code, self.space, self.falling, self.rules = code, space, falling, tuple(rules)
        self.places = {body: place for place, body in enumerate(rules)}
        count = len(rules) + 1
        ranks = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))  # An earlier rule has a higher rank.
        self._ranks = np.array([space.covered(body) for body in (*rules, ())]).view(np.uint8) * ranks[:, None]
        self._highest = self._ranks.max(axis=0)
        self.owner = count - self._highest.astype(np.intp)
        self.sums = code.sums(self.owner, slice(None), count)
        self.bits = code.bits(self.sums)
        self.price = sum(map(space.price, rules))
        self.cost = round(float(self.bits.sum()) + self.price, 6)
        for rates in self._rates(self.sums):
            if (rates > np.fmin.accumulate(rates) + TOLERANCE).any():
                self.cost = np.inf

    def _rates(self, sums: Array) -> Iterator[Array]:
        """Each kind of rate that must fall. NaN for a group with no rows."""
        for added in self.falling:
            rows = sums[..., 0] + sums[..., 1]
            yield (sums[..., 1] + added[1]) / np.where(rows > NO_ROWS, rows + added.sum(), np.nan)

    def with_rules(self, rules: Sequence[Body]) -> ScoredList:
        """The list of these rules, for the same rows."""
        return ScoredList(self.code, self.space, self.falling, rules)

    def with_rule(self, place: int, body: Body) -> ScoredList:
        """The list with another rule in this place."""
        return self.with_rules([*self.rules[:place], body, *self.rules[place + 1 :]])

    def after(self, move: Move, place: int) -> ScoredList:
        """The list once a move is made, with the new rule above the one that is now at this place."""
        rules: list[Body] = [() if body == move.old else body for body in self.rules]
        rules.insert(place, move.new)
        return self.with_rules([body for body in rules if body])

    @cached_property
    def _runner_up(self) -> Array:
        """For each row, the place of the second rule that fits it."""
        second = (self._ranks * (self._ranks < self._highest)).max(axis=0)
        return np.asarray(len(self.sums) - np.maximum(second, 1).astype(np.intp))

    def owners_without(self, places: Array | int, rows: Array) -> Array:
        """Each row's owner, if the rule at its entry of `places` were taken out."""
        owners = self.owner.take(rows)
        return np.where(owners == places, self._runner_up.take(rows), owners)

    def savings(self, moves: Sequence[Move]) -> tuple[Array, Array]:
        """The bits that each move would save, and the best place for its new rule: the lowest, if some are equal."""
        step = max(16, MOST_CELLS // max(self.sums.size, len(self.owner)))
        saved = np.concatenate([self._savings(moves[start : start + step]) for start in range(0, len(moves), step)])
        return saved.max(axis=1), len(self.rules) - saved[:, ::-1].argmax(axis=1)

    def _savings(self, moves: Sequence[Move]) -> Array:
        """(moves, places). Only the pairs of a move and a place whose rows it changes are worked out."""
        code, space, count = self.code, self.space, len(self.sums)
        old = np.array([self.places.get(move.old, -1) for move in moves])
        # The old rule's rows are freed, and go to the rules below. Then the new rule takes rows from those below it.
        owned = {place: (self.owner == place).nonzero()[0] for place in set(old.tolist())}
        freeing, freed = stacked([owned[place] for place in old.tolist()])
        taking, taken = stacked([space.rows(move.new) if move.new else freed[:0] for move in moves])
        freed_to = freeing * count + self._runner_up.take(freed)
        taken_from = taking * count + self.owners_without(old.take(taking), taken)
        changed = np.full((len(moves), count), bool(self.falling))  # In a falling list, any place may be the one.
        changed.ravel()[taken_from] = changed[:, -1] = True
        too_high = changed[:, ::-1].cumsum(axis=1)[:, ::-1] > (count if self.falling else MOST_BELOW)
        changed[too_high] = False
        in_reach = ~too_high.take(taken_from)
        changed.ravel()[freed_to] = changed[np.arange(len(moves)), old] = True
        move, place = changed.nonzero()
        pair = changed.cumsum() - 1  # The number of each pair of a move and a place.
        last = pair[count - 1 :: count][move]

        def from_here_down(values: Array) -> Array:
            """For each pair, the total over its move's pairs from its place to the ELSE."""
            running = values.cumsum(axis=0)
            return np.asarray(running[last] - running + values)

        if_above = self.sums[place] * (place != old[move])[:, None] + code.sums(pair.take(freed_to), freed, len(move))
        lost = code.sums(pair.take(taken_from[in_reach]), taken[in_reach], len(move))
        sums = np.array([if_above, if_above - lost, from_here_down(lost)])  # If above the new rule; if below; its own.
        above, below, own = code.bits(sums)
        cheaper = np.array([space.price(move.old) - space.price(move.new) for move in moves])
        by_taking_out = cheaper + np.bincount(move, self.bits[place] - above)
        saved = np.full(changed.shape, -np.inf)
        saved[move, place] = (by_taking_out[move] + from_here_down(above - below) - own).round(5)
        saved[too_high] = -np.inf
        return self._where_rates_fall(saved, sums)

    def _where_rates_fall(self, saved: Array, sums: Array) -> Array:
        """The savings, with -inf where the new rule's rate would not lie between those above it and those below."""
        for rates in self._rates(sums):
            above, below, own = rates.reshape(3, *saved.shape)
            saved[own < np.fmax.accumulate(below[:, ::-1], axis=1)[:, ::-1] - TOLERANCE] = -np.inf
            saved[:, 1:][own[:, 1:] > np.fmin.accumulate(above, axis=1)[:, :-1] + TOLERANCE] = -np.inf
        return saved


def shortened(body: Body) -> list[Body]:
    """The rule without each of its literals in turn."""
    return [body[:i] + body[i + 1 :] for i in range(len(body))]


def stacked(parts: Sequence[Array]) -> tuple[Array, Array]:
    """Some arrays end to end, after the number of the array that each entry comes from."""
    return np.arange(len(parts)).repeat([len(part) for part in parts]), np.concatenate(parts)
