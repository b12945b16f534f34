"""Other ways to propose a split: at random, along a diagonal, or as an exercise says."""

from __future__ import annotations

import itertools
import math

import numpy as np

from ...core.arrays import TOLERANCE, Array, first_best, scrambled
from ...tables.columns import MISSING
from .batch import Batch
from .choice import Choice
from .draft import given_thresholds, place_of
from .search import best_splits, category_splits
from .splits import HIGH, LOW, Candidates, counted_thresholds, one_bit

RANDOM_NOTE = (
    "Each ordered column offers one threshold: the one in the gap where a uniform random draw over its range fell."
)
DIAGONAL_NOTE = (
    "A sum of two columns is charged for naming them and for each digit of its weights, and shown only where it pays."
)
FEWEST_ROWS = 10  # At a node that tries a sum.
MOST_COLUMNS = 8  # Pairs are made of the columns that do best by themselves.
ANGLES, BINS = 12, 24  # The first, rough look at each pair.
DIGITS = (1, 2, 3)  # Of a sum's weights.


def random_splits(batch: Batch) -> Candidates:
    """splitter="random": each ordered column offers one randomly drawn threshold, as in an extra-tree."""
    found, table, starts = category_splits(batch), batch.table, batch.by_node.first
    seed, rows = (batch.options.random_state or 0) % 2**63, (batch.size + 0.123).round()
    for column in (table.ordered & (table.sizes > 0)).nonzero()[0][:, None]:
        codes, levels = batch.codes(column)[0].astype(np.intp), table.levels[column[0]].astype(float)
        finite = levels[np.isfinite(levels)]
        levels = levels.clip(finite.min(), finite.max()) if len(finite) else np.arange(len(levels))
        lowest = np.minimum.reduceat(np.where(codes == MISSING, len(levels), codes), starts)
        highest = np.maximum(np.maximum.reduceat(codes, starts), lowest)
        # The draw depends on the node alone, so the working repeats it, and the order of the rows does not matter.
        draw = scrambled(seed, column, lowest, highest, rows)
        cut = levels.searchsorted(levels[lowest - 1] * (1 - draw) + levels[highest - 1] * draw, side="right")
        _offer(batch, column, codes, np.maximum(np.minimum(cut, highest - 1), lowest)[batch.node], found)
    return found


def _offer(batch: Batch, column: Array, codes: Array, cut: Array | int, found: Candidates) -> None:
    """Record the one threshold of a column that comes after the code `cut`."""
    below = np.maximum.reduceat(codes * (codes <= cut), batch.by_node.first)
    above = np.minimum.reduceat(np.where(codes > cut, codes, codes.max()), batch.by_node.first)
    counts = batch.count(column, np.where(codes == MISSING, MISSING, LOW + (codes > cut))[None], HIGH)
    neighbours = np.array([0 * below, below, above])[counts.codes, counts.segments.index]
    counted_thresholds(batch, counts._replace(codes=neighbours), found)


def diagonal_splits(batch: Batch) -> Candidates:
    """splitter="diagonal": a node may also test a weighted sum of two numeric columns, like a + 2*b <= 3.

    The sum becomes one more ordered column of the table, so nothing after the search needs to know that it is special.
    """
    found, sums = best_splits(batch), Candidates(1, len(batch.size))
    for place, node in enumerate(batch.each()):
        if node.size[0] >= FEWEST_ROWS and (best := _best_sum(node, found.gain[:, place])):
            sums.put(0, place, **{name: array.item() for name, array in best.arrays().items()})
    for name, array in sums.arrays().items():
        setattr(found, name, np.concatenate([getattr(found, name), array]))
    return found


def _best_sum(node: Batch, alone: Array) -> Candidates | None:
    """The best sum at one node, if it beats the gains that the columns have `alone`."""
    table = node.table
    ranked = [int(c) for c in (-alone.round(9)).argsort(kind="stable") if alone[c] > -np.inf and table.measurable(c)]
    values = {column: table.floats(column, node.rows) for column in ranked[:MOST_COLUMNS]}
    spread = {column: _spread(x, node.weights) for column, x in values.items()}
    pairs = list(itertools.combinations(sorted(column for column in values if spread[column] > 0), 2))
    if not pairs:
        return None

    def gains(pair: tuple[int, int], angles: Array, bins: int | None = None) -> Array:
        a, b = (values[column] / spread[column] for column in pair)
        return _gains(node, np.cos(angles)[:, None] * a + np.sin(angles)[:, None] * b, bins)

    angles = (np.arange(ANGLES) + 0.5) * math.pi / ANGLES
    rough = np.array([gains(pair, angles, BINS) for pair in pairs])
    best = int(first_best(rough.ravel()))
    (a, b), angle = pairs[best // ANGLES], angles[best % ANGLES]
    for zoom in range(4):  # Look ever closer around the best direction; take the middle of equally good ones.
        nearby = angle + np.linspace(-1, 1, 9) * math.pi / ANGLES / 4**zoom
        scores = gains((a, b), nearby)
        equals = nearby[scores >= scores.max() - TOLERANCE]
        angle = equals[len(equals) // 2]

    slope = math.tan(angle) * spread[a] / spread[b]
    if not 1e-100 < abs(slope) < 1e100:
        return None
    choices = [(digits, weights) for digits in DIGITS for weights in _roundings(slope, digits)]
    bits = math.log2(len(pairs)) + np.array([2 + math.log2(10) * digits for digits, _ in choices])
    charges = bits * one_bit(node) / node.size
    net = _gains(node, np.array([x * values[a] + y * values[b] for _, (x, y) in choices])) - charges
    best = int(first_best(net))
    if not net[best] > alone.max() + TOLERANCE:
        return None

    column = table.add_sum(tuple(zip(choices[best][1], (table.columns[a], table.columns[b]))))
    codes, result = node.codes(np.array([column]))[0], Candidates(1, 1)
    counted_thresholds(node, node.count(np.array([0]), codes[None], int(codes.max())), result)
    result.column[0], result.charge[0] = column, charges[best]
    return None if result.by_value[0, 0] else result


def _spread(x: Array, weights: Array | None) -> float:
    """The standard deviation of the known values, without float noise."""
    known = ~np.isnan(x)
    return float(f"{np.sqrt(np.cov(x[known], aweights=None if weights is None else weights[known], ddof=0)):.9g}")


def _roundings(slope: float, digits: int) -> list[tuple[float, float]]:
    """Weights in the ratio 1 : slope, one of them 1 and the other with few digits; larger numbers first."""
    ways = [(1.0, float(f"{slope:.{digits}g}")), (float(f"{abs(1 / slope):.{digits}g}"), math.copysign(1, slope))]
    return ways if abs(slope) >= 1 else ways[::-1]


def _gains(node: Batch, sums: Array, bins: int | None = None) -> Array:
    """The gain of each row of `sums` at its best threshold: between any two values, or between equal-width bins."""
    found, known = Candidates(len(sums), 1), ~np.isnan(sums[0])
    if known.sum() < 2:
        return found.gain[:, 0]
    codes = np.full(sums.shape, MISSING)
    if bins:
        low, high = sums[:, known].min(axis=1, keepdims=True), sums[:, known].max(axis=1, keepdims=True)
        codes[:, known] = 1 + (sums[:, known] - low) / np.maximum(high - low, 1e-300) * (bins - 1e-6)
    else:
        codes[:, known] = [np.unique(row, return_inverse=True)[1] + 1 for row in sums[:, known]]
    for rows in np.array_split(np.arange(len(sums)), min(len(sums), 1 + codes.size * node.width // 500_000)):
        counted_thresholds(node, node.count(rows, codes[rows], int(codes.max())), found)
    return found.gain[:, 0]


def at_given_thresholds(batch: Batch, found: Candidates) -> Candidates:
    """threshold=: each column that it names offers only that threshold."""
    for column, threshold in given_thresholds(batch.table, batch.options).items():
        found.gain[column], found.by_value[column], own = -np.inf, False, np.array([column])
        _offer(batch, own, batch.codes(own)[0].astype(np.intp), batch.table.last_code(column, threshold), found)
        found.gain[column, found.by_value[column]], found.by_value[column] = -np.inf, False
    return found


def with_given_root(batch: Batch, choice: Choice) -> Choice:
    """root=: at the one node that holds every row, only that column is in the running."""
    if batch.options.root is None or batch.size[0] < batch.table.total * (1 - 1e-9):
        return choice
    column, score = place_of(batch.table, batch.options.root, "root"), np.full_like(choice.score, -np.inf)
    if choice.candidates.gain[column, 0] == -np.inf:
        raise ValueError(f"root={batch.options.root!r} cannot split the rows: it has one value, or too small a branch")
    score[column] = 1.0
    return choice._replace(score=score)
