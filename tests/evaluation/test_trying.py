"""A fitted model's `evaluate`, `time=`, and the cautions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score

from rulestree import RuleSet, RulesTreeWarning, evaluate, learn, learn_rules, learn_scorecard, load, report

LEARNERS = [learn, learn_rules, learn_scorecard]


def customers(seed=0, rows=2400):
    random = np.random.default_rng(seed)
    df = pd.DataFrame({"x": random.random(rows).round(3), "z": random.normal(size=rows).round(2)})
    df["month"] = random.choice(["2024-01", "2024-02", "2024-03", "2024-04"], rows)
    return df.assign(y=np.where(random.random(rows) < 0.7 * df["x"] ** 3, "left", "stayed"))


@pytest.fixture
def reported(tmp_path):
    def text(model, **options):
        report(model, tmp_path / "report.md", **options)
        return (tmp_path / "report.md").read_text("utf-8").replace("\\", "")

    return text


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_fitted_model_is_scored_as_scikit_learn_scores_it(learner):
    model, test = learner(customers(), "y", flag=0.2), customers(1)
    result, is_case = model.evaluate(test, time="month"), test["y"] == "left"
    chances, flagged = model.predict_proba(test)["left"], model.predict(test) == "left"
    expected = [roc_auc_score(is_case, chances), brier_score_loss(is_case, chances), recall_score(is_case, flagged)]
    assert [result.auc, result.brier, result.sensitivity] == pytest.approx(expected) and result.cautions == []
    for month, rows in test.groupby("month").indices.items():
        expected = [len(rows), is_case[rows].mean(), flagged[rows].mean(), roc_auc_score(is_case[rows], chances[rows])]
        assert result.to_frame().loc[month, ["rows", "rate", "flagged", "auc"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "spell",
    [
        lambda months: months,
        pd.to_datetime,
        lambda months: pd.PeriodIndex(months, freq="M"),
        lambda months: months.str[-1].astype(int) + 8,
        lambda months: pd.Categorical.from_codes(months.str[-1].astype(int) - 1, ["Jan", "Feb", "Mar", "Apr"], True),
    ],
)
def test_each_later_period_is_scored_by_a_model_of_those_before_it(spell):
    df = customers()
    result, right = evaluate(df.assign(month=spell(df["month"])), "y", time="month"), []
    for month in ("2024-02", "2024-03", "2024-04"):
        tree = learn(df[df["month"] < month], "y", ignore="month")
        right.append(tree.score(df[df["month"] == month]))
    assert result.periods["accuracy"].tolist() == pytest.approx(right)
    assert result.accuracy == pytest.approx(np.average(right, weights=result.periods["rows"]))


def test_days_are_taken_in_stretches():
    df = customers().assign(day=pd.date_range("2024-01-01", periods=240).repeat(10)).set_index("day")
    periods = evaluate(df, "y", time="day").periods
    assert periods["rows"].tolist() == [240] * 9 and periods.index[0] == "2024-01-25 to 2024-02-17"


@pytest.mark.parametrize(
    ("months", "message"), [("2024-01", "has 1 value"), (["Jan", "Feb", "Mar"] * 800, "have no order")]
)
def test_a_column_that_gives_no_periods_is_refused(months, message):
    df = customers().assign(month=months)
    with pytest.raises(ValueError, match=message):
        evaluate(df, "y", time="month")
    with pytest.raises(ValueError, match=message):
        learn(df, "y").evaluate(df, time="month")


def test_an_unknown_outcome_is_never_a_non_case(reported):
    tree, test = learn(customers(), "y"), customers(1)
    test.loc[:99, "y"], test.loc[100:119, "y"] = "pending", None
    with pytest.raises(ValueError, match="'pending'.*knows only 'left' and 'stayed'"), pytest.warns(RulesTreeWarning):
        tree.evaluate(test)
    with pytest.warns(RulesTreeWarning, match="Left out"):
        text = reported(tree, test=test)
    assert "Left out 20 rows with no 'y'" in text and "Left out 100 rows" in text
    assert "of 2,280 rows" in text
    for figures in (tree.rules().to_frame, lambda rows: tree.recount(rows).rules().to_frame()):
        with pytest.warns(RulesTreeWarning, match="Left out"):
            found = figures(test)
        pd.testing.assert_frame_equal(*(frame.filter(regex="rate$") for frame in (found, figures(test[120:]))))


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_leak_is_named_wherever_people_look(learner, reported, tmp_path):
    df = customers().assign(fee=lambda df: df["x"].where(df["y"] == "left"))
    model = learner(df, "y")
    model.save(tmp_path / "model.json")
    texts = [model.to_text(), load(tmp_path / "model.json").to_html(), reported(model)]
    texts += [str(evaluate(df, "y", 3, learner)), str(model.evaluate(df))]
    assert [text.count("fee alone gives the answer away") for text in texts] == [1] * 5


def test_rows_learned_by_heart_are_no_leak():
    df = customers(rows=300)
    for target in ("y", "x"):
        tree = learn(df.assign(noise=np.arange(300) / 7), target, algorithm="id3", features=["noise"])
        assert tree.score(df.assign(noise=np.arange(300) / 7)) == 1 and "Caution" not in tree.to_text()


def test_a_tested_date_asks_for_time(reported):
    df = customers().assign(day=pd.date_range("2024-01-01", periods=240).repeat(10))
    df["sales"] = df["z"] + np.arange(len(df)) / 300
    tree = learn(df, "sales")
    assert all("time='day'" in text for text in (tree.to_text(), str(evaluate(df, "sales", 3)), reported(tree)))
    assert "time=" not in str(evaluate(df, "sales", time="day")) + reported(tree, time="day")


@pytest.mark.parametrize("spell", [lambda numbers: numbers, lambda numbers: [f"site {n}" for n in numbers]])
def test_a_repeating_column_asks_for_groups_whatever_its_heading(spell, reported):
    random = np.random.default_rng(0)
    where = np.arange(100).repeat(12)
    df = pd.DataFrame({"place": spell(where), "size": random.random(100)[where], "y": random.normal(size=100)[where]})
    df["y"] += random.normal(scale=0.1, size=len(df))
    at_random, apart = evaluate(df, "y", 5), evaluate(df, "y", 5, groups="place")
    (caution,) = [sentence for sentence in at_random.cautions if "groups='place'" in sentence]
    assert f"against {at_random.rmse:.3g}" in caution and caution in reported(learn(df, "y"))
    assert "groups=" not in str(apart)


def test_held_out_rows_that_are_training_rows(reported, tmp_path):
    df = customers()
    tree = learn(df[:1200], "y")
    tree.save(tmp_path / "tree.json")
    for text in (str(tree.evaluate(df)), tree.rules().to_text(test=df), reported(tree, test=df)):
        assert "50% of the held-out rows are also training rows" in text
    assert "exactly the counts of the training rows" in reported(load(tmp_path / "tree.json"), test=df[:1200])
    assert "also training rows" in str(evaluate(pd.concat([df, df]), "y", 5))
    few_values = df.assign(x=df["x"] > 0.7, z=df["z"] > 0)
    assert learn(few_values[:1200], "y").evaluate(few_values[1200:]).cautions == []


def test_typed_rules_are_tried_on_a_test(reported):
    rules, test = RuleSet.from_source("IF x <= 0.8 THEN y = stayed\nELSE y = left"), customers()
    flagged = test["x"] > 0.8
    assert rules.evaluate(test).precision == pytest.approx((test["y"][flagged] == "left").mean())
    text = reported(rules, test=test)
    assert f"{flagged.sum()} of 2,400 rows are flagged" in text and "unless one of these rules clears it" in text
    assert "Rule 1: x is at most 0.8" in text


def test_the_command_line(run, tmp_path):
    customers().to_csv("train.csv", index=False)
    customers(1).to_csv("test.csv", index=False)
    run("learn train.csv --flag 300 --save model.json")
    expected = learn(customers(), "y", flag=300).evaluate(customers(1), time="month")
    assert run("evaluate model.json test.csv --time month")[1] == f"{expected}\n"
    assert "2024-04" in run("evaluate train.csv -t y --time month")[1]
    assert "model.json test.csv" in run("evaluate model.json")[2]
    run("rules train.csv -o rules.html")
    assert (tmp_path / "rules.html").read_text("utf-8").startswith('<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta c')


def test_monitor_claims_no_more_than_it_tested():
    def table(cases):
        return pd.DataFrame({"x": 1, "y": ["bad", "good"], "n": [cases, 5000 - cases]})

    text = str(learn_rules(table(100), "y", counts="n").monitor(table(67)))
    assert "large and certain enough" in text and "more than chance" not in text


def test_the_command_line_names_its_own_flag_in_a_caution(run):
    days = pd.date_range("2024-01-01", periods=200)
    pd.DataFrame({"opened on": days, "y": ["a", "a", "a", "b"] * 25 + ["b"] * 100}).to_csv("dated.csv", index=False)
    assert 'evaluate it with --time "opened on".' in run("learn dated.csv")[1]
