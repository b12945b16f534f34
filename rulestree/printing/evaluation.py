"""The `Evaluation` of a learner or of a fitted model, and its printout."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.messages import counted, fixed
from ..databases.tables import in_memory
from ..evaluation.held_out import Fold, Performance, Periods, mean_of_known, on_own_rows, variance_between
from ..evaluation.rates import Gains, Totals
from ..models.interface import Routed
from ..models.outcomes import Schema
from ..tables.cells import Frame
from ..tables.conditions import quoted
from . import cautions, wording
from .document import Document, Figure, Grid, Paragraph
from .printable import Printable

# Folds share their training rows, so their figures vary more than they seem to: Bates, Hastie and Tibshirani,
# Cross-validation: what does it estimate and how well does it do it? (2024).
FOLDS_VARIANCE = 2
HEADINGS = {"auc": "AUC", "rmse": "RMSE", "sensitivity": "Caught"}  # Where it is not the frame's, with a capital.


class Evaluation(Printable):
    """Scores on held-out rows, from `evaluate` or from a model's `evaluate`.

    Attributes
    ----------
    accuracy or rmse, confusion
        Pooled over the folds or periods.
    baseline
        The same measure, for always answering the training majority or mean.
    auc
        How often a row of a class gets a higher probability of it than another row does: the mean over the folds.
    brier
        The mean squared error of the probabilities: with two classes, of one's; with more, summed over them.
    cost
        The total cost of the wrong answers. Without `costs`, each costs 1.
    sensitivity, specificity, precision, negative_predictive_value, flagged
        For the class of interest, if there is one. The frame `flagging` has them with their 95% ranges.
    cautions
        A sentence for each reason not to trust the figures.
    periods
        With `time=`, a frame with a row for each period; otherwise None.
    groups
        The column whose groups of rows were kept together, if there was one.
    size, conditions
        The mean number of leaves or rules, and of their tests.
    """

    def __init__(self, schema: Schema, folds: Sequence[Fold], at_random: bool = False) -> None:
        models = [fold.model for fold in folds]
        totals = replace(folds[0].totals, schema=schema)
        if len(folds) > 1:
            totals = Totals.pooled(schema, [fold.totals for fold in folds])
            variance = FOLDS_VARIANCE * variance_between(models)
            totals = replace(totals, efficiency=totals.efficiency / FOLDS_VARIANCE, variance=variance)
        curves = [fold.gains for fold in folds if fold.gains]
        self._totals = totals
        self._gains = Gains(*map(np.concatenate, zip(*curves))) if curves else None
        self._performance = Performance(totals.result, mean_of_known([fold.auc for fold in folds]))
        self._method: list[str] = []  # Sentences on which rows were held out.
        self.periods: pd.DataFrame | None = None
        self.groups: Hashable = None
        self._of_models = cautions.about_leaks(models) + (cautions.about_dates(models) if at_random else [])
        self.cautions = list(self._of_models)
        if schema.learner and not schema.recounted:
            self.cautions += cautions.about_overfitting(on_own_rows(models), self._performance, totals)
        self.folds = len(folds)
        self.size = float(np.mean([len(model.as_rules.bodies) for model in models]))
        self.conditions = float(np.mean([sum(map(len, model.as_rules.bodies)) for model in models]))
        self.baseline = totals.baseline
        if schema.regression:
            self.rmse = totals.result
            return
        self.accuracy, self.confusion, self.cost = totals.result, totals.confusion, totals.cost
        self.auc = self._performance.auc
        summed = float(np.average([fold.brier for fold in folds], weights=[fold.totals.rows for fold in folds]))
        self.brier = summed / 2 if len(totals.classes) == 2 else summed
        if schema.of_interest is not None:
            self.flagging = totals.estimates()
            measures = self.flagging["value"].tolist()
            self.sensitivity, self.specificity, self.precision, self.negative_predictive_value, self.flagged = measures

    def _set_periods(self, column: Hashable, folds: Mapping[str, Fold]) -> None:
        rows = [_figures_of_period(fold) for fold in folds.values()]
        self.periods = pd.DataFrame(rows, pd.Index(list(folds), name=column))

    def to_frame(self) -> pd.DataFrame:
        """Precision and recall for each class; in regression, the errors; with `time=`, the figures of each period."""
        if self.periods is not None:
            return self.periods.copy()
        if self._totals.classes:
            return self._totals.by_class()
        return pd.DataFrame({"rmse": [self.rmse, self.baseline]}, ["model", "baseline"])

    def _document(self) -> Document:
        totals = self._totals
        lines = [*wording.opening(totals.schema), *self._method, *wording.results(totals, "held-out row")]
        if totals.flagging:
            lines.append(f"The AUC is {Figure.fixed(self.auc, 3)}, and the Brier score {fixed(self.brier, 3)}.")
        document = [*map(Paragraph, lines), *cautions.as_paragraphs(self.cautions), *self._period_table()]
        return document + wording.flagging_table(totals) + (wording.confusion_matrix(totals) if totals.classes else [])

    def _period_table(self) -> Document:
        if self.periods is None:
            return []

        def cell(name: str, value: float) -> Figure:
            if name in ("rows", "auc"):
                return Figure.rows(value) if name == "rows" else Figure.fixed(value, 3)
            schema = self._totals.schema
            return Figure.measured(schema.written(value), value) if schema.regression else Figure.share(value)

        names = list(map(str, self.periods.columns))
        header = [quoted(self.periods.index.name), *(HEADINGS.get(name, name.capitalize()) for name in names)]
        rows = [[str(period), *map(cell, names, row)] for period, *row in self.periods.itertuples()]
        return [Grid(header, rows, prose=0)]


def _figures_of_period(fold: Fold) -> dict[str, float]:
    totals, schema = fold.totals, fold.model.schema
    figures = {"rows": totals.real_rows or totals.rows}
    if schema.regression:
        return figures | {"rmse": totals.result, "baseline": totals.baseline}
    if schema.of_interest is not None:
        measures = totals.estimates()["value"]
        figures["rate"] = totals.counts[schema.case].sum() / totals.rows
        figures |= {name: measures[name] for name in ("flagged", "precision", "sensitivity")}
    return figures | {"accuracy": totals.result, "auc": fold.auc}


def on_a_test(fold: Fold, test: Any, training: Any, time: Hashable = None) -> Evaluation:
    """A fitted model's evaluation on a test table. `training` is its own, or None."""
    model, labelled, schema = fold.model.as_rules, fold.labelled, fold.model.schema
    result = Evaluation(schema, [fold])
    result._method = [f"{notice}." for notice in labelled.left_out]
    unlisted = [number for number, line in enumerate(model.lines) if not line.listed]
    unmatched = labelled.weighting.counts @ np.isin(model.line_of[fold.found], unlisted)
    if unmatched and model.conditions:
        result._method.append(f"No rule fits {counted(unmatched, 'held-out row')}.")
    if schema.learner and not schema.recounted:
        repeats = cautions.about_same_counts(Totals.of_training(model), result._totals)
        if not (repeats or schema.classroom) and isinstance(training, pd.DataFrame) and isinstance(test, pd.DataFrame):
            repeats = cautions.about_repeats(training, test)
        result.cautions += repeats
    if time is not None:
        df = Frame(in_memory(test)).df
        periods = Periods.of(df, time)
        weighting, folds = labelled.weighting, {}
        if len(weighting.keep) != len(df) or isinstance(labelled.rows, Routed):
            raise ValueError("time= needs a DataFrame with a column for the target")
        for number, name in enumerate(periods.names):
            counts = weighting.counts * (periods.of_row[weighting.keep] == number)
            if counts.any():
                folds[name] = Fold.of(model, labelled._replace(weighting=weighting._replace(counts=counts)))
        result._set_periods(periods.column, folds)
    return result
