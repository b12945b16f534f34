import itertools
import math

import numpy as np
import pandas as pd
import pytest
import slow
from helpers import generated, pairs

from rulestree import Tree, check, gain_table, learn


def noise(rows, classes, seed):
    random = np.random.default_rng(seed)
    df = pd.DataFrame({f"x{i}": random.random(rows) for i in range(4)})
    df = df.assign(**{f"c{size}": random.integers(size, size=rows).astype(str) for size in (2, 5, 12, 60)})
    return df.assign(y=random.integers(classes, size=rows).astype(str) if classes else random.normal(size=rows))


@pytest.mark.parametrize("classes", [2, 5, 20, 0])
def test_noise_gives_one_leaf(classes):
    leaves = [learn(noise(1000, classes, seed), "y", algorithm="mdl").n_leaves for seed in range(10)]
    assert leaves.count(1) >= 9


def test_a_flag_of_a_rare_class_is_found():
    df = pd.DataFrame({"alarm": [0] * 980 + [1] * 20, "line": ["p", "q"] * 500})
    df["y"] = np.where(df["alarm"], "broken", np.where(df["line"] == "p", "ok", "slow"))
    assert learn(df, "y").score(df) == 1


def test_rates_are_told_apart_where_the_answer_is_the_same():
    tree = learn(pairs([0] * 1000 + [1] * 300, "b" * 20 + "g" * 980 + "b" * 69 + "g" * 231), "y")
    assert tree == {"x": {0: "g", 1: "g"}} and "300 rows, rate 23.0%" in tree.to_text()
    wider = 89 / 1300
    assert tree.predict_proba({"x": 1})["b"] == pytest.approx((69 + 10 * wider) / 310)


def slow_groups(df):
    groups = [[value] for value in sorted(set(df["x"]))]
    worth = math.log2(len(df)) / 2 * math.sqrt(df["y"].nunique() - 1)

    def bits(group):
        ys = df["y"][df["x"].isin(group)].tolist()
        return len(ys) * slow.impurity("gain", ys)

    while len(groups) > 2:
        loss, a, b = min(
            (round(bits(a + b) - bits(a) - bits(b), 6), a, b) for a, b in itertools.combinations(groups, 2)
        )
        if loss > worth:
            break
        groups = sorted([sorted(a + b), *(group for group in groups if group not in (a, b))])
    return groups


@pytest.mark.parametrize("seed", range(8))
def test_merging_equals_the_slow_way(seed):
    random = np.random.default_rng(seed)
    x, rates = random.integers(8, size=400), random.dirichlet([0.5] * (2 + seed % 3), 8)
    df = pairs([f"v{value}" for value in x], [f"c{random.choice(len(rates[0]), p=rates[value])}" for value in x])
    tree = learn(df, "y", max_depth=1, prune=False)
    assert [list(rule.conditions[0].values) for rule in tree.rules()] == slow_groups(df)


def test_the_sum_of_bits_can_be_traced_row_by_row():
    df = pairs([0] * 40 + [1] * 20, "a" * 36 + "b" * 4 + "a" * 5 + "b" * 15)

    def bits(ys, share_of_a):
        seen, total = {"a": share_of_a / 2, "b": (1 - share_of_a) / 2}, 0
        for y in ys:
            total -= math.log2(seen[y] / sum(seen.values()))
            seen[y] += 1
        return total

    branches = bits(df["y"][:40], (5 + 41) / 80) + bits(df["y"][40:], (36 + 41) / 100)
    small = 1 - 60 / 1000  # How small the table is; a wrong answer costs 1.5 bits times that.
    (decision,) = learn(df, "y").working().pruning().to_dict("records")
    assert (decision["as_leaf"], decision["as_subtree"]) == pytest.approx(
        (bits(df["y"], 41 / 60) + 19 * 1.5 * small, 1 + branches + 9 * 1.5 * small)
    )


def test_the_dict_has_a_key_for_each_value(monkeypatch):
    df = pd.DataFrame(itertools.product(["a", "b", "c", None], [1, 2], range(20)), columns=["x", "z", "n"]).iloc[:, :2]
    df["y"] = np.where(df["x"] == "b", "p", np.where(df["z"] == 1, "q", "r"))
    tree, below = learn(df, "y"), {"z": {"<=1.5": "q", ">1.5": "r"}}
    assert tree == {"x": {"a": below, "b": "p", "c": below, None: below}} and tree.n_leaves == 3
    assert tree.to_text().count("x in {a, c} or missing") == 1 and check(df, "y", tree=tree).ok
    assert "120 rows" in str(gain_table(df, "y", {"x": "c"}, algorithm="mdl"))
    edited = tree.to_dict()
    edited["x"]["a"]["z"]["<=1.5"] = "new"
    assert Tree.from_dict(edited).predict(pd.DataFrame({"x": ["a", "c"], "z": 1})).tolist() == ["new", "q"]
    monkeypatch.setattr("rulestree.models.nested_dict.MOST_ENTRIES", 5)
    assert list(learn(df, "y")["x"]) == ['in ["a", "c", null]', "b"]


@pytest.mark.parametrize("classes", [2, 7])
def test_hundreds_of_values_are_grouped(classes):
    x = np.random.default_rng(0).integers(300, size=18000)
    df = pairs(x.astype(str), (x % classes).astype(str))
    tree = learn(df, "y")
    assert (tree.n_leaves, tree.score(df)) == (classes, 1)


def test_only_neighbouring_levels_merge():
    levels = pd.CategoricalDtype(["low", "mid", "high", "top"], ordered=True)
    tree = learn(pairs(["low", "mid", "high"] * 30, "aba" * 30, levels), "y")
    assert [rule.test for rule in tree.rules()] == ["x = low", "x = mid", "x in {high, top}"]


@pytest.mark.parametrize("seed", range(4))
def test_the_likeliest_class_is_the_answer(seed):
    df = generated(seed, rows=400)
    tree = learn(df, "y")
    assert tree.predict_proba(df).idxmax(axis=1).tolist() == tree.predict(df).tolist()


def test_the_search_soon_ends_in_a_large_table_of_noise():
    random = np.random.default_rng(1)
    df = pd.DataFrame(random.random((5000, 10))).rename(columns=str).assign(y=random.choice(list("abc"), 5000))
    assert learn(df, "y", prune=False).n_leaves <= 20  # The lookahead alone can make 16.
    assert "bits to spare, so it may be chance" in " ".join(str(gain_table(df, "y", algorithm="mdl")).split())


def test_two_columns_that_matter_only_together_are_found_in_a_large_table():
    df = pd.DataFrame({"a": list("ppqq") * 500, "b": list("rsrs") * 500, "y": list("mnnm") * 500})
    assert learn(df, "y").n_leaves == 4
