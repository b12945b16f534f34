"""Text as a table: its separator, its cells, its header, and the lines that are not part of it."""

from __future__ import annotations

import csv
import io
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, islice, zip_longest
from typing import Any

import pandas as pd

from ..core.messages import warn
from .columns import plain
from .spellings import DATE, NO_VALUE, is_mark, quantity_in
from .text import LIKELY_POINT, SAMPLE, heading_sign

SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}  # By name; any other single character stands for itself.
NO_NUMBER = ["", "?", "NaN", *NO_VALUE, *map(str.upper, NO_VALUE)]
FOOTER = re.compile(r"(grand |sub)?totals?:?|sum:?|(source|notes?):.*|```", re.I)
RULER = re.compile(r"[:+]?[-=]{2}[-=:+ ]*|:-:?|-:")  # Drawn by Markdown and by database shells.
FORMULA = re.compile(r"(?![-+][$€£¥]?([\d., ]*([eE][-+]?\d+)?%?|inf)\Z)'*\s*[-+=@].", re.S)  # Not -5, nor a lone sign.


def guarded(cell: Any) -> Any:
    """An apostrophe in front keeps a spreadsheet from running a text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguarded(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and FORMULA.match(cell, 1) else cell


def cleaned(cell: Any) -> Any:
    """A cell without the spaces around it, or the apostrophe that keeps a spreadsheet from running it."""
    return unguarded(unicodedata.normalize("NFC", cell).strip()) if isinstance(cell, str) else cell


def header_place(top: list[list[Any]], headless: bool = False) -> int:
    """The first row that is not a title: one that leaves most cells and the last empty, or some and stands apart."""
    filled = [len(row) - row.count("") for row in top]
    if not any(filled):
        raise ValueError("The file is empty")
    usual = statistics.median_high(filter(None, filled))
    for i, count in enumerate(filled):
        apart = not any(filled[i + 1 : i + 2]) or len(top[i]) < usual - 1
        sparse = not headless and (count == 1 or 2 * count <= usual) and not any(top[i][usual - 1 :][-1:])
        if count and (count >= usual or not (apart or sparse)):
            return i
    return filled.index(max(filled))


def has_orange_notes(rows: list[list[Any]]) -> bool:
    """Whether the first two rows are those under an Orange table's names: each column's type, and its role."""
    if len(rows) < 2 or not set(rows[1]) <= {"", "class", "c", "meta", "m", "ignore", "i", "weight", "w"}:
        return False
    kinds = [re.fullmatch(r"[dcst]|discrete|continuous|string|time", str(cell)) for cell in rows[0]]
    return any(kinds) and ("class" in rows[1] or (all(kinds) and not any(rows[1])))


def looks_like_data(first: list[Any], below: list[list[Any]]) -> bool:
    """Whether a first row is no header: it has no word above numbers, and half of its cells are like those below."""
    rows = [first, *(row for row in below[:100] if row != first)]  # A header may recur.
    signs = list(map(heading_sign, zip_longest(*rows, fillvalue="")))
    numbers = [int(name) for name in map(str, first) if name.isdecimal()]
    counts_up = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))  # 2019, 2020.
    alike = signs.count(-1) - counts_up * len(numbers)
    return len(first) > 1 and 1 not in signs and 2 * alike >= len(first) - first.count("")


def column_names(header: Sequence[Any], cells: pd.DataFrame, line: Callable[[int], int]) -> dict[int, str]:
    """Each column's name by its place, without the columns that are empty."""
    names: dict[int, str] = {}
    for place, (_, column) in enumerate(cells.items()):
        if place < len(header) and header[place] != "":
            names[place] = " ".join(str(plain(header[place])).splitlines())
            continue
        used = column.index[column.notna() & (column != "")]
        if len(used) and place >= len(header):
            raise ValueError(
                f"Line {line(used[0])} has more cells than the {len(header)} of the header. Give every "
                "column a name, and put quotation marks around values that contain the separator"
            )
        if len(used):
            names[place] = f"Unnamed: {len(names)}"
    repeated = [name for name, count in Counter(names.values()).items() if count > 1]
    if repeated:
        raise ValueError(f"Two columns are named {repeated[0]!r}; rename or drop one")
    return names


def data_rows(
    cells: pd.DataFrame, header: Sequence[Any], is_drawn: bool, every_row: bool, line: Callable[[int], int]
) -> pd.DataFrame:
    """The rows but for repeated headers and a drawn table's rulers; and, unless `every_row`, blanks and a total."""

    def where(test: Callable[[Any, Any], bool]) -> pd.Index:
        """The rows in which every cell, with its column's name, passes a test."""
        rows = cells
        for place, name in zip(cells.columns, [*header, *[""] * cells.shape[1]]):
            if len(rows) and rows[place].dtype.kind in "if":
                rows = rows[rows[place].isna() & test("", name)]
            elif len(rows):
                rows = rows[rows[place].isin([cell for cell in rows[place].unique() if test(cell, name)])]
        return rows.index

    blank = where(lambda cell, name: cell == "")
    dashes = where(lambda cell, name: cell == "" or bool(RULER.fullmatch(str(cell)))).difference(blank)
    missing = [row for row in dashes if not is_drawn or (row and "--" in cells.loc[row].tolist())]
    left_out = dashes.drop(missing).union(where(lambda cell, name: cell == name).difference(blank))
    cells = cells.drop(left_out if every_row else left_out.union(blank))
    if missing:
        cells.loc[missing] = None
    for row, last in () if every_row else cells.tail(3).iterrows():
        label, *rest = [str(cell) for cell in last.dropna() if cell != ""] or [""]
        are_figures = all(is_mark(cell) or quantity_in(cell) for cell in rest)
        if FOOTER.fullmatch(label) and are_figures and (cells == label).to_numpy().sum() == 1:
            warn(f"Left out line {line(int(str(row)))}, which starts with {label!r} and is not a row of data")
            cells = cells.drop(index=row)
    return cells


def decoded(data: bytes, encoding: str | None) -> str:
    """The text, in UTF-8 unless another encoding is named."""
    try:
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(
            f"This is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8; or name the encoding= that it was saved "
            "in, which depends on its language: cp1252 (Western European), cp1250 (Central European), cp1251 "
            "(Cyrillic), gbk (Chinese), cp932 (Japanese), cp949 (Korean), or utf-16 (Excel's Unicode Text)"
        )
    return text


class Delimited:
    """A text file's cells. `top` is the first rows, and `body` parses everything below some of them."""

    formats: tuple[str, ...] = ()  # Only a worksheet's numbers have any.

    def __init__(self, text: str, separator: str | None, utf8: bytes = b"") -> None:
        self.data = utf8.removeprefix("\ufeff".encode()) or text.encode()
        self.separator = SEPARATORS.get(separator, separator) if separator else _likeliest_separator(text)
        if len(self.separator) != 1 or self.separator in '"\r\n':
            raise ValueError(f"separator= takes one character, 'tab' or 'space', not {separator!r}")
        self.is_drawn = self.separator in " |"
        if self.separator == " " or (separator is None and self.separator == "\t" and self._has_tab_stops()):
            # Columns that are lined up by eye: a run of blanks is one separator, so no cell can be empty.
            blanks = " \t" if self.separator == " " else "\t"
            runs = rf'("[^"\n]*")|(?<![^\r\n])[{blanks}]+|[{blanks}]+(?![^\r\n])|([{blanks}]+)'
            self.data = re.sub(runs, lambda run: "\t" if run[2] else run[1] or "", text).encode()
            self.separator = "\t"
        self.top = self._top()

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line that it starts on."""
        lines = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        reader, line = csv.reader(lines, delimiter=self.separator, skipinitialspace=True), 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error:
            raise ValueError(f"Line {line} starts an enormous cell; is a quotation mark left open?") from None

    def _top(self) -> list[list[str]]:
        clean = cache(cleaned)
        return [list(map(clean, row)) for _, row in islice(self._records(), SAMPLE)]

    def _has_tab_stops(self) -> bool:
        """Whether there is a hole in the header; or the lines are ragged, and yet all fill as many cells as it does."""
        top = self._top()
        rows = [row for row in top[header_place(top) :] if any(row)]
        shapes = {tuple(place for place, cell in enumerate(row) if cell) for row in rows}
        are_ragged = len(set(map(len, rows))) > 1 and len(set(map(len, shapes))) == 1
        return len(shapes) > 1 and (are_ragged or "\t\t" in "\t".join(rows[0]).strip())

    def _body_records(self, start: int) -> Iterator[tuple[int, list[str]]]:
        """The records that pandas takes as rows."""
        return (record for record in islice(self._records(), start, None) if len(record[1]) > 1 or any(record[1]))

    def line(self, start: int, row: int) -> int:
        """The line of one of the rows of `body(start)`."""
        return next(islice(self._body_records(start), row, None), (0, []))[0]

    def body(self, start: int, decimal: str | None = None) -> pd.DataFrame:
        """Columns of text. Given a `decimal` mark, pandas converts those of many different plain numbers."""
        width = max(map(len, self.top[max(0, start - 1) :]))
        numbers = _plain_numbers(self.top[start:], decimal[-1]) if decimal else {}
        options: dict[str, Any] = {
            "dtype": {place: float if place in numbers else object for place in range(width)},
            "na_values": dict.fromkeys(numbers, NO_NUMBER),
            "keep_default_na": False,
            "decimal": (decimal or ".")[-1],
            "skipinitialspace": f'{self.separator} "'.encode() in self.data[:100_000],
        }
        data = self._without_bare_na() if decimal and self.data.startswith(b'"') else self.data
        try:
            cells = pd.read_csv(io.BytesIO(data), sep=self.separator, names=range(width), skiprows=start, **options)
        except pd.errors.ParserError as error:
            self._refuse_stray_quotes(start)
            line = next((line for line, row in self._records() if len(row) > width), None)
            raise ValueError(f"Line {line} has more cells than the header" if line else str(error)) from None
        except ValueError:  # Further down, something is not a plain number.
            if not numbers:
                raise
            return self.body(start)
        for place in filter(numbers.get, numbers):
            is_whole = cells[place] == cells[place].round()
            may_be_grouped = decimal == LIKELY_POINT and is_whole.sum() < cells[place].count()  # 1.200 may be 1200.
            if may_be_grouped or cells[place].abs().max() >= 2**53:  # From there on, digits are lost.
                return self.body(start)
            cells[place] = cells[place].astype("int64" if is_whole.all() else float)
        if b'"' in self.data:
            texts = [cell for place in cells.columns if place not in numbers for cell in cells[place].unique()]
            if re.search("[\r\n]", "".join([*texts, *map("".join, self.top[:start])])):
                self._refuse_stray_quotes(start)
        return pd.DataFrame(cells)

    def refuse_short_rows(self, start: int, cells: pd.DataFrame, last: int) -> None:
        """Refuse a row that does not reach the `last` column, which pandas pads: nothing says which cell it lost."""
        width = last + 1 + (self.separator == "|" and self.top[max(0, start - 1)][-1] == "")  # Markdown closes a row.
        padded = set(cells.index[cells[last].isna() | (cells[last] == "")])
        unquoted = b"".join(self.data.split(b'"')[::2]) if padded else b""
        above = sum(len(row) - 1 for row in self.top[:start] if row)
        if not padded or (
            cells.shape[1] == width and unquoted.count(self.separator.encode()) == above + len(cells) * last
        ):
            return
        for row, (line, record) in enumerate(self._body_records(start)):
            if row in padded and 0 < len(record) < width and any(record):
                raise ValueError(
                    f"Line {line} has {len(record)} cells, and the table has {width} columns. Write ? for a missing "
                    "value, put quotation marks around a value that holds the separator, or name the separator="
                )

    def _without_bare_na(self) -> bytes:
        """The data with ? for each NA that has no quotation marks. R, which quotes all text, writes a gap so."""
        ends = re.escape(self.separator.encode()) + rb"\r\n"
        *pieces, last = re.split(rb"NA(?<=[%s]NA)(?![^%s])" % (ends, ends), self.data)
        quotes = accumulate(piece.count(b'"') for piece in pieces)
        return b"".join(piece + (b"NA" if count % 2 else b"?") for piece, count in zip(pieces, quotes)) + last

    def _refuse_stray_quotes(self, start: int) -> None:
        """Refuse a quoted cell that holds whole rows of the table. It may hold other line breaks."""
        text = "\n".join(["", *re.split(r"\r\n?|\n", self.data.decode()), ""])
        ends, usual = self.separator + "\n", len(self.top[max(0, start - 1)]) - 1
        for quoted in re.finditer(rf'(?<=[{re.escape(ends)}]) *"([^"]*(?:""[^"]*)*)("?) *', text):
            if "\n" not in (cell := quoted[1]):
                continue
            lines = text[text.rfind("\n", 0, quoted.start()) + 1 : text.find("\n", quoted.end())].split("\n")
            rows = [line.count(self.separator) == usual for line in lines if line.strip()]
            is_ditto = cell[0] in ends and cell[-1] in ends + " "
            holds_rows = (is_ditto or len(rows) > 3) and usual and sum(rows) >= 0.75 * len(rows)
            if holds_rows or not (quoted[2] and text[quoted.end()] in ends):
                raise ValueError(
                    f"A quotation mark is left open on line {text.count(chr(10), 0, quoted.start())}, and swallows the "
                    'rows after it. Remove it, or write it as "" inside a quoted cell'
                )


def _likeliest_separator(text: str) -> str:
    """The one that cuts the most lines into as many cells. Single spaces in two columns may be in names: `Ann Lee`."""
    lines = re.findall(r"[^\r\n]*\S[^\r\n]*", re.sub(r'"[^"\n]*"', "x", text[:200_000])) or [""]

    def even_lines(separator: str) -> int:
        return max(Counter(line.count(separator) for line in lines if separator in line).values(), default=0)

    best, words = max("\t;|,", key=even_lines), [len(line.split()) for line in lines]  # Cells often hold commas.
    pairs = [re.fullmatch(r"-?[\d.]+ (\S+) ?", line) for line in lines[1:]]  # A number, and a word that is no unit.
    are_pairs = all(pairs) and len({pair and pair[1] for pair in pairs}) > 1
    are_columns = 2 * sum("  " in line.strip() for line in lines) >= len(lines) or words[0] > 2 or are_pairs
    are_even = words[0] > 1 and words.count(words[-1]) >= 0.75 * len(words) and not DATE.fullmatch(lines[-1])
    return " " if are_columns and are_even and 4 * even_lines(best) < len(lines) else best


def _plain_numbers(sample: list[list[str]], mark: str) -> dict[Any, bool]:
    """The columns whose cells mostly differ and can only be numbers with this mark; and whether they are whole."""
    found = {}
    for place, cells in enumerate(zip_longest(*sample, fillvalue="")):
        texts = set(cells).difference(NO_NUMBER)
        plain = (re.fullmatch(rf"-?(0|[1-9]\d*)([{mark}]\d+)?([eE][-+]?\d+)?", text) for text in texts)
        if 2 * len(texts) > SAMPLE and all(plain):
            whole = all(text.lstrip("-").isdigit() for text in texts)
            if whole or any(re.search(rf"[{mark}](?!\d{{3}}$)|(^-?0|\d{{4}})[{mark}]", text) for text in texts):
                found[place] = whole
    return found
