"""Rules as a model: the first one that fits a row answers it. A tree can be written as such a list."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Array
from ..tables.cells import Rows
from ..tables.columns import Value
from ..tables.conditions import Condition, joined, quoted
from .interface import Combination, Conditions, FirstMatch, Model, RuleLine, RuleModel
from .outcomes import Outcome, Schema


@dataclass(frozen=True, repr=False)
class Rule:
    """One IF-THEN rule of a `RuleSet`. Rules are equal if their tests, answers and counts are.

    Examples
    --------
    >>> from rulestree import learn, load_dataset
    >>> rule = learn(load_dataset("weather"), "Play").rules()[0]
    >>> rule, rule.prediction
    (IF Outlook = Overcast THEN Play = yes, 'yes')
    """

    conditions: tuple[Condition, ...]
    outcome: Outcome
    schema: Schema = field(compare=False)
    silent: bool = False  # A fallback that changes no prediction, only the probabilities.
    reason: str = ""  # Its author's words for it, if any.

    @property
    def prediction(self) -> Value:
        return self.outcome.value

    @property
    def test(self) -> str:
        return joined(self.conditions) or "TRUE"

    @property
    def conclusion(self) -> str:
        return f"{quoted(self.schema.target.name)} = {self.schema.answer(self.outcome)}"

    def __repr__(self) -> str:
        return f"IF {self.test} THEN {self.conclusion}"


@dataclass(frozen=True, eq=False)
class RuleList(RuleModel):
    schema: Schema
    rules: list[Rule]
    fallbacks: list[Rule]  # Tried after the rules. The last has no conditions: it is the closing ELSE.
    ordered: bool  # False for a tree's rules, of which at most one fits any row.
    tree: tuple[Model, Array] | None = None  # The tree that they spell, and which of them answers for each node.
    number_name = "rule"

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [rule.outcome for rule in self.rules + self.fallbacks]

    @property
    def bodies(self) -> list[Conditions]:
        return [rule.conditions for rule in self.rules]

    @property
    def numbers(self) -> list[int]:
        """Each rule's printed number; 0 for the ELSE and the fallbacks."""
        return [*range(1, len(self.rules) + 1), *[0] * len(self.fallbacks)]

    @cached_property
    def lines(self) -> list[RuleLine]:
        lines = [RuleLine(f"Rule {number}", rule.test, rule.outcome) for number, rule in enumerate(self.rules, 1)]
        return [*lines, RuleLine("The ELSE", "ELSE", self.fallbacks[-1].outcome, listed=self.ordered)]

    @property
    def line_of(self) -> Array:
        return np.minimum(np.arange(len(self.outcomes)), len(self.rules))

    def combination(self, only_answers: bool) -> FirstMatch:
        branches: list[tuple[Conditions, int | FirstMatch]] = []
        for place, rule in enumerate(self.rules + self.fallbacks):
            if not rule.conditions:
                break
            if not (only_answers and rule.silent):
                branches.append((rule.conditions, place))
        return FirstMatch(branches, otherwise=place)

    def routing(self) -> Combination:
        return self.tree[0].routing() if self.tree else self.combination(only_answers=False)

    def outcome_at(self, routes: Array) -> Array:
        """A tree's rules are found through the tree, which is faster."""
        return np.asarray(self.tree[1].take(routes)) if self.tree else routes

    def with_conditions(self, change: Callable[[Condition], Condition]) -> RuleList:
        rules = [replace(rule, conditions=tuple(map(change, rule.conditions))) for rule in self.rules + self.fallbacks]
        return RuleList(self.schema, rules[: len(self.rules)], rules[len(self.rules) :], self.ordered)

    @property
    def deciding(self) -> list[Rule]:
        """The rules that a prediction needs, in order. Only the last has no conditions."""
        rules = [rule for rule in self.rules + self.fallbacks if not rule.silent]
        return rules[: next(i for i, rule in enumerate(rules) if not rule.conditions) + 1]

    def reason(self, route: int) -> str:
        """The words of the rule's author, or else its test."""
        return self._reason_at(int(self.outcome_at(np.array(route))))

    def _reason_at(self, place: int) -> str:
        if place < len(self.rules):
            return self.rules[place].reason or self.rules[place].test
        return self.fallbacks[-1].reason or "No rule fits"

    def reasons(self) -> list[tuple[Conditions, str]]:
        return [(body, self._reason_at(place)) for place, body in enumerate([*self.bodies, ()])]

    def with_outcomes(self, schema: Schema, outcomes: Sequence[Outcome]) -> RuleList:
        rules = [replace(rule, outcome=new, schema=schema) for rule, new in zip(self.rules + self.fallbacks, outcomes)]
        return replace(self, schema=schema, rules=rules[: len(self.rules)], fallbacks=rules[len(self.rules) :])

    def follow(self, rows: Rows) -> Array:
        """The rule that answers each row, counting on into the fallbacks; or, for a tree's rules, the node."""
        if self.tree:
            return self.tree[0].follow(rows)
        found, waiting = np.full(rows.size, -1), np.arange(rows.size)
        for index, rule in enumerate(self.rules + self.fallbacks):
            here = waiting
            for condition in rule.conditions:
                if len(here):  # Or else the column is not needed.
                    here = here[condition.holds(rows[condition.column].take(here))]
            if len(here):
                found[here] = index
                waiting = waiting[found.take(waiting) < 0]
        return found
