"""A form that someone has filled in, read back from the format that it was written in."""

from __future__ import annotations

import html
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from html.parser import HTMLParser
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from ..core.messages import extra, listed
from ..core.writing import FilePath
from .latex import SPECIAL

Line: TypeAlias = list[Any]  # A table's row; or a paragraph, as a row of one cell.

NODE_LINE = re.compile(r"Node (\d+)(?:, the rows where)?:(.*)", re.S)
CHOSEN_LINE = re.compile(r"Chosen column:(.*)", re.S)
MOST_BYTES, MOST_UNPACKED, MOST_ROWS, MOST_COLUMNS = 5_000_000, 50_000_000, 20_000, 60
PLAIN_LATEX = {written: text for text, written in reversed(SPECIAL.items())}
ESCAPED_LATEX = re.compile("|".join(map(re.escape, sorted(PLAIN_LATEX, key=len, reverse=True))))


class Part(NamedTuple):
    """What a form holds for one node."""

    node: str | None  # As written. None if the form has only one, and does not name it.
    tables: list[pd.DataFrame]
    chosen: list[str]  # What is written after "Chosen column:", if the form asks.


def file_bytes(path: FilePath) -> bytes:
    """What a file holds, if it is not too large."""
    file = Path(path).expanduser()
    if file.stat().st_size > MOST_BYTES:
        raise ValueError(f"A filled sheet is at most {MOST_BYTES:,} bytes, and {file.name} is larger")
    return file.read_bytes()


def lines_in(path: FilePath) -> list[Line]:
    """A file's paragraphs and table rows, in order."""
    suffix = Path(path).suffix.lower()
    if suffix not in READERS:
        raise ValueError(f"A filled sheet's name must end in {listed(list(READERS), word='or')}, not in {suffix!r}")
    data = file_bytes(path)
    try:
        if suffix in (".xlsx", ".docx"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
                    raise ValueError(f"it unpacks to over {MOST_UNPACKED:,} bytes")
        return list(READERS[suffix](data))
    except ImportError:
        raise
    except Exception as error:  # A damaged file can fail in any of several libraries.
        raise ValueError(f"{Path(path).name} is not a readable {suffix} file ({error})") from None


def parts_in(lines: list[Line]) -> list[Part]:
    """Every table that starts with the headings Column and Branch, under the node that is named above it."""
    parts = [Part(None, [], [])]
    rows: list[Line] = []  # Of the table that is being read.
    for line in [*lines, []]:
        cells = ["" if cell is None else str(cell).strip() for cell in line]
        text = " ".join(cells).strip()
        node, chosen = NODE_LINE.fullmatch(text), CHOSEN_LINE.fullmatch(text)
        is_header = ["Column", "Branch"] in (cells[:2], cells[1:3])
        if rows and (node or chosen or is_header or len(line) < 2):
            parts[-1].tables.append(_table(rows))
            rows = []
        if node:
            parts.append(Part(node[2].strip(" _"), [], []))
        elif chosen:
            parts[-1].chosen.append(chosen[1].strip(" _"))
        elif is_header or rows:
            rows.append(cells if is_header else line)
    return [part for part in parts if part.tables]


def _table(rows: list[Line]) -> pd.DataFrame:
    """A frame of the cells that have a heading in the first row."""
    header, *body = rows
    padded = [(row + [None] * len(header))[: len(header)] for row in body]
    return pd.DataFrame(padded, columns=header, dtype=object).loc[:, [bool(name) for name in header]]


def _workbook(data: bytes) -> Iterator[Line]:
    book = extra("openpyxl", "excel").load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets[:10]:
        sheet.reset_dimensions()
        for row in islice(sheet.iter_rows(max_col=MOST_COLUMNS, values_only=True), MOST_ROWS):
            if any(cell is not None for cell in row):
                yield list(row)
        yield []


def _word(data: bytes) -> Iterator[Line]:
    for block in extra("docx", "word").Document(io.BytesIO(data)).iter_inner_content():
        if hasattr(block, "rows"):
            yield from ([cell.text for cell in row.cells] for row in block.rows)
        else:
            yield [block.text]


def _markdown(data: bytes) -> Iterator[Line]:
    """The lines of Markdown, or of plain text, whose ruled tables are drawn with the same bars."""
    for line in map(str.strip, data.decode("utf-8-sig").splitlines()):
        if not re.fullmatch(r"[-+=|: ]*[-=]{3}[-+=|: ]*", line):
            cells = re.findall(r"((?:\\.|[^|\\])*)\|", line[1:]) if line.startswith("|") else [line.lstrip("# ")]
            yield [html.unescape(re.sub(r"\\([^\w\s\"]|_)", r"\1", cell)).strip() for cell in cells]


def _latex(data: bytes) -> Iterator[Line]:
    """The lines of LaTeX, without the commands that lay out a form."""
    for line in data.decode("utf-8-sig").splitlines():
        if line != r"\hline":
            line = re.sub(r"\\shortstack\[.\]\{\\strut (.*?)\\strut\}", lambda head: head[1].replace("\\\\", " "), line)
            line = re.sub(r"^\\(?:sub)*section\*\{(.*)\}$|^\{\\noindent\\raggedright (.*)\\par\}.*", r"\1\2", line)
            line = re.sub(r"\\rule\{0pt\}\{3ex\}|\\hspace\{[^}]*\}|\\\\( \\hline)?$", "", line)
            line = re.sub(r"\\[dt]?frac\{([\d.]+)\}\{([\d.]+)\}", r"\1/\2", line)
            cells = (
                ESCAPED_LATEX.sub(lambda match: PLAIN_LATEX[match[0]], cell) for cell in re.split(r"(?<!\\)&", line)
            )
            yield [re.sub(r"^\$([-\d./]+)\$$", r"\1", cell.strip()) for cell in cells]


class _Page(HTMLParser):
    """Collects the lines of HTML, with each box's value in its place."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = [[""]]
        self.skipping = False  # A choice that was not made.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.skipping = tag == "option" and "selected" not in dict(attrs)
        if tag in ("tr", "p", "h1", "h2", "h3", "table", "script"):
            self.lines.append([] if tag == "tr" else [""])
        elif tag in ("td", "th"):
            self.lines[-1].append("")
        elif tag == "input":
            self.handle_data(dict(attrs).get("value") or "")

    def handle_data(self, data: str) -> None:
        if self.lines[-1] and not self.skipping:
            self.lines[-1][-1] += data.strip("\n")


def _html(data: bytes) -> Iterator[Line]:
    page = _Page()
    page.feed(data.decode("utf-8-sig"))
    page.close()
    return iter(page.lines)


def _saved_by_the_page(data: bytes) -> Iterator[Line]:
    lines = json.loads(data)
    if not isinstance(lines, list) or not all(isinstance(line, list) for line in lines):
        raise ValueError("the exercise page did not save it")
    return ([str(cell) for cell in line[:MOST_COLUMNS]] for line in lines[:MOST_ROWS])


READERS: dict[str, Callable[[bytes], Iterator[Line]]] = {
    ".xlsx": _workbook,
    ".docx": _word,
    ".html": _html,
    ".json": _saved_by_the_page,
    ".md": _markdown,
    ".txt": _markdown,
    ".tex": _latex,
}
