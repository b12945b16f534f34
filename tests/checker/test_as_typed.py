"""Answers in the forms, layouts and conventions that students use."""

import io
import math
import re

import pandas as pd
import pytest
from helpers import generated

from rulestree import check, gain_table, learn, load_dataset
from rulestree.textbook import entropy, gini


@pytest.fixture
def tennis():
    return load_dataset("play_tennis").iloc[:, 1:].set_axis(["Outlook", "Temp", "Humidity", "Wind", "Play"], axis=1)


def column(verdicts, name):
    return verdicts.to_frame()[name].tolist()


@pytest.mark.parametrize(
    "typed", ["0.94 bits", "≈0.94", "~ .940", "94.0%", "0.410 + 0.530 = 0.940", "H(S) ≈ 0,94", "9.4e-1"]
)
def test_figures(typed):
    assert column(check(counts=[9, 5], entropy=typed), "verdict") == ["right"]


def test_a_cell_that_cannot_be_read_does_not_stop_the_rest(tennis):
    table = pd.DataFrame({"Attribute": ["Outlook", "Wind", "Colour", "Temp"], "Gain": ["0.247", "lots", "0.1", "1/0"]})
    verdicts = check(tennis, "Play", table=table, best="outlook")
    assert sorted(column(verdicts, "verdict")) == ["right"] * 2 + ["unreadable"] * 3 and not verdicts.ok


@pytest.mark.parametrize(
    ("header", "rows", "figures"),
    [
        (["Attribute", "Gain(S,A)"], [["Outlook", 0.247], ["Wind", 0.048]], 2),
        (
            ["Attribute", "Info(D)", "Info_A(D)", "Gain(A)", "SplitInfo_A(D)", "GainRatio(A)"],
            [["Outlook", 0.94, 0.694, 0.247, 1.577, 0.156]],
            5,
        ),
        (["Attribute", "H(S|A)", "IG", "ΔGini", "Gini_A(D)"], [["Outlook", 0.694, 0.247, 0.116, 0.343]], 4),
        (["Outlook", "p", "n", "I(p,n)"], [["Sunny", 2, 3, 0.971], ["Overcast", 4, 0, 0], ["Rain", 3, 2, 0.971]], 9),
        (
            ["Attribute", "Value", "pi", "ni", "I(pi,ni)", "E(A)"],
            [["Wind", "Weak", 6, 2, 0.811, 0.892], [None, "Strong", 3, 3, 1, None]],
            7,
        ),
        (
            ["Wind", "Yes", "No", "Entropy"],
            [["weak", 6, 2, 0.811], ["strong", 3, 3, 1], ["Total", 9, 5, 0.94], ["Gain", None, None, 0.048]],
            10,
        ),
        (
            ["Wind", "#Yes", "n", "Gini"],
            [
                ["Weak", 6, 8, 0.375],
                ["Strong", 3, 6, 0.5],
                ["Humidity", "#Yes", "n", "Gini"],
                ["High", 3, 7, 0.49],
                ["Normal", 6, 7, 0.245],
            ],
            12,
        ),
        (
            ["Wind", "|Sv|/|S|", "Entropy(Sv)", "Weighted entropy"],
            [["Weak", "8/14", 0.811, 0.464], ["Strong", "6/14", 1, 0.429]],
            6,
        ),
        (["Wind", "Weight × Entropy", "Remainder"], [["Weak", 0.464, 0.892], ["Strong", 0.429, 0.892]], 4),
        (["Attribute", "Gini", "Gain"], [["Outlook", 0.343, 0.116], ["Wind", 0.429, 0.031]], 4),
    ],
)
def test_layouts(tennis, header, rows, figures):
    assert column(check(tennis, "Play", table=pd.DataFrame(rows, columns=header)), "verdict") == ["right"] * figures


def test_the_counts_say_which_class_p_is(tennis):
    renamed = tennis.replace({"Play": {"Yes": "out", "No": "in"}})
    table = pd.DataFrame([["Weak", 6, 2], ["Strong", 3, 3]], columns=["Wind", "p", "n"])
    assert check(renamed, "Play", table=table).marks == (4, 4)


@pytest.mark.parametrize("header", [["Threshold", "Gain"], ["x", "Gain"], ["Column", "Gain"]])
def test_a_row_for_each_threshold(header):
    df = pd.DataFrame({"x": [1, 2, 3, 4], "y": list("aabb")})
    cuts = [f"x <= {cut}" if header[0] == "Column" else cut for cut in (1.5, 2.5, 3.5)]
    table = pd.DataFrame(zip(cuts, [0.311, 1, 0.9]), columns=header)
    assert column(check(df, "y", table=table), "verdict") == ["right", "right", "wrong"]


def test_branches_of_flags():
    df = pd.DataFrame({"bit": [0, 0, 1, 1, 1], "flag": [True, True, True, False, False], "y": list("aabba")})
    figures = {"bit": {1: 0.918, "0": 0}, "flag": {"T": 0.918, "f": 1}}
    verdicts = check(
        df, "y", branch_entropy=figures, branch_gini={"flag": {"yes": 0.444}}, weighted_term={"bit": {1: 0.551}}
    )
    assert column(verdicts, "verdict") == ["right"] * 6


def test_gain_is_the_criterions(tennis):
    assert check(tennis, "Play", criterion="gini", gain={"Outlook": 0.116}, remainder={"Outlook": 0.343}).ok
    assert not check(tennis, "Play", criterion="gini", gain={"Outlook": 0.247}).ok
    assert check(tennis, "Play", gain={"Outlook": 0.247}, gini={"Outlook": 0.343}).ok


def test_follow_through_from_counts_to_the_choice(tennis):
    weak, weight = entropy([5, 3]), 9 / 14
    remainder = weight * weak + 6 / 14
    rows = [["Wind", "Weak", 5, 3, "9/14", f"{weak:.3f}", f"{remainder:.3f}", f"{0.940 - remainder:.3f}"]]
    table = pd.DataFrame(rows, columns=["Column", "Branch", "Yes", "No", "Weight", "Entropy", "Remainder", "Gain"])
    verdicts = check(tennis, "Play", table=table)
    assert column(verdicts, "cause") == ["miscount", "miscount", "miscount", "carried", "carried", "carried"]
    assert verdicts.score == 0.5


def test_one_answer_has_one_convention(tennis):
    mixed = check(tennis, "Play", gini={"Outlook": 0.343, "Humidity": 0.633, "Wind": 0.031})
    assert column(mixed, "cause") == [None, "mixed_conventions", "mixed_conventions"]
    squares = check(tennis, "Play", gini={"Outlook": 0.657, "Humidity": 0.633})
    assert squares.ok and column(squares, "message")[0].startswith("Weighted Gini(Outlook): it is 0.343")


COUNTS = [[7, 2, 1], [1, 5, 3], [0, 0, 4]]
NODE, SIZES = [8, 7, 8], [10, 9, 4]


def terms(counts, total):
    return [-count / total * math.log2(count / total) for count in counts if count]


def gain_from(entropies):
    return entropy(NODE) - sum(size / 23 * one for size, one in zip(SIZES, entropies))


@pytest.mark.parametrize(
    ("cause", "figure", "value"),
    [
        ("wrong_total", "branch", sum(terms(COUNTS[0], 23))),
        ("wrong_total", "gain", gain_from([sum(terms(one, 23)) for one in COUNTS])),
        ("share_as_entropy", "branch", 0.7),
        ("other_base", "branch", entropy(COUNTS[0], 3)),
        ("other_base", "entropy", entropy(NODE, 3)),
        ("pure_as_one", "gain", gain_from([entropy(COUNTS[0]), entropy(COUNTS[1]), 1])),
        ("dropped_term", "branch", sum(terms(COUNTS[0], 10)[:2])),
        ("dropped_term", "remainder", 10 / 23 * entropy(COUNTS[0])),
        ("unweighted_sum", "remainder", sum(map(entropy, COUNTS))),
        ("miscount", "entropy", entropy([10, 7, 6])),
        ("sum_of_squares", "gini", 1 - gini(NODE)),
    ],
)
def test_slips(cause, figure, value):
    text = f"{value:.4f}"
    given = {
        "branch": {"branch_entropy": {"A": {1: text}}},
        "gain": {"gain": {"A": text}},
        "remainder": {"remainder": {"A": text}},
    }
    assert column(check(counts={"A": COUNTS}, **given.get(figure, {figure: text})), "cause") == [cause]


def test_impossible_figures_and_no_false_blame():
    assert "at most log2(3) = 1.585" in str(check(counts=NODE, entropy=1.9))
    assert "impossible: a gain is never negative" in str(check(counts=COUNTS, gain={"Split": -0.2}))
    assert column(check(counts=[10, 10], gini="0.050"), "cause") == ["unknown"]


def test_supplied_logarithms_and_a_tolerance():
    assert not check(counts=[3, 2], entropy=0.94).ok
    assert check(counts=[3, 2], entropy=0.94, logs={3: 1.6, 5: 2.3}).ok  # 0.6 × 0.7 + 0.4 × 1.3
    assert check(counts=[3, 2], entropy=0.94, tolerance=0.05).ok
    assert not check(counts=[3, 2], entropy=0.97, tolerance=0.0005).ok


@pytest.mark.parametrize(
    "text",
    [
        "Outlook\n  Overcast -> Yes\n  Rain\n    Wind?\n      Strong: No\n      Weak: Yes\n"
        "  Sunny -> Humidity\n    High => No\n    Normal => Yes",
        "outlook = sunny\n|   humidity = high: no (3.0)\n|   humidity = normal: yes (2.0)\n"
        "outlook = overcast: yes (4.0)\n"
        "outlook = rain\n|   wind = strong: no (2.0)\n|   wind = weak: yes (3.0)",
        "- Outlook = Overcast\n\t- Yes\n- Outlook = Rain\n\t- Wind = Weak → Play = Yes\n\t- Wind = Strong → Play = No\n"
        "- Outlook = Sunny\n\t- Humidity = High → No\n\t- Humidity = Normal → Yes",
    ],
)
def test_a_tree_as_text(tennis, text):
    assert check(tennis, "Play", tree=text).marks == (8, 8)
    assert check(tennis, "Play", tree=re.sub("(?i)(weak.*)yes", r"\1no", text)).marks == (7, 8)


@pytest.mark.filterwarnings("ignore:Set aside")
@pytest.mark.parametrize("name", ["weather", "restaurant", "watermelon", "loan_default", "fish", "vegetation"])
def test_our_own_outline_and_rules_are_right(name):
    df = load_dataset(name)
    target = df.attrs["target"]
    tree = learn(df, target)
    assert check(df, target, tree=tree.to_text(), rules=tree.rules()).ok


def test_scikit_learns_text():
    df = pd.DataFrame({"x": [1, 2, 3, 4], "y": list("aabb")})
    assert check(df, "y", tree="|--- x <= 2.50\n|   |--- class: a\n|--- x >  2.50\n|   |--- class: b\n").marks == (3, 3)


def test_rules_are_judged_by_their_rows(weather):
    text = """
    IF Humidity = Normal AND Outlook = Rainy THEN Play = yes  # Ties with Temp.
    IF Outlook = Sunny AND Windy = t THEN Play = yes
    IF Windy = f THEN Play = yes
    """
    verdicts = check(weather, "Play", rules=text)
    assert column(verdicts, "verdict") == ["right", "wrong", "wrong", "wrong"]
    assert "its rows are 2 no" in str(verdicts) and "none covers" in str(verdicts)


def test_blanks_are_counted(weather):
    sheet = gain_table(weather, "Play", blank=True).to_frame()
    sheet.loc[0, "Entropy"] = "0.940"
    verdicts = check(weather, "Play", table=sheet)
    assert verdicts.blank == 2 + 9 * 4 + 4 * 2 and verdicts.score == 1 / 47


def test_one_split_needs_no_name():
    assert check(counts=[[6, 2], [3, 3]], gain=0.048, branch_entropy=[0.811, 1], gini=0.459).marks == (4, 4)
    assert check(counts={"Weak": [6, 2], "Strong": [3, 3]}, branch_gini={"weak": 0.375}).marks == (1, 1)
    assert check(pd.DataFrame({"A": list("TF"), "C1": [6, 3], "C2": [2, 3]}), counts=["C1", "C2"], gain={"A": 0.048}).ok
    assert "50 C1, 25 C2" in str(gain_table(counts=[0.5, 0.25, 0.25]))


@pytest.mark.parametrize(("figure", "measure"), [(0.375, "branch_gini"), (0.429, "gini")])
def test_a_lone_gini_is_the_branchs_or_the_splits(tennis, figure, measure):
    table = pd.DataFrame([["Wind", "Weak", figure], [None, "Strong", None]], columns=["Column", "Branch", "Gini"])
    assert check(tennis, "Play", table=table).to_frame()[["measure", "verdict"]].values.tolist() == [[measure, "right"]]


def test_rules_as_books_write_them(tennis):
    text = """
    R1: (Outlook = Sunny) ∧ (Humidity = High) → No
    if Outlook = Rain and Wind = Strong then No
    ELSE Yes
    """
    assert check(tennis, "Play", rules=text).marks == (3, 3)


def test_several_groupings_of_one_column():
    # Tan, Steinbach and Kumar, Introduction to Data Mining: the two-way splits of Car Type.
    counts = {"Car": {"Family": [1, 3], "Sports": [8, 0], "Luxury": [1, 7]}}
    rows = [
        ["{Sports, Luxury}", 0.492, 0.469],
        ["{Family}", 0.375, None],
        ["{sports}", 0, None],
        ["{Luxury,Family}", 0.278, 0.167],
    ]
    assert check(counts=counts, table=pd.DataFrame(rows, columns=["Car", "Gini", "Weighted Gini"])).marks[0] == 6
    assert check(counts=counts, gini={"Car": {"{Sports}": 0.167, "{Family}": 0.167}}).marks == (1, 2)


@pytest.mark.parametrize("algorithm", ["cart", "c4.5", "auto"])
@pytest.mark.parametrize("seed", [1, 2, 11])
def test_any_trees_outline_is_read_back(algorithm, seed):
    df = generated(seed, rows=70)
    assert check(df, "y", algorithm=algorithm, tree=learn(df, "y", algorithm=algorithm).to_text()).ok


def test_other_names_for_the_gain(tennis):
    assert check(tennis, "Play", mutual_information={"Wind": 0.048}, information_gain={"Outlook": 0.247}).ok
    assert check(tennis, "Play", criterion="gini", information_gain={"Outlook": 0.247}).ok
    assert check(counts=[[6, 2], [3, 3]], mutual_information=0.048).ok


@pytest.mark.parametrize(
    ("header", "rows", "measure"),
    [
        (["X", "I(X;Y)"], [["Wind", 0.048]], "gain"),
        (["X", "I(X,Y)"], [["Wind", 0.048]], "gain"),
        (["X", "x", "H(Y|X=x)"], [["Wind", "Weak", 0.811], ["Wind", "Strong", 1]], "branch_entropy"),
        (["Wind", "H(Play | Wind = v)"], [["Weak", 0.811], ["Strong", 1]], "branch_entropy"),
        (["Attribute", "H(A)"], [["Wind", 0.985]], "split_info"),
        (["Attribute", "I(S,A)"], [["Wind", 0.892]], "remainder"),
    ],
)
def test_headings_from_information_theory(tennis, header, rows, measure):
    verdicts = check(tennis, "Play", table=pd.DataFrame(rows, columns=header))
    assert set(zip(column(verdicts, "measure"), column(verdicts, "verdict"))) == {(measure, "right")}


def test_a_heading_with_several_meanings_has_one_for_its_whole_column(tennis):
    table = pd.DataFrame([["Outlook", 1.577], ["Temp", 1.557], ["Wind", 0.892]], columns=["Attribute", "H(A)"])
    verdicts = check(tennis, "Play", table=table)
    assert column(verdicts, "verdict") == ["right", "right", "wrong"] and "Split info(Wind)" in str(verdicts)


@pytest.mark.parametrize(
    "header",
    [
        ["Level", "Count", "Yes", "No", "Entropy"],
        ["Valor", "Total", "Sim", "Não", "Desordem"],
        ["取值", "样本数", "正例", "反例", "熵"],
    ],
)
def test_rows_that_name_branches_under_any_headings(tennis, header):
    rows = [["Sunny", 5, 2, 3, 0.971], ["Overcast", 4, 4, 0, 0], ["Rain", 5, 3, 2, 0.971], ["Weak", 8, 6, 2, 0.918]]
    frame = check(tennis, "Play", table=pd.DataFrame(rows, columns=header)).to_frame()
    assert frame["verdict"].tolist() == ["right"] * 15 + ["wrong"]
    assert frame.iloc[-1][["measure", "column", "branch"]].tolist() == ["branch_entropy", "Wind", "Weak"]


@pytest.mark.parametrize("values", [[0, 0, 1, 1, 1], [0, 0, 2, 2, 2], list("nnyyy")])
def test_a_branch_named_with_its_column(values):
    df = pd.DataFrame({"chest_pain": values, "y": list("aabba")})
    branches = {f"chest_pain={values[0]}": 0, f"Chest_Pain = {values[-1]}": 0.918}
    assert check(df, "y", branch_entropy={"chest_pain": branches}).marks == (2, 2)
    table = pd.DataFrame([["chest_pain", *pair] for pair in branches.items()], columns=["Column", "Branch", "Entropy"])
    assert check(df, "y", table=table).marks == (2, 2)


MARKDOWN = "My answers:\n\n| Attribute | H(S|A) | **Gain** |\n|:--|--:|--:|\n| Wind | $0.892$ | **0.048** |\n"


@pytest.mark.parametrize("text", [MARKDOWN, "Wind | Weight | Entropy\n--- | --- | ---\nWeak | $\\frac{8}{14}$ | 0.811"])
def test_a_markdown_table_as_text_or_as_a_file(tennis, tmp_path, text):
    (tmp_path / "mine.md").write_text(text, encoding="utf-8")
    for table in (text, io.StringIO(text), tmp_path / "mine.md"):
        assert check(tennis, "Play", table=table).marks == (2, 2)


def test_shares_that_were_cut_off_are_rounding():
    assert column(check(counts=[4, 2], entropy=0.9234), "verdict") == ["rounding"]  # -0.66 log 0.66 - 0.33 log 0.33


@pytest.mark.parametrize(
    ("cause", "figures"),
    [
        ("decimal_point", {"gain": {"Wind": 0.48}}),
        ("decimal_point", {"entropy": "0.094"}),
        ("entropy_as_one", {"gain": {"Wind": 0.108}}),
        ("dropped_term", {"remainder": {"Wind": 0.46}}),
    ],
)
def test_more_slips(tennis, cause, figures):
    assert column(check(tennis, "Play", **figures), "cause") == [cause]


def test_the_entropy_of_the_rows_where_a_column_is_known(tennis):
    # Quinlan, C4.5, chapter 3: with one outlook unknown, the other 13 rows hold 8 and 5.
    tennis.loc[11, "Outlook"] = None
    assert column(check(tennis, "Play", algorithm="c4.5", entropy=0.961), "verdict") == ["right"]
    assert check(tennis, "Play", algorithm="c4.5", entropy=0.940, gain={"Outlook": 0.199}).ok
    assert re.search(r"\(all known\) +8 +5 +13/14 +0.961", str(gain_table(tennis, "Play", algorithm="c4.5")))


def test_a_leaf_where_nothing_gains_is_accepted():
    xor = pd.DataFrame({"a": list("fftt"), "b": list("ftft"), "y": list("nyyn")})
    verdicts = check(xor, "y", tree={"y": "y"})
    assert verdicts.ok and "some courses stop" in str(verdicts)
    assert learn(xor, "y", min_gain=1e-9).n_leaves == 1 and learn(xor, "y", min_gain=0).n_leaves == 4
    assert not check(xor.assign(y=list("nnyy")), "y", tree={"y": "y"}).ok


def test_a_gain_ratio_among_more_classes_than_branches():
    assert column(check(counts=[[1, 0, 2, 1, 3], [2, 2, 0, 1, 1]], gain_ratio=0.777), "cause") == ["unknown"]


def test_a_gain_ratio_of_a_table_with_four_classes():
    df = pd.DataFrame({"x": list("aabbabab"), "y": list("pqrspqrr")})
    assert column(check(df, "y", gain_ratio={"x": 0.777}), "verdict") == ["wrong"]


def test_leaves_are_judged_by_the_costs(weather):
    # Sunny has 3 yes and 2 no. At 5 for a missed no, answering yes costs 10 and answering no costs 3.
    cheap, common = ({"Outlook": {"Overcast": "yes", "Rainy": "no", "Sunny": sunny}} for sunny in ("no", "yes"))
    assert check(weather, "Play", tree=cheap, max_depth=1, costs={"no": 5}).ok
    assert check(weather, "Play", errors=5, max_depth=1, costs={"no": 5}).ok
    assert "3 yes, 2 no, so no costs least" in str(check(weather, "Play", tree=common, max_depth=1, costs={"no": 5}))
    assert all(check(weather, "Play", tree=tree, max_depth=1, costs={"no": 1.5}).ok for tree in (cheap, common))
    rules = "IF Outlook = Sunny THEN Play = yes"
    assert "no costs least" in str(check(weather, "Play", rules=rules, max_depth=1, costs={"no": 5}))


@pytest.mark.parametrize(
    ("split", "gini"), [("Outlook {Overcast}", 0.357), ("Outlook in {Rainy, Sunny}", 0.357), ("Temp ≤ 39.1", 0.321)]
)
def test_a_row_named_by_its_split(weather, split, gini):
    assert check(weather, "Play", table=pd.DataFrame([[split, gini]], columns=["Column", "Weighted Gini"])).ok
