"""What every kind of model is: some conditions, and a way to combine them that sends each row to one outcome.

A tree follows a path, a list takes the first rule that fits, and a scorecard adds up points. Predicting, recounting,
monitoring, saving and the exports know only what is on this page.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from ..core.arrays import Array
from ..core.measures import shares
from ..tables.cells import Rows
from ..tables.columns import Column, Value
from ..tables.conditions import Among, Condition, name_of, spell_sum
from .outcomes import Formula, Outcome, Schema, smoothed

Conditions: TypeAlias = tuple[Condition, ...]  # All of them must hold.
Levels: TypeAlias = Sequence[tuple[Array, Array]]  # For each depth below the root: its nodes, and the parent of each.
AnyModel = TypeVar("AnyModel", bound="Model")


class FirstMatch(NamedTuple):
    """The number beside the first conditions that hold. In place of a number there may be further tests."""

    branches: Sequence[tuple[Conditions, int | FirstMatch]]
    otherwise: int


class Sum(NamedTuple):
    """`start`, plus the number beside all the conditions that hold."""

    terms: Sequence[tuple[Conditions, int]]
    start: int = 0

    @property
    def totals(self) -> range:
        """From the lowest to the highest that the terms might add up to, without `start`."""
        numbers = [number for _, number in self.terms]
        return range(sum(min(number, 0) for number in numbers), sum(max(number, 0) for number in numbers) + 1)

    def steps(self, results: Sequence[str]) -> list[tuple[int, str]]:
        """For a result at each place that the sum can give: each run's lowest total and its result, from the top."""
        runs = groupby(self.totals, key=lambda total: results[total + self.start])
        return [(next(totals), result) for result, totals in runs][::-1]


Combination: TypeAlias = FirstMatch | Sum  # How rules combine, for SQL, Python and Ibis to spell.


class Routed(Rows):
    """Groups of rows that a database has already routed. Their cells stayed behind."""

    def __init__(self, routes: Array, missing_and_new: Iterable[tuple[Hashable, float, float]] = ()) -> None:
        self.size, self.routes, self.missing_and_new = len(routes), routes, list(missing_and_new)


class Model(ABC):
    """A row's *route* is a number that says all that the tests found. It decides the row's outcome."""

    schema: Schema
    has_cutoff = False  # Whether it can only flag every outcome from some risk up, as a scorecard's totals are.

    @property
    @abstractmethod
    def outcomes(self) -> list[Outcome]:
        """Each answer that the model can give, with the rows behind it."""

    @property
    @abstractmethod
    def conditions(self) -> list[Condition]:
        """Every condition that it tests."""

    @abstractmethod
    def with_outcomes(self: AnyModel, schema: Schema, outcomes: Sequence[Outcome]) -> AnyModel:
        """The same tests, with another schema and other outcomes."""

    @abstractmethod
    def with_conditions(self: AnyModel, change: Callable[[Condition], Condition]) -> AnyModel:
        """The same outcomes, with each condition changed."""

    @abstractmethod
    def follow(self, rows: Rows) -> Array:
        """Each row's route, from its cells."""

    @abstractmethod
    def routing(self) -> Combination:
        """What `follow` does, for a database to do."""

    @property
    @abstractmethod
    def as_rules(self) -> RuleModel:
        """The model as it is printed: a tree has a rule for each leaf."""

    def routes(self, rows: Rows) -> Array:
        """Each row's route, whether it is found here or a database has found it."""
        return rows.routes if isinstance(rows, Routed) else self.follow(rows)

    def outcome_at(self, routes: Array) -> Array:
        """The place of the outcome that each route leads to."""
        return routes

    def locate(self, rows: Rows) -> Array:
        """The place of the outcome that answers each row."""
        return self.outcome_at(self.routes(rows))

    @property
    def levels(self) -> Levels:
        """Where outcomes lie inside each other, as a tree's nodes do: those of each depth, and their parents."""
        return []

    def overlaps(self, routes: Array) -> Mapping[int, Array]:
        """The outcomes that count rows and answer none, as a scorecard's rules do; and the routes that each counts."""
        return {}

    def rows_answered(self) -> Array:
        """For each outcome, the training rows that it answers. Each counts as one, whatever its weight."""
        covered = np.array([outcome.covered for outcome in self.outcomes], float)
        if not self.schema.weighted:
            return covered
        behind = np.array([outcome.rows or 0 for outcome in self.outcomes], float)
        rows = behind.copy()
        for children, parents in self.levels:
            np.subtract.at(rows, parents, behind[children])
        return np.where(covered > 0, rows, 0)

    def probabilities(self, counts: Array) -> Array:
        """(classes, outcomes), from their counts. Each leans towards its parent, or else towards the whole table."""
        result = smoothed(self.schema, counts, shares(np.array(self.schema.whole.counts))[:, None])
        for children, parents in self.levels:
            result[:, children] = smoothed(self.schema, counts[:, children], result[:, parents])
        return result

    @cached_property
    def columns(self) -> list[Column]:
        """The table's columns that a row needs."""
        tested = dict.fromkeys(condition.column for condition in self.conditions)
        fitted = [column for outcome in self.outcomes if outcome.formula for column in outcome.formula.columns]
        return list(dict.fromkeys([source for column in tested for source in column.sources] + fitted))

    @cached_property
    def disclosed(self) -> dict[Column, tuple[Value, ...]]:
        """The values of each tested column that a file may name: those that a test names, or that many rows hold."""
        named: dict[Column, set[Value]] = {}
        for condition in self.conditions:
            values = condition.values if isinstance(condition, Among) else ()
            named.setdefault(condition.column, set()).update(values)
        return {
            column: tuple(value for value in column.values if value in values or value not in column.rare)
            for column, values in named.items()
        }


class RuleLine(NamedTuple):
    """A line in a table of figures: a rule, the ELSE, or a band of totals."""

    name: str  # In a sentence: "Rule 2".
    test: str
    outcome: Outcome  # Which gives its answer.
    listed: bool = True  # False for the rows that fit none of a tree's rules, of which its own table has none.


class RuleModel(Model):
    """A model that is printed as rules."""

    number_name: str  # What `numbers` are: "rule" or "points".

    @property
    def as_rules(self) -> RuleModel:
        return self

    @property
    @abstractmethod
    def bodies(self) -> list[Conditions]:
        """The IF part of each printed rule."""

    @cached_property
    def conditions(self) -> list[Condition]:
        return [condition for body in self.bodies for condition in body]

    @property
    @abstractmethod
    def numbers(self) -> list[int]:
        """For each outcome, the number that a reader knows it by."""

    @property
    @abstractmethod
    def lines(self) -> list[RuleLine]:
        """The lines that share out a table's rows."""

    @property
    @abstractmethod
    def line_of(self) -> Array:
        """For each outcome, the line that counts the rows that it answers."""

    @abstractmethod
    def combination(self, only_answers: bool) -> Combination:
        """Each row's outcome, with no tests inside others. With `only_answers`, any outcome with its answer will do."""

    @abstractmethod
    def reason(self, route: int) -> str:
        """Why a row with this route gets its answer."""

    @abstractmethod
    def reasons(self) -> list[tuple[Conditions, str]]:
        """What `reason` says, as a list of which the first that fits a row is right. The last has no conditions."""

    def by_line(self, figures: Array) -> Array:
        """Some figure for each outcome, added up for each line."""
        return np.bincount(self.line_of, figures, len(self.lines))


def _formulas(
    outcomes: Sequence[Outcome], found: Array, rows: Rows, at: Array | None
) -> Iterator[tuple[Formula, Array, Array]]:
    """Each formula, the places in `found` that it answers, and its scores there."""
    for index, outcome in enumerate(outcomes):
        if outcome.formula:
            places = (found == index).nonzero()[0]
            scores = outcome.formula.scores(rows, places if at is None else at[places])
            known = ~np.isnan(scores).any(axis=0)
            yield outcome.formula, places[known], scores[:, known]


def answers(schema: Schema, outcomes: Sequence[Outcome], found: Array, rows: Rows, at: Array | None = None) -> Array:
    """Class numbers, or values in regression. `at` says which rows `found` is about, if not all."""
    result = np.array([schema.number(outcome.value) for outcome in outcomes]).take(found)
    for formula, places, scores in _formulas(outcomes, found, rows, at):
        result[places] = scores[0] if schema.regression else np.take(formula.classes, scores.argmax(axis=0))
    return np.asarray(result)


def probabilities(
    schema: Schema, outcomes: Sequence[Outcome], found: Array, rows: Rows, at: Array | None = None
) -> Array:
    """(rows, classes): the shares of the training rows behind each answer, smoothed if the learner does that.

    An answer that no row is behind has the whole table's shares. A model that was never counted has none: NaN.
    """
    usual = schema.whole.counts if schema.counted else [np.nan] * len(schema.target.values)
    counts = [one.shares or (one.counts if one.size else usual) for one in outcomes]
    result = shares(np.array(counts, dtype=float).T).T[found]
    for formula, places, scores in _formulas(outcomes, found, rows, at):
        scores = scores.clip(-1e300, 1e300)
        result[places] = 0
        result[np.ix_(places, np.array(formula.classes))] = shares(np.exp(scores - scores.max(axis=0))).T
    return np.asarray(result)


def outcome_probability(schema: Schema, outcomes: Sequence[Outcome]) -> Array:
    """The `probability` of each outcome, by its counts alone."""
    constant = [outcome._replace(formula=None) for outcome in outcomes]
    places = np.arange(len(outcomes))
    return probability(schema, constant, places, Routed(places))


def probability(schema: Schema, outcomes: Sequence[Outcome], found: Array, rows: Rows) -> Array:
    """For each row: that of the class of interest, whose rate printouts show; without one, that of its answer."""
    chances = probabilities(schema, outcomes, found, rows)
    if schema.of_interest is not None:
        return chances[:, int(schema.number(schema.of_interest))]
    return np.asarray(chances[np.arange(rows.size), answers(schema, outcomes, found, rows)])


def renamed(model: AnyModel, names: Mapping[Hashable, str]) -> AnyModel:
    """The same model, with other names for some of its columns."""

    def called(old: Column) -> Column:
        terms = tuple((weight, column(part)) for weight, part in old.terms)
        summed = spell_sum((weight, name_of(part)) for weight, part in terms)
        return replace(old, name=summed or names.get(old.name, old.name), terms=terms)

    def outcome(old: Outcome) -> Outcome:
        formula = old.formula and old.formula._replace(columns=tuple(map(column, old.formula.columns)))
        return old._replace(formula=formula)

    column = cache(called)  # Rows are read once for each Column object.
    schema = model.schema
    schema = replace(schema, target=called(schema.target), features=tuple(map(called, schema.features)))
    schema = replace(schema, leak=names.get(schema.leak, schema.leak))
    model = model.with_outcomes(schema, list(map(outcome, model.outcomes)))
    return model.with_conditions(lambda condition: condition._replace(column=column(condition.column)))
