"""From a table to a scorecard: a logistic model's weights become rules with small whole points."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ...core.arrays import Array, placed
from ...core.logistic import fit_logistic
from ...models.counting import count_and_label, schema_of
from ...models.outcomes import Schema
from ...models.points import RIDGE, PointsModel, PointsRule
from ...models.quota import Quota
from ...tables.columns import MISSING, Column
from ...tables.table import Table
from ...tables.weighting import with_even_weights
from .. import tuning
from ..bins import Bins, in_order
from ..steering import Limits, with_quota
from .terms import Fit, Term, Terms, best_fit

MOST_POINTS = 10  # Of one rule.
SMOOTHING = 10.0  # Rows. It also marks a model whose probabilities are fitted, and not plain shares.
MOST_TIE_BREAKERS = 2  # Each doubles the other points.


def scorecard_schema(table: Table, learner: str, quota: Quota | None) -> Schema:
    """What a scorecard of this table is about. Its target must have two classes."""
    name = table.target.name
    if table.target.ordered:
        raise ValueError(
            f"A scorecard is for two classes, and {name!r} holds numbers. Make them two classes first, as in "
            f"df.assign(high=df[{name!r}] > limit), or use learn_rules"
        )
    if len(table.target.values) > 2:
        raise ValueError(
            f"A scorecard is for two classes, and {name!r} has {len(table.target.values)}. Name the class of interest, "
            f"as in positive={table.target.values[0]!r}"
        )
    if len(table.target.values) < 2:
        raise ValueError(f"A scorecard needs two classes, and {name!r} has one class")
    schema = schema_of(table, learner)
    return replace(schema, smoothing=SMOOTHING, quota=quota, positive=schema.of_interest)


def learn_points(
    table: Table, schema: Schema, max_rules: int, given: Sequence[PointsRule], monotone: Mapping[Column, int]
) -> PointsModel:
    """The `given` rules stay on top, with their points, and the others are learned to add to them."""
    if len(given) > max_rules:
        raise ValueError(f"start_with= has {len(given)} rules, which is more than max_rules={max_rules}")
    fixed = PointsModel.of(schema, list(given))
    given_points = fixed.locate(table.rows()) + fixed.totals.start
    terms = Terms(with_even_weights(table), table.y == schema.case, given_points, monotone)
    may_break_ties = bool(schema.quota) and not given and max_rules > 1  # Then one rule is kept free for that.
    fit = best_fit(terms, max_rules - len(given) - may_break_ties, sure=not table.is_homework)
    model = PointsModel.of(schema, [*given, *_with_small_points(terms, fit)])
    if not schema.quota:
        return count_and_label(model, table).with_bands()
    room = min(MOST_TIE_BREAKERS, max_rules - len(model.rules)) if may_break_ties else 0
    return with_quota(model, table, schema.quota, Limits(room, monotone=monotone)).with_bands()


def _with_small_points(terms: Terms, fit: Fit) -> list[PointsRule]:
    """The fit as rules, of which the largest has the fewest points that describe the rows about as well as any."""
    finest = 1e-4
    largest = finest * max((rule.points for rule in _card(terms, fit, finest)[0]), default=1)
    cards = [_card(terms, fit, largest / points) for points in range(1, MOST_POINTS + 1)]
    least = min(bits for _, bits in cards)
    return next(rules for rules, bits in cards if bits <= least + tuning.POINT_BITS)


def _card(terms: Terms, fit: Fit, point: float) -> tuple[list[PointsRule], float]:
    """The rules if a point is worth this much in the log-odds; and the bits to describe the classes by the totals."""
    of_bins: dict[int, Array] = {}  # For each column: what each of its bins adds to the log-odds...
    of_patterns: dict[int, Array] = {}  # ...and what each pattern has of that.
    blocks: list[list[PointsRule]] = []  # Rules that stand together.
    totals = fit.x[:, -2].copy()
    for term, weight, has in zip(fit.terms, fit.weights, fit.x.T):
        if len(term) == 1:
            column, passes, *_ = terms.indicators[term[0][0]]
            of_bins[column] = of_bins.get(column, 0) + weight * passes
            of_patterns[column] = of_patterns.get(column, 0) + weight * has
        elif round(weight / point):
            blocks.append([_pair(terms, term, round(weight / point))])
            totals += round(weight / point) * has
    for column, added in of_bins.items():
        safest = of_patterns[column].min()
        totals += np.rint((of_patterns[column] - safest) / point)
        blocks.append(list(_rules_of(terms.bins[column], np.rint((added - safest) / point).astype(int))))
    blocks.sort(key=lambda rules: -max((rule.points for rule in rules), default=0))
    x = np.column_stack([totals / max(np.ptp(totals), 1), np.ones(len(totals))])
    bits = fit_logistic(x, fit.counts, RIDGE)[1] / (2 * math.log(2))
    return [rule for rules in blocks for rule in rules], bits


def _pair(terms: Terms, term: Term, points: int) -> PointsRule:
    sides = [(terms.indicators[number], passed) for number, passed in term]
    return PointsRule(tuple(terms.bins[one.column].condition(one.passes == passed) for one, passed in sides), points)


def _rules_of(bins: Bins, points: Array) -> Iterator[PointsRule]:
    """A column's rules, which exclude each other: in the column's order or, for a category, the most points first."""
    known = list(range(1, bins.size))
    if not in_order(bins.column):
        known.sort(key=lambda one: -points[one])
    groups = [list(run) for _, run in groupby(known, key=points.__getitem__)]
    if bins.column.has_missing:
        alike = [group for group in groups if points[group[0]] == points[MISSING]]
        if alike:
            alike[0].append(MISSING)
        else:
            groups.append([MISSING])
    for group in groups:
        if points[group[0]] > 0:
            yield PointsRule((bins.condition(placed(True, np.array(group), bins.size, False)),), int(points[group[0]]))
