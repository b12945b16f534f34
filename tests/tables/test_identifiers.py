import numpy as np
import pandas as pd
import pytest

from rulestree import RulesTreeWarning, evaluate, learn
from rulestree.tables.prepare import prepare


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
        learn(table("X", 14).assign(y=["a", "b"] * 7), "y")


def with_a_predictor(name, spell=int):
    random = np.random.default_rng(0)
    level = random.random(600)
    y = np.where(level + random.normal(0, 0.1, 600) > 0.5, "a", "b")
    return pd.DataFrame({"noise": random.normal(size=600), name: [spell(9000 * each) for each in level], "y": y})


@pytest.mark.parametrize("name", ["rigid", "Triglycerid", "loan", "valid", "humid", "order", "covid"])
def test_a_heading_counts_only_by_whole_words(name):
    assert list(learn(with_a_predictor(name), "y")) == [name]


@pytest.mark.filterwarnings("ignore:No split")
@pytest.mark.parametrize(
    ("name", "spell", "advice"),
    [
        ("Index", int, "features="),
        ("Room No", int, "features="),
        ("income", "{:.0f}".format, "numeric"),
        ("school_id", lambda level: f"S{level // 200}", "features="),
    ],
)
def test_an_identifier_that_would_predict_is_named(name, spell, advice):
    df = with_a_predictor(name, spell)
    with pytest.warns(RulesTreeWarning, match=f"'{name}'.*would predict 'y'.*{advice}"):
        learn(df, "y")
    for seed in range(20):
        assert not prepare(df.assign(y=df["y"].sample(frac=1, random_state=seed).to_numpy()), "y", {}).notices


def coin_tosses():
    """Each patient's class is a coin toss, and `height` tells the patients apart."""
    random, patient = np.random.default_rng(1), np.arange(150).repeat(8)
    columns = {"patient_id": random.permutation(150), "height": random.normal(size=150), "y": random.choice(2, 150)}
    return pd.DataFrame({"x": random.normal(size=1200)} | {name: cells[patient] for name, cells in columns.items()})


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda df: df, {"ignore": "patient_id"}),
        (lambda df: df, {"features": ["x", "height"]}),
        (lambda df: df.set_index("patient_id"), {}),
        (lambda df: df.set_index("patient_id", append=True), {"groups": "patient_id"}),
    ],
)
def test_a_subjects_column_keeps_its_rows_together_wherever_it_is(change, options):
    df = change(coin_tosses())
    result = evaluate(df, "y", 3, **options)
    assert result.groups == "patient_id" and result.accuracy < 0.62
    assert "same patient_id" in learn(df, "y", algorithm="mdl", **options).recount(df).to_text()
    assert evaluate(df, "y", 3, algorithm="id3", **options | {"groups": False}).accuracy > 0.7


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


def with_column(name, values, first=True):
    values = list(values)
    df = pd.DataFrame({name: values, "z": ["p", "q"] * (len(values) // 2) + ["p"] * (len(values) % 2)})
    df = df if first else df[["z", name]]
    return df.assign(y=np.arange(len(df)) < len(df) / 2)


def repeated(values, times):
    return np.repeat(list(values), times).tolist()


WORDS = [first + second + third for first in "BDFGHKLMNP" for second in ("a", "e", "i", "o", "u") for third in "lnrst"]


@pytest.mark.parametrize(
    ("name", "values", "first"),
    [
        ("EmployeeNumber", np.cumsum([1, 3, 2] * 40), False),
        ("StaffNo", range(500, 530), False),
        ("SEQN", range(500, 1100, 10), False),
        ("customer_id", repeated(range(150), 8), False),
        ("customer_id", repeated([f"C{i}" for i in range(12)], 30), False),
        ("patientid", [*range(70), *[None] * 30], False),
        ("town_id", repeated(range(90), 5), False),
        ("Subject", repeated(range(308, 326), 10), False),
        ("Surname", repeated(WORDS, 4), False),
        ("Cabin", [*repeated([f"C{i}" for i in range(30)], 2), *[None] * 200], False),
        ("reference", WORDS + WORDS[:120], False),
        ("Item", "ABCDEF", True),
        ("Name", ["Ann", "Bob", "Cy", "Di", "Ed"], True),
        ("Person", ["Ann", "Bob", "Cy", "Di", "Ed"], True),
        ("Instance", range(1, 7), True),
    ],
)
def test_names_of_rows_and_subjects(name, values, first):
    assert prepare(with_column(name, values, first), "y", {}).set_aside == (name,)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Colour", ["red", "green", "blue", "grey", "pink"]),
        ("Grade", "ABCDE"),
        ("x", range(1, 7)),
        ("age", range(1, 91)),
        ("Loan", [40_000, 60_000, 80_000, 20_000, 120_000, 18_000, 95_000, 62_000]),
        ("NumberOfDependents", repeated(range(12), 20)),
        ("number_of_customers", range(100, 140)),
        ("amountpaid", range(100, 140)),
        ("product_id", repeated(range(5), 40)),
        ("store_id", repeated(range(45), 140)),
        ("zip", repeated([f"0{2100 + i}" for i in range(120)], 25)),
        ("Subject", repeated(["maths", "art", "music", "French", "physics", "history", "sport"], 30)),
    ],
)
def test_real_columns_are_kept(name, values):
    assert prepare(with_column(name, values), "y", {}).set_aside == ()


def test_an_ignored_id_may_hold_lists(weather):
    assert learn(weather.assign(id=[[1]] * 14), "Play", ignore="id") == learn(weather, "Play")


def test_counted_rows_are_not_thin():
    df = with_column("reference", WORDS + WORDS[:120]).assign(n=50)
    assert prepare(df, "y", {"counts": "n"}).set_aside == ()


def test_repeating_identifiers_come_with_the_subjects_id_first():
    df = with_column("Surname", repeated(WORDS, 4))
    df = df.assign(row_id=range(1000), order_id=np.arange(1000) // 2, customer_id=np.arange(1000) // 8)
    assert prepare(df, "y", {}).grouped_by == "customer_id"
    assert prepare(df.drop(columns="customer_id"), "y", {}).grouped_by == "order_id"


def test_a_heading_that_ends_in_a_full_stop_gets_no_second_one(weather):
    numbered = weather.assign(**{"No.": range(1, 15)})
    assert "identifiers: No.\n" in learn(numbered, "Play").to_text()
