"""One verdict, as it goes into the frame."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

from ..core.measures import IMPURITIES
from .claims import NO_BRANCH, Claim, Given


class Finding(NamedTuple):
    measure: str
    column: Hashable
    branch: Any
    given: Any
    exact: Any
    verdict: str  # "right", "rounding" or "wrong".
    cause: str | None
    message: str

    @classmethod
    def on(cls, claim: Claim, exact: float, verdict: str, cause: str | None, message: str) -> Finding:
        branch = None if claim.branch is NO_BRANCH else claim.branch
        of_branch = claim.branch is not NO_BRANCH and claim.measure in IMPURITIES
        measure = f"branch_{claim.measure}" if of_branch else claim.measure
        return cls(measure, claim.column, branch, claim.given.value, exact, verdict, cause, message)

    def adding(self, remark: str) -> Finding:
        return self._replace(message=f"{self.message} {remark}".strip())


def opening(title: str, given: Given, exact: str, verdict: str) -> str:
    if verdict == "right":
        return f"{title}: {given.text} is right."
    return f"{title}: you wrote {given.text}; it is {exact}."
