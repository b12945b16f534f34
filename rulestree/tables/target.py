"""The target: whether it holds classes or numbers, which class is the case, and what each mistake costs."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.loss import Costs
from ..core.messages import not_found
from .cells import is_text, kind_of, read_value, text_column
from .coding import code, code_as_written, code_tidied
from .columns import MISSING, Column, Value, plain
from .text import TextColumn

MAX_CLASSES = 1_000
MOST_WHOLE_CLASSES = 20  # A target of more different whole numbers is for regression.


def code_target(
    series: pd.Series, name: Hashable, task: str | None, as_written: bool, rows: float, notices: list[str]
) -> tuple[Column, Array]:
    """The target's column, and each row's number or the place of its class."""
    text = text_column(series) if is_text(series) else None
    are_labels = _are_labels(text) if text else kind_of(series) != "number"
    coded = None
    if task == "regression" or not (task or as_written or are_labels):
        coded = code(series.astype(int) if series.dtype == bool else series, name, "number", False, [])
    if coded and coded.column.kind == "number" and not coded.column.has_missing:
        y = (coded.levels.astype(str) if coded.levels.itemsize < 8 else coded.levels).astype(float)[coded.codes - 1]
        if task or _is_for_regression(y, name, rows, notices):
            if not (np.abs(y) < 1e150).all():
                raise ValueError(f"The target {name!r} holds infinite or enormous values, which have no mean or spread")
            return replace(coded.column, holds=""), y
    if task == "regression":
        raise ValueError(f"Regression needs a target of numbers, and {name!r} is not one")
    changes: list[str] = []
    coded = code_tidied(text, name, changes) if text and not as_written else None
    if text and coded and not coded.column.has_missing and set(coded.column.values) <= set(text.distinct):
        notices += changes  # A stray spelling joins its class, if each keeps a spelling that the table has.
    else:
        coded = code_as_written(series, name)
    if coded.size > MAX_CLASSES:
        raise ValueError(
            f"The target {name!r} has {coded.size:,} classes, and the limit is {MAX_CLASSES:,}. "
            "Is it the right column? For regression, make it numeric and pass task='regression'"
        )
    return coded.column, coded.codes - 1


def _are_labels(text: TextColumn) -> bool:
    """Whether a target of text holds classes. Many values may spell numbers, but digits that repeat are codes."""
    mostly_differ = len(text.places) < 2 * len(text.distinct) <= 2 * MAX_CLASSES
    are_codes = not mostly_differ and all(str(cell).isdigit() for cell in text.distinct)
    return len(text.distinct) <= MOST_WHOLE_CLASSES or are_codes


def _is_for_regression(y: Array, name: Hashable, rows: float, notices: list[str]) -> bool:
    """Whether a numeric target holds measurements rather than classes. A close call adds a notice."""
    if (y != np.floor(y)).any():
        return True
    distinct = len(pd.unique(y))
    regression = distinct > MOST_WHOLE_CLASSES or distinct > max(5, rows / 2)
    if 6 <= distinct <= 50 or (regression and distinct <= min(MAX_CLASSES, 0.9 * rows)):  # Codes repeat.
        taken, other = ("regression", "classification") if regression else ("classification", "regression")
        notices.append(
            f"The target {name!r} holds {distinct} different whole numbers: taken as {taken}. Else pass task={other!r}"
        )
    return regression


def class_named(target: Column, label: Any) -> Value:
    """The class as the target spells it. On the command line, the class 1 is typed as the text "1"."""
    try:
        code = int(read_value(label, target) or MISSING)
    except (ValueError, TypeError):
        code = MISSING
    if not MISSING < code <= len(target.values):
        raise not_found(f"class of {target.name!r} named", plain(label), target.values)
    return target.values[code - 1]


def usual_case(target: Column, y: Array, weights: Array) -> Value | None:
    """Of two classes: 1, True or yes, unless over three quarters of the rows are; else the rarer. Of more, None.

    Classes that are numbered 1 and 2, as good and bad loans often are, do not say yes or no.
    """
    if len(target.values) != 2:
        return None
    sizes = np.bincount(y, weights, 2)
    words = [str(label).strip().lower().removesuffix(".0") for label in target.values]
    for label, word, size in zip(target.values, words, sizes):
        if word in ("1", "true", "yes") and "2" not in words and size <= 0.75 * sizes.sum():
            return label
    return target.values[0 if sizes[0] < sizes[1] else 1]


def against_the_rest(target: Column, y: Array, positive: Value) -> tuple[Column, Array]:
    """A target of two classes: this one, and all the others."""
    if len(target.values) <= 2:
        return target, y
    two = replace(target, values=(f"not {positive}", positive), holds="rest", text=None)
    return two, (y == target.codes[positive] - 1).astype(np.uint8)


def cost_matrix(given: Any, target: Column, y: Array, weights: Array) -> Costs:
    """For each actual class, the cost of each answer."""
    classes = target.values
    matrix = 1 - np.eye(len(classes))
    if isinstance(given, str) and given == "balanced":
        sizes = np.bincount(y, weights)
        matrix *= (sizes.max() / sizes)[:, None]
    elif isinstance(given, Mapping | pd.Series):
        for label, cost in given.items():
            matrix[target.codes[class_named(target, label)] - 1] *= _cost(cost)
    elif isinstance(given, pd.DataFrame):
        actual = [class_named(target, label) for label in given.index]
        answered = [class_named(target, label) for label in given.columns]
        if not (set(actual) == set(answered) == set(classes) and given.shape == matrix.shape):
            raise ValueError(f"A matrix of costs needs one row and one column for each of {list(classes)}")
        rows, columns = list(map(actual.index, classes)), list(map(answered.index, classes))
        matrix = given.map(_cost).to_numpy()[np.ix_(rows, columns)]
    else:
        raise TypeError(f"costs must be like {{{classes[0]!r}: 5}}, 'balanced' or a DataFrame, not {given!r}")
    return tuple(map(tuple, matrix.tolist()))


def _cost(given: Any) -> float:
    cost = pd.to_numeric(given, errors="coerce")
    if not 0 <= cost < np.inf:
        raise ValueError(f"A cost must be a number, zero or more, not {given!r}")
    return float(cost)
