"""How a model does on labelled rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, whole_if_possible
from ..data.cells import Frame, Rows, categories, read
from ..data.columns import Column, Value, in_order, loosely
from ..data.prepare import usable_rows
from ..messages import counted, listed, warn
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
        if not column.ordered and (new := rows[column].values > len(column.values)).any():
            _warn_of_new_values(column, Frame(df)[column.name][new])
        rows[column]
    return rows


def _warn_of_new_values(column: Column, cells: pd.Series) -> None:
    places, values = categories(cells)
    counts, known = dict(zip(values, np.bincount(places).tolist())), set(map(loosely, column.values))
    if len(values) <= column.withheld:  # These may be rare values that were left out of the saved file.
        counts = {value: count for value, count in counts.items() if loosely(value) in known}
    if counts:
        commonest = [repr(value) for value in sorted(counts, key=lambda value: -counts[value])]
        warn(
            f"Column {column.name!r} holds values that the model never met, in {counted(sum(counts.values()), 'row')} "
            f"of this table: {listed(commonest, 6)}. It knows {listed(list(map(repr, column.values)), 6) or 'others'}"
        )


def score(model: Predictor, df: Any, weights: Any = None, any_labels: bool = False) -> tuple[Scores, Array]:
    """The scores, and the outcome that each labelled row reached.

    Labels that look like the model's own in another spelling are refused, unless `any_labels` is given.
    """
    origin, frame = model.origin, Frame(df)
    keep, weights = usable_rows(frame, origin.target.name, weights)
    rows = read_rows(model, frame.df if keep is None else frame.df[keep])
    truth = frame[origin.target.name] if keep is None else frame[origin.target.name][keep]
    found = model.locate(rows)
    predicted = answers(origin, model.outcomes, found, rows)
    weights = np.ones(rows.size) if weights is None else weights
    actual, classes = read(truth, origin.target).values, origin.target.values
    if not origin.regression:
        unseen = in_order(set(categories(truth[actual > len(classes)])[1]))
        twins = set(map(loosely, unseen)) & set(map(loosely, classes))
        if not any_labels and (twins or (actual > len(classes)).all()):
            raise ValueError(
                f"These rows have the labels {listed(list(map(repr, unseen)))} in {origin.target.name!r}, but the "
                f"model knows {listed(list(map(repr, classes)))}. Spell them as it does"
            )
        classes += unseen
        actual = read(truth, Column(origin.target.name, "category", classes)).values.astype(np.intp) - 1
    if not origin.whole.size:  # A hand-written model has no training rows, so these rows give the baseline.
        guess = usual_answer(actual, weights, origin.regression)
    else:
        guess = float(origin.whole.value) if origin.regression else classes.index(origin.whole.value)
    actual = actual.astype(float) if origin.regression else actual
    return Scores(classes, actual, predicted, np.full(rows.size, guess), weights), found


def usual_answer(y: Array, weights: Array, regression: bool) -> float:
    """The mean, or the number of the commonest class."""
    return float(np.average(y, weights=weights)) if regression else int(np.bincount(y, weights).argmax())
