"""Why a model gives one row its answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..core.messages import amount, counted, short
from ..data.cells import Frame, Rows
from ..data.columns import Column, plain
from ..data.conditions import Condition, name_of, quoted
from ..model.outcomes import Origin, Outcome
from ..model.rules import RuleList
from ..model.tree import Model
from .document import Document, Grid, Paragraph, to_text


class Explanation(str):
    """The text, and the `prediction` that it explains."""

    prediction: Any

    def __repr__(self) -> str:
        return str(self)


def explain(model: Model | RuleList, row: pd.DataFrame, prediction: Any) -> Explanation:
    origin, rows = model.origin, Rows.of(row)
    index = int(model.locate(rows)[0])
    outcome = model.outcomes[index]

    def value(column: Column) -> str:
        cells = rows[column]
        if cells.missing[0]:
            return "missing"
        text = quoted(column.show(cells.values[0].item()) if column.terms else plain(Frame(row)[column.name].iloc[0]))
        return text if column.ordered or cells.values[0].item() <= len(column.values) else f"{text} (a new value)"

    def tests(conditions: Sequence[Condition]) -> list[list[str]]:
        heaviest = {c for c in conditions if c.as_heaviest and rows[c.column].missing[0]}
        return [
            [str(c), value(c.column) + (", so it takes the heaviest branch" if c in heaviest else "")]
            for c in conditions
        ]

    answer = short(prediction, origin.whole.sd) if origin.regression and origin.learner else quoted(prediction)
    document: Document = [Paragraph(f"{quoted(origin.target.name)} = {answer}")]
    if isinstance(model, Model):
        path = model.path(index)
        lines = [
            [*line, _rows(origin, model.outcomes[node])] for line, (node, _) in zip(tests([c for _, c in path]), path)
        ]
        document += [Grid(["Test", "This row", "Training rows" if origin.counted else ""], lines)] if lines else []
        if model.nodes[index].conditions:
            column = model.nodes[index].conditions[0].column
            why = f"{name_of(column)} is {value(column)}, and no branch here fits that"
            document.append(Paragraph(f"{why}, so the tree fell back on this node's own answer."))
    else:
        rule = (model.rules + model.fallbacks)[index]
        if index < len(model.rules):
            document.append(
                Paragraph(f"Rule {index + 1} is the {'first' if model.ordered else 'one'} that fits: {rule}")
            )
        else:
            fallback = rule if rule.conditions else f"ELSE {rule.conclusion}"
            document.append(Paragraph(f"No rule fits, so the answer fell back on: {fallback}"))
        document += [Grid(["Test", "This row"], tests(rule.conditions))] if rule.conditions else []
        unusual = [f"{name_of(c)} is {value(c)}" for c in model.columns if value(c).endswith(("missing", "new value)"))]
        document += [Paragraph(f"In this row, {'; '.join(unusual)}.")] if unusual else []
    if outcome.formula:
        values = ", ".join(f"{name_of(column)} is {value(column)}" for column in outcome.formula.columns)
        incomplete = any(rows[column].missing[0] for column in outcome.formula.columns)
        instead = " With a value missing, it fell back on the leaf's training rows." if incomplete else ""
        document.append(Paragraph(f"The leaf's formula is {origin.answer(outcome)}. Here {values}.{instead}"))
    if outcome.size:
        document.append(
            Paragraph(f"Behind the answer: {counted(outcome.size, 'training row')} ({origin.makeup(outcome)}).")
        )
    explanation = Explanation(to_text(document))
    explanation.prediction = prediction
    return explanation


def _rows(origin: Origin, outcome: Outcome) -> str:
    return f"{amount(outcome.size)} ({origin.makeup(outcome)})" if outcome.size else ""
