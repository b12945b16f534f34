"""Candidate rules: every path of some varied two-way trees, as it is and with needless conditions dropped."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..data.conditions import merged
from ..learner.finish import finish
from ..learner.grow import grow
from ..learner.prune import prune
from ..model.nodes import Model
from ..options import Options
from ..search.batch import Batch
from ..search.best import best_splits
from ..search.choose import Choice, branch_price, choose
from .sample import Body, P, Sample

MOST_NODES = 300  # From each tree, the largest.


class Pool:
    """Rules and the rows that each covers, as one long list of (rule, row) pairs."""

    def __init__(self, sample: Sample, options: Options) -> None:
        bodies: dict[frozenset[object], Body] = {}
        for tree in _trees(sample, options):
            smallest = sorted(outcome.size for outcome in tree.outcomes)[-MOST_NODES:][0]
            path: list[Body] = []
            for index, depth, condition in tree.walk():
                path[depth:] = [merged((*path[depth - 1], condition)) if condition else ()]
                if depth and tree.outcomes[index].size >= smallest and frozenset(path[depth]) not in bodies:
                    for body in (path[depth], _simplified(sample, path[depth])):
                        bodies.setdefault(frozenset(body), body)
        self.bodies = [body for body in bodies.values() if options.max_depth is None or len(body) <= options.max_depth]
        covered = [sample.covered(body).nonzero()[0] for body in self.bodies]
        self.rows = np.concatenate([np.zeros(0, dtype=np.intp), *covered])
        self.rule = np.arange(len(covered)).repeat([len(rows) for rows in covered])
        self.answers = np.array([_answer(sample, rows) for rows in covered])
        self.losses = sample.losses(self.answers.take(self.rule), self.rows)
        self.weights = sample.weights.take(self.rows)


def _trees(sample: Sample, options: Options) -> list[Model]:
    """The first sees everything. Each of the others sees the rows reweighted at random, and most of the columns."""
    table, random = sample.table, np.random.RandomState(0)
    columns, trees = len(table.features), []
    options = replace(
        options,
        prune=P["prune"] and table.total > 50,
        min_samples_leaf=max(P["leaf"] if table.total > 50 else 1, table.total // 2000),
    )
    for number in range(P["trees"]):
        weights = random.poisson(sample.weights).astype(float) if number and P["boot"] else sample.weights
        chosen = (
            np.sort(random.permutation(columns)[: round(P["cols"] * columns + 0.49)]) if number else np.arange(columns)
        )
        rows = weights.nonzero()[0]
        if len(rows):
            tree = grow(table.part(rows, weights[rows], chosen), options, _search)
            prune(tree)
            trees.append(finish(tree)[0])
    return trees


def _search(batch: Batch) -> Choice:
    """CART's search, with a charge on grouping many values, some grouping of which always looks good."""
    found = best_splits(batch)
    for columns, _, sides in found.groups if batch.table.total > 50 else ():
        found.charge[columns] = np.maximum((sides > 0).sum(axis=0) - 2, 0) * branch_price(batch) / batch.size * 0.7
    return choose(batch, found)


def _answer(sample: Sample, rows: Array) -> float:
    if sample.regression:
        return float(np.average(sample.y[rows], weights=sample.weights[rows]))
    return int(np.bincount(sample.y[rows], sample.weights[rows]).argmax())


def _simplified(sample: Sample, body: Body) -> Body:
    """Drop conditions while that does not raise the Laplace estimate of the rule's error, (loss + 1) / (rows + 2)."""
    if len(body) == 1:
        return body
    fails = ~np.array([sample.passing(condition) for condition in body])
    failures = fails.sum(axis=0, dtype=np.int16)
    amounts = np.column_stack(
        [sample.losses(np.asarray(_answer(sample, (failures == 0).nonzero()[0]))), sample.weights]
    )
    loss, size = amounts[failures == 0].sum(axis=0)
    kept = list(range(len(body)))
    while len(kept) > 1:
        near = (failures == 1).nonzero()[0]
        more = fails.take(near, axis=1)[kept] @ amounts[near]
        estimates = (loss + more[:, 0] + 1) / (size + more[:, 1] + 2)
        best = int(estimates.argmin())
        if estimates[best] > (loss + 1) / (size + 2) + 1e-12:
            break
        loss, size = loss + more[best, 0], size + more[best, 1]
        failures -= fails[kept.pop(best)]
    return tuple(body[i] for i in kept)
