"""What a printout is made of, and its plain text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ..core.messages import amount, fixed, percent, percent_range, thousands, whole_percent
from ..models.condition_text import masked, unmasked

FILLER = "\u2060"  # No width, but a length: with it, tabulate lines up wide characters whether or not it has wcwidth.
INDENT = "\ue000"  # Stands for a space that tabulate must not strip.
SENTENCE = 72  # The width of a column of sentences, in plain text.
UNUSED = "–"  # In a form's cell that asks for nothing.
LINE = "_" * 32  # What a field in a sentence looks like on paper.


class Math(str):
    """Arithmetic that we wrote ourselves, never the user's text: `-(9/14)log2(9/14)`."""


class Span(str):
    """Two shares, such as `18-29%`. A spreadsheet gets a column for each."""

    ends: tuple[float, float]

    @classmethod
    def of(cls, low: float, high: float) -> Span:
        span = cls(percent_range(low, high))
        span.ends = low, high
        return span


class Figure(str):
    """A number as printed. A spreadsheet gets the number itself."""

    value: float
    style: str

    def __new__(cls, text: str, value: float = 0.0, style: str = "General") -> Figure:
        figure = super().__new__(cls, text)
        figure.value, figure.style = value, style
        return figure

    @classmethod
    def amount(cls, value: float) -> Figure:
        return cls(amount(value), value)

    @classmethod
    def rows(cls, rows: float) -> Figure:
        return cls(thousands(rows), rows, "#,##0" if round(rows, 2) % 1 == 0 else "#,##0.00")

    @classmethod
    def measured(cls, text: str, value: float) -> Figure:
        """A mean or an error, shown in a spreadsheet to the decimals of its text."""
        decimals = len(text.partition(".")[2])
        style = "General" if "e" in text else "#,##0." + "0" * decimals if decimals else "#,##0"
        return cls("-" if value != value else text, value, style)

    @classmethod
    def whole_share(cls, value: float) -> Figure:
        return cls(whole_percent(value), value, cls.share(value).style)

    @classmethod
    def share(cls, value: float) -> Figure:
        would_round_up = 0.95 <= round(100 * value, 9) % 1 < 1  # A spreadsheet rounds to the nearest.
        return cls(percent(value), value, "0.000%" if would_round_up else "0.0%")

    @classmethod
    def fixed(cls, value: float, decimals: int) -> Figure:
        return cls("-" if value != value else fixed(value, decimals), value, "0." + "0" * decimals)


class Field(str):
    """A place to write in. `label` says what goes there, and `name` tells it from the document's other fields."""

    label: str
    name: str
    choices: Sequence[str]  # If there are any, a page offers these and nothing else.

    def __new__(cls, text: str, label: str = "", name: str = "", choices: Sequence[str] = ()) -> Field:
        field = super().__new__(cls, text)
        field.label, field.name, field.choices = label, name, choices
        return field


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph:
    def __init__(self, *parts: str) -> None:
        self.parts = parts


class Item(Paragraph):
    """One point of a list."""


class Hint(Paragraph):
    """Advice that may name an option. The command line shows the option as a flag."""


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    prose: int | None = None  # The column that holds sentences, and may wrap.
    ruled: bool = False  # Draw every cell, to be written in.
    wraps: bool = False  # In plain text too, the sentences stay in their place and wrap.

    @property
    def widths(self) -> list[int]:
        """In characters, if headings are broken at their spaces."""
        return [max(map(width, [*head.split(" "), *cells])) for head, *cells in zip(self.header, *self.rows)]

    @property
    def right(self) -> list[bool]:
        """The columns of numbers, which are aligned to the right."""
        return [
            any(isinstance(row[i], Figure | Math | Span) for row in self.rows) and i != self.prose
            for i in range(len(self.header))
        ]


class RuleGrid(Grid):
    """A table with a line for each rule. Its second column is the rule."""


class Picture(NamedTuple):
    """In as many forms as could be made. Each writer takes the one that it can use, if any."""

    about: str
    png: bytes = b""
    size: tuple[float, float] = (0, 0)  # Of the PNG, in inches.
    svg: str = ""
    mermaid: str = ""
    outline: Sequence[tuple[int, str]] = ()  # For a screen that is too narrow for the SVG: lines, each with its depth.


Block: TypeAlias = Heading | Paragraph | Grid | Picture
Document: TypeAlias = list[Block]


def sections(document: Document) -> dict[str, Document]:
    """The blocks under each heading of level 2. Any that come before the first are under ""."""
    found: dict[str, Document] = {"": []}
    heading = ""
    for block in document:
        if isinstance(block, Heading) and block.level == 2:
            heading = block.text
        else:
            found.setdefault(heading, []).append(block)
    return found


def visible(text: str) -> str:
    """Line breaks and other control characters as escapes, so that they cannot end a line or a cell."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or unicodedata.category(c) == "Zs" else ascii(c)[1:-1] for c in text)


def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


def width(text: str) -> int:
    """In a terminal's columns."""
    return len(text) if text.isascii() else sum(2 if is_wide(c) else not unicodedata.combining(c) for c in text)


def fill(pieces: Iterable[str], limit: int, indent: str = "") -> list[str]:
    """Lines of at most this width, as far as whole pieces allow. Each but the first starts with the indent."""
    lines = [""]
    for piece in pieces:
        if lines[-1] and width((lines[-1] + piece).rstrip()) > limit:
            lines.append(indent)
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def clauses(text: str, longest: int) -> Iterator[str]:
    """The pieces between which a rule may break: before AND and THEN or, in a long test, after commas."""
    for clause in re.split("(?<= )(?=AND |THEN )", masked(text)):  # Never inside quotes.
        yield from map(unmasked, re.split("(?<=, )", clause) if width(unmasked(clause)) > longest else [clause])


def _wrapped(row: Sequence[str], place: int) -> list[Sequence[str]]:
    """A row whose rule runs over several lines. Its figures stay on the first."""
    lines = fill(clauses(visible(row[place]), SENTENCE), SENTENCE, INDENT * 3)
    rows = [list(row), *([""] * len(row) for _ in lines[1:])]
    return [[*cells[:place], line, *cells[place + 1 :]] for cells, line in zip(rows, lines)]


def grid_text(grid: Grid) -> str:
    from tabulate import tabulate  # Slow to import, and only printing needs it.

    order = list(range(len(grid.header)))
    if grid.wraps:
        grid = grid._replace(rows=[line for row in grid.rows for line in _wrapped(row, grid.prose or 0)])
    elif grid.prose is not None and any(width(row[grid.prose]) > SENTENCE for row in grid.rows):
        order.append(order.pop(grid.prose))  # Long sentences go last, so that they do not push the figures away.

    def padded(row: Sequence[str]) -> list[str]:
        cells = [str(row[i]) if grid.wraps and i == grid.prose else visible(str(row[i])) for i in order]
        return [cell if cell.isascii() else "".join(c + FILLER * is_wide(c) for c in cell) for cell in cells]

    right = grid.right
    lines = tabulate(
        [padded(row) for row in (grid.header, *grid.rows)],
        tablefmt="grid" if grid.ruled else "plain",
        disable_numparse=True,
        colalign=["right" if right[i] else "left" for i in order],
    )
    return "\n".join(line.rstrip() for line in lines.replace(FILLER, "").replace(INDENT, " ").split("\n"))


def to_text(document: Document) -> str:
    text, before = "", None
    for block in document:
        if isinstance(block, Heading):
            part = visible(block.text) + "\n" + "=-"[block.level > 2] * min(100, width(block.text))
        elif isinstance(block, Paragraph):
            part = ("- " if isinstance(block, Item) else "") + visible("".join(block.parts))
        elif isinstance(block, Grid):
            part = grid_text(block)
        else:
            continue
        close = isinstance(block, Paragraph) and isinstance(before, Paragraph | Heading)
        text += ("" if before is None else "\n" if close else "\n\n") + part
        before = block
    return text
