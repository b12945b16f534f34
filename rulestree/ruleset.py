"""`learn_rules`, and the RuleSet that it and `Tree.rules` return."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any, Generic, TypeVar, overload

import pandas as pd

from . import from_source as from_text
from .core.keywords import COUNTING, KEYWORDS, RULE_OPTIONS
from .core.messages import announce
from .core.options import checked, takes
from .evaluation.figures import RuleFigures
from .export import saved
from .fitted import FittedModel, learner
from .learners.bins import directions
from .learners.lists.induce import induce
from .learners.steering import Limits, with_quota
from .learners.trees.grow import options_for
from .models.counting import note_leak, schema_of
from .models.decision_tree import DecisionTree
from .models.notations import as_declared
from .models.points import PointsModel
from .models.quota import Quota
from .models.rule_list import Rule, RuleList
from .models.rule_text import bind_rules, parse
from .printing import preview
from .printing.document import Document
from .printing.printable import HOW_TO_GET_ALL, Printable
from .tables.prepare import prepare
from .tables.table import Table
from .working.classroom import LEARNERS, RulesWorking, classroom_rules

Rules = TypeVar("Rules", bound=RuleList | PointsModel)
OneRule = TypeVar("OneRule")


@takes(RULE_OPTIONS)
@learner
def learn_rules(df: pd.DataFrame, target: Hashable, max_rules: int | None = None, **options: Any) -> RuleSet:
    """Learn a short ordered list of rules: the first that fits a row answers it, and a closing ELSE takes the rest.

    Parameters
    ----------
    df, target
        As for `learn`.
    max_rules : int, optional
        Search for the best list of at most this many rules, not counting the ELSE. Without it, a list of 100 rules
        (or 3 for each class) takes only rules that explain 0.05% of the target.
    **options

    Returns
    -------
    RuleSet

    Examples
    --------
    >>> from rulestree import learn_rules, load_dataset
    >>> learn_rules(load_dataset("loans"), "Class", max_rules=1, positive="bad", costs={"bad": 18})[0].prediction
    'bad'
    """
    limit = None if max_rules is None else checked("max_rules", max_rules)
    table = prepare(df, target, options, grouped=True)
    announce(table.notices)
    options.pop("settled", None)
    if options.get("algorithm") in LEARNERS:
        return RuleSet(*classroom_rules(table, options, limit))
    options.pop("algorithm", None)
    given, quota = _house_rules(table, options.get("start_with")), Quota.asked_for(options)
    leaves_room = quota and limit and limit > len(given) + 1  # The quota may need a rule of its own.
    model = induce(table, options, limit and limit - bool(leaves_room), given)
    if quota:
        room = None if limit is None else limit - len(model.rules)
        monotone = directions(table, options.get("monotone", {}))
        limits = Limits(room, len(given), options_for(table, options | {"algorithm": "mdl"}), monotone)
        model = with_quota(model, table, quota, limits)
    return RuleSet(note_leak(model, table.rows(), table.y, table.weights))


def _house_rules(table: Table, text: str | None) -> list[Rule]:
    """A closing ELSE is passed over, since the rows that reach it are the ones to learn from."""
    if text is None:
        return []
    written = parse(text)
    table.columns[:] = as_declared(table.features, text)  # The whole list keeps the units that its READ lines give.
    stated, schema = bind_rules(written, table.features, table.target), schema_of(table, "")
    return [Rule(conditions, answer, schema, reason=reason) for conditions, answer, reason in stated if conditions]


class RuleSequence(Printable, FittedModel[Rules], Generic[Rules, OneRule]):
    """A model that is also the sequence of its rules. Two are equal if they would be saved alike."""

    def __len__(self) -> int:
        return len(self._model.rules)

    def __iter__(self) -> Iterator[OneRule]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> OneRule: ...
    @overload
    def __getitem__(self, index: slice) -> list[OneRule]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self._model.rules[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSequence) and saved.dumps(self._model) == saved.dumps(other._model)


class RuleSet(RuleSequence[RuleList, Rule]):
    """IF-THEN rules. `len` and iteration leave out the closing ELSE.

    `to_text`, `to_markdown`, `to_html` and `to_latex` take `test=`, a held-out table, as `to_frame` does.

    Examples
    --------
    >>> from rulestree import learn, load_dataset
    >>> rules = learn(load_dataset("weather"), "Play").rules()
    >>> len(rules), rules[1]
    (5, IF Outlook = Rainy AND Temp <= 23.75 THEN Play = yes)
    """

    def __init__(self, model: RuleList, working: RulesWorking | None = None) -> None:
        super().__init__(model)
        self._working = working

    @staticmethod
    @takes({name: keyword for name, keyword in KEYWORDS.items() if name in COUNTING})
    def from_source(text: str, df: pd.DataFrame | None = None, **options: Any) -> RuleSet:
        """Read rules that `to_source` wrote, that someone typed, or that were pasted from a printout.

        Parameters
        ----------
        text : str
            A line for each rule, then an ELSE. `#` starts a comment; a comment after a rule is its reason.
        df : DataFrame, optional
            Rows to check the columns and values against, and to count. The answers stay as they are written.
        **options

        Returns
        -------
        RuleSet

        Examples
        --------
        >>> from rulestree import RuleSet, load_dataset
        >>> text = "if Outlook == Rainy and Temp > 24 then Play = no  # Too sticky\\nelse Play = yes"
        >>> rules = RuleSet.from_source(text, load_dataset("weather"))
        >>> rules[0], rules[0].reason
        (IF Outlook = Rainy AND Temp > 24 THEN Play = no, 'Too sticky')
        """
        return RuleSet(from_text.from_source(text, df, options))

    def _preview(self) -> Document:
        """Of a long tree's rules, those of its best subtree that fits a screen."""
        tree = self._model.tree and self._model.tree[0]
        if not isinstance(tree, DecisionTree) or (shown := preview.best_of_a_screen(tree)) is tree:
            return super()._preview()
        return RuleSet(shown.as_rules)._document() + preview.beside_the_whole(shown, tree, HOW_TO_GET_ALL)

    @property
    def fallbacks(self) -> list[Rule]:
        """What answers a row that fits no rule: the first of these that fits. The last always does."""
        return [rule for rule in self._model.fallbacks if not rule.silent]

    def working(self) -> RulesWorking:
        """Each count behind rules that 1R or PRISM has just learned."""
        if self._working is None:
            raise ValueError(
                'Only rules just learned with algorithm="1r" or "prism" have a working; see tree.working()'
            )
        return self._working

    def to_frame(self, test: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each rule, and for an ordered list's ELSE. `test` adds each rule's counts on held-out rows."""
        return RuleFigures(self._model, test).frame()

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (saved.dumps(self._model),)


def restore(text: str) -> RuleSet:
    """Pickles name this function, and hold the saved format: both must stay readable."""
    model = saved.loads(text)
    assert isinstance(model, RuleList)
    return RuleSet(model)
