"""The four workloads of the speed benchmarks: 20 columns, a hidden tree that gives the class, and 10% label noise.

`workloads()` takes them from ../shared if that is present. Otherwise it gives seeded tables of the same four shapes.
"""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

SHARED = Path(__file__).resolve().parents[2] / "shared"
COLUMNS = 20
LEAF_SHARE = 0.03  # The hidden tree's leaves each cover no more of the table than this.
INHERITED = 0.3  # How often a node surely keeps its parent's class.
WRONG_LABELS = 0.1
EMPTY_CELLS = 0.05  # In two text and two number columns, where a table has both kinds.


def hidden_classes(draws, values, classes, path=(), share=1.0, answer=0):
    """The class of each row of `draws`, which are uniform in [0, 1). A node depends on its path, not on the rows."""
    if share <= LEAF_SHARE:
        return np.full(len(draws), answer)
    random = np.random.default_rng([2, *np.ravel(path).astype(int)])
    column = random.choice(np.setdiff1d(np.arange(COLUMNS), [used for used, _ in path]))
    edges = np.linspace(0, 1, values[column] + 1) if column < len(values) else [0, random.uniform(0.3, 0.7), 1]
    branches, found = np.digitize(draws[:, column], edges[1:-1]), np.empty(len(draws), dtype=int)
    for branch, width in enumerate(np.diff(edges)):
        own = answer if random.random() < INHERITED else random.integers(classes)
        here, below = branches == branch, (*path, (column, branch + 1))
        found[here] = hidden_classes(draws[here], values, classes, below, share * width, own)
    return found


def table(rows, texts, classes):
    """The first `texts` columns hold 2 to 12 different words, and the others floats."""
    random = np.random.default_rng(1)
    draws, values = random.random((rows, COLUMNS)), np.linspace(2, 12, texts).round().astype(int)
    right = hidden_classes(draws, values, classes)
    wrong = (right + random.integers(1, classes, rows)) % classes
    labels = np.where(random.random(rows) < WRONG_LABELS, wrong, right)

    words = np.array([f"word {number}" for number in range(max(12, classes))], dtype=object)
    columns = {f"text {i}": words[(draws[:, i] * count).astype(int)] for i, count in enumerate(values)}
    columns |= {f"number {i}": draws[:, i].copy() for i in range(texts, COLUMNS)}
    if 0 < texts < COLUMNS:
        for name in list(columns)[texts - 2 : texts + 2]:
            columns[name][random.random(rows) < EMPTY_CELLS] = np.nan
    return pd.DataFrame({**columns, "label": words[labels]})


GENERATED = {
    "categorical": partial(table, texts=20, classes=3),
    "numeric": partial(table, texts=0, classes=3),
    "mixed": partial(table, texts=10, classes=3),
    "many_classes": partial(table, texts=10, classes=20),
}


@cache
def workloads():
    """For each name, a function from a number of rows to a table whose target is "label". Prints their source once."""
    if not (SHARED / "workloads.py").is_file():
        print("Workloads: from benchmarks/generated.py, as ../shared is absent.\n")
        return GENERATED
    print("Workloads: from ../shared/workloads.py.\n")
    sys.path.append(str(SHARED))
    from workloads import WORKLOADS

    return WORKLOADS
