"""A model as one flat SQL CASE expression."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from typing import Any

from ..data.columns import Column, Value
from ..data.conditions import Condition, Within, spell_sum
from ..messages import suggest
from ..model.outcomes import Outcome
from ..model.rules import RuleList


@dataclass(frozen=True)
class Dialect:
    """Templates take the thing to be written in place of {}."""

    quote: str = '"'
    escapes: tuple[tuple[str, str], ...] = (("'", "''"),)
    text_column: str = "{}"
    date_column: str = "{}"
    date: str = "{}"
    zoned_date: str = "{}"
    duration: str | None = None
    double: str = "CAST({} AS DOUBLE PRECISION)"

    def name(self, column: Column) -> str:
        if column.terms:
            return spell_sum([(weight, self.number_column(part)) for weight, part in column.terms], _number)
        return self.quote + _no_nul(str(column.name)).replace(self.quote, self.quote * 2) + self.quote

    def number_column(self, column: Column) -> str:
        return self.double.format(self.name(column))

    def text(self, value: str) -> str:
        for special, escaped in self.escapes:
            value = value.replace(special, escaped)
        return f"'{_no_nul(value)}'"

    def literal(self, column: Column, value: Any) -> str:
        if column.kind == "date":
            # With every digit written, dates that SQLite holds as shorter text still compare rightly.
            text = self.text(column.moment(value).isoformat(" ", "microseconds"))
            return (self.zoned_date if column.zone else self.date).format(text)
        if column.kind == "duration":
            if not self.duration:
                raise ValueError(f"Column {column.name!r} holds durations: use the postgresql, duckdb or spark dialect")
            return self.duration.format(int(value))
        if _holds_text(column):
            return self.text(str(value))
        return str(value).upper() if isinstance(value, bool) else _number(column.show(value))

    def condition(self, condition: Condition) -> str:
        column = condition.column
        name = self.name(column)
        value = (
            self.date_column if column.kind == "date" else self.text_column if _holds_text(column) else "{}"
        ).format(name)
        if isinstance(condition, Within):
            bounds = ((">", condition.low), ("<=", condition.high))
            tests = [f"{value} {sign} {self.literal(column, bound)}" for sign, bound in bounds if bound is not None]
            test = " AND ".join(tests) or f"{name} IS NOT NULL"
        elif condition.values in ((math.inf,), (-math.inf,)) and not condition.negated:  # SQL has no word for it.
            test = f"{name} {'> ' if condition.values[0] > 0 else '< -'}{sys.float_info.max!r}"
        elif not condition.values:
            return f"{name} IS NULL" if condition.missing else "1 = 0"
        else:
            literals = ", ".join(self.literal(column, one) for one in condition.values)
            if len(condition.values) == 1:
                test = f"{value} {'<>' if condition.negated else '='} {literals}"
            else:
                test = f"{value} {'NOT IN' if condition.negated else 'IN'} ({literals})"
        return f"({test} OR {name} IS NULL)" if condition.missing else test

    def answer(self, target: Column, outcome: Outcome) -> str:
        constant, formula = self.literal(target, outcome.value), outcome.formula
        if not formula:
            return constant
        sums = formula.sums(self.number_column, _number)
        if not formula.classes:
            return f"COALESCE({sums[0]}, {constant})"
        labels = [self.literal(target, target.values[number]) for number in formula.classes]
        cases = [f"WHEN {' OR '.join(f'{self.name(column)} IS NULL' for column in formula.columns)} THEN {constant}"]
        for i, label in enumerate(labels[:-1]):
            cases.append(f"WHEN {' AND '.join(f'{sums[i]} >= {later}' for later in sums[i + 1 :])} THEN {label}")
        return f"CASE {' '.join(cases)} ELSE {labels[-1]} END"


_POSTGRESQL = Dialect(date="TIMESTAMP {}", zoned_date="TIMESTAMPTZ {}", duration="INTERVAL '{} microseconds'")
DIALECTS = {
    "standard": Dialect(),
    "sqlite": Dialect(date_column="julianday({})", date="julianday({})", zoned_date="julianday({})"),
    "postgresql": _POSTGRESQL,
    "postgres": _POSTGRESQL,
    "duckdb": _POSTGRESQL,
    "mysql": Dialect(  # Its usual collations ignore letter case, accents and trailing spaces; bytes do not.
        "`",
        (("\\", "\\\\"), ("'", "''")),
        text_column="CAST({} AS BINARY)",
        date="TIMESTAMP {}",
        zoned_date="TIMESTAMP {}",
        double="CAST({} AS DOUBLE)",
    ),
    "spark": Dialect(  # It substitutes ${...} even inside quotes.
        "`",
        (("\\", "\\\\"), ("'", "\\'"), ("${", "$\\{")),
        date="TIMESTAMP {}",
        zoned_date="TIMESTAMP {}",
        duration="INTERVAL {} MICROSECONDS",
        double="CAST({} AS DOUBLE)",
    ),
}


def _holds_text(column: Column) -> bool:
    return any(isinstance(value, str) for value in column.values)


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}")
    return text


def _number(number: Value) -> str:
    """A long decimal gets an exponent, so that it is read as the very same double and not as a DECIMAL."""
    if isinstance(number, float) and math.isinf(number):
        raise ValueError("The model tests for an infinite value, which SQL has no common way to write")
    text = repr(number)
    return text + "e0" if "." in text and "e" not in text and len(text) > 15 else text


def to_sql(rules: RuleList, dialect: str) -> str:
    if not isinstance(dialect, str) or dialect.lower() not in DIALECTS:
        raise ValueError(f"There is no dialect {dialect!r}; {suggest(dialect, DIALECTS)}")
    sql, target = DIALECTS[dialect.lower()], rules.origin.target
    *tested, closing = rules.deciding
    lines = [
        f"  WHEN {' AND '.join(map(sql.condition, rule.conditions))} THEN {sql.answer(target, rule.outcome)}"
        for rule in tested
    ]
    last = sql.answer(target, closing.outcome)
    return "\n".join(["CASE", *lines, f"  ELSE {last}" if lines else f"  WHEN 1 = 1 THEN {last}", "END"])
