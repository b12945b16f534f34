"""The right answer to a student's claim: by the usual formula, and by each other course's."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..core.arrays import first_best
from ..core.measures import IMPURITIES, SPLIT_MEASURES
from ..core.messages import not_found
from ..learners.trees.draft import threshold_in
from ..models.condition_text import is_missing, masked
from ..tables.cells import is_yes_no
from ..tables.columns import MISSING, Number
from ..tables.conditions import Among, both, branch_label, name_of, quoted
from ..working.blank import UNKNOWN
from ..working.formulas import HEADINGS, NODE, BranchCounts, Expression, Key, exact
from ..working.grid import NO_SPLIT
from ..working.node import NodeRecord, Split
from ..working.problem import Problem, condition_meant, name_and_key, name_meant, side_in, value_meant
from .findings import COUNTS, NO_BRANCH, Claim
from .labels import Label

# The criterion that picks a column's threshold for each figure.
CRITERION_OF = {key: one.criterion.key for key, one in IMPURITIES.items()}
CRITERION_OF |= {key: measure.criterion for key, measure in SPLIT_MEASURES.items()}
FORMS = {  # What other courses mean by the same name.
    "gini": {
        "purity": "as the sum of squares p² + q², which is 1 - Gini",
        "gini_reduction": "as the fall in Gini impurity",
    },
    "chi_square": {
        "sqrt_uniform": "as the sum of square roots with equal classes expected, as some tutorials have it",
        "sqrt_parent": "as the sum of square roots, as some tutorials have it",
        "yates": "as chi-square with Yates' correction, as SciPy gives for a 2 x 2 table",
    },
}
Cut: TypeAlias = Number | tuple[Any, ...]  # A threshold; or the values on one side of a split into two groups.
MOST_VALUES = 50  # Beyond what anyone groups by hand.


class Method(NamedTuple):
    """One way to work a figure out. All but the usual one have a note."""

    key: Key
    counts: BranchCounts
    formula: Expression
    form: str = ""  # Another course's formula.
    grouping: str = ""  # Another way to give a category's values their branches.
    setting: str = ""  # Another threshold, or another way with missing values.

    @classmethod
    def of(cls, key: Key, counts: BranchCounts, **notes: str) -> Method:
        return cls(key, counts, counts.formula(*key), **notes)

    @property
    def value(self) -> float:
        return round(self.formula.value, 15) + 0.0  # A gain of nothing may come to -1e-16.

    @property
    def note(self) -> str:
        return ", ".join(filter(None, [self.form, self.grouping, self.setting]))


class Solution(NamedTuple):
    """The right figure for a claim."""

    claim: Claim
    split: Split | None  # None for the node's own.
    title: str
    usual: Method
    others: list[Method]

    @property
    def methods(self) -> list[Method]:
        """Every way to work it out, the usual one first."""
        return [self.usual, *self.others]

    @property
    def scope(self) -> Hashable:
        """What names the split, or None for the node."""
        return self.split and (self.claim.column, *self.split.conditions)


def measures_meant(label: Label, in_use: Sequence[str], problem: Problem, has_a_ratio: bool = True) -> list[str]:
    """The figures of a split that a label may mean, the likeliest first.

    `in_use` are the impurities that the student has worked with, the latest first: after Gini, a gain may be Gini's.
    Only a gain ratio needs a column's own entropy. So in a text that has none, only `H(Outlook)` may mean that.
    """
    (role, named), asked = label.measure, problem.root.options.scorer.impurity
    if role in SPLIT_MEASURES and role != "gain":
        return [role]
    is_settled = "criterion" in problem.asked or problem.root.options.algorithm != "id3"
    usual = [key for key, one in IMPURITIES.items() if one.regression == asked.regression][:2]
    usual = usual if role == "impurity" or asked.regression else [] if "criterion" in problem.asked else ["entropy"]
    keys = [named] if named else [*[asked.own.key] * is_settled, *in_use, asked.own.key, *usual]
    impurities = [IMPURITIES[key] for key in dict.fromkeys(keys)]
    if role == "gain":
        may_be_entropys = label.symbol not in ("gain", "δ", "delta") and not named
        return [one.gain.key for one in impurities] + ["gain"] * may_be_entropys
    measures = [one.weighted.key for one in impurities]
    if role == "impurity":  # H(Outlook) may be of the column's own values; I(S, A) and G(A) may be gains.
        may_be_its_own = "remainder" in measures and (has_a_ratio or label.symbol == "h")
        measures += ["split_info"] * may_be_its_own + ["gain"] * (label.symbol in ("i", "g"))
    return measures if role != "unknown" else []


class Solver:
    """Solves claims about one node, at the thresholds and subsets that the student says they used."""

    def __init__(
        self, problem: Problem, record: NodeRecord, thresholds: Mapping[Any, Any], subsets: Mapping[Any, Any]
    ) -> None:
        self.problem, self.record, self.thresholds, self.subsets = problem, record, dict(thresholds), subsets
        self.variant, self.split = cache(self._variant), cache(self._split)
        self._with_options = cache(record.with_options)  # The search is run once for all the columns.
        self._counts: dict[Hashable, BranchCounts] = {}

    def at(self, record: NodeRecord) -> Solver:
        """A solver for another node, or with other options, at the same thresholds and subsets."""
        return Solver(self.problem, record, self.thresholds, self.subsets)

    def cuts(self, name: Hashable) -> list[str]:
        """Each threshold of an ordered column here, as it is written."""
        record, column = self.variant(name)
        return [str(record.table.columns[column].show(cut)) for cut in record.thresholds(column).cuts]

    def counts(self, split: Split | None = None) -> BranchCounts:
        """The counts of a split, or of the node alone. They are kept, with the formulas that were made from them."""
        key = split and (*split.conditions, split.left_out)
        if key not in self._counts:
            self._counts[key] = BranchCounts.of(self.record, split)
        return self._counts[key]

    def cut_of(self, claim: Claim) -> Cut | None:
        """The threshold or group of values that a claim names, as in a branch like "<= 39.1" or "{Sports, Luxury}"."""
        if claim.column is None:
            return None
        table, column = self.problem.table_with(claim.column)
        described = table.columns[column]
        for text in (claim.branch, claim.threshold):
            is_a_group = isinstance(text, str) and text.startswith("{") and text not in described.values
            meant = condition_meant(described, text) if is_a_group else None
            if isinstance(meant, Among):
                return meant.values
        side = side_in(claim.branch)
        if side and side[1] != UNKNOWN and table.columns[column].ordered:
            return threshold_in(table, column, claim.branch)
        if claim.threshold is None or is_yes_no(described):  # Its one threshold gives a branch to each value.
            return None
        return threshold_in(table, column, claim.threshold)

    def options_for(self, measure: str) -> dict[str, Any]:
        """The criterion that picks this figure's split, unless the student named a method."""
        if "criterion" in self.problem.asked or self.record.options.algorithm != "id3" or measure not in CRITERION_OF:
            return {}
        return {"criterion": CRITERION_OF[measure]}

    def _variant(self, name: Hashable, **options: Any) -> tuple[NodeRecord, int]:
        """This node with other options, in a table that holds the column."""
        table, column = self.problem.table_with(name)
        if table is self.record.table:
            return self._with_options(**options), column
        return replace(self.record.with_options(**options, root=None, threshold=None), table=table), column

    def best_split(self, name: Hashable, **options: Any) -> Split:
        record, column = self.variant(name, **options)
        return record.splits.get(column) or record.split(column, record.codes(column))

    def _split(self, name: Hashable, threshold: Cut | None = None, **options: Any) -> Split:
        """The split that a column's figures are judged at: the student's, if they gave one."""
        record, column = self.variant(name, **options)
        if threshold is None and name in self.thresholds:
            threshold = threshold_in(record.table, column, self.thresholds[name])
        if threshold is not None and not isinstance(threshold, tuple):
            return record.cut(column, threshold, int(record.choice.candidates.missing_side[column, 0]))
        subset = threshold or self.subsets.get(name)
        return self.best_split(name, **options) if subset is None else _in_two_groups(record, column, subset)

    def solve(self, claim: Claim, usual_only: bool = False) -> Solution:
        """The solution of a claim; with `usual_only`, without other courses' methods."""
        self._check_askable(claim)
        claim = claim._replace(branch=_without_its_column(claim.branch, claim.column))
        split = None
        if claim.column is not None:
            split = self.split(claim.column, self.cut_of(claim), **self.options_for(claim.measure))
        if split and claim.branch is NO_BRANCH:
            usual = Method.of((claim.measure, None), self.counts(split))
            others: Iterator[Method] = self._methods_of_a_split(claim, split, usual)
            at = name_of(split.column) if self.cut_of(claim) is None else split.conditions[0]
            title = f"{HEADINGS[claim.measure]}({at})"
        else:
            split = split if usual_only or not split else _with_empty_branch(split, claim.branch)
            usual, title = self._of_a_group(claim, split)
            others = chain(_other_forms(usual.key, usual.counts), self._on_known_rows(claim, usual))
        return Solution(claim, split, title, usual, [] if usual_only else list(others))

    def _check_askable(self, claim: Claim) -> None:
        measure, task = claim.measure, self.record.options.task
        regression = measure == "mean" or CRITERION_OF.get(measure) in ("sd", "variance")
        if (measure == "mean" or measure in CRITERION_OF) and regression != self.record.schema.regression:
            raise ValueError(f"There is no {measure} in {task}; pass task= if the target was misread")
        if claim.column is None and measure not in (*IMPURITIES, "count", "share", "rows", "mean"):
            raise ValueError("it belongs to no column; name one under a heading 'Column'")

    def _of_a_group(self, claim: Claim, split: Split | None) -> tuple[Method, str]:
        """The usual method and the title of a figure of a branch or, with no split, of the node."""
        branch = _branch_number(split, claim.branch) if split else NODE
        (measure, title), counts = self._named(claim), self.counts(split)
        if split:
            title += f" at {split.conditions[branch]}" if claim.measure in COUNTS else f"({split.conditions[branch]})"
        if measure == "mean":
            mean = exact(self.record.mean(np.array(counts.group(branch))) if counts.size(branch) else math.nan)
            return Method((measure, branch), counts, mean.named(counts.name(measure, branch))), title
        return Method.of((measure, branch), counts), title

    def _named(self, claim: Claim) -> tuple[str, str]:
        """The key and the title of a figure of the node or of a branch."""
        schema = self.record.schema
        if claim.measure in ("count", "share", "expected"):
            place = schema.class_order.index(schema.target.codes[claim.label] - 1)
            return f"{claim.measure} {place}", f"{claim.measure.capitalize()} of {quoted(claim.label)}"
        if claim.measure == "term":
            return f"term {claim.label}", f"Weight × {IMPURITIES[claim.label].own.heading}"
        if claim.measure in COUNTS:
            return claim.measure, claim.measure.capitalize()
        return claim.measure, IMPURITIES[claim.measure].own.heading

    def _on_known_rows(self, claim: Claim, usual: Method) -> Iterator[Method]:
        """The node's impurity as C4.5 has it for a column with gaps: of the rows where that column is known."""
        with_gaps = [column for column in self.record.table.features if column.has_missing][:MOST_VALUES]
        for column in with_gaps if claim.column is None and claim.measure in IMPURITIES else ():
            counts = self.counts(self.split(column.name, missing="fractional"))
            if counts.left_out:
                yield Method.of(usual.key, counts, setting=f"on the rows where {name_of(column)} is known")

    def _methods_of_a_split(self, claim: Claim, split: Split, usual: Method) -> Iterator[Method]:
        yield from _other_forms(usual.key, usual.counts)
        for kind, others in (("setting", self._other_settings), ("grouping", self._other_groupings)):
            for note, other in others(claim, split):
                counts = self.counts(other)
                for method in (Method.of(usual.key, counts), *_other_forms(usual.key, counts)):
                    yield method._replace(setting=note) if kind == "setting" else method._replace(grouping=note)
        if claim.measure in ("gain", "gain_ratio") and self.record.options.preset.charges_thresholds:
            record, column = self.variant(claim.column)
            figures = record.charged.get(column, split).figures
            charged = figures.get("net_gain" if claim.measure == "gain" else claim.measure, math.nan)
            yield usual._replace(formula=exact(charged), setting="after C4.5's charges")

    def _other_settings(self, claim: Claim, split: Split) -> Iterator[tuple[str, Split]]:
        """The column's split with other courses' ways with missing values and thresholds, each with its note."""
        name, options, at = claim.column, self.options_for(claim.measure), self.cut_of(claim)
        if split.column.has_missing:
            if self.record.options.missing == "fractional":
                yield "with missing values as a branch of their own", self.split(name, at, **options, missing="branch")
            shared = self.split(name, at, **options, missing="fractional")
            yield "with missing values left out and the gain scaled by the known share, as in C4.5", shared
            yield "on the rows where the column is known", shared._replace(left_out=0.0)
        if split.threshold is not None and at is None and name not in self.thresholds:
            yield "at the threshold with the best gain", self.best_split(name)
            if claim.measure == "gain_ratio":
                record, column = self.variant(name, **options)
                found = record.thresholds(column)
                best = found.cuts[int(first_best(found.figures["gain_ratio"]))]
                yield "at the threshold with the best ratio", record.cut(column, best)

    def _other_groupings(self, claim: Claim, split: Split) -> Iterator[tuple[str, Split]]:
        name = claim.column
        if CRITERION_OF[claim.measure] != "gini" or split.column.ordered or name in self.subsets or self.cut_of(claim):
            return
        record, column = self.variant(name, **self.options_for(claim.measure))
        codes = record.codes(column)
        if 2 < len(np.unique(codes)) <= MOST_VALUES:
            yield "with a branch for each value", record.split(column, codes)
            yield "for the best split into two groups", self.best_split(name, algorithm="cart", criterion="gini")
            each = (record.split(column, 1 + (codes != code)) for code in np.unique(codes))
            yield "for the best value against the rest", min(each, key=lambda one: one.figures["gini"])


def _without_its_column(branch: Any, column: Hashable) -> Any:
    """A branch's key, where it was written as a whole test: 0 for `chest_pain=0`."""
    test = name_and_key(masked(branch)) if isinstance(branch, str) else None
    return test[1] if test and name_meant(test[0], [column]) == column else branch


def _in_two_groups(record: NodeRecord, column: int, subset: Any) -> Split:
    """The split of these values against the others. Either side names it."""
    described = record.table.columns[column]
    if described.ordered:
        raise ValueError(f"Column {described.name!r} is ordered, so it has no subsets; use threshold=, or categorical=")
    written = subset if pd.api.types.is_list_like(subset) else [subset]
    values = [value_meant(value, described.values) for value in written]
    for value in values:
        if value not in described.codes:
            raise not_found(f"value of {described.name!r} named", value, described.values)
    inside = [described.codes[value] for value in values]
    codes = record.codes(column)
    return record.split(column, np.where(codes == MISSING, MISSING, 1 + np.isin(codes, inside)))


def _other_forms(key: Key, counts: BranchCounts) -> Iterator[Method]:
    """Other courses' formulas. Those that leave the "1 -" out of Gini, or correct chi-square, are for two classes."""
    measure, branch = key[0].removeprefix("term "), key[1]
    two_classes = sum(map(bool, counts.node)) <= 2
    applies = {"purity": two_classes, "yates": two_classes and len(counts.branches) == 2}
    for form, note in FORMS.get(measure, {}).items():
        if applies.get(form, branch is None):
            yield Method.of((key[0].replace(measure, form), branch), counts, form=note)


def _with_empty_branch(split: Split, branch: Any) -> Split:
    """The split, with one more branch if this is a value of its column that no row here has."""
    values = split.column.values
    value, taken = value_meant(branch, values), (one.passing() for one in split.conditions if isinstance(one, Among))
    if split.column.ordered or value not in values or any(value in group for group in taken):
        return split
    conditions = [*split.conditions, Among(split.column, (value,))]
    return split._replace(conditions=conditions, table=np.pad(split.table, ((0, 0), (0, 1))))


def _branch_number(split: Split, branch: Any) -> int:
    """Which of a split's branches is meant. The branch `1` of a column of 0s and 1s is the side that holds 1."""
    labels = [branch_label(condition) for condition in split.conditions]
    written = name_meant("missing" if is_missing(branch) else str(branch).strip(), labels)
    if written in labels or written == NO_SPLIT:
        return labels.index(written) if written in labels else 0
    side = side_in(written) if split.column.ordered else None
    meant = None if side else condition_meant(split.column, branch)
    values = set(meant.values) if isinstance(meant, Among) else set()
    for number, condition in enumerate(split.conditions):
        if isinstance(condition, Among):
            is_meant = bool(values) and values == set(condition.values)
        elif side:
            is_meant = side[0].startswith(">") == (condition.high is None)
        else:
            is_meant = meant is not None and bool(values) and both(meant, condition) == meant
        if is_meant:
            return number
    raise not_found(f"branch of {split.column.name!r} here named", branch, labels)
