"""Reading a condition from its text: in a rule, a dict's key or an outline. Nothing is evaluated.

The text is first `masked`: each quotation becomes hexadecimal digits, so that no pattern matches inside it. It is then
parsed into words, with no table to go by; and `condition_of` says what those words mean on a column.
"""

from __future__ import annotations

import json
import math
import operator
import re
from collections.abc import Collection, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from ..core.messages import suggest
from ..tables.cells import is_yes_no, read_value
from ..tables.columns import Column, Number, Value, plain
from ..tables.conditions import NUMBER, Among, Condition, Within, group_in, just_below, key_for
from ..tables.spellings import is_mark

QUOTATION = re.compile(r"""(?<![^\s({\[,=<>≤≥≠*-])(?:"(?:[^"\\]|\\.)*"|['‘“][^'‘’“”]*['’”](?!\w))""")
QUOTATION_OR_COMMENT = re.compile(rf"{QUOTATION.pattern}|(?<!\S)(#)")
MASK = re.compile("\0((?:[0-9a-f]{2})+)\0")
SIGN = re.compile("(<=|>=|==|!=|<>|[<>=≤≥≠])")
USUAL_SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
TURNED_ROUND = str.maketrans("<>", "><")
ENDING = re.compile(" (or missing|and known)$", re.I)
STATE = re.compile(" is (?:(missing|null)|known|not missing|not null)$", re.I)
SET, LIST = re.compile(r" (not )?in ?{", re.I), re.compile(r" (not )?in ?[(\[]", re.I)
SECOND_TEST = re.compile(r" (or|and) .* (is (not )?(missing|known|null)$|in ?[(\[])|[{}]", re.I)
KEYWORD = re.compile(r"\s(IF|AND|OR|THEN|ELSE)\s")  # In capitals, never part of a bare name or value.
CAPITAL_AND = re.compile(" AND (?!(?i:known)(?:$|[ )]))")
ANY_AND = re.compile(" and (?!known(?:$|[ )]))", re.I)
TEST_SIGN = re.compile(rf"{SIGN.pattern}| is | in ?[{{(\[]", re.I)
HALF_A_TEST = re.compile(r"^-?\d[-\d.:T+ ]*[<>]=? ?[^\W\d][^<>=]*$|\([^()]*$")  # `20 < rock`, or an open bracket.
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SPELLINGS = {"date": r"\d{4}-\d\d-\d\d", "duration": ".*days", "time": r"\d\d?:\d\d"}

Terms = list[tuple[float, str]]  # Each with its weight and its word.


def masked(text: str) -> str:
    """The text with its quotations masked."""
    return QUOTATION.sub(lambda found: "\0" + found[0].encode(errors="surrogatepass").hex() + "\0", text)


def unmasked(text: str) -> str:
    """The text as it was typed."""
    return MASK.sub(lambda found: bytes.fromhex(found[1]).decode(errors="surrogatepass"), text)


def code_and_comment(line: str) -> tuple[str, str]:
    """A line up to its `#`, and what follows that."""
    for found in QUOTATION_OR_COMMENT.finditer(line):
        if found[1]:
            return line[: found.start()], line[found.end() :].strip()
    return line, ""


def unquoted(word: str) -> str:
    """What a word says, as text."""
    text = unmasked(word)
    if not MASK.fullmatch(word):
        return text
    try:
        return str(json.loads(text, strict=False))
    except ValueError:  # These are other quotes, or a backslash escapes nothing.
        return text[1:-1]


def literal(word: str) -> Value:
    """What a word is, with no table to go by: a number, a truth value or text."""
    if NUMBER.fullmatch(word):
        return int(word) if word.lstrip("+-").isdigit() else float(word)
    return {"true": True, "false": False}.get(word.lower(), unquoted(word))


def word_for(value: Value) -> str:
    """The word whose `literal` is this value."""
    return masked(json.dumps(value)) if isinstance(value, str) else str(value)


def terms_in(text: str) -> Terms:
    """The terms of a sum such as `a - 2*b`. A name alone is one term of weight 1."""
    first_sign = "-" if text.startswith("-") else "+"
    pieces = [first_sign, *re.split(" ([-+]) ", text.removeprefix("-"))]
    terms = []
    for sign, term in zip(pieces[::2], pieces[1::2]):
        factor, _, word = (part.strip() for part in term.partition("*"))
        if not word or not NUMBER.fullmatch(factor):
            factor, word = "1", term
        terms.append((-float(factor) if sign == "-" else float(factor), word))
    return terms


class ParsedTest(NamedTuple):
    """A condition, still as words. With neither bounds nor values, it asks whether the value is missing."""

    name: str
    bounds: tuple[tuple[str, str], ...] = ()  # Such as (">", "3").
    values: tuple[str, ...] = ()
    negated: bool = False
    missing: bool = False  # Whether a missing value passes.


def parse_test(text: str) -> ParsedTest | None:
    """The one test that a text is, or None."""
    text = text.strip()
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    text, *ending = ENDING.split(text)
    test = _comparison(text) if SIGN.search(text) else _membership(text)
    if test is None or not _is_well_formed(test):
        return None
    return test._replace(missing=ending[0].lower() == "or missing") if ending else test


def parse_branch(text: str) -> ParsedTest | None:
    """A test whose start is left out, as on a branch: `<= 5`, `missing`, `{a, b}` or `Rainy`. It has no name."""
    text = text.strip()
    for start in ("x", "x is", "x in" if text.startswith("{") else "x ="):
        test = parse_test(f"{start} {text}")
        if test and test.name == "x":
            return test._replace(name="")
    return None


def parse_tests(text: str) -> tuple[ParsedTest, ...]:
    """The tests that AND joins, in any letter case. `TRUE` has none."""
    if re.fullmatch(r"\(([^()]|\([^()]*\))*\)", text):  # Brackets around the whole of it.
        text = text[1:-1].strip()
    parts = [] if text.upper() == "TRUE" else CAPITAL_AND.split(text)
    return tuple(test for part in parts for test in _split_at_and(part))


def _split_at_and(text: str) -> list[ParsedTest]:
    """The tests in a text. A small "and" with a test on each side joins them. Any other is a word: `rock and roll`."""
    tests = []
    for joint in reversed(list(ANY_AND.finditer(text))):
        before, test = text[: joint.start()], parse_test(text[joint.end() :])
        if test and TEST_SIGN.search(before) and not HALF_A_TEST.search(before):
            text = before
            tests.append(test)
    if first := parse_test(text):
        return [first, *reversed(tests)]
    if re.search("(?i) or (?!missing)", text):
        raise ValueError("a rule has no OR: write two rules, or list values like Outlook in {Sunny, Rainy}")
    raise ValueError(
        f"cannot read {unmasked(text)[:80]!r}. A condition is like x > 3, 1 < x <= 5, x = a, x != a, x in {{a, b}} "
        "or x is missing"
    )


def _comparison(text: str) -> ParsedTest | None:
    """From `1 < x <= 5`, `x > 3`, `x = a` or `x != a`. A missing value is not a, so it passes the last."""
    parts = [USUAL_SIGNS.get(part, part.strip()) for part in SIGN.split(text)]
    if len(parts) == 5 and parts[1][0] + parts[3][0] in ("<<", ">>"):
        first, first_sign, name, sign, last = parts
        return ParsedTest(name, bounds=((first_sign.translate(TURNED_ROUND), first), (sign, last)))
    if len(parts) != 3 or SECOND_TEST.search(parts[2]):
        return None
    name, sign, value = parts
    if sign[0] in "<>":
        return ParsedTest(name, bounds=((sign, value),))
    return ParsedTest(name, values=(value,), negated=sign == "!=", missing=sign == "!=")


def _membership(text: str) -> ParsedTest | None:
    """From `x is missing`, `x is known`; or `x in {a, b}` or `x not in {a, b}`, with any kind of brackets."""
    if state := STATE.search(text):
        return ParsedTest(text[: state.start()], negated=not state[1], missing=bool(state[1]))
    opening = SET.search(text) or LIST.search(text)
    if not opening or text[-1] not in "})]":
        return None
    members = tuple(member.strip() for member in text[opening.end() : -1].split(","))
    return ParsedTest(text[: opening.start()], values=members, negated=bool(opening[1]), missing=bool(opening[1]))


def _is_well_formed(test: ParsedTest) -> bool:
    """Whether no word is empty, and none holds a part of the rule around it."""
    words = [test.name, *test.values]
    are_filled = all(words) and all(bound for _, bound in test.bounds)
    return are_filled and not any(map(KEYWORD.search, words)) and not re.match(r"NOT |\([^)]*$", test.name)


def condition_of(test: ParsedTest, column: Column) -> Condition:
    """The test as a condition on this column. A category that the column lacks stays as written, and fits no row."""
    if test.bounds:
        return _within(test, column) if column.ordered else _values_within(test, column)
    if column.ordered and test.negated and not test.values:
        return Within(column, missing=test.missing)
    meant = [value_in(word, column) for word in test.values]
    values = tuple(dict.fromkeys(value for value in meant if value is not None))
    missing = not test.negated if None in meant else test.missing
    return Among(column, values, missing, negated=test.negated)


def value_in(word: str, column: Column) -> Value | None:
    """The value that a word stands for, matched as a table's cell would be. None for a mark such as `?`."""
    text = unquoted(word)
    if column.ordered:
        return None if is_mark(text) else number_in(literal(word), column)
    with suppress(ValueError):
        code = column.codes.get(literal(word)) or read_value(text, column)
        if code is None:
            return None
        if code <= len(column.values):
            return column.values[int(code) - 1]
    return literal(word)


def number_in(written: Any, column: Column) -> Number:
    """A threshold or value as written, in the units that an ordered column is held in."""
    with suppress(ValueError):
        is_plain = column.kind == "number" and type(written) in (int, float) and not math.isnan(written)
        if (number := written if is_plain else read_value(written, column)) is not None:
            return number
    zone = " with a time zone" if column.zone else ""
    raise ValueError(f"column {column.name!r} needs a {column.kind}{zone}, and {written!r} is not one")


def column_like(name: Hashable, threshold: str) -> Column:
    """The ordered column that a threshold's spelling implies."""
    zone = "UTC" if re.search(r":\d\d.*(Z|[+-]\d\d:\d\d)$", threshold) else None
    kind = next((kind for kind, spelling in SPELLINGS.items() if re.match(spelling, threshold)), "number")
    return Column(name, kind, zone=zone, unit=None)


def _within(test: ParsedTest, column: Column) -> Within:
    """Every bound becomes `>` or `<=`: `x < 5` is `x <=` the number just below 5."""
    bounds = {}
    for sign, word in test.bounds:
        threshold = number_in(literal(word), column)
        if sign in ("<", ">="):
            threshold = just_below(threshold) if column.kind == "number" else threshold - 1
        bounds[sign[0]] = threshold
    return Within(column, bounds.get(">"), bounds.get("<"), test.missing)


def _values_within(test: ParsedTest, column: Column) -> Among:
    """The categories that lie within the bounds: `grade >= B`, or `smoker > 0.5`."""
    values = column.values
    for sign, word in test.bounds:
        compare = COMPARISONS[sign]
        if column.holds == "levels":
            level = known_value(word, column)
            values = tuple(value for value in values if compare(column.codes[value], column.codes[level]))
        elif is_yes_no(column):
            threshold = number_in(literal(word), Column(column.name, "number"))
            values = tuple(value for value in values if compare(value, threshold))
        else:
            raise ValueError(f"column {column.name!r} holds categories, which have no order: test it with = or in")
    if not values:
        raise ValueError(f"no value of column {column.name!r} lies there")
    return Among(column, values, test.missing)


def known_value(word: str, column: Column) -> Value:
    """As `value_in`, where it must be one of the column's own."""
    if column.ordered:
        return number_in(literal(word), column)
    value = value_in(word, column)
    if value is None or value not in column.codes:
        text = unquoted(word)
        raise ValueError(f"column {column.name!r} has no value {text!r}; {suggest(text, column.values)}")
    return value


def is_missing(key: Any) -> bool:
    return bool(pd.isna(key))


def parse_key(key: Any, column: Column) -> ParsedTest:
    """The test that a key stands for: a list of values, one of the column's own, or else a branch as it is printed."""
    group = [None] if is_missing(key) else group_in(key)
    if group is not None:
        negated = str(key).startswith("not ")
        words = tuple(word_for(plain(value)) for value in group if value is not None)
        return ParsedTest("", values=words, negated=negated, missing=(None in group) != negated)
    test = None
    if isinstance(key, str) and key not in column.codes:
        test = parse_test(masked(key))
        if not test or unquoted(test.name) != str(column.name):
            test = parse_branch(masked(key))
    return test or ParsedTest("", values=(word_for(plain(key)),))


def key_of(test: ParsedTest, text: str) -> Value | None:
    """The key for a test that was read from this text. Its values stay text, for a column to match."""
    if not test.bounds:
        return key_for(list(map(unquoted, test.values)), test.negated, test.missing)
    if len(test.bounds) > 1:
        return unmasked(text)
    ((sign, word),) = test.bounds
    return sign + unmasked(word) + (" or missing" if test.missing else "")


def threshold_column(name: Hashable, keys: Collection[Any]) -> Column | None:
    """The column, if these keys are the two sides of one threshold."""
    keys = [key for key in keys if not is_missing(key) and key != "null"]
    if keys == ["not missing"]:
        return Column(name, "number")
    bounds = [parse_key(key, Column(name, "number")).bounds for key in keys]
    if list(map(len, bounds)) != [1, 1]:
        return None
    (sign, word), (other_sign, other_word) = bounds[0] + bounds[1]
    column = column_like(name, text := unquoted(word))
    try:
        if number_in(literal(word), column) != number_in(literal(other_word), column):
            return None
    except ValueError:
        return None
    if {sign, other_sign} != {"<=", ">"}:
        raise ValueError(
            f"Write the threshold of {name!r} as '<={text}' and '>{text}'; "
            f"or, if {keys[0]!r} is a category, name the column in categorical="
        )
    return column
