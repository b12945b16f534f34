"""From the text of a rule list, and perhaps a table, to a model with its counts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.messages import announce, warn
from ..data.cells import Frame, kind_of
from ..data.columns import Column
from ..data.prepare import prepare
from ..data.table import Table
from ..model.counting import origin_of
from ..model.outcomes import Origin
from ..model.recount import Tally, recounted
from ..model.rules import Rule, RuleList
from .grammar import Written, parse
from .source import Stated, at_line, bound, implied_columns, is_amount, named, spellings


def from_source(text: str, df: Any, options: Mapping[str, Any]) -> RuleList:
    written = parse(text)
    if written[-1].tests:
        raise ValueError(f"Line {written[-1].line}: the rules must end in an ELSE, to answer the rows that fit none")
    if df is not None:
        return _counted(written, Frame(df), options)
    for name in options.keys() - {"task"}:
        raise ValueError(f"{name}= is about a table, and none was given")
    task = options.get("task", "auto")
    columns, target = implied_columns(
        written, task == "regression" or (task == "auto" and any(map(is_amount, written)))
    )
    stated = bound(written, columns, target)
    return _listed(stated, Origin(target, stated[-1].answer._replace(formula=None), "", None, tuple(columns)))


def _listed(stated: list[Stated], origin: Origin) -> RuleList:
    *rules, closing = (Rule(conditions, answer, origin, reason=reason) for conditions, answer, reason in stated)
    return RuleList(origin, rules, [closing], ordered=True)


def _counted(written: list[Written], frame: Frame, options: Mapping[str, Any]) -> RuleList:
    with at_line(written[0].line):
        target = named(written[0].target, frame.labels)
    mentioned = spellings(written)
    asked = {**options, "features": [name for name in frame.labels if str(name) in mentioned and name != target]}
    if asked.get("task", "auto") == "auto" and kind_of(frame[target]) == "number" and any(map(is_amount, written)):
        asked["task"] = "regression"
    table = prepare(frame.df, target, asked, grouped=True)
    announce(table.notices)
    others = [Column(name, "category") for name in frame.labels if name != target]  # Only to be suggested.
    model = _listed(bound(written, others + table.features, table.target), origin_of(table, ""))
    model = recounted(model, Tally.of(model, table.rows(), table.y, table.weights))
    _point_out_idle(model, written, table)
    return model


def _point_out_idle(model: RuleList, written: list[Written], table: Table) -> None:
    rows = table.rows()
    for rule, (line, *_) in zip(model.rules, written):
        if not rule.outcome.size:
            fits = np.all([condition.holds(rows[condition.column]) for condition in rule.conditions], axis=0)
            why = "the rules above it take every row that it fits" if fits.any() else "none fits it"
            warn(f"Line {line}: no row of the table reaches this rule, because {why}")
