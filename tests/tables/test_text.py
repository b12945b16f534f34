"""Text in a DataFrame: the numbers and dates that it spells, and stray spellings."""

import pandas as pd
import pytest
from helpers import pairs

from rulestree import RuleSet, RulesTreeWarning, learn, load, read_table

LABELS = "aaabbbm"
CUT = {"x": {"<=3500": "a", ">3500": "b", None: "m"}}


def numbers(form, mark):
    return [form.format(n) for n in range(1000, 7000, 1000)] + [mark]


@pytest.mark.parametrize("dtype", [object, "string", "string[pyarrow]"])
@pytest.mark.parametrize("mark", [" ", "", "?", "N/A", "-", "unknown", None])
@pytest.mark.parametrize("form", ["{}", "{:,}", "${:,.2f}", " {} ", "{} kg"])
def test_numbers_but_for_a_mark(form, mark, dtype):
    df = pairs(numbers(form, mark), LABELS, dtype)
    before, tree = df.copy(), learn(df, "y")
    assert tree == CUT and tree.score(df) == 1 and df.equals(before)
    assert [tree.predict({"x": x}) for x in (form.format(3400), form.format(12_000), 3600, mark)] == list("abbm")


def test_what_keeps_text_as_it_is():
    df = pairs(numbers("{}", "?"), LABELS)
    each = {"x": dict(zip(df["x"], LABELS))}
    assert learn(df, "y", categorical="x") == learn(df.astype({"x": "category"}), "y") == each
    assert list(learn(pairs([str(n) for n in range(7)], LABELS), "y")["x"]) == list("0123456")
    for labels in (
        ["0", "1", "2", "3+"],
        ["1st", "2nd", "4th"],
        ["5A", "5B"],
        ["4-star", "5-star"],
        ["2/5", "3/5"],
        ["50-", "55-", "60-"],
        ["007", "010", "?"],
    ):
        keys = set(learn(pairs(labels * 2, "abcd"[: len(labels)] * 2), "y")["x"])
        assert keys == {None if label == "?" else label for label in labels}


def test_a_saved_model_keeps_its_decimal_mark_and_its_order_of_dates(tmp_path):
    for cells, low, high in [
        (["0,5", "2,25"], "1,250", "1,500"),
        (["13/01/2024", "13/03/2024"], "03/02/2024", "02/03/2024"),
    ]:
        learn(pairs(cells, "ab"), "y").save(tmp_path / "m.json")
        assert [load(tmp_path / "m.json").predict({"x": x}) for x in (low, high)] == ["a", "b"]


def test_a_model_of_plain_numbers_takes_marks_and_refuses_units():
    tree = learn(pairs([5, 20_000, None], "abm"), "y")
    assert tree.predict(pairs(["12,000", "$7", " "], "...")).tolist() == list("bam")
    for text in ("5%", "12 kg", "warm"):
        with pytest.raises(ValueError, match=f"'x'.*{text}"):
            tree.predict({"x": text})


def test_a_stray_word_among_numbers_is_named():
    with pytest.warns(RulesTreeWarning, match=r"taken as text.*'oops' \(row 6\)"):
        learn(pairs(numbers("{}.5", "oops"), LABELS), "y")


def test_amounts_as_a_target():
    df = pd.DataFrame({"x": [1] * 15 + [2] * 15, "y": [1000 + 100 * n for n in range(30)]})
    written = df.assign(y=df["y"].map("${:,}".format))
    with pytest.warns(RulesTreeWarning, match="taken as regression"):
        tree = learn(written, "y")
    assert tree == {"x": {"<=1.5": 1700, ">1.5": 3200}} and tree.score(written) == tree.score(df)


def test_a_stray_spelling_joins_the_usual_one():
    df = pairs(["Sunny"] * 3 + ["sunny", "Sunny ", "Light rain", "Light  rain"], "aaaaabb")
    with pytest.warns(RulesTreeWarning, match="'sunny' as 'Sunny'.*categorical="):
        tree = learn(df, "y")
    assert tree == {"x": {"Sunny": "a", "Light rain": "b"}} and tree.score(df) == 1
    assert len(learn(df, "y", categorical="x")["x"]) == 5


def test_short_codes_keep_their_case():
    assert learn(pairs(["AA"] * 9 + ["Aa"] * 5 + ["aa"], "p" * 14 + "q"), "y")["x"] == {"AA": "p", "Aa": "p", "aa": "q"}


def test_padded_classes_stay_comparable_with_their_table():
    df = pairs([" State", " Private", " ?"] * 2, [" low", " high", " low"] * 2)
    tree = learn(df, "y")
    assert tree == {"x": {"Private": " high", "State": " low", None: " low"}}
    assert tree.predict(df).tolist() == RuleSet.from_source(tree.to_source()).predict(df).tolist() == df["y"].tolist()


def test_another_case_is_new_in_a_frame_and_a_file_and_after_loading(tmp_path):
    tree = learn(pairs(["High"] * 3 + ["Low"] * 5, "rrraaaaa"), "y")
    tree.save(tmp_path / "m.json")
    for model in (tree, load(tmp_path / "m.json")):
        for rows in (pd.DataFrame({"x": ["high", "High"]}), read_table("x,n\nhigh,1\nHigh,2\n", like=model)):
            with pytest.warns(RulesTreeWarning, match="'high'"):
                assert model.predict(rows).tolist() == ["a", "r"]


def test_rules_that_name_the_marks_still_read():
    df = pairs(numbers("{}", "?"), LABELS)
    rules = RuleSet.from_source("IF x in {1000, 2000, 3000} THEN y = a\nIF x = ? THEN y = m\nELSE y = b", df)
    assert rules.score(df) == 1


@pytest.mark.parametrize("odd", [" ", "?", None, "-3.5", "1.2500", "1,250.5", "N/A", "007.5", "1e3"])
def test_many_decimals_give_the_tree_of_their_numbers(odd):
    cells = [*" " * 10, *(f"{n * 7 % 60}.25" for n in range(60)), odd]
    values = pd.to_numeric(pd.Series(cells).str.replace(",", ""), errors="coerce")
    labels = ["m" if pd.isna(value) else "ab"[value > 30] for value in values]
    tree = learn(pairs(cells, labels), "y")
    assert tree == learn(pairs(values, labels), "y") and tree.predict(pairs(cells, labels)).tolist() == labels


def test_many_bare_decimals_are_not_taken_for_shares():
    tree = learn(pairs(["5%", "20%"], "ab"), "y")
    with pytest.raises(ValueError, match="bare number"):
        tree.predict(pd.DataFrame({"x": [f"{n}.5" for n in range(30)]}))
