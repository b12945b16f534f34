"""C4.5, the default, CART, regression and weights."""

import numpy as np
import pandas as pd
import pytest
import slow
from helpers import (
    BOOKS,
    CLASSIFICATION,
    generated,
    needs_shared,
    pairs,
    reference,
    reference_folds,
    shared_cases,
    shared_json,
    textbook,
)

from rulestree import RulesTreeWarning, evaluate, gain_table, learn, learn_rules
from rulestree.measures import pessimistic_errors

ALGORITHMS = ["id3", "c4.5", "cart", "auto"]


def assert_like_j48(ours, theirs, df):
    """The same columns, and thresholds that separate the same rows: J48's is the largest value not above ours."""
    assert isinstance(ours, dict) == isinstance(theirs, dict)
    if isinstance(ours, dict):
        ((column, branches),) = ours.items()
        their_branches = theirs[column]
        if df[column].dtype.kind in "if":
            mine, weka = (
                float(next(key for key in keys if key.startswith("<="))[2:]) for keys in (branches, their_branches)
            )
            assert df[column][df[column] <= mine].max() == pytest.approx(weka, abs=2e-6)  # Its file keeps six decimals.
            their_branches = {
                key: next(sub for other, sub in their_branches.items() if other[0] == key[0]) for key in branches
            }
        for key, subtree in branches.items():
            assert_like_j48(subtree, their_branches[key], df)


@pytest.mark.parametrize("kind", ["pruned", "unpruned"])
@pytest.mark.parametrize("name", shared_cases(CLASSIFICATION))
def test_c45_equals_j48(name, kind):
    df, target = reference(name)
    weka = shared_json(f"reference/j48/{name}.json")[kind]
    if name == "glass":  # J48 takes values 0.00001 apart as one. That decides one node, where these are the values.
        assert learn(df, target, algorithm="c4.5").n_leaves == 26
        df = df.replace(
            {"RI": {1.51592: 1.51593, 1.51594: 1.51593, 1.51662: 1.51663, 1.51673: 1.51674, 1.51689: 1.5169}}
        )
    tree = learn(df, target, algorithm="c4.5", prune=kind == "pruned")
    assert tree.n_leaves == weka["nonempty_leaves"]
    assert_like_j48(tree, weka["tree"], df)
    assert tree.predict(df, blend=True).tolist() == weka["predictions"]


def test_pessimistic_errors_match_quinlans_example():
    # C4.5 (1993), chapter 4: U(0, 6) = 0.206, U(0, 9) = 0.143, U(0, 1) = 0.750.
    assert pessimistic_errors(np.array([6.0, 9, 1]), np.zeros(3)) / [6, 9, 1] == pytest.approx(
        [0.206, 0.143, 0.750], abs=5e-4
    )


def test_c45_sends_a_missing_value_down_the_heaviest_branch():
    tree = learn(pairs(list("aaaabbbccc"), "yyyynnnnnn"), "y", algorithm="c4.5")
    assert tree.predict({"x": None}) == tree.rules().predict({"x": None}) == "y"
    assert tree.predict_proba({"x": None}, blend=True).tolist() == pytest.approx([0.6, 0.4])
    assert "heaviest" in tree.explain({"x": None}) and "A missing value" in str(tree.rules())


def test_tiny_values_are_not_merged():
    assert learn(pairs(np.arange(20) * 1e-9, "n" * 10 + "y" * 10), "y", algorithm="c4.5") == {
        "x": {"<=9.5e-09": "n", ">9.5e-09": "y"}
    }


@needs_shared
@pytest.mark.filterwarnings("ignore:No split")
def test_the_default_matches_j48_and_ignores_a_random_text_column():
    results = []
    for name in (name for name in CLASSIFICATION if not name.startswith(("weather", "contact"))):
        df, target = reference(name)
        noisy = df.assign(postcode=np.random.default_rng(1).integers(len(df) // 8, size=len(df)).astype(str))
        clean = evaluate(df, target, reference_folds(name))
        results.append((clean.accuracy, clean.size, evaluate(noisy, target, reference_folds(name)).accuracy))
    accuracy, leaves, with_noise = np.mean(results, axis=0)
    assert len(results) == 15 and accuracy >= 0.860 and leaves <= 33.2 * 1.05 and with_noise > accuracy - 0.005


def test_names_and_tickets_do_not_wreck_the_default(penguins):
    random = np.random.default_rng(0)
    noisy = penguins.assign(name=[f"bird {i}" for i in range(344)], ticket=random.integers(300, size=344).astype(str))
    assert learn(noisy, "species").importances().reindex(["name", "ticket"], fill_value=0).sum() == 0


@pytest.mark.parametrize("classes", [2, 3, 20, 100])
@pytest.mark.parametrize("rows_for_each", [2, 10, 50])
def test_a_many_valued_column_is_used_only_if_it_tells(classes, rows_for_each):
    random = np.random.default_rng(0)
    codes = random.integers(6000 // rows_for_each, size=6000)
    assert (
        learn(
            pairs(codes.astype(str), random.integers(classes, size=6000).astype(str)), "y", algorithm="c4.5+"
        ).n_leaves
        == 1
    )
    telling = pairs(codes.astype(str), (codes % classes).astype(str))
    assert learn(telling, "y", algorithm="c4.5+").score(telling) == 1


def test_the_default_says_when_it_finds_nothing():
    xor = pd.DataFrame({"a": list("0011") * 20, "b": list("0101") * 20, "y": list("nyyn") * 20})
    with pytest.warns(RulesTreeWarning, match='algorithm="id3"'):
        assert learn(xor, "y").n_leaves == 1


def test_cart_on_the_quadrant():
    X = np.random.RandomState(0).randn(100, 2)
    df = pd.DataFrame(X).assign(y=(X[:, 0] > 0) & (X[:, 1] < 0))
    tree = learn(df, "y", algorithm="cart")
    assert (list(tree), list(next(iter(tree[1].values()))), tree.n_leaves, tree.score(df)) == ([1], [0], 3, 1)


@pytest.mark.parametrize("seed", [seed for seed in range(30) if seed % 5])
def test_cart_finds_the_best_two_way_split_of_every_column(seed):
    criterion, least = ["gini", "gain", "variance", "chi_square"][seed // 2 % 4], 1 + 4 * (seed % 3 == 0)
    df = generated(seed, regression=criterion == "variance", rows=70)
    table = gain_table(df, "y", algorithm="cart", criterion=criterion, min_samples_leaf=least)
    name, unit = {"gini": ("gini_reduction", 1), "gain": ("gain", 1), "chi_square": ("chi_square", 70)}.get(
        criterion
    ) or ("variance_reduction", table.variance)
    for gain, column, _ in slow.best_of_each(slow.records(df), "y", criterion, least, two_way=True):
        assert table.to_frame().loc[column, name] / unit == pytest.approx(gain)


def test_cart_groups_many_values():
    values = np.arange(400) % 40
    df = pairs(values.astype(str), np.where(values % 3 == 0, "a", np.where(values % 3 == 1, "b", "c")))
    tree = learn(df, "y", algorithm="cart")
    assert (tree.n_leaves, tree.score(df)) == (3, 1)


@needs_shared
def test_sayads_regression_tree():
    df, target = textbook("sayad_hours_played")
    tree = learn(df, target, min_cv=0.1, min_samples_split=4)
    book = BOOKS["sayad_hours_played"]["tree"]["Outlook"]
    assert tree["Outlook"]["Overcast"] == 46.25
    assert tree["Outlook"]["Rainy"] == book["Rainy"]
    assert {str(key): round(mean, 1) for key, mean in tree["Outlook"]["Sunny"]["Windy"].items()} == book["Sunny"][
        "Windy"
    ]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_regression_is_exact_far_from_zero(algorithm):
    df = generated(2, regression=True, rows=120)
    df["y"] = (df["y"] * 1024).round() / 1024
    near, far = learn(df, "y", algorithm=algorithm), learn(df.assign(y=df["y"] + 1e9), "y", algorithm=algorithm)
    assert [rule.test for rule in near.rules()] == [rule.test for rule in far.rules()]
    assert (far.predict(df) - 1e9).tolist() == pytest.approx(near.predict(df).tolist(), abs=2e-7)


def test_default_regression_keeps_exact_structure_and_drops_noise():
    random = np.random.default_rng(0)
    steps = pairs((np.arange(72) % 12).astype(str), np.arange(72) % 12 * 1.5)
    assert learn(steps, "y").score(steps) == 1
    x = random.random((1000, 4))
    assert learn(pd.DataFrame(x).assign(y=3 * (x[:, 0] > 0.5) + random.normal(size=1000)), "y").n_leaves <= 12


@needs_shared
def test_default_regression_beats_the_full_tree():
    result = evaluate(*reference("cpu.with.vendor"), reference_folds("cpu.with.vendor"))
    assert result.rmse <= 53.22 and result.size <= 138 / 5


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
        learn(df, "y", weights=counts, **options),
        learn(grouped, "y", weights="n", **options),
        learn(repeated.sample(frac=1, random_state=0), "y", **options),
    ):
        assert other == tree if options.get("algorithm") != "c4.5" else slow.rounded(other) == slow.rounded(tree)
        assert other.to_text() == tree.to_text()


def test_weights_that_are_shares(penguins):
    assert learn(penguins, "species", weights=np.full(344, 1 / 344)) == learn(penguins, "species")
    assert str(learn_rules(penguins, "species", weights=[2] * 344)) == str(
        learn_rules(pd.concat([penguins] * 2), "species")
    )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(4))
def test_every_leaf_has_its_least_size(algorithm, seed):
    tree = learn(generated(seed, rows=400), "y", algorithm=algorithm, min_samples_leaf=7)
    assert min(rule.outcome.size for rule in tree.rules()) >= 7 - 1e-6


def test_importances_match_scikit_learn():
    from sklearn.tree import DecisionTreeClassifier

    df = generated(2, rows=160)[["few", "fine", "wide", "y"]]
    peer = DecisionTreeClassifier(max_depth=2).fit(df.drop(columns="y"), df["y"])
    assert learn(df, "y", algorithm="cart", max_depth=2).importances()[
        ["few", "fine", "wide"]
    ].tolist() == pytest.approx(peer.feature_importances_)
