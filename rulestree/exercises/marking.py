"""Marking one filled sheet: which node each form is about, what each cell earns, and the feedback.

The checker gives the verdicts. A mistake costs marks once: a sound step from it earns its own, and so does the same
mistake made again. What could be a guess earns marks only amid sound working.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..checker.choices import judge_choices
from ..checker.findings import Check, Claim, Finding, NodeAnswer, at_node, figure_in
from ..checker.judge import Marking, answers_to, judge, verdict_on
from ..checker.solver import Solution, Solver
from ..checker.tables import AnswerTable, tables_in
from ..core.arrays import TOLERANCE
from ..core.messages import counted, percent
from ..printing.document import Document, Figure, Grid, Heading, Paragraph
from ..printing.filled import Part
from ..tables.conditions import Condition, quoted
from ..working.blank import splits_asked
from ..working.formulas import Key
from ..working.node import NodeRecord
from .sheet import MOST_NODES, NodeForm, Sheet, path_step

COUNTING_MARKS, FORMULA_MARKS, CHOICE_MARKS = 1, 4, 8
PATH_EVIDENCE = 3  # In telling which node a form is about, its path counts for as much as this many right figures.
EASY_TO_GUESS = (0, 0.5, 1)
SLIPS_OF_METHOD = {  # Whoever makes one of these makes it all through a sheet.
    "natural_log": "The natural logarithm in place of log2",
    "log10": "log10 in place of log2",
    "other_base": "A logarithm in the wrong base",
    "sign": "A lost or reversed sign",
    "unweighted_mean": "Branches averaged with no weights",
    "unweighted_sum": "Branches added up with no weights",
    "remainder_as_gain": "The remainder and the gain mixed up",
    "root_entropy": "The whole table's figure used below the root",
    "wrong_total": "Counts divided by the wrong total",
    "pure_as_one": "A pure branch given 1",
    "dropped_term": "A term left out of a sum",
    "sum_of_squares": "Gini without its 1 -",
}
SLIPS = SLIPS_OF_METHOD | {
    "share_as_entropy": "The share p taken for its entropy",
    "swapped_digits": "Two digits swapped",
    "other_column": "A figure from another row of the table",
    "other_threshold": "Not the best threshold",
    "miscount": "Rows miscounted",
}


def worth(asked: Solution) -> int:
    """The marks for a figure: fewer for a count, a weight or a zero than for one that takes a formula."""
    is_plain = asked.claim.measure in ("count", "weight") or abs(asked.usual.value) < TOLERANCE
    return COUNTING_MARKS if is_plain else FORMULA_MARKS


@dataclass(eq=False)
class Cell:
    """One thing that a form asks for. It has no finding if it was left blank, and no `asked` unless it is a figure."""

    worth: int
    finding: Finding | None = None
    asked: Solution | None = None
    earned: int = 0


class MarkedNode:
    """The marks for one node's work. `charged` holds the mistakes that have cost marks, and gains this node's."""

    def __init__(self, sheet: Sheet, node: NodeRecord, work: NodeAnswer, charged: set[Hashable]) -> None:
        self.node, self.form = node, NodeForm(sheet.problem, node)
        thresholds, faults = self._thresholds(work)
        self.solver = Solver(sheet.problem, node, thresholds, {}) if thresholds else self.form.solver
        figures = [self.solver.solve(one.claim._replace(threshold=None), True) for one in self.form.figures.values()]
        written = _first_claims(self.solver, work)
        claims = {place: written[place][0] for place in map(_place, figures) if place in written}
        self.not_asked = len(work.claims) - len(claims)

        has_choice = len(splits_asked(node)) > 1
        marking = Marking(sheet.record.tolerance, usual_only=True)
        answers, unreadable = answers_to(self.solver, list(claims.values()), marking)
        judge(answers, marking)
        chosen = NodeAnswer(found_thresholds=list(thresholds), best=work.best if has_choice else None)
        choices = judge_choices(self.solver, answers, chosen, marking) + faults
        self.choice = next((one for one in choices if one.measure == "best"), None)
        on_thresholds = {one.column: one for one in choices if one.measure == "threshold"}
        on_figures = {_place(answer.solution): answer.finding for answer in answers}
        on_figures |= zip([place for place in claims if place not in on_figures], unreadable)

        self.cells = [Cell(worth(asked), on_figures.get(_place(asked)), asked) for asked in figures]
        self.cells += [Cell(CHOICE_MARKS, on_thresholds.get(one.column.name)) for one in self.form.thresholds.values()]
        self.cells += [Cell(CHOICE_MARKS, self.choice)] if has_choice else []
        self._award(charged)

    def _thresholds(self, work: NodeAnswer) -> tuple[dict[Hashable, float], list[Finding]]:
        """The student's thresholds; and findings on those that cannot be used, in whose place the best one is."""
        usable, faults, split = {}, [], self.form.solver.split
        for name in [one.column.name for one in self.form.thresholds.values() if one.column.name in work.thresholds]:
            try:
                threshold = figure_in(work.thresholds[name]).value
            except ValueError as error:
                faults.append(Finding.unreadable(Claim("threshold", name), f"Threshold of {quoted(name)}", error))
                continue
            if len(split(name, threshold).conditions) == len(split(name).conditions):
                usable[name] = threshold
            else:
                claim, why = Claim("threshold", name), f"{quoted(name)}: {threshold:g} leaves every row on one side."
                faults.append(Finding.on(claim, threshold, split(name).threshold, "wrong", "other_threshold", why))
        return usable, faults

    def _counts(self, column: Hashable) -> list[tuple[int | None, float, float]]:
        """The branch, the student's figure and the true one, for each count written for a column (None: the node)."""
        return [
            (cell.asked.usual.key[1], cell.finding.given, cell.asked.usual.value)
            for cell in self.cells
            if cell.asked and cell.finding and (cell.asked.claim.measure, cell.asked.claim.column) == ("count", column)
        ]

    def _is_one_row_out(self, column: Hashable) -> bool:
        """Whether one misplaced row, which puts two counts out by 1, explains all of a column's counts."""
        return sum(abs(given - true) for _, given, true in self._counts(column)) <= 2

    def _mistake(self, cell: Cell) -> Hashable:
        """What is behind a cell, equal for all cells that share it; or None, if the cell is right or follows on."""
        finding = cell.finding
        if finding and (finding.sound or finding.cause == "carried"):
            return None
        if finding and finding.cause in SLIPS_OF_METHOD:
            return finding.cause
        if finding and finding.measure == "count" and self._is_one_row_out(finding.column):
            return "miscount", self.node.path
        return cell

    def _mistakes(self, cells: Sequence[Cell]) -> int:
        return len(set(map(self._mistake, cells)) - {None})

    def _shows_working(self) -> bool:
        """Whether more figures are right than one number in every cell would get, or the node has one mistake."""
        written = [(cell.finding, cell.asked) for cell in self.cells if cell.finding and cell.asked]
        by_one_number = max(Counter(round(asked.usual.value, 3) for _, asked in written).values(), default=0)
        return sum(finding.sound for finding, _ in written) > by_one_number or self._mistakes(self.cells) <= 1

    def _could_be_a_guess(self, finding: Finding, shows_working: bool) -> bool:
        """Whether a cell that is right, or that follows from a mistake, has too little sound working around it."""
        is_easy = finding.measure == "best" or finding.given in EASY_TO_GUESS
        if not shows_working:
            return is_easy or not finding.sound
        if finding.sound or finding.measure == "best" or not is_easy:
            return False
        sources = [cell for cell in self.cells if cell.finding and cell.finding.column in (None, finding.column)]
        return self._mistakes([cell for cell in sources if cell.asked]) > 1

    def _award(self, charged: set[Hashable]) -> None:
        """Set what each cell earns; and say why, where its verdict alone does not."""
        shows_working = self._shows_working()
        for cell in self.cells:
            mistake = self._mistake(cell)
            if not cell.finding or (mistake and mistake not in charged):
                charged.add(mistake)
            elif self._could_be_a_guess(cell.finding, shows_working):
                why = "" if mistake else "It earns no marks: too little of the working around it is right."
                cell.finding = cell.finding.adding(why)
            else:
                cell.earned = cell.worth
                cell.finding = cell.finding.adding("This mistake has cost marks already." if mistake else "")

    def branches(self) -> Sequence[Condition] | None:
        """The branches of any chosen column, less those that a misplaced row made the student take for a leaf."""
        if not self.choice or self.choice.verdict == "unreadable":
            return None
        column, classes = self.choice.column, len(self.node.counts)
        counts = self._counts(column) if self._is_one_row_out(column) else []
        zeros = Counter(branch for branch, given, _ in counts if given == 0)
        conditions = self.solver.split(column).conditions
        return [condition for branch, condition in enumerate(conditions) if zeros[branch] < classes - 1]


def _first_claims(solver: Solver, work: NodeAnswer) -> dict[tuple[Hashable, Key], tuple[Claim, Solution]]:
    """By its cell, the first figure written for each thing that exists at this node, with its solution."""
    claims: dict[tuple[Hashable, Key], tuple[Claim, Solution]] = {}
    for claim in (one._replace(threshold=None) for one in work.claims):
        with suppress(ValueError):
            solution = solver.solve(claim, True)
            claims.setdefault(_place(solution), (claim, solution))
    return claims


def _place(asked: Solution) -> tuple[Hashable, Key]:
    """What tells a figure's cell from the node's others."""
    return asked.claim.column, asked.usual.key


class Marks(Check):
    """The `Check` that `Exercise.mark` gives, in which a figure's marks are those of the marking scheme.

    Examples
    --------
    >>> from rulestree import exercise
    >>> sheet = exercise(7, depth=1)
    >>> sheet.mark(sheet.key).to_frame().groupby("measure")["marks"].max()[["count", "gain", "best"]].tolist()
    [1, 4, 8]
    """

    def __init__(self, title: str, nodes: Sequence[MarkedNode], notes: Sequence[str]) -> None:
        self._nodes = [(one.node.title, one.cells) for one in nodes]
        self._cells = [cell for one in nodes for cell in one.cells]
        filled = [(name, cell.finding, cell.worth) for name, cells in self._nodes for cell in cells if cell.finding]
        findings = [at_node(finding._replace(marks=marks), name, "All rows") for name, finding, marks in filled]
        super().__init__(title, findings, len(self._cells) - len(findings), notes, marked=True)

    @property
    def marks(self) -> tuple[int, int]:
        """The marks earned, and those on offer."""
        return _totals(self._cells)

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell that was filled in, as from `check`: `marks` is its worth, and `earned` what it got."""
        return super().to_frame().assign(earned=[cell.earned for cell in self._cells if cell.finding])

    def _document(self) -> Document:
        document: Document = [Paragraph(self._heading)]
        for title, cells in self._nodes:
            document.append(Heading("{}: {} of {}".format(title, *_totals(cells)), 3))
            document.append(Grid(["Marks", "Out of", "Verdict", "Why"], list(_feedback(cells)), prose=3))
        total = "Marks: {} of {} ({}).".format(*self.marks, percent(self.score))
        return [*document, *map(Paragraph, [*self._notes, total])]


def _totals(cells: Sequence[Cell]) -> tuple[int, int]:
    return sum(cell.earned for cell in cells), sum(cell.worth for cell in cells)


def _feedback(cells: Sequence[Cell]) -> Iterator[list[str]]:
    """Rows that add up to the node's marks: one for all that is right, one for each other figure, one for blanks."""

    def row(group: Sequence[Cell], verdict: str, why: str) -> list[str]:
        return [*map(Figure.amount, _totals(group)), verdict, why]

    right = [cell for cell in cells if cell.finding and cell.finding.sound and cell.earned]
    blank = [cell for cell in cells if not cell.finding]
    if right:
        yield row(right, "right", f"{counted(len(right), 'answer')}.")
    for cell in cells:
        if cell.finding and cell not in right:
            verdict = "repeated" if cell.earned else cell.finding.verdict
            verdict = "follows" if cell.finding.cause == "carried" else verdict
            yield row([cell], verdict, cell.finding.message)
    if blank:
        yield row(blank, "blank", f"{counted(len(blank), 'cell')} left empty.")


class FilledForm:
    """What a student wrote about one node, under the path as they wrote it."""

    def __init__(self, sheet: Sheet, path: str, work: NodeAnswer) -> None:
        self.sheet, self.path, self.work = sheet, path, work
        self.label = f"The form with the path {quoted(path[:100])}" if path else "The form with no path"
        self.named: NodeRecord | None = None
        with suppress(ValueError):
            self.named = sheet.problem.named(path) if path else None
        self._right: dict[tuple[Condition, ...], int] = {}

    def names(self, node: NodeRecord) -> bool:
        """Whether the path leads to this node's rows."""
        if node.path and self.path == " AND ".join(map(path_step, node.path)):
            return True
        return self.named is not None and np.array_equal(self.named.rows, node.rows)

    def right_figures(self, node: NodeRecord) -> int:
        """How many of the figures would be right, if the form were about this node."""
        if node.path not in self._right:
            self._right[node.path], tolerance = 0, self.sheet.record.tolerance
            for claim, asked in _first_claims(Solver(self.sheet.problem, node, {}, {}), self.work).values():
                with suppress(ValueError):
                    self._right[node.path] += bool(verdict_on(figure_in(claim.written), asked.usual.formula, tolerance))
        return self._right[node.path]

    def may_be_about(self, node: NodeRecord, is_due: bool) -> bool:
        """By its path, or by most of its figures. With no readable path, it may be about any node that is due."""
        if not node.path or self.names(self.sheet.root):  # The root's form is printed with its name.
            return self.names(node)
        return self.names(node) or 2 * self.right_figures(node) > len(self.work.claims) or (is_due and not self.named)

    def evidence(self, node: NodeRecord) -> float:
        """How well it fits a node that it may be about. The root comes first, since its choice opens the others."""
        return self.right_figures(node) + PATH_EVIDENCE * self.names(node) if node.path else np.inf


def _filled_forms(sheet: Sheet, parts: Sequence[Part]) -> list[FilledForm]:
    """The forms that have something written in them. A form's number, left in place of its path, is no path."""
    forms = []
    for heading, tables, chosen in parts[: 2 * MOST_NODES]:
        by_node: dict[str | None, NodeAnswer] = {}
        for table in tables_in(tables):
            AnswerTable(table, sheet.problem).add_to(by_node)
        for name, work in by_node.items():
            work.best = next(filter(None, chosen), work.best)
            path = sheet.root.title if name is None or name == "1" else "" if name.isdigit() else name
            if work.claims or work.found_thresholds or work.best is not None:
                forms.append(FilledForm(sheet, path if heading is None else heading, work))
    return forms[: 2 * MOST_NODES]


def mark_sheet(sheet: Sheet, parts: Sequence[Part]) -> Marks:
    """The marks for the student's own tree. Work on one of the key's nodes counts too."""
    forms = _filled_forms(sheet, parts)
    waiting, notes = list(forms), []
    done: dict[tuple[Condition, ...], MarkedNode] = {}
    charged: set[Hashable] = set()

    def own_branches(node: NodeRecord) -> Sequence[Condition]:
        """Those of the chosen column. If none is chosen, those that most paths name; or else the key's."""
        marked = done.get(node.path)
        if marked and (chosen := marked.branches()) is not None:
            return chosen
        splits = [marked.solver.split(one.column.name) if marked else one for one in splits_asked(node)]
        splits.sort(key=lambda split: split.column.name != node.winners[0])
        paths = [sum(form.names(sheet.child(node, c)) for form in forms for c in one.conditions) for one in splits]
        return splits[paths.index(max(paths))].conditions

    while True:
        own_tree = sheet.nodes_to_split(own_branches)
        # A wrong choice never leads to more work than the key has.
        left = max(0, min(len(own_tree), len(sheet.nodes)) - len(done))
        due = [node for node in own_tree if node.path not in done][:left]
        open_nodes = [node for node in (*own_tree[:MOST_NODES], *sheet.nodes) if node.path not in done]
        pairs = [(form, node) for form in waiting for node in open_nodes if form.may_be_about(node, node in due)]
        if not pairs:
            break
        form, node = max(pairs, key=lambda pair: pair[0].evidence(pair[1]))
        waiting.remove(form)
        done[node.path] = MarkedNode(sheet, node, form.work, charged)
        if not form.names(node):
            notes.append(f"{form.label} is marked as {node.title}, which its figures fit best.")
        if extra := done[node.path].not_asked:
            notes.append(f"{node.title}: {counted(extra, 'figure')} that the sheet does not ask for did not count.")

    for form in waiting:
        notes.append(f"{form.label} is not marked: it is about no branch that is left to split.")
    nodes = [*done.values(), *(MarkedNode(sheet, node, NodeAnswer(), charged) for node in due)]
    return Marks(", ".join(filter(None, [sheet.record.title, sheet.record.owner])), nodes, notes)
