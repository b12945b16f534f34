"""Every way to show something that can write itself as a document."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import latex, markup
from .document import Document, to_text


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
    def to_text(self, **options: Any) -> str:
        return to_text(self._document(**options))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()
