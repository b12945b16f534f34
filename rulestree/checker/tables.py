"""A student's table of figures, from `table=`, an exercise's form or written working, as claims.

Some of its columns say what each row is about. Each other column has one measure, which its heading names; where
that may mean several, or is in another language, the measure is the one that most of its figures fit.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from ..core.measures import GAINS, IMPURITIES, WEIGHTED
from ..printing.filled import file_bytes, lines_in, parts_in
from ..tables.columns import loosely, plain
from ..tables.delimited import unguarded
from ..working.blank import UNKNOWN
from ..working.formulas import Expression
from ..working.grid import ALL_ROWS, OWN_HEADINGS
from ..working.problem import Problem, name_meant, side_in, truth, value_meant
from .comparing import is_close
from .findings import NO_BRANCH, Claim, NodeAnswer, figure_in
from .labels import MEASURES, SIDE_ROLES, Label, Measure, Vocabulary, measure_in, positive_classes, squeezed
from .markup import WrittenTable, blocks_of, lines_of
from .solver import Solver, measures_meant
from .statements import statement_in

PLACES = {  # The headings that are not of figures.
    "column": "column attribute attributes feature features variable attr predictor split",
    "branch": "branch value values category level subset",
    "node": "node path",
    "chosen": "chosen best choice",
    "threshold": " ".join(word for word, measure in MEASURES.items() if measure.role == "threshold"),
}
KINDS = {word: kind for kind, words in PLACES.items() for word in words.split()}
COUNT_OF = re.compile(r"(?:#|count of|count|number of|no\. of|n(?=\()|.*=)\s*\(?(.+?)\)?", re.I)
PRINTED_BRANCH = re.compile(r"[-0-9<>{(!]|in |not |missing|\.\.\.")
MOST_ROWS, MOST_TRIED = 20_000, 15  # In a table; and of those, in choosing what a heading means.


def tables_in(table: Any) -> list[WrittenTable]:
    """The tables in frames, in a text, or in a file: a blank that was filled in, or the student's own."""
    text = table.read() if hasattr(table, "read") else table if isinstance(table, str) and "\n" in table else None
    if text is None and not isinstance(table, str | os.PathLike):
        return [_from_frame(one) for one in (table if isinstance(table, list | tuple) else [table])]
    lines = lines_in(table) if text is None else []
    if text is None and not parts_in(lines) and str(table).lower().endswith((".md", ".txt")):
        text, lines = file_bytes(table).decode("utf-8-sig"), []
    for block in blocks_of(lines_of(text or "")):
        rows = [block.header, *block.rows, []] if isinstance(block, WrittenTable) else [[block.text.lstrip("# ")]]
        lines += map(list, rows)
    tables = []
    for node, found, chosen in parts_in(lines):
        for one in (*found, *(pd.DataFrame({"Column": [ALL_ROWS], "Chosen": [name]}) for name in chosen)):
            tables.append(_from_frame(one.assign(Node=node) if node and "Node" not in one.columns else one))
    runs = (list(run) for is_table, run in groupby(lines, lambda line: len(line) > 1) if is_table)
    return tables or [WrittenTable(header, rows) for header, *rows in runs if rows]


def _from_frame(frame: Any) -> WrittenTable:
    """A frame's cells, with any index of names first: it holds the columns, and perhaps the branches."""
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"table= takes a DataFrame, a Markdown table or a path, not a {type(frame).__name__}")
    if len(frame) > MOST_ROWS:
        raise ValueError(f"A table of answers holds up to {MOST_ROWS:,} rows, and this one has {len(frame):,}")
    unnamed_numbers = pd.api.types.is_integer_dtype(frame.index) and frame.index.name is None
    if not unnamed_numbers and "column" not in (KINDS.get(squeezed(name)) for name in frame.columns):
        names = [name or ("Branch" if level else "Column") for level, name in enumerate(frame.index.names)]
        frame = frame.rename_axis(names).reset_index(allow_duplicates=True)
    return WrittenTable(list(frame.columns), frame.astype(object).to_numpy().tolist())


class Meaning(NamedTuple):
    """What the cells under a heading may be."""

    measure: str
    of: str = "row"  # Whatever the "row" names; its whole "split"; or the "node".
    label: Any = None  # As in a Claim.
    column: Hashable = None  # If the heading names one.


@dataclass(eq=False)
class Row:
    node: str | None = None  # As it is written.
    column: Hashable = None  # None if the row is about the whole node.
    branch: Any = NO_BRANCH
    threshold: Any = None
    label: Label | None = None  # In place of a branch, a row may name its one figure: "Gain".
    cells: dict[int, Any] = field(default_factory=dict)  # By their headings' places. None where one is empty.
    line: int | None = None

    def claim(self, meaning: Meaning, cell: Any) -> Claim | None:
        """What a cell says, if it has this meaning and that fits the row."""
        measure, of, label, column = meaning
        column = self.column if column is None else column
        claim = Claim(measure, column, self.branch, label, self.threshold, cell, self.line)
        if of == "row" and self.branch is not NO_BRANCH:
            return claim
        if of == "split":
            return None if column is None and cell is None else claim._replace(branch=NO_BRANCH)
        if measure in ("weight", "term", "expected") or (cell is None and column is not None):
            return None
        if of == "row" and measure in IMPURITIES and column is not None:  # A column's impurity is the weighted one.
            return claim._replace(measure=IMPURITIES[measure].weighted.key)
        return Claim(measure, label=label, written=cell, line=self.line)


Cells: TypeAlias = list[tuple[Row, Any]]
SolverOf: TypeAlias = Callable[[Row], Solver] | None  # The solver for each row's node.


class AnswerTable:
    """A student's table. An empty Node or Column cell repeats the one above. `topic` is a column that it may be of."""

    def __init__(self, table: WrittenTable, problem: Problem, topic: Hashable = None) -> None:
        self.vocabulary, self.problem, self.classes = Vocabulary(problem), problem, problem.root.schema.target.values
        across = [self.vocabulary.read(heading) for heading in table.header[1:]]
        has_subjects_across = all(one.names_subject and not one.measure.role for one in across)
        self.is_turned = has_subjects_across and any(measure_in(str(row[0])).role for row in table.rows)
        self.lines = [line.number for line in table.lines]
        written = [table.header, *table.rows]
        rows: list[Sequence[Any]] = list(zip_longest(*written)) if self.is_turned else written
        self.header, self.body = rows[0], rows[1:]
        self.labels = [self._heading(heading, topic) for heading in self.header]
        self.kinds = [self._kind(place) for place in range(len(self.header))]
        self.rows = list(self._rows(topic))
        self.unread: list[int] = []  # The places of the headings whose meaning was not found.

    def _heading(self, heading: Any, topic: Hashable) -> Label:
        """What a heading says. One that is a class, or "Count of" a class, has the role "count"."""
        text = str(heading).strip()
        counted = COUNT_OF.fullmatch(text)
        for name in [] if loosely(text) in OWN_HEADINGS else [text, *(counted.groups() if counted else ())]:
            label = name_meant(name, self.classes) if squeezed(name) in MEASURES else value_meant(name, self.classes)
            if label in self.classes:
                return Label(text, Measure("count"), classes=[label])
        return self.vocabulary.read(f"{text}()" if loosely(text) in OWN_HEADINGS else text, [topic])  # Never a name.

    def _kind(self, place: int) -> str:
        """Which of PLACES a column of the table is, by its heading or else by its cells; or "figure"."""
        heading, label = self.header[place], self.labels[place]
        cells = [row[place] for row in self.body[:MOST_TRIED] if place < len(row) and _filled(row[place])]
        is_words = not any(map(_figure, cells))
        if label.measure.role == "count" or (place and not is_words and squeezed(heading) == "value"):
            return "figure"
        if squeezed(heading) in KINDS:
            return KINDS[squeezed(heading)]
        if label.columns and not label.measure.role and (is_words or not place):
            return "branch"  # Outlook | Yes | No | Entropy
        named = [self.vocabulary.read(cell, self.problem.names) for cell in cells] if is_words else []
        understood = [one for one in named if one.names_subject and not one.unknown_words]
        if not named or (place and (label.measure.is_main or 2 * len(understood) <= len(named))):
            return "figure"
        return "branch" if any(one.tests for one in named) else "column"

    def _rows(self, topic: Hashable) -> Iterator[Row]:
        """Each row that has anything in it, with its node, column, branch and threshold."""
        named = [one.columns[0] for one, kind in zip(self.labels, self.kinds) if kind == "branch" and one.columns]
        ordered = [topic] if topic in self.vocabulary.levels else list(self.vocabulary.levels)
        named += ordered if "threshold" in self.kinds and len(ordered) == 1 else []
        above = Row(column=next(iter(named), None))
        for number, values in enumerate(self.body, start=1):
            line = self.lines[-1 if self.is_turned else number] if self.lines else None
            row, places = Row(above.node, above.column, line=line), dict[str, Any]()
            cells = zip_longest(self.kinds, self.header, values[: len(self.kinds)])
            for place, (kind, heading, cell) in enumerate(cells):
                is_a_heading = kind != "branch" and _filled(cell) and cell == heading and not str(cell).isdigit()
                is_filled = _filled(cell, kind == "branch") and not is_a_heading
                row.cells[place] = unguarded(cell) if is_filled else None
                places |= {kind: plain(row.cells[place])} if is_filled else {}
            row.node = str(places["node"]).strip() if "node" in places else row.node
            for place, kind in enumerate(self.kinds):
                if kind in ("column", "branch") and row.cells[place] is not None:
                    self._name(row, plain(row.cells[place]), kind, topic)
            if places and not places.keys() & {"column", "branch", "threshold"}:
                row.column = None
            side = side_in(row.branch) if row.column in self.vocabulary.levels else None
            if "threshold" in places:  # It may be worked out: (20 + 22) / 2 = 21.
                row.threshold = re.sub(r".*(\s=\s|: )", "", str(places["threshold"]))
            elif side and side[1] != UNKNOWN:
                row.threshold = side[1] if side[0] in (">", "<=") else f"<{side[1]}"
            elif row.branch is not NO_BRANCH and (row.node, row.column) == (above.node, above.column):
                row.threshold = row.branch if str(row.branch).startswith("{") else above.threshold
            if places:
                above = row if row.column is not None else Row(row.node, above.column)
                yield row

    def _name(self, row: Row, cell: Any, kind: str, topic: Hashable) -> None:
        """Add what a cell names: a column, a branch, both, the whole node or split, or a figure."""
        names, values = self.problem.names, self.vocabulary.values_of.get(row.column, [])
        is_printed = kind == "branch" and row.column is not None and PRINTED_BRANCH.match(str(cell))
        if kind == "branch" and value_meant(cell, values) in values:
            row.branch = cell
        elif name_meant(cell, names) in names:
            row.column = name_meant(cell, names)
        elif is_printed and row.column in self.vocabulary.levels and "column" not in self.kinds and _figure(cell):
            row.threshold = cell  # a3 | Gain, with a row for each threshold.
        elif is_printed:
            row.branch = cell
        else:
            label = self.vocabulary.read(cell, [row.column, topic, *self.vocabulary.owners_of(r[0] for r in self.body)])
            row.label = label if label.measure.is_main else None
            if len(label.tests) == 1 and not label.columns:
                row.column, row.branch = label.tests[0]
                row.branch = label.tests[0].cut if "{" in label.text.replace("_{", "") else row.branch
            elif label.names_subject and len(label.columns) < 2:
                row.node = str(cell) if label.tests else row.node
                row.column, row.threshold = next(iter(label.columns), None), label.threshold
            elif label.node_words and label.measure.role in (None, "rows", "impurity"):
                row.column = row.column if kind == "branch" and not row.label else None
            elif not row.label:
                row.column, row.branch = (cell, NO_BRANCH) if kind == "column" else (row.column, cell)

    def _meanings(self, label: Label, impurities: Sequence[str]) -> list[Meaning]:
        """What a heading may mean, the likeliest first. Nothing, if its words are not known."""
        role, column = label.measure.role, next(iter(label.columns), None)
        if label.classes and role in ("count", "share", "modifier"):
            return [Meaning(role.replace("modifier", "expected"), label=label.classes[0])]
        if (role == "share" or label.symbol == "n") and not label.unknown_words:  # As in p | n | I(p, n).
            counts = [Meaning("count", label=one) for one in [*positive_classes(self.classes), *self.classes]]
            return [*counts, Meaning("weight")] if label.symbol[:1] == "p" else [Meaning("rows"), *counts[::-1]]
        if role is None or role in SIDE_ROLES:
            return [Meaning(role)] if role in ("rows", "weight", "mean") and not label.unknown_words else []
        splits = [Meaning(key, "split", column=column) for key in measures_meant(label, impurities, self.problem)]
        own = [WEIGHTED[one.measure].own.key for one in splits if one.measure in WEIGHTED]
        terms = [Meaning("term", label=key) for key in own]
        if role == "impurity":
            return [*map(Meaning, own), *splits, *(Meaning(key, "node") for key in own if not label.is_qualified)]
        return [*terms, *splits] if role == "term" else [*splits, *terms]

    def _every_meaning(self, cells: Cells) -> list[Meaning]:
        """What an unknown heading may mean. A count has no decimals, and a split has only one of each figure."""
        classes, splits = self.classes[:MOST_TRIED], {(row.node, row.column, row.threshold) for row, _ in cells}
        are_whole = not any(figure.decimals for figure in filter(None, (_figure(cell) for _, cell in cells)))
        counts = [*(Meaning("count", label=one) for one in classes), Meaning("rows")] if are_whole else []
        of_rows = [*(Meaning("share", label=one) for one in classes), *map(Meaning, ("weight", *IMPURITIES, "mean"))]
        scores = (*WEIGHTED, *GAINS, "split_info", "gain_ratio", "chi_square") if len(splits) == len(cells) else ()
        terms = [Meaning("term", label=key) for key in IMPURITIES]
        return [*counts, *of_rows, *(Meaning(key, "split") for key in scores), *terms]

    def claims(self, solver_of: SolverOf, in_use: Sequence[str] = ()) -> list[tuple[Row, Claim]]:
        """What each cell says; an empty one's has None written. With no solvers, headings have their usual meaning."""
        named = [one.measure.impurity for one in self.labels if one.measure.role in ("impurity", "weighted")]
        figures = [place for place, kind in enumerate(self.kinds) if kind == "figure"]
        groups: dict[Any, tuple[Label, Cells]] = {}  # The cells that share a measure.
        for row in self.rows:
            steps = " = ".join(str(row.cells[place]) for place in figures if row.cells[place] is not None)
            groups |= {(None, row): (row.label, [(row, steps)])} if row.label and steps else {}
            for place in [] if row.label else figures:
                key = place, row.branch is NO_BRANCH
                groups.setdefault(key, (self.labels[place], []))[1].append((row, row.cells[place]))
        claims, self.unread = [], []
        for (place, _), (label, cells) in groups.items():
            meaning = self._chosen(label, self._meanings(label, [*filter(None, named), *in_use]), cells, solver_of)
            self.unread += [place] if place is not None and not meaning and any(cell for _, cell in cells) else []
            for row, cell in cells if meaning else ():
                claim = meaning and row.claim(meaning, cell)
                line = self.lines[place] if self.is_turned and self.lines and place else row.line
                claims += [(row, claim._replace(line=line))] if claim else []
        return claims

    def _chosen(self, label: Label, meanings: list[Meaning], cells: Cells, solver_of: SolverOf) -> Meaning | None:
        """The meaning that most cells fit. An unknown heading, or a mere letter, gets one only if nearly all do."""
        filled = [(row, cell) for row, cell in cells if _figure(cell)][:MOST_TRIED]
        is_known = bool(meanings) and (len(label.text) > 1 or len(meanings) == 1)
        is_settled = (is_known and len(meanings) == 1) or label.measure.role == "unknown" or label.classes[1:]
        if not solver_of or not filled or is_settled:
            return next(iter(meanings), None)
        fitting: dict[Meaning, list[Any]] = {}
        for meaning in meanings or self._every_meaning(filled):
            with suppress(ValueError):
                fitting[meaning] = [cell for row, cell in filled if fits(solver_of(row), row.claim(meaning, cell))]
            if len(fitting.setdefault(meaning, [])) == len(filled):
                return meaning
        meaning = max(fitting, key=lambda one: len(fitting[one]))
        figures = filter(None, map(_figure, fitting[meaning]))
        is_no_accident = len(fitting[meaning]) > 2 or any(one.value % 0.5 for one in figures)
        is_nearly_all = len(filled) - len(fitting[meaning]) <= max(1, len(filled) // 4)
        return meaning if is_known or (is_no_accident and is_nearly_all) else None

    def unread_in(self, row: Row) -> Iterator[str]:
        """Each cell of a row that has numbers and gave no claim, after its heading. `6 / 1` may be counts."""
        for place, cell in row.cells.items():
            is_a_midpoint = self.kinds[place] == "threshold" and "=" in str(cell)
            numbers, classes = re.findall(r"\d+", str(cell)), self.labels[place].classes
            if numbers and (place in self.unread or is_a_midpoint) and not row.label:
                counts = ", ".join(f"{count} {label}" for count, label in zip(numbers, classes))
                heading = str(self.header[place])
                yield counts if classes[1:] else f"{heading if len(heading) > 1 else 'Cell'}: {cell}"

    def chosen_in(self, row: Row) -> Hashable:
        """The column that a row ticks or names under the heading "Chosen", if any."""
        cell = row.cells[self.kinds.index("chosen")] if "chosen" in self.kinds else None
        is_a_tick = truth(cell) or str(cell).strip().casefold() in ("x", "*", "✓", "✔", "chosen", "best")
        if row.column is not None and (is_a_tick or truth(cell) is not None):
            return row.column if is_a_tick else None
        return None if cell is None else plain(cell)

    def add_to(self, by_node: dict[str | None, NodeAnswer], solver_of: SolverOf = None) -> None:
        """Add what the table says to each node's work. None is the node that has no name."""
        claims = self.claims(solver_of)
        for row in self.rows:
            answer = by_node.setdefault(row.node, NodeAnswer())
            answer.best = answer.best if self.chosen_in(row) is None else self.chosen_in(row)
            if "chosen" in self.kinds and row.column is None and self.chosen_in(row) is None:
                answer.blanks.append(Claim("best"))
            if str(row.branch).startswith(f"<= {UNKNOWN}") and row.threshold is None:
                answer.blanks.append(Claim("threshold", row.column))
            elif str(row.branch).startswith(f"<= {UNKNOWN}"):
                answer.thresholds[row.column] = row.threshold
                answer.found_thresholds.append(row.column)
        filled = {(row.node, claim._replace(written=None)) for row, claim in claims if claim.written is not None}
        for node, claim in dict.fromkeys((row.node, claim) for row, claim in claims if claim.written is None):
            by_node[node].blanks += [] if (node, claim) in filled else [claim]
        for row, claim in claims:
            by_node[row.node].claims += [] if claim.written is None else [claim]


def fits(solver: Solver, claim: Claim | None) -> bool:
    """Whether a claim's figure is close to the right one."""
    with suppress(ValueError):
        if claim and (figure := _figure(claim.written)):
            return any(is_close(figure, method.formula) for method in solver.solve(claim).methods if not method.form)
    return False


def _figure(cell: Any) -> Expression | None:
    """The figure or formula that a cell ends on, unless it is a name such as `x <= 2.5`."""
    statement = statement_in(cell, 2)
    if statement and not statement.is_in_prose and (measure_in(statement.words).role or not statement.words):
        return statement.steps[-1].expression
    with suppress(ValueError):
        return None if statement or re.search("[<>]", str(cell)) else figure_in(cell)
    return None


def _filled(cell: Any, dash_counts: bool = False) -> bool:
    """Whether a cell holds anything. A dash stands for no figure, but may be a branch's name."""
    text = "" if pd.api.types.is_scalar(cell) and pd.isna(cell) else str(cell).strip()
    return bool(text) and (text not in ("-", "–", "—") or (dash_counts and text == "-"))
