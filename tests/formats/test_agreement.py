"""`predict`, the rules, the saved model, the Python and the SQL give the same answer for every row."""

import datetime
import os
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pymysql
import pytest
import sqlglot
from helpers import AWKWARD, awkward_table, generated, pairs, probes, run_python

from rulestree import RuleSet, learn, learn_rules, load

pytestmark = pytest.mark.filterwarnings("ignore:No split", "ignore:.*never met")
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


def connect(dialect):
    if dialect in ("sqlite", "duckdb"):
        return (sqlite3 if dialect == "sqlite" else duckdb).connect(":memory:")
    variable = {"postgresql": "RULESTREE_POSTGRES", "mariadb": "RULESTREE_MARIADB"}[dialect]
    if variable not in os.environ:
        pytest.skip(f"no {dialect} server: set {variable}")
    if dialect == "postgresql":
        return psycopg.connect(os.environ[variable], autocommit=True)
    return pymysql.connect(unix_socket=os.environ[variable], user="root", database="test", charset="utf8mb4")


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "mariadb"])
def database(request):
    """The dialect's name, and a function that runs an expression over a DataFrame."""
    dialect, connection = request.param, connect(request.param)
    quote, mark = "`" if dialect == "mariadb" else '"', "?" if dialect in ("sqlite", "duckdb") else "%s"

    def cell(value):
        if isinstance(value, pd.Timedelta) and dialect != "sqlite":
            return value.to_pytimedelta()
        return None if pd.isna(value) else str(value) if isinstance(value, pd.Timestamp | datetime.time) else value

    def run(expression, df, text="TEXT"):
        cursor, columns = connection.cursor(), []
        for name in df.columns:
            known = df[name].dropna().infer_objects()
            kind = "TIMESTAMPTZ" if getattr(known.dtype, "tz", None) else TYPES.get(known.dtype.kind, text)
            kind = "TIME" if isinstance(known.iloc[0], datetime.time) else kind
            kind = {"TIMESTAMP": "DATETIME", "TEXT": "TEXT CHARSET utf8mb4"}.get(kind, kind) if quote == "`" else kind
            columns.append(f"{quote}{name.replace(quote, 2 * quote)}{quote} {kind}")
        cursor.execute(f"CREATE TEMPORARY TABLE t (place INTEGER, {', '.join(columns)})")
        rows = [(i, *map(cell, row)) for i, row in enumerate(df.astype(object).to_numpy())]
        marks = f"({', '.join([mark] * len(rows[0]))})"
        cursor.execute(f"INSERT INTO t VALUES {', '.join([marks] * len(rows))}", [cell for row in rows for cell in row])
        try:
            cursor.execute(f"SELECT {expression} FROM t ORDER BY place")
            return [answer for (answer,) in cursor.fetchall()]
        finally:
            cursor.execute("DROP TABLE t")

    yield dialect, run
    connection.close()


def in_sql(database, model, df):
    """The answers in the database's own dialect. The default dialect must give the same, or be refused there."""
    dialect, run = database
    answers = run(model.to_sql(dialect), df)
    if dialect == "mariadb":
        with pytest.raises(pymysql.ProgrammingError):
            run(model.to_sql(), df)
    else:
        assert run(model.to_sql(), df) == answers
    return answers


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
    for model, rows, expected in cases:
        assert_same(in_sql(database, model, rows[:150]), expected[:150])


def test_rules_reasons_and_probabilities(cases, database):
    dialect, run = database
    for model, rows, expected in cases[:7] + cases[15:16] + cases[-1:]:
        rows, rules = rows[:60], model.rules() if hasattr(model, "rules") else model
        applied, namespace = model.apply(rows), {}
        exec(model.to_python(), namespace)
        decided = [namespace["decide"](row) for row in rows.to_dict("records")]
        assert decided == list(zip(applied["rule"], expected))
        assert applied["prediction"].tolist() == expected[:60]
        assert applied["reason"].tolist() == [rules[n - 1].test if n else "No rule fits" for n in applied["rule"]]
        for output in ("rule", "reason"):
            assert run(model.to_sql(dialect, output), rows) == applied[output].tolist()
        if "probability" in applied and not any(rule.outcome.formula for rule in rules):
            assert list(map(float, run(model.to_sql(dialect, "probability"), rows))) == applied["probability"].tolist()


def test_written_rules_in_sql(database):
    df = pd.DataFrame({"x": [2.5, 3, 4, None, 0, -1], "c": ["a", None, "a", "b", "b", "a"]}, list("uvwxyz"))
    text = "IF x >= 3 AND c is known THEN y = hi # It's 50% \\ up\nIF x < 0 THEN y = lo\nELSE y = mid # Usual"
    rules = RuleSet.from_source(text)
    expected = ["mid", "mid", "hi", "mid", "mid", "lo"]
    assert in_sql(database, rules, df) == run_python(rules, df) == expected
    reasons = [{"mid": "Usual", "hi": "It's 50% \\ up", "lo": "x < 0"}[answer] for answer in expected]
    assert database[1](rules.to_sql(database[0], "reason"), df) == rules.apply(df)["reason"].tolist() == reasons
    assert rules.apply(df).index.equals(df.index)


def test_the_probability_is_of_the_rarer_of_two_classes_and_otherwise_of_the_answer():
    two, three = pairs(list("aaaabb"), "nnnynn"), pairs(list("aaaabb"), "nnnyzz")
    assert learn(two, "y").apply(two)["probability"].tolist() == [0.25] * 4 + [0] * 2
    assert learn(three, "y").apply(three)["probability"].tolist() == [0.75] * 4 + [1] * 2


def test_awkward_text_in_sql(database):
    df, target = awkward_table()
    tree = learn(df, target)
    assert in_sql(database, tree, df) == run_python(tree, df) == AWKWARD[::-1]


def test_letter_case_accents_and_spaces_count(database):
    df = pairs(["e", "E", "é", "e "], "abcd")
    assert in_sql(database, learn(df, "y"), df) == list("abcd")
    if database[0] == "mariadb":
        assert database[1](learn(df, "y").to_sql("mysql"), df, "TEXT CHARSET latin1") == list("abcd")


@pytest.mark.parametrize("name", ["order", "user", "current_date", "rowid", "date", "Size", "x y"])
def test_names_that_a_database_has_a_use_for(database, name):
    df = pairs([5, 7], "ab").rename(columns={"x": name})
    assert in_sql(database, learn(df, "y", features=[name]), df) == ["a", "b"]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_renamed_column_gives_no_answer_in_sqlite(database):
    df, (_, run) = pairs([5, 7], "ab"), database
    capital = learn(df.rename(columns={"x": "Size"}), "y")
    for sql in (learn(df, "y").to_sql(), capital.to_sql("sqlite")):
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            run(sql, df.rename(columns={"x": "z"}))
    assert run(capital.to_sql(), df) == [None, None]


def test_names_that_differ_only_in_case():
    tree = learn(pairs([5, 7], "ab").assign(X=1), "y")
    assert '"x" <= 6' in tree.to_sql("postgresql")
    with pytest.raises(ValueError, match="'x' and 'X'"):
        tree.to_sql("duckdb")


@pytest.mark.parametrize("categorical", [None, "x"])
@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_dates_in_sql(database, zone, categorical):
    days = pd.to_datetime(["2024-01-01", "2024-01-03"]).tz_localize(zone)
    tree, middle = learn(pairs(days, "ny"), "y", categorical=categorical), days[0] + pd.Timedelta(days=1)
    rows = pd.DataFrame({"x": [middle + pd.Timedelta(seconds=step) for step in (-1, 0, 1)] + [pd.NaT, days[1]]})
    if zone and (database[0] == "mariadb" or categorical):
        with pytest.raises(ValueError, match="time zone"):
            in_sql(database, tree, rows)
    else:
        assert in_sql(database, tree, rows) == run_python(tree, rows) == list("nnnny" if categorical else "nnyny")


@pytest.mark.parametrize("categorical", [None, "x"])
def test_times_in_sql(database, categorical):
    df = pairs([datetime.time(8), datetime.time(8, 0, 1), None], "nyg")
    tree = learn(df, "y", categorical=categorical)
    assert in_sql(database, tree, df) == run_python(tree, df) == list("nyg")


def test_durations_in_sql(database):
    dialect, run = database
    df = pairs(pd.to_timedelta([1, 2], "D"), "ny")
    if dialect in ("sqlite", "mariadb"):
        with pytest.raises(ValueError, match="durations"):
            learn(df, "y").to_sql(dialect)
    else:
        assert run(learn(df, "y").to_sql(dialect), df) == ["n", "y"]


def test_a_widened_float32_in_sql(database):
    rows = pd.DataFrame({"x": np.array([0.2, 0.20000002], dtype="float32").astype(float)})
    assert in_sql(database, learn(pairs([0.1, 0.3], "ab", "float32"), "y"), rows) == ["a", "b"]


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
    if database[0] == "mariadb" and values[1] is None:
        pytest.skip("MariaDB has no infinity")
    assert in_sql(database, learn(df, "y"), df) == ["n", "y"]


@pytest.mark.parametrize("dialect", ["mysql", "spark", "databricks", "sqlserver", "bigquery", "snowflake", "oracle"])
def test_other_dialects_parse_to_the_same_text(cases, dialect):
    def parsed(model):
        sql = model.to_sql(dialect).replace("$\\{", "${").replace("&' || '", "&")
        return sqlglot.parse_one(sql, "tsql" if dialect == "sqlserver" else dialect)

    df, target = awkward_table()
    if dialect == "oracle":
        with pytest.raises(ValueError, match="in the name"):
            learn(df, target).to_sql(dialect)
        df = df.rename(columns=lambda name: name.replace('"', ""))
    tree = parsed(learn(df, target))
    assert {text.name for text in tree.find_all(sqlglot.exp.Literal, sqlglot.exp.National)} == set(AWKWARD)
    assert {name.name for name in tree.find_all(sqlglot.exp.Column)} == {df.columns[0]}
    for model in [case[0] for case in cases[::3]] + [learn(pairs(pd.to_datetime(["2024", "2025"]), "ab"), "y")]:
        assert len(parsed(model).args["ifs"]) == model.to_sql("duckdb").count("\n  WHEN")
