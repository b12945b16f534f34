"""Written working: its notations, where its slips are found, and that right work is never marked wrong."""

import json
import math
import random
import re

import pandas as pd
import pytest
from helpers import SHARED, generated, needs_shared

from rulestree import check, gain_table, learn, load_dataset
from rulestree.cli.console import main

pytestmark = pytest.mark.filterwarnings("ignore:Set aside")
TENNIS = load_dataset("play_tennis")
HOMEWORK = """Entropy(S) = -(9/14)log2(9/14) - (5/14)log2(5/14) = 0.940
Entropy(S_Weak) = -(6/8)log2(6/8) - (2/8)log2(2/6) = 0.708
Gain(S, Wind) = 0.940 - (8/14)*0.708 - (6/14)*1.0
              = 0.107
"""


def rows_for(text, df=TENNIS, target="PlayTennis", **options):
    return check(df, target, working=text, **options).to_frame().to_dict("records")


def word(row):
    return "carried" if row["cause"] == "carried" else row["verdict"].replace("rounding", "right")


def words(text, **options):
    return [word(row) for row in rows_for(text, **options)]


def test_a_slip_is_found_at_its_term_and_carried_from_its_line():
    verdicts = check(TENNIS, "PlayTennis", working=HOMEWORK)
    frame = verdicts.to_frame()
    assert frame["line"].tolist() == [1, 2, 4] and frame["cause"].tolist() == [None, "wrong_total", "carried"]
    assert frame["message"].tolist() == [
        "Entropy: 0.940.",
        "Entropy(Wind = Weak): in the second term, 2/6 should be 2/8. That gives 0.811.",
        "Gain(Wind): sound, from your 0.708 on line 2. With 0.811 it is 0.048.",
    ]
    assert "4  carried  Gain(Wind)" in str(verdicts) and verdicts.marks == (2, 3) and not verdicts.ok


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        (
            r"$$H(S_{weak}) = -\tfrac68\log_{2}\left(\tfrac{6}{8}\right) - \frac28 \log_2 \frac28 \approx .81$$",
            0.811,
        ),
        ("- **H(Weak)** = −¾·log₂(¾) − ¼·log₂(¼) ≈ **0.811** bits", 0.811),
        ("<p>E<sub>weak</sub> = -0.75 x log<sub>2</sub>0.75 - 0.25 x log<sub>2</sub>0.25 = 0.811</p>", 0.811),
        ("H(PlayTennis | Wind = Weak) = 3/4 ld(4/3) + 1/4 ld(4) = 0.811", 0.811),
        ("E(Sweak) = -6/8 log26/8 - 2/8 log22/8 = 0.811", 0.811),
        ("H(weak) = -(6/8*np.log(6/8) + 2/8*np.log(2/8))/np.log(2) = 0.811", 0.811),
        ("Entropie(Weak) = -0,75.log2(0,75) - 0,25.log2(0,25) = 0,811", 0.811),
        ("Weak: [6+, 2-] -> Entropy = 0.811", 0.811),
        ("Entropy([6+,2-]) = .811", 0.811),
        ("Entropy of the Weak branch: 0.811", 0.811),
        ("H(Sunny) = log2(5) - (2 log2(2) + 3 log2(3))/5 = 0.971", 0.971),
        ("Entropy(Mild) = -0.66*log2(0.66) - 0.33*log2(0.33) = 0.9234", 0.918),
        ("Gini(Sunny) = 1 - [(2/5)**2 + (3/5)2] = 12/25", 0.48),
        ("Gini(S) = 2 × 9/14 × 5/14 = 45.9%", 0.459),
        ("Gini(Outlook in {Sunny, Rain}) = 10/14*0.5 + 4/14*0 = 0.357", 0.357),
        ("Rem(Wind) = 8/14 B(6/8) +\n   6/14 B(1/2) =\n0.892", 0.892),
        ("Gain(Wind) = (14*0.940 - 8*0.811 - 6)/14 = 0.048", 0.048),
        ("Gain(Outlook) = 0.94 - 2*(5/14)*0.971 = 0.247", 0.247),
        ("Gain(Humidity) = 0.94 - 0.5*0.98 - 0.5*0.59 = 0.155", 0.152),
        ("Ganancia(S, Viento) = 0,940 - (8/14)·0,811 - (6/14)·1 = 0,048", 0.048),
        ("H(S) - H(S|Wind) = 0.94 - 0.892 = 0.048", 0.048),
        ("I(PlayTennis; Outlook) = 0.247", 0.247),
        ("H(Outlook) = 2 * 5/14 log2(14/5) + 4/14 log2(14/4) = 1.577", 1.577),
        ("5/14 * Entropy(Sunny) = 0.347", 0.347),
        ("| Wind | Gain(Wind) = 0.940 - 0.892 = 0.048 |", 0.048),
        ("Gain(Day) = 0.940 - 0 = 0.940", 0.940),
        ("Now the Rain branch.\nGain(Temp) = 0.971 - 0.951 = 0.020", 0.020),
        ("Sunny\nTemperature\n- Hot: 0 yes, 2 no, so H = 0", 0),
        ("Entropie(faible) = -6/8 log2(6/8) - 2/8 log2(2/8) = 0.811", 0.811),
        ("Gain(S1, Wind) = 0.971 - 3/5*0 - 2/5*0 = 0.971", 0.971),
        ("For the days with a strong wind the entropy is 1.", 1),
        ("Gini(S) \\equiv 0.459", 0.459),
        (r"$H\(Weak\) = -\[\frac{6}{8}\log\(6/8\) + \frac{2}{8}\log\(2/8\)\] = 0.811$", 0.811),
        (r"Gain = 0.94 - \(8/14 \cdot 0.811 + 6/14\) = 0.048", 0.048),
        (r"Step 1 - \(H(Weak) = 0.811\)", 0.811),
        ("Cross-entropy(Wind = Weak) = 0.811", 0.811),
        *((f"H(Weak) = {figure} bits", 0.811) for figure in ("0'811", "0·811", "0 . 811", "0. 811")),
        ("Gain(Outlook) = 0.94 - 10/14·0.971 - 4/14·0·1 = 0.247", 0.247),
        ("Gain(Wind) = H(S) - H(S|Wind), where H(S) = 0.940", 0.940),
    ],
)
def test_right_work_in_any_notation(text, exact):
    (row,) = rows_for(text)
    assert row["verdict"] in ("right", "rounding") and row["exact"] == pytest.approx(exact, abs=5e-4)
    assert row["line"] == text.count("\n") + 1


@pytest.mark.parametrize(
    ("text", "cause", "said"),
    [
        ("E(Sunny) = -2/14 log2(2/14) - 3/14 log2(3/14) = 0.877", "wrong_total", "2/14 should be 2/5"),
        ("E(Mild) = I(3, 3) = 1", "miscount", "counts in I(3, 3) should be 4 and 2"),
        ("H(S) = 9/14 log2(9/14) + 5/14 log2(5/14) = 0.940", "sign", "first and second terms, the sign is wrong"),
        ("Gain(Wind) = 0.940 + 0.892 = 1.832", "sign", "second term, the sign is wrong"),
        ("Gain(Wind) = 0.940 - 8/14*0.811 + 6/14*1 = 0.048", "sign", "As written it is 0.905"),
        ("Gain(Wind) = 0.940 - 8/14*0.918 - 6/14*1 = -0.013", "wrong_term", "second term, 0.918 should be 0.811"),
        ("Gain(Wind) = 0.940 - 0.892 = 0.058", "arithmetic", "0.940 - 0.892 comes to 0.048, not 0.058"),
        ("H(S) = -9/14 log2 9/14 - 5/14 log2 5/14\n= 0.31 + 0.53\n= 0.84", "arithmetic", "line 2, in the first term"),
        ("H(S) = -9/14 log2 9/14 - 5/14 log2 5/14 = 0.652", "natural_log", "comes to 0.940"),
        ("Gain(Outlook) = 0.940 - (0.971 + 0 + 0.971)/3 = 0.293", "unweighted_mean", "weigh them"),
        ("Gain(Temperature) = 0.940 - 4/14*1 - 6/14*0.918 = 0.261", "dropped_term", "leaves out one branch"),
        ("Rem(Outlook) = 5/14*0.971 + 5/14*0 + 5/14*0.971 = 0.694", "miscount", "second term, 5/14 should be 4/14"),
        ("Entropía(Soleado) = -2/5 log2(2/5) - 3/5 log2(3/5) = 0,871", "arithmetic", "not 0.871"),
        ("Gain(Wind) = 0.48", "decimal_point", "decimal point"),
    ],
)
def test_slips(text, cause, said):
    (row,) = rows_for(text)
    assert (row["verdict"], row["cause"]) == ("wrong", cause) and said in row["message"]


@pytest.mark.parametrize(
    "text",
    [
        "Entropy = -(7/20)log2(7/20) - (13/20)log2(13/20) = 0.934",
        "Entropy(Yes) = -9/14 log2(9/14) = 0.41",
        "Gain(Colour) = 0.555",
        "Entropía(Soleado) = -2/5 log2(2/5) - 3/5 log2(3/5) = 0,971",  # Sunny's counts, but Rain's too.
        "Gain(Wind) = 0.940 - 8/14*0.811",
        "The margin is 0.095.",
        "SD(Temperature) = 6.5",
        "    /   |   \\",
    ],
)
def test_what_is_in_doubt_is_not_checked(text):
    verdicts = check(TENNIS, "PlayTennis", working=f"Gain(Humidity) = 0.152\n{text}")
    assert verdicts.to_frame()["verdict"].tolist() == ["right", "not checked"]
    assert verdicts.ok and verdicts.marks == (1, 1) and "Nothing is wrong" not in str(verdicts)
    assert not check(TENNIS, "PlayTennis", working=text).ok


@pytest.mark.parametrize(
    "text",
    [
        "Entropy(S) = -p log p - q log q where p = 9/14 and q = 5/14",
        "Gini(S) = 2p(1 - p), p = 0.643",
        "6 6 2 2 - log2 - log2 Entropy(Weak) = 8 8 8 8",
    ],
)
def test_a_number_that_is_not_the_lines_result_is_not_marked(text):
    assert set(words(f"Gain(Humidity) = 0.152\n{text}")[1:]) <= {"not checked", "right", "unreadable"}


@pytest.mark.parametrize("line", ["min_gain = 0.01", "best_gain = -1.0", "entropy_value = 0.0", "gain = 0"])
def test_an_assignment_in_pasted_code_is_not_marked_wrong(line):
    assert words(f"Wind\n{line}\ngain_wind = 0.084") == ["not checked", "wrong"]


def test_a_short_column_name_may_be_written_out_but_is_then_only_a_guess():
    table = {"df": load_dataset("restaurant"), "target": "WillWait"}
    assert words("Gain(Patrons) = 1 - 0.459 = 0.541\nGain(Hungry) = 0.196", **table) == ["right", "right"]
    assert "wrong" not in words("Entropy(Result) = 1.00", **table)


def test_the_right_figure_has_the_decimals_that_show_the_slip():
    assert "0.246 is 0.24675 cut off" in rows_for("Gain(Outlook) = 0.246")[0]["message"]
    assert "you wrote 7/11; it is 0.4592." in rows_for("Gini(S) = 7/11")[0]["message"]


def test_every_equals_sign_is_tested_even_then():
    (row,) = rows_for("x = 2 + 2 = 5")
    assert row["verdict"] == "wrong" and "2 + 2 comes to 4.000, not 5" in row["message"]


def test_prose_is_skipped_and_one_line_may_hold_several_figures():
    text = "We have 14 days, and Outlook = Sunny on 5.\nGain(S, Wind) = 0.048, Gain(S, Humidity) = 0.5; so no."
    assert [(row["line"], row["verdict"]) for row in rows_for(text)] == [(2, "right"), (2, "wrong")]
    with pytest.raises(ValueError, match="has no line like"):
        rows_for("My homework follows.")


def test_after_a_heading_that_is_not_understood_only_a_formulas_counts_move_the_text_on():
    start = "Gain(Wind) = 0.048\nZweiter Knoten\n"
    assert words(start + "Gain(Wind) = 0.020") == ["right", "not checked"]
    rows = rows_for(start + "Gain(Wind) = 0.971 - 3/5*0.918 - 2/5*1 = 0.020\nGain(Temperature) = 0.671")
    assert [(row["node"], row["verdict"]) for row in rows[1:]] == [("Outlook = Sunny", v) for v in ("right", "wrong")]


def test_an_unmarked_log_is_the_base_that_the_figures_use():
    text = "H(S) = -9/14 log 9/14 - 5/14 log 5/14 = 0.283\nGain(Outlook) = 0.283 - 10/14*0.292 = 0.074"
    assert words(text) == ["right", "right"] and "log10" in str(check(TENNIS, "PlayTennis", working=text))
    assert (
        rows_for(text, base=2)[0]["cause"] == rows_for(text.replace("0.283\n", "0.283 bits\n"))[0]["cause"] == "log10"
    )
    mixed = "H(S) = -9/14 log 9/14 - 5/14 log 5/14 = 0.94\nH(Weak) = -6/8 log 6/8 - 2/8 log 2/8 = 0.562"
    assert [row["cause"] for row in rows_for(mixed)] == [None, "natural_log"]


def test_thresholds_counts_and_amounts():
    df = pd.DataFrame({"x": [1, 2, 3, 4], "y": list("aabb")})
    text = "t = (1 + 2)/2 = 1.5\nH(x > 1.5) = 0.918\nGain(x <= 1.5) = 1 - 3/4*0.918 = 0.311\nGain(x, 2.5) = 0.9"
    assert words(text, df=df, target="y") == ["right", "right", "right", "wrong"]
    assert words("Gain(x) = 1 - 1/4*0 - 1/4*0 - 2/4*1 = 0.5", df=df, target="y") == ["not checked"]
    by_counts = "Gain = I(9,5) - 8/14 I(6,2) - 6/14 I(3,3) = 0.048"
    assert words(by_counts, df=None, target=None, counts=[[6, 2], [3, 3]]) == ["right"]
    amounts = pd.DataFrame({"x": list("ppqq"), "y": [1, 3, 10, 14]})
    text = "SSE(p) = (1-2)^2 + (3-2)^2 = 2\nSD(q) = sqrt(8/2) = 2\nSSE(x) = 2 + 8 = 10\nVariance(q) = 8/1 = 8"
    assert words(text, df=amounts, target="y") == ["right", "right", "right", "wrong"]


def test_a_keywords_formula_is_read_in_the_same_way():
    weak = r"$-\frac{6}{8}\log_2\frac{6}{8} - \frac{2}{8}\log_2\frac{2}{6} = 0.708$"
    figures = {"branch_entropy": {"Wind": {"Weak": weak}}, "gain": {"Wind": "0.940 - 8/14*0.708 - 6/14*1 = 0.107"}}
    frame = check(TENNIS, "PlayTennis", entropy="0.41 + 0.35 = 0.94", **figures).to_frame()
    assert frame["cause"].tolist() == ["wrong_term", "wrong_total", "carried"] and frame["line"].isna().all()
    assert "2/6 should be 2/8" in frame["message"][1]


def test_the_command_line(tmp_path, capsys):
    (tmp_path / "answers.md").write_text(HOMEWORK, encoding="utf-8")
    assert main(["check", "play_tennis", "--working", str(tmp_path / "answers.md")]) == 1
    assert "2/6 should be 2/8" in capsys.readouterr().out
    assert main(["check", "play_tennis", str(tmp_path / "answers.md")]) == 1  # It has no table, so it is working.
    assert "2/6 should be 2/8" in capsys.readouterr().out


@pytest.mark.parametrize(
    "formula", ["9^9^9^9", "(" * 500 + "1" + ")" * 500, "1e999 * 2", "√" * 500 + "2", "1+" * 3_000, "1+" * 200 + "1"]
)
def test_past_a_limit_a_line_is_refused_and_the_rest_is_read(formula):
    rows = rows_for(f"Entropy(S) = {formula} = 1\nGain(Wind) = 0.048")
    assert [row["verdict"] for row in rows] == ["unreadable", "right"] and "read up to" in rows[0]["message"]


@pytest.mark.parametrize("text", ["a\n" * 150_000, "H = 0.94\n" * 3_500], ids=["characters", "statements"])
def test_a_text_that_is_too_long_is_refused(text):
    with pytest.raises(ValueError, match=r"up to|is over"):
        rows_for(text)


def test_the_text_is_never_run(tmp_path):
    rows_for(f"Gain(Wind) = open({str(tmp_path / 'ran')!r}, 'w').close() = 0.048")
    assert not list(tmp_path.iterdir())


NAMES = "Entropy( Gain(S, H( I( Gini( SplitInfo( Wind Sunny Outlook= Temp missing 熵"
SIGNS = r"<= ) ) ( [ ] { } = = = ≈ + - - * / ^ ² , ; : | log log2 log_ ln \frac \sqrt \text{ \\ $ & % x … →"
PIECES = f"{NAMES} {SIGNS} 0 1 2 0.94 0,5 9/14 0/0 .971 1e9 ٣".split()


@pytest.mark.parametrize("seed", range(10))
def test_no_text_breaks_the_reader(seed):
    draw, lines = random.Random(seed), []
    for _ in range(15):
        lines.append(" ".join(draw.choices(PIECES, k=draw.randint(1, 14))))
        line = draw.choice(HOMEWORK.splitlines())
        cut = draw.randrange(len(line))
        lines.append(line[:cut] + draw.choice(PIECES) + line[cut + draw.randint(0, 3) :])
    verdicts = check(TENNIS, "PlayTennis", working="\n".join(["Gain(Wind) = 0.048", "", "Next:", *lines]))
    assert verdicts.to_frame()["verdict"][0] == "right" and verdicts.to_frame()["line"].between(1, 33).all()
    assert verdicts.to_html() and verdicts.to_latex()


CRITERIA = ["gain", "gain_ratio", "gini", "error", "chi_square", "sd", "variance"]


@pytest.mark.parametrize(("seed", "criterion"), list(enumerate(CRITERIA, start=1)))
def test_our_own_working_reads_back_as_right(seed, criterion):
    df = generated(seed, regression=criterion in ("sd", "variance"), rows=12)
    working = learn(df, "y", criterion=criterion, max_depth=2).working(full=True)
    text = getattr(working, ["to_text", "to_markdown", "to_latex", "to_html"][seed % 4])()
    verdicts = [row["verdict"] for row in rows_for(text, df, "y", criterion=criterion)]
    assert set(verdicts) == {"right"} and len(verdicts) > len(re.findall(r"(?m)^\S.* = .* = [\d.]+$", str(working)))


@pytest.mark.parametrize("options", [{"algorithm": "c4.5"}, {"algorithm": "cart"}, {"algorithm": "mdl"}], ids=str)
def test_other_algorithms_working_is_never_wrong(options):
    df = generated(2, rows=16)
    verdicts = words(str(learn(df, "y", max_depth=2, **options).working(full=True)), df=df, target="y", **options)
    assert set(verdicts) <= {"right", "not checked"} and verdicts.count("right") > len(verdicts) / 2


@pytest.mark.parametrize(
    ("seed", "rows", "options", "heading"),
    [(265, 12, {"criterion": "sd"}, "AND fine = -7.6"), (307, 10, {"algorithm": "cart"}, "missing) AND colour = grey")],
)
def test_our_own_headings_beside_missing_values_are_followed(seed, rows, options, heading):
    df = generated(seed, regression="criterion" in options, rows=rows)
    text = learn(df, "y", max_depth=2, **options).working(full=True).to_markdown()
    assert heading in text and set(words(text, df=df, target="y", **options)) <= {"right", "not checked"}


@pytest.mark.parametrize("criterion", ["gain", "gini"])
@pytest.mark.parametrize("seed", range(4))
def test_a_planted_slip_is_found_at_its_term(criterion, seed):
    """One fraction gets a total that is too large, and the line's figure is worked out from that."""
    df, draw = generated(2 * seed, rows=16), random.Random(seed)
    lines = gain_table(df, "y", criterion=criterion, full=True).to_text().splitlines()
    number = draw.choice([i for i, line in enumerate(lines) if 2 < len(re.findall(r"\(\d+/\d+\)", line)) < 8])
    label, formula = lines[number].rsplit(" = ", 3 if " + " in lines[number] and "log" in lines[number] else 2)[:2]
    slip = draw.choice(list(re.finditer(r"(\d+)/(\d+)", formula)))
    wrong = f"{slip[1]}/{int(slip[2]) + 3}"
    formula = formula[: slip.start()] + wrong + formula[slip.end() :]
    python = formula.replace(")log2", ")*log2").replace("×", "*").replace("²", "**2")
    lines[number] = f"{label} = {formula} = {eval(python, {'log2': math.log2}):.3f}"
    (row,) = [row for row in rows_for("\n".join(lines), df, "y", criterion=criterion) if row["verdict"] != "right"]
    ordinals = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh"]
    term = ordinals[len(re.findall(" [-+] ", formula[: slip.start()]))]
    assert row["line"] == number + 1 and f"in the {term} term, {wrong} should be {slip[0]}" in row["message"]


@needs_shared
def test_real_solutions():
    """Nine figures in ten get their verdict; none is passed over, and none that is right is marked wrong."""
    pairs = []
    for path in sorted(SHARED.glob("workings/**/*.json")):
        about = json.loads(path.read_text(encoding="utf-8"))
        df = pd.DataFrame(**about["rows"]) if about["rows"] else load_dataset(about["table"])
        rows = rows_for(about["working"], df, about["target"])
        for line in {one["line"] for one in about["lines"]}:
            expected = {one["verdict"] for one in about["lines"] if one["line"] == line}
            pairs.append((expected, {word(row) for row in rows if row["line"] == line}))
    assert all(found for _, found in pairs)
    assert not any(expected == {"right"} and found & {"wrong", "carried"} for expected, found in pairs)
    assert sum(expected <= found for expected, found in pairs) >= 0.9 * len(pairs) > 150
