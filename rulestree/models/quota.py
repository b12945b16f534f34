"""`flag=` and `recall=`: how many rows to flag, said as a capacity or as a share of the cases that must be caught."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array

SLACK = 1e-9  # A share that is met exactly counts as met, whatever the rounding.
FILLED = 0.6  # A quota of rows counts as filled once this share of it is used.


class Quota(NamedTuple):
    kind: str  # "flag": at most so many rows. "recall": at least so many of the cases.
    limit: float  # A share or, above 1, a count of rows.
    by_weight: bool = False  # In a sample of a larger table, the weights say how many rows each stands for.

    @classmethod
    def asked_for(cls, options: Mapping[str, Any]) -> Quota | None:
        """The quota among these options, if there is one."""
        named = [name for name in ("flag", "recall", "costs") if options.get(name) is not None]
        if len(named) > 1:
            raise ValueError(f"{named[0]}= and {named[1]}= both say which rows to flag; pass one of them")
        if named in ([], ["costs"]):
            return None
        kind, limit = named[0], options[named[0]]
        if isinstance(limit, Quota):
            return limit
        number = float(limit) if isinstance(limit, numbers.Real) and not isinstance(limit, bool) else math.nan
        if 0 < number <= 1:
            return cls(kind, number)
        if kind == "flag" and number > 1 and number.is_integer():
            return cls(kind, int(number))
        or_count = ", or a whole number of rows" if kind == "flag" else ""
        raise ValueError(f"{kind} must be a share above 0 and at most 1, such as 0.05 for 5%{or_count}; not {limit!r}")

    def __str__(self) -> str:
        return f"{self.kind}={self.limit}"

    def amount(self, total: float) -> float:
        """How many of these rows may be flagged, or of these cases must be caught."""
        return self.limit * total if self.limit <= 1 else min(self.limit, total)

    def flagged(self, risk: Array, rows: Array, cases: Array, may_skip: bool = False) -> Array:
        """Which groups of rows to flag: the riskiest, for as long as there is room, or until enough are caught.

        With `may_skip`, a group that is too large does not leave the quota unfilled: smaller ones take its place, if
        they have more than their share of the cases.
        """
        order = riskiest_first(risk)
        caught_before = cases[order].cumsum() - cases[order]
        cases_wanted = self.amount(cases.sum()) if self.kind == "recall" else cases.sum()
        flagged = np.zeros(len(risk), dtype=bool)
        flagged[order] = caught_before < cases_wanted * (1 - SLACK)
        if self.kind == "recall":
            return flagged
        room = self.amount(rows.sum()) * (1 + SLACK)
        flagged[order] &= rows[order].cumsum() <= room
        used = rows @ flagged
        if may_skip and used < FILLED * room:
            is_risky = (cases * rows.sum() > rows * cases.sum()) & (risk >= 0)
            for group in order[is_risky[order] & ~flagged[order]]:
                if used + rows[group] <= room:
                    flagged[group] = True
                    used += rows[group]
        return flagged


def riskiest_first(risk: Array) -> Array:
    """The order of groups by their risk. Among equals the last comes first, as a scorecard's higher total does."""
    return np.argsort(risk, kind="stable")[::-1]
