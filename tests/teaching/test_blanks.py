import pandas as pd
import pytest

from rulestree import check, gain_table, learn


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
