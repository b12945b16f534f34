import copy
import json
import pickle
import pprint

import numpy as np
import pandas as pd
import pytest
import slow
from helpers import (
    BOOKS,
    CLASSIFICATION,
    WEATHER_TREE,
    generated,
    pairs,
    reference,
    shared_cases,
    shared_json,
    textbook,
)

from rulestree import Tree, gain_table, learn, load_dataset
from rulestree.loading import catalogue


def test_the_defining_example(weather):
    tree = learn(weather, target="Play")
    assert tree == WEATHER_TREE
    assert (str(tree), pprint.pformat(tree), json.dumps(tree)) == (
        str(WEATHER_TREE),
        pprint.pformat(WEATHER_TREE),
        json.dumps(WEATHER_TREE),
    )
    assert (tree.score(weather), tree.depth, tree.n_leaves) == (1.0, 2, 5)
    assert tree.predict({"Outlook": "Rainy", "Temp": 35.5, "Humidity": "Normal", "Windy": "t"}) == "no"
    assert "Temp ties with Humidity" in tree.to_text()


def test_a_tree_is_read_only_but_copies_like_a_dict(weather):
    tree = learn(weather, "Play")
    for change in (lambda: tree.update(a=1), lambda: tree["Outlook"].pop("Rainy"), lambda: tree.__setitem__("a", 1)):
        with pytest.raises(TypeError, match="read-only"):
            change()
    tree.to_dict()["Outlook"]["Rainy"]["Temp"].clear()
    for other in (tree, copy.copy(tree), copy.deepcopy(tree), pickle.loads(pickle.dumps(tree))):
        assert other == WEATHER_TREE
        assert other.score(weather) == 1


@pytest.mark.parametrize("seed", range(40))
def test_it_equals_the_slow_learner(seed):
    limits = [{}, {"max_depth": 2}, {"min_samples_leaf": 3}, {"min_samples_split": 9}][seed // 2 % 4]
    for criterion in ("gain", ["gain_ratio", "gini", "chi_square", "sd", "variance"][seed // 8]):
        df = generated(seed, regression=criterion in ("sd", "variance"))
        tree = learn(df, "y", algorithm="id3", criterion=criterion, features=df.columns[:-1], **limits)
        assert slow.rounded(tree) == slow.rounded(slow.learn(df, "y", criterion=criterion, **limits))


@pytest.mark.parametrize("seed", range(6))
def test_min_gain_equals_the_slow_learner(seed):
    df = generated(seed, rows=70)
    assert learn(df, "y", algorithm="id3", min_gain=0.3) == slow.learn(df, "y", min_gain=0.3)


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart", "auto"])
def test_the_size_of_a_batch_changes_nothing(algorithm, monkeypatch):
    df = generated(5, rows=600)
    expected = learn(df, "y", algorithm=algorithm)
    for module in ("batch", "level", "thresholds", "groups"):
        monkeypatch.setattr(f"rulestree.search.{module}.BLOCK", 50)
    assert learn(df, "y", algorithm=algorithm) == expected


def test_it_splits_on_through_zero_gain():
    xor = pd.DataFrame({"a": list("0011"), "b": list("0101"), "y": list("nyyn")})
    assert learn(xor, "y") == {"a": {"0": {"b": {"0": "n", "1": "y"}}, "1": {"b": {"0": "y", "1": "n"}}}}


def assert_same_but_for_ties(ours, theirs, df, target, where, **options):
    """Empty branches are ignored. Where the columns differ, the gain table must show a tie."""
    if not isinstance(theirs, dict):
        assert str(ours) == str(theirs)
        return
    ((column, branches),), ((their_column, their_branches),) = ours.items(), theirs.items()
    if column != their_column:
        assert their_column in gain_table(df, target, where, **options).tied
        return
    their_branches = {
        key.lower().replace("<= 75", "<=77.5").replace("> 75", ">77.5"): sub for key, sub in their_branches.items()
    }
    for key, subtree in branches.items():
        assert_same_but_for_ties(
            subtree, their_branches[str(key).lower()], df, target, {**where, column: key}, **options
        )


@pytest.mark.parametrize("name", shared_cases(CLASSIFICATION))
def test_reference_tables(name):
    df, target = reference(name)
    tree = learn(df, target, algorithm="id3")
    best_possible = (
        df.groupby(list(df.columns.drop(target)), dropna=False)[target].agg(lambda y: y.value_counts().max()).sum()
        if len(df) < 1400
        else len(df)
    )
    assert (tree.predict(df) == df[target]).sum() == best_possible
    if weka := shared_json(f"reference/j48/{name}.json").get("id3"):
        assert_same_but_for_ties(tree, weka["tree"], df, target, {})


@pytest.mark.parametrize(
    "name",
    shared_cases(
        n for n, book in BOOKS.items() if book["tree"] and book.get("tree_is_greedy", True) and "stop" not in book
    ),
)
@pytest.mark.filterwarnings("ignore:Set aside")
def test_the_books_trees(name):
    df, target = textbook(name)
    options = {"categorical": BOOKS[name].get("categorical")}
    assert_same_but_for_ties(learn(df, target, **options), BOOKS[name]["tree"], df, target, {}, **options)


def test_rules_merge_bounds_and_count_rows():
    df = pairs([10, 30, 30, 50], "nyyn").rename(columns={"x": "Temp"})
    rules = learn(df, "y").rules()
    assert [str(rule) for rule in rules] == [
        "IF Temp <= 20 THEN y = n",
        "IF 20 < Temp <= 40 THEN y = y",
        "IF Temp > 40 THEN y = n",
    ]
    assert rules.to_frame().iloc[1].to_dict() == {
        "if": "20 < Temp <= 40",
        "then": "y",
        "covered": 2,
        "correct": 2,
        "support": 0.5,
        "confidence": 1.0,
        "lift": 2.0,
    }


def test_probabilities_are_the_leaf_shares(weather):
    stump = learn(weather, "Play", max_depth=1)
    assert stump.predict_proba({"Outlook": "Rainy"}).to_dict() == {"no": 0.6, "yes": 0.4}
    with pytest.warns(UserWarning, match="never met"):
        assert np.allclose(stump.predict_proba(pd.DataFrame({"Outlook": ["Fog"]})), [[5 / 14, 9 / 14]])


def test_explain_shows_the_rows_own_values(weather):
    text = learn(weather, "Play").explain({"Outlook": "Rainy", "Temp": 35.5, "Windy": "t"})
    assert all(part in text for part in ("Play = no", "Temp > 23.75", "35.5", "3 training rows"))


def test_a_hand_written_tree(weather):
    tree = Tree.from_dict(WEATHER_TREE, target="Play")
    assert tree == WEATHER_TREE
    assert tree.score(weather) == 1
    assert "IF Outlook = Rainy AND Temp <= 23.75 THEN Play = yes" in str(tree.rules())
    assert "Overcast" in tree.to_svg() + tree.to_text() + tree.explain(weather.iloc[2])
    assert Tree.from_dict({"Play": "yes"}).predict({}) == "yes"
    assert Tree.from_dict({"x": {"<=5": "a", ">5": "b"}}, "y", categorical="x").predict({"x": ">5"}) == "b"


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
@pytest.mark.parametrize("seed", range(6))
def test_a_tree_survives_its_dict(algorithm, seed):
    df = generated(seed, rows=70)
    tree = learn(df, "y", algorithm=algorithm)
    again = Tree.from_dict(tree.to_dict(), "y")
    assert again == tree
    assert again.predict(df).equals(tree.predict(df))


@pytest.mark.parametrize(
    ("nested", "message"),
    [
        ({}, "one column"),
        ({"a": {}}, "dict of branches"),
        ({"a": {"x": None}}, "leaf"),
        ({"a": {"< 8": "n", "> 8": "y"}}, "'<=8'"),
        ({"a": {"x": "n", 'in ["x", "z"]': "y"}}, "overlap"),
    ],
)
def test_a_malformed_dict_is_refused(nested, message):
    with pytest.raises(ValueError, match=message):
        Tree.from_dict(nested, "y")


@pytest.mark.filterwarnings("ignore::rulestree.RulesTreeWarning")
@pytest.mark.parametrize("name", catalogue())
def test_bundled_tables(name):
    df = load_dataset(name)
    assert df.attrs["source"] and df.attrs["credit"]
    assert df.columns[-1] == df.attrs["target"]
    assert learn(df, df.attrs["target"]).score(df) > 0.95
