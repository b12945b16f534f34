"""A finished tree: nodes in a flat list, and the routing of rows through them. It knows no learner."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..tables.cells import Rows
from ..tables.columns import Value
from ..tables.conditions import Among, Condition, Within, merged
from .interface import Conditions, FirstMatch, Levels, Model
from .outcomes import Outcome, Schema
from .rule_list import Rule, RuleList


class Node(NamedTuple):
    outcome: Outcome
    conditions: tuple[Condition, ...] = ()  # One for each child; a leaf has none.
    first_child: int = 0
    tied_with: Hashable | None = None  # The next column that scored as well as the chosen one...
    ties: int = 0  # ...and how many did.

    @property
    def children(self) -> range:
        return range(self.first_child, self.first_child + len(self.conditions))

    @property
    def exhaustive(self) -> bool:
        """Whether every row fits a branch, whatever its value."""
        sides = [condition for condition in self.conditions if isinstance(condition, Within)]
        every_number = any(side.low is None for side in sides) and any(side.high is None for side in sides)
        every_value = any(isinstance(condition, Among) and condition.negated for condition in self.conditions)
        return (every_number or every_value) and any(condition.missing for condition in self.conditions)

    def route(self, rows: Rows, here: Array) -> list[Array]:
        """Of the rows here, those that take each branch. A row that fits none is in none."""
        column = self.conditions[0].column
        if column.ordered:
            cells = rows[column].take(here)
            return [here.take(condition.holds(cells).nonzero()[0]) for condition in self.conditions]
        branch_of = np.full(len(column.values) + 2, len(self.conditions), np.min_scalar_type(len(self.conditions)))
        for branch, condition in enumerate(self.conditions):
            assert isinstance(condition, Among)
            branch_of[condition.codes()] = branch
        branches = branch_of.take(rows[column].values.take(here))
        ends = np.bincount(branches, minlength=len(self.conditions)).cumsum().tolist()
        here = here.take(branches.argsort(kind="stable"))
        return [here[start:end] for start, end, _ in zip([0, *ends], ends, self.conditions)]


@dataclass(frozen=True, eq=False)
class DecisionTree(Model):
    """Nodes are listed level by level, so a parent always comes before its children."""

    schema: Schema
    nodes: list[Node]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [node.outcome for node in self.nodes]

    @cached_property
    def conditions(self) -> list[Condition]:
        return [condition for node in self.nodes for condition in node.conditions]

    @cached_property
    def as_rules(self) -> RuleList:
        """A rule for each leaf; then, deepest first, a fallback for each node where a row can fit no branch."""
        schema, default = self.schema, self.nodes[0].outcome
        rules: list[Rule] = []
        fallbacks: list[Rule] = []
        answering = np.zeros(len(self.nodes), dtype=np.intp)
        path: list[tuple[Conditions, Value]] = []  # For each depth: its conditions, and the fallback in force.
        answering[0] = -1  # Fallbacks are counted from the end.
        for index, depth, condition in self.walk():
            node = self.nodes[index]
            conditions, inherited = path[depth - 1] if depth else ((), default.value)
            conditions = merged((*conditions, condition)) if condition else conditions
            if not node.conditions:
                answering[index] = len(rules)
                rules.append(Rule(conditions, node.outcome, schema))
            elif depth and not node.exhaustive:
                fallbacks.append(Rule(conditions, node.outcome, schema, silent=node.outcome.value == inherited))
                answering[index], inherited = -1 - len(fallbacks), node.outcome.value
            path[depth:] = [(conditions, inherited)]
        unused = default._replace(covered=0.0, error=0.0, formula=None, confusion=())
        closing = Rule((), default if self.nodes[0].conditions else unused, schema)
        answering %= len(rules) + len(fallbacks) + 1
        return RuleList(schema, rules, [*reversed(fallbacks), closing], ordered=False, tree=(self, answering))

    @property
    def depth(self) -> int:
        return len(self.levels)

    @cached_property
    def leaves_below(self) -> list[int]:
        leaves = [1] * len(self.nodes)
        for index in reversed(range(len(leaves))):
            leaves[index] = sum(leaves[child] for child in self.nodes[index].children) or 1
        return leaves

    def with_outcomes(self, schema: Schema, outcomes: Sequence[Outcome]) -> DecisionTree:
        return DecisionTree(schema, [node._replace(outcome=outcome) for node, outcome in zip(self.nodes, outcomes)])

    @cached_property
    def levels(self) -> Levels:
        """For each depth below the root: its nodes, and the parent of each."""
        parents = np.arange(len(self.nodes)).repeat([len(node.conditions) for node in self.nodes])  # Of nodes 1, 2...
        levels, start = [], 1
        while start < len(self.nodes):
            end = 1 + int(parents.searchsorted(start))
            levels.append((np.arange(start, end), parents[start - 1 : end - 1]))
            start = end
        return levels

    def with_split(self, leaf: int, conditions: Sequence[Condition]) -> DecisionTree:
        """The tree in which this leaf has a branch for each condition. They have its outcome, until it is recounted."""
        nodes = [*self.nodes, *[self.nodes[leaf]] * len(conditions)]
        nodes[leaf] = Node(self.nodes[leaf].outcome, tuple(conditions), first_child=len(self.nodes))
        return DecisionTree(self.schema, nodes).cut_back(np.ones(len(nodes), dtype=bool))  # In level order again.

    def cut_back(self, kept: Array) -> DecisionTree:
        """The tree in which every node that is not `kept` is a leaf."""
        loss = self.schema.loss
        order, nodes = [0], []
        for index in order:
            node = self.nodes[index]
            if node.conditions and kept[index]:
                node = node._replace(first_child=len(order))
                order += self.nodes[index].children
            elif node.conditions:
                outcome, answer = node.outcome, np.array([self.schema.number(node.outcome.value)])
                error = float(loss.errors(np.array([outcome.summary]), answer)[0]) if outcome.size else 0.0
                node = Node(outcome._replace(covered=outcome.size, error=error, confusion=()))
            nodes.append(node)
        return DecisionTree(self.schema, nodes)

    def path(self, index: int) -> list[tuple[int, Condition]]:
        """The nodes from below the root down to this one, each with the condition that leads to it."""
        path = []
        for parent in reversed(range(index)):
            node = self.nodes[parent]
            if index in node.children:
                path.append((index, node.conditions[index - node.first_child]))
                index = parent
        return path[::-1]

    def walk(self, max_depth: int | None = None) -> Iterator[tuple[int, int, Condition | None]]:
        """Each node in reading order, with its depth and the condition that leads to it."""
        stack: list[tuple[int, int, Condition | None]] = [(0, 0, None)]
        while stack:
            index, depth, _ = step = stack.pop()
            yield step
            node = self.nodes[index]
            if max_depth is None or depth < max_depth:
                stack += [(child, depth + 1, test) for child, test in zip(node.children, node.conditions)][::-1]

    def with_conditions(self, change: Callable[[Condition], Condition]) -> DecisionTree:
        nodes = [node._replace(conditions=tuple(map(change, node.conditions))) for node in self.nodes]
        return DecisionTree(self.schema, nodes)

    def routing(self) -> FirstMatch:
        built: list[int | FirstMatch] = list(range(len(self.nodes)))
        for index, node in reversed(list(enumerate(self.nodes))):
            branches = [((condition,), built[child]) for condition, child in zip(node.conditions, node.children)]
            top = FirstMatch(branches, otherwise=index)
            built[index] = top if branches else index
        return top

    def follow(self, rows: Rows) -> Array:
        """The node that answers each row: a leaf, or the node where no branch fits."""
        found = np.zeros(rows.size, dtype=np.intp)
        stack = [(self.nodes[0], 0, np.arange(rows.size))]
        while stack:
            node, index, here = stack.pop()
            parts = node.route(rows, here) if node.conditions else []
            if sum(map(len, parts)) < len(here):
                found[here] = index
            stack += [(self.nodes[child], child, part) for child, part in zip(node.children, parts) if len(part)]
        return found

    def spread(self, rows: Rows) -> Iterator[tuple[int, Array, Array]]:
        """C4.5's vote: a missing value with no branch of its own goes down them all, weighted by their training rows.

        Gives each node that answers, with the rows that it answers and their weights.
        """
        stack = [(0, np.arange(rows.size), np.ones(rows.size))]
        while stack:
            index, here, weights = stack.pop()
            node = self.nodes[index]
            left = np.ones(len(here), dtype=bool)
            if node.conditions:
                placed = any(condition.missing and not condition.as_heaviest for condition in node.conditions)
                shared = rows[node.conditions[0].column].missing[here] & (not placed and node.outcome.size > 0)
                left &= ~shared
                for child, part in zip(node.children, node.route(rows, here[~shared])):
                    share = np.where(shared, self.nodes[child].outcome.size / (node.outcome.size or 1), 0.0)
                    places = here.searchsorted(part)
                    share[places], left[places] = 1, False
                    if share.any():
                        stack.append((child, here[share > 0], (weights * share)[share > 0]))
            if left.any():
                yield index, here[left], weights[left]


def impurities(model: DecisionTree) -> Array:
    """Each node's rows times their impurity, by the tree's own criterion."""
    schema = model.schema
    if not schema.options:
        raise ValueError("A hand-written or imported tree has no training rows to measure importances on")
    sums = [(o.size, 0, o.size * o.sd**2) if schema.regression else o.counts for o in model.outcomes]
    return np.asarray(schema.options.scorer.impurity.formula(np.array(sums).T) * [o.size for o in model.outcomes])


def importances(model: DecisionTree) -> pd.Series:
    """Each column's share of the impurity that the tree removes, largest first."""
    schema, costs = model.schema, impurities(model)
    removed = dict.fromkeys((column.name for column in schema.features), 0.0)
    for node, cost in zip(model.nodes, costs):
        if node.conditions:
            columns, saved = node.conditions[0].column.sources, cost - costs[node.children].sum()
        elif node.outcome.formula:  # Credit it with the share of the leaf's errors that it puts right.
            outcome = node.outcome
            as_constant = outcome.size * outcome.sd**2 if schema.regression else outcome.size - max(outcome.counts)
            columns, saved = node.outcome.formula.columns, cost * (1 - outcome.error / (as_constant or 1))
        else:
            continue
        for column in columns:
            removed[column.name] += max(saved, 0.0) / len(columns)
    shares = pd.Series(list(removed.values()), pd.Index(list(removed), tupleize_cols=False), float, name="importance")
    return (shares / (shares.sum() or 1)).sort_values(ascending=False, kind="stable")
