"""A model as one flat SQL CASE expression: some guards, and then a line for each rule.

A query is right, fails, or gives NULL. The guards stop it at any cell that the database would misread.
"""

from __future__ import annotations

import math
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Hashable
from functools import cache
from typing import Any, cast

import pandas as pd

from ..core.messages import listed, suggest
from ..models.interface import Combination, Conditions, FirstMatch, RuleModel, Sum, outcome_probability
from ..models.outcomes import Outcome
from ..tables.cells import ordered_cells
from ..tables.columns import Column, TextNotation, Value
from ..tables.conditions import Among, Condition, Within, spell_sum
from ..tables.spellings import CURRENCY, EMPTY, NO_VALUE, singular
from .dialects import DIALECTS, MOMENTS, RESERVED, STANDARD, Escapes


def to_sql(model: RuleModel, dialect: str, output: str = "prediction") -> str:
    """One CASE expression that gives this column of `apply`."""
    outputs = ("prediction", model.number_name, "reason", "probability")
    for what, given, choices in (("dialect", dialect, DIALECTS), ("output", output, outputs)):
        if not isinstance(given, str) or given.lower() not in choices:
            raise ValueError(f"There is no {what} {given!r}; {suggest(given, choices)}")
    sql, output = Sql(dialect.lower(), model), output.lower()
    if output == "reason":
        reasons = model.reasons()
        last = next(place for place, (conditions, _) in enumerate(reasons) if not conditions)
        combination: Combination = FirstMatch([(reasons[place][0], place) for place in range(last)], last)
        results = [sql.text(reason) for _, reason in reasons]
    else:
        combination, results = model.combination(output != "probability"), _results(sql, model, output)
    if isinstance(combination, Sum):
        cases, otherwise = _by_total(sql, combination, results)
    else:
        cases = [f"WHEN {sql.all_of(tests)} THEN {results[cast(int, place)]}" for tests, place in combination.branches]
        otherwise = results[combination.otherwise]
    lines = sql.guards() + cases
    lines.append(f"ELSE {otherwise}" if lines else f"WHEN 1 = 1 THEN {otherwise}")
    return "\n  ".join(["CASE", *lines]) + "\nEND"


def _results(sql: Sql, model: RuleModel, output: str) -> list[str]:
    """What each of the model's outcomes gives."""
    schema = model.schema
    if output == "prediction":
        return [sql.answer(schema.target, outcome) for outcome in model.outcomes]
    if output == model.number_name:
        return list(map(str, model.numbers))
    if schema.regression:
        raise ValueError(f"There are no class probabilities: this model predicts {schema.target.name!r} as a number")
    if not schema.counted:
        raise ValueError("These rules have no counts, and so no probabilities: recount them on a table first")
    if any(outcome.formula for outcome in model.outcomes):
        raise ValueError('The probabilities of leaves="linear" have no SQL form; use apply()')
    return list(map(_number, outcome_probability(schema, model.outcomes).tolist()))


def _by_total(sql: Sql, combination: Sum, results: list[str]) -> tuple[list[str], str]:
    """A scorecard's WHEN lines, and what comes after ELSE."""
    terms = [f"CASE WHEN {sql.all_of(tests)} THEN {points} ELSE 0 END" for tests, points in combination.terms]
    total = "(\n    " + "\n    + ".join(terms or ["0"]) + "\n  )"
    result_of = {number: results[number + combination.start] for number in combination.totals}
    if all(str(number) == result for number, result in result_of.items()):  # The result is the total itself.
        return [], total
    *higher, (_, otherwise) = combination.steps(results)
    if len(higher) <= 1:
        return [f"WHEN {total} >= {lowest} THEN {result}" for lowest, result in higher], otherwise
    each = [f"WHEN {number} THEN {result}" for number, result in result_of.items()]
    return [], "\n    ".join([f"CASE {total}", *each]) + "\n  END"


class Sql:
    """Spells one model's names, values, conditions and guards in one dialect."""

    def __init__(self, title: str, model: RuleModel) -> None:
        self.title, self.dialect, self.columns = title, DIALECTS[title], model.columns
        self.twins = {column: _twins(column) for column in self.columns}
        self.disclosed = model.disclosed
        self.cell, self.condition = cache(self._cell), cache(self._condition)  # A tree's rules repeat them many times.
        self.tested_for_gaps = {test.column for test in set(model.conditions) if test.phrase(str).sign == "is"}
        names = [column.name for column in model.schema.features]
        for column in self.columns:
            alike = [repr(name) for name in names if self.stored(name) == self.stored(column.name)]
            if len(alike) > 1:
                raise ValueError(f"The {title} dialect cannot tell the columns {listed(alike)} apart; rename one")

    def stored(self, name: Hashable) -> str:
        """The name as the database keeps it, for a column that was created without quotes if it could be."""
        pattern = self.dialect.names_in_capitals
        if pattern and re.fullmatch(pattern, str(name)):
            return str(name).upper()
        return str(name).lower() if self.dialect.names_ignore_case else str(name)

    def guards(self) -> list[str]:
        """The first lines. In a named dialect they fail, and name the column. In the default one they give NULL."""
        if self.dialect is not STANDARD:
            return list(filter(None, map(self.failure, self.columns)))
        by_reason: dict[str, list[str]] = {"no such column": []}
        for column in self.columns:
            name, text = self.name(column), str(column.name)
            if _holds_text(column) and name[0] == '"' and text not in column.codes:  # SQLite would take it for a text.
                by_reason["no such column"].append(f"CAST({name} AS TEXT) = {self.text(text)}")
            for reason, test in self.hazards(column).items():
                by_reason.setdefault(reason, []).append(test)
        lines = [f"WHEN /* {why} */ {' OR '.join(tests)} THEN NULL" for why, tests in by_reason.items() if tests]
        if not any(" AS TEXT)" in line for line in lines):  # Databases that would misread the rules refuse this cast.
            lines.insert(0, "WHEN /* fails outside SQLite, PostgreSQL and DuckDB */ CAST(1 AS TEXT) = '' THEN NULL")
        return lines

    def failure(self, column: Column) -> str:
        """A line that fails on a cell of this column that would be misread; or "" if there can be none."""
        test = " OR ".join(self.hazards(column).values())
        if test and self.dialect.takes_marks and _kind(column) != "text":
            marks = ", ".join(map(self.text, [*EMPTY, *sorted(NO_VALUE)] if column.text else [""]))
            test = f"({test}) AND LOWER({self.as_text(column)}) NOT IN ({marks})"
        message = f"Column {column.name} holds text that this query cannot read; convert it"
        return test and f"WHEN {self.dialect.failure.format(test=test, message=self.text(message))} THEN NULL"

    def hazards(self, column: Column) -> dict[str, str]:
        """Each way in which the database could misread a cell of this column, and a test for it."""
        if _is_tidied(column):
            return self.unknown_spellings(column)
        kind, misread, is_parsed = _kind(column), self.dialect.misread, self.is_parsed(column)
        cell, tests = self.as_text(column, *_marks(column)) if is_parsed else self.name(column), {}
        if self.may_be_marked(column):
            tests["a word"] = f"NOT {self.dialect.has_value.format(cell)}"
        elif is_parsed:
            tests["not a plain number"] = misread.get("parsed", misread[kind]).format(cell)
        elif kind in misread and (kind != "text" or (column.has_missing and "" not in column.codes)):
            why = f"a {kind} that is not in ISO form" if kind in MOMENTS else "text in place of a number"
            tests[why] = misread[kind].format(cell)
        return tests | self.other_scales(column) if kind == "number" and column.text else tests

    def other_scales(self, column: Column) -> dict[str, str]:
        """Tests for a number that looks plain without its unit, and would be read on the wrong scale."""
        assert column.text
        currency, suffix, _ = marks = _marks(column)
        whole, bare, tests = self.as_text(column), self.as_text(column, *marks), {}
        is_parsed, is_text = self.is_parsed(column), self.dialect.is_text.format(self.name(column))
        if is_parsed and column.unit:  # As in 5m30, 5€50, or 900 mm for m. A % is read as an exponent.
            text = self.replaced(whole, {"%": "e"} if suffix == "%" else {} if suffix else {"-": ""})
            pattern = "%e%e%" if suffix == "%" else f"%{suffix}_%" if suffix else f"_%{currency}_%"
            tests["text after the unit"] = f"{text} LIKE {self.text(pattern)}"
        if is_parsed and currency and suffix:
            lacks_currency, lacks_suffix = (f"({self.as_text(column, mark)} = {whole})" for mark in (currency, suffix))
            tests["half of the unit"] = f"{lacks_currency} <> {lacks_suffix}"
        may_be_grouped = column.text.decimal == "," or (not column.text.decimal and column.unit not in ("", "%"))
        if may_be_grouped and (is_parsed or is_text):
            tests["1.200 may be 1200"] = " AND ".join(filter(None, [is_text, f"{bare} LIKE '%.___'"]))
        if column.unit == "%":
            if not (is_parsed or column.text.largest_share):
                raise ValueError(f"The {self.title} dialect cannot read the % in {column.name!r}; learn from numbers")
            is_large = f"ABS({self.cell(column)}) > {_number(column.text.largest_share)}"
            tests["no % sign"] = f"{bare} = {whole} AND {is_large}" if is_parsed else is_large
        return tests

    def unknown_spellings(self, column: Column) -> dict[str, str]:
        """Tests for a category that `predict` would tidy, and SQL not. Only models of release 0.3 tidy so much."""
        if column.text and column.text.any_case:
            return {"a new spelling": self.among(self.as_written(Among(column, self.disclosed[column], negated=True)))}
        name, exact = self.name(column), self.dialect.exact_text if self.dialect.always_exact else "{}"
        blanks = {blank: "" for blank in "\t\N{NO-BREAK SPACE}" if blank not in "".join(map(str, column.values))}
        test = f"{exact.format(self.replaced(name, blanks))} <> {exact.format(name)}"
        return {"a tab or a no-break space": test} if column.unit is None else {}

    def is_parsed(self, column: Column) -> bool:
        """Whether the query takes this column's number out of a text, such as 8GB."""
        if not (column.text and self.dialect.as_text and _kind(column) in ("number", "code")):
            return False
        return bool(column.unit) or (self.dialect is STANDARD and column.text.decimal != ",")

    def may_be_marked(self, column: Column) -> bool:
        """Whether a cell such as N/A may stand for a missing value, and must be kept from being converted."""
        may_be_text = column.text is not None or column in self.tested_for_gaps
        return bool(self.dialect.has_value) and _kind(column) != "text" and may_be_text

    def as_text(self, column: Column, *without: str) -> str:
        """The cell as text, without these marks and the spaces around it."""
        text = self.dialect.as_text.format(self.name(column))
        return f"TRIM({self.replaced(text, dict.fromkeys(without, ''))})"

    def replaced(self, text: str, changes: dict[str, str]) -> str:
        for old in filter(None, changes):
            text = f"REPLACE({text}, {self.text(old)}, '{changes[old]}')"
        return text

    def name(self, column: Column) -> str:
        name = self.stored(column.name) if self.dialect.names_in_capitals else str(column.name)
        if barred := set(name) & set(self.dialect.barred_in_names):
            raise ValueError(f"The {self.title} dialect cannot have {min(barred)!r} in the name {name!r}; rename it")
        if self.dialect is STANDARD and re.fullmatch("(?!current_)[a-z_][a-z0-9_]*", name) and name not in RESERVED:
            return name
        closing = self.dialect.name[-1]
        return self.dialect.name.format(_escaped(name, self.dialect.name_escapes or ((closing, 2 * closing),)))

    def _cell(self, column: Column) -> str:
        """The column's value, which is NULL where it is missing."""
        if column.terms:
            return spell_sum([(weight, self.double(part)) for weight, part in column.terms], _number)
        cell, kind = self.name(column), _kind(column)
        if self.is_parsed(column) and column.unit == "%":  # Dividing by 100 would round differently.
            cell = self.replaced(self.dialect.as_text.format(cell), {" %": "%", "%": "e-2"})
        elif self.is_parsed(column) and column.unit:
            cell = self.replaced(self.dialect.as_text.format(cell), dict.fromkeys(_marks(column), ""))
        if self.may_be_marked(column):
            cell = f"CASE WHEN {self.dialect.has_value.format(self.name(column))} THEN {cell} END"
        is_cast = self.may_be_marked(column) or (self.dialect is STANDARD and self.is_parsed(column))
        if is_cast and column.text and kind in ("number", "code"):
            return self.dialect.double.format(cell)
        return f"TRIM({cell})" if _is_tidied(column) else self.dialect.converted.get(kind, "{}").format(cell)

    def as_written(self, condition: Among) -> Among:
        """A test of a tidied column, with each spelling that the model met, and the texts for a missing value."""
        notation, values = condition.column.text or TextNotation(), list(condition.values)
        if condition.missing != condition.negated:
            values += [mark for mark in EMPTY if mark or self.dialect.has_empty_text]
        values += [stray for stray, usual in notation.spellings if usual in values]
        if notation.any_case:  # An old model kept no spellings. These are the usual ones, and any other fails.
            values += [case(str(value)) for value in values for case in (str.lower, str.upper, str.title)]
        return condition._replace(values=tuple(dict.fromkeys(values)))

    def double(self, column: Column) -> str:
        return self.dialect.double.format(self.cell(column))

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
        if _holds_text(column) or isinstance(value, str):
            return self.text(str(value))
        return self.dialect.truth[value] if isinstance(value, bool) else _number(column.show(value))

    def all_of(self, conditions: Conditions) -> str:
        return " AND ".join(map(self.condition, conditions))

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, Among) and condition.column.holds in MOMENTS:  # Moments that were taken as categories.
            cells, zone = ordered_cells(pd.Series(condition.values, dtype=object), condition.column.holds)
            column = Column(condition.column.name, condition.column.holds, zone=zone)
            condition = condition._replace(column=column, values=tuple(cells.values.tolist()))
        if isinstance(condition, Among) and _is_tidied(condition.column):
            condition = self.as_written(condition)
        name = self.cell(condition.column)
        if isinstance(condition, Within):
            test = self.within(condition.widened()) or f"{name} IS NOT NULL"
        elif not condition.values and not condition.negated:
            return f"{name} IS NULL" if condition.missing else "1 = 0"
        elif condition.values in ((math.inf,), (-math.inf,)) and not condition.negated:  # SQL has no word for it.
            test = f"{name} {'> ' if condition.values[0] > 0 else '< -'}{sys.float_info.max!r}"
        else:
            test = self.among(condition) if condition.values else f"{name} IS NOT NULL"
        return f"({test} OR {name} IS NULL)" if condition.missing else test

    def is_compared_as_text(self, column: Column) -> bool:
        """Whether this is the default dialect's date or time, which SQLite compares as text."""
        return self.dialect is STANDARD and column.kind in MOMENTS and not column.zone

    def within(self, condition: Within) -> str:
        column, bounds = condition.column, ((">", condition.low), ("<=", condition.high))
        # SQLite may hold midnight as a bare date, which is below it as text: `>= midnight` would miss that.
        as_text = self.is_compared_as_text(column)
        sides = [(sign, bound) for sign, bound in bounds if bound is not None] if as_text else condition.sides()
        tests = [(sign, self.literal(column, bound)) for sign, bound in sides]
        return " AND ".join(f"{self.cell(column)} {sign} {bound}" for sign, bound in tests)

    def among(self, condition: Among) -> str:
        column, negated, most = condition.column, condition.negated, self.dialect.longest_list
        name, values = self.cell(column), [self.literal(column, value) for value in condition.values]
        if _holds_text(column) and (self.dialect.always_exact or self.twins[column] & set(condition.values)):
            name = self.dialect.exact_text.format(name)
            values = [self.dialect.exact_value.format(value) for value in values]
        if self.is_compared_as_text(column):  # From its shortest spelling in SQLite to its longest.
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
        sums = formula.sums(self.double, _number)
        if not formula.classes:
            return f"COALESCE({sums[0]}, {constant})"
        labels = [self.literal(target, target.values[number]) for number in formula.classes]
        cases = [f"WHEN {' OR '.join(f'{self.cell(column)} IS NULL' for column in formula.columns)} THEN {constant}"]
        for i, label in enumerate(labels[:-1]):
            cases.append(f"WHEN {' AND '.join(f'{sums[i]} >= {later}' for later in sums[i + 1 :])} THEN {label}")
        return f"CASE {' '.join(cases)} ELSE {labels[-1]} END"


def _holds_text(column: Column) -> bool:
    return any(isinstance(value, str) for value in column.values)


def _kind(column: Column) -> str:
    """What the database should hold for this column: "text", or one of NUMBERS or MOMENTS."""
    if column.ordered:
        return column.kind
    if column.holds in MOMENTS:
        return column.holds
    if _holds_text(column) or not column.values:
        return "text"
    return "truth" if isinstance(column.values[0], bool) else "code"


def _is_tidied(column: Column) -> bool:
    """Whether it is a category whose spaces, blanks or letter case were tidied when it was learned."""
    return _kind(column) == "text" and column.text is not None


def _marks(column: Column) -> tuple[str, str, str]:
    """The unit's currency, which may stand before the number; what follows it; and that without a plural's s."""
    currency, _, suffix = (column.unit or "").partition(" ")
    if not re.fullmatch(CURRENCY, currency):
        currency, suffix = "", column.unit or ""
    return currency, suffix, singular(suffix)


def _twins(column: Column) -> set[Value]:
    """The values that differ from another only in what a collation may ignore: letter case, accents or spaces."""
    letters = (unicodedata.normalize("NFKD", str(value)).casefold().rstrip() for value in column.values)
    bare = ["".join(letter for letter in text if not unicodedata.combining(letter)) for text in letters]
    counts = Counter(bare)
    return {value for value, text in zip(column.values, bare) if counts[text] > 1}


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
