"""The formulas of the books, over arrays of counts.

The first axis always runs over the classes. In a table, the second runs over the branches of a split.
For a numeric target the first axis holds three sums in place of class counts: n, Σy and Σy².
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .arrays import Array

TINY = 1e-300  # Stands in for a zero that would be divided by, or whose logarithm is multiplied by zero.
CONFIDENCE = 0.25  # C4.5's pruning confidence...
Z = 0.6744897501960817  # ...and the normal quantile of 1 - CONFIDENCE.


def shares(counts: Array) -> Array:
    return np.asarray(counts / np.maximum(counts.sum(axis=0), TINY))


def x_log_x(x: Array) -> Array:
    """x log2 x, with 0 log 0 = 0."""
    return np.asarray(x * np.log2(np.maximum(x, TINY)))


def entropy(counts: Array) -> Array:
    """-Σ p log2 p"""
    return np.asarray(0.0 - x_log_x(shares(counts)).sum(axis=0))


def gini(counts: Array) -> Array:
    """1 - Σ p²"""
    return np.asarray(1 - (shares(counts) ** 2).sum(axis=0))


def variance(sums: Array) -> Array:
    """Σy²/n - (Σy/n)². Centre y first: far from zero, the subtraction loses every digit."""
    n, y, y_squared = sums
    n = np.maximum(n, TINY)
    spread = y_squared / n - (y / n) ** 2
    return np.asarray(np.where(spread > 1e-13 * y_squared / n, spread, 0.0))


def sd(sums: Array) -> Array:
    """The population standard deviation."""
    return np.asarray(np.sqrt(variance(sums)))


def remainder(impurity: Callable[[Array], Array], table: Array, sizes: Array) -> Array:
    """The impurity left after a split: each branch's, weighted by its share of the rows."""
    return np.asarray((shares(sizes) * impurity(table)).sum(axis=0))


def split_info(sizes: Array) -> Array:
    """The entropy of the branch sizes."""
    return entropy(sizes)


def expected(table: Array) -> Array:
    """The counts that each branch would hold if the split told us nothing."""
    return np.asarray(shares(table.sum(axis=1, keepdims=True)) * table.sum(axis=0))


def chi_square(table: Array) -> Array:
    """Pearson's Σ (observed - expected)² / expected."""
    by_chance = expected(table)
    return np.asarray(((table - by_chance) ** 2 / np.maximum(by_chance, TINY)).sum(axis=(0, 1)))


def pessimistic_errors(rows: Array, errors: Array) -> Array:
    """C4.5's estimate of a leaf's errors on new rows: the upper limit of a confidence interval."""
    n = np.maximum(rows, 1e-12)
    e = np.maximum(errors, 1)
    f = np.minimum((e + 0.5) / n, 1)
    upper = n * (f + Z**2 / (2 * n) + Z * np.sqrt(f * (1 - f) / n + Z**2 / (4 * n**2))) / (1 + Z**2 / n)
    upper = np.where(e + 0.5 >= n, np.maximum(n, e), upper)
    without_errors = n * (1 - CONFIDENCE ** (1 / n))
    return np.where(errors >= 1, upper, without_errors + errors * (upper - without_errors))
