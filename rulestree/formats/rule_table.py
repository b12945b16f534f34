"""Rules and scores as frames and as printed tables."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import whole_if_possible
from ..core.messages import amount, counted, percent, short
from ..data.conditions import Among, quoted
from ..evaluation.scores import Labelled, Scores, score
from ..model.outcomes import Origin
from ..model.rules import RuleList
from .document import Document, Figure, Grid, Paragraph

MOST_FALLBACKS = 6
MOST_CLASSES = 20  # A wider confusion matrix is left to the frame.


class RuleFigures:
    """Each rule's counts on the training rows and, if given, on held-out ones."""

    def __init__(self, model: RuleList, test: Any = None) -> None:
        self.model, self.origin = model, model.origin
        self.listed = model.rules + model.fallbacks if model.ordered else model.rules
        self.training = np.array([(outcome.covered, outcome.error) for outcome in model.outcomes]).T
        self.scores: Scores | None = None
        if test is not None:
            self.scores, found = score(model, Labelled.of(model, test))
            amounts = (self.scores.weights, self.scores.losses(self.scores.predicted))
            self.held_out = np.array([np.bincount(found, each, len(model.outcomes)) for each in amounts])

    def frame(self) -> pd.DataFrame:
        origin, whole = self.origin, self.origin.whole
        columns: dict[str, Any] = {
            "if": [rule.test for rule in self.model.rules] + ["ELSE" for _ in self.listed[len(self.model.rules) :]],
            "then": [origin.answer(r.outcome) if r.outcome.formula else r.prediction for r in self.listed],
        }
        for prefix, figures in [("", self.training)] + ([("test_", self.held_out)] if self.scores else []):
            covered, error = figures[:, : len(self.listed)]
            quality = np.array([origin.loss.figure(*pair) for pair in zip(error, covered)])
            columns[f"{prefix}covered"] = whole_if_possible(covered)
            if not origin.regression:
                columns[f"{prefix}correct"] = whole_if_possible(covered - error)
            if not prefix:
                columns["support"] = covered / (whole.size or np.nan)
            columns[prefix + ("rmse" if origin.regression else "confidence")] = quality
            if not prefix and not origin.regression:
                priors = dict(zip(origin.target.values, np.array(whole.counts) / (whole.size or 1)))
                columns["lift"] = quality / [
                    np.nan if r.outcome.formula else priors.get(r.prediction, np.nan) for r in self.listed
                ]
        return pd.DataFrame(columns)

    def grid(self) -> Grid:
        frame = self.frame().drop(columns=["if", "then"])
        if not self.origin.counted:  # A hand-written tree has no training rows.
            frame = frame.filter(like="test_")
        header = [
            name.replace("_", " ").capitalize().replace("Rmse", "RMSE").replace("rmse", "RMSE")
            for name in frame.columns
        ]
        figures = [[_figure(name, value) for value in frame[name].tolist()] for name in frame.columns]
        numbers = [Figure.amount(i + 1) for i in range(len(self.model.rules))] + [""]
        texts = [*map(str, self.model.rules), f"ELSE {self.model.fallbacks[-1].conclusion}"][: len(self.listed)]
        return Grid(["#", "Rule", *header], list(zip(numbers, texts, *figures)), prose=1)

    def guide(self) -> str:
        if self.model.ordered:
            reading = (
                "Read from the top: the first rule that fits a row answers it. "
                "Counts are of the rows that reach each rule."
            )
        else:
            reading = "Read in any order: at most one rule fits a row."
        if not self.origin.counted:
            return reading
        quality = "RMSE" if self.origin.regression else "Confidence"
        return f"{reading} {quality} on training rows flatters" + (
            "; the test columns are held-out rows." if self.scores else "."
        )

    def notes(self) -> list[str]:
        """Whatever else the model does: the rules alone must never mislead."""
        model, notes = self.model, []
        conditions = [condition for rule in model.rules for condition in rule.conditions]
        if any(condition.as_heaviest for condition in conditions):
            notes.append("A missing value passes whichever of a node's tests the most training rows passed.")
        if any(isinstance(condition, Among) and condition.negated for condition in conditions):
            notes.append('A missing or new value passes "!=" and "not in", unless the rule says "and known".')
        usual = "mean" if self.origin.regression else "majority"
        if any(rule.outcome.formula for rule in model.rules):
            notes.append(f"Where a formula's column is missing, the answer is the {usual} of its rule's rows.")
        *special, closing = [rule for rule in model.fallbacks if not rule.silent]
        if model.ordered or not conditions:
            return notes
        if len(special) > MOST_FALLBACKS:
            return [
                *notes,
                (
                    f"A row that fits no rule (a new or missing value) gets the {usual} at the last test that it "
                    "passed: see .fallbacks."
                ),
            ]
        if not special:
            return [*notes, f"If no rule fits (a new or missing value): {closing.conclusion}"]
        return [
            *notes,
            "If no rule fits (a new or missing value), the first of these does:",
            *(f"  {rule}" for rule in special),
            f"  ELSE {closing.conclusion}",
        ]

    def results(self) -> list[str]:
        origin, lines = self.origin, []
        if origin.counted:
            (rows, error), whole = self.training.sum(axis=1), origin.whole
            baseline = origin.loss.figure(whole.error, whole.size)
            lines.append(_result_line("Training", origin, rows, error, baseline, origin.answer(origin.whole)))
        if self.scores:
            rows, error = self.held_out.sum(axis=1)
            guess = self.scores.guessed[0]
            always = short(guess, origin.whole.sd) if origin.regression else quoted(self.scores.classes[guess])
            lines.append(_result_line("Held-out", origin, rows, error, self.scores.baseline, always))
            if unmatched := self.held_out[0, len(self.listed) :].sum():
                lines[-1] += f" {counted(unmatched, 'row')} fit no rule."
        return lines

    def document(self) -> Document:
        return [
            Paragraph(self.origin.headline()),
            Paragraph(self.guide()),
            self.grid(),
            *map(Paragraph, self.notes() + self.results()),
        ]


def _result_line(name: str, origin: Origin, rows: float, error: float, baseline: float, always: str) -> str:
    result = origin.loss.figure(error, rows)
    if origin.regression:
        return (
            f"{name} RMSE {short(result)} on {counted(rows, 'row')}; baseline {short(baseline)} (always the mean, "
            f"{always})."
        )
    missed = f", {amount(error)} missed" if error else ""
    return (
        f"{name} accuracy {percent(result)} ({amount(rows - error)} of {amount(rows)} right{missed}); "
        f"baseline {percent(baseline)} (always {always})."
    )


def _figure(name: str, value: float) -> Figure:
    if name.endswith(("covered", "correct")):
        return Figure.amount(value)
    if name.endswith("rmse"):
        return Figure("-" if np.isnan(value) else short(value), value)
    return Figure.fixed(value, 2) if name == "lift" else Figure.share(value)


def class_frame(confusion: pd.DataFrame) -> pd.DataFrame:
    """Precision and recall for each class; NaN where there is nothing to divide by."""
    right = pd.Series(np.diag(confusion), confusion.index)
    rows, predicted = confusion.sum(axis=1), confusion.sum(axis=0).to_numpy()
    return pd.DataFrame({"precision": right / predicted, "recall": right / rows, "rows": rows}).rename_axis("class")


def confusion_grid(confusion: pd.DataFrame) -> Grid:
    names = [quoted(name) for name in confusion.index]
    shown = len(names) if len(names) <= MOST_CLASSES else 0
    header = [f"Predicted {name}" for name in names] if len(names) <= 4 else [f"→ {i + 1}" for i in range(shown)]
    labels = names if len(names) <= 4 else [f"{i + 1}: {name}" for i, name in enumerate(names)]
    rows = [
        [
            label,
            *map(Figure.amount, counts[:shown]),
            Figure.amount(total),
            Figure.share(precision),
            Figure.share(recall),
        ]
        for label, counts, (precision, recall, total) in zip(
            labels, confusion.to_numpy(), class_frame(confusion).to_numpy()
        )
    ]
    return Grid(["Actual", *header, "Rows", "Precision", "Recall"], rows)
