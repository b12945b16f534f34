"""`learn_scorecard`, and the Scorecard that it returns."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .core.arrays import whole_if_possible
from .core.keywords import COUNTING, FLAGGING, KEYWORDS, SCORECARD_OPTIONS
from .core.messages import announce, warn
from .core.options import checked, limits_in, takes
from .databases.tables import in_memory
from .evaluation.figures import RuleFigures
from .evaluation.scores import Labelled, recount
from .export import saved
from .fitted import Row, learner
from .from_source import card_from_source, require_rising
from .learners.bins import directions
from .learners.scorecards.points import learn_points, scorecard_schema
from .models.counting import note_leak
from .models.notations import as_declared
from .models.points import MOST_RULES, PointsModel, PointsRule
from .models.quota import Quota
from .models.rule_text import bind_points, parse_card, points_source
from .ruleset import RuleSequence
from .tables.prepare import prepare


@takes(SCORECARD_OPTIONS)
@learner
def learn_scorecard(
    df: pd.DataFrame, target: Hashable, positive: Any = None, max_rules: int = 10, **options: Any
) -> Scorecard:
    """Learn a few rules with small whole points. The higher a row's total, the likelier it is to be a case.

    Parameters
    ----------
    df, target
        As for `learn`. The target holds classes.
    positive : class, optional
        The class of interest, against all the others. Of two classes, it is 1, True or yes, or else the rarer.
    max_rules : int
        The most rules to print.
    **options

    Returns
    -------
    Scorecard

    Examples
    --------
    >>> from rulestree import learn_scorecard, load_dataset
    >>> learn_scorecard(load_dataset("loans"), "Class", max_rules=1)[0]
    IF int_rate > 14.5 THEN +1
    """
    if checked("max_rules", max_rules) > MOST_RULES:
        raise ValueError(f"A scorecard can have {MOST_RULES} rules at most, not {max_rules}")
    quota = Quota.asked_for(options)
    table = prepare(df, target, options if positive is None else options | {"positive": positive}, grouped=True)
    announce(table.notices)
    given = []
    if "start_with" in options:
        card = parse_card(options["start_with"])
        table.columns[:] = as_declared(table.features, options["start_with"])
        given = bind_points(card.rules, table.features, table.target)
    schema = scorecard_schema(table, "Scorecard, logistic regression", quota)
    schema = replace(schema, limits=limits_in(options, max_rules))
    monotone = directions(table, options.get("monotone", {}))
    model = learn_points(table, schema, max_rules, given, monotone)
    if max_rules and not model.rules:
        limit = " in the directions that monotone= allows" if monotone else ""
        warn(f"No rule about {target!r}{limit} is expected to hold on new rows, so the scorecard has none")
    return Scorecard(note_leak(model, table.rows(), table.y, table.weights))


class Scorecard(RuleSequence[PointsModel, PointsRule]):
    """IF-THEN rules whose points add up. `len`, iteration and indexing give the rules.

    `to_text`, `to_markdown`, `to_html` and `to_latex` take `test=`, a held-out table, as `bands` does.

    Examples
    --------
    >>> from rulestree import learn_scorecard, load_dataset
    >>> card = learn_scorecard(load_dataset("loans"), "Class", max_rules=1)
    >>> card.points({"int_rate": 20}), card.points({"int_rate": 5})
    (1, 0)
    """

    @staticmethod
    @takes({name: KEYWORDS[name] for name in (*COUNTING, *FLAGGING) if name != "task"})
    def from_source(text: str, df: pd.DataFrame | None = None, target: Hashable = None, **options: Any) -> Scorecard:
        """Read a scorecard that `to_source` wrote, that someone typed, or that was pasted from a printout.

        Parameters
        ----------
        text : str
            A line like `IF age >= 65 THEN +1` for each rule. Two more may say which totals are flagged:
            `IF points >= 3 THEN died = yes` and `ELSE died = no`. Without them, the counts decide that.
        df : DataFrame, optional
            Rows to check the columns and values against, and to count.
        target : column name, optional
            What the points predict, if the text does not say.
        **options

        Returns
        -------
        Scorecard

        Examples
        --------
        >>> from rulestree import Scorecard, load_dataset
        >>> text = "IF int_rate > 14 THEN +2\\nIF inq_last_6mths >= 1 THEN +1"
        >>> Scorecard.from_source(text, load_dataset("loans"), "Class").to_frame()["points"].tolist()
        [2, 1]
        """
        return Scorecard(card_from_source(text, df, target, options))

    def to_source(self) -> str:
        """The scorecard as plain text to edit, which `Scorecard.from_source` reads back with the same answers."""
        return points_source(self._model)

    def recount(self, df: pd.DataFrame, **options: Any) -> Scorecard:
        """The same rules, with the counts and probabilities of another table.

        It takes `counts` and `weights`. The answers stay, unless `flag` or `recall` says how many rows to flag.
        """
        counted = super().recount(df, **options)
        if self._model.schema.counted:
            return counted
        require_rising(counted._model, is_named=True)
        return Scorecard(counted._model.with_bands())

    def points(self, data: pd.DataFrame | Row) -> Any:
        """Each row's total: a Series on a DataFrame's index; or, for one row as a dict or Series, one number."""
        data, model = in_memory(data), self._model
        found = model.locate(self._read(data))
        if not isinstance(data, pd.DataFrame):
            return model.numbers[found[0]]
        return pd.Series(np.take(model.numbers, found), data.index, name="points")

    def to_frame(self, test: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each rule: its test, its points, and the rows and cases that fit it. `test` adds its counts."""
        models = {"": self._model}
        if test is not None:
            models["test_"] = recount(self._model, Labelled.of(self._model, test))
        columns: dict[str, Any] = {"if": [rule.test for rule in self], "points": [rule.points for rule in self]}
        for prefix, model in models.items():
            groups = RuleFigures(model).overlapping
            columns[f"{prefix}covered"] = whole_if_possible(groups.rows)
            columns[f"{prefix}cases"] = whole_if_possible(groups.cases)
            columns[f"{prefix}rate"] = groups.rate.value
        return pd.DataFrame(columns)

    def bands(self, test: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each band of totals, with the columns of `RuleSet.to_frame`. `test` adds its counts."""
        frame = RuleFigures(self._model, test).frame().drop(columns="if")
        frame.insert(0, "total", self._model.band_names)
        return frame

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (saved.dumps(self._model),)


def restore(text: str) -> Scorecard:
    """Pickles name this function, and hold the saved format: both must stay readable."""
    model = saved.loads(text)
    assert isinstance(model, PointsModel)
    return Scorecard(model)
