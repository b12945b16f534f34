"""Reference material, generated tables, and small tools that the tests share."""

import html.parser
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rulestree import check

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference tables in ../shared are absent")
WEATHER_TREE = {
    "Outlook": {
        "Overcast": "yes",
        "Rainy": {"Temp": {"<=23.75": "yes", ">23.75": "no"}},
        "Sunny": {"Windy": {"f": "yes", "t": "no"}},
    }
}
AWKWARD = [
    "salt, fine",
    "Baker's",
    "<3",
    "a|b",
    "50%_x",
    "=1+1",
    "Zürich 東",
    '<b>"x"</b>',
    "back\\slash",
    "two\nlines",
    "${x} #1 & [y]",
]


def shared_json(name):
    return json.loads((SHARED / name).read_text(encoding="utf-8")) if SHARED.is_dir() else {}


REFERENCE = shared_json("reference/index.json")
CLASSIFICATION = [name for name, about in REFERENCE.items() if about["task"] == "classification"]
BOOKS = shared_json("textbook/figures.json")


def shared_cases(names):
    """Parameters that say why they are skipped, where there are none."""
    return list(names) or [pytest.param(None, marks=needs_shared)]


def reference(name):
    about = REFERENCE[name]
    text = about["categorical"] + [about["target"]] * (about["task"] == "classification")
    df = pd.read_csv(
        SHARED / f"reference/data/{name}.csv", keep_default_na=False, na_values=[""], dtype=dict.fromkeys(text, str)
    )
    return df, about["target"]


def reference_folds(name):
    return np.loadtxt(SHARED / f"reference/folds/{name}.txt", dtype=int)


def textbook(name):
    return pd.read_csv(SHARED / f"textbook/{name}.csv", keep_default_na=False, na_values=[""]), BOOKS[name]["target"]


def pairs(values, labels, dtype=None):
    return pd.DataFrame({"x": pd.Series(values, dtype=dtype), "y": list(labels)})


def generated(seed, regression=False, gaps=None, rows=None):
    """A small table with ties, few- and many-valued columns, sometimes gaps, and a target that partly follows them."""
    random = np.random.default_rng(seed)
    rows = rows or int(random.choice([8, 25, 70, 160]))
    df = pd.DataFrame(
        {
            "few": random.integers(0, 4, rows),
            "colour": random.choice(["red", "green", "blue", "grey"], rows),
            "fine": random.integers(-300, 300, rows) / 10,
            "flag": random.random(rows) < 0.4,
            "code": [f"v{value}" for value in random.integers(0, 60 if seed % 5 == 0 else 6, rows)],
            "wide": random.integers(0, 90, rows),
        }
    )
    signal = (df["fine"] > 3) * 1.0 + (df["colour"] == "red") + df["few"] / 2 + random.normal(0, 0.6, rows)
    df["y"] = (
        signal.round(2) if regression else pd.cut(signal, int(random.integers(2, 5)), labels=False).map("c{}".format)
    )
    for name in ("few", "colour", "fine") if (seed % 2 if gaps is None else gaps) else ():
        df[name] = df[name].mask(random.random(rows) < 0.15)
    return df


def probes(df, model, target="y", rows=300):
    """Rows that mix the table's values with missing ones, new ones, and the model's own thresholds."""
    random = np.random.default_rng(0)
    rules = model.rules() if hasattr(model, "rules") else model
    columns = {}
    for name in df.columns.drop(target):
        tests = [c for rule in rules for c in rule.conditions if c.column.name == name and hasattr(c, "low")]
        bounds = [bound for c in tests for bound in (c.low, c.high) if bound is not None]
        values = df[name].dropna().tolist()
        if df[name].dtype.kind in "if":
            values = [*map(float, values[:30]), *bounds, *np.nextafter(np.array(bounds, dtype=float), np.inf).tolist()]
        elif df[name].dtype.kind != "b":
            values += ["never seen"] * (1 + len(values) // 10)
        values += [None] * (1 + len(values) // 10)
        columns[name] = [values[i] for i in random.integers(len(values), size=rows)]
    return pd.DataFrame(columns)


def run_python(model, df):
    namespace = {}
    exec(model.to_python(), namespace)
    return [namespace["predict"](row) for row in df.to_dict("records")]


def book_figures():
    return shared_cases(
        pytest.param((name, one), id=f"{name}-{i}") for name in BOOKS for i, one in enumerate(BOOKS[name]["figures"])
    )


def check_figure(name, figure, written):
    """Judge `written` as one of a book's figures."""
    df, target = textbook(name)
    column = figure["column"]
    if "known_only_in" in figure:
        df = df.dropna(subset=figure["known_only_in"])
    split = {kind: {column: figure[kind]} for kind in ("threshold", "subset") if kind in figure}
    given = {figure["measure"]: written if column is None else {column: written}}
    options = {"ignore": BOOKS[name]["ignore"], "categorical": BOOKS[name].get("categorical")}
    if column in options["ignore"]:
        del options["ignore"]
    return check(df, target, figure["where"], **given, **split, **options).to_frame().iloc[0]


def awkward_table():
    """Every awkward text as a value and as a class, under awkward names."""
    return pd.DataFrame({'<i>len</i> "cm" | $_%': AWKWARD, "=y'": AWKWARD[::-1]}), "=y'"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data
