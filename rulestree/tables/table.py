"""A DataFrame as the learner sees it: the target, the row weights, and every usable column as whole-number codes."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array, compact, placed
from ..core.loss import Costs, Loss, loss_for
from .cells import Cells, Rows
from .columns import MISSING, Column, Number, Value, at_most, plain
from .conditions import Condition, name_of, spell_sum

TRUTH_VALUES, TRUTH_ROWS, TRUTH_SHARE = 5, 1024, 0.75  # A truth table: its most values and rows, and how full it is.
NARROW_RANGE = 2**15  # Whole numbers within this are ranked without sorting them.


class Coded(NamedTuple):
    """One column, with a code for each row."""

    column: Column
    codes: Array  # 0 for a missing value; known values count from 1, in order.
    levels: Array  # An ordered column's distinct values, sorted.

    @property
    def size(self) -> int:
        return len(self.levels) if self.column.ordered else len(self.column.values)


class Settled(NamedTuple):
    """What the whole table decides for each of its folds. So a fold of 54 rows is no classroom table."""

    classroom: bool
    truth_table: bool
    case: Value | None
    grouped_by: Hashable
    kinds: dict[Hashable, str]  # So that a column with one stray word is text in every fold.


@dataclass(eq=False)
class Table:
    """The coded rows. It owns its arrays, so later changes to the caller's DataFrame do not reach it."""

    columns: list[Column]
    codes: Array  # (columns, rows)
    levels: list[Array]
    sizes: Array  # Each column's number of distinct values.
    target: Column
    y: Array  # Class numbers from 0, or the values to predict.
    weights: Array | None  # Each row's count, times its importance.
    importance: Array | None = None  # None without weights=.
    efficiency: float = 1.0  # The effective number of rows in a weight of 1.
    groups: Array | None = None  # Each row's, where rows belong together...
    grouped_by: Hashable = None  # ...the column that says so...
    design_effect: float = 1.0  # ...and by how much that divides the effective number of rows.
    as_weighted: Table | None = None  # Where the weights are evened out for a search, the table with the given ones.
    costs: Costs | None = None
    positive: Value | None = None  # The class that was named in positive=.
    case: Value | None = None  # The class of interest, whether or not it was named.
    classroom: bool = False
    truth_table: bool = False
    kept: Array = field(default_factory=lambda: np.empty(0, bool))  # Which of the DataFrame's rows these are.
    counted_by: Hashable = None
    set_aside: tuple[Hashable, ...] = ()
    reasons: tuple[str, ...] = ()  # Why each of those is an identifier.
    weighted_by: Hashable = None
    notices: list[str] = field(default_factory=list)  # Decisions that the user should hear of.
    sums: dict[tuple[tuple[float, Column], ...], int] = field(default_factory=dict)  # Columns added by `add_sum`.

    @classmethod
    def of(cls, coded: list[Coded], target: Column, y: Array, weights: Array | None) -> Table:
        sizes = np.array([one.size for one in coded], dtype=np.intp)
        codes = np.array([one.codes for one in coded], np.min_scalar_type(sizes.max(initial=0) + 1))
        columns, levels = [one.column for one in coded], [one.levels for one in coded]
        return cls(columns, codes.reshape(len(coded), len(y)), levels, sizes, target, y, weights)

    @property
    def features(self) -> list[Column]:
        return self.columns[: len(self.sizes)]

    @property
    def task(self) -> str:
        return "regression" if self.target.ordered else "classification"

    @cached_property
    def loss(self) -> Loss:
        return loss_for(len(self.target.values))

    @cached_property
    def total(self) -> float:
        """The real rows, with their repeats."""
        return float(len(self.y)) if self.weights is None else round(float(self.counts.sum()), 9)

    @property
    def counts(self) -> Array:
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        return weights if self.importance is None else (weights / self.importance).round(9)

    @cached_property
    def ordered(self) -> Array:
        return np.array([column.ordered for column in self.features], dtype=bool)

    @cached_property
    def has_missing(self) -> Array:
        return np.array([column.has_missing for column in self.features], dtype=bool)

    def is_truth_table(self) -> bool:
        """Whether it lists nearly every combination of a few columns' few values, and these decide the class.

        Then there are hardly any new rows to generalise to, and the right model is the one that fits every row.
        """
        values = (self.sizes + self.has_missing).tolist()
        combinations = math.prod(values)
        if self.target.ordered or max(values, default=0) > TRUTH_VALUES or not 4 <= combinations <= TRUTH_ROWS:
            return False
        combination = np.zeros(len(self.y), dtype=np.intp)
        for codes, count, has_missing in zip(self.codes, values, self.has_missing):
            combination = combination * count + codes - (not has_missing)
        its_class = placed(self.y, combination, combinations, 0)
        listed = np.count_nonzero(np.bincount(combination))
        return bool(listed >= TRUTH_SHARE * combinations and (its_class[combination] == self.y).all())

    @property
    def is_homework(self) -> bool:
        """Whether a default model should get every row right, as the books' do."""
        return self.classroom or self.truth_table

    def value(self, column: int, code: int) -> Any:
        """The value that a code stands for."""
        if self.columns[column].ordered:
            return plain(self.levels[column][code - 1])
        return self.columns[column].values[code - 1]

    def numbers(self, column: int, codes: Array) -> list[Any]:
        """An ordered column's values. A narrow float is read by its digits."""
        values = self.levels[column][codes - 1]
        return list(map(plain, values) if values.dtype.itemsize < 8 else values.tolist())

    def threshold(self, column: int, low: int, high: int) -> Number:
        """Where to cut an ordered column between the values with these two codes."""
        return self.columns[column].threshold(self.value(column, low), self.value(column, high))

    def last_code(self, column: int, threshold: Number) -> int:
        """The code of an ordered column's highest value that is not above the threshold; 0 if none is."""
        levels = self.levels[column]
        return int(levels.searchsorted(at_most(threshold, levels.dtype), side="right"))

    def measurable(self, column: int) -> bool:
        """Whether a column can take part in arithmetic."""
        levels, is_number = self.levels[column], self.columns[column].kind == "number"
        return is_number and len(levels) > 1 and max(-float(levels[0]), float(levels[-1])) < 1e100

    def floats(self, column: int, rows: Array) -> Array:
        """A numeric column's values in these rows; NaN where missing."""
        codes = self.codes[column].take(rows).astype(np.intp)
        return np.asarray(np.where(codes == MISSING, np.nan, self.levels[column].take(codes - 1).astype(float)))

    def part(self, rows: Array, weights: Array | None, columns: Iterable[int]) -> Table:
        """Some rows and columns, with their codes unchanged."""
        coded = [Coded(self.columns[i], self.codes[i].take(rows), self.levels[i]) for i in columns]
        part = Table.of(coded, self.target, self.y.take(rows), weights)
        part.importance = None if self.importance is None else self.importance.take(rows)
        part.efficiency, part.costs, part.positive = self.efficiency, self.costs, self.positive
        part.case, part.classroom, part.truth_table = self.case, self.classroom, self.truth_table
        return part

    def rows(self) -> Rows:
        """The training rows, for conditions to be tested on."""

        def reader(column: Column) -> Cells:
            i = self.columns.index(column)
            codes = self.codes[i]
            values = np.insert(self.levels[i], 0, 0).take(codes) if column.ordered else codes
            return Cells(values, codes == MISSING)

        return Rows(len(self.y), reader)

    def passing(self, conditions: Iterable[Condition], rows: Array | None = None) -> Array:
        """The rows that pass every condition: of those given, or else of all."""
        cells, rows = self.rows(), np.arange(len(self.y)) if rows is None else rows
        for condition in conditions:
            rows = rows[condition.holds(cells[condition.column].take(rows))]
        return rows

    def add_sum(self, terms: tuple[tuple[float, Column], ...]) -> int:
        """The place of a column that is a weighted sum of others. It can be split on, but is not searched."""
        if terms not in self.sums:
            cells = self.rows().weighted_sum(terms)
            name = spell_sum((weight, name_of(column)) for weight, column in terms)
            coded = ranked(cells, Column(name, "number", has_missing=bool(cells.missing.any()), terms=terms))
            place = self.sums[terms] = len(self.columns)
            if place == len(self.codes):
                room = np.empty((len(self.sums), len(self.y)), dtype=np.min_scalar_type(len(self.y) + 1))
                self.codes = np.concatenate([self.codes, room])
            self.codes[place] = coded.codes
            self.columns.append(coded.column)
            self.levels.append(coded.levels)
        return self.sums[terms]


def ranked(cells: Cells, column: Column) -> Coded:
    """An ordered column, with each value's rank as its code."""
    values = cells.values[~cells.missing] if column.has_missing else np.ascontiguousarray(cells.values)
    levels, ranks = _distinct(values)
    codes = ranks.astype(np.min_scalar_type(len(levels))) + 1
    if column.has_missing:
        codes = placed(codes, ~cells.missing, len(cells.missing), MISSING)
    return Coded(column, codes, levels)


def _distinct(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and each value's place among them. Whole numbers need no sorting."""
    if len(values) and (values.dtype.kind != "f" or (values[:32] == values[:32].round()).all()):
        lowest, highest = values.min().item(), values.max().item()
        is_narrow = -(2**53) < lowest <= highest < min(lowest + NARROW_RANGE, 2**53)
        if is_narrow and (values.dtype.kind != "f" or (values == values.round()).all()):
            held, ranks = compact(values.astype(np.intp, copy=False) - int(lowest), int(highest - lowest) + 1)
            return (held + int(lowest)).astype(values.dtype), ranks
    return np.unique(values, return_inverse=True)
