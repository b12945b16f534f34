"""The sheet as one HTML file that works offline. For practice it checks itself; to be graded, it holds no answers."""

from __future__ import annotations

import base64
import hashlib
import json
import math
from importlib.resources import files
from typing import Any

from ..checker.findings import LONGEST, TYPED
from ..checker.judge import WHOLE, working
from ..checker.slips import known_slips, limits
from ..checker.solver import Solution, Solver
from ..core.arrays import TOLERANCE
from ..core.messages import counted, fixed
from ..printing.document import Heading, width
from ..printing.markup import html_text, to_html
from ..printing.wording import makeup
from ..tables.conditions import Within, joined, name_of
from ..working.blank import data, form, form_grid, splits_asked
from ..working.formulas import HEADINGS, Expression, Name, Notation
from ..working.grid import Layout, decision
from ..working.node import NodeRecord, Split
from .sheet import SHOW_WORKING, NodeForm, Sheet, best_branches, file_name, path_step

PRACTICE = (
    "Type a figure, and it is checked when you leave its box or press Enter. Grey boxes wait for their threshold. "
    "When you have the right column, and any threshold for it, the tree grows and the next node opens."
)
GRADED = "Your answers stay in this browser as you type. When you have finished, save them and hand in that file."
NOT_KEPT = "This browser does not keep your answers: they will be lost if you close or reload the page."
BOX_WIDTH, LETTER_WIDTH = 5.4, 0.6  # In ems.


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _page(sheet: Sheet, advice: str, forms: list[str], script_name: str, spec: dict[str, Any]) -> str:
    """A page that may run its own script and nothing else, and may load nothing. The script is told `spec`."""
    fingerprint = hashlib.sha256(json.dumps(sheet.record).encode()).hexdigest()[:16]
    spec = spec | {"store": f"rulestree {script_name} {fingerprint}"}
    spec_json = json.dumps(spec, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    script = _asset("keeping.js") + _asset(script_name)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{html_text(sheet.record.title)}</title>
<style>{_asset("sheet.css").replace("FORM_WIDTH", f"{_form_width(sheet):.0f}")}</style>
<main class="sheet">
<header>{to_html(sheet.heading())}</header>
<aside>
<p id="warning" class="screen" role="alert" hidden>{NOT_KEPT}</p>
<details open><summary class="screen">The data</summary>{to_html([data(sheet.root)])}</details>
</aside>
<div class="work">
{to_html(sheet.conventions())}
<p class="screen">{advice}</p>
<noscript><p>This page needs JavaScript to keep your answers. Without it, print the page.</p></noscript>
{"".join(forms)}
</div>
</main>
<script type="application/json" id="spec">{spec_json}</script>
<script>{script}</script>
</html>
"""


def _form_width(sheet: Sheet) -> float:
    """The ems that a form needs as a table, with its button. In less room, each row's boxes wrap under its name."""
    grid = form_grid(sheet.root)
    names = sum(1 + LETTER_WIDTH * letters for letters in grid.widths[:2])
    boxes = sum(max(BOX_WIDTH, LETTER_WIDTH * max(map(width, heading.split(" ")))) for heading in grid.header[2:])
    return names + boxes + BOX_WIDTH


def graded_page(sheet: Sheet) -> str:
    """A page that holds no answers, and saves a file to hand in."""
    sections = [f"<section>{to_html(one)}</section>" for one in sheet.forms(with_lists=True)]
    ending = """<p class="screen"><button id="save" type="button">Save my answers to hand in</button></p>
<p id="status" class="screen" role="status"></p>"""
    file = f"answers-{file_name(sheet.record.student)}.json"
    spec = {"code": sheet.record.code(), "file": file, "settled": _settled_rows(sheet.root)}
    return _page(sheet, f"{GRADED} {SHOW_WORKING}", [*sections, ending], "graded.js", spec)


def _settled_rows(root: NodeRecord) -> dict[str, list[int]]:
    """For each step of a path that settles a column, that column's rows in the form. Row 0 is the node's own."""
    settled: dict[str, list[int]] = {}
    first = 1
    for split in splits_asked(root):
        rows = list(range(first, first + len(split.conditions)))
        settled |= {path_step(one): rows for one in split.conditions if not isinstance(one, Within)}
        first += len(rows)
    return settled


def practice_page(sheet: Sheet) -> str:
    """A page that checks each figure, and shows the tree so far as each node is finished."""
    cells: dict[str, Any] = {}
    sections, to_finish = [], []
    for number, node in enumerate(sheet.nodes, start=1):
        node_form = NodeForm(sheet.problem, node, str(number))
        cells |= _cells(node_form, f"{number}.chosen", sheet.record.tolerance)
        to_finish.append(_cells_to_finish(node_form, f"{number}.chosen"))
        work = to_html([Heading(f"Node {number}: {node.title}", 3), *form(node, str(number))])
        sections.append(f"<section{' hidden' if node.path else ''}>{work}{_tree_figure(sheet, number)}</section>")
    ending = """<p id="progress" class="screen"></p>
<p class="screen"><button id="clear" type="button">Clear my answers</button></p>
<p id="status" class="unseen" role="status"></p>"""
    done = "Every answer is right. " + _how_the_tree_ends(sheet)
    spec = {"cells": cells, "toFinish": to_finish, "done": done, "typed": TYPED.pattern, "longest": LONGEST}
    return _page(sheet, PRACTICE, [*sections, ending], "practice.js", spec)


def _how_the_tree_ends(sheet: Sheet) -> str:
    """A sentence that says whether the last tree is whole, or is cut off by the sheet's depth."""
    children = [sheet.child(node, condition) for node in sheet.nodes for condition in best_branches(node)]
    unsplit = sum(bool(child.tied) and child not in sheet.nodes for child in children)
    if not unsplit:
        return "The tree is complete."
    return f"The sheet stops here, and the full tree would go on to split {counted(unsplit, 'branch')}."


def _tree_figure(sheet: Sheet, finished: int) -> str:
    """The tree as nested lists, when this many nodes have been worked out."""

    def drawn(node: NodeRecord) -> str:
        rows = f"<small>{html_text(makeup(node.schema, node.outcome))}</small>"
        if node in sheet.nodes[:finished]:
            branches = (
                f"<li>{html_text(joined([condition]))} → {drawn(sheet.child(node, condition))}</li>"
                for condition in best_branches(node)
            )
            column = name_of(node.splits[node.tied[0]].column)
            return f'<b class="split">{html_text(column)}?</b> {rows}<ul>{"".join(branches)}</ul>'
        if node in sheet.nodes:
            return f'<b class="open">Node {sheet.nodes.index(node) + 1}</b> {rows}'
        limit = " <small>(not split: the sheet stops here)</small>" if node.tied else ""
        return f'<b class="leaf">{html_text(node.schema.answer(node.outcome))}</b> {rows}{limit}'

    caption = "The tree" if finished == len(sheet.nodes) else "The tree so far"
    return f'<figure class="tree" hidden><figcaption>{caption}</figcaption>{drawn(sheet.root)}</figure>'


def _cells(form: NodeForm, choice: str, tolerance: float) -> dict[str, dict[str, Any]]:
    """What the script compares each typed answer with, by its field's name. `choice` is the chosen column's field."""
    node, splits = form.node, splits_asked(form.node)
    names = {asked.usual.formula.name: name for name, asked in form.figures.items()}
    scores = {one.claim.column: name for name, one in form.figures.items() if one.usual.key == (node.steps[-1], None)}
    threshold_names = {split.column.name: name for name, split in form.thresholds.items()}
    cells = {name: _threshold(form.solver, split) for name, split in form.thresholds.items()}
    for name, asked in form.figures.items():
        cells[name] = _figure(form.solver, asked, tolerance)
        cells[name]["step"] = _step(asked.usual.formula, names)
        cells[name]["after"] = threshold_names.get(asked.claim.column)
    if len(splits) > 1:
        cells[choice] = {
            "title": "Chosen column",
            "winners": [name_of(node.splits[row].column) for row in node.tied],
            "scores": {name_of(split.column): scores[split.column.name] for split in splits},
            "working": decision(Layout(node)),
        }
    return cells


def _cells_to_finish(form: NodeForm, choice: str) -> list[str]:
    """The fields that must be right for the tree to grow: those that say how to split or, with no choice, all."""
    if len(splits_asked(form.node)) < 2:
        return [*form.thresholds, *form.figures]
    return [choice, *(name for name, split in form.thresholds.items() if split.column.name == form.node.winners[0])]


def _figure(solver: Solver, asked: Solution, tolerance: float) -> dict[str, Any]:
    """A figure's right value, the values that slips give, the limits that it cannot pass, and its working."""
    is_count, bounds = asked.claim.measure == "count", limits(asked)
    # The figures before a split's score have cells of their own, so its working leaves them out.
    notation, split = Notation(solver.record), asked.split if asked.usual.key[1] is None else None
    return {
        "title": asked.title,
        "exact": asked.usual.value,
        "tolerance": min(tolerance, WHOLE) if is_count else tolerance,
        "slips": [slip._asdict() for slip in known_slips(solver, asked) if math.isfinite(slip.value)],
        "otherwise": {"cause": "miscount", "advice": "Count those rows again."} if is_count else None,
        "limits": {"below": bounds.below, "highest": min(bounds.highest, 1e300), "above": bounds.above},
        "working": notation.figure(asked.claim.measure, split) if split else working(solver.record, asked),
    }


def _threshold(solver: Solver, split: Split) -> dict[str, Any]:
    """The gaps between values in which a threshold is best, and the gain at each threshold."""
    record, column = solver.variant(split.column.name)
    found, gain = record.thresholds(column), record.options.scorer.gain
    gains = found.figures[gain].tolist()
    tried = "; ".join(f"{fixed(value, 3)} at {split.column.show(cut)}" for cut, value in zip(found.cuts, gains))
    gaps = [[low, high] for low, high, value in zip(found.low, found.high, gains) if value >= max(gains) - TOLERANCE]
    return {"title": f"Threshold of {name_of(split.column)}", "gaps": gaps, "working": f"{HEADINGS[gain]} is {tried}"}


def _step(formula: Expression, cells: dict[Name | None, str]) -> Any:
    """A formula as the page's script works it out: a number, or [operation, ...], with a cell for each figure."""
    parts = [cells.get(part.name) or _step(part, cells) for part in formula.parts]
    return [formula.kind, *parts] if parts else formula.value
