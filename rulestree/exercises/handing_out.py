"""`hand_out`: everyone's sheet and key, written over nothing; and the register of what was issued."""

from __future__ import annotations

import errno
import json
import os
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..core.messages import already_warned, listed
from ..core.writing import FilePath, write
from .class_list import ClassList, Gradebook, read_class_list
from .exercise import exercise
from .sheet import Record, file_name, record_in

REGISTER_NAME = "issued.json"
MOST_STUDENTS = 5_000


class Register(NamedTuple):
    """What was handed out, against which sheets are checked when they come back."""

    records: dict[str, Record]  # By the student's ID.
    gradebook: Gradebook | None = None

    def to_json(self) -> str:
        """Each sheet's code, and the columns of the class list that the grades go back with."""
        sheets = [record.code() for record in self.records.values()]
        gradebook = self.gradebook._asdict() if self.gradebook else None
        return json.dumps({"sheets": sheets, "gradebook": gradebook}, indent=0) + "\n"

    @classmethod
    def read(cls, issued: FilePath) -> Register:
        """The register in this file, or in this folder."""
        path = Path(issued).expanduser()
        file = path / REGISTER_NAME if path.is_dir() else path
        try:
            saved = json.loads(file.read_bytes())
            if isinstance(saved, list):  # As release 0.2.0 saved it.
                saved = {"sheets": saved, "gradebook": None}
            records = [record_in([code]) for code in saved["sheets"]]
            gradebook = Gradebook(**saved["gradebook"]) if saved["gradebook"] else None
        except (ValueError, TypeError, KeyError):
            records = []
        if not records or None in records:
            raise ValueError(f"{file} is not the register that was written with the sheets")
        return cls({record.student: record for record in records if record}, gradebook)


def hand_out(
    students: FilePath | pd.DataFrame | Iterable[Any] | Mapping[Any, str],
    folder: FilePath,
    format: str = "html",
    seed: int | str | None = None,
    graded: bool = True,
    id_column: str | None = None,
    **options: Any,
) -> None:
    """Write each student's sheet into `folder`/sheets, its key into `folder`/keys, and a register for `mark`.

    Parameters
    ----------
    students : path, DataFrame, list of IDs, or {ID: name}
        Up to 5,000. A class list may be as Moodle or Canvas exports it.
    folder : path
        A new or empty folder.
    format : str
        html, xlsx, docx, tex, md or txt.
    seed : whole number or text, optional
        The assignment's name. With each ID, it settles that student's table. Without it, every call gives new tables.
    graded : bool
        If false, HTML sheets check themselves, for practice, and cannot be handed in.
    id_column : str, optional
        The heading of the class list's column of IDs, if it is not a usual one.
    **options
        As for `exercise`.

    Examples
    --------
    >>> import os, tempfile
    >>> from rulestree import hand_out
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     hand_out(["s101", "s102"], folder, "md")
    ...     sorted(os.listdir(f"{folder}/sheets"))
    ['s101.md', 's102.md']
    """
    people, gradebook = _class_list(students, id_column)
    ids = [student for student, _ in people]
    if not 0 < len(ids) <= MOST_STUDENTS:
        raise ValueError(f"A class has from 1 to {MOST_STUDENTS:,} students")
    if faulty := [repr(student) for student, times in Counter(ids).items() if times > 1 or not student]:
        raise ValueError(f"Each student needs their own ID, and the list has {listed(faulty)} empty or more than once")
    home = empty_folder(folder)
    assignment = secrets.token_hex(4) if seed is None else str(seed)
    files: dict[str, str | bytes] = {}
    register = Register({}, gradebook)
    for (student, name), stem in zip(people, file_names(ids)):
        with already_warned() if files else nullcontext():  # Any warning about the table is given once.
            own = exercise(f"{assignment}/{student}", **options)
        own._sheet.record = own._sheet.record._replace(student=student, name=name, assignment=assignment).checked()
        register.records[student] = own._sheet.record
        files[f"sheets/{stem}.{format}"] = own._content(format, False, graded)
        files[f"keys/{stem}.{format}"] = own._content(format, True, graded)
    write_all(home, files | {REGISTER_NAME: register.to_json()})


def _class_list(students: Any, id_column: str | None) -> ClassList:
    """The students, from any of the forms that `hand_out` takes."""
    if isinstance(students, ClassList):
        return students
    if isinstance(students, str | os.PathLike | pd.DataFrame):
        return read_class_list(students, id_column)
    pairs = students.items() if isinstance(students, Mapping) else ((student, "") for student in students)
    return ClassList([(str(student).strip(), str(name)) for student, name in islice(pairs, MOST_STUDENTS + 1)])


def empty_folder(folder: FilePath) -> Path:
    """The folder's path, if it is new or empty."""
    home = Path(folder).expanduser()
    if home.exists() and (not home.is_dir() or any(home.iterdir())):
        raise FileExistsError(
            errno.EEXIST, "already holds something, which would be overwritten; name a new folder", str(folder)
        )
    return home


def write_all(home: Path, files: Mapping[str, str | bytes]) -> None:
    """Write every file or, after a failure, leave none of them and none of the folders made for them."""
    with ExitStack() as undo:
        for name, content in files.items():
            path = home / name
            for folder in reversed(path.parents):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            write(path, content)
            undo.callback(path.unlink)
        undo.pop_all()


def file_names(texts: Iterable[str]) -> Iterator[str]:
    """Names that all differ, even in lower case. `file_name` leaves no dots, so a number after one is free."""
    seen = Counter[str]()
    for name in map(file_name, texts):
        seen[name.casefold()] += 1
        yield name if seen[name.casefold()] == 1 else f"{name}.{seen[name.casefold()]}"
