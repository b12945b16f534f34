"""learn_rules beside C5.0's rules on public tables, and its time. C5.0 is run by Rscript, and needs R's C50 package."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from common import CLASSIFICATION, cpu_time, folds_for, public, show, workloads
from sklearn.datasets import load_breast_cancer, load_digits

from rulestree import evaluate, learn_rules


def c50(df, target, folds):
    """Accuracy, rules, conditions and seconds. Names and values are replaced, since C5.0 cannot read every text."""
    columns = [df[name] for name in df.columns.drop(target)] + [df[target].astype(str), pd.Series(folds)]
    safe = [
        c if c.dtype.kind in "if" else c.map({v: f"v{i}" for i, v in enumerate(c.dropna().unique())}) for c in columns
    ]
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(safe, axis=1, ignore_index=True).to_csv(f"{folder}/table.csv", index=False)
        command = ["Rscript", Path(__file__).with_name("c50.R"), f"{folder}/table.csv"]
        return list(map(float, subprocess.run(command, capture_output=True, check=True).stdout.split()))


def quality():
    tables = {about[1]: public(*about) for about in CLASSIFICATION}
    tables |= {load.__name__[5:]: (load(as_frame=True).frame, "target") for load in (load_digits, load_breast_cancer)}
    rows = []
    for name, (df, target) in tables.items():
        runs = []
        for folds in (folds_for(df, 5, seed) for seed in range(4)):
            ours = evaluate(df, target, folds, learn_rules, task="classification")
            runs.append([ours.accuracy, ours.size, ours.conditions, *c50(df, target, folds)[:3]])
        rows.append([name, *pd.DataFrame(runs).mean()])
    show(rows, ["", "learn_rules", "rules", "conditions", "C5.0", "rules", "conditions"])


def speed():
    rows = []
    for size in (1_000, 100_000):
        for name, make in workloads().items():
            df, repeats = make(size), 3 if size < 10_000 else 1
            times = [cpu_time(partial(learn_rules, df, "label", most), repeats) for most in (None, 5)]
            twice = c50(pd.concat([df, df], ignore_index=True), "label", [0] * size + [1] * size)
            rows.append([name, size, *times, twice[3], times[0] / twice[3]])
    show(rows, ["", "rows", "seconds", "max_rules=5", "C5.0", "ratio"], mean=False)


if __name__ == "__main__":
    if not shutil.which("Rscript"):
        sys.exit("This benchmark runs C5.0: install R and its C50 package.")
    for part in sys.argv[1:] or ["quality", "speed"]:
        {"quality": quality, "speed": speed}[part]()
