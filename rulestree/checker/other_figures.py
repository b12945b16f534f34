"""Verdicts on figures other than a node's: of rules, of pruning, and of how well a tree answers."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.keywords import Keyword
from ..core.messages import already_warned, amount, fixed, listed, not_found
from ..models.nested_dict import root_of, unfold
from ..tables.cells import Frame
from ..tables.columns import loosely
from ..tables.conditions import quoted
from ..tables.weighting import check_index
from ..tree import Tree
from ..working.formulas import Expression, WorkedFigure, exact, share
from ..working.node import NodeRecord
from ..working.problem import Problem, condition_meant, value_meant
from ..working.rule_scores import SCORES
from .comparing import closest
from .findings import Claim, Finding, figure_in
from .judge import accepted, shown_decimals
from .labels import positive_classes, squeezed
from .slips import Slip, slip_behind

BY_NODE = "figure for the root, or {node: figure}"
RULE_FIGURES = {name: Keyword("{rule: figure}", f"each rule's {title}") for name, title in SCORES.items()}
PRUNING_FIGURES = {
    "upper_limit": Keyword("{(E, N): figure}", "C4.5's U(E, N)"),
    "as_leaf": Keyword(BY_NODE, "in pruning, a node's errors or cost as a leaf"),
    "as_subtree": Keyword(BY_NODE, "in pruning, a node's errors or cost with its subtree"),
    "critical_alpha": Keyword(BY_NODE, "the alpha from which a node costs no more as a leaf"),
}
TITLES = SCORES | {"upper_limit": "U", "as_leaf": "As a leaf", "as_subtree": "As a subtree"}
BY_CLASS = "figure, or {class: figure}"
PREDICTION_FIGURES = {
    "errors": Keyword(
        "figure, or {column: figure}", "the rows that the tree gets wrong, as a count or a rate; for 1R, each column's"
    ),
    "accuracy": Keyword("figure, or {rule: figure}", "the share of rows that the tree gets right; or each rule's"),
    "precision": Keyword(BY_CLASS, "the share of the rows that the tree gives a class that are of it"),
    "recall": Keyword(BY_CLASS, "the share of a class's rows that the tree gives it"),
    "confusion": Keyword(
        "{actual: {predicted: count}}, rows of counts, or {'TP': count, ...}", "the tree's confusion matrix"
    ),
}
CELLS = {"tp": (True, True), "fn": (True, False), "fp": (False, True), "tn": (False, False)}  # Actual and predicted.


def by_name(given: Any) -> bool:
    return isinstance(given, Mapping | pd.Series)


def judge_figures(right: Iterable[WorkedFigure], figures: Mapping[str, Any], tolerance: float | None) -> list[Finding]:
    """A finding for each figure. Its subject is named as the working names it; a rule may also go by its number."""
    right, findings = list(right), []
    for measure, given in figures.items():
        own = [one for one in right if one.measure == measure]
        if not own:
            has = listed([f"{name}=" for name in dict.fromkeys(one.measure for one in right)])
            raise ValueError(f"This working has no {measure}; {f'it has {has}' if has else 'nothing in it is pruned'}")
        subjects = {str(number): one for number, one in enumerate(own, start=1) if measure in SCORES}
        subjects |= {_spelling(one.subject): one for one in own}
        whole = own[0].subject if len(own) == 1 else "All rows"
        for subject, written in given.items() if by_name(given) else [(whole, given)]:
            if _spelling(subject) not in subjects:
                raise not_found(f"{measure} for", _written(subject), [_written(one.subject) for one in own])
            findings.append(_judge_figure(subjects[_spelling(subject)], written, tolerance))
    return findings


def _judge_figure(right: WorkedFigure, written: Any, tolerance: float | None) -> Finding:
    claim, title = Claim(right.measure, right.subject), f"{_title(right.measure)}({_written(right.subject)})"
    try:
        given, value = figure_in(written), right.formula.value
    except ValueError as error:
        return Finding.unreadable(claim, title, error)
    shown = fixed(value, shown_decimals(given)) if value % 1 else amount(value)
    formulas, notes = zip((right.formula, ""), *right.others)
    verdict, place = closest(given, formulas, tolerance)
    message = f"{title}: {given} is right." if verdict == "right" else f"{title}: you wrote {given}; it is {shown}."
    if verdict:
        message = f"{title}: {accepted(given, shown, notes[place])}" if place else message
        return Finding.on(claim, given.value, formulas[place].value, verdict, None, message)
    working = f"The working: {right.formula} = {shown}." if right.formula.parts else ""
    slip = slip_behind(given, [Slip(*one) for one in right.slips]) or Slip("unknown", given.value, working)
    return Finding.on(claim, given.value, value, "wrong", slip.cause, message).adding(slip.advice)


def judge_best(name: Hashable, winners: Sequence[Hashable], by: str) -> list[Finding]:
    """The finding on the rule or the column that a student chose, if they chose one."""
    is_right, best = _spelling(name) in map(_spelling, winners), listed(list(map(str, winners)), word="or")
    verdict, cause = ("right", None) if is_right else ("wrong", "unknown")
    message = f"Best by {_title(by)}: " + (f"{name} is right." if is_right else f"you chose {name}; it is {best}.")
    found = Finding("best", name, None, name, next(iter(winners), None), verdict, cause, message)
    return [] if name is None else [found]


def _title(measure: str) -> str:
    return TITLES.get(measure) or measure.replace("_", " ").capitalize()


def _written(subject: Any) -> str:
    return ", ".join(map(str, subject)) if isinstance(subject, tuple) else str(subject)


def _spelling(subject: Any) -> str:
    return re.sub(r"[\s()]", "", loosely(_written(subject))).replace("==", "=")


def _answers_of_tree(problem: Problem, start: NodeRecord, nested: Any) -> list[Any]:
    """A student's tree's answer for each row of the table; None where it has no branch for the row."""
    flat, answers, reached = unfold(root_of(nested)), np.full(len(start.table.y), None), [(0, start.rows)]
    for index, rows in reached:
        name, branches = flat[index]
        answers[rows] = None if branches else name
        for key, child in (branches or {}).items():
            table, place = problem.table_with(name)
            reached.append((child, table.passing([condition_meant(table.columns[place], key)], rows)))
    return list(answers)


def _answers_in_column(problem: Problem, predicted: Any) -> list[Any]:
    """The answer for each row that has a class, from a column's name or from the answers themselves."""
    rows = len(problem.df)
    if not pd.api.types.is_list_like(predicted):
        predicted = problem.df[Frame(problem.df).labels[problem.name(predicted)]]
    check_index(predicted, problem.df.index, "predicted")
    if len(predicted) != rows:
        raise ValueError(f"predicted= needs an answer for each of the {rows} rows, and has {len(predicted)}")
    kept = problem.root.table.kept
    return list(np.asarray(predicted, dtype=object)[kept if len(kept) else slice(None)])


class Confusion:
    """How many rows of each class get each answer. Its last column is for rows with no answer."""

    def __init__(self, start: NodeRecord, answers: Sequence[Any]) -> None:
        table, self.classes = start.table, list(start.table.target.values)
        places = {answer: len(self.classes) if pd.isna(answer) else self.place_of(answer) for answer in set(answers)}
        predicted = np.array([places[answer] for answer in answers])[start.rows]
        self.counts: Array = np.zeros((len(self.classes), len(self.classes) + 1))
        np.add.at(self.counts, (table.y[start.rows], predicted), 1 if start.weights is None else start.weights)
        likeliest = [self.classes.index(label) for label in positive_classes(self.classes)]
        self.positives = likeliest if len(self.classes) == 2 else range(len(self.classes))  # Of an unnamed precision.

    def place_of(self, written: Any) -> int:
        label = value_meant(written, self.classes)
        if label not in self.classes:
            raise not_found("class", written, self.classes)
        return self.classes.index(label)

    def overall(self, measure: str, written: Any) -> WorkedFigure:
        """The accuracy; or the errors, as a count if the student wrote a whole number, and otherwise as a rate."""
        rows, right = float(self.counts.sum()), float(self.counts.trace())
        if measure == "accuracy":
            slip = ("complement", 1 - right / rows, "Yours is the error rate: accuracy is 1 minus that.")
            return WorkedFigure(measure, "All rows", share(right, rows), slips=[slip])
        errors = exact(rows - right)
        if str(written).rpartition("=")[2].strip().removesuffix(".0").isdigit():
            return WorkedFigure(measure, "All rows", errors)
        slip = ("complement", right / rows, "Yours is the accuracy: the error rate is 1 minus that.")
        return WorkedFigure(measure, "All rows", share(errors, rows), [(errors, "as a count")], [slip])

    def of_class(self, measure: str, places: Sequence[int]) -> WorkedFigure:
        """The precision or recall of the first of these classes. That of any other is accepted."""
        wholes = {"precision": self.counts.sum(axis=0), "recall": self.counts.sum(axis=1)}
        first, other = places[0], "recall" if measure == "precision" else "precision"

        def formula(name: str, place: int) -> Expression:
            return share(self.counts[place, place], wholes[name][place]) if wholes[name][place] else exact(0)

        others = [(formula(measure, place), f"for the class {quoted(self.classes[place])}") for place in places[1:]]
        slips = [("precision_as_recall", formula(other, first).value, f"Yours is the {other}: the two are swapped.")]
        return WorkedFigure(measure, self.classes[first], formula(measure, first), others, slips)

    def cells(self, written: Any) -> list[tuple[WorkedFigure, Any]]:
        """Each count of a student's matrix, with the right one. It is read in the layout that fits best."""
        if by_name(written) and all(squeezed(name) in CELLS for name, _ in written.items()):
            readings = [[(self._outcome(name, one), n) for name, n in written.items()] for one in self.positives]
        else:
            layouts = self._layouts(written)
            layouts += [{(b, a): n for (a, b), n in cells.items()} for cells in layouts]
            readings = [[(self._cell(*place), n) for place, n in cells.items()] for cells in layouts]
        return max(readings, key=lambda cells: sum(_judge_figure(right, n, None).sound for right, n in cells))

    def _layouts(self, written: Any) -> list[dict[tuple[int, int], Any]]:
        rows = written.to_dict("index") if isinstance(written, pd.DataFrame) else written
        if isinstance(rows, Mapping) and all(map(by_name, rows.values())):
            return [{(self.place_of(a), self.place_of(b)): n for a, row in rows.items() for b, n in row.items()}]
        size, matrix = len(self.classes), np.array(written, dtype=object)
        if matrix.shape != (size, size):
            raise ValueError(f"confusion= takes {size} rows of {size} counts, or {{actual: {{predicted: count}}}}")
        orders = [list(range(size)), [1, 0]] if size == 2 else [list(range(size))]
        return [{(order[a], order[b]): n for (a, b), n in np.ndenumerate(matrix)} for order in orders]

    def _cell(self, actual: int, predicted: int) -> WorkedFigure:
        subject = f"{quoted(self.classes[actual])} predicted as {quoted(self.classes[predicted])}"
        return WorkedFigure("confusion", subject, exact(self.counts[actual, predicted]))

    def _outcome(self, name: str, positive: int) -> WorkedFigure:
        """The true positives or the like, if this class is the positive one."""
        is_positive, (actual, predicted) = np.arange(len(self.classes) + 1) == positive, CELLS[squeezed(name)]
        rows = self.counts[is_positive[:-1] == actual][:, is_positive == predicted].sum()
        return WorkedFigure("confusion", f"{name.upper()} for {quoted(self.classes[positive])}", exact(rows))


def judge_predictions(
    problem: Problem, start: NodeRecord, tree: Any, predicted: Any, figures: Mapping[str, Any], tolerance: float | None
) -> Iterator[Finding]:
    """A finding for each figure about what was `predicted`; or about the student's tree, or else the algorithm's."""
    if predicted is None and (tree is None or isinstance(tree, Tree)):
        with already_warned():
            predicted = (tree or Tree(start.history.final)).predict(problem.df)
    answers = _answers_of_tree(problem, start, tree) if predicted is None else _answers_in_column(problem, predicted)
    if start.schema.regression:
        if set(figures) != {"errors"}:
            raise ValueError("Accuracy, precision, recall and confusion are for classes; pass task='classification'")
        gaps = (np.array(answers, dtype=float) - start.table.y)[start.rows]
        squared = exact(np.sum(gaps**2 * (1 if start.weights is None else start.weights)))
        mean = [(share(squared, start.outcome.size), "as a mean over the rows")]
        yield _judge_figure(WorkedFigure("errors", "All rows", squared, mean), figures["errors"], tolerance)
        return
    confusion = Confusion(start, answers)
    for measure, written in figures.items():
        if measure == "confusion":
            pairs = confusion.cells(written)
        elif measure in ("errors", "accuracy"):
            figure = next(iter(written.values())) if isinstance(written, Mapping) and len(written) == 1 else written
            pairs = [(confusion.overall(measure, figure), figure)]
        elif by_name(written):
            pairs = [(confusion.of_class(measure, [confusion.place_of(c)]), one) for c, one in written.items()]
        else:
            pairs = [(confusion.of_class(measure, confusion.positives), written)]
        yield from (_judge_figure(right, figure, tolerance) for right, figure in pairs)
