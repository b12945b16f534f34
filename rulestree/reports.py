"""One file that tells a reader what was learned, from what, and how well it does."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from .core.messages import counted, listed
from .data.conditions import quoted
from .evaluation.scores import Scores
from .formats import markup, office
from .formats import writing as files
from .formats.document import Document, Figure, Grid, Heading, Paragraph, Picture
from .formats.rule_table import RuleFigures, confusion_grid
from .ruleset import RuleSet
from .tree import Tree

STYLE = """
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #1f2328; background: #fff }
body { max-width: 76em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.7em } h2 { font-size: 1.2em; margin-top: 1.8em; break-after: avoid }
p { margin: .4em 0 } p, td { overflow-wrap: anywhere }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { padding: .3em .45em; border-bottom: 1px solid #d0d7de; vertical-align: top }
th { font-size: .85em; border-bottom: 2px solid #1f2328; vertical-align: bottom }
td[style*=right] { white-space: nowrap } tr, figure { break-inside: avoid }
p:has(+ table) { break-after: avoid } figure { margin: 1em 0 } svg { max-width: 100%; height: auto }
@media print { body { font-size: 9pt; margin: 0; max-width: none } svg { max-height: 22cm; width: auto } }
"""


def _page(document: Document) -> str:
    assert isinstance(document[0], Heading)
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{markup.html_text(document[0].text)}</title>
<style>{STYLE}</style>
</head>
<body>
{markup.to_html(document)}</body>
</html>
"""


WRITERS: dict[str, Callable[[Document], str | bytes]] = {
    ".html": _page,
    ".md": markup.to_markdown,
    ".xlsx": office.to_xlsx,
    ".docx": office.to_docx,
}


def report(model: Tree | RuleSet, path: files.FilePath, test: pd.DataFrame | None = None) -> None:
    """Write a report as .html, .md, .xlsx or .docx, by the path's extension. `test` is a table of held-out rows."""
    if not isinstance(model, Tree | RuleSet):
        raise TypeError(f"A report is about a Tree or a RuleSet, not a {type(model).__name__}")
    suffix = Path(path).suffix.lower()
    if suffix not in WRITERS:
        raise ValueError(f"A report's name must end in {listed(list(WRITERS), word='or')}, and {str(path)!r} does not")
    files.write(path, WRITERS[suffix](_document(model, test, pictured=suffix in (".html", ".md"))))


def _document(model: Tree | RuleSet, test: pd.DataFrame | None, pictured: bool) -> Document:
    figures, origin, rules = RuleFigures(model._rules, test), model._model.origin, model._rules.rules
    used = [quoted(column.name) for column in model._model.columns]
    size = f"{counted(len(rules), 'rule')} with {counted(sum(len(rule.conditions) for rule in rules), 'condition')}"
    size += f", using {len(used)} of {counted(len(origin.features), 'column')}"
    summary = [origin.headline(), f"{size}: {listed(used, 40)}." if used else f"{size}.", *figures.results()]
    if test is None:
        summary.append("No held-out rows were given, so expect the rules to do less well on new rows.")
    document: Document = [Heading(f"Rules for {quoted(model.target)}", 1), Heading("Summary")]
    document += map(Paragraph, summary)
    document += [Heading("Rules"), Paragraph(figures.guide()), figures.grid(), *map(Paragraph, figures.notes())]
    scores = figures.scores or _training_scores(model)
    if scores and scores.classes:
        rows = "held-out" if figures.scores else "training"
        document += [Heading("Confusion matrix"), Paragraph(f"On the {rows} rows."), confusion_grid(scores.confusion)]
    if isinstance(model, Tree) and origin.options and used:
        shares = [[quoted(name), Figure.share(share)] for name, share in model.importances().items() if share]
        document += [Heading("Columns"), Grid(["Column", "Share of the impurity removed"], shares)]
    if isinstance(model, Tree) and pictured:
        depth = model._fitting_depth()
        document += [Heading("Tree"), Picture(model.to_svg(depth), model.to_mermaid(depth))]
    return document


def _training_scores(model: Tree | RuleSet) -> Scores | None:
    """From the counts in the model, where they say what each training row was answered."""
    origin = model._model.origin
    outcomes = [outcome for outcome in model._rules.outcomes if outcome.covered]
    if not outcomes or origin.regression:
        return None
    classes = len(origin.target.values)
    pairs, weights = zip(
        *(
            (actual * classes + predicted, rows)
            for outcome in outcomes
            for actual, predicted, rows in outcome.answered(origin.target)
        )
    )
    actual, predicted = np.divmod(pairs, classes)
    return Scores(origin.target.values, actual, predicted, predicted, np.array(weights))
