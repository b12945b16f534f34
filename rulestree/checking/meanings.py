"""What a student's figure is about: which split, which branch, and which course's formula."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import first_best
from ..core.measures import IMPURITIES, SPLIT_MEASURES
from ..core.messages import not_found
from ..data.cells import read
from ..data.columns import MISSING
from ..data.conditions import Among, Condition, Within, branch_label
from ..model.nested import THRESHOLD, condition_for, is_missing, number_in
from ..teaching.grid import NO_SPLIT
from ..teaching.node import NodeRecord, Split
from ..teaching.problem import Problem
from .arithmetic import NODE, Arithmetic, Case, Key
from .claims import NO_BRANCH, Claim

# The criterion that picks a column's threshold for each figure.
CRITERION_OF = {key: one.criterion.key for key, one in IMPURITIES.items()}
CRITERION_OF |= {key: measure.criterion for key, measure in SPLIT_MEASURES.items()}
FORMS = {  # What other courses mean by the same name.
    "gini": {"purity": "as p² + q², which is 1 - Gini", "gini_reduction": "as the fall in Gini impurity"},
    "chi_square": {
        "sqrt_uniform": "as the sum of square roots with equal classes expected, as some tutorials have it",
        "sqrt_parent": "as the sum of square roots, as some tutorials have it",
        "yates": "as chi-square with Yates' correction, as SciPy gives for a 2 x 2 table",
    },
}
MOST_VALUES = 50  # Beyond what anyone groups by hand.


class Reading(NamedTuple):
    """One thing that a figure could mean. All but the usual one have a note."""

    key: Key
    case: Case
    value: float
    note: str = ""


def case_of(record: NodeRecord, split: Split | None = None) -> Case:
    order, regression = list(record.origin.class_order) or slice(None), record.origin.regression
    if split is None:
        return Case(tuple(record.counts[order].tolist()), regression=regression)
    table = split.table[order]
    return Case(tuple(table.sum(axis=1).tolist()), tuple(map(tuple, table.T.tolist())), split.left_out, regression)


class Meanings:
    """One node, with the thresholds and subsets that the student says they used."""

    def __init__(
        self, problem: Problem, record: NodeRecord, thresholds: Mapping[Any, Any], subsets: Mapping[Any, Any]
    ) -> None:
        self.problem, self.record, self.thresholds, self.subsets = problem, record, dict(thresholds), subsets
        self._records: dict[Any, NodeRecord] = {}

    def note_threshold(self, claim: Claim) -> None:
        """A branch like "<= 39.1" says which threshold was used."""
        if claim.column is not None and isinstance(claim.branch, str) and THRESHOLD.fullmatch(claim.branch):
            table, column = self.problem.table_with(claim.column)
            if table.columns[column].ordered:
                self.thresholds.setdefault(claim.column, claim.branch.removesuffix(" or missing"))

    def options_for(self, measure: str) -> dict[str, Any]:
        """Unless the student named a method, the figure itself says by which criterion its split was chosen."""
        if "criterion" in self.problem.asked or self.record.options.algorithm != "id3" or measure not in CRITERION_OF:
            return {}
        return {"criterion": CRITERION_OF[measure]}

    def variant(self, name: Hashable, **options: Any) -> tuple[NodeRecord, int]:
        """This node with other options, in a table that holds the column."""
        table, column = self.problem.table_with(name)
        key = (id(table), *options.items())
        if key not in self._records:
            self._records[key] = replace(self.record.under(**options), table=table)
        return self._records[key], column

    def best_split(self, name: Hashable, **options: Any) -> Split:
        record, column = self.variant(name, **options)
        return record.splits.get(column) or record.split(column, record.codes(column))

    def split(self, name: Hashable, **options: Any) -> Split:
        """The split that a column's figures are judged at: the student's, if they gave one."""
        record, column = self.variant(name, **options)
        described = record.table.columns[column]
        if name in self.thresholds:
            if not described.ordered:
                raise ValueError(f"Column {name!r} is a category, so it has no threshold; use subset=")
            written = self.thresholds[name]
            if not (isinstance(written, str) and THRESHOLD.fullmatch(written)):
                return record.cut(column, number_in(written, described))
            side = condition_for(described, written)
            assert isinstance(side, Within)
            return record.cut(column, side.high if side.low is None else side.low)
        if name not in self.subsets:
            return self.best_split(name, **options)
        if described.ordered:
            raise ValueError(f"Column {name!r} is ordered, so it has no subsets; use threshold=, or categorical=")
        values = list(self.subsets[name]) if pd.api.types.is_list_like(self.subsets[name]) else [self.subsets[name]]
        inside, codes = read(pd.Series(values, dtype=object, name=name), described).values, record.codes(column)
        if inside.max(initial=0) > len(described.values):
            raise not_found(f"value of {name!r} named", values[inside.argmax()], described.values)
        return record.split(column, np.where(np.isin(codes, inside), 1, np.where(codes == MISSING, MISSING, 2)))

    def locate(self, claim: Claim) -> tuple[Split | None, int | None]:
        """The split, unless the figure is the node's own; and the branch's number, if it is about one."""
        if claim.column is None:
            return None, NODE
        split = self.split(claim.column, **self.options_for(claim.measure))
        return split, None if claim.branch is NO_BRANCH else _branch_number(split, claim.branch)

    def readings(self, claim: Claim, split: Split | None, branch: int | None) -> Iterator[Reading]:
        """The usual one first."""
        measure, key, case = claim.measure, (claim.measure, branch), case_of(self.record, split)
        if split is None or branch is not None:
            yield Reading(
                key, case, float(IMPURITIES[measure].formula(split.table[:, branch] if split else self.record.counts))
            )
            if measure == "gini":
                purity = ("purity", branch)
                yield Reading(purity, case, Arithmetic(case).figure(*purity), FORMS["gini"]["purity"])
            return
        for where, other in [("", split), *self._other_splits(claim, split)]:
            counts = case_of(self.record, other)
            yield Reading(key, counts, Arithmetic(counts).figure(measure) if where else split.figures[measure], where)
            two_by_two = len(counts.branches) == 2 and sum(map(bool, counts.node)) == 2
            for form, note in FORMS.get(measure, {}).items():
                if form != "yates" or two_by_two:
                    value = Arithmetic(counts).figure(form)
                    yield Reading((form, None), counts, value, f"{note}, {where}" if where else note)
        if measure in ("gain", "gain_ratio") and self.record.options.preset.charges_thresholds:
            record, column = self.variant(claim.column)
            figures = record.charged.get(column, split).figures
            charged = figures.get("net_gain" if measure == "gain" else measure, math.nan)
            yield Reading(key, case, charged, "after C4.5's charges")

    def _other_splits(self, claim: Claim, split: Split) -> Iterator[tuple[str, Split]]:
        name, options = claim.column, self.options_for(claim.measure)
        if split.column.has_missing:
            if self.record.options.missing == "fractional":
                yield "with missing values as a branch of their own", self.split(name, **options, missing="branch")
            shared = self.split(name, **options, missing="fractional")
            yield "with missing values left out and the gain scaled by the known share, as in C4.5", shared
            yield "on the rows where the column is known", shared._replace(left_out=0.0)
        if name in self.thresholds or name in self.subsets:
            return
        record, column = self.variant(name, **options)
        codes = record.codes(column)
        if split.threshold is not None:
            yield "at the threshold with the best gain", self.best_split(name)
            if claim.measure == "gain_ratio":
                found = record.thresholds(column)
                best = found.cuts[int(first_best(found.figures["gain_ratio"]))]
                yield "at the threshold with the best ratio", record.cut(column, best)
        elif CRITERION_OF[claim.measure] == "gini" and 2 < len(np.unique(codes)) <= MOST_VALUES:
            yield "with a branch for each value", record.split(column, codes)
            yield "for the best split into two groups", self.best_split(name, algorithm="cart", criterion="gini")
            each = (record.split(column, 1 + (codes != code)) for code in np.unique(codes))
            yield "for the best value against the rest", min(each, key=lambda one: one.figures["gini"])


def _branch_number(split: Split, branch: Any) -> int:
    labels = [branch_label(condition) for condition in split.conditions]
    written = "missing" if is_missing(branch) else str(branch).strip()
    for spelled, wanted in (
        (labels, written),
        ([str(condition.key()) for condition in split.conditions], written),
        ([label.casefold() for label in labels], written.casefold()),
        ([NO_SPLIT], written),
    ):
        if wanted in spelled:
            return spelled.index(wanted)
    meant = condition_for(split.column, branch)
    for number, condition in enumerate(split.conditions):
        if _same_branch(meant, condition):
            return number
    raise not_found(f"branch of {split.column.name!r} here named", branch, labels)


def _same_branch(a: Condition, b: Condition) -> bool:
    if isinstance(a, Within) and isinstance(b, Within):
        return (a.low is None) == (b.low is None)
    return isinstance(a, Among) and isinstance(b, Among) and set(a.values) == set(b.values)
