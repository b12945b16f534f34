"""Ordinary inputs that tree learners get wrong."""

import datetime
import pickle
import sqlite3
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from helpers import WEATHER_TREE, pairs, run_python

from rulestree import RulesTreeWarning, gain_table, learn, learn_rules, load, report


def test_a_new_value_gets_the_nodes_majority():
    tree = learn(pairs(["red", "blue", "blue"], "nyy"), "y")
    assert tree.predict({"x": "green"}) == "y"
    assert "fell back" in tree.explain({"x": "green"})
    tree = learn(pd.DataFrame({"a": list("AAABBBB"), "b": list("ppqrppp"), "y": list("yynnnnn")}), "y")
    assert tree.predict({"a": "A", "b": "r"}) == tree.rules().predict({"a": "A", "b": "r"}) == "y"
    assert "IF a = A THEN y = y" in str(tree.rules())


@pytest.mark.parametrize(
    ("values", "dtype", "threshold"),
    [
        ([2e-8, 4e-8], None, "3e-08"),
        ([0.1, 0.2], None, "0.15"),
        ([0.1, 0.2], "float32", "0.15"),
        ([0.1, 0.2], "Float32", "0.15"),
        ([0.1, 0.2], "float32[pyarrow]", "0.15"),
        ([0.1, 0.2], "float16", "0.15"),
        ([-0.3, 0.1], None, "-0.1"),
        ([48.0, 60.0], None, "54"),
        ([100, 120], "int8", "110"),
        ([Decimal("0.1"), Decimal("0.2")], object, "0.15"),
        ([2**53, 2**53 + 1], None, str(2**53)),
        ([2**53, 2**53 + 1], "Int64", str(2**53)),
        ([2**53, 2**53 + 1], object, str(2**53)),
        ([1.0, np.nextafter(1, 2)], None, "1"),
        ([1e308, 1.7e308], None, "1.35e+308"),
        ([5e-324, 1e-323], None, "5e-324"),
        ([-np.inf, np.inf], None, "0"),
        ([5, np.inf], None, "5"),
        ([-np.inf, 5], None, "0"),
    ],
)
def test_thresholds_are_clean_and_separate(values, dtype, threshold):
    df = pairs(values, "ny", dtype)
    tree = learn(df, "y")
    assert tree == {"x": {f"<={threshold}": "n", f">{threshold}": "y"}}
    assert (
        tree.predict(df).tolist()
        == run_python(tree, df)
        == [tree.predict(row) for row in df.to_dict("records")]
        == ["n", "y"]
    )
    assert all(threshold in text for text in (tree.to_sql(), tree.to_python(), tree.to_svg(), str(tree.rules())))


def test_a_float32_at_the_printed_threshold_is_below_it():
    assert learn(pairs([0.1, 0.2], "ny"), "y").predict(pairs([0.15], "n", "float32")).tolist() == ["n"]


def test_missing_values_can_be_the_signal():
    assert "IF x is missing THEN y = y" in str(learn(pairs([1, 2, np.nan], "nny"), "y").rules())
    tick = learn(pairs([1, 1, np.nan, np.nan], "yynn"), "y")
    assert str(tick) == "{'x': {1: 'y', None: 'n'}}"
    assert [tick.predict({"x": gap}) for gap in (None, np.nan, pd.NA, pd.NaT, 1)] == list("nnnny")


def test_identifiers_are_set_aside(weather):
    with pytest.warns(RulesTreeWarning, match="'Day'.*features="):
        assert learn(weather.assign(Day=range(1, 15))[["Day", *weather.columns]], "Play") == WEATHER_TREE
    named = weather.assign(
        customer_id=np.argsort(np.argsort(weather["Play"].to_numpy())), Name=[f"D{i}" for i in range(14)]
    )
    assert learn(named, "Play") == WEATHER_TREE
    assert "customer_id and Name" in learn(named, "Play").to_text()
    assert list(learn(named, "Play", features=["Name", "Outlook"])) == ["Name"]
    assert list(learn(named.rename(columns={"customer_id": "paid"}), "Play")) == ["paid"]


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


@pytest.mark.parametrize("algorithm", ["auto", "c4.5", "cart"])
@pytest.mark.parametrize(
    "df",
    [
        pairs([1], "a"),
        pairs([1, 2], "aa"),
        pairs([1, 1], "ba"),
        pairs([None, None], "ab"),
        pairs([np.nan] * 2, "ab"),
        pairs([1, 1], "ab")[["y"]],
    ],
)
def test_no_split(df, algorithm, tmp_path):
    tree = learn(df, "y", algorithm=algorithm)
    assert (tree, tree.depth, len(tree.rules()), len(learn_rules(df, "y"))) == ({"y": "a"}, 0, 1, 0)
    assert sqlite3.connect(":memory:").execute(f"SELECT {tree.to_sql()}").fetchone() == ("a",)
    assert set(run_python(tree, df)) == {"a"}
    texts = [
        tree.to_text(),
        tree.to_svg(),
        tree.to_dot(),
        tree.to_mermaid(),
        tree.to_latex(),
        tree.explain({}),
        str(tree.working(full=True)),
    ]
    assert all("a" in text and "-0.0" not in text for text in texts)
    assert str(gain_table(df, "y").entropy) in ("0.0", "1.0")
    for suffix in ("html", "md", "xlsx", "docx"):
        report(tree, tmp_path / f"report.{suffix}", test=df)


def test_a_deep_tree(tmp_path):
    df = pairs(range(3000), "ab" * 1500)
    tree = learn(df, "y", algorithm="id3")
    tree.save(tmp_path / "deep.json")
    assert (tree.depth, len(tree.rules())) == (2999, 3000)
    for model in (tree, tree.rules(), load(tmp_path / "deep.json"), pickle.loads(pickle.dumps(tree))):
        assert model.score(df) == 1
    database = sqlite3.connect(":memory:")
    df[::50].to_sql("t", database)
    assert (
        [label for (label,) in database.execute(f"SELECT {tree.to_sql()} FROM t")]
        == run_python(tree, df[::50])
        == ["a"] * 60
    )
    assert "2999" in tree.explain({"x": 2999})


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda df: learn(df[:0], "Play"), ValueError, "no rows"),
        (lambda df: learn(df, "play"), KeyError, "did you mean 'Play'?"),
        (lambda df: learn(df, "Play", max_depth=-1), ValueError, "max_depth"),
        (lambda df: learn(df, "Play", max_depth=1.5), TypeError, "max_depth"),
        (lambda df: learn([[1, 2]], "Play"), TypeError, "DataFrame"),
        (lambda df: learn(df, df["Play"]), TypeError, "name of one column"),
        (lambda df: learn(df, "Play", algorithm="c45"), ValueError, "did you mean 'c4.5'"),
        (lambda df: learn(df, "Play", criterion="sd"), ValueError, "target of numbers"),
        (lambda df: learn(df, "Temp", criterion="gini", task="regression"), ValueError, "disagree"),
        (lambda df: learn(df, "Play", ignore="Tmep"), KeyError, "did you mean 'Temp'"),
        (lambda df: learn(df, "Play", weights=[1]), ValueError, "each of the 14 rows"),
        (lambda df: learn(df, "Play", weights=-df["Temp"]), ValueError, "zero or more"),
        (lambda df: learn(df.rename(columns={"Temp": "Windy"}), "Play"), ValueError, "Two columns are named 'Windy'"),
        (lambda df: learn(df.assign(tags=[["a"]] * 14), "Play"), TypeError, "'tags'"),
        (lambda df: learn(df.assign(Play=None), "Play"), ValueError, "No row has a value"),
        (lambda df: learn(df.assign(Temp=np.inf), "Temp", task="regression"), ValueError, "infinite"),
        (lambda df: learn(pairs(range(3000), map(str, range(3000))), "y"), ValueError, "3,000 classes"),
    ],
)
def test_a_wrong_call_gets_one_clear_error(weather, call, error, message):
    with pytest.raises(error, match=message):
        call(weather)


def test_rows_without_a_target_are_counted(weather):
    with pytest.warns(RulesTreeWarning, match="2 rows") as caught:
        assert learn(pd.concat([weather, weather[:2].assign(Play=None)]), "Play") == WEATHER_TREE
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("distinct", "rows", "task"), [(6, 10, "regression"), (6, 12, "classification"), (21, 100, "regression")]
)
def test_whole_numbers_could_be_either_task(distinct, rows, task):
    with pytest.warns(RulesTreeWarning, match=f"taken as {task}.*task="):
        assert task in learn(pairs(np.arange(rows) % distinct / 2, np.arange(rows) % distinct), "y").to_text()


def test_later_changes_to_the_frame_do_not_reach_the_tree(weather):
    tree = learn(weather, "Play")
    before = str(tree.working())
    weather.loc[:, "Temp"] = 0.0
    assert str(tree.working()) == before
