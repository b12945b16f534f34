import json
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
    reference,
    shared_cases,
    shared_json,
    textbook,
)

from rulestree import gain_table, learn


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
    monkeypatch.setattr("rulestree.learners.trees.batch.TABLE_CELLS", 200)
    for module in ("batch", "search", "grouping"):
        monkeypatch.setattr(f"rulestree.learners.trees.{module}.BLOCK", 50)
    assert learn(df, "y", algorithm=algorithm) == expected


def test_it_splits_on_through_zero_gain():
    xor = pd.DataFrame({"a": list("0011"), "b": list("0101"), "y": list("nyyn")})
    assert learn(xor, "y") == {"a": {"0": {"b": {"0": "n", "1": "y"}}, "1": {"b": {"0": "y", "1": "n"}}}}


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


@pytest.mark.parametrize("values", [254, 255, 256])  # Around the most that a byte can hold, beside "missing".
@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "cart", "mdl"])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_scan_and_count_tables_find_the_same_splits(values, algorithm, task, monkeypatch):
    random = np.random.default_rng(values)
    df = pd.DataFrame({"x": np.arange(600) % values, "z": random.integers(4, size=600), "one": 1.0})
    y = (df["x"] / 100 + df["z"] + random.normal(size=600)).round()
    df = df.mask((random.random(df.shape) < 0.2) & (df.index >= values).reshape(-1, 1)).assign(y=y)
    trees = []
    for cell_time in (0, 1e9):
        monkeypatch.setattr("rulestree.learners.trees.search.CELL_TIME", cell_time)
        monkeypatch.setattr("rulestree.learners.trees.search.SETUP_TIME", 0)
        trees.append(learn(df, "y", algorithm=algorithm, task=task, max_depth=4))
    assert trees[0] == trees[1] and trees[0].n_leaves > 2
