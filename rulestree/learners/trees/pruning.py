"""Pruning: from the bottom up, a subtree becomes a leaf where that is not expected to do worse on new rows.

The default tree goes by description length: Quinlan and Rivest, Inferring decision trees using the minimum description
length principle (1989), with the classes coded as in Wallace and Patrick, Coding decision trees (1993). The pessimistic
estimate and subtree raising are from Quinlan, C4.5: Programs for Machine Learning (1993), chapter 4.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, compact, log2_gamma, placed
from ...core.measures import shares
from ...core.options import CONFIDENCE
from ...models.counting import Positions, summarise
from ...models.decision_tree import DecisionTree, impurities
from ...models.interface import Levels
from .. import tuning
from .draft import LEAF, Draft
from .splits import table_bits

PRIOR = 0.5  # The rows of expected shares that a leaf's code starts from; in regression, of its own variance.
MARGIN = 0.1  # C4.5 takes the simpler tree unless it is worse by more than this many errors.


class Pruned(NamedTuple):
    """What `prune_upwards` found for each node."""

    as_leaf: Array  # Its cost as a leaf.
    as_subtree: Array  # Its cost with its split, and with the best of each branch. Infinite if it has no split.
    totals: Array  # (terms, nodes): the sums that `as_subtree` was worked out from.
    kept: Array  # Whether it keeps its split.


def prune_upwards(
    levels: Levels,
    of_leaves: Sequence[Array],
    of_splits: Sequence[Array | float] = (),
    cost: Callable[[Array, Array], Array] = lambda nodes, totals: totals[0],
    margin: float = 0.0,
) -> Pruned:
    """Each node's cost as a leaf and as a subtree, and whether the subtree is cheaper by more than `margin`.

    A subtree's *terms*, such as its errors or its bits, are those of its leaves plus those of its splits. `of_leaves`
    has each term for each node as a leaf, and `of_splits` what each node's split adds to the first few. `cost` takes
    some nodes and their terms; by default it is the first term.
    """
    best = np.array(of_leaves, dtype=float)
    size = best.shape[1]
    totals = np.zeros_like(best)
    for term, added in zip(totals, of_splits):
        term += added
    as_leaf = np.array(cost(np.arange(size), best))
    as_subtree, kept = np.full(size, np.inf), np.zeros(size, dtype=bool)
    for children, parents in reversed(levels):
        nodes, family = compact(parents, size)
        totals[:, nodes] += [np.bincount(family, term) for term in best[:, children]]
        as_subtree[nodes] = cost(nodes, totals[:, nodes])
        winners = nodes[as_leaf[nodes] > as_subtree[nodes] + 1e-9 * np.abs(as_subtree[nodes]) + margin]
        kept[winners] = True
        best[:, winners] = totals[:, winners]
    return Pruned(as_leaf, as_subtree, totals, kept)


class Lengths(NamedTuple):
    """For each node of a grown tree, in bits."""

    pruned: Pruned
    price: Array  # Of its split. In regression, with those of the splits that are kept below it.
    basis: Array  # The prior's counts; in regression, the share of the squared error that the subtree leaves.
    error_bits: float = 0.0  # What a leaf pays for each wrong answer...
    enough_rows: float = 0.0  # ...and it pays a bit for each row that it has fewer than this.
    split_bits: float = 0.0  # What is added to the price of every split.


def lengths(tree: Draft) -> Lengths:
    """What each node takes as a leaf and as a subtree, and so which splits stay."""
    summaries, price = tree.summaries[: tree.size], tree.price[: tree.size].copy()
    return (_regression_lengths if tree.table.target.ordered else _class_lengths)(tree, summaries, price)


def beats_chance(saved: float, price: float, regression: bool = False) -> bool:
    """Whether a model that saves so many bits, at this price, is better than none."""
    return saved > price + (tuning.REGRESSION_CHANCE_BITS if regression else tuning.CHANCE_BITS)


def class_bits(counts: Array, prior: Array) -> Array:
    """To send a group's classes one after another, each with the probability (prior + seen so far) / their total."""
    rows, total = counts.sum(axis=-1), prior.sum(axis=-1)
    numerators = (log2_gamma(counts + prior) - log2_gamma(prior)).sum(axis=-1)
    return np.asarray(log2_gamma(rows + total) - log2_gamma(total) - numerators)


def _class_lengths(tree: Draft, summaries: Array, price: Array) -> Lengths:
    """A first pass asks whether any tree beats chance, and how noisy the table is. A second one gives the tree."""
    counts = summaries * tree.table.efficiency
    rows, errors, prior = counts.sum(axis=1), tree.table.loss.errors(counts), _priors(tree, counts)
    bits = class_bits(counts, prior)
    price[0] += tuning.CHANCE_BITS
    first = prune_upwards(tree.levels, [bits, errors], [price])
    if not first.kept[0]:
        return Lengths(first, price, prior)
    smallness = max(0, 1 - rows[0] / tuning.SMALL_TABLE)
    error_bits, split_bits = tuning.ERROR_BITS * smallness, tuning.SPLIT_BITS * smallness
    enough_rows = min(tuning.SMALL_BRANCH, first.totals[1, 0] / tuning.ERRORS_PER_ROW / (counts.shape[1] - 1))
    bits += error_bits * errors + np.maximum(enough_rows - rows, 0)
    price[0] -= tuning.CHANCE_BITS
    price[1:] += split_bits
    return Lengths(prune_upwards(tree.levels, [bits], [price]), price, prior, error_bits, enough_rows, split_bits)


def _priors(tree: Draft, counts: Array) -> Array:
    """Each node expects the shares of its parent's other rows: never of its own, or chance would pay for itself."""
    expected = np.tile(shares(counts[0]), (tree.size, 1))
    for children, parents in tree.levels:
        others, parent_rows = counts[parents] - counts[children], counts[parents].sum(axis=1, keepdims=True)
        expected[children] = shares((others + parent_rows * expected[parents]).T).T
    return np.asarray(np.maximum(PRIOR * expected, 1e-12))


def _regression_lengths(tree: Draft, summaries: Array, price: Array) -> Lengths:
    """n errors take n/2 × log2 of their sum of squares, plus a constant that is the same with or without the split."""
    rows, errors = summaries[:, 0] * tree.table.efficiency, tree.table.loss.errors(summaries)
    split_bits = table_bits(tree.table)
    price += split_bits + tuning.SURCHARGE_KEPT * tree.surcharge[: tree.size]
    price[0] += tuning.REGRESSION_CHANCE_BITS

    def share_left(nodes: Array, error: Array) -> Array:
        return np.asarray(np.divide(error, errors[nodes], out=np.ones(len(nodes)), where=errors[nodes] > 0))

    def bits(nodes: Array, totals: Array) -> Array:
        prices, error = totals
        return np.asarray(prices + rows[nodes] / 2 * np.log2(rows[nodes] * share_left(nodes, error) + PRIOR))

    pruned = prune_upwards(tree.levels, [np.zeros(tree.size), errors], [price], bits)
    return Lengths(pruned, pruned.totals[0], share_left(np.arange(tree.size), pruned.totals[1]), split_bits=split_bits)


class Decisions(NamedTuple):
    """The decisions on some nodes of one depth, for the working."""

    basis: str  # "training" errors, "pessimistic" errors, "priced" squared errors, or bits of "description".
    splits: Array  # The split that each node had.
    summaries: Array
    as_leaf: Array
    as_subtree: Array
    as_branch: Array  # With the heaviest branch raised in the node's place; infinite where that was not tried.
    after: Array  # The split that each node has now.


def prune(tree: Draft) -> list[Decisions]:
    """Prune in place, as the options say, and give every decision."""
    options, summaries = tree.options, tree.summaries[: tree.size]
    errors = tree.table.loss.errors(summaries)

    def by_cost(basis: str, as_leaf: Array, margin: float) -> list[Decisions]:
        return _cut_back(tree, basis, prune_upwards(tree.levels, [as_leaf], margin=margin))

    if options.preset.pruning == "description":
        return _cut_back(tree, "description", lengths(tree).pruned) if options.prune else []
    if tree.table.target.ordered:
        return by_cost("priced", errors + leaf_price(tree), 0) if options.prune else []
    if options.preset.pruning != "raising":
        return by_cost("pessimistic", _estimate(tree, summaries), MARGIN) if options.prune else []
    decisions = by_cost("training", errors, 0.001)  # Even unpruned, C4.5 drops what gets no more rows right.
    if options.prune:
        tree.place_cuts()
        stack = [_sweep(tree, Positions.everything(tree.table), decisions, afresh=False)]
        while stack:  # A raised branch is pruned again before the sweep above it goes on.
            raised = next(stack[-1], None)
            stack = stack[:-1] if raised is None else [*stack, _sweep(tree, raised, decisions, afresh=True)]
    return decisions


def leaf_price(tree: Draft) -> float:
    """The squared error that a regression leaf must remove: the variance of the noise, times ln(rows × columns).

    The more splits there are to choose from, the more the best of them removes by chance.
    The noise is what the pruned tree leaves unexplained, so price and pruning are raised in turn until they agree.
    """
    summaries = tree.summaries[: tree.size]
    errors, leaves = tree.table.loss.errors(summaries), np.ones(tree.size)
    of_splits = np.where(tree.table.loss.sizes(summaries) >= 4, 0, np.inf)  # Tiny leaves hide the noise.
    price, multiple = 0.0, np.log(max(tree.table.total * len(tree.table.features), 8))
    for _ in range(40):
        pruned = prune_upwards(tree.levels, [errors + price, errors, leaves], [of_splits])
        error, count = pruned.totals[1:, 0] if pruned.kept[0] else (errors[0], 1)
        earlier, price = price, float(multiple * error / max(tree.table.total * tree.table.efficiency - count, 1))
        if price <= earlier * 1.01:
            break
    return price


def pessimistic_errors(rows: Array, errors: Array, confidence: float = CONFIDENCE, z: float | None = None) -> Array:
    """C4.5's estimate of a leaf's errors on new rows: the upper limit of a confidence interval."""
    n, e, z = np.maximum(rows, 1e-12), np.maximum(errors, 1), z or NormalDist().inv_cdf(1 - confidence)
    f = np.minimum((e + 0.5) / n, 1)
    upper = n * (f + z**2 / (2 * n) + z * np.sqrt(f * (1 - f) / n + z**2 / (4 * n**2))) / (1 + z**2 / n)
    upper = np.where(e + 0.5 >= n, np.maximum(n, e), upper)
    without_errors = n * (1 - confidence ** (1 / n))
    return np.where(errors >= 1, upper, without_errors + errors * (upper - without_errors))


def _estimate(tree: Draft, summaries: Array) -> Array:
    size, efficiency = tree.table.loss.sizes(summaries), tree.table.efficiency
    errors, confidence = tree.table.loss.errors(summaries), tree.options.pruning_confidence
    return np.where(size > 0, pessimistic_errors(size * efficiency, errors * efficiency, confidence) / efficiency, 0)


def _cut_back(tree: Draft, basis: str, pruned: Pruned) -> list[Decisions]:
    """Take away the splits that are not kept, and give the decisions, the deepest first."""
    nodes = np.concatenate([np.zeros(0, np.intp), *(np.unique(parents) for _, parents in reversed(tree.levels))])
    tree.split[nodes[~pruned.kept[nodes] & ((nodes > 0) | (tree.options.root is None))]] = LEAF  # root= stays.
    estimates = pruned.as_leaf[nodes], pruned.as_subtree[nodes], np.full(len(nodes), np.inf)
    return [Decisions(basis, nodes, tree.summaries[nodes], *estimates, tree.split[nodes])]


def _sweep(tree: Draft, positions: Positions, decisions: list[Decisions], afresh: bool) -> Iterator[Positions]:
    """C4.5's pruning of the subtrees that the rows start at. Yields the rows of raised branches, to be swept again."""
    steps = []
    while True:
        below, source = tree.descend(positions)
        if not len(source):
            break
        children, parents = tree.families(positions.nodes.take(source), below.nodes)
        if afresh:
            tree.summaries[children] = tree.count(below, children)
        steps.append((positions, placed(below.nodes, source, len(positions.rows), LEAF), children, parents))
        positions = below
    while steps:
        positions, went_to, children, parents = steps.pop()
        nodes, place = compact(parents, tree.size)
        as_leaves = np.append(children[tree.split[children] == LEAF], nodes)
        tree.estimate[as_leaves] = _estimate(tree, tree.summaries[as_leaves])
        by_weight = np.lexsort((tree.table.loss.sizes(tree.summaries[children]).round(6), place))
        heaviest = children[by_weight[np.bincount(place).cumsum() - 1]]  # The last of equals, as in C4.5.

        as_leaf = tree.estimate[nodes]
        as_subtree = np.bincount(place, tree.estimate[children])
        as_branch = _try_raising(tree, positions, went_to, nodes, heaviest)
        may_go = (nodes > 0) | (tree.options.root is None)
        cut = (as_leaf <= np.minimum(as_subtree, as_branch) + MARGIN + 1e-6) & may_go
        raised = ~cut & (as_branch <= as_subtree + MARGIN + 1e-6) & may_go
        before = tree.split[nodes]
        after = np.where(cut, LEAF, np.where(raised, tree.split[heaviest], before))
        decisions.append(Decisions("pessimistic", before, tree.summaries[nodes], as_leaf, as_subtree, as_branch, after))
        tree.split[nodes], tree.estimate[nodes] = after, np.where(cut, as_leaf, as_subtree)
        if raised.any():
            yield positions.take(placed(True, nodes[raised], tree.size, False).take(positions.nodes).nonzero()[0])


def _try_raising(tree: Draft, positions: Positions, went_to: Array, nodes: Array, heaviest: Array) -> Array:
    """The estimated errors if all of a node's rows were sent through its heaviest child."""
    tried = tree.split[heaviest] != LEAF  # Raising a leaf would only make a leaf.
    result = np.where(tried, tree.estimate[heaviest], np.inf)
    if not tried.any():
        return result
    target = placed(heaviest[tried], nodes[tried], tree.size, LEAF).take(positions.nodes)
    afresh = tree.options.missing == "fractional" and tree.table.has_missing.any()
    if afresh:  # More rows change the shares of missing values, so every row must go down again.
        result[tried] = 0
    else:  # The child's own rows stay where they are.
        target[went_to == target] = LEAF
    moving = (target != LEAF).nonzero()[0]
    owner = placed(np.arange(len(nodes)), nodes, tree.size, LEAF).take(positions.nodes.take(moving))
    positions, landed = positions._replace(nodes=target).take(moving), []
    while len(positions.rows):
        done = (tree.split.take(positions.nodes) == LEAF).nonzero()[0]
        landed.append((*positions.take(done), owner.take(done)))
        positions, source = tree.descend(positions)
        owner = owner.take(source)

    rows, at, weights, owners = zip(*landed)
    leaves, place = compact(np.concatenate(at), tree.size)
    shares = [np.ones(len(r)) if w is None else w for r, w in zip(rows, weights)]
    before = np.zeros_like(tree.summaries[leaves]) if afresh else tree.summaries[leaves]
    arrived = Positions(np.concatenate(rows), place, np.concatenate(shares))
    after = before + summarise(tree.table, arrived, len(leaves))
    change = np.subtract(*_estimate(tree, np.concatenate([after, before])).reshape(2, -1))
    owner = np.empty(len(leaves), dtype=np.intp)
    owner[place] = np.concatenate(owners)
    return np.asarray(result + np.bincount(owner, change, len(nodes)))


def with_most_leaves(tree: DecisionTree, most: int) -> DecisionTree:
    """Of the subtrees with at most this many leaves, the least impure: Bohanec and Bratko (1994)."""
    if tree.leaves_below[0] <= most:
        return tree
    as_leaf = impurities(tree)
    least: dict[int, Array] = {}  # For each node: its least impurity with 0, 1, 2... leaves.
    given: dict[int, Array] = {}  # For each child: its leaves, by the leaves that it and its earlier siblings have.
    for index, node in reversed(list(enumerate(tree.nodes))):
        together = np.zeros(1)
        for child in node.children:
            together, given[child] = _shared_out(together, least.pop(child), most)
        least[index] = np.append([np.inf, as_leaf[index]], together[2:])
    kept = np.zeros(len(tree.nodes), dtype=bool)
    leaves = {0: int(np.argmax(least[0] <= least[0].min() + 1e-9 * as_leaf[0]))}
    for index, node in enumerate(tree.nodes):
        left = leaves.get(index, 1)
        kept[index] = left > 1
        for child in reversed(node.children) if kept[index] else ():
            leaves[child] = int(given[child][left])
            left -= leaves[child]
    return tree.cut_back(kept)


def _shared_out(first: Array, second: Array, most: int) -> tuple[Array, Array]:
    """For each number of leaves: the least impurity of two parts together, and how many the second then has."""
    size = min(len(first) + len(second) - 1, most + 1)
    best, of_second = np.full(size, np.inf), np.zeros(size, dtype=np.intp)
    for count in range(1, min(len(second), size)):
        together = first[: size - count] + second[count]
        places = count + (together < best[count : count + len(together)]).nonzero()[0]
        best[places], of_second[places] = together[places - count], count
    return best, of_second
