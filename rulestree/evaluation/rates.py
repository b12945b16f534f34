"""Rates of cases, in groups of rows and in a whole table; how sure one can be of them; and AUC."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import TINY, Array, whole_if_possible
from ..core.loss import ClassLoss, loss_for
from ..core.measures import shares
from ..models.interface import Model, outcome_probability, probabilities
from ..models.outcomes import Outcome, Schema
from ..tables.columns import Column, Value
from .scores import Labelled

# A search picks the rules that happen to stand out. So towards the table's own figure, a range is as if they had this
# share of their rows: about twice as long. Without that, it holds the true rate of a tree's riskiest leaf 3 times in 4.
SEARCHED = 1 / 4
Z = 1.959964  # A normal variable stays within this many standard deviations 95 times in 100.


def ratio(part: Array | float, whole: Array | float) -> Array:
    """NaN where there is nothing to divide by."""
    return np.asarray(part / np.where(np.asarray(whole) > 0, whole, np.nan))


class Estimate(NamedTuple):
    """Figures, and the ends of their 95% ranges."""

    value: Array
    low: Array
    high: Array

    @classmethod
    def of_share(cls, share: Array, rows: Array) -> Estimate:
        """For a share that was seen among this many rows: Wilson, Probable inference (1927)."""
        share = share.clip(0, 1)
        spread = Z**2 / np.maximum(rows, 1e-100)
        centre = share + spread / 2
        reach = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
        return cls(share, ((centre - reach) / (1 + spread)).clip(0, 1), ((centre + reach) / (1 + spread)).clip(0, 1))


def case_class(schema: Schema) -> Value | None:
    """The class whose rates a printout gives. A classroom table has none, unless an option asks."""
    asked = schema.positive is not None or schema.costs is not None or schema.quota is not None
    return schema.of_interest if asked or not schema.classroom else None


def rate_in(schema: Schema, outcome: Outcome) -> float:
    """The share of cases among the training rows behind an outcome."""
    return outcome.counts[schema.case] / outcome.size


def training_cells(model: Model) -> tuple[Array, Array, Array, Array]:
    """A classifier's own counts, as four arrays: outcome, actual class, answer, and the rows that have those."""
    answering = [(place, outcome) for place, outcome in enumerate(model.outcomes) if outcome.covered]
    cells = [(place, *cell) for place, outcome in answering for cell in outcome.answered(model.schema.target)]
    found, actual, answered, rows = np.array(cells, float).reshape(-1, 4).T
    return found.astype(np.intp), actual.astype(np.intp), answered.astype(np.intp), rows


class Groups(NamedTuple):
    """A table's rows in groups, such as those that each rule answers. Rows are counted by their weights, if any."""

    rows: Array
    errors: Array  # The rows that are wrong; in regression, their squared error.
    cases: Array  # The rows of the class of interest, if there is one.
    real_rows: Array | None  # None without weights.
    efficiency: float  # The effective number of rows in a weight of 1.
    all_rows: float  # Of the table, which may have rows in none of these groups.
    all_cases: float
    unknown: Array | None = None  # The rows of a class that the model never met, which are in no rate.
    searched: bool = False  # Whether a learner chose the groups by these same rows.

    @property
    def counted_rows(self) -> Array:
        """Each row as one, whatever its weight."""
        return self.rows if self.real_rows is None else self.real_rows

    @property
    def support(self) -> Array:
        return ratio(self.rows, self.all_rows)

    @property
    def right(self) -> Array:
        return np.asarray(self.rows - self.errors)

    @property
    def accuracy(self) -> Estimate:
        return self._estimate(ratio(self.right, self.rows), usual=0)

    @property
    def rmse(self) -> Array:
        return np.sqrt(ratio(self.errors, self.rows))

    @property
    def rate(self) -> Estimate:
        known = self.rows if self.unknown is None else self.rows - self.unknown
        return self._estimate(ratio(self.cases, known), self.overall_rate)

    def _estimate(self, share: Array, usual: float) -> Estimate:
        return self.allowing_for_search(lambda rows: Estimate.of_share(share, rows), usual)

    def allowing_for_search(self, estimate: Callable[[Array], Estimate], usual: float) -> Estimate:
        """The `estimate` from the groups' effective rows. After a search, it reaches further towards `usual`."""
        value, low, high = estimate(self.rows * self.efficiency)
        wide = estimate(self.rows * self.efficiency * (SEARCHED if self.searched else 1))
        return Estimate(value, np.where(value > usual, wide.low, low), np.where(value > usual, high, wide.high))

    @property
    def overall_rate(self) -> float:
        return float(ratio(self.all_cases, self.all_rows))

    @property
    def lift(self) -> Array:
        return ratio(self.rate.value, self.overall_rate)

    @property
    def caught(self) -> Array:
        """The share of all the cases that are in a group or in those before it."""
        return ratio(self.cases.cumsum(), self.all_cases)

    @property
    def rates_fall(self) -> bool:
        """Whether no group has a higher rate than one before it."""
        rates = self.rate.value[self.rows > 0]
        return bool((np.diff(rates) <= 1e-12).all())


def forecasts(model: Model, labelled: Labelled, found: Array) -> tuple[Array, Array]:
    """(groups, classes): the probabilities that each group of rows gets, and its counts."""
    alike = np.arange(len(found)) if any(outcome.formula for outcome in model.outcomes) else found
    _, first, group = np.unique(alike, return_index=True, return_inverse=True)
    counts = np.zeros((len(first), len(labelled.target.values)))
    np.add.at(counts, (group, labelled.y), labelled.weighting.weights)
    known = probabilities(model.schema, model.outcomes, found[first], labelled.rows, first)
    return np.pad(known, [(0, 0), (0, counts.shape[1] - known.shape[1])]), counts


class Gains(NamedTuple):
    """Groups of rows: the probability that each is given of the class of interest, its rows, and its cases."""

    chances: Array
    rows: Array
    cases: Array

    @classmethod
    def of(cls, target: Column, positive: Value, chances: Array, counts: Array) -> Gains:
        """From `forecasts`. A fold may lack the class."""
        is_positive = np.array([label == positive for label in target.values])
        return cls(chances @ is_positive, counts.sum(axis=1), counts @ is_positive)

    @classmethod
    def of_training(cls, model: Model) -> Gains:
        """From the model's own counts."""
        schema, outcomes = model.schema, model.outcomes
        rows, cases = np.array([(outcome.covered, outcome.cases(schema)) for outcome in outcomes], float).T
        return cls(outcome_probability(schema, outcomes), rows, cases)

    @property
    def auc(self) -> float:
        counts = np.column_stack([self.rows - self.cases, self.cases])
        return auc(np.column_stack([-self.chances, self.chances]), counts)

    def curve(self) -> tuple[Array, Array]:
        """Taking the likeliest rows first: the share of the rows taken, and the share of the cases caught."""
        place = np.unique(-self.chances.round(12), return_inverse=True)[1]
        taken, caught = (np.append(0, shares(np.bincount(place, each)).cumsum()) for each in (self.rows, self.cases))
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


# How a model did on a whole table: what it got right, what it flagged, and what that cost.


class Flagging(NamedTuple):
    """The rows that are predicted to be cases, beside those that are."""

    rows: float
    flagged: float
    cases: float
    caught: float  # Both flagged and cases.

    @property
    def share_flagged(self) -> float:
        return float(ratio(self.flagged, self.rows))

    @property
    def recall(self) -> float:
        return float(ratio(self.caught, self.cases))

    @property
    def precision(self) -> float:
        return float(ratio(self.caught, self.flagged))

    def estimates(self, efficiency: float, variance: Array | float) -> pd.DataFrame:
        """The usual measures of a yes/no test, each with its 95% range: the columns `value`, `low` and `high`."""
        others, cleared = self.rows - self.cases, self.rows - self.flagged
        rightly_cleared = others - (self.flagged - self.caught)
        shares = {
            "sensitivity": (self.caught, self.cases),
            "specificity": (rightly_cleared, others),
            "precision": (self.caught, self.flagged),
            "negative_predictive_value": (rightly_cleared, cleared),
            "flagged": (self.flagged, self.rows),
        }
        part, whole = np.array(list(shares.values())).T
        share, rows = ratio(part, whole), whole * efficiency
        rows = rows / (1 + rows * variance / np.maximum(share * (1 - share), TINY))  # As few as would vary so much.
        return pd.DataFrame(Estimate.of_share(share, rows)._asdict(), list(shares))

    @property
    def lift(self) -> float:
        return float(ratio(self.precision, self.cases / self.rows))


@dataclass(frozen=True, eq=False)
class Totals:
    """Rows are counted by their weights, if they have any."""

    schema: Schema
    classes: tuple[Value, ...]  # The model's, then any others that these rows have. Empty in regression.
    counts: Array  # (actual, predicted)
    rows: float
    error: float  # The rows that are wrong; in regression, the squared error.
    baseline_error: float  # The same, for always giving the usual answer.
    usual: Value | None  # That class. None in regression, or if folds differ in it.
    real_rows: float | None  # None without weights...
    real_flagged: float  # ...and those of them that are predicted to be cases.
    efficiency: float  # The effective number of rows in a weight of 1.
    variance: Array | float = 0.0  # Of each measure of `Flagging`, where the rows were answered by several models.

    @classmethod
    def of_training(cls, model: Model) -> Totals:
        schema, whole, classes = model.schema, model.schema.whole, model.schema.target.values
        counts = np.zeros((len(classes), len(classes)))
        if classes:
            _, actual, predicted, rows = training_cells(model)
            np.add.at(counts, (actual, predicted), rows)
        covered = sum(outcome.covered for outcome in model.outcomes)
        error = sum(outcome.error for outcome in model.outcomes)
        usual = whole.value if classes else None
        flagged = model.rows_answered() @ [outcome.value == schema.of_interest for outcome in model.outcomes]
        return cls(schema, classes, counts, covered, error, whole.error, usual, whole.rows, flagged, schema.efficiency)

    @classmethod
    def of_test(cls, model: Model, labelled: Labelled, predicted: Array) -> Totals:
        """The totals of these answers. The baseline is the usual answer of the model's rows, or else of these."""
        schema, classes, y, weighting = model.schema, labelled.target.values, labelled.y, labelled.weighting
        loss, weights, size = loss_for(len(classes)), weighting.weights, len(classes)
        guess = schema.number(schema.whole.value)
        if not schema.counted:
            guess = loss.answers(loss.summarise(y, np.zeros(len(y), dtype=np.intp), weights, 1))[0]
        counts = np.bincount(y * size + predicted, weights, size**2).reshape(size, size) if size else np.zeros((0, 0))
        rows, error = float(weights.sum()), float(weights @ loss.of_rows(y, predicted))
        baseline_error = float(weights @ loss.of_rows(y, np.asarray(guess)))
        usual = classes[int(guess)] if classes else None
        real_rows = None if weighting.importance is None else round(float(weighting.counts.sum()), 6)
        flagged = 0.0 if schema.of_interest is None else float(weighting.counts @ (predicted == schema.case))
        efficiency = weighting.efficiency / labelled.design_effect
        return cls(schema, classes, counts, rows, error, baseline_error, usual, real_rows, flagged, efficiency)

    @classmethod
    def pooled(cls, schema: Schema, parts: Sequence[Totals]) -> Totals:
        """The totals of several folds together. A fold may lack one of the table's classes, or have its own."""
        classes = tuple(dict.fromkeys([*schema.target.values, *(label for part in parts for label in part.classes)]))
        counts = np.zeros((len(classes), len(classes)))
        for part in parts:
            places = np.array([classes.index(label) for label in part.classes], dtype=np.intp)
            counts[np.ix_(places, places)] += part.counts
        sums = [(one.rows, one.error, one.baseline_error, one.real_rows or one.rows, one.real_flagged) for one in parts]
        rows, error, baseline_error, real_rows, flagged = np.sum(sums, axis=0).tolist()
        usual = parts[0].usual if len({part.usual for part in parts}) == 1 else None
        real_rows = real_rows if schema.weighted else None
        return cls(schema, classes, counts, rows, error, baseline_error, usual, real_rows, flagged, schema.efficiency)

    @property
    def baseline(self) -> float:
        """The `result` of always giving the usual answer."""
        return self.schema.loss.figure(self.baseline_error, self.rows)

    @property
    def result(self) -> float:
        """The accuracy, or the root mean squared error."""
        return self.schema.loss.figure(self.error, self.rows)

    @property
    def confusion(self) -> pd.DataFrame:
        index, columns = (pd.Index(self.classes, name=name) for name in ("actual", "predicted"))
        return pd.DataFrame(whole_if_possible(self.counts), index, columns)

    def by_class(self) -> pd.DataFrame:
        """Precision and recall for each class; NaN where there is nothing to divide by."""
        right, actual, predicted = np.diag(self.counts), self.counts.sum(axis=1), self.counts.sum(axis=0)
        columns = {"precision": ratio(right, predicted), "recall": ratio(right, actual)}
        return pd.DataFrame(columns | {"rows": whole_if_possible(actual)}, pd.Index(self.classes, name="class"))

    @property
    def flagging(self) -> Flagging | None:
        """None unless the model's printout is about cases."""
        case = case_class(self.schema)
        return None if case is None else self._flagging()

    def _flagging(self) -> Flagging:
        c = self.schema.case
        return Flagging(self.rows, self.counts[:, c].sum(), self.counts[c].sum(), self.counts[c, c])

    def estimates(self) -> pd.DataFrame:
        """`Flagging.estimates` for the class of interest, which there must be."""
        return self._flagging().estimates(self.efficiency, self.variance)

    @property
    def _prices(self) -> Array:
        return ClassLoss(len(self.classes), self.schema.costs).matrix

    @property
    def cost(self) -> float:
        """Of the model's mistakes. Without costs, each costs 1."""
        return float((self.counts * self._prices).sum())

    @property
    def baseline_costs(self) -> dict[Value, float]:
        """For each class that has costs, the cost of giving every row that answer: of flagging all, or none."""
        costs = self.counts.sum(axis=1) @ self._prices
        return dict(zip(self.classes[: len(self.schema.costs or ())], costs.tolist()))

    @property
    def saving(self) -> float:
        """The share of the lowest baseline cost that the model saves. NaN without costs."""
        return 1 - float(ratio(self.cost, min(self.baseline_costs.values(), default=0)))
