"""What a statement is about. The text decides: its label, and the headings above it. Only then is the figure looked at.

Where the words allow a few readings, the numbers choose among those. Where they name no subject, a formula's counts
identify one if only one near there has them. Any other statement is not checked.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ..core.measures import GAINS, IMPURITIES, WEIGHTED
from ..tables.columns import MISSING
from ..working.formulas import Expression, Name
from ..working.problem import condition_meant
from .comparing import cost, differences, is_close, is_near, is_plain, number_by_number, shape_of, totals_in
from .findings import Claim
from .labels import SIDE_ROLES, SPLIT_ROLES, WHOLE_TABLE, Label, Measure, NamedTest, Vocabulary, squeezed
from .solver import Solution, Solver, measures_meant
from .statements import Statement

MOST_NEARBY = 25  # Nodes, columns, branches or thresholds, among which a formula's counts are looked for.
MOST_IN_A_HEADING = 3  # With more words that are not understood, a sentence may only mention a branch in passing.
FEW_NUMBERS = 5  # A column with no more values than this is often worked as a category.
COMPARISON = re.compile(r"(?i)\b(?:by|than|from|exceeds?|over|above|below|under|least|most|nearly|\d+ +\d+)\W*$")
VARIABLE = re.compile(r"[a-z.]+(?:_[a-z]+)+")
UNCLEAR = "it is not clear what this is a figure of"


class WrittenNode:
    """The rows that pass some tests, and what the text has done there so far."""

    def __init__(self, solver: Solver, parent: WrittenNode | None = None, test: NamedTest | None = None) -> None:
        self.solver, self.record, self.parent, self.test = solver, solver.record, parent, test
        self.column = test.column if test else None  # That its last test is of.
        self.is_named = False
        self.is_entered = parent is None  # Whether it is worked as a node, and not only as its parent's branch.
        self.scored: set[Hashable] = set()  # The columns whose split has a figure.
        self.chosen: Hashable = None
        self.children: dict[str, WrittenNode] = {}
        self._solutions: dict[Claim, list[Solution]] = {}

    def subjects(self, claim: Claim, rows: WrittenNode | None = None) -> list[Subject]:
        """The subject of a claim, if it has a solution here."""
        if claim not in self._solutions:
            self._solutions[claim] = []
            with suppress(ValueError):
                self._solutions[claim] = [self.solver.solve(claim)] if len(self.record.rows) else []
        return [Subject(self, solution, rows or self) for solution in self._solutions[claim]]

    def child(self, test: NamedTest) -> WrittenNode | None:
        """The rows that also pass this test; None, if it is no test of this table."""
        try:
            table, column = self.solver.problem.table_with(test.column)
            condition = condition_meant(table.columns[column], test.key)
        except ValueError:
            return None
        if str(condition) not in self.children and len(self.record.rows):
            self.children[str(condition)] = WrittenNode(self.solver.at(self.record.child(condition, table)), self, test)
        return self.children.get(str(condition))

    def tests_of(self, column: Hashable) -> list[NamedTest]:
        """The branches of a column here: those that the text has named, and those of its best split."""
        named = [one.test for one in self.children.values() if one.test and one.column == column and one.is_named]
        return named + [NamedTest(column, one.key()) for one in self.solver.split(column).conditions[:MOST_NEARBY]]

    def below(self) -> list[WrittenNode]:
        """The mixed branches of the column that the student chose here, or else the algorithm."""
        columns = self.record.winners[:1] if self.chosen is None else [self.chosen]
        tests = self.tests_of(columns[0]) if columns and not self.solver.problem.counts_only else []
        children = dict.fromkeys(filter(None, map(self.child, tests)))
        return [one for one in children if 0 < len(one.record.rows) < len(self.record.rows) and one.is_mixed]

    @property
    def is_mixed(self) -> bool:
        return bool(len(self.record.rows) and self.record.outcome.error)

    def lineage(self) -> list[WrittenNode]:
        """This node, and those above it."""
        return [self, *self.parent.lineage()] if self.parent else [self]

    def above(self, column: Hashable, test: NamedTest | None = None) -> WrittenNode:
        """The nearest node, from here up, at which this column or this test can still part the rows."""
        if not self.parent or column is None or all(node.column != column for node in self.lineage()):
            return next((node for node in self.lineage() if test and node.chosen == column), self)
        table, place = self.solver.problem.table_with(column)
        is_open = len(set(table.codes[place].take(self.record.rows).tolist()) - {MISSING}) > 1
        child = self.child(test) if test else None
        if is_open and (not child or 0 < len(child.record.rows) < len(self.record.rows)):
            return self
        return self.parent.above(column, test)


class Subject(NamedTuple):
    """A figure of the algorithm that a statement may be about."""

    node: WrittenNode  # That the solution was asked of.
    solution: Solution
    rows: WrittenNode  # Where the text then is: at that node, or in the branch whose figure this is.

    @property
    def name(self) -> Name | None:
        return self.solution.usual.formula.name

    def fits(self, statement: Statement) -> bool:
        """Whether a statement's formula, or else its figure, is this one's, at any grouping or threshold."""
        mine, formulas = statement.steps[0].expression, [one.formula for one in self.solution.methods if not one.form]
        return any(is_close(mine, right) and not differences(mine, right) for right in formulas)

    def has_counts_of(self, formula: Expression) -> bool:
        """Whether a formula shows enough to be known by, and has this subject's numbers, one by one."""
        figures = [part for part in formula.walk() if part.decimals > 1 and part.value]
        shows_enough = not formula.is_figure and (bool(totals_in(formula)) or len(figures) > 1)
        return shows_enough and not number_by_number(formula, self.solution.usual.formula)


def _is_in_passing(statement: Statement, label: Label, subject: Subject) -> bool:
    """Whether a number may be no result: `higher than 0.5`, `H = 0 if it is pure`, or code's `min_gain = 0.01`."""
    figure, is_bare = statement.steps[-1].expression, not (statement.formula or label.names_subject or label.node_words)
    is_wordy = label.unknown_words > MOST_IN_A_HEADING and not label.names_subject
    is_vague = is_wordy or COMPARISON.search(statement.words) or (label.unknown_words and figure.decimals < 2)
    is_assigned = label.unknown_words and VARIABLE.fullmatch(statement.words)
    is_a_limit = abs(figure.value) in (0, 1) and subject.rows.is_entered
    return bool((is_vague and statement.is_in_prose) or (is_bare and (is_assigned or is_a_limit)))


class Place:
    """Where a text has got to: in the tree, among the columns, and among the measures."""

    def __init__(self, solver: Solver, has_a_ratio: bool) -> None:
        self.problem, self.vocabulary = solver.problem, Vocabulary(solver.problem)
        self.has_a_ratio = has_a_ratio or solver.record.options.criterion == "gain_ratio"
        self.start = self.here = self.last_node = WrittenNode(solver)  # The last is where the latest figure was.
        self.is_clear = True  # Whether a plain heading led here, down a column that was chosen.
        self.is_new_branch = False  # A heading has just named `here`, and nothing has been said of it yet.
        self.column: Hashable = None
        self.is_column_open = False  # Its split has no figure yet.
        self.threshold: Any = None  # Or the group of values at which that column is being split.
        self.measure = Measure()  # The latest that was named.
        self.impurities: list[str] = []  # Those that have figures, the latest first.
        self.meanings: dict[Hashable, str] = {}  # What each word that courses use in two ways was found to mean.
        self.figures: dict[Name | None, Expression] = {}  # The figures that the text has given...
        self.since_heading: set[Name | None] = set()  # ...and those under its latest heading.

    def read(self, text: str, upcoming: Sequence[Hashable] = ()) -> Label:
        """What a text names here. `upcoming` has the next column that is named, which a value may be of."""
        chosen, listed = [node.chosen for node in self.here.lineage()], self.column if self.is_column_open else None
        label = self.vocabulary.read(text, [listed, *chosen[:1], *upcoming, *chosen, self.column])
        column, threshold = next(iter(label.columns), self.column), label.threshold or self.threshold
        if label.side and not label.tests and threshold is not None and column in self.vocabulary.levels:
            return replace(label, tests=[NamedTest(column, label.side + str(threshold).lstrip("<=>"))], columns=[])
        return label

    def node_for(self, start: WrittenNode, column: Hashable, tests: Sequence[NamedTest] = ()) -> WrittenNode | None:
        """The rows that pass these tests, at which a line about this column is, if the text is at `start`."""
        node = start if self._goes_below(start, tests[0].column if tests else column) else start.parent
        for test in tests:
            node = node and node.above(test.column, test)
        node = node and node.above(column)
        for test in tests:
            node = node and node.child(test)
        return node

    def _goes_below(self, branch: WrittenNode, column: Hashable) -> bool:
        """Whether a line about this column goes on below a branch, and not beside it.

        It does if the branch's column was chosen, or the line's has its figure above, or the branch stands alone.
        """
        parent = branch.parent
        if not parent or branch.is_entered or column is None:
            return True
        is_alone = self.is_new_branch or sum(one.is_named for one in parent.children.values()) == 1
        has_moved_on = parent.chosen == branch.column or column in parent.scored or is_alone
        return has_moved_on and branch.is_mixed and column != branch.column

    def follow_heading(self, label: Label) -> None:
        """Go to what a heading or a sentence names."""
        self.measure = label.measure if label.measure.is_main else self.measure
        rows = None if label.is_a_list or not label.tests else self.node_for(self.here, None, label.tests)
        if rows and rows.parent:
            is_taken = rows.parent.chosen == rows.column and not label.side
            rows.is_entered |= is_taken and rows.is_mixed
            is_plain = label.unknown_words <= MOST_IN_A_HEADING or squeezed(rows.column) in squeezed(label.text)
            self.go_to(rows, is_new=True, is_clear=is_taken and is_plain)
        elif label.node_words & WHOLE_TABLE and not self.is_new_branch:
            self.go_to(self.start)
        columns = label.columns or (list(self.vocabulary.levels) if label.threshold else [])
        if len(columns) == 1:
            self.turn_to(columns[0])
        self.threshold = label.threshold or self.threshold
        self.since_heading = set() if label.names_subject or label.threshold else self.since_heading

    def turn_to(self, column: Hashable, threshold: Any = None) -> None:
        self.column, self.is_column_open, self.threshold = column, True, threshold

    def go_to(self, rows: WrittenNode, is_new: bool = False, is_clear: bool = False) -> None:
        self.here, self.is_new_branch, self.is_clear, rows.is_named = rows, is_new, is_clear, True
        if rows.test and not rows.is_entered:
            self.turn_to(rows.column, rows.test.cut if rows.test.is_a_cut else None)
        self.is_column_open &= not (rows.is_entered and is_new)

    def follow_figure(self, subject: Subject, figure: Expression) -> None:
        """Note a figure, and go to its subject unless it is only repeated from a node above."""
        if self._is_repeated(subject, figure) and self.here.is_entered and subject.rows in self.here.lineage()[1:]:
            return
        claim, is_of_a_split = subject.solution.claim, subject.solution.usual.key[1] is None
        impurity = IMPURITIES.get(claim.measure) or WEIGHTED.get(claim.measure) or GAINS.get(claim.measure)
        self.impurities = list(dict.fromkeys([*([impurity.own.key] if impurity else []), *self.impurities]))
        self.figures[subject.name] = figure
        self.since_heading.add(subject.name)
        subject.node.is_entered |= claim.column is not None
        subject.node.scored |= {claim.column} if is_of_a_split else set()
        self.go_to(subject.rows)
        if is_of_a_split:
            self.column, self.is_column_open, self.threshold = claim.column, False, claim.threshold

    def _is_repeated(self, subject: Subject, figure: Expression) -> bool:
        earlier = self.figures.get(subject.name)
        return earlier is not None and (is_near(figure, earlier.value) or is_near(earlier, figure.value))

    def tree(self) -> list[WrittenNode]:
        """The mixed nodes of the student's tree, as far as it goes, and then of the algorithm's."""
        nodes = [self.start]
        for node in nodes:
            nodes += node.below()[: MOST_NEARBY - len(nodes)]
        return nodes

    def subject_of(self, statement: Statement, label: Label) -> Subject | str:
        """What a statement is about; or why that is not known."""
        formula, shape = statement.steps[0].expression, shape_of(statement.formula)
        named = label if label.measure.role else self._with_a_measure(label, shape)
        readings = self._readings(named, shape, self.here)
        if readings and not self.is_clear and readings[0].node is not self.last_node:
            readings += self._readings(named, shape, self.last_node)
        fitting = [one for one in readings if one.fits(statement)]
        measures = [one.solution.claim.measure for one in fitting if one.solution.usual.key[1] is None]
        if measures and (shape or len(set(measures)) == 1):
            self.meanings[self._word(named)] = measures[0]
        nearest = min(readings, key=lambda one: cost(differences(formula, one.solution.usual.formula)), default=None)
        is_sure = nearest and (self._is_sure(statement, label, readings[0]) or self._is_due(formula, label, nearest))
        for nearby in [] if fitting else self._nearby(statement, label, readings, bool(is_sure)):
            alike = list({one.name: one for one in nearby if one.fits(statement)}.values())
            fitting = [one for one in alike if one.has_counts_of(formula)]
            if len(fitting) != 1:  # Or it may say again what was said at another node.
                named_alike = (one for one in alike if one.solution.claim.column in label.columns)
                fitting = [one for one in named_alike if self._is_repeated(one, formula)]
            if fitting:
                break
            if alike:
                node, solution, _ = alike[0]
                title = f"{solution.title} under {node.record.title}" if node.parent else solution.title
                return f"it is right only if you mean {title}" if label.names_subject else UNCLEAR
        subject = fitting[0] if fitting else nearest if is_sure else None
        self.last_node = subject.node if subject and (fitting or self.is_clear) else self.last_node
        return subject or UNCLEAR

    def _with_a_measure(self, label: Label, shape: str | None) -> Label:
        """A label that names no measure, with that of its formula's shape or else of the heading above."""
        role = shape or self.measure.role
        if not shape and label.tests and not label.columns and (role or self.vocabulary.regression):
            role = "impurity"
        return replace(label, measure=Measure(role, None if shape else self.measure.impurity), symbol="")

    def _is_sure(self, statement: Statement, label: Label, subject: Subject) -> bool:
        """Whether the words alone give a statement's measure and its subject, so that it may be marked wrong.

        They do if they name both; or name one, and the heading above gives the other.
        """
        claim, is_understood = subject.solution.claim, not label.unknown_words
        values = len(self.vocabulary.levels.get(claim.column, ()))
        is_uncut = claim.threshold is None and label.columns and claim.column not in subject.node.solver.thresholds
        if _is_in_passing(statement, label, subject) or (is_uncut and 2 < values <= FEW_NUMBERS) or label.side:
            return False
        if not label.measure.is_main:  # Then it must be a name alone, under a heading that names the measure.
            is_a_name = is_understood and not label.measure.role and (label.names_subject or self.is_new_branch)
            return is_a_name and bool(shape_of(statement.formula) or not statement.formula)
        if label.names_subject or label.is_qualified:
            return label.names_subject
        is_under_a_heading = subject.rows is not self.start or claim.column is not None
        is_expected = is_under_a_heading or bool(label.node_words) or (is_understood and not statement.formula)
        return (is_expected and subject.name not in self.since_heading) or (bool(label.node_words) and is_understood)

    def _is_due(self, formula: Expression, label: Label, subject: Subject) -> bool:
        """Whether a formula has the layout and the totals of a figure that is still to be given, if not its counts."""
        right, is_due = subject.solution.usual.formula, subject.name not in self.since_heading
        is_vague = not label.measure.is_main and not (label.classes or label.tests or shape_of(formula))
        has_its_totals = bool(totals_in(formula) & totals_in(right))
        return is_due and not is_vague and has_its_totals and is_plain(differences(formula, right))

    def _nearby(self, statement: Statement, label: Label, named: list[Subject], sure: bool) -> Iterator[list[Subject]]:
        """What else a statement may be about, in each way that the text leaves open; the nearest first."""
        if label.measure.role in (*SIDE_ROLES, "unknown") or not (sure or statement.formula or label.names_subject):
            return
        node, plain = self.node_for(self.here, self.column) or self.start, replace(label, is_qualified=False)
        labels = [plain]
        if not label.measure.role or statement.is_in_prose:
            labels = [replace(plain, measure=Measure(role)) for role in ("impurity", "term", *SPLIT_ROLES)]
        others = list(labels)
        may_be_the_nodes = label.is_guessed or shape_of(statement.formula) == "impurity"
        if label.columns and label.measure.role == "impurity" and may_be_the_nodes:
            others.append(replace(plain, columns=[], node_words={"s"}))  # Some label the node's own so.
        for column in {*label.columns} & {*self.vocabulary.levels} if not label.threshold else ():
            others += [replace(plain, threshold=cut) for cut in node.solver.cuts(column)[:MOST_NEARBY]]
        yield [one for each in others for one in self._readings(each, None, self.here)]
        is_open = not label.names_subject and not sure
        every_column = [one.name for one in node.record.table.features[:MOST_NEARBY]]
        for columns in ([self.column] * self.is_column_open, every_column) if is_open and node.is_mixed else ():
            splits = [replace(each, columns=[column]) for each in labels for column in columns]
            tests = [test for column in columns for test in node.tests_of(column)]
            branches = [replace(each, tests=[test]) for each in labels[:2] for test in tests]
            yield [one for each in splits + branches for one in self._readings(each, None, node)]
        is_left = named and (named[0].name in self.figures or named[0].node.chosen or not named[0].node.is_mixed)
        if is_open or label.is_qualified or (is_left and not self.is_clear):
            yield [one for start in self.tree() for each in labels for one in self._readings(each, None, start, True)]

    def _readings(self, label: Label, shape: str | None, start: WrittenNode, is_node: bool = False) -> list[Subject]:
        """All that a label may mean if the text is at `start`, the likeliest first."""
        role, test = label.measure.role, label.tests[-1] if label.tests else None
        columns = [one for one in label.columns if len(label.columns) == 1 or start.above(one) is start]
        rows = start if is_node and not test else self.node_for(start, next(iter(columns), None), label.tests)
        if rows is None or not role or len(columns) != bool(label.columns):
            return []
        own = self._of_rows(rows, label)
        if columns:  # Gain(Wind), H(Outlook) or Gini(Age, 35); or under the heading "Sunny", Entropy(Outlook).
            branch = rows.child(NamedTest(columns[0], label.threshold)) if label.threshold else start
            is_a_branch = branch and branch.column == columns[0] and (label.threshold or self.is_new_branch)
            own = self._of_rows(branch, label) if branch and is_a_branch and role == "impurity" else []
            return own + self._of_split(rows, columns[0], label, shape)
        if test and rows.parent:  # Entropy(Weak); Gain(Age <= 35), which names a split in two; or Gain(S_sunny).
            in_two = self._of_split(rows.parent, test.column, replace(label, threshold=test.cut), shape or "weighted")
            below = self._of_split(rows, self.column, label, shape) if self.column != test.column else []
            if role in SPLIT_ROLES:
                return in_two + below + own if test.is_a_cut else own + below + in_two
            may_be_in_two = not shape and (test.is_a_cut or (label.node_words and "," in label.text))
            return in_two + own if shape == "weighted" else own + (in_two if may_be_in_two else [])
        node = rows if is_node else self.node_for(start, self.column)  # Entropy, H(S) or Gain.
        of_split = self._of_split(node, self.column, label, shape or "weighted") if node else []
        is_done = bool(own) and own[0].name in self.since_heading
        if role in SPLIT_ROLES or (shape == "weighted" and self.is_column_open):
            return of_split + (own if role == "impurity" else [])
        if label.is_qualified and role == "impurity" and label.node_words <= {*"sdt"} and (is_done or not rows.parent):
            return []
        is_wider = role in SIDE_ROLES or label.node_words & WHOLE_TABLE
        wider = rows.lineage()[1:] if is_wider or (not rows.is_entered and (label.node_words or is_done)) else []
        above = [one for each in wider for one in self._of_rows(each, label)]
        is_weighted = self.is_column_open and not shape and not label.node_words and (is_done or rows is node)
        of_split = of_split if is_weighted else []
        return of_split + above + own if is_done and role not in SIDE_ROLES else own + above + of_split

    def _word(self, label: Label) -> Hashable:
        return label.symbol, label.measure, bool(label.columns), next(iter(self.impurities), "entropy")

    def _of_split(self, node: WrittenNode, column: Hashable, label: Label, shape: str | None) -> list[Subject]:
        """A split's figures that a label may mean. A formula's shape counts first; then what its word meant before."""
        if column is None or label.measure.role not in ("impurity", *SPLIT_ROLES):
            return []
        measures = measures_meant(label, self.impurities, self.problem, self.has_a_ratio)
        if label.measure.role == "gain" and shape == "gain_ratio":
            measures = ["gain_ratio"]
        elif not shape and label.symbol and self._word(label) in self.meanings:
            measures = [self.meanings[self._word(label)]]
        by_shape = {"weighted": WEIGHTED, "gain": GAINS, "impurity": ["split_info"]}.get(shape or "", ())
        measures = [one for one in measures if one in by_shape] or measures
        cuts = [label.threshold] if label.threshold else [self.threshold if column == self.column else None, None]
        claims = dict.fromkeys(Claim(measure, column, threshold=cut) for measure in measures for cut in cuts)
        return [one for claim in claims for one in node.subjects(claim)]

    def _of_rows(self, rows: WrittenNode, label: Label) -> list[Subject]:
        """The figures of a node or a branch that a label may mean. With missing values, it has one as each."""
        role, parent, test = label.measure.role, rows.parent, rows.test
        weighted = measures_meant(Label(measure=label.measure._replace(role="impurity")), self.impurities, self.problem)
        own = [Claim(WEIGHTED[one].own.key) for one in weighted if one in WEIGHTED]
        terms = [Claim("term", label=one.measure) for one in own]
        classes = label.classes or ([] if label.tests else list(self.vocabulary.classes.values()))
        of_classes = [Claim(kind, label=one) for kind in ("share", "count") for one in classes]
        claims = {
            "impurity": own + [Claim("mean")] * (not label.symbol),
            "term": terms,
            "weighted": terms + own,
            "share": of_classes + [Claim("weight")] * (not label.classes),
            "rows": [Claim("rows")] * (not label.classes) + of_classes,
        }.get(role or "", [Claim(role)] if role in ("weight", "mean") else [])
        found = [one for claim in claims for one in rows.subjects(claim)]
        if not parent or not test or not (test.is_a_cut or self.vocabulary.values_of.get(test.column)):
            return found
        claims = [claim._replace(column=test.column, branch=test.key) for claim in claims]
        as_a_branch = [one for claim in claims for one in parent.subjects(claim, rows)]
        return found + as_a_branch if rows.is_entered else as_a_branch + found
