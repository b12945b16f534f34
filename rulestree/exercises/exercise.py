"""`exercise`, and the Exercise that it returns."""

from __future__ import annotations

import numbers
import os
from collections.abc import Hashable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ..core import writing
from ..core.keywords import FOR_ANY_MODEL, Keyword
from ..core.messages import announce
from ..core.options import checked, takes
from ..printing import latex, markup, office
from ..printing.document import Document, Heading, to_text
from ..printing.filled import Part, lines_in, parts_in
from ..tables.columns import MISSING
from ..tables.prepare import prepare
from . import generating
from .marking import Marks, mark_sheet
from .moodle import to_moodle
from .page import graded_page, practice_page
from .sheet import Record, Sheet, check_settings, check_size, record_in

READING = {name: FOR_ANY_MODEL[name] for name in ("features", "ignore", "categorical", "counts")}
MOST_BORROWED_ROWS, MOST_VARIANTS = 100_000, 1_000


@takes(READING)
def exercise(
    seed: int | str | None = None,
    rows: int = 12,
    *,
    columns: int | None = None,
    depth: int = 2,
    criterion: str = "gain",
    numeric: bool | None = None,
    like: pd.DataFrame | None = None,
    table: pd.DataFrame | None = None,
    target: Hashable = None,
    tolerance: float = 0.005,
    title: str = "Decision tree exercise",
    **options: Any,
) -> Exercise:
    """A small table to work by hand, in which one column leads by 0.02 or more at each node that is asked about.

    Parameters
    ----------
    seed : whole number or text
        Such as a student's number. It gives the same exercise on every platform.
    rows : int
        From 6 to 60.
    columns : int, optional
        From 2 to 6, beside the target. Without it: one more than `depth` but at least 3; or up to 4 of those of `like`.
    depth : int
        How many levels of splits are asked for, from 1 to 4.
    criterion : str
        gain, gain_ratio, gini or error.
    numeric : bool, optional
        Whether one column holds numbers, for which a threshold must be found.
    like : DataFrame, optional
        Borrow this table's columns and values.
    table : DataFrame, optional
        Use this table as it is, with up to 200 rows and 10 columns. It needs no seed, and ties in it are accepted.
    target : column name, optional
        Of `like` or `table`; without it, the last column.
    tolerance : float
        How far off a figure may be and still earn its mark.
    title : str
    **options

    Returns
    -------
    Exercise

    Examples
    --------
    >>> from rulestree import exercise
    >>> sheet = exercise(20260417)
    >>> sheet.table.shape, sheet.mark(sheet.key).score
    ((12, 4), 1.0)
    """
    check_settings(criterion, depth, tolerance)
    is_a_seed = isinstance(seed, numbers.Integral | str) and not isinstance(seed, bool)
    if not is_a_seed and (seed is not None or table is None):
        raise TypeError(f"exercise() needs a seed, a whole number or text such as a student's ID; not {seed!r}")
    if (like is not None and table is not None) or (like is None and table is None and (target is not None or options)):
        raise TypeError("Give one table, as like= or as table=; target= and the options for reading are about it")
    student, counts = "" if seed is None else str(seed), None
    if table is not None:
        names, cells, counts = _plain_rows(table, target, options)
    else:
        check_size("rows", rows, 6, 60)
        if columns is not None:
            check_size("columns", columns, 2, 6)
        if numeric is not None:
            numeric = checked("numeric", numeric, Keyword("switch", ""))
        random = generating.SeededRandom(student)
        if like is None:
            names, draw = generating.made_up(random, columns or max(3, depth + 1), bool(numeric))
        else:
            names, cells, _ = _plain_rows(like, target, options)
            names, draw = generating.borrowed(random, names, cells, columns, depth, numeric)
        cells = generating.fair_table(draw, rows, len(names) - 1, depth, criterion)
    return Exercise(Record(names, cells, counts, criterion, int(depth), float(tolerance), title, student))


def _plain_rows(df: Any, target: Hashable, options: Any) -> tuple[list[str], generating.Rows, list[float] | None]:
    """A table as the learner reads it: its names, its rows of text and numbers, and their counts."""
    if isinstance(df, pd.DataFrame) and len(df) > MOST_BORROWED_ROWS:
        raise ValueError(f"A table for exercises has up to {MOST_BORROWED_ROWS:,} rows; pass a sample of it")
    if target is None and isinstance(df, pd.DataFrame):
        counted_by = options["counts"] if isinstance(options.get("counts"), str) else None
        target = next((name for name in reversed(df.columns) if name != counted_by), None)
    table = prepare(df, target, options | {"task": "classification"})
    announce(table.notices)
    columns = []
    for place, column in enumerate(table.features):
        if column.kind not in ("category", "number"):
            raise ValueError(f"Column {column.name!r} holds {column.kind}s; name it in ignore= or categorical=")
        values = [table.value(place, code) for code in range(1, table.sizes[place] + 1)]
        shown = [column.show(value) if column.ordered else str(value) for value in values]
        columns.append([None if code == MISSING else shown[code - 1] for code in table.codes[place].tolist()])
    columns.append([str(table.target.values[y]) for y in table.y.tolist()])
    names = [str(column.name) for column in (*table.features, table.target)]
    counts = None if table.weights is None else table.weights.tolist()
    return names, [list(row) for row in zip(*columns)], counts


class Exercise:
    """One student's exercise, from `exercise`. Each way to write its sheet takes `key=True` for the answers.

    Examples
    --------
    >>> from rulestree import exercise
    >>> sheet = exercise(7, depth=1)
    >>> answers = sheet.to_frame()
    >>> answers.loc[0, "Entropy"] = sheet.key.loc[0, "Entropy"]
    >>> sheet.mark(answers).marks[0]
    4
    """

    def __init__(self, record: Record) -> None:
        self._sheet = Sheet(record.checked())

    @property
    def table(self) -> pd.DataFrame:
        """The data. If the rows have counts, they are in a last column, Count."""
        frame, counts = self._sheet.table.copy(), self._sheet.record.counts
        return frame if counts is None else pd.concat([frame, pd.Series(counts, name="Count")], axis=1)

    @property
    def target(self) -> str:
        """The column to predict."""
        return self._sheet.record.columns[-1]

    @property
    def key(self) -> pd.DataFrame:
        """The right answers, as text: the frame of `to_frame`, filled in."""
        return self._sheet.frame(key=True)

    def to_frame(self, key: bool = False) -> pd.DataFrame:
        """The cells to fill in. Below the root, write each node's path in place of its number."""
        return self._sheet.frame(key)

    def mark(self, answers: pd.DataFrame | writing.FilePath) -> Marks:
        """The marks for a filled frame, a filled sheet's file, or the file that the graded page saves."""
        if not isinstance(answers, str | os.PathLike):
            return mark_sheet(self._sheet, [Part(None, answers if isinstance(answers, list) else [answers], [])])
        lines, own = lines_in(answers), self._sheet.record
        record = record_in(cell for line in lines for cell in line)
        if record and record._replace(student=own.student, name=own.name, assignment=own.assignment) != own:
            raise ValueError(f"{Path(answers).name} is the sheet of another exercise")
        return mark_sheet(self._sheet, parts_in(lines))

    def _document(self, key: bool = False) -> Document:
        return self._sheet.key() if key else self._sheet.blank()

    def _code_line(self, comment: str, key: bool) -> str:
        """The sheet's code, in a comment of this form. A key has none, so that it cannot be handed in."""
        return "" if key else comment.format(f"Keep this line: {self._sheet.record.code()}")

    def to_text(self, key: bool = False) -> str:
        return to_text(self._document(key))

    def to_markdown(self, key: bool = False) -> str:
        return markup.to_markdown(self._document(key)) + self._code_line("\n<!-- {} -->\n", key)

    def to_latex(self, key: bool = False) -> str:
        """A fragment that needs no package. `save` writes a whole document."""
        return latex.to_latex(self._document(key)) + self._code_line("\n% {}\n", key)

    def to_html(self, key: bool = False, graded: bool = False) -> str:
        """A whole page that checks itself; or, if `graded`, that holds no answers and saves a file to hand in."""
        if key:
            return markup.to_page([Heading(f"{self._sheet.record.title}: the key", 1), *self._document(key)[1:]])
        return graded_page(self._sheet) if graded else practice_page(self._sheet)

    def save(self, path: writing.FilePath, key: bool = False, graded: bool = False) -> None:
        """Write the sheet as .html, .xlsx, .docx, .tex, .md or .txt, by the path's extension."""
        writing.write(path, self._content(Path(path).suffix.lower()[1:], key, graded))

    def _content(self, extension: str, key: bool, graded: bool) -> str | bytes:
        """What a file with this extension holds."""
        if extension == "html":
            return self.to_html(key, graded)
        if extension == "xlsx":
            code = "" if key else self._sheet.record.code()
            return office.sheets_to_xlsx({"Key" if key else "Exercise": self._document(key)}, hidden=code)
        if extension == "docx":
            return office.to_docx(self._document(key), self._code_line("{}", key))
        if extension == "tex":
            start = "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n\\begin{document}\n"
            return f"{start}{self.to_latex(key)}\\end{{document}}\n"
        if extension == "md":
            return self.to_markdown(key)
        if extension == "txt":
            return self.to_text(key) + "\n" + self._code_line("\n{}\n", key)
        raise ValueError(f"A sheet's format must be html, xlsx, docx, tex, md or txt, not {extension!r}")

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return markup.to_html(self._document())


def moodle_xml(exercises: Iterable[Exercise]) -> str:
    """A question bank for Moodle: a cloze question on each exercise's root, with each slip as its value's feedback.

    Parameters
    ----------
    exercises : list of Exercise
        Up to 1,000 variants.

    Returns
    -------
    str
        Moodle XML, to be saved as UTF-8 and imported into a course's question bank.

    Examples
    --------
    >>> from rulestree import exercise, moodle_xml
    >>> moodle_xml([exercise(seed, depth=1) for seed in range(3)]).count('type="cloze"')
    3
    """
    sheets = [one._sheet for one in islice(exercises, MOST_VARIANTS + 1)]
    if not 0 < len(sheets) <= MOST_VARIANTS:
        raise ValueError(f"A bank holds from 1 to {MOST_VARIANTS:,} exercises")
    return to_moodle(sheets)
