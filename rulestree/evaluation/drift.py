"""Whether a new table is like the one that a model was counted on: in each rule's rows, and in each column's cells."""

from __future__ import annotations

from collections.abc import Iterable
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import TINY, Array
from ..core.messages import already_warned
from ..databases.tables import column_names, column_of, is_remote, run
from ..models.counting import missing_and_new
from ..models.interface import Routed, RuleModel
from ..tables.cells import Frame, categories, read
from ..tables.coding import COMMON
from ..tables.columns import Column, Value
from .figures import RuleFigures
from .rates import Totals, ratio
from .scores import Labelled, recount

# There are four families of tests: shares, rates, missing values and new values. A fresh sample of the same
# population fails each at most once in 100 times, and so passes all of them more than 19 times in 20.
SIGNIFICANCE = 0.01
NOTICEABLE = 1.2  # With millions of rows any change is beyond chance, so it must also multiply the odds by this...
NOTICEABLE_SDS = 0.1  # ...or move a mean by this many standard deviations.
CHOSEN = 0.4  # A learner picks the rules whose rows look best, so those rows are worth less as evidence of a rate.


class Rates(NamedTuple):
    """For each listed line of the model's table, and last for all the rows."""

    value: Array  # The share of cases; with no class of interest, of right answers; in regression, the mean.
    rows: Array  # The effective number of rows that have a target.
    variance: Array  # About that mean.

    @classmethod
    def of(cls, model: RuleModel, efficiency: float) -> Rates:
        """On the rows that the model was counted on."""
        schema, figures = model.schema, RuleFigures(model)
        lines, rows = figures.training, np.append(figures.training.rows, figures.training.all_rows)
        if schema.regression:
            outcomes = [*(line.outcome for line in figures.listed), schema.whole]
            _, mean, variance = np.array([outcome.summary for outcome in outcomes]).T
            return cls(np.where(rows > 0, mean, np.nan), rows * efficiency, variance)
        if schema.of_interest is None:
            hits = np.append(lines.right, Totals.of_training(model).counts.trace())
        else:
            hits = np.append(lines.cases, lines.all_cases)
        return cls(ratio(hits, rows), rows * efficiency, np.zeros(len(rows)))


class Snapshot(NamedTuple):
    """One table's figures."""

    rows: Array  # For each line of the model's table.
    overlapping: Array  # The rows that fit each rule, where a row may fit several.
    efficiency: float
    missing: Array  # For each tested column, its share of missing values...
    new: Array  # ...and of values that the model does not know.
    rates: Rates | None  # None if no row has a target.

    @property
    def total(self) -> float:
        """The effective number of rows."""
        return float(self.rows.sum() * self.efficiency)

    @property
    def shares(self) -> Array:
        return np.asarray(self.rows / self.rows.sum())


def _by_column(model: RuleModel, shares: Iterable[tuple[Any, float, float]] | None) -> tuple[Array, Array]:
    """The tested columns' shares of missing and of new values. An old file says only whether any was missing."""
    if shares is None:
        shares = [(column.name, np.nan, 0) for column in model.columns if column.has_missing]
    known = {name: pair for name, *pair in shares}
    missing, new = np.array([known.get(column.name, (0, 0)) for column in model.columns], float).reshape(-1, 2).T
    return missing, new


def baseline(model: RuleModel) -> Snapshot:
    """The figures of the table that the model was counted on."""
    schema, outcomes = model.schema, model.outcomes
    if not schema.counted:
        raise ValueError("These rules have no counts to compare with: recount them on a table first")
    rows = model.by_line(np.array([outcome.covered for outcome in outcomes], float))
    overlapping = np.array([outcomes[place].size for place in model.overlaps(np.zeros(0, np.int64))])
    missing, new = _by_column(model, schema.missing_and_new)
    return Snapshot(rows, overlapping, schema.efficiency, missing, new, Rates.of(model, schema.efficiency))


def current(model: RuleModel, table: Any, counts: Any, weights: Any) -> Snapshot:
    """A new table's figures. Every row counts towards the shares, and those with a known outcome towards the rates."""
    schema, target, here = model.schema, model.schema.target, column_names(table)
    by_class = isinstance(schema.counts, tuple) and set(schema.counts) <= set(here)
    has_labels = by_class or (target.name in here and _has_values(table, target.name))
    with already_warned():
        known = Labelled.of(model, table, counts, weights).for_rates(schema) if has_labels else None
        if known and (by_class or (not is_remote(table) and known.weighting.keep.all() and not known.left_out)):
            every = known
        else:
            every = Labelled.of(model, _labelled_alike(table, model), counts, weights)
    each, routes = every.weighting.weights, model.routes(every.rows)
    found = model.outcome_at(routes)
    design_effect = max(every.weighting.design_effect(found, False), known.design_effect if known else 1)
    efficiency = every.weighting.efficiency / design_effect
    rows = model.by_line(np.bincount(found, each, len(model.outcomes)))
    overlapping = np.array([each @ fits for fits in model.overlaps(routes).values()])
    missing, new = _by_column(model, missing_and_new(model, every.rows, each))
    if known is every and not any(outcome.formula for outcome in model.outcomes):  # Only a formula needs the cells.
        known = every._replace(rows=Routed(routes))
    rates = Rates.of(recount(model, known), efficiency) if known else None
    return Snapshot(rows, overlapping, efficiency, missing, new, rates)


def _has_values(table: Any, name: Any) -> bool:
    if is_remote(table):
        return not run(table.select(name).filter(column_of(table, name).notnull()).limit(1)).empty
    return bool(Frame(table)[name].notna().any())


def _labelled_alike(table: Any, model: RuleModel) -> Any:
    """With the same label on every row, so that none is left out for lack of one."""
    name, label = model.schema.target.name, model.schema.whole.value
    if is_remote(table):
        import ibis

        return table.mutate(**{str(name): ibis.literal(label)})
    df = Frame(table).df.copy(deep=False)
    df[name] = label
    return df


def unmet_values(model: RuleModel, table: Any, column: Column) -> dict[Value, int]:
    """The values that the model does not know, commonest first, and how many rows hold each."""
    if is_remote(table):
        from ..databases.queries import new_values  # It imports Ibis.

        return new_values(model, table, column)
    cells = Frame(table)[column.name]
    places, values = categories(cells[read(cells, column).values > len(column.values)])
    return dict(sorted(zip(values, np.bincount(places).tolist()), key=lambda pair: -pair[1]))


def usual_new_shares(columns: Iterable[Column], before: Snapshot) -> Array:
    """For each column, the share of rows that may hold values unknown to the model without any change.

    A saved file leaves out rare values; and the more rare values a table has, the more a fresh sample brings that it
    lacked: Good, The population frequencies of species (1953).
    """
    rare_rows = np.array([COMMON * column.withheld + len(column.rare) for column in columns])
    return np.asarray(np.minimum(1, before.new + rare_rows / before.rows.sum()))


def stability(before: Array, after: Array) -> Array:
    """Each group's term of the population stability index. A group that is empty on one side is given half a row."""
    used = (before > 0) | (after > 0)
    a, b = (np.where(rows > 0, rows, 0.5) / rows.sum() for rows in (before, after))
    return np.asarray(np.where(used, (b - a) * np.log(b / a), 0.0))


def stability_by_chance(groups: int, before: Snapshot, after: Snapshot) -> float:
    """The mean index between two samples of one population: it is chi-square, scaled."""
    return max(0, groups - 1) * (1 / before.total + 1 / after.total)


def _cutoff(tests: int) -> float:
    """In standard deviations, so that chance fails any of these tests at most at `SIGNIFICANCE`: Bonferroni's bound."""
    return NormalDist().inv_cdf(1 - SIGNIFICANCE / 2 / max(tests, 1))


def share_moved(a: Array, a_rows: Array | float, b: Array, b_rows: Array | float) -> Array:
    """For each pair of shares, whether they differ noticeably and beyond chance: a G-test with Yates's correction."""
    cells = np.nan_to_num([a * a_rows, (1 - a) * a_rows, b * b_rows, (1 - b) * b_rows]).clip(0).reshape(2, 2, -1)
    expected = cells.sum(1, keepdims=True) * cells.sum(0, keepdims=True) / np.maximum(cells.sum((0, 1)), TINY)
    seen = cells - (cells - expected).clip(-0.5, 0.5)
    g = 2 * (seen * np.log(np.maximum(seen, 1e-100) / np.maximum(expected, 1e-100))).sum((0, 1))
    rising, falling = b * (1 - a), a * (1 - b)
    noticeable = np.maximum(rising, falling) > NOTICEABLE * np.minimum(rising, falling)
    return np.asarray((g > _cutoff(len(a)) ** 2) & noticeable)


def rates_moved(model: RuleModel, before: Rates, after: Rates) -> Array:
    """For each line and then, where that is not flattered by learning, for the table as a whole."""
    schema = model.schema
    (a, a_rows, a_variance), (b, b_rows, b_variance) = before, after
    a_rows = np.append(a_rows[:-1] * (CHOSEN if schema.learner else 1), a_rows[-1])
    if not schema.regression:
        moved = share_moved(a, a_rows, b, b_rows)
        moved[-1] &= schema.of_interest is not None
        return moved
    # A few rows can be alike by chance, so no rule's variance is taken to be below the usual one within rules.
    variance = np.maximum(np.maximum(a_variance, b_variance), np.average(b_variance[:-1], weights=b_rows[:-1] + TINY))
    error = np.sqrt(variance * (1 / np.maximum(a_rows, 1e-9) + 1 / np.maximum(b_rows, 1e-9)))
    beyond_chance = (np.abs(b - a) > _cutoff(len(a)) * error) & (np.minimum(a_rows, b_rows) >= COMMON)
    return np.asarray(beyond_chance & (np.abs(b - a) > NOTICEABLE_SDS * schema.whole.sd))
