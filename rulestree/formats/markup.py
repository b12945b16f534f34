"""A document as Markdown or HTML. Each format has one function through which all of the user's text passes."""

from __future__ import annotations

import base64
import html
import re
from collections.abc import Sequence

from .document import Document, Grid, Heading, Item, Paragraph, visible

MARKDOWN_SPECIAL = re.compile(
    r"[\\`*\[\]|$~@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|^[>+=-](?!\d|=| \d)|#(?!$)"
)


def markdown_text(text: str) -> str:
    text = MARKDOWN_SPECIAL.sub(r"\\\g<0>", visible(text))
    return re.sub(r"<(?=[^\s=\d])", "&lt;", re.sub(r"&(?=#?\w+;)", "&amp;", text))


def to_markdown(document: Document) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    parts = []
    for block in document:
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {markdown_text(block.text)}")
        elif isinstance(block, Paragraph):
            text = re.sub(r"^(\d+)([.)] )", r"\1\\\2", markdown_text("".join(block.parts).strip()))
            parts.append(f"- {text}" if isinstance(block, Item) else text)
        elif isinstance(block, Grid):
            head, *rows = (line([markdown_text(cell) for cell in row]) for row in (block.header, *block.rows))
            parts.append("\n".join([head, line(["---:" if right else ":---" for right in block.right]), *rows]))
        elif block.mermaid:
            parts.append(f"```mermaid\n{block.mermaid}```")
    return "\n\n".join(parts) + "\n"


def html_text(text: str) -> str:
    return html.escape(visible(text))


def to_html(document: Document) -> str:
    def line(tag: str, cells: Sequence[str], sides: list[str]) -> str:
        written = (f'<{tag} style="text-align:{side}">{html_text(cell)}</{tag}>' for cell, side in zip(cells, sides))
        return f"<tr>{''.join(written)}</tr>"

    parts = []
    for block in document:
        if isinstance(block, Heading):
            parts.append(f"<h{block.level}>{html_text(block.text)}</h{block.level}>")
        elif isinstance(block, Item):
            earlier = parts.pop().removesuffix("</ul>") if parts and parts[-1].endswith("</ul>") else "<ul>"
            parts.append(f"{earlier}<li>{html_text(''.join(block.parts))}</li>\n</ul>")
        elif isinstance(block, Paragraph):
            parts.append(f"<p>{html_text(''.join(block.parts))}</p>")
        elif isinstance(block, Grid):
            lines = ";border:1px solid #888;min-width:3em" if block.ruled else ""
            right = [("right" if is_right else "left") + lines for is_right in block.right]
            body = "\n".join(line("td", row, right) for row in block.rows)
            parts.append(
                f"<table>\n<thead>{line('th', block.header, right)}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
            )
        elif block.svg:
            parts.append(f"<figure>{block.svg}</figure>")
        else:
            image = f'src="data:image/png;base64,{base64.b64encode(block.png).decode()}" alt="{html_text(block.about)}"'
            parts.append(f'<figure><img {image} width="{96 * block.size[0]:.0f}"></figure>')
    # These classes keep a notebook from reading `$` in the user's text as the start of a formula.
    return '<div class="rulestree tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>\n"
