"""A bank of exercises as Moodle XML: for each, a cloze question on its root node, whose wrong values name their slips.

The syntax is that of Moodle's page "Embedded Answers (Cloze) question type", and of its importer, the function
qtype_multianswer_extract_question. That splits a gap at ~, # and }, and then decodes entities once in each choice and
feedback, which it shows as HTML.
"""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from xml.etree import ElementTree

from ..checker.judge import working
from ..checker.slips import known_slips
from ..checker.solver import Solution, Solver
from ..core.messages import fixed
from ..printing.document import UNUSED, Block, Field, Grid, Heading, Paragraph, visible
from ..tables.conditions import name_of
from ..working.blank import data, splits_asked
from ..working.grid import Layout, decision
from .marking import CHOICE_MARKS, worth
from .sheet import NodeForm, Sheet

SLIP_REACH = 0.001  # A slip's value is matched to three decimals, give or take the last.


def _text(text: str) -> str:
    """HTML in which nothing can open or close a gap, a tag or a formula."""
    return _without_syntax(html.escape(visible(text), quote=False))


def _in_a_gap(text: str) -> str:
    """Text that is still safe HTML after Moodle has decoded it once.

    What must stay escaped then has an entity with a name, since a # that does not follow an & would start feedback.
    """
    as_html = html.escape(visible(text), quote=False).replace("\\", "&bsol;").replace("{", "&lbrace;")
    return _without_syntax(html.escape(as_html, quote=False))


def _without_syntax(markup: str) -> str:
    return re.sub(r"""["'{}~#\\/=%*$@\[\]]""", lambda match: f"&#{ord(match[0])};", markup)


def _number(value: float) -> str:
    return fixed(value, 6).rstrip("0").rstrip(".")


def _numerical(solver: Solver, asked: Solution, tolerance: float) -> str:
    """A gap for a figure. Moodle takes the first answer that fits, so the right one leads, and * comes last."""
    if asked.claim.measure == "count":
        return f"{{{worth(asked)}:NUMERICAL:={_number(asked.usual.value)}:0~*#Count those rows again.}}"
    slips: dict[str, str] = {}
    for slip in known_slips(solver, asked):
        if slip.decimals <= 3 and abs(slip.value - asked.usual.value) > tolerance:
            slips.setdefault(fixed(slip.value, 3), f"{_number(slip.value)}:{SLIP_REACH}#{_in_a_gap(slip.advice)}")
    right = f"={_number(asked.usual.value)}:{tolerance}"
    rest = f"*#{_in_a_gap(working(solver.record, asked))}"
    return f"{{{worth(asked)}:NUMERICAL:{'~'.join([right, *slips.values(), rest])}}}"


def _html(block: Block, gaps: dict[str, str]) -> str:
    """A block as HTML, with each field's gap in its place."""
    if isinstance(block, Heading):
        return f"<h4>{_text(block.text)}</h4>"
    if isinstance(block, Paragraph):
        return f"<p>{_text(''.join(block.parts))}</p>"
    assert isinstance(block, Grid)
    rows = ["".join(f'<th scope="col">{_text(heading)}</th>' for heading in block.header)]
    for row in block.rows:
        cells = (gaps[cell.name] if isinstance(cell, Field) else "" if cell is UNUSED else _text(cell) for cell in row)
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    return '<table class="table table-sm w-auto">' + "\n".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _question_text(sheet: Sheet) -> str:
    """The question on the root. In a cloze question all is seen at once, so a later node would give the root away."""
    root = sheet.root
    form = NodeForm(sheet.problem, root)
    gaps = {name: _numerical(form.solver, asked, sheet.record.tolerance) for name, asked in form.figures.items()}
    gaps |= {name: f"{{{CHOICE_MARKS}:NUMERICAL:={split.threshold}:0}}" for name, split in form.thresholds.items()}
    blocks = [sheet.task(depth=1), data(root), *sheet.conventions(fractions=False), Heading("The root node"), form.grid]
    parts = [_html(block, gaps) for block in blocks]
    columns = [split.column for split in splits_asked(root)]
    choices = [("=" if column.name in root.winners else "") + _in_a_gap(name_of(column)) for column in columns]
    if len(choices) > 1:
        parts.append(f"<p>Chosen column: {{{CHOICE_MARKS}:MULTICHOICE_V:{'~'.join(choices)}}}</p>")
    return "\n".join(parts)


def to_moodle(sheets: Sequence[Sheet]) -> str:
    """The XML of a category that holds a question for each sheet."""
    quiz = ElementTree.Element("quiz")

    def add(parent: ElementTree.Element, tag: str, text: str, **attributes: str) -> None:
        ElementTree.SubElement(ElementTree.SubElement(parent, tag, attributes), "text").text = text

    title = re.sub(r"[^\w ,.:()-]", " ", sheets[0].record.title).strip() or "Decision trees"
    add(ElementTree.SubElement(quiz, "question", type="category"), "category", f"$course$/top/{title}")
    for number, sheet in enumerate(sheets, start=1):
        question = ElementTree.SubElement(quiz, "question", type="cloze")
        add(question, "name", f"{title}, variant {number}")
        add(question, "questiontext", _question_text(sheet), format="html")
        add(question, "generalfeedback", _html(Paragraph(decision(Layout(sheet.root))), {}), format="html")
    ElementTree.indent(quiz)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(quiz, "unicode")}\n'
