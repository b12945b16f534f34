"""Each tuned constant earns its place: without it, some kind of table gets more errors or more leaves."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

from rulestree import learn
from rulestree.learners import tuning

pytestmark = pytest.mark.filterwarnings("ignore::rulestree.RulesTreeWarning")


def drawn(chance, random):
    return np.where(random.random(len(chance)) < chance, "yes", "no")


def families(x, random):
    """Relatives share a code and a class, and the code says nothing about other families."""
    x["code"] = [f"{code:X}" for code in np.arange(len(x)) // 4 * 7919]
    return x["code"].map({code: random.choice(["yes", "no"]) for code in x["code"].unique()})


def differ(x):
    """Neither of these two columns says anything by itself."""
    x[["a", "b", "c", "d"]] = np.arange(len(x))[:, None] >> np.arange(4) & 1
    return x["a"] != x["b"]


TARGETS = {
    "slope": lambda x, random: drawn(0.15 + 0.35 * (x["a"] + x["b"]), random),
    "rare class": lambda x, random: drawn(0.02 + 0.4 * x["a"] * x["b"], random),
    "slant": lambda x, random: drawn(x.sum(axis=1) > 2, random),
    "noise": lambda x, random: drawn(0 * x["a"] + 0.5, random),
    "families": families,
    "xor": lambda x, random: drawn(0.1 + 0.8 * differ(x), random),
    "numeric xor": lambda x, random: differ(x) + random.normal(0, 0.1, len(x)),
    "numeric noise": lambda x, random: random.normal(size=len(x)),
    "numeric slope": lambda x, random: x["a"] + x["b"] + random.normal(0, 0.3, len(x)),
    "skewed noise": lambda x, random: random.lognormal(0, 1.5, len(x)),
    "skewed slope": lambda x, random: (1 + 4 * x["a"]) * random.lognormal(0, 0.7, len(x)),
}


def table(kind, rows, seed):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.random((rows, 4)), columns=list("abcd"))
    y = TARGETS[kind](x, random)
    return x.assign(y=y)


def leaves(kind, rows):
    return sum(learn(table(kind, rows, seed), "y").n_leaves for seed in range(12))


def errors(kind, rows):
    new = table(kind, 2000, 99)
    return sum(1 - learn(table(kind, rows, seed), "y").score(new) for seed in range(12))


REMOVALS = [
    ("CHOICE_SHARE", 1, errors, "slope", 200),
    ("RARE_ROWS", 0, leaves, "families", 400),
    ("MOST_RARE", np.inf, leaves, "families", 400),
    ("LOOKAHEAD_LEVELS", 0, errors, "xor", 800),
    ("REGRESSION_LOOKAHEAD_LEVELS", 0, errors, "numeric xor", 160),
    ("MANY_ROWS", 0, errors, "slant", 300),
    ("CHANCE_BITS", 0, leaves, "noise", 100),
    ("REGRESSION_CHANCE_BITS", 0, leaves, "numeric noise", 200),
    ("ERROR_BITS", 0, errors, "slant", 300),
    ("SPLIT_BITS", 0, leaves, "slope", 200),
    ("SMALL_TABLE", np.inf, errors, "slant", 1000),
    ("ERRORS_PER_ROW", np.inf, leaves, "rare class", 2000),
    ("SMALL_BRANCH", 0, leaves, "rare class", 2000),
    ("SPREAD", 0, leaves, "skewed noise", 1000),
    ("SMALL_SHARE", 0, errors, "skewed slope", 1000),
    ("SURCHARGE_KEPT", 0, leaves, "numeric slope", 300),
    ("FEW_CELLS", np.inf, leaves, "numeric slope", 3000),
]


@pytest.mark.parametrize(("name", "off", "count", "kind", "rows"), REMOVALS, ids=[one[0] for one in REMOVALS])
def test_a_tree_is_worse_without_the_constant(name, off, count, kind, rows, monkeypatch):
    with_it = count(kind, rows)
    monkeypatch.setattr(tuning, name, off)
    assert count(kind, rows) > with_it


def test_every_constant_is_tried():
    """Here, or with the lists' and the scorecards'."""
    others = re.findall(r'"([A-Z_]+)"', (ROOT / "tests/learners/test_tuning.py").read_text("utf-8"))
    assert {name for name in vars(tuning) if name.isupper()} == {*others, *(one[0] for one in REMOVALS)}
