"""From a delimited file or a worksheet to text cells under their header."""

from __future__ import annotations

import csv
import io
import re
import statistics
import unicodedata
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from ..data.columns import plain
from ..messages import extra, not_found, warn

DELIMITERS = ("\t", ";", ",", "|")
FOOTER = re.compile(r"(grand |sub)?totals?:?|sum:?|(source|notes?):.*|```", re.I)
Lines = list[tuple[int, list[str]]]  # Each row with its line number.


class Grid(NamedTuple):
    cells: pd.DataFrame  # Text, indexed by line number.
    usual_decimal: dict[
        str, str
    ]  # For 1.234 and 1,234: the decimal mark that this kind of file implies, where it does.


def decoded(data: bytes, encoding: str | None) -> str:
    try:
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(
            f"This is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its encoding=, "
            "such as cp1252 or utf-16"
        )
    return unicodedata.normalize("NFC", text)


def delimited(text: str) -> Grid:
    def fit(delimiter: str) -> tuple[int, int]:
        """How many lines this delimiter cuts into the same number of cells, and that number."""
        widths = Counter(
            len(row)
            for row in islice(csv.reader(io.StringIO(text[:200_000], newline=""), delimiter=delimiter), 200)
            if len(row) > 1
        )
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    try:
        delimiter = max(DELIMITERS, key=fit)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise ValueError(f"The file cannot be read as a table ({error}); is a quotation mark left open?") from None
    return Grid(under_header(lines), {",": ","} if delimiter == ";" else {".": "."})


def worksheet(data: bytes, sheet: str | None) -> Grid:
    extra("openpyxl", "excel")
    try:
        sheets = pd.read_excel(
            io.BytesIO(data), None, header=None, dtype=object, keep_default_na=False, engine="openpyxl"
        )
    except Exception as error:  # A damaged workbook can fail in any of several libraries.
        raise ValueError(f"This is not a readable .xlsx workbook ({error})") from None
    filled = [name for name, cells in sheets.items() if cells.size] or list(sheets)
    if sheet is not None and sheet not in sheets:
        raise not_found("sheet", sheet, sheets)
    if sheet is None and len(filled) > 1:
        warn(f"Read the sheet {filled[0]!r}, the first of {len(filled)}. For another, pass sheet=")

    def text(cell: Any) -> str:
        return "" if pd.isna(cell) else unicodedata.normalize("NFC", str(plain(cell))).strip()

    rows = sheets[sheet or filled[0]].to_numpy().tolist()
    return Grid(under_header([(number, list(map(text, row))) for number, row in enumerate(rows, start=1)]), {".": "."})


def under_header(lines: Lines) -> pd.DataFrame:
    """Titles above the header, blank rows and columns, and repeats of the header are left out."""
    filled = [len(row) - row.count("") for _, row in lines]
    if not any(filled):
        raise ValueError("The file is empty")
    usual = statistics.median_high(count for count in filled[:500] if count) if any(filled[:500]) else max(filled)

    def is_title(i: int) -> bool:
        """It fills much less of its row than the table does; or a little less, and stands apart."""
        apart = not any(filled[i + 1 : i + 2]) or len(lines[i][1]) < usual - 1
        return not filled[i] or (filled[i] < usual and (apart or filled[i] == 1 < usual or 2 * filled[i] <= usual))

    first = next((i for i in range(len(lines)) if not is_title(i)), filled.index(max(filled)))
    header = lines[first][1]
    body = {
        number: row for (number, row), count in zip(lines[first + 1 :], filled[first + 1 :]) if count and row != header
    }
    for number in list(body)[-3:]:
        label = next(filter(None, body[number]))
        if FOOTER.fullmatch(label) and sum(label in row for row in body.values()) == 1:
            warn(f"Left out line {number}, which starts with {label!r} and is not a row of data")
            del body[number]
    for number, row in body.items():
        if len(row) != len(header):
            if any("\n" in cell for cell in row):
                raise ValueError(f"A quotation mark is left open in the row that ends on line {number}")
            if any(row[len(header) :]):
                raise ValueError(
                    f"Line {number} has {len(row)} cells, but the header on line {lines[first][0]} has {len(header)}. "
                    "Give every column a name, and put quotation marks around values that contain the separator"
                )
            row[:] = (row + [""] * len(header))[: len(header)]
    cells = pd.DataFrame(list(body.values()), list(body), range(len(header)), dtype=object)
    used = [i for i, name in enumerate(header) if name or (cells[i] != "").any()]
    names = [" ".join(header[i].splitlines()) or f"Unnamed: {place}" for place, i in enumerate(used)]
    if repeated := [
        name for name, count in Counter(names).items() if count > 1 and name not in set(cells.to_numpy().ravel()[:5000])
    ]:
        raise ValueError(f"Two columns are named {repeated[0]!r}; rename or drop one")
    return cells[used].set_axis(names, axis=1)
