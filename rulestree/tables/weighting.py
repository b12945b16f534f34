"""How much each row counts as evidence.

`counts` repeat a row, and `weights` say that it matters more. Rows of one group, such as a customer's, are one piece of
evidence as far as they are alike.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import TINY, Array
from ..core.messages import counted
from .cells import Frame, gaps_in
from .table import Table

LEAST_EFFECT = 2.0  # A smaller design effect, as of a few shared tickets, is passed over.
MOST_CLASSES = 10  # The design effect goes by so many, the commonest.
POWERS = (1, 0.75, 0.5, 0.25, 0)  # To even weights out, they are raised to the first of these...
LEAST_KEPT = 0.5  # ...that leaves every class an effective number of rows that is this share of its real ones.


class Weighting(NamedTuple):
    """Which rows are kept, and how much each of those counts."""

    keep: Array  # The rows that have a target and some weight.
    counts: Array
    importance: Array | None  # The weights, scaled to average 1. None if they are all alike.
    groups: Array | None = None  # Each row's customer or patient, if rows belong together.

    @classmethod
    def of(cls, frame: Frame, target: Hashable, counts: Any, weights: Any, notices: list[str]) -> Weighting:
        if not len(frame.df):
            raise ValueError("The table has no rows")
        keep = ~gaps_in(frame[target])
        if not keep.any():
            raise ValueError(f"No row has a value for the target {target!r}")
        if not keep.all():
            notices.append(f"Left out {counted(int((~keep).sum()), 'row')} with no {target!r}")
        if counts is None and weights is None:
            return cls(keep, np.ones(np.count_nonzero(keep)), None)
        counts, weights = _numbers(frame, counts, "counts"), _numbers(frame, weights, "weights")
        keep &= (counts > 0) & (weights > 0)
        if not keep.any():
            raise ValueError(f"Every row with a value for {target!r} has a count or weight of zero")
        counts, weights = counts[keep], weights[keep]
        counts = counts / min(1, counts.mean())  # Below 1 they are shares, but limits and pruning count rows.
        mean = float(np.average(weights, weights=counts))
        importance = weights / mean
        return cls(keep, counts, None if np.allclose(importance, 1, 1e-12, 0) else importance)

    @property
    def weights(self) -> Array:
        return self.counts if self.importance is None else self.counts * self.importance

    @property
    def efficiency(self) -> float:
        """The effective number of rows, for each unit of weight: Kish, Survey Sampling (1965)."""
        return 1.0 if self.importance is None else float(1 / np.average(self.importance, weights=self.weights))

    def design_effect(self, values: Array, is_regression: bool) -> float:
        """By how much the groups divide the effective number of rows, as evidence about these values."""
        return 1.0 if self.groups is None else design_effect(self.groups, values, is_regression, self.counts)


def column_holding(frame: Frame, given: Any, option: str, candidates: list[Hashable]) -> Hashable:
    """The column that `counts` or `weights` name; or the candidate that holds their numbers, as after `df["w"]`."""
    if given is None or np.ndim(given) == 0:
        return None if given is None else frame.name(given)
    numbers = _numbers(frame, given, option)
    if option == "counts" and not isinstance(given, pd.Series):  # Small whole numbers may equal a column by chance.
        return None
    telling = [numbers.argmax(), numbers.argmin()]  # Two rows are enough to rule most columns out.
    for name in candidates if np.ptp(numbers) else ():
        if frame[name].dtype.kind in "iuf":
            cells = frame[name].to_numpy(float, na_value=np.nan)
            scale = cells[telling[0]] / numbers.max() if option == "weights" else 1  # Only their ratios matter.
            are_equal = (np.allclose(cells[rows], scale * numbers[rows], atol=0) for rows in (telling, ...))
            if 0 < scale < np.inf and all(are_equal):
                return name
    return None


def class_columns(frame: Frame, counts: Any) -> tuple[Hashable, ...]:
    """The count column of each class, if `counts` lists them."""
    are_names = isinstance(counts, list | tuple) and all(isinstance(name, str) for name in counts)
    return tuple(map(frame.name, counts)) if are_names else ()


def one_row_for_each_class(df: Any, target: Hashable, counts: Any, weights: Any) -> tuple[pd.DataFrame, Any, Any]:
    """The table, its counts and its weights. One with a count column for each class is given a `target` column."""
    frame = Frame(df)
    classes = class_columns(frame, counts)
    if not classes:
        return frame.df, counts, weights
    if target in frame.labels:
        raise ValueError(f"With a count column for each class, the target is a new name, and {target!r} is taken")
    rest, rows = frame.df.drop(columns=list(classes)), np.arange(len(frame.df)).repeat(len(classes))
    long = rest.iloc[rows].copy()
    long[target] = list(map(str, classes)) * len(rest)
    counts = np.column_stack([_numbers(frame, name, "counts") for name in classes]).ravel()
    return long, counts, weights if np.ndim(weights) == 0 else _numbers(frame, weights, "weights")[rows]


def check_index(values: Any, index: pd.Index, option: str) -> None:
    """Refuse a Series whose rows may not be the table's, in the table's order."""
    if isinstance(values, pd.Series) and not values.index.equals(index):
        raise ValueError(
            f"The {option} are a Series with another index than the table's. To match rows by index, pass "
            f"{option}={option}.loc[df.index]; to match them by position, {option}={option}.to_numpy()"
        )


def _numbers(frame: Frame, given: Any, option: str) -> Array:
    """Each row's count or weight, from a column's name or from the numbers themselves."""
    if given is None:
        return np.ones(len(frame.df))
    values = frame[given] if np.ndim(given) == 0 else given
    check_index(values, frame.df.index, option)
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{option} must be numbers, with none missing") from None
    if numbers.shape != (len(frame.df),):
        raise ValueError(f"{option} must be a column name or one number for each of the {len(frame.df)} rows")
    if not (np.isfinite(numbers) & (numbers >= 0)).all():
        raise ValueError(f"{option} must be zero or more, with none missing or infinite")
    return numbers


def with_even_weights(table: Table) -> Table:
    """The same rows, with weights that make each class count for its effective number of rows, (Σw)² / Σw².

    A weighted rate can rest on a few heavy rows, while the light ones, which show the same pattern, count for nothing.
    So the default learners search with these weights. Printed figures and answers go by the weights as given.
    Weights that differ only between classes, as where the rare class was oversampled, then cost no evidence.
    """
    if table.importance is None:
        return table
    counts = table.counts
    _, classes = np.unique(np.zeros(len(counts)) if table.target.ordered else table.y, return_inverse=True)
    real = np.bincount(classes, counts)
    for power in POWERS:
        importance = table.importance**power
        sums = np.bincount(classes, counts * importance)
        effective = sums**2 / np.bincount(classes, counts * importance**2)
        if (effective >= LEAST_KEPT * real).all():
            break
    efficiency = float(effective.sum() / real.sum())
    importance *= (effective / sums / efficiency)[classes]
    return replace(
        table,
        weights=counts * importance,
        importance=importance,
        efficiency=efficiency / table.design_effect,
        as_weighted=table,
        columns=list(table.columns),  # A search may add sums of columns to these three.
        levels=list(table.levels),
        sums=dict(table.sums),
    )


def group_numbers(names: pd.Series) -> Array:
    """Each row's group, from 0. A row with no name is a group by itself."""
    numbers, distinct = pd.factorize(names)
    alone = numbers < 0
    numbers[alone] = len(distinct) + np.arange(alone.sum())
    return np.asarray(numbers)


def design_effect(groups: Array, y: Array, is_regression: bool, counts: Array) -> float:
    """How many times more the target's mean varies than if the rows were independent: Kish, Survey Sampling (1965).

    It is 1 if a group's rows are no more alike than any others, and the size of a group if they are all the same.
    """
    commonest = () if is_regression else np.argsort(-np.bincount(y, counts), kind="stable")[:MOST_CLASSES]
    together = apart = 0.0
    for values in [y] if is_regression else [y == label for label in commonest]:
        distances = values - np.average(values, weights=counts)
        together += float((np.bincount(groups, counts * distances) ** 2).sum())
        apart += float(counts @ distances**2)
    effect = together / max(apart, TINY)
    return effect if effect >= LEAST_EFFECT else 1.0
