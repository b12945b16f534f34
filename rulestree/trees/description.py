"""Pruning by description length: a split stays only if it describes the rows more briefly than it takes to write down.

After Quinlan and Rivest, Inferring decision trees using the minimum description length principle (1989), with the
classes coded one after another as in Wallace and Patrick, Coding decision trees (1993).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, compact, log2_gamma
from ..core.measures import shares
from .engine.draft import Draft

FIRST_SPLIT = 4.0  # The root pays this many bits more: luck saves that much less than one time in 16.
PRIOR = 0.5  # The rows of expected shares that a leaf's code starts from; and of its own variance, for amounts.


class Lengths(NamedTuple):
    """For each node of a grown tree, in bits."""

    as_leaf: Array
    as_subtree: Array  # Infinite for a node that has no split.
    price: Array  # Of its split. For amounts, with those of the splits that are kept below it.
    basis: Array  # The prior's counts; for amounts, the share of the squared error that the subtree leaves.


def lengths(tree: Draft) -> Lengths:
    summaries, price = tree.summaries[: tree.size], tree.price[: tree.size].copy()
    price[0] += FIRST_SPLIT
    return (_of_amounts if tree.table.target.ordered else _of_classes)(tree, summaries, price)


def class_bits(counts: Array, prior: Array) -> Array:
    """To send a group's classes one after another, each with the probability (prior + seen so far) / their total."""
    rows, total = counts.sum(axis=-1), prior.sum(axis=-1)
    return np.asarray(
        log2_gamma(rows + total) - log2_gamma(total) - (log2_gamma(counts + prior) - log2_gamma(prior)).sum(axis=-1)
    )


def _of_classes(tree: Draft, summaries: Array, price: Array) -> Lengths:
    counts = summaries * tree.table.evidence
    expected = np.tile(shares(counts[0]), (tree.size, 1))
    for children, parents in tree.steps:  # Never from the node's own rows, or luck would pay for itself.
        others, parent_rows = counts[parents] - counts[children], counts[parents].sum(axis=1, keepdims=True)
        expected[children] = shares((others + parent_rows * expected[parents]).T).T
    prior = np.maximum(PRIOR * expected, 1e-12)
    as_leaf, as_subtree = class_bits(counts, prior), np.full(tree.size, np.inf)
    for children, parents in reversed(tree.steps):
        nodes, place = compact(parents, tree.size)
        as_subtree[nodes] = price[nodes] + np.bincount(place, np.minimum(as_leaf[children], as_subtree[children]))
    return Lengths(as_leaf, as_subtree, price, prior)


def _of_amounts(tree: Draft, summaries: Array, price: Array) -> Lengths:
    """n errors take n/2 × log2 of their sum of squares, plus a constant that is the same with or without the split."""
    rows, error = summaries[:, 0] * tree.table.evidence, tree.table.loss.errors(summaries)
    as_leaf, as_subtree, left = rows / 2 * np.log2(rows + PRIOR), np.full(tree.size, np.inf), np.ones(tree.size)
    for children, parents in reversed(tree.steps):
        nodes, place = compact(parents, tree.size)
        kept = as_subtree[children] < as_leaf[children]
        left[nodes] = np.bincount(place, error[children] * np.where(kept, left[children], 1)) / error[nodes]
        more_means = (np.bincount(place) - 1) * np.log2(np.maximum(rows[nodes], 2)) / 4
        price[nodes] += more_means + np.bincount(place, np.where(kept, price[children], 0))
        as_subtree[nodes] = price[nodes] + rows[nodes] / 2 * np.log2(rows[nodes] * left[nodes] + PRIOR)
    return Lengths(as_leaf, as_subtree, price, left)
