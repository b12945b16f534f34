"""`mark`, which turns a folder of sheets into Grades."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..core.keywords import Keyword
from ..core.messages import amount, counted, listed, percent
from ..core.options import checked
from ..core.writing import FilePath
from ..printing import office
from ..printing.document import Document, Figure, Grid, Heading, Paragraph
from ..printing.filled import lines_in, parts_in
from ..printing.markup import to_page
from ..printing.printable import Printable
from ..tables.columns import loosely
from .handing_out import MOST_STUDENTS, Register, empty_folder, file_names, write_all
from .marking import SLIPS, Marks, mark_sheet
from .sheet import Record, Sheet, record_in

# What systems leave in a folder. Moodle's own files and folders start with a student's name, which may be a full stop.
SYSTEM_FILE = re.compile(r"(\.\w|~\$|__MACOSX)(?!.*_assignsubmission_)")


class Submission(NamedTuple):
    """A file, the sheet that it says it is, and its marks or the reason why it has none."""

    file: str
    record: Record | None = None
    marks: Marks | None = None
    note: str = ""


def mark(folder: FilePath, issued: FilePath | None = None, *, unregistered: bool = False) -> Grades:
    """The grades for every sheet in a folder and in the folders inside it, with a row for each student.

    Parameters
    ----------
    folder : path
        What the students handed in: up to 5,000 files, of up to 5 MB each.
    issued : path
        The folder that `hand_out` wrote. A sheet that was altered or is from another assignment is refused, and
        students who handed in nothing are listed.
    unregistered : bool
        In place of `issued`, mark each sheet by the table that it carries, which a student could have changed.

    Returns
    -------
    Grades

    Examples
    --------
    >>> import tempfile
    >>> from rulestree import hand_out, mark
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     hand_out(["s101"], folder, "md")
    ...     mark(f"{folder}/sheets", issued=folder).to_frame()[["student", "score", "note"]].values.tolist()
    [['s101', 0.0, 'Nothing is filled in']]
    """
    if (issued is not None) == bool(unregistered):
        raise ValueError(
            "Name the folder that the sheets were handed out from, with --issued or issued=. Or, to trust the table "
            "that each sheet carries, which a student could have changed, pass --unregistered or unregistered=True"
        )
    home = Path(folder).expanduser()
    if not home.is_dir():
        raise ValueError(f"There is no folder {folder}")
    register = None if issued is None else Register.read(issued)
    paths = (path.relative_to(home) for path in home.rglob("*") if path.is_file())
    files = sorted(islice((path for path in paths if not any(map(SYSTEM_FILE.match, path.parts))), MOST_STUDENTS + 1))
    if not 0 < len(files) <= MOST_STUDENTS:
        raise ValueError(f"{home} must hold from 1 to {MOST_STUDENTS:,} files")
    submissions = [_submission(home, name, register) for name in files]
    return Grades(_one_for_each_student(submissions, register.records if register else {}), register)


def _submission(home: Path, name: Path, register: Register | None) -> Submission:
    """One file's marks, or the reason why it has none."""
    file = name.as_posix().encode("utf-8", "backslashreplace").decode()
    record = None
    try:
        if (home / name).is_symlink():
            raise ValueError("It is a link, not a file")
        lines = lines_in(home / name)
        record = record_in(cell for line in lines for cell in line)
        if record is None:
            raise ValueError("It has no sheet code: it is not one of these sheets, or that line was deleted")
        if register and register.records.get(record.student) != record:
            raise ValueError("It is not the sheet that was issued: it is from another assignment, or was altered")
        marks = mark_sheet(Sheet(record), parts_in(lines))
        if not marks._findings and name.suffix.lower() == ".html":
            raise ValueError(f"{name.name} is the page, which holds no answers; ask for the .json file that it saves")
        unmarked = " ".join(note for note in marks._notes if " is not marked" in note)
        return Submission(file, record, marks, unmarked or ("" if marks._findings else "Nothing is filled in"))
    except Exception as error:  # Whatever one file does, the others are still marked.
        return Submission(file, record, note=str(error) if isinstance(error, ValueError | ImportError) else repr(error))


def _one_for_each_student(submissions: list[Submission], issued: Mapping[str, Record]) -> list[Submission]:
    """Each student's best file, in the order of their IDs; then the files that are nobody's."""
    records = {one.record.student: one.record for one in submissions if one.record} | dict(issued)
    files: dict[str, list[Submission]] = {student: [] for student in ("", *records)}
    for one in submissions:
        files[one.record.student if one.record else _student_named_in(one.file, records)].append(one)
    nobodys, rows = files.pop(""), []
    for student, own in sorted(files.items()):
        own.sort(key=lambda one: one.marks.score if one.marks else -1, reverse=True)
        best, *others = own or [Submission("", note="Not handed in")]
        also = listed([f"{one.file} ({one.note})" if one.note else one.file for one in others]) if others else ""
        note = ". ".join(
            filter(None, [best.note.removesuffix("."), also and f"The best of {len(own)} files; also {also}"])
        )
        rows.append(best._replace(record=records[student], note=note))
    return rows + nobodys


def _student_named_in(path: str, records: Mapping[str, Record]) -> str:
    """The ID of the student whose name, or else whose ID, is the longest in a path; or "" if there is no one such."""
    found: dict[tuple[int, int], list[str]] = {(0, 0): []}
    for student, record in records.items():
        for is_name, text in enumerate([student, record.name]):
            if text and _words(text) in _words(path):
                found.setdefault((is_name, len(text)), []).append(student)
    best = found[max(found)]
    return best[0] if len(best) == 1 else ""


@lru_cache(3 * MOST_STUDENTS)
def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {loosely(text)} ")


class Grades(Printable):
    """A class's marks, from `mark`.

    Examples
    --------
    >>> import tempfile
    >>> from rulestree import hand_out, mark
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     hand_out(["s101"], folder, "md")
    ...     mark(f"{folder}/sheets", folder).slips().columns.tolist()
    ['cause', 'slip', 'students', 'figures']
    """

    def __init__(self, submissions: list[Submission], register: Register | None) -> None:
        self._submissions, self._register = submissions, register

    def to_frame(self) -> pd.DataFrame:
        """A row for each student, and for each file that is nobody's. `note` says why a row has no marks."""
        rows = []
        for file, record, marks, note in self._submissions:
            owner = [record.student, record.name] if record else ["", ""]
            figures = [*marks.marks, round(marks.score, 4), marks.blank] if marks else [None] * 4
            rows.append([*owner, *figures, file, note])
        frame = pd.DataFrame(rows, columns=["student", "name", "marks", "out_of", "score", "blank", "file", "note"])
        return frame.astype({"marks": "Int64", "out_of": "Int64", "score": float, "blank": "Int64"})

    def slips(self) -> pd.DataFrame:
        """The named slips, commonest first: how many students made each, and in how many figures."""
        students, figures = Counter[str](), Counter[str]()
        for one in self._submissions:
            causes = [str(found.cause) for found in one.marks._findings if found.cause in SLIPS] if one.marks else []
            students.update(sorted(set(causes)))
            figures.update(causes)
        rows = [[cause, SLIPS[cause], count, figures[cause]] for cause, count in students.most_common()]
        return pd.DataFrame(rows, columns=["cause", "slip", "students", "figures"])

    def save(self, folder: FilePath, format: str = "csv", points: float = 100) -> None:
        """Write the grades, summary.html, and a page of feedback for each student, into a new or empty folder.

        The table of `to_frame`, with each `grade` out of `points`, is grades.csv (or .xlsx). If the class list came
        from Moodle or Canvas, it is details.csv (or .xlsx), and grades.csv is the file that the system imports.
        """
        if format not in ("csv", "xlsx"):
            raise ValueError(f"format must be csv or xlsx, not {format!r}")
        if not checked("points", points, Keyword("number", "")) > 0:
            raise ValueError(f"points must be above 0, not {points!r}")
        home, frame = empty_folder(folder), self.to_frame()
        frame["grade"] = [float(amount(points * one.marks.score)) if one.marks else None for one in self._submissions]
        table = office.frame_to_xlsx(frame, {}) if format == "xlsx" else office.to_csv(frame, for_a_file=True)
        done = [(one.record.student, one.marks) for one in self._submissions if one.record and one.marks]
        files: dict[str, str | bytes] = {"summary.html": to_page(self._document())}
        if self._register and self._register.gradebook:
            record = next(iter(self._register.records.values()))
            title = f"{record.title}: {record.assignment}"  # By its title alone, Canvas might take it for an old one.
            scores = {student: marks.score for student, marks in done}
            files["grades.csv"] = office.to_csv(self._register.gradebook.with_grades(title, scores, points))
        files[f"{'details' if 'grades.csv' in files else 'grades'}.{format}"] = table
        for (_, marks), stem in zip(done, file_names(student for student, _ in done)):
            grade = Paragraph(f"Grade: {amount(points * marks.score)} of {amount(points)}.")
            files[f"feedback/{stem}.html"] = to_page([Heading("Feedback", 1), grade, *marks._document()])
        write_all(home, files)

    def _summary(self) -> str:
        scores = self.to_frame()["score"]
        mean = f", with a mean score of {percent(scores.mean())}" if scores.count() else ""
        return f"{counted(scores.count(), 'sheet')} marked{mean}; {scores.isna().sum()} not marked."

    def _document(self) -> Document:
        rows = []
        for file, record, marks, note in self._submissions:
            figures = ["{}/{}".format(*marks.marks), Figure.share(marks.score)] if marks else ["", ""]
            rows.append([(record and record.student) or file, record.name if record else "", *figures, note])
        grades = Grid(["Student", "Name", "Marks", "Score", "Note"], rows, prose=4)
        document: Document = [Heading("Grades", 1), Paragraph(self._summary()), grades]
        slips = [[slip, *map(Figure.amount, counts)] for _, slip, *counts in self.slips().to_numpy()]
        if slips:
            document += [Heading("The commonest slips"), Grid(["Slip", "Students", "Figures"], slips)]
        return document
