"""`learn`, and the Tree that it returns."""

from __future__ import annotations

import gc
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd

from . import options
from .data.columns import plain_name
from .data.conditions import quoted
from .data.prepare import prepare
from .data.table import Table
from .export import pictures, saved, svg
from .export.outline import outline
from .learner.fit import fit
from .messages import warn
from .model.importance import importances
from .model.nested import from_nested, to_nested
from .model.nodes import Model
from .options import Names
from .predicting import Predicting, Row
from .ruleset import RuleSet
from .working.whole import Working

NOTEBOOK_NODES = 60  # A notebook shows a bigger tree folded.


def learn(
    df: pd.DataFrame,
    target: Hashable,
    *,
    algorithm: str = "auto",
    criterion: str | None = None,
    task: str = "auto",
    features: Names = None,
    ignore: Names = None,
    categorical: Names = None,
    weights: Any = None,
    missing: str | None = None,
    prune: bool | None = None,
    max_depth: int | None = None,
    min_samples_leaf: float | None = None,
    min_samples_split: float | None = None,
    min_gain: float | None = None,
    min_cv: float | None = None,
    splitter: str = "best",
    leaves: str = "constant",
    random_state: int | None = None,
) -> Tree:
    """Learn a decision tree that predicts the column `target` from the others. Any option overrides the preset.

    algorithm: "id3", "c4.5", "c4.5+" (C4.5 with a charge on many-valued columns), "cart", or "auto", which is
        "id3" up to 50 rows and "c4.5+" above.
    criterion: "gain", "gain_ratio", "gini" or "chi_square"; for regression, "sd" or "variance".
    task: "classification", "regression", or "auto" to tell from the target.
    features, ignore: the columns to use, or to leave out. Without `features`, identifiers are set aside.
    categorical: columns of numbers or dates to split by value, not at a threshold.
    weights: a column name, or one number for each row. A weight of 3 is that row three times.
    missing: "branch" gives missing values a branch; "fractional" shares them out as C4.5 does.
    prune: whether to cut back splits that are not expected to hold on new rows.
    max_depth: the most tests on a path.
    min_samples_leaf, min_samples_split: the fewest rows in any branch, and in a node that is split.
    min_gain: the least gain (or fall in Gini, sd or variance; or chi-square) that a split must bring.
    min_cv: in regression, a node whose sd / |mean| is below this is a leaf.
    splitter: "best", "random" (drawn thresholds; see `random_state`) or "diagonal" (also tests like a + 2*b <= 3).
    leaves: "constant", or "linear" for a linear or logistic model of the numeric columns in each leaf.
    """
    asked = options.given(locals())
    table, settled = prepare(df, target, asked)
    with _collector_paused():
        tree = Tree(fit(table, settled), table)
    root = tree._model.nodes[0]
    bare = (
        not root.conditions and not root.outcome.formula and root.outcome.error and (table.sizes + table.gaps > 1).any()
    )
    if bare and asked["algorithm"] == "auto" and settled.preset.release8 and max_depth != 0:
        warn(
            f"No split of {target!r} is expected to hold on new rows, so the tree is one leaf. For the full tree, "
            'pass algorithm="id3"'
        )
    return tree


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A big tree is many small objects with no cycles: Python's search for cycles would take a fifth of the time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


class ReadOnlyDict(dict[Any, Any]):
    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A Tree is read-only: edit tree.to_dict(), then read it back with Tree.from_dict")

    if not TYPE_CHECKING:
        __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Tree(ReadOnlyDict, Predicting):
    """A decision tree. It is the nested dict of the tutorials, read-only, with the model behind it."""

    _model: Model

    def __init__(self, model: Model, table: Table | None = None) -> None:
        if not isinstance(model, Model):
            raise TypeError("Make a Tree with learn(df, target), Tree.from_dict(nested) or load(path)")
        super().__init__(to_nested(model, ReadOnlyDict))
        self._model, self._table = model, table

    @classmethod
    def from_dict(
        cls, nested: Mapping[Any, Any], target: Hashable = None, *, categorical: Names = None, task: str = "auto"
    ) -> Tree:
        """Take a hand-written nested dict, so that it can predict, be drawn and give rules.

        A pair of keys like '<=75' and '>75' is a threshold, unless the column is named in `categorical`.
        """
        names = [categorical] if isinstance(categorical, str) or not isinstance(categorical, Iterable) else categorical
        return cls(
            from_nested(
                nested, target, [plain_name(name) for name in names if name is not None], options.checked("task", task)
            )
        )

    def to_dict(self) -> dict[Any, Any]:
        """An editable copy, made of plain dicts."""
        return dict(to_nested(self._model))

    copy = to_dict

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return len(self._model.path(len(self._model.nodes) - 1))

    @property
    def n_leaves(self) -> int:
        return self._model.leaves_below[0]

    def rules(self) -> RuleSet:
        """An IF-THEN rule for each leaf. For a shorter list, see `learn_rules`."""
        return RuleSet(self._rules)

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
        weights: Any = None,
    ) -> Working:
        """The arithmetic of every node in order, why each leaf stopped, and each pruning decision.

        A tree that was loaded or unpickled needs its training table as `df`, with its `weights` if it had any.
        `max_depth=0` shows only the root. `full`, `decimals` and `blank` are as for `gain_table`.
        """
        return Working(
            self._model, self._table, df, weights, _depth(max_depth), full=full, decimals=decimals, blank=blank
        )

    def to_text(self, max_depth: int | None = None) -> str:
        """An indented outline, with the training rows at each node."""
        return outline(self._model, _depth(max_depth))

    def to_svg(self, max_depth: int | None = None, highlight: Row | None = None) -> str:
        """A picture. Subtrees below `max_depth` are folded, and the path of the row `highlight` is marked."""
        return svg.to_svg(self._boxes(max_depth, highlight), quoted(self.target), pictures.legend(self._model))

    def to_dot(self, max_depth: int | None = None, highlight: Row | None = None) -> str:
        """The picture of `to_svg`, for Graphviz."""
        return pictures.to_dot(self._boxes(max_depth, highlight))

    def to_mermaid(self, max_depth: int | None = None, highlight: Row | None = None) -> str:
        """The picture of `to_svg`, for Mermaid. It is folded further if it is too large for Mermaid to draw."""
        return pictures.fitted_mermaid(self._model, _depth(max_depth), self._ending(highlight))

    def _boxes(self, max_depth: int | None, row: Row | None) -> list[pictures.Box]:
        return pictures.boxes(self._model, _depth(max_depth), self._ending(row))

    def _ending(self, row: Row | None) -> int | None:
        return None if row is None else int(self._model.locate(self._one_row(row))[0])

    def _fitting_depth(self) -> int | None:
        """The depth to fold at, for a picture that fits a page."""
        nodes = self._model.nodes
        deepest = len(self._model.path(NOTEBOOK_NODES)) - 1 if len(nodes) > NOTEBOOK_NODES else self.depth
        return 0 if len(nodes[0].conditions) >= pictures.MOST_BOXES else min(6, max(1, deepest))

    def _repr_svg_(self) -> str:
        return self.to_svg(self._fitting_depth())

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (saved.dumps(self._model),)

    def __copy__(self) -> Tree:
        return Tree(self._model, self._table)

    def __deepcopy__(self, memo: Any) -> Tree:
        return self.__copy__()


def _depth(max_depth: int | None) -> int | None:
    return None if max_depth is None else int(options.checked("max_depth", max_depth))


def restore(text: str) -> Tree:
    """Pickles name this function, and hold the saved format: both must stay readable."""
    model = saved.loads(text)
    assert isinstance(model, Model)
    return Tree(model)
