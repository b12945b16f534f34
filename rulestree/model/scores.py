"""How a model does on labelled rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, whole_if_possible
from ..data.cells import Frame, Rows, categories, read
from ..data.columns import Column, Value, in_order
from ..data.prepare import usable_rows
from .answers import answers
from .outcomes import Predictor


class Scores(NamedTuple):
    """For each labelled row: the truth, the model's answer and the baseline's, as places in `classes` or as values."""

    classes: tuple[Value, ...]  # Empty in regression.
    actual: Array
    predicted: Array
    guessed: Array  # The training table's majority or mean.
    weights: Array

    def losses(self, answers: Array) -> Array:
        """Each row's weight, times 1 if it is wrong or, in regression, its squared error."""
        return np.asarray(self.weights * (answers != self.actual if self.classes else (answers - self.actual) ** 2))

    def _measure(self, answers: Array) -> float:
        return measure(float(self.losses(answers).sum()), float(self.weights.sum()), not self.classes)

    @property
    def result(self) -> float:
        """The accuracy, or the root mean squared error."""
        return self._measure(self.predicted)

    @property
    def baseline(self) -> float:
        return self._measure(self.guessed)

    @property
    def r_squared(self) -> float:
        spread = self._measure(np.asarray(np.average(self.actual, weights=self.weights)))
        return 1 - (self.result / spread) ** 2 if spread else float(self.result == 0)

    @property
    def confusion(self) -> pd.DataFrame:
        size = len(self.classes)
        counts = np.bincount(self.actual * size + self.predicted, self.weights, size * size).reshape(size, size)
        index, columns = (pd.Index(self.classes, name=name) for name in ("actual", "predicted"))
        return pd.DataFrame(whole_if_possible(counts), index, columns)


def measure(error: float, rows: float, regression: bool) -> float:
    """The accuracy or RMSE that goes with a total error."""
    if not rows:
        return np.nan
    return float((error / rows) ** 0.5 if regression else (rows - error) / rows)


def read_rows(model: Predictor, df: pd.DataFrame) -> Rows:
    """Reads every column that the model uses, so that a fault shows whichever way these rows go."""
    rows = Rows.of(df)
    for column in model.columns:
        rows[column]
    return rows


def score(model: Predictor, df: Any, weights: Any = None) -> tuple[Scores, Array]:
    """The scores, and the outcome that each labelled row reached."""
    origin, frame = model.origin, Frame(df)
    keep, weights = usable_rows(frame, origin.target.name, weights)
    rows = read_rows(model, df if keep is None else df[keep])
    truth = frame[origin.target.name] if keep is None else frame[origin.target.name][keep]
    found = model.locate(rows)
    predicted = answers(origin, model.outcomes, found, rows)
    weights = np.ones(rows.size) if weights is None else weights
    actual = read(truth, origin.target).values
    if origin.regression:
        return Scores((), actual.astype(float), predicted, np.full(rows.size, origin.whole.value), weights), found
    unseen = actual > len(origin.target.values)
    classes = origin.target.values + in_order(set(categories(truth[unseen])[1]))
    actual = read(truth, Column(origin.target.name, "category", classes)).values.astype(np.intp) - 1
    return Scores(classes, actual, predicted, np.full(rows.size, classes.index(origin.whole.value)), weights), found
