"""Each rule's figures, on training and held-out rows. Frames, printouts and charts all take them from here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from ..core.arrays import Array, whole_if_possible
from ..models.interface import RuleModel
from .held_out import Fold
from .rates import Estimate, Gains, Groups, Totals, Z, case_class, ratio
from .scores import Labelled

Kind = TypeVar("Kind", bound=RuleModel)


class RuleFigures(Generic[Kind]):
    """`listed` are the lines of the model's table: a list's ELSE has one, and a tree's fallbacks do not."""

    def __init__(self, model: Kind, test: Any = None) -> None:
        self.model, self.schema = model, model.schema
        self.listed = [line for line in model.lines if line.listed]
        self.case = case_class(model.schema)
        self.training = self._training_groups()
        self.totals = Totals.of_training(model) if model.schema.counted else None
        self.groups = {"": self.training}  # By the prefix of their columns.
        self.test: Fold | None = None
        if test is not None:
            labelled = Labelled.of(model, test)
            self.test = Fold.of(model, labelled.for_rates(model.schema, say=lambda notice: None))  # A printout says it.
            self.groups["test_"] = self._held_out_groups(labelled, self.test)

    def _by_line(self, figures: Array) -> Array:
        """Some figure for each outcome, added up for each listed line."""
        return self.model.by_line(figures)[: len(self.listed)]

    def _training_groups(self) -> Groups:
        """The model's own rows that reach each line."""
        model, schema = self.model, self.schema
        rows, errors = np.array([(outcome.covered, outcome.error) for outcome in model.outcomes], float).T
        cases = np.array([0 if schema.of_interest is None else one.cases(schema) for one in model.outcomes], float)
        real_rows = self._by_line(model.rows_answered()) if schema.weighted else None
        searched = bool(schema.learner and model.conditions)
        by_line = self._by_line(rows), self._by_line(errors), self._by_line(cases)
        return Groups(*by_line, real_rows, schema.efficiency, rows.sum(), cases.sum(), searched=searched)

    def _held_out_groups(self, labelled: Labelled, test: Fold) -> Groups:
        """The held-out rows that reach each line. `test` is of the same rows, without those of an unknown class."""
        schema, weights, known = self.schema, labelled.weighting.weights, test.labelled.weighting.weights

        def summed(each: Array) -> Array:
            return self._by_line(np.bincount(test.found, each, len(self.model.outcomes)))

        errors = weights * schema.loss.of_rows(labelled.y, test.predicted)
        cases = weights * (schema.of_interest is not None and labelled.y == schema.case)
        real_rows = None if labelled.weighting.importance is None else summed(labelled.weighting.counts)
        by_line = summed(weights), summed(errors), summed(cases)
        return Groups(*by_line, real_rows, test.totals.efficiency, known.sum(), cases.sum(), summed(weights - known))

    @property
    def overlapping(self) -> Groups:
        """The rows that fit each rule, where a row may fit several."""
        schema, outcomes = self.schema, [self.model.outcomes[place] for place in self.model.overlaps(np.zeros(0, int))]
        rows = np.array([outcome.size for outcome in outcomes], float)
        cases = np.array([outcome.counts[schema.case] if outcome.size else 0 for outcome in outcomes], float)
        real_rows = np.array([outcome.rows for outcome in outcomes], float) if schema.weighted else None
        return self.training._replace(rows=rows, errors=np.full(len(rows), np.nan), cases=cases, real_rows=real_rows)

    @property
    def lift(self) -> Array:
        """Of the cases, where rates are printed. Otherwise of each rule's own answer."""
        if self.case is not None:
            return self.training.lift
        whole = self.schema.whole
        priors = dict(zip(self.schema.target.values, ratio(np.array(whole.counts), whole.size)))
        of_answers = [np.nan if one.outcome.formula else priors.get(one.outcome.value, np.nan) for one in self.listed]
        return ratio(self.training.accuracy.value, np.array(of_answers))

    def most_telling(self, count: int, among: Sequence[int] | None = None) -> list[int]:
        """The places of so many lines, in their order, for a summary or a chart that has no room for all.

        They are those with the highest and the lowest mean or rate; or else each class's best, by its right answers.
        """
        places = np.arange(len(self.listed)) if among is None else np.array(among)
        if self.schema.regression or (self.case is not None and among is None):
            means = np.array([line.outcome.summary[1] for line in self.listed]) if self.schema.regression else None
            figure = self.training.rate.value if means is None else means
            rank: Array = np.argsort(-figure[places], kind="stable").argsort()
            turn = np.minimum(rank, len(places) - 0.5 - rank)  # From both ends in turn.
        else:
            right = pd.Series(self.training.right[places])
            answers = [str(self.listed[place].outcome.value) for place in places]
            rank = right.groupby(answers).rank(ascending=False, method="first").to_numpy()
            turn = rank - right.to_numpy() / (right.sum() + 1)  # Each class in turn, the one with most first.
        return sorted(places[np.argsort(turn, kind="stable")[:count]].tolist())

    def frame(self) -> pd.DataFrame:
        schema = self.schema
        columns: dict[str, Any] = {
            "if": [line.test for line in self.listed],
            "then": [schema.answer(r.outcome) if r.outcome.formula else r.outcome.value for r in self.listed],
        }
        for prefix, groups in self.groups.items():
            columns[f"{prefix}covered"] = whole_if_possible(groups.rows)
            if not schema.regression:
                columns[f"{prefix}correct"] = whole_if_possible(groups.right)
            if not prefix:
                columns["support"] = groups.support
            if schema.regression:
                columns[f"{prefix}rmse"] = groups.rmse
            else:
                columns[f"{prefix}confidence"] = groups.accuracy.value
            if not prefix and not schema.regression:
                columns["lift"] = self.lift
        for prefix, groups in self.groups.items() if schema.of_interest is not None else ():
            names = (f"{prefix}{name}" for name in ("rate", "rate_low", "rate_high", "caught"))
            columns.update(zip(names, (*groups.rate, groups.caught)))
        if self.training.real_rows is not None:
            columns["rows"] = whole_if_possible(self.training.real_rows)
        return pd.DataFrame(columns)

    def estimates(self) -> dict[str, Estimate]:
        """Each rule's rate of cases; where there are none, its accuracy; in regression, its training rows' mean."""
        if self.case is not None:
            return {prefix: groups.rate for prefix, groups in self.groups.items()}
        if not self.schema.regression:
            return {prefix: groups.accuracy for prefix, groups in self.groups.items()}
        rows, mean, variance = np.array([line.outcome.summary for line in self.listed]).T
        mean = np.where(rows > 0, mean, np.nan)

        def of_mean(effective_rows: Array) -> Estimate:
            reach = Z * np.sqrt(ratio(variance * ratio(rows, rows - 1), effective_rows))
            return Estimate(mean, mean - reach, mean + reach)

        return {"": self.training.allowing_for_search(of_mean, self.schema.whole.summary[1])}

    def gains(self) -> dict[str, Gains]:
        """By the prefix of their columns. Empty if the model has no class of interest."""
        gains = {} if self.schema.of_interest is None else {"": Gains.of_training(self.model)}
        if self.test and self.test.gains:
            gains["test_"] = self.test.gains
        return gains
