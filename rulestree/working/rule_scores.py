"""`rule_scores`: how good each candidate rule is, by the measures that rule learners use.

Laplace estimate: Clark and Boswell, Rule induction with CN2 (1991). Likelihood ratio: Clark and Niblett, The CN2
induction algorithm (1989). FOIL gain: Quinlan, Learning logical definitions from relations (1990).
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.messages import amount, fixed, listed
from ..printing.document import Document, Figure, Grid, Heading, Math, Paragraph
from ..printing.printable import Printable
from ..tables.conditions import joined, quoted
from .formulas import WorkedFigure, exact, operation, share
from .node import NodeRecord
from .problem import Problem, rules_meant

SCORES = {
    "coverage": "Coverage",
    "accuracy": "Accuracy",
    "laplace": "Laplace",
    "m_estimate": "m-estimate",
    "likelihood_ratio": "Likelihood ratio",
    "foil_gain": "FOIL gain",
}
MOST_RULES = 200


class Covered(NamedTuple):
    """The rows that a rule covers, and those that it started from: of its own class, and of the others."""

    p: float
    n: float
    p0: float
    n0: float
    classes: int = 2


def rule_scores(
    df: pd.DataFrame | None = None,
    target: Hashable = None,
    where: Mapping[Any, Any] | None = None,
    *,
    rules: str | Mapping[Any, Sequence[float]],
    counts: Any = None,
    decimals: int = 3,
) -> RuleScores:
    """Each rule's coverage, accuracy, Laplace estimate, m-estimate, likelihood ratio and FOIL gain, with the working.

    Parameters
    ----------
    df, target : optional
        The table, if the rules are given as text.
    where : dict, optional
        The conditions that the rules start from, for the gain of adding one more.
    rules : str or dict
        A line for each rule, as `RuleSet.from_source` takes it; or each rule's positive and negative rows by its name.
    counts : optional
        With no table, the positive and negative rows in all. With one, as for `learn`.
    decimals : int
        How many to print.

    Returns
    -------
    RuleScores

    Examples
    --------
    >>> from rulestree import rule_scores
    >>> scores = rule_scores(counts=[100, 400], rules={"R1": [4, 1], "R2": [30, 10]})
    >>> scores.to_frame()["foil_gain"].round(1).tolist()
    [8.0, 57.2]
    """
    if df is not None and isinstance(rules, str):
        problem = Problem(df, target, {"task": "classification"} | ({} if counts is None else {"counts": counts}))
        covered = _on_a_table(problem, where, rules)
    elif df is None and isinstance(rules, Mapping):
        whole = _pair(counts, "counts=")
        covered = {name: Covered(*_pair(pair, f"Rule {name}"), *whole) for name, pair in rules.items()}
    else:
        raise TypeError('Give rules as text with a table; or, with none, like counts=[100, 400], rules={"R1": [4, 1]}')
    if not 0 < len(covered) <= MOST_RULES:
        raise ValueError(f"Give from 1 to {MOST_RULES} rules, not {len(covered)}")
    for name, one in covered.items():
        if one.p > one.p0 or one.n > one.n0 or not one.p + one.n:
            of = f"{amount(one.p0)} positive and {amount(one.n0)} negative rows"
            raise ValueError(f"Rule {name} must cover some of the {of}, not {amount(one.p)} and {amount(one.n)}")
    return RuleScores(covered, decimals)


def _pair(given: Any, what: str) -> tuple[float, float]:
    try:
        p, n = map(float, given)
    except (TypeError, ValueError):
        p = n = math.nan
    if not (0 <= p < math.inf and 0 <= n < math.inf):
        raise ValueError(f"{what} needs two counts, of positive and of negative rows, not {given!r}")
    return p, n


def _on_a_table(problem: Problem, where: Any, text: str) -> dict[Hashable, Covered]:
    """The counts of each rule of a text, under its spelling. An ELSE is passed over."""
    start, table = problem.at(where), problem.root.table
    covered: dict[Hashable, Covered] = {}
    for conditions, answer, _ in rules_meant(text, table):
        if not conditions:
            continue
        record = reduce(NodeRecord.child, conditions, start)
        is_own = np.array([value == answer.value for value in table.target.values])
        counts = record.counts if len(record.rows) else np.zeros(len(is_own))
        p, n = counts[is_own].sum(), counts[~is_own].sum()
        p0, n0 = start.counts[is_own].sum(), start.counts[~is_own].sum()
        covered[f"IF {joined(conditions)} THEN {quoted(answer.value)}"] = Covered(p, n, p0, n0, len(is_own))
    return covered


def _worked(name: Hashable, covered: Covered) -> Iterator[WorkedFigure]:
    """A rule's figures in the order of SCORES, each with its working and its usual slips."""
    p, n, p0, n0, k = covered
    rows, whole, prior = p + n, p0 + n0, share(p0, p0 + n0)
    yield WorkedFigure("coverage", name, share(rows, whole))

    advice = f"Yours divides by all {amount(whole)} rows: divide by those that the rule covers."
    yield WorkedFigure("accuracy", name, share(p, rows), slips=[("wrong_total", p / whole, advice)])

    slip = ("dropped_term", (p + 1) / (rows + 1), f"Yours adds 1 below the line: add the number of classes, {k}.")
    yield WorkedFigure("laplace", name, (exact(p) + 1) / (exact(rows) + k), slips=[slip])
    yield WorkedFigure("m_estimate", name, (exact(p) + exact(k) * prior) / (exact(rows) + k))

    pairs = [(observed, rows * total / whole) for observed, total in ((p, p0), (n, n0)) if observed]
    in_bits, in_nats = (
        exact(2) * operation("sum", *(exact(count) * share(count, expected).log(base) for count, expected in pairs))
        for base in (2, math.e)
    )
    note = "with the natural logarithm, as statistics books have it"
    yield WorkedFigure("likelihood_ratio", name, in_bits, [(in_nats, note)])

    formula = exact(p) * (share(p, rows).log(2) - prior.log(2)) if p else exact(0)
    gain = formula.value
    advice = f"Yours is the difference alone: multiply it by the {amount(p)} positive rows."
    slips = [
        ("natural_log", gain * math.log(2), "Yours is what the natural logarithm gives: use log2."),
        ("log10", gain * math.log10(2), "Yours is what log10 gives: use log2."),
        ("sign", -gain, "The two logarithms are the wrong way round."),
        ("dropped_term", gain / (p or 1), advice),
    ]
    yield WorkedFigure("foil_gain", name, formula, slips=slips)


class RuleScores(Printable):
    """Candidate rules' figures, from `rule_scores`. In the m-estimate, m is the number of classes.

    Examples
    --------
    >>> from rulestree import rule_scores
    >>> rule_scores(counts=[100, 400], rules={"R1": [4, 1], "R2": [30, 10]}).best("accuracy")
    ['R1']
    """

    def __init__(self, covered: Mapping[Hashable, Covered], decimals: int = 3) -> None:
        self._covered, self._decimals = covered, decimals
        self._figures = [figure for name, one in covered.items() for figure in _worked(name, one)]

    def best(self, measure: str = "foil_gain") -> list[Hashable]:
        """The rules that score highest by one of the frame's measures."""
        scores = self.to_frame()[measure]
        return list(scores.index[scores >= scores.max() - 1e-9])

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule: its positive and negative rows, and its figures, unrounded."""
        positive, negative, *_ = zip(*self._covered.values())
        figures = {"positive": list(positive), "negative": list(negative)}
        figures |= {name: [one.formula.value for one in self._figures if one.measure == name] for name in SCORES}
        return pd.DataFrame(figures, pd.Index(list(self._covered), name="rule", tupleize_cols=False))

    def _document(self) -> Document:
        rows = [
            [str(name), Figure.amount(p), Figure.amount(n), *(Figure.fixed(value, self._decimals) for value in values)]
            for name, p, n, *values in self.to_frame().itertuples()
        ]
        document: Document = [Grid(["Rule", "Positive", "Negative", *SCORES.values()], rows)]
        for name in self._covered:
            document.append(Heading(str(name), 4))
            for figure in (one for one in self._figures if one.subject == name):
                worked = f"{figure.formula} = {fixed(figure.formula.value, self._decimals)}"
                document.append(Paragraph(f"{SCORES[figure.measure]} = ", Math(worked)))
        best = [f"{SCORES[name]}: {listed(list(map(str, self.best(name))))}." for name in list(SCORES)[1:]]
        return [*document, Heading("The best rule", 4), *map(Paragraph, best)]
