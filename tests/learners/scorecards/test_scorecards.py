import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import AWKWARD, generated, pairs, probes, run_python
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from rulestree import RuleSet, RulesTreeWarning, Scorecard, evaluate, learn_scorecard, load, load_dataset, report
from rulestree.sklearn import ScorecardClassifier

pytestmark = pytest.mark.filterwarnings("ignore:.*never met")
CURB = """
IF confused = yes THEN +1
IF urea > 7 THEN +1
IF age >= 65 THEN +2   # Old age
IF fit = yes THEN -1
"""


def patients(rows=3000, seed=0):
    """The log-odds of dying are -3, plus 0.8 for each point of CURB."""
    random = np.random.default_rng(seed)
    df = pd.DataFrame({"age": random.integers(30, 95, rows), "urea": random.gamma(6, 1.1, rows).round(1)})
    df["confused"], df["fit"] = (random.choice(["yes", "no"], rows, p=[0.3, 0.7]) for _ in range(2))
    df["ward"], df["noise"] = random.choice(list("ABCDEFGH"), rows), random.random(rows)
    total = (df["confused"] == "yes") * 1 + (df["urea"] > 7) + 2 * (df["age"] >= 65) - (df["fit"] == "yes")
    return df.assign(died=np.where(random.random(rows) < 1 / (1 + np.exp(3 - 0.8 * total)), "yes", "no")), total


def two_classes(seed):
    df = generated(seed, rows=600)
    return df.assign(y=df["y"] == df["y"].min())


def test_it_finds_the_score_that_made_the_rows():
    df, total = patients(12_000)
    card = learn_scorecard(df, "died")
    assert np.corrcoef(card.points(df), total)[0, 1] > 0.97
    assert not any(name in card.to_source() for name in ("ward", "noise"))
    fresh, fresh_total = patients(12_000, seed=1)
    died = fresh["died"] == "yes"
    assert roc_auc_score(died, card.points(fresh)) > roc_auc_score(died, fresh_total) - 0.005


@pytest.mark.parametrize("seed", range(6))
def test_points_are_small_and_a_columns_rules_exclude_each_other(seed):
    df = two_classes(seed)
    card = learn_scorecard(df, "y", max_rules=6)
    assert 0 < len(card) <= 6 and all(type(rule.points) is int and 1 <= rule.points <= 10 for rule in card)
    rows = probes(df, card)
    alone = [rule for rule in card if len(rule.conditions) == 1]
    names = [rule.conditions[0].column.name for rule in alone]
    assert names == sorted(names, key=names.index)
    for name in set(names):
        lines = [f"IF {rule.test} THEN +1" for rule, own in zip(alone, names) if own == name]
        assert Scorecard.from_source("\n".join(lines), df, "y").points(rows).max() == 1
    chances = card.predict_proba(rows)[card._model.schema.of_interest].groupby(card.points(rows)).agg(["min", "max"])
    assert (chances["min"] == chances["max"]).all() and (np.diff(chances["min"]) > 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_every_form_gives_the_same_answers(seed, tmp_path):
    df = two_classes(seed)
    card = learn_scorecard(df, "y")
    rows = probes(df, card)
    for name in ("card.json", "card.rules"):
        card.save(tmp_path / name)
    copies = [load(tmp_path / "card.json"), pickle.loads(pickle.dumps(card)), copy.deepcopy(card)]
    assert all(one == card and str(one) == str(card) for one in copies)
    copies += [load(tmp_path / "card.rules"), Scorecard.from_source(str(card), df), card.recount(df)]
    for other in copies:
        assert other.points(rows).equals(card.points(rows)) and other.predict(rows).equals(card.predict(rows))
    assert run_python(card, rows) == card.predict(rows).tolist()
    assert [card.points(row) for row in rows[:20].to_dict("records")] == card.points(rows[:20]).tolist()
    assert learn_scorecard(df.sample(frac=1, random_state=0), "y") == card


@pytest.mark.filterwarnings("ignore:'C' was deprecated")  # By the peer, whose older releases have no other name for it.
def test_a_published_score_is_counted():
    df, total = patients()
    card = Scorecard.from_source(CURB, df, "died")
    died = df["died"] == "yes"
    assert card.points(df).tolist() == total.tolist()
    assert card.to_frame().loc[2].tolist() == pytest.approx(
        ["age >= 65", 2, (df["age"] >= 65).sum(), died[df["age"] >= 65].sum(), died[df["age"] >= 65].mean()]
    )
    peer = LogisticRegression(C=1e9, tol=1e-9).fit(total.to_frame(), died).predict_proba(total.to_frame())[:, 1]
    assert card.predict_proba(df)["yes"].tolist() == pytest.approx(peer, abs=1e-3)
    bands = card.bands()
    lowest = [int(name.split()[0]) for name in bands["total"]]
    assert bands["covered"].cumsum().tolist() == [(total >= low).sum() for low in lowest]
    assert bands["caught"].tolist() == pytest.approx([died[total >= low].sum() / died.sum() for low in lowest])
    assert bands["rate"].is_monotonic_decreasing
    with pytest.warns(RulesTreeWarning, match="taken to be 'died'"):
        assert Scorecard.from_source(CURB, df) == card


def test_written_answers_stay_and_reasons_name_the_largest_rules():
    df, total = patients()
    text = f"{CURB}IF points >= 2 THEN died = yes\nELSE died = no"
    for card in (Scorecard.from_source(text), Scorecard.from_source(text, df), Scorecard.from_source(text).recount(df)):
        assert (card.predict(df) == "yes").equals(total >= 2)
    row = {"age": 70, "urea": 9, "confused": "no", "fit": "yes"}
    assert card.apply(row).iloc[0].tolist()[:3] == [2, "Old age (+2); urea > 7 (+1)", "yes"]
    assert "The total is 2 points" in card.explain(row) and len(card.bands()) > 2
    assert card.points({**row, "age": None, "urea": None}) == -1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF age > 3 THEN +1.5", "Line 1: a rule gives whole points"),
        ("IF agee > 3 THEN +1", "did you mean 'age'"),
        ("IF age > 3 THEN +1\nIF age > 5 THEN died = yes\nELSE died = no", "Line 2: after its points"),
        ("IF age > 3 THEN +1\nIF points < 5 THEN died = yes\nELSE died = no", "Line 2: the totals"),
        ("IF age > 3 THEN +5000", "1,000 points"),
    ],
)
def test_a_faulty_text_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        Scorecard.from_source(text, patients(200)[0], "died")


def test_a_target_that_is_not_two_classes_is_refused(penguins):
    with pytest.raises(ValueError, match="holds numbers"):
        learn_scorecard(penguins.dropna(), "bill_length_mm")
    with pytest.raises(ValueError, match="positive='Adelie'"):
        learn_scorecard(penguins, "species")
    card = learn_scorecard(penguins, "species", "Chinstrap")
    assert set(card.predict(penguins)) == {"Chinstrap", "not Chinstrap"} and card.score(penguins) > 0.97
    assert Scorecard.from_source(card.to_source(), penguins).predict(penguins).equals(card.predict(penguins))


@pytest.mark.filterwarnings("ignore:No rule")
@pytest.mark.parametrize(("rows", "rate"), [(100, 0.4), (2000, 0.1)])
def test_noise_gives_no_rule(rows, rate):
    sizes = []
    for seed in range(20):
        df = patients(rows, seed)[0]
        sizes.append(len(learn_scorecard(df.assign(died=np.random.default_rng(seed + 99).random(rows) < rate), "died")))
    assert sizes.count(0) >= 19


def test_two_tests_are_joined_where_they_matter_only_together():
    df, _ = patients()
    both = (df["confused"] == "yes") & (df["age"] > 80)
    card = learn_scorecard(df.assign(died=np.random.default_rng(1).random(3000) < np.where(both, 0.9, 0.05)), "died")
    assert (card.points(df) >= card[0].points).equals(both) and len(card[0].conditions) == 2


def test_missing_values_earn_what_their_rows_show():
    df, _ = patients()
    chance = np.random.default_rng(1).random(len(df))  # Not a column, or it would tell the two kinds of gap apart.
    df["urea"] = df["urea"].mask(chance < np.where(df["died"] == "yes", 0.5, 0.03))
    card = learn_scorecard(df, "died")
    assert max(card, key=lambda rule: rule.points).test == "urea is missing"


def test_options():
    df, _ = patients()
    assert "age" not in learn_scorecard(df, "died", monotone={"age": "-"}).to_source()
    assert "age" in learn_scorecard(df, "died", monotone={"age": "+"}).to_source()
    card = learn_scorecard(df, "died", start_with="IF ward = A THEN +3  # House rule", max_rules=3)
    assert len(card) == 3 and (card[0].points, card[0].reason) == (3, "House rule")
    costly = learn_scorecard(df, "died", costs={"yes": 4})
    assert (costly.predict(df) == "yes").equals(costly.predict_proba(df)["yes"] > 1 / 5)
    few = df[["confused", "fit", "died"]]
    grouped = few.value_counts().rename("n").reset_index()
    assert str(learn_scorecard(grouped, "died", counts="n")) == str(learn_scorecard(few, "died"))
    weights = np.where(df["died"] == "yes", 1, 5)
    weighted = learn_scorecard(df, "died", weights=weights)
    assert np.average(weighted.predict_proba(df)["yes"], weights=weights) == pytest.approx(
        np.average(df["died"] == "yes", weights=weights), abs=1e-3
    )


def test_monitor_names_the_rule_that_moved():
    card = Scorecard.from_source(CURB, patients()[0], "died")
    fresh = patients(seed=1)[0]
    assert card.monitor(fresh).ok
    assert any(alert.startswith("urea > 7 holds in 0.0%") for alert in card.monitor(fresh.assign(urea=1.0)).alerts)


def test_evaluate_report_and_the_estimator(tmp_path):
    df, total = patients()
    result = evaluate(df, "died", 3, learn_scorecard)
    assert result.auc == pytest.approx(roc_auc_score(df["died"] == "yes", total), abs=0.02)
    card = learn_scorecard(df, "died")
    for suffix in (".html", ".docx", ".xlsx", ".md"):
        report(card, tmp_path / f"card{suffix}", test=patients(seed=1)[0], names={"urea": "blood urea"})
    text = (tmp_path / "card.md").read_text(encoding="utf-8")
    assert "if blood urea is above" in text and "Test rate" in text and "Specificity" in text
    fitted = ScorecardClassifier().fit(df.drop(columns="died"), df["died"])
    assert fitted.scorecard_.to_source() == card.to_source()


def test_awkward_text_stays_text():
    df = pairs(AWKWARD * 30, [place % 3 == 0 for place in range(len(AWKWARD))] * 30)
    card = learn_scorecard(df, "y")
    assert card.score(df) == 1 and "<b>" not in card.to_html()
    assert Scorecard.from_source(card.to_source(), df).predict(df).equals(card.predict(df))


def test_the_command_line(run, tmp_path):
    assert run("scorecard loans --max-rules 3 --save card.rules")[0] == 0
    status, out, _ = run("recount card.rules loans --flag 0.2 --save card.json")
    card = load(tmp_path / "card.json")
    assert status == 0 and "at most 20%" in out and isinstance(card, Scorecard) and not isinstance(card, RuleSet)
    assert run("predict card.json loans --reasons --output answered.csv")[0] == 0
    assert pd.read_csv("answered.csv")["points"].tolist() == card.points(load_dataset("loans")).tolist()
    assert "AUC" in run("evaluate loans --scorecard --max-rules 2 --folds 2")[1]
    assert run("monitor card.json loans")[0] == 0


def test_the_frame_counts_each_rule_on_held_out_rows():
    loans = load_dataset("loans")
    card = Scorecard.from_source("IF int_rate > 14 THEN +2\nIF inq_last_6mths >= 1 THEN +1", loans[::2], "Class")
    test = loans[1::2]
    fits = [test["int_rate"] > 14, test["inq_last_6mths"] >= 1]
    frame = card.to_frame(test)
    assert frame["test_covered"].tolist() == [rows.sum() for rows in fits]
    assert frame["test_cases"].tolist() == [(test["Class"][rows] == "bad").sum() for rows in fits]


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_gives_the_answer_away_is_the_whole_card(seed):
    df = load_dataset("loans").sample(frac=0.9, random_state=seed)
    df["status"] = np.where(df["Class"] == "bad", "charged off", "current")
    assert [str(rule) for rule in learn_scorecard(df, "Class")] == ["IF status = charged off THEN +1"]
