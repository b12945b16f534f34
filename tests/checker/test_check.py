import math

import numpy as np
import pandas as pd
import pytest
from helpers import WEATHER_TREE, book_figures, check_figure, generated
from scipy.stats import chi2_contingency

from rulestree import check, gain_table, learn, load_dataset
from rulestree.working import history


def entropy(*counts, base=2):
    return -sum(count / sum(counts) * math.log(count / sum(counts), base) for count in counts if count)


ROOT, RAINY = entropy(9, 5), entropy(2, 3)
GAIN = ROOT - 10 / 14 * RAINY


def only(verdicts):
    (row,) = verdicts.to_frame().to_dict("records")
    return row


@pytest.mark.filterwarnings("ignore:Set aside")
@pytest.mark.parametrize("case", book_figures())
def test_only_the_books_misprints_are_wrong(case):
    name, figure = case
    verdict = check_figure(name, figure, figure["printed"] or f"{figure['exact']:.3f}")["verdict"]
    assert (verdict == "wrong") == (figure["status"] == "misprint")


def test_the_tutorials_working(weather):
    verdicts = check(
        weather,
        "Play",
        entropy=0.94,
        branch_entropy={"Outlook": {"Rainy": 0.96, "Sunny": 0.96}},
        remainder={"Outlook": 0.68},
        gain={"Outlook": 0.26},
    )
    assert verdicts.ok and verdicts.to_frame()["verdict"].tolist() == ["right"] + ["rounding"] * 4
    assert "you wrote 0.26; it is 0.247. The difference is only rounding." in str(verdicts)


@pytest.mark.parametrize(
    ("written", "verdict"),
    [
        ("0.247", "right"),
        (0.25, "right"),
        ("0.2467", "right"),
        ("0,247", "right"),
        (GAIN, "right"),
        ("0.246", "rounding"),
        (0.24, "rounding"),
        (0.2, "wrong"),
        ("0.2000", "wrong"),
        (0, "wrong"),
    ],
)
def test_verdicts(weather, written, verdict):
    assert only(check(weather, "Play", gain={"Outlook": written}))["verdict"] == verdict


@pytest.mark.parametrize(
    ("cause", "value"),
    [
        ("natural_log", GAIN * math.log(2)),
        ("log10", GAIN * math.log10(2)),
        ("sign", -GAIN),
        ("sign", ROOT + 10 / 14 * RAINY),
        ("unweighted_mean", ROOT - 2 / 3 * RAINY),
        ("remainder_as_gain", ROOT - GAIN),
        ("swapped_digits", 0.274),
        ("other_column", ROOT - (entropy(3, 4) + entropy(6, 1)) / 2),
        ("miscount", ROOT - 5 / 14 * (RAINY + entropy(1, 4))),
        ("unknown", 0.555),
    ],
)
def test_each_slip_in_a_gain_is_named(weather, cause, value):
    verdicts = check(weather, "Play", gain={"Outlook": f"{value:.3f}"})
    assert (verdicts.ok, only(verdicts)["cause"]) == (False, cause)


def test_a_remainder_that_is_added_is_told_from_a_lost_sign(weather):
    assert "Yours adds the remainder: subtract it" in str(check(weather, "Play", gain={"Outlook": 0.940 + 0.694}))
    added = check(weather, "Play", gini_reduction={"Outlook": "0.802"})  # 0.459 + 0.343
    assert "Yours adds the weighted Gini" in str(added)


def test_a_tree_is_grown_once_for_all_that_is_asked_of_it(weather, monkeypatch):
    grown, grow = [], history.grow
    monkeypatch.setattr(history, "grow", lambda *args: grown.append(args) or grow(*args))
    verdicts = check(weather, "Play", tree=WEATHER_TREE, rules="Outlook = Overcast -> yes", as_leaf=6.761)
    assert set(verdicts.to_frame()["measure"]) == {"as_leaf", "tree", "rule"} and len(grown) == 1


def test_slips_that_need_a_place(weather):
    assert only(check(weather, "Play", {"Outlook": "Sunny"}, gain={"Windy": "0.940"}))["cause"] == "root_entropy"
    at_42 = ROOT - 13 / 14 * entropy(9, 4)
    assert only(check(weather, "Play", gain={"Temp": f"{at_42:.3f}"}))["cause"] == "other_threshold"
    assert only(check(weather, "Temp", sd=f"{weather['Temp'].std():.2f}"))["cause"] == "sample_sd"


def test_only_the_first_slip_is_blamed(weather):
    verdicts = check(weather, "Play", entropy="0.652", remainder={"Outlook": "0.694"}, gain={"Outlook": "-0.042"})
    assert verdicts.to_frame()["cause"].tolist() == ["natural_log", None, "carried"]


def test_random_numbers_rarely_get_a_cause(weather):
    random = np.random.default_rng(0)
    rows = [
        only(check(weather, "Play", gain={column: f"{random.random():.3f}"}))
        for column in ["Outlook", "Temp", "Windy"] * 50
    ]
    assert np.mean([row["cause"] != "unknown" for row in rows if row["verdict"] == "wrong"]) < 0.1


def test_ties_thresholds_and_other_courses_are_accepted(weather):
    for verdicts, words in [
        (check(weather, "Play", {"Outlook": "Rainy"}, best="Humidity"), "ties with Temp"),
        (check(weather, "Play", threshold={"Temp": 38.2}), "38.2 is as good a threshold as 39.1"),
        (check(weather, "Play", gain={"Temp": 0.113}, threshold={"Temp": 42}), "A better threshold is 39.1"),
        (check(weather, "Play", gini={"Humidity": 0.633}), "1 - Gini"),
    ]:
        assert only(verdicts)["verdict"] == "right" and words in str(verdicts)
    assert not check(weather, "Play", best="Windy").ok


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart"])
@pytest.mark.parametrize("seed", range(4))
def test_the_workings_own_figures_are_right(algorithm, seed):
    df = generated(seed, rows=25)
    frame = gain_table(df, "y", algorithm=algorithm).to_frame().round(4)
    verdicts = check(df, "y", gain=frame["gain"], gain_ratio=frame["gain_ratio"], algorithm=algorithm)
    assert set(verdicts.to_frame()["verdict"]) == {"right"}


def test_a_students_own_table(weather):
    table = pd.DataFrame({"ATTRIBUTE": ["outlook", "Windy"], "Information Gain": ["0.247", "0.480"], "why": ["", "x"]})
    verdicts = check(weather, "Play", table=table)
    assert verdicts.to_frame()["verdict"].tolist() == ["right", "wrong"]
    assert "Not checked" in str(verdicts)


def test_trees(weather):
    def with_rainy(subtree):
        return (
            check(weather, "Play", tree={"Outlook": {**WEATHER_TREE["Outlook"], "Rainy": subtree}}).to_frame().iloc[0]
        )

    assert only(check(weather, "Play", tree=WEATHER_TREE))["verdict"] == "right"
    assert with_rainy({"Humidity": {"High": "no", "Normal": "yes"}})["verdict"] == "right"
    assert with_rainy({"Temp": {"<=22.5": "yes", ">22.5": "no"}})["verdict"] == "right"
    assert with_rainy({"Temp": {"<=30": "yes", ">30": "no"}})["cause"] == "other_threshold"
    assert with_rainy({"Windy": {"f": "no", "t": "yes"}})["cause"] == "other_column"
    assert "Under Outlook = Rainy, you stop" in with_rainy("no")["message"]


@pytest.mark.parametrize("options", [{}, {"algorithm": "c4.5"}, {"algorithm": "cart", "max_depth": 2}])
def test_a_learned_tree_is_judged_by_its_own_options(options):
    df = generated(3, rows=160)
    tree = learn(df, "y", **options)
    assert check(df, "y", tree=tree).ok
    assert not check(df, "y", tree=tree.to_dict()).ok


@pytest.mark.parametrize(
    ("figures", "message"),
    [
        ({}, "nothing to check"),
        ({"gain": 0.2}, "dict by column"),
        ({"gain": {"Outlok": 0.2}}, "did you mean 'Outlook'"),
        ({"table": pd.DataFrame({"a": [1]})}, "no figures"),
    ],
)
def test_wrong_calls(figures, message):
    with pytest.raises((ValueError, TypeError), match=message):
        check(load_dataset("weather"), "Play", **figures)


def test_a_tree_is_judged_at_every_node(weather):
    mine = {"Outlook": {"Overcast": "no", "Rainy": "no", "Sunny": {"Windy": {"f": "yes", "t": "no"}}}}
    verdicts = check(weather, "Play", tree=mine)
    assert verdicts.to_frame()["node"].tolist()[:2] == ["Outlook = Overcast", "Outlook = Rainy"]
    assert verdicts.marks == (4, 6)
    below_a_wrong_root = check(weather, "Play", tree={"Humidity": {"High": "no", "Normal": "yes"}}, max_depth=1)
    assert below_a_wrong_root.marks == (2, 3)


@pytest.mark.parametrize(
    ("cause", "where", "figures"),
    [
        ("wrong_total", {"Outlook": "Rainy"}, {"remainder": {"Windy": 3 / 14 * entropy(1, 2) + 2 / 14}}),
        ("root_entropy", {"Outlook": "Rainy"}, {"gain": {"Humidity": "0.94000"}}),
        ("remainder_as_gain", None, {"remainder": {"Outlook": GAIN}}),
        ("other_column", None, {"branch_entropy": {"Humidity": {"High": entropy(6, 1)}}}),
    ],
)
def test_slips_in_the_other_figures(weather, cause, where, figures):
    assert check(weather, "Play", where, **figures).to_frame()["cause"][0] == cause


def test_a_gain_ratio_follows_from_the_students_gain_and_split_information(weather):
    verdicts = check(weather, "Play", gain={"Outlook": 0.555}, gain_ratio={"Outlook": 0.352})  # 0.555 / 1.577
    assert verdicts.to_frame()["cause"].tolist() == ["unknown", "carried"]
    weather.loc[weather["Outlook"].eq("Overcast").idxmax(), "Outlook"] = None  # Then 5, 3, 5 and 1 rows: 1.809.
    verdicts = check(weather, "Play", missing="fractional", gain={"Outlook": 0.555}, gain_ratio={"Outlook": 0.307})
    assert verdicts.to_frame()["cause"].tolist() == ["unknown", "carried"]


def test_yates_correction_is_scipys():
    corrected = chi2_contingency([[12, 3], [4, 9]]).statistic
    assert "Yates" in only(check(counts=[[12, 3], [4, 9]], chi_square=round(corrected, 4)))["message"]


def test_how_far_rounding_reaches():
    assert [check(counts=[1, 1], gini=figure).ok for figure in ("0.501", "0.502")] == [True, False]
    scores = {"counts": [100, 400], "rules": {"R": [30, 10]}}  # 30 × (log2 0.75 - log2 0.2) = 57.207
    assert [check(**scores, foil_gain=figure).ok for figure in (57.3, 58.2)] == [True, False]
