"""From a table to a short ordered rule list."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.options import HOMEWORK_ROWS, Options, settle
from ..data.cells import Rows
from ..data.columns import roundest
from ..data.conditions import Among, Condition, Within, merged
from ..data.table import Table
from ..model.counting import Positions, origin_of, outcomes, summarise
from ..model.recount import completed
from ..model.rules import Rule, RuleList
from .lists import Listing, Search, cost
from .pool import Pool
from .sample import Body, Sample

MOST_RULES = 1000  # Unless max_rules asks for more.


def induce(table: Table, asked: Mapping[str, Any], max_rules: int | None) -> RuleList:
    proposing = {"algorithm": "cart", "criterion": "sd" if table.target.ordered else "gain"}
    options = settle({**proposing, **asked}, table.task, table.total)
    bodies: list[Body] = []
    if table.features and max_rules != 0:
        sample = Sample(table)
        least_rows = options.smallest_leaf or (2 if table.total > HOMEWORK_ROWS else 0)  # One row is an anecdote.
        search = Search(sample, Pool(sample, options), least_rows)
        best = _best_list(search, max_rules)
        bodies = [search.bodies[rule] for rule in best.rules]
    return completed(_written(table, options, bodies), table)


def _best_list(search: Search, max_rules: int | None) -> Listing:
    sample, most = search.sample, max(MOST_RULES, max_rules or 0)
    best = empty = search.listing([])
    search.price = _price(sample, best, least_bits=1)
    for attempt in range(8):  # The price depends on the noise, and the noise is known only from a good list.
        best, earlier = search.improved(best, most), search.price
        search.price = _price(sample, best, least_bits=0.1)
        if attempt and search.price < 1.1 * earlier:
            break
    starts = [search.covering(most)]
    if sample.regression:
        starts.append(best)
    else:  # A list is often shortest if one of the commonest classes is left to the ELSE.
        commonest = np.argsort(-np.bincount(sample.y, sample.weights), kind="stable")[:2]
        starts += [search.covering(most, left_to_else) for left_to_else in commonest.tolist()]
    best = min((search.improved(start, most) for start in starts), key=cost)
    if max_rules is not None and len(best.rules) > max_rules:
        starts = [empty, search.shortened(best, max_rules), search.covering(max_rules)]
        best = min((search.improved(start, max_rules, swapping=True) for start in starts), key=cost)
    return best


def _price(sample: Sample, listing: Listing, least_bits: float) -> float:
    """The loss that one bit of rule must save: the noisier the table, the fewer bits each exception takes to list."""
    rows = sample.table.total
    if sample.regression:
        loss = float(sample.losses(listing.answers[listing.owner]).sum())
        return 2 * math.log(2) * (loss / rows + 1e-9)
    if rows <= HOMEWORK_ROWS:  # Homework: get every row right.
        return 0.01
    rate = (listing.cost + 1) / (rows + 2)  # The training errors flatter; with the price of the rules, less so.
    # Many different rules cover the same rows, so a rule pays only a share of its bits; and the more classes there
    # are, the less likely it is to look good by luck.
    share = 0.15 + 0.9 / sample.classes
    return share / max(least_bits, math.log2((1 - rate) / rate * max(1, sample.classes - 1)))


def _written(table: Table, options: Options, bodies: list[Body]) -> RuleList:
    """In the plainest words, with each rule's counts over the whole table."""
    origin = origin_of(table, f"Ordered rule list, {options.scorer.title}, {options.task}")
    rules = [Rule(tuple(_plainest(table, test) for test in merged(body)), origin.whole, origin) for body in bodies]
    closing, rows = Rule((), origin.whole, origin), table.rows()
    found = RuleList(origin, rules, [closing], ordered=True).locate(rows)
    counted = outcomes(
        table.target, summarise(table, Positions.everything(table)._replace(nodes=found), len(rules) + 1)
    )
    if rules and counted[-2].value == counted[-1].value:  # On all the rows, the last rule says no more than the ELSE.
        return _written(table, options, bodies[:-1])
    *rules, closing = [
        Rule(tuple(_without_idle_missing(test, rows, found == place) for test in rule.conditions), outcome, origin)
        for place, (rule, outcome) in enumerate(zip([*rules, closing], counted))
        if outcome.size
    ]
    return RuleList(origin, rules, [Rule((), closing.outcome, origin)], ordered=True)


def _without_idle_missing(condition: Condition, rows: Rows, answered: Array) -> Condition:
    """Leave out "or missing" if none of the rule's rows needs it."""
    negated = isinstance(condition, Among) and condition.negated
    if condition.missing and not negated and not rows[condition.column].missing[answered].any():
        return condition._replace(missing=False)
    return condition


def _plainest(table: Table, condition: Condition) -> Condition:
    """The same test on the training rows: with round thresholds, and naming the values left out if they are fewer."""
    column = condition.column
    if isinstance(condition, Within):
        place = table.columns.index(column)

        def rounded(bound: float | None) -> float | None:
            if bound is None or column.kind != "number":
                return bound
            code = table.last_code(place, bound)
            return roundest(*table.numbers(place, np.array([code, code + 1])))

        return condition._replace(low=rounded(condition.low), high=rounded(condition.high))
    inside = set(condition.values)
    others = tuple(value for value in column.values if value not in inside)
    if others and len(others) < len(inside):
        return Among(column, others, condition.missing or not column.has_missing, negated=True)
    return condition
