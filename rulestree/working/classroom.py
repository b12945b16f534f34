"""The working of 1R and of PRISM."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import pandas as pd

from ..core.messages import counted, fraction, listed
from ..learners.classroom import Branch, OneRuleRecord, Step, one_rule, prism
from ..models.outcomes import Schema
from ..models.rule_list import RuleList
from ..printing import wording
from ..printing.document import Document, Figure, Grid, Heading, Math, Paragraph
from ..printing.printable import Printable
from ..tables.conditions import branch_label, joined, quoted
from ..tables.table import Table
from .formulas import Expression, WorkedFigure, operation, share
from .grid import MOST_BRANCHES, MOST_CLASSES

READING = ("algorithm", "task", "features", "ignore", "categorical", "counts", "weights")  # The options of both.
LEARNERS = {"1r": "min_samples_leaf", "prism": "max_depth"}  # Each with its one setting.
MOST_STEPS, MOST_TESTS = 60, 40  # Of PRISM, in print. The frame is whole.
PRISM_METHOD = (
    "t counts the rows that pass a test, and p those of them in the rule's class. The highest p/t is taken; of "
    "equals, the highest p, then the first. A finished rule's rows are set aside until the next class."
)


class OneRuleWorking(Printable):
    """1R's working: each column's rules and their errors."""

    def __init__(self, schema: Schema, record: OneRuleRecord) -> None:
        self._schema, self._record = schema, record
        self._classes = schema.class_order if len(schema.class_order) <= MOST_CLASSES else []

    def best(self) -> list[Hashable]:
        """The columns with the fewest errors. The first is the one chosen."""
        return list(self._record.best)

    @property
    def _figures(self) -> list[WorkedFigure]:
        rows, figures = self._record.rows, []
        for name, errors in self._record.errors.items():
            total = operation("sum", *(branch.errors for branch in self._record.branches[name]))
            figures.append(WorkedFigure("errors", name, total, [(share(errors, rows), "as a share of the rows")]))
            figures.append(WorkedFigure("accuracy", name, 1 - share(errors, rows)))
        return figures

    def to_frame(self) -> pd.DataFrame:
        """A row for each branch of each column: its rows, answer and errors, and the whole column's errors."""
        record, lines = self._record, []
        for name, branches in record.branches.items():
            of_the_column = [record.errors[name], name == record.best[0]]
            for branch in branches:
                label, answer = branch_label(branch.condition), self._schema.target.values[branch.label]
                lines.append([name, label, branch.counts.sum(), answer, branch.errors, *of_the_column])
        return pd.DataFrame(lines, columns=["column", "branch", "rows", "answer", "errors", "total_errors", "chosen"])

    def _document(self) -> Document:
        record = self._record
        labels = [quoted(self._schema.target.values[number]) for number in self._classes]
        header = ["Column", "Branch", *labels, "Answer", "Errors", "In all", ""]
        rows = []
        for name, branches in record.branches.items():
            first, *others = map(self._cells, branches[:MOST_BRANCHES])
            verdict = "chosen" if name == record.best[0] else "tied" if name in record.best else ""
            rows.append([quoted(name), *first, Math(fraction(record.errors[name], record.rows)), verdict])
            rows += [["", *cells, "", ""] for cells in others]
            if len(branches) > MOST_BRANCHES:
                rows.append(["", f"... {len(branches) - MOST_BRANCHES} more", *[""] * (len(header) - 2)])
        return [Paragraph(wording.headline(self._schema)), Grid(header, rows), *map(Paragraph, self._notes())]

    def _cells(self, branch: Branch) -> list[str]:
        """A branch's label, its count of each class, its answer and its errors."""
        answer = quoted(self._schema.target.values[branch.label]) + (" (tie)" if branch.is_tie else "")
        errors = Math(fraction(branch.errors, branch.counts.sum()))
        return [branch_label(branch.condition), *map(Figure.amount, branch.counts[self._classes]), answer, errors]

    def _notes(self) -> list[str]:
        record = self._record
        notes = ["Each value answers with its commonest class; of equals, the first in order."]
        if any(column.ordered for column in self._schema.features):
            notes.append(f"An interval of numbers ends once it has {Figure.amount(record.bucket)} rows of one class.")
        if record.best:
            chosen, *tied = map(quoted, record.best)
            fewest = fraction(record.errors[record.best[0]], record.rows)
            tie = f" It ties with {listed(tied)}, and wins as the earlier column." if tied else ""
            notes.append(f"{chosen} is chosen: it has the fewest errors, {fewest}.{tie}")
        return notes


class PrismWorking(Printable):
    """PRISM's working: each test that was tried for each rule, with its p/t."""

    def __init__(self, schema: Schema, steps: list[Step]) -> None:
        self._schema, self._steps = schema, steps

    def best(self) -> list[Hashable]:
        """The first test of each class's first rule, and those that tie with it."""
        first_steps = {step.label: step for step in reversed(self._steps)}
        return [str(test.condition) for step in first_steps.values() for test in step.best]

    @property
    def _figures(self) -> list[WorkedFigure]:
        """Each test's accuracy. One that is tried again for a later rule, on fewer rows, has that figure too."""
        tried: dict[Hashable, list[tuple[Expression, str]]] = {}
        for step in self._steps:
            for test in step.tests:
                subject = (self._schema.target.values[step.label], joined([*step.before, test.condition]))
                tried.setdefault(subject, []).append((share(test.p, test.t), f"for rule {step.rule}"))
        return [WorkedFigure("accuracy", subject, first, later) for subject, ((first, _), *later) in tried.items()]

    def to_frame(self) -> pd.DataFrame:
        """A row for each test that was tried: its rule and class, the tests before it, and its p and t."""
        lines = []
        for step in self._steps:
            of_the_step, chosen = [step.rule, self._schema.target.values[step.label], joined(step.before)], step.best[0]
            for test in step.tests:
                lines.append([*of_the_step, str(test.condition), test.p, test.t, test.accuracy, test is chosen])
        return pd.DataFrame(lines, columns=["rule", "class", "after", "test", "p", "t", "accuracy", "chosen"])

    def _document(self) -> Document:
        schema = self._schema
        document: Document = [Paragraph(wording.headline(schema)), Paragraph(PRISM_METHOD)]
        for step in self._steps[:MOST_STEPS]:
            start = f"{joined(step.before)} AND " if step.before else ""
            conclusion = wording.equation(schema, schema.target.values[step.label])
            document += [Heading(f"Rule {step.rule}: IF {start}? THEN {conclusion}", 3), _grid(step)]
        if len(self._steps) > MOST_STEPS:
            more = counted(len(self._steps) - MOST_STEPS, "more step")
            document.append(Paragraph(f"... and {more}; to_frame() has them all."))
        return document


def _grid(step: Step) -> Grid:
    """A step's best tests, in the order in which they were tried."""
    ranked = sorted(range(len(step.tests)), key=lambda place: step.tests[place].rank, reverse=True)
    rows = []
    for place in sorted(ranked[:MOST_TESTS]):
        test = step.tests[place]
        verdict = "chosen" if test is step.best[0] else "tied" if test.rank == step.best[0].rank else ""
        rows.append([str(test.condition), Math(fraction(test.p, test.t)), Figure.fixed(test.accuracy, 3), verdict])
    return Grid(["Test", "p/t", "Accuracy", ""], rows)


RulesWorking: TypeAlias = OneRuleWorking | PrismWorking


def classroom_rules(table: Table, asked: Mapping[str, Any], max_rules: int | None) -> tuple[RuleList, RulesWorking]:
    """The rules and the working of the learner that `asked` names."""
    algorithm = asked["algorithm"]
    title, setting = algorithm.upper(), LEARNERS[algorithm]
    for name, value in {**asked, "max_rules": max_rules}.items():
        if value is not None and name not in (*READING, setting):
            raise ValueError(f"{title} takes no {name}=; its only setting is {setting}=")
    if table.target.ordered:
        raise ValueError(f"{title} predicts classes, and {table.target.name!r} is a number; pass task='classification'")
    if algorithm == "1r":
        model, record = one_rule(table, asked.get(setting))
        return model, OneRuleWorking(model.schema, record)
    model, steps = prism(table, asked.get(setting))
    return model, PrismWorking(model.schema, steps)
