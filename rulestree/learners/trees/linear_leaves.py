"""leaves="linear": a regularised linear or logistic model of the numeric columns in each leaf.

A split is worth what it adds to the fit of such models, less a charge for their extra weights (the Bayesian
information criterion). That charge also stops the growth, so there is nothing to prune.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import TINY, TOLERANCE, Array
from ...core.logistic import fit_logistic, softmax
from ...models.counting import Tally, attach_errors
from ...models.decision_tree import DecisionTree
from ...models.outcomes import Formula
from ...tables.columns import MISSING
from ...tables.table import Table
from .batch import Batch
from .choice import Choice, reaches_min_gain
from .splits import SLACK, Candidates

NOTE = (
    "Leaves hold linear models, so a split is judged by its fit gain: the bits for each row that models in its "
    "branches save over one model here. The charge is for their extra weights."
)
MOST_BRANCHES = 50
MOST_PIECES = 8  # How many linear pieces the search along a column looks ahead to.
FEWEST_ROWS = 10  # A leaf with fewer keeps its majority or mean...
ROWS_PER_WEIGHT = 4  # ...and a larger one may have a weight for every so many rows...
MOST_COLUMNS = 10  # ...up to this many.
RIDGE = {True: 1e-6, False: 0.1}  # On the weights of standardised columns: in regression, and in classification.
EXACT = 1e-9  # A squared error below this share of the target's variance counts as none.


class Sample(NamedTuple):
    """Some rows, ready for fitting."""

    regression: bool
    columns: Array  # Places in the table.
    x: Array  # (rows, columns), with NaN where missing.
    y: Array  # (rows, targets): the value, or a 0/1 column for each class.
    weights: Array

    @classmethod
    def of(cls, table: Table, rows: Array, weights: Array | None) -> Sample:
        columns = [column for column in range(len(table.features)) if table.measurable(column)]
        x, y = np.column_stack([table.floats(column, rows) for column in columns]), table.y[rows, None]
        y = y if table.target.ordered else (y == np.arange(len(table.target.values))).astype(float)
        return cls(table.target.ordered, np.array(columns), x, y, np.ones(len(rows)) if weights is None else weights)

    def take(self, rows: Array) -> Sample:
        return self._replace(x=self.x[rows], y=self.y[rows], weights=self.weights[rows])

    def design(self) -> tuple[Array, Array, Array, Array]:
        """The usable columns that go most with the target, their means and spreads, and their standardised values."""
        size, known = self.weights.sum(), ~np.isnan(self.x)
        held = np.maximum(self.weights @ known, TINY)
        mean = self.weights @ np.where(known, self.x, 0) / held
        centred = np.where(known, self.x - mean, 0)
        spread = np.sqrt(self.weights @ centred**2 / held)
        usable = ((spread > 1e-12 * np.abs(mean)) & (held >= 0.8 * size) & (size >= FEWEST_ROWS)).nonzero()[0]
        z = centred[:, usable] / spread[usable]
        strength = np.abs((z.T * self.weights) @ (self.y - self.weights @ self.y / size)).max(axis=1, initial=0)
        order = (-(strength / (strength.max(initial=0) or 1)).round(9)).argsort(kind="stable")
        best = np.sort(order[: min(MOST_COLUMNS, int(size / ROWS_PER_WEIGHT))])
        return usable[best], mean[usable[best]], spread[usable[best]], np.column_stack([z[:, best], np.ones(len(z))])


class LeafModel(NamedTuple):
    places: Array  # The sample's columns that it uses.
    mean: Array
    spread: Array
    weights: Array  # (columns and then the constant, scores), for standardised columns.
    classes: Array  # The first has the score 0.

    def losses(self, sample: Sample) -> Array:
        """For each row, weighted: its squared error, or minus twice its log-likelihood."""
        z = np.nan_to_num((sample.x[:, self.places] - self.mean) / self.spread)
        scores = z @ self.weights[:-1] + self.weights[-1]
        if sample.regression:
            return np.asarray(sample.weights * (scores - sample.y)[:, 0] ** 2)
        likelihood = (softmax(scores) * sample.y[:, self.classes]).sum(axis=1)
        return np.asarray(-2 * sample.weights * np.log(np.maximum(likelihood, 1e-6)))


def _solve(sample: Sample, z: Array, classes: Array) -> tuple[Array, float]:
    """Ridge regression, or the logistic model: the weights, and the deviance that they leave."""
    w, ridge = sample.weights, np.append(np.full(z.shape[1] - 1, RIDGE[sample.regression]), 1e-9)
    if sample.regression:
        mean = w @ sample.y / w.sum()
        weights = np.linalg.solve((z.T * w) @ z + np.diag(ridge), (z.T * w) @ (sample.y - mean))
        error = w @ (z @ weights + mean - sample.y) ** 2 + EXACT * w @ (sample.y - mean) ** 2
        weights[-1] += mean
        return weights, float(w.sum() * np.log(error[0] + TINY))
    return fit_logistic(z, sample.y[:, classes] * w[:, None], ridge)


def fit(sample: Sample, pruned: bool) -> LeafModel:
    """With `pruned`, columns are dropped while one does not earn the charge for its weights."""
    places, mean, spread, z = sample.design()
    classes = (sample.weights @ sample.y > 0).nonzero()[0]
    price = math.log(max(sample.weights.sum(), 2)) * (1 if sample.regression else len(classes) - 1)
    kept = list(range(len(places))) if price else []
    weights, deviance = _solve(sample, z[:, [*kept, -1]], classes)
    while kept:
        weakest = np.abs(weights[:-1]).max(axis=1).argsort(kind="stable")
        for drop in weakest if pruned else weakest[:1]:
            fewer = kept[:drop] + kept[drop + 1 :]
            simpler = _solve(sample, z[:, [*fewer, -1]], classes)
            if simpler[1] <= deviance + price:
                kept, (weights, deviance) = fewer, simpler
                break
        else:
            break
    return LeafModel(places[kept], mean[kept], spread[kept], weights, classes)


class SortedSample:
    """Rows sorted by one column. Running sums of products give any stretch's least-squares error at once."""

    def __init__(self, sample: Sample, codes: Array, least: float) -> None:
        z, y = sample.design()[3], sample.y - sample.weights @ sample.y / sample.weights.sum()
        self.size, self.least, self.end = z.shape[1], least, len(codes)
        self.products = np.zeros((self.end + 1, self.size, self.size + y.shape[1]))
        weighted = z * sample.weights[:, None]
        np.cumsum(weighted[:, :, None] * np.column_stack([z, y])[:, None], axis=0, out=self.products[1:])
        self.squares = np.append(0, (sample.weights * (y**2).sum(axis=1)).cumsum())
        self.rows = np.append(0, sample.weights.cumsum())
        self.changes = np.diff(codes).nonzero()[0] + 1
        charge = (self.size + 3) * math.log(max(self.rows[-1], 2)) / self.rows[-1]
        self.factor = math.exp(min(50, charge))  # A cut must shrink the error by this.

    def errors(self, starts: Array, ends: Array) -> Array:
        sums = self.products[ends] - self.products[starts]
        gram, moments = sums[..., : self.size], sums[..., self.size :]
        explained = (np.linalg.solve(gram + 1e-6 * np.eye(self.size), moments) * moments).sum(axis=(-2, -1))
        return np.asarray(np.maximum(self.squares[ends] - self.squares[starts] - explained, 0))

    def error(self, cuts: list[int]) -> float:
        return float(self.errors(np.array([0, *cuts]), np.array([*cuts, self.end])).sum() + 1e-7 * self.squares[-1])

    def allowed(self, start: int, end: int) -> Array:
        before = self.rows[self.changes]
        return np.asarray(self.changes[np.minimum(before - self.rows[start], self.rows[end] - before) >= self.least])

    def best_cut(self, start: int, end: int) -> list[int]:
        """None or one: try some evenly spaced cuts, then more around the best of them."""
        cuts = self.allowed(start, end)
        while len(cuts):
            step = 1 + len(cuts) // 48
            tried = cuts[::step]
            best = int((self.errors(np.array(start), tried) + self.errors(tried, np.array(end))).argmin())
            if step == 1:
                return [int(tried[best])]
            cuts = cuts[max(0, (best - 1) * step) : (best + 1) * step + 1]
        return []

    def pieces(self) -> list[int]:
        """The cuts. The best single one can lie inside a piece, so they are moved and dropped as more come."""
        cuts = self.best_cut(0, self.end)
        for _ in range(2 * MOST_PIECES if cuts else 0):
            more = [sorted(cuts + new) for ends in zip([0, *cuts], [*cuts, self.end]) if (new := self.best_cut(*ends))]
            trial = min(more, key=self.error, default=cuts)
            for i in [*range(len(trial))] * 2:
                bounds = [0, *trial, self.end]
                trial = min(trial, trial[:i] + self.best_cut(bounds[i], bounds[i + 2]) + trial[i + 1 :], key=self.error)
            while len(trial) > 1:
                fewer = min((trial[:i] + trial[i + 1 :] for i in range(len(trial))), key=self.error)
                if self.error(fewer) > self.error(trial) * self.factor:
                    break
                trial = fewer
            charged = self.error(trial) * self.factor ** (len(trial) - len(cuts))
            if charged >= self.error(cuts) * (1 - 1e-9) or len(trial) > MOST_PIECES:
                break
            cuts = trial
        return cuts


def suits(table: Table) -> bool:
    return table.total >= 2 * FEWEST_ROWS and any(map(table.measurable, range(len(table.features))))


def choose(batch: Batch, found: Candidates) -> Choice:
    """Score each column's split by how much better its branches' models fit than the node's."""
    for place, node in enumerate(batch.each()):
        sample = Sample.of(node.table, node.rows, node.weights)
        whole, size = fit(sample, pruned=False), float(node.size[0])
        before, floor = whole.losses(sample).sum(), EXACT * size * node.summaries[0, -1] + TINY
        in_bits = 1 / (2 * math.log(2) * size * (node.unit[0] or 1))
        per_weight = math.log(max(node.effective[0], 2)) * in_bits / node.table.efficiency
        for row in (found.gain[:, place] > -np.inf).nonzero()[0].tolist():
            at = (row, place)
            codes = node.codes(found.column[at][None])[0].astype(np.intp)
            if not found.by_value[at] and found.low[at] and batch.options.splitter == "best":
                found.low[at], found.high[at] = _place_cut(node, sample, codes) or (found.low[at], found.high[at])
            branch = found.partition(codes, row, place)
            if len(np.unique(branch)) > MOST_BRANCHES:
                found.gain[at] = -np.inf
                continue
            parts = [sample.take(branch == number) for number in np.unique(branch)]
            fits = [fit(part, pruned=False) for part in parts]
            after = sum(one.losses(part).sum() for one, part in zip(fits, parts))
            saved = size * math.log((before + floor) / (after + floor)) if sample.regression else before - after
            extra = max(0, sum(max(one.weights.size, 1) for one in fits) - whole.weights.size)
            found.gain[at], found.charge[at] = saved * in_bits, (extra + (1 if found.by_value[at] else 3)) * per_weight
    net, enough = found.gain - found.charge, reaches_min_gain(batch, found.gain)
    score = np.where(enough & (net * batch.unit > TOLERANCE), net * batch.unit, -np.inf)
    return Choice(found, found.charge, net, enough, score)


def _place_cut(node: Batch, sample: Sample, codes: Array) -> tuple[int, int] | None:
    """The codes on either side of the cut where one linear piece gives way to another."""
    order = codes.argsort(kind="stable")[(codes == MISSING).sum() :]
    sample, codes = sample.take(order), codes[order]
    line = SortedSample(sample, codes, max(FEWEST_ROWS / 2, node.options.smallest_pair) * SLACK)
    cuts = line.pieces()
    if not cuts:
        return None
    cut = min(cuts, key=lambda one: line.error([one]))
    for _ in range(0 if sample.regression else 2):  # Least squares only comes near: the logistic models move the cut.
        sides, allowed = np.split(np.arange(len(codes)), [cut]), line.allowed(0, len(codes))
        left, right = (fit(sample.take(rows), pruned=False).losses(sample) for rows in sides)
        cut = int(allowed[(left - right).cumsum()[allowed - 1].round(6).argmin()])
    return int(codes[cut - 1]), int(codes[cut])


def fill(model: DecisionTree, table: Table) -> DecisionTree:
    """Give each leaf its formula."""
    found, nodes = model.locate(table.rows()), list(model.nodes)
    for index in np.unique(found).tolist():
        rows = (found == index).nonzero()[0]
        sample = Sample.of(table, rows, None if table.weights is None else table.weights[rows])
        if nodes[index].outcome.error and len((fitted := fit(sample, pruned=True)).places):
            formula = _written(table, sample, fitted)
            nodes[index] = nodes[index]._replace(outcome=nodes[index].outcome._replace(formula=formula))
    model = replace(model, nodes=nodes)
    return attach_errors(model, Tally.of(model, table.rows(), table.y, table.weights))


def _written(table: Table, sample: Sample, fitted: LeafModel) -> Formula:
    """In the columns' own units, with no more digits than matter. These rounded weights are the model."""
    error = math.sqrt(fitted.losses(sample).sum() / sample.weights.sum())
    slack = 0.05 * (max(error, 1e-4 * np.abs(fitted.weights[:-1]).max(), TINY) if sample.regression else 1)

    def rounded(number: float, step: float) -> float:
        return round(float(number), -math.floor(math.log10(step))) + 0.0

    rows = []
    for *weights, constant in fitted.weights.T:
        slopes = [rounded(weight / spread, slack / spread) for weight, spread in zip(weights, fitted.spread)]
        rows.append([*slopes, rounded(constant - np.dot(slopes, fitted.mean), slack)])
    columns = tuple(table.columns[column] for column in sample.columns[fitted.places])
    return Formula(columns, tuple(map(tuple, rows)), () if sample.regression else tuple(fitted.classes.tolist()))
