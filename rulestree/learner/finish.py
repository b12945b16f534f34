"""From a draft in the table's codes to a model in the user's values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ..arrays import compact, first_best
from ..data.columns import MISSING, Column
from ..data.conditions import Among, Condition, Within, with_neighbours
from ..data.table import Table
from ..model.answers import answers
from ..model.nodes import Model, Node
from ..model.outcomes import Origin
from ..model.summary import Flow, outcomes, sizes, summarise
from ..options import Options
from ..search.candidates import HIGH, LOW
from .draft import LEAF, Draft


def origin_of(table: Table, options: Options) -> Origin:
    whole = outcomes(table, summarise(table, Flow.everything(table), 1))[0]
    features = tuple(Column(column.name, column.kind) for column in table.features)
    return Origin(table.target, whole, options, features, table.set_aside, table.weighted_by)


def value_condition(table: Table, column: int, codes: Sequence[int]) -> Among:
    values = tuple([table.value(column, code) for code in codes if code != MISSING])
    return Among(table.columns[column], values, len(values) < len(codes))


def threshold_condition(column: Column, threshold: float | None, branch: int, gap: int) -> Condition:
    """Without a threshold, the cut is between the missing values and all the others."""
    if branch == MISSING or (branch == LOW and threshold is None):
        return Among(column, missing=True)
    return (
        Within(column, None, threshold, gap == LOW) if branch == LOW else Within(column, threshold, None, gap == HIGH)
    )


def finish(tree: Draft) -> tuple[Model, list[int]]:
    """The model, and for each of its nodes the draft's."""
    table, size = tree.table, sizes(tree.table, tree.summaries[: tree.size])
    used = (size[tree.slot_child] * tree.slot_child > 0).nonzero()[0]  # Split by split; missing values come last.
    used = used[np.lexsort((tree.slot_branch[used], tree.slot_branch[used] == MISSING, tree.slot_split[used]))]
    starts = tree.slot_split[used].searchsorted(np.arange(tree.size + 1)).tolist()
    split_of, column_of, by_value, gap, tied = (
        array[: tree.size].tolist() for array in (tree.split, tree.column, tree.by_value, tree.gap, tree.ties)
    )
    slots = list(zip(tree.slot_child[used].tolist(), tree.slot_branch[used].tolist()))
    families: dict[int, dict[int, tuple[int, ...]]] = {}  # For each split that is left: its children's branches.
    order = [0]
    for node in order:
        if (split := split_of[node]) != LEAF:
            family = families[split] = {}
            for child, branch in slots[starts[split] : starts[split + 1]]:
                family[child] = (*family.get(child, ()), branch)
            order += family
    thresholds, among = tree.thresholds(np.array(list(families), dtype=np.intp)), cache(partial(value_condition, table))

    nodes, first_child = [], 1
    paths: dict[int, tuple[Condition, ...]] = {}  # The tests of ordered levels on the way to each node.
    for node, outcome in zip(order, outcomes(table, tree.summaries[order])):
        if (split := split_of[node]) == LEAF:
            nodes.append(Node(outcome))
            continue
        family, column = families[split], column_of[split]
        conditions: list[Condition] = [
            among(column, branches)
            if by_value[split]
            else threshold_condition(table.columns[column], thresholds.get(split), branches[0], gap[split])
            for branches in family.values()
        ]
        if table.columns[column].holds == "levels":
            conditions = with_neighbours(conditions, paths.get(node, ()))
            paths.update((child, (*paths.get(node, ()), test)) for child, test in zip(family, conditions))
        elif node in paths:
            paths.update(dict.fromkeys(family, paths[node]))
        if tree.options.missing == "fractional":
            heaviest = int(first_best(size[list(family)] / size[node]))
            conditions[heaviest] = conditions[heaviest]._replace(missing=True, tacit=True)
        rival = table.columns[tree.tied_with[split]].name if tied[split] else None
        nodes.append(Node(outcome, tuple(conditions), first_child, rival, tied[split]))
        first_child += len(family)
    model = Model(origin_of(table, tree.options), nodes)
    return recounted(model, table) if tree.options.missing == "fractional" and table.gaps.any() else model, order


def recounted(model: Model, table: Table) -> Model:
    """With each leaf's rows and errors measured by predicting the training table."""
    rows, origin = table.rows(), model.origin
    found = model.locate(rows)
    predicted = answers(origin, model.outcomes, found, rows)
    weights = np.ones(rows.size) if table.weights is None else table.weights
    losses = (predicted - table.y) ** 2 if origin.regression else predicted != table.y
    covered, error = (np.bincount(found, amounts, len(model.nodes)).tolist() for amounts in (weights, weights * losses))
    confusion: dict[int, list[tuple[int, int, float]]] = {}
    if not origin.regression:
        shape = (len(model.nodes), len(origin.target.values), len(origin.target.values))
        cells, place = compact(np.ravel_multi_index((found, table.y, predicted), shape), math.prod(shape))
        for node, actual, answer, count in zip(
            *(part.tolist() for part in (*np.unravel_index(cells, shape), np.bincount(place, weights)))
        ):
            confusion.setdefault(node, []).append((actual, answer, count))
    measured = [
        outcome._replace(covered=covered[i], error=error[i], confusion=tuple(confusion.get(i, ())))
        for i, outcome in enumerate(model.outcomes)
    ]
    return replace(
        model,
        nodes=[node if node.conditions else node._replace(outcome=new) for node, new in zip(model.nodes, measured)],
    )
