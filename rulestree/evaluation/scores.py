"""How a model does on labelled rows."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import Array, whole_if_possible
from ..core.loss import Loss, loss_for
from ..core.messages import announce, counted, listed, warn
from ..data.cells import Frame, Rows, categories, read
from ..data.columns import Column, Value, in_order, loosely
from ..data.prepare import usable_rows
from ..model.answers import answers
from ..model.outcomes import Predictor


class Scores(NamedTuple):
    """For each labelled row: the truth, the model's answer and the baseline's, as places in `classes` or as values."""

    classes: tuple[Value, ...]  # Empty in regression.
    actual: Array
    predicted: Array
    guessed: Array  # The training table's majority or mean.
    weights: Array

    @property
    def loss(self) -> Loss:
        return loss_for(len(self.classes))

    def losses(self, answers: Array) -> Array:
        return np.asarray(self.weights * self.loss.of_rows(self.actual, answers))

    def _measure(self, answers: Array) -> float:
        return self.loss.figure(float(self.losses(answers).sum()), float(self.weights.sum()))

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


class Labelled(NamedTuple):
    """A table's rows that have a target, read for a model."""

    rows: Rows
    target: Column  # The model's, with any further classes that these rows have.
    y: Array
    weights: Array

    @classmethod
    def of(cls, model: Predictor, df: Any, weights: Any = None, any_labels: bool = False) -> Labelled:
        """Labels that look like the model's own in another spelling are refused, unless `any_labels` is given."""
        target, frame, notices = model.origin.target, Frame(df), list[str]()
        keep, weights = usable_rows(frame, target.name, weights, notices)
        announce(notices)
        rows = read_rows(model, frame.df if keep is None else frame.df[keep])
        truth = frame[target.name] if keep is None else frame[target.name][keep]
        y, weights = read(truth, target).values, np.ones(rows.size) if weights is None else weights
        if target.ordered:
            return cls(rows, target, y.astype(float), weights)
        new = y > len(target.values)
        unseen = in_order(set(categories(truth[new])[1]))
        if not any_labels and (new.all() or set(map(loosely, unseen)) & set(map(loosely, target.values))):
            raise ValueError(
                f"These rows have the labels {listed(list(map(repr, unseen)))} in {target.name!r}, but the "
                f"model knows {listed(list(map(repr, target.values)))}. Spell them as it does"
            )
        target = replace(target, values=target.values + unseen)
        return cls(rows, target, read(truth, target).values.astype(np.intp) - 1, weights)


def score(model: Predictor, labelled: Labelled) -> tuple[Scores, Array]:
    """The scores, and the outcome that each row reached."""
    (rows, target, y, weights), origin = labelled, model.origin
    found = model.locate(rows)
    # A hand-written model has no training rows, so these rows give the baseline.
    guess = (
        origin.number(origin.whole.value) if origin.counted else usual_answer(loss_for(len(target.values)), y, weights)
    )
    return Scores(
        target.values, y, answers(origin, model.outcomes, found, rows), np.full(rows.size, guess), weights
    ), found


def usual_answer(loss: Loss, y: Array, weights: Array) -> Any:
    return loss.answers(loss.summarise(y, np.zeros(len(y), dtype=np.intp), weights, 1))[0]
