"""The options of the commands for students and teachers."""

import argparse

EXAMPLES = {
    "gains": ("show the working of one node, or of the whole tree", "gains weather --where Outlook=Rainy --full"),
    "check": (
        "check hand-computed figures; exit 1 if one is wrong",
        "check weather --entropy 0.94 --gain Outlook=0.247",
    ),
    "exercise": ("write an exercise, a sheet for each student, or a Moodle bank", "exercise 42 -o sheet.html"),
    "mark": ("mark a folder of sheets: grades, feedback and common slips", "mark handed-in --issued week3 -o marks"),
}
TABLES = ("text", "markdown", "html", "latex", "csv", "excel")
FORMATS = {"gains": TABLES, "check": TABLES}
WITHOUT_LEARNING_OPTIONS = ("exercise", "mark")
FIGURES = {  # The keywords of `check`, and how each is typed.
    "entropy": "X",
    **dict.fromkeys(("remainder", "gain", "split_info", "gain_ratio", "gini", "gini_reduction", "error"), "COLUMN=X"),
    **dict.fromkeys(("error_reduction", "chi_square", "sd", "sdr", "variance", "variance_reduction"), "COLUMN=X"),
    **dict.fromkeys(("branch_entropy", "branch_gini", "branch_error", "weighted_term"), "COLUMN:BRANCH=X"),
    **dict.fromkeys(("branch_sd", "branch_variance"), "COLUMN:BRANCH=X"),
    **dict.fromkeys(("coverage", "accuracy", "laplace", "m_estimate", "likelihood_ratio", "foil_gain"), "RULE=X"),
    **dict.fromkeys(("errors", "as_leaf", "as_subtree", "critical_alpha"), "NAME=X"),
    "upper_limit": "E,N=X",
}


def add_own(name: str, command: argparse.ArgumentParser) -> None:
    if name == "exercise":
        _add_exercise(command)
    elif name == "mark":
        command.add_argument("folder", help="what the students handed in")
        command.add_argument(
            "--issued", metavar="FOLDER", help="the one that `exercise --students` wrote, to compare with"
        )
        command.add_argument("--excel", action="store_true", help="write the grades as a workbook, not as CSV")
    else:
        _add_homework(name, command)


def _add_exercise(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("seed", nargs="?", help="such as a student's number; with --students or --variants, the assignment's name")
    add(
        "--students",
        metavar="FILE",
        help="a class list, with IDs first: write everyone's sheet into the --output folder",
    )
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


def _add_homework(name: str, command: argparse.ArgumentParser) -> None:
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
    if name == "gains":
        add("--all", action="store_true", help="every node of the tree that `learn` gives, and its pruning")
        add("--full", action="store_true", help="write out every formula and threshold")
        add("--blank", action="store_true", help="leave the figures out, as an exercise")
        add("--decimals", type=int, default=3, metavar="N", help="default: 3")
        return
    add("answers", nargs="?", help="your table or filled blank; a tree as .json or indented text as .tree; or .rules")
    add("--best", metavar="COLUMN", help="the column that you would split on")
    add("--tolerance", type=float, metavar="X", help="pass a figure that is this close, whatever its decimals")
    figures = command.add_argument_group("your figures", "For the node's own, give only the number.")
    for figure, typed in FIGURES.items():
        figures.add_argument(f"--{figure.replace('_', '-')}", action="extend", nargs="+", metavar=typed)
