"""What every model has: the answers that it gives, and what it was learned from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import TINY, Array, first_best
from ..core.loss import Costs, Loss, loss_for
from ..core.measures import shares
from ..core.messages import quantity, short
from ..core.options import Options
from ..tables.cells import Rows
from ..tables.columns import Column, Value
from ..tables.conditions import name_of, quoted, spell_sum
from .quota import Quota

UNSEEN = 1e-4  # Rows. A class that a leaf never met is not impossible, so an overwhelming cost still tells.


class Formula(NamedTuple):
    """A linear model in a leaf. It has one score in regression; else one for each class, of which the first is 0."""

    columns: tuple[Column, ...]
    weights: tuple[tuple[float, ...], ...]  # For each score: a weight for each column, then the constant.
    classes: tuple[int, ...] = ()  # The highest score wins, the first on a tie.

    def scores(self, rows: Rows, here: Array) -> Array:
        """(scores, rows); NaN where a column is missing."""
        scores = [rows.weighted_sum(tuple(zip(row, self.columns)), here).values + row[-1] for row in self.weights]
        return np.array([np.zeros(len(here)), *scores] if self.classes else scores)

    def sums(self, name: Callable[[Column], str], number: Callable[[float], str] = repr) -> list[str]:
        """Each score as arithmetic, in the order in which `scores` adds it up."""
        names = [*map(name, self.columns), ""]
        sums = [spell_sum([term for term in zip(row, names) if term[0]], number) or "0" for row in self.weights]
        return ["0", *sums] if self.classes else sums

    def text(self, target: Column) -> str:
        sums, labels = self.sums(name_of), [quoted(target.values[c]) for c in self.classes]
        if len(labels) > 2:
            return f"highest of ({'; '.join(f'{label}: {score}' for label, score in zip(labels, sums))})"
        return f"{labels[1]} if {sums[1]} > 0, else {labels[0]}" if labels else sums[0]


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
    rows: float | None = None  # With weights, the real rows behind the answer.
    shares: tuple[float, ...] = ()  # The classes' probabilities, where they are smoothed.

    @property
    def summary(self) -> tuple[float, ...]:
        return self.counts or (self.size, float(self.value) if self.mean is None else self.mean, self.sd**2)

    def answered(self, target: Column) -> list[tuple[int, int, float]]:
        """(class, answer, rows) for the training rows that are given this outcome."""
        return list(self.confusion) or [
            (c, target.codes[self.value] - 1, rows) for c, rows in enumerate(self.counts) if rows
        ]

    def cases(self, schema: Schema) -> float:
        """The training rows of the class of interest that are given this outcome."""
        cells = self.answered(schema.target) if self.covered else []
        return sum(rows for actual, _, rows in cells if actual == schema.case)


@dataclass(frozen=True)
class Schema:
    """What a model was learned from, and how."""

    target: Column
    whole: Outcome  # The training table as one leaf: the baseline.
    learner: str  # How it was learned, in words. Empty for a model that was written by hand.
    options: Options | None  # Those of a learned tree.
    features: tuple[Column, ...]  # Those that the model does not use have no values here.
    set_aside: tuple[Hashable, ...] = ()
    counts: Hashable = None  # The column that held the counts, if one did; or a tuple, with one for each class.
    weights: Hashable = None
    efficiency: float = 1.0  # The effective number of rows in a weight of 1.
    costs: Costs | None = None
    positive: Value | None = None  # The class of interest, if one was named.
    of_interest: Value | None = None  # The class whose rows are the cases: `positive`, or else one of two.
    classroom: bool = True  # Whether the table was small enough to be worked by hand.
    smoothing: float = 0.0  # In rows.
    # (column, the share of its cells that were missing, and that held none of its `values`), where either is above 0.
    missing_and_new: tuple[tuple[Hashable, float, float], ...] | None = None  # None if they were not counted.
    groups: Hashable = None  # The column that said which rows belong together, if they were alike enough to matter.
    quota: Quota | None = None  # What the answers were chosen to meet, in place of costs.
    recounted: bool = False  # Whether its counts are of another table than the one that it was learned from.
    leak: Hashable = None  # A column that alone gives the answer away.
    limits: str = ""  # The options that narrowed the search for rules, in words.

    @property
    def regression(self) -> bool:
        return self.target.ordered

    @property
    def loss(self) -> Loss:
        return loss_for(len(self.target.values), self.costs)

    @property
    def counted(self) -> bool:
        """Whether there are rows behind the answers."""
        return self.whole.size > 0

    @property
    def weighted(self) -> bool:
        return self.whole.rows is not None

    @property
    def case(self) -> int:
        """The number of the class of interest, which there must be."""
        assert self.of_interest is not None
        return self.target.codes[self.of_interest] - 1

    def number(self, answer: Value) -> float:
        """An answer as the loss takes it."""
        return float(answer) if self.regression else self.target.codes[answer] - 1

    def answer(self, outcome: Outcome) -> str:
        if outcome.formula:
            return outcome.formula.text(self.target)
        if not self.regression:
            return quoted(outcome.value)
        if not self.learner:
            return str(self.target.show(outcome.value))
        return self.written(float(outcome.value), self.whole.sd)

    def written(self, figure: float, scale: float = 0.0) -> str:
        """A mean or an error. A classroom table gets a digit more, and no separators: 1,250 may be a decimal."""
        return short(figure, scale) if self.classroom else quantity(figure, scale)

    def commonest(self, outcome: Outcome) -> list[Value]:
        """The classes that tie for the majority."""
        return [label for label, count in zip(self.target.values, outcome.counts) if count > max(outcome.counts) - 1e-9]

    @cached_property
    def class_order(self) -> list[int]:
        return sorted(range(len(self.whole.counts)), key=lambda c: -self.whole.counts[c])


def smoothed(schema: Schema, counts: Array, wider: Array) -> Array:
    """(classes, groups): the shares, with some rows of the wider group's added. The commonest class stays so."""
    result = shares(counts * schema.efficiency + schema.smoothing * wider + TINY * wider)
    overturned = (first_best(result) != first_best(shares(counts))) & counts.any(axis=0)
    return np.where(overturned, shares(counts), result)


def cheapest(schema: Schema, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Each with the answer of least expected cost. Without costs, that is its likeliest class."""
    if schema.costs is None and not any(outcome.shares for outcome in outcomes):
        return list(outcomes)
    answers = schema.loss.answers(np.array([one.shares or np.maximum(one.counts, UNSEEN) for one in outcomes]))
    labels = [schema.target.values[number] for number in answers.tolist()]
    return [one if one.value == label else one._replace(value=label) for one, label in zip(outcomes, labels)]
