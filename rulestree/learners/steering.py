"""Helping a model to meet a quota: the leaf, rule or total in which the quota runs out is cut in two."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import TOLERANCE, Array
from ..core.options import Options
from ..models.counting import Risks, count_and_label, require_cases
from ..models.decision_tree import DecisionTree
from ..models.interface import AnyModel, Model
from ..models.points import PointsModel, PointsRule
from ..models.quota import SLACK, Quota, riskiest_first
from ..models.rule_list import Rule, RuleList
from ..tables.columns import MISSING, Column
from ..tables.conditions import Among, Condition, Within, merged, with_other_branch
from ..tables.table import Table
from . import tuning
from .bins import in_order, round_threshold
from .trees.grouping import rare_values

MOST_CUTS = 4
TRIED = 10  # Of the sound cuts, and then of the others.


class QuotaCut(NamedTuple):
    merit: float  # The cases that it catches; for a recall, minus the rows that it flags.
    cases: float  # On its riskier side.
    is_riskier: bool  # Whether that side's rate really is higher. If none is, any part that fits must do.
    riskier: Condition
    others: Condition


class Limits(NamedTuple):
    """What a cut must keep to, as the rest of the model does."""

    room: int | None = None  # For more leaves or rules.
    fixed: int = 0  # The first so many rules of a list stay on top, with their answers.
    options: Options | None = None  # For their limits on depth and rows, and any given thresholds.
    monotone: Mapping[Column, int] = {}


def _with_margin(quota: Quota, model: Model, table: Table) -> Quota:
    """The quota to aim at. A model fits its own cases better than new ones, so it must catch a few more of them."""
    require_cases(model.schema, quota)
    if quota.kind == "flag" or table.is_homework or isinstance(model, PointsModel):  # A card hardly overfits.
        return quota
    cases = model.schema.whole.counts[model.schema.case] * table.efficiency
    standard_error = math.sqrt(quota.limit * (1 - quota.limit) / max(cases, 1))
    return quota._replace(limit=min(1, quota.limit + tuning.RECALL_MARGIN * standard_error))


def with_quota(model: AnyModel, table: Table, quota: Quota, limits: Limits) -> AnyModel:
    """The model with a few more conditions, where the limits allow, and with the answers that meet the quota."""
    aim = _with_margin(quota, model, table)
    model = model.with_outcomes(replace(model.schema, quota=quota), model.outcomes)
    model = count_and_label(model, table, limits.fixed, aim)
    most_cuts = MOST_CUTS if limits.room is None else min(MOST_CUTS, limits.room)
    for _ in range(most_cuts if model.conditions else 0):
        better = _with_cut(model, table, aim, limits)
        if better is None:
            break
        model = better
    return model


def _with_cut(model: AnyModel, table: Table, quota: Quota, limits: Limits) -> AnyModel | None:
    """The model with the best cut that brings it nearer to the quota, if there is one."""
    changes: dict[type, Callable[..., Any]] = {DecisionTree: _split_leaf, RuleList: _add_rule, PointsModel: _break_ties}
    risks = Risks.of(model, quota, limits.fixed)
    place, cuts = _best_cuts(model, risks, table, quota, limits)
    for cut in cuts:
        new: AnyModel = count_and_label(changes[type(model)](model, place, cut), table, limits.fixed, quota)
        if Risks.of(new, quota, limits.fixed).merit(quota) > risks.merit(quota) and _keeps_to(limits, new):
            return new
    return None


def _split_leaf(tree: DecisionTree, place: int, cut: QuotaCut) -> DecisionTree:
    """The tree, with this leaf split."""
    sides = [cut.riskier, cut.others]
    if isinstance(cut.riskier, Within):
        return tree.with_split(place, sides[::-1] if cut.riskier.high is None else sides)
    return tree.with_split(place, with_other_branch(sides))


def _add_rule(model: RuleList, place: int, cut: QuotaCut) -> RuleList:
    """The list, with a new rule for the riskier part of this rule's rows, just above it."""
    body = [*model.bodies, ()][place]
    new = Rule(merged((*body, cut.riskier)), model.outcomes[place], model.schema)
    return replace(model, rules=[*model.rules[:place], new, *model.rules[place:]])


def _break_ties(card: PointsModel, place: int, cut: QuotaCut) -> PointsModel:
    """The scorecard with its points doubled, and one point for the riskier side: that splits every total in two."""
    rules = [PointsRule(rule.conditions, 2 * rule.points) for rule in card.rules]
    return PointsModel.of(card.schema, [*rules, PointsRule((cut.riskier,), 1)])


def _keeps_to(limits: Limits, model: Model) -> bool:
    """Whether it keeps to `max_depth` and `min_samples_leaf`. With `positive=`, a list's rates must still fall."""
    if limits.options is None:
        return True
    if isinstance(model, DecisionTree):
        depth = model.depth
    else:
        assert isinstance(model, RuleList)
        depth = max(map(len, model.bodies[limits.fixed :]))
        rates = [one.cases(model.schema) / one.covered for one in model.outcomes[limits.fixed :] if one.covered]
        if model.schema.positive is not None and (np.diff(rates) > TOLERANCE).any():
            return False
    rows = model.rows_answered()[limits.fixed :]
    enough_rows = rows[rows > 0].min() >= limits.options.smallest_leaf
    return bool(enough_rows and depth <= (limits.options.max_depth or depth))


def _best_cuts(model: Model, risks: Risks, table: Table, quota: Quota, limits: Limits) -> tuple[int, list[QuotaCut]]:
    """The outcome in which the quota runs out; and each column's best ways to cut its rows, the best first."""
    risk, rows, cases, _ = risks
    order = riskiest_first(risk)
    order = order[rows[order] > 0]
    counted = rows if quota.kind == "flag" else cases
    wanted, reached = quota.amount(counted.sum()), counted[order].cumsum()
    last = min(int(reached.searchsorted(wanted * (1 - SLACK))), len(order) - 1)
    place = int(order[last])
    left = wanted - reached[last] + counted[place]  # The rows that there is room for; or the cases still to catch.
    wasted = left if quota.kind == "flag" else rows[place] * (1 - left / cases[place])
    flagged = wanted if quota.kind == "flag" else rows[order[: last + 1]].sum()
    tolerated = tuning.CARD_WASTE if isinstance(model, PointsModel) else tuning.WASTE
    if place < limits.fixed or wasted <= tolerated * flagged:
        return place, []
    here = (model.locate(table.rows()) == place).nonzero()[0]
    weights = np.ones(len(here)) if table.weights is None else table.weights[here]
    figures = np.array([table.counts[here], weights, weights * (table.y[here] == model.schema.case)])
    options = limits.options
    if options and figures[0].sum() < (options.min_samples_split or 0):
        return place, []
    given_a_threshold = dict(options.threshold or ()) if options else {}
    columns = [number for number, column in enumerate(table.features) if column.name not in given_a_threshold]
    cuts = [cut for column in columns for cut in _column_cuts(table, column, here, figures, quota, left, limits)]
    rows_of, is_case = table.rows(), table.y == model.schema.case

    def holds_overall(cut: QuotaCut) -> bool:
        """A cut against the whole table's trend is likely chance: without this, 0.003 fewer cases are caught."""
        passes = cut.riskier.holds(rows_of[cut.riskier.column])
        return bool(is_case[passes].mean() > is_case.mean())

    sound = [cut for cut in cuts if cut.is_riskier and holds_overall(cut)]
    last_resort = [] if risks.fills(quota) else [cut for cut in cuts if cut not in sound]
    in_use = {condition.column for condition in model.conditions}

    def rank(cut: QuotaCut) -> tuple[bool, float]:
        """The best of many columns is mostly chance, if it rests on few cases. Then those in use come first."""
        return cut.cases < tuning.FEW_CASES and cut.riskier.column not in in_use, -round(cut.merit, 9)

    return place, sorted(sound, key=rank)[:TRIED] + sorted(last_resort, key=rank)[:TRIED]


def _column_cuts(
    table: Table, place: int, here: Array, figures: Array, quota: Quota, left: float, limits: Limits
) -> Iterator[QuotaCut]:
    """From each end of a column, or among a category's values, the part that best fills what is `left` of the quota.

    `figures` are the count of each row `here`, its weight, and its weight as a case. Missing values are never cut off.
    """
    column, size = table.features[place], int(table.sizes[place]) + 1
    by_code = np.array([np.bincount(table.codes[place, here], each, size) for each in figures])
    all_real, all_rows, all_cases = by_code.sum(axis=1)
    held = 1 + by_code[0, 1:].nonzero()[0]
    if column in limits.monotone:
        line_ups = [held[:: -limits.monotone[column]][:-1]]
    else:
        line_ups = [held[:-1], held[:0:-1]] if in_order(column) else [held[~rare_values(by_code[0])[held]]]
    for codes in line_ups if len(held) > 1 else ():
        real, rows, cases = by_code[:, codes].cumsum(axis=1) if in_order(column) else by_code[:, codes]
        flagged = rows if quota.by_weight else real
        allowed = flagged <= left * (1 + SLACK) if quota.kind == "flag" else cases >= left * (1 - SLACK)
        allowed &= np.minimum(real, all_real - real) >= (limits.options.smallest_pair if limits.options else 0)
        is_riskier = cases / rows > all_cases / all_rows + TOLERANCE
        merit = cases if quota.kind == "flag" else -flagged
        if allowed.any():
            best = np.lexsort((merit.round(9), is_riskier, allowed))[-1]
            riskier = codes[0 if in_order(column) else best : best + 1]
            sides = _sides(table, place, riskier, held, bool(by_code[0, MISSING]))
            yield QuotaCut(float(merit[best]), float(cases[best]), bool(is_riskier[best]), *sides)


def _sides(table: Table, place: int, riskier: Array, held: Array, has_missing: bool) -> tuple[Condition, Condition]:
    """The condition for these codes, and the one for the others that the rows hold."""
    column, others = table.features[place], np.setdiff1d(held, riskier)
    if not column.ordered:
        inside, outside = ([column.values[code - 1] for code in sorted(codes.tolist())] for codes in (riskier, others))
        return Among(column, tuple(inside)), Among(column, tuple(outside), has_missing)
    lower, upper = sorted((riskier, others), key=lambda codes: int(codes[0]))
    threshold = round_threshold(column, *table.numbers(place, np.array([lower.max(), upper.min()])))
    if lower is riskier:
        return Within(column, None, threshold), Within(column, threshold, None, has_missing)
    return Within(column, threshold, None), Within(column, None, threshold, has_missing)
