"""From one column of a DataFrame to its codes, and to the `Column` that says how it was read."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.messages import listed
from .cells import categories, is_text, kind_of, ordered_cells, text_column, unit_noted
from .columns import MISSING, Column, TextNotation, Value, in_order, plain
from .spellings import EMPTY
from .table import Coded, ranked
from .text import FEW, LIKELY_POINT, AmbiguousColumnError, TextColumn

COMMON = 10  # A saved file may name a value that this many rows hold, even if no test does.


def code(series: pd.Series, name: Hashable, kind: str | None, grouped: bool, notices: list[str]) -> Coded:
    """A column as what it holds, or as the `kind` that it must keep. Text that is ambiguous stays text."""
    if not is_text(series):
        unit, notation = unit_noted(series)
        coded = _code_typed(series, name, kind or ("number" if unit else None), grouped)
        return _written(coded, notation, unit) if unit and coded.column.ordered else coded
    text = text_column(series)
    if kind != "category" and (numbers := text.plain_decimals()) is not None:
        return _written(_code_typed(numbers, name, kind), TextNotation("."))
    try:
        spelled = "category" if kind != "number" and _is_text_on_purpose(text) else text.kind()
        if spelled != "category":
            values, notation = text.read(spelled, TextNotation(LIKELY_POINT))
            unit = text.unit if spelled == "number" else ""
            coded = _code_typed(values, name, "number" if kind == "number" or unit else None)
            if kind != "category" or not coded.column.ordered:
                return _written(coded, notation, unit)
    except AmbiguousColumnError as error:
        if len(text.distinct) > FEW and kind != "category":
            notices.append(f"Column {name!r} is taken as text. It {error.args[1]}")
    return code_tidied(text, name, notices)


def _is_text_on_purpose(text: TextColumn) -> bool:
    """Whether pandas would not have read these cells as text: a few plain values, or digits with no gap or mark."""
    cells = map(str, text.distinct)
    if len(text.distinct) <= FEW:
        return all(re.fullmatch(r"(?i)-?\d+(\.\d+)?|true|false", cell) for cell in cells)
    return all(map(str.isdigit, cells)) and text.places.min() >= 0


def _written(coded: Coded, notation: TextNotation | None, unit: str = "") -> Coded:
    return coded._replace(column=replace(coded.column, text=notation, unit=unit))


def _code_typed(series: pd.Series, name: Hashable, kind: str | None, grouped: bool = False) -> Coded:
    """A column by its dtype. Numbers that are only 0 and 1 are a yes/no category."""
    held = kind_of(series)
    if held == "category":
        return code_as_written(series, name, grouped)
    cells, zone = ordered_cells(series, held)
    coded = ranked(cells, Column(name, held, zone=zone, has_missing=bool(cells.missing.any())))
    if held == "number" and kind != "number" and coded.size == 2 and coded.levels.tolist() == [0, 1]:
        return _category(coded.codes, name, (0, 1))
    if kind == "category":
        return code_as_written(series, name, grouped)
    precision = coded.levels.dtype.name if coded.levels.dtype.itemsize < 8 else ""
    if held == "date":
        local = pd.DatetimeIndex(coded.levels.view("datetime64[us]"), tz="UTC").tz_convert(zone)
        precision = "days" if local.tz_localize(None).is_normalized else ""
    return coded._replace(column=replace(coded.column, holds=precision)) if precision else coded


def code_tidied(text: TextColumn, name: Hashable, notices: list[str]) -> Coded:
    """Categories without the spaces around them, where a stray spelling joins the usual one, and a blank is missing.

    Where no two rows are alike, nothing shows that one spelling is a slip for another, and all are left as they are.
    """
    if len(text.distinct) >= np.count_nonzero(text.places >= 0):
        return code_labels(text.places, text.distinct, name)
    meant, _ = text.respellings()
    if meant:
        changes = listed([f"{stray!r} as {usual!r}" for stray, usual in meant.items()], 4)
        notices.append(f"Read {changes} in column {name!r}. To keep them apart, name it in categorical=")
    labels = [None if cell in EMPTY else meant.get(cell, cell) for cell in text.cells]
    coded = code_labels(text.places, labels, name)
    if labels == text.distinct:
        return coded
    texts = [(cell.strip(" "), label) for cell, label in zip(text.distinct, labels) if isinstance(cell, str)]
    spellings = {cell: label or "" for cell, label in texts if cell not in (label, *EMPTY)}
    return _written(coded, TextNotation(spellings=tuple(sorted(spellings.items()))))


def code_as_written(series: pd.Series, name: Hashable, grouped: bool = False) -> Coded:
    """A category. Where values will be `grouped`, an ordered one keeps its order, and the levels that no row has."""
    places, found = categories(series)
    present, kind, values = set(found), kind_of(series), None
    if kind == "number" and present == {0, 1}:
        found = list(map(int, found))
    if isinstance(series.dtype, pd.CategoricalDtype):
        declared = series.dtype.categories
        kind = "levels" if grouped and series.dtype.ordered else kind_of(pd.Series(declared))
        levels = dict.fromkeys(map(plain, declared.to_numpy()))
        values = tuple(value for value in levels if kind == "levels" or value in present)
    return code_labels(places, found, name, values, "" if kind in ("category", "number") else kind)


def code_labels(
    places: Array, labels: list[Any], name: Hashable, values: tuple[Value, ...] | None = None, holds: str = ""
) -> Coded:
    """A category with these `values`, or else with its sorted `labels`. The place -1 and the label None are missing."""
    values = in_order(set(labels) - {None}) if values is None else values
    code_of = dict(zip([None, *values], count(MISSING)))
    codes = np.array([*map(code_of.__getitem__, labels), MISSING], dtype=np.min_scalar_type(len(values)))
    return _category(codes.take(places), name, values, holds)


def _category(codes: Array, name: Hashable, values: tuple[Value, ...], holds: str = "") -> Coded:
    if len(values) <= FEW:  # Then a pass for each value is faster than `bincount`.
        missing, *rows = (int(np.count_nonzero(codes == code)) for code in range(len(values) + 1))
    else:
        missing, *rows = np.bincount(codes, minlength=len(values) + 1).tolist()
    rare = frozenset(value for value, held in zip(values, rows) if 0 < held < COMMON)
    column = Column(name, "category", values, has_missing=bool(missing), holds=holds, rare=rare)
    return Coded(column, codes, np.empty(0))
