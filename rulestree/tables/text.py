"""What a column of text holds: numbers, dates, times, truth values or categories. For files and DataFrames alike."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Hashable, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from .columns import TextNotation, loosely, plain
from .spellings import CLOCK, CURRENCY, DATE, EMPTY, PLAIN, Quantity, clear_date, is_mark, quantity_in, singular

LIKELY_POINT = "likely ."  # The decimal mark in a DataFrame, or in a file whose cells have commas between them.
FEW = 5  # Up to this many different values may well be labels; and more different units make codes, such as seats.
MOST_LABELS = 20  # Up to this many values that repeat are compared for their spelling, and may be bands such as 3+.
MOST_STRAYS = 10  # A column with more different words than this is text, whatever else it holds.
SAMPLE = 500  # The rows, or the different cells, that a first look takes in.
KINDS: dict[str, tuple[tuple[type, ...], Callable[[str], Any]]] = {  # The cells of each kind: typed, and as text.
    "truth value": ((bool,), lambda text: text.lower() in ("true", "false")),
    "date": ((datetime.datetime, datetime.date), DATE.fullmatch),
    "time": ((datetime.time,), CLOCK.fullmatch),
    "duration": ((datetime.timedelta,), lambda text: False),
    "number": ((int, float), quantity_in),
}


class AmbiguousColumnError(ValueError):
    """A column can be read in two ways. The arguments are its name, and the rest of a sentence that says why."""

    def __str__(self) -> str:
        return "Column {!r} {}".format(*self.args)


class TextColumn:
    """A column's distinct cells. Each is looked at once, and one that already has a type is never read as text.

    `places` gives each row's place in `distinct`, or -1 if it is missing. `locate` names a row, for messages.
    """

    option_advice = "Convert it, or read its file with rulestree.read_table and"  # Which has the options.

    def __init__(self, name: Hashable, places: Array, distinct: list[Any], locate: Callable[[int], str]) -> None:
        self.name, self.places, self.distinct, self.locate = name, places, distinct, locate
        self._quantity_in = cache(quantity_in)

    @cached_property
    def cells(self) -> list[Any]:
        """The distinct cells, without the spaces around them."""
        return [cell.strip() if isinstance(cell, str) else cell for cell in self.distinct]

    @cached_property
    def counts(self) -> dict[Any, int]:
        """The rows that hold each cell that is not empty."""
        counts: dict[Any, int] = {}
        for cell, rows in zip(self.cells, np.bincount(self.places + 1)[1:].tolist()):
            if cell not in EMPTY:
                counts[cell] = counts.get(cell, 0) + rows
        return counts

    @cached_property
    def stated(self) -> list[Any]:
        """The cells that are not marks for a missing number, such as N/A."""
        return [cell for cell in self.counts if not is_mark(cell)]

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        """The texts that are numbers."""
        found = {cell: self._quantity_in(cell) for cell in self.stated if isinstance(cell, str)}
        return {text: quantity for text, quantity in found.items() if quantity}

    @cached_property
    def units(self) -> dict[str, Any]:
        """Each unit, with a cell that is in it. A bare number's is "", unless it is 0 or stands among money."""
        units = {cell: self.quantities[cell].unit if cell in self.quantities else "" for cell in reversed(self.stated)}
        examples = {unit: cell for cell, unit in units.items() if cell not in (0, "0")}
        is_money = any(re.fullmatch(CURRENCY, unit) for unit in examples)
        by_singular = {singular(unit): unit for unit in sorted(examples) if unit or not is_money}
        return {unit: examples[unit] for unit in by_singular.values()}

    @property
    def unit(self) -> str:
        return max(self.units, default="")

    @cached_property
    def decimal_marks(self) -> list[str]:
        """The decimal marks with which every text is a number."""
        quantities = self.quantities.values()
        return [mark for mark in ".," if all(mark in quantity.readings for quantity in quantities)]

    def where(self, cell: Any) -> str:
        """The cell, and the first row that holds it: `'warm' (line 5)`."""
        row = int((self.places == self.cells.index(cell)).argmax())
        return f"{plain(cell)!r} ({self.locate(row)})"

    def ambiguous(self, cells: list[Any], why: str) -> AmbiguousColumnError:
        return AmbiguousColumnError(self.name, f"has {' and '.join(map(self.where, cells))}, {why}")

    def mapped(self, values: dict[Any, Any], dtype: Any = None) -> pd.Series:
        """Each row's value. A cell that has none is missing."""
        distinct = [values.get(cell) for cell in self.cells]
        if self.places.min(initial=0) < 0:
            distinct.append(None)
        return pd.Series(distinct, dtype=dtype).take(self.places).reset_index(drop=True)

    def strays(self, kind: str, most: int = 1) -> list[Any]:
        """The first cells that are not of this kind. Looking no further keeps plain text cheap."""
        types, spells_one = KINDS[kind]
        spells_one = self._quantity_in if kind == "number" else spells_one
        cells = (cell.strip() if isinstance(cell, str) else cell for cell in self.distinct)
        unfit = (cell for cell in cells if not (spells_one(cell) if isinstance(cell, str) else type(cell) in types))
        return list(islice((cell for cell in unfit if not is_mark(cell)), most))

    def plain_decimals(self) -> pd.Series | None:
        """The numbers of a column that only its blanks have made text, at a fifth of the cost of `read`. Else None."""
        texts = (cell.strip() if isinstance(cell, str) else "no text" for cell in self.distinct)
        if len(self.distinct) <= MOST_LABELS or not all(PLAIN.fullmatch(text) or text in EMPTY for text in texts):
            return None
        numbers = np.array(["nan" if cell in EMPTY else cell for cell in [*self.cells, ""]], dtype=float)
        return pd.Series(numbers.take(self.places)) if (numbers % 1 > 0).any() else None

    def kind(self, is_strict: bool = True) -> str:
        """The one of KINDS that every cell is, or else "category". A column that is nearly of a kind is ambiguous.

        If it `is_strict`, as for a table that was typed by hand, that is so of one word among however few numbers.
        """
        if not re.search(r"(?i)\d|true|false", " ".join(map(str, self.distinct[:SAMPLE]))):  # Words, as is usual.
            return "category"
        for kind in KINDS:
            if not self.strays(kind):
                return kind if self.stated and not (kind == "number" and self._are_labels()) else "category"
        for kind in ("number", "date"):
            strays = set(self.strays(kind, MOST_STRAYS + 1))
            if len(strays) <= MOST_STRAYS and self._are_slips(strays, is_strict) and not self._are_labels():
                why = f"among {kind}s. Correct it or empty the cell; or name the column in categorical="
                raise self.ambiguous(self.strays(kind), why)
        return "category"

    def _are_labels(self) -> bool:
        """Whether numbers are codes such as `007` or `12A`, or bands that repeat, such as 1, 2 and 3+.

        Where most rows differ, `007` is a padded number. A very long run of digits would lose some as a number.
        """
        mostly_differ = len(self.stated) > max(FEW + 1, len(self.places) / 2)
        code = re.compile(r"\d{19,}" if mostly_differ else r"0\d+|\d{19,}")
        if any(map(code.fullmatch, self.quantities)) or len(self.units) > FEW:
            return True
        if len(self.quantities) > 1 and all(text.endswith("-") for text in self.quantities):  # 50-, 55- and 60-.
            return True
        return len(self.units) > 1 and len(self.stated) <= min(MOST_LABELS, len(self.places) / 2)

    def _are_slips(self, strays: set[Any], is_strict: bool) -> bool:
        """Whether these cells are rare among many values, or one typo. Not so in the sizes 1, 2 and "more"."""
        rows, stray_rows = (sum(self.counts[cell] for cell in cells) for cells in (self.stated, strays))
        values = len(self.stated) - len(strays)
        if values < MOST_LABELS and all(self.counts[cell] > 1 and re.search(r"\d", str(cell)) for cell in strays):
            return False  # Bands, such as "over 8".
        is_lone_typo = is_strict and stray_rows == 1 and rows >= 4
        return is_lone_typo or (values > FEW and stray_rows <= (0.2 if len(strays) <= 3 else 0.05) * rows)

    def read(self, kind: str, usual: TextNotation) -> tuple[pd.Series, TextNotation]:
        """The column as this kind; and how it is written, going by its own cells or else by what is `usual`."""
        if kind == "category":
            texts = {cell: str(plain(cell)) for cell in self.counts}
            return self.mapped(texts, None if texts else float), TextNotation()
        if kind != "duration" and self.strays(kind):
            why = f"was learned as {kind}s, but has {self.where(self.strays(kind)[0])}. Correct it, or empty the cell"
            raise AmbiguousColumnError(self.name, why)
        if kind == "number":
            mark = self.decimal_mark(usual.decimal)
            return self._numbers(mark or "."), TextNotation(decimal=mark)
        if kind == "date":
            dayfirst = self._dayfirst(usual.dayfirst)
            return self.dates(dayfirst), TextNotation(dayfirst=dayfirst)
        values = {cell: cell for cell in self.stated}
        for text in [cell for cell in values if isinstance(cell, str) and kind != "duration"]:
            values[text] = pd.Timestamp(f"2000-01-01 {text}").time() if kind == "time" else text.lower() == "true"
        return self.mapped(values), TextNotation()

    def decimal_mark(self, usual: str | None) -> str | None:
        """The decimal mark that the numbers show, or else the usual one. None if it makes no difference.

        That the point is likely is not enough for `1.200 kg`, or for `1.200` beside `950`.
        """
        quantities, marks = self.quantities, self.decimal_marks
        if not marks:
            cells = [next(text for text in quantities if mark not in quantities[text].readings) for mark in ",."]
            raise self.ambiguous(cells, "with different decimal marks. Write them one way")
        unclear = [text for text, quantity in quantities.items() if quantity.is_ambiguous]
        if len(marks) == 1 or not unclear:
            return marks[0] if len(marks) == 1 else None
        pointed = [text for text in unclear if "." in text]
        whole = [text for text in quantities if "." not in text and text != "0"][:1] if pointed else []
        looks_grouped = any(self.unit not in ("", "%") or (whole and text.endswith("0")) for text in pointed)
        if not usual or (usual == LIKELY_POINT and looks_grouped):
            why = f"whose mark could be decimal or separate thousands. {self.option_advice} decimal='.' or decimal=','"
            raise self.ambiguous([*whole, (pointed or unclear)[0]], why)
        return usual[-1]

    def _numbers(self, mark: str) -> pd.Series:
        if len(self.units) > 1:
            why = "in different units. Convert them, or name the column in categorical="
            raise self.ambiguous(list(self.units.values())[-2:], why)
        numbers = {cell: self.quantities[cell].value(mark) if isinstance(cell, str) else cell for cell in self.stated}
        if not numbers or not all(isinstance(number, int) for number in numbers.values()):
            return self.mapped(numbers, float)
        return self.mapped(numbers, "Int64" if max(map(abs, numbers.values())) > 2**53 else None)

    def _dayfirst(self, given: bool | None) -> bool | None:
        """Whether the dates have their day first. None if it makes no difference."""
        dates = filter(None, (DATE.fullmatch(cell) for cell in self.stated if isinstance(cell, str)))
        pairs = {date[0]: (int(date["a"]), int(date["b"])) for date in dates if date["a"]}
        shown = {a > 12: text for text, (a, b) in pairs.items() if max(a, b) > 12}  # An example of each order.
        dayfirst = next(iter(shown), None) if given is None else given
        unclear = [text for text, (a, b) in pairs.items() if a != b]
        if dayfirst is None and unclear:
            why = f"where the day or the month could come first. {self.option_advice} dayfirst=True or dayfirst=False"
            raise self.ambiguous(unclear[:1], why)
        if (not dayfirst) in shown:
            why = f"but is read with the {'day' if dayfirst else 'month'} first. Write its dates one way"
            raise self.ambiguous([shown[not dayfirst]], why)
        return dayfirst

    def dates(self, dayfirst: bool | None) -> pd.Series:
        moments = {}
        for cell in self.stated:
            date = DATE.fullmatch(cell) if isinstance(cell, str) else None
            try:
                moments[cell] = pd.Timestamp(clear_date(date, dayfirst) if date else cell)
            except ValueError:
                raise self.ambiguous([cell], "which is not a real date. Correct it, or empty the cell") from None
        zoned = {moment.tz is not None: cell for cell, moment in moments.items()}
        if len(zoned) > 1:
            raise self.ambiguous(list(zoned.values()), "with and without a time zone. Write them one way")
        ticks = {cell: (one.ceil("us") if one.nanosecond else one).as_unit("us").asm8 for cell, one in moments.items()}
        return pd.Series(self.mapped(ticks, "datetime64[us]").dt.tz_localize("UTC" if True in zoned else None))

    def respellings(self) -> tuple[dict[str, str], list[str]]:
        """Each stray spelling with the one that is plainly meant; and any two where that is not plain.

        Only a few categories are compared: among surnames or addresses, a second spelling changes no model.
        """
        most = min(MOST_LABELS, max(FEW, len(self.places) // 2))
        alike: dict[str, list[str]] = {}
        cells = self.cells if len(self.distinct) <= 4 * most else []
        for text in sorted({cell for cell in cells if isinstance(cell, str) and cell not in EMPTY}):
            alike.setdefault(loosely(text), []).append(text)
        meant, unclear = {}, []
        for word, spellings in alike.items():
            if len(spellings) == 1 or len(alike) > most:
                continue
            rows = self.counts
            usual, *others = sorted(spellings, key=lambda text: (-rows[text], len(text)))
            lead = 10 if len(set(word)) <= 2 and word != "no" else 1  # In codes such as Aa and aa, case may matter.
            if rows[usual] > lead * rows[others[0]] or all(text.split() == usual.split() for text in others):
                meant.update(dict.fromkeys(others, usual))
            elif rows[others[0]] >= 0.02 * len(self.places):
                unclear = [usual, others[0]]
        return meant, unclear


def heading_sign(column: Sequence[Any]) -> int:
    """1 if a column's first cell is a word above numbers, as a heading is; -1 if it is like those below; else 0."""
    first, *rest = (str(cell).strip() for cell in column)
    below = {text for text in rest if not is_mark(text)}
    if is_mark(first) or first in below:
        return -(first in below)
    are_figures = [bool(quantity_in(text) or DATE.fullmatch(text) or CLOCK.fullmatch(text)) for text in [first, *below]]
    return 0 if 2 * sum(are_figures[1:]) <= len(below) else -1 if are_figures[0] else 1


def starts_with_header(df: pd.DataFrame) -> bool:
    """Whether a table's first row is one more header: it has words above numbers, and nothing like the other rows."""
    words = 0
    for _, column in df.items() if len(df) else ():
        is_typed = column.dtype.kind in "iufb" and pd.notna(column.array[0])
        if is_typed or (sign := heading_sign(column.array[:50].tolist())) < 0:
            return False
        words += sign
    return words * len(df) > 7  # One word above a few numbers may be a typo.
