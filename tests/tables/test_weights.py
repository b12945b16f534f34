import numpy as np
import pandas as pd
import pytest
import slow
from helpers import (
    generated,
    pairs,
)

from rulestree import evaluate, gain_table, learn, learn_rules

ALGORITHMS = ["id3", "c4.5", "cart", "auto"]


@pytest.mark.filterwarnings("ignore:No split")
@pytest.mark.parametrize(
    "options",
    [{"algorithm": name} for name in ALGORITHMS]
    + [{"splitter": "random", "random_state": 1}, {"splitter": "diagonal"}],
)
@pytest.mark.parametrize("seed", range(6))
def test_weights_are_repeated_rows_and_order_is_nothing(options, seed):
    df = generated(seed, regression=seed > 3, rows=60)
    counts = np.random.default_rng(seed).integers(0, 4, len(df))
    repeated = df.loc[df.index.repeat(counts)]
    tree = learn(repeated, "y", **options)
    grouped = repeated.groupby(list(df.columns), dropna=False).size().reset_index(name="n")
    for other in (
        learn(df, "y", counts=counts, **options),
        learn(grouped, "y", counts="n", **options),
        learn(repeated.sample(frac=1, random_state=0), "y", **options),
    ):
        assert other == tree if options.get("algorithm") != "c4.5" else slow.rounded(other) == slow.rounded(tree)
        assert other.to_text() == tree.to_text()


def test_weights_that_are_shares(penguins):
    assert learn(penguins, "species", counts=np.full(344, 1 / 344)) == learn(penguins, "species")
    assert str(learn_rules(penguins, "species", counts=[2] * 344)) == str(
        learn_rules(pd.concat([penguins] * 2), "species")
    )


def lognormal(rows, seed=0):
    return np.random.default_rng(seed).lognormal(size=rows)


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart", "auto"])
def test_only_the_ratios_of_weights_matter_and_limits_are_of_real_rows(penguins, algorithm):
    weights = lognormal(344)
    tree, scaled = (
        learn(penguins, "species", weights=weights * scale, algorithm=algorithm, min_samples_leaf=15, missing="branch")
        for scale in (1, 1024)
    )
    assert tree.to_text() == scaled.to_text() and "344 rows, weighted" in tree.to_text()
    real = tree.rules().recount(penguins).to_frame()["covered"]
    assert real.min() >= 15 or algorithm in ("id3", "c4.5")
    assert real.tolist() == tree.rules().to_frame()["rows"].tolist()


def test_a_light_row_is_still_a_row():
    df = pairs([1, 2, 3, 4], "aabb")
    for categorical in (None, "x"):
        tree = learn(df, "y", weights=[1, 1, 99, 99], min_samples_leaf=2, categorical=categorical, algorithm="cart")
        assert tree.n_leaves == 2


def test_survey_weights_do_not_make_noise_look_good():
    random = np.random.default_rng(0)
    df = pairs(random.random(400), random.choice(["a", "b"], 400)).assign(w=random.integers(100, 900, 400))
    assert evaluate(df, "y", weights="w", algorithm="id3").accuracy < 0.6
    assert learn(df, "y", weights="w", algorithm="c4.5").n_leaves < 5


def test_gains_are_the_same_under_either(weather):
    df = weather.assign(n=range(1, 15))
    gains = [gain_table(df, "Play", **{name: "n"}).to_frame()["gain"] for name in ("weights", "counts")]
    assert np.allclose(*gains)


def test_test_rows_are_weighted_alike():
    df = pairs(["p", "p", "p", "q"], "aabb").assign(w=[1, 1, 1, 5])
    assert learn(df, "y", weights="w").score(df) == pytest.approx(7 / 8)


def test_a_count_column_for_each_class():
    wide = pd.DataFrame({"Wind": ["Weak", "Strong"], "yes": [6, 3], "no": [2, 3]})
    assert round(gain_table(wide, "Play", counts=["yes", "no"]).to_frame()["gain"].item(), 3) == 0.048
    assert learn(wide, "Play", counts=["yes", "no"]).score(wide) == pytest.approx(9 / 14)


@pytest.mark.parametrize("given", [lambda w: w, lambda w: w.to_numpy(), lambda w: w / w.mean()])
def test_the_tables_own_weights_are_no_predictor_however_they_are_passed(given):
    df = pd.DataFrame({"x": [1, 2, 1, 2, 1, 1], "w": [5.0, 5, 5, 1, 1, 1], "y": list("aaabbb")})
    assert learn(df, "y", weights=given(df["w"])).to_text() == learn(df, "y", weights="w").to_text()
    assert list(learn(df, "y", weights=given(df["w"]), features=["x", "w"])) == ["w"]
    assert list(learn(df, "y", counts=df["w"])) == ["x"]


def test_an_infinite_cell_is_not_taken_for_the_weights():
    df = pd.DataFrame({"x": [0.0, 1.0, 2.0, np.inf], "y": list("aabb")})
    assert learn(df, "y", weights=[0, 1, 2, 3]).predict(df).tolist() == list("aabb")
