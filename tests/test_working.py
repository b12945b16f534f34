import numpy as np
import pandas as pd
import pytest
import slow
from helpers import BOOKS, book_figures, check_figure, generated, pairs, textbook

from rulestree import check, gain_table, learn, load

EVERY_KIND = [
    *({"algorithm": name} for name in ("id3", "c4.5", "c4.5+", "cart")),
    {"algorithm": "id3", "criterion": "chi_square"},
    {"algorithm": "cart", "missing": "fractional", "prune": True},
    {"algorithm": "cart", "missing": "branch", "criterion": "gain_ratio"},
    {"splitter": "random", "random_state": 3},
    {"splitter": "diagonal"},
    {"leaves": "linear"},
]


def test_the_weather_figures(weather):
    table = gain_table(weather, "Play")
    assert (round(table.entropy, 6), table.best) == (0.940286, "Outlook")
    gains = {"Outlook": 0.246750, "Temp": 0.244905, "Humidity": 0.151836, "Windy": 0.048127}
    assert table.to_frame()["gain"].round(6).to_dict() == gains
    assert table.to_frame().loc["Temp", "threshold"] == 39.1
    assert (len(table.thresholds("Temp")), len(table.branches())) == (13, 9)
    assert gain_table(weather, "Play", {"Outlook": "Rainy"}).tied == ["Temp", "Humidity"]
    assert gain_table(weather, "Play", {"Outlook": "Rainy", "Temp": "<=23.75"}).best is None
    assert "-(9/14)log2(9/14) - (5/14)log2(5/14) = 0.940" in str(table)
    assert "(38.2 + 40) / 2 = 39.1" in table.to_text(full=True)


@pytest.mark.filterwarnings("ignore:Set aside")
@pytest.mark.parametrize("case", book_figures())
def test_every_exact_figure_of_the_books(case):
    name, figure = case
    measure, column, book = figure["measure"], figure["column"], BOOKS[name]
    if "subset" in figure or "threshold" in figure or figure.get("form", "pearson") != "pearson":
        verdict = check_figure(name, figure, f"{figure['exact']:.9f}")
        assert (verdict["verdict"], verdict["exact"]) == ("right", pytest.approx(figure["exact"], abs=1e-9))
        return
    df, target = textbook(name)
    table = gain_table(
        df.dropna(subset=figure["known_only_in"]) if "known_only_in" in figure else df,
        target,
        figure["where"],
        features=df.columns.drop(target),
        categorical=book["ignore"] + book.get("categorical", []),
        missing="fractional",
        criterion=measure if measure in ("gini", "sd", "chi_square") else "sd" if measure == "sdr" else "gain",
    )
    found = getattr(table, measure) if column is None else table.to_frame().loc[column, measure]
    assert found == pytest.approx(figure["exact"], abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_figures_equal_the_slow_formulas(seed):
    criterion, name = [("gain", "gain"), ("gini", "gini_reduction"), ("sd", "sdr"), ("chi_square", "chi_square")][
        seed // 2
    ]
    df = generated(seed, regression=criterion == "sd", rows=70)
    table = gain_table(df, "y", criterion=criterion)
    unit = df["y"].std(ddof=0) if criterion == "sd" else 70 if criterion == "chi_square" else 1
    for gain, column, _ in slow.best_of_each(slow.records(df), "y", criterion):
        assert table.to_frame().loc[column, name] == pytest.approx(gain * unit)
    every = [
        slow.gain(criterion, [[row["y"] for row in part] for part in split.values()])
        for split in slow.splits(slow.records(df), "fine", False)
    ]
    assert (table.thresholds("fine")[name] / unit).tolist() == pytest.approx(every, abs=1e-9)


@pytest.mark.filterwarnings("ignore:No split")
@pytest.mark.parametrize("options", EVERY_KIND, ids=str)
@pytest.mark.parametrize("seed", [1, 2, 5])
def test_the_working_names_the_stored_split(options, seed):
    df = generated(seed, regression=seed == 5 and "criterion" not in options, rows=70)
    tree = learn(df, "y", max_depth=3, **options)
    working = tree.working()
    if not len(working.pruning()):
        model = tree._model
        stored = [model.nodes[index].conditions for index, _, _ in model.walk()]
        assert [table.best for table in working] == [tests[0].column.name if tests else None for tests in stored]
    for text in (working.to_text(full=True), working.to_latex(), working.to_html(blank=True)):
        assert "Node 1" in text and " nan" not in text and " inf" not in text.replace(" info", "")
    assert working.to_frame().groupby("node")["chosen"].sum().max() <= 1


def test_pruning_shows_both_estimates():
    # C4.5 (1993), chapter 4: leaves of 6, 9 and 1 rows without errors are estimated at 3.273 together.
    df = pairs(list("a" * 6 + "b" * 9 + "c"), "d" * 15 + "r")
    working = learn(df, "y", algorithm="id3", prune=True).working()
    (decision,) = working.pruning().to_dict("records")
    assert (round(decision["as_subtree"], 2), decision["decision"]) == (3.27, "leaf")
    assert decision["as_leaf"] == pytest.approx(2.5, abs=0.05)
    assert "3.273" in str(working) and "Pruning later took this split away" in str(working)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "same class"),
        ({"max_depth": 1}, "max_depth=1"),
        ({"min_gain": 0.9}, "min_gain=0.9"),
        ({"min_samples_split": 6}, "needs 6 rows"),
    ],
)
def test_each_leaf_says_why_it_stopped(weather, options, reason):
    assert reason in str(learn(weather, "Play", **options).working())


def test_rounding_is_half_up():
    assert "mean 46.3" in gain_table(pairs(list("aabb"), [46.5, 46.5, 46, 46]), "y", decimals=1).to_text()


def test_long_lists_are_cut_in_print_and_whole_in_frames(penguins):
    table = gain_table(penguins, "species")
    assert len(table.thresholds("body_mass_g")) == penguins["body_mass_g"].nunique() - 1
    assert "thresholds(column) has them all" in table.to_text(full=True)


def test_it_says_where_learn_would_differ(penguins):
    tagged = penguins.assign(tag=(np.arange(344) // 2).astype(str))
    assert gain_table(tagged, "species").best == "tag"
    assert "tree.working()" in str(gain_table(tagged, "species"))


def test_a_loaded_tree_needs_its_table(weather, tmp_path):
    learn(weather, "Play").save(tmp_path / "m.json")
    assert str(load(tmp_path / "m.json").working(weather)) == str(learn(weather, "Play").working())
    for df, message in ((None, "working\\(df\\)"), (weather[2:], "does not give this tree")):
        with pytest.raises(ValueError, match=message):
            load(tmp_path / "m.json").working(df)


@pytest.mark.parametrize("criterion", ["gain", "gain_ratio", "gini", "chi_square", "sd", "variance"])
def test_a_blank_exercise_is_read_back(weather, criterion):
    target = "Temp" if criterion in ("sd", "variance") else "Play"
    table = gain_table(weather, target, criterion=criterion)
    blank = table.to_frame(blank=True)
    assert not any(f"{value:.3f}" in table.to_text(blank=True) for value in table.to_frame().iloc[:, 1])
    lines = [line for line in table.to_markdown().splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    answers = pd.DataFrame(rows, columns=header)
    filled = blank.copy()
    for heading in blank.columns[2:]:
        filled[heading] = [None, *answers[heading]]
    verdicts = check(weather, target, table=filled, criterion=criterion).to_frame()
    assert len(verdicts) > 15 and set(verdicts["verdict"]) == {"right"}


def test_a_whole_blank_working_is_read_back(weather):
    sheet = learn(weather, "Play").working(blank=True).to_frame()
    at = (sheet["Node"] == "Outlook = Sunny") & (sheet["Column"] == "Windy") & (sheet["Branch"] == "f")
    sheet.loc[at, "Gain"] = "0.940"
    assert check(weather, "Play", table=sheet).to_frame()[["verdict", "cause"]].values.tolist() == [
        ["wrong", "root_entropy"]
    ]


def test_a_wrong_path_is_named(weather):
    with pytest.raises(KeyError, match="did you mean 'Rainy'"):
        gain_table(weather, "Play", {"Outlook": "rainy"})
