"""Reading a DataFrame, or one row, into arrays: what kind each column is, and its cells as a model sees them."""

from __future__ import annotations

import datetime
import math
import os
import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from ..core.arrays import Array, placed
from ..core.messages import NotFound, not_found
from .columns import MISSING, Column, Number, TextNotation, Value, loosely, plain, plain_name
from .spellings import CURRENCY, EMPTY, is_mark, singular
from .text import FEW, LIKELY_POINT, AmbiguousColumnError, TextColumn

KINDS = {  # By pandas' name for what a column holds. Everything else is a category.
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "integer-na", "decimal"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date", "period"), "date"),
    **dict.fromkeys(("timedelta64", "timedelta"), "duration"),
    "time": "time",
}
DTYPE_KINDS = {"i": "number", "u": "number", "f": "number", "M": "date", "m": "duration", "b": "category"}


class Cells(NamedTuple):
    """A column's cells: numbers for an ordered column, codes for a category (one past the last for a new value)."""

    values: Array
    missing: Array

    def take(self, rows: Array) -> Cells:
        return Cells(self.values.take(rows), self.missing.take(rows))


def kind_of(series: pd.Series) -> str:
    """What a column's type says that it holds: "category", "number", "date", "time" or "duration"."""
    dtype = series.dtype
    if dtype.kind in DTYPE_KINDS:
        return DTYPE_KINDS[dtype.kind]
    if isinstance(dtype, pd.CategoricalDtype | pd.StringDtype):
        return "category"
    held = types.infer_dtype(series)
    if held not in KINDS and held != "string":  # One kind of gap can hide what the other cells are.
        known = series.dropna().astype(object)
        held = types.infer_dtype(known)
        if held.startswith("mixed") and all(isinstance(v, int | float | Decimal | np.number) for v in known):
            return "category" if any(isinstance(v, bool) for v in known) else "number"
    if held == "time" and any(clock.tzinfo for clock in series.dropna()):  # These have no order without a date.
        return "category"
    return KINDS.get(held, "category")


def is_text(series: pd.Series) -> bool:
    """Whether its cells may spell something else. Those of a `category` dtype do not: it says what the column is."""
    dtype = series.dtype
    return dtype.kind not in DTYPE_KINDS and types.is_string_dtype(dtype) and kind_of(series) == "category"


def categories(series: pd.Series) -> tuple[Array, list[Value]]:
    """Each row's place (-1 if missing) among the column's distinct values, which come in no particular order."""
    is_numpy = isinstance(series.dtype, np.dtype) and series.dtype.kind not in "mM"
    try:
        places, distinct = pd.factorize(series.to_numpy() if is_numpy else series.array)
    except (TypeError, NotImplementedError):
        raise TypeError(f"Column {series.name!r} holds lists or the like, not single values; leave it out") from None
    if isinstance(distinct, pd.Categorical):
        distinct = distinct.categories.take(distinct.codes)
    values = np.asarray(distinct) if distinct.dtype.kind == "f" else np.asarray(distinct, dtype=object).tolist()
    return places, list(values if isinstance(series.dtype, pd.StringDtype) else map(plain, values))


def text_column(series: pd.Series) -> TextColumn:
    """The column's distinct cells, whose rows are named by the index."""
    return TextColumn(series.name, *categories(series), lambda row: f"row {plain(series.index[row])}")


def gaps_in(target: pd.Series) -> Array:
    """The rows with no target: it is missing, blank or `?`; or, among numbers, any mark such as `-`."""
    if not types.is_string_dtype(target.dtype):
        return target.isna().to_numpy()
    text = text_column(target)
    are_numbers = len(text.distinct) > FEW and not text.strays("number")
    if len(text.distinct) == len(target) and not are_numbers:  # Nothing is tidied where no two rows are alike.
        return np.asarray(text.places < 0)
    is_gap = [is_mark(cell) if are_numbers else cell in EMPTY for cell in text.cells]
    return np.array([*is_gap, True]).take(text.places)


def is_yes_no(column: Column) -> bool:
    """Whether its values are 0 and 1, or False and True."""
    return column.values == (0, 1)


def ordered_cells(series: pd.Series, kind: str) -> tuple[Cells, str | None]:
    """An ordered column's numbers, and its time zone if it has one."""
    if kind == "number":
        return _numbers(series), None
    if kind == "time":
        places, clocks = categories(series)
        series = pd.Series(pd.to_timedelta([*clocks, "NaT"]).take(places))
    moments = _moments(series) if kind == "date" else pd.TimedeltaIndex(pd.to_timedelta(series))
    zone = getattr(moments, "tz", None)
    if isinstance(moments, pd.DatetimeIndex) and zone:
        moments = moments.tz_convert(None)
    if moments.unit == "ns":  # Rounding up keeps `<=` exact against thresholds in whole microseconds.
        ticks = -(-np.where(moments.isna(), 0, moments.values.view(np.int64)) // 1000)
    else:
        ticks = moments.as_unit("us").values.view(np.int64)
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if zone and not name:
        name = str(datetime.timezone(zone.utcoffset(None) or datetime.timedelta()))
    return Cells(ticks, np.asarray(moments.isna())), name


def _numbers(series: pd.Series) -> Cells:
    """The cells as floats, or as int64 where they are whole and fit it."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        values, missing = series.to_numpy(), np.zeros(len(series), dtype=bool)
    else:
        missing = series.isna().to_numpy()
        known = series[~missing]
        if dtype.kind not in "iuf":
            known = known.astype(object)
            numbers = pd.to_numeric(known)
            known = numbers if numbers.dtype.kind in "iu" else known.astype(float)
        values = placed(known.to_numpy(), ~missing, len(series), elsewhere=0)
    if values.dtype.kind == "f":
        return Cells(values, missing | np.isnan(values))
    fits = values.dtype != np.uint64 or values.max(initial=0) < 2**63
    return Cells(values.astype(np.int64 if fits else np.float64, copy=False), missing)


def _moments(series: pd.Series) -> pd.DatetimeIndex:
    if isinstance(series.dtype, pd.PeriodDtype):
        return pd.DatetimeIndex(series.dt.to_timestamp())
    is_numpy = series.dtype.kind == "M" and not isinstance(series.dtype, pd.ArrowDtype)
    return pd.DatetimeIndex(series if is_numpy else text_column(series).dates(None))


def unit_note(numbers: pd.Series, unit: str, decimal: str | None) -> dict[str, Any]:
    """What `read_table` keeps of a column in `attrs["units"]`. The range shows if its numbers are converted later."""
    sizes = numbers[numbers != 0].abs() if numbers.any() else numbers
    return {"unit": unit, "decimal": decimal, "range": [float(sizes.min()), float(sizes.max())]}


def unit_noted(series: pd.Series) -> tuple[str, TextNotation | None]:
    """The unit that `read_table` took off a column's numbers, if they are still within the range that it read."""
    note = series.attrs.get("units", {}).get(series.name)
    sizes = series.dropna().astype(float).abs() if note and kind_of(series) == "number" else None
    if sizes is None or not sizes[sizes != 0].between(*note["range"]).all():
        return "", None
    largest = note["range"][1] if note["unit"] == "%" else 0.0  # New rows may go somewhat above it.
    return note["unit"], TextNotation(note["decimal"], largest_share=max(largest, min(1.0, 2 * largest)))


def read(series: pd.Series, column: Column) -> Cells:
    """Cells for a column that a model already knows. Values of another type or unit are matched or refused."""
    if not column.ordered:
        places, values = categories(series)
        codes = np.array([*_codes(values, column), MISSING], np.min_scalar_type(len(column.values) + 1)).take(places)
        return Cells(codes, codes == MISSING)
    kind = kind_of(series)
    refusal = f"Column {column.name!r} was learned as {column.kind}s"
    if kind not in (column.kind, "category") and not series.isna().all():
        raise ValueError(f"{refusal}, but holds {kind}s here")
    if kind != column.kind and column.kind == "number" and not column.text:
        with suppress(ValueError, TypeError):  # Plain numbers need not be read one by one.
            return _numbers(series.astype(object))
    if kind != column.kind:
        series = read_text(text_column(series), column)
    elif column.unit:
        _check_unit(series, unit_noted(series)[0], column)
    try:
        cells, zone = ordered_cells(series, column.kind)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{refusal}, but holds something else here: {error}") from None
    if bool(zone) != bool(column.zone) and not cells.missing.all():
        raise ValueError(f"{refusal} {'with' if column.zone else 'without'} a time zone, and must be given that way")
    return cells


def read_text(text: TextColumn, column: Column, file: TextNotation | None = None) -> pd.Series:
    """The values of an ordered column that a model knows. A `file` may have a notation of its own."""
    if column.kind == "number" and column.unit != "%" and (numbers := text.plain_decimals()) is not None:
        return numbers
    learned, given = column.text or TextNotation(), file or TextNotation(LIKELY_POINT)
    decimal = learned.decimal if given.decimal in (None, LIKELY_POINT) else None
    dayfirst = learned.dayfirst if given.dayfirst is None else given.dayfirst
    values, found = text.read(column.kind, TextNotation(decimal or given.decimal, dayfirst))
    if column.kind != "number":
        return values
    unclear = [cell for cell, quantity in text.quantities.items() if quantity.is_ambiguous]
    if unclear and column.text and not file and found.decimal != (decimal or "."):
        raise text.ambiguous(unclear[:1], "among numbers with another decimal mark than it was learned with")
    if column.unit is not None or not (column.text or file):  # An old model may have met any unit, and kept none.
        _check_unit(values, text.unit, column, text.where(text.units[text.unit]) if text.unit else "")
    return values


def _check_unit(numbers: pd.Series, unit: str, column: Column, example: str = "numbers") -> None:
    """Refuse numbers in another unit, though plain ones may be money; and bare ones that could be a share or a %."""
    if unit and singular(unit) != singular(column.unit or "") and (column.unit or not re.fullmatch(CURRENCY, unit)):
        learned = f"in {column.unit}. Convert it" if column.unit else "as plain numbers. Remove its unit"
        raise AmbiguousColumnError(column.name, f"has {example} in {unit}, but was learned {learned}")
    largest = np.abs(numbers.dropna().to_numpy(float)).max(initial=0) if column.unit == "%" and not unit else 0
    if column.text and largest > column.text.largest_share:
        why = f"could be {largest:g}% or {100 * largest:g}%. Write it as text, with its % sign"
        raise AmbiguousColumnError(column.name, f"was learned in %, and the bare number {largest:g} {why}")


def read_value(value: Any, column: Column, attrs: Mapping[Any, Any] | None = None) -> Number | None:
    """One cell as `read` gives it: a category's code, or an ordered column's number. None if it is missing."""
    if isinstance(value, (np.str_, np.int64, np.int32, np.floating, np.bool_)):
        value = plain(value)
    sort = type(value)
    if value is None or (sort is float and math.isnan(value)):
        return None
    if column.kind == "category" and sort in (str, int, float, bool):
        code = column.codes.get(value) or _codes([value], column)[0]
        return None if code == MISSING else code
    if column.kind == "number" and column.unit != "%" and (sort is float or (sort is int and abs(value) < 2**63)):
        return value  # type: ignore[no-any-return]
    series = pd.Series([value], dtype=object, name=column.name)
    series.attrs = dict(attrs or {})
    cells = read(series, column)
    return None if cells.missing[0] else cells.values[0].item()


def _meaning(value: Value) -> Value:
    """What a text would be if a file reader had typed it: '1' is 1, and 'TRUE' is True."""
    if not isinstance(value, str):
        return value
    for reading in (int, float):
        with suppress(ValueError):
            return reading(value)
    return {"false": False, "true": True}.get(value.strip().lower(), value)


def _tidied(values: list[Any], column: Column) -> list[Any]:
    """What each value stands for: itself, unless the model tidied its own rows or its categories are not text."""
    are_typed = bool(column.values) and not any(isinstance(known, str) for known in column.values)
    if not column.text and not are_typed:
        return values
    notation = column.text or TextNotation()
    spellings = dict(notation.spellings)
    in_any_case = {loosely(known): known for known in column.values if notation.any_case}
    blanks = None if are_typed or column.unit is None else " "  # As SQL's TRIM; but a model of 0.3 kept no spellings.

    def meaning(text: str) -> Value | None:
        text = spellings.get(text.strip(blanks), text.strip(blanks))
        if text in EMPTY or (are_typed and is_mark(text)):
            return None
        return text if text in column.codes else in_any_case.get(loosely(text), text)

    return [meaning(cell) if isinstance(cell, str) and cell not in column.codes else cell for cell in values]


def _codes(values: list[Any], column: Column) -> list[int]:
    """The column's code for each value. A number matches the text that spells it, and the other way round."""
    values, new = _tidied(values, column), len(column.values) + 1
    codes = [MISSING if value is None else column.codes.get(value, new) for value in values]
    known_sorts = {isinstance(value, str) for value in column.values}  # True for text, and False for the rest.
    drifted = [i for i, code in enumerate(codes) if code == new and known_sorts - {isinstance(values[i], str)}]
    by_meaning: dict[Value, list[Value]] = {}
    for known in column.values if drifted else ():
        by_meaning.setdefault(_meaning(known), []).append(known)
    known_sorts |= {isinstance(meaning, str) for meaning in by_meaning}
    for i in drifted:
        meaning = _meaning(values[i])
        matches = by_meaning.get(meaning, [])
        if len(matches) > 1 or isinstance(meaning, str) not in known_sorts:
            example = ", ".join(map(repr, matches or column.values[:3]))
            raise ValueError(f"Column {column.name!r} was learned with values like {example}, but holds {values[i]!r}")
        codes[i] = column.codes[matches[0]] if matches else new
    return codes


def in_pandas(data: Any) -> Any:
    """A polars or Arrow table as a DataFrame, with its names and types. Anything else as it is."""
    if type(data).__name__ == "LazyFrame":
        raise TypeError("A LazyFrame has no rows yet; pass its .collect()")
    return data.to_pandas() if hasattr(type(data), "to_pandas") else data


class Frame:
    """A DataFrame's columns by name, with clear errors."""

    def __init__(self, df: Any) -> None:
        df = in_pandas(df)
        if isinstance(df, str | os.PathLike):
            path = repr(os.fspath(df)) if len(str(df)) < 100 else "text"
            raise TypeError(f"Expected a DataFrame, not a file's name or text; pass rulestree.read_table({path})")
        if not isinstance(df, pd.DataFrame):
            raise TypeError(f"Expected a pandas DataFrame, not a {type(df).__name__}; try pd.DataFrame(...)")
        self.df = df
        self.labels: dict[Hashable, Any] = {plain_name(label): label for label in df.columns.tolist()}

    def name(self, label: Any) -> Hashable:
        """The plain name of a column that the table has."""
        if not isinstance(label, Hashable):
            raise TypeError(f"Expected the name of one column, not a {type(label).__name__}")
        if (name := plain_name(label)) in self.labels:
            return name
        only = str(next(iter(self.labels))) if len(self.labels) == 1 else ""
        if separator := next((mark for mark in ";\t|, " if mark in only), ""):  # It was read with the wrong one.
            raise NotFound(
                f"There is no column {name!r}: the table has only one, {only[:60]!r}. Read its file with "
                f"pd.read_csv(path, sep={separator!r}), or with rulestree.read_table(path, separator={separator!r})"
            )
        raise not_found("column", name, self.labels)

    def column_or_index(self, label: Any) -> pd.Series:
        """A column or, failing that, the level of the index that has this name."""
        if isinstance(label, str) and label not in self.labels and label in self.df.index.names:
            return self.df.index.get_level_values(label).to_series()
        return self[label]

    def __getitem__(self, label: Any) -> pd.Series:
        name = self.name(label)
        if len(self.labels) < self.df.shape[1] and list(map(plain_name, self.df.columns)).count(name) > 1:
            raise ValueError(f"Two columns are named {name!r}; rename or drop one")
        series: pd.Series = self.df[self.labels[name]]
        return series.astype(series.dtype.subtype) if isinstance(series.dtype, pd.SparseDtype) else series


class Rows:
    """Rows to be routed. Each column is read when it is first needed."""

    def __init__(self, size: int, reader: Callable[[Column], Cells]) -> None:
        self.size = size
        self._reader = reader
        self._cells: dict[int, tuple[Column, Cells]] = {}  # By identity: equal columns may number values differently.

    @classmethod
    def of(cls, df: pd.DataFrame) -> Rows:
        frame = Frame(df)
        return cls(len(df), lambda column: read(frame[_needed(column, frame.labels)], column))

    def __getitem__(self, column: Column) -> Cells:
        if id(column) not in self._cells:
            self._cells[id(column)] = column, self.weighted_sum(column.terms) if column.terms else self._reader(column)
        return self._cells[id(column)][1]

    def weighted_sum(self, terms: tuple[tuple[float, Column], ...], rows: Array | None = None) -> Cells:
        """The sum, added from left to right in double precision, as the exported SQL and Python add it."""
        total = np.zeros(self.size if rows is None else len(rows))
        for weight, column in terms:
            cells = self[column] if rows is None else self[column].take(rows)
            with np.errstate(invalid="ignore", over="ignore"):
                total = np.where(cells.missing, np.nan, total + weight * cells.values.astype(float))
        return Cells(total, np.isnan(total))


class OneRow(Rows):
    """A dict or a Series as `Rows`, matched as a table's rows are. Plain values are read without pandas."""

    def __init__(self, row: Mapping[Any, Any] | pd.Series) -> None:
        super().__init__(1, self._read)
        self.attrs = getattr(row, "attrs", None)
        self.values = {name if type(name) is str else plain_name(name): value for name, value in row.items()}
        if len(self.values) < len(row):
            raise ValueError("Two of the row's columns have the same name; rename or drop one")

    def cell(self, column: Column) -> Number | None:
        """A category's code (one past the last for a new value), or an ordered column's number. None if missing."""
        return read_value(self.values[_needed(column, self.values)], column, self.attrs)

    def _read(self, column: Column) -> Cells:
        cell = self.cell(column)
        return Cells(np.array([MISSING if cell is None else cell]), np.array([cell is None]))


def _needed(column: Column, names: Mapping[Hashable, Any]) -> Hashable:
    """The column's name, which must be among these."""
    if column.name not in names:
        raise NotFound(f"The model needs column {column.name!r}, which these rows do not have")
    return column.name


def as_frame(data: Any) -> pd.DataFrame:
    """A DataFrame as it is, or one row (a dict or a Series) as a DataFrame."""
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, Mapping | pd.Series):
        raise TypeError(f"Expected a DataFrame, or one row as a dict or Series, not a {type(data).__name__}")
    values = [plain(value) if isinstance(value, np.floating) else value for _, value in data.items()]
    row = pd.Series(values, pd.Index(list(data.keys()), dtype=object, tupleize_cols=False), object)
    row.attrs = getattr(data, "attrs", {})
    return row.to_frame().T
