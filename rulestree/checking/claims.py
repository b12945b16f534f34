"""What a student wrote, as a plain list of claims."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

import pandas as pd

from ..core.measures import IMPURITIES
from ..core.messages import fixed

NO_BRANCH: Any = ...  # None is taken: it is the key of the branch for missing values.
COUNTS = ("count", "rows", "weight", "mean")


class Given(NamedTuple):
    value: float
    text: str
    decimals: int  # Those that it is judged at.

    @classmethod
    def of(cls, written: Any) -> Given:
        if isinstance(written, bool) or not isinstance(written, str | numbers.Real | Decimal):
            raise TypeError(f"A figure must be a number or its text, not {written!r}")
        text = str(written).strip()
        spelled = text.replace("−", "-").replace(",", ".")
        try:
            if "/" in spelled:
                above, below = map(float, spelled.split("/"))
                return cls(above / below, text, 2 if "." in spelled else 12)
            number = Decimal(spelled)
            if not math.isfinite(number):
                raise ValueError
        except (InvalidOperation, ValueError, ZeroDivisionError):
            raise ValueError(f"{written!r} is not a number") from None
        return cls(float(number), text, min(12, max(2, -int(number.as_tuple().exponent))))

    def units_from(self, value: float) -> float:
        return abs(self.value - value) * 10.0**self.decimals

    def is_rounded(self, value: float) -> bool:
        off = self.units_from(value)
        return off < 0.49 or (off < 0.51 and fixed(value, self.decimals) == fixed(self.value, self.decimals))

    def is_near(self, value: float) -> bool:
        return self.units_from(value) <= 1.5 + 1e-6

    def is_written(self, value: float) -> bool:
        """Rounded, or cut off."""
        return self.is_rounded(value) or (self.units_from(value) < 1 - 1e-6 and abs(self.value) < abs(value))


class Claim(NamedTuple):
    """An impurity (entropy, gini, sd, variance) is the node's, a branch's or, with only a column, the weighted one."""

    measure: str
    column: Hashable
    branch: Any
    given: Given
    label: Any = None  # For a count: its class.


def from_keywords(figures: Mapping[str, Any]) -> Iterator[Claim]:
    for measure, given in figures.items():
        if given is None:
            continue
        per_column = isinstance(given, Mapping | pd.Series)
        if measure == "entropy" and per_column:
            raise TypeError("entropy= is the node's own figure; for the columns use remainder= or branch_entropy=")
        if not per_column and measure not in IMPURITIES:
            raise TypeError(f"{measure}= takes a dict by column, like {{'Outlook': ...}}")
        for column, figure in given.items() if per_column else [(None, given)]:
            if measure != "branch_entropy":
                yield Claim(measure, column, NO_BRANCH, Given.of(figure))
            elif isinstance(figure, Mapping | pd.Series):
                yield from (Claim("entropy", column, branch, Given.of(value)) for branch, value in figure.items())
            else:
                raise TypeError("branch_entropy= takes a dict of dicts, like {'Outlook': {'Rainy': 0.971}}")
