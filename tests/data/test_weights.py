import numpy as np
import pandas as pd
import pytest
import slow
from helpers import (
    generated,
)

from rulestree import learn, learn_rules

ALGORITHMS = ["id3", "c4.5", "cart", "auto"]


@pytest.mark.filterwarnings("ignore:No split")
@pytest.mark.parametrize(
    "options",
    [{"algorithm": name} for name in ALGORITHMS]
    + [{"splitter": "random", "random_state": 1}, {"splitter": "diagonal"}],
)
@pytest.mark.parametrize("seed", range(6))
def test_weights_are_repeated_rows_and_order_is_nothing(options, seed):
    df = generated(seed, regression=seed > 3, rows=60)
    counts = np.random.default_rng(seed).integers(0, 4, len(df))
    repeated = df.loc[df.index.repeat(counts)]
    tree = learn(repeated, "y", **options)
    grouped = repeated.groupby(list(df.columns), dropna=False).size().reset_index(name="n")
    for other in (
        learn(df, "y", weights=counts, **options),
        learn(grouped, "y", weights="n", **options),
        learn(repeated.sample(frac=1, random_state=0), "y", **options),
    ):
        assert other == tree if options.get("algorithm") != "c4.5" else slow.rounded(other) == slow.rounded(tree)
        assert other.to_text() == tree.to_text()


def test_weights_that_are_shares(penguins):
    assert learn(penguins, "species", weights=np.full(344, 1 / 344)) == learn(penguins, "species")
    assert str(learn_rules(penguins, "species", weights=[2] * 344)) == str(
        learn_rules(pd.concat([penguins] * 2), "species")
    )
