import ast
import inspect
import subprocess
import sys

import pytest
from helpers import WEATHER_TREE, generated

from rulestree import gain_table, learn, load_dataset, textbook


def test_mitchells_figures():
    # Machine Learning (1997), section 3.4.1.
    assert round(textbook.entropy([9, 5]), 3) == 0.940
    assert round(textbook.information_gain([[6, 2], [3, 3]]), 3) == 0.048
    assert (textbook.entropy([7, 7]), textbook.entropy([4, 0]), textbook.entropy([2, 2, 2], base=3)) == pytest.approx(
        (1, 0, 1)
    )


def test_the_defining_example(weather):
    assert textbook.id3(weather, "Play") == WEATHER_TREE


@pytest.mark.parametrize(
    "name", ["play_tennis", "weather_numeric", "buys_computer", "restaurant", "loan_default", "fish"]
)
def test_it_equals_learn_on_the_books_tables(name):
    df = load_dataset(name)
    target = df.attrs["target"]
    assert textbook.id3(df, target) == learn(df, target, algorithm="id3", features=df.columns.drop(target))


@pytest.mark.parametrize("seed", range(10))
def test_it_equals_learn_on_generated_tables(seed):
    df = generated(seed, rows=30)
    assert textbook.id3(df, "y") == learn(df, "y", algorithm="id3", features=df.columns[:-1])
    table = gain_table(df, "y")
    counts, figures = table.branches("colour")[sorted(df["y"].unique())].to_numpy(), table.to_frame().loc["colour"]
    assert (figures["gain"], figures["gain_ratio"]) == pytest.approx(
        (textbook.information_gain(counts), textbook.gain_ratio(counts))
    )
    assert table.gini - figures["gini"] == pytest.approx(textbook.information_gain(counts, textbook.gini))


@pytest.mark.parametrize("call", ["entropy([1, -1])", "information_gain([[1, 2], [3]])", "foil_gain(1, 1, 2, 0)"])
def test_impossible_counts_are_refused(call):
    with pytest.raises(ValueError):
        eval(call, vars(textbook))


def test_it_is_short_and_stands_alone():
    source = inspect.getsource(textbook)
    imports = [
        ast.unparse(node) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    assert source.count("\n") <= 200 and not any("rulestree" in line or "from ." in line for line in imports)


def test_it_is_reached_from_the_package_alone():
    code = "import rulestree; print(rulestree.textbook.entropy([1, 1]))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "1.0\n"
