"""What a column of cells holds: numbers, dates, times, truth values or categories. Where that is in doubt, say so."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import Column, loosely, plain
from .layout import cleaned
from .spellings import CLOCK, DATE, NO_VALUE, Amount, amount_in, clear_date

EMPTY = ("", "?")
PANDAS_MISSING = {"NA", "N/A", "n/a", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None", "<NA>", "#N/A", "#NA"}
FEW = 5  # Up to this many different values may well be labels.


class Doubt(ValueError):
    """The end of a sentence that starts with a column's name."""


class Cells:
    """One column. Each distinct cell is looked at once, and one that the file has typed is never read as text."""

    def __init__(self, cells: pd.Series, line: Callable[[int], int]) -> None:
        self.rows, self.line = cells.index, line
        self.places, distinct = pd.factorize(cells)
        self.distinct = distinct.tolist()
        counts = zip(self.distinct, np.bincount(self.places).tolist())
        self.counts = {cell: count for cell, count in counts if cell not in EMPTY}
        self.stated = [cell for cell in self.counts if str(cell).lower() not in NO_VALUE]
        self.texts = [cell for cell in self.stated if isinstance(cell, str)]

    def where(self, cell: Any) -> str:
        row = self.rows[int((self.places == self.distinct.index(cell)).argmax())]
        return f"{plain(cell)!r} (line {self.line(int(row))})"

    def mapped(self, values: dict[Any, Any], dtype: Any = None) -> pd.Series:
        """A cell that has no value is missing."""
        distinct = pd.Series([values.get(cell) for cell in self.distinct], dtype=dtype)
        return distinct.take(self.places).reset_index(drop=True)

    @cached_property
    def amounts(self) -> dict[str, Amount]:
        """The texts that are numbers. A word after them, as in `18.0 mm`, must run down a column of measurements."""
        found = {text: amount for text in self.texts if (amount := amount_in(text))}
        words = {amount.measure for text, amount in found.items() if text != "0"}
        measured = (
            len(found) > FEW or max(self.counts.values(), default=0) == 1 or re.search(r"\d[.,]\d", str(found.keys()))
        )
        if measured and "" not in words and len(words) <= 3:
            return found
        return {text: amount for text, amount in found.items() if not amount.measure}

    @cached_property
    def marks(self) -> list[str]:
        """The decimal marks with which every text is a number."""
        if len(self.amounts) < len(self.texts):
            return []
        return [mark for mark in ".," if all(mark in amount.readings for amount in self.amounts.values())]

    def strays(self, kind: str) -> list[Any]:
        """The cells that are not of this kind."""
        tests: dict[str, tuple[tuple[type, ...], Callable[[str], Any]]] = {
            "truth value": ((bool,), lambda text: text.lower() in ("true", "false")),
            "date": ((datetime.datetime, datetime.date), DATE.fullmatch),
            "time": ((datetime.time,), CLOCK.fullmatch),
            "duration": ((datetime.timedelta,), lambda text: False),
            "number": ((int, float), lambda text: text in self.amounts),
        }
        types, fits = tests[kind]
        return [cell for cell in self.stated if not (fits(cell) if isinstance(cell, str) else type(cell) in types)]

    @property
    def are_codes(self) -> bool:
        """`007` is a code, unless most rows differ, as padded amounts do. Long runs of digits would lose some."""
        varied = len(self.stated) > max(FEW + 1, len(self.places) / 2)
        return any(map(re.compile(r"\d{19,}" if varied else r"0\d+|\d{19,}").fullmatch, self.texts))

    def as_text(self) -> pd.Series:
        return self.mapped({cell: str(plain(cell)) for cell in self.counts})


class Conventions:
    """`decimal` is the file's decimal mark, if that is known; `usual` is one that its separator makes likely."""

    def __init__(self, decimal: str | None, usual: str | None, dayfirst: bool | None) -> None:
        self.decimal, self.usual, self.dayfirst = decimal, usual, dayfirst

    def typed(self, cells: Cells) -> pd.Series:
        if not cells.stated or cells.are_codes:
            return cells.as_text() if cells.counts else cells.mapped({}, float)
        strays = {}
        for kind in ("truth value", "date", "time", "duration", "number"):
            strays[kind] = cells.strays(kind)
            if not strays[kind]:
                return self._read(cells, kind)
        for kind in ("number", "date"):
            _refuse_strays(cells, kind, strays[kind])
        _refuse_near_twins(cells)
        return cells.as_text()

    def labels(self, cells: Cells) -> pd.Series:
        """As they are written. Numbers and truth values keep their type where that changes no spelling."""
        try:
            typed = self.typed(cells)
        except Doubt:
            return cells.as_text()
        values = typed.iloc[np.unique(cells.places, return_index=True)[1]].tolist()
        same = (
            str(plain(value)).removesuffix(".0").lower() == cell.lower() if isinstance(cell, str) else True
            for cell, value in zip(cells.distinct, values)
            if not pd.isna(value)
        )
        return typed if all(same) else cells.as_text()

    def like(self, cells: Cells, written: Callable[[], Cells], column: Column) -> pd.Series:
        """As a model knows the column, whichever reader it was learned through. `written` are the uncleaned cells."""
        if column.kind == "duration":
            return cells.mapped({cell: cell for cell in cells.stated}, object)
        if column.ordered:
            for stray in cells.strays(column.kind):
                raise Doubt(
                    f"was learned as {column.kind}s, but has {cells.where(stray)}. Correct it, or empty the cell"
                )
            return self._read(cells, column.kind)
        known: dict[Any, Any] = {cleaned(value): value for value in column.values if isinstance(value, str) and value}
        if column.holds == "date" and not cells.strays("date"):
            return self._dates(cells)
        if column.values and not known and "" not in column.codes:
            return self.typed(cells)
        cells, alike, values = written(), {text.casefold(): value for text, value in known.items()}, {}
        for cell in cells.distinct:
            text = cleaned(cell)
            if cell in column.codes or (text and text in known):
                values[cell] = cell if cell in column.codes else known[text]
            elif text not in EMPTY and text not in PANDAS_MISSING:
                twin = alike.get(str(text).casefold())
                if twin and str(text).lower() not in ("true", "false") and not column.withheld:
                    raise Doubt(f"has {cells.where(cell)}, but the model knows it as {twin!r}. Spell it that way")
                values[cell] = twin if twin and not column.withheld else text
        return cells.mapped(values, object)

    def _read(self, cells: Cells, kind: str) -> pd.Series:
        if kind == "number":
            return self._numbers(cells)
        if kind == "date":
            return self._dates(cells)
        readers: dict[str, Callable[[str], Any]] = {
            "truth value": lambda text: text.lower() == "true",
            "time": lambda t: pd.Timestamp(f"2000-01-01 {t}").time(),
        }
        return cells.mapped({cell: readers[kind](cell) if isinstance(cell, str) else cell for cell in cells.stated})

    def _numbers(self, cells: Cells) -> pd.Series:
        amounts, marks = cells.amounts, cells.marks
        if not marks:
            point, comma = (next(text for text in amounts if mark not in amounts[text].readings) for mark in ",.")
            raise Doubt(f"has {cells.where(point)} and {cells.where(comma)}. Write its numbers with one decimal mark")
        mark = marks[0]
        if doubtful := next((text for text, amount in amounts.items() if len(set(amount.readings.values())) > 1), None):
            mark = mark if len(marks) == 1 else self.decimal or (self.usual if "," not in doubtful else None) or ""
            if not mark:
                raise Doubt(
                    f"has {cells.where(doubtful)}, where the mark could be a decimal one or separate thousands. "
                    "Pass decimal='.' or decimal=','"
                )
        numbers: dict[Any, Any] = {cell: cell for cell in cells.stated}
        for text, amount in amounts.items():
            spelled = amount.readings[mark]
            numbers[text] = int(spelled) if spelled.lstrip("+-").isdigit() and len(spelled) < 19 else float(spelled)
        units = {
            amount.unit or amount.measure: text for text, amount in amounts.items() if amount.unit or amount.measure
        }
        if "%" in units:  # Beside 5%, a bare 7 may or may not be 7%.
            units.update(("", text) for text, amount in amounts.items() if not amount.unit and abs(numbers[text]) > 1)
        if len(units) > 1:
            first, second, *_ = map(cells.where, units.values())
            raise Doubt(
                f"has {first} and {second}, in different units. Convert them, or name the column in categorical="
            )
        if not numbers or not all(isinstance(number, int) for number in numbers.values()):
            return cells.mapped(numbers, float)
        return cells.mapped(numbers, "Int64" if max(map(abs, numbers.values())) > 2**53 else None)

    def _dates(self, cells: Cells) -> pd.Series:
        dates = {text: date for text in cells.texts if (date := DATE.fullmatch(text))}
        pairs = {text: (int(date["a"]), int(date["b"])) for text, date in dates.items() if date["a"]}
        shown = {a > 12: text for text, (a, b) in pairs.items() if max(a, b) > 12}
        dayfirst = next(iter(shown), None) if self.dayfirst is None else self.dayfirst
        if dayfirst is None and (doubtful := next((text for text, (a, b) in pairs.items() if a != b), None)):
            raise Doubt(
                f"has {cells.where(doubtful)}, where the day or the month could come first. "
                "Pass dayfirst=True or dayfirst=False"
            )
        if (not dayfirst) in shown:
            first = "day" if dayfirst else "month"
            raise Doubt(
                f"has {cells.where(shown[not dayfirst])}, but is read with the {first} first. Write its dates one way"
            )
        moments = {}
        for cell in cells.stated:
            try:
                moments[cell] = pd.Timestamp(clear_date(dates[cell], dayfirst) if cell in dates else cell)
            except ValueError:
                raise Doubt(
                    f"has {cells.where(cell)}, which is not a real date. Correct it, or name the column in categorical="
                ) from None
        if len(zoned := {moment.tz is not None for moment in moments.values()}) > 1:
            raise Doubt("mixes times with and without a time zone. Write them one way")
        ticks = cells.mapped({cell: moment.as_unit("us").asm8 for cell, moment in moments.items()}, "datetime64[us]")
        return pd.Series(ticks.dt.tz_localize("UTC" if True in zoned else None))


def _refuse_strays(cells: Cells, kind: str, strays: Collection[Any]) -> None:
    """Sizes 1, 2 and "more" are categories. A rare word among many different numbers is more likely a slip."""
    stray_rows, rows = (sum(cells.counts[cell] for cell in part) for part in (strays, cells.stated))
    rare = stray_rows <= (0.2 if len(strays) <= 3 else 0.05) * rows
    if (stray_rows == 1 and rows >= 4) or (len(cells.stated) - len(strays) > FEW and rare):
        raise Doubt(
            f"holds {kind}s, except for {cells.where(next(iter(strays)))}. Correct it or empty the cell; or, "
            "to take the column as text, name it in categorical="
        )


def _refuse_near_twins(cells: Cells) -> None:
    seen: dict[str, str] = {}
    for text in cells.counts if len(cells.counts) <= max(20, len(cells.places) / 2) else ():  # Not in free text.
        if isinstance(text, str) and (other := seen.setdefault(loosely(text), text)) != text:
            difference = "letter case" if other.casefold() == text.casefold() else "spaces, width or a full stop"
            raise Doubt(
                f"has {cells.where(other)} and {cells.where(text)}, which differ only in {difference}. "
                "Spell them alike; or, to keep them apart, name the column in categorical="
            )
