"""`learn_rules`, and the RuleSet that it and `Tree.rules` return."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, overload

import pandas as pd

from . import options
from .data.prepare import prepare
from .export import saved
from .export.printable import Printable
from .export.tables import RuleFigures
from .model.rules import Rule, RuleList
from .options import Names
from .predicting import Predicting
from .rules.induce import induce


def learn_rules(
    df: pd.DataFrame,
    target: Hashable,
    max_rules: int | None = None,
    *,
    criterion: str | None = None,
    task: str = "auto",
    features: Names = None,
    ignore: Names = None,
    categorical: Names = None,
    weights: Any = None,
    max_depth: int | None = None,
    min_samples_leaf: float | None = None,
) -> RuleSet:
    """Learn a short ordered list of rules: the first that fits a row answers it, and a closing ELSE takes the rest.

    max_rules: search for the best list of at most this many rules, not counting the ELSE.
    max_depth: the most conditions in a rule.
    min_samples_leaf: the fewest training rows that a rule may answer; by default 2, above 50 rows.
    criterion: how the trees that propose rules are grown. The other options are as for `learn`.
    """
    asked = options.given(locals())
    limit = None if max_rules is None else options.checked("max_rules", max_rules)
    table, settled = prepare(df, target, {**asked, "algorithm": "cart"})
    if criterion is None and settled.task == "classification":
        settled = replace(settled, criterion="gain")
    return RuleSet(induce(table, settled, limit))


class RuleSet(Printable, Predicting):
    """IF-THEN rules. `len` and iteration leave out the closing ELSE.

    `to_text`, `to_markdown`, `to_html` and `to_latex` take `test=`, a held-out table, as `to_frame` does.
    """

    _model: RuleList

    def __init__(self, model: RuleList) -> None:
        self._model = model

    def __len__(self) -> int:
        return len(self._model.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._model.rules)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> list[Rule]: ...
    def __getitem__(self, index: int | slice) -> Rule | list[Rule]:
        return self._model.rules[index]

    @property
    def fallbacks(self) -> list[Rule]:
        """What answers a row that fits no rule: the first of these that fits. The last always does."""
        return [rule for rule in self._model.fallbacks if not rule.silent]

    def to_frame(self, test: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each rule, and for an ordered list's ELSE. `test` adds each rule's counts on held-out rows."""
        return RuleFigures(self._model, test).frame()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and saved.dumps(self._model) == saved.dumps(other._model)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (saved.dumps(self._model),)


def restore(text: str) -> RuleSet:
    """Pickles name this function, and hold the saved format: both must stay readable."""
    model = saved.loads(text)
    assert isinstance(model, RuleList)
    return RuleSet(model)
