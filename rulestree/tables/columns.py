"""What a column is to a model: its kind, and how its values and thresholds are written."""

from __future__ import annotations

import datetime
import math
import unicodedata
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

Value: TypeAlias = str | int | float | bool
Number: TypeAlias = int | float

MISSING = 0  # The code of a missing value. Known values count from 1.
SINGLE = "rounded to float32"  # What a column `holds` if every number is rounded before a test, as in scikit-learn.


class TextNotation(NamedTuple):
    """What is known of how a column, or a whole file, was written as text."""

    decimal: str | None = None  # Its decimal mark.
    dayfirst: bool | None = None  # Whether 01/02/2024 is in February.
    spellings: tuple[tuple[str, str], ...] = ()  # Each stray spelling that was met, and the value that it stands for.
    any_case: bool = False  # Whether every letter case is a spelling, as in the models of release 0.3.
    largest_share: float = 0.0  # In a column of %: up to here, a bare number is a share of 1. Above, it is ambiguous.


@dataclass(frozen=True, repr=False)
class Column:
    """Two columns are equal if they are read from a table in the same way, whichever rows they were learned from."""

    name: Hashable
    kind: str  # "category", or an ordered kind: "number", or "date", "time" or "duration" (held as microseconds).
    values: tuple[Value, ...] = field(default=(), compare=False)  # A category's values, in order.
    zone: str | None = None  # A date's time zone.
    has_missing: bool = field(default=False, compare=False)  # Whether any value was missing in training.
    terms: tuple[tuple[float, Column], ...] = ()  # If given, the column is this weighted sum of others.
    # More exactly: "float32", "float16" or SINGLE numbers; dates that are whole "days"; a category of ordered "levels",
    # or of one of the ordered kinds; one class and the "rest".
    holds: str = field(default="", compare=False)
    rare: frozenset[Value] = field(default=frozenset(), compare=False)  # Values that so few rows hold that they...
    withheld: int = field(default=0, compare=False)  # ...stay out of saved files; and how many did.
    text: TextNotation | None = field(default=None, compare=False)  # If it came as text, to be tidied or converted.
    unit: str | None = field(default="", compare=False)  # Such as "kg". None if an old file, or a rule, does not say.

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Column({self.name!r}, {self.kind!r})"

    @property
    def ordered(self) -> bool:
        return self.kind != "category"

    @property
    def sources(self) -> tuple[Column, ...]:
        """The table's own columns that this one is read from."""
        return tuple(column for _, column in self.terms) or (self,)

    @cached_property
    def codes(self) -> dict[Value, int]:
        return {value: code for code, value in enumerate(self.values, start=1)}

    def moment(self, value: Any) -> pd.Timestamp:
        """A date column's value, in its time zone."""
        moment = pd.Timestamp(np.datetime64(int(value), "us"))
        return moment.tz_localize("UTC").tz_convert(self.zone) if self.zone else moment

    def show(self, value: Any) -> Value:
        """A value or threshold as the user knows it."""
        if self.kind == "date":
            return plain(self.moment(value))
        if self.kind == "time":
            clock = self.moment(value).time()
            return clock.isoformat("auto" if clock.second or clock.microsecond else "minutes")
        if self.kind == "duration":
            return plain(pd.Timedelta(np.timedelta64(int(value), "us")))
        if self.kind == "number" and isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
            return int(value)
        return plain(value)

    def threshold(self, low: Number, high: Number, digits: int | None = None) -> Number:
        """Where to cut between two neighbouring values: always low <= threshold < high.

        A number is rounded to `digits` significant digits, or to as few more as keep it between the two.
        """
        if self.terms:
            return roundest(low, high)
        if self.kind == "number":
            mean = midpoint(low, high)
            rounded = (float(f"{mean:.{precision}g}") for precision in range(digits or 16, 16))
            shortest = next((number for number in rounded if low < number < high), mean)
            return mean if shortest == mean else shortest  # A whole mean stays an int.
        middle = (low + high) // 2
        if self.holds == "days":
            since_midnight = pd.Timedelta(str(self.moment(middle).time())) // pd.Timedelta(microseconds=1)
            middle = max(low, middle - since_midnight)
        return middle

    def bound(self, threshold: Number | None) -> Number | None:
        """What to compare with in double precision, so that a narrower float stays on its side of the threshold."""
        if threshold is None or self.holds not in ("float32", "float16", SINGLE):
            return threshold
        dtype = np.dtype(self.holds.split()[-1])
        below = at_most(threshold, dtype)
        with np.errstate(over="ignore"):
            above = float(np.nextafter(below, np.inf, dtype=dtype))
        if self.holds == SINGLE:  # The highest number that is rounded to `below`.
            halfway = (float(below) + above) / 2
            return halfway if np.float32(halfway) == below else math.nextafter(halfway, -math.inf)
        return min(max(threshold, float(below)), math.nextafter(above, -math.inf))


def plain(value: Any) -> Value:
    """A value as a plain Python one. Dates become ISO text, and other objects the text that they print as."""
    if type(value) in (str, int, float, bool):
        return value  # type: ignore[no-any-return]
    if isinstance(value, datetime.date | np.datetime64):
        return pd.Timestamp(value).isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    if isinstance(value, np.floating | Decimal):
        return float(str(value))  # By its digits: the float32 that prints as 0.1 is 0.1.
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    return str(value)


def plain_name(name: Any) -> Hashable:
    """A column's name as a plain value, or as a tuple of them."""
    return tuple(map(plain, name)) if isinstance(name, (tuple, list)) else plain(name)


def loosely(text: object) -> str:
    """The text without what a typist may not have meant: letter case, spaces, width and a full stop."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split()).removesuffix(".")


def in_order(values: Collection[Value]) -> tuple[Value, ...]:
    """The values sorted, with numbers before text."""
    are_mixed = len(set(map(type, values))) > 1
    return tuple(sorted(values, key=lambda value: (isinstance(value, str), value)) if are_mixed else sorted(values))


def midpoint(low: Number, high: Number) -> Number:
    """The mean of two values, without float noise: 0.15, not 0.15000000000000002."""
    if isinstance(low, int) and isinstance(high, int):
        total = low + high
        return total / 2 if total % 2 and abs(total) < 2**53 else total // 2
    if math.isinf(high):
        return 0.0 if math.isinf(low) else low
    if math.isinf(low):
        return high - max(1.0, abs(high))
    mean = low / 2 + high / 2
    size = max(-low, high)
    tidy = round(mean, 14 - math.floor(math.log10(size))) + 0.0 if size < 1e300 else mean
    if low < tidy < high and abs(tidy - mean) <= 2 * math.ulp(size):
        return tidy
    return mean if low <= mean < high else low


def roundest(low: Number, high: Number) -> Number:
    """The number with the fewest digits in the middle half of a gap."""
    mean, reach = midpoint(low, high), (high - low) / 4
    if 0 < reach < math.inf:
        coarse = -math.floor(math.log10(max(abs(mean), reach))) - 1
        for decimals in range(coarse, coarse + 17):
            rounded = round(mean, decimals) + 0
            if abs(rounded - mean) <= reach and low <= rounded < high:
                return rounded
    return mean


def at_most(threshold: Number, dtype: np.dtype[Any]) -> Any:
    """The largest value of this type that is not above the threshold, so that comparing with it is exact."""
    if dtype.kind == "i":
        return math.floor(threshold) if abs(threshold) < 2**63 else threshold
    if dtype.itemsize == 8 and isinstance(threshold, float):
        return threshold
    with np.errstate(over="ignore"):
        nearest = dtype.type(threshold)
    return np.nextafter(nearest, dtype.type(-np.inf)) if float(str(nearest)) > threshold else nearest
