"""A model as the source of a flat `predict(row)` that needs no package."""

from __future__ import annotations

import math
from typing import Any

from ..data.columns import Column
from ..data.conditions import Condition, Within, spell_sum
from ..model.outcomes import Outcome, disclosed
from ..model.rules import RuleList

OPENING = '''\
def predict(row):
    """The prediction for one row, given as a dict."""
    return decide(row)[1]


def decide(row):
    """The number of the first rule that fits the row (0 if none does), and the prediction."""'''
MISSING = """
def missing(value):
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA
        return True
"""
READERS = {  # A missing number, date or duration becomes NaN, which fails every comparison.
    "category": """
def category(value, known):
    if missing(value):
        return None
    if value in known:
        return value
    if hasattr(value, "year"):
        value = value.isoformat().removesuffix("T00:00:00")
    elif hasattr(value, "hour"):
        value = str(value)
    for other in known:  # 1 matches '1', and True matches 'TRUE'.
        if isinstance(value, str) != isinstance(other, str) or value == other:
            if str(value).lower().removesuffix(".0") == str(other).lower().removesuffix(".0"):
                return other
    return value
""",
    "number": """
def number(value):
    if missing(value):
        return float("nan")
    return int(value) if hasattr(value, "__index__") else float(str(value))
""",
    "date": '''
def date(value):
    """Microseconds since 1970."""
    from datetime import datetime, timedelta, timezone

    if missing(value):
        return float("nan")
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    start = datetime(1970, 1, 1, tzinfo=timezone.utc if moment.tzinfo else None)
    return (moment - start) // timedelta(microseconds=1) + bool(getattr(value, "nanosecond", 0))
''',
    "time": '''
def time(value):
    """Microseconds since midnight."""
    from datetime import time

    if missing(value):
        return float("nan")
    clock = time.fromisoformat(str(value).zfill(5 if str(value).count(":") == 1 else 8))
    return ((clock.hour * 60 + clock.minute) * 60 + clock.second) * 10**6 + clock.microsecond
''',
    "duration": '''
def duration(value):
    """Microseconds."""
    if missing(value):
        return float("nan")
    return (value.days * 86400 + value.seconds) * 10**6 + value.microseconds + bool(getattr(value, "nanoseconds", 0))
''',
}


def _literal(value: Any) -> str:
    return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


def _value(column: Column, value: Any) -> str:
    if column.kind in ("date", "time"):
        return f"{column.kind}({column.show(value)!r})"
    return _literal(column.show(value) if column.kind == "number" else value)


def _name(column: Column) -> str:
    if column.terms:
        return f"({spell_sum([(weight, _name(part)) for weight, part in column.terms])})"
    return f"row[{_literal(column.name)}]"


def _condition(condition: Condition) -> str:
    column = condition.column
    name = _name(column)
    if isinstance(condition, Within):
        sides = [(sign, _value(column, bound)) for sign, bound in condition.widened().sides()]
        test = f"{name} {sides[-1][0]} {sides[-1][1]}" if sides else f"not missing({name})"
        if len(sides) == 2:
            test = f"{sides[0][1]} {sides[0][0].replace('>', '<')} {test}"
        return f"({test} or missing({name}))" if condition.missing else test
    values = [_value(column, value) for value in condition.values]
    if not values and condition.negated:
        return "True" if condition.missing else f"not missing({name})"
    if not values:
        return f"missing({name})" if condition.missing else "False"
    if len(values) == 1:
        test = f"{name} {'!=' if condition.negated else '=='} {values[0]}"
    else:
        test = f"{name} {'not in' if condition.negated else 'in'} ({', '.join(values)})"
    if condition.negated:
        return test if condition.missing else f"{test} and not missing({name})"
    return f"({test} or missing({name}))" if condition.missing else test


def _answer(target: Column, outcome: Outcome) -> str:
    constant, formula = _literal(outcome.value), outcome.formula
    if not formula:
        return constant
    sums = formula.sums(_name)
    scores = ", ".join(f"({score}, {_literal(target.values[number])})" for score, number in zip(sums, formula.classes))
    fitted = f"max({scores}, key=lambda pair: pair[0])[1]" if scores else sums[0]
    return f"{constant} if {' or '.join(f'missing({_name(column)})' for column in formula.columns)} else {fitted}"


def to_python(rules: RuleList) -> str:
    target, columns = rules.origin.target, rules.columns
    values = disclosed(condition for rule in rules.rules for condition in rule.conditions)
    lines = [OPENING]
    if columns:
        lines.append("    row = {")
        for column in columns:
            known = "" if column.ordered else f", [{', '.join(map(_literal, values.get(column, ())))}]"
            lines.append(f"        {_literal(column.name)}: {column.kind}({_name(column)}{known}),")
        lines.append("    }")
    *tested, closing = rules.deciding
    numbers = [place + 1 if place < len(rules.rules) else 0 for place in range(len(tested) + 1)]
    for number, rule in zip(numbers, tested):
        lines += [
            f"    if {' and '.join(map(_condition, rule.conditions))}:",
            f"        return {number}, {_answer(target, rule.outcome)}",
        ]
    lines.append(f"    return {numbers[-1]}, {_answer(target, closing.outcome)}")
    readers = [source for kind, source in READERS.items() if any(column.kind == kind for column in columns)]
    return "\n".join(["\n".join(lines) + "\n", *readers, MISSING]) if readers else "\n".join(lines) + "\n"
