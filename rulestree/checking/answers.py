"""Reading a student's own table of figures."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeAlias

import pandas as pd

from ..core.measures import IMPURITIES, SPLIT_MEASURES
from ..core.messages import listed
from ..data.columns import plain
from ..data.conditions import quoted
from ..teaching.grid import ALL_ROWS
from .claims import COUNTS, NO_BRANCH, Claim, Given

Meaning: TypeAlias = str | tuple[str, Any] | None  # Of a heading: a key of SPELLINGS, ("count", a class), or unknown.
Row: TypeAlias = dict[Any, Any]  # Its filled cells, by their meanings.

SPELLINGS = {  # Headings, in lower case and without spaces or punctuation.
    "column": "attribute feature variable attr predictor split",
    "branch": "value values category level",
    "node": "",
    "threshold": "cut splitpoint",
    "weight": "",
    "rows": "n count total",
    "mean": "average",
    **{key: impurity.own.spellings for key, impurity in IMPURITIES.items()},
    **{f"weighted {key}" if key in IMPURITIES else key: one.name.spellings for key, one in SPLIT_MEASURES.items()},
}
WHOLE_NODE = ("allrows", "all", "total", "node", "root", "s", "d")


def squeezed(heading: Any) -> str:
    return re.sub(r"[\W_]", "", str(heading).casefold())


MEANINGS = {squeezed(word): name for name, others in SPELLINGS.items() for word in (name, *others.split())}


class Answers:
    """A student's table. Empty cells are skipped, and an empty Node or Column cell repeats the one above."""

    def __init__(self, table: Any, classes: tuple[Any, ...] = ()) -> None:
        if not isinstance(table, pd.DataFrame):
            raise TypeError(f"table= takes a DataFrame, not a {type(table).__name__}; see rulestree.read_table")
        table = _with_its_index(table)
        self.meanings = [_meaning(heading, classes) for heading in table.columns]
        if self.meanings[:1] == [None] and "column" not in self.meanings:
            self.meanings[0] = "column"
        self.unread = [
            str(heading)
            for meaning, (heading, cells) in zip(self.meanings, table.items())
            if meaning is None and not str(heading).startswith("Unnamed") and cells.notna().any()
        ]
        self.rows = list(_rows(table, self.meanings))

    def claims(self, rows: list[Row], target: Hashable, columns: Mapping[str, Hashable]) -> Iterator[Claim]:
        """`columns` are the table's, by their names in lower case."""
        for row in rows:
            column = _column(row, target, columns)
            branch = plain(row["branch"]) if column is not None and "branch" in row else NO_BRANCH
            for meaning, given in _figures(row):
                measure, label = meaning if isinstance(meaning, tuple) else (meaning, None)
                if measure in COUNTS:
                    if column is None or branch is not NO_BRANCH:
                        yield Claim(measure, column, branch, given, label)
                elif measure in IMPURITIES:
                    yield Claim(measure, column, branch if self._is_by_branch(measure, row, rows) else NO_BRANCH, given)
                elif column is None:
                    raise ValueError(
                        f"The table has a {measure} that belongs to no column; name one under a heading 'Column'"
                    )
                else:
                    yield Claim(measure.removeprefix("weighted "), column, NO_BRANCH, given)

    def _is_by_branch(self, measure: str, row: Row, rows: list[Row]) -> bool:
        """Under "Gini", one figure for a column is its weighted Gini, and several are its branches'."""
        filled = sum(measure in other and other.get("column") == row.get("column") for other in rows)
        return measure == "entropy" or filled > 1 or f"weighted {measure}" in self.meanings

    def nothing_read(self) -> str:
        usual = listed(["Column", "Branch", "Entropy", "Remainder", "Gain"])
        has = f"; it has {listed(self.unread)}" if self.unread else ""
        return f"The table has no figures filled in under a known heading (such as {usual}){has}"


def _with_its_index(table: pd.DataFrame) -> pd.DataFrame:
    """An index of names holds the columns, and perhaps the branches."""
    if "column" in map(_meaning, table.columns) or pd.api.types.is_integer_dtype(table.index):
        return table
    names = [_meaning(name) or ("branch" if level else "column") for level, name in enumerate(table.index.names)]
    return table.rename_axis(names).reset_index()


def _meaning(heading: Any, classes: tuple[Any, ...] = ()) -> Meaning:
    meaning = MEANINGS.get(squeezed(heading))
    labels = [label for label in classes if quoted(label).casefold() == str(heading).strip().casefold()]
    return (
        ("count", labels[-1]) if labels and meaning not in ("column", "branch", "entropy", *SPLIT_MEASURES) else meaning
    )


def _rows(table: pd.DataFrame, meanings: list[Meaning]) -> Iterator[Row]:
    above: Row = {}
    for cells in table.astype(object).to_numpy():
        filled = (not pd.isna(cell) and str(cell).strip() not in ("", "-", "–") for cell in cells)
        if row := {meaning: cell for meaning, cell, used in zip(meanings, cells, filled) if meaning and used}:
            repeated = ("node", "column") if "branch" in row else ("node",)
            above = {name: above[name] for name in repeated if name in above} | row
            yield above


def _column(row: Row, target: Hashable, columns: Mapping[str, Hashable]) -> Any:
    """The column that a row is about; None if it is about the whole node."""
    written = row.get("column", ALL_ROWS)
    name = str(written).strip().casefold()
    if name not in columns and squeezed(name) in (*WHOLE_NODE, squeezed(target)):
        return None
    return written if written in columns.values() else columns.get(name, written)


def _figures(row: Row) -> Iterator[tuple[Any, Given]]:
    for meaning, cell in row.items():
        if meaning not in ("node", "column", "branch", "threshold"):
            try:
                yield meaning, Given.of(cell)
            except ValueError as error:
                raise ValueError(f"In the table, the {meaning} of {row.get('column', 'the node')}: {error}") from None
