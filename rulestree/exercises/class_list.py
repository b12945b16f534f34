"""A class list as Moodle or Canvas exports it, or as someone typed it; and the grades in the form that goes back.

Canvas's files are those of its gradebook_exporter.rb and gradebook_importer.rb. Moodle's are those of its grade export,
its download of participants, and its CSV grade import.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ..core.messages import amount, listed, not_found, warn
from ..core.writing import FilePath
from ..tables.columns import plain
from ..tables.read import Source

# Headings, in lower case and without spaces or punctuation. Of those for IDs, the best come first.
IDS = ("studentid", "studentnumber", "id", "userid", "idnumber")
LOGINS = ("username", "emailaddress", "login", "email")
MOODLE_IDS = ("idnumber", "username", "emailaddress")
NAMES = ("firstname", "givenname", "lastname", "surname", "familyname", "fullname", "studentname", "name", "student")
CANVAS_HEADINGS = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
LIKE_AN_ID = re.compile(r"\S*[\d@]\S*")


class Gradebook(NamedTuple):
    """The columns by which Moodle or Canvas knows each student."""

    system: str
    headings: list[str]
    rows: dict[str, list[str]]  # By ID.

    def with_grades(self, title: str, scores: Mapping[str, float], points: float) -> pd.DataFrame:
        """The table to import. A student with no score is left out, so that no grade of theirs is erased."""
        rows = [[*row, amount(points * scores[student])] for student, row in self.rows.items() if student in scores]
        if self.system == "Canvas":
            rows.insert(0, ["Points Possible", *[""] * (len(self.headings) - 1), amount(points)])
        return pd.DataFrame(rows, columns=[*self.headings, title], dtype=object)


class ClassList(NamedTuple):
    students: list[tuple[str, str]]  # Each one's ID and name.
    gradebook: Gradebook | None = None


def read_class_list(source: FilePath | pd.DataFrame, id_column: str | None = None, **layout: Any) -> ClassList:
    """The students in a frame or a file. `layout` takes the options of `read_table` that find the table."""
    table = _table(source, layout | ({} if id_column is None else {"header": True}))
    is_canvas = {"ID", "Section"} <= set(table) and table.columns[0] in ("Student", "LastName")
    if is_canvas:
        table = table[table["ID"] != ""]  # Its rows about the assignments, such as Points Possible, have no ID.
        table = table if "Student" in table else table.assign(Student=table["LastName"] + ", " + table["FirstName"])
    id_columns = _id_columns(table, id_column or ("ID" if is_canvas else None))
    others = [heading for heading in table.columns if heading != id_columns[0]]
    names = ["Student"] if is_canvas else [heading for heading in others if _key(heading) in NAMES] or others[:2]
    system, kept = ("Canvas", CANVAS_HEADINGS) if is_canvas else ("Moodle", [*_moodle_column(table), *names])

    students, rows = [], {}
    for row in table.to_dict("records"):
        student = next(filter(None, map(row.get, id_columns)), "")
        name = " ".join(filter(None, map(row.get, names)))
        if not row[id_columns[0]]:
            outcome = f"so their sheet is under {student}" if student else "and gets no sheet"
            warn(f"{name or 'A student'} has no {id_columns[0]}, {outcome}")
        if student:
            students.append((student, name))
            rows[student] = [row.get(heading, "") for heading in kept]
    return ClassList(students, None if kept == names else Gradebook(system, kept, rows))


def _table(source: FilePath | pd.DataFrame, layout: dict[str, Any]) -> pd.DataFrame:
    """The list's cells as text, under their headings. Without any, the first column is headed ID."""
    has_header = layout.pop("header", None)
    read = Source(source, header=bool(has_header), **layout)
    table = read.texts().map(lambda cell: "" if pd.isna(cell) else str(plain(cell)).removesuffix(".0"))
    first = table[:1].to_numpy().ravel().tolist()
    if len(first) == 1 and ":" in first[0] and not layout.get("separator"):  # Moodle offers this separator.
        return _table(source, layout | {"separator": ":", "header": has_header})
    if isinstance(read.file, pd.DataFrame) or has_header or layout.get("header_line") or layout.get("names"):
        return table.rename(columns=str)
    if has_header is False or LIKE_AN_ID.fullmatch(first[0]):
        return table.rename(columns={"column1": "ID"})
    is_over_ids = (not _are_ids(cells[:1]) and _are_ids(cells[1:]) for _, cells in table.items())
    if _key(first[0]) in NAMES or set(map(_key, first)) & {*IDS, *LOGINS} or any(is_over_ids):
        return _table(source, layout | {"header": True})
    raise ValueError(
        f"The class list starts with {first[0]!r}, which may be a student or a heading. Put the headings, such as ID "
        "and Name, in its first row; or name the heading of the IDs with id_column="
    )


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


def _are_ids(cells: pd.Series) -> bool:
    """Whether there are cells that are filled, and each is one word with a digit or an @, as no name is."""
    return any(cells) and all(map(LIKE_AN_ID.fullmatch, filter(None, cells)))


def _headed(table: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    """The columns that have these headings and are not empty, in this order."""
    return [heading for key in keys for heading in table.columns if _key(heading) == key and any(table[heading])]


def _emails(table: pd.DataFrame) -> list[str]:
    return [heading for heading in table.columns if all("@" in cell for cell in table[heading])]


def _id_columns(table: pd.DataFrame, named: str | None) -> list[str]:
    """The columns of IDs, best first. A student's is the first that they have, so one gap changes nobody else's."""
    first = table.columns[0]
    if named is not None:
        found = _headed(table, [_key(named)])
        if not found:
            raise not_found("column of IDs in the class list named", named, table.columns)
        return found
    found = _headed(table, IDS) + [first] * _are_ids(table[first]) + _headed(table, LOGINS) + _emails(table)
    if not found and _key(first) in NAMES and _key(first) != "student" and len(table.columns) > 1:
        raise ValueError(f"Say which of {listed(list(table.columns))} holds the students' IDs, with id_column=")
    return found or [first]


def _moodle_column(table: pd.DataFrame) -> list[str]:
    """If the list is Moodle's, the fullest column that it matches students on: ID number, username or email address."""
    keys = list(map(_key, table.columns))
    columns = _headed(table, MOODLE_IDS) if keys[0] in MOODLE_IDS or "firstname" in keys else []
    if not _are_ids(table.iloc[:, 0]):  # In any language, it has two names before the email address.
        columns += _emails(table.iloc[:, 2:])
    return sorted(columns, key=lambda heading: list(table[heading]).count(""))[:1]
