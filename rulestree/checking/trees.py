"""Judging a student's whole tree: the first node that departs from the algorithm."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..arrays import TOLERANCE
from ..data.conditions import Condition, Within, name_of, quoted
from ..learner.fit import fit
from ..messages import counted, fixed, listed, suggest
from ..model.nested import condition_for, root_of, to_nested, unfold
from ..model.nodes import Model
from ..working.decision import decision
from ..working.formulas import HEADINGS
from ..working.node import Place, Split
from ..working.sheet import Sheet
from .claims import Given
from .findings import Finding


class Departure(Exception):
    """(what the algorithm has here, why, the cause)"""


def judge_tree(start: Place, nested: Any) -> Finding:
    flat, options = unfold(root_of(nested)), start.options
    learned = fit(
        start.table.part(start.rows, start.weights, range(len(start.table.features))) if start.path else start.table,
        options,
    )
    same = flat == unfold(root_of(to_nested(learned)))
    # Where the algorithm prunes, a node's own rows do not tell what it becomes: follow the learned tree alongside.
    stack: list[tuple[int, Place, int | None]] = (
        [] if same else [(0, start, 0 if options.prune or options.preset.release8 else None)]
    )
    remarks: list[str] = []
    while stack:
        index, place, twin = stack.pop()
        name, branches = flat[index]
        try:
            if branches is None:
                remarks += _leaf(place, name, learned, twin)
                continue
            below, twins, accepted = _split(place, name, list(branches), learned, twin)
        except Departure as departure:
            exact, why, cause = departure.args
            where = f"Under {place.title}" if place.path else "At the root"
            return Finding(
                "tree", name if branches else None, place.title, name, exact, "wrong", cause, f"Tree: {where}, {why}"
            )
        remarks += accepted
        stack += [
            (child, rows, other) for child, rows, other in zip(branches.values(), below, twins) if len(rows.rows)
        ][::-1]
    accepted_text = f" Accepted: {listed(list(dict.fromkeys(remarks)), 6)}." if remarks else ""
    return Finding(
        "tree",
        None,
        None,
        None,
        None,
        "right",
        None,
        f"Tree: every node is what {options.preset.title} gives.{accepted_text}",
    )


def _leaf(place: Place, label: Any, learned: Model, twin: int | None) -> list[str]:
    origin, outcome = place.origin, place.outcome
    if twin is not None and learned.nodes[twin].conditions:
        column = learned.nodes[twin].conditions[0].column
        raise Departure(
            column.name, f"you stop, but the algorithm splits on {name_of(column)}, and pruning keeps that.", "unknown"
        )
    if twin is None and place.tied and not place.options.prune:
        raise Departure(
            place.winners[0],
            f"you stop, but these rows ({origin.makeup(outcome)}) can be split. {decision(Sheet(place))}",
            "unknown",
        )
    if origin.regression:
        given = Given.of(label)  # A mean is often written with fewer than two decimals.
        if (
            given._replace(decimals=min(12, len(given.text.partition(".")[2].rstrip("0")))).units_from(
                float(outcome.value)
            )
            <= 1
        ):
            return []
        raise Departure(
            outcome.value, f"your leaf says {label}, but the mean of its rows is {origin.answer(outcome)}.", "unknown"
        )
    best = origin.commonest(outcome)
    matches = [value for value in best if value == label or str(value).casefold() == str(label).strip().casefold()]
    if not matches:
        raise Departure(
            outcome.value, f"your leaf says {quoted(label)}, but its rows are {origin.makeup(outcome)}.", "unknown"
        )
    return [f"{quoted(label)} under {place.title}, where the classes tie"] * (matches[0] != outcome.value)


def _split(
    place: Place, name: Hashable, keys: list[Any], learned: Model, twin: int | None
) -> tuple[list[Place], list[int | None], list[str]]:
    """The rows down each of the student's branches, the learned tree's node for each, and what was let pass."""
    columns = {column.name: number for number, column in enumerate(place.table.features)}
    node = None if twin is None else learned.nodes[twin]
    tied, names = [place.splits[row] for row in place.tied], place.winners
    if node is None:
        expected = names[0] if names else None
    else:
        expected = node.conditions[0].column.name if node.conditions else None
    if name not in columns:
        why = (
            "only names the rows, and is set aside"
            if name in place.table.set_aside
            else f"is not one of the columns; {suggest(name, columns)}"
        )
        raise Departure(expected, f"you split on {quoted(name)}, which {why}", "unknown")
    if expected is None:
        why = decision(Sheet(place)) if place.stop else "Pruning takes the split here away."
        raise Departure(None, f"you split on {quoted(name)}, but the algorithm stops. {why}", "unknown")
    if name != expected and not (name in names and expected in names):
        sheet = Sheet(place)
        score, figure = sheet.names[-1], sheet.splits.get(columns[name])
        theirs = f" ({HEADINGS[score].lower()} {fixed(figure.figures[score], 3)})" if figure else ""
        why = decision(sheet) if expected in names else f"Pruning raises a split on {quoted(expected)} to this place."
        raise Departure(expected, f"you split on {quoted(name)}{theirs}. {why}", "other_column")

    column = place.table.columns[columns[name]]
    try:
        conditions = [condition_for(column, key) for key in keys]
    except ValueError as error:
        raise Departure(expected, f"a branch of {quoted(name)} cannot be read: {error}", "unknown") from None
    wanted = list(node.conditions) if node and name == expected else tied[names.index(name)].conditions
    below, right = [place.child(c) for c in conditions], [place.child(c) for c in wanted]
    matches = [next((i for i, one in enumerate(right) if np.array_equal(one.rows, rows.rows)), None) for rows in below]
    remarks = [
        f"{quoted(name)} {'under ' + place.title if place.path else 'at the root'}, which ties with {quoted(expected)}"
    ] * (name != expected)
    remarks += [f"the empty branch {c}" for c, rows in zip(conditions, below) if not len(rows.rows)]
    if all(match is not None or not len(rows.rows) for match, rows in zip(matches, below)):
        for number, condition in enumerate(wanted):
            if number not in matches:
                raise Departure(
                    expected,
                    f"there is no branch for {condition}, which has {counted(right[number].outcome.size, 'row')}.",
                    "unknown",
                )
        first = next(i for i, match in enumerate(matches) if match is not None)
        if isinstance(conditions[first], Within) and str(conditions[first]) != str(right[matches[first] or 0].path[-1]):
            remarks.append(
                f"{conditions[first]}, which separates the same rows as {right[matches[first] or 0].path[-1]}"
            )
        return (
            below,
            [
                node.first_child + match if node and name == expected and match is not None else None
                for match in matches
            ],
            remarks,
        )
    if name in names and _ties(place, columns[name], conditions, tied[names.index(name)]):
        return below, [None] * len(below), [*remarks, f"{conditions[0]}, which ties with {wanted[0]}"]
    if not column.ordered:
        unknown = [key for key, rows in zip(keys, below) if not len(rows.rows)]
        raise Departure(
            expected,
            f"{quoted(name)} is right, but its branches are {'; '.join(map(str, wanted[:12]))}"
            + f", not {unknown}" * bool(unknown)
            + ".",
            "unknown",
        )
    raise Departure(
        expected,
        f"{quoted(name)} is right, but the best threshold is {wanted[0]}, not {conditions[0]}.",
        "other_threshold",
    )


def _ties(place: Place, column: int, conditions: list[Condition], best: Split) -> bool:
    """Whether other branches, as many as the best split's and holding every row once, score the same."""
    cells = place.table.rows()[place.table.columns[column]].take(place.rows)
    holds = np.array([condition.holds(cells) for condition in conditions])
    if (
        len(conditions) != len(best.conditions)
        or holds.sum(axis=0).max() > 1
        or not (holds.any(axis=0) | cells.missing).all()
    ):
        return False
    gain = place.options.scorer.figures[2]
    figures = place.split(column, (holds.argmax(axis=0) + 1) * holds.any(axis=0)).figures
    return bool(figures[gain] >= best.figures[gain] - TOLERANCE * place.batch.unit[0])
