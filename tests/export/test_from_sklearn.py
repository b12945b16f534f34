"""A tree from scikit-learn gives that estimator's answers."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import run_python
from messy import sklearn_tree
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rulestree import RuleSet, Tree, load, report


@pytest.mark.parametrize("seed", range(16))
def test_every_answer_is_the_estimators(seed, tmp_path):
    estimator, rows = sklearn_tree(seed)
    tree, expected = Tree.from_sklearn(estimator), estimator.predict(rows).tolist()
    tree.save(tmp_path / "tree.json")
    typed = RuleSet.from_source(tree.to_source(), task="classification" if seed % 2 else "regression")
    for model in (tree, tree.rules(), load(tmp_path / "tree.json"), typed):
        assert model.predict(rows).tolist() == expected
    assert run_python(tree, rows) == tree.predict(rows.astype("float32")).tolist() == expected
    assert [tree.predict(row) for row in rows[:40].to_dict("records")] == expected[:40]
    if seed % 2:
        assert np.allclose(tree.predict_proba(rows), estimator.predict_proba(rows))


def test_thresholds_are_short():
    X, y = load_iris(return_X_y=True, as_frame=True)
    tree = Tree.from_sklearn(DecisionTreeClassifier(max_depth=2).fit(X[["petal length (cm)"]], y))
    assert [rule.test for rule in tree.rules()][:2] == ["petal length (cm) < 2.45", "2.45 <= petal length (cm) <= 4.75"]
    assert list(tree["petal length (cm)"]) == ["<=2.4499998", ">2.4499998"]


def test_the_columns_of_an_array_are_numbered_or_named():
    X, y = np.array([[5, 0], [5, 2]]), ["a", "b"]
    estimator = DecisionTreeClassifier().fit(X, y)
    assert Tree.from_sklearn(estimator).predict(pd.DataFrame(X)).tolist() == y
    assert Tree.from_sklearn(estimator, feature_names=["p", "q"]) == {"q": {"<=1": "a", ">1": "b"}}
    for names in (["p"], ["p", "p"], ["p", "target"]):
        with pytest.raises(ValueError, match="2 columns"):
            Tree.from_sklearn(estimator, feature_names=names)


def test_a_recount_keeps_weighted_answers_and_counts_real_rows(penguins, tmp_path):
    X = pd.get_dummies(penguins.drop(columns="species"))
    estimator = DecisionTreeClassifier(max_depth=2, class_weight={"Chinstrap": 50}, random_state=111)
    estimator.fit(X, penguins["species"])  # With this seed, scikit-learn 1.7 fits a threshold of NaN.
    df = X.assign(species=penguins["species"])
    tree = Tree.from_sklearn(estimator, "species").recount(df)
    assert tree.predict(X).tolist() == estimator.predict(X).tolist()
    assert tree.rules().to_frame()["covered"].tolist() == np.unique(estimator.apply(X), return_counts=True)[1].tolist()
    report(tree, tmp_path / "report.html")
    assert "scikit-learn" in (tmp_path / "report.html").read_text("utf-8") and "Chinstrap" in tree.to_svg()


@pytest.mark.parametrize("missing_left", [0, 1])
@pytest.mark.parametrize("node", [0, 1])
def test_no_number_is_at_or_below_a_threshold_of_nan(penguins, node, missing_left):
    X = penguins.select_dtypes("number")
    estimator = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, penguins["species"])
    estimator.tree_.threshold[node], estimator.tree_.missing_go_to_left[node] = np.nan, missing_left
    tree = Tree.from_sklearn(estimator, "species")
    assert tree.predict(X).tolist() == estimator.predict(X).tolist() and " nan" not in tree.to_source()
    assert RuleSet.from_source(tree.to_source()).predict(X).tolist() == estimator.predict(X).tolist()


def test_anything_else_gets_an_error_that_says_what_to_pass():
    X, y = load_iris(return_X_y=True)
    for estimator, advice in [
        (RandomForestClassifier(2).fit(X, y), "estimators_"),
        (make_pipeline(DecisionTreeClassifier()).fit(X, y), r"pipeline\[-1\]"),
        (GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1]}, cv=2).fit(X, y), "best_estimator_"),
        (DecisionTreeClassifier(), "not fitted"),
        (DecisionTreeRegressor().fit(X, X), "4 outputs"),
        ("tree.pkl", "DecisionTreeClassifier"),
    ]:
        with pytest.raises((TypeError, ValueError), match=advice):
            Tree.from_sklearn(estimator)


@pytest.mark.skipif(not hasattr(DecisionTreeClassifier(), "categorical_features"), reason="scikit-learn is older")
def test_categorical_splits_are_refused():
    with pytest.raises(ValueError, match="get_dummies"):
        Tree.from_sklearn(DecisionTreeClassifier(categorical_features=[0]).fit(np.c_[:3], list("aba")))


def test_importing_rulestree_does_not_import_scikit_learn():
    subprocess.run([sys.executable, "-c", "import sys, rulestree; assert 'sklearn' not in sys.modules"], check=True)
