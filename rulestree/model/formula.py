"""A linear model in a leaf: what it answers, and how it is written."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..data.cells import Rows
from ..data.columns import Column
from ..data.conditions import name_of, quoted, spell_sum


class Formula(NamedTuple):
    """One score for regression. For classification, a score for each class after the first, whose own is 0."""

    columns: tuple[Column, ...]
    weights: tuple[tuple[float, ...], ...]  # For each score: a weight for each column, then the constant.
    classes: tuple[int, ...] = ()  # The highest score wins, the first on a tie.

    def scores(self, rows: Rows, here: Array) -> Array:
        """(scores, rows); NaN where a column is missing."""
        scores = [rows.weighted_sum(tuple(zip(row, self.columns)), here).values + row[-1] for row in self.weights]
        return np.array([np.zeros(len(here)), *scores] if self.classes else scores)

    def sums(self, name: Callable[[Column], str], number: Callable[[float], str] = repr) -> list[str]:
        """Each score as arithmetic, in the order in which `scores` adds it up."""
        names = [*map(name, self.columns), ""]
        sums = [spell_sum([term for term in zip(row, names) if term[0]], number) or "0" for row in self.weights]
        return ["0", *sums] if self.classes else sums

    def text(self, target: Column) -> str:
        sums, labels = self.sums(name_of), [quoted(target.values[c]) for c in self.classes]
        if len(labels) > 2:
            return f"highest of ({'; '.join(f'{label}: {score}' for label, score in zip(labels, sums))})"
        return f"{labels[1]} if {sums[1]} > 0, else {labels[0]}" if labels else sums[0]
