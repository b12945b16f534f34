"""Rules for a class of interest."""

import numpy as np
import pandas as pd
import pytest
from helpers import generated, pairs

from rulestree import RuleSet, evaluate, learn_rules, learn_scorecard


def customers(rows=6000, seed=0):
    """The risk rises smoothly with the balance, and steps up above 3 calls."""
    random = np.random.default_rng(seed)
    df = pd.DataFrame(
        {"balance": random.gamma(4, 220, rows).round(2), "calls": random.poisson(2, rows), "noise": random.random(rows)}
    )
    risk = 1 / (1 + np.exp(7 - df["balance"] / 300 - 2.5 * (df["calls"] > 3)))
    return df.assign(y=np.where(random.random(rows) < risk, "bad", "good"))


def test_a_smooth_risk_gives_a_few_broad_round_rules():
    rules = learn_rules(customers(), "y", positive="bad")
    tests = [test for rule in rules for test in rule.conditions]
    assert 3 <= len(rules) <= 10 and rules.to_frame()["covered"].min() > 20 and "calls > 3" in map(str, tests)
    assert "noise" not in str(rules) and all(test.low % 10 == 0 for test in tests if test.column.name == "balance")
    assert evaluate(customers(), "y", 5, learn_rules).auc > 0.87


@pytest.mark.parametrize("seed", range(6))
def test_rates_and_probabilities_fall_down_a_ladder(seed):
    df = generated(seed, rows=400)
    rules = learn_rules(df, "y", [None, 2][seed % 2], positive="c1")
    by_rule = rules.apply(df)["rule"].replace(0, len(rules) + 1)
    rates = (df["y"] == "c1").groupby(by_rule).mean()
    assert rules.to_frame()["rate"].tolist() == pytest.approx(rates.tolist()) and (rates.diff()[1:] < 0).all()
    assert rules.predict_proba(df)["c1"].groupby(by_rule).mean().is_monotonic_decreasing
    assert rules.score(df) == ((rules.predict(df) == "c1") == (df["y"] == "c1")).mean()


@pytest.mark.parametrize("sign", ["+", "-"])
def test_a_monotone_column_pushes_one_way(sign):
    df = customers()
    df.loc[df["balance"] < 300, "y"] = "bad"  # Now the true risk falls, and then rises.
    rules = learn_rules(df, "y", monotone={"balance": sign})
    for calls in (0, 5):
        risk = rules.predict_proba(pd.DataFrame({"balance": range(0, 4000, 10), "calls": calls, "noise": 0.5}))["bad"]
        assert risk.nunique() > 1 and (risk if sign == "+" else -risk).is_monotonic_increasing


def test_house_rules_stay_on_top_as_written():
    df, text = customers(), "IF noise > 0.9 THEN y = bad  # Policy"
    rules = learn_rules(df, "y", 3, positive="bad", start_with=text)
    assert (str(rules[0]), rules[0].reason, len(rules)) == ("IF noise > 0.9 THEN y = bad", "Policy", 3)
    assert rules.to_frame()["covered"][0] == (df["noise"] > 0.9).sum()
    assert RuleSet.from_source(rules.to_source()).predict(df).equals(rules.predict(df))


@pytest.mark.parametrize(("learner", "answer"), [(learn_rules, "y = b"), (learn_scorecard, "+1")])
def test_house_rules_keep_their_units(learner, answer):
    text = f'READ x IN "kg"\nIF x > 7 THEN {answer}'
    with pytest.raises(ValueError, match="in lb, not in kg"):
        learner(pairs(["5 lb", "9 lb"], "ab"), "y", start_with=text)
    assert learner(pairs([5, 9], "ab"), "y", start_with=text).predict({"x": "9 kg"}) == "b"
    with pytest.raises(TypeError, match="text"):
        learner(pairs([5, 9], "ab"), "y", start_with=[text])


def test_it_says_why_every_answer_is_the_same():
    df = pd.DataFrame({"x": [0] * 1000 + [1] * 300, "y": list("b" * 20 + "g" * 980 + "b" * 69 + "g" * 231)})
    assert "Every answer is y = g" in str(learn_rules(df, "y")) and "costs=" in str(learn_rules(df, "y"))
    assert learn_rules(df, "y", costs="balanced").predict({"x": 1}) == "b"


def test_a_ladder_on_the_command_line(run):
    customers().to_csv("c.csv", index=False)
    assert (
        "A missed case costs 9" in run("rules c.csv --positive bad --costs bad=9 --monotone balance=+ --max-rules 2")[1]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "Bad"}, "did you mean 'bad'"),
        ({"monotone": {"balanse": "+"}}, "did you mean 'balance'"),
        ({"monotone": {"balance": "up"}}, "'\\+' or '-'"),
        ({"max_rules": 0, "start_with": "IF calls > 3 THEN y = bad"}, "more than max_rules"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(ValueError, match=message):
        learn_rules(customers(200), "y", **options)


def test_a_narrow_range_keeps_its_ends_apart():
    df = pd.DataFrame({"y": ["bad", "good"], "x": 1, "n": [10_000, 9_990_000]})
    assert "0.098-0.102%" in str(learn_rules(df, "y", counts="n"))  # 0.1% ± 1.96 × √(0.001 / 10,000,000), outwards
