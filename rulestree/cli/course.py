"""The commands for students and for lecturers."""

from __future__ import annotations

import csv
import io
import json
import os
import re
import sys
from collections.abc import Hashable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from ..checker.check import check
from ..checker.labels import measure_in
from ..checker.markup import WrittenTable, blocks_of, lines_of
from ..checker.tables import tables_in
from ..core.keywords import TREE_OPTIONS
from ..core.messages import counted, extra
from ..exercises.class_list import read_class_list
from ..exercises.exercise import MOST_VARIANTS, exercise, moodle_xml
from ..exercises.grades import mark
from ..exercises.handing_out import hand_out
from ..fitted import FittedModel
from ..models.condition_text import masked
from ..printing import office
from ..printing.document import Field, Grid
from ..printing.filled import READERS, file_bytes
from ..tables.delimited import decoded
from ..tables.read import Source, read_table
from ..tree import Tree, learn
from ..working.classroom import LEARNERS, classroom_rules
from ..working.gain_table import GainTable, gain_table
from ..working.grid import ALL_ROWS
from ..working.problem import Problem, name_and_key
from ..working.rule_scores import rule_scores
from ..working.whole_tree import Working
from .arguments import FIGURES
from .commands import Job

WRITTEN = (".md", ".markdown", ".tex", ".txt")  # The files that may hold written working.
EXTENSIONS = {"text": "txt", "markdown": "md", "latex": "tex", "excel": "xlsx", "word": "docx"}


class CourseJob(Job):
    data: pd.DataFrame | None = None  # The table, where it stands in one file with the working.

    def source(self, path: str, like: FittedModel[Any] | None = None, every_row: bool = False) -> Source:
        if self.data is not None and path == self.given["table"]:
            return Source(self.data)
        return super().source(path, like, every_row)

    def problem(self) -> tuple[pd.DataFrame | None, Hashable, dict[str, Any]]:
        """As `training`; but in place of a file, there may be counts."""
        text = self.given["table"]
        if "[" not in text or os.path.exists(text):
            return self.training()
        return None, self.given["target"], self.passed(*TREE_OPTIONS) | {"counts": text}

    def where(self) -> dict[Hashable, list[str | None]]:
        path: dict[Hashable, list[str | None]] = {}
        for text in self.given["where"] or []:
            test = name_and_key(masked(f"{text}?" if text.rstrip().endswith("=") else text))
            if not test:
                raise ValueError(f"--where takes tests like Outlook=Rainy or 'Temp<=23.75', not {text!r}")
            name, key = test
            path.setdefault(name, []).append(None if key == "?" else key)
        return path

    def text_of(self, path: str) -> str:
        return decoded(sys.stdin.buffer.read() if path == "-" else file_bytes(path), self.given["encoding"])

    def candidates(self, options: dict[str, Any]) -> dict[str, Any]:
        """--rule, as `rule_scores` takes it."""
        if "[" not in self.given["table"]:
            return {"rules": "\n".join(self.given["rule"]), "counts": options.get("counts")}
        named = (text.partition("=") for text in self.given["rule"])
        return {"rules": {name: _numbers(pair) for name, _, pair in named}, "counts": _numbers(options["counts"])}

    def pruned(self, df: Any, target: Hashable, options: dict[str, Any]) -> Tree:
        tree, path = learn(df, target, **options), self.given["test"]
        if path is None and self.given["alpha"] is None:
            return tree
        validation = self.typed(self.source(path, tree)) if path else None
        counts = options.get("counts") if validation is not None and options.get("counts") in list(validation) else None
        return tree.prune(validation, alpha=self.given["alpha"], counts=counts)

    def app(self) -> str:
        extra("rulestree.app", "app").serve(self.given["host"], self.given["port"], not self.given["no_browser"])
        return ""

    def gains(self) -> str | bytes:
        df, target, options = self.problem()
        style = self.passed("full", "blank", "decimals")
        by_rules = options.get("algorithm") in LEARNERS
        whole = self.given["all"] or self.given["test"] or self.given["alpha"] is not None or by_rules
        if self.given["rule"]:
            scores = rule_scores(df, target, self.where(), decimals=style["decimals"], **self.candidates(options))
            return self.shown(scores)
        if whole and (self.given["where"] or df is None):
            raise ValueError("The whole working needs a table of rows, and takes no --where")
        working: Any
        if df is not None and by_rules:
            working = classroom_rules(Problem(df, target, options).root.table, options, None)[1]
        elif whole:
            working = self.pruned(df, target, options).working(**style)
        else:
            working = gain_table(df, target, self.where(), **style, **options)
        if style["blank"] and not isinstance(working, GainTable | Working):
            raise ValueError("--blank is for gain tables; rules and a pruning have no blank")
        if style["blank"] and self.format == "excel":
            return _blank_workbook(working.to_frame())
        return self.shown(working)

    def check(self) -> str | bytes:
        answers = {name: _figures(name, self.given[name]) for name in FIGURES if self.given[name]}
        answers |= self.answers(self.given["answers"]) if self.given["answers"] else {}
        answers |= self.passed("tolerance", "best", "predicted")
        answers |= {"working": self.text_of(self.given["working"])} if self.given["working"] else {}
        if answers.keys() <= {"tolerance"} and not self.given["rule"]:
            answers |= self.whole_solution(self.given["table"])
        df, target, options = self.problem()
        if self.given["test"] or self.given["alpha"] is not None:
            verdicts = check(self.pruned(df, target, options), **answers)
        else:
            options |= self.candidates(options) if self.given["rule"] else {}
            verdicts = check(df, target, self.where(), **answers, **options)
        self.status = 0 if verdicts.ok else 1
        return self.shown(verdicts)

    def whole_solution(self, path: str) -> dict[str, Any]:
        """The working in a file that also holds its table, which becomes `data`. Nothing, for a file of data alone."""
        if path != "-" and Path(path).suffix.lower() not in WRITTEN:
            return {}
        text = self.text_of(path)
        table, as_csv = _data_table_in(text), io.StringIO()
        if not table:
            raise ValueError(f"{path} has no table of data; name that first, as in: rulestree check data.csv {path}")
        csv.writer(as_csv, delimiter="\t").writerows(table)
        reading = self.passed("decimal", "dayfirst")
        self.data = read_table(io.StringIO(as_csv.getvalue()), separator="tab", header=True, **reading)
        return {"working": text}

    def answers(self, path: str) -> dict[str, Any]:
        """A file as the keyword of `check` that takes it."""
        suffix = Path(path).suffix.lower()
        if suffix == ".json":
            try:
                return {"tree": json.loads(self.text_of(path))}
            except ValueError as error:
                raise ValueError(f"{path} is not a nested dict in JSON: {error}") from None
        if suffix in (".rules", ".tree"):
            return {suffix[1:]: self.text_of(path)}
        text = self.text_of(path) if suffix in WRITTEN else ""
        is_a_form = ALL_ROWS in text or (suffix == ".txt" and "=" not in text)
        if text and not is_a_form:
            return {"working": text}
        has_tables = suffix in READERS and tables_in(path)  # Any other table is read as text, to keep its zeros.
        return {"table": path if has_tables else Source(path, self.given["encoding"], header=True).texts()}

    def settings(self) -> dict[str, Any]:
        """The keywords for `exercise`."""
        settings = self.passed("rows", "columns", "depth", "criterion", "numeric", "tolerance", "title")
        if not self.given["table"]:
            if self.given["fixed"] or self.given["target"]:
                raise ValueError("--fixed and --target are about a table of yours: name it with --like")
            return settings
        df, target, options = self.training()
        return settings | options | {"table" if self.given["fixed"] else "like": df, "target": target}

    def exercise(self) -> str | bytes:
        extension, seed = EXTENSIONS.get(self.format, self.format), self.given["seed"]
        if self.given["students"]:
            return self.for_a_class(extension if self.given["format"] else "html")
        if extension == "xml" or self.given["variants"] is not None:
            return self.bank(extension)
        if seed is None and not self.given["fixed"]:
            raise ValueError("Give a seed, such as a student's number; or a class list, with --students")
        own = exercise(seed, **self.settings())
        if extension == "txt" and not self.output:
            return own.to_text(self.given["key"]) + "\n"
        content = own._content(extension, self.given["key"], self.given["graded"])
        return content.encode() if isinstance(content, str) else content

    def for_a_class(self, extension: str) -> str:
        """Nothing to print: it writes everyone's sheet into the output folder."""
        if not self.output:
            raise ValueError("Name a new folder for the sheets with --output")
        people = read_class_list(self.given["students"], self.given["id_column"], **self.layout())
        hand_out(people, self.output, extension, self.given["seed"], not self.given["practice"], **self.settings())
        wrote = f"Wrote {counted(len(people.students), 'sheet')} in {Path(self.output, 'sheets')}"
        first = ", ".join(filter(None, people.students[0]))
        self.remark = f"{wrote}; the first is for {first}. Keep the rest of {self.output} to yourself."
        return ""

    def bank(self, extension: str) -> bytes:
        """A Moodle question bank."""
        variants = 20 if self.given["variants"] is None else self.given["variants"]
        if extension not in ("xml", "txt") or not 0 < variants <= MOST_VARIANTS:
            raise ValueError(f"--variants takes from 1 to {MOST_VARIANTS:,}, for a Moodle bank such as -o bank.xml")
        settings: dict[str, Any] = {"depth": 1} | self.settings()  # A cloze question asks only about the root.
        prefix = "" if self.given["seed"] is None else f"{self.given['seed']}/"
        return moodle_xml(exercise(f"{prefix}{number}", **settings) for number in range(1, variants + 1)).encode()

    def mark(self) -> str:
        grades = mark(self.given["folder"], self.given["issued"], unregistered=self.given["unregistered"])
        if not self.output:
            return f"{grades}\n"
        grades.save(self.output, "xlsx" if self.given["excel"] else "csv", self.given["points"])
        self.remark = f"{grades._summary()} The grades and feedback are in {self.output}."
        return ""


def _data_table_in(text: str) -> list[Sequence[str]]:
    """The headings and rows of a solution's first table that names no measure, with any pieces on the next page."""
    tables = [one for one in blocks_of(lines_of(text)) if isinstance(one, WrittenTable) and len(one.rows) > 1]
    tables = [one for one in tables if not any(len(name) > 1 and measure_in(name).role for name in one.header)]
    rows = [tables[0].header, *tables[0].rows] if tables else []
    for before, table in pairwise(tables):
        if table.header != rows[0] or table.rows[0] in rows or table.lines[0].number > before.lines[-1].number + 6:
            break
        rows += table.rows
    return rows


def _blank_workbook(frame: pd.DataFrame) -> bytes:
    """One table and nothing else, so that any reader of spreadsheets gives it back."""
    first = list(frame.columns).index("Branch") + 1
    rows = [[*(cell or "" for cell in row[:first]), *(Field("") for _ in row[first:])] for row in frame.to_numpy()]
    return office.sheets_to_xlsx({"Answers": [Grid(list(frame.columns), rows)]})


def _numbers(text: str) -> list[str]:
    return re.findall(r"[\d.]+", text)


def _figures(name: str, texts: list[str]) -> Any:
    """From `0.94`, `Outlook=0.247`, `Outlook:Rainy=0.971` or, at a threshold, `Age:35=0.109`."""
    if len(texts) == 1 and "=" not in texts[0]:
        return texts[0]
    figures: dict[Any, Any] = {}
    for text in texts:
        subject, _, figure = text.rpartition("=")
        column, _, part = subject.partition(":")
        if not subject or isinstance(figures.get(column), dict) != bool(part and column in figures):
            raise ValueError(f"--{name.replace('_', '-')} takes one figure, or each as {FIGURES[name]}; not {text!r}")
        if part and FIGURES[name].startswith("COLUMN"):
            figures.setdefault(column, {})[part] = figure
        else:
            figures[(column, part) if part else subject] = figure
    return figures
