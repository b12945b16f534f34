"""The default regression tree beside scikit-learn's, by 10-fold cross-validation on public tables."""

import pandas as pd
from common import REGRESSION, folds_for, public, show
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.tree import DecisionTreeRegressor

from rulestree import evaluate

rows = []
for about in REGRESSION:
    df, target = public(*about)
    folds = folds_for(df)
    ours = evaluate(df, target, folds, task="regression")
    peer = cross_validate(
        DecisionTreeRegressor(random_state=0),
        pd.get_dummies(df.drop(columns=target)).to_numpy(float),
        df[target],
        cv=PredefinedSplit(folds),
        scoring="neg_mean_squared_error",
        return_estimator=True,
    )
    rmse = (-peer["test_score"] @ pd.Series(folds).value_counts(normalize=True).sort_index()) ** 0.5
    leaves = sum(tree.get_n_leaves() for tree in peer["estimator"]) / 10
    rows.append([about[1], ours.rmse / rmse, ours.size / leaves, ours.size, leaves])
show(rows, ["", "RMSE ratio", "leaves ratio", "leaves", "scikit-learn's"])
