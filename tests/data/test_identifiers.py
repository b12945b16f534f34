import numpy as np
import pandas as pd
import pytest

from rulestree import RulesTreeWarning, learn


def table(name, rows=200):
    """Sorted by class, so that the row number would be a perfect test."""
    noise = np.random.default_rng(0).choice(["p", "q"], rows)
    return pd.DataFrame({name: range(1, rows + 1), "noise": noise, "y": ["a"] * (rows // 2) + ["b"] * (rows // 2)})


CHANGES = {
    "a missing target": lambda df: df.assign(y=df["y"].mask(df.index == 5)),
    "a sample": lambda df: df.sample(frac=0.8, random_state=0),
    "a renumbered sample": lambda df: df.sample(frac=0.8, random_state=0).reset_index(drop=True),
    "a gap": lambda df: df.drop(index=3).reset_index(drop=True),
    "a repeated row": lambda df: pd.concat([df, df[3:4]], ignore_index=True),
}


@pytest.mark.filterwarnings("ignore::rulestree.RulesTreeWarning")
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("name", "rows"), [("No", 14), ("id", 14), ("rownames", 200), ("X", 200), ("X", 30)])
def test_row_counters_are_set_aside(name, rows, change):
    assert f"Set aside as identifiers: {name}." in learn(CHANGES[change](table(name, rows)), "y").to_text()


def test_a_guess_is_announced():
    with pytest.warns(RulesTreeWarning, match="row numbers"):
        learn(table("X", 14), "y")


def test_weights_do_not_hide_an_identifier(weather):
    df = weather.assign(Day=[f"D{i}" for i in range(1, 15)])
    assert learn(df, "Play", weights=[1.2] * 14) == learn(weather, "Play")


@pytest.mark.parametrize("names", [["x1", "x2", "x3", "x4", "x5"], ["T0", "T7", "T14", "T21", "T28"]])
def test_numbered_names_in_a_small_table(names):
    assert list(learn(pd.DataFrame({"name": names, "size": list("aabbb"), "y": list("nnyyy")}), "y")) == ["size"]


@pytest.mark.parametrize(
    "values", [[1, 2, 3, 4, 5, 6, 8, 10], [22, 25, 31, 38, 44, 47, 52, 60], list(range(2001, 2009))]
)
def test_measurements_that_all_differ_are_kept(values):
    assert list(learn(pd.DataFrame({"x": values, "z": list("pq") * 4, "y": list("nnnnyyyy")}), "y")) == ["x"]
