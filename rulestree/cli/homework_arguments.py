"""The options of the commands for students and teachers."""

import argparse

EXAMPLES = {
    "gains": ("show the working of one node, or of the whole tree", "gains weather --where Outlook=Rainy --full"),
    "check": ("check a hand-computed table; exit 1 if a figure is wrong", "check weather.csv answers.csv"),
}
TABLES = ("text", "markdown", "html", "latex", "csv", "excel")
FORMATS = {"gains": TABLES, "check": TABLES}
WITHOUT_LEARNING_OPTIONS: tuple[str, ...] = ()


def add_own(name: str, command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("table", help="a CSV, TSV, Excel, Parquet or ARFF file, a bundled table's name, or - for standard input")
    if name == "check":
        add(
            "answers", help="your table, with headings like Column, Branch, Entropy and Gain; or a nested dict as .json"
        )
        add("--best", metavar="COLUMN", help="the column that you would split on")
    if name in ("gains", "check"):
        add(
            "--where",
            action="extend",
            nargs="+",
            metavar="TEST",
            help="the path to a node: Outlook=Rainy 'Temp<=23.75'",
        )
    if name == "gains":
        add("--all", action="store_true", help="every node of the tree that `learn` gives, and its pruning")
        add("--full", action="store_true", help="write out every formula and threshold")
        add("--blank", action="store_true", help="leave the figures out, as an exercise")
        add("--decimals", type=int, default=3, metavar="N", help="default: 3")
