"""Why a node took its split, or became a leaf."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..arrays import TOLERANCE
from ..data.conditions import name_of, quoted
from ..learner.fit import SPLITTERS
from ..messages import counted, listed
from ..search.choose import GATE_MARGIN
from .formulas import HEADINGS
from .sheet import Sheet


def remarks(sheet: Sheet) -> Iterator[str]:
    """What the algorithm does here beyond comparing gains."""
    choice = sheet.place.choice
    yield from filter(None, [SPLITTERS[sheet.place.options.splitter].note, sheet.own_gain])
    if "known" in sheet.names:
        yield "Rows where a column is missing are left out of its branches, and its gain is scaled by the known share."
    charges = {
        "the thresholds that it had to choose from": choice.threshold_charge,
        "each branch beyond two": choice.value_charge,
    }
    if kinds := [kind for kind, charge in charges.items() if charge.any()]:
        yield f"A column is charged for {listed(kinds)}."
    if choice.average is not None and np.isfinite(choice.average[0]):
        average = sheet.board.number(choice.average[0])
        yield f"Only columns whose gain reaches the average, {average} (less {GATE_MARGIN}), compete on gain ratio."


def decision(sheet: Sheet) -> str:
    return " ".join(_why_leaf(sheet, sheet.place.stop) if sheet.place.stop else _why_split(sheet))


def _why_split(sheet: Sheet) -> Iterator[str]:
    place, name = sheet.place, sheet.names[-1]
    winner, *others = (sheet.splits[row] for row in place.tied)
    measure = HEADINGS[name] if name in ("sdr", "gini_reduction") else HEADINGS[name].lower()
    yield (
        f"{name_of(winner.column)} is chosen: it has the highest {measure}, {sheet.board.number(winner.figures[name])}."
    )
    if others:
        yield f"It ties with {listed([name_of(split.column) for split in others])}, and wins as the earlier column."
    if sheet.own_gain:
        return
    if winner.threshold is not None and sheet.compared(place.tied[0]) > 1:
        found = sheet.thresholds(place.tied[0])
        close = np.abs(found.figures[sheet.gain] - winner.figures[sheet.gain]) <= TOLERANCE * place.batch.unit[0]
        equals = [str(winner.column.show(found.cuts[i])) for i in (close & found.allowed).nonzero()[0]]
        if len(equals) > 1:
            yield f"The thresholds {listed(equals)} tie, and the lowest is taken."
    if winner.figures[sheet.gain] <= 0:
        yield "No column gains anything by itself, but two together may, so the search goes on."


def _why_leaf(sheet: Sheet, stop: str) -> Iterator[str]:
    origin, options, outcome = sheet.origin, sheet.place.options, sheet.place.outcome
    variation = outcome.sd / abs(float(outcome.value)) if stop == "min_cv" else 0
    reasons = {
        "pure": f"every row has the same {'value' if origin.regression else 'class'}",
        "max_depth": f"max_depth={options.max_depth} is reached",
        "too_few": f"a split needs {counted(options.smallest_split, 'row')}",
        "min_cv": f"SD / mean = {sheet.board.number(variation)} is below min_cv={options.min_cv}",
        "no_split": "no column is left that tells these rows apart",
        "too_small": "every split would leave a branch too small",
        "min_gain": f"no split reaches min_gain={options.min_gain}",
        "no_gain": "no column is left with a gain that counts",
    }
    answer = "a linear model" if sheet.own_gain and outcome.error else origin.answer(outcome)
    yield f"Leaf → {answer}: {reasons[stop]}."
    if len(equal := origin.commonest(outcome)) > 1:
        yield f"{listed(list(map(quoted, equal)))} tie, and the first in order is taken."
