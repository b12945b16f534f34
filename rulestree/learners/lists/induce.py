"""From a table to a short ordered rule list."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.arrays import TOLERANCE, Array, scrambled, starts_of
from ...core.messages import progress, warn
from ...core.options import Options, limits_in
from ...models.counting import count_and_label, schema_of
from ...models.decision_tree import DecisionTree
from ...models.outcomes import Schema
from ...models.rule_list import Rule, RuleList
from ...tables.columns import Column
from ...tables.conditions import Among, Condition, Within, merged
from ...tables.table import Table
from ...tables.weighting import with_even_weights
from .. import tuning
from ..bins import bins_of, directions
from ..trees.draft import finish
from ..trees.grow import grow, options_for, search
from ..trees.pruning import beats_chance, prune
from .description import NO_ROWS, ClassCode, RegressionCode
from .rules import RuleSpace, ScoredList
from .search import ROUNDS, LocalSearch

MOST_ROWS = 30_000  # Of a larger table, the search sees a sample. The final counts are always of every row.
RARE_ROWS = 3_000  # The sample has at least this many of each class, or all that there are.
MOST_CLASSES = 300
NODES_PER_RULE = 4  # Of a large tree, the search takes up only the largest nodes: so many for each rule of a long list.
FEW_LISTED = 2  # So many values are listed even if fewer are left out: a reader wants the causes.


def induce(table: Table, asked: Mapping[str, Any], max_rules: int | None, given: Sequence[Rule] = ()) -> RuleList:
    """The best list found. The `given` rules stay on top, as they are, and the search is on the rows they leave."""
    options = options_for(table, {**asked, "algorithm": "mdl"})
    monotone = directions(table, asked.get("monotone", {}))
    if monotone and table.positive is None:
        if len(table.target.values) != 2:
            raise ValueError("monotone= is about the rate of one class: name it in positive=")
        table.positive = table.case
    if len(table.target.values) > MOST_CLASSES:
        raise ValueError(f"A rule list takes up to {MOST_CLASSES} classes. For more, call learn(...).rules()")
    room = None if max_rules is None else max_rules - len(given)
    if room and room < 0:
        raise ValueError(f"start_with= has {len(given)} rules, which is more than max_rules={max_rules}")

    exact = table.is_homework
    schema = schema_of(table, f"Ordered rule list, {options.scorer.title}")
    schema = replace(schema, smoothing=0.0 if exact else options.preset.smoothing, limits=limits_in(asked, max_rules))
    only_given = _model(schema, given, [])
    rows = (only_given.locate(table.rows()) == len(given)).nonzero()[0]
    if not (table.features and room != 0 and len(rows) and options.max_depth != 0 and np.ptp(table.y[rows])):
        return count_and_label(only_given, table, len(given))

    sample = _sample(with_even_weights(table), rows, schema)
    least_rows = options.smallest_leaf * sample.total / table.counts[rows].sum()
    best = _best_list(sample, replace(options, min_samples_leaf=least_rows), monotone, exact, room)
    return _with_counts(best, table, schema, given, options.smallest_leaf)


def _sample(table: Table, rows: Array, schema: Schema) -> Table:
    """The distinct ones of these rows, each with the weight of all its repeats, in a fixed, shuffled order.

    Classes are numbered from the commonest, and a class of interest is 1. So the search cannot tell how the rows were
    sorted, whether repeats were written as counts, or what the classes are called.
    """
    if schema.regression:
        y, labels = table.y, np.unique(table.y, return_inverse=True)[1]
    elif schema.of_interest is None:
        y = labels = np.argsort(schema.class_order).take(table.y)
    else:
        y = labels = (table.y == schema.case).astype(np.intp)
    _, first, repeat_of = np.unique(scrambled(labels, *table.codes)[rows], return_index=True, return_inverse=True)
    counts = np.bincount(repeat_of, table.counts[rows])
    weights = counts if table.weights is None else np.bincount(repeat_of, table.weights[rows])
    kept = _drawn(np.zeros(len(first), dtype=np.intp) if schema.regression else y[rows[first]])
    sample = table.part(rows[first[kept]], None if (weights == 1).all() else weights[kept], range(len(table.features)))
    sample.y = y[rows[first[kept]]]
    sample.importance = None if table.importance is None else weights[kept] / counts[kept]
    return sample


def _drawn(classes: Array) -> Array:
    """The places of the first rows of each class: its share of MOST_ROWS, or more if it is rare."""
    sizes, order = np.bincount(classes), classes.argsort(kind="stable")
    quota = np.maximum(sizes * MOST_ROWS // len(classes), min(RARE_ROWS, MOST_ROWS // len(sizes)))
    rank = np.arange(len(classes)) - starts_of(sizes).repeat(sizes)
    return np.sort(order[rank < quota.repeat(sizes)])


def _best_list(
    sample: Table, options: Options, monotone: Mapping[Column, int], exact: bool, max_rules: int | None
) -> ScoredList:
    """The list of fewest bits. Of two classes, the rate falls: if none was named, unless that clearly fits worse."""
    tree = _first_tree(sample, options, exact)
    fits_every_row = exact and not sample.target.ordered
    weights = sample.efficiency * (sample.counts if sample.weights is None else sample.weights)
    least_rows = sample.efficiency * (options.smallest_leaf or (0 if fits_every_row else 2))  # One row is an anecdote.
    code = (RegressionCode if sample.target.ordered else ClassCode)(sample, weights, tree, least_rows - NO_ROWS, exact)
    falling = []
    if isinstance(code, ClassCode) and code.classes == 2 and (sample.positive is not None or not exact):
        falling.append(np.zeros(2))
        if sample.positive is not None and not exact:  # The probabilities must fall too.
            falling.append(options.preset.smoothing * code.expected)

    long_list = max(tuning.LONG_LIST, tuning.RULES_PER_CLASS * len(sample.target.values), max_rules or 0)
    largest = np.argsort([-node.outcome.size for node in tree.nodes], kind="stable").tolist()
    nodes = {index: tree.nodes[index] for index in sorted(largest[: None if exact else NODES_PER_RULE * long_list])}
    bins = bins_of(sample, weights, [test for node in nodes.values() for test in node.conditions])
    space = RuleSpace(sample, bins, options.max_depth or math.inf, monotone, code.further_bits)
    empty = ScoredList(code, space, falling)
    with progress("Searching for rules", steps=ROUNDS) as advance:
        searching = LocalSearch(empty, nodes, max_rules or math.inf, long_list, advance)
        best = searching.exact() if fits_every_row else searching.improved(empty)
        if falling and sample.positive is None:
            best = searching.best_unconstrained(best)
    if max_rules is None and not fits_every_row and len(best.rules) >= long_list:
        warn("The search stopped where each further rule explains little. For a longer list, pass a high max_rules=")
    tree_beats_chance = len(tree.nodes) > 1 and not monotone
    saved = code.bits(empty.sums, penalised=False).sum() - code.bits(best.sums, penalised=False).sum()
    is_real = exact or tree_beats_chance or beats_chance(saved, best.price / tuning.NAMING_SHARE, sample.target.ordered)
    return searching.tidied(best, exact) if is_real else empty


def _first_tree(sample: Table, options: Options, exact: bool) -> DecisionTree:
    """The tree whose paths are the first candidate rules, and whose errors say how noisy the table is."""
    unlimited = replace(options, algorithm="cart" if exact else "mdl", max_depth=None, min_samples_leaf=None)
    draft = grow(sample, unlimited, search)
    if not exact:
        prune(draft)
    return finish(draft)[0]


def _with_counts(best: ScoredList, table: Table, schema: Schema, given: Sequence[Rule], least_rows: float) -> RuleList:
    """The list with the whole table's counts.

    The search saw a sample, or evened-out weights. So a rule may now be too small, or out of order: then it is dropped.
    """
    bodies = [merged(best.space.literals[one].condition for one in body) for body in best.rules]
    while True:
        found = _model(schema, given, bodies).locate(table.rows()) - len(given)
        plain = [[_plainest(test, table, found == place) for test in body] for place, body in enumerate(bodies)]
        model = count_and_label(_model(schema, given, plain), table, len(given))
        to_drop = _rules_to_drop(model, len(given), bool(best.falling), least_rows)
        if not bodies or not len(to_drop):
            return model
        del bodies[min(to_drop[0], len(bodies) - 1)]  # If the ELSE is at fault, it takes in the last rule.


def _model(schema: Schema, given: Sequence[Rule], bodies: Sequence[Sequence[Condition]]) -> RuleList:
    """The list, before its rows are counted."""
    rules = [*given, *(Rule(tuple(body), schema.whole, schema) for body in bodies)]
    return RuleList(schema, rules, [Rule((), schema.whole, schema)], ordered=True)


def _rules_to_drop(model: RuleList, given: int, falls: bool, least_rows: float) -> Array:
    """Among the searched rules and the ELSE: those that are too small, or else the smaller of two out of order."""
    schema, steps = model.schema, model.outcomes[given:]
    rows = np.array([step.size if step.rows is None else step.rows for step in steps])
    too_small = np.flatnonzero(rows < max(least_rows - NO_ROWS, NO_ROWS))
    if len(too_small) or not falls:
        return too_small
    rates = [[step.counts[schema.case] / step.size for step in steps]]
    if schema.positive is not None and schema.smoothing:
        rates.append([step.shares[schema.case] for step in steps])
    rises = np.flatnonzero((np.diff(rates) > TOLERANCE).any(axis=0))
    return np.asarray(rises + (rows[rises + 1] <= rows[rises]))


def _plainest(test: Condition, table: Table, answered: Array) -> Condition:
    """The same test on the rule's rows: by the values left out if they are fewer, and with no needless "or missing"."""
    column = test.column
    needs_missing = test.missing and not table.codes[table.features.index(column)][answered].all()
    if isinstance(test, Within) or column.ordered:
        return test._replace(missing=needs_missing)
    inside = set(test.passing())
    others = tuple(value for value in column.values if value not in inside)
    if others and len(inside) <= max(len(others), FEW_LISTED):
        return Among(column, test.passing(), needs_missing)
    return Among(column, others, test.missing or not column.has_missing, negated=True)
