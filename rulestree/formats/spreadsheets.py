"""A table of the user's own rows, as CSV or as a workbook. In both, text stays text."""

from __future__ import annotations

import datetime
import io
import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..core.messages import extra
from ..data.columns import plain

LONGEST_CELL, MOST_ROWS = 32_767, 1_048_576  # Excel's limits.
FORMULA = re.compile(r"(?![-+][$€£¥]?([\d., ]*([eE][-+]?\d+)?%?|inf)\Z)'*\s*[-+=@].", re.S)  # Not -5, nor a lone sign.
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def guarded(cell: Any) -> Any:
    """An apostrophe in front keeps a spreadsheet from running a text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguarded(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and FORMULA.match(cell, 1) else cell


def to_csv(df: pd.DataFrame, separator: str = ",", for_a_file: bool = False) -> bytes:
    """A file with accents starts with a byte order mark, without which Excel garbles them."""
    columns = [column if column.dtype.kind != "O" else _guarded(column) for _, column in df.items()]
    table = pd.concat(columns, axis=1).set_axis([guarded(name) for name in df.columns], axis=1)
    # Told that lines end in CR and LF, the writer quotes cells that hold either.
    text = table.to_csv(index=False, sep=separator, lineterminator="\0\r\n").replace("\0\r\n", "\n")
    return text.encode("utf-8-sig" if for_a_file and not text.isascii() else "utf-8")


def _guarded(column: pd.Series) -> pd.Series:
    return pd.Series(list(map(guarded, column.tolist())), column.index, object)


def put_text(cell: Any, text: str) -> None:
    if len(text) > LONGEST_CELL:
        raise ValueError(f"A text is longer than the {LONGEST_CELL:,} characters that an Excel cell holds")
    cell.value = NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)  # The format's own escape.
    cell.data_type, cell.quotePrefix = "s", text[0] in "=+-@"  # Text, even if it looks like a formula.


def to_xlsx(df: pd.DataFrame, formats: Mapping[Hashable, str]) -> bytes:
    """`formats` are Excel's number formats, for any of the columns."""
    if len(df) >= MOST_ROWS:
        raise ValueError(f"A worksheet holds {MOST_ROWS:,} rows; write a .csv file")
    openpyxl = extra("openpyxl", "excel")
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title, sheet.freeze_panes = "Table", "A2"
    for place, (name, column) in enumerate(df.items(), start=1):
        values = [str(name), *map(_for_excel, column.astype(object))]
        for row, value in enumerate(values, start=1):
            cell = sheet.cell(row, place)
            if value and isinstance(value, str):
                put_text(cell, value)
            elif value != "":
                cell.value = value
                if formats.get(name, "General") != "General":
                    cell.number_format = formats[name]
        sheet.cell(1, place).font = openpyxl.styles.Font(bold=True)
        widest = max(len(str(value)) for value in values[:1000])
        sheet.column_dimensions[openpyxl.utils.get_column_letter(place)].width = min(50, widest + 3)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _for_excel(value: Any) -> Any:
    """Text, for what a cell cannot hold: a time zone, a date before 1900, or over 15 digits."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, datetime.datetime) and not value.tzinfo and value.year >= 1900:
        return value if value.time() != datetime.time() else value.date()
    if type(value) in (datetime.date, datetime.time) or isinstance(value, datetime.timedelta):
        return value
    value = plain(value)
    return value if isinstance(value, str) or (np.isfinite(value) and abs(value) < 1e15) else str(value)
