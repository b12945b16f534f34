"""A fitted scikit-learn tree as one of ours. It only reads the estimator's attributes, and imports no scikit-learn."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ..tables.columns import SINGLE, Column, plain, plain_name
from ..tables.conditions import Among, Condition, Within
from .decision_tree import DecisionTree, Node
from .outcomes import Outcome, Schema

INSIDE = {  # An attribute of something that holds a tree, and what to pass in its place.
    "steps": "pipeline[-1], which tests the columns that the earlier steps give",
    "best_estimator_": "search.best_estimator_",
    "estimators_": "one of the trees in its estimators_, which gives only that tree's answers",
}


def from_sklearn(estimator: Any, target: Hashable, names: Iterable[Hashable] | None) -> DecisionTree:
    """The tree with the estimator's tests, answers and probabilities. Its weighted rows are not kept as counts."""
    _check(estimator)
    tree, classes = estimator.tree_, tuple(map(plain, getattr(estimator, "classes_", ())))
    names = list(getattr(estimator, "feature_names_in_", range(tree.n_features)) if names is None else names)
    if not len(names) == len(set(names) - {target}) == tree.n_features:
        raise ValueError(f"The tree's {tree.n_features} columns and its target {target!r} need a different name each")
    lefts, rights, features, rows = tree.children_left, tree.children_right, tree.feature, tree.n_node_samples
    # A column that had no missing values sends them to the larger side. So the other side shows that it had some.
    is_usual = (tree.missing_go_to_left == (rows[lefts] > rows[rights])) & np.isfinite(tree.threshold)
    had_missing = set(features[~is_usual & (lefts >= 0)].tolist())
    columns = [Column(plain_name(n), "number", has_missing=i in had_missing, holds=SINGLE) for i, n in enumerate(names)]
    splits = list(zip(features.tolist(), tree.threshold.tolist(), map(bool, tree.missing_go_to_left)))
    order, nodes, values = [0], [], tree.value[:, 0].tolist()
    for index in order:  # Level by level, as our nodes are listed.
        while math.isnan(splits[index][1]) and not splits[index][2]:  # Then no row goes left: see `_branches`.
            index = rights[index]
        value = values[index]
        outcome = Outcome(classes[int(np.argmax(value))], shares=tuple(value)) if classes else Outcome(value[0])
        if lefts[index] < 0:
            nodes.append(Node(outcome))
            continue
        feature, threshold, missing_left = splits[index]
        nodes.append(Node(outcome, _branches(columns[feature], threshold, missing_left), first_child=len(order)))
        order += [lefts[index], rights[index]]
    learner = f"{type(estimator).__name__} of scikit-learn, which compares numbers in single precision"
    target_column = Column(plain_name(target), "category" if classes else "number", classes)
    return DecisionTree(Schema(target_column, nodes[0].outcome, learner, None, tuple(columns)), nodes)


def _check(estimator: Any) -> None:
    """Raise an error that says what to pass, unless this is one fitted tree, of numbers, with one output."""
    module = sys.modules.get("sklearn.tree")  # Whoever has such a tree has imported this.
    if not (module and isinstance(estimator, module.DecisionTreeClassifier | module.DecisionTreeRegressor)):
        usual = "a fitted DecisionTreeClassifier or DecisionTreeRegressor"
        advice = next((advice for name, advice in INSIDE.items() if hasattr(estimator, name)), usual)
        raise TypeError(f"from_sklearn takes one scikit-learn tree, not a {type(estimator).__name__}. Pass {advice}")
    if not hasattr(estimator, "tree_"):
        raise ValueError("The tree is not fitted yet. Pass estimator.fit(X, y)")
    if estimator.n_outputs_ > 1:
        raise ValueError(f"The tree has {estimator.n_outputs_} outputs. Pass one that was fitted on one column of y")
    if getattr(estimator, "is_categorical_", None) is not None:
        raise ValueError("The tree has categorical_features. Pass one that was fitted on pd.get_dummies(X)")


def _branches(column: Column, threshold: float, missing_left: bool) -> tuple[Condition, Condition]:
    """The two sides of a split, with the shortest threshold that divides single-precision numbers as this one does."""
    if threshold == math.inf:
        return Within(column), Among(column, missing=True)
    if math.isnan(threshold):  # scikit-learn 1.7 now and then fits one. No number is at or below it.
        return Among(column, missing=True), Within(column)
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    highest_left, lowest_right = float(str(below)), float(str(np.nextafter(below, np.float32(np.inf))))
    is_right_shorter = len(repr(lowest_right)) + 1 < len(repr(highest_left))  # Then it is written as `< 2.45`.
    cut = math.nextafter(lowest_right, -math.inf) if is_right_shorter else highest_left
    left = Within(column, None, cut, missing_left, as_heaviest=missing_left and not column.has_missing)
    return left, Within(column, cut, None, not missing_left, as_heaviest=not (missing_left or column.has_missing))
