"""The learner as scikit-learn estimators (needs the "sklearn" extra). They take text columns and gaps as they are."""

from __future__ import annotations

from inspect import Parameter, Signature
from typing import Any

import numpy as np
import pandas as pd

from .core.arrays import Array
from .core.keywords import TREE_OPTIONS
from .core.messages import extra
from .data.cells import in_pandas
from .data.columns import plain
from .tree import learn

extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import validation  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402

OPTIONS = {
    name: keyword for name, keyword in TREE_OPTIONS.items() if name not in ("task", "counts", "weights", "costs")
}
OPTIONS["class_weight"] = TREE_OPTIONS["costs"]
PARAMETERS = Signature(  # scikit-learn finds an estimator's options in its signature.
    [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
    + [Parameter(name, Parameter.KEYWORD_ONLY, default=keyword.default) for name, keyword in OPTIONS.items()]
)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        self.__dict__.update(PARAMETERS.bind(self, **options).kwargs)
        self._fill_in_defaults()

    __init__.__signature__ = PARAMETERS  # type: ignore[attr-defined]

    def _fill_in_defaults(self) -> None:
        for name, keyword in OPTIONS.items():
            self.__dict__.setdefault(name, keyword.default)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle has only the options of the release that made it."""
        super().__setstate__(state)
        self._fill_in_defaults()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """An array's columns are named 0, 1, 2..."""
        if not reset:
            validation.check_is_fitted(self)
        if isinstance(X := in_pandas(X), pd.DataFrame):
            validation.validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            mixed = np.array(X, dtype=object) if isinstance(X, list) else X  # Or numbers beside text would become text.
            X = pd.DataFrame(validation.validate_data(self, mixed, reset=reset, dtype=None, ensure_all_finite=False))
        if reset:
            self._columns = list(X.columns)
        frame: pd.DataFrame = X.set_axis(self._columns, axis=1).reset_index(drop=True)
        return frame

    def _fit(self, X: Any, y: Any, sample_weight: Any, task: str) -> Array:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        df, target = self._frame(X, reset=True), getattr(y, "name", None) or "target"
        values = validation.check_array(
            validation.column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        validation.check_consistent_length(df, values)
        if task == "classification":
            check_classification_targets(values)
        while target in df.columns:
            target = f"{target}_"
        df = pd.concat([df, pd.Series(values, name=target)], axis=1)
        counts, options = None if sample_weight is None else np.asarray(sample_weight), self.get_params()
        costs = options.pop("class_weight")
        self.tree_ = learn(df, target, task=task, counts=counts, costs=costs, **options)
        return np.asarray(values)

    @property
    def feature_importances_(self) -> Array:
        validation.check_is_fitted(self)
        return self.tree_.importances().reindex(self._columns, fill_value=0.0).to_numpy()


class RulesTreeClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """The options are those of `rulestree.learn`, with `class_weight` for its `costs` and `sample_weight` for `counts`.

    After `fit`, `tree_` is the Tree.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> RulesTreeClassifier:
        self.classes_ = np.unique(self._fit(X, y, sample_weight, "classification"))
        return self

    def predict_proba(self, X: Any) -> Array:
        df = self._frame(X, reset=False)
        return np.asarray(self.tree_.predict_proba(df).reindex(columns=list(map(plain, self.classes_)), fill_value=0.0))

    def predict(self, X: Any) -> Array:
        df = self._frame(X, reset=False)
        return np.asarray(
            self.classes_[pd.Index(map(plain, self.classes_)).get_indexer(pd.Index(self.tree_.predict(df)))]
        )


class RulesTreeRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """The options are those of `rulestree.learn`. After `fit`, `tree_` is the Tree."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> RulesTreeRegressor:
        self._fit(X, y, sample_weight, "regression")
        return self

    def predict(self, X: Any) -> Array:
        df = self._frame(X, reset=False)
        return np.asarray(self.tree_.predict(df))
