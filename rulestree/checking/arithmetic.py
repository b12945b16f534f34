"""The working done again as a person might do it: step by step, with rounding, slips, or another course's formula."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from ..working.formulas import AFTER, FALL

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


class Way(NamedTuple):
    base: float = 2
    unweighted: bool = False
    sample: bool = False
    decimals: int | None = None  # Of the figures on the way...
    cut: bool = False  # ...which are cut off, not rounded...
    stage: int = 0  # ...from this stage on: 0 named figures, 1 also the terms of sums, 2 also logarithms and shares.


class Arithmetic:
    def __init__(self, case: Case, way: Way | None = None, own: Mapping[Key, float] | None = None) -> None:
        """`own` holds figures to be used in place of the true ones, wherever they are needed."""
        self.case, self.way, self.own = case, way or Way(), own or {}
        self.used: list[Key] = []
        self.terms: list[float] = []  # Of the last sum.

    def trim(self, value: float, stage: int) -> float:
        if self.way.decimals is None or stage > self.way.stage or not math.isfinite(value):
            return value
        scale = 10.0**self.way.decimals
        return math.copysign(math.floor(abs(value) * scale + (1e-9 if self.way.cut else 0.5 + 1e-9)) / scale, value)

    def total(self, terms: list[float]) -> float:
        self.terms = [self.trim(term, 1) for term in terms]
        return sum(self.terms)

    def step(self, measure: str, branch: int | None = None) -> float:
        if (measure, branch) in self.own:
            self.used.append((measure, branch))
            return self.own[measure, branch]
        return self.trim(self.figure(measure, branch), 0)

    def entropy(self, counts: Group) -> float:
        shares = [self.trim(count / sum(counts), 2) for count in counts if count > 0]
        return self.total([-p * self.trim(math.log(p, self.way.base), 2) for p in shares if p > 0])

    def impurity(self, measure: str, group: Group) -> float:
        if measure == "entropy":
            return self.entropy(group)
        if measure in ("gini", "purity"):
            purity = self.total([self.trim(count / sum(group), 2) ** 2 for count in group])
            return purity if measure == "purity" else 1 - purity
        n, total, squares = group
        variance = max(0, squares - total * total / n) / (n - self.way.sample) if n > self.way.sample else 0
        return math.sqrt(variance) if measure == "sd" else variance

    def figure(self, measure: str, branch: int | None = None) -> float:
        case = self.case
        if branch is not None:
            return self.impurity(measure, case.node if branch == NODE else case.branches[branch])
        sizes = [case.size(group) for group in case.branches]
        if measure in AFTER or measure == "purity":
            weights = [1 / len(sizes) if self.way.unweighted else self.trim(size / sum(sizes), 2) for size in sizes]
            return self.total([weight * self.step(AFTER.get(measure, measure), i) for i, weight in enumerate(weights)])
        if measure in FALL:
            fall = self.step(AFTER[FALL[measure]], NODE) - self.step(FALL[measure])
            self.terms = []
            return fall * sum(sizes) / (sum(sizes) + case.left_out)
        if measure == "split_info":
            return self.entropy((*sizes, case.left_out))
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
                    term = max(0, abs(seen - due) - 0.5 * (form == "yates")) ** 2 / due
                    terms.append(math.sqrt(term) if form.startswith("sqrt") else term)
        return self.total(terms)
