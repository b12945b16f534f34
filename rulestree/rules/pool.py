"""Candidate rules: every path of some varied two-way trees, as it is and with needless conditions dropped."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..core.arrays import Array, starts_of
from ..core.options import HOMEWORK_ROWS, Options
from ..data.conditions import Condition, Within, merged
from ..model.tree import Model
from ..splits.choose import Choice, charge_for_values, choose
from ..trees.engine.batch import Batch
from ..trees.engine.finish import finish
from ..trees.engine.search import best_splits
from ..trees.grow import grow
from .sample import Body, Sample

TREES = 12
COLUMN_SHARE = 0.5  # What each tree but the first sees.
MOST_VALUES = 200  # A category with more is slow to group and seldom worth it, so only the first tree sees it.
FEWEST_NODES, MOST_NODES = 100, 1000  # From each tree, its largest nodes are taken: one for every five rows.


class Pool:
    """Rules and the rows that each covers, as one long list of (rule, row) pairs."""

    def __init__(self, sample: Sample, options: Options) -> None:
        bodies: dict[frozenset[object], Body] = {}
        nodes = min(max(sample.size // 5, FEWEST_NODES), MOST_NODES)
        for tree in _trees(sample, options):
            smallest = sorted(outcome.size for outcome in tree.outcomes)[-nodes:][0]
            path: list[Body] = []
            for index, depth, condition in tree.walk():
                path[depth:] = [merged((*path[depth - 1], condition)) if condition else ()]
                if not depth or tree.outcomes[index].size < smallest:
                    continue
                whole = tuple(bound for merged_one in path[depth] for bound in _bounds(merged_one))
                if frozenset(whole) not in bodies:
                    for body in (whole, _simplified(sample, whole)):
                        bodies.setdefault(frozenset(body), body)
        longest = math.inf if options.max_depth is None else options.max_depth
        self.bodies = [body for body in bodies.values() if len({one.column for one in body}) <= longest]
        self.bits = np.array([sample.bits(body) for body in self.bodies])
        covered = [sample.covered(body).nonzero()[0] for body in self.bodies]
        lengths = np.array([len(rows) for rows in covered], dtype=np.intp)
        self.starts = np.append(0, lengths.cumsum())
        self.rows = np.concatenate([np.zeros(0, dtype=np.intp), *covered])
        self.rule = np.arange(len(covered)).repeat(lengths)
        self.answers = np.array([_answer(sample, rows) for rows in covered])
        self.losses = sample.losses(self.answers.take(self.rule), self.rows)
        self.weights = sample.weights.take(self.rows)
        self.by_row = self.rows.astype(np.min_scalar_type(sample.size)).argsort(
            kind="stable"
        )  # The same pairs, row by row.
        self.row_lengths = np.bincount(self.rows, minlength=sample.size)
        self.row_starts = starts_of(self.row_lengths)


def _bounds(condition: Condition) -> Body:
    """An interval as its two bounds, so that either can be dropped."""
    if isinstance(condition, Within) and condition.low is not None and condition.high is not None:
        return condition._replace(high=None), condition._replace(low=None)
    return (condition,)


def _trees(sample: Sample, options: Options) -> list[Model]:
    """The first sees everything. Each of the others sees the rows reweighted at random, and some of the columns."""
    table, random = sample.table, np.random.RandomState(0)
    columns, trees = np.arange(len(table.features)), []
    least = max(2 if table.total > HOMEWORK_ROWS else 1, table.total // 5000)
    options = replace(options, min_samples_leaf=least, min_samples_split=3 * least - 1)
    weights, chosen = sample.weights, columns
    columns = columns[table.ordered | (table.sizes <= MOST_VALUES)]
    for _ in range(TREES):
        if (rows := weights.nonzero()[0]).size:
            trees.append(finish(grow(table.part(rows, weights[rows], chosen), options, _search))[0])
        weights = random.poisson(sample.weights).astype(float)
        chosen = np.sort(random.permutation(columns)[: max(2, math.ceil(COLUMN_SHARE * len(columns)))])
    return trees


def _search(batch: Batch) -> Choice:
    """CART's search, with a charge on grouping many values, some grouping of which always looks good."""
    found = best_splits(batch)
    for columns, _, sides in found.groups if batch.table.total > HOMEWORK_ROWS else ():
        found.charge[columns] = charge_for_values(batch, (sides > 0).sum(axis=0))
    return choose(batch, found)


def _answer(sample: Sample, rows: Array) -> float:
    if sample.regression:
        return float(np.average(sample.y[rows], weights=sample.weights[rows]))
    return int(np.bincount(sample.y[rows], sample.weights[rows]).argmax())


def _simplified(sample: Sample, body: Body) -> Body:
    """Drop conditions while that does not raise the Laplace estimate of the rule's error, (loss + 1) / (rows + 2)."""
    if len(body) == 1:
        return body
    fails = sample.failing(body)
    failures = fails.view(np.uint8).sum(axis=0, dtype=np.uint8)
    rows = (failures == 0).nonzero()[0]
    answer = np.asarray(_answer(sample, rows))
    loss, size, kept = sample.losses(answer, rows).sum(), sample.weights.take(rows).sum(), list(body)
    while len(kept) > 1:
        rows = (failures == 1).nonzero()[0]  # Those that dropping one condition would let in.
        let_in = fails.take(rows, axis=1).astype(float)
        losses, sizes = loss + let_in @ sample.losses(answer, rows), size + let_in @ sample.weights.take(rows)
        best = int(((losses + 1) / (sizes + 2)).argmin())
        if (losses[best] + 1) / (sizes[best] + 2) > (loss + 1) / (size + 2) + 1e-12:
            break
        loss, size = losses[best], sizes[best]
        failures -= fails[best]
        fails = np.concatenate([fails[:best], fails[best + 1 :]])
        del kept[best]
    return tuple(kept)
