"""The bits that it takes to describe the target of a group of rows. A good list needs few, and so do its rules.

A group is known by its *sums*, along the last axis: its class counts; or Σw, Σwy, Σwy² and n. A pruned tree of the
same rows says how noisy they are. A rule is grown towards an *aim*: a class; or -1 for low amounts, and 1 for high.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from ...core.arrays import TINY, Array
from ...core.measures import shares
from ...models.decision_tree import DecisionTree
from ...tables.table import Table
from ..trees.pruning import COMMON_CLASS, class_bits
from ..trees.splits import surcharge
from ..trees.tuning import ERROR_BITS, SMALL_BRANCH, SMALL_TABLE

FORBIDDEN = 1e6  # The bits of a group that has fewer rows than are allowed.
NO_ROWS = 1e-6  # What rounding errors may leave in an empty group.
NOISY = (15, 120)  # A table counts as noisy by degrees, as the tree's errors go from one to the other.
FURTHER_TEST = 2.5  # In a noisy or small table, each test of a rule but its first costs up to this many bits more...
PRIOR_ROWS = 3.0  # ...and a group's code starts from up to this many more rows of the table's shares.
ERRORS_PER_ROW = 5  # A rule should have a row for every so many of the tree's errors, up to SMALL_BRANCH.
MIXED = 2.0  # With many classes that no rule parts, a further test costs up to so many times as much.
EXACT_ERROR_BITS = 100.0  # Where every row is to be right, a wrong answer costs more than any rule.
SURCHARGE_KEPT = 0.6  # A group of amounts pays this share of what a tree's branch pays for its spread and its size.
FAR_ROWS = 4  # Its spread is taken as if so many rows were at the table's mean: a few equal outliers look too sure.
BITS_PER_SQUARE = 0.5 / np.log(2)  # Under a bell curve, for an error in standard deviations.


class ClassCode:
    """Classes are sent one after another, as in a tree's leaf. `counts` are each row's effective number of rows."""

    def __init__(self, sample: Table, counts: Array, tree: DecisionTree, least_rows: float, exact: bool) -> None:
        self.y = sample.y
        self.weights = counts
        self.least_rows = least_rows
        self.classes = len(sample.target.values)
        totals = np.bincount(self.y, counts, self.classes)
        self.expected = np.maximum(shares(totals), 1e-9)

        rows = totals.sum()
        minority = max(rows - totals.max(), TINY)
        errors = 0 if exact else sum(outcome.error for outcome in tree.outcomes) * sample.efficiency
        self.noise = float(np.interp(np.log(max(errors, 1)), np.log(NOISY), (0, 1)))
        smallness = max(0, 1 - rows / SMALL_TABLE / (self.classes - 1) ** 2) * min(1, minority / rows / COMMON_CLASS)
        doubt = 0 if exact else self.noise + smallness

        unexplained = errors / minority
        # Among more classes, chance has less to gain where the rules are nearly pure, and more where all are mixed.
        for_classes = 2 / self.classes + MIXED * self.noise * unexplained * (1 - 2 / self.classes)
        self.further_test = FURTHER_TEST * doubt * for_classes
        self.prior = self.expected * (1 + PRIOR_ROWS * doubt * np.sqrt(unexplained))
        self.error_bits = EXACT_ERROR_BITS if exact else ERROR_BITS * smallness
        self.enough_rows = min(SMALL_BRANCH, errors / ERRORS_PER_ROW / (self.classes - 1))

    def sums(self, groups: Array, rows: Array | slice, count: int) -> Array:
        """The sums of `count` groups. `groups` says which each of the rows is in."""
        cells = groups * self.classes + self.y[rows]
        return np.bincount(cells, self.weights[rows], count * self.classes).reshape(count, self.classes)

    def bits(self, sums: Array, bare: bool = False) -> Array:
        """The bits of each group; unless `bare`, with what it pays for its wrong answers and for being small."""
        sums = np.maximum(sums, 0)
        bits = class_bits(sums, self.prior)
        if bare:
            return bits
        rows = sums.sum(axis=-1)
        errors = rows - sums.max(axis=-1)
        return np.asarray(bits + self.error_bits * errors + self._for_size(rows))

    def _for_size(self, rows: Array) -> Array:
        """The bits that a group pays for being small. An empty one pays none."""
        too_few = np.maximum(self.enough_rows - rows, 0) + FORBIDDEN * (rows < self.least_rows)
        return np.asarray(too_few * (rows > NO_ROWS))

    def aims(self, sums: Array) -> list[int]:
        """The classes that a group holds. First is the one that stands out most from the whole table."""
        order = (-sums / np.sqrt(self.expected)).round(6).argsort(kind="stable")
        return list(map(int, order[: np.count_nonzero(sums)]))

    def figures(self, sums: Array, groups: Array, rows: Array, aims: Array) -> list[Array]:
        """For each row: its weight; the same if it is of the class aimed at; and the bits that now say if it is."""
        weights, is_aim = self.weights[rows], self.y[rows] == aims
        chance = shares((sums + self.prior).T)[aims, groups]
        return [weights, weights * is_aim, -weights * np.log2(np.where(is_aim, chance, 1 - chance))]

    def saving(self, totals: Array) -> Array:
        """An estimate of the bits saved if rows with these totals of `figures` became a group."""
        rows, hits, bits_now = totals
        misses = rows - hits + 0.5
        hits = hits + 0.5
        bits = (rows + 1) * np.log2(rows + 1) - hits * np.log2(hits) - misses * np.log2(misses)
        return np.asarray(bits_now - bits - self._for_size(rows))


class AmountCode:
    """Amounts are sent as errors from their group's mean, under a bell curve as wide as the tree's errors.

    Where amounts vary most, chance has most to gain. So the rows of such a leaf of the tree count for less, as in
    weighted least squares. The methods do what those of `ClassCode` do.
    """

    def __init__(self, sample: Table, counts: Array, tree: DecisionTree, least_rows: float, exact: bool) -> None:
        self.counts = counts
        self.rows = counts.sum()
        self.least_rows = least_rows
        self.noise = float(not exact)
        mean = float(tree.schema.whole.value)
        whole_sd = tree.schema.whole.sd or 1
        variances = np.array([outcome.sd / whole_sd for outcome in tree.outcomes])[tree.locate(sample.rows())] ** 2
        self.unexplained = (counts @ variances + 1) / (self.rows + 1)
        self.y = (sample.y - mean) / whole_sd / np.sqrt(self.unexplained)
        self.weights = counts / np.maximum(variances / self.unexplained, 0.5)
        self.further_test = FURTHER_TEST * self.noise

    def _terms(self, rows: Array | slice, y: Array) -> list[Array]:
        weights = self.weights[rows]
        return [weights, weights * y, weights * y**2, self.counts[rows]]

    def sums(self, groups: Array, rows: Array | slice, count: int) -> Array:
        return np.column_stack([np.bincount(groups, term, count) for term in self._terms(rows, self.y[rows])])

    def bits(self, sums: Array, bare: bool = False) -> Array:
        """The bits of each group. Even `bare`, it pays for its spread and size, since that guards against chance."""
        weight, total, squares, rows = np.moveaxis(sums, -1, 0)
        rows = np.maximum(rows, NO_ROWS)
        explained = total**2 / np.maximum(weight, NO_ROWS)
        variance = (squares - explained + FAR_ROWS * self.unexplained * explained / rows) / rows
        bits = BITS_PER_SQUARE * (squares - explained) + FORBIDDEN * (rows < self.least_rows)
        bits += SURCHARGE_KEPT * self.noise * surcharge(rows, variance, self.rows)
        return np.asarray(bits * (rows > NO_ROWS))

    def aims(self, sums: Array) -> list[int]:
        return [1, -1] if sums[1] > 0 else [-1, 1]

    def figures(self, sums: Array, groups: Array, rows: Array, aims: Array) -> list[Array]:
        y = self.y[rows]
        means = sums[:, 1] / np.maximum(sums[:, 0], NO_ROWS)
        return [*self._terms(rows, y * aims), BITS_PER_SQUARE * self.weights[rows] * (y - means[groups]) ** 2]

    def saving(self, totals: Array) -> Array:
        return np.asarray(totals[-1] - self.bits(totals[:-1].T))


Code: TypeAlias = ClassCode | AmountCode
