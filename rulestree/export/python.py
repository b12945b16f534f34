"""A model as the source of a flat `predict(row)` that needs no package."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Iterable
from typing import Any, cast

from ..models.interface import Conditions, FirstMatch, RuleModel, Sum
from ..models.outcomes import Outcome
from ..tables import spellings
from ..tables.columns import Column, Value, loosely
from ..tables.conditions import Condition, Within, spell_sum

OPENING = '''\
def predict(row):
    """The prediction for one row, given as a dict."""
    return decide(row)[1]


def decide(row):
    """{}, and the prediction."""'''
NUMBERS = {FirstMatch: "The number of the first rule that fits the row (0 if none does)", Sum: "The row's points"}
# The functions with which the exported code reads a row's cells as `predict` does.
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
    return int(value) if hasattr(value, "__index__") else float(str(value))
""",
    "date": '''
def date(value):
    """Microseconds since 1970."""
    from datetime import datetime, timedelta, timezone

    moment = value if isinstance(value, datetime) else datetime.fromisoformat(str(value))
    start = datetime(1970, 1, 1, tzinfo=timezone.utc if moment.tzinfo else None)
    return (moment - start) // timedelta(microseconds=1) + bool(getattr(value, "nanosecond", 0))
''',
    "time": '''
def time(value):
    """Microseconds since midnight."""
    from datetime import time

    clock = time.fromisoformat(iso_clock(str(value).strip()))
    return ((clock.hour * 60 + clock.minute) * 60 + clock.second) * 10**6 + clock.microsecond
''',
    "duration": '''
def duration(value):
    """Microseconds."""
    return (value.days * 86400 + value.seconds) * 10**6 + value.microseconds + bool(getattr(value, "nanoseconds", 0))
''',
    "code": '''
def code(value):
    """A category of numbers or truth values, which may come as text."""
    if not isinstance(value, str):
        return value if hasattr(value, "__index__") or str(value) in ("True", "False") else float(str(value))
    text = value.strip().lower()
    return text == "true" if text in ("true", "false") else int(text) if text.isdigit() else float(text)
''',
    "tidied": f"""
def tidied(value, known, spellings, blanks):
    if isinstance(value, str):
        value = spellings.get(value.strip(blanks), value.strip(blanks))
    return None if isinstance(value, str) and value in {spellings.EMPTY} else category(value, known)
""",
    "in_any_case": """
def in_any_case(value, known):
    value = tidied(value, known, {}, None)
    if isinstance(value, str) and value not in known:
        return {loosely(other): other for other in known}.get(loosely(value), value)
    return value
""",
    "written_number": """
def written_number(value, decimal_mark, unit, largest_share):
    found = quantity_in(value.strip()) if isinstance(value, str) else Quantity({})
    if not found or (found.unit and unit is not None and singular(found.unit) != singular(unit)):
        raise ValueError(f"{value!r} is not a number" + (f" in {unit}" if unit else " without a unit"))
    if not decimal_mark and found.unit not in ("", "%") and found.is_ambiguous and "." in found.readings["."]:
        raise ValueError(f"In {value!r}, the point could be decimal or separate thousands")
    result = found.value(decimal_mark or ".") if found.readings else number(value)
    if unit == "%" and not found.unit and abs(result) > largest_share:
        raise ValueError(f"{value!r} could be a share or a percentage; write it with its % sign")
    return result
""",
    "written_date": """
def written_date(value, dayfirst):
    from datetime import datetime

    found = DATE.fullmatch(value.strip()) if isinstance(value, str) else None
    if not found:
        return date(value)
    if found["a"] and dayfirst is None:
        raise ValueError(f"In {value!r}, the day or the month could come first")
    day = clear_date(found, dayfirst).removesuffix(found["time"] or "")
    parts = re.findall("[0-9]+|(?<![a-z])[a-z]{3}", day.lower())
    named_month = "%b %d %Y" if parts[0].isalpha() else "%d %b %Y"
    layout = named_month if found["named"] else "%m %d %Y" if found["a"] else "%Y %m %d"
    day = datetime.strptime(" ".join(parts), layout).date()
    return date(f"{day}T{iso_clock(found['time'].lstrip('Tt '))}" if found["time"] else day)
""",
    "iso_clock": """
def iso_clock(text):
    import re

    pattern = "([0-9]+)(:[0-9]+)?(:[0-9]+)?[.]?([0-9]*) ?(am|pm)? ?(z|utc|[-+][0-9]{2}:[0-9]{2})?"
    found = re.fullmatch(pattern, text.lower())
    if not found:
        raise ValueError(f"{text!r} is not a time of day")
    hour, minute, second, fraction, half, zone = found.groups("")
    hour = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    zone = "+00:00" if zone.isalpha() else zone
    return f"{hour:02}{minute or ':00'}{second or ':00'}.{fraction[:6]:0<6}{zone}"
""",
    "read": f'''
def read(value, reader, *notation):
    """The reader's value; or NaN for a missing one, or for a mark such as N/A."""
    marks = {sorted({*spellings.EMPTY, *spellings.NO_VALUE})}
    is_mark = isinstance(value, str) and value.strip().lower() in marks
    return float("nan") if is_mark or missing(value) else reader(value, *notation)
''',
    "missing": """
def missing(value):
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA
        return True
""",
}


def _sources_of(readers: Iterable[str]) -> list[str]:
    """The source of these readers, and of everything that they call."""
    needed = list(readers)
    for name in needed:
        needed += set(re.findall(r"(?<![\w.])(\w+)\(", READERS.get(name, ""))) - set(needed)
    sources = [source for name, source in READERS.items() if name in needed]
    if "loosely" in needed:
        sources.append(f"\nimport unicodedata\n\n\n{inspect.getsource(loosely)}")
    if "quantity_in" in needed or "clear_date" in needed:  # The package's own reading of written numbers and dates.
        sources.append(inspect.getsource(spellings).partition("from __future__ import annotations\n")[2])
    return sources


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
    if len(values) == 1:
        test = f"{name} {'!=' if condition.negated else '=='} {values[0]}"
    else:
        test = f"{name} {'not in' if condition.negated else 'in'} ({', '.join(values)})" if values else ""
    if condition.missing == condition.negated:  # A missing value equals nothing, so it is on the right side already.
        return test or str(condition.negated)
    if condition.negated:
        return f"{test} and not missing({name})".removeprefix(" and ")
    return f"({test} or missing({name}))" if test else f"missing({name})"


def _answer(target: Column, outcome: Outcome) -> str:
    constant, formula = _literal(outcome.value), outcome.formula
    if not formula:
        return constant
    sums = formula.sums(_name)
    scores = ", ".join(f"({score}, {_literal(target.values[number])})" for score, number in zip(sums, formula.classes))
    fitted = f"max({scores}, key=lambda pair: pair[0])[1]" if scores else sums[0]
    return f"{constant} if {' or '.join(f'missing({_name(column)})' for column in formula.columns)} else {fitted}"


def _reading(column: Column, known: tuple[Value, ...]) -> list[str]:
    """The name of the function that reads a cell of this column, and its other arguments."""
    notation, values = column.text, f"[{', '.join(map(_literal, known))}]"
    if notation and column.kind == "number":
        return ["read", "written_number", *map(repr, (notation.decimal, column.unit, notation.largest_share))]
    if notation and column.kind == "date":
        return ["read", "written_date", repr(notation.dayfirst)]
    if column.ordered or (column.values and not any(isinstance(value, str) for value in column.values)):
        return ["read", column.kind if column.ordered else "code"]
    if not notation or notation.any_case:
        return ["in_any_case" if notation else "category", values]
    strays = {stray: usual for stray, usual in notation.spellings if usual in ("", *known)}
    return ["tidied", values, repr(strays), repr(None if column.unit is None else " ")]


def to_python(model: RuleModel) -> str:
    """The source of `predict(row)` and `decide(row)`."""
    combination = model.combination(only_answers=True)
    lines, used = [OPENING.format(NUMBERS[type(combination)])], set[str]()
    if model.columns:
        lines.append("    row = {")
        for column in model.columns:
            reader, *arguments = _reading(column, model.disclosed.get(column, ()))
            used |= {reader, *arguments}
            lines.append(f"        {_literal(column.name)}: {reader}({', '.join([_name(column), *arguments])}),")
        lines.append("    }")
    answers = [_answer(model.schema.target, outcome) for outcome in model.outcomes]
    if isinstance(combination, Sum):
        lines += _by_total(combination, answers)
    else:
        results = [f"return {number}, {answer}" for number, answer in zip(model.numbers, answers)]
        lines += [_if(conditions, results[cast(int, place)]) for conditions, place in combination.branches]
        lines.append(f"    {results[combination.otherwise]}")
    return "\n".join(["\n".join(lines) + "\n", *_sources_of(used)])


def _if(conditions: Conditions, then: str) -> str:
    return f"    if {' and '.join(map(_condition, conditions))}:\n        {then}"


def _by_total(combination: Sum, answers: list[str]) -> list[str]:
    *higher, (_, otherwise) = combination.steps(answers)
    adding = [_if(conditions, f"points += {points}") for conditions, points in combination.terms]
    deciding = [f"    if points >= {lowest}:\n        return points, {answer}" for lowest, answer in higher]
    return ["    points = 0", *adding, *deciding, f"    return points, {otherwise}"]
