"""The table of commands, and their options. This imports neither pandas nor NumPy, so --help returns at once."""

from __future__ import annotations

import argparse
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

from .. import __version__
from ..core import keywords
from ..core.keywords import COUNTING, FLAGGING, KEYWORDS, Keyword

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

# Arguments are declared as a usage line writes them, each with its help. N is a whole number, X any number, `...` means
# one or more, brackets mean that it may be left out, and a flag with nothing after it is a switch.
OUTPUT = {"-o --output FILE": "write to this file; its extension picks the format"}
TARGET = {"-t --target COLUMN": "the column to predict (default: the last)"}
TEST = {"--test FILE": "held-out rows to score on"}
SOURCE = {"table": f"{FILES}; or a saved model or .rules file", **TARGET}
MODEL_AND_TABLE = {"model": "a file written by --save, or a .rules file", "table": FILES}
EXPORTS = TEST | {
    "--save FILE": "save the model as JSON; or, to a .rules file, as text to edit",
    "--plot KIND": "for PNG and PDF: tree, rates or gains",
    "--sql-output WHAT": "prediction, rule or points, reason or probability",
    "--dialect NAME": "for SQL: sqlite, postgresql, duckdb, mysql, mariadb, spark, databricks, sqlserver, bigquery, "
    "snowflake or oracle; standard suits the first three",
}
TRIAL = {
    "--time COLUMN": "give the figures of each later period of this column",
    "--rules": "use a short rule list, not a tree",
    "--scorecard": "use a scorecard, not a tree",
}
PROBLEM = {
    "table": 'a table\'s file or bundled name, - for standard input, or counts like "[9+,5-] -> [6+,2-] [3+,3-]"',
    "--where TEST...": "the path to a node: Outlook=Rainy 'Temp<=23.75'",
    "--rule RULE...": "rules to score: 'IF ... THEN ...' or, with counts, R1=4,1",
    "--validation FILE": "prune the tree by its errors on these rows",
    "--alpha X": "prune the tree by cost-complexity, at this price for a leaf",
}
READING = {
    "--encoding NAME": "of a text file that is not UTF-8, such as cp1252",
    "--sheet NAME": "of a workbook (default: the first with a table)",
    "--separator MARK": "one character, tab or space (default: told from the file)",
    "--[no-]header": "whether the first row names the columns",
    "--header-line N": "the line that names them, of two",
    "--names NAME...": "the columns' names, for a file without a header",
    "--decimal MARK": "the decimal mark: . or ,",
    "--dayfirst": "01/02/2024 is in February",
    "--monthfirst": "01/02/2024 is in January",
}
APP = {
    "--port N": "0 takes any that is free",
    "--host ADDRESS": "0.0.0.0 lets other computers reach it",
    "--no-browser": "do not open the page",
}
GAINS = PROBLEM | {
    "--all": "every node of the tree that `learn` gives, and its pruning",
    "--full": "write out every formula and threshold",
    "--blank": "leave the figures out, as an exercise",
    "--decimals N": "of each figure",
}
CHECK = PROBLEM | {
    "[answers]": "your working, table or filled blank; a tree as .json or indented text as .tree; or .rules. "
    "With no answers, the first file is a whole solution, with its table of data",
    "--working FILE": "your working as you wrote it: text, Markdown or LaTeX; - for standard input",
    "--predicted COLUMN": "each row's predicted class, for --errors, --precision and the like",
    "--best COLUMN": "the column that you would split on",
    "--tolerance X": "pass a figure that is this close, whatever its decimals",
}
EXERCISE = {
    "[seed]": "such as a student's number; with --students or --variants, the assignment's name",
    "--students FILE": "a class list, such as Moodle's or Canvas's: write everyone's sheet into the --output folder",
    "--id-column HEADING": "the class list's column of IDs, if its heading is not a usual one",
    "--variants N": "how many exercises a Moodle bank (-o bank.xml) holds (default: 20)",
    "-f --format FORMAT": "html, excel, word, latex, markdown or text; for a class, the default is html",
    "--key": "write the answers in place of the sheet",
    "--graded": "a page that holds no answers and saves a file to hand in, as a class's do",
    "--practice": "with --students, pages that check themselves and are not handed in",
    "--rows N": "from 6 to 60 (default: 12)",
    "--columns N": "from 2 to 6 (default: 3)",
    "--depth N": "the levels of splits to ask for, from 1 to 4 (default: 2)",
    "--criterion NAME": "gain, gain_ratio, gini or error",
    "--[no-]numeric": "whether a column needs a threshold",
    "--tolerance X": "how far off a figure may be (default: 0.005)",
    "--title TEXT": "the sheet's heading",
    "--like TABLE": "borrow this table's columns and values",
    "--fixed": "use the table of --like as it is",
}
MARK = {
    "folder": "what the students handed in",
    "--issued FOLDER": "the one that `exercise --students` wrote, to compare with",
    "--unregistered": "in place of --issued, trust the table that each sheet carries",
    "--points X": "the maximum grade",
    "--excel": "write the grades as a workbook, not as CSV",
}
EVALUATE = {"[test]": "held-out rows to score on, in place of folds", "--folds N": "of the cross-validation"}
PREDICT = MODEL_AND_TABLE | {
    "--reasons": "also add the number of the rule that answers, and its reason",
    "--column NAME": "the new column's name",
    "--proba": "also add each class's probability",
}
REPORT = TEST | {
    "[path]": "the file to write",
    "--title TEXT": "the report's heading",
    "--note TEXT": "a paragraph of your own; may be repeated",
    "--label COLUMN=WORDS...": "what your readers call a column",
}
SETTINGS: dict[str, dict[str, Any]] = {  # What a usage line cannot say.
    "--sql-output": {"default": "prediction"},
    "--dialect": {"default": "standard"},
    "--port": {"default": 8350},
    "--host": {"default": "127.0.0.1"},
    "--decimals": {"default": 3},
    "--points": {"default": 100},
    "--folds": {"default": 10},
    "--column": {"default": "prediction"},
    "--format": {"choices": ("html", "excel", "word", "latex", "markdown", "text")},
    "--note": {"action": "append"},
    "--validation": {"dest": "test"},
    "--like": {"dest": "table"},
    "--dayfirst": {"action": "store_const", "const": True},
    "--monthfirst": {"action": "store_const", "const": False, "dest": "dayfirst"},
}
USAGES = {  # Of the library's keywords, by their kind.
    "choice": "--{} NAME",
    "text": "--{} TEXT",
    "whole number": "--{} N",
    "number": "--{} X",
    "switch": "--[no-]{}",
    "pairs": "--{} NAME=VALUE...",
    "column": "--{} COLUMN",
    "columns": "--{} COLUMN...",
}


class Command(NamedTuple):
    purpose: str
    example: str
    arguments: dict[str, str]
    formats: tuple[str, ...] = ()
    options: Mapping[str, Keyword] = {}  # Those of the library's function.


def _keywords(*names: str) -> dict[str, Keyword]:
    return {name: KEYWORDS[name] for name in names}


COMMANDS = {
    "app": Command("open a page on which to paste a table and check your working", "--port 8000", APP),
    "learn": Command(
        "learn a tree, and print it and its rules",
        "weather.csv --target Play --save model.json",
        SOURCE | EXPORTS,
        (*MODELS, "json", "svg", "dot", "mermaid", "tikz"),
        keywords.LEARN_OPTIONS,
    ),
    "rules": Command(
        "learn a short ordered list of rules", "penguins --max-rules 3", SOURCE | EXPORTS, MODELS, keywords.RULE_OPTIONS
    ),
    "scorecard": Command(
        "learn a few rules whose points add up",
        "loans --flag 0.05",
        SOURCE | EXPORTS,
        MODELS,
        keywords.SCORECARD_OPTIONS,
    ),
    "gains": Command(
        "show the working of one node, or of the whole tree",
        "weather --where Outlook=Rainy --full",
        GAINS | TARGET,
        TABLES,
        keywords.TREE_OPTIONS,
    ),
    "check": Command(
        "check your working or figures; exit 1 if one is wrong",
        "weather --entropy 0.94 --gain Outlook=0.247",
        CHECK | TARGET,
        TABLES,
        keywords.TREE_OPTIONS,
    ),
    "exercise": Command(
        "write an exercise, a sheet for each student, or a Moodle bank",
        "42 -o sheet.html",
        EXERCISE | TARGET,
        options=_keywords("features", "ignore", "categorical", "counts"),
    ),
    "mark": Command("mark a folder of sheets: grades, feedback and slips", "handed-in --issued week3 -o marks", MARK),
    "evaluate": Command(
        "cross-validate a learner, or try a saved model on new rows",
        "penguins --folds 5",
        SOURCE | EVALUATE | TRIAL,
        TABLES,
        KEYWORDS,
    ),
    "predict": Command("add a saved model's predictions to a table", "model.json new.csv -o answered.csv", PREDICT),
    "recount": Command(
        "count a saved model or a .rules file on a table, keeping its tests and answers",
        "model.json weather.csv --save counted.json",
        MODEL_AND_TABLE | EXPORTS,
        MODELS,
        _keywords(*COUNTING, *FLAGGING),
    ),
    "monitor": Command(
        "compare new rows with those that a model was counted on",
        "model.json new.csv",
        MODEL_AND_TABLE | {"--baseline TABLE": "count the model on this first; a .rules file needs it"},
        TABLES,
        _keywords("counts", "weights"),
    ),
    "report": Command(
        "write a report as .html, .md, .xlsx or .docx", "penguins report.html", SOURCE | REPORT | TRIAL, (), KEYWORDS
    ),
    "datasets": Command("list the bundled tables, or print one as CSV", "weather", {"[name]": "the table to print"}),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"rulestree: error: {message} (see {self.prog} --help)\n")


def number(text: str) -> float:
    return int(text) if text.isdigit() else float(text)


def _add(command: Parser, title: str, arguments: Mapping[str, str]) -> None:
    """Add a group of arguments, each from its usage line."""
    add = command.add_argument_group(title).add_argument
    for usage, about in arguments.items():
        *flags, last = usage.replace("[no-]", "").split()
        if not usage.startswith("-"):
            command.add_argument(usage.strip("[]"), nargs="?" if usage.startswith("[") else None, help=about)
            continue
        how: dict[str, Any] = {"metavar": last.removesuffix("..."), "type": {"N": int, "X": number}.get(last)}
        if last.endswith("..."):
            how |= {"action": "extend", "nargs": "+"}
        if not flags:
            flags, how = [last], {"action": argparse.BooleanOptionalAction if "[no-]" in usage else "store_true"}
        how |= SETTINGS.get(flags[-1], {})
        add(*flags, help=f"{about} (default: %(default)s)" if "default" in how else about, **how)


def parser() -> Parser:
    """The parser of every command."""
    raw = argparse.RawDescriptionHelpFormatter
    examples = {name: f"  rulestree {name} {command.example}" for name, command in COMMANDS.items()}
    epilog = "\n".join(["examples:", *examples.values()])
    top = Parser("rulestree", None, "Decision trees, IF-THEN rules and their working.", epilog, formatter_class=raw)
    top.add_argument("--version", action="version", version=f"rulestree {__version__}")
    parsers = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (purpose, _, arguments, formats, options) in COMMANDS.items():
        epilog = f"example:\n{examples[name]}"
        command = parsers.add_parser(name, help=purpose, description=purpose, epilog=epilog, formatter_class=raw)
        _add(command, "settings", arguments if name == "app" else arguments | OUTPUT)
        if formats:
            command.add_argument("-f", "--format", choices=formats, metavar="FORMAT", help=", ".join(formats))
        if name == "check":
            figures = {f"--{key.replace('_', '-')} {typed}...": "" for key, typed in FIGURES.items()}
            _add(command, "your figures (for the node's own, give only the number)", figures)
        if name not in ("app", "mark", "datasets"):
            _add(command, "reading", READING)
        usages = {USAGES[one.kind].format(key.replace("_", "-")): one.help for key, one in options.items()}
        _add(command, "learning" if "features" in options else "counting", usages)
    return top


AS_FLAGS = [*KEYWORDS, "encoding", "sheet", "decimal", "separator", "header_line", "names", "time", "id_column"]
OPTION = re.compile(rf"""\b({"|".join(AS_FLAGS)})=(?:['"]([^'"]*)['"]|([\w\[{{]+))?""")
SWITCHES = {"dayfirst": ("--dayfirst", "--monthfirst"), "header": ("--header", "--no-header")}


def for_the_shell(message: str) -> str:
    """On one line, with the library's keywords as flags."""
    for keyword, (on, off) in SWITCHES.items():
        message = message.replace(f"{keyword}=True", on).replace(f"{keyword}=False", off)
    return " ".join(OPTION.sub(_as_flag, message).splitlines())


def _as_flag(option: re.Match[str]) -> str:
    """`max_rules=3` as `--max-rules 3`, with quotes around a value that has spaces."""
    name, text, bare = option.groups()
    value = f'"{text}"' if text and " " in text else text or bare or ""
    return f"--{name.replace('_', '-')} {value}".rstrip()
