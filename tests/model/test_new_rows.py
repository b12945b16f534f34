import pandas as pd
import pytest
from helpers import pairs, run_python

from rulestree import learn


def test_a_new_value_gets_the_nodes_majority():
    tree = learn(pairs(["red", "blue", "blue"], "nyy"), "y")
    assert tree.predict({"x": "green"}) == "y"
    assert "fell back" in tree.explain({"x": "green"})
    tree = learn(pd.DataFrame({"a": list("AAABBBB"), "b": list("ppqrppp"), "y": list("yynnnnn")}), "y")
    assert tree.predict({"a": "A", "b": "r"}) == tree.rules().predict({"a": "A", "b": "r"}) == "y"
    assert "IF a = A THEN y = y" in str(tree.rules())


def test_columns_at_predict(weather):
    tree = learn(weather, "Play")
    rows = weather[["Windy", "Temp", "Outlook"]].assign(extra=[[1]] * 14).set_axis(["i"] * 14)
    assert tree.predict(rows).tolist() == weather["Play"].tolist()
    assert tree.predict(rows).index.equals(rows.index)
    assert tree.predict(rows[:0]).tolist() == []
    with pytest.raises(KeyError, match="Temp"):
        tree.predict({"Outlook": "Overcast", "Windy": "t"})


def test_type_drift_is_matched_or_refused():
    tree = learn(pairs(["1", "2", "3+", "3+"], "abcc"), "y")
    for values in ([1, 2], [1.0, 2.0]):
        assert tree.predict(pairs(values, "..")).tolist() == run_python(tree, pairs(values, "..")) == ["a", "b"]
    assert learn(pairs([True, False, False], "abb"), "y").predict({"x": "TRUE"}) == "a"
    assert learn(pairs([1.5, 2.5], "ab"), "y").predict({"x": "2.5"}) == "b"
    for learned, given in [
        (["f", "t"], True),
        ([1.5, 2.5], "warm"),
        (["7", "007"], 7),
        ([1, 2], pd.Timestamp(0)),
        ([True, False], "t"),
    ]:
        with pytest.raises(ValueError, match="'x'"):
            learn(pairs(learned, "ab"), "y").predict({"x": given})
