"""An exercise's table and settings, which every sheet carries as a code; its nodes; and its sheet and key."""

from __future__ import annotations

import base64
import json
import numbers
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..checker.findings import NodeAnswer
from ..checker.judge import shown
from ..checker.markup import WrittenTable
from ..checker.solver import Solution, Solver
from ..checker.tables import AnswerTable
from ..core.messages import already_warned
from ..printing.document import LINE, UNUSED, Document, Field, Grid, Heading, Math, Paragraph
from ..tables.conditions import Condition, Within, joined, name_of
from ..working.blank import as_frame, conventions, data, form, form_grid, hidden_label, splits_asked
from ..working.grid import Layout, decision
from ..working.node import NodeRecord, Split
from ..working.problem import Problem

VERSION = 1
CODE = re.compile(r"rulestree-sheet-(\d{1,4}):([\w=-]+)", re.ASCII)
CRITERIA = ("gain", "gain_ratio", "gini", "error")
MOST_ROWS, MOST_COLUMNS, MOST_VALUES, MOST_CLASSES, MOST_DEPTH, MOST_NODES = 200, 10, 15, 8, 4, 15
LONGEST, MOST_BYTES = 200, 500_000  # Of any one text; and of a whole record.
SHOW_WORKING = "Show all your figures: a choice with no working earns no marks."
TYPED_PATHS = "Name each node by its path, like Size = big AND Age <= 30."
CHOSEN_PATHS = "Choose each node's path from the list, in which t is your own threshold."


class Record(NamedTuple):
    """All that marking needs to know of a sheet. The fields' names are saved in its code, so they cannot change."""

    columns: list[str]  # The target is the last.
    rows: list[list[Any]]  # Text in a categorical column, numbers in any other, and None where missing.
    counts: list[float] | None
    criterion: str
    depth: int
    tolerance: float
    title: str
    student: str  # The seed, unless a class list gave an ID.
    name: str = ""
    assignment: str = ""  # Tells one hand-out from another, even of the same table.

    def checked(self) -> Record:
        """This record, if it is within the limits of an exercise."""
        if not (0 < len(self.rows) <= MOST_ROWS and 1 < len(self.columns) <= MOST_COLUMNS + 1):
            raise ValueError(f"An exercise has up to {MOST_ROWS} rows, and 1 to {MOST_COLUMNS} columns and a target")
        for name, cells in zip(self.columns, zip(*self.rows)):
            most = MOST_CLASSES if name == self.columns[-1] else MOST_VALUES
            if len({cell for cell in cells if isinstance(cell, str)}) > most:
                raise ValueError(f"Column {name!r} has over {most} values, too many to work by hand")
        texts = [self.title, self.student, self.name, self.assignment, *self.columns]
        texts += [cell for row in self.rows for cell in row if isinstance(cell, str)]
        if not all(isinstance(text, str) and len(text) <= LONGEST for text in texts):
            raise ValueError(f"A title, name or value in an exercise is text of up to {LONGEST} characters")
        check_settings(self.criterion, self.depth, self.tolerance)
        return self

    @property
    def owner(self) -> str:
        """The student's ID and name, as far as they are known."""
        return ", ".join(filter(None, [self.student, self.name]))

    def code(self) -> str:
        """The record as one word, for a sheet to carry."""
        packed = zlib.compress(json.dumps(self._asdict(), separators=(",", ":")).encode(), 9)
        return f"rulestree-sheet-{VERSION}:{base64.urlsafe_b64encode(packed).decode()}"


def check_size(name: str, value: Any, least: int, most: int) -> None:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


def check_settings(criterion: str, depth: int, tolerance: float) -> None:
    if criterion not in CRITERIA:
        raise ValueError(f"An exercise's criterion is one of {', '.join(CRITERIA)}; not {criterion!r}")
    check_size("depth", depth, 1, MOST_DEPTH)
    if not 0.0005 <= tolerance <= 0.1:
        raise ValueError(f"tolerance must be from 0.0005 to 0.1, not {tolerance!r}")


def record_in(texts: Iterable[Any]) -> Record | None:
    """The record in the first sheet code among these texts, if there is one."""
    codes = (CODE.search(text) for text in texts if isinstance(text, str))
    found = next(filter(None, codes), None)
    if not found:
        return None
    if int(found[1]) > VERSION:
        raise ValueError("This sheet was made by a later release of rulestree: upgrade it")
    try:
        unpacked = zlib.decompressobj().decompress(base64.urlsafe_b64decode(found[2]), MOST_BYTES)
        return Record(**json.loads(unpacked)).checked()
    except (ValueError, TypeError, RecursionError, zlib.error):
        raise ValueError("The sheet's code is damaged") from None


def file_name(student: str) -> str:
    """An ID as a name of letters, digits and dashes only, which stays in the folder meant, on any system."""
    name = re.sub(r"[^\w-]+", "_", student).strip("_-")[:40]
    return f"sheet_{name}".rstrip("_") if re.fullmatch(r"(?i)|con|prn|aux|nul|com\d|lpt\d", name) else name


def best_branches(node: NodeRecord) -> Sequence[Condition]:
    """The branches of the split that the key takes."""
    return node.chosen.conditions if node.chosen else ()


def path_step(condition: Condition) -> str:
    """A test as the graded page offers it, with a letter in place of any threshold: `Age <= t`."""
    is_threshold = isinstance(condition, Within)
    return f"{name_of(condition.column)} {hidden_label(condition)}" if is_threshold else joined([condition])


class NodeForm:
    """One node's table, and what each of its fields asks for, by the field's name."""

    def __init__(self, problem: Problem, node: NodeRecord, name: str = "1") -> None:
        self.node, self.grid = node, form_grid(node, name)
        self.solver = Solver(problem, node, {}, {})

    @cached_property
    def figures(self) -> dict[str, Solution]:
        """Each field's figure, found by giving `check` the form with the fields' names written in it."""
        rows = [[cell.name if isinstance(cell, Field) else cell for cell in row] for row in self.grid.rows]
        by_node: dict[str | None, NodeAnswer] = {}
        AnswerTable(WrittenTable(self.grid.header, rows), self.solver.problem).add_to(by_node)
        return {one.written: self.solver.solve(one._replace(threshold=None), True) for one in by_node[None].claims}

    @cached_property
    def thresholds(self) -> dict[str, Split]:
        """The best split, for each field that asks for a threshold."""
        splits = {name_of(split.column): split for split in self.node.splits.values()}
        rows = self.grid.rows if self.grid.header[2] == "Threshold" else []
        return {row[2].name: splits[row[0]] for row in rows if isinstance(row[2], Field)}

    def filled(self) -> Grid:
        """The table with the right answers in it."""
        right = {name: shown(asked) for name, asked in self.figures.items()}
        right |= {name: str(split.column.show(split.threshold)) for name, split in self.thresholds.items()}

        def written(cell: str) -> str:
            if isinstance(cell, Field):
                return Math(right[cell.name])
            return "" if cell is UNUSED else cell

        return Grid(self.grid.header, [list(map(written, row)) for row in self.grid.rows])


class Sheet:
    """The exercise that a record describes. `nodes` are those that its key works out."""

    def __init__(self, record: Record) -> None:
        self.record, self.table = record, pd.DataFrame(record.rows, columns=record.columns)
        features = record.columns[:-1]
        options = {
            "algorithm": "id3",
            "criterion": record.criterion,
            "features": features,
            "categorical": [name for name, cells in zip(features, zip(*record.rows)) if str in map(type, cells)],
            "kinds": dict.fromkeys(features, "number"),  # The others, even if they hold only 0 and 1.
        }
        counts = {} if record.counts is None else {"counts": np.array(record.counts)}
        with already_warned():
            self.problem = Problem(self.table, record.columns[-1], options | counts)
        self.root = self.problem.root
        if not self.root.tied:
            raise ValueError("This table has nothing to split: it has one class, or no column tells its rows apart")
        self._children: dict[tuple[Condition, ...], NodeRecord] = {}
        self.nodes = self.nodes_to_split(best_branches)
        if len(self.nodes) > MOST_NODES:
            raise ValueError(f"A sheet asks about up to {MOST_NODES} nodes, and this has more; ask for less depth")

    def child(self, node: NodeRecord, condition: Condition) -> NodeRecord:
        """The node down a branch. It is kept, so that its splits are searched once."""
        path = (*node.path, condition)
        if path not in self._children:
            self._children[path] = node.child(condition)
        return self._children[path]

    def nodes_to_split(self, branches_of: Callable[[NodeRecord], Sequence[Condition]]) -> list[NodeRecord]:
        """The nodes to work out, a level at a time, if each is split into the branches that `branches_of` gives."""
        nodes = [self.root]
        for node in nodes:
            if len(node.path) + 1 < self.record.depth:
                children = (self.child(node, condition) for condition in branches_of(node))
                nodes += [child for child in children if len(child.rows) and child.tied]
        return nodes

    @cached_property
    def form_count(self) -> int:
        """As many forms as any column at the root would need, so that their number does not tell which is best."""

        def needed(split: Split) -> int:
            return len(self.nodes_to_split(lambda node: best_branches(node) if node.path else split.conditions))

        return min(MOST_NODES, max(map(needed, splits_asked(self.root))))

    def task(self, depth: int) -> Paragraph:
        """What to learn, and how far down."""
        task = f"Learn a decision tree that predicts {name_of(self.root.schema.target)} from the other columns."
        limit = "Work out only its first split." if depth == 1 else f"Stop after {depth} levels of splits."
        return Paragraph(f"{task} {limit}")

    def heading(self, ending: str = "") -> Document:
        """The title with this ending, whose sheet it is, and the task."""
        owner = [Paragraph(f"Sheet for {self.record.owner}")] if self.record.owner else []
        return [Heading(self.record.title + ending, 2), *owner, self.task(self.record.depth)]

    def conventions(self, fractions: bool = True) -> Document:
        """The formulas to use, and how exact a figure must be."""
        weights = "; a weight may be a fraction, like 5/14" if fractions else ", weights too"
        accepted = f"A figure within {self.record.tolerance} of the true one is accepted."
        sentences = [*conventions(self.root), f"Work to three decimals{weights}. {accepted}"]
        return [Heading("Conventions", 3), *map(Paragraph, sentences)]

    def blank(self) -> Document:
        """The sheet to fill in."""
        forms = [block for one in self.forms() for block in one]
        return [*self.heading(), data(self.root), *self.conventions(), Paragraph(SHOW_WORKING), *forms]

    def forms(self, with_lists: bool = False) -> list[Document]:
        """A form for each node. All get the root's, since a node's own would show the columns chosen above it."""
        forms: list[Document] = [[Heading("Node 1: All rows", 3), *form(self.root)]]
        if self.form_count > 1:
            how = (
                "Split on the column that you chose, and do the same for each branch with more than one class, down "
                f"to {self.record.depth} levels of splits. {CHOSEN_PATHS if with_lists else TYPED_PATHS} Skip a "
                "column that is settled by the path, and any value that no row at the node has. You may not need "
                "every form."
            )
            forms.append([Heading("The nodes below", 3), Paragraph(how)])
        for number in range(2, self.form_count + 1):
            typed = [Field(LINE, f"Path to node {number}", f"{number}.path")]
            path = self._path_lists(number) if with_lists else typed
            forms.append([Paragraph(f"Node {number}, the rows where: ", *path), *form(self.root, str(number))])
        return forms

    def _path_lists(self, number: int) -> list[Field]:
        """A list of every column's branches, for each step of a path."""
        steps = [path_step(condition) for split in splits_asked(self.root) for condition in split.conditions]
        lists = [Field(LINE, f"Path to node {number}", f"{number}.path", steps)]
        for level in range(2, self.record.depth):
            further = [f" AND {step}" for step in steps]
            lists.append(Field(LINE, f"Step {level} of the path to node {number}", f"{number}.path{level}", further))
        return lists

    def key(self) -> Document:
        """The sheet with the right answers."""
        document = [*self.heading(": the key"), data(self.root), *self.conventions()]
        for number, node in enumerate(self.nodes, start=1):
            document += [
                Heading(f"Node {number}: {node.title}", 3),
                NodeForm(self.problem, node).filled(),
                Paragraph(f"Chosen column: {name_of(node.splits[node.tied[0]].column)}"),
                Paragraph(decision(Layout(node))),
            ]
        return document

    def frame(self, key: bool) -> pd.DataFrame:
        """Every node's form in one table. In the blank, a node's number stands where its path is to go."""
        if key:
            frames = {node.title: as_frame(NodeForm(self.problem, node).filled()) for node in self.nodes}
            for node in self.nodes:
                frames[node.title]["Chosen"] = pd.Series(node.winners[:1], dtype=object)
        else:
            names = [self.root.title, *map(str, range(2, self.form_count + 1))]
            frames = dict.fromkeys(names, as_frame(form_grid(self.root)).assign(Chosen=None))
        whole = pd.concat(frames, names=["Node"]).reset_index("Node").reset_index(drop=True).astype(object)
        return whole.where(whole.notna(), None)
