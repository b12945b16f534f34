"""Cross-validation: how a learner does on rows that it has not seen."""

from __future__ import annotations

import inspect
import numbers
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable, is_list_like

from .core.arrays import Array
from .core.keywords import KEYWORDS
from .core.messages import already_warned, announce, counted, thousands
from .core.options import given, takes
from .databases.tables import in_memory
from .evaluation.held_out import Fold, Periods
from .evaluation.scores import Labelled
from .fitted import FittedModel
from .learners.trees.grow import options_for
from .models.counting import schema_of
from .models.decision_tree import DecisionTree
from .models.quota import Quota
from .printing import cautions
from .printing.evaluation import Evaluation
from .ruleset import learn_rules
from .scorecard import learn_scorecard
from .tables.cells import Frame
from .tables.conditions import quoted
from .tables.prepare import prepare
from .tables.table import Settled, Table
from .tables.weighting import check_index, design_effect, group_numbers, one_row_for_each_class
from .tree import learn

Learner = Callable[..., FittedModel[Any]]


@takes(KEYWORDS)
def evaluate(
    df: pd.DataFrame,
    target: Hashable,
    folds: Any = 10,
    learner: Learner = learn,
    time: Hashable = None,
    **options: Any,
) -> Evaluation:
    """Cross-validate a learner. The algorithm, task, case and identifiers are settled once, on the whole table.

    Parameters
    ----------
    df, target
        As for `learn`.
    folds : int, or one fold number for each row
        A number of folds is stratified, and the same on every run. A Series must have the table's index.
        No group is in two folds. Without `groups`, an identifier that repeats gives them; `groups=False` says not to.
    learner : function
        `learn`, `learn_rules` or `learn_scorecard`, which is given the options.
    time : column name, optional
        In place of folds, score each period of this column by a model of those before it. It is not a predictor.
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
    asked = given(learner.keywords) | options if isinstance(learner, partial) else dict(options)
    whole = Frame(in_memory(df)).df
    df, counts, weights = one_row_for_each_class(whole, target, asked.pop("counts", None), asked.pop("weights", None))
    periods = None if time is None else Periods.of(df, time)
    if periods:
        df = df.drop(columns=Frame(df).labels[periods.column]) if periods.column in Frame(df).labels else df
        asked = _without(periods.column, asked)
    table = prepare(df, target, asked | given({"counts": counts, "weights": weights}))
    announce(table.notices)
    groups = asked.pop("groups", None)
    if groups is None and table.groups is not None:  # They were found, not asked for.
        can_be_dealt = isinstance(folds, numbers.Integral) and table.groups.max() + 1 >= int(folds)
        table.groups = table.groups if can_be_dealt else None
    if (quota := Quota.asked_for(asked)) and quota.limit > 1:  # A count of the table's rows is a share of a fold's.
        asked["flag"] = quota.amount(table.total) / table.total
    trial = Trial(df.iloc[table.kept.nonzero()[0]], table, learner, asked | _settled_once(learner, table, asked), quota)
    if periods:
        return trial.on_later_periods(periods._replace(of_row=periods.of_row[table.kept]))
    sources = table.kept.nonzero()[0] // (len(df) // len(whole))  # With counts by class, a row has become several.
    dealt = deal(table, folds, whole.index, sources)
    may_group = groups is None and table.groups is None and isinstance(folds, numbers.Integral)
    return trial.on_folds(list(dealt), may_group)


def _without(name: Hashable, asked: dict[str, Any]) -> dict[str, Any]:
    """The options, with this column taken out of their lists of columns."""
    lists = {option: asked[option] for option in ("features", "ignore", "categorical") if option in asked}
    lists = {option: names if is_list_like(names) else [names] for option, names in lists.items()}
    return asked | {option: [one for one in names if one != name] for option, names in lists.items()}


class Trial:
    """Learns from some of a table's rows, and scores on others. `df` has just the rows of `table`."""

    def __init__(
        self, df: pd.DataFrame, table: Table, learner: Learner, asked: dict[str, Any], quota: Quota | None
    ) -> None:
        self.df, self.table, self.learner, self.asked, self.quota = df, table, learner, asked, quota

    def on_folds(self, dealt: Sequence[Array], may_group: bool) -> Evaluation:
        """The evaluation in which each of these folds is held out in turn."""
        table = self.table
        result = self._evaluation(self._folds(dealt), f"{len(dealt)}-fold cross-validation.", at_random=True)
        if table.groups is not None:
            result.groups = table.grouped_by
            result._method.append(f"Rows with the same {quoted(result.groups)} were kept in the same fold.")
        if table.classroom:
            return result
        result.cautions += cautions.about_repeats(self.df[dealt[0] == 0], self.df[dealt[0] == table.counts])
        if may_group and (subject := likeliest_subject(self.df, table)):
            name, groups = subject
            folds = self._folds(by_group(replace(table, groups=groups), min(len(dealt), 5)))
            apart = self._evaluation(folds, "")._performance
            result.cautions += cautions.about_groups(name, result._performance, apart, result._totals)
        return result

    def on_later_periods(self, periods: Periods) -> Evaluation:
        """The evaluation in which each period but the first is held out, and only earlier rows are learned from."""
        period, counts, folds = periods.of_row, self.table.counts, {}
        for number in np.unique(period[period >= 0])[1:]:
            name = periods.names[number]
            try:
                folds[name] = self._fold(counts * ((period >= 0) & (period < number)), counts * (period == number))
            except ValueError as error:
                raise ValueError(f"No model can be learned from the rows before {name}: {error}") from None
        if not folds:
            raise ValueError(f"time= needs two periods or more, and only one of {periods.column!r} has outcomes")
        method = f"Each later period of {quoted(periods.column)} is scored by a model of the periods before it."
        result = self._evaluation(list(folds.values()), method)
        result._set_periods(periods.column, folds)
        return result

    def _folds(self, dealt: Iterable[Array]) -> list[Fold]:
        return [self._fold(self.table.counts - held_out, held_out) for held_out in dealt]

    def _fold(self, training: Array, held_out: Array) -> Fold:
        """The result of a model of so many copies of each row, on so many other copies."""
        target = self.table.target.name
        (rows, weighting), (test, test_weighting) = self._part(training), self._part(held_out)
        with already_warned():
            model = self.learner(rows, target, **_for_classes_in(Frame(rows)[target], self.asked), **weighting)._model
            labelled = Labelled.of(model, test, any_labels=True, **test_weighting)
        # All the folds must share the whole table's scale of weights.
        shared = labelled.weighting._replace(counts=held_out[held_out > 0], importance=test_weighting.get("weights"))
        return Fold.of(model, labelled._replace(weighting=shared))

    def _part(self, copies: Array) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The rows that have some copies, and their `counts` and `weights`."""
        present = copies > 0
        weighting = {}
        if (self.table.counts != 1).any():
            weighting["counts"] = copies[present]
        if self.table.importance is not None:
            weighting["weights"] = self.table.importance[present]
        return self.df[present], weighting

    def _evaluation(self, folds: list[Fold], method: str, at_random: bool = False) -> Evaluation:
        schema = replace(schema_of(self.table, folds[-1].model.schema.learner), quota=self.quota)
        result = Evaluation(schema, folds, at_random)
        size = round(result.size, 1)
        model = f"a model has {counted(size, 'rule')} with {counted(round(result.conditions, 1), 'condition')}"
        if isinstance(folds[-1].model, DecisionTree):
            model = f"a tree has {thousands(size)} {'leaf' if size == 1 else 'leaves'}"
        result._method = [f"{method} On average, {model}."]
        return result


def _settled_once(learner: Callable[..., Any], table: Table, asked: dict[str, Any]) -> dict[str, Any]:
    """The options that the whole table decides for every fold, as far as the learner takes them."""
    settled = options_for(table, asked)
    kinds = {column.name: column.kind for column in table.features}
    options: dict[str, Any] = {"task": settled.task, "features": list(kinds)}
    options["settled"] = Settled(table.classroom, table.truth_table, table.case, table.grouped_by, kinds)
    function = getattr(learner, "func", learner)
    if function is learn:
        options |= {"algorithm": settled.algorithm, "random_state": settled.random_state}
    parameters = inspect.signature(learner).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    accepted = [*parameters, "settled"] if function in (learn, learn_rules, learn_scorecard) else parameters
    return {name: value for name, value in options.items() if takes_any or name in accepted}


def _for_classes_in(labels: pd.Series, asked: dict[str, Any]) -> dict[str, Any]:
    """The options, without the cost of any class that a fold lacks: its learner would refuse that."""
    costs = asked.get("costs")
    present = {str(label) for label in labels.unique()} | set(labels.unique())
    if isinstance(costs, pd.DataFrame):
        return asked | {"costs": costs.loc[costs.index.isin(present), costs.columns.isin(present)]}
    if isinstance(costs, Mapping):
        return asked | {"costs": {label: cost for label, cost in costs.items() if label in present}}
    return asked


# Dealing rows into folds. A fold says how many copies of each row are held out, since a row may have a count.

FEWEST_SUBJECTS = 20


def deal(table: Table, folds: Any, index: pd.Index, sources: Array) -> Iterator[Array]:
    """The folds: this many, or as the user numbered the rows of `index`. `sources` places the table's rows in that."""
    if isinstance(folds, numbers.Integral) and table.groups is None:
        return _stratified(table.y, table.counts, int(folds))
    if isinstance(folds, numbers.Integral):
        return by_group(table, int(folds))
    check_index(folds, index, "folds")
    given = np.asarray(folds)
    if given.shape != index.shape or pd.isna(given).any() or len(pd.unique(given[sources])) < 2:
        raise ValueError(
            f"folds must be a whole number, or a fold number for each of the {len(index)} rows (two or more folds)"
        )
    fold_of_row = given[sources]
    if table.groups is not None and (pd.Series(fold_of_row).groupby(table.groups).nunique() > 1).any():
        raise ValueError(f"These folds part the rows of one {table.grouped_by!r}. Pass a number of folds instead")
    return (table.counts * (fold_of_row == fold) for fold in pd.unique(fold_of_row))


def by_group(table: Table, folds: int) -> Iterator[Array]:
    """Folds of whole groups, which are dealt out like cards, in order of their usual class or mean, and their size."""
    assert table.groups is not None
    rows = np.bincount(table.groups, table.counts)
    if not 2 <= folds <= len(rows):
        raise ValueError(
            f"folds must be from 2 to the number of groups in {table.grouped_by!r} ({len(rows)}), not {folds}"
        )
    mean = np.bincount(table.groups, table.counts * table.y) / rows
    shuffled = np.random.RandomState(0).permutation(len(rows))
    order = np.lexsort((shuffled, rows, mean if table.target.ordered else mean.round()))
    fold_of_row = (order.argsort() % folds)[table.groups]
    return (table.counts * (fold_of_row == fold) for fold in range(folds))


def likeliest_subject(df: pd.DataFrame, table: Table) -> tuple[Hashable, Array] | None:
    """The column most like a customer's or a country's, and each row's group in it; or None if none is like one.

    It has many values, which repeat, and rows that share one are alike.
    """
    best, found, rows = 0.0, None, len(df)
    for name, cells in df.items():
        if name == table.target.name or cells.dtype.kind in "mMb" or not all(map(is_hashable, cells[:100])):
            continue
        if cells.dtype.kind == "f" and (cells.dropna() % 1).any():
            continue
        if not FEWEST_SUBJECTS <= cells.nunique() <= cells.count() / 2:
            continue
        groups = group_numbers(cells)
        effect = design_effect(groups, table.y, table.target.ordered, table.counts)
        likeness = (effect - 1) / ((np.bincount(groups) ** 2).sum() / rows - 1)  # The intraclass correlation.
        if likeness > best and (cells.dtype.kind not in "iuf" or _is_only_a_label(cells, table.y)):
            best, found = likeness, (name, groups)
    return found


def _is_only_a_label(numbers: pd.Series, y: Array) -> bool:
    """Whether the rows of neighbouring numbers differ much as any others do: von Neumann's ratio is 2 if they do."""
    means = pd.Series(y).groupby(numbers.to_numpy()).mean()
    return bool(means.diff().pow(2).mean() > 1.5 * means.var())


def _stratified(y: Array, counts: Array, folds: int) -> Iterator[Array]:
    """Folds of rows that are dealt out like cards, class by class. A row with a whole count is that many cards."""
    cards = np.ones(len(counts)) if (counts % 1).any() else counts
    if not 2 <= folds <= cards.sum():
        raise ValueError(f"folds must be from 2 to the number of rows ({cards.sum():.0f}), not {folds}")
    shuffled = np.random.RandomState(0).permutation(len(cards))
    order = np.lexsort((shuffled, y))
    last_card = np.empty(len(cards))
    last_card[order] = cards[order].cumsum() - 1
    for fold in range(folds):  # It gets card number `fold`, and one in each round after that.
        rounds_after = (last_card - fold) // folds
        rounds_before = (last_card - cards - fold) // folds
        yield (rounds_after - rounds_before) * (counts / cards)
