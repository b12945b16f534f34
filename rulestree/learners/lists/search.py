"""A local search for the list that describes the rows most briefly: put rules in, change them, take them out."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from operator import attrgetter

import numpy as np

from ...models.decision_tree import Node
from ...tables.columns import MISSING, Number
from ...tables.conditions import Within
from .. import tuning
from ..bins import round_threshold
from .beam import BeamSearch
from .rules import Body, Move, ScoredList, shortened

ROUNDS = 6
BATCH = 24  # How many of the most promising moves are judged again after each one that is made.


class LocalSearch:
    """The paths below some `nodes` of a tree are the first candidates. `advance` moves a progress bar on by a round."""

    def __init__(
        self, empty: ScoredList, nodes: dict[int, Node], most_rules: float, long_list: int, advance: Callable[..., None]
    ) -> None:
        self.empty, self.nodes, self.advance = empty, nodes, advance
        self.most_rules, self.long_list = most_rules, long_list
        self.beam = BeamSearch(empty.space)
        self.paths: dict[int, Body] = {0: ()}
        for index, node in nodes.items():
            for child, condition in zip(node.children, node.conditions):
                self.paths[child] = empty.space.narrowed(self.paths[index], empty.space.number(condition))
        self.first_moves = [Move((), body) for body in self.paths.values() if body and empty.space.allows(body)]

    def _negligible(self, current: ScoredList) -> float:
        """The bits that are too few to be worth another rule, or another round: none, until the list is long."""
        return tuning.LEAST_SHARE * self.empty.cost if len(current.rules) >= self.long_list else 0.0

    def improved(self, current: ScoredList) -> ScoredList:
        """The list after some rounds of proposing moves and making them, until a round hardly helps."""
        for _ in range(ROUNDS):
            before = current.cost
            moves = self.beam.moves(current) + self.first_moves
            if moves and len(current.rules) == self.most_rules:  # No rule can come in unless one goes.
                additions = [Move((), body) for body in dict.fromkeys(move.new for move in moves)]
                best = np.argsort(-current.savings(additions)[0], kind="stable")[:BATCH]
                moves += [Move(old, additions[place].new) for old in current.rules for place in best]
            current = self.descended(current, moves)
            self.advance(1)
            if current.cost > before - 1 - 0.01 * current.price - self._negligible(current):
                break
        return current

    def descended(self, current: ScoredList, proposed: Sequence[Move] = ()) -> ScoredList:
        """The list after its best move, again and again. What a move saves is brought up to date only near the top."""
        moves = list(dict.fromkeys([*proposed, *(move for body in current.rules for move in _edits(body))]))
        queue: list[tuple[float, Move]] = []
        while moves or queue:
            moves += [heapq.heappop(queue)[1] for _ in range(min(BATCH - len(moves), len(queue)))]
            has_room = len(current.rules) < self.most_rules
            judged = [move for move in moves if move.old in current.places or (has_room and not move.old)]
            moves = []
            if not judged:
                continue
            savings, places = current.savings(judged)
            savings[(savings < self._negligible(current)) & [not move.old for move in judged]] = 0
            best = int(savings.argmax())
            if savings[best] > 0 and (not queue or savings[best] >= -queue[0][0]):
                savings[best] = 0
                changed = current.after(judged[best], places[best])
                if changed.cost < current.cost:
                    current = changed
                    moves = _edits(judged[best].new)
            for saving, move in zip(savings.tolist(), judged):
                if saving > 0:
                    heapq.heappush(queue, (-saving, move))
        return current

    def exact(self) -> ScoredList:
        """The best list found from no rules, or from the tree's leaves, which are right wherever a rule can be."""
        leaves = [(node.outcome, self.paths[index]) for index, node in self.nodes.items() if not node.conditions]
        leaves.sort(key=lambda leaf: (leaf[0].error / leaf[0].size, -leaf[0].size))
        starts = [self.empty]
        for left_to_else in (0, 1):  # One of the two commonest classes needs no rules.
            rules = [body for outcome, body in leaves if body and np.argmax(outcome.counts) != left_to_else]
            if len(rules) <= self.most_rules and all(map(self.empty.space.allows, rules)):
                starts.append(self.empty.with_rules(rules))
        return min((self.improved(start) for start in starts if start.cost < np.inf), key=attrgetter("cost"))

    def best_unconstrained(self, falling: ScoredList) -> ScoredList:
        """A list whose rates need not fall, if one fits clearly better; otherwise the falling one."""
        moves = self.first_moves + [Move((), body) for body in falling.rules]
        free = self.descended(ScoredList(falling.code, falling.space, ()), moves)
        if free.cost < falling.cost - tuning.FALLING_BITS / 4:  # Only then is a full search worth its time.
            free = self.improved(free)
        return free if free.cost < falling.cost - tuning.FALLING_BITS else falling

    def tidied(self, current: ScoredList, exact: bool) -> ScoredList:
        """The list with round thresholds and, unless it is to be exact, with no condition for the sake of one row."""
        for place, body in enumerate(current.rules):
            for literal in body:
                others = tuple(one for one in current.rules[place] if one != literal)
                kept_out = current.space.covered(others) & (current.owner > place)
                is_anecdote = others and not exact and current.space.sample.counts @ kept_out < 1.5
                if is_anecdote and (shorter := current.with_rule(place, others)).cost < np.inf:
                    current = shorter
                else:
                    current = _rounded(current, place, literal, others)
        return self.descended(current)  # Moving a threshold can leave a condition with nothing to do.


def _edits(body: Body) -> list[Move]:
    """The moves that need no search: a rule is taken out, is moved, or loses a condition."""
    return [Move(body, new) for new in dict.fromkeys([(), body, *shortened(body)])] if body else []


def _rounded(current: ScoredList, place: int, literal: int, others: Body) -> ScoredList:
    """The list with a threshold moved, if that is about as good: to one that a rule above has, or to fewer digits."""
    space, sample = current.space, current.space.sample
    test, (column, _) = space.literals[literal].condition, space.literals[literal].side
    if not isinstance(test, Within) or (test.low is None) == (test.high is None):
        return current
    codes = sample.codes[column][space.covered(others) & (current.owner >= place)]
    last = sample.last_code(column, _threshold(test))
    below, above = codes[(codes != MISSING) & (codes <= last)], codes[codes > last]
    if not len(below) or not len(above):
        return current
    in_gap = round_threshold(test.column, *sample.numbers(column, np.array([below.max(), above.min()])))
    earlier = [space.literals[one].condition for body in current.rules[:place] for one in body]
    used = [_threshold(one) for one in earlier if isinstance(one, Within) and one.column is test.column]
    choices = sorted(used, key=lambda threshold: abs(threshold - in_gap))[:1]
    if test.column.kind == "number" and current.code.noise > 0.5:
        choices += [float(f"{in_gap:.{digits}g}") for digits in (1, 2, 3)]
    for threshold in dict.fromkeys([*choices, in_gap]):
        moved = space.number(test._replace(high=threshold) if test.low is None else test._replace(low=threshold))
        body = tuple(moved if one == literal else one for one in current.rules[place])
        changed = current if moved == literal else current.with_rule(place, body)
        if changed.cost <= current.cost + np.interp(current.code.noise, (0, 1), tuning.ROUNDING_BITS):
            return changed
    return current


def _threshold(test: Within) -> Number:
    """The one bound of a condition."""
    return test.low or test.high or 0
