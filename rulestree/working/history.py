"""How a tree came about: as it was grown, each decision of its pruning, and as it ended."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..core.options import Options
from ..learners.trees.draft import LEAF, finish
from ..learners.trees.grow import grow, leaves_for, search, sized_and_answered
from ..learners.trees.pruning import lengths
from ..models.decision_tree import DecisionTree
from ..models.quota import Quota
from ..tables.conditions import Condition, joined, merged, name_of
from ..tables.table import Table

ESTIMATES = {"as_leaf": "As a leaf", "as_subtree": "As a subtree", "as_raised_branch": "Heaviest branch raised"}


def paths_of(model: DecisionTree) -> list[tuple[Condition, ...]]:
    """The conditions that lead to each node."""
    paths: list[tuple[Condition, ...]] = [()]
    for index, node in enumerate(model.nodes):
        for test in node.conditions:
            paths.append((*paths[index], test._replace(missing=test.missing and not test.as_heaviest)))
    return paths


def titles_of(model: DecisionTree) -> list[str]:
    """Each node's path, as it is printed."""
    return [joined(path) or "All rows" for path in paths_of(model)]


def _shared_splits(pruned: DecisionTree, final: DecisionTree) -> dict[int, int]:
    """For each split of the final tree that the pruned tree has too, its node there."""
    shared, pairs = {}, [(0, 0)]
    for index, twin in pairs:
        node, other = final.nodes[index], pruned.nodes[twin]
        if node.conditions and node.conditions == other.conditions:
            shared[index] = twin
            pairs += zip(node.children, other.children)
    return shared


class History:
    """Grows and prunes a tree. Its nodes are numbered as in `grown`, but those `added` for a quota as in `final`."""

    def __init__(self, table: Table, options: Options, quota: Quota | None = None) -> None:
        self.table, self.options = table, options
        leaves, draft = leaves_for(table, options), grow(table, options, search)
        self.grown, self.in_draft = finish(draft)
        by_description = options.preset.pruning == "description" and options.prune and not leaves.note
        self.lengths = lengths(draft) if by_description else None
        self._passes = leaves.prune(draft)
        draft.weigh_as_given()
        pruned, survivors = finish(draft)
        as_given = table.as_weighted or table
        self.final = sized_and_answered(leaves.fill(pruned, as_given), as_given, options, quota)
        shared = _shared_splits(pruned, self.final)
        splits = draft.split[survivors]
        unpruned, kept = set(splits.tolist()), set(splits[list(shared.values())].tolist())
        self.unpruned = [node in unpruned for node in self.in_draft]  # Whether pruning left each node's split...
        self.kept = [node in kept for node in self.in_draft]  # ...and whether it is in the final tree.
        self.added = [index for index, node in enumerate(self.final.nodes) if node.conditions and index not in shared]
        self.has_kept_split = list(self.kept)  # Whether its own split, or one below it, is.
        for index, node in reversed(list(enumerate(self.grown.nodes))):
            self.has_kept_split[index] |= any(self.has_kept_split[child] for child in node.children)

    def decisions(self) -> pd.DataFrame:
        """Every pruning decision in the order made. A node is named by where its split grew."""
        index_of, loss = {node: index for index, node in enumerate(self.in_draft)}, self.table.loss
        paths, collapsed, lines = paths_of(self.grown), set[int](), []
        for made in self._passes:
            figures = [loss.sizes(made.summaries), loss.errors(made.summaries)]
            figures += [np.where(one == np.inf, np.nan, one) for one in (made.as_leaf, made.as_subtree, made.as_branch)]
            for split, after, *numbers in zip(*(one.tolist() for one in (made.splits, made.after, *figures))):
                if split in collapsed or (made.basis == "training" and after != LEAF):
                    continue
                collapsed |= {split} if made.basis == "training" else set()
                path, column = paths[index_of[split]], name_of(self.grown.nodes[index_of[split]].conditions[0].column)
                decision = "leaf" if after == LEAF else "keep" if after == split else "raise"
                lines.append([joined(merged(path)) or "All rows", len(path), column, made.basis, *numbers, decision])
        header = ["node", "depth", "split", "basis", "rows", "errors", *ESTIMATES, "decision"]
        return pd.DataFrame(lines, columns=header)
