"""CPU seconds of the public calls, in Python and on the command line, on a small, a middling and a large table."""

import os
import resource
import subprocess
import sys
import tempfile

from common import cpu_time, public, run, show

import rulestree as rt

TABLES = {
    "200 rows": (("Stat2Data", "ICU", "Survive", "ID"), 200),
    "10,000": (("AER", "SmokeBan", "smoker"), 10_000),
    "250,000": (("AER", "Fertility", "morekids"), 250_000),
}
PYTHON = [
    "rt.read_table('table.csv')",
    "rt.column_kinds(df, target)",
    "rt.learn(df, target)",
    "rt.learn(df, target, flag=0.05)",
    "rt.learn(df, target, algorithm='id3')",
    "rt.learn(df, target, algorithm='c4.5')",
    "rt.learn_rules(df, target)",
    "rt.learn_rules(df, target, flag=0.05)",
    "rt.learn_scorecard(df, target)",
    "rt.learn_scorecard(df, target, flag=0.05)",
    "rt.evaluate(df, target)",
    "str(rt.gain_table(df, target))",
    "rt.check(df, target, working='Entropy(S) = 0.9')",
    "str(tree.working())",
    "str(tree.rules())",
    "tree.predict(df)",
    "tree.apply(df)",
    "tree.explain(df.iloc[0])",
    "str(tree.evaluate(df))",
    "str(tree.monitor(df))",
    "tree.recount(df)",
    "tree.prune(df)",
    "rt.RuleSet.from_source(tree.to_source(), df)",
    "tree.to_sql(), tree.to_python(), tree.to_svg()",
    "tree.save('tree.json'), rt.load('tree.json')",
    "tree.plot().savefig('tree.png')",
    "rt.report(tree, 'report.html')",
    "rt.report(tree, 'report.docx', test=df)",
    "rt.report(tree, 'report.xlsx', test=df)",
]
COMMANDS = [
    "--help",
    "learn table.csv --save tree.json",
    "rules table.csv",
    "scorecard table.csv",
    "gains table.csv",
    "evaluate table.csv",
    "predict tree.json table.csv --reasons --output answers.csv",
    "predict tree.json table.csv --output answers.xlsx",
    "monitor tree.json table.csv",
    "report tree.json report.html --test table.csv",
]


def in_python(call, names):
    return cpu_time(lambda: eval(call, names), repeats=1 if len(names["df"]) > 10_000 else 2)


def in_a_shell(command, names):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "rulestree", *command.split()], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def timed(calls, seconds):
    """Print each call's time on each table, the slowest first."""
    columns = []
    for about, rows in TABLES.values():
        df, target = public(*about)
        df = df.assign(**{target: df.pop(target)})[:rows]  # The command line takes the last column.
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            df.to_csv("table.csv", index=False)
            names = {"rt": rt, "df": df, "target": target, "tree": rt.learn(df, target)}
            columns.append([round(seconds(call, names), 3) for call in calls])
            os.chdir(tempfile.gettempdir())
    show(sorted(zip(calls, *columns), key=lambda row: -row[-1]), ["Call", *TABLES], mean=False)


run({"python": lambda: timed(PYTHON, in_python), "shell": lambda: timed(COMMANDS, in_a_shell)})
