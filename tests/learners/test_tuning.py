"""Each tuned constant of lists, scorecards and quotas does what its comment says: a model is worse without it."""

import numpy as np
import pandas as pd
import pytest

from rulestree import learn, learn_rules, learn_scorecard, load_dataset
from rulestree.learners import tuning

pytestmark = pytest.mark.filterwarnings("ignore:No rule about", "ignore:The search stopped")


def table(kind, seed=0, rows=1500):
    """Three of six columns matter, and the target is noisy."""
    random = np.random.default_rng(seed)
    df = pd.DataFrame(random.normal(size=(rows, 6)).round(2), columns=list("abcdef"))
    signal = df["a"] + 0.6 * df["b"] + 0.3 * df["c"]
    noisy = signal + 1.5 * random.normal(size=rows)
    targets = {
        "two": noisy > 1.5,
        "many": pd.qcut(noisy, 8, labels=list("pqrstuvw")).astype(str),
        "skewed": np.exp(noisy),
        "sum": df["a"] + df["b"],
        "bands": pd.qcut(df["a"] + df["b"], 50, labels=False).astype(str),
    }
    return df.assign(y=targets[kind])


def conditions(model):
    return sum(len(rule.conditions) for rule in model)


def list_size(kind, seeds=1, rows=1500):
    return lambda: sum(conditions(learn_rules(table(kind, seed, rows), "y")) for seed in range(seeds))


def card_size(seeds=3, rows=1500, **options):
    return lambda: sum(conditions(learn_scorecard(table("two", seed, rows), "y", **options)) for seed in range(seeds))


def leaves():
    return sum(learn(table("two", seed), "y", recall=0.9).n_leaves for seed in range(3))


def threshold_digits():
    return sum(len(str(test)) for rule in learn_rules(table("two"), "y") for test in rule.conditions)


def largest_points():
    return sum(max(rule.points for rule in learn_scorecard(table("two", seed), "y")) for seed in range(3))


def rising_lists():
    lists = [learn_rules(table("two", seed), "y") for seed in range(6)]
    return sum(not rules.to_frame()["rate"].is_monotonic_decreasing for rules in lists)


def small_rules():
    lists = [learn_rules(table("two", seed, 400), "y") for seed in range(6)]
    return sum((rules.to_frame()["covered"] < 20).sum() for rules in lists)


def caught_on_new_rows():
    new = table("two", 9, 5000)
    return sum(learn(table("two", seed), "y", recall=0.9).predict(new)[new["y"]].mean() for seed in range(4))


def rules_for_equal_outliers():
    df = table("two", rows=300)
    return len(learn_rules(df[["a"]].assign(y=df["f"].mask(df["a"].rank() > 298, 5.0)), "y"))


def longest_card_rule():
    """Two columns matter a little more together than apart."""
    df = table("two", 1)
    rate = np.select([(df["a"] > 0) & (df["b"] > 0), df["a"] > 0, df["b"] > 0], [0.5, 0.3, 0.05], 0.1)
    card = learn_scorecard(df.assign(y=np.random.default_rng(1).random(1500) < rate), "y")
    return max(len(rule.conditions) for rule in card)


def auc_on_regions():
    """A third of 40 regions are risky."""
    random = np.random.default_rng(0)
    region = random.integers(40, size=6000)
    df = pd.DataFrame({"region": [f"r{i}" for i in region], "y": random.random(6000) < 0.05 + 0.15 * (region % 3 == 0)})
    return round(learn_scorecard(df[:4000], "y", max_rules=4).evaluate(df[4000:]).auc, 1)


def conditions_on_noise():
    """Only the first of 40 columns matters."""
    found = 0
    for seed in range(6):
        random = np.random.default_rng(seed)
        df = pd.DataFrame(random.random((600, 40))).add_prefix("x")
        tree = learn(df.assign(y=random.random(600) < np.where(df["x0"] > 0.7, df["x0"] / 2, 0.02)), "y", flag=20)
        found += tree.importances().drop("x0").astype(bool).sum()
    return found


def classroom_card():
    return len(learn_scorecard(load_dataset("play_tennis"), load_dataset("play_tennis").attrs["target"]))


@pytest.mark.parametrize(
    ("name", "without", "figure"),
    [
        ("CONDITION_BITS", 0, list_size("two", 3)),
        ("NOISY_ERRORS", (1e8, 1e9), list_size("two", 2)),
        ("FURTHER_CONDITION_BITS", 0, list_size("two", 2)),
        ("MIXED_CLASSES", 0, list_size("many")),
        ("PRIOR_ROWS", 0, small_rules),
        ("VARIANCE_PENALTY", 0, list_size("skewed")),
        ("FAR_ROWS", 0, rules_for_equal_outliers),
        ("FALLING_BITS", 0, rising_lists),
        ("ROUNDING_BITS", (0, 0), threshold_digits),
        ("LEAST_SHARE", 0, list_size("sum")),
        ("TERM_RIDGE", 0.01, card_size(6, 300)),
        ("COLUMN_ROWS", np.inf, card_size(max_rules=30)),
        ("PAIR_BITS", 0, longest_card_rule),
        ("POINT_BITS", 0, largest_points),
        ("FEW_CASES", 0, conditions_on_noise),
        ("WASTE", 0, leaves),
        ("CARD_WASTE", 0, card_size(flag=0.1, max_rules=20)),
    ],
)
def test_it_keeps_a_figure_down(name, without, figure, monkeypatch):
    usual = figure()
    monkeypatch.setattr(tuning, name, without)
    assert usual < figure()


@pytest.mark.parametrize(
    ("name", "without", "figure"),
    [
        ("NAMING_SHARE", 1, list_size("two")),
        ("LONG_LIST", 0, list_size("sum")),
        ("RULES_PER_CLASS", 0, list_size("bands", rows=3000)),
        ("TERM_SHARE", 1, card_size()),
        ("CLASSROOM_TERM_SHARE", tuning.TERM_SHARE, classroom_card),
        ("LARGEST_GROUP", 0, auc_on_regions),
        ("RECALL_MARGIN", 0, caught_on_new_rows),
    ],
)
def test_it_keeps_a_figure_up(name, without, figure, monkeypatch):
    usual = figure()
    monkeypatch.setattr(tuning, name, without)
    assert usual > figure()


def test_a_strong_pattern_gets_a_list_of_readable_length_unless_more_rules_are_asked_for():
    df = table("sum", rows=4000)
    with pytest.warns(UserWarning, match="pass a high max_rules="):
        usual = learn_rules(df, "y")
    longer = learn_rules(df, "y", 130)
    assert len(usual) < 110 < len(longer) <= 130 and 0.98 < usual.score(df) < longer.score(df)


@pytest.mark.parametrize("learner", [learn_rules, learn_scorecard])
@pytest.mark.parametrize("last", [-1, 0, 1, 14])
def test_a_threshold_on_whole_numbers_is_whole(learner, last):
    df = pd.DataFrame({"x": np.arange(-3, 20).repeat(20)})
    (rule,) = learner(df.assign(y=df["x"] > last), "y")
    assert rule.test in (f"x > {last}", f"x <= {last}")


def test_a_cut_for_a_quota_does_not_go_against_the_whole_table():
    """In the risky group, a few more cases are old and a few more are tall. But overall, it is the young who are."""
    rows = [("risky", old, tall, 100, 30 + 6 * old + 2 * tall) for old in (0, 1) for tall in (0, 1)]
    rows += [("safe", 1, tall, 2000, 20) for tall in (0, 1)]
    df = pd.DataFrame(
        [(*row, case < cases) for *row, size, cases in rows for case in range(size)],
        columns=["group", "old", "tall", "y"],
    )
    assert learn(df, "y").n_leaves == 2
    flagged = learn(df, "y", flag=200).predict(df)
    assert flagged.equals((df["group"] == "risky") & (df["tall"] == 1))
