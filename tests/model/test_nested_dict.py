import copy
import pickle

import pytest
from helpers import (
    WEATHER_TREE,
    generated,
)

from rulestree import Tree, learn


def test_a_tree_is_read_only_but_copies_like_a_dict(weather):
    tree = learn(weather, "Play")
    for change in (lambda: tree.update(a=1), lambda: tree["Outlook"].pop("Rainy"), lambda: tree.__setitem__("a", 1)):
        with pytest.raises(TypeError, match="read-only"):
            change()
    tree.to_dict()["Outlook"]["Rainy"]["Temp"].clear()
    for other in (tree, copy.copy(tree), copy.deepcopy(tree), pickle.loads(pickle.dumps(tree))):
        assert other == WEATHER_TREE
        assert other.score(weather) == 1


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
