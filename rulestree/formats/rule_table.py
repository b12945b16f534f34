"""Rules and scores as frames and as printed tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import whole_if_possible
from ..core.messages import amount, counted, fixed, percent, short, thousands, whole_percent
from ..data.conditions import Among, quoted
from ..evaluation.rates import Gains, Rates, forecasts
from ..evaluation.scores import Labelled, Scores, score
from ..model.answers import probability
from ..model.outcomes import Located, Origin
from ..model.rules import RuleList
from .document import Document, Figure, Grid, Paragraph, Span

MOST_FALLBACKS = 6
MOST_CLASSES = 20  # A wider confusion matrix is left to the frame.


class RuleFigures:
    """Each rule's counts on the training rows and, if given, on held-out ones."""

    def __init__(self, model: RuleList, test: Any = None) -> None:
        self.model, self.origin = model, model.origin
        self.listed = model.rules + model.fallbacks if model.ordered else model.rules
        self.training = np.array([(outcome.covered, outcome.error) for outcome in model.outcomes]).T
        self.scores: Scores | None = None
        self.positive = self.origin.of_interest
        self.rates: dict[str, Rates] = {}  # By the prefix of their columns.
        if self.positive is not None and self.origin.counted:
            self.rates[""] = Rates.of_training(model, self.positive)
        if test is not None:
            labelled = Labelled.of(model, test)
            self.scores, found = score(model, labelled)
            self._test = labelled, found
            self.test_evidence = labelled.weighting.evidence
            self.test_rows = None if labelled.weighting.importance is None else labelled.weighting.counts.sum()
            amounts = (self.scores.weights, self.scores.losses(self.scores.predicted))
            self.held_out = np.array([np.bincount(found, each, len(model.outcomes)) for each in amounts])
            if self.positive is not None:
                self.rates["test_"] = Rates.of_test(model, self.positive, self.scores, found, self.test_evidence)

    def gains(self) -> dict[str, Gains]:
        """On the training rows and on any held-out ones, by the prefix of their columns."""
        if self.positive is None or not self.origin.counted:
            return {}
        rates, places = self.rates[""], np.arange(len(self.model.outcomes))
        constant = [outcome._replace(formula=None) for outcome in self.model.outcomes]
        gains = {"": Gains(probability(self.origin, constant, places, Located(places, ())), rates.rows, rates.hits)}
        if self.scores:
            labelled, found = self._test
            gains["test_"] = Gains.of(labelled.target, self.positive, *forecasts(self.model, labelled, found))
        return gains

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
        for prefix, rates in self.rates.items():
            columns |= {prefix + name: figure[: len(self.listed)] for name, figure in rates.columns().items()}
        if origin.weighted:
            columns["rows"] = whole_if_possible(np.array([rule.outcome.rows or 0 for rule in self.listed]))
        return pd.DataFrame(columns)

    def grid(self) -> Grid:
        columns = self._rate_columns() if self.rates else self._general_columns()
        numbers = [Figure.amount(i + 1) for i in range(len(self.model.rules))] + [""]
        texts = [*map(str, self.model.rules), f"ELSE {self.model.fallbacks[-1].conclusion}"][: len(self.listed)]
        header, figures = [name for name, _ in columns], [cells for _, cells in columns]
        return Grid(["#", "Rule", *header], list(zip(numbers, texts, *figures)), prose=1, wraps=True)

    def _general_columns(self) -> list[tuple[str, Sequence[str]]]:
        frame = self.frame().drop(columns=["if", "then"])
        frame = frame if self.origin.counted else frame.filter(like="test_")
        headings = (
            name.replace("_", " ").capitalize().replace("Rmse", "RMSE").replace("rmse", "RMSE")
            for name in frame.columns
        )
        cells = ([_figure(name, value) for value in frame[name].tolist()] for name in frame.columns)
        return [("Real rows" if heading == "Rows" else heading, figures) for heading, figures in zip(headings, cells)]

    def _rate_columns(self) -> list[tuple[str, Sequence[str]]]:
        name = quoted(self.positive)
        columns: list[tuple[str, Sequence[str]]] = []
        if self.origin.weighted:
            columns.append(("Real rows", [_count(rule.outcome.rows or 0) for rule in self.listed]))
        if rates := self.rates.get(""):
            figures = rates.columns()
            columns += [
                ("Weighted rows" if self.origin.weighted else "Rows", list(map(_count, rates.rows))),
                (name, list(map(_count, rates.hits))),
                (f"{name} rate", list(map(Figure.share, figures["rate"]))),
                ("95% range", list(map(_range, figures["rate_low"], figures["rate_high"]))),
                ("Lift", [Figure.fixed(rate / (rates.overall or np.nan), 1) for rate in figures["rate"]]),
                (f"{name} so far", [Figure(whole_percent(share), share, "0%") for share in figures["caught"]]),
            ]
        if rates := self.rates.get("test_"):
            columns += [
                ("Test rows", list(map(_count, rates.rows))),
                (f"Test {name}", list(map(_count, rates.hits))),
                ("Test rate", list(map(Figure.share, rates.columns()["rate"]))),
            ]
        return columns

    def opening(self) -> list[str]:
        if "" not in self.rates:
            return [self.origin.headline(), self.guide()]
        origin, rates = self.origin, self.rates[""]
        rows = (
            f"{thousands(origin.whole.rows or 0)} rows, weighted"
            if origin.weighted
            else f"{thousands(origin.whole.size)} rows"
        )
        name = origin.class_name(int(origin.number(rates.positive)))
        share = f"{thousands(rates.hits.sum())} {name} ({percent(rates.overall)})"
        reading = "The first rule that fits a row answers it." if self.model.ordered else "At most one rule fits a row."
        return [f"{quoted(origin.target.name)}: {rows}, {share}. {reading}{origin.stakes()}", origin.method()]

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
        origin = self.origin
        lines = [rates.flagging("Held-out: flags" if prefix else "Flags") for prefix, rates in self.rates.items()]
        if origin.counted:
            (rows, error), whole = self.training.sum(axis=1), origin.whole
            baseline = origin.loss.figure(whole.error, whole.size)
            lines.append(_result_line("Training", origin, rows, error, baseline, origin.answer(origin.whole)))
        if self.scores:
            rows, error = self.held_out.sum(axis=1)
            guess = self.scores.guessed[0]
            always = short(guess, origin.whole.sd) if origin.regression else quoted(self.scores.classes[guess])
            lines.append(_result_line("Held-out", origin, rows, error, self.scores.baseline, always))
            if self.test_rows:
                lines[-1] += f" The {counted(self.test_rows, 'held-out row')} are weighted."
            if unmatched := self.held_out[0, len(self.listed) :].sum():
                lines[-1] += f" {counted(unmatched, 'row')} fit no rule."
        return lines

    def document(self) -> Document:
        remarks = self.notes() + self.results() + self.advice()
        return [*map(Paragraph, self.opening()), self.grid(), *map(Paragraph, remarks)]

    def advice(self) -> list[str]:
        """Where the rules tell no rows apart: why, and what to pass."""
        origin, answers = self.origin, {outcome.value for outcome in self.model.outcomes if outcome.covered}
        if not origin.learner or origin.whole.error == 0 or any(outcome.formula for outcome in self.model.outcomes):
            return []
        if not any(rule.conditions for rule in self.model.rules):
            return [
                "No rule was found: no pattern is stronger than luck would give. "
                'To fit these rows anyway, learn a tree with algorithm="id3".'
            ]
        if len(answers) > 1 or origin.regression:
            return []
        always = answers.pop()
        other = next(origin.target.values[c] for c in reversed(origin.class_order) if origin.target.values[c] != always)
        why = "costs least under every rule" if origin.costs else "is the commonest class under every rule"
        return [
            f"Every answer is {quoted(always)}, because it {why}; the rules differ only in their rates. "
            f'To flag more {quoted(other)}, pass a higher cost for it in costs=, or costs="balanced".'
        ]


def _result_line(name: str, origin: Origin, rows: float, error: float, baseline: float, always: str) -> str:
    result = origin.loss.figure(error, rows)
    if origin.regression:
        return (
            f"{name} RMSE {short(result)} on {counted(rows, 'row')}; baseline {short(baseline)} (always the mean, "
            f"{always})."
        )
    wrong = f", {amount(error)} wrong" if error else ""
    return (
        f"{name} accuracy {percent(result)} ({amount(rows - error)} of {amount(rows)} right{wrong}); "
        f"baseline {percent(baseline)} (always {always})."
    )


def _count(rows: float) -> Figure:
    return Figure(thousands(rows), rows, "#,##0" if round(rows, 2) % 1 == 0 else "#,##0.00")


def _range(low: float, high: float) -> Span:
    least = 1 if high < 0.01 else 0
    decimals = next((n for n in range(least, 4) if not 100 * (high - low) < 10**-n), 4)  # So that the ends differ.
    return Span("-" if np.isnan(low) else f"{fixed(100 * low, decimals)}-{fixed(100 * high, decimals)}%", low, high)


def _figure(name: str, value: float) -> Figure:
    if name.endswith(("covered", "correct", "rows")):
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
