"""From a path, an open file or pasted text to its cells, in any format. An open file is never taken for a path."""

from __future__ import annotations

import importlib
import io
import os
import re
import sys
import textwrap
from collections import Counter
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias

import pandas as pd

from ..core.messages import extra, listed, not_found, warn
from ..core.writing import FilePath
from .delimited import Delimited, cleaned, decoded, header_place
from .prepare import MAX_CELLS, MAX_ROWS
from .text import SAMPLE

Input: TypeAlias = FilePath | IO[Any]

MAX_BYTES = 1_000_000_000
MOST_EMPTY = 1_000_000  # Cells, in a worksheet that is nearly all empty.
PARQUET = (".parquet", ".pq")
COMPRESSED = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}  # The module that opens each.
OTHER_FORMATS = {  # What each is, and what to do with it.
    ".dta": "a Stata file; read it with pandas.read_stata",
    ".sav": "an SPSS file; read it with pandas.read_spss",
    ".sas7bdat": "a SAS file; read it with pandas.read_sas",
    ".json": "JSON; read it with pandas.read_json",
    ".zip": "a zip archive; unpack it",
    **dict.fromkeys((".xls", ".ods", ".numbers", ".rds", ".feather"), "another format; save it as .csv or .xlsx"),
}
# ARFF: a line's words, the types that `liac-arff` knows, and the parts of a Java date format.
TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{},]|[^\s{},%]+""")
TYPES = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "string"}
ISO_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"
DATE_FIELDS = {"yyyy": "%Y", "MMM": "%b", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%f"}
# LaTeX: the start of a table, the commands that only draw it, and the signs that cells hold.
GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"  # Braces, with up to two more levels inside.
BEGIN = re.compile(rf"\\begin\{{(?:tabular[x*]\}}{GROUP}|(?:tabular|array|longtable)\}})(?:\[\w\])?\s*{GROUP}")
LAYOUT = re.compile(rf"\\(hline|(top|mid|bottom)rule|(cline|cmidrule|rowcolor|cellcolor)(\(\w+\))?{GROUP})")
SIGNS = {"<=": "leq?", ">=": "geq?", "<": "lt|textless", ">": "gt|textgreater", "...": "l?dots", "×": "times"}


def label_of(source: Input) -> str:
    """What messages call the input."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else "the pasted table" if "\n" in str(source) else os.fspath(source)
    if not hasattr(source, "read"):
        raise TypeError(f"Expected a file's name, an open file or a table as text, not a {type(source).__name__}")
    return str(getattr(source, "name", None) or "the open file")


def opened(
    source: Input, encoding: str | None, sheet: str | None, separator: str | None
) -> Delimited | Worksheet | pd.DataFrame:
    """The table, if its format gives the types; or else its cells. The content says what the format is."""
    suffixes = [suffix.lower() for suffix in PurePath(label_of(source)).suffixes]
    packing = suffixes.pop() if suffixes and suffixes[-1] in COMPRESSED else ""
    suffix = suffixes[-1] if suffixes else ""
    if suffix in OTHER_FORMATS:
        raise ValueError(f"This is {OTHER_FORMATS[suffix]}")
    if isinstance(source, str) and (source == "-" or "\n" in source):
        source = sys.stdin.buffer if source == "-" else io.StringIO(textwrap.dedent(source).lstrip("\r\n"))
    if not isinstance(source, str | os.PathLike):
        data = _content(source, packing)
    elif dataset := parquet_dataset(path := Path(source).expanduser()):
        if is_too_large(dataset):
            raise ValueError("The table is too large for memory; open it with ibis.read_parquet, and learn from that")
        return _without_index(dataset.to_table())
    else:
        with path.open("rb") as file:
            data = _content(file, packing)
    if isinstance(data, str):
        data, encoding = data.encode(), None
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return _without_index(extra("pyarrow.parquet", "parquet").read_table(io.BytesIO(data)))
    if data.startswith(b"PK\x03\x04") or suffix in (".xlsx", ".xlsm"):
        return Worksheet(data, sheet)
    text = decoded(data, encoding)
    if suffix == ".arff" or re.search(r"(?im)^\s*@attribute\s", text[:20_000]):
        return _read_arff(text)
    if not separator and _is_latex(text):
        return Delimited(_tab_separated(text), "tab")
    return Delimited(text, separator, utf8=b"" if encoding else data)


def _content(file: IO[Any], packing: str) -> bytes | str:
    """All of an open file, unpacked if it has such a suffix."""
    try:
        unpacked = importlib.import_module(COMPRESSED[packing]).open(file) if packing else file
        data: bytes | str = unpacked.read(MAX_BYTES + 1)
    except Exception as error:  # Each module has errors of its own.
        raise ValueError(f"This file cannot be {'unpacked' if packing else 'read'} ({error})") from None
    if len(data) > MAX_BYTES:
        raise ValueError(f"The file is over the limit of {MAX_BYTES:,} bytes")
    return data


def parquet_dataset(path: Path) -> Any:
    """A Parquet file or folder as one Arrow dataset, where folders like `year=2024` are a column. Otherwise None."""
    files = [file for file in sorted(path.rglob("*")) or [path] if file.suffix.lower() in PARQUET and file.is_file()]
    if path.is_dir() and not files:
        raise ValueError("This is a directory with no Parquet files in it")
    options = {"partitioning": "hive", "partition_base_dir": str(path)} if path.is_dir() else {}
    return extra("pyarrow.dataset", "parquet").dataset(list(map(str, files)), **options) if files else None


def is_too_large(dataset: Any) -> bool:
    """Whether a Parquet table is too large for memory, going by the files' footers alone."""
    rows, size = dataset.count_rows(), sum(Path(file).stat().st_size for file in dataset.files)
    return bool(size > MAX_BYTES or rows > MAX_ROWS or rows * len(dataset.schema) > MAX_CELLS)


def _without_index(table: Any) -> pd.DataFrame:
    df = pd.DataFrame(table.to_pandas())
    return df.reset_index(drop=not any(df.index.names))


class Worksheet:
    """A worksheet's cells. `top` is the first rows, and `body` everything below some of them."""

    separator, is_drawn = "", False

    def __init__(self, data: bytes, name: str | None) -> None:
        book = _workbook(data, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        unfilled = {title: _drop_empty_cells(sheet) for title, sheet in sheets.items()}
        if name is not None and name not in sheets:
            raise not_found("sheet", name, sheets)
        self.sheet = sheets[name or _sheet_with_the_table(sheets)]
        if self.sheet.max_row * self.sheet.max_column > max(MOST_EMPTY, 50 * len(self.sheet._cells)):
            raise ValueError(f"The sheet reaches over {self.sheet.dimensions}, but is nearly empty; clear far cells")
        self.top = [list(map(cleaned, row)) for row in self._rows(max_row=min(SAMPLE, self.sheet.max_row))]
        formulas = _workbook(data, data_only=False)[self.sheet.title] if unfilled[self.sheet.title] else None
        for row, column in unfilled[self.sheet.title]:  # Only a spreadsheet program works a formula out.
            if formulas and (cell := formulas.cell(row, column)).data_type == "f":
                name = dict(enumerate(self.top[header_place(self.top)], 1)).get(column) or cell.column_letter
                raise ValueError(
                    f"Column {name!r} has a formula with no stored value, in {cell.coordinate}. "
                    "Open the workbook in a spreadsheet program, and save it"
                )

    def _rows(self, **bounds: int) -> list[list[Any]]:
        """The cells' values. An error such as #DIV/0! is an empty cell."""
        rows = self.sheet.iter_rows(**bounds)
        return [["" if cell.value is None or cell.data_type == "e" else cell.value for cell in row] for row in rows]

    def line(self, start: int, row: int) -> int:
        return start + row + 1

    def body(self, start: int, decimal: str | None = None) -> pd.DataFrame:
        rows = self._rows(min_row=start + 1)
        cells = pd.DataFrame(rows, columns=range(self.sheet.max_column), dtype=object)
        for merged in self.sheet.merged_cells.ranges:
            first, left = merged.min_row - start - 1, merged.min_col - 1
            if 0 <= first < len(cells) and (merged.max_row > merged.min_row or merged.max_col - left < cells.shape[1]):
                cells.iloc[first : merged.max_row - start, left : merged.max_col] = rows[first][left]
        self.formats = tuple(cell.number_format for cell in self.sheet[start + 1])
        return cells


def _workbook(data: bytes, data_only: bool) -> Any:
    openpyxl = extra("openpyxl", "excel")
    try:
        return openpyxl.load_workbook(io.BytesIO(data), data_only=data_only)
    except Exception as error:  # A damaged workbook can fail in any of several libraries.
        raise ValueError(f"This is not a readable .xlsx workbook ({error})") from None


def _drop_empty_cells(sheet: Any) -> list[tuple[int, int]]:
    """The places of the cells with no value, not even an empty text. They are dropped, so that the sheet ends sooner.

    openpyxl has no public way to list only the cells that a sheet stores.
    """
    empty = {place: cell for place, cell in sheet._cells.items() if cell.value is None}
    for place in empty:
        del sheet._cells[place]
    return [place for place, cell in empty.items() if cell.data_type == "n"]


def _sheet_with_the_table(sheets: dict[str, Any]) -> str:
    """The name of the first visible sheet that has several cells in each of two rows."""
    rows = {name: Counter(row for row, _ in sheet._cells) for name, sheet in sheets.items()}
    tables = [name for name in sheets if sum(cells > 1 for cells in rows[name].values()) > 1]
    visible = [name for name in tables or filter(rows.get, sheets) if sheets[name].sheet_state == "visible"]
    if len(visible) > 1:
        names = list(map(repr, visible))
        warn(f"Read the sheet {names[0]}, the first of {listed(names)}. For another, pass sheet=")
    return (visible or list(sheets))[0]


def _read_arff(text: str) -> pd.DataFrame:
    """The table, with the types that its attributes declare."""
    arff = extra("arff", "arff")
    text, date_formats = _simpler_arff(text)
    try:
        content = arff.loads(text)
    except arff.ArffException as error:
        raise ValueError(f"This ARFF file cannot be read: {error}") from None
    df = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    for (name, kind), date_format in zip(content["attributes"], date_formats):
        if date_format:
            df[name] = _arff_dates(df[name], date_format)
        elif kind != "STRING":
            df[name] = df[name].astype(pd.CategoricalDtype(kind) if isinstance(kind, list) else float)
    return df


def _simpler_arff(text: str) -> tuple[str, list[str]]:
    """The text as `liac-arff` takes it; and each attribute's date format, which is empty unless it is a date."""
    lines, date_formats = [], []
    for number, line in enumerate(text.splitlines(), start=1):
        tokens = [token for token in TOKEN.findall(line) if token[0] != "%"]
        if len(tokens) > 2 and tokens[0].lower() == "@attribute":
            kind = tokens[2].lower().partition("[")[0]
            if kind == "relational":
                raise ValueError(f"Line {number} declares a relational attribute, which cannot be one column")
            date_format = tokens[3].strip("'\"") if tokens[3:] else ISO_FORMAT
            date_formats.append(date_format if kind == "date" else "")
            tokens[2:] = [TYPES.get(kind) or "".join(tokens[2:])]  # Weka passes over what follows, such as a range.
        elif "{" in tokens[1:] and tokens[0][0] != "@":
            raise ValueError(f"Line {number} ends in an instance weight; put the weights in an attribute of their own")
        elif tokens and tokens[0][0] not in "@{" and "," not in tokens:  # Blanks separate values as commas do.
            tokens = [",".join(tokens)]
        lines.append(" ".join(tokens))
    if not date_formats:
        raise ValueError("This is not ARFF: it has no @attribute line. If it is CSV, name it .csv")
    return "\n".join(lines), date_formats


def _arff_dates(cells: pd.Series, java_format: str) -> pd.Series:
    pattern = re.sub(r"'(.*?)'|([A-Za-z])\2*", lambda part: part[1] or DATE_FIELDS.get(part[0], "%?"), java_format)
    try:
        return pd.to_datetime(cells, format=pattern)
    except ValueError:
        raise ValueError(f"The date attribute {cells.name!r} cannot be read in the format {java_format}") from None


def _is_latex(text: str) -> bool:
    """Whether the text has a `tabular`, or starts with the rows of one."""
    if re.search(r"\x08egin\{(tabular|array)", text[:10_000]):
        raise ValueError('Python has turned the \\b of \\begin into a backspace. Write the string as r"""..."""')
    return bool(re.search(rf"(?m)^[^,;\t\n]*?{BEGIN.pattern}|\A\s*(\\\w+\s*)?.*&.*\\\\", text[:10_000]))


def _tab_separated(text: str) -> str:
    """The first `tabular` as plain cells with tabs between them. Each row stays on the line where it starts."""
    text = re.sub(r"(?<!\\)%.*", "", text)
    begin = BEGIN.search(text)
    start = begin.end() if begin else 0
    body = LAYOUT.sub("", re.split(r"\\end\{", text[start:])[0])
    body = re.sub(rf"\\multicolumn\{{(\d\d?)\}}{GROUP}({GROUP})", lambda cell: cell[2] + "&" * (int(cell[1]) - 1), body)
    lines: list[str] = []
    line = text.count("\n", 0, start)
    for row in re.split(r"\\\\(?:\[[\w.-]+\])?|\\tabularnewline", body):
        if row.strip():
            lines += [""] * (line + row[: -len(row.lstrip())].count("\n") - len(lines))
            lines.append("\t".join(map(_latex_cell, re.split(r"(?<!\\)&", row))))
        line += row.count("\n")
    return "\n".join(lines) + "\n"


def _latex_cell(cell: str) -> str:
    r"""What a cell shows: `\textbf{Age}` is Age, `$\leq 30$` is <=30, and `5\%` is 5%."""
    cell = cell.replace(r"\checkmark", "✓")
    for sign, commands in SIGNS.items():
        cell = re.sub(rf"\\({commands})(?![a-z])\s*", sign, cell)
    cell = re.sub(r"\\(text[a-z]*|math[a-z]*|emph|bf(series)?|it|[()])(?![a-z])|(?<!\\)[${}]", "", cell)
    cell = re.sub(r"\\([%$&#_{}])", r"\1", re.sub(r"~|\\[, ]", " ", cell))
    return '"' + " ".join(cell.split()).replace('"', '""') + '"'
