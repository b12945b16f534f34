"""From a DataFrame to a Table: which rows and columns count, and whether the target is a class or an amount."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.options import PRESETS, algorithm_for, stated_task
from .cells import Frame, categories, kind_of, ordered_cells
from .columns import MISSING, Column, in_order, plain
from .costs import against_the_rest, class_named, cost_matrix
from .identifiers import identifiers
from .table import Coded, Table, ranked
from .weighting import Weighting, column_named, one_row_for_each_class

MAX_ROWS = 20_000_000
MAX_CELLS = 1_000_000_000
MAX_CLASSES = 1_000
COMMON = 10  # A saved file may name a value that this many rows hold, even if no test does.


def prepare(df: Any, target: Any, asked: Mapping[str, Any], grouped: bool = False, as_given: bool = False) -> Table:
    """Code a DataFrame.

    `grouped` says that values will share branches, whichever algorithm is asked for. Weights are scaled to add up to
    the real rows, unless they are wanted `as_given`, to be traced by hand.
    """
    notices: list[str] = []
    frame = Frame(df)
    counted_by, weighted_by = (column_named(frame, asked.get(name)) for name in ("counts", "weights"))
    df, counts, weights = one_row_for_each_class(frame.df, target, asked.get("counts"), asked.get("weights"))
    frame = Frame(df)
    if not len(df):
        raise ValueError("The table has no rows")
    target = frame.name(target)
    if len(df) > MAX_ROWS or df.size > MAX_CELLS:
        raise ValueError(f"The table is too large: the limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells")
    features, ignore, categorical = (names(frame, asked.get(name)) for name in ("features", "ignore", "categorical"))
    if target in features:
        raise ValueError(f"The target {target!r} cannot also be a feature")
    wanted = (set(features) if "features" in asked else set(frame.labels)) - {target, counted_by, weighted_by, *ignore}
    rows = Weighting.of(frame, target, counts, weights, notices, as_given)
    total, whole = float(rows.counts.sum()), rows.keep.all()

    def series(name: Hashable) -> pd.Series:
        return frame[name] if whole else frame[name][rows.keep]

    for_classes = "classification" if "costs" in asked or "positive" in asked else None
    target_column, y = _target(
        series(target), target, stated_task(asked) or for_classes, target in categorical, total, notices
    )
    positive = class_named(target_column, asked["positive"]) if "positive" in asked else None
    if positive is not None:
        target_column, y = against_the_rest(target_column, y, positive)
    grouped = grouped or PRESETS[algorithm_for(asked, total)].categories != "each"
    coded = [_code(series(name), name, name in categorical, grouped) for name in frame.labels if name in wanted]
    aside = [] if "features" in asked else identifiers(coded, len(y), total, df.iloc[:, 0], notices)
    coded = [one for one in coded if one.column.name not in aside]
    table = Table.of(coded, target_column, y, None if (rows.weights == 1).all() else rows.weights)
    table.set_aside, table.counted_by, table.weighted_by = tuple(aside), counted_by, weighted_by
    table.importance, table.evidence, table.positive, table.notices = rows.importance, rows.evidence, positive, notices
    if "costs" in asked:
        table.costs = cost_matrix(asked["costs"], target_column, y, rows.weights)
    return table


def names(frame: Frame, given: Any) -> list[Hashable]:
    if given is None:
        return []
    one = (
        isinstance(given, str)
        or not isinstance(given, Iterable)
        or (isinstance(given, tuple) and given in frame.labels)
    )
    return [frame.name(name) for name in ([given] if one else given)]


def _code(series: pd.Series, name: Hashable, categorical: bool, grouped: bool = False) -> Coded:
    """Where values will be `grouped`, an ordered category keeps its order, and the levels that no row has."""
    kind = kind_of(series)
    if kind != "category" and not categorical:
        cells, zone = ordered_cells(series, kind)
        coded = ranked(cells, Column(name, kind, zone=zone, has_missing=bool(cells.missing.any())))
        return coded._replace(column=replace(coded.column, holds=_precision(coded)))
    places, found = categories(series)
    values, holds = in_order(set(found)), kind
    if isinstance(series.dtype, pd.CategoricalDtype):
        declared = series.dtype.categories
        holds = "levels" if grouped and series.dtype.ordered else kind_of(pd.Series(declared))
        present = set(found)
        values = tuple(v for v in dict.fromkeys(map(plain, declared.to_numpy())) if v in present or holds == "levels")
    rare = frozenset(found[place] for place in (np.bincount(places + 1)[1:] < COMMON).nonzero()[0].tolist())
    holds = "" if holds in ("category", "number") else holds
    column = Column(name, "category", values, has_missing=bool(places.min() < 0), holds=holds, rare=rare)
    codes = np.array([*map(column.codes.__getitem__, found), MISSING], dtype=np.min_scalar_type(len(values)))
    return Coded(column, codes.take(places), np.empty(0))


def _precision(coded: Coded) -> str:
    if coded.column.kind == "date":
        local = pd.DatetimeIndex(coded.levels.view("datetime64[us]"), tz="UTC").tz_convert(coded.column.zone)
        return "days" if local.tz_localize(None).is_normalized else ""
    return coded.levels.dtype.name if coded.levels.dtype.itemsize < 8 else ""


def _target(
    series: pd.Series, name: Hashable, task: str | None, categorical: bool, rows: float, notices: list[str]
) -> tuple[Column, Array]:
    numeric = kind_of(series) == "number"
    if task == "regression" and not numeric and series.dtype.kind != "b":
        raise ValueError(f"Regression needs a target of numbers, and {name!r} is not one")
    if task == "regression" or (task is None and numeric and not categorical):
        y = ordered_cells(series, "number")[0].values
        y = y.astype(str).astype(float) if y.dtype.itemsize < 8 else y.astype(float)
        if task == "regression" or _looks_measured(y, name, rows, notices):
            if not (np.abs(y) < 1e150).all():
                raise ValueError(f"The target {name!r} holds infinite or enormous values, which have no mean or spread")
            return Column(name, "number"), y
    coded = _code(series, name, categorical=True)
    if coded.size > MAX_CLASSES:
        raise ValueError(
            f"The target {name!r} has {coded.size:,} classes, and the limit is {MAX_CLASSES:,}. "
            "Is it the right column? "
            "If it holds amounts, make it numeric and pass task='regression'"
        )
    return coded.column, coded.codes - 1


def _looks_measured(y: Array, name: Hashable, rows: float, notices: list[str]) -> bool:
    if (y != np.floor(y)).any():
        return True
    distinct = len(pd.unique(y))
    regression = distinct > 20 or distinct > max(5, rows / 2)
    if 6 <= distinct <= 50 or (regression and distinct <= min(MAX_CLASSES, 0.9 * rows)):  # Codes repeat.
        taken, other = ("regression", "classification") if regression else ("classification", "regression")
        notices.append(
            f"The target {name!r} holds {distinct} different whole numbers: taken as {taken}. Else pass task={other!r}"
        )
    return regression
