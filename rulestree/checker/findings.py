"""What a student claims, the verdict on each claim, and the Check that holds them all."""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from ..core.measures import IMPURITIES
from ..printing.document import Document, Figure, Grid, Paragraph
from ..printing.printable import Printable
from ..working.formulas import Expression, number, operation

NO_BRANCH: Any = ...  # None is taken: it is the key of the branch for missing values.
COUNTS = ("count", "rows", "share", "expected", "weight", "mean")
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?"
TYPED = re.compile(rf"(?:.*[=≈])?[ ~]*({NUMBER})(?: */ *({NUMBER}))? *(%|bits?|nats?)?\.?")  # The page reads it too.
LONGEST = 200  # In characters, with any working before the figure.
NOT_CHECKED = "not checked"
VERDICTS = ("right", "rounding", "wrong", "unreadable", NOT_CHECKED)


def figure_in(written: Any) -> Expression:
    """The figure in a number, or in text like `0.94 bits`, `≈0.94`, `45.9%`, `5/14` or `0.940 - 0.694 = 0.246`."""
    if isinstance(written, datetime.date):
        raise ValueError("the spreadsheet has turned it into a date; type a fraction as =5/14")
    text = str(written).strip()
    spelled = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace(",", ".")
    typed = TYPED.fullmatch(spelled) if len(text) <= LONGEST else None
    if not typed or not float(typed[2] or 1):
        raise ValueError(f"{text[:LONGEST]!r} is not a number")
    above, below, unit = typed.groups()
    figure = number(above + "%" if unit == "%" else above)
    figure = operation("fraction", figure, number(below)) if below else figure
    if not math.isfinite(figure.value):
        raise ValueError(f"{text!r} is too large")
    figure.text = text
    return figure


class Claim(NamedTuple):
    """An impurity (entropy, gini, sd...) is the node's, a branch's or, with only a column, the weighted one."""

    measure: str
    column: Hashable = None
    branch: Any = NO_BRANCH
    label: Any = None  # For a count or a share, its class; for a weighted term or a gain, its impurity.
    threshold: Any = None  # If the figure says at which it was worked out.
    written: Any = None
    line: int | None = None  # In written working.


@dataclass
class NodeAnswer:
    """All that a student wrote about one node."""

    claims: list[Claim] = field(default_factory=list)
    blanks: list[Claim] = field(default_factory=list)  # Cells that were left empty.
    thresholds: dict[Any, Any] = field(default_factory=dict)  # Where each column's figures were worked out.
    subsets: dict[Any, Any] = field(default_factory=dict)
    found_thresholds: list[Any] = field(default_factory=list)  # The columns whose threshold was itself asked for.
    best: Hashable = None


class Finding(NamedTuple):
    """One verdict, as it goes into the frame."""

    measure: str
    column: Hashable
    branch: Any
    given: Any
    exact: Any
    verdict: str  # One of VERDICTS.
    cause: str | None
    message: str
    node: str = "All rows"
    marks: int = 1  # What it is worth.
    line: int | None = None  # In written working, where its last figure stands.

    @classmethod
    def on(cls, claim: Claim, given: Any, exact: Any, verdict: str, cause: Any = None, message: str = "") -> Finding:
        branch = None if claim.branch is NO_BRANCH else claim.branch
        of_branch = claim.branch is not NO_BRANCH and claim.measure in IMPURITIES
        measure = f"branch_{claim.measure}" if of_branch else claim.measure
        measure = "weighted_term" if measure == "term" else measure
        return cls(measure, claim.column, branch, given, exact, verdict, cause, message, line=claim.line)

    @classmethod
    def unreadable(cls, claim: Claim, title: str, why: object) -> Finding:
        message = f"{title}: {str(why).rstrip('.')}.".replace("?.", "?")
        return cls.on(claim, math.nan, math.nan, "unreadable", None, message)

    @classmethod
    def not_checked(cls, message: str, line: int | None) -> Finding:
        return cls("working", None, None, math.nan, math.nan, NOT_CHECKED, None, message, marks=0, line=line)

    @property
    def sound(self) -> bool:
        return self.verdict in ("right", "rounding")

    @property
    def earned(self) -> int:
        """A sound step from an earlier wrong figure earns its marks."""
        return self.marks if self.sound or self.cause == "carried" else 0

    @property
    def word(self) -> str:
        """The verdict as it is printed. In written working, a sound step from a wrong figure is "carried"."""
        return "carried" if self.line and self.cause == "carried" else self.verdict

    def adding(self, remark: str) -> Finding:
        return self._replace(message=f"{self.message} {remark}".strip())


def at_node(finding: Finding, title: str, start: str) -> Finding:
    """The finding with its node, which the message names too unless it is the node that the check starts from."""
    under = "" if title == start else f"Under {title}: "
    return finding._replace(node=title, message=under + finding.message)


class Check(Printable):
    """A verdict on each figure, from `check` or `Exercise.mark`: right, rounding, wrong, unreadable or not checked.

    Attributes
    ----------
    blank : int
        How many of the figures that a table asks for were left empty.

    Examples
    --------
    >>> from rulestree import check
    >>> verdicts = check(counts=[9, 5], entropy="0.94 bits", gini=0.3)
    >>> verdicts.ok, verdicts.score, verdicts.blank
    (False, 0.5, 0)
    """

    def __init__(
        self, heading: str, findings: list[Finding], blank: int = 0, notes: Sequence[str] = (), marked: bool = False
    ) -> None:
        self._heading, self._findings, self._notes, self._marked = heading, findings, notes, marked
        self.blank = blank

    @property
    def ok(self) -> bool:
        """True if something was checked, nothing is wrong or unreadable and, in a marked exercise, nothing is blank."""
        checked = [finding for finding in self._findings if finding.verdict != NOT_CHECKED]
        all_skipped = bool(self._findings) and not checked
        return all(finding.sound for finding in checked) and not all_skipped and not (self._marked and self.blank)

    @property
    def marks(self) -> tuple[int, int]:
        """The marks earned, and those on offer: one for each figure, choice, node of a tree, and blank."""
        return sum(one.earned for one in self._findings), sum(one.marks for one in self._findings) + self.blank

    @property
    def score(self) -> float:
        """The share of the marks earned. A sound step from an earlier wrong figure earns its mark."""
        earned, offered = self.marks
        return earned / offered if offered else 0.0

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure: measure, column, branch, given, exact, verdict, cause, message, node, marks, line."""
        frame = pd.DataFrame(self._findings, columns=list(Finding._fields), dtype=object)
        numbers = [name for name in ("given", "exact") if all(isinstance(value, float) for value in frame[name])]
        return frame.astype({"marks": "int64", "line": "Int64"} | dict.fromkeys(numbers, "float64"))

    def _document(self) -> Document:
        words = [finding.word for finding in self._findings]
        tally = [f"{words.count(word)} {word}" for word in (*VERDICTS[:3], "carried", *VERDICTS[3:]) if word in words]
        if self.blank:
            tally.append(f"{self.blank} left blank")
        closing = f"{', '.join(tally)}."
        if self._marked or self.blank:
            closing += " Marks: {} of {}.".format(*self.marks)
        elif self.ok and NOT_CHECKED not in words + [note[: len(NOT_CHECKED)].lower() for note in self._notes]:
            closing += " Nothing is wrong."
        if any(one.line for one in self._findings):
            rows = [[Figure.amount(one.line) if one.line else "", one.word, one.message] for one in self._findings]
            grid = Grid(["Line", "Verdict", ""], rows, prose=2)
        else:
            grid = Grid(["Verdict", ""], [[one.word, one.message] for one in self._findings], prose=1)
        return [Paragraph(self._heading), *([grid] if grid.rows else []), *map(Paragraph, [*self._notes, closing])]
