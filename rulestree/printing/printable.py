"""Every way to show something that can write itself as a document."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..models.rule_text import PRINTED_GAP
from . import latex, markup
from .document import SENTENCE, Document, Paragraph, RuleGrid, to_text, width

MOST_LINES = 100  # Of a tree, or of a table of rules, that is shown whole.
TOP_LINES = 40  # Of one that is not.
HOW_TO_GET_ALL = "For all of them, use print(), to_text() or to_frame()."


class Exportable:
    _document: Callable[..., Document]

    def to_markdown(self, **options: Any) -> str:
        return markup.to_markdown(self._document(**options))

    def to_html(self, **options: Any) -> str:
        """An HTML fragment."""
        return markup.to_html(self._document(**options))

    def to_latex(self, **options: Any) -> str:
        """A LaTeX fragment that needs no package. Scripts other than Latin need XeLaTeX and a font that has them."""
        return latex.to_latex(self._document(**options))


class Printable(Exportable):
    """`print` gives all of it. A prompt or a notebook shows only the top of a long table of rules."""

    def to_text(self, **options: Any) -> str:
        return to_text(self._document(**options))

    def __str__(self) -> str:
        return self.to_text()

    def _preview(self) -> Document:
        return shortened(self._document(), HOW_TO_GET_ALL)

    def __repr__(self) -> str:
        return to_text(self._preview())

    def _repr_html_(self) -> str:
        return markup.to_html(self._preview())


def shortened(document: Document, how_to_get_all: str) -> Document:
    """With only the first rules of a long table, and its last line, which may be the ELSE."""
    blocks: Document = []
    for block in document:
        if not isinstance(block, RuleGrid) or _rules_within(block, MOST_LINES) >= len(block.rows) - 2:
            blocks.append(block)
            continue
        top = block.rows[: max(1, _rules_within(block, TOP_LINES))]
        gap = ["", PRINTED_GAP, *[""] * (len(block.header) - 2)]
        first, last = len(top) + 1, len(block.rows) - 1
        blocks.append(block._replace(rows=[*top, gap, block.rows[-1]]))
        blocks.append(Paragraph(f"Rules {first} to {last} are left out. {how_to_get_all}"))
    return blocks


def lines_taken(rule: str) -> int:
    """About how many lines a rule takes. They break between tests, so few are full."""
    return 1 + width(rule) // (SENTENCE - 12)


def _rules_within(grid: RuleGrid, lines: int) -> int:
    """How many rules, from the top, take about this many lines of text."""
    for count, (_, rule, *_) in enumerate(grid.rows):
        lines -= lines_taken(rule)
        if lines < 0:
            return count
    return len(grid.rows)
