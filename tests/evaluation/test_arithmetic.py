"""Each figure of a score, a rate or a monitor equals SciPy's, scikit-learn's, or one that is worked out here."""

import math

import numpy as np
import pandas as pd
import pytest
from helpers import pairs
from scipy import stats
from sklearn import metrics

from rulestree import RuleSet, evaluate, learn

BY_VALUE = "IF x = p THEN y = bad\nIF x = q THEN y = good\nELSE y = good"


def counted(**cells):
    """A row for each count, such as p_bad=3."""
    rows = [cell.split("_") for cell, count in cells.items() for _ in range(count)]
    return pd.DataFrame(rows, columns=["x", "y"])


def wilson(cases, rows):
    return list(stats.binomtest(cases, rows).proportion_ci(0.95, "wilson"))


def ranges(frame, prefix=""):
    return frame[[f"{prefix}rate_low", f"{prefix}rate_high"]].to_numpy()


def test_a_rates_range_is_wilsons_at_95_percent():
    df = counted(p_bad=24, p_good=6, q_bad=0, q_good=45, r_bad=9, r_good=90)
    frame = RuleSet.from_source(BY_VALUE, df).to_frame(test=df)
    for prefix in ("", "test_"):
        assert np.allclose(ranges(frame, prefix), [wilson(24, 30), wilson(0, 45), wilson(9, 99)])
    assert np.allclose(frame["caught"], [24 / 33, 24 / 33, 1])


def test_rules_that_a_search_chose_count_one_row_in_four_towards_the_tables_rate():
    frame = learn(counted(p_bad=24, p_good=8, q_bad=8, q_good=92), "y").rules().to_frame()
    expected = [(wilson(6, 8)[0], wilson(24, 32)[1]), (wilson(8, 100)[0], wilson(2, 25)[1])]
    assert np.allclose(ranges(frame), expected)


def test_a_range_goes_by_the_effective_number_of_rows():
    """Weights of 1 and 3 make 100 rows worth (50 + 150)² / (50 + 450) = 80."""
    df = counted(p_bad=30, p_good=10, q_bad=0, q_good=50, r_bad=0, r_good=10).assign(w=[1, 3] * 50)
    frame = RuleSet.from_source(BY_VALUE, df.drop(columns="w")).recount(df, weights="w").to_frame()
    assert np.allclose(ranges(frame)[0], wilson(24, 32))


@pytest.fixture
def weighted():
    random = np.random.default_rng(0)
    x = random.integers(0, 4, 120)
    df = pd.DataFrame({"x": x, "y": (x + random.integers(0, 3, 120)) // 2, "w": random.integers(1, 9, 120) ** 2})
    return df, np.arange(120) % 3


def test_weighted_scores_of_classes(weighted):
    df, folds = weighted
    options = {"weights": "w", "algorithm": "id3"}
    result = evaluate(df, "y", folds, **options)
    chances, guesses, areas = [], [], []
    for fold in range(3):
        training, test = df[folds != fold], df[folds == fold]
        chances.append(learn(training, "y", **options).predict_proba(test))
        guesses.append(pd.Series(training.groupby("y")["w"].sum().idxmax(), test.index))
        areas.append(metrics.roc_auc_score(pd.get_dummies(test["y"]), chances[-1], sample_weight=test["w"]))
    chances, guesses, weights = (
        pd.concat(chances).sort_index(),
        pd.concat(guesses).sort_index(),
        df["w"] / df["w"].mean(),
    )
    assert np.allclose(
        result.confusion, metrics.confusion_matrix(df["y"], chances.idxmax(axis=1), sample_weight=weights)
    )
    assert result.baseline == pytest.approx(metrics.accuracy_score(df["y"], guesses, sample_weight=weights))
    assert result.auc == pytest.approx(np.mean(areas))
    squares = ((chances - pd.get_dummies(df["y"])) ** 2).sum(axis=1)
    assert result.brier == pytest.approx(np.average(squares, weights=weights))


def test_weighted_scores_of_amounts(weighted):
    df, folds = weighted
    options = {"weights": "w", "task": "regression", "algorithm": "id3"}
    tree = learn(df, "y", **options)
    assert tree.score(df) == pytest.approx(metrics.r2_score(df["y"], tree.predict(df), sample_weight=df["w"]))
    means = np.array([np.average(df["y"][folds != fold], weights=df["w"][folds != fold]) for fold in range(3)])
    baseline = metrics.root_mean_squared_error(df["y"], means[folds], sample_weight=df["w"])
    assert evaluate(df, "y", folds, **options).baseline == pytest.approx(baseline)


@pytest.mark.parametrize("truth", [[2.5, 2.5], [1.0, 1.0]])
def test_r_squared_of_a_constant_target(truth):
    tree, rows = learn(pairs(["p", "q"], [2.5, 2.5]), "y"), pairs(["p", "q"], truth)
    assert tree.score(rows) == metrics.r2_score(truth, [2.5, 2.5])


def test_counts_that_are_not_whole_are_all_held_out_once():
    df = pairs(list("pqpq"), "abab").assign(n=[1.5, 2.5, 3.5, 4.5])
    assert evaluate(df, "y", 2, counts="n").confusion.to_numpy().tolist() == [[5, 0], [0, 7]]


def test_folds_do_not_follow_the_order_of_the_rows():
    """Dealt out unshuffled, each of two folds would hold one value of x alone."""
    df, seen = pairs(list("pq") * 20, "a" * 20 + "b" * 20), []
    evaluate(df, "y", 2, lambda rows, target: seen.append(set(rows["x"])) or learn(rows, target))
    assert seen == [{"p", "q"}] * 2


def test_the_gains_curve_takes_the_likeliest_rows_first():
    pytest.importorskip("matplotlib")
    rules = RuleSet.from_source(BY_VALUE, counted(p_bad=8, p_good=2, q_bad=0, q_good=50, r_bad=2, r_good=38))
    expected = [[0, 0], [0.1, 0.8], [0.5, 1], [1, 1]]
    curves = [line.get_xydata() for line in rules.plot("gains").axes[0].lines]
    assert any(curve.shape == (4, 2) and np.allclose(curve / curve.max(), expected) for curve in curves)


def shares_table(**rows):
    return pd.DataFrame({"x": list(rows), "y": ["bad", "good", "good"], "n": list(rows.values())})


def test_the_population_stability_index():
    """A group with no rows is given half of one."""
    rules = RuleSet.from_source(BY_VALUE, shares_table(p=20, q=30, r=50), counts="n")
    found = rules.monitor(shares_table(p=120, q=0, r=80).drop(columns="y"))
    terms = [0.4 * math.log(3), (0.0025 - 0.3) * math.log(0.0025 / 0.3), -0.1 * math.log(0.8)]
    assert np.allclose(found.to_frame()["psi"], terms) and found.psi == pytest.approx(sum(terms))


def g_test(a, a_rows, b, b_rows):
    return stats.chi2_contingency([[a, a_rows - a], [b, b_rows - b]], lambda_="log-likelihood").pvalue


def test_a_share_has_moved_where_a_g_test_says_so():
    """With Yates's correction, at 1 in 100 for the three rules together."""
    rules = RuleSet.from_source(BY_VALUE, shares_table(p=20, q=30, r=50), counts="n")
    sizes = range(32, 50)
    found = [
        rules.monitor(shares_table(p=p, q=30, r=70 - p).drop(columns="y")).to_frame()["moved"].iloc[0] for p in sizes
    ]
    assert found == [g_test(20, 100, p, 100) < 0.01 / 3 for p in sizes] and len(set(found)) == 2


def test_a_learned_rules_rate_is_tested_as_if_it_had_two_fifths_of_its_rows():
    """At 1 in 100 for the two rules and the whole table together."""
    tree = learn(counted(p_bad=70, p_good=30, q_bad=10, q_good=390), "y")
    cases = range(35, 55)
    tables = (counted(p_bad=bad, p_good=100 - bad, q_bad=10, q_good=390) for bad in cases)
    found = [tree.monitor(table).to_frame()["moved"].iloc[0] for table in tables]
    assert found == [g_test(28, 40, bad, 100) < 0.01 / 3 for bad in cases] and len(set(found)) == 2


def test_weights_make_a_shift_less_sure():
    """The 100 rows are worth (10 × 10 + 90)² / (10 × 100 + 90) = 33."""
    rules = RuleSet.from_source(BY_VALUE, shares_table(p=2000, q=3000, r=5000), counts="n")
    rows = pd.DataFrame({"x": list("ppppqqqrrr") * 10, "w": [10] * 10 + [1] * 90})
    assert not rules.monitor(rows).ok and rules.monitor(rows, weights="w").ok


@pytest.mark.parametrize(("odds", "moved"), [(1.19, False), (1.21, True)])
def test_among_millions_of_rows_the_odds_must_change_by_a_fifth(odds, moved):
    rules = RuleSet.from_source(BY_VALUE, shares_table(p=1e6, q=2e6, r=2e6), counts="n")
    assert rules.monitor(shares_table(p=odds * 1e6, q=2e6, r=2e6).drop(columns="y")).ok != moved


def amounts(shift, rows):
    """Two groups with the means 0 and 8 + `shift`, each with a standard deviation of 3. In all, it is 5."""
    return pd.DataFrame({"x": list("ppqq"), "y": [-3.0, 3.0, 5 + shift, 11 + shift], "n": rows / 2})


def test_a_mean_has_moved_where_a_z_test_says_so():
    rules = RuleSet.from_source("IF x = p THEN y = 0.5\nELSE y = 8.5", amounts(0, 50), counts="n", task="regression")
    reach = stats.norm.isf(0.01 / 3 / 2) * 3 * math.sqrt(1 / 50 + 1 / 200)
    found = [rules.monitor(amounts(reach * factor, 200)).to_frame() for factor in (0.99, 1.01)]
    assert [frame["moved"].tolist() for frame in found] == [[False, False], [False, True]]
    assert np.allclose(found[0]["rate_now"], [0, 8 + 0.99 * reach])


@pytest.mark.parametrize(("shift", "moved"), [(0.49, False), (0.51, True)])
def test_among_millions_of_rows_a_mean_must_move_by_a_tenth_of_a_standard_deviation(shift, moved):
    rules = RuleSet.from_source("IF x = p THEN y = 0.5\nELSE y = 8.5", amounts(0, 1e6), counts="n", task="regression")
    assert rules.monitor(amounts(shift, 1e6)).ok != moved


def test_with_three_classes_the_monitored_rate_is_the_share_of_right_answers():
    df = counted(p_bad=8, p_odd=2, q_bad=1, q_good=3, r_good=5)
    frame = RuleSet.from_source(BY_VALUE, df).monitor(df).to_frame()
    assert np.allclose(frame["rate_then"], [0.8, 0.75, 1]) and np.allclose(frame["rate_now"], [0.8, 0.75, 1])


def test_the_whole_tables_rate_counts_each_rule_by_its_rows():
    """No rule's rate has moved, but the riskiest has more of the rows: 10% were bad, and 28% are."""
    then = counted(p_bad=90, p_good=10, q_good=400, r_bad=10, r_good=490)
    now = counted(p_bad=270, p_good=30, q_good=200, r_bad=10, r_good=490)
    alerts = RuleSet.from_source(BY_VALUE, then).monitor(now).alerts
    assert any("28.0%" in alert and "10.0%" in alert for alert in alerts)
