"""Going through written working from the top. Every figure and conclusion gets a verdict, or is `not checked`."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from ..core.messages import fixed, logarithm
from ..printing import wording
from ..tables.conditions import quoted
from ..working.grid import NO_SPLIT
from .choices import ColumnChoice, judge_conclusion, wording_of
from .findings import NO_BRANCH, Claim, Finding, at_node
from .judge import Answer, Marking, answers_to, judge, not_following
from .labels import SIDE_ROLES, ClassCounts, Label, NamedTest, measure_in
from .markup import TextLine, WrittenTable, blocks_of, lines_of
from .solver import Solver
from .statements import FIGURE, Statement, joined, sentences_in
from .subjects import UNCLEAR, Place, Subject, WrittenNode
from .tables import AnswerTable, Row, fits

MOST_STATEMENTS, LOOK_AHEAD = 3_000, 12
IS_A_LEAF = re.compile(r"(?i)\b(?:leaf|predict\w*|label\w*|pure|all|always|classif\w+|hoja|feuille|blatt)\b")
ABOUT = re.compile(r"\W*(?:bits?\W+)?(?:(?:for|of|at|in|on|when|under|is)\b|\()")  # After a figure: 0.971 for Sunny.
OF_PRUNING = re.compile(r"(?i)as a (?:leaf|subtree)|U ?\(")
MIDPOINT = re.compile(r"\([-0-9.]+ [-+] [0-9.]+\) / 2")


def judge_working(text: str, solver: Solver, marking: Marking) -> tuple[list[Finding], list[str]]:
    """The findings, line by line; and any note on the whole. It is judged in the base that it was worked in."""
    blocks, options = list(blocks_of(lines_of(text))), solver.record.options
    reader, bases = TextReader(solver, marking, blocks), Counter({options.log_base: 0.5})
    for formula in (one.formula for one in reader.statements() if one.formula and one.figure):
        bases.update({part.parts[1].value for part in formula.walk() if part.kind == "log" and part.value})
    ((base, _),) = bases.most_common(1)
    if base == options.log_base or options.base or options.preset.charges_thresholds or re.search(r"\bbits?\b", text):
        return reader.read(), []
    to_bits = f"For bits, multiply each entropy and gain by {fixed(math.log2(base), 3)}."
    reader = TextReader(solver.at(solver.record.with_options(base=base)), marking, blocks)
    return reader.read(), [f"Your logarithm is {logarithm(base)}. {to_bits}"]


class TextReader:
    """Reads a text's sentences and tables in order, and keeps track of where it has got to."""

    def __init__(self, solver: Solver, marking: Marking, blocks: Sequence[TextLine | WrittenTable]) -> None:
        self.problem, self.marking, self.base = solver.problem, marking, solver.record.options.log_base
        lines = (block if isinstance(block, TextLine) else block.lines[0] for block in blocks)
        self.place = Place(solver, has_a_ratio=any(measure_in(line.text).role == "gain_ratio" for line in lines))
        self.counts = ClassCounts(solver.record.schema.target.values)
        self.vocabulary = self.place.vocabulary
        self.parts: list[Any] = []  # Tables, and sentences as lists of statements.
        for is_line, run in groupby(blocks, lambda block: isinstance(block, TextLine)):
            items = list(run)
            self.parts += self._sentences(items) if is_line else items
        self.position = 0  # Among the parts.
        self.answers: list[Answer] = []
        self.conclusions: list[ColumnChoice] = []
        self.findings: list[Finding] = []  # Those that need no judging later.

    def _sentences(self, lines: Iterable[Any]) -> list[list[Statement]]:
        marked = (line._replace(text=self.counts.marked(line.text)) for line in joined(lines))
        return [sentence for line in marked for sentence in sentences_in(line, self.base)]

    def statements(self, start: int = 0, end: int | None = None) -> list[Statement]:
        return [one for part in self.parts[start:end] if isinstance(part, list) for one in part]

    def read(self) -> list[Finding]:
        """Every finding, in the order of the lines. Right counts get none if their line has another."""
        if sum(bool(one.steps) for one in self.statements()) > MOST_STATEMENTS:
            raise ValueError(f"Working is read up to {MOST_STATEMENTS:,} statements; check it a part at a time")
        for position, part in enumerate(self.parts):
            self.position = position
            self._table(part) if isinstance(part, WrittenTable) else self._sentence(part)
        judge(self.answers, self.marking)
        judged = [(answer.solver, answer.finding) for answer in self.answers]
        judged += [(one.solver, found) for one in self.conclusions for found in judge_conclusion(one, self.answers)]
        findings = [at_node(finding, solver.record.title, self.place.start.record.title) for solver, finding in judged]
        lines = {finding.line for finding in findings}
        others = [one for one in self.findings if not (one.measure == "counts" and one.sound and one.line in lines)]
        findings = others + findings
        if not findings:
            raise ValueError("working= has no line like 'Gain(Wind) = 0.940 - 0.892 = 0.048'; for a file, pass it open")
        return sorted({(one.line, one.message): one for one in findings}.values(), key=lambda one: one.line or 0)

    def _label(self, text: str) -> Label:
        """What a text names. Which column a value is of may show only in the lines that follow."""
        following = self.statements(self.position, self.position + LOOK_AHEAD)
        named = filter(None, (self.vocabulary.columns_in(one.words) for one in following))
        return self.place.read(text, next(named, [])[-1:])

    def _sentence(self, clauses: Sequence[Statement]) -> None:
        """Read a sentence. The clauses before a figure are a heading for it, or part of its label."""
        lead: list[Statement] = []
        for clause in clauses:
            (words, remark), counts = self.counts.taken_from(clause.words, clause.remark)
            clause = clause._replace(words=words, remark=remark)
            if clause.fault and not clause.steps:
                self._not_checked(clause, "")
            elif clause.steps and self._figure(lead, clause):
                lead = []
            else:
                lead.append(clause.as_prose())
            label, lead = (self._prose(lead), []) if counts else (Label(), lead)
            is_named = bool(clause.steps or label.tests or self.place.is_new_branch) and not label.columns
            for one in counts:
                self._counts(one, clause.line, is_named and len(counts) == 1)
        self._prose(lead)

    def _prose(self, clauses: Sequence[Statement]) -> Label:
        """Follow clauses that have no figure of their own, and note any conclusion or leaf in them."""
        texts = [clause.words for clause in clauses]
        end = next((place for place in range(len(texts)) if self._class_given(texts[: place + 1]) is not None), None)
        whole = self._label(", ".join(texts if end is None else [*texts[:end], texts[end].rpartition(" ")[0]]))
        is_clause_by_clause = whole.is_a_list and len(whole.columns) > 1  # Sunny: Humidity; Rain: Wind.
        self.place.follow_heading(Label() if is_clause_by_clause else whole)
        for clause in clauses:
            label = self._label(clause.words) if len(clauses) > 1 else whole
            self.place.follow_heading(label if is_clause_by_clause else Label())
            self._conclusion(clause, label, whole)
            names = str([label.threshold, label.tests, label.columns])
            if any(one not in names for one in FIGURE.findall(clause.words)):
                self._not_checked(clause, UNCLEAR)
            elif re.search(r"/ .*\\", clause.words):
                self.findings.append(Finding.not_checked("A drawn tree: write it as an outline or rules.", clause.line))
        if end is not None and self.place.here.is_named:
            answer, line = self._class_given(texts[: end + 1]), clauses[end].line
            self._of_rows("leaf", quoted(answer), lambda node: answer in node.record.best_answers, line, True)
        return whole

    def _class_given(self, clauses: Sequence[str]) -> Any:
        """The class that the last clause gives as a leaf's, as in `Overcast -> yes` or `THEN Play = yes`; or None."""
        words, before = re.sub(r"\s*\([^()]*\)\W*$", "", clauses[-1]), " ".join(clauses[:-1])
        answer = self.vocabulary.class_at_the_end(words)
        if answer is None or re.search(r"(?i)\bnot\b", words):
            return None
        is_bare = not self.vocabulary.read(words).unknown_words or "=" in words
        is_led_up_to = is_bare and (IS_A_LEAF.search(before) or self._label(before).tests)
        return answer if is_led_up_to or IS_A_LEAF.search(words) else None

    def _counts(self, counts: list[tuple[Any, int]], line: int | None, is_named: bool) -> None:
        """Judge class counts. They are surely of the rows here if those were just named, or have their total."""

        def are_those_of(node: WrittenNode) -> bool:
            right = dict(zip(node.record.schema.target.values, node.record.counts.tolist()))
            if counts[0][0] is None:
                return sorted(n for _, n in counts) == sorted(right.values())
            return all(abs(right[label] - n) < 0.005 for label, n in counts)

        place, here = self.place, self.place.here
        is_due = not place.is_column_open or place.column == here.column
        has_its_total = sum(n for _, n in counts) == len(here.record.rows)
        is_sure = (is_named and counts[0][0] is not None) or (has_its_total and (is_named or is_due))
        given = ", ".join(f"{n}{'' if label is None else f' {quoted(label)}'}" for label, n in counts)
        self._of_rows("counts", given, are_those_of, line, is_sure and len(counts) > 1)

    def _of_rows(
        self, what: str, given: str, holds: Callable[[WrittenNode], bool], line: int | None, is_sure: bool
    ) -> None:
        """Judge a leaf's class or class counts, for the rows that the text is at. Courses differ on missing values."""
        here, self.place.is_new_branch = self.place.here, False
        candidates = [one for one in here.lineage()[: 1 if is_sure else None] if len(one.record.rows)]
        node = next(filter(holds, candidates), None)
        tested = {self.place.column, *(one.column for one in here.lineage())}
        has_gaps = any(column.has_missing for column in here.record.table.features if column.name in tested)
        if node:
            verdict, cause, message = "right", None, given
        elif is_sure and len(here.record.rows) and not has_gaps:
            verdict, cause = "wrong", "miscount" if what == "counts" else "unknown"
            message = f"you wrote {given}, but the rows are {wording.makeup(here.record.schema, here.record.outcome)}"
        elif len(here.record.rows) or not is_sure:
            self.findings.append(Finding.not_checked(f"{given}: it is not clear which rows this is about.", line))
            return
        else:
            return
        finding = Finding(what, None, None, given, None, verdict, cause, f"{what.capitalize()}: {message}.", line=line)
        self.findings.append(at_node(finding, (node or here).record.title, self.place.start.record.title))

    def _figure(self, lead: Sequence[Statement], statement: Statement) -> bool:
        """Find what a statement is about, and note its answer. False, if its number is no figure."""
        label, start = self._label(statement.words), len(lead)
        if not label.names_subject and ABOUT.match(statement.remark):
            label = self._label(f"{statement.words} {statement.remark.replace('(', ' ')}")
        elif not statement.words and not statement.formula and re.match(r"\s+rows?\b", statement.remark):
            return False
        is_a_setting = label.unknown_words and not statement.is_in_prose and statement.is_a_short_number
        while start and not is_a_setting and not (label.measure.role and (label.names_subject or label.node_words)):
            if label.measure.role and measure_in(lead[start - 1].words).role:
                break
            start -= 1
            label = self._label(f"{lead[start].words}, {label.text}".strip(", "))
        if not statement.formula and not self._is_a_figure(statement, label):
            return False
        self._prose(lead[:start])
        label = self._label(label.text) if start else label
        if not self._threshold(statement, label):
            subject = self.place.subject_of(statement, label)
            self.place.measure = label.measure if label.measure.is_main else self.place.measure
            self._not_checked(statement, subject) if isinstance(subject, str) else self._answer(subject, statement)
        for clause in [*lead[start:], statement._replace(words=f"{statement.words} {statement.remark}")]:
            self._conclusion(clause, label, label, has_figure=True)
        return True

    def _is_a_figure(self, statement: Statement, label: Label) -> bool:
        """Whether a lone number is a figure, unlike those in `Windy = 1` and `rows 1, 2, 8`."""
        number, role = statement.steps[-1].expression, label.measure.role
        if not role and self._label(f"{label.text} = {number}").tests != label.tests:  # It is a column's value.
            return False
        if not statement.is_a_short_number or (self.vocabulary.regression and label.tests and statement.is_in_prose):
            return True
        if role:
            return not statement.is_in_prose or number.decimals > 0 or (number.value <= 1 and role not in SIDE_ROLES)
        is_a_category = label.names_subject and not set(label.columns) & set(self.vocabulary.levels)
        return is_a_category and number.value <= 1 and bool(self.place.measure.role)

    def _answer(self, subject: Subject, statement: Statement) -> None:
        solution = subject.solution._replace(claim=subject.solution.claim._replace(line=statement.line))
        self.answers.append(Answer(subject.node.solver, solution, statement))
        self.place.follow_figure(subject, statement.steps[-1].expression)
        if statement.unread:
            self._not_checked(Statement(statement.unread, line=statement.line), "this step is not all in numbers")

    def _threshold(self, statement: Statement, label: Label) -> bool:
        """Whether a statement only says, or works out as a midpoint, where a column of numbers is cut."""
        levels, figure, formula = self.vocabulary.levels, statement.figure, statement.formula
        column = next((one for one in [*label.columns, self.place.column, *levels] if one in levels), None)
        if column is None or figure is None or label.measure.is_main or statement.broken_step:
            return False
        is_in_range = max(1, levels[column][0]) < figure.value <= levels[column][-1]
        is_named = label.measure.role == "threshold" or (is_in_range and not (label.tests or label.measure.role))
        if not (MIDPOINT.fullmatch(str(formula)) if formula else is_named):
            return False
        self.place.turn_to(column, str(figure))
        claim, message = Claim("threshold", column, line=statement.line), f"Threshold: {formula} = {figure}."
        self.findings += [Finding.on(claim, figure.value, figure.value, "right", None, message)] if formula else []
        return True

    def _not_checked(self, statement: Statement, why: str) -> None:
        """Note a statement whose subject is not known. Its arithmetic is judged all the same."""
        holds = " Its arithmetic holds." if statement.formula and statement.figure else ""
        finding = Finding.not_checked(f"{statement.title}: {why}.{holds}", statement.line)
        if statement.fault:
            finding = Finding.unreadable(Claim("working", line=statement.line), statement.title, statement.fault)
        elif statement.broken_step:
            message = f"{statement.title}: {not_following(*statement.broken_step)}."
            finding = finding._replace(verdict="wrong", cause="arithmetic", message=message, marks=1)
        self.findings.append(finding._replace(given=statement.figure.value) if statement.figure else finding)
        self.place.is_new_branch = False

    def _conclusion(self, clause: Statement, label: Label, whole: Label, has_figure: bool = False) -> None:
        """Note the column that a clause chooses, if it may. `whole` is the label of its sentence."""
        place, said = self.place, wording_of(clause.words, whole.measure.role or self.place.measure.role)
        if said == "unknown" and whole.tests and label.columns and not (whole.unknown_words or whole.measure.role):
            said = "split" if len(clause.words.split()) < 3 else said  # Sunny -> Humidity
        named = label if label.columns or said == "unknown" or not wording_of(whole.text) else whole
        columns = named.columns or [test.column for test in named.tests[-1:] if test.is_a_cut and said != "unknown"]
        if said == "threshold" or (has_figure and said == "best"):
            columns = columns or [one for one in [place.column] if one is not None]
        if said == "split" and has_figure:  # With a new figure it is a heading, as in `Split on Wind: gain = 0.048`.
            keys = [(one.solver, one.solution.scope, one.solution.usual.key) for one in self.answers]
            said = "perhaps" if keys and keys[-1] in keys[:-1] else ""
        if len(label.columns) > 1 and said in ("best", "root"):
            self._not_checked(Statement(clause.words, line=clause.line), "it is not clear which column is chosen")
        elif said and len(columns) == 1 and not (has_figure and said == "unknown"):
            self._choose(columns[0], said, clause.line, named)

    def _choose(self, column: Any, said: str, line: int | None, label: Label) -> None:
        """Note that a column is chosen, at the node whose columns were compared; and go on below that node."""
        place, tests = self.place, [test for test in label.tests if test.column == column]
        node = (place.here.parent if tests else place.node_for(place.here, column)) or place.start
        if not (node.scored or place.is_clear or place.is_new_branch or tests) and place.last_node.scored:
            node = place.last_node.above(column)
        if said == "root" and not (node.chosen is None and (column in node.scored or place.start.chosen is not None)):
            node = place.start  # Unless it is the root of a subtree.
        threshold = label.threshold or next((test.cut for test in tests), None)
        if said != "unknown" or node.chosen is None:
            self.conclusions.append(ColumnChoice(node.solver, column, threshold, said, line, len(self.answers)))
        if said in ("best", "root") or (said == "split" and column in node.scored and len(node.scored) > 1):
            node.chosen, node.is_entered, place.last_node = column, True, node
            left = node.below() if label.text and column in node.scored else []
            place.go_to(left[0] if len(left) == 1 else node)  # With one branch left, that is where it goes on.
            place.turn_to(column)

    def _table(self, written: WrittenTable) -> None:
        """Read a table. One of data is passed over, and one that names no column or branch is read as sentences."""
        named = [self.vocabulary.read(heading) for heading in written.header]
        has_target = any(self.vocabulary.target in one.node_words and not one.measure.role for one in named)
        if has_target and sum(bool(one.columns) for one in named) > any(one.measure.role for one in named):
            return
        if any(OF_PRUNING.match(heading) for heading in written.header):
            why = "A table of pruning: check it with as_leaf=, as_subtree= or upper_limit=."
            self.findings.append(Finding.not_checked(why, written.lines[0].number))
            return
        place, table = self.place, AnswerTable(written, self.problem, self.place.column)
        columns = {row.column for row in table.rows if row.branch != NO_SPLIT} & set(self.problem.names)
        if not columns and not any(row.label or (row.node and self._label(row.node).tests) for row in table.rows):
            for sentence in self._sentences(written.lines):
                self._sentence(sentence)
            return
        start = self._node_of(table, columns)
        claims = table.claims(lambda row: self._node_in(row, start).solver, place.impurities)
        for node in dict.fromkeys(self._node_in(row, start) for row in table.rows):
            filled = [one for row, one in claims if one.written is not None and self._node_in(row, start) is node]
            answers, unread = answers_to(node.solver, filled, self.marking)
            self.findings += [Finding.not_checked(one.message, one.line) for one in unread]
            self.answers += answers
            for answer in answers:
                place.follow_figure(Subject(node, answer.solution, node), answer.given)
        for row in table.rows:
            self._other_cells(table, row, self._node_in(row, start))
        place.go_to(node)
        place.last_node, thresholds = node, {row.threshold for row in table.rows}
        if len(columns) == 1:
            place.turn_to(columns.pop(), thresholds.pop() if len(thresholds) == 1 else None)

    def _node_of(self, table: AnswerTable, columns: set[Any]) -> WrittenNode:
        """A table's node, by the text. If that has its figures already, it is any other that most of these fit."""

        def is_about(node: WrittenNode) -> bool:
            claims = [one for _, one in table.claims(lambda _: node.solver, self.place.impurities) if one.written]
            return sum(fits(node.solver, claim) for claim in claims) > max(1, 0.6 * len(claims))

        place = self.place
        nodes = filter(None, (place.node_for(place.here, column) for column in columns))
        node = min(nodes, key=lambda one: len(one.record.path), default=place.here)
        has_figures = node.chosen is not None or columns <= node.scored
        if (not has_figures and (place.is_clear or node is place.last_node)) or is_about(node):
            return node
        return next(filter(is_about, [place.last_node, *place.tree()]), node)

    def _node_in(self, row: Row, start: WrittenNode) -> WrittenNode:
        """A row's node: the table's, unless the row names another."""
        label = self.place.read(row.node) if row.node else Label()
        is_the_root = label.node_words and not label.tests
        return self.place.start if is_the_root else self.place.node_for(start, None, label.tests) or start

    def _other_cells(self, table: AnswerTable, row: Row, node: WrittenNode) -> None:
        """Read a row's other cells as sentences about it: counts, a midpoint, "chosen", or a figure with its label."""
        column = row.column if row.column in self.problem.names else None
        branch = node.child(NamedTest(column, row.branch)) if row.branch is not NO_BRANCH else None
        for text in table.unread_in(row):
            self.place.go_to(branch or node, is_new=bool(branch))
            self.place.turn_to(column, row.threshold)
            for sentence in self._sentences([TextLine(row.line or 0, text)]):
                self._sentence(sentence)
        notes = (str(cell).partition(";")[0] for cell in row.cells.values() if cell)
        if column is not None and (table.chosen_in(row) == column or "best" in map(wording_of, notes)):
            self.place.go_to(node, is_clear=True)
            self._choose(column, "best", row.line, Label())
