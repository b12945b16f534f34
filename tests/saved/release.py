"""Save a model of every kind, each with its answers beside it: `python tests/saved/release.py`.

Run it once with each release installed. It writes a folder named for the version, which is never changed afterwards.
"""

import pickle
from pathlib import Path

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import rulestree
from rulestree import RuleSet, Scorecard, Tree, learn, learn_rules, learn_scorecard
from rulestree.sklearn import RulesTreeClassifier, RulesTreeRegressor, ScorecardClassifier

HERE = Path(__file__).parent
RISK = ["colour", "amount", "smoker"]
BAND = ["joined", "size"]
UNCOUNTED = ("written.json", "written-tree.json")
WRITTEN = """\
# Agreed in March.
IF smoker <= 0.5 AND amount < 30 THEN risk = good  # Doesn't smoke
IF colour in {red, Blue & grey} AND (amount >= 12.5 or missing) THEN risk = bad
IF joined > 2024-09-01 AND colour != green THEN risk = bad
ELSE risk = good  # The usual
"""
POINTS = """\
IF smoker = 1 THEN +2  # Smokes
IF colour in {red, Blue & grey} AND (amount >= 12.5 or missing) THEN +3
"""


def tables():
    """The rows to learn from, and those to answer, which have further gaps and a new colour."""
    df = pd.read_csv(HERE / "table.csv", parse_dates=["joined"])
    df["size"] = pd.Categorical(df["size"], ["small", "medium", "large", "huge"], ordered=True)
    df["load"] = df["amount"].map("{:g} kg".format, na_action="ignore")
    return df[:100].astype({"smoker": int}), df[100:].reset_index(drop=True)


def answers(model, rows):
    """Each row's prediction and probabilities and, but for an estimator, its rule and the rows behind that."""
    if hasattr(model, "feature_names_in_"):
        rows = rows[model.feature_names_in_]
        probabilities = model.predict_proba(rows) if hasattr(model, "classes_") else None
        return pd.DataFrame(probabilities, rows.index).add_prefix("p ").assign(prediction=model.predict(rows))
    found = model.apply(rows).drop(columns="reason").assign(prediction=model.predict(rows))
    if "probability" in found:
        found = found.join(model.predict_proba(rows).add_prefix("p "))
    rules = model.rules() if isinstance(model, Tree) else model
    figures = rules.to_frame().reset_index(drop=True)
    if "covered" in figures and "rule" in found:
        found["covered"] = figures["covered"].reindex(found["rule"] - 1).to_numpy()
    return found


def models(df):
    """By the name of the file to save each in."""

    def risk(learner, **options):
        return learner(df, "risk", features=RISK, **options)

    imported = DecisionTreeClassifier(max_depth=3, random_state=0).fit(df[["amount", "paid"]], df["risk"])
    nested = {"smoker": {0: "good", 1: {"amount": {"<=20": "good", ">20": "bad"}}}}
    return {
        **{f"{name}.json": risk(learn, algorithm=name, max_depth=3) for name in ("id3", "c4.5", "cart", "mdl")},
        "1r.json": risk(learn_rules, algorithm="1r"),
        "prism.json": learn_rules(df, "kept", features=["grade", "member"], algorithm="prism"),
        "options.json": risk(learn, root="colour", threshold={"amount": 20}, base=10, max_depth=2, min_gain=0.01),
        "confidence.json": risk(learn, confidence=0.1),
        "random.json": risk(learn, splitter="random", random_state=1),
        "diagonal.json": learn(df, "smoker", features=["amount", "paid"], splitter="diagonal", algorithm="cart"),
        "linear.json": learn(df, "paid", features=RISK, leaves="linear"),
        "regression.json": learn(df, "paid", features=RISK, max_depth=2),
        "regression-list.json": learn_rules(df, "paid", features=RISK, max_rules=3),
        "weights.json": risk(learn, weights="w"),
        "counts.json": risk(learn, counts="n", max_depth=2),
        "costs.json": risk(learn, costs={"bad": 8}),
        "dates-and-levels.json": learn(df, "band", features=BAND),
        "numbers-as-text.json": learn(df, "kept", features=["grade", "member"]),
        "list.json": risk(learn_rules, positive="bad", costs={"bad": 3}, monotone={"amount": "+"}),
        "list-of-three-classes.json": learn_rules(df, "band", features=BAND),
        "rules-of-a-tree.json": risk(learn, algorithm="id3", max_depth=2).rules(),
        "written.json": RuleSet.from_source(WRITTEN),
        "written-and-counted.json": RuleSet.from_source(WRITTEN, df),
        "written-tree.json": Tree.from_dict(nested, "risk"),
        "recounted.json": risk(learn_rules).recount(df[:60], weights="w"),
        "flag.json": risk(learn, flag=0.2, max_leaves=4),
        "flag-count.json": risk(learn_rules, flag=20),
        "units.json": learn(df, "risk", features=["load"], algorithm="id3", max_depth=2),
        "units.rules": learn(df, "risk", features=["load"], algorithm="id3", max_depth=2),
        "from-sklearn.json": Tree.from_sklearn(imported, "risk").recount(df),
        "recall.json": risk(learn_rules, recall=0.9),
        "groups.json": risk(learn, groups="grade"),
        "scorecard.json": risk(learn_scorecard, monotone={"amount": "+"}),
        "scorecard-flag.json": risk(learn_scorecard, flag=0.2, weights="w"),
        "written-scorecard.json": Scorecard.from_source(POINTS, df, "risk"),
        "scorecard.pickle": risk(learn_scorecard),
        "scorecard-classifier.pickle": ScorecardClassifier().fit(df[RISK], df["risk"]),
        "scorecard.rules": risk(learn_scorecard),
        "tree.pickle": risk(learn, max_depth=2),
        "list.pickle": risk(learn_rules),
        "classifier.pickle": RulesTreeClassifier(algorithm="c4.5").fit(df[RISK], df["risk"]),
        "regressor.pickle": RulesTreeRegressor(max_depth=2).fit(df[RISK], df["paid"], df["n"]),
        "list.rules": risk(learn_rules),
        "tree.rules": risk(learn, algorithm="id3", max_depth=2),
        "dates-and-levels.rules": learn_rules(df, "band", features=BAND),
        "regression.rules": learn_rules(df, "paid", features=RISK, max_rules=3),
        "written.rules": WRITTEN,
    }


def opened(path):
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else rulestree.load(path)


def main():
    folder = HERE / rulestree.__version__
    folder.mkdir()
    training, rows = tables()
    for name, model in models(training).items():
        path = folder / name
        if path.suffix == ".pickle":
            path.write_bytes(pickle.dumps(model, protocol=4))
        elif isinstance(model, str):
            path.write_text(model)
        else:
            model.save(path)
        found = answers(opened(path), rows)
        if path.suffix == ".rules" or name in UNCOUNTED:  # With no rows behind a rule, it has no probability.
            found = found.filter(["rule", "points", "prediction"])
        found.to_csv(f"{path}.csv", index=False, float_format="%.8g")


if __name__ == "__main__":
    main()
