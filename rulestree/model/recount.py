"""Counting a table's rows against a finished model, whoever made it. Its tests and answers stay as they are."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from ..core.arrays import Array, compact
from ..data.cells import Rows
from .answers import answers
from .counting import outcomes
from .outcomes import Outcome, Predictor
from .rules import RuleList
from .tree import Model, Node

Either = TypeVar("Either", Model, RuleList)


class Tally(NamedTuple):
    """For each of a model's outcomes: the rows that are given it, and their errors."""

    summaries: Array
    errors: Array
    confusion: dict[int, list[tuple[int, int, float]]]  # (class, answer, rows)

    @classmethod
    def of(cls, model: Predictor, rows: Rows, y: Array, weights: Array | None) -> Tally:
        origin, count, found = model.origin, len(model.outcomes), model.locate(rows)
        predicted = answers(origin, model.outcomes, found, rows)
        each = np.ones(rows.size) if weights is None else weights
        confusion: dict[int, list[tuple[int, int, float]]] = {}
        if not origin.regression:
            shape = (count, len(origin.target.values), len(origin.target.values))
            cells, place = compact(np.ravel_multi_index((found, y, predicted), shape), math.prod(shape))
            parts = (*np.unravel_index(cells, shape), np.bincount(place, each))
            for outcome, actual, answer, size in zip(*(part.tolist() for part in parts)):
                confusion.setdefault(outcome, []).append((actual, answer, size))
        errors = np.bincount(found, each * origin.loss.of_rows(y, predicted), count)
        return cls(origin.loss.summarise(y, found, weights, count), errors, confusion)


def measured(model: Either, tally: Tally) -> Either:
    """With the rows that each outcome answers, and its errors. The rows behind each answer stay the same."""
    sizes, errors = model.origin.loss.sizes(tally.summaries).tolist(), tally.errors.tolist()
    new = [
        outcome._replace(covered=sizes[i], error=errors[i], confusion=tuple(tally.confusion.get(i, ())))
        for i, outcome in enumerate(model.outcomes)
    ]
    return model.having(model.origin, new)


def recounted(model: Either, tally: Tally) -> Either:
    """With every count taken from the tally."""
    origin, summaries = model.origin, tally.summaries.copy()
    nodes: list[Node] = model.nodes if isinstance(model, Model) else []
    index: int
    for index in reversed(range(len(nodes))):  # A node's rows are those that stop there, and its children's.
        summaries[index] = origin.loss.pooled(summaries[[index, *nodes[index].children]])
    whole = outcomes(origin.target, origin.loss.pooled(tally.summaries)[None])[0]

    def with_rows(old: Outcome, rows: Outcome) -> Outcome:
        return rows._replace(
            value=old.value, formula=old.formula, mean=float(rows.value) if origin.regression else None
        )

    return measured(
        model.having(
            replace(origin, whole=whole), list(map(with_rows, model.outcomes, outcomes(origin.target, summaries)))
        ),
        tally,
    )
