"""The known slips, each as the number that it would give."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ..core.measures import GAINS
from ..core.messages import amount, chain, fixed, fraction
from ..teaching.notation import HEADINGS
from .arithmetic import NODE, Arithmetic, Case, Group, Habits, Key
from .claims import Given

LUCK = 0.06  # A family of guesses is not offered if it would fit more than this share of all numbers.


class Slip(NamedTuple):
    cause: str
    value: float
    advice: str


def roundings(given: Given) -> Iterator[Habits]:
    """Ways to round on the way: the mildest first."""
    for decimals, stage, cut in itertools.product(range(min(given.decimals, 4), 1, -1), range(3), (False, True)):
        yield Habits(decimals=decimals, cut=cut, stage=stage)


def plain_slips(key: Key, case: Case, root: Case | None, given: Given, own: dict[Key, float]) -> Iterator[Slip]:
    """`root` is the whole table, where the node is not."""
    measure, branch = key

    def value(habits: Habits, figures: dict[Key, float] = own) -> float:
        return Arithmetic(case, habits, figures).figure(*key)

    exact = value(Habits(), {})
    yield Slip(
        "natural_log",
        value(Habits(base=math.e), {}),
        "Yours is what the natural logarithm gives: use log2, which is ln / ln 2.",
    )
    yield Slip("log10", value(Habits(base=10), {}), "Yours is what log10 gives: use log2, which is log10 / log10 2.")
    advice = "A sign is lost or reversed: this figure is never negative, and each -p log2 p is positive."
    yield Slip("sign", -exact, advice)
    if branch is None and measure in GAINS:
        before, after = (
            Arithmetic(case, own=own).step(*part)
            for part in ((GAINS[measure].own.key, NODE), (GAINS[measure].weighted.key, None))
        )
        name = HEADINGS[GAINS[measure].weighted.key]
        yield Slip(
            "remainder_as_gain",
            after,
            f"Yours is the {name[0].lower() + name[1:]}: subtract it from the node's own {fixed(before, 3)}.",
        )
        yield Slip("sign", before + after, f"Yours adds the {name[0].lower() + name[1:]}: subtract it.")
    if branch is None and measure == "remainder":
        yield Slip("remainder_as_gain", Arithmetic(case).figure("gain"), "Yours is the gain: the two are swapped.")
    sizes = [case.size(group) for group in case.branches]
    weights = chain([fraction(size, sum(sizes)) for size in sizes], ", ")
    for figures in (own, {}):
        yield Slip(
            "unweighted_mean",
            value(Habits(unweighted=True), figures),
            f"Yours is what an unweighted mean of the branches gives: weigh them {weights}.",
        )
    if root and branch in (None, NODE):
        kind = (
            measure
            if branch == NODE
            else "entropy"
            if measure == "gain_ratio"
            else GAINS[measure].own.key
            if measure in GAINS
            else None
        )
        if kind:
            whole = Arithmetic(root).figure(kind, NODE)
            advice = (
                f"Yours uses the whole table's {kind}, {fixed(whole, 3)}: below the root, use only this node's rows."
            )
            for start in (whole, round(whole, given.decimals)):
                yield Slip(
                    "root_entropy", start if branch == NODE else value(Habits(), own | {(kind, NODE): start}), advice
                )
    if case.regression:
        yield Slip(
            "sample_sd",
            value(Habits(sample=True), {}),
            "Yours divides by n - 1, as pandas' std() does: divide by n (ddof=0).",
        )
    digits = fixed(exact, given.decimals)
    for i in range(len(digits) - 1):
        if digits[i : i + 2].isdigit():
            yield Slip(
                "swapped_digits",
                float(digits[:i] + digits[i + 1] + digits[i] + digits[i + 2 :]),
                "Two digits are swapped.",
            )


def miscounts(key: Key, case: Case) -> Iterator[Slip]:
    """One row too many or too few, or counted in the wrong class or the wrong branch."""
    groups = [case.node] if key[1] == NODE else list(case.branches)
    cells = [
        (b, c) for b in range(len(groups)) for c, total in enumerate(case.node) if total and key[1] in (None, NODE, b)
    ]
    if case.regression or len(cells) > 40:
        return
    changes = [{a: -1, b: 1} for a, b in itertools.permutations(cells, 2) if a[0] == b[0] or a[1] == b[1]]
    for change in changes + [{cell: step} for cell in cells for step in (-1, 1)]:
        altered = [
            tuple(count + change.get((b, c), 0) for c, count in enumerate(group)) for b, group in enumerate(groups)
        ]
        if all(min(group) >= 0 and sum(group) > 0 for group in altered):
            other = case._replace(node=altered[0]) if key[1] == NODE else case._replace(branches=tuple(altered))
            story = " and ".join(
                f"{_counts(new, case)} in place of {_counts(old, case)}"
                for old, new in zip(groups, altered)
                if old != new
            )
            yield Slip(
                "miscount",
                Arithmetic(other).figure(*key),
                f"Yours is what class counts of {story} give: count those rows again.",
            )


def _counts(group: Group, case: Case) -> str:
    return "-".join(amount(count) for count, total in zip(group, case.node) if total)


def unlikely_by_luck(slips: list[Slip], given: Given, exact: float) -> bool:
    guesses = {round(slip.value, given.decimals) for slip in slips}
    return len(guesses) * 10.0**-given.decimals <= LUCK * max(1, abs(exact)) + 1e-12
