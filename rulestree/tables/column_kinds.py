"""`column_kinds`: what a learner takes each of a table's columns for."""

from __future__ import annotations

import re
from collections.abc import Hashable
from typing import Any

import pandas as pd

from ..core.keywords import LEARN_OPTIONS
from ..core.options import takes
from .cells import Frame
from .prepare import prepare


@takes(LEARN_OPTIONS)
def column_kinds(df: pd.DataFrame, target: Hashable, **options: Any) -> pd.DataFrame:
    """What `learn` takes each column for, with these options.

    Parameters
    ----------
    df, target
        As for `learn`.
    **options

    Returns
    -------
    DataFrame
        A row for each column: its `role` (target, predictor, set aside, counts, weights, groups or left out), its
        `kind` (category, number, date, time or duration), its `unit`, and a `note` with any reason or warning.

    Examples
    --------
    >>> from rulestree import column_kinds, read_table
    >>> df = read_table("Day,Rain,Play\\nD1,5 mm,no\\nD2,0 mm,yes\\nD3,8 mm,no")
    >>> column_kinds(df, "Play").to_numpy().tolist()[:2]
    [['set aside', '', '', 'It names each row.'], ['predictor', 'number', 'mm', '']]
    """
    table = prepare(df, target, options)
    used = {column.name: column for column in [*table.features, table.target]}
    reasons = dict(zip(table.set_aside, table.reasons))
    counts = table.counted_by if isinstance(table.counted_by, tuple) else [table.counted_by]
    roles = {table.grouped_by: "groups", table.weighted_by: "weights", **dict.fromkeys(counts, "counts")}
    roles |= dict.fromkeys(reasons, "set aside") | dict.fromkeys(used, "predictor") | {table.target.name: "target"}
    rows = []
    for name in Frame(df).labels:
        notes = [reasons[name].capitalize()] if name in reasons else []
        subject = re.compile(f"(?i:column|aside|target|with no) {re.escape(repr(name))}(?!\\d)")
        notes += filter(subject.search, table.notices)
        kind, unit = (used[name].kind, used[name].unit) if name in used else ("", "")
        rows.append([roles.get(name, "left out"), kind, unit, " ".join(f"{note}." for note in notes)])
    return pd.DataFrame(rows, Frame(df).df.columns.unique(), ["role", "kind", "unit", "note"])
