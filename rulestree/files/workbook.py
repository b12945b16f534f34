"""A worksheet's cells, with the types that the workbook gives them."""

from __future__ import annotations

import io
from typing import Any

import pandas as pd

from ..core.messages import extra, listed, not_found, warn
from .layout import SAMPLE, cleaned


class Worksheet:
    """`top` is the first rows, and `body` everything below some of them."""

    decimal, marks = None, frozenset[str]()  # Its numbers have no decimal mark.

    def __init__(self, data: bytes, name: str | None) -> None:
        openpyxl = extra("openpyxl", "excel")
        try:
            book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
        except Exception as error:  # A damaged workbook can fail in any of several libraries.
            raise ValueError(f"This is not a readable .xlsx workbook ({error})") from None
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        if name is not None and name not in sheets:
            raise not_found("sheet", name, sheets)
        self.sheet = sheets[name or _sheet_with_the_table(sheets)]
        self.top = [list(map(cleaned, row)) for row in self._rows(max_row=min(SAMPLE, self.sheet.max_row))]

    def _rows(self, **bounds: int) -> list[list[Any]]:
        """An error such as #DIV/0! is an empty cell."""
        rows = self.sheet.iter_rows(**bounds)
        return [["" if cell.value is None or cell.data_type == "e" else cell.value for cell in row] for row in rows]

    def line(self, start: int, row: int) -> int:
        return start + row + 1

    def body(self, start: int, quick: bool) -> pd.DataFrame:
        rows = self._rows(min_row=start + 1)
        while rows and set(rows[-1]) == {""}:  # Cells with nothing but a format.
            rows.pop()
        cells = pd.DataFrame(rows, columns=range(self.sheet.max_column), dtype=object)
        for merged in self.sheet.merged_cells.ranges:
            first, left = merged.min_row - start - 1, merged.min_col - 1
            if 0 <= first < len(cells) and (merged.max_row > merged.min_row or merged.max_col - left < cells.shape[1]):
                cells.iloc[first : merged.max_row - start, left : merged.max_col] = rows[first][left]
        cells.attrs["formats"] = [cell.number_format for cell in self.sheet[start + 1]]
        return cells


def _sheet_with_the_table(sheets: dict[str, Any]) -> str:
    """The first that has two rows of several cells, unless it may be a cover page."""
    shapes = {}
    for name, sheet in sheets.items():
        widths = [
            len(row) - row.count(None) for row in sheet.iter_rows(max_row=min(SAMPLE, sheet.max_row), values_only=True)
        ]
        if any(widths) and sheet.sheet_state == "visible":
            shapes[name] = (sum(width > 1 for width in widths), max(widths))
    first, *others = [name for name, (rows, _) in shapes.items() if rows > 1] or list(shapes or sheets)
    if others and shapes:
        rows, columns = shapes[first]
        if columns <= 2 and any(shapes[name][0] > rows and shapes[name][1] > columns for name in others):
            raise ValueError(f"Which sheet holds the table: {listed(list(map(repr, shapes)), 20, 'or')}? Pass sheet=")
        warn(f"Read the sheet {first!r}, the first of {len(others) + 1} with a table. For another, pass sheet=")
    return first
