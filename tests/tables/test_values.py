"""What the cells of a file mean."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rulestree import RuleSet, learn, read_table


def column(cells, separator=";"):
    return f"x{separator}y\n" + "".join(f"{cell}{separator}a\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["5%", "12.5%", "7.1 %"], [0.05, 0.125, 0.071]),
        (["$(10.00)", "$-", "$1,200.50", "-$3.00"], [-10, 0, 1200.5, -3]),
        (["CHF 5.00", "CHF 1'200.50"], [5, 1200.5]),
        (["5,00 zł", "1 200,50 zł"], [5, 1200.5]),
        (["18.0 mm", "7.5 mm"], [18, 7.5]),
        ([f"{n:05}" for n in (43, 120, 202, 380, 410, 555, 690, 801)], [43, 120, 202, 380, 410, 555, 690, 801]),
        (["007", "010", "007", "123"] * 3, ["007", "010", "007", "123"] * 3),
        (["1st", "2nd", "3rd"], ["1st", "2nd", "3rd"]),
        (["15-Jan-51", "15-Jan-29"], [pd.Timestamp("1951-01-15"), pd.Timestamp("2029-01-15")]),
        (["15/03/55", "01/02/30"], [pd.Timestamp("1955-03-15"), pd.Timestamp("1930-02-01")]),
        (["8:00", "09:30:15", "2:30 PM"], [datetime.time(8), datetime.time(9, 30, 15), datetime.time(14, 30)]),
    ],
)
def test_cells(read, cells, values):
    assert read(column(cells))["x"].tolist() == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (column(["$100", "¥100", "€100"]), "different units"),
        (column(["18.0 mm", "2.5 cm"]), "different units"),
        (column(["1.200", "950"], "\t"), r"'1.200' \(line 2\).*decimal="),
        (column(["1,200", "950"]), r"'1,200' \(line 2\).*decimal="),
    ],
)
def test_doubtful_numbers(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_categorical_columns_are_as_written(read):
    assert read(column(["1.1", "1.10"]), categorical="x")["x"].tolist() == ["1.1", "1.10"]


def test_a_workbooks_typed_cells_stay_typed(tmp_path, read):
    book = openpyxl.Workbook()
    for row in [["x", "note", "share"], [1.234, "1,5", 0.05], [2.125, "2,5", 0.125]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    df = read_table(tmp_path / "a.xlsx")
    assert df.to_dict("list") == {"x": [1.234, 2.125], "note": [1.5, 2.5], "share": [0.05, 0.125]}
    assert read("share,y\n5%,a\n12.5%,b\n")["share"].equals(df["share"])


def test_a_model_that_learned_percentages_as_whole_numbers_is_not_misled(read):
    with pytest.raises(ValueError, match="5%.*plain numbers"):
        read(column(["5%", "20%"]), like=learn(pd.DataFrame({"x": [5, 20], "y": ["a", "b"]}), "y"))


@pytest.mark.parametrize("seed", range(4))
def test_a_long_file_is_read_as_pandas_wrote_it(read, seed):
    random = np.random.default_rng(seed)
    df = pd.DataFrame(
        {
            "x": random.normal(size=900).round(4),
            "n": random.integers(10**6, size=900),
            "gaps": np.where(random.random(900) < 0.1, np.nan, random.random(900).round(5)),
            "word": random.choice(["a b", "c;d", "e,f"], 900),
        }
    )
    separator, decimal = [(",", "."), (";", ","), ("\t", "."), ("|", ".")][seed]
    text = df.to_csv(index=False, sep=separator, decimal=decimal)
    pd.testing.assert_frame_equal(read(text), df)
    with pytest.raises(ValueError, match=r"'oops' \(line 902\)"):
        read(text + separator.join(["oops", "1", "", "a b"]) + "\n")


def test_a_bare_na_among_quoted_text_is_missing(read):
    df = read('"","land","y"\n"1","NA","a, NA, b"\n"2",NA,"b"\n"3","DE",NA\n')
    assert df.fillna("-").to_numpy().tolist() == [["NA", "a, NA, b"], ["-", "b"], ["DE", "-"]]


def test_a_large_table_has_pandas_words_for_missing_but_may_have_the_class_none(read):
    df = read("alley,veneer,disorder\n" + "NA,None,None\nPave,Stone,Insomnia\n" * 30)
    assert df.isna().sum().tolist() == [30, 30, 0]


@pytest.mark.parametrize(
    "cells",
    [
        [f"Family{i % 30}" for i in range(98)] + ["DeWitt", "Dewitt"],
        [f"{i} High St" for i in range(12)] + ["1 High  St"],
        ["Corolla"] * 20 + ["Civic"] * 20 + ["corolla"],
        ["4", "6", "8", "3", "5"] * 12 + ["rotary"],
        [str(n) for n in range(8)] * 3 + ["8+"] * 2,
    ],
)
def test_a_stray_cell_that_does_no_harm_is_read(read, cells):
    assert read(column(cells))["x"].tolist() == cells


def test_thousands_in_a_file_of_commas(read):
    assert read('x,y\n"15,000",a\n950,b\n')["x"].tolist() == [15_000, 950]


def test_one_word_among_few_numbers_is_a_typo_in_a_classroom_table(read):
    with pytest.raises(ValueError, match=r"'O' \(line 51\)"):
        read(column(["1"] * 25 + ["0"] * 24 + ["O"]))
    assert read(column(["1"] * 25 + ["0"] * 25 + ["O"]))["x"].nunique() == 3


def test_a_superscript_is_no_digit(read):
    assert read(column(["10²", "10³"]))["x"].tolist() == ["10²", "10³"]


def test_typed_rules_that_took_percentages_for_whole_numbers_are_not_misled(read):
    with pytest.raises(ValueError, match="cuts it at 14"):
        read(column(["5%", "20%"]), like=RuleSet.from_source("IF x > 14 THEN y = a\nELSE y = b"))


def test_a_point_far_below_whole_numbers_is_decimal_only_where_the_file_shows_it(read):
    cells = [*range(600), "1.200"]
    with pytest.raises(ValueError, match=r"'1.200' \(line 602\)"):
        read(column(cells))
    assert read("x;y\n" + "".join(f"{cell};0.5\n" for cell in cells))["x"].iloc[-1] == 1.2
