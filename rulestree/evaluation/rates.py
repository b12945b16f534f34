"""How good a model's probabilities are, and how sure one can be of a rule's rate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import TINY, Array
from ..core.measures import shares
from ..core.messages import thousands, whole_percent
from ..data.columns import Column, Value
from ..data.conditions import quoted
from ..model.answers import probabilities
from ..model.outcomes import Predictor
from .scores import Labelled, Scores

SEARCHED = 2 / 3  # A search picks the rules that happen to look good, so their rows count for this much in a range.
Z = 1.959964  # A normal variable stays within this many standard deviations 95 times in 100.


def rate_range(rate: Array, rows: Array) -> tuple[Array, Array]:
    """The 95% range of a rate that was seen among this many rows: Wilson, Probable inference (1927)."""
    spread = Z**2 / np.maximum(rows, 1e-100)
    centre, reach = rate + spread / 2, np.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    return ((centre - reach) / (1 + spread)).clip(0, 1), ((centre + reach) / (1 + spread)).clip(0, 1)


class Rates(NamedTuple):
    """The class of interest among the rows that each of a model's outcomes answers."""

    positive: Value
    rows: Array
    hits: Array  # Of that class.
    confusion: Array  # Of all the rows: (actual, answered), with the class of interest second and the others first.
    costs: Array | None  # In the same order.
    evidence: float

    @classmethod
    def of(cls, model: Predictor, positive: Value, cells: Sequence[Array], evidence: float) -> Rates:
        """`cells` are outcomes, actual classes, answers and weights."""
        found, actual, answered, weights = cells
        c, count, origin = int(model.origin.number(positive)), len(model.outcomes), model.origin
        confusion = np.bincount(2 * (actual == c) + (answered == c), weights, 4).reshape(2, 2)
        costs = np.array(origin.costs)[np.ix_([1 - c, c], [1 - c, c])] if origin.costs else None
        rows, hits = (np.bincount(found.astype(np.intp), each, count) for each in (weights, weights * (actual == c)))
        return cls(positive, rows, hits, confusion, costs, evidence)

    @classmethod
    def of_training(cls, model: Predictor, positive: Value) -> Rates:
        evidence = model.origin.evidence * (SEARCHED if model.origin.smoothing else 1)
        answering = ((i, outcome) for i, outcome in enumerate(model.outcomes) if outcome.covered)
        cells = [(i, *cell) for i, outcome in answering for cell in outcome.answered(model.origin.target)]
        return cls.of(model, positive, list(np.array(cells).T), evidence)

    @classmethod
    def of_test(cls, model: Predictor, positive: Value, scores: Scores, found: Array, evidence: float) -> Rates:
        return cls.of(model, positive, [found, scores.actual, scores.predicted, scores.weights], evidence)

    @property
    def overall(self) -> float:
        return float(self.hits.sum() / self.rows.sum())

    def columns(self) -> dict[str, Array]:
        """`caught` is the share of the class that a rule and those above it answer."""
        rate = self.hits / np.where(self.rows > 0, self.rows, np.nan)
        low, high = rate_range(rate.clip(0, 1), self.rows * self.evidence)
        return {
            "rate": rate,
            "rate_low": low,
            "rate_high": high,
            "caught": self.hits.cumsum() / (self.hits.sum() or np.nan),
        }

    def flagging(self, start: str) -> str:
        flagged, actual = self.confusion[:, 1], self.confusion.sum(axis=1)
        caught = whole_percent(flagged[1] / (actual[1] or np.nan))
        share = whole_percent(flagged.sum() / actual.sum())
        text = f"{start} {share} of the rows and catches {caught} of {quoted(self.positive)}."
        if self.costs is None:
            return text
        ours, none, every = map(thousands, [(self.confusion * self.costs).sum(), *actual @ self.costs])
        return f"{text} Cost {ours}, against {none} for flagging none and {every} for flagging all."


def forecasts(model: Predictor, labelled: Labelled, found: Array) -> tuple[Array, Array]:
    """(groups, classes): the probabilities that each group of rows gets, and its counts."""
    alike = np.arange(len(found)) if any(outcome.formula for outcome in model.outcomes) else found
    _, first, group = np.unique(alike, return_index=True, return_inverse=True)
    counts = np.zeros((len(first), len(labelled.target.values)))
    np.add.at(counts, (group, labelled.y), labelled.weighting.weights)
    known = probabilities(model.origin, model.outcomes, found[first], labelled.rows, first)
    return np.pad(known, [(0, 0), (0, counts.shape[1] - known.shape[1])]), counts


class Gains(NamedTuple):
    """Groups of rows: the probability that each is given of the class of interest, its rows, and those of the class."""

    chances: Array
    rows: Array
    hits: Array

    @classmethod
    def of(cls, target: Column, positive: Value, chances: Array, counts: Array) -> Gains:
        """From `forecasts`. A fold may lack the class."""
        is_positive = np.array([label == positive for label in target.values])
        return cls(chances @ is_positive, counts.sum(axis=1), counts @ is_positive)

    def curve(self) -> tuple[Array, Array]:
        """Taking the likeliest rows first: the share of the rows taken, and the share of the class caught."""
        place = np.unique(-self.chances.round(12), return_inverse=True)[1]
        taken, caught = (np.append(0, shares(np.bincount(place, each)).cumsum()) for each in (self.rows, self.hits))
        return taken, caught


def auc(chances: Array, counts: Array) -> float:
    """How often a row of a class gets a higher probability of it than another row does: the mean over the classes."""
    areas = []
    for chance, own in zip(chances.T, counts.T):
        place = np.unique(chance.round(12), return_inverse=True)[1]
        own, others = np.bincount(place, own), np.bincount(place, counts.sum(axis=1) - own)
        if own.sum() > 0 and others.sum() > 1e-9 * own.sum():
            areas.append(shares(own) @ (shares(others).cumsum() - shares(others) / 2))
    return float(np.mean(areas)) if areas else np.nan


def brier(chances: Array, counts: Array) -> float:
    """The mean squared error of the probabilities, summed over the classes: Brier, Verification of forecasts (1950)."""
    errors = (chances**2).sum(axis=1, keepdims=True) - 2 * chances + 1
    return float((errors * counts).sum() / max(counts.sum(), TINY))
