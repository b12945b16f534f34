"""What a column of text cells holds: numbers, dates, truth values or categories. Where that is in doubt, say so."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import Column

EMPTY = ("", "?")
NO_VALUE = {
    "na",
    "n/a",
    "nan",
    "none",
    "null",
    "#n/a",
    "<na>",
    "nat",
    "-",
    "–",
    "—",
    ".",
}  # Missing, except in a text column.
UNIT = re.compile(r"^([+-]?)[$€£¥₹] ?(?=[\d.,+-])|(?<=\d)\s?[%$€£¥₹]$")
NEGATIVE = re.compile(r"^\((.+)\)$|^(.+\d)-$")
NUMBERS = {  # By decimal mark.
    mark: re.compile(
        rf"[+-]?(inf|(\d+|[1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|(?=[{mark}]\d))([{mark}]\d*)?(e[+-]?\d+)?)", re.I
    )
    for mark, other in (".,", ",.")
}
CODE = re.compile(r"0\d+|\d{19,}")  # As a number, it would lose digits.
TIME = r"([T ]+\d\d?:\d\d.*)?"
DAY_AND_MONTH = re.compile(rf"(\d\d?)([/.-])(\d\d?)\2(\d{{4}}|\d\d){TIME}")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
CLEAR_DATE = re.compile(
    rf"(\d{{4}}([/.-])\d\d?\2\d\d?|\d\d?[ -]{MONTH}[ -]\d{{2,4}}|{MONTH} \d\d?, \d{{4}}){TIME}", re.I
)


@dataclass(frozen=True, eq=False)
class Texts:
    """One column's cells, indexed by line number. Each distinct text is looked at once."""

    cells: pd.Series

    @cached_property
    def counts(self) -> dict[str, int]:
        return {str(text): count for text, count in self.cells.value_counts(sort=False).items() if text not in EMPTY}

    @cached_property
    def stated(self) -> list[str]:
        return [text for text in self.counts if text.lower() not in NO_VALUE]

    @cached_property
    def numbers(self) -> dict[str, dict[str, str]]:
        """For each decimal mark: the texts that are numbers with it, respelled for Python."""
        found: dict[str, dict[str, str]] = {".": {}, ",": {}}
        for text in self.stated:
            bare = text if text.isascii() and text[0].isdigit() and text[-1].isdigit() else _bare(text)
            for mark, other in (".,", ",."):
                if NUMBERS[mark].fullmatch(bare):
                    found[mark][text] = "".join(
                        bare.replace(other, "").replace(mark, ".").replace("'", "").replace("’", "").split()
                    )
        return found

    @property
    def marks(self) -> list[str]:
        """The decimal marks with which every cell is a number."""
        return [mark for mark, found in self.numbers.items() if len(found) == len(self.stated)]

    def where(self, text: str) -> str:
        return f"{text!r} (line {(self.cells == text).idxmax()})"

    def mapped(self, values: dict[str, Any], dtype: Any = None) -> pd.Series:
        places = pd.Index(list(values), dtype=object).get_indexer(pd.Index(self.cells, dtype=object))
        distinct = pd.Series(list(values.values()), dtype=dtype)
        return distinct.reindex(places).reset_index(drop=True)  # A cell with no value is at -1, which is no place.


@dataclass(frozen=True)
class Conventions:
    decimal: dict[str, str]  # For a number like 1.234 or 1,234, by the mark in it: the file's decimal mark, if known.
    dayfirst: bool | None

    def typed(self, texts: Texts, lenient: bool = False) -> pd.Series:
        """`lenient`: the user has said that this is a category, so whatever is in doubt stays as it is written."""
        stated = texts.stated
        try:
            if stated and all(text.lower() in ("true", "false") for text in stated):
                return texts.mapped({text: text.lower() == "true" for text in stated})
            if texts.counts and (not stated or any(map(CODE.fullmatch, stated))):
                return as_text(texts)
            if texts.marks:
                return self.as_numbers(texts)
            if all(map(_is_date, stated)):
                return self.as_dates(texts)
            _refuse_strays(texts, "numbers", max(texts.numbers.values(), key=len).__contains__)
            _refuse_strays(texts, "dates", _is_date)
            _refuse_near_twins(texts)
        except ValueError as doubt:
            if not lenient:
                raise ValueError(f"Column {texts.cells.name!r} {doubt}") from None
        return as_text(texts)

    def like(self, texts: Texts, column: Column) -> pd.Series:
        """Read as the kind of column that a model learned from."""
        try:
            if column.kind == "number":
                _refuse_any(texts, "numbers", max(texts.numbers.values(), key=len).__contains__)
                return self.as_numbers(texts)
            if column.kind == "date":
                _refuse_any(texts, "dates", _is_date)
                return self.as_dates(texts)
            if column.values and not any(isinstance(value, str) for value in column.values):
                return self.typed(texts, lenient=True)
            known = {str(value).casefold(): value for value in column.values}
            for text in texts.counts:
                if text not in column.codes and text.casefold() in known and text.lower() not in ("true", "false"):
                    raise ValueError(
                        f"has {texts.where(text)}, but the model knows it as {known[text.casefold()]!r}. "
                        "Spell it that way"
                    )
        except ValueError as doubt:
            raise ValueError(f"Column {texts.cells.name!r} {doubt}") from None
        truths = {
            text: known[text.lower()] for text in texts.counts if text not in column.codes and text.lower() in known
        }
        return texts.mapped({text: truths.get(text, text) for text in texts.counts})

    def as_numbers(self, texts: Texts) -> pd.Series:
        mark = texts.marks[0]
        if len(texts.marks) > 1 and (
            doubtful := next((t for t in texts.stated if texts.numbers["."][t] != texts.numbers[","][t]), None)
        ):
            mark = self.decimal.get("." if "." in doubtful else ",", "")
            if not mark:
                raise ValueError(
                    f"has {texts.where(doubtful)}, where the mark could be a decimal one or separate thousands. "
                    "Pass decimal='.' or decimal=','"
                )
        spelled = texts.numbers[mark]
        if spelled and all(number.lstrip("+-").isdigit() and len(number) < 19 for number in spelled.values()):
            whole = {text: int(number) for text, number in spelled.items()}
            return texts.mapped(whole, "Int64" if max(map(abs, whole.values())) > 2**53 else None)
        return texts.mapped({text: float(number) for text, number in spelled.items()}, float)

    def as_dates(self, texts: Texts) -> pd.Series:
        parts = [match for match in map(DAY_AND_MONTH.fullmatch, texts.stated) if match]
        shown = {int(match[1]) > 12: match[0] for match in parts if max(int(match[1]), int(match[3])) > 12}
        dayfirst = next(iter(shown), None) if self.dayfirst is None else self.dayfirst
        if dayfirst is None and (
            doubtful := next((match[0] for match in parts if int(match[1]) != int(match[3])), None)
        ):
            raise ValueError(
                f"has {texts.where(doubtful)}, where the day or the month could come first. "
                "Pass dayfirst=True or dayfirst=False"
            )
        if (not dayfirst) in shown:
            raise ValueError(
                f"has {texts.where(shown[not dayfirst])}, "
                f"but is read with the {'day' if dayfirst else 'month'} first. Write its dates one way"
            )
        moments = {}
        for text in texts.stated:
            match = DAY_AND_MONTH.fullmatch(text)
            try:
                moments[text] = pd.Timestamp(
                    f"{match[3 if dayfirst else 1]}/{match[1 if dayfirst else 3]}/{match[4]}{match[5] or ''}"
                    if match
                    else text
                )
            except ValueError:
                raise ValueError(
                    f"has {texts.where(text)}, which is not a real date. Correct it, or name the column in categorical="
                ) from None
        if len(zoned := {moment.tz is not None for moment in moments.values()}) > 1:
            raise ValueError("mixes times with and without a time zone. Write them one way")
        ticks = np.array([moment.as_unit("us").asm8 for moment in moments.values()], dtype="datetime64[us]")
        dates = pd.DatetimeIndex(texts.mapped(dict(zip(moments, ticks)), ticks.dtype))
        return pd.Series(dates.tz_localize("UTC" if True in zoned else None))


def as_text(texts: Texts) -> pd.Series:
    return texts.mapped({text: text for text in texts.counts})


def _bare(text: str) -> str:
    """A number without its currency or percent sign, and with an accountant's (5) or 5- as -5."""
    text = NEGATIVE.sub(lambda match: f"-{match[1] or match[2]}", unicodedata.normalize("NFKC", text).replace("−", "-"))
    return UNIT.sub(lambda unit: unit[1] or "", text)


def _is_date(text: str) -> bool:
    return bool(CLEAR_DATE.fullmatch(text) or DAY_AND_MONTH.fullmatch(text))


def _refuse_any(texts: Texts, kind: str, fits: Callable[[str], bool]) -> None:
    for text in texts.stated:
        if not fits(text):
            raise ValueError(f"was learned as {kind}, but has {texts.where(text)}. Correct it, or empty the cell")


def _refuse_strays(texts: Texts, kind: str, fits: Callable[[str], bool]) -> None:
    """Sizes 1, 2 and "more" are categories. A rare word among many different numbers is more likely a slip."""
    strays = [text for text in texts.stated if not fits(text)]
    stray_rows, rows = (sum(texts.counts[text] for text in part) for part in (strays, texts.stated))
    varied = len(texts.stated) - len(strays) > 5
    both_marks = all(any(text in found for found in texts.numbers.values()) for text in strays) and kind == "numbers"
    rare = stray_rows <= (0.2 if len(strays) <= 3 else 0.05) * rows
    if both_marks or (stray_rows == 1 and rows >= 4) or (varied and rare):
        raise ValueError(
            f"holds {kind}, except for {texts.where(strays[0])}. Correct it or empty the cell; or, "
            "to take the column as text, name it in categorical="
        )


def _refuse_near_twins(texts: Texts) -> None:
    seen: dict[str, str] = {}
    for text in texts.counts if len(texts.counts) <= max(20, len(texts.cells) / 2) else ():  # Not in free text.
        core = " ".join(unicodedata.normalize("NFKC", text).casefold().removesuffix(".").split())
        if (other := seen.setdefault(core, text)) != text:
            difference = "letter case" if other.casefold() == text.casefold() else "spaces, width or a full stop"
            raise ValueError(
                f"has {texts.where(other)} and {texts.where(text)}, which differ only in {difference}. "
                "Spell them alike; or, to keep them apart, name the column in categorical="
            )
