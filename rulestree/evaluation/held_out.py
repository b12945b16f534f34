"""A model's results on held-out rows: a fold of a cross-validation, a later period, or a test table."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.messages import counted, listed, warn
from ..models.interface import Model, answers
from ..tables.cells import Frame
from ..tables.coding import code
from ..tables.columns import MISSING
from .rates import Gains, Totals, auc, brier, forecasts
from .scores import Labelled


class Performance(NamedTuple):
    """The two figures by which results are compared."""

    result: float  # The accuracy, or the root mean squared error.
    auc: float  # NaN in regression.


class Fold(NamedTuple):
    model: Model
    labelled: Labelled
    found: Array  # The outcome that each row reaches.
    predicted: Array
    totals: Totals
    auc: float = np.nan
    brier: float = np.nan
    gains: Gains | None = None  # None without a class of interest.

    @classmethod
    def of(cls, model: Model, labelled: Labelled) -> Fold:
        found, case = model.locate(labelled.rows), model.schema.of_interest
        predicted = answers(model.schema, model.outcomes, found, labelled.rows)
        fold = cls(model, labelled, found, predicted, Totals.of_test(model, labelled, predicted))
        if model.schema.regression:
            return fold
        chances, counts = forecasts(model, labelled, found)
        gains = None if case is None else Gains.of(labelled.target, case, chances, counts)
        return fold._replace(auc=auc(chances, counts), brier=brier(chances, counts), gains=gains)


def mean_of_known(figures: Sequence[float]) -> float:
    """The mean of those that are not NaN, as the AUC of a fold with one class is. NaN if there are none."""
    known = [figure for figure in figures if not np.isnan(figure)]
    return float(np.mean(known)) if known else np.nan


def on_own_rows(models: Sequence[Model]) -> Performance:
    """The models' mean results on the rows that they were counted on."""
    results = [Totals.of_training(model).result for model in models]
    areas = [Gains.of_training(model).auc for model in models if model.schema.of_interest is not None]
    return Performance(float(np.mean(results)), mean_of_known(areas))


def variance_between(models: Sequence[Model]) -> Array | float:
    """For each measure of `Flagging`: how much another model of nearly the same rows may differ from these."""
    own = [Totals.of_training(model) for model in models if model.schema.of_interest is not None]
    if len(own) < 2:
        return 0.0
    measures = np.ma.masked_invalid([totals.estimates()["value"] for totals in own])
    return np.asarray(measures.var(axis=0).filled(0) * (len(own) + 1) / (len(own) - 1))


# `time=`: the periods into which a column divides a table's rows.

MOST_PERIODS = 36  # A column with more values, such as one of days, is divided into...
STRETCHES = 10  # ...this many stretches of about equally many rows.
YEAR_FIRST = re.compile(r"\d{4}(\D{1,2}\d+)?")  # Such as 2024-03 or 2024Q1, which sort in the order of time.


class Periods(NamedTuple):
    column: Hashable
    of_row: Array  # From 0, in the order of time; -1 for a row that has no time.
    names: list[str]

    @classmethod
    def of(cls, df: Any, time: Hashable) -> Periods:
        """The periods of this column, or of the index's level of this name."""
        cells = Frame(df).column_or_index(time)
        column, codes, levels = code(cells, cells.name, None, True, [])
        values = [str(column.show(value)) for value in (levels.tolist() if column.ordered else column.values)]
        if len(values) < 2:
            raise ValueError(f"time= needs two periods or more, and {time!r} has {counted(len(values), 'value')}")
        sorts_in_time = len(set(map(len, values))) == 1 and all(map(YEAR_FIRST.fullmatch, values))
        if not (column.ordered or column.holds == "levels" or column.values == (0, 1) or sorts_in_time):
            raise ValueError(
                f"time= needs dates, numbers or an ordered category, and the values of {time!r} have no order: "
                f"{listed(values, 4)}. Make them dates with pd.to_datetime, or order them with pd.Categorical"
            )
        if (codes == MISSING).any():
            warn(f"Left out {counted(int((codes == MISSING).sum()), 'row')} with no {time!r}")
        period = np.arange(len(values))  # Of each value.
        if len(values) > MOST_PERIODS:
            rows = np.bincount(codes)[1:]
            period = np.unique((rows.cumsum() - rows / 2) * STRETCHES // rows.sum(), return_inverse=True)[1]
        firsts = np.flatnonzero(np.diff(period, prepend=-1))
        lasts = np.append(firsts[1:], len(values)) - 1
        names = [values[a] if a == b else f"{values[a]} to {values[b]}" for a, b in zip(firsts, lasts)]
        return cls(column.name, np.append(-1, period).take(codes), names)
