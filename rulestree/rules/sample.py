"""The rows that the rule search works on, and what a set of them costs."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from ..core.arrays import Array, scrambled
from ..data.conditions import Condition, Within
from ..data.table import FEW_VALUES, Table

Body: TypeAlias = tuple[Condition, ...]  # A rule's IF part.

MOST_ROWS = 30_000  # Of a larger table, the search sees a sample. The final counts are always of every row.


class Sample:
    """The distinct rows in a fixed, shuffled order: neither their order nor writing repeats as weights matters."""

    def __init__(self, table: Table) -> None:
        y = np.unique(table.y, return_inverse=True)[1]
        _, first, place = np.unique(scrambled(y, *table.codes), return_index=True, return_inverse=True)
        weights = np.bincount(place, table.weights).astype(float)
        self.table = table.part(first[:MOST_ROWS], weights[:MOST_ROWS], range(len(table.features)))
        self.weights, self.size = weights[:MOST_ROWS], len(self.table.y)
        self.regression, self.y = table.target.ordered, self.table.y
        if self.regression:  # In units of the target's spread, a loss is comparable to a share of wrong rows.
            self.y = self.y - np.average(self.y, weights=self.weights)
            self.y = self.y / (np.sqrt(np.average(self.y**2, weights=self.weights)) or 1)
            self.sums = np.column_stack([self.weights, self.weights * self.y, self.weights * self.y**2])
        else:
            self.y = self.y.astype(np.intp)
        self.classes = len(table.target.values)
        self._rows = self.table.rows()
        self._fails: dict[Condition, Array] = {}
        self._values = {column: int(size) + column.has_missing for column, size in zip(table.features, table.sizes)}

    def failing(self, body: Body) -> Array:
        """(conditions, rows)"""
        for condition in body:
            if condition not in self._fails:
                self._fails[condition] = ~condition.holds(self._rows[condition.column])
        return np.array([self._fails[condition] for condition in body])

    def covered(self, body: Body) -> Array:
        return np.asarray(~self.failing(body).any(axis=0))

    def answers(self, groups: Array, count: int) -> tuple[Array, Array, Array]:
        """For each group of rows: its best answer, its loss with that answer, and its size."""
        if self.regression:
            size, total, squares = (np.bincount(groups, sums, count) for sums in self.sums.T)
            mean = total / np.maximum(size, 1e-300)
            return mean, squares - total * mean, size
        counts = np.bincount(groups * self.classes + self.y, self.weights, count * self.classes).reshape(count, -1)
        return counts.argmax(axis=1), counts.sum(axis=1) - counts.max(axis=1), counts.sum(axis=1)

    def losses(self, answers: Array, rows: Array | slice = slice(None)) -> Array:
        """Each row's weight, times 1 if its answer is wrong or, in regression, its squared error."""
        y = self.y[rows]
        return np.asarray(self.weights[rows] * ((y - answers) ** 2 if self.regression else y != answers))

    def bits(self, body: Body) -> float:
        return 2 + sum(map(self.bits_of, body))

    def bits_of(self, condition: Condition) -> float:
        """What it takes to write a condition down: which column, and which bound or values.

        A bound need not be exact, so it takes half the bits that would name one value.
        """
        values = self._values[condition.column]
        if isinstance(condition, Within):
            choice = 1 + math.log2(values) / 2
        else:
            choice = math.log2(math.comb(values, len(condition.values) + condition.missing))
            if values > FEW_VALUES:  # Picking among so many comes close to picking rows, which gets no discount.
                choice *= 3
        return math.log2(len(self._values)) + choice
