"""`learn`, and the Tree that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from .core.keywords import LEARN_OPTIONS, Keyword
from .core.messages import announce, warn
from .core.options import Names, checked, refuse_rule_learners, takes
from .export import saved
from .fitted import FittedModel, Row, learner, one_row
from .learners.trees.grow import fit, options_for
from .models.counting import note_leak
from .models.decision_tree import DecisionTree, importances
from .models.nested_dict import from_nested, inner_dicts, to_nested, unshared
from .models.quota import Quota
from .models.sklearn_tree import from_sklearn
from .printing import cautions, diagram, drawing, preview
from .printing.document import to_text
from .printing.outline import outline
from .ruleset import RuleSet
from .tables.columns import plain_name
from .tables.prepare import prepare
from .tables.table import Table
from .working.pruning import Pruning, with_majorities
from .working.whole_tree import Working


@takes(LEARN_OPTIONS)
@learner
def learn(df: pd.DataFrame, target: Hashable, **options: Any) -> Tree:
    """Learn a decision tree that predicts one column from the others.

    Parameters
    ----------
    df : DataFrame
        Taken as it is: text, numbers, dates and missing values.
    target : column name
        The classes or numbers to predict.
    **options

    Returns
    -------
    Tree

    Examples
    --------
    >>> from rulestree import learn, load_dataset
    >>> learn(load_dataset("weather"), "Play", max_depth=1)
    {'Outlook': {'Overcast': 'yes', 'Rainy': 'no', 'Sunny': 'yes'}}
    """
    refuse_rule_learners(options)
    table = prepare(df, target, options)
    announce(table.notices)
    settled = options_for(table, options)
    model = fit(table, settled, Quota.asked_for(options))
    tree = Tree(note_leak(model, table.rows(), table.y, table.weights), table)
    root = tree._model.nodes[0]
    bare = not root.conditions and not root.outcome.formula and root.outcome.error
    could_split = (table.sizes + table.has_missing > 1).any() and settled.max_depth != 0 and settled.max_leaves != 1
    if bare and could_split and options.get("algorithm", "auto") == "auto" and settled.algorithm != "id3":
        warn(
            f"No split of {target!r} is expected to hold on new rows, so the tree is one leaf. For the full tree, "
            'pass algorithm="id3"'
        )
    return tree


class Tree(dict[Any, Any], FittedModel[DecisionTree]):
    """A decision tree: the nested dict of the tutorials, with the model behind it.

    Every subtree is a plain dict. Once you edit one, the tree refuses to answer: read it back with `Tree.from_dict`.

    Examples
    --------
    >>> from rulestree import learn, load_dataset
    >>> tree = learn(load_dataset("weather"), "Play")
    >>> tree["Outlook"]["Overcast"], tree.n_leaves
    ('yes', 5)
    >>> tree.predict({"Outlook": "Sunny", "Temp": 20, "Windy": "t"})
    'no'
    """

    def __init__(self, model: DecisionTree, table: Table | None = None, pruning: Pruning | None = None) -> None:
        if not isinstance(model, DecisionTree):
            raise TypeError("Make a Tree with learn(df, target), Tree.from_dict(nested) or load(path)")
        super().__init__(to_nested(model))
        self._fitted, self._table, self._pruning = model, table, pruning
        self._subtrees = inner_dicts(self)
        self._unedited = [dict(self), *map(dict, self._subtrees)]

    @property
    def _is_edited(self) -> bool:
        """Each dict is compared with a shallow copy of itself, so no tree is too deep for this."""
        return [self, *self._subtrees] != self._unedited

    @property
    def _model(self) -> DecisionTree:
        if self._is_edited:
            raise ValueError(
                "This tree's dict was edited, so the model behind it no longer matches. "
                f"To use the edited tree, call Tree.from_dict(tree, {self._fitted.schema.target.name!r})"
            )
        return self._fitted

    @classmethod
    def from_dict(
        cls, nested: Mapping[Any, Any], target: Hashable = None, *, categorical: Names = None, task: str = "auto"
    ) -> Tree:
        """Take a hand-written nested dict, so that it can predict, be drawn and give rules.

        A pair of keys like '<=75' and '>75' is a threshold, unless the column is named in `categorical`.
        """
        names = [categorical] if isinstance(categorical, str) or not isinstance(categorical, Iterable) else categorical
        names = [plain_name(name) for name in names if name is not None]
        return cls(from_nested(nested, target, names, checked("task", task)))

    @classmethod
    def from_sklearn(cls, estimator: Any, target: Hashable = None, *, feature_names: Any = None) -> Tree:
        """A fitted `DecisionTreeClassifier` or `DecisionTreeRegressor` as a Tree with the same answers, and no counts.

        `target` names what it predicts, which is "target" otherwise. An array's columns are 0, 1, 2... unless
        `feature_names` are given. `recount(df)` gives it counts.
        """
        return cls(from_sklearn(estimator, "target" if target is None else target, feature_names))

    def to_dict(self) -> dict[Any, Any]:
        """A copy that is a plain dict at the top too."""
        return unshared(dict(self))

    copy = to_dict

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return self._model.depth

    @property
    def n_leaves(self) -> int:
        return self._model.leaves_below[0]

    def rules(self) -> RuleSet:
        """An IF-THEN rule for each leaf. For a shorter list, see `learn_rules`."""
        rules = RuleSet(self._model.as_rules)
        rules._training = self._training
        return rules

    def prune(self, validation: pd.DataFrame | None = None, *, alpha: float | None = None, counts: Any = None) -> Tree:
        """A new tree, cut back from the bottom up. Its `working()` shows each decision.

        Parameters
        ----------
        validation : DataFrame, optional
            Reduced-error pruning: a subtree becomes a leaf if that does no worse on these rows.
        alpha : float, optional
            Cost-complexity pruning: the smallest subtree with the least training error rate + alpha × leaves.
        counts : column name or numbers, optional
            How many times each validation row occurs.

        Examples
        --------
        >>> from rulestree import learn, load_dataset
        >>> learn(load_dataset("weather"), "Play").prune(alpha=0.1)
        {'Play': 'yes'}
        """
        if (validation is None) == (alpha is None):
            raise TypeError(
                "prune() takes either validation=, a table of held-out rows, or alpha=, the price of a leaf"
            )
        model = self._model
        if any(outcome.formula for outcome in model.outcomes):
            raise ValueError("prune() needs constant leaves")
        if validation is None and not model.schema.counted:
            raise ValueError("alpha= needs the training rows' counts: call recount(df) first")
        if not model.schema.learner:
            basis = self if validation is None or model.schema.counted else self.recount(validation, counts=counts)
            model = with_majorities(model, basis._model)
        judged = model if validation is None else Tree(model).recount(validation, counts=counts)._model
        pruning = Pruning(model, judged, None if alpha is None else checked("alpha", alpha, Keyword("number", "")))
        return Tree(pruning._pruned, pruning=pruning)

    def importances(self) -> pd.Series:
        """Each column's share of the impurity that the tree's splits remove, largest first."""
        return importances(self._model)

    def working(
        self,
        df: pd.DataFrame | None = None,
        *,
        max_depth: int | None = None,
        full: bool = False,
        decimals: int = 3,
        blank: bool = False,
        counts: Any = None,
        weights: Any = None,
    ) -> Working | Pruning:
        """The arithmetic of every node in order, why each leaf stopped, and each pruning decision.

        A tree that was loaded or unpickled needs its training table as `df`, with any `counts` or `weights`.
        `max_depth=0` shows only the root. `full`, `decimals` and `blank` are as for `gain_table`.
        For a tree that `prune` gave, it is that pruning's working.
        """
        model = self._model
        if self._pruning:
            return self._pruning
        weighting = {"counts": counts, "weights": weights}
        return Working(model, self._table, df, weighting, _depth(max_depth), full=full, decimals=decimals, blank=blank)

    def to_text(self, max_depth: int | None = None) -> str:
        """An indented outline, with the training rows at each node."""
        ending = cautions.as_paragraphs(cautions.of_model(self._model))
        return "\n".join(filter(None, [outline(self._model, _depth(max_depth)), to_text(ending)]))

    def to_svg(self, max_depth: int | None = None, highlight: Row | None = None) -> str:
        """A picture. Subtrees below `max_depth` are folded, and the path of the row `highlight` is marked."""
        return drawing.to_svg(drawing.laid_out(self._model, _depth(max_depth), self._ending(highlight)))

    def to_dot(self, max_depth: int | None = None, highlight: Row | None = None) -> str:
        """The picture of `to_svg`, for Graphviz."""
        return diagram.to_dot(self._boxes(max_depth, highlight))

    def to_tikz(self, max_depth: int | None = None, highlight: Row | None = None) -> str:
        """A picture for a LaTeX document that uses the package tikz."""
        return diagram.to_tikz(self._boxes(max_depth, highlight))

    def to_mermaid(self, max_depth: int | None = None, highlight: Row | None = None) -> str:
        """The picture of `to_svg`, for Mermaid. It is folded further if it is too large for Mermaid to draw."""
        return diagram.fitted_mermaid(self._model, _depth(max_depth), self._ending(highlight))

    def _boxes(self, max_depth: int | None, row: Row | None) -> list[diagram.Box]:
        return diagram.boxes(self._model, _depth(max_depth), self._ending(row))

    def _ending(self, row: Row | None) -> int | None:
        return None if row is None else int(self._model.locate(self._read(one_row(row).astype(object).iloc[0]))[0])

    def _repr_svg_(self) -> str | None:
        return None if self._is_edited else preview.notebook_svg(self._model)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython's plain text: the dict or, if that would run to many screens, the top of the outline."""
        is_long = not self._is_edited and preview.is_long(self._model)
        printer.text(preview.notebook_text(self._model) if is_long else repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._is_edited:
            return dict, (dict(self),)
        return restore, (saved.dumps(self._model),)

    def __copy__(self) -> dict[Any, Any]:
        """A Tree with dicts of its own; of an edited tree, a plain dict with the edits."""
        return self.to_dict() if self._is_edited else Tree(self._model, self._table, self._pruning)

    def __deepcopy__(self, memo: Any) -> dict[Any, Any]:
        return self.__copy__()


with suppress(ImportError):  # PyYAML knows only `dict` itself, so it is told that a Tree is written as one.
    import yaml

    for representer in (yaml.representer.SafeRepresenter, yaml.representer.Representer):
        representer.add_representer(Tree, yaml.representer.SafeRepresenter.represent_dict)


def _depth(max_depth: int | None) -> int | None:
    return None if max_depth is None else int(checked("max_depth", max_depth))


def restore(text: str) -> Tree:
    """Pickles name this function, and hold the saved format: both must stay readable."""
    model = saved.loads(text)
    assert isinstance(model, DecisionTree)
    return Tree(model)
