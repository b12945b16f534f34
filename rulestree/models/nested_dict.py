"""The nested dict of the tutorials: written from a model, and read back into one."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import pandas as pd

from ..tables.columns import Column, in_order, plain, plain_name
from ..tables.conditions import Among, Condition, Within, group_in, key_for
from .condition_text import condition_of, is_missing, parse_key, threshold_column
from .decision_tree import DecisionTree, Node
from .outcomes import Outcome, Schema

MOST_ENTRIES = 100_000  # Beyond this, values that share a branch share a key too.
MOST_NODES = 2_000_000

Flat = list[tuple[Any, dict[Any, int] | None]]  # Each node: (column, each key's place in the list) or (label, None).


def to_nested(model: DecisionTree) -> dict[Any, Any]:
    """The tree as plain dicts. They are built from the leaves up, so no depth is too deep."""
    built: list[Any] = [None] * len(model.nodes)
    each_value = _has_a_key_for_each_value(model)
    for index in reversed(range(len(built))):
        node = model.nodes[index]
        if not node.conditions:
            built[index] = model.schema.answer(node.outcome) if node.outcome.formula else node.outcome.value
            continue
        column, branches = node.conditions[0].column, dict[Any, Any]()
        for condition, child in zip(node.conditions, node.children):
            first, *others = _each_key(condition) if each_value else [condition.key()]
            branches[first] = subtree = built[child]
            for key in others:  # Each value gets a copy, so that editing one leaves the others.
                branches[key] = unshared(dict(subtree)) if isinstance(subtree, dict) else subtree
        if len(branches) > len(node.conditions):
            branches = {key: branches[key] for key in sorted(branches, key=lambda key: column.codes.get(key, math.inf))}
        built[index] = {column.name: branches}
    return dict(built[0]) if model.nodes[0].conditions else {model.schema.target.name: built[0]}


def inner_dicts(nested: dict[Any, Any]) -> list[dict[Any, Any]]:
    """Every dict inside this one, at any depth."""
    found = [nested]
    for level in found:
        found += [value for value in level.values() if type(value) is dict]
    return found[1:]


def _each_key(condition: Condition) -> list[Any]:
    """A key for each of a group's values."""
    if isinstance(condition, Within) or condition.column.ordered or condition.negated:
        return [condition.key()]
    keys = [key_for([value], negated=False, missing=False) for value in condition.values]
    return [*keys, None] if condition.missing and not condition.as_heaviest else keys


def _has_a_key_for_each_value(model: DecisionTree) -> bool:
    """Whether values that share a branch get a key each, as in the default tree until that takes too many."""
    if not model.schema.options or model.schema.options.preset.categories != "merged":
        return False
    entries = [0] * len(model.nodes)
    for index in reversed(range(len(entries))):
        node = model.nodes[index]
        keys = [len(_each_key(test)) if isinstance(test, Among) else 1 for test in node.conditions]
        entries[index] = sum(count * (1 + entries[child]) for count, child in zip(keys, node.children))
    return entries[0] <= MOST_ENTRIES


def unshared(nested: dict[Any, Any]) -> dict[Any, Any]:
    """This dict, with every dict inside it replaced by a copy."""
    levels = [nested]
    for level in levels:
        for key, value in level.items():
            if isinstance(value, dict):
                level[key] = copy = dict(value)
                levels.append(copy)
    return nested


def unfold(nested: Any) -> Flat:
    """A nested dict as a list, level by level."""
    items = [nested]
    flat: Flat = []
    for item in items:
        if len(items) > MOST_NODES:
            raise ValueError(f"The tree has over {MOST_NODES:,} nodes, or contains itself")
        if not isinstance(item, Mapping):
            if not pd.api.types.is_scalar(item) or is_missing(item):
                raise ValueError(f"A leaf must be one class or number, not {item!r}")
            flat.append((plain(item), None))
            continue
        if len(item) != 1:
            raise ValueError(f"A node must be {{column: {{branch: ...}}}} with one column, not the keys {list(item)}")
        ((name, branches),) = item.items()
        if not isinstance(branches, Mapping) or not branches:
            raise ValueError(f"Column {name!r} must lead to a dict of branches, not {branches!r}")
        flat.append((plain_name(name), {key: len(items) + i for i, key in enumerate(branches)}))
        items += branches.values()
    return flat


def root_of(nested: Any) -> Any:
    """The dict itself or, for a tree with no split like {'Play': 'yes'}, its one leaf."""
    if not isinstance(nested, Mapping):
        raise TypeError(f"A tree must be a nested dict, not a {type(nested).__name__}")
    only = next(iter(nested.values())) if len(nested) == 1 else nested
    return nested if isinstance(only, Mapping) else only


def from_nested(nested: Any, target: Hashable | None, categorical: Collection[Hashable], task: str) -> DecisionTree:
    """The tree that a dict spells. With no counts to go by, each leaf below a node has one vote for its answer."""
    root = root_of(nested)
    flat = unfold(root)
    if target is None:
        target = "class" if root is nested else next(iter(nested))
    target_column = _implied_target(plain_name(target), {label for label, branches in flat if not branches}, task)
    columns = _implied_columns(flat, categorical)
    votes: list[Counter[Any]] = [Counter() for _ in flat]
    nodes: list[Node] = []
    for index in reversed(range(len(flat))):
        name, branches = flat[index]
        if not branches:
            votes[index][name] = 1
            nodes.append(Node(Outcome(name)))
            continue
        for child in branches.values():
            votes[index].update(votes[child])
        conditions = tuple(condition_of(parse_key(key, columns[name]), columns[name]) for key in branches)
        _check_exclusive(conditions)
        nodes.append(Node(Outcome(_winner(votes[index], target_column)), conditions, min(branches.values())))
    return DecisionTree(Schema(target_column, nodes[-1].outcome, "", None, tuple(columns.values())), nodes[::-1])


def _winner(votes: Counter[Any], target: Column) -> Any:
    """The commonest class, or the mean."""
    if target.ordered:
        return sum(value * count for value, count in votes.items()) / votes.total()
    return max(in_order(votes), key=votes.__getitem__)


def _implied_target(name: Hashable, labels: set[Any], task: str) -> Column:
    are_numbers = all(type(label) in (int, float) for label in labels)
    if task == "regression" and not are_numbers:
        raise ValueError("In a regression tree every leaf must be a number")
    if task == "regression" or (task == "auto" and are_numbers and any(label % 1 for label in labels)):
        return Column(name, "number")
    return Column(name, "category", in_order(labels))


def _implied_columns(flat: Flat, categorical: Collection[Hashable]) -> dict[Hashable, Column]:
    """Each column, as far as its keys tell of it."""
    ordered: dict[Hashable, Column] = {}
    keys: dict[Hashable, set[Any]] = {}
    for name, branches in flat:
        if branches:
            keys.setdefault(name, set()).update(branches)
        if branches and name not in categorical and (column := threshold_column(name, branches)):
            ordered.setdefault(name, column)
    columns = {}
    for name, found in keys.items():
        if name not in categorical and None not in found:
            found.discard("null")  # JSON writes the key None so.
        members = [value for key in found for value in group_in(key) or [key]]
        values = {plain(value) for value in members if not is_missing(value)}
        columns[name] = ordered.get(name) or Column(name, "category", in_order(values))
    return columns


def _check_exclusive(conditions: tuple[Condition, ...]) -> None:
    """Refuse branches of which a row could take two."""
    values = [value for condition in conditions if isinstance(condition, Among) for value in condition.passing()]
    sides = [(condition.low, condition.high) for condition in conditions if isinstance(condition, Within)]
    share_a_threshold = len(sides) < 2 or sides == [sides[0], sides[0][::-1]]
    takes_missing = [condition for condition in conditions if condition.missing]
    if not share_a_threshold or (sides and values) or len(set(values)) < len(values) or len(takes_missing) > 1:
        raise ValueError(f"These branches overlap or do not share one threshold: {'; '.join(map(str, conditions))}")
