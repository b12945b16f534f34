"""read_table beside pandas.read_csv: CPU time, and peak memory over the file's size."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from common import cpu_time, show
from generated import workloads

from rulestree import read_table

PEAK = """
import re, sys, pandas
from rulestree import read_table
def kilobytes(name): return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
before = kilobytes("VmRSS")
{}(sys.argv[1])
print(1024 * (kilobytes("VmHWM") - before))
"""


def peak(reader, path):
    done = subprocess.run([sys.executable, "-c", PEAK.format(reader), path], capture_output=True, check=True)
    return int(done.stdout) / path.stat().st_size


rows = []
with tempfile.TemporaryDirectory() as folder:
    for name, make in workloads().items():
        path = Path(folder, "table.csv")
        make(300_000).to_csv(path, index=False)
        ours, theirs = (cpu_time(partial(reader, path)) for reader in (read_table, pd.read_csv))
        peaks = [peak(reader, path) for reader in ("read_table", "pandas.read_csv")]
        rows.append([name, path.stat().st_size / 1e6, ours, theirs, ours / theirs, *peaks])
show(rows, ["", "MB", "read_table", "read_csv", "times slower", "peak / file", "read_csv's"], mean=False)
