"""The table of commands, and their options. This imports neither pandas nor NumPy, so --help returns at once."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

from .. import __version__
from ..core.keywords import (
    COUNTING,
    FLAGGING,
    KEYWORDS,
    LEARN_OPTIONS,
    RULE_OPTIONS,
    SCORECARD_OPTIONS,
    TREE_OPTIONS,
    Keyword,
)

TABLES = ("text", "markdown", "html", "latex", "csv", "excel")
MODELS = (*TABLES, "source", "sql", "python", "png", "pdf")
FILES = "a CSV, TSV, Excel, Parquet or ARFF file, a Parquet folder, a bundled table's name, or - for standard input"
FIGURES = {  # The keywords of `check`, and how each is typed.
    "entropy": "X",
    **dict.fromkeys(("remainder", "gain", "split_info", "gain_ratio", "gini", "gini_reduction", "error"), "COLUMN=X"),
    **dict.fromkeys(("error_reduction", "chi_square", "sd", "sdr", "variance", "variance_reduction"), "COLUMN=X"),
    **dict.fromkeys(("branch_entropy", "branch_gini", "branch_error", "weighted_term"), "COLUMN:BRANCH=X"),
    **dict.fromkeys(("information_gain", "mutual_information", "sse", "rss", "sse_reduction"), "COLUMN=X"),
    **dict.fromkeys(("branch_sd", "branch_variance", "branch_sse"), "COLUMN:BRANCH=X"),
    **dict.fromkeys(("precision", "recall"), "CLASS=X"),
    "confusion": "TP=N",
    **dict.fromkeys(("coverage", "accuracy", "laplace", "m_estimate", "likelihood_ratio", "foil_gain"), "RULE=X"),
    **dict.fromkeys(("errors", "as_leaf", "as_subtree", "critical_alpha"), "NAME=X"),
    "upper_limit": "E,N=X",
}


def number(text: str) -> float:
    return int(text) if text.isdigit() else float(text)


FLAGS: dict[str, dict[str, Any]] = {  # How each kind of option is typed.
    "choice": {},
    "text": {},
    "whole number": {"type": int, "metavar": "N"},
    "number": {"type": number, "metavar": "X"},
    "switch": {"action": argparse.BooleanOptionalAction},
    "pairs": {"action": "extend", "nargs": "+", "metavar": "NAME=VALUE"},
    "column": {"metavar": "COLUMN"},
    "columns": {"action": "extend", "nargs": "+", "metavar": "COLUMN"},
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"rulestree: error: {message} (see {self.prog} --help)\n")


def _add_source(command: Parser) -> None:
    command.add_argument("table", help=f"{FILES}; or a saved model or .rules file")


def _add_model_and_table(command: Parser) -> None:
    command.add_argument("model", help="a file written by --save, or a .rules file")
    command.add_argument("table", help=FILES)


def _add_exports(command: Parser) -> None:
    add = command.add_argument
    add("--test", metavar="FILE", help="held-out rows to score on")
    add("--save", metavar="FILE", help="save the model as JSON; or, to a .rules file, as text to edit")
    add("--plot", metavar="KIND", help="for PNG and PDF: tree, rates or gains")
    add("--sql-output", default="prediction", metavar="WHAT", help="prediction, rule or points, reason or probability")
    dialects = "sqlite, postgresql, duckdb, mysql, mariadb, spark, databricks, sqlserver, bigquery, snowflake or oracle"
    add("--dialect", default="standard", help=f"for SQL: {dialects} (default: what suits the first three)")


def _add_trial(command: Parser) -> None:
    command.add_argument("--time", metavar="COLUMN", help="give the figures of each later period of this column")
    kind = command.add_mutually_exclusive_group()
    kind.add_argument("--rules", action="store_true", help="use a short rule list, not a tree")
    kind.add_argument("--scorecard", action="store_true", help="use a scorecard, not a tree")


def _add_evaluate(command: Parser) -> None:
    command.add_argument("test", nargs="?", help="held-out rows to score on, in place of folds")
    command.add_argument("--folds", type=int, default=10, metavar="N", help="default: 10")


def _add_report(command: Parser) -> None:
    add = command.add_argument
    add("path", nargs="?", help="the file to write")
    add("--test", metavar="FILE", help="held-out rows to score on")
    add("--title", metavar="TEXT", help="the report's heading")
    add("--note", action="append", metavar="TEXT", help="a paragraph of your own; may be repeated")
    add("--label", action="extend", nargs="+", metavar="COLUMN=WORDS", help="what your readers call a column")


def _add_predict(command: Parser) -> None:
    add = command.add_argument
    add("--reasons", action="store_true", help="also add the number of the rule that answers, and its reason")
    add("--column", metavar="NAME", default="prediction", help="the new column's name (default: prediction)")
    add("--proba", action="store_true", help="also add each class's probability")


def _add_monitor(command: Parser) -> None:
    command.add_argument("--baseline", metavar="TABLE", help="count the model on this first; a .rules file needs it")


def _add_datasets(command: Parser) -> None:
    command.add_argument("name", nargs="?", help="the table to print")


def _add_problem(command: Parser) -> None:
    add = command.add_argument
    add(
        "table",
        help='a table\'s file or bundled name, - for standard input, or counts like "[9+,5-] -> [6+,2-] [3+,3-]"',
    )
    add("--where", action="extend", nargs="+", metavar="TEST", help="the path to a node: Outlook=Rainy 'Temp<=23.75'")
    add(
        "--rule",
        action="extend",
        nargs="+",
        metavar="RULE",
        help="rules to score: 'IF ... THEN ...' or, with counts, R1=4,1",
    )
    add("--validation", dest="test", metavar="FILE", help="prune the tree by its errors on these rows")
    add("--alpha", type=float, metavar="X", help="prune the tree by cost-complexity, at this price for a leaf")


def _add_gains(command: Parser) -> None:
    add = command.add_argument
    add("--all", action="store_true", help="every node of the tree that `learn` gives, and its pruning")
    add("--full", action="store_true", help="write out every formula and threshold")
    add("--blank", action="store_true", help="leave the figures out, as an exercise")
    add("--decimals", type=int, default=3, metavar="N", help="default: 3")


def _add_check(command: Parser) -> None:
    add = command.add_argument
    add(
        "answers",
        nargs="?",
        help="your working, table or filled blank; a tree as .json or indented text as .tree; or .rules. "
        "With no answers, the first file is a whole solution, with its table of data",
    )
    add("--working", metavar="FILE", help="your working as you wrote it: text, Markdown or LaTeX; - for standard input")
    add("--predicted", metavar="COLUMN", help="each row's predicted class, for --errors, --precision and the like")
    add("--best", metavar="COLUMN", help="the column that you would split on")
    add("--tolerance", type=float, metavar="X", help="pass a figure that is this close, whatever its decimals")
    figures = command.add_argument_group("your figures", "For the node's own, give only the number.")
    for figure, typed in FIGURES.items():
        figures.add_argument(f"--{figure.replace('_', '-')}", action="extend", nargs="+", metavar=typed)


def _add_exercise(command: Parser) -> None:
    add = command.add_argument
    add("seed", nargs="?", help="such as a student's number; with --students or --variants, the assignment's name")
    add(
        "--students",
        metavar="FILE",
        help="a class list, such as Moodle's or Canvas's: write everyone's sheet into the --output folder",
    )
    add("--id-column", metavar="HEADING", help="the class list's column of IDs, if its heading is not a usual one")
    add("--variants", type=int, metavar="N", help="how many exercises a Moodle bank (-o bank.xml) holds (default: 20)")
    add(
        "-f",
        "--format",
        choices=("html", "excel", "word", "latex", "markdown", "text"),
        help="for a class, the default is html",
    )
    add("--key", action="store_true", help="write the answers in place of the sheet")
    add(
        "--graded",
        action="store_true",
        help="a page that holds no answers and saves a file to hand in, as a class's do",
    )
    add("--practice", action="store_true", help="with --students, pages that check themselves and are not handed in")
    add = command.add_argument_group("the exercise").add_argument
    add("--rows", type=int, metavar="N", help="from 6 to 60 (default: 12)")
    add("--columns", type=int, metavar="N", help="from 2 to 6 (default: 3)")
    add("--depth", type=int, metavar="N", help="the levels of splits to ask for, from 1 to 4 (default: 2)")
    add("--criterion", help="gain, gain_ratio, gini or error")
    add("--numeric", action=argparse.BooleanOptionalAction, help="whether a column needs a threshold")
    add("--tolerance", type=float, metavar="X", help="how far off a figure may be (default: 0.005)")
    add("--title")
    add("--like", dest="table", metavar="TABLE", help="borrow this table's columns and values")
    add("--fixed", action="store_true", help="use the table of --like as it is")
    add("-t", "--target", metavar="COLUMN", help="of that table (default: the last column)")
    add("--counts", metavar="COLUMN", help="of that table: how many times each row occurs")
    for option in ("features", "ignore", "categorical"):
        add(f"--{option}", action="extend", nargs="+", metavar="COLUMN", help="of that table, as for `learn`")


def _add_mark(command: Parser) -> None:
    add = command.add_argument
    add("folder", help="what the students handed in")
    add("--issued", metavar="FOLDER", help="the one that `exercise --students` wrote, to compare with")
    add("--unregistered", action="store_true", help="in place of --issued, trust the table that each sheet carries")
    add("--points", type=float, default=100, metavar="X", help="full marks in Moodle or Canvas (default: 100)")
    add("--excel", action="store_true", help="write the grades as a workbook, not as CSV")


def _add_app(command: Parser) -> None:
    add = command.add_argument
    add("--port", type=int, default=8350, metavar="N", help="default: 8350; 0 takes any that is free")
    add("--host", default="127.0.0.1", help="0.0.0.0 lets others reach it (default: only this computer)")
    add("--no-browser", action="store_true", help="do not open the page")
    command.set_defaults(output=None)


def _add_reading(command: Parser) -> None:
    add = command.add_argument_group("reading").add_argument
    add("--encoding", help="of a text file that is not UTF-8, such as cp1252")
    add("--sheet", help="of a workbook (default: the first with a table)")
    add("--separator", metavar="MARK", help="one character, tab or space (default: told from the file)")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")
    add("--header-line", type=int, metavar="N", help="the line that names them, of two")
    add("--names", nargs="+", metavar="NAME", help="the columns' names, for a file without a header")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add("--dayfirst", action="store_true", default=None, help="01/02/2024 is in February")
    add("--monthfirst", action="store_false", dest="dayfirst", default=None, help="01/02/2024 is in January")


class Command(NamedTuple):
    purpose: str
    example: str
    arguments: tuple[Callable[[Parser], None], ...]  # Each adds some of its own.
    formats: tuple[str, ...] = ()
    options: Mapping[str, Keyword] = {}  # Those of the library's function.
    job: str = "commands.Job"  # The class that has a method of the command's name.


def _keywords(*names: str) -> dict[str, Keyword]:
    return {name: KEYWORDS[name] for name in names}


LEARNING = (_add_source, _add_exports, _add_reading)
COMMANDS = {
    "app": Command(
        "open a page on which to paste a table and check your working",
        "--port 8000",
        (_add_app,),
        job="course.Homework",
    ),
    "learn": Command(
        "learn a tree, and print it and its rules",
        "weather.csv --target Play --save model.json",
        LEARNING,
        (*MODELS, "json", "svg", "dot", "mermaid", "tikz"),
        LEARN_OPTIONS,
    ),
    "rules": Command(
        "learn a short ordered list of rules",
        "penguins --max-rules 3 --format markdown",
        LEARNING,
        MODELS,
        RULE_OPTIONS,
    ),
    "scorecard": Command(
        "learn a few rules whose points add up", "loans --flag 0.05", LEARNING, MODELS, SCORECARD_OPTIONS
    ),
    "gains": Command(
        "show the working of one node, or of the whole tree",
        "weather --where Outlook=Rainy --full",
        (_add_problem, _add_gains, _add_reading),
        TABLES,
        TREE_OPTIONS,
        "course.Homework",
    ),
    "check": Command(
        "check your working or figures; exit 1 if one is wrong",
        "weather --entropy 0.94 --gain Outlook=0.247",
        (_add_problem, _add_check, _add_reading),
        TABLES,
        TREE_OPTIONS,
        "course.Homework",
    ),
    "exercise": Command(
        "write an exercise, a sheet for each student, or a Moodle bank",
        "42 -o sheet.html",
        (_add_exercise, _add_reading),
        job="course.Lecturers",
    ),
    "mark": Command(
        "mark a folder of sheets: grades, feedback and common slips",
        "handed-in --issued week3 -o marks",
        (_add_mark, _add_reading),
        job="course.Lecturers",
    ),
    "evaluate": Command(
        "cross-validate a learner, or try a saved model on new rows",
        "penguins --folds 5",
        (_add_source, _add_evaluate, _add_trial, _add_reading),
        TABLES,
        KEYWORDS,
    ),
    "predict": Command(
        "write a table's rows with a saved model's predictions",
        "model.json new.csv --output answered.csv",
        (_add_model_and_table, _add_predict, _add_reading),
    ),
    "recount": Command(
        "count a saved model or a .rules file on a table, keeping its tests and answers",
        "model.json weather.csv --save counted.json",
        (_add_model_and_table, _add_exports, _add_reading),
        MODELS,
        _keywords(*COUNTING, *FLAGGING),
    ),
    "monitor": Command(
        "compare new rows with those that a model was counted on",
        "model.json new.csv",
        (_add_model_and_table, _add_monitor, _add_reading),
        TABLES,
        _keywords("counts", "weights"),
    ),
    "report": Command(
        "write a report as .html, .md, .xlsx or .docx",
        "penguins report.html",
        (_add_source, _add_report, _add_trial, _add_reading),
        options=KEYWORDS,
    ),
    "datasets": Command("list the bundled tables, or print one as CSV", "weather", (_add_datasets,)),
}


def parser() -> Parser:
    """The parser of every command."""
    raw = argparse.RawDescriptionHelpFormatter
    examples = {name: f"  rulestree {name} {command.example}" for name, command in COMMANDS.items()}
    epilog = "\n".join(["examples:", *examples.values()])
    top = Parser("rulestree", None, "Decision trees, IF-THEN rules and their working.", epilog, formatter_class=raw)
    top.add_argument("--version", action="version", version=f"rulestree {__version__}")
    parsers = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (purpose, _, arguments, formats, options, _) in COMMANDS.items():
        epilog = f"example:\n{examples[name]}"
        command = parsers.add_parser(name, help=purpose, description=purpose, epilog=epilog, formatter_class=raw)
        for add_some in arguments:
            add_some(command)
        add = command.add_argument
        if name != "app":
            add("-o", "--output", metavar="FILE", help="write to this file; its extension picks the format")
        if formats:
            add("-f", "--format", choices=formats, metavar="FORMAT", help=", ".join(formats))
        add = command.add_argument_group("learning" if "features" in options else "counting").add_argument
        if "features" in options:
            add("-t", "--target", metavar="COLUMN", help="the column to predict (default: the last)")
        for option, keyword in options.items():
            add(f"--{option.replace('_', '-')}", help=keyword.help, **FLAGS[keyword.kind])
    return top


AS_FLAGS = [*KEYWORDS, "encoding", "sheet", "decimal", "separator", "header_line", "names", "time", "id_column"]
OPTION = re.compile(rf"""\b({"|".join(AS_FLAGS)})=(?:['"]([^'"]*)['"]|([\w\[{{]+))?""")
SWITCHES = {
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--monthfirst",
    "header=False": "--no-header",
    "header=True": "--header",
}


def for_the_shell(message: str) -> str:
    """On one line, with the library's keywords as flags."""
    for keyword, flag in SWITCHES.items():
        message = message.replace(keyword, flag)
    return " ".join(OPTION.sub(_as_flag, message).splitlines())


def _as_flag(option: re.Match[str]) -> str:
    """`max_rules=3` as `--max-rules 3`, with quotes around a value that has spaces."""
    name, text, bare = option.groups()
    value = f'"{text}"' if text and " " in text else text or bare or ""
    return f"--{name.replace('_', '-')} {value}".rstrip()
