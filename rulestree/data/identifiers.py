"""Telling the columns that name the rows from those that describe them."""

from __future__ import annotations

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..core.arrays import Array
from .columns import Value
from .table import Coded

ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(r?id|uid|uuid)|id[\W_].*|row[\W_]?(id|no|num|number|names?)|index|unnamed: \d+)|.*[a-z](Id|ID)"
)
COUNTER_NAME = re.compile(
    r"(?i)((s|sl|sr|serial|case|record|obs)[\W_]*)?(no|nr|num|number)\.?|#|obs|case|record|row|serial"
)
FEW_ROWS = 6  # In up to this many, any column's values may all differ by chance.
LUCKY_REPEATS = 5  # If chance would give this many repeats, it gives none less than once in a hundred times.


def identifiers(coded: list[Coded], rows: int, copies: float, first: pd.Series, notices: list[str]) -> list[Hashable]:
    """The columns to set aside, provided that others remain. `first` is the table's first column, in all its rows.

    `copies` is the number of rows with their repeats. Values that repeat are set aside only if they are plainly names.
    """
    found, guessed, repeated = [], False, copies >= 1.5 * rows
    for one in coded:
        name, kind = one.column.name, one.column.kind
        if one.size < min(0.9 * rows, rows - 1 if rows > FEW_ROWS else rows):
            continue
        if kind == "category" and _are_names(one.column.values, rows, repeated):
            found.append(name)
        elif kind == "number" and np.isfinite(one.levels).all() and not (one.levels % 1).any():
            counter = COUNTER_NAME.fullmatch(str(name).strip()) and rows > 2 and np.ptp(one.levels) < 20 * rows
            if counter or ID_NAME.fullmatch(str(name).strip()):
                found.append(name)
            elif name == first.name and not repeated and rows > FEW_ROWS and _counts_rows(one.levels, rows, first):
                found.append(name)
                guessed = True
    if len(found) == len(coded):
        return []
    if guessed:
        notices.append(f"Set aside {first.name!r}, which looks like row numbers. If it is data, name it in features=")
    return found


def _are_names(values: tuple[Value, ...], rows: int, repeated: bool) -> bool:
    """Texts that nearly all differ. In a very small table they must also be one word with a number, like x1 and x2."""
    if not all(isinstance(value, str) for value in values):
        return False
    if rows > FEW_ROWS and not repeated:
        return True
    numbered = [re.fullmatch(r"([^\W\d]+[-_ ]?|#)\d+", str(value)) for value in values]
    return rows > 2 and all(numbered) and len({match and match[1] for match in numbered}) == 1


def _counts_rows(levels: Array, rows: int, whole: pd.Series) -> bool:
    """Whether distinct whole numbers are 1, 2, 3..., or what is left of them in some of a table's rows."""
    numbers = pd.to_numeric(whole, errors="coerce").astype(float)
    if whole.index.dtype.kind == "i" and set((numbers - whole.index).unique()) in ({0}, {1}):
        return True
    if numbers.min() in (0, 1) and numbers.max() - numbers.min() + 1 == numbers.nunique() >= len(whole) - 1 >= 19:
        return True
    low, span = float(levels[0]), float(levels[-1]) - float(levels[0]) + 1
    if low in (0, 1) and span == len(levels) == rows:
        return True
    by_chance = rows * (rows - 1) / (2 * span)  # The repeats among this many measurements over this range.
    return 0 <= low <= 10 * span / rows and by_chance >= LUCKY_REPEATS and rows - len(levels) <= by_chance / 20
