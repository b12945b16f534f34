import numpy as np
import pytest
from helpers import WEATHER_TREE
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from rulestree.sklearn import RulesTreeClassifier, RulesTreeRegressor


@pytest.mark.filterwarnings("ignore::rulestree.RulesTreeWarning", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [RulesTreeClassifier(), RulesTreeRegressor()])
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []


def test_text_in_frames_arrays_and_lists(weather):
    X, y = weather.drop(columns="Play"), weather["Play"]
    assert RulesTreeClassifier().fit(X, y).tree_ == WEATHER_TREE
    for rows in (X.to_numpy(), X.to_numpy().tolist()):
        model = RulesTreeClassifier().fit(rows, y.tolist())
        assert model.tree_[0]["Rainy"] == {1: {"<=23.75": "yes", ">23.75": "no"}}
        assert model.predict(rows).tolist() == y.tolist()
        assert np.isclose(model.feature_importances_.sum(), 1)


def test_pipeline_and_grid_search(penguins):
    keep = make_column_transformer(("drop", ["year"]), remainder="passthrough").set_output(transform="pandas")
    search = GridSearchCV(make_pipeline(keep, RulesTreeClassifier()), {"rulestreeclassifier__max_depth": [1, 4]}, cv=3)
    search.fit(penguins.drop(columns="species"), penguins["species"])
    assert search.best_params_ == {"rulestreeclassifier__max_depth": 4} and search.best_score_ > 0.9
