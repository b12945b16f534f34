"""Each formula with its numbers filled in, as it would be written on a board."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import measures
from ..arrays import Array
from ..data.columns import Column
from ..export.document import Math
from ..messages import amount, fixed
from .node import Split

MOST_TERMS = 12
HEADINGS = {
    "entropy": "Entropy",
    "remainder": "Remainder",
    "gain": "Gain",
    "split_info": "Split info",
    "gain_ratio": "Gain ratio",
    "gini": "Weighted Gini",
    "gini_reduction": "Gini reduction",
    "chi_square": "Chi-square",
    "known": "Known",
    "sd": "Weighted SD",
    "sdr": "SDR",
    "variance": "Weighted variance",
    "variance_reduction": "Variance reduction",
    "fit_gain": "Fit gain",
    "charge": "Charge",
    "net_gain": "Net gain",
}
IMPURITIES = {"entropy": "Entropy", "gini": "Gini", "sd": "SD", "variance": "Variance"}
MEASURES = {"entropy": measures.entropy, "gini": measures.gini, "sd": measures.sd, "variance": measures.variance}
AFTER = {"remainder": "entropy", "gini": "gini", "sd": "sd", "variance": "variance"}  # What each is a weighted mean of.
FALL = {
    "gain": "remainder",
    "gini_reduction": "gini",
    "sdr": "sd",
    "variance_reduction": "variance",
}  # What each takes away.


def fraction(part: float, whole: float) -> str:
    return f"{amount(part)}/{amount(whole)}"


def chain(terms: Sequence[str], sign: str = " + ") -> str:
    return sign.join(terms if len(terms) <= MOST_TERMS else [*terms[: MOST_TERMS - 2], "...", terms[-1]])


class Board(NamedTuple):
    decimals: int
    classes: Sequence[int]  # The order in which to write them.

    def number(self, value: float | Array) -> str:
        return fixed(float(value), self.decimals)

    def _entropy(self, counts: Array, terms_too: bool) -> str:
        counts = counts[counts > 0]
        shares = [fraction(count, counts.sum()) for count in counts]
        text = "-" + chain([f"({share})log2({share})" for share in shares], " - ")
        terms = chain([self.number(term) for term in -measures.x_log_x(measures.shares(counts))])
        return f"{text} = {terms}" if terms_too and len(counts) > 1 else text

    def impurity(self, measure: str, counts: Array, terms_too: bool = True) -> Math:
        if measure in ("sd", "variance"):  # The sum of squared distances from the mean, over the rows.
            text = f"{self.number(measures.variance(counts) * counts[0])} / {amount(counts[0])}"
            text = f"√({text})" if measure == "sd" else text
        elif measure == "gini":
            text = "1 - " + chain([f"({fraction(c, counts.sum())})²" for c in counts[list(self.classes)] if c], " - ")
        else:
            text = self._entropy(counts[list(self.classes)], terms_too)
        return Math(f"{text} = {self.number(MEASURES[measure](counts))}")

    def figure(self, name: str, split: Split) -> Math:
        """One of a split's figures, from those before it."""
        table, figures = split.table, split.figures
        sizes = table[0] if "sd" in figures else table.sum(axis=0)
        if name in AFTER:
            impurities = MEASURES[AFTER[name]](table)
            text = chain(
                [f"({fraction(size, sizes.sum())}) × {self.number(value)}" for size, value in zip(sizes, impurities)]
            )
        elif name in FALL:
            text = f"{self.number(MEASURES[AFTER[FALL[name]]](table.sum(axis=1)))} - {self.number(figures[FALL[name]])}"
            text = f"({fraction(sizes.sum(), sizes.sum() + split.left_out)}) × ({text})" if split.left_out else text
        elif name == "split_info":
            text = self._entropy(np.append(sizes, split.left_out), terms_too=False)
        elif name == "gain_ratio":
            text = f"{self.number(figures.get('net_gain', figures['gain']))} / {self.number(figures['split_info'])}"
        else:
            cells = zip(*(counts[list(self.classes)].T.ravel() for counts in (table, measures.expected(table))))
            text = chain([f"({amount(seen)} - {self.number(due)})² / {self.number(due)}" for seen, due in cells if due])
        return Math(f"{text} = {self.number(figures[name])}")

    def midpoint(self, column: Column, low: float, high: float, threshold: float) -> str:
        low_, high_, cut = (column.show(value) for value in (low, high, threshold))
        if column.kind != "number" or not abs(low / 2 + high / 2 - threshold) <= 1e-6 * abs(high - low) < np.inf:
            return f"between {low_} and {high_}: {cut}"
        return Math(f"({low_} + {f'({high_})' if high < 0 else high_}) / 2 = {cut}")
