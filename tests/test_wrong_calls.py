import numpy as np
import pytest
from helpers import pairs

from rulestree import learn


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda df: learn(df[:0], "Play"), ValueError, "no rows"),
        (lambda df: learn(df, "play"), KeyError, "did you mean 'Play'?"),
        (lambda df: learn(df, "Play", max_depth=-1), ValueError, "max_depth"),
        (lambda df: learn(df, "Play", max_depth=1.5), TypeError, "max_depth"),
        (lambda df: learn([[1, 2]], "Play"), TypeError, "DataFrame"),
        (lambda df: learn(df, df["Play"]), TypeError, "name of one column"),
        (lambda df: learn(df, "Play", algorithm="c45"), ValueError, "did you mean 'c4.5'"),
        (lambda df: learn(df, "Play", criterion="sd"), ValueError, "target of numbers"),
        (lambda df: learn(df, "Temp", criterion="gini", task="regression"), ValueError, "disagree"),
        (lambda df: learn(df, "Play", ignore="Tmep"), KeyError, "did you mean 'Temp'"),
        (lambda df: learn(df, "Play", weights=[1]), ValueError, "each of the 14 rows"),
        (lambda df: learn(df, "Play", weights=-df["Temp"]), ValueError, "zero or more"),
        (lambda df: learn(df.rename(columns={"Temp": "Windy"}), "Play"), ValueError, "Two columns are named 'Windy'"),
        (lambda df: learn(df.assign(tags=[["a"]] * 14), "Play"), TypeError, "'tags'"),
        (lambda df: learn(df.assign(Play=None), "Play"), ValueError, "No row has a value"),
        (lambda df: learn(df.assign(Temp=np.inf), "Temp", task="regression"), ValueError, "infinite"),
        (lambda df: learn(pairs(range(3000), map(str, range(3000))), "y"), ValueError, "3,000 classes"),
    ],
)
def test_a_wrong_call_gets_one_clear_error(weather, call, error, message):
    with pytest.raises(error, match=message):
        call(weather)
