"""An exercise that gives only counts, as a table of rows that has those counts."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.messages import amount, listed

GROUP = re.compile(r"([^\[\]]*)\[([^\[\]]*)\]")  # Weak [6+, 2-]
COUNT = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(.*?)\s*")
ARROW = re.compile(r"-+>|→|=>")
EXAMPLE = 'like [9, 5], {"Wind": [[6, 2], [3, 3]]} or "[9+,5-] -> [6+,2-] [3+,3-]"'
ONE_SPLIT, MOST_COUNTS = "Split", 10_000

Group = Sequence[float] | Mapping[Any, float]  # The classes' counts, in order or by name.
Splits = dict[Any, dict[Any, Group]]  # Each split's branches, by name.


def table_of(counts: Any, classes: Sequence[Any] | None, target: Any) -> tuple[pd.DataFrame, Array]:
    """The table, and each row's count. Only each column by itself is as stated, not columns together."""
    nodes, splits = _from_text(counts) if isinstance(counts, str) else _from_lists(counts)
    groups = [*nodes, *(group for branches in splits.values() for group in branches.values())]
    if not groups or sum(map(len, groups)) > MOST_COUNTS:
        raise ValueError(f"counts= takes from 1 to {MOST_COUNTS:,} numbers, {EXAMPLE}")
    if target in splits:
        raise ValueError(f"{target!r} names both a split and the target")
    named = list(dict.fromkeys(label for group in groups if isinstance(group, Mapping) for label in group))
    labels = list(classes) if classes is not None else named or [f"C{i + 1}" for i in range(len(groups[0]))]
    if len(set(labels)) < len(labels) or len(named) > len(labels):
        raise ValueError(f"classes= must give each class a name of its own, not {labels}")
    order = labels if set(named) <= set(labels) else named
    tables = {name: np.array([_row(one, order) for one in branches.values()]) for name, branches in splits.items()}
    totals = [("the node is", _row(group, order)) for group in nodes]
    for name, table in tables.items():
        totals.append((f"the branches{'' if name == ONE_SPLIT else f' of {name}'} add up to", table.sum(axis=0)))
    total = _agreed(totals, labels)

    # Each class's rows are laid in a line, and each column cuts that line into its branches.
    codes: dict[Any, list[int]] = {name: [] for name in (*splits, target)}
    sizes: list[float] = []
    for c in range(len(labels)):
        ends = {name: table[:, c].cumsum().round(9) for name, table in tables.items()}
        cuts = np.unique(np.concatenate([[0, round(total[c], 9)], *ends.values()]))
        sizes += np.diff(cuts).tolist()
        codes[target] += [c] * (len(cuts) - 1)
        for name in splits:
            codes[name] += ends[name].searchsorted(cuts[:-1], side="right").tolist()
    values = {name: list(branches) for name, branches in splits.items()} | {target: labels}
    df = pd.DataFrame({name: pd.Categorical.from_codes(codes[name], pd.Index(values[name])) for name in codes})
    scale = 100 if total.sum() < 1 + 1e-9 and max(sizes) < 1 else 1  # Shares are written as so many in a hundred.
    return df, scale * np.array(sizes)


def _agreed(totals: Sequence[tuple[str, Array]], labels: Sequence[Any]) -> Array:
    """The node's counts, if all these totals say the same. Each comes with the words that introduce it."""
    node = totals[0][1]
    said = [f"{what} [{', '.join(f'{amount(n)} {c}' for n, c in zip(one, labels))}]" for what, one in totals]
    for words, (_, total) in zip(said, totals):
        if not np.allclose(total, node):
            raise ValueError(f"The counts disagree: {said[0]}, but {words}. Count them again")
    if not node.any():
        raise ValueError("The counts are all zero")
    return node


def _row(group: Group, labels: list[Any]) -> Array:
    row = [group.get(label, 0) for label in labels] if isinstance(group, Mapping) else list(group)
    if len(row) != len(labels):
        raise ValueError(f"{row} needs a count for each of the classes, {listed(list(map(str, labels)))}")
    if not all(isinstance(count, numbers.Real) and 0 <= float(count) < math.inf for count in row):
        raise ValueError(f"Counts must be numbers, zero or more, not {row}")
    return np.array(row, dtype=float)


def _members(given: Any) -> dict[Any, Any]:
    """By name; or numbered from 1."""
    if isinstance(given, pd.DataFrame):
        return {name: dict(row) for name, row in given.iterrows()}
    if isinstance(given, Mapping | pd.Series):
        return dict(given)
    if isinstance(given, str) or not pd.api.types.is_list_like(given):
        raise TypeError(f"With no table, counts= takes class counts, {EXAMPLE}; not {given!r}")
    return dict(enumerate(given, start=1))


def _group(given: Any) -> Group:
    members = _members(given)
    return members if isinstance(given, Mapping | pd.Series) else list(members.values())


def _from_lists(counts: Any) -> tuple[list[Group], Splits]:
    """The node's counts, and the splits'. One level of nesting is a node, two are a split, and three are several."""
    members = _members(counts)
    if not any(map(pd.api.types.is_list_like, members.values())):
        return [_group(counts)] if members else [], {}
    nested = any(pd.api.types.is_list_like(inner) for one in members.values() for inner in _members(one).values())
    splits = members if nested else {ONE_SPLIT: members}
    return [], {name: {key: _group(group) for key, group in _members(one).items()} for name, one in splits.items()}


def _from_text(text: str) -> tuple[list[Group], Splits]:
    """`[9+,5-] -> Weak [6+,2-] Strong [3+,3-]`. A split may start with `Wind:`, and `;` comes before the next."""
    nodes, splits = list[Group](), Splits()
    parts = [part for part in re.split("[;\n]", text.replace("−", "-")) if part.strip()]
    for number, part in enumerate(parts, start=1):
        name = re.search(r"([^\[\]:>→]+):", part)
        *before, after = (_groups(side, text) for side in ARROW.split(part.replace(name[0], "", 1) if name else part))
        if len(before) > 1 or any(len(side) > 1 for side in before):
            raise ValueError(f"Write one node before the arrow, and its branches after it: counts {EXAMPLE}")
        nodes += [group for side in before for group in side.values()]
        if not before and len(after) == 1:
            nodes += after.values()
        elif after:
            splits[name[1].strip() if name else ONE_SPLIT if len(parts) == 1 else f"{ONE_SPLIT} {number}"] = after
    return nodes, splits


def _groups(side: str, text: str) -> dict[Any, Group]:
    groups: dict[Any, Group] = {}
    for number, (name, inside) in enumerate(GROUP.findall(side), start=1):
        items = inside.split(",") if "," in inside else re.split(r"\s+(?=\d)", inside.strip())
        found = [COUNT.fullmatch(item) for item in items]
        pairs = [(item[2], float(item[1])) for item in found if item]
        labels = {label for label, _ in pairs}
        if len(pairs) < len(found) or (labels != {""} and ("" in labels or len(labels) < len(pairs))):
            raise ValueError(f"[{inside}] is not a count for each class; write counts {EXAMPLE}")
        groups[name.strip(" ,=") or number] = [count for _, count in pairs] if labels == {""} else dict(pairs)
    if GROUP.sub("", side).strip() or len(groups) < side.count("["):
        raise ValueError(f"{text!r} cannot be read as counts; write them {EXAMPLE}")
    return groups
