"""From a draft in the table's codes to a model in the user's values."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..arrays import compact, first_best
from ..data.columns import MISSING, Column
from ..data.conditions import Among, Condition, Within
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


def value_condition(table: Table, column: int, codes: list[int]) -> Among:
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
    table, size = tree.table, sizes(tree.table, tree.summaries).tolist()
    split_of, column_of, by_value, gap = (a.tolist() for a in (tree.split, tree.column, tree.by_value, tree.gap))
    families: dict[int, dict[int, list[int]]] = {}  # Split -> child -> its branches; missing values come last.
    for (split, branch), child in tree.children.items():
        if size[child] > 0:
            families.setdefault(split, {}).setdefault(child, []).append(branch)

    order, shapes = [0], []
    for node in order:
        split = split_of[node]
        if split == LEAF:
            shapes.append(((), 0, None, 0))
            continue
        family = sorted(
            families[split].items(), key=lambda item: (item[1][-1] and min(filter(None, item[1]))) or np.inf
        )
        column = column_of[split]
        conditions: list[Condition] = [
            value_condition(table, column, sorted(branches))
            if by_value[split]
            else threshold_condition(table.columns[column], tree.thresholds.get(split), branches[0], gap[split])
            for _, branches in family
        ]
        if tree.options.missing == "fractional":
            heaviest = int(first_best(np.array([size[child] for child, _ in family]) / size[node]))
            conditions[heaviest] = conditions[heaviest]._replace(missing=True, tacit=True)
        ties = int(tree.ties[split])
        shapes.append(
            (tuple(conditions), len(order), table.columns[tree.tied_with[split]].name if ties else None, ties)
        )
        order += [child for child, _ in family]
    nodes = [Node(outcome, *shape) for outcome, shape in zip(outcomes(table, tree.summaries[order]), shapes)]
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
