"""What the cells of a file mean."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rulestree import learn, read_table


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
    with pytest.raises(ValueError, match="% signs"):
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
