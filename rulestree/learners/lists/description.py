"""The bits that it takes to describe the target of a group of rows. A good list needs few, and so do its rules.

A group is known by its *sums*, along the last axis: its class counts; or Σw, Σwy, Σwy² and n. A pruned tree of the
same rows says how noisy they are. A rule is grown towards an *aim*: a class; in regression, -1 for low and 1 for high.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from ...core.arrays import TINY, Array
from ...core.measures import shares
from ...models.decision_tree import DecisionTree
from ...tables.table import Table
from .. import tuning
from ..trees.pruning import class_bits
from ..trees.splits import surcharge

FORBIDDEN = 1e6  # The bits of a group that has fewer rows than are allowed.
NO_ROWS = 1e-6  # What rounding errors may leave in an empty group.
EXACT_ERROR_BITS = 100.0  # Where every row is to be right, a wrong answer costs more than any rule.
BITS_PER_SQUARE = 0.5 / np.log(2)  # Under a bell curve, for an error in standard deviations.


class ClassCode:
    """Classes are sent one after another, as in a tree's leaf. `counts` are each row's effective number of rows."""

    def __init__(self, sample: Table, counts: Array, tree: DecisionTree, least_rows: float, exact: bool) -> None:
        self.y, self.weights, self.least_rows = sample.y, counts, least_rows
        self.classes = len(sample.target.values)
        totals = np.bincount(self.y, counts, self.classes)
        self.expected = np.maximum(shares(totals), 1e-9)

        rows = totals.sum()
        errors = 0 if exact else sum(outcome.error for outcome in tree.outcomes) * sample.efficiency
        self.noise = float(np.interp(np.log(max(errors, 1)), np.log(tuning.NOISY_ERRORS), (0, 1)))
        smallness = max(0, 1 - rows / tuning.SMALL_TABLE / (self.classes - 1) ** 2)
        doubt = 0 if exact else self.noise + smallness

        unexplained = errors / max(rows - totals.max(), TINY)
        # Among more classes, chance has less to gain where the rules are nearly pure, and more where all are mixed.
        for_classes = 2 / self.classes + tuning.MIXED_CLASSES * self.noise * unexplained * (1 - 2 / self.classes)
        self.further_bits = tuning.FURTHER_CONDITION_BITS * doubt * for_classes
        self.prior = self.expected * (1 + tuning.PRIOR_ROWS * doubt * np.sqrt(unexplained))
        self.error_bits = EXACT_ERROR_BITS if exact else tuning.ERROR_BITS * smallness

    def sums(self, groups: Array, rows: Array | slice, count: int) -> Array:
        """The sums of `count` groups. `groups` says which each of the rows is in."""
        cells = groups * self.classes + self.y[rows]
        return np.bincount(cells, self.weights[rows], count * self.classes).reshape(count, self.classes)

    def bits(self, sums: Array, penalised: bool = True) -> Array:
        """The bits of each group; if `penalised`, with what it pays for its wrong answers and for too few rows."""
        sums = np.maximum(sums, 0)
        rows = sums.sum(axis=-1)
        penalty = self.error_bits * (rows - sums.max(axis=-1)) + _for_size(rows, self.least_rows)
        return np.asarray(class_bits(sums, self.prior) + penalised * penalty)

    def aims(self, sums: Array) -> list[int]:
        """The classes that a group holds. First is the one that stands out most from the whole table."""
        order = (-sums / np.sqrt(self.expected)).round(6).argsort(kind="stable")
        return list(map(int, order[: np.count_nonzero(sums)]))

    def statistics(self, sums: Array, groups: Array, rows: Array, aims: Array) -> list[Array]:
        """For each row: its weight; the same if it is of the class aimed at; and the bits that now say if it is."""
        weights, is_aim = self.weights[rows], self.y[rows] == aims
        chance = shares((sums + self.prior).T)[aims, groups]
        return [weights, weights * is_aim, -weights * np.log2(np.where(is_aim, chance, 1 - chance))]

    def saving(self, totals: Array) -> Array:
        """An estimate of the bits saved if rows with these totals of `statistics` became a group."""
        rows, hits, bits_now = totals
        misses = rows - hits + 0.5
        hits = hits + 0.5
        bits = (rows + 1) * np.log2(rows + 1) - hits * np.log2(hits) - misses * np.log2(misses)
        return np.asarray(bits_now - bits - _for_size(rows, self.least_rows))


class RegressionCode:
    """Numbers are sent as errors from their group's mean, under a bell curve as wide as the tree's errors.

    Where they vary most, chance has most to gain. So the rows of such a leaf of the tree count for less, as in
    weighted least squares. The methods do what those of `ClassCode` do.
    """

    def __init__(self, sample: Table, counts: Array, tree: DecisionTree, least_rows: float, exact: bool) -> None:
        self.rows, self.least_rows = counts.sum(), least_rows
        self.noise = float(not exact)
        whole_sd = tree.schema.whole.sd or 1
        variances = np.array([outcome.sd / whole_sd for outcome in tree.outcomes])[tree.locate(sample.rows())] ** 2
        self.unexplained = (counts @ variances + 1) / (self.rows + 1)
        self.y = (sample.y - float(tree.schema.whole.value)) / whole_sd / np.sqrt(self.unexplained)
        weights = counts / np.maximum(variances / self.unexplained, 0.5)
        self.terms = weights, weights * self.y, weights * self.y**2, counts
        self.further_bits = tuning.FURTHER_CONDITION_BITS * self.noise

    def sums(self, groups: Array, rows: Array | slice, count: int) -> Array:
        return np.array([np.bincount(groups, term[rows], count) for term in self.terms]).T

    def bits(self, sums: Array, penalised: bool = True) -> Array:
        """A group always pays for its variance and its size, since only that guards against chance."""
        weight, total, squares, rows = sums.T
        rows = np.maximum(rows, NO_ROWS)
        explained = total**2 / np.maximum(weight, NO_ROWS)
        variance = (squares - explained + tuning.FAR_ROWS * self.unexplained * explained / rows) / rows
        bits = BITS_PER_SQUARE * (squares - explained) + _for_size(rows, self.least_rows)
        bits += tuning.VARIANCE_PENALTY * self.noise * surcharge(rows, variance, self.rows)
        return np.asarray(bits * (rows > NO_ROWS)).T

    def aims(self, sums: Array) -> list[int]:
        return [1, -1] if sums[1] > 0 else [-1, 1]

    def statistics(self, sums: Array, groups: Array, rows: Array, aims: Array) -> list[Array]:
        weights, values, squares, counts = (term[rows] for term in self.terms)
        means = sums[:, 1] / np.maximum(sums[:, 0], NO_ROWS)
        bits_now = BITS_PER_SQUARE * weights * (self.y[rows] - means[groups]) ** 2
        return [weights, values * aims, squares, counts, bits_now]

    def saving(self, totals: Array) -> Array:
        return np.asarray(totals[-1] - self.bits(totals[:-1].T))


def _for_size(rows: Array, least_rows: float) -> Array:
    """The bits that a group pays for having too few rows. An empty one pays none."""
    return np.asarray(FORBIDDEN * ((rows > NO_ROWS) & (rows < least_rows)))


Code: TypeAlias = ClassCode | RegressionCode
