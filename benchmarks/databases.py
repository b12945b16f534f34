"""Learning from Parquet through DuckDB, at two sizes: time, peak memory and queries, beside DuckDB's own full scan.

python benchmarks/databases.py [ROWS]   (50 million by default, which takes 3 GB of disk)
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from common import show

# Each measurement has a process of its own, so that its peak memory is its own.
MEASURE = """
import json, re, sys, time, warnings
import ibis
from rulestree import learn, learn_rules
warnings.simplefilter("ignore")
ibis.get_backend().raw_sql("SET enable_progress_bar = false")
table, queries, fetch = ibis.read_parquet(sys.argv[1]), [], ibis.Table.to_pandas
def timed(query):
    start, result = time.perf_counter(), fetch(query)
    queries.append(time.perf_counter() - start)
    return result
ibis.Table.to_pandas = timed
start = time.perf_counter()
{}
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1e6
print(json.dumps([time.perf_counter() - start, sum(queries), len(queries), peak]))
"""
JOBS = {
    "DuckDB's scan": "table.aggregate([table[name].hash().max() for name in table.columns]).to_pandas()",
    "learn": "learn(table, 'fraud', costs={'yes': 50})",
    "learn_rules": "learn_rules(table, 'fraud', costs={'yes': 50}, max_rules=5)",
}


def write_table(path, rows):
    """Twelve numeric columns, seven of text, and a target that is "yes" in about 1 row of 200."""
    numbers = [f"(hash(i, {k}) % 100000) / 100 AS x{k}" for k in range(12)]
    texts = [f"'v' || hash(i, {20 + k}) % {3 + 4 * k} AS c{k}" for k in range(7)]
    chance = "CASE WHEN x0 > 950 AND c0 = 'v1' THEN 1500 WHEN x1 < 100 AND x2 > 700 THEN 400 ELSE 13 END"
    target = f"CASE WHEN hash(i, 99) % 10000 < {chance} THEN 'yes' ELSE 'no' END AS fraud"
    duckdb.sql(f"SELECT {', '.join([*numbers, *texts, target])} FROM range({rows}) AS t(i)").write_parquet(str(path))


largest, results = int(sys.argv[1]) if sys.argv[1:] else 50_000_000, []
with tempfile.TemporaryDirectory() as folder:
    for rows in (largest // 10, largest):
        write_table(path := Path(folder, "table.parquet"), rows)
        measured = {
            name: json.loads(subprocess.check_output([sys.executable, "-c", MEASURE.format(job), path]))
            for name, job in JOBS.items()
        }
        scan = next(iter(measured.values()))[0]
        results += [[f"{rows:,} rows, {name}", *figures, figures[0] / scan] for name, figures in measured.items()]
show(results, ["", "seconds", "of them in queries", "passes", "peak GB", "times the scan"], mean=False)
