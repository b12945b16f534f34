"""What a student wrote, from keywords or from their own table, as a plain list."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Hashable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

import pandas as pd

from ..data.columns import plain
from ..data.conditions import quoted
from ..messages import fixed, listed
from ..working.formulas import HEADINGS, IMPURITIES
from ..working.sheet import ALL_ROWS

NO_BRANCH: Any = ...  # None is taken: it is the key of the branch for missing values.
COUNTS = ("count", "rows", "weight", "mean")
SPELLINGS = {  # Headings, in lower case and without spaces or punctuation.
    "column": "attribute feature variable attr predictor split",
    "branch": "value values category level",
    "node": "",
    "entropy": "h e info branchentropy",
    "remainder": "weightedentropy conditionalentropy averageentropy expectedentropy entropyafter rem",
    "gain": "informationgain infogain ig",
    "split_info": "splitinformation splitentropy intrinsicvalue intrinsicinformation iv",
    "gain_ratio": "ratio gr informationgainratio",
    "gini": "giniindex giniimpurity",
    "weighted gini": "ginisplit",
    "gini_reduction": "ginigain",
    "chi_square": "chi2 chisquared χ2 χ²",
    "sd": "std stdev standarddeviation",
    "weighted sd": "",
    "sdr": "sdreduction standarddeviationreduction",
    "variance": "var",
    "weighted variance": "",
    "variance_reduction": "",
    "threshold": "cut splitpoint",
    "weight": "",
    "rows": "n count total",
    "mean": "average",
}


class Given(NamedTuple):
    value: float
    text: str
    decimals: int  # Those that it is judged at.

    @classmethod
    def of(cls, written: Any) -> Given:
        if isinstance(written, bool) or not isinstance(written, str | numbers.Real | Decimal):
            raise TypeError(f"A figure must be a number or its text, not {written!r}")
        text = str(written).strip()
        spelled = text.replace("−", "-").replace(",", ".")
        try:
            if "/" in spelled:
                above, below = map(float, spelled.split("/"))
                return cls(above / below, text, 2 if "." in spelled else 12)
            number = Decimal(spelled)
            if not math.isfinite(number):
                raise ValueError
        except (InvalidOperation, ValueError, ZeroDivisionError):
            raise ValueError(f"{written!r} is not a number") from None
        return cls(float(number), text, min(12, max(2, -int(number.as_tuple().exponent))))

    def units_from(self, value: float) -> float:
        return abs(self.value - value) * 10.0**self.decimals

    def is_rounded(self, value: float) -> bool:
        off = self.units_from(value)
        return off < 0.49 or (off < 0.51 and fixed(value, self.decimals) == fixed(self.value, self.decimals))

    def is_near(self, value: float) -> bool:
        return self.units_from(value) <= 1.5 + 1e-6

    def is_written(self, value: float) -> bool:
        """Rounded, or cut off."""
        return self.is_rounded(value) or (self.units_from(value) < 1 - 1e-6 and abs(self.value) < abs(value))


class Claim(NamedTuple):
    """An impurity (entropy, gini, sd, variance) is the node's, a branch's or, with only a column, the weighted one."""

    measure: str
    column: Hashable
    branch: Any
    given: Given
    label: Any = None  # For a count: its class.


def from_keywords(figures: Mapping[str, Any]) -> Iterator[Claim]:
    for measure, given in figures.items():
        if given is None:
            continue
        per_column = isinstance(given, Mapping | pd.Series)
        if measure == "entropy" and per_column:
            raise TypeError("entropy= is the node's own figure; for the columns use remainder= or branch_entropy=")
        if not per_column and measure not in IMPURITIES:
            raise TypeError(f"{measure}= takes a dict by column, like {{'Outlook': ...}}")
        for column, figure in given.items() if per_column else [(None, given)]:
            if measure != "branch_entropy":
                yield Claim(measure, column, NO_BRANCH, Given.of(figure))
            elif isinstance(figure, Mapping | pd.Series):
                yield from (Claim("entropy", column, branch, Given.of(value)) for branch, value in figure.items())
            else:
                raise TypeError("branch_entropy= takes a dict of dicts, like {'Outlook': {'Rainy': 0.971}}")


def squeezed(heading: Any) -> str:
    return re.sub(r"[\W_]", "", str(heading).casefold())


def _is_empty(cell: Any) -> bool:
    return bool(pd.isna(cell)) or str(cell).strip() in ("", "-", "–")


class Answers:
    """A student's table. Empty cells are skipped, and an empty Node or Column cell repeats the one above."""

    def __init__(self, table: Any, classes: tuple[Any, ...] = ()) -> None:
        if not isinstance(table, pd.DataFrame):
            raise TypeError(f"table= takes a DataFrame, not a {type(table).__name__}; see rulestree.read_table")
        known = {squeezed(word): name for name, others in SPELLINGS.items() for word in (name, *others.split())}
        if "column" not in (
            known.get(squeezed(heading)) for heading in table.columns
        ) and not pd.api.types.is_integer_dtype(table.index):
            names = [
                known.get(squeezed(name)) or ("column", "branch")[min(i, 1)] for i, name in enumerate(table.index.names)
            ]
            table = table.rename_axis(names).reset_index()
        labels = {quoted(label).casefold(): ("count", label) for label in classes}
        self.unread, self.meanings = [], []
        for place, heading in enumerate(table.columns):
            meaning = known.get(squeezed(heading))
            if str(heading).strip().casefold() in labels and meaning not in ("column", "branch", *HEADINGS):
                meaning = labels[str(heading).strip().casefold()]  # type: ignore[assignment]
            if meaning is None and place == 0 and not any(known.get(squeezed(h)) == "column" for h in table.columns):
                meaning = "column"
            if meaning is None and not str(heading).startswith("Unnamed") and table.iloc[:, place].notna().any():
                self.unread.append(str(heading))
            self.meanings.append(meaning)
        self.rows: list[dict[Any, Any]] = []
        above: dict[Any, Any] = {}
        for cells in table.astype(object).to_numpy():
            row = {meaning: cell for meaning, cell in zip(self.meanings, cells) if meaning and not _is_empty(cell)}
            inherited = {
                name: cell for name, cell in above.items() if name == "node" or (name == "column" and "branch" in row)
            }
            if row:
                self.rows.append(above := inherited | row)

    def claims(self, rows: list[dict[Any, Any]], target: Hashable, columns: Mapping[str, Hashable]) -> Iterator[Claim]:
        for row in rows:
            name = str(row.get("column", ALL_ROWS)).strip().casefold()
            whole = name not in columns and squeezed(name) in (
                "allrows",
                "all",
                "total",
                "node",
                "root",
                "s",
                "d",
                squeezed(target),
            )
            column = (
                None
                if whole
                else row["column"]
                if row["column"] in columns.values()
                else columns.get(name, row["column"])
            )
            branch = NO_BRANCH if whole else plain(row["branch"]) if "branch" in row else NO_BRANCH
            for meaning, cell in row.items():
                if meaning in ("node", "column", "branch", "threshold"):
                    continue
                try:
                    given = Given.of(cell)
                except ValueError as error:
                    raise ValueError(
                        f"In the table, the {meaning} of {row.get('column', 'the node')}: {error}"
                    ) from None
                measure, label = meaning if isinstance(meaning, tuple) else (meaning, None)
                if measure in COUNTS:
                    if whole or branch is not NO_BRANCH:
                        yield Claim(measure, column, branch, given, label)
                elif measure in IMPURITIES:
                    filled = sum(measure in other and other.get("column") == row.get("column") for other in rows)
                    of_branch = measure == "entropy" or filled > 1 or f"weighted {measure}" in self.meanings
                    yield Claim(measure, column, branch if of_branch else NO_BRANCH, given)
                elif whole:
                    raise ValueError(
                        f"The table has a {measure} that belongs to no column; name one under a heading 'Column'"
                    )
                else:
                    yield Claim(measure.removeprefix("weighted "), column, NO_BRANCH, given)

    def nothing_read(self) -> str:
        usual = listed(["Column", "Branch", "Entropy", "Remainder", "Gain"])
        return f"The table has no figures filled in under a known heading (such as {usual})" + (
            f"; it has {listed(self.unread)}" if self.unread else ""
        )
