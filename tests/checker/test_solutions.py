"""Whole solutions: the text decides what a line is about, and tables, conclusions and counts are all accounted for."""

import io
import math
import re
import runpy

import pandas as pd
import pytest
from helpers import ROOT

from rulestree import check, learn, load_dataset
from rulestree.cli.console import main

pytestmark = pytest.mark.filterwarnings("ignore:Set aside")
TENNIS = load_dataset("play_tennis")
PLANTED = runpy.run_path(str(ROOT / "benchmarks/solutions.py"))
GAINS = "Gain(Outlook) = 0.247\nGain(Temperature) = 0.029\nGain(Humidity) = 0.152\nGain(Wind) = 0.048\n"


def frame_for(text, df=TENNIS, **options):
    return check(df, df.columns[-1], working=text, **options).to_frame()


def by_line(text, df=TENNIS, **options):
    """The lines that are not right, each with its verdict."""
    frame = frame_for(text, df, **options)
    others = frame[~frame["verdict"].isin(["right", "rounding"])]
    return {row.line: "carried" if row.cause == "carried" else row.verdict for row in others.itertuples()}


@pytest.mark.parametrize(("seed", "notation"), list(enumerate(PLANTED["NOTATIONS"])))
def test_a_planted_slip_is_found_at_its_own_line_and_a_sound_solution_passes(seed, notation):
    for slip in (None, *PLANTED["SLIPS"]):
        one = PLANTED["solution"](seed, notation, slip)
        verdicts = check(one.df, one.target, working=one.text).to_frame()
        assert PLANTED["outcome"](one, verdicts) == ("found" if one.slip_lines else "passed")


@pytest.mark.parametrize("layout", ["Entropy({c} = {v}) = {f}", "{c}\n### {v}\nEntropy = {f}"])
def test_no_miscount_is_excused_by_another_figure_that_it_equals(layout):
    for column, value, yes, rows in [("Wind", "Strong", 3, 6), ("Temperature", "Hot", 2, 4), ("Wind", "Weak", 6, 8)]:
        for wrong in set(range(1, rows)) - {yes, rows - yes}:
            entropy = -sum(n / rows * math.log2(n / rows) for n in (wrong, rows - wrong))
            formula = " ".join(f"-({n}/{rows})log2({n}/{rows})" for n in (wrong, rows - wrong)) + f" = {entropy:.3f}"
            (row,) = frame_for(layout.format(c=column, v=value, f=formula)).itertuples()
            assert (row.verdict, row.cause, row.branch) == ("wrong", "miscount", value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Entropy(Wind = Strong) = -(2/6)log2(2/6) - (4/6)log2(4/6) = 0.918", "2/6 should be 3/6"),
        ("Entropy(Strong) = -(2/4)log2(2/4) - (2/4)log2(2/4) = 1", "2/4 should be 3/6"),
        ("Gini(Outlook) = (5/14)*0.48 + (4/14)*0 + (5/14)*0.48 = 0.357", "comes to 0.343"),
        (
            "Gain(Wind) = 0.940 - (8/14*0.811 + 6/14*1)\n0.940 - 0.792\n0.148",
            "line 2, in the second term, 0.792 should",
        ),
        ("Gain(Wind) = H(S) - 7/14 H(Weak) - 7/14 H(Strong) = 0.048", "the weights 7/14 and 7/14 should be"),
        ("Entropy(S) = 0.940\n| Attribute | Gain |\n|---|---|\n| Outlook | 0.9 |", "you wrote 0.9; it is 0.247"),
        ("$Entropy(Sunny) \\equiv 0.5$", "you wrote 0.5"),
        ("H(Sunny) = H(Overcast) = 0.971", "Overcast): you wrote 0.971"),
        ("Strong: 4 yes, 2 no", "you wrote 4 Yes, 2 No"),
        ("IF Outlook = Rain AND Wind = Strong THEN PlayTennis = Yes", "the rows are 2 No"),
        (GAINS + "So the root is Wind", "you chose Wind"),
        (GAINS + "Outlook wins.\nOn rainy days we split on Humidity.", "Under Outlook = Rain: Best column: you chose"),
    ],
)
def test_the_last_line_is_wrong(text, said):
    frame = frame_for(text)
    (row,) = frame[frame["verdict"] != "right"].itertuples()
    assert (row.verdict, row.line) == ("wrong", text.count("\n") + 1) and said in row.message


def test_a_symbol_for_the_standard_deviation():
    assert by_line("σ(Rainy) = 99", load_dataset("hours_played")) == {1: "wrong"}


@pytest.mark.parametrize("options", [{}, {"criterion": "gini"}])
def test_a_word_with_two_meanings_is_read_by_its_formula_and_then_keeps_that_meaning(options):
    gini = frame_for("Gini(S) = 0.459\nIG(Wind) = 0.459 - (8/14)*0.375 - (6/14)*0.5 = 0.031", **options)
    assert gini[["measure", "verdict"]].values.tolist() == [["gini", "right"], ["gini_reduction", "right"]]
    ratio = frame_for("Gain(Outlook) = (0.940-0.694)/1.577 = 0.156\nGain(Temperature) = 0.029", **options)
    assert ratio[["measure", "verdict"]].values.tolist() == [["gain_ratio", "right"], ["gain_ratio", "wrong"]]
    assert by_line("H(Outlook) = 0.694\nH(Wind) = 0.985") == {2: "wrong"}


@pytest.mark.parametrize(
    "table",
    [
        "| Value | Yes | No | Entropy |\n|---|---|---|---|\n| Weak | 6 | 2 | 0.811 |\n| Strong | 3 | 3 | 0.918 |",
        "\\begin{tabular}{lr}\nValue & $H$ \\\\ \\hline\nWeak & 0.811 \\\\\nStrong & $\\mathbf{0.918}$ \\\\",
        "\nValor    Desordem\nWeak     0,811\nStrong   0,918",
        "\nValue\tEntropy\nWeak\t0.811\nStrong\t0.918",
        "| | Weak | Strong |\n|--|--|--|\n| Yes | 6 | 3 |\n| Entropy | 0.811 | 0.918 |",
    ],
)
def test_a_tables_slip_has_its_line_and_is_carried_below(table):
    assert by_line(f"{table}\n\nGain = 0.940 - 8/14*0.811 - 6/14*0.918 = 0.083") == {4: "wrong", 6: "carried"}


def test_a_heading_that_tries_a_split_is_no_conclusion():
    assert by_line("Split on Wind\nGain = 0.048\nSplit on Outlook\nGain = 0.247\nSo we split on Outlook.") == {}
    assert by_line("Split on Wind\nGain = 0.048\nSplit on Outlook\nGain = 0.247\nSo we split on Wind.") == {5: "wrong"}


def test_a_conclusion_follows_the_students_figures_and_measure():
    assert by_line(GAINS.replace("0.048", "0.48") + "Wind has the highest gain.") == {4: "wrong", 5: "carried"}
    assert by_line("Gini(Outlook) = 0.343\nGini(Wind) = 0.429\nOutlook has the lowest Gini.") == {}


def test_a_conclusion_in_unknown_words_is_listed():
    verdicts = check(TENNIS, "PlayTennis", working=GAINS + "Valitsemme siis Wind.")
    assert verdicts.to_frame()[["line", "verdict"]].values.tolist()[-1] == [5, "not checked"]
    assert verdicts.ok and "1 not checked" in str(verdicts) and "Nothing is wrong" not in str(verdicts)


def test_a_value_that_is_mentioned_in_passing_does_not_move_the_text():
    text = "People seem to stay at home quite often whenever it happens to be Sunny.\nEntropy(S) = 0.940\n"
    assert by_line(text + GAINS) == by_line("Overcast\nMild\nHigh\nStrong\n" + GAINS) == {}


@pytest.mark.parametrize(
    "aside", ["Recall that Gain(S, Outlook) = 0.247", "The entropy of the whole dataset was 0.940."]
)
def test_a_figure_that_is_repeated_from_above_does_not_move_the_text(aside):
    sunny = f"## Sunny\nEntropy = 0.971\n{aside}\nGain(Humidity) = 0.971\nGain(Wind) = 0.020\nHumidity is best.\n"
    assert by_line(f"Entropy(S) = 0.940\n{GAINS}Outlook is the root.\n{sunny}## Summary\nGain(Wind) = 0.048") == {}


def test_thresholds_that_are_named_in_headings():
    text = "Split at 80:\nleft: Gini = 0\nright: Gini = 0.490\nWeighted Gini = 0.343\nThe best threshold is 80."
    assert by_line(text, load_dataset("loan_default")) == {5: "wrong"}


@pytest.mark.parametrize(
    "text",
    [
        "Entropy(Sunny) = −2\n5 log2\n2\n5 −3\n5 log2\n3\n5 = 0.971",
        "Entropy(Sunny) = − 2 5 log2 2 5 − 3 5 log2 3 5 = 0.971",
        "Entropy(S) = -914log2(914) - 514log2(514) = 0.940",
    ],
)
def test_a_fraction_that_lost_its_bar_is_unreadable(text):
    assert frame_for(f"{text}\nGain(Wind) = 0.048")["verdict"].tolist() == ["unreadable", "right"]


def test_latex_whose_backslashes_python_has_eaten():
    with pytest.raises(ValueError, match='r"""'):
        frame_for("H(S) = -\frac{9}{14} \times 0.637 = 0.5")


@pytest.mark.parametrize("aside", ["SD(Temp) = 6.5", "The variance of Temp = 43.2", "Gain(Outlook) = 0.24" + "1" * 400])
def test_an_aside_does_not_stop_the_rest(aside):
    assert frame_for(f"Entropy(S) = 0.940\n{aside}", load_dataset("weather"))["verdict"][0] == "right"


def test_a_value_that_is_spelled_like_the_node():
    df = load_dataset("weather")[["Outlook", "Play"]].rename(columns={"Outlook": "Size"})
    df["Size"] = df["Size"].map({"Sunny": "S", "Overcast": "M", "Rainy": "L"})
    text = "Entropy(S) = 0.940\nEntropy(Size = S) = 0.971\nGain(S, Size) = 0.940 - (10/14)*0.971 = 0.547"
    assert by_line(text, df) == {3: "wrong"}


def test_working_is_text_and_never_a_path(tmp_path):
    (tmp_path / "mine.md").write_text(GAINS, encoding="utf-8")
    assert frame_for(io.StringIO(GAINS))["line"].tolist() == [1, 2, 3, 4]
    with pytest.raises(ValueError, match="has no line like"):
        frame_for(str(tmp_path / "mine.md"))


@pytest.mark.parametrize("form", ["text", "markdown", "latex"])
def test_our_solution_to_hand_out_is_checked_from_its_one_file(form, tmp_path, capsys):
    working = learn(load_dataset("weather"), "Play").working(full=True)
    path, text = (
        tmp_path / {"text": "a.txt", "markdown": "a.md", "latex": "a.tex"}[form],
        getattr(working, f"to_{form}")(),
    )
    path.write_text(text, encoding="utf-8")
    assert main(["check", str(path)]) == 0 and "Nothing is wrong" in capsys.readouterr().out
    path.write_text(text.replace("Windy is chosen", "Humidity is chosen"), encoding="utf-8")
    assert main(["check", str(path)]) == 1 and "you chose Humidity" in capsys.readouterr().out


@pytest.mark.parametrize("counts", ['5 are "Yes" and 2 are "No"', "5Y, 2N", "{'Yes': 5, 'No': 2}"])
def test_counts_with_quoted_classes_or_their_initials(counts):
    assert by_line(f"Humidity = Normal: {counts}") == {1: "wrong"}
    assert by_line(f"Humidity = Normal: {counts.replace('5', '6').replace('2', '1')}") == {}


def test_a_split_that_repeats_its_figure_may_be_a_choice():
    assert list(frame_for(GAINS + "Split on Outlook (IG = 0.247)")["measure"])[-1] == "best"
    assert by_line(GAINS + "Split on Wind (IG = 0.048)") == {5: "not checked"}
    assert by_line("Split on Outlook: gain = 0.247\nSplit on Wind: gain = 0.048") == {}


def test_figures_in_order_of_size():
    assert by_line("IG(S, Outlook)=0.2467 > IG(S, Wind)=0.0481 > IG(S, Temperature)=0.0392") == {1: "wrong"}


def test_a_figure_repeated_under_an_unknown_heading_is_no_figure_of_the_split():
    table = "| Wind | Unordnung |\n|---|---|\n| Weak | 0.892 |\n| Strong | 0.892 |"
    assert by_line(table) == {3: "not checked", 4: "not checked"}


def test_a_file_with_no_table_of_data(tmp_path, capsys):
    (tmp_path / "mine.md").write_text(GAINS, encoding="utf-8")
    assert main(["check", str(tmp_path / "mine.md")]) == 2 and "has no table of data" in capsys.readouterr().err


def test_a_solution_to_hand_out_has_the_table_the_rows_the_tree_and_its_rules():
    df = load_dataset("weather")
    text = str(learn(df, "Play").working(full=True))
    assert re.search(r"\n14 +Sunny +26 +High +t +no\n", text) and "Rows 1, 2, 8, 9 and 11." in text
    tree, rules = re.split(r"\n\n(?:The tree|Its rules)\n-+\n", text)[1:]
    assert check(df, "Play", tree=tree, rules=rules).marks == (13, 13)
    assert "Its rules" not in str(learn(pd.concat([df] * 4), "Play").working(full=True))


@pytest.mark.parametrize("name", ["weather", "watermelon", "vegetation"])
def test_a_printed_sum_adds_up_as_printed(name):
    df = load_dataset(name)
    text = str(learn(df, df.attrs["target"]).working(full=True))
    sums = re.findall(r"(?m)= ([\d.]+(?: [-+] [\d.]+)+) = ([\d.]+)$", text)
    assert sums and all(abs(eval(terms) - float(total)) <= 0.0005 + 1e-9 for terms, total in sums)


def test_a_columns_own_entropy_is_a_slip_unless_a_ratio_needs_it():
    df, own = load_dataset("play_tennis"), "Entropy(Wind) = -(8/14)log2(8/14) - (6/14)log2(6/14) = 0.985\n"
    assert check(df, "PlayTennis", working=own).to_frame()["verdict"].tolist() == ["wrong"]
    assert check(df, "PlayTennis", working=own + "Gain ratio(Wind) = 0.048 / 0.985 = 0.049").ok
    assert check(df, "PlayTennis", working=own, criterion="gain_ratio").ok


@pytest.mark.parametrize(("column", "ok"), [("outlook", True), ("wind", False)])
def test_the_first_node_is_the_root(column, ok):
    text = f"Gain(Wind) = 0.048\nThis means that the first node will be the {column} attribute."
    assert check(load_dataset("play_tennis"), "PlayTennis", working=text).marks == (1 + ok, 2)
