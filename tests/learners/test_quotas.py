"""flag=, recall= and max_leaves=."""

import itertools

import numpy as np
import pandas as pd
import pytest
import slow
from helpers import generated
from sklearn.metrics import confusion_matrix

from rulestree import evaluate, learn, learn_rules, learn_scorecard, load, load_dataset

LEARNERS = [learn, learn_rules, learn_scorecard]


@pytest.fixture(scope="module")
def loans():
    return load_dataset("loans")[["int_rate", "open_il_12m", "annual_inc", "term", "inq_last_6mths", "Class"]]


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("share", [0.05, 0.3])
def test_flag_is_kept_to_and_nearly_filled(loans, learner, share):
    model = learner(loans, "Class", flag=share)
    flagged = model.predict(loans) == "bad"
    assert 0.85 * share <= flagged.mean() <= share
    chances = model.predict_proba(loans)["bad"]
    assert chances[flagged].min() >= chances[~flagged].max()
    assert f"{flagged.sum():,} of 9,857 training rows are flagged" in str(model.rules() if learner is learn else model)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("share", [0.5, 0.95])
def test_recall_is_reached_and_not_far_passed(loans, learner, share):
    flagged = learner(loans, "Class", recall=share).predict(loans) == "bad"
    assert share <= flagged[loans["Class"] == "bad"].mean() <= share + 0.07


@pytest.mark.parametrize("learner", LEARNERS)
def test_recount_moves_only_the_answers(loans, learner):
    model, other = learner(loans[::2], "Class", costs={"bad": 18}), loans[1::2]
    moved = model.recount(other, recall=0.9)
    chances, bad = moved.predict_proba(other)["bad"], other["Class"] == "bad"
    cutoff = max(cut for cut in chances.unique() if (chances[bad] >= cut).mean() >= 0.9)
    assert (moved.predict(other) == "bad").equals(chances >= cutoff)
    assert moved.apply(other).iloc[:, 0].equals(model.apply(other).iloc[:, 0])


def test_limits_and_given_rules_hold_beside_a_quota(loans):
    assert learn(loans, "Class", flag=0.1, max_leaves=3).n_leaves <= 3
    assert len(learn_rules(loans, "Class", flag=0.1, max_rules=2)) <= 2
    rules = learn_rules(loans, "Class", flag=0.1, start_with="IF annual_inc < 20000 THEN Class = bad")
    assert rules[0].prediction == "bad" and 0.08 < (rules.predict(loans) == "bad").mean() <= 0.1
    with pytest.raises(ValueError, match="start_with"):
        learn_rules(loans, "Class", flag=0.1, start_with="IF annual_inc > 20000 THEN Class = bad")


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flag": 2.5}, "0.05 for 5%"),
        ({"flag": 0.1, "recall": 0.9}, "pass one"),
        ({"recall": 0.9, "costs": "balanced"}, "pass one"),
        ({"flag": 0.1}, "positive="),
    ],
)
def test_a_wrong_quota_is_refused(penguins, learner, options, message):
    with pytest.raises(ValueError, match=message):
        learner(penguins, "species", **options)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_quota_on_one_class_is_refused(loans, learner):
    with pytest.raises(ValueError, match="needs two classes"):
        learner(loans[loans["Class"] == "bad"], "Class", positive="bad", flag=0.1)


def test_an_evaluation_has_the_measures_of_a_test(loans):
    folds = np.arange(len(loans)) % 3
    result, flagged = evaluate(loans, "Class", folds, flag=0.2), np.zeros(len(loans), dtype=bool)
    for fold in range(3):
        flagged[folds == fold] = learn(loans[folds != fold], "Class", flag=0.2).predict(loans[folds == fold]) == "bad"
    (tn, fp), (fn, tp) = confusion_matrix(loans["Class"] == "bad", flagged)
    expected = [tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn), flagged.mean()]
    found = [result.sensitivity, result.specificity, result.precision, result.negative_predictive_value, result.flagged]
    assert found == pytest.approx(expected)
    reach = 1.96 * (expected[0] * (1 - expected[0]) / (tp + fn)) ** 0.5
    _, low, high = result.flagging.loc["sensitivity"]
    assert 2**0.5 * reach < (high - low) / 2 < 1.7 * reach  # Twice the variance, with that between the folds' models.
    assert "Negative predictive value" in str(result)


def subtrees(tree, df):
    """The leaves' classes for every way of cutting a nested dict back."""
    yield [df["y"].tolist()]
    if isinstance(tree, dict):
        ((name, branches),) = tree.items()
        parts = [list(subtrees(child, df[df[name] == value])) for value, child in branches.items()]
        yield from (list(itertools.chain(*choice)) for choice in itertools.product(*parts))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("most", [1, 3, 5, 8])
def test_max_leaves_gives_the_best_subtree(seed, most):
    df = generated(seed, gaps=False, rows=60)[["few", "colour", "flag", "y"]].astype(str)

    def bits(leaves):
        return sum(len(ys) * slow.impurity("gain", ys) for ys in leaves)

    best = min(bits(leaves) for leaves in subtrees(learn(df, "y", algorithm="id3"), df) if len(leaves) <= most)
    tree = learn(df, "y", algorithm="id3", max_leaves=most)
    assert tree.n_leaves <= most
    assert bits(df["y"].groupby(tree.apply(df)["rule"]).agg(list)) == pytest.approx(best)


@pytest.mark.parametrize("learner", [learn, learn_rules, learn_scorecard])
def test_one_risky_group_that_is_larger_than_the_quota_is_split(learner):
    random = np.random.default_rng(0)
    df = pd.DataFrame({"amount": random.integers(0, 1000, 8000), "channel": random.choice(["web", "phone"], 8000)})
    is_risky = (df["amount"] > 800) & (df["channel"] == "phone")
    df["y"] = np.where(random.random(8000) < np.where(is_risky, 0.25, 0.005), "fraud", "fine")
    flagged = learner(df, "y", flag=0.08).predict(df) == "fraud"
    assert 0.05 < flagged.mean() <= 0.08 < is_risky.mean()
    assert is_risky[flagged].all()


def test_a_printout_says_why_a_higher_rate_is_not_flagged():
    groups = {"a": (11, 1), "b": (170, 30), "c": (40, 1760)}  # Cases and others: rates of 92%, 85% and 2%.
    rows = [(x, y) for x, sizes in groups.items() for y, size in zip(["bad", "good"], sizes) for _ in range(size)]
    df = pd.DataFrame(rows, columns=["x", "y"]).assign(few=lambda df: df["x"] == "a", many=lambda df: df["x"] == "b")
    rules = learn(df, "y", features=["few", "many"], flag=0.1).rules()
    assert rules.predict(df).groupby(df["x"]).first().tolist() == ["good", "bad", "good"]
    assert "higher rate is passed over" in str(rules)
    assert "passed over" not in str(learn(df, "y", features=["few", "many"], flag=0.2).rules())


def test_a_step_of_a_few_cases_keeps_to_the_columns_in_use():
    random = np.random.default_rng(0)
    df = pd.DataFrame(random.random((1500, 30)).round(3)).add_prefix("x")
    df["y"] = random.random(1500) < 0.4 * df["x0"] ** 3
    models = [learn_rules(df, "y", recall=recall) for recall in (None, 0.9, 0.95)]
    columns = [{test.column.name for rule in rules for test in rule.conditions} for rules in models]
    assert len(models[0]) < min(map(len, models[1:])) and columns[0] == columns[1] == columns[2]


@pytest.mark.parametrize("share", [0.02, 0.05, 0.1, 0.2])
def test_a_list_for_a_named_class_still_falls(loans, share):
    rules = learn_rules(loans, "Class", positive="bad", flag=share)
    assert rules.to_frame()["rate"].is_monotonic_decreasing
    assert 0.8 * share < (rules.predict(loans) == "bad").mean() <= share


def test_a_tree_recounted_to_a_quota_says_why_it_has_no_working(loans):
    with pytest.raises(ValueError, match="has its quota from recount"):
        learn(loans, "Class").recount(loans, flag=0.05).working(loans)


@pytest.mark.parametrize("quota", [{"flag": 0.02}, {"flag": 0.1}, {"recall": 0.8}])
def test_a_step_keeps_to_the_limits(loans, quota):
    assert learn(loans, "Class", max_depth=1, **quota).depth == 1
    assert {len(rule.conditions) for rule in learn_rules(loans, "Class", max_depth=1, **quota)} == {1}
    tree, rules = (learner(loans, "Class", min_samples_leaf=400, **quota) for learner in (learn, learn_rules))
    assert min(tree.rules().to_frame()["covered"].min(), rules.to_frame()["covered"].min()) >= 400
    assert learn(loans, "Class", min_samples_split=9000, **quota).depth == 1
    given = learn(loans, "Class", features=["int_rate"], threshold={"int_rate": 15}, **quota)
    assert list(given["int_rate"]) == ["<=15", ">15"] and given.depth == 1


@pytest.mark.parametrize("learner", [learn_rules, learn_scorecard])
def test_a_step_keeps_to_monotone(loans, learner):
    """The true risk rises with the rate, so that is where a step would go."""
    model = learner(loans, "Class", features=["int_rate", "term"], monotone={"int_rate": "-"}, flag=0.05)
    risk = model.predict_proba(pd.DataFrame({"int_rate": np.arange(5.0, 30), "term": "term_60"}))["bad"]
    assert risk.is_monotonic_decreasing


@pytest.fixture(scope="module")
def certain():
    """The east, 15% of the rows, is always bad."""
    random = np.random.default_rng(0)
    df = pd.DataFrame({"region": random.choice(["east", "west", "north"], 2000, p=[0.15, 0.45, 0.4])})
    df["x"] = random.random(2000).round(3)
    return df.assign(y=np.where((df["region"] == "east") | (df["x"] > 0.95), "bad", "ok"))


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(("flag", "rows"), [(0.1, 200), (0.004, 8), (120, 120)])
def test_a_rule_too_large_for_the_quota_does_not_leave_it_empty(certain, learner, flag, rows):
    flagged = learner(certain, "y", flag=flag).predict(certain) == "bad"
    assert 0.6 * rows <= flagged.sum() <= rows and (certain["y"][flagged] == "bad").all()


def test_a_recount_passes_over_a_rule_that_is_too_large(certain):
    flagged = learn_rules(certain, "y").recount(certain, flag=0.1).predict(certain) == "bad"
    assert flagged.equals((certain["x"] > 0.95) & (certain["region"] != "east"))


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_quota_is_of_rows_whatever_their_weights(loans, learner, tmp_path):
    model = learner(loans, "Class", flag=500, weights=np.where(loans["int_rate"] > 15, 1, 5))
    model.save(tmp_path / "model.json")
    flagged, text = (model.predict(loans) == "bad").sum(), load(tmp_path / "model.json").to_markdown()
    assert 300 <= flagged <= 500 and "at most 500 rows" in text and f"{flagged} of 9,857 training rows are" in text


def test_a_count_is_of_the_whole_table_in_cross_validation(loans):
    result = evaluate(loans, "Class", 2, flag=1000)
    assert 800 < result.flagged * len(loans) < 1100 and "at most 1,000 rows" in str(result)
