"""What trees and rule lists share: the answers that they give, and what they were learned from."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from ..core.arrays import Array
from ..core.loss import Loss, loss_for
from ..core.messages import amount, counted, listed, short
from ..core.options import Options
from ..data.cells import Rows
from ..data.columns import Column, Value
from ..data.conditions import Among, Condition, quoted
from .formula import Formula


class Outcome(NamedTuple):
    """An answer, and the training rows behind it."""

    value: Value  # A class, or the mean.
    size: float = 0.0
    counts: tuple[float, ...] = ()  # For each class.
    sd: float = 0.0
    covered: float = 0.0  # Rows that are given this answer. Others go on to children, or were shared out.
    error: float = 0.0  # Of those, the rows that it gets wrong; in regression, their squared error.
    formula: Formula | None = None  # If given, it answers in place of `value` wherever its columns are known.
    confusion: tuple[tuple[int, int, float], ...] = ()  # (class, answer, rows), where `counts` does not tell.
    mean: float | None = None  # Of the rows, where they were counted after `value` was fixed.

    @property
    def summary(self) -> tuple[float, ...]:
        return self.counts or (self.size, float(self.value) if self.mean is None else self.mean, self.sd**2)

    def answered(self, target: Column) -> list[tuple[int, int, float]]:
        """(class, answer, rows) for the training rows that are given this outcome."""
        return list(self.confusion) or [
            (c, target.codes[self.value] - 1, rows) for c, rows in enumerate(self.counts) if rows
        ]


@dataclass(frozen=True)
class Origin:
    """What a model was learned from, and how."""

    target: Column
    whole: Outcome  # The training table as one leaf: the baseline.
    learner: str  # How it was learned, in words. Empty for a model that was written by hand.
    options: Options | None  # Those of a learned tree.
    features: tuple[Column, ...]  # Those that the model does not use have no values here.
    set_aside: tuple[Hashable, ...] = ()
    weights: Hashable = None  # The column that held the weights, if one did.

    @property
    def regression(self) -> bool:
        return self.target.ordered

    @property
    def loss(self) -> Loss:
        return loss_for(len(self.target.values))

    @property
    def counted(self) -> bool:
        """Whether there are rows behind the answers."""
        return self.whole.size > 0

    def number(self, answer: Value) -> float:
        """An answer as the loss takes it."""
        return float(answer) if self.regression else self.target.codes[answer] - 1

    def answer(self, outcome: Outcome) -> str:
        if outcome.formula:
            return outcome.formula.text(self.target)
        if self.regression:
            return short(float(outcome.value), self.whole.sd) if self.learner else str(self.target.show(outcome.value))
        return quoted(outcome.value)

    def makeup(self, outcome: Outcome) -> str:
        """`9 yes, 5 no`, with the classes in the order of the whole table's counts; or `mean 39.8, sd 9.3`."""
        if self.regression:
            return f"mean {short(outcome.summary[1], self.whole.sd)}, sd {short(outcome.sd)}"
        present = [c for c in self.class_order if outcome.counts[c] > 0]
        shown = set(present if len(present) <= 6 else sorted(present, key=lambda c: -outcome.counts[c])[:5])
        parts = [f"{amount(outcome.counts[c])} {self.class_name(c)}" for c in present if c in shown]
        others = sum(outcome.counts[c] for c in present if c not in shown)
        return ", ".join([*parts, f"{amount(others)} others"] if others else parts)

    def commonest(self, outcome: Outcome) -> list[Value]:
        """The classes that tie for the majority."""
        return [label for label, count in zip(self.target.values, outcome.counts) if count > max(outcome.counts) - 1e-9]

    def class_name(self, number: int) -> str:
        value = self.target.values[number]
        return f"of class {value}" if str(value)[:1].isdigit() else quoted(value)

    @cached_property
    def class_order(self) -> list[int]:
        return sorted(range(len(self.whole.counts)), key=lambda c: -self.whole.counts[c])

    def method(self) -> str:
        aside = f" Set aside as identifiers: {listed([quoted(n) for n in self.set_aside])}." if self.set_aside else ""
        return f"{self.learner or 'Written by hand'}.{aside}"

    def headline(self) -> str:
        rows = f" {counted(self.whole.size, 'row')} ({self.makeup(self.whole)})." if self.counted else ""
        return f"{quoted(self.target.name)}:{rows} {self.method()}"


class Predictor(Protocol):
    """A tree or a rule list: something that sends each row to one outcome."""

    @property
    def origin(self) -> Origin: ...
    @property
    def outcomes(self) -> Sequence[Outcome]: ...
    @property
    def columns(self) -> list[Column]: ...
    def locate(self, rows: Rows) -> Array: ...


def used_columns(conditions: Sequence[Condition], outcomes: Sequence[Outcome]) -> list[Column]:
    tested = dict.fromkeys(condition.column for condition in conditions)
    fitted = [column for outcome in outcomes if outcome.formula for column in outcome.formula.columns]
    return list(dict.fromkeys([source for column in tested for source in column.sources] + fitted))


def disclosed(conditions: Iterable[Condition]) -> dict[Column, tuple[Value, ...]]:
    """The values of each tested column that a file may name: those that a test names, and those that many rows hold."""
    named: dict[Column, set[Value]] = {}
    for condition in conditions:
        named.setdefault(condition.column, set()).update(condition.values if isinstance(condition, Among) else ())
    return {
        column: tuple(value for value in column.values if value in values or value not in column.rare)
        for column, values in named.items()
    }
