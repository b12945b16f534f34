"""The tests on a branch or in a rule, and the one writer of their text. `models.condition_text` is the reader.

A condition has one meaning, `holds`. Everything else only spells it.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..core.arrays import Array
from .cells import Cells
from .columns import MISSING, SINGLE, Column, Number, Value, at_most

LONGEST_LIST = 24  # A branch of the default tree that has more values is written by those that it does not have.
NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d+)?|-?inf", re.I)  # But 007 is text.
MISREADABLE = re.compile(
    r"""^$ | ^\s | \s$ | \s\s                                  # Spaces that would be lost.
    | [,{}<>=≤≥≠] | !$ | → | :(\s|$)                           # Signs, and an outline's arrows.
    | (^|\s)\# | (^|[\s(\[*-])["'‘“] | ^\(                     # The start of a comment, a quotation or a bracket.
    | (^|\s)(IF|AND|OR|THEN|ELSE)(\s|$) | ^NOT\s               # Keywords in capitals...
    | (?i: ^(if|else|known)\b | ^missing$ | \bthen\b | \s(not|is)$ | (^|\s)in\s?[(\[]   # ...and in any case.
         | (^|\s)(or|and|is|is\snot)\s(missing|known|null)\b )
    """,
    re.X,
)
NEEDS_A_TABLE = re.compile(rf"^({NUMBER.pattern}|true|false)$|\band\b|^-|\s[-+]\s|[*;]", re.I)


class Phrase(NamedTuple):
    """A condition's words, but for its column's name. `20 < Temp <= 30 or missing` has all four parts."""

    sign: str
    operand: str
    ending: str = ""  # With its space in front.
    opening: str = ""  # With its space behind.


class Within(NamedTuple):
    """low < value <= high, on an ordered column. Without bounds: the value is known."""

    column: Column
    low: Number | None = None
    high: Number | None = None
    missing: bool = False  # Whether a missing value passes.
    as_heaviest: bool = False  # It passes only because C4.5 sends it down the heaviest branch.

    def holds(self, cells: Cells) -> Array:
        """Which cells pass."""
        low, high = self.column.bound(self.low), self.column.bound(self.high)
        passes = ~cells.missing
        if low is not None:
            passes &= cells.values > at_most(low, cells.values.dtype)
        if high is not None:
            passes &= cells.values <= at_most(high, cells.values.dtype)
        return np.asarray(passes | cells.missing) if self.missing else passes

    def widened(self) -> Within:
        """With the bounds that values in double precision are compared with."""
        return self._replace(low=self.column.bound(self.low), high=self.column.bound(self.high))

    def sides(self) -> list[tuple[str, Number]]:
        """Each bound with its sign. One that lies just below a rounder value is written `>=` or `<` that value."""
        sides: list[tuple[str, Number]] = []
        for sign, other, bound in ((">", ">=", self.low), ("<=", "<", self.high)):
            if bound is not None and self.column.kind == "number":
                above = math.nextafter(bound, math.inf) + 0.0
                rounder = isinstance(bound, float) and (above == 0 or len(repr(above)) + 3 < len(repr(bound)))
                sides.append((other, above) if rounder else (sign, bound))
            elif bound is not None:
                sides.append((other, bound + 1) if bound % 1000 == 999 else (sign, bound))
        return sides

    def phrase(self, word: Callable[[object], str]) -> Phrase:
        ending = " or missing" if says_missing(self) else ""
        sides = [(sign, str(self.column.show(bound))) for sign, bound in self.sides()]
        if not sides:
            return Phrase("is", "known", ending)
        if len(sides) == 1:
            return Phrase(*sides[0], ending)
        sign, low = sides[0]
        return Phrase(*sides[1], ending, opening=f"{low} {sign.replace('>', '<')} ")

    def __str__(self) -> str:
        return joined([self], brackets=False)

    def key(self) -> Value | None:
        """This branch's key in the nested dict."""
        sign, bound = (">", self.low) if self.high is None else ("<=", self.high)
        if bound is not None and self.column.holds == SINGLE:
            bound = float(str(at_most(bound, np.dtype("float32"))))
        key = "not missing" if bound is None else f"{sign}{self.column.show(bound)}"
        return f"{key} or missing" if self.missing and not self.as_heaviest else key


class Among(NamedTuple):
    """The value is one of these or, if negated, any other. With no values: the value is missing."""

    column: Column
    values: tuple[Any, ...] = ()
    missing: bool = False
    as_heaviest: bool = False
    negated: bool = False

    def holds(self, cells: Cells) -> Array:
        """Which cells pass."""
        if self.column.ordered:
            equal = np.zeros(len(cells.values), dtype=bool)
            for value in self.values:
                low, high = at_most(just_below(value), cells.values.dtype), at_most(value, cells.values.dtype)
                equal |= (cells.values > low) & (cells.values <= high)
            return np.where(cells.missing, self.missing, equal != self.negated)
        passes = np.full(len(self.column.values) + 2, self.negated)
        passes[[self.column.codes[value] for value in self.values if value in self.column.codes]] = not self.negated
        passes[MISSING] = self.missing
        return np.asarray(passes.take(cells.values))

    def passing(self) -> tuple[Any, ...]:
        """The column's known values that pass."""
        named = set(self.values)
        return tuple(value for value in self.column.values if value not in named) if self.negated else self.values

    def codes(self) -> list[int]:
        """The codes that pass: of known values, of a new value if it is negated, and of a missing one."""
        codes = [self.column.codes[value] for value in self.passing()]
        if self.negated:
            codes.append(len(self.column.values) + 1)
        return [*codes, MISSING] if self.missing else codes

    def phrase(self, word: Callable[[object], str]) -> Phrase:
        if not self.values:
            return Phrase("is", "known" if self.negated else "missing")
        ending = " or missing" if says_missing(self) else ""
        if self.negated:  # A missing value is not red, so `!= red` passes it unless we say otherwise.
            ending = "" if self.missing else " and known"
        words = [word(self.column.show(value)) for value in self.values]
        if len(words) == 1:
            return Phrase("!=" if self.negated else "=", words[0], ending)
        return Phrase("not in" if self.negated else "in", "{" + ", ".join(words) + "}", ending)

    def __str__(self) -> str:
        return joined([self], brackets=False)

    def key(self) -> Value | None:
        """This branch's key in the nested dict."""
        values = list(map(self.column.show, self.values))
        return key_for(values, self.negated, self.missing and not self.as_heaviest)


Condition: TypeAlias = Within | Among


def just_below(value: Number) -> Number:
    return value - 1 if abs(value) > 2**53 and isinstance(value, int) else float(np.nextafter(value, -np.inf))


def says_missing(condition: Condition) -> bool:
    """Whether the text mentions missing values. For a column that never had any, one footnote says it instead."""
    return condition.missing and (not condition.as_heaviest or condition.column.has_missing)


def key_for(values: Sequence[Value], negated: bool, missing: bool) -> Value | None:
    """The nested dict's key for some values: the only one, or a list. A value that is spelt like a list goes in one."""
    members: list[Value | None] = [*values, None] if missing != negated else [*values]
    if len(members) == 1 and not negated and group_in(members[0]) is None:
        return members[0]
    return f"{'not in' if negated else 'in'} {json.dumps(members, ensure_ascii=False)}"


def group_in(key: Any) -> list[Any] | None:
    """The values that a key like `in ["high", "medium"]` or `not in ["low"]` lists. None for any other key."""
    if not isinstance(key, str) or not key.startswith(("in [", "not in [")):
        return None
    try:
        return list(json.loads(key.partition("in ")[2]))
    except ValueError:
        return None


def quoted(value: object) -> str:
    """A name or value as it is, in quotes only where it could be taken for part of a rule or an outline."""
    text = str(value)
    return text if text.isprintable() and not MISREADABLE.search(text) else _in_quotes(text)


def strictly_quoted(value: object) -> str:
    """As `quoted`, for a reader with no table to consult. It must be told that "7" is text, and "a - b" no sum."""
    return _in_quotes(value) if isinstance(value, str) and NEEDS_A_TABLE.search(value) else quoted(value)


def _in_quotes(text: str) -> str:
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(text, ensure_ascii=False))


def name_of(column: Column, word: Callable[[object], str] = quoted) -> str:
    """A column's name as a condition has it, or the sum that the column is."""
    if column.terms:
        return spell_sum((weight, strictly_quoted(part.name)) for weight, part in column.terms)
    return word(column.name)


def spell_sum(terms: Iterable[tuple[float, str]], number: Callable[[float], str] = repr) -> str:
    """`a - 2*b + 3`. A term with an empty name is the constant."""
    text = ""
    for weight, name in terms:
        size = number(abs(float(weight))).removesuffix(".0")
        term = name if name and size == "1" else f"{size}*{name}" if name else size
        sign = "-" if weight < 0 else "+"
        text += f" {sign} {term}" if text else sign.strip("+") + term
    return text


def joined(conditions: Iterable[Condition], word: Callable[[object], str] = quoted, brackets: bool = True) -> str:
    """`Outlook = Rainy AND (Temp <= 20 or missing)`. `word` writes each name and value."""
    texts = []
    for condition in conditions:
        sign, operand, ending, opening = condition.phrase(word)
        text = f"{opening}{name_of(condition.column, word)} {sign} {operand}{ending}"
        texts.append(f"({text})" if ending and brackets else text)
    return " AND ".join(texts)


def branch_label(condition: Condition) -> str:
    """A condition without its column: `Rainy`, `<= 23.75`, `missing`. One with two bounds keeps it."""
    sign, operand, ending, opening = condition.phrase(quoted)
    if opening:
        return str(condition)
    return operand + ending if sign in ("=", "is") else f"{sign} {operand}{ending}"


def with_neighbours(branches: Sequence[Condition], path: Sequence[Condition]) -> list[Condition]:
    """Groups of ordered levels, where each level that no row had joins the nearest one that some row had."""
    column = branches[0].column
    groups = [branch for branch in branches if isinstance(branch, Among)]
    branch_of = {column.codes[value]: place for place, group in enumerate(groups) for value in group.values}
    seen, codes = np.array(sorted(branch_of)), np.arange(1, len(column.values) + 1)
    for condition in path:
        if condition.column == column:
            codes = codes[condition.holds(Cells(codes, codes == MISSING))]
    members: list[list[Value]] = [[] for _ in groups]
    for code in codes.tolist() if branch_of else ():
        members[branch_of[int(seen[np.abs(seen - code).argmin()])]].append(column.values[code - 1])
    return [group._replace(values=tuple(values)) for group, values in zip(groups, members)]


def with_other_branch(branches: Sequence[Condition]) -> list[Condition]:
    """The branches of a category, where one that would list dozens of values takes all that the others do not name."""
    groups = [branch for branch in branches if isinstance(branch, Among)]
    longest = max(groups, key=lambda group: len(group.values))
    others = [value for group in groups if group is not longest for value in group.values]
    if len(longest.values) <= max(LONGEST_LIST, len(others)) or longest.as_heaviest:
        return list(branches)
    column = longest.column
    missing = longest.missing or not (column.has_missing or any(group.missing for group in groups))
    other = Among(column, tuple(sorted(others, key=column.codes.__getitem__)), missing, negated=True)
    return [other if group is longest else group for group in groups]


def both(a: Condition, b: Condition) -> Condition:
    """One condition that holds exactly where two on the same column do."""
    missing = a.missing and b.missing
    as_heaviest = missing and (a.as_heaviest or b.as_heaviest)
    if isinstance(a, Within) and isinstance(b, Within):
        low = max((bound for bound in (a.low, b.low) if bound is not None), default=None)
        high = min((bound for bound in (a.high, b.high) if bound is not None), default=None)
        return Within(a.column, low, high, missing, as_heaviest)
    if isinstance(a, Within) or (a.negated and isinstance(b, Among)):
        a, b = b, a
    assert isinstance(a, Among)
    if isinstance(b, Within):
        values = [v for v in a.values if (b.low is None or v > b.low) and (b.high is None or v <= b.high)]
    elif a.negated:
        values = sorted({*a.values, *b.values}, key=a.column.codes.__getitem__)
    else:
        others = set(b.values)
        values = [value for value in a.values if (value in others) != b.negated]
    return Among(a.column, tuple(values), missing, as_heaviest, a.negated)


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """At most one condition on each column, in order of first mention: `20 < Temp <= 30`."""
    by_column: dict[Column, Condition] = {}
    for condition in conditions:
        earlier = by_column.get(condition.column)
        by_column[condition.column] = condition if earlier is None else both(earlier, condition)
    return tuple(by_column.values())
