"""The working done again as a person might do it: step by step, with rounding, slips, or another course's formula."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from ..core.measures import GAINS, IMPURITIES, WEIGHTED

NODE = -1
Key: TypeAlias = tuple[str, int | None]  # A measure, and a branch's number, NODE, or None for the split as a whole.
Group: TypeAlias = tuple[float, ...]  # Class counts; in regression, n, Σy and Σy².


class Case(NamedTuple):
    """The counts that a figure is worked out from."""

    node: Group  # Without any rows that are left out for a missing value.
    branches: tuple[Group, ...] = ()
    left_out: float = 0.0
    regression: bool = False

    def size(self, group: Group) -> float:
        return group[0] if self.regression else sum(group)


class Habits(NamedTuple):
    base: float = 2
    unweighted: bool = False
    sample: bool = False
    decimals: int | None = None  # Of the figures on the way...
    cut: bool = False  # ...which are cut off, not rounded...
    stage: int = 0  # ...from this stage on: 0 named figures, 1 also the terms of sums, 2 also logarithms and shares.


class Arithmetic:
    def __init__(self, case: Case, habits: Habits | None = None, own: Mapping[Key, float] | None = None) -> None:
        """`own` holds figures to be used in place of the true ones, wherever they are needed."""
        self.case, self.habits, self.own = case, habits or Habits(), own or {}
        self.used: list[Key] = []
        self.terms: list[float] = []  # Of the last sum.

    def trim(self, value: float, stage: int) -> float:
        if self.habits.decimals is None or stage > self.habits.stage or not math.isfinite(value):
            return value
        scale = 10.0**self.habits.decimals
        return math.copysign(math.floor(abs(value) * scale + (1e-9 if self.habits.cut else 0.5 + 1e-9)) / scale, value)

    def total(self, terms: list[float]) -> float:
        self.terms = [self.trim(term, 1) for term in terms]
        return sum(self.terms)

    def step(self, measure: str, branch: int | None = None) -> float:
        if (measure, branch) in self.own:
            self.used.append((measure, branch))
            return self.own[measure, branch]
        return self.trim(self.figure(measure, branch), 0)

    def log(self, share: float) -> float:
        return self.trim(math.log(share, self.habits.base), 2)

    def impurity(self, measure: str, group: Group) -> float:
        if measure == "purity":
            return 1 - self.impurity("gini", group)
        if not IMPURITIES[measure].regression:
            return IMPURITIES[measure].by_hand([self.trim(count / sum(group), 2) for count in group], self)
        n, total, squares = group
        divisor = n - 1 if self.habits.sample else n
        return IMPURITIES[measure].by_hand([max(0, squares - total * total / n) / divisor if divisor > 0 else 0], self)

    def figure(self, measure: str, branch: int | None = None) -> float:
        case = self.case
        if branch is not None:
            return self.impurity(measure, case.node if branch == NODE else case.branches[branch])
        sizes = [case.size(group) for group in case.branches]
        if measure in WEIGHTED or measure == "purity":
            weights = [1 / len(sizes) if self.habits.unweighted else self.trim(size / sum(sizes), 2) for size in sizes]
            own = WEIGHTED[measure].own.key if measure in WEIGHTED else measure
            return self.total([weight * self.step(own, i) for i, weight in enumerate(weights)])
        if measure in GAINS:
            fall = self.step(GAINS[measure].own.key, NODE) - self.step(GAINS[measure].weighted.key)
            self.terms = []
            return fall * sum(sizes) / (sum(sizes) + case.left_out)
        if measure == "split_info":
            return self.impurity("entropy", (*sizes, case.left_out))
        if measure == "gain_ratio":
            ratio = self.step("gain") / (self.step("split_info") or math.inf)
            self.terms = []
            return ratio
        return self.chi_square(measure, sizes)

    def chi_square(self, form: str, sizes: list[float]) -> float:
        totals = [sum(counts) for counts in zip(*self.case.branches)]
        classes, terms = sum(total > 0 for total in totals), []
        for group, size in zip(self.case.branches, sizes):
            for seen, total in zip(group, totals):
                due = self.trim(size / classes if form == "sqrt_uniform" else size * total / sum(sizes), 2)
                if total and due:
                    term = max(0, abs(seen - due) - (0.5 if form == "yates" else 0)) ** 2 / due
                    terms.append(math.sqrt(term) if form.startswith("sqrt") else term)
        return self.total(terms)
