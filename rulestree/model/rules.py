"""Rules as a model: the first one that fits a row answers it. A tree can be written as such a list."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..data.cells import Rows
from ..data.columns import Column, Value
from ..data.conditions import Condition, joined, merged, quoted
from .nodes import Model
from .outcomes import Origin, Outcome, used_columns


@dataclass(frozen=True, repr=False)
class Rule:
    conditions: tuple[Condition, ...]
    outcome: Outcome
    origin: Origin = field(compare=False)
    silent: bool = False  # A fallback that changes no prediction, only the probabilities.

    @property
    def prediction(self) -> Value:
        return self.outcome.value

    @property
    def test(self) -> str:
        return joined(self.conditions) or "TRUE"

    @property
    def conclusion(self) -> str:
        return f"{quoted(self.origin.target.name)} = {self.origin.answer(self.outcome)}"

    def __repr__(self) -> str:
        return f"IF {self.test} THEN {self.conclusion}"


@dataclass(frozen=True, eq=False)
class RuleList:
    origin: Origin
    rules: list[Rule]
    fallbacks: list[Rule]  # Tried after the rules. The last has no conditions: it is the closing ELSE.
    ordered: bool  # False for a tree's rules, of which at most one fits any row.

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [rule.outcome for rule in self.rules + self.fallbacks]

    @cached_property
    def columns(self) -> list[Column]:
        return used_columns([condition for rule in self.rules for condition in rule.conditions], self.outcomes)

    @property
    def deciding(self) -> list[Rule]:
        """The rules that a prediction needs, in order. Only the last has no conditions."""
        rules = [rule for rule in self.rules + self.fallbacks if not rule.silent]
        return rules[: next(i for i, rule in enumerate(rules) if not rule.conditions) + 1]

    def locate(self, rows: Rows) -> Array:
        found, waiting = np.full(rows.size, -1), np.arange(rows.size)
        passed: list[tuple[Condition, Array]] = []  # Neighbouring rules often start alike, so keep the rows so far.
        for index, rule in enumerate(self.rules + self.fallbacks):
            here = waiting
            for depth, condition in enumerate(rule.conditions):
                if depth == len(passed) or passed[depth][0] != condition:
                    passed[depth:] = [(condition, here[condition.holds(rows[condition.column].take(here))])]
                here = passed[depth][1]
            found[here[found[here] < 0]] = index
            if self.ordered or index == len(self.rules) - 1:
                waiting, passed = waiting[found[waiting] < 0], []
        return found


def rules_of(model: Model) -> RuleList:
    """A rule for each leaf; then, deepest first, a fallback for each node where a row can fit no branch."""
    origin, default = model.origin, model.nodes[0].outcome
    rules, fallbacks = [], []
    path: list[tuple[tuple[Condition, ...], Value]] = []  # For each depth: its conditions, and the fallback in force.
    for index, depth, condition in model.walk():
        node = model.nodes[index]
        conditions, inherited = path[depth - 1] if depth else ((), default.value)
        conditions = merged((*conditions, condition)) if condition else conditions
        if not node.conditions:
            rules.append(Rule(conditions, node.outcome, origin))
        elif depth and not node.exhaustive:
            outcome = node.outcome._replace(covered=0.0, error=0.0)
            fallbacks.append(Rule(conditions, outcome, origin, silent=outcome.value == inherited))
            inherited = outcome.value
        path[depth:] = [(conditions, inherited)]
    closing = Rule((), default._replace(covered=0.0, error=0.0, formula=None), origin)
    return RuleList(origin, rules, [*reversed(fallbacks), closing], ordered=False)
