"""The criteria that score a split. To add one, add an entry to CRITERIA.

The search compares millions of splits, so each formula of `measures` is restated here as a branch's *cost*:
its size times its impurity, computed from its size n and one sum over its classes. The best split is the one
whose branches cost least.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import measures
from .arrays import Array
from .measures import TINY, x_log_x


class Criterion(NamedTuple):
    title: str
    figures: tuple[str, str, str]  # The working's names for: the impurity, what a split leaves of it, and the score.
    impurity: Callable[[Array], Array]
    cost: Callable[..., Array]  # cost(n, Σ term(count)); in regression, cost(n, Σy, Σy²).
    term: Callable[[Array], Array] | None = None  # None for a regression criterion.
    ratio: bool = False  # Divide the gain by the split information.
    against_expected: bool = False  # Divide each term by its class's share of the node.

    @property
    def regression(self) -> bool:
        return self.term is None

    @property
    def in_bits(self) -> bool:
        return self.term is x_log_x

    def size(self, table: Array) -> Array:
        return np.asarray(table[0] if self.term is None else table.sum(axis=0))

    def table_cost(self, table: Array, whole: Array) -> Array:
        """The cost of each branch in a table; `whole` is their sum, and broadcasts against it."""
        if self.term is None:
            return self.cost(*table)
        terms = self.term(table)
        if self.against_expected:
            terms = terms / np.maximum(measures.shares(whole), TINY)
        return self.cost(table.sum(axis=0), terms.sum(axis=0))


def _entropy_cost(n: Array, terms: Array) -> Array:
    """n × entropy = n log n - Σ c log c"""
    return np.asarray(x_log_x(n) - terms)


def _gini_cost(n: Array, terms: Array) -> Array:
    """n × Gini = n - Σ c² / n. With each c² divided by its class's share, it is minus the branch's chi-square."""
    return np.asarray(n - terms / np.maximum(n, TINY))


def _variance_cost(n: Array, y: Array, y_squared: Array) -> Array:
    """n × variance = Σy² - (Σy)² / n"""
    return np.asarray(_scatter(n, y, y_squared) / np.maximum(n, TINY))


def _sd_cost(n: Array, y: Array, y_squared: Array) -> Array:
    """n × sd = √(n Σy² - (Σy)²)"""
    scatter = _scatter(n, y, y_squared)
    return np.asarray(np.sqrt(scatter, out=scatter))


def _scatter(n: Array, y: Array, y_squared: Array) -> Array:
    """n Σy² - (Σy)², less a margin that keeps rounding from giving equal values a spread."""
    scatter = y_squared * (n * (1 - 1e-11))
    scatter -= y * y
    scatter -= 1e-11 * n * n
    return np.asarray(np.maximum(scatter, 0, out=scatter))


_IN_BITS = ("entropy", "remainder", "gain")
CRITERIA = {
    "gain": Criterion("information gain", _IN_BITS, measures.entropy, _entropy_cost, x_log_x),
    "gain_ratio": Criterion("gain ratio", _IN_BITS, measures.entropy, _entropy_cost, x_log_x, ratio=True),
    "gini": Criterion("Gini impurity", ("gini", "gini", "gini_reduction"), measures.gini, _gini_cost, np.square),
    "chi_square": Criterion(
        "chi-square", ("gini", "gini", "chi_square"), measures.gini, _gini_cost, np.square, against_expected=True
    ),
    "sd": Criterion("standard deviation", ("sd", "sd", "sdr"), measures.sd, _sd_cost),
    "variance": Criterion(
        "variance", ("variance", "variance", "variance_reduction"), measures.variance, _variance_cost
    ),
}
