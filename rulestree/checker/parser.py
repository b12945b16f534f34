"""Reading one side of an = sign as arithmetic, by recursive descent. The text is only ever data."""

from __future__ import annotations

import math
import re

from ..core.measures import IMPURITIES
from ..working.formulas import Expression, exact, number, operation
from .markup import plain

DEEPEST, MOST_NUMBERS = 30, 150  # In one step.
LARGEST, HIGHEST_POWER = 1e100, 100
WITH_POINT = r"(?:[0-9]{1,3}(?:,[0-9]{3})+\.[0-9]+|[0-9]*\.[0-9]+|[0-9]+)(?:e[-+]?[0-9]{1,3}\b)?(?: ?%)?"
WITH_COMMA = r"(?:0,[0-9]+|[0-9]+,(?:[0-9]{2,}|[0-9](?= *(?:[-+*/=]|$))))(?![0-9]|\.[0-9])(?: ?%)?"
NUMBER = re.compile(f"{WITH_COMMA}|{WITH_POINT}")
TIMES = r"\*|[xX](?=[\s(\[{0-9.-]|log|frac)|\.(?=\s*(?:[(\[][-(0-9]|log|frac))|(?<=[\s)])\.(?=\s+[^\sA-Z]|\s+log)"
LOGS = {"log": None, "lg": None, "ln": math.e, "ld": 2, "lb": 2}  # None: the base is not marked.
LOG = rf"(?i:({'|'.join(LOGS)}))(?![a-zA-Z]{{2}}(?<!fr))"
BASE = r"_\s*[{(]\s*([0-9]+|e)\s*[})]|_\s*(10|[0-9e])|(10|[2-9])(?=\s*\*?\s*(?:[(\[{]|frac)|\s+[0-9.])|\((2)\)(?=\s*\()"
IMPURITY_NAMES = {"entropy": r"entrop\w*|ent|info\w*|[hieb]", "gini": r"gini\w*|gi?", "error": r"err(?:or)?"}
CALL = rf"(?i:({'|'.join(IMPURITY_NAMES.values())}))(?:_\{{?2\}}?)?\s*(?=[(\[])"
COUNT = re.compile(r"\s*[-+]?(.*?[0-9})])\s*(?:\^?\{?[-+]\}?|[^\W\d]+)?\s*")  # 9, 9+, +9, 9 yes, 2/6


class PastLimit(ValueError):
    """A formula that is too large to be homework."""


def formula_in(text: str, base: float = 2) -> Expression | None:
    """The formula, if that is all that the text holds."""
    try:
        return FormulaParser(plain(text), base).whole()
    except ValueError:
        return None


def _made(kind: str, *parts: Expression | float) -> Expression:
    made = operation(kind, *parts)
    if math.isnan(made.value):
        raise ValueError("it has no value")
    return _within_limits(made)


def _within_limits(expression: Expression) -> Expression:
    if abs(expression.value) > LARGEST:
        raise PastLimit(f"numbers are read up to {LARGEST:g}")
    return expression


def _quotient(above: Expression, below: Expression) -> Expression:
    """A fraction, if these are counts of rows; and otherwise a division. The 0/0 of an empty branch is 0."""
    if not above.value and not below.value:
        return exact(0)
    are_counts = above.kind == below.kind == "number" and (not above.decimals + below.decimals or below.value >= 5)
    return _made("fraction", above, below) if are_counts else _made("product", above, _made("inverse", below))


class FormulaParser:
    """Reads as much arithmetic as there is at the start of a text. A method raises ValueError where there is none."""

    def __init__(self, text: str, base: float, depth: int = 0) -> None:
        self.text, self.base, self.depth = text, base, depth  # `base` is that of an unmarked logarithm.
        self.place = self.numbers = 0

    @property
    def rest(self) -> str:
        return self.text[self.place :]

    def _next_is(self, pattern: str) -> re.Match[str] | None:
        return re.compile(rf"\s*(?:{pattern})").match(self.text, self.place)

    def _take(self, pattern: str) -> re.Match[str] | None:
        found = self._next_is(pattern)
        if found:
            self.place = found.end()
        return found

    def whole(self) -> Expression:
        """The arithmetic, where nothing may follow it."""
        expression = self.sum()
        if self.rest.strip():
            raise ValueError("this is more than arithmetic")
        return expression

    def sum(self) -> Expression:
        terms = [self._term()]
        while self._next_is("[-+]"):
            terms.append(self._term())
        return _made("sum", *terms)

    def _is_negated(self) -> bool:
        signs = self._take(r"[-+][-+\s]*")
        return bool(signs and signs[0].count("-") % 2)

    def _term(self) -> Expression:
        negated, factors = self._is_negated(), [self._power()]
        while True:
            if self._take(TIMES):
                factors.append(self._signed())
            elif self._take("/"):
                factors.append(_made("inverse", self._signed()))
            elif self._has_another_factor():
                factors.append(self._power())
            else:
                return -_made("product", *factors) if negated else _made("product", *factors)

    def _has_another_factor(self) -> bool:
        """Whether a factor follows with no sign before it, as in 2/5 log 2/5 or (3/5).918."""
        after_bracket = self.text[self.place - 1] in ")]}"
        opening = r"[(\[{][-+(\[{\s]*(?:\.?[0-9]|frac|(?i:l[ogn]|[a-z]+[(\[]+[0-9]))"
        starts = rf"{opening}|frac|√|{LOG}|{CALL}[(\[\s]+(?:[-+.0-9]|frac)"
        return bool(self._next_is(starts) or (after_bracket and self._next_is(r"\.?[0-9]")))

    def _signed(self) -> Expression:
        return -self._power() if self._is_negated() else self._power()

    def _power(self) -> Expression:
        self.depth += 1
        if self.depth > DEEPEST:
            raise PastLimit(f"brackets and powers are read up to {DEEPEST} deep")
        operand = self._operand()
        if self._take(r"\^"):
            exponent = 2 if self._take(r"2(?![0-9]|\.[0-9])") else self._signed().value
            if abs(exponent) > HIGHEST_POWER:
                raise PastLimit(f"powers are read up to {HIGHEST_POWER}")
            operand = _made("power", operand, exponent)
        elif self.text[self.place - 1] == ")" and re.match(r"2(?![0-9/]|[.,][0-9])", self.rest):  # A ² that was lost.
            self._take("2")
            operand = _made("power", operand, 2)
        self.depth -= 1
        return operand

    def _operand(self) -> Expression:
        if self._next_is(r"[(\[{]"):
            return self._bracket()
        if self._take("frac"):
            return _quotient(self._bracket(), self._bracket())
        if self._take("√|sqrt"):
            return _made("power", self._power(), 0.5)
        name = self._take(LOG)
        if name:
            return self._log(LOGS[name[1].lower()])
        name = self._take(CALL)
        return self._call(name[1]) if name else self._figure()

    def _number(self) -> Expression:
        found = self._take(NUMBER.pattern)
        if not found:
            raise ValueError("a number is missing")
        self._count(1)
        text = found[0].replace(" ", "").strip()
        return _within_limits(number(text.replace(",", "" if "." in text else ".")))

    def _count(self, numbers: int) -> None:
        self.numbers += numbers
        if self.numbers > MOST_NUMBERS:
            raise PastLimit(f"a step is read up to {MOST_NUMBERS} numbers")

    def _figure(self) -> Expression:
        """A number, or a fraction. That binds most tightly: 2/5^2 is a share squared, unlike 2^2/5^2."""
        above = self._number()
        return _quotient(above, self._number()) if self._take(r"/(?=\s*\.?[0-9])") else above

    def _bracket(self) -> Expression:
        """What is inside a bracket. One that is never closed ends with the text."""
        if not self._take(r"[(\[{]"):
            raise ValueError("a bracket is missing")
        inside = self.sum()
        if not self._take(r"[)\]}]") and self.rest.strip():
            raise ValueError("a bracket holds more than arithmetic")
        return inside

    def _log(self, base: float | None) -> Expression:
        marked = self._take(BASE)
        if marked:
            written = next(filter(None, marked.groups()))
            base = math.e if written == "e" else float(written)
            self._take(r"\*")
        elif self._has_glued_base():
            self._take("2")
            base = 2
        second = self._take(r"\((?!0,)([0-9./ ]+),\s*([0-9]+)\s*\)") if base is None else None  # log(8/17, 2)
        if second:
            return _made("log", self._part(second[1]), float(second[2]))
        argument = self._bracket() if self._next_is(r"[(\[{]") else self._power()
        changed = self._take(rf"/\s*{LOG}(?:_?\{{?10\}}?)?\s*(?:\(\s*2\s*\)|2(?![0-9(/.]))")  # log(x) / log(2)
        return _made("log", argument, 2 if changed else base or self.base)

    def _has_glued_base(self) -> bool:
        """Whether a subscript was lost in copying, as in log29/14."""
        glued = re.match(r"(2[0-9]{1,9})(?:/([0-9]{1,9}))?", self.rest)
        return bool(glued and int(glued[1]) > int(glued[2] or 0))

    def _part(self, text: str) -> Expression:
        return FormulaParser(text, self.base, self.depth).whole()

    def _call(self, name: str) -> Expression:
        """An impurity of counts or shares, like I(2, 3); or of several branches' counts, like info([2, 3], [4, 0])."""
        measure = next(key for key, names in IMPURITY_NAMES.items() if re.fullmatch(names, name, re.I))
        end = closing_place(self.text, self.place)
        inside, self.place = self.text[self.place + 1 : end], end + 1
        lists = re.findall(r"\[([^\[\]]*)\]", inside) or [inside]
        if "[" in inside and re.sub(r"\[[^\[\]]*\]", "", inside).strip(" ,;"):
            raise ValueError("this is more than counts")
        groups = [self._counts(name, text) for text in lists]
        calls = [self._impurity(measure, group, f"{name}({text.strip()})") for group, text in zip(groups, lists)]
        sizes = [sum(count.value for count in group) for group in groups]
        terms = [_quotient(exact(size), exact(sum(sizes))) * call for size, call in zip(sizes, calls)]
        return calls[0] if len(calls) == 1 else _made("sum", *terms)

    def _counts(self, name: str, text: str) -> list[Expression]:
        found = [COUNT.fullmatch(item) for item in re.split("[,;:]", text)]
        self._count(sum(map(bool, found)))
        counts = [self._part(item[1]) for item in found if item]
        if len(counts) < len(found) or not all(count.is_figure and count.value >= 0 for count in counts):
            raise ValueError("these are not counts")
        if len(counts) == 1 and (counts[0].value > 1 or not (counts[0].value % 1 or name == "B")):
            raise ValueError("this names a branch")
        return counts if len(counts) > 1 else [*counts, 1 - counts[0]]  # The share of one class in two.

    def _impurity(self, measure: str, counts: list[Expression], text: str) -> Expression:
        rows = exact(sum(count.value for count in counts))
        shares = counts if abs(rows.value - 1) < 0.02 else [_quotient(count, rows) for count in counts]
        call = _made("call", IMPURITIES[measure].by_hand(shares, self.base) if rows.value else 0)
        call.text = text
        return call


def closing_place(text: str, opening: int) -> int:
    """Where the bracket that opens here is closed."""
    depth = 0
    for place in range(opening, len(text)):
        depth += (text[place] in "([{") - (text[place] in ")]}")
        if not depth:
            return place
    raise ValueError("a bracket is never closed")
