"""A document as Markdown, HTML or LaTeX. Each format has one function through which all of the user's text passes."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence

from .document import Document, Grid, Heading, Math, Paragraph, visible, width

MARKDOWN_SPECIAL = re.compile(
    r"[\\`*\[\]|$~@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.|^[>+=-](?!\d|=| \d)|#(?!$)"
)
LATEX_SPECIAL = {
    **{c: "\\" + c for c in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<=": r"$\le$",
    ">=": r"$\ge$",
    "!=": r"$\ne$",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "`": r"\`{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "--": "-{}-{}",
    "''": "'{}'{}",
    '"': r"\texttt{\char34}",
    "×": r"$\times$",
    "→": r"$\to$",
    "²": r"$^2$",
    "√": r"$\surd$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
}
LATEX_MATH = [
    (r"\(([\d.]+)/([\d.]+)\)²", r"(\\frac{\1}{\2})^2"),
    (r"\(([\d.]+)/([\d.]+)\)", r"\\frac{\1}{\2}"),
    (r"√\((.*)\)", r"\\surd(\1)"),
    (r"log2", r"\\log_2 "),
    (r"²", "^2"),
    (r"×", r"\\times "),
]
LATEX_ROWS = 36  # A tabular cannot break across pages, so a long one is written in pieces.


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
            parts.append(re.sub(r"^(\d+)([.)] )", r"\1\\\2", markdown_text("".join(block.parts).strip())))
        elif isinstance(block, Grid):
            head, *rows = (line([markdown_text(cell) for cell in row]) for row in (block.header, *block.rows))
            parts.append("\n".join([head, line(["---:" if right else ":---" for right in block.right]), *rows]))
        else:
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
        elif isinstance(block, Paragraph):
            parts.append(f"<p>{html_text(''.join(block.parts))}</p>")
        elif isinstance(block, Grid):
            lines = ";border:1px solid #888;min-width:3em" * block.ruled
            right = [("right" if is_right else "left") + lines for is_right in block.right]
            body = "\n".join(line("td", row, right) for row in block.rows)
            parts.append(
                f"<table>\n<thead>{line('th', block.header, right)}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
            )
        else:
            parts.append(f"<figure>{block.svg}</figure>")
    # These classes keep a notebook from reading `$` in the user's text as the start of a formula.
    return '<div class="rulestree tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>\n"


def latex_text(text: str) -> str:
    if not isinstance(text, Math):
        pattern = "|".join(map(re.escape, sorted(LATEX_SPECIAL, key=len, reverse=True)))
        return re.sub(pattern, lambda match: LATEX_SPECIAL[match[0]], visible(text))
    formula = str(text)
    for pattern, replacement in LATEX_MATH:
        formula = re.sub(pattern, replacement, formula)
    return f"${formula}$"


def to_latex(document: Document) -> str:
    """A fragment that needs no package."""
    parts = []
    for block in document:
        if isinstance(block, Heading):
            parts.append(f"\\{'sub' * (block.level - 1)}section*{{{latex_text(block.text)}}}")
        elif isinstance(block, Paragraph):
            parts.append("{\\noindent\\raggedright " + "".join(map(latex_text, block.parts)) + "\\par}")
        elif isinstance(block, Grid):
            parts += _tabulars(block)
    return "\n\n".join(parts) + "\n"


def _tabulars(grid: Grid) -> list[str]:
    widths = [max(width(row[i]) for row in (grid.header, *grid.rows)) + 1.5 for i in range(len(grid.header))]
    aligns = ["r" if right else "l" for right in grid.right]
    rows = [[latex_text(cell) for cell in row] for row in (grid.header, *grid.rows)]
    size, line = ("small", 75) if sum(widths) < 75 else ("scriptsize", 92)  # The characters that fit across a page.
    per_piece = LATEX_ROWS
    if grid.prose is not None and sum(widths) > line:
        room = max(line / 5, line - sum(widths) + widths[grid.prose])
        aligns[grid.prose] = f"p{{{room / line:.2f}\\linewidth}}"
        per_piece = max(4, int(1.4 * LATEX_ROWS / (widths[grid.prose] // room + 1)))
    if grid.ruled:
        aligns = ["|", *(f"{align}|" for align in aligns)]
        rows = [[r"\rule{0pt}{3ex}" + row[0], *(cell or r"\hspace{2.5em}" for cell in row[1:])] for row in rows]
        per_piece = LATEX_ROWS * 3 // 4
    head, *body = (" & ".join(row) + r" \\" + r" \hline" * grid.ruled for row in rows)
    start = rf"\medskip\noindent{{\{size}\setlength{{\tabcolsep}}{{3pt}}\begin{{tabular}}{{{''.join(aligns)}}}"
    return [
        "\n".join([start, r"\hline", head, r"\hline", *body[i : i + per_piece], r"\hline", r"\end{tabular}}\medskip"])
        for i in range(0, max(1, len(body)), per_piece)
    ]
