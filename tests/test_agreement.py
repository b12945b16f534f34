"""`predict`, the rules, the saved model, the Python and the SQL give the same answer for every row."""

import os
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
import sqlglot
from helpers import AWKWARD, awkward_table, generated, pairs, probes, run_python

from rulestree import learn, learn_rules, load

pytestmark = pytest.mark.filterwarnings("ignore:No split")
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "m": "INTERVAL"}
OPTIONS = [
    *({"algorithm": name} for name in ("id3", "c4.5", "cart", "auto")),
    {"algorithm": "id3", "splitter": "diagonal"},
    {"splitter": "random", "random_state": 0},
    {"leaves": "linear"},
    None,
]


def models(seed):
    df = generated(seed, regression=seed > 3, rows=160)
    return [(df, learn_rules(df, "y") if options is None else learn(df, "y", **options)) for options in OPTIONS]


@pytest.fixture(scope="module")
def cases():
    """(model, rows, its predictions)"""
    pairs = [(model, probes(df, model)) for seed in (0, 1, 2, 5) for df, model in models(seed)]
    return [(model, rows, model.predict(rows).tolist()) for model, rows in pairs]


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request):
    """The dialect's name, and a function that runs an expression over a DataFrame."""
    if request.param == "postgresql":
        if "RULESTREE_POSTGRES" not in os.environ:
            pytest.skip("no PostgreSQL: set RULESTREE_POSTGRES to a connection string")
        connection = psycopg.connect(os.environ["RULESTREE_POSTGRES"])
    else:
        connection = (sqlite3 if request.param == "sqlite" else duckdb).connect(":memory:")

    def cell(value):
        if isinstance(value, pd.Timestamp | pd.Timedelta):
            return (
                str(value) if request.param == "sqlite" or isinstance(value, pd.Timestamp) else value.to_pytimedelta()
            )
        return None if pd.isna(value) else value

    def run(expression, df):
        columns = []
        for name in df.columns:
            dtype = df[name].dropna().infer_objects().dtype
            kind = "TIMESTAMPTZ" if getattr(dtype, "tz", None) else TYPES.get(dtype.kind, "TEXT")
            columns.append(f'"{name.replace(chr(34), 2 * chr(34))}" {kind}')
        connection.execute(f"CREATE TEMPORARY TABLE t (place INTEGER, {', '.join(columns)})")
        rows = [(i, *map(cell, row)) for i, row in enumerate(df.astype(object).to_numpy())]
        marks = f"({', '.join(['%s' if request.param == 'postgresql' else '?'] * len(rows[0]))})"
        connection.execute(
            f"INSERT INTO t VALUES {', '.join([marks] * len(rows))}", [cell for row in rows for cell in row]
        )
        answers = [answer for (answer,) in connection.execute(f"SELECT {expression} FROM t ORDER BY place").fetchall()]
        connection.execute("DROP TABLE t")
        return answers

    yield request.param, run
    connection.close()


def assert_same(found, expected):
    assert (list(map(float, found)) if isinstance(expected[0], float) else found) == expected


def test_rules_python_and_saved_models(cases, tmp_path):
    for model, rows, expected in cases:
        model.save(tmp_path / "model.json")
        loaded = load(tmp_path / "model.json")
        assert run_python(model, rows) == loaded.predict(rows).tolist() == expected
        assert (loaded, loaded.to_text(), loaded.to_sql()) == (model, model.to_text(), model.to_sql())
        assert [model.explain(row).prediction for row in rows[:8].to_dict("records")] == expected[:8]
        if hasattr(model, "rules"):
            assert model.rules().predict(rows).tolist() == expected
            if isinstance(expected[0], str):
                assert model.rules().predict_proba(rows).equals(model.predict_proba(rows))


def test_sql(cases, database):
    dialect, run = database
    for model, rows, expected in cases:
        for sql in {model.to_sql(), model.to_sql(dialect)}:
            assert_same(run(sql, rows[:150]), expected[:150])


def test_awkward_text_in_sql(database):
    df, target = awkward_table()
    tree = learn(df, target)
    assert database[1](tree.to_sql(), df) == run_python(tree, df) == AWKWARD[::-1]


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_dates_in_sql(database, zone):
    dialect, run = database
    days = pd.to_datetime(["2024-01-01", "2024-01-03"]).tz_localize(zone)
    tree, middle = learn(pairs(days, "ny"), "y"), days[0] + pd.Timedelta(days=1)
    rows = pd.DataFrame({"x": [middle + pd.Timedelta(seconds=step) for step in (-1, 0, 1)] + [pd.NaT]})
    assert run(tree.to_sql(), rows) == run(tree.to_sql(dialect), rows) == run_python(tree, rows) == list("nnyn")


def test_durations_in_sql(database):
    dialect, run = database
    df = pairs(pd.to_timedelta([1, 2], "D"), "ny")
    if dialect == "sqlite":
        with pytest.raises(ValueError, match="durations"):
            learn(df, "y").to_sql(dialect)
    else:
        assert run(learn(df, "y").to_sql(dialect), df) == ["n", "y"]


@pytest.mark.parametrize(
    "values",
    [
        [0.1, 0.2],
        [1.0, np.nextafter(1, 2)],
        [2**53, 2**53 + 1],
        [2e-8, 4e-8],
        [False, True],
        [np.inf, None],
        [-np.inf, None],
    ],
)
def test_close_values_in_sql(database, values):
    df = pairs(values, "ny")
    assert database[1](learn(df, "y").to_sql(), df) == ["n", "y"]


@pytest.mark.parametrize("dialect", ["mysql", "spark"])
def test_other_dialects_parse_to_the_same_text(cases, dialect):
    df, target = awkward_table()
    parsed = sqlglot.parse_one(learn(df, target).to_sql(dialect).replace("$\\{", "${"), dialect)
    assert {text.name for text in parsed.find_all(sqlglot.exp.Literal)} == set(AWKWARD)
    assert {name.name for name in parsed.find_all(sqlglot.exp.Column)} == {df.columns[0]}
    for model, _, _ in cases[::3]:
        assert len(sqlglot.parse_one(model.to_sql(dialect), dialect).args["ifs"]) == model.to_sql().count("\n  WHEN")
