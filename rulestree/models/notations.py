"""The READ lines above a model's rules. They say how its columns were written, such as `READ weight IN "kg"`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..tables.columns import SINGLE, Column, TextNotation
from ..tables.conditions import Among, strictly_quoted
from ..tables.spellings import EMPTY, singular
from .condition_text import MASK, code_and_comment, masked, unquoted
from .interface import Model

FACTS: dict[str, tuple[str, Any]] = {  # The words for a field of a `TextNotation`, and its value.
    "WITH A DECIMAL COMMA": ("decimal", ","),
    "WITH A DECIMAL POINT": ("decimal", "."),
    "WITH THE DAY FIRST": ("dayfirst", True),
    "WITH THE MONTH FIRST": ("dayfirst", False),
    "IN ANY CASE": ("any_case", True),
}
READ_LINE = re.compile(
    rf"(?i)READ (?P<name>.+?) (?:(?P<fact>{'|'.join(FACTS)}|AS WRITTEN|IN ANY UNIT|IN SINGLE PRECISION)"
    rf"|IN (?P<unit>{MASK.pattern})|(?P<stray>{MASK.pattern}) AS (?P<usual>{MASK.pattern})"
    r"|AS SHARES UP TO (?P<share>\d+(\.\d+)?(e-\d+)?))"
)


def read_lines(model: Model) -> str:
    """The lines that the model's rules need above them, to give the same answers with no table."""
    return "".join(
        f"READ {strictly_quoted(column.name)} {fact}\n" for column in model.columns for fact in _facts(model, column)
    )


def _facts(model: Model, column: Column) -> Iterator[str]:
    """What follows the column's name in each of its READ lines."""
    if column.holds == SINGLE:
        yield "IN SINGLE PRECISION"
    if column.text is None:  # Unless they are told, rules trim a category's cells, and take ? as missing.
        if any(isinstance(value, str) and (value != value.strip() or value in EMPTY) for value in column.values):
            yield "AS WRITTEN"
        return
    if column.kind == "number" and column.unit != "":
        yield f"IN {_quoted(column.unit)}" if column.unit else "IN ANY UNIT"
    if column.text.largest_share:
        yield f"AS SHARES UP TO {column.text.largest_share!r}"
    usual = ("decimal", ".") if column.unit == "" else None
    yield from (words for words, fact in FACTS.items() if getattr(column.text, fact[0]) == fact[1] and fact != usual)
    tests = [test for test in model.conditions if isinstance(test, Among) and test.column == column]
    named = {"", *(value for test in tests for value in test.values)}
    yield from (f"{_quoted(stray)} AS {_quoted(value)}" for stray, value in column.text.spellings if value in named)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def as_declared(columns: list[Column], text: str) -> list[Column]:
    """The columns, as the text's READ lines say that they are written. Those of a table must not say otherwise."""
    columns, places = list(columns), {str(column.name): place for place, column in enumerate(columns)}
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        found = READ_LINE.fullmatch(" ".join(masked(code_and_comment(line)[0]).split()))
        if found and (name := unquoted(found["name"])) in places:
            old, new = columns[places[name]], _changed(columns[places[name]], found)
            marks = {one.text.decimal for one in (old, new) if one.text} - {None}
            if len(marks) > 1 or (old.unit and singular(old.unit) != singular(new.unit or old.unit)):
                how = "with the other decimal mark" if len(marks) > 1 else f"in {old.unit}, not in {new.unit}"
                raise ValueError(f"Line {number}: the table has column {name!r} {how}. Convert it, or change the rules")
            columns[places[name]] = new
    return columns


def _changed(column: Column, line: re.Match[str]) -> Column:
    """The column, with what one READ line says of it."""
    notation, fact = column.text or TextNotation(), (line["fact"] or "").upper()
    if fact == "IN SINGLE PRECISION":
        return replace(column, holds=SINGLE) if column.kind == "number" else column
    if fact == "AS WRITTEN":
        return replace(column, text=None)
    if line["unit"] or fact == "IN ANY UNIT":
        return replace(column, text=notation, unit=line["unit"] and unquoted(line["unit"]))
    if line["share"]:
        return replace(column, text=notation._replace(largest_share=float(line["share"])))
    if line["stray"]:  # A spelling that the table has as a value of its own stays one.
        spellings = dict(notation.spellings) | {unquoted(line["stray"]): unquoted(line["usual"])}
        strays = tuple(pair for pair in spellings.items() if pair[0] not in column.codes)
        return replace(column, text=notation._replace(spellings=strays))
    unit = column.unit if column.text else column.unit or ""  # With no line about it, the numbers have none.
    return replace(column, text=notation._replace(**dict([FACTS[fact]])), unit=unit)
