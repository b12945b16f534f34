"""Reading one side of an = sign as arithmetic, by recursive descent. The text is only ever data."""

from __future__ import annotations

import math
import re

from ..core.measures import IMPURITIES
from ..working.formulas import Expression, exact, number, operation
from .markup import outside_brackets

DEEPEST, MOST_NUMBERS, LARGEST = 30, 150, 1e100  # In one step.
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


def _made(kind: str, *parts: Expression | float) -> Expression:
    """An operation, if it has a value within the limits."""
    made = operation(kind, *parts)
    if abs(made.value) > LARGEST:
        raise PastLimit(f"numbers are read up to {LARGEST:g}")
    if math.isnan(made.value):
        raise ValueError("it has no value")
    return made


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
        self.place = 0

    @property
    def rest(self) -> str:
        return self.text[self.place :]

    def _next_is(self, pattern: str) -> re.Match[str] | None:
        return re.compile(rf"\s*(?:{pattern})").match(self.text, self.place)

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := self._next_is(pattern):
            self.place = found.end()
        return found

    def sum(self) -> Expression:
        start, terms = self.place, [self._term()]
        while self._next_is("[-+]"):
            terms.append(self._term())
        if len(NUMBER.findall(self.text, start, self.place)) > MOST_NUMBERS:
            raise PastLimit(f"a step is read up to {MOST_NUMBERS} numbers")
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
            operand = _made("power", operand, 2 if self._take(r"2(?![0-9]|\.[0-9])") else self._signed().value)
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
        if name := self._take(LOG):
            return self._log(LOGS[name[1].lower()])
        name = self._take(CALL)
        return self._call(name[1]) if name else self._figure()

    def _number(self) -> Expression:
        found = self._take(NUMBER.pattern)
        if not found:
            raise ValueError("a number is missing")
        text = found[0].replace(" ", "").strip()
        return number(text.replace(",", "" if "." in text else "."))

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
        glued = re.match(r"(2[0-9]{1,9})(?:/([0-9]{1,9}))?", self.rest)  # A subscript that was lost: log29/14.
        if marked := self._take(BASE):
            written = next(filter(None, marked.groups()))
            base = math.e if written == "e" else float(written)
            self._take(r"\*")
        elif glued and int(glued[1]) > int(glued[2] or 0):
            base, self.place = 2, self.place + 1
        if base is None and (second := self._take(r"\((?!0,)([0-9./ ]+),\s*([0-9]+)\s*\)")):  # log(8/17, 2)
            return _made("log", self._part(second[1]), float(second[2]))
        argument = self._bracket() if self._next_is(r"[(\[{]") else self._power()
        changed = self._take(rf"/\s*{LOG}(?:_?\{{?10\}}?)?\s*(?:\(\s*2\s*\)|2(?![0-9(/.]))")  # log(x) / log(2)
        return _made("log", argument, 2 if changed else base or self.base)

    def _part(self, text: str) -> Expression:
        """The arithmetic that is all of this text."""
        parser = FormulaParser(text, self.base, self.depth)
        expression = parser.sum()
        if parser.rest.strip():
            raise ValueError("this is more than arithmetic")
        return expression

    def _call(self, name: str) -> Expression:
        """An impurity of counts or shares, like I(2, 3); or of several branches' counts, like info([2, 3], [4, 0])."""
        measure = next(key for key, names in IMPURITY_NAMES.items() if re.fullmatch(names, name, re.I))
        bracket = re.match(r"._*[)\]}]", outside_brackets(self.rest))
        if not bracket:
            raise ValueError("a bracket is never closed")
        inside, self.place = self.rest[1 : bracket.end() - 1], self.place + bracket.end()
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
