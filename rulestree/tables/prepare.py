"""From a DataFrame to a Table: which rows and columns count, and what the whole table settles."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.options import PRESETS, algorithm_for, is_classroom, stated_task
from .cells import Frame, is_text
from .coding import code, code_as_written
from .columns import Column, plain_name
from .identifiers import ROW_NUMBERS, grouping_column, is_headed_as_id, is_headed_as_one, why_identifier, would_predict
from .table import Coded, Settled, Table
from .target import against_the_rest, class_named, code_target, cost_matrix, usual_case
from .text import starts_with_header
from .weighting import Weighting, class_columns, column_holding, design_effect, group_numbers, one_row_for_each_class

MAX_ROWS = 20_000_000
MAX_CELLS = 1_000_000_000
SAVED_INDEX = "Unnamed: 0"  # What pandas calls the column that `to_csv` writes first.


def prepare(df: Any, target: Any, asked: Mapping[str, Any], grouped: bool = False) -> Table:
    """The DataFrame as a coded table. Its weights add up to the real rows.

    `grouped` says that values will share branches, whichever algorithm is asked for. Beside the user's options,
    `asked` may have `kinds`, those that a saved model, sheet or rule has already given some columns; and, for a fold,
    what the whole table has `settled`.
    """
    notices: list[str] = []
    settled: Settled | None = asked.get("settled")
    df = _checked(df, target)
    counted_by_class = class_columns(Frame(df), asked.get("counts"))
    df, counts, weights = one_row_for_each_class(df, target, asked.get("counts"), asked.get("weights"))
    frame = Frame(df)
    target = frame.name(target)

    wanted = _features(frame, target, asked)
    unasked = [name for name in frame.labels if name != target and not ("features" in asked and name in wanted)]
    counted_by = counted_by_class or column_holding(frame, counts, "counts", unasked)
    weighted_by = column_holding(frame, weights, "weights", unasked)
    grouped_by = settled.grouped_by if settled else None
    if asked.get("groups", False) is not False:
        grouped_by = plain_name(frame.column_or_index(asked["groups"]).name)
    wanted = [name for name in wanted if name not in (counted_by, weighted_by, grouped_by)]
    categorical = names(frame, asked.get("categorical"))

    rows = Weighting.of(frame, target, counts, weights, notices)
    total, keeps_all = round(float(rows.counts.sum()), 9), rows.keep.all()
    classroom = settled.classroom if settled else is_classroom(total)
    grouped = grouped or PRESETS[algorithm_for(asked, classroom)].categories != "each"
    kinds = settled.kinds if settled else _settled_kinds(asked, (n for n in wanted if not is_text(frame[n])))

    def series(name: Hashable) -> pd.Series:
        return frame.column_or_index(name) if keeps_all else frame.column_or_index(name)[rows.keep]

    def coded_column(name: Hashable) -> Coded:
        if name in categorical:
            return code_as_written(series(name), name, grouped)
        return code(series(name), name, kinds.get(name), grouped, [] if is_headed_as_id(name) else notices)

    task = stated_task(asked) or ("classification" if "costs" in asked or "positive" in asked else None)
    if task == "regression" and ("costs" in asked or "positive" in asked):
        raise ValueError(f"costs= and positive= are for classes, and {target!r} holds numbers to predict")
    column, y = code_target(series(target), target, task, target in categorical, total, notices)
    positive = class_named(column, asked["positive"]) if "positive" in asked else None
    if positive is not None:
        column, y = against_the_rest(column, y, positive)

    coded = list(map(coded_column, wanted))
    aside = {} if "features" in asked else _identifiers(coded, rows.counts, frame, categorical)
    identifiers = [one for one in coded if one.column.name in aside]
    coded = [one for one in coded if one.column.name not in aside]
    notices += filter(None, (_notice(one, aside[one.column.name], column, y, rows.counts) for one in identifiers))
    if "groups" not in asked and not settled:  # Even an identifier that is left out keeps its rows together.
        unused = [name for name in [*unasked, *df.index.names] if name not in wanted and is_headed_as_one(name)]
        for name in unused:
            with suppress(TypeError):  # It may have been left out because it holds lists.
                other = code(series(name), name, None, False, [])
                identifiers += [other] if why_identifier(other, rows.counts, False) else []
        grouped_by = grouping_column(identifiers)

    table = Table.of(coded, column, y, None if (rows.weights == 1).all() else rows.weights)
    table.set_aside, table.reasons, table.kept, table.notices = tuple(aside), tuple(aside.values()), rows.keep, notices
    table.counted_by, table.weighted_by, table.grouped_by = counted_by, weighted_by, grouped_by
    table.importance, table.efficiency = rows.importance, rows.efficiency
    table.classroom, table.positive = classroom, positive
    table.truth_table = settled.truth_table if settled else table.is_truth_table()
    case = settled.case if settled else usual_case(column, y, rows.weights) if positive is None else positive
    table.case = case if case in column.values else None  # A fold may lack the class.
    if grouped_by is not None:
        table.groups = group_numbers(series(grouped_by))
        table.design_effect = design_effect(table.groups, y, column.ordered, rows.counts)
        table.efficiency /= table.design_effect
    if "costs" in asked:
        table.costs = cost_matrix(asked["costs"], column, y, rows.weights)
    return table


def _checked(table: Any, target: Any) -> pd.DataFrame:
    """The table in pandas. It refuses the habit of `fit(X, y)`, too large a table, and a second header."""
    if isinstance(target, list | np.ndarray | pd.Series | pd.DataFrame) and len(target) > 1:
        raise TypeError(
            "The target is the name of one column of the table, not its values. "
            "With X and y, call learn(pd.DataFrame(X).assign(y=y), 'y'), or use rulestree.sklearn"
        )
    df = Frame(table).df
    if len(df) > MAX_ROWS or df.size > MAX_CELLS:
        raise ValueError(f"The table is too large: the limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells")
    if starts_with_header(df):
        raise ValueError(
            f"The first row ({', '.join(map(str, df.iloc[0, :5]))}) looks like a second header. Leave it out with "
            "df.iloc[1:]; or read the file with pd.read_csv(path, header=1), to take the names from it"
        )
    return df


def _identifiers(coded: list[Coded], counts: Array, frame: Frame, categorical: list[Hashable]) -> dict[Hashable, str]:
    """The columns to set aside, and why, provided that others remain. Numbers that are named in categorical= stay."""
    first = next((name for name in frame.labels if name != SAVED_INDEX), None)
    candidates = [one for one in coded if one.column.name not in categorical or is_text(frame[one.column.name])]
    reasons = {one.column.name: why_identifier(one, counts, one.column.name == first) for one in candidates}
    found = {name: reason for name, reason in reasons.items() if reason}
    return found if len(found) < len(coded) else {}


def _notice(identifier: Coded, reason: str, target: Column, y: Array, counts: Array) -> str:
    """A warning if the column would predict the target, or was set aside with no heading to go by. Otherwise ""."""
    name, values = identifier.column.name, identifier.column.values
    advice = "make it numeric" if values and str(values[0]).isdigit() else "name it in features="
    if would_predict(identifier, y, target.ordered, counts):
        return f"Set aside {name!r} as an identifier, though it would predict {target.name!r}. If it is data, {advice}"
    return f"Set aside {name!r}, as {reason}. If it is data, {advice}" if reason == ROW_NUMBERS else ""


def _features(frame: Frame, target: Hashable, asked: Mapping[str, Any]) -> list[Hashable]:
    """The columns that features= and ignore= leave, in the table's order."""
    features = set(names(frame, asked["features"]) if "features" in asked else frame.labels.keys() - {target})
    if target in features:
        raise ValueError(f"The target {target!r} cannot also be a feature")
    features.difference_update(names(frame, asked.get("ignore")))
    return [name for name in frame.labels if name in features]


def names(frame: Frame, given: Any) -> list[Hashable]:
    """The columns that an option names: none, one or several."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    if not is_several or (isinstance(given, tuple) and given in frame.labels):
        given = [] if given is None else [given]
    return [frame.name(name) for name in given]


def _settled_kinds(asked: Mapping[str, Any], columns: Iterable[Hashable]) -> dict[Hashable, str]:
    """The kinds that are not left to the cells. 0 and 1 stay numbers where they are to be cut, or added up."""
    in_sums = asked.get("splitter") == "diagonal" or asked.get("leaves") == "linear"
    thresholds = asked.get("threshold")
    cut = map(plain_name, dict(thresholds)) if isinstance(thresholds, Mapping | tuple) else ()
    return {**asked.get("kinds", {}), **dict.fromkeys(columns if in_sums else cut, "number")}
