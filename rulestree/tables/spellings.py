"""How people write one number, date or time of day. Exported Python carries this file, so it needs no package."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

EMPTY = ("", "?")  # Missing in any column.
NO_VALUE = {  # Missing among numbers and dates. Among text, these are values like any other.
    *("na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "none", "null", "\\n", "missing", "unknown", "not available"),
    *("#n/a", "#na", "#div/0!", "#value!", "#null!", "#num!", "#ref!"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "*", "??"),
}
CURRENCY = (  # Only these can stand before a number. Other letters there make a label, such as D1.
    r"[A-Z]{0,2}[$¢£¤¥₠-₿฿]|zł|Kč|Ft|lei|лв|руб\.?|[Kk]r\.?|Fr\.?|Rs\.?|Rp|RM|元|円|"
    "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|HKD|SGD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|TRY|KRW|AED|ILS"
)
# What can stand after a number: kg, %, /mo, + and the like.
SUFFIX = rf"(?!(?:st|nd|rd|th)$)(?:%|{CURRENCY}|°?(?:sq |per )?[^\W\d_]{{1,12}}[23]?|°)?(?:/[^\W\d]\w*)?\+?"
NUMBER_WITH_UNIT = re.compile(
    rf"([-+(]?) ?({CURRENCY})? ?([-+(]?(?:[\d.,][\d.,'’ ]*?(?:[eE][-+]?\d+)?|(?i:inf(?:inity)?$))[-)]?|[-–])"
    rf"(?!(?<=\d-)\w) ?({SUFFIX})(\)?)"  # The minus of 5- is not the hyphen of 5-star.
)
PLAIN = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,2}|\.[0-9]{4,})?")  # Not 007; nor 1.234, which may be 1234.
DIGITS = {  # By decimal mark. Thousands may be grouped by the other mark, a space or an apostrophe; in India, by twos.
    mark: re.compile(
        rf"(?i)[+-]?(inf(inity)?|(\d+|[1-9]\d{{0,2}}([{other}'’ ]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"
        rf"|(?=[{mark}]\d))([{mark}]\d*)?(e[+-]?\d+)?)"
    )
    for mark, other in (".,", ",.")
}
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
CLOCK = re.compile(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?|(1[0-2]|0?[1-9])(:[0-5]\d){0,2}\s?[ap]m", re.I)
DATE = re.compile(
    r"(?i)(?:\d{4}([/.-])\d\d?\1\d\d?"
    rf"|(?:(?P<a>\d\d?)([/.-])(?P<b>\d\d?)\3|(?P<named>\d\d?[ -]{MONTH}[ -]|{MONTH} \d\d?, ))(?P<year>\d{{4}}|\d\d))"
    r"(?P<time>[T ]+\d\d?:\d\d.*)?"
)


class Quantity(NamedTuple):
    """A number as it was written."""

    readings: dict[str, str]  # For each decimal mark that fits: the number, spelled for Python. 5% is 0.05.
    unit: str = ""  # The marks before and after it: "kg", "%" or "$ /mo".

    @property
    def is_ambiguous(self) -> bool:
        """Whether it depends on the decimal mark, as 1,200 does."""
        return len(set(self.readings.values())) > 1

    def value(self, decimal: str) -> int | float:
        """The number, by this decimal mark if it fits."""
        digits = self.readings.get(decimal) or next(iter(self.readings.values()))
        return int(digits) if digits.lstrip("+-").isdigit() and len(digits) < 19 else float(digits)


def is_mark(cell: object) -> bool:
    """Whether a cell says that a number or a date is missing."""
    return isinstance(cell, str) and (cell in EMPTY or cell.lower() in NO_VALUE)


def quantity_in(text: str) -> Quantity | None:
    """The number that a text is, or None. An accountant's (5) and 5- are -5, and $- is 0."""
    if PLAIN.fullmatch(text):  # The usual case, at a tenth of the cost.
        return Quantity({".": text} if "." in text else {".": text, ",": text})
    parts = NUMBER_WITH_UNIT.fullmatch(unicodedata.normalize("NFKC", text).replace("−", "-"))
    if not parts or re.search(r"\d[⁰¹²³⁴-⁹]", text):  # The plain form of 10² is not 102.
        return None
    sign, before, digits, after, closing = parts.groups("")
    unit = f"{before} {after}".strip()
    bare = "0" if digits in "-–" and re.fullmatch(f"%|{CURRENCY}", unit) else sign + digits.strip() + closing
    if bare[-1] in ")-":
        bare = re.sub(r"^\((.+)\)$|^(.+\d)-$", lambda negative: f"-{negative[1] or negative[2]}", bare)
    readings = {}
    for mark, other in (".,", ",."):
        if DIGITS[mark].fullmatch(bare):
            spelled = bare if bare.isdigit() else re.sub(f"[{other}'’ ]", "", bare).replace(mark, ".")
            readings[mark] = f"{Decimal(spelled).scaleb(-2):e}" if unit == "%" else spelled
    return Quantity(readings, unit) if readings else None


def singular(unit: str) -> str:
    """The unit without a plural's s: `years` is `year`, but `ms` is not `m`."""
    return re.sub(r"(?<=[a-z]{2})s$", "", unit)


def clear_date(date: re.Match[str], dayfirst: bool | None) -> str:
    """The date with its year in full and its month first. As in Excel, the years 30 to 99 are 1930 to 1999."""
    if not (year := date["year"]):
        return date[0]
    if len(year) == 2:
        year = ("20" if int(year) < 30 else "19") + year
    month, day = (date["b"], date["a"]) if dayfirst else (date["a"], date["b"])
    return f"{date['named'] or f'{month}/{day}/'}{year}{date['time'] or ''}"
