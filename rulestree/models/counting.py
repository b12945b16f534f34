"""Counting a table's rows against a model, and the answers that the counts call for."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, compact, whole_if_possible
from ..core.loss import loss_for
from ..core.messages import counted
from ..core.options import Options
from ..tables.cells import Rows
from ..tables.columns import MISSING, Column
from ..tables.conditions import Within
from ..tables.table import Table
from .interface import AnyModel, Model, Routed, answers, outcome_probability
from .outcomes import Outcome, Schema, cheapest
from .quota import FILLED, SLACK, Quota

LEAK = 0.06  # A column gives the answer away if it leaves less than this share of the baseline's errors.
SUSPECTS = 3  # So many of the model's columns are tried for that, the first ones that it tests.


class Positions(NamedTuple):
    """Rows on their way through a tree. With fractional missing values, one row can be at several nodes."""

    rows: Array
    nodes: Array
    weights: Array | None

    def take(self, places: Array) -> Positions:
        weights = None if self.weights is None else self.weights.take(places)
        return Positions(self.rows.take(places), self.nodes.take(places), weights)

    @classmethod
    def everything(cls, table: Table) -> Positions:
        return cls(np.arange(len(table.y)), np.zeros(len(table.y), dtype=np.intp), table.weights)


def summarise(table: Table, positions: Positions, groups: int) -> Array:
    return table.loss.summarise(table.y.take(positions.rows), positions.nodes, positions.weights, groups)


def real_rows(table: Table, positions: Positions, groups: int) -> Array:
    importance = 1.0 if table.importance is None else table.importance.take(positions.rows)
    weights = np.ones(len(positions.rows)) if positions.weights is None else positions.weights
    return np.bincount(positions.nodes, weights / importance, groups)


def outcomes(target: Column, summaries: Array) -> list[Outcome]:
    """Each group with its best answer."""
    loss = loss_for(len(target.values))
    figures = summaries if target.ordered else whole_if_possible(summaries)  # Small ints take no memory.
    rows = zip(figures.tolist(), loss.sizes(summaries).tolist(), loss.errors(summaries).tolist())
    if target.ordered:
        return [Outcome(_tidy(mean, var**0.5), n, (), var**0.5, n, error) for (_, mean, var), n, error in rows]
    labels = map(target.values.__getitem__, loss.answers(summaries).tolist())
    return [Outcome(label, n, tuple(counts), 0.0, n, error) for label, (counts, n, error) in zip(labels, rows)]


def schema_of(table: Table, learner: str, options: Options | None = None) -> Schema:
    whole = outcomes(table.target, summarise(table, Positions.everything(table), 1))[0]
    features = tuple(Column(column.name, column.kind) for column in table.features)
    return Schema(
        table.target,
        whole if table.importance is None else whole._replace(rows=table.total),
        learner,
        options,
        features,
        table.set_aside,
        counts=table.counted_by,
        weights=table.weighted_by,
        efficiency=table.efficiency,
        groups=table.grouped_by if table.design_effect > 1 else None,
        costs=table.costs,
        positive=table.positive,
        of_interest=table.case,
        classroom=table.classroom,
        smoothing=options.preset.smoothing if options else 0.0,
        missing_and_new=tuple(
            (column.name, float(np.average(codes == MISSING, weights=table.weights)), 0.0)
            for column, codes in zip(table.features, table.codes)
            if column.has_missing
        ),
    )


def _tidy(mean: float, sd: float) -> float:
    """Drop float noise (0.15000000000000002) where that moves the mean by a negligible part of the spread."""
    tidy = float(f"{mean:.14g}")
    return tidy if abs(tidy - mean) <= 1e-12 * sd and len(repr(tidy)) < 14 else mean


class Risks(NamedTuple):
    """A model's outcomes, as a quota sees them: the riskiest are flagged, and the others are not."""

    risk: Array  # The probability of a case.
    rows: Array  # The real rows that each answers, whatever their weights.
    cases: Array  # The cases among those, by weight.
    flagged: Array

    @classmethod
    def of(cls, model: Model, quota: Quota, fixed: int = 0) -> Risks:
        """The answers of the first `fixed` outcomes are settled, so their risk is put above or below all the others."""
        schema, outcomes = model.schema, model.outcomes
        risk = outcome_probability(schema, outcomes).copy()
        risk[:fixed] = [2 if outcome.value == schema.of_interest else -1 for outcome in outcomes[:fixed]]
        rows = np.array([outcome.covered for outcome in outcomes], float) if quota.by_weight else model.rows_answered()
        cases = np.array([outcome.cases(schema) for outcome in outcomes], float)
        flagged = quota.flagged(risk, rows, cases, may_skip=not model.has_cutoff) & (rows > 0)
        flagged[:fixed] = risk[:fixed] > 1
        return cls(risk, rows, cases, flagged)

    def merit(self, quota: Quota) -> float:
        """The more cases are caught within a quota of rows, or the fewer rows are flagged for a recall, the higher."""
        return float(self.cases @ self.flagged if quota.kind == "flag" else -(self.rows @ self.flagged))

    def fills(self, quota: Quota) -> bool:
        """Whether most of a quota of rows is used, or no case is left to catch. A recall is always met."""
        is_used = self.rows @ self.flagged >= FILLED * quota.amount(self.rows.sum())
        return bool(quota.kind == "recall" or is_used or not self.cases[~self.flagged].any())


def apply_quota(model: Model, quota: Quota, fixed: int = 0) -> list[Outcome]:
    """The outcomes, with the class of interest as the answer of as many as the quota calls for."""
    schema = model.schema
    require_cases(schema, quota)
    if any(outcome.formula for outcome in model.outcomes):
        raise ValueError(f"{quota.kind}= needs constant leaves: a formula answers with its likeliest class")
    risk, rows, cases, flagged = Risks.of(model, quota, fixed)
    too_many = quota.kind == "flag" and rows @ flagged > quota.amount(rows.sum()) * (1 + SLACK)
    asked = schema.quota or quota
    too_few = quota.kind == "recall" and cases @ flagged < asked.amount(cases.sum()) * (1 - SLACK)
    if fixed and (too_many or too_few):
        raise ValueError(f"The answers of the rules in start_with= do not allow {asked}")
    unused = (rows == 0) & (np.arange(len(rows)) >= fixed)  # They answer no row here, so they go by their risk alone.
    too_large = (rows > 0) & ~flagged & (risk > risk[flagged].min(initial=np.inf))
    flagged[unused] = risk[unused] >= risk[flagged].min(initial=np.inf) if not too_large.any() else False
    other = next(schema.target.values[c] for c in schema.class_order if c != schema.case)
    answers = [schema.target.values[schema.case] if own else other for own in flagged.tolist()]
    return [outcome._replace(value=answer) for outcome, answer in zip(model.outcomes, answers)]


def require_cases(schema: Schema, quota: Quota) -> None:
    """Raise an error unless the target has a class of interest, and some other class."""
    name, classes = schema.target.name, schema.target.values
    if schema.regression:
        raise ValueError(f"{quota.kind}= is for a class of interest, and {name!r} holds numbers to predict")
    if schema.of_interest is None:
        raise ValueError(
            f"{quota.kind}= needs a class of interest, and {name!r} has {counted(len(classes), 'class')}; "
            f"name one, as in positive={classes[0]!r}"
        )
    if len(classes) < 2:
        raise ValueError(f"{quota.kind}= needs two classes, and {name!r} has one")


class Tally(NamedTuple):
    """A table's rows, counted for each of a model's outcomes."""

    summaries: Array  # Of the rows that it answers.
    errors: Array
    confusion: dict[int, list[tuple[int, int, float]]]  # (class, answer, rows)
    behind: Array  # The summaries of all the rows behind it: a node has its children's too.
    real: Array | None  # With weights, the real rows behind it...
    all_real: float | None  # ...and those of the table.

    @classmethod
    def of(cls, model: Model, rows: Rows, y: Array, weights: Array | None, importance: Array | None = None) -> Tally:
        loss, count, routes = model.schema.loss, len(model.outcomes), model.routes(rows)
        found = model.outcome_at(routes)
        predicted = answers(model.schema, model.outcomes, found, rows)
        each = np.ones(rows.size) if weights is None else weights
        real_each = each if importance is None else each / importance
        summaries = loss.summarise(y, found, weights, count)
        behind, real = summaries.copy(), np.bincount(found, real_each, count)
        for children, parents in reversed(model.levels):
            np.add.at(real, parents, real[children])
            for parent, family in zip(np.unique(parents), np.split(children, np.diff(parents).nonzero()[0] + 1)):
                behind[parent] = loss.pooled(behind[[parent, *family]])
        for place, fits in model.overlaps(routes).items():
            behind[place] = loss.summarise(y, fits.astype(np.intp), weights, 2)[1]
            real[place] = real_each @ fits
        errors = np.bincount(found, each * loss.of_rows(y, predicted), count)
        confusion: dict[int, list[tuple[int, int, float]]] = {}
        if classes := len(model.schema.target.values):
            shape = (count, classes, classes)
            cells, cell_of = compact(np.ravel_multi_index((found, y, predicted), shape), math.prod(shape))
            parts = (*np.unravel_index(cells, shape), np.bincount(cell_of, each))
            for outcome, actual, answer, size in zip(*(part.tolist() for part in parts)):
                confusion.setdefault(outcome, []).append((actual, answer, size))
        if importance is None:
            return cls(summaries, errors, confusion, behind, None, None)
        return cls(summaries, errors, confusion, behind, real.round(6), round(float(real_each.sum()), 6))


def attach_errors(model: AnyModel, tally: Tally) -> AnyModel:
    """The model, with the rows that each outcome answers and its errors. The rows behind each answer stay the same."""
    sizes, errors = model.schema.loss.sizes(tally.summaries).tolist(), tally.errors.tolist()
    new = [
        outcome._replace(covered=sizes[i], error=errors[i], confusion=tuple(tally.confusion.get(i, ())))
        for i, outcome in enumerate(model.outcomes)
    ]
    if tally.real is not None:
        new = [outcome._replace(rows=rows) for outcome, rows in zip(new, tally.real.tolist())]
    return model.with_outcomes(model.schema, new)


def _smoothed_outcomes(model: Model) -> list[Outcome]:
    """The outcomes, with their probabilities, if the model's are other than the plain shares of their rows."""
    if model.schema.regression or not model.schema.smoothing:
        return model.outcomes
    result = model.probabilities(np.array([outcome.counts for outcome in model.outcomes], float).T)
    return [outcome._replace(shares=tuple(own)) for outcome, own in zip(model.outcomes, result.T.tolist())]


def attach_answers(model: AnyModel, table: Table) -> AnyModel:
    """A learner's model, with its probabilities, its answers under the costs, and what those get wrong."""
    model = model.with_outcomes(model.schema, cheapest(model.schema, _smoothed_outcomes(model)))
    if table.costs is None and table.importance is None:
        return model
    return attach_errors(model, Tally.of(model, table.rows(), table.y, table.weights, table.importance))


def attach_counts(model: AnyModel, tally: Tally) -> AnyModel:
    """The model with the same answers, and with every count taken from the tally."""
    schema = model.schema
    whole = outcomes(schema.target, schema.loss.pooled(tally.summaries)[None])[0]
    schema = replace(schema, whole=whole._replace(rows=tally.all_real))
    recounted = [
        new._replace(value=old.value, formula=old.formula, mean=float(new.value) if schema.regression else None)
        for old, new in zip(model.outcomes, outcomes(schema.target, tally.behind))
    ]
    model = model.with_outcomes(schema, recounted)
    return attach_errors(model.with_outcomes(schema, _smoothed_outcomes(model)), tally)


def relabel_outcomes(model: AnyModel, fixed: int = 0, aim: Quota | None = None) -> AnyModel:
    """The model, with the answers that its present counts call for. The first `fixed` stay as they are.

    A learner's `aim` takes the place of the quota that was asked for.
    """
    schema, old = model.schema, model.outcomes
    if schema.quota:
        return model.with_outcomes(schema, apply_quota(model, aim or schema.quota, fixed))
    best = outcomes(schema.target, np.array([outcome.summary for outcome in old], float))
    new = cheapest(schema, [one._replace(value=own.value, mean=None) for one, own in zip(old, best)])
    changed = [b if a.size or a.shares else a for a, b in zip(old, new)]  # With nothing to go by, an answer stays.
    return model.with_outcomes(schema, old[:fixed] + changed[fixed:])


def count_and_label(model: AnyModel, table: Table, fixed: int = 0, aim: Quota | None = None) -> AnyModel:
    """The model's tests, with this table's counts and the answers that those call for. The first `fixed` stay."""
    rows = Routed(model.routes(table.rows())), table.y, table.weights, table.importance
    model = relabel_outcomes(attach_counts(model, Tally.of(model, *rows)), fixed, aim)
    return attach_errors(model, Tally.of(model, *rows))


def missing_and_new(model: Model, rows: Rows, weights: Array) -> tuple[tuple[Hashable, float, float], ...]:
    """Each column that has missing or new values in these rows, with the share of each."""
    found = list(rows.missing_and_new) if isinstance(rows, Routed) else []
    for column in () if isinstance(rows, Routed) else model.columns:
        values, missing = rows[column]
        new = 0.0 if column.ordered else np.average(values > len(column.values), weights=weights)
        found.append((column.name, np.average(missing, weights=weights), new))
    return tuple((name, float(missing), float(new)) for name, missing, new in found if missing or new)


def note_leak(model: AnyModel, rows: Rows, y: Array, weights: Array | None) -> AnyModel:
    """The model, which was counted on these rows, with any column that alone gives the answer away in its schema."""
    leak = _leaking_column(model, rows, y, weights)
    return model if leak == model.schema.leak else model.with_outcomes(replace(model.schema, leak=leak), model.outcomes)


def _leaking_column(model: Model, rows: Rows, y: Array, weights: Array | None) -> Hashable:
    schema = model.schema
    loss, most = loss_for(len(schema.target.values)), LEAK * schema.whole.error
    answering = np.array([outcome.summary for outcome in model.outcomes if outcome.covered], float)
    if schema.classroom or isinstance(rows, Routed) or loss.errors(answering).sum() >= 2 * most:
        return None  # Unless the whole model is nearly always right, no column of it can be.
    for column in model.columns[:SUSPECTS]:
        groups = _groups(model, column, rows)
        summaries = loss.summarise(y, groups, weights, int(groups.max()) + 1)
        errors = float(loss.errors(summaries).sum())
        # Each group beyond those that the answers need could have learned one row by heart.
        spare = max(int(np.count_nonzero(loss.sizes(summaries))) - max(2, len(schema.target.values)), 0)
        if schema.regression:
            errors = errors * len(y) / (len(y) - spare) if 2 * spare < len(y) else np.inf
        if errors + spare * (not schema.regression) < most:
            return column.name
    return None


def _groups(model: Model, column: Column, rows: Rows) -> Array:
    """Each row's group: its category, or its place among the model's thresholds. Missing values have one too."""
    cells = rows[column]
    if not column.ordered:
        return cells.values.astype(np.intp)
    tests = [test for test in model.conditions if test.column == column and isinstance(test, Within)]
    thresholds = sorted({bound for test in tests for bound in (test.low, test.high) if bound is not None})
    return np.where(cells.missing, 0, 1 + np.searchsorted(thresholds, cells.values))
