"""CPU time beside scikit-learn's trees, whose time includes encoding. Name parts to run only those."""

import compileall
import resource
import statistics
import subprocess
import sys
import time
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import RARE_CLASS, UNSEEN, UNSEEN_RARE_CLASS, cpu_time, public, risk_tables, show, tables
from generated import workloads
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rulestree
from rulestree import learn, load_dataset

ENTROPY = partial(DecisionTreeClassifier, criterion="entropy")
ORDINAL = partial(OrdinalEncoder, handle_unknown="use_encoded_value", unknown_value=-1)
ONE_HOT = partial(OneHotEncoder, handle_unknown="ignore", sparse_output=False)


class Peer:
    def __init__(self, df, target, kind=ENTROPY, encoder=ORDINAL):
        self.text = [name for name in df.columns.drop(target) if df[name].dtype.kind not in "biuf"]
        self.numbers = df.columns.drop([target, *self.text])
        self.encoder = encoder(dtype=np.float32)
        self.tree = kind(random_state=0).fit(self.encoded(df, self.encoder.fit_transform), df[target])

    def encoded(self, df, encode):
        numbers = df[self.numbers].to_numpy(np.float32)
        return np.hstack([encode(df[self.text]), numbers]) if self.text else numbers

    def predict(self, df):
        return self.tree.predict(self.encoded(df, self.encoder.transform))


def race(name, df, target="label", kind=ENTROPY, encoder=ORDINAL, repeats=3, **options):
    ours = cpu_time(lambda: learn(df, target, **options), repeats)
    theirs = cpu_time(lambda: Peer(df, target, kind, encoder), repeats if len(df) < 60_000 else 1)
    return [name, ours, theirs, theirs / ours]


def default():
    return [race(name, make(100_000)) for name, make in workloads().items()]


def c45():
    return [race(name, make(100_000), algorithm="c4.5") for name, make in workloads().items()]


def cart():
    return [
        race(name, make(100_000), kind=DecisionTreeClassifier, algorithm="cart") for name, make in workloads().items()
    ]


def regression():
    """The class's number, plus noise."""
    made = ((name, make(100_000)) for name, make in workloads().items())
    noise = np.random.default_rng(0).normal(size=100_000)
    made = ((name, df.assign(label=pd.factorize(df["label"], sort=True)[0] + noise)) for name, df in made)
    return [race(name, df, kind=DecisionTreeRegressor) for name, df in made]


def shapes():
    random, mixed = np.random.default_rng(0), workloads()["mixed"](100_000)
    bits = workloads()["categorical"](100_000)
    bits = pd.get_dummies(bits.drop(columns="label"), dtype=int).assign(label=bits["label"])
    texts = np.char.add("t", random.integers(10_000, size=100_000).astype(str))
    wide = pd.concat([pd.DataFrame(random.random((5_000, 980))), workloads()["numeric"](5_000)], axis=1)
    return [
        race("diamonds", *public("ggplot2", "diamonds", "cut")),
        race("0/1 columns", bits),
        race("10,000 texts", mixed.assign(text=texts)),
        race("10,000 texts alone", mixed[["label"]].assign(text=texts)),
        race("1,000 columns", wide.rename(columns=str)),
        race("weather", load_dataset("weather"), "Play", repeats=50),
    ]


def risk(group=RARE_CLASS):
    """Real tables with a rare class. The peer's categories are one-hot encoded."""
    return [
        race(f"{name} ({len(df):,} × {df.shape[1] - 1})", df, target, encoder=ONE_HOT, task="classification")
        for name, df, target, _ in tables(group)
        if len(df) >= 1_000
    ]


def unseen():
    return risk(UNSEEN + UNSEEN_RARE_CLASS)


def predict():
    rows = []
    for name, make in workloads().items():
        df = make(1_000_000)
        models = learn(df[:100_000], "label"), Peer(df[:100_000], "label")
        ours, theirs = (cpu_time(partial(model.predict, df)) for model in models)
        rows.append([name, ours, theirs, theirs / ours])
    return rows


def one_row():
    """A dict for us. The peer gets an array that is encoded already."""
    rows = []
    for name, df, target, _ in risk_tables():
        tree, peer = learn(df, target), Peer(df, target)
        row, array = df.iloc[0].to_dict(), peer.encoded(df[:1], peer.encoder.transform)
        calls = partial(tree.predict, row), partial(peer.tree.predict, array)
        ours, theirs = (min(timeit.repeat(call, timer=time.process_time, number=200)) / 200 for call in calls)
        rows.append([name, ours, theirs, theirs / ours])
    return rows


def million():
    """The last column is our peak extra memory, over the DataFrame's own."""
    rows = []
    for name, make in workloads().items():
        df = make(1_000_000)
        tracemalloc.start()
        learn(df, "label")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([*race(name, df, repeats=1), peak / df.memory_usage(deep=True).sum()])
    return rows


def importing():
    """Beside importing pandas alone."""

    def seconds(code):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-c", code], check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    compileall.compile_dir(Path(rulestree.__file__).parent, quiet=1)  # As installing does.
    lines = ["import pandas", "import pandas, rulestree", "from rulestree import learn", "from rulestree import *"]
    alone, *ours = np.min([list(map(seconds, lines)) for _ in range(15)], axis=0)
    return [[line, own, alone, alone / own] for line, own in zip(lines[1:], ours)]


PARTS = {
    part.__name__: part
    for part in (default, c45, cart, regression, shapes, risk, unseen, predict, one_row, importing, million)
}
for name in sys.argv[1:] or PARTS:
    rows = PARTS[name]()
    show(rows, [name, "rulestree", "peer", "times faster", "memory"][: len(rows[0])], mean=False)
    print(f"Geometric mean: {statistics.geometric_mean(row[3] for row in rows):.2f} times faster\n")
