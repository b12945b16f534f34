"""What all commands share, and the commands for models, each as a few calls to the library."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Collection, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ..core import writing
from ..core.keywords import FLAGGING, FOR_RULES, KEYWORDS, RULE_OPTIONS, SCORECARD_OPTIONS
from ..core.messages import suggest
from ..core.options import RULE_LEARNERS
from ..cross_validation import evaluate
from ..evaluation.figures import RuleFigures
from ..fitted import FittedModel
from ..loading import catalogue, from_rules_file, load, load_dataset, rules_text
from ..models.rule_text import is_source_file
from ..printing import office, outline, preview
from ..printing.document import Document, Grid, Hint, Paragraph, to_text
from ..printing.markup import to_page
from ..printing.printable import shortened
from ..printing.rules import table_and_results
from ..reports import report
from ..ruleset import learn_rules
from ..scorecard import learn_scorecard
from ..tables.cells import is_text
from ..tables.delimited import Delimited, unguarded
from ..tables.formats import is_too_large, parquet_dataset
from ..tables.read import LargeSource, Source
from ..tree import Tree, learn
from .arguments import COMMANDS, for_the_shell

EXTENSIONS = {
    ".md": "markdown",
    ".tex": "latex",
    ".xlsx": "excel",
    ".py": "python",
    ".gv": "dot",
    ".mmd": "mermaid",
    ".tikz": "tikz",
    ".txt": "text",
    ".rules": "source",
}


class Job:
    """One run of a command, which is the method of that name. `given` holds the parsed arguments."""

    def __init__(self, arguments: Namespace) -> None:
        self.given, self.remark, self.status = vars(arguments), "", 0
        self.output = self.given.get("path") or self.given.get("output")
        suffix = Path(self.output or "x.text").suffix.lower()
        self.format = self.given.get("format") or EXTENSIONS.get(suffix, suffix[1:] or "text")
        if self.format not in (COMMANDS[arguments.command].formats or [self.format]):
            raise ValueError(f"{arguments.command} cannot write a {suffix} file; name a --format")
        if self.format in ("excel", "word", "png", "pdf") and not self.output:
            raise ValueError(f"The format {self.format} needs a file: pass --output")
        taken = list(self.passed("table", "model", "answers", "working", "test", "baseline").values())
        taken += filter(is_source_file, [self.given.get("start_with") or ""])
        for path in filter(None, [self.output, self.given.get("save")]):
            if any(_same_file(path, other) for other in taken):
                raise ValueError(f"{path} is in use in this command, and would be overwritten; choose another name")
            taken.append(path)

    def run(self) -> str | bytes:
        """What the command prints. Any `remark` that is left is for the standard error."""
        output: str | bytes = getattr(self, self.given["command"])()
        if self.output and output:
            writing.write(self.output, output)
            return ""
        if self.format == "text" and self.remark:
            output, self.remark = f"{self.remark}\n{output!s}", ""
        return output

    def source(self, path: str, like: FittedModel[Any] | None = None, every_row: bool = False) -> Source:
        if path != "-" and not os.path.exists(path):
            if path in catalogue():
                return Source(load_dataset(path), like=like)
            hint = "" if Path(path).suffix else f", nor a bundled table of that name; {suggest(path, catalogue())}"
            raise ValueError(f"There is no file {path}{hint}")
        with suppress(ValueError):  # Source will say what is wrong, and name the file.
            if (dataset := parquet_dataset(Path(path))) and is_too_large(dataset):
                return LargeSource(Path(path), like)
        return Source(path, **self.layout(), like=like, every_row=every_row)

    def passed(self, *names: str) -> dict[str, Any]:
        """Those of these arguments that were given."""
        return {name: self.given[name] for name in names if self.given.get(name) is not None}

    def layout(self) -> dict[str, Any]:
        """The options that find the table in a file."""
        names = [name.strip() for text in self.given["names"] or [] for name in text.split(",")]
        return self.passed("encoding", "sheet", "separator", "header", "header_line") | {"names": names}

    def typed(self, source: Source, **columns: Any) -> pd.DataFrame:
        return source.typed(self.given["decimal"], self.given["dayfirst"], **columns)

    def options(self, source: Source) -> dict[str, Any]:
        """The library's keywords, with columns named as the file names them."""

        def columns(text: str) -> list[Hashable]:
            return [source.name(part) for part in ([text] if text in source.cells.columns else text.split(","))]

        options = self.passed(*COMMANDS[self.given["command"]].options)
        for name, value in options.items():
            if KEYWORDS[name].kind == "columns":
                options[name] = [column for text in value for column in columns(text)]
            elif name in ("counts", "weights"):
                options[name] = columns(value) if len(columns(value)) > 1 else columns(value)[0]
            elif KEYWORDS[name].kind == "pairs":
                options[name] = _pairs(name, value)
            elif name == "start_with" and is_source_file(value):
                options[name] = rules_text(value)
        return options

    def training(self) -> tuple[pd.DataFrame, Hashable, dict[str, Any]]:
        """The table, its target and the learning options."""
        source = self.source(self.given["table"])
        names: list[Hashable] = list(source.cells.columns)
        options = self.options(source)
        weighting = [options.get("counts"), options.get("weights")]
        if isinstance(weighting[0], list):  # A count column for each class.
            target, weighting = self.given["target"] or "class", [*weighting[0], weighting[1]]
        elif self.given["target"] is None:
            target = [name for name in names if name not in weighting][-1]
            self.remark = f"The target is the last column, {target}; choose another with --target."
        else:
            target = source.name(self.given["target"])
        used = {target, *weighting, *options.get("features", names)} - set(options.get("ignore", []))
        df = self.typed(source, labels=options.get("categorical", []), unused=set(names) - used, target=target)
        if len(df.columns) < 2:
            raise ValueError(f"{source.label} has only one column; name its separator=")
        return df, target, options

    def learner(self, options: dict[str, Any]) -> Any:
        """The function that learns the kind of model asked for, by the command or by its options."""
        asked = {self.given["command"], *(kind for kind in ("rules", "scorecard") if self.given.get(kind))}
        if {"rules", "scorecard"} <= asked:
            raise ValueError("Choose one of --rules and --scorecard")
        if "scorecard" in asked:
            _refuse(options.keys() - SCORECARD_OPTIONS, "is not an option of scorecards")
            return learn_scorecard
        has_rule_options = options.keys() & FOR_RULES and "learn" not in asked
        if "rules" in asked or has_rule_options or options.get("algorithm", "").lower() in RULE_LEARNERS:
            _refuse(options.keys() - RULE_OPTIONS, "is an option of trees, not of rule lists")
            return learn_rules
        return learn

    def model(self) -> tuple[FittedModel[Any], pd.DataFrame | None]:
        """The model, learned or loaded; and the held-out rows, if any."""
        if self.given["command"] == "recount":
            model = self.counted(self.given["table"])
        elif _is_model_file(self.given["table"]):
            _refuse(self.passed(*KEYWORDS), "needs a table to learn from. To count a model on one, use recount")
            model = load(self.given["table"])
        else:
            df, target, options = self.training()
            model = self.learner(options)(df, target, **options)
        return model, self.typed(self.source(self.given["test"], model)) if self.given["test"] else None

    def counted(self, table: str) -> FittedModel[Any]:
        """The model, with the counts of this table."""
        path = self.given["model"]
        model = load(path)
        source = self.source(table, None if is_source_file(path) else model)
        options = self.options(source)
        quota = {name: options.pop(name) for name in FLAGGING if name in options}
        if is_source_file(path):  # Read again, so that its words are checked against the table's.
            unused = set(source.cells.columns) - {model.target, *(column.name for column in model._model.columns)}
            df = self.typed(source, labels=options.get("categorical", []), unused=unused, target=model.target)
            model = from_rules_file(path, df, **options)
            return model.recount(df, **quota) if quota else model
        _refuse(options.keys() - {"counts", "weights"}, "is for a .rules file; a saved model keeps its own")
        return model.recount(self.typed(source), **options, **quota)

    def table(self, df: pd.DataFrame) -> bytes:
        if self.format == "excel":
            return office.frame_to_xlsx(df, df.attrs.get("formats", {}))
        return office.to_csv(df, "\t" if self.format == "tsv" else ",", for_a_file=bool(self.output))

    def shown(self, printable: Any, **options: Any) -> str | bytes:
        if self.format == "csv":
            frame = printable.to_frame(**options)
            named = not isinstance(frame.index, pd.RangeIndex)
            frame = frame.reset_index(names=frame.index.name or "", allow_duplicates=True) if named else frame
            return self.table(frame)
        if self.format == "excel":
            return office.to_xlsx(printable._document(**options))
        if self.format == "html" and self.output:
            return to_page(printable._document(**options)).encode()
        if self.format == "text":
            return self.text(printable._document(**options))
        text: str = getattr(printable, f"to_{self.format}")(**options)
        return (text.rstrip("\n") + "\n").encode()

    def text(self, document: Document) -> str:
        """Whole in a file. Elsewhere, only the top of a long table of rules."""
        if not self.output:
            document = shortened(document, "For all of them, pass --output FILE.txt.")
        blocks = [Hint(*map(for_the_shell, block.parts)) if isinstance(block, Hint) else block for block in document]
        return to_text(blocks) + "\n"

    def tree_and_rules(self, tree: Tree, test: pd.DataFrame | None) -> str:
        model, how_to_get_all = tree._model, "For all of it, pass --output FILE.txt."
        shown, branches = (model, outline.branches(model)) if self.output else preview.preview(model, how_to_get_all)
        figures = RuleFigures(model.as_rules, test)
        rules = table_and_results(figures if shown is model else RuleFigures(shown.as_rules))
        lines = [*map(Paragraph, outline.opening(model) + branches), *rules]
        ending = preview.beside_the_whole(shown, model, how_to_get_all, test)
        return self.text([*lines, *ending, *tree._cautions(figures, test)])

    def learn(self) -> str | bytes:
        model, test = self.model()
        if self.format in ("json", "svg", "dot", "mermaid", "tikz") and not isinstance(model, Tree):
            raise ValueError(f"Only a tree has a {self.format} form")
        if self.format == "json":
            output: str | bytes = (json.dumps(model, ensure_ascii=False) + "\n").encode()
        elif self.format == "sql":
            output = self.shown(model, dialect=self.given["dialect"], output=self.given["sql_output"])
        elif self.format in ("png", "pdf"):
            output = model.plot(self.given["plot"], test=test).written(self.format)
        elif self.format in ("source", "python", "svg", "dot", "mermaid", "tikz"):
            output = self.shown(model)
        elif self.format == "text" and isinstance(model, Tree) and self.given["command"] == "learn":
            output = self.tree_and_rules(model, test)
        else:
            output = self.shown(model.rules() if isinstance(model, Tree) else model, test=test)
        if self.given["save"]:
            model.save(self.given["save"])
        return output

    rules = scorecard = recount = learn

    def monitor(self) -> str | bytes:
        model = self.counted(self.given["baseline"]) if self.given["baseline"] else load(self.given["model"])
        if not model._model.schema.counted:
            raise ValueError(f"{self.given['model']} has no counts to compare with; name a table in --baseline")
        source = self.source(self.given["table"], model)
        found = model.monitor(self.typed(source), **self.options(source))
        self.status = 0 if found.ok else 1
        return self.shown(found)

    def evaluate(self) -> str | bytes:
        time = self.given["time"]
        if self.given["test"] or _is_model_file(self.given["table"]):
            model, test = self.model()
            if test is None:
                raise ValueError("Name the rows to try the model on, as in: rulestree evaluate model.json test.csv")
            return self.shown(model.evaluate(test, time=time))
        df, target, options = self.training()
        return self.shown(evaluate(df, target, self.given["folds"], self.learner(options), time, **options))

    def predict(self) -> bytes:
        if self.format in ("parquet", "json", "arff"):
            raise ValueError("predict writes .csv, .tsv or .xlsx")
        model, name = load(self.given["model"]), self.given["column"]
        source = self.source(self.given["table"], model, every_row=True)
        if isinstance(source, LargeSource):
            raise ValueError(f"{source.label} is too large to answer in memory; run the model's --format sql in DuckDB")
        rows = self.typed(source, unused=[model.target])
        added = _answers(model, rows, name, self.given["reasons"], self.given["proba"])
        clashes = added.columns.intersection(source.cells.columns)
        if len(clashes):
            raise ValueError(f"{source.label} already has a column {clashes[0]!r}; name the new one with --column")
        table = source.written.reset_index(drop=True)
        if isinstance(source.file, Delimited):  # In a workbook, cells get their types, unless that would lose a unit.
            table = table.astype(object).map(unguarded)
            for heading in table.columns.intersection(rows.columns) if self.format == "excel" else ():
                if not is_text(rows[heading]) and heading not in rows.attrs.get("units", ()):
                    table[heading] = rows[heading].astype(object).where(rows[heading].notna(), table[heading])
        table = pd.concat([table, added], axis=1)
        table.attrs = {"formats": source.formats}
        return self.table(table)

    def report(self) -> str:
        if not self.output:
            raise ValueError("Name the report's file, such as report.html")
        model, test = self.model()
        labels = [text.partition("=") for text in self.given["label"] or []]
        if not all(name and words for name, _, words in labels):
            raise ValueError('--label takes COLUMN=WORDS, like --label "int_rate=interest rate"')
        names = {name: words for name, _, words in labels}
        report(model, self.output, test, self.given["title"], self.given["note"], names, time=self.given["time"])
        return ""

    def datasets(self) -> str | bytes:
        if self.given["name"]:
            content = self.table(load_dataset(self.given["name"]))
            file = Path(self.output or "").expanduser()
            if file.is_file() and file.stat().st_size and file.read_bytes() != content:
                raise ValueError(f"{self.output} already exists, and would be overwritten; choose another name")
            return content
        rows = [
            [name, str(len(load_dataset(name))), table["target"], f"{table['about']} {table['credit']}."]
            for name, table in catalogue().items()
        ]
        return to_text([Grid(["Name", "Rows", "Target", "About"], rows)]) + "\n"


def _answers(model: FittedModel[Any], df: pd.DataFrame, name: str, reasons: bool, proba: bool) -> pd.DataFrame:
    """The columns that `predict` adds to a table."""
    added = model.predict(df).to_frame(name)
    if reasons:
        why = model.apply(df).iloc[:, :2].astype({"reason": object})
        added = added.join(why.add_prefix("" if name == "prediction" else f"{name}_"))
    return added.join(model.predict_proba(df).add_prefix(f"{name}_")) if proba else added


def _is_model_file(path: str) -> bool:
    return Path(path).suffix.lower() in (".json", ".rules")


def _refuse(options: Collection[str], why: str) -> None:
    if options:
        raise ValueError(f"{min(options)}= {why}")


def _pairs(option: str, texts: list[str]) -> dict[str, str] | str:
    """From `bad=18 fair=2`, or `bad=18,fair=2`; or the one word `balanced`."""
    if texts == ["balanced"]:
        return texts[0]
    pairs = [pair.rpartition("=") for text in texts for pair in (text.split(",") if text.count("=") > 1 else [text])]
    if not all(name for name, _, _ in pairs):
        raise ValueError(f"--{option} takes NAME=VALUE, not {' '.join(texts)!r}")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _same_file(a: str, b: str) -> bool:
    if b == "-":
        return os.path.isfile(a) and os.path.samestat(os.stat(a), os.fstat(sys.stdin.fileno()))
    first, second = (Path(path).expanduser() for path in (a, b))
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()
