"""The books' rule learners.

1R takes the rules of the one column that makes fewest errors: Holte, Very simple classification rules perform well on
most commonly used datasets (1993). PRISM grows rules for each class in turn, a test at a time, until they cover only
that class: Cendrowska, PRISM: an algorithm for inducing modular rules (1987).
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np

from ..core.arrays import TOLERANCE, Array
from ..models.counting import Positions, Tally, attach_errors, outcomes, schema_of, summarise
from ..models.rule_list import Rule, RuleList
from ..tables.columns import MISSING
from ..tables.conditions import Among, Condition, Within, merged
from ..tables.table import Table

SMALL_TABLE_BUCKET, BUCKET = 3, 6  # 1R's: the rows of one class that an interval of numbers must hold.
MOST_CELLS, MOST_CLASSES, MOST_TESTS = 200_000, 20, 1_000  # PRISM makes a rule for every exception, which takes long.


def counted_rules(table: Table, learner: str, found: Iterable[tuple[tuple[Condition, ...], int]]) -> RuleList:
    """These conditions and classes as rules, each counted on all the rows that it fits; then an ELSE."""
    schema, rules = schema_of(table, learner), []
    for conditions, label in found:
        covered = Positions.everything(table).take(table.passing(conditions))
        (outcome,) = outcomes(table.target, summarise(table, covered, 1))
        rules.append(Rule(conditions, outcome._replace(value=table.target.values[label]), schema))
    model = RuleList(schema, rules, [Rule((), schema.whole, schema)], ordered=True)
    return attach_errors(model, Tally.of(model, table.rows(), table.y, table.weights, table.importance))


class Branch(NamedTuple):
    """One rule of a column. It answers with the commonest class of its rows."""

    condition: Condition
    counts: Array  # For each class.

    @property
    def label(self) -> int:
        return int(self.counts.argmax())

    @property
    def is_tie(self) -> bool:
        return bool((self.counts == self.counts.max()).sum() > 1)

    @property
    def errors(self) -> float:
        return float(self.counts.sum() - self.counts.max())


class OneRuleRecord(NamedTuple):
    """What 1R counted, by the columns' names."""

    branches: dict[Hashable, list[Branch]]
    errors: dict[Hashable, float]
    best: list[Hashable]  # Those with the fewest errors. The first is chosen.
    rows: float
    bucket: float


def one_rule(table: Table, bucket: float | None = None) -> tuple[RuleList, OneRuleRecord]:
    """The rules of the best column, and the counts of every column."""
    bucket = bucket or (SMALL_TABLE_BUCKET if table.classroom else BUCKET)
    branches, errors = {}, {}
    for place, column in enumerate(table.features):
        branches[column.name] = _branches(table, place, bucket)
        errors[column.name] = sum(branch.errors for branch in branches[column.name])
    fewest = min(errors.values(), default=0)
    best = [name for name in errors if errors[name] <= fewest + TOLERANCE]
    rules = [((branch.condition,), branch.label) for branch in branches[best[0]]] if best else []
    return counted_rules(table, "1R", rules), OneRuleRecord(branches, errors, best, table.total, bucket)


def _branches(table: Table, place: int, bucket: float) -> list[Branch]:
    """A branch for each of a column's values, or for each interval of its numbers; and one for missing values."""
    column = table.columns[place]
    by_value = Positions.everything(table)._replace(nodes=table.codes[place].astype(np.intp))
    counts = summarise(table, by_value, int(table.sizes[place]) + 1)
    codes = [code for code in np.flatnonzero(counts.sum(axis=1)).tolist() if code != MISSING]
    if column.ordered and codes:
        intervals = _intervals(counts, codes, bucket)
        cuts = [table.threshold(place, lower[-1], upper[0]) for lower, upper in pairwise(intervals)]
        sides = [Within(column, low, high) for low, high in pairwise([None, *cuts, None])]
        branches = [Branch(side, counts[interval].sum(axis=0)) for side, interval in zip(sides, intervals)]
    else:
        branches = [Branch(Among(column, (table.value(place, code),)), counts[code]) for code in codes]
    if counts[MISSING].any():
        branches.append(Branch(Among(column, missing=True), counts[MISSING]))
    return branches


def _intervals(counts: Array, codes: list[int], bucket: float) -> list[list[int]]:
    """The codes in each interval. One ends once its commonest class has enough rows and the next value has others.

    Then neighbours with the same commonest class join.
    """
    intervals: list[list[int]] = [[]]
    so_far = np.zeros(counts.shape[1])
    for code in codes:
        has_others = counts[code].sum() > counts[code, so_far.argmax()]
        if so_far.max() >= bucket and has_others:
            intervals.append([])
            so_far[:] = 0
        intervals[-1].append(code)
        so_far += counts[code]
    runs = groupby(intervals, key=lambda interval: counts[interval].sum(axis=0).argmax())
    return [list(chain(*run)) for _, run in runs]


class Candidate(NamedTuple):
    """A test that could be added to a rule."""

    condition: Condition
    p: float  # The rows of the class that pass it.
    t: float  # All the rows that do.

    @property
    def accuracy(self) -> float:
        return self.p / self.t

    @property
    def rank(self) -> tuple[float, float]:
        """Higher is better: the accuracy and then p, without float noise."""
        return round(self.accuracy, 9), round(self.p, 9)


class Step(NamedTuple):
    """The choice of one test for a rule."""

    rule: int  # From 1.
    label: int
    before: tuple[Condition, ...]
    tests: list[Candidate]
    best: list[Candidate]  # The first is taken.


def prism(table: Table, max_depth: int | None = None) -> tuple[RuleList, list[Step]]:
    """The rules, and each step that made them."""
    if table.codes.size > MOST_CELLS or len(table.target.values) > MOST_CLASSES:
        raise ValueError(f"PRISM takes up to {MOST_CELLS:,} cells and {MOST_CLASSES} classes; leave out algorithm=")
    rules: list[tuple[tuple[Condition, ...], int]] = []
    steps: list[Step] = []
    for label in range(len(table.target.values)):
        uncovered = np.arange(len(table.y))
        while (table.y[uncovered] == label).any():
            conditions: tuple[Condition, ...] = ()
            covered = uncovered
            while len(conditions) != max_depth:
                tests = candidates(table, covered, label)
                if not tests:
                    break
                if len(steps) == MOST_TESTS:
                    raise ValueError(f"PRISM's rules for this table pass {MOST_TESTS:,} tests; leave out algorithm=")
                best = best_of(tests)
                steps.append(Step(len(rules) + 1, label, conditions, tests, best))
                conditions += (best[0].condition,)
                covered = table.passing(conditions[-1:], covered)
            if conditions:
                rules.append((merged(conditions), label))
            uncovered = np.setdiff1d(uncovered, covered)
    return counted_rules(table, "PRISM", rules), steps


def best_of(tests: list[Candidate]) -> list[Candidate]:
    """Those with the highest p/t and, of those, the highest p."""
    highest = max(test.rank for test in tests)
    return [test for test in tests if test.rank == highest]


def candidates(table: Table, rows: Array, label: int) -> list[Candidate]:
    """The tests that leave out some of these rows: each value of a category, and the best threshold from either side.

    There are none if every row has the class, or if the rows are alike in every column.
    """
    has_class = table.y[rows] == label
    if has_class.all():
        return []
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    tests: list[Candidate] = []
    for place, column in enumerate(table.features):
        codes, index = np.unique(table.codes[place].take(rows), return_inverse=True)
        if len(codes) < 2:
            continue
        p, t = np.bincount(index, weights * has_class), np.bincount(index, weights)
        known = codes != MISSING
        if column.ordered:
            tests += _thresholds(table, place, codes[known].tolist(), p[known], t[known])
        else:
            values = [table.value(place, code) for code in codes[known].tolist()]
            tests += map(Candidate, [Among(column, (value,)) for value in values], p[known], t[known])
        if not known[0]:
            tests.append(Candidate(Among(column, missing=True), p[0], t[0]))
    return tests


def _thresholds(table: Table, place: int, codes: list[int], p: Array, t: Array) -> list[Candidate]:
    """The best `<=` and the best `>`, from the p and t of each of a column's known values."""
    column = table.columns[place]
    if len(codes) == 1:
        return [Candidate(Within(column), p[0], t[0])]
    p_below, t_below = p.cumsum()[:-1], t.cumsum()[:-1]
    p_above, t_above = p.sum() - p_below, t.sum() - t_below
    i, j = _best_cut(p_below, t_below), _best_cut(p_above, t_above)
    below = Within(column, high=table.threshold(place, codes[i], codes[i + 1]))
    above = Within(column, low=table.threshold(place, codes[j], codes[j + 1]))
    return [Candidate(below, p_below[i], t_below[i]), Candidate(above, p_above[j], t_above[j])]


def _best_cut(p: Array, t: Array) -> int:
    """The place of the first cut with the highest rank."""
    return int(np.lexsort((-p.round(9), -(p / t).round(9)))[0])
