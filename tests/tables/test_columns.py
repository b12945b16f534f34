import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from helpers import WEATHER_TREE, pairs, run_python

from rulestree import gain_table, learn, load
from rulestree.tables.prepare import prepare


def test_dates_in_any_unit_and_zone():
    days = pd.Series(pd.to_datetime(["2024-01-01", "2024-01-03"]))
    tree = learn(pairs(days.astype("datetime64[s]"), "ny"), "y")
    assert tree == {"x": {"<=2024-01-02": "n", ">2024-01-02": "y"}}
    for same in (
        days.astype("datetime64[ns]"),
        days.dt.date,
        days.astype("timestamp[ms][pyarrow]"),
        days.dt.to_period("D"),
    ):
        assert learn(pairs(same, "ny"), "y") == tree
        assert tree.predict(pairs(same, "ny")).tolist() == ["n", "y"]
    assert (
        tree.predict({"x": pd.Timestamp("2024-01-02") + pd.Timedelta(1, "ns")})
        == tree.predict({"x": "9999-12-31"})
        == "y"
    )
    zoned = learn(pairs(days.dt.tz_localize("Europe/Paris"), "ny"), "y")
    assert list(zoned["x"]) == ["<=2024-01-02T00:00:00+01:00", ">2024-01-02T00:00:00+01:00"]
    tokyo = pairs(pd.to_datetime(["2024-01-02 08:00", "2024-01-02 08:01"]).tz_localize("Asia/Tokyo"), "ny")
    assert zoned.predict(tokyo).tolist() == run_python(zoned, tokyo) == ["n", "y"]
    for model, value in ((zoned, days[0]), (tree, "01/02/2024")):
        with pytest.raises(ValueError, match="'x'"):
            model.predict({"x": value})


def test_durations():
    df = pairs([datetime.timedelta(days=1), datetime.timedelta(days=2), None], "nyz")
    tree = learn(df, "y")
    assert tree == {"x": {"<=1 days 12:00:00": "n", ">1 days 12:00:00": "y", None: "z"}}
    assert tree.predict(df).tolist() == run_python(tree, df) == list("nyz")


@pytest.mark.parametrize("names", [["cost $", "cost %"], [0, 1], ['len "cm"', "a\nb"], [("a", 1), ("a", 2)]])
def test_names_are_kept(names, tmp_path):
    df = pd.DataFrame(list(zip("0011", [0, 1, 0, 1], "nyyn")), columns=pd.Index([*names, "y"], tupleize_cols=False))
    tree = learn(df, "y")
    assert list(tree) == names[:1] and list(tree[names[0]]["0"]) == names[1:]
    tree.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").predict(df).tolist() == run_python(tree, df) == list("nyyn")
    assert gain_table(df, "y").to_frame().index.tolist() == names


def test_values_that_look_like_tests_or_gaps():
    df = pairs(["<=5", ">5", "None", "NA", "missing", None], "abcdef")
    tree = learn(df, "y")
    assert tree.predict(df).tolist() == list("abcdef")
    assert {rule.test for rule in tree.rules()} == {
        'x = "<=5"',
        'x = ">5"',
        "x = None",
        "x = NA",
        'x = "missing"',
        "x is missing",
    }


@pytest.mark.parametrize("labels", [[0, 1], [False, True], ["", "a"], [0, "a"]])
def test_labels_keep_their_type(labels):
    tree = learn(pairs([1, 2], labels), "y")
    for found in (
        list(tree["x"].values()),
        tree.predict(pairs([1, 2], labels)).tolist(),
        [tree.predict({"x": x}) for x in (1, 2)],
    ):
        assert [(type(label), label) for label in found] == [(type(label), label) for label in labels]


@pytest.mark.parametrize(
    "convert",
    [
        lambda df: df.astype(object),
        lambda df: df.convert_dtypes(),
        lambda df: df.convert_dtypes(dtype_backend="pyarrow"),
        lambda df: df.astype({"Outlook": "category", "Windy": "string", "Play": "category"}),
        lambda df: df.astype({"Outlook": pd.CategoricalDtype(["Sunny", "Fog", "Rainy", "Overcast"], ordered=True)}),
        lambda df: df.assign(Temp=[Decimal(str(t)) for t in df["Temp"]]),
        lambda df: df.assign(Temp=pd.Series([int(t) if t % 1 == 0 else t for t in df["Temp"]], dtype=object)),
        lambda df: df.assign(Temp=pd.arrays.SparseArray(df["Temp"])),
        lambda df: df.set_axis([7] * 14),
    ],
)
def test_pandas_types(weather, convert):
    df = convert(weather)
    before = df.copy()
    tree = learn(df, "Play")
    assert tree == WEATHER_TREE
    assert tree.score(weather) == learn(weather, "Play").score(df) == 1
    pd.testing.assert_frame_equal(df, before)


def test_nullable_mixed_and_declared_order():
    assert learn(pairs([True, False, None], "abc", "boolean"), "y") == {"x": {False: "b", True: "a", None: "c"}}
    assert (
        learn(pairs([1, 2, None], "abc", "Int64"), "y")
        == learn(pairs([1, 2.0, pd.NaT], "abc", object), "y")
        == {"x": {"<=1.5": "a", ">1.5": "b", None: "c"}}
    )
    assert list(learn(pairs(["b", 2, 1.5], "abc", object), "y")["x"]) == [1.5, 2, "b"]
    assert list(learn(pairs(["high", "low"], "ab", pd.CategoricalDtype(["low", "mid", "high"])), "y")["x"]) == [
        "low",
        "high",
    ]
    binned = pairs(pd.cut([1, 9], [0, 5, 10]), "ab")
    assert learn(binned, "y").predict(binned).tolist() == run_python(learn(binned, "y"), binned) == ["a", "b"]


@pytest.mark.parametrize("rows", [9, 3000])
@pytest.mark.parametrize("scale", [1, 1.0, 0.5, -7000, 10**6, 2**58, np.float32(0.1), np.inf])
def test_codes_are_ranks_however_they_are_found(rows, scale):
    random = np.random.default_rng(rows)
    for most in (3, 30, 30_000) if abs(scale) < 2**58 else (3,):
        x = pd.Series(random.integers(1, most + 1, rows) * scale)
        for cells in (x, x.astype(float).mask(random.random(rows) < 0.2)):
            table = prepare(pd.DataFrame({"x": cells, "y": "a"}), "y", {"features": "x"})
            assert table.codes[0].tolist() == cells.rank(method="dense").fillna(0).tolist()
            assert table.levels[0].tolist() == sorted(set(cells.dropna()))
