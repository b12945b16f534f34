"""The working of pruning: a learner's own, with C4.5's upper limits; and that of `tree.prune`.

Pessimistic: Quinlan, C4.5 (1993), chapter 4. Reduced error: Quinlan, Simplifying decision trees (1987).
Cost-complexity: Breiman and others, Classification and Regression Trees (1984), chapter 3.
"""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.messages import amount, chain, counted, fixed
from ..learners.trees.pruning import MARGIN, pessimistic_errors, prune_upwards
from ..models.decision_tree import DecisionTree
from ..printing import wording
from ..printing.document import Document, Figure, Grid, Heading, Math, Paragraph
from ..printing.printable import Printable
from ..tables.conditions import name_of
from .formulas import Expression, Name, WorkedFigure, exact, operation, share
from .grid import about_pruning
from .history import ESTIMATES, History, titles_of
from .node import NodeRecord

MOST_DECISIONS, MOST_LIMITS = 100, 60  # In print. Frames are whole.
MOST_CHECKED, MOST_EXACT_ROWS = 200, 1_000  # The nodes whose pruning is checked; the rows of an exact binomial limit.
# The C4.5 program reads z off straight lines between these, which gives 0.6925 at 25% where the exact z is 0.6745.
TABLED_CONFIDENCE = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
TABLED_Z = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
BASES = {
    "training": "C4.5 first collapses any subtree that gets no more training rows right than a leaf would.",
    "pessimistic": (
        "From the bottom up, each leaf's errors on new rows are estimated as N × U(E, N). "
        f"The simpler tree is taken unless it is worse by more than {MARGIN}."
    ),
    "priced": (
        "From the bottom up, each leaf costs its squared error plus a price: ln(rows × columns) times the variance "
        "that the pruned tree leaves unexplained."
    ),
}


def pruning_page(history: History, max_depth: float, most: int, decimals: int) -> Document:
    """A learner's pruning: how each pass works, and the `most` decisions of it that are nearest the root."""
    decisions = history.decisions()
    described = about_pruning(history.lengths, history.grown.schema.regression) if history.lengths else ""
    document: Document = []
    for basis, text in (BASES | {"description": described}).items():
        made = decisions[(decisions["basis"] == basis) & (decisions["depth"] <= max_depth)]
        if made.empty:
            continue
        frame = made.nsmallest(most, "depth").sort_index().drop(columns=["depth", "basis"])
        frame = frame.rename(columns={"errors": "squared_error"} if history.grown.schema.regression else {})
        document += _limits_of_nodes(history, max_depth, decimals) if basis == "pessimistic" else []
        document += [Paragraph(text), *_decisions(frame.dropna(axis=1, how="all"), len(made), ESTIMATES, decimals)]
    return [Heading("Pruning", 3), *document] if document else []


def _decisions(shown: pd.DataFrame, total: int, costs: Collection[str], decimals: int) -> Document:
    """A table of some of the `total` decisions. Its `costs` have decimals, and its other numbers count rows."""

    def cell(name: Any, value: Any) -> str:
        if isinstance(value, str):
            return value
        return Figure.fixed(value, decimals) if name in costs else Figure.amount(value)

    header = [ESTIMATES.get(name, name.replace("_", " ").capitalize()) for name in shown.columns]
    rows = [[cell(name, value) for name, value in line.items()] for line in shown.to_dict("records")]
    rest = Paragraph(f"... and {counted(total - len(shown), 'deeper decision')}; pruning() has them all.")
    return [Grid(header, rows, prose=0), *([rest] if len(shown) < total else [])]


def upper_limit(errors: float, rows: float, confidence: float, z: float | None = None) -> float:
    """U(E, N): C4.5's upper limit on the error rate of a leaf with E errors in N rows."""
    return float(pessimistic_errors(np.asarray(rows), np.asarray(errors), confidence, z)) / rows


def _errors_and_rows(counts: Any) -> tuple[float, float]:
    return float(sum(counts) - max(counts)), float(sum(counts))


def _limits(leaves: Sequence[tuple[str, Any]], confidence: float, decimals: int) -> Document:
    """How U is worked out; and a table of U and N × U, from each leaf's name and class counts."""
    z, lines = fixed(NormalDist().inv_cdf(1 - confidence), 3), []
    how = (
        f"U(E, N) is the upper limit, at confidence {confidence}, on the error rate of a leaf that gets E of its "
        f"N rows wrong. With no errors it is 1 - {confidence}^(1/N). Otherwise it is "
        f"(f + z²/2N + z √(f(1 - f)/N + z²/4N²)) / (1 + z²/N), with f = (E + 0.5)/N and z = {z}."
    )
    for name, counts in leaves:
        errors, rows = _errors_and_rows(counts)
        limit = upper_limit(errors, rows, confidence)
        figures = [Figure.fixed(limit, decimals), Figure.fixed(rows * limit, decimals)]
        lines.append([name, Figure.amount(errors), Figure.amount(rows), *figures])
    return [Paragraph(how), *([Grid(["As a leaf", "E", "N", "U(E,N)", "N × U"], lines)] if lines else [])]


def _limits_of_nodes(history: History, max_depth: float, decimals: int) -> Document:
    """How U is worked out; and each node's, if the tree is small enough to prune by hand."""
    grown, leaves = history.grown, []
    if len(grown.nodes) <= MOST_LIMITS and history.table.importance is None:
        titles = titles_of(grown)
        leaves = [(titles[node], grown.outcomes[node].counts) for node, depth, _ in grown.walk() if depth <= max_depth]
    return _limits(leaves, history.options.pruning_confidence, decimals)


def one_split_pruned(record: NodeRecord, decimals: int) -> Document:
    """The node as a leaf, against its chosen split with a leaf on each branch."""
    split, confidence = record.splits[record.tied[0]], record.options.pruning_confidence
    leaves = [*zip(map(str, split.conditions), split.table.T), (record.title, record.counts)]
    *branches, as_leaf = (sum(counts) * upper_limit(*_errors_and_rows(counts), confidence) for _, counts in leaves)
    total = Math(f"{chain([fixed(one, decimals) for one in branches])} = {fixed(sum(branches), decimals)}")
    fate = "is pruned" if as_leaf <= sum(branches) + MARGIN else "stays"
    ending = f", against {fixed(as_leaf, decimals)} for one leaf: it {fate}."
    comparison = Paragraph("With its branches as leaves, the split costs ", total, ending)
    return [Heading("Pruning", 3), *_limits(leaves, confidence, decimals), comparison]


def _uncorrected(errors: float, rows: float, z: float) -> float:
    """U by the normal approximation, with no half error added."""
    f = errors / rows
    return (f + z**2 / (2 * rows) + z * math.sqrt(f * (1 - f) / rows + z**2 / (4 * rows**2))) / (1 + z**2 / rows)


def _binomial(errors: float, rows: float, confidence: float) -> float:
    """The rate, to six decimals, at which so few errors have this chance."""

    def chance_of_more(millionths: int) -> float:
        rate, n = millionths / 1e6, int(rows)
        return 1 - sum(math.comb(n, k) * rate**k * (1 - rate) ** (n - k) for k in range(int(errors) + 1))

    is_exact = not (errors % 1 or rows % 1) and rows <= MOST_EXACT_ROWS
    return bisect(range(10**6), 1 - confidence, key=chance_of_more) / 1e6 if is_exact else math.nan


def pessimistic_figures(history: History) -> Iterator[WorkedFigure]:
    """U(E, N) of every node as it was grown, and its estimated errors: by C4.5's formula, and by other courses'."""
    grown, confidence = history.grown, history.options.pruning_confidence
    is_pessimistic = history.options.prune and history.options.preset.pruning in ("pessimistic", "raising")
    if not is_pessimistic or grown.schema.regression or len(grown.nodes) > MOST_CHECKED:
        raise ValueError(f"Pruning figures are checked for C4.5's pruning of up to {MOST_CHECKED} nodes")
    tabled = float(np.interp(confidence, TABLED_CONFIDENCE, TABLED_Z))
    limits: dict[str, Callable[[float, float], float]] = {
        f"with z = {fixed(tabled, 4)}, as in Quinlan's book": partial(upper_limit, confidence=confidence, z=tabled),
        "as the exact binomial limit": partial(_binomial, confidence=confidence),
    }
    for z in (round(tabled, 2), NormalDist().inv_cdf(1 - confidence)):
        note = f"with z = {fixed(z, 2)} and no half error added, as Witten and Frank have it"
        limits[note] = partial(_uncorrected, z=z)
    others = {note: _estimates(grown, limit) for note, limit in limits.items()}
    for key, formula in _estimates(grown, partial(upper_limit, confidence=confidence)).items():
        yield WorkedFigure(*key, formula, [(formulas[key], note) for note, formulas in others.items()])


def _estimates(grown: DecisionTree, limit: Callable[[float, float], float]) -> dict[tuple[str, Any], Expression]:
    """Each node's U, and its estimated errors as a leaf and as a pruned subtree, by their keyword and subject."""
    formulas, least = dict[tuple[str, Any], Expression](), dict[int, Expression]()
    for index, (node, title) in reversed(list(enumerate(zip(grown.nodes, titles_of(grown))))):
        errors, rows = _errors_and_rows(node.outcome.counts)
        pair = (amount(errors), amount(rows))
        u = Expression("number", limit(errors, rows), text="U({}, {})".format(*pair), name=Name("upper_limit", pair))
        formulas["upper_limit", pair] = u
        formulas["as_leaf", title] = least[index] = exact(rows) * u
        if node.conditions:
            formulas["as_subtree", title] = subtree = operation("sum", *(least[child] for child in node.children))
            least[index] = min(least[index], subtree, key=lambda one: one.value)
    return formulas


def _errors(counts: DecisionTree) -> tuple[Array, Array]:
    """The errors of each node as a leaf; and of the rows that stop there as it is."""
    schema, outcomes = counts.schema, counts.outcomes
    answers = np.array([schema.number(outcome.value) for outcome in outcomes])
    as_leaf = schema.loss.errors(np.array([outcome.summary for outcome in outcomes]), answers)
    stopping = np.array([outcome.error for outcome in outcomes])
    return np.where([bool(node.conditions) for node in counts.nodes], as_leaf, stopping), stopping


def with_majorities(model: DecisionTree, counts: DecisionTree) -> DecisionTree:
    """A hand-written or imported tree with an answer at each split too: the best for the rows counted there."""
    target, outcomes = counts.schema.target, list(model.outcomes)
    best = counts.schema.loss.answers(np.array([outcome.summary for outcome in counts.outcomes])).tolist()
    for index, node in enumerate(counts.nodes):
        answer = best[index] if target.ordered else target.values[best[index]]
        if node.conditions and node.outcome.size and (target.ordered or answer in model.schema.target.codes):
            outcomes[index] = outcomes[index]._replace(value=answer)
    return model.with_outcomes(model.schema, outcomes)


class Pruning(Printable):
    """The working of `Tree.prune`: each split as a leaf and as a subtree, from the bottom up.

    Examples
    --------
    >>> from rulestree import learn, load_dataset
    >>> learn(load_dataset("weather"), "Play").prune(alpha=0.1).working().pruning()["decision"].tolist()
    ['keep', 'keep', 'leaf']
    """

    def __init__(self, model: DecisionTree, counts: DecisionTree, alpha: float | None) -> None:
        """`counts` is the model, counted on the rows that judge it. With no `alpha`, those are validation rows."""
        self._counts, self._alpha, rows = counts, alpha, 1 if alpha is None else counts.schema.whole.size
        errors, stopping = _errors(counts)
        terms = [errors / rows + (alpha or 0), errors, np.ones(len(model.nodes))]
        _, as_subtree, (_, below, leaves), kept = prune_upwards(model.levels, terms, [stopping / rows, stopping])
        splits = [name_of(node.conditions[0].column) if node.conditions else None for node in counts.nodes]
        columns: dict[str, Any] = {
            "node": titles_of(model),
            "split": splits,
            "rows": [one.size for one in counts.outcomes],
        }
        if alpha is not None:  # These are of each subtree as it is pruned below its top.
            columns |= {"leaf_errors": errors, "subtree_errors": below, "leaves": leaves}
            columns["critical_alpha"] = (errors - below) / rows / np.maximum(1, leaves - 1)
        columns |= {"as_leaf": terms[0], "as_subtree": as_subtree, "decision": np.where(kept, "keep", "leaf")}
        self._decisions = pd.DataFrame(columns).dropna(subset="split")[::-1]
        how = "pruned by reduced error" if alpha is None else f"pruned by cost-complexity at alpha={alpha}"
        learner = f"{model.schema.learner}, {how}" if model.schema.learner else ""
        self._pruned = DecisionTree(replace(model.schema, learner=learner), model.cut_back(kept).nodes)

    def pruning(self) -> pd.DataFrame:
        """A row for each split, deepest first. `critical_alpha` is the alpha from which a leaf costs no more."""
        return self._decisions.reset_index(drop=True)

    to_frame = pruning

    @property
    def _figures(self) -> list[WorkedFigure]:
        lines = self.pruning().to_dict("records")
        return [WorkedFigure(name, line["node"], one) for line in lines for name, one in self._formulas(line).items()]

    def _formulas(self, line: Mapping[Any, Any]) -> dict[str, Expression]:
        """The formulas behind one decision."""
        if self._alpha is None:
            return {name: exact(line[name]) for name in ("as_leaf", "as_subtree")}
        rows, alpha = self._counts.schema.whole.size, Expression("number", self._alpha, text=str(self._alpha))
        leaf, subtree = share(line["leaf_errors"], rows), share(line["subtree_errors"], rows)
        return {
            "as_leaf": leaf + alpha,
            "as_subtree": subtree + exact(line["leaves"]) * alpha,
            "critical_alpha": (leaf - subtree) / exact(max(1, line["leaves"] - 1)),
        }

    def _document(self, decimals: int = 3) -> Document:
        frame, schema = self.pruning(), self._pruned.schema
        errors, whole = "squared error" if schema.regression else "errors", self._counts.schema.whole.size
        how, costs = f"its {errors} on the {counted(whole, 'validation row')} are", []
        if self._alpha is not None:
            how = f"its cost, which is {errors} / {amount(whole)} + {self._alpha} × leaves, is"
            costs = [*ESTIMATES, "critical_alpha"]
        before, after = self._counts.leaves_below[0], self._pruned.leaves_below[0]
        return [
            Paragraph(wording.headline(schema)),
            Paragraph(f"From the bottom up, a split becomes a leaf if {how} then no higher."),
            *_decisions(frame.tail(MOST_DECISIONS), len(frame), costs, decimals),
            Paragraph(f"The pruned tree has {after} of the {before} leaves."),
        ]
