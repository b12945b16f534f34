"""The book's algorithm, with a loop over levels in place of the recursion; and the learner that is built on it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import TOLERANCE, Array
from ...core.options import Options, settle
from ...models.counting import Positions, attach_answers, real_rows
from ...models.decision_tree import DecisionTree
from ...models.quota import Quota
from ...tables.table import Table
from ...tables.weighting import with_even_weights
from .. import tuning
from ..steering import Limits, with_quota
from . import linear_leaves as linear
from . import variations
from .batch import Batch, batches
from .choice import Choice, choose
from .draft import Draft, finish
from .pruning import Decisions, prune, with_most_leaves
from .search import best_splits
from .splits import SLACK, Candidates


def grow(table: Table, options: Options, search: Callable[[Batch], Choice]) -> Draft:
    """Split nodes until each is a leaf: Quinlan, Induction of decision trees (1986), and `textbook.id3`."""
    tree, entries = Draft(table, options), Positions.everything(table)
    nodes = parents = np.zeros(1, dtype=np.intp)
    while True:
        summaries = tree.summaries[nodes]
        rows = table.loss.sizes(summaries) if table.importance is None else real_rows(table, entries, tree.size)[nodes]
        reasons = stops(table, options, summaries, rows, tree.unpromising[parents], depth=len(tree.levels))
        still_open = nodes[~np.logical_or.reduce([applies for _, applies in reasons])]
        if not len(still_open):
            return tree
        for batch in batches(table, options, entries, still_open, tree.summaries[: tree.size]):
            tree.add_splits(batch.nodes, search(batch))  # Each node takes its best split, if it has one.
        below, source = tree.descend(entries)  # Its rows go down the branches.
        nodes, parents = tree.families(entries.nodes.take(source), below.nodes)
        if not len(nodes):
            return tree
        tree.levels.append((nodes, parents))
        tree.summaries[nodes], entries = tree.count(below, nodes), below


def stops(
    table: Table, options: Options, summaries: Array, rows: Array, unpromising: Array, depth: int
) -> Iterator[tuple[str, Array]]:
    """The reasons to make a node a leaf without looking at any column, and the nodes that each applies to.

    `unpromising` says whether the split just above each node was.
    """
    yield "pure", table.loss.errors(summaries) <= 0
    if depth > lookahead_levels(table):
        yield "unpromising", unpromising
    if options.max_depth is not None:
        yield "max_depth", np.full(len(summaries), depth >= options.max_depth)
    if options.smallest_split:
        yield "too_few", rows < options.smallest_split * SLACK
    if options.min_cv is not None:
        _, mean, variance = summaries.T
        yield "min_cv", np.sqrt(variance) < options.min_cv * np.abs(mean) * (1 - TOLERANCE)


def lookahead_levels(table: Table) -> int:
    """In so many levels from the root, the search goes on below a split even if it is unpromising."""
    return tuning.REGRESSION_LOOKAHEAD_LEVELS if table.target.ordered else tuning.LOOKAHEAD_LEVELS


class Splitter(NamedTuple):
    propose: Callable[[Batch], Candidates]
    note: str = ""  # For the working.


class Leaves(NamedTuple):
    choose: Callable[[Batch, Candidates], Choice] = choose
    prune: Callable[[Draft], list[Decisions]] = prune
    fill: Callable[[DecisionTree, Table], DecisionTree] = lambda model, table: model
    suits: Callable[[Table], bool] = lambda table: True
    note: str = ""  # If given, the gain that it compares is not the criterion's, and this says what it is.


SPLITTERS = {
    "best": Splitter(best_splits),
    "random": Splitter(variations.random_splits, variations.RANDOM_NOTE),
    "diagonal": Splitter(variations.diagonal_splits, variations.DIAGONAL_NOTE),
}
LEAVES = {
    "constant": Leaves(),
    "linear": Leaves(linear.choose, lambda tree: [], linear.fill, linear.suits, linear.NOTE),
}


def leaves_for(table: Table, options: Options) -> Leaves:
    return LEAVES[options.leaves] if LEAVES[options.leaves].suits(table) else LEAVES["constant"]


def search(batch: Batch) -> Choice:
    """Each node's choice: the splitter proposes a split for each column, and the kind of leaf scores them."""
    found = variations.at_given_thresholds(batch, SPLITTERS[batch.options.splitter].propose(batch))
    return variations.with_given_root(batch, leaves_for(batch.table, batch.options).choose(batch, found))


def options_for(table: Table, asked: Mapping[str, Any]) -> Options:
    """The options of a tree for this table, with the preset filled in around those given.

    The default is the books' ID3 for a small table, and for a truth table of which description length misses a row.
    """
    books = table.classroom
    if not books and asked.get("algorithm", "auto") == "auto" and table.truth_table:
        usual = fit(table, settle({}, table.task, table.total, homework=False))
        books = any(not node.conditions and max(node.outcome.counts) < node.outcome.size - 1e-6 for node in usual.nodes)
    return settle(asked, table.task, table.total, homework=books)


def to_search(table: Table, options: Options) -> Table:
    """The table as the search sees it. The books' algorithms take weights as they are."""
    return with_even_weights(table) if options.preset.pruning == "description" else table


def fit(table: Table, options: Options, quota: Quota | None = None) -> DecisionTree:
    """The finished tree: grown, pruned, and cut to size."""
    leaves = leaves_for(table, options)
    if table.costs and options.leaves != "constant":
        raise ValueError("costs= needs constant leaves: a formula answers with its likeliest class")
    tree = grow(to_search(table, options), options, search)
    leaves.prune(tree)
    tree.weigh_as_given()
    return sized_and_answered(leaves.fill(finish(tree)[0], table), table, options, quota)


def sized_and_answered(model: DecisionTree, table: Table, options: Options, quota: Quota | None) -> DecisionTree:
    """A pruned tree, cut to `max_leaves`, with the answers that the costs or the quota call for."""
    if options.max_leaves:  # A quota may need one more split, so it is left room for that.
        model = with_most_leaves(model, max(min(2, options.max_leaves), options.max_leaves - bool(quota)))
    if quota:
        room = options.max_leaves and options.max_leaves - model.leaves_below[0]
        return with_quota(model, table, quota, Limits(room, options=options))
    as_counted = not model.schema.smoothing and table.costs is None and table.importance is None
    return model if as_counted else attach_answers(model, table)
