"""Cross-validation: how a learner does on rows that it has not seen."""

from __future__ import annotations

import inspect
import numbers
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .core.arguments import given, takes
from .core.arrays import Array
from .core.keywords import KEYWORDS
from .core.messages import already_warned, announce, fixed, percent, short
from .core.options import settle
from .data.cells import Frame
from .data.columns import Value
from .data.prepare import prepare, usable_rows
from .data.table import Table
from .evaluation.scores import Labelled, Scores, score, usual_answer
from .formats.document import Document, Paragraph
from .formats.printable import Printable
from .formats.rule_table import class_frame, confusion_grid
from .model.counting import origin_of
from .ruleset import RuleSet
from .tree import Tree, learn


@takes(KEYWORDS)
def evaluate(
    df: pd.DataFrame, target: Hashable, folds: Any = 10, learner: Callable[..., Tree | RuleSet] = learn, **options: Any
) -> Evaluation:
    """Cross-validate a learner. The algorithm, the task and the identifiers are settled once, on the whole table.

    Parameters
    ----------
    df, target
        As for `learn`.
    folds : int, or one fold number for each row
        A number of folds is stratified, and the same on every run.
    learner : function
        `learn` or `learn_rules`, which is given the options.
    **options

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from rulestree import evaluate, load_dataset
    >>> result = evaluate(load_dataset("penguins"), "species", folds=5)
    >>> result.accuracy > 0.9, round(result.baseline, 2)
    (True, 0.44)
    """
    asked = given(learner.keywords) | options if isinstance(learner, partial) else options
    df = Frame(df).df
    table = prepare(df, target, asked)
    announce(table.notices)
    settled = settle(asked, table.task, table.total)
    keep, _ = usable_rows(Frame(df), table.target.name, asked.pop("weights", None), [])
    keep = np.ones(len(df), dtype=bool) if keep is None else keep

    fixed_once: dict[str, Any] = {"task": settled.task, "features": [column.name for column in table.features]}
    if getattr(learner, "func", learner) is learn:
        fixed_once |= {"algorithm": settled.algorithm, "random_state": settled.random_state}
    accepted = inspect.signature(learner).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    asked |= {name: value for name, value in fixed_once.items() if takes_any or name in accepted}

    labelled, total = df[keep], np.ones(len(table.y)) if table.weights is None else table.weights
    parts, sizes, conditions = [], [], []
    classes = {label: number for number, label in enumerate(table.target.values)}
    for held_out in _folds(table, total, folds, keep):
        rest = total - held_out
        weighted = {} if table.weights is None else {"weights": rest[rest > 0]}
        with already_warned():
            model = learner(labelled[rest > 0], target, **asked, **weighted)
            scores, _ = score(model._model, Labelled.of(model._model, labelled[held_out > 0], any_labels=True))
        guessed = np.full(len(scores.actual), usual_answer(table.loss, table.y, rest))
        parts.append((*_renumbered(scores, classes), guessed, held_out[held_out > 0]))
        sizes.append(len(model._rules.rules))
        conditions.append(sum(len(rule.conditions) for rule in model._rules.rules))
    pooled = Scores(tuple(classes), *map(np.concatenate, zip(*parts)))
    headline = origin_of(table, model._model.origin.learner).headline()
    return Evaluation(
        pooled, headline, len(parts), float(np.mean(sizes)), float(np.mean(conditions)), isinstance(model, Tree)
    )


def _folds(table: Table, weights: Array, folds: Any, keep: Array) -> Iterator[Array]:
    """For each fold, how much of each row is held out."""
    if not isinstance(folds, numbers.Integral):
        given = np.asarray(folds)
        if given.shape != keep.shape or pd.isna(given).any() or len(pd.unique(given[keep])) < 2:
            raise ValueError(
                f"folds must be a whole number, or a fold number for each of the {len(keep)} rows (two or more folds)"
            )
        yield from (weights * (given[keep] == fold) for fold in pd.unique(given[keep]))
        return
    # Deal the rows out like cards, class by class. A row with a whole weight is that many cards.
    cards = np.ones(len(weights)) if (weights % 1).any() else weights
    if not 2 <= int(folds) <= cards.sum():
        raise ValueError(f"folds must be from 2 to the number of rows ({cards.sum():.0f}), not {folds}")
    order = np.lexsort((np.random.RandomState(0).permutation(len(cards)), table.y))
    last = np.empty(len(cards))
    last[order] = cards[order].cumsum() - 1
    for fold in range(int(folds)):
        yield ((last - fold) // int(folds) - (last - cards - fold) // int(folds)) * (weights / cards)


def _renumbered(scores: Scores, classes: dict[Value, int]) -> tuple[Array, Array]:
    """The true and the predicted classes in one numbering. A fold's model may lack a class, or have one of its own."""
    if not scores.classes:
        return scores.actual, scores.predicted
    number = np.array([classes.setdefault(label, len(classes)) for label in scores.classes])
    return number[scores.actual], number[scores.predicted]


class Evaluation(Printable):
    """Scores pooled over the folds. `size` is the mean number of leaves or rules, and `conditions` of their tests."""

    def __init__(self, scores: Scores, headline: str, folds: int, size: float, conditions: float, tree: bool) -> None:
        self._scores, self._headline, self._tree = scores, headline, tree
        self.folds, self.size, self.conditions = folds, size, conditions
        self.baseline = scores.baseline  # The same measure, for always answering the training majority or mean.
        if scores.classes:
            self.accuracy, self.confusion = scores.result, scores.confusion
        else:
            self.rmse = scores.result

    def to_frame(self) -> pd.DataFrame:
        """Precision and recall for each class; in regression, the errors of the model and of the baseline."""
        if self._scores.classes:
            return class_frame(self.confusion)
        return pd.DataFrame({"rmse": [self.rmse, self.baseline]}, ["model", "baseline"])

    def _document(self) -> Document:
        if self._scores.classes:
            result = f"accuracy {percent(self.accuracy)}; baseline {percent(self.baseline)} (always the majority)"
        else:
            result = f"RMSE {short(self.rmse)}; baseline {short(self.baseline)} (always the mean)"
        size = (
            f"{fixed(self.size, 1)} leaves"
            if self._tree
            else f"{fixed(self.size, 1)} rules with {fixed(self.conditions, 1)} conditions"
        )
        lines = [self._headline, f"{self.folds}-fold cross-validation: {result}.", f"On average, {size}."]
        return [*map(Paragraph, lines), *([confusion_grid(self.confusion)] if self._scores.classes else [])]
