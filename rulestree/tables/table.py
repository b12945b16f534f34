"""A DataFrame as the learner sees it: the target, the row weights, and every usable column as whole-number codes."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import Array, compact, placed
from ..core.loss import Costs, Loss, loss_for
from .cells import Cells, Rows
from .columns import MISSING, Column, Number, Value, at_most, plain
from .conditions import Condition, name_of, spell_sum

TRUTH_VALUES, TRUTH_ROWS, TRUTH_SHARE = 5, 1024, 0.75  # A truth table: its most values and rows, and how full it is.
FEW_VALUES = 32  # Columns with more distinct values than this are kept sorted, in place of a count for each value.
NARROW_RANGE = 2**15  # Whole numbers within this are ranked without sorting them.


class Coded(NamedTuple):
    """One column, with a code for each row."""

    column: Column
    codes: Array  # 0 for a missing value; known values count from 1, in order.
    levels: Array  # An ordered column's distinct values, sorted.
    order: Array | None = None  # The rows sorted by code, where coding has already paid for that.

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
    orders: Array  # For each column with many values, the rows sorted by it.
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
        table = cls(
            [one.column for one in coded],
            np.empty((len(coded), len(y)), dtype=np.min_scalar_type(sizes.max(initial=0) + 1)),
            [one.levels for one in coded],
            sizes,
            np.empty(((sizes > FEW_VALUES).sum(), len(y)), dtype=np.int32),
            target,
            y,
            weights,
        )
        orders = iter(table.orders)
        for codes in table.codes:
            one = coded.pop(0)  # Let go of each column as it is copied in.
            codes[:] = one.codes
            if one.size > FEW_VALUES:
                next(orders)[:] = one.codes.argsort(kind="stable") if one.order is None else one.order
        return table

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

    @cached_property
    def all_different(self) -> Array:
        """The columns in which every row has a known value of its own."""
        rows = len(self.y)
        return np.array(
            [size == rows and placed(True, codes, rows + 1, 0)[1:].all() for size, codes in zip(self.sizes, self.codes)]
        )

    @cached_property
    def sorted_columns(self) -> Array:
        """The columns that `orders` is about."""
        return (self.sizes > FEW_VALUES).nonzero()[0]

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
    known = ~cells.missing
    values = cells.values[known] if column.has_missing else np.ascontiguousarray(cells.values)
    ranks, levels, order = _ranks(values)
    codes = ranks.astype(np.min_scalar_type(len(levels)))
    codes += 1
    if column.has_missing:
        codes = placed(codes, known, len(known), MISSING)
        if order is not None:
            order = np.concatenate([cells.missing.nonzero()[0], known.nonzero()[0].take(order)])
    return Coded(column, codes, levels, None if order is None else order.astype(np.int32))


def _ranks(values: Array) -> tuple[Array, Array, Array | None]:
    """Each value's rank from 0; the distinct values; and the sorted rows, where nothing is faster than sorting."""
    if len(values) and (values.dtype.kind != "f" or (values[:32] == values[:32].round()).all()):
        lowest, highest = values.min().item(), values.max().item()
        is_narrow = -(2**53) < lowest <= highest < min(lowest + NARROW_RANGE, 2**53)
        if is_narrow and (values.dtype.kind != "f" or (values == values.round()).all()):  # Count whole numbers.
            held, ranks = compact(values.astype(np.intp, copy=False) - int(lowest), int(highest - lowest) + 1)
            return ranks, (held + int(lowest)).astype(values.dtype), None
    if len(values) > 2000 and len(set(values[:: len(values) // 500].tolist())) < 250:  # Hash few values in many rows.
        ranks, levels = pd.factorize(values + 0, sort=True)  # Adding 0 turns -0.0 into 0.0.
        return ranks, np.asarray(levels, dtype=values.dtype), None
    order = values.argsort()
    in_order = values.take(order)
    is_new = np.ones(len(values), dtype=bool)
    is_new[1:] = in_order[1:] != in_order[:-1]
    return placed(is_new.cumsum(dtype=np.int32) - 1, order, len(values), 0), in_order[is_new], order
