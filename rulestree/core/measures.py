"""The impurity measures, and the criteria that choose a split by them.

Each measure is one entry, with its formula, its heading, its other spellings, and how it is worked by hand. The search,
the working and `check` all read these. To add an impurity, and a criterion with it, add one to IMPURITIES.

The formulas are those of `textbook`, over arrays. The first axis runs over the classes and, in a split's table, the
second over the branches. In regression the first axis holds three sums in place of class counts: n, Σy and Σy².
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .arrays import TINY, Array, in_blocks


class Naming(NamedTuple):
    key: str  # In frames, and as a keyword of `check`.
    heading: str
    spellings: str = ""  # What else a student may call it: in lower case, without spaces or punctuation.


@dataclass(frozen=True)
class Impurity:
    """How mixed a group of rows is."""

    criterion: Naming  # The `criterion=` that splits by it, and its title.
    own: Naming  # Of a node or a branch.
    weighted: Naming  # What a split leaves of it: the branches', weighted by their rows.
    gain: Naming  # What a split takes away.
    formula: Callable[[Array], Array]
    # The same by hand, on the working's expressions: from the classes' shares and the logarithm's base or, in
    # regression, from the squared error and the rows.
    by_hand: Callable[[Sequence[Any], float], Any]
    regression: bool = False
    summed: bool = False  # It is a total over the rows, so a split adds up its branches' without weights.

    def of(self, counts: Array, base: float = 2) -> Array:
        """The formula; for entropy, in any base."""
        return np.asarray(self.formula(counts) / self.unit(base))

    def unit(self, base: float) -> float:
        return float(np.log2(base)) if self is ENTROPY else 1.0

    def size(self, table: Array) -> Array:
        return np.asarray(table[0] if self.regression else table.sum(axis=0))


def shares(counts: Array) -> Array:
    return np.asarray(counts / np.maximum(counts.sum(axis=0), TINY))


def x_log_x(x: Array) -> Array:
    """x log2 x, with 0 log 0 = 0."""
    return np.asarray(x * np.log2(np.maximum(x, TINY)))


def entropy(counts: Array) -> Array:
    """-Σ p log2 p"""
    return np.asarray(0.0 - x_log_x(shares(counts)).sum(axis=0))


def variance(sums: Array) -> Array:
    """Σy²/n - (Σy/n)². Centre y first: far from zero, the subtraction loses every digit."""
    n, y, y_squared = sums
    n = np.maximum(n, TINY)
    spread = y_squared / n - (y / n) ** 2
    return np.asarray(np.where(spread > 1e-13 * y_squared / n, spread, 0.0))


def expected(table: Array, whole: Array) -> Array:
    """The counts that each branch would hold if the split of these `whole` counts told us nothing."""
    return np.asarray(shares(whole)[:, None] * table.sum(axis=0))


ENTROPY = Impurity(
    criterion=Naming("gain", "information gain"),
    own=Naming("entropy", "Entropy", "h e info information branchentropy"),
    weighted=Naming(
        "remainder",
        "Remainder",
        "weightedentropy weightedaverage conditionalentropy averageentropy expectedentropy "
        "expectedinformation entropyafter rem",
    ),
    gain=Naming("gain", "Gain", "informationgain infogain ig mutualinformation mi"),
    formula=entropy,
    by_hand=lambda shares, base: sum(-(p * p.log(base)) for p in shares),
)
GINI = Impurity(
    criterion=Naming("gini", "Gini impurity"),
    own=Naming("gini", "Gini", "giniindex giniimpurity"),
    weighted=Naming("gini", "Weighted Gini", "ginisplit"),
    gain=Naming("gini_reduction", "Gini reduction", "ginigain"),
    formula=lambda counts: 1 - (shares(counts) ** 2).sum(axis=0),
    by_hand=lambda shares, base: sum((-(p**2) for p in shares), 1),
)
ERROR = Impurity(
    criterion=Naming("error", "classification error"),
    own=Naming("error", "Error", "classificationerror misclassification misclassificationerror errorrate"),
    weighted=Naming("error", "Weighted error"),
    gain=Naming("error_reduction", "Error reduction", "errorgain"),
    formula=lambda counts: 1 - shares(counts).max(axis=0),
    by_hand=lambda shares, base: 1 - shares[0].max(*shares[1:]),
)
SD = Impurity(
    criterion=Naming("sd", "standard deviation"),
    own=Naming("sd", "SD", "std stdev standarddeviation"),
    weighted=Naming("sd", "Weighted SD"),
    gain=Naming("sdr", "SDR", "sdreduction standarddeviationreduction"),
    formula=lambda sums: np.sqrt(variance(sums)),
    by_hand=lambda sums, base: (sums[0] / sums[1]) ** 0.5,
    regression=True,
)
VARIANCE = Impurity(
    criterion=Naming("variance", "variance"),
    own=Naming("variance", "Variance", "var mse meansquarederror"),
    weighted=Naming("variance", "Weighted variance"),
    gain=Naming("variance_reduction", "Variance reduction"),
    formula=variance,
    by_hand=lambda sums, base: sums[0] / sums[1],
    regression=True,
)
SSE = Impurity(  # The rows times their variance, so it picks the same splits.
    criterion=VARIANCE.criterion,
    own=Naming("sse", "SSE", "rss ssr squarederror sumofsquarederrors sumofsquarederror residualsumofsquares"),
    weighted=Naming("sse", "Total SSE"),
    gain=Naming("sse_reduction", "SSE reduction", "rssreduction"),
    formula=lambda sums: variance(sums) * sums[0],
    by_hand=lambda sums, base: sums[0],
    regression=True,
    summed=True,
)
IMPURITIES = {impurity.own.key: impurity for impurity in (ENTROPY, GINI, ERROR, SD, VARIANCE, SSE)}
WEIGHTED = {impurity.weighted.key: impurity for impurity in IMPURITIES.values()}
GAINS = {impurity.gain.key: impurity for impurity in IMPURITIES.values()}


@dataclass
class SplitCounts:
    """A split's table, and those of its figures that are worked out so far."""

    table: Array
    sizes: Array
    left_out: float  # With fractional missing values, the rows where the column is missing.
    figures: dict[str, Array] = field(default_factory=dict)
    base: float = 2

    @property
    def known(self) -> Array:
        return np.asarray(self.sizes.sum(axis=0) / (self.sizes.sum(axis=0) + self.left_out))


class SplitMeasure(NamedTuple):
    """A figure of a whole split. It may use those listed before it."""

    name: Naming
    impurity: Impurity  # Which it belongs with.
    criterion: str  # Which picks a column's threshold for it.
    formula: Callable[[SplitCounts], Array]


def _weighted(impurity: Impurity) -> SplitMeasure:
    def of_branches(split: SplitCounts) -> Array:
        return in_blocks(partial(impurity.of, base=split.base), split.table)

    def formula(split: SplitCounts) -> Array:
        weights = 1 if impurity.summed else shares(split.sizes)
        return np.asarray((weights * of_branches(split)).sum(axis=0))

    return SplitMeasure(impurity.weighted, impurity, impurity.criterion.key, formula)


def _gain(impurity: Impurity) -> SplitMeasure:
    def formula(split: SplitCounts) -> Array:
        after = split.figures[impurity.weighted.key]
        fall = impurity.of(split.table.sum(axis=1), split.base) - after
        return np.asarray(split.known * np.where(fall > 1e-14 * after, fall, 0))

    return SplitMeasure(impurity.gain, impurity, impurity.criterion.key, formula)


def _with_left_out(split: SplitCounts) -> Array:
    return np.concatenate([split.sizes, np.full_like(split.sizes[:1], split.left_out)])


def _chi_square_terms(whole: Array, table: Array) -> Array:
    by_chance = expected(table, whole)
    return np.asarray(((table - by_chance) ** 2 / np.maximum(by_chance, TINY)).sum(axis=0))


SPLIT_INFO = SplitMeasure(
    Naming("split_info", "Split info", "splitinformation splitentropy intrinsicvalue intrinsicinformation iv"),
    impurity=ENTROPY,
    criterion="gain",
    formula=lambda split: ENTROPY.of(_with_left_out(split), split.base),
)
GAIN_RATIO = SplitMeasure(
    Naming("gain_ratio", "Gain ratio", "ratio gr informationgainratio"),
    impurity=ENTROPY,
    criterion="gain",
    formula=lambda split: split.figures["gain"] / np.maximum(split.figures["split_info"], TINY),
)
CHI_SQUARE = SplitMeasure(  # Pearson's Σ (observed - expected)² / expected.
    Naming("chi_square", "Chi-square", "chi2 chisquared χ2 χ²"),
    impurity=GINI,
    criterion="chi_square",
    formula=lambda split: in_blocks(partial(_chi_square_terms, split.table.sum(axis=1)), split.table).sum(axis=0),
)
_OF_IMPURITIES = [measure(impurity) for impurity in IMPURITIES.values() for measure in (_weighted, _gain)]
SPLIT_MEASURES = {measure.name.key: measure for measure in (*_OF_IMPURITIES, SPLIT_INFO, GAIN_RATIO, CHI_SQUARE)}


def score(table: Array, left_out: float, regression: bool, base: float = 2) -> dict[str, Array]:
    """Every figure of a split, from its (classes, branches, ...) table."""
    split = SplitCounts(table, (SD if regression else ENTROPY).size(table), left_out, base=base)
    split.figures["known"] = split.known
    for key, measure in SPLIT_MEASURES.items():
        if measure.impurity.regression == regression:
            split.figures[key] = measure.formula(split)
    return split.figures


class Shortcut(NamedTuple):
    """A branch's *cost*, which is its size times its impurity, restated from running sums.

    The best split is the one whose branches cost least. An impurity without a shortcut works too, more slowly.
    """

    cost: Callable[..., Array]  # cost(n, Σ term(count)); in regression, cost(n, Σy, Σy²).
    term: Callable[[Array], Array] = np.square


class Criterion(NamedTuple):
    title: str
    impurity: Impurity
    ratio: bool = False  # Divide the gain by the split information.
    against_expected: bool = False  # Divide each term by its class's share of the node, which gives chi-square.
    weighted: bool = False  # Tables have one more entry after the classes: the real rows, which the limits are about.

    @property
    def regression(self) -> bool:
        return self.impurity.regression

    @property
    def in_bits(self) -> bool:
        return self.impurity is ENTROPY

    @property
    def gain(self) -> str:
        """The figure that says how much a split brings."""
        return "chi_square" if self.against_expected else self.impurity.gain.key

    @property
    def shortcut(self) -> Shortcut:
        return SHORTCUTS[self.impurity.own.key]

    @property
    def can_scan(self) -> bool:
        """Whether every threshold can be scored in one pass along the sorted rows."""
        return self.impurity.own.key in SHORTCUTS and not self.against_expected

    def size(self, table: Array) -> Array:
        return self.impurity.size(table[:-1] if self.weighted else table)

    def rows(self, table: Array) -> Array:
        return np.asarray(table[-1]) if self.weighted else self.size(table)

    def table_cost(self, table: Array, whole: Array) -> Array:
        """The cost of each branch in a table; `whole` is their sum, and broadcasts against it."""
        if self.weighted:
            return self._replace(weighted=False).table_cost(table[:-1], whole[:-1])
        if self.impurity.own.key not in SHORTCUTS:
            return np.asarray(self.size(table) * in_blocks(self.impurity.formula, table))
        cost, term = self.shortcut
        if self.regression:
            return cost(*table)
        if self.against_expected:
            return cost(table.sum(axis=0), (term(table) / np.maximum(shares(whole), TINY)).sum(axis=0))
        return cost(table.sum(axis=0), in_blocks(lambda block: term(block).sum(axis=0), table))


def _sd_cost(n: Array, y: Array, y_squared: Array) -> Array:
    """n × sd = √(n Σy² - (Σy)²), less a margin that keeps rounding from giving equal values a spread."""
    return np.asarray(np.sqrt(np.maximum(y_squared * (n * (1 - 1e-11)) - y * y - 1e-11 * n * n, 0)))


SHORTCUTS = {
    "entropy": Shortcut(lambda n, terms: x_log_x(n) - terms, x_log_x),  # n log n - Σ c log c
    "gini": Shortcut(lambda n, terms: n - terms / np.maximum(n, TINY)),  # n - Σ c² / n
    "sd": Shortcut(_sd_cost),
    "variance": Shortcut(lambda n, y, y_squared: y_squared - y * y / np.maximum(n, TINY)),  # Σy² - (Σy)² / n
}
CRITERIA = {
    **{one.criterion.key: Criterion(one.criterion.heading, one) for one in IMPURITIES.values() if not one.summed},
    "gain_ratio": Criterion("gain ratio", ENTROPY, ratio=True),
    "chi_square": Criterion("chi-square", GINI, against_expected=True),
}
