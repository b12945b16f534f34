"""The time of learn_rules: beside C5.0's rules; on strong patterns and many classes; and its peak memory."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from common import SHARED, cpu_time, run, show
from generated import table, workloads
from peers import c50
from sklearn.tree import DecisionTreeRegressor

from rulestree import learn_rules


def beside_c50():
    rows = []
    for size in (1_000, 100_000):
        for name, make in workloads().items():
            df = make(size)
            ours = cpu_time(partial(learn_rules, df, "label"), 1)
            theirs = c50(pd.concat([df, df], ignore_index=True), "label", [0] * size + [1] * size)[2]
            rows.append([name, size, ours, theirs, ours / theirs])
    show(rows, ["", "rows", "seconds", "C5.0", "ratio"], mean=False)


def with_sum(rows, columns):
    df = pd.DataFrame(np.random.default_rng(1).random((rows, columns))).add_prefix("x")
    return df.assign(label=df["x0"] + df["x1"])


def strong_patterns():
    """Here almost any further rule would save some bits. Every tenth row is held out."""
    tables = {f"a sum, among {columns} columns": with_sum(20_000, columns) for columns in (2, 5)}
    if (path := SHARED / "raw/more/bike_hour.csv.gz").exists():
        tables["bike_hour"] = pd.read_csv(path).rename(columns={"cnt": "label"})
    rows = []
    for name, df in tables.items():
        train, test = df.drop(df.index[::10]), df[::10]
        x = train.drop(columns="label").apply(lambda column: pd.factorize(column, sort=True)[0])
        theirs = cpu_time(partial(DecisionTreeRegressor().fit, x, train["label"]))
        ours, rules = cpu_time(partial(learn_rules, train, "label")), learn_rules(train, "label")
        rows.append([name, ours, ours / theirs, len(rules), rules.score(test)])
    show(rows, ["", "seconds", "over scikit-learn's tree", "rules", "R²"], mean=False)


def classes():
    sums, random = with_sum(20_000, 5), np.random.default_rng(1)

    def clusters(count):
        labels = random.integers(count, size=10_000)
        points = 2 * random.normal(size=(count, 8))[labels] + random.normal(size=(10_000, 8))
        return pd.DataFrame(points).add_prefix("x").assign(label=labels.astype(str))

    makers = {
        "mixed workload": partial(table, 10_000, 10),
        "bands of a sum": lambda count: sums.assign(label=pd.qcut(sums["label"], count, labels=False).astype(str)),
        "clusters": clusters,
    }
    rows = []
    for name, make in makers.items():
        for few in (3, 10):
            times = [cpu_time(partial(learn_rules, make(count), "label"), 1) for count in (few, 10 * few)]
            rows.append([name, few, *times, times[1] / times[0]])
    show(rows, ["", "classes", "seconds", "at ten times the classes", "ratio"], mean=False)


def memory():
    df = workloads()["mixed"](30_000).iloc[:, [0, 1, 2, 10, 11, 12, -1]]
    tracemalloc.start()
    learn_rules(df, "label")
    print(f"Peak memory on 30,000 rows by 6 columns: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")


run({"c50": beside_c50, "strong": strong_patterns, "classes": classes, "memory": memory})
