import re
from dataclasses import replace

import pytest
from helpers import generated, pairs

from rulestree import learn, load
from rulestree.working import history

EVERY_KIND = [
    {"algorithm": "mdl"},
    *({"algorithm": name} for name in ("id3", "c4.5", "mdl", "cart")),
    {"algorithm": "id3", "criterion": "chi_square"},
    {"algorithm": "cart", "missing": "fractional", "prune": True},
    {"algorithm": "cart", "missing": "branch", "criterion": "gain_ratio"},
    {"splitter": "random", "random_state": 3},
    {"splitter": "diagonal"},
    {"leaves": "linear"},
]


@pytest.mark.filterwarnings("ignore:No split")
@pytest.mark.parametrize("options", EVERY_KIND, ids=str)
@pytest.mark.parametrize("seed", [1, 2, 5])
def test_the_working_names_the_stored_split(options, seed):
    df = generated(seed, regression=seed == 5 and "criterion" not in options, rows=70)
    tree = learn(df, "y", max_depth=3, **options)
    working = tree.working()
    # Pruning only takes splits away, or raises them: each stored split is one that the working chose, branches and all.
    chosen = [(table.best, table.branches(table.best)["branch"].tolist()) for table in working if table.best]
    stored = [tree._model.nodes[index].conditions for index, _, _ in tree._model.walk()]
    stored = [(tests[0].column.name, [test.key() for test in tests]) for tests in stored if tests]
    if "raise" in set(working.pruning()["decision"]):  # A raised split takes more rows, and may gain branches.
        assert all(any(name == other and set(keys) >= set(own) for other, own in chosen) for name, keys in stored)
    else:
        in_order = iter(chosen)
        assert all(split in in_order for split in stored) and len(chosen) == len(stored) + str(working).count(
            "took this"
        )
    for text in (working.to_text(full=True), working.to_latex(), working.to_html(blank=True)):
        assert "Node 1" in text and " nan" not in text and " inf" not in text.replace(" info", "")
    assert working.to_frame().groupby("node")["chosen"].sum().max() <= 1


def test_pruning_shows_both_estimates():
    # C4.5 (1993), chapter 4: leaves of 6, 9 and 1 rows without errors are estimated at 3.273 together.
    df = pairs(list("a" * 6 + "b" * 9 + "c"), "d" * 15 + "r")
    working = learn(df, "y", algorithm="id3", prune=True).working()
    (decision,) = working.pruning().to_dict("records")
    assert (round(decision["as_subtree"], 2), decision["decision"]) == (3.27, "leaf")
    assert decision["as_leaf"] == pytest.approx(2.5, abs=0.05)
    assert "3.273" in str(working) and "Pruning later took this split away" in str(working)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "same class"),
        ({"max_depth": 1}, "max_depth=1"),
        ({"min_gain": 0.9}, "min_gain=0.9"),
        ({"min_samples_split": 6}, "needs 6 rows"),
    ],
)
def test_each_leaf_says_why_it_stopped(weather, options, reason):
    assert reason in str(learn(weather, "Play", **options).working())


def test_a_large_tables_printout_has_its_largest_nodes_until_a_depth_is_given():
    df = generated(2, rows=1500)
    tree = learn(df, "y", algorithm="cart", max_depth=6)
    sizes = sorted(round(table.branches()["rows"].sum() / len(table.to_frame())) for table in tree.working())
    text = str(tree.working())
    printed = [int(rows.replace(",", "")) for rows in re.findall(r"(?m)^([\d,]+) rows?:", text)]
    assert sorted(printed) == sizes[-26:] and f"the 26 largest of {len(sizes)} nodes" in text
    assert str(tree.working(max_depth=6)).count("\nNode ") == len(sizes)


def test_a_default_tree_that_an_earlier_learner_grew_says_so(tmp_path, monkeypatch):
    df, grow = generated(2, rows=300), history.grow
    learn(df, "y").save(tmp_path / "m.json")
    monkeypatch.setattr(
        history, "grow", lambda table, options, search: grow(table, replace(options, max_depth=1), search)
    )
    with pytest.raises(ValueError, match="earlier release's learner: learn it again"):
        load(tmp_path / "m.json").working(df)
    with pytest.raises(ValueError, match=r"^This table does not give"):
        load(tmp_path / "m.json").working(df[20:])


def test_a_split_that_max_leaves_took_away_says_so(weather):
    text = str(learn(weather, "Play", max_leaves=3).working())
    assert text.count("\nNode ") == 4 and text.count("To keep to max_leaves=3") == 2 and "Pruning" not in text


def test_a_quota_settles_the_answers_and_its_split_is_told_apart(weather):
    text = str(learn(weather, "Play", max_leaves=4, positive="no", recall=0.8).working())
    assert "Leaf →" not in text and "Outlook = Sunny is split at Temp <= 25.5. That split is there to" in text
    # Of the 5 rows that say no, 3 are among the 5 rainy ones and none among the 4 overcast.
    assert re.search(r"Outlook = Rainy +5 +3 +0.600 +\S+ +60.0% +no\n", text)
    assert re.search(r"Outlook = Overcast +4 +0 +0.000 +100\S* +100\S* +yes", text)


@pytest.mark.parametrize("algorithm", ["id3", "c4.5", "mdl"])
@pytest.mark.parametrize(
    "options",
    [
        {"max_leaves": 4},
        {"positive": "c0"},
        {"positive": "c0", "flag": 0.1, "weights": "w"},
        {"positive": "c1", "recall": 0.9, "max_leaves": 5},
        {"positive": "c1", "costs": {"c1": 4}},
        {"groups": "customer"},
    ],
    ids=str,
)
def test_the_working_of_a_sized_or_steered_tree_survives_saving(algorithm, options, tmp_path):
    rows = generated(3, rows=80)
    df = rows.assign(customer=range(80), w=[1, 2, 9, 3] * 20).loc[list(range(80)) * 3].reset_index(drop=True)
    tree = learn(df, "y", algorithm=algorithm, features=list(rows.columns[:-1]), max_depth=3, **options)
    tree.save(tmp_path / "m.json")
    assert str(load(tmp_path / "m.json").working(df)) == str(tree.working())


def test_a_loaded_tree_needs_its_table(weather, tmp_path):
    learn(weather, "Play").save(tmp_path / "m.json")
    assert str(load(tmp_path / "m.json").working(weather)) == str(learn(weather, "Play").working())
    for df, message in ((None, "working\\(df\\)"), (weather[2:], "does not give this tree")):
        with pytest.raises(ValueError, match=message):
            load(tmp_path / "m.json").working(df)
