"""A model as one flat SQL CASE expression."""

from __future__ import annotations

import math
import re
import sys
from typing import Any

import numpy as np
import pandas as pd

from ..core.messages import listed, suggest
from ..data.cells import ordered_cells
from ..data.columns import Column, Value
from ..data.conditions import Among, Condition, Within, spell_sum
from ..model.answers import probability
from ..model.outcomes import Located, Outcome
from ..model.rules import Rule, RuleList
from .dialects import DIALECTS, RESERVED, STANDARD, Escapes

MOMENTS = ("date", "time", "duration")
OUTPUTS = ("prediction", "rule", "reason", "probability")


def to_sql(rules: RuleList, dialect: str, output: str = "prediction") -> str:
    for what, given, choices in (("dialect", dialect, DIALECTS), ("output", output, OUTPUTS)):
        if not isinstance(given, str) or given.lower() not in choices:
            raise ValueError(f"There is no {what} {given!r}; {suggest(given, choices)}")
    sql = Sql(dialect.lower())
    sql.refuse_twins([column.name for column in rules.origin.features], rules.columns)
    lines = [sql.guard(rules.columns)] if sql.dialect is STANDARD else []
    for rule, result in _results(sql, rules, output.lower()):
        if not rule.conditions:
            lines.append(f"ELSE {result}" if lines else f"WHEN 1 = 1 THEN {result}")
            break
        lines.append(f"WHEN {' AND '.join(map(sql.condition, rule.conditions))} THEN {result}")
    return "\n  ".join(["CASE", *lines]) + "\nEND"


def _results(sql: Sql, model: RuleList, output: str) -> list[tuple[Rule, str]]:
    """The rules that bear on an output, in order, and what each gives."""
    origin, every = model.origin, model.rules + model.fallbacks
    if output == "prediction":
        return [(rule, sql.answer(origin.target, rule.outcome)) for rule in model.deciding]
    if output == "rule":
        return [*((rule, str(number)) for number, rule in enumerate(model.rules, 1)), (every[-1], "0")]
    if output == "reason":
        return [(every[place], sql.text(model.reason(place))) for place in [*range(len(model.rules)), len(every) - 1]]
    if origin.regression:
        raise ValueError(f"There are no class probabilities: this model predicts {origin.target.name!r} as a number")
    if any(rule.outcome.formula for rule in every):
        raise ValueError('The probabilities of leaves="linear" have no SQL form; use apply()')
    places = np.arange(len(every))
    chances = probability(origin, model.outcomes, places, Located(places, ()))
    return [(rule, _number(chance)) for rule, chance in zip(every, chances.tolist())]


class Sql:
    def __init__(self, title: str) -> None:
        self.title, self.dialect = title, DIALECTS[title]

    def refuse_twins(self, names: list[Any], used: list[Column]) -> None:
        for column in used if self.dialect.names_ignore_case else ():
            twins = [repr(name) for name in names if str(name).lower() == str(column.name).lower()]
            if len(twins) > 1:
                raise ValueError(f"The {self.title} dialect cannot tell the columns {listed(twins)} apart; rename one")

    def guard(self, columns: list[Column]) -> str:
        """A first line for the default dialect. Databases that would misread the rest refuse its CAST.

        SQLite reads a quoted name as text if there is no such column. Then every answer is NULL, and none is wrong.
        """
        names = [column for column in columns if self.name(column)[0] == '"' and str(column.name) not in column.codes]
        tests = [f"CAST({self.name(column)} AS TEXT) = {self.text(str(column.name))}" for column in names]
        test = " OR ".join(tests) or "CAST(NULL AS TEXT) = 'x'"
        return f"WHEN {test} THEN NULL /* for SQLite, PostgreSQL and DuckDB; elsewhere, name a dialect */"

    def name(self, column: Column) -> str:
        if column.terms:
            return spell_sum([(weight, self.number_column(part)) for weight, part in column.terms], _number)
        name = str(column.name)
        if barred := set(name) & set(self.dialect.barred_in_names):
            raise ValueError(f"The {self.title} dialect cannot have {min(barred)!r} in the name {name!r}; rename it")
        if self.dialect is STANDARD and re.fullmatch("(?!current_)[a-z_][a-z0-9_]*", name) and name not in RESERVED:
            return name
        return self.dialect.name.format(_escaped(name, self.dialect.name_escapes))

    def number_column(self, column: Column) -> str:
        return self.dialect.double.format(self.name(column))

    def text(self, value: str) -> str:
        if "\0" in value or not (value or self.dialect.has_empty_text):
            raise ValueError(f"The {self.title} dialect cannot hold the text {value!r}")
        return self.dialect.text.format(_escaped(value, self.dialect.text_escapes))

    def literal(self, column: Column, value: Any) -> str:
        if column.kind in MOMENTS:
            kind = "zoned_date" if column.zone else column.kind
            if not (template := getattr(self.dialect, kind)):
                able = listed([title for title, other in DIALECTS.items() if getattr(other, kind)], 12, "or")
                what = "dates with a time zone" if column.zone else f"{kind}s"
                raise ValueError(f"Column {column.name!r} holds {what}, which need another dialect: {able}")
            # With every digit written, moments that SQLite holds as shorter text still compare rightly.
            moment = column.moment(value).isoformat(" ", "microseconds")
            return str(template.format({"duration": int(value), "time": moment[11:]}.get(kind, moment)))
        if _holds_text(column):
            return self.text(str(value))
        return self.dialect.truth[value] if isinstance(value, bool) else _number(column.show(value))

    def condition(self, condition: Condition) -> str:
        if isinstance(condition, Among) and condition.column.holds in MOMENTS:  # Moments that were taken as categories.
            cells, zone = ordered_cells(pd.Series(condition.values, dtype=object), condition.column.holds)
            if zone and self.dialect is STANDARD:
                raise ValueError(
                    f"Column {condition.column.name!r} holds single dates with a time zone: name a dialect"
                )
            column = Column(condition.column.name, condition.column.holds, zone=zone)
            condition = condition._replace(column=column, values=tuple(cells.values.tolist()))
        name = self.name(condition.column)
        if isinstance(condition, Within):
            test = self.within(condition.widened()) or f"{name} IS NOT NULL"
        elif condition.values in ((math.inf,), (-math.inf,)) and not condition.negated:  # SQL has no word for it.
            test = f"{name} {'> ' if condition.values[0] > 0 else '< -'}{sys.float_info.max!r}"
        elif not condition.values and condition.negated:
            test = f"{name} IS NOT NULL"
        elif not condition.values:
            return f"{name} IS NULL" if condition.missing else "1 = 0"
        else:
            test = self.among(condition)
        return f"({test} OR {name} IS NULL)" if condition.missing else test

    def compared(self, column: Column) -> str:
        if column.kind in MOMENTS:
            return self.dialect.moment_column.format(self.name(column))
        return self.dialect.text_column.format(self.name(column)) if _holds_text(column) else self.name(column)

    def within(self, condition: Within) -> str:
        column, bounds = condition.column, ((">", condition.low), ("<=", condition.high))
        # SQLite may hold midnight as a bare date, which is below it as text: `>= midnight` would miss that.
        as_text = self.dialect is STANDARD and column.kind in MOMENTS
        sides = [(sign, bound) for sign, bound in bounds if bound is not None] if as_text else condition.sides()
        tests = [(sign, self.literal(column, bound)) for sign, bound in sides]
        return " AND ".join(f"{self.compared(column)} {sign} {bound}" for sign, bound in tests)

    def among(self, condition: Among) -> str:
        column, negated, most = condition.column, condition.negated, self.dialect.longest_list
        name, values = self.compared(column), [self.literal(column, value) for value in condition.values]
        if _holds_text(column):
            values = [self.dialect.compared_text.format(value) for value in values]
        if self.dialect is STANDARD and column.kind in MOMENTS:  # From its shortest spelling in SQLite to its longest.
            shortest = (re.sub(r"( 00:00:00)?\.0+'", "'", value) for value in values)
            tests = [f"{name} {'NOT ' if negated else ''}BETWEEN {a} AND {b}" for a, b in zip(shortest, values)]
        elif len(values) == 1:
            tests = [f"{name} {'<>' if negated else '='} {values[0]}"]
        else:
            lists = (", ".join(values[start : start + most]) for start in range(0, len(values), most))
            tests = [f"{name} {'NOT IN' if negated else 'IN'} ({part})" for part in lists]
        return tests[0] if len(tests) == 1 else f"({(' AND ' if negated else ' OR ').join(tests)})"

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


def _holds_text(column: Column) -> bool:
    return any(isinstance(value, str) for value in column.values)


def _escaped(text: str, escapes: Escapes) -> str:
    for special, escaped in escapes:
        text = text.replace(special, escaped)
    return text


def _number(number: Value) -> str:
    """A long decimal gets an exponent, so that it is read as the very same double and not as a DECIMAL."""
    if isinstance(number, float) and math.isinf(number):
        raise ValueError("The model tests for an infinite value, which SQL has no common way to write")
    text = repr(number)
    return text + "e0" if "." in text and "e" not in text and len(text) > 15 else text
