"""A student's figure or formula beside the right one: whether it is close enough and, if not, where it departs.

Close enough means within a unit of the last decimal, or what rounding on the way gives. Two formulas are laid out as
sums of products. Terms are paired by their values, so their order is free; then their factors; and so on inwards.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from ..core.messages import fixed
from ..working.formulas import Expression, operation, result

EXACT = 1e-9
UNSEEN = 0.0005  # What figures that were rounded, and not shown, may add to a result with three decimals or more.
# What may be rounded on the way to a figure: earlier figures, the terms of sums, logarithms, or shares.
ROUNDED = (("figures",), ("figures", "terms"), ("figures", "terms", "logs", "shares"), ("shares",))
MOST_TERMS, MOST_LOCATED = 20, 4  # In a longer sum no slip is looked for; with more slips, it is another formula.
Part = TypeVar("Part")


def decimals_of(figure: Expression) -> int:
    """The decimals that a figure is judged at: those written; but 0.2 and 1 say too little, so they get two."""
    if figure.kind == "minus":
        return decimals_of(figure.parts[0])
    if figure.kind == "fraction":
        return 2 if any(part.decimals for part in figure.parts) else 12
    is_large = abs(figure.value) > 1 if figure.decimals else abs(figure.value) >= 10
    return figure.decimals if is_large else max(2, figure.decimals)


def is_rounded(figure: Expression, value: float) -> bool:
    """Whether the figure is this value, correctly rounded."""
    decimals = decimals_of(figure)
    units = abs(figure.value - value) * 10.0**decimals
    return units < 0.49 or (units < 0.51 and fixed(value, decimals) == fixed(figure.value, decimals))


def is_cut_off(figure: Expression, value: float) -> bool:
    return 0 < (value - figure.value) * math.copysign(10.0 ** decimals_of(figure), value) < 1 - 1e-6


def is_near(figure: Expression, value: float) -> bool:
    """Whether the figure is within a unit of its last decimal of this value. A fraction must be exact."""
    decimals = decimals_of(figure)
    leeway = EXACT + UNSEEN * (figure.kind != "fraction") if decimals > 2 else -EXACT
    return abs(figure.value - value) <= 10.0**-decimals + leeway


@lru_cache(maxsize=4096)
def _by_hand(formula: Expression, what: tuple[str, ...], decimals: int, cut: bool) -> float:
    """What a formula comes to, if these kinds of part are written down to so many decimals: rounded, or cut off."""
    values, scale = [], 10.0**decimals
    for part in formula.parts:
        value = _by_hand(part, what, decimals, cut) if part.parts else part.value
        is_earlier_figure = part.name and not part.name.measure.startswith("term")
        kind = {"fraction": "shares", "log": "logs"}.get(part.kind, "figures" if is_earlier_figure else "")
        if (kind in what or (formula.kind == "sum" and "terms" in what)) and abs(value) < 1e100:
            value = math.copysign(math.floor(abs(value) * scale + 0.5 * (not cut) + EXACT) / scale, value)
        values.append(value)
    return result(formula.kind, values)


def is_rounded_on_the_way(figure: Expression, formula: Expression) -> bool:
    """Whether a formula gives this figure, if some of its parts are rounded or cut off first."""
    if not formula.parts or not abs(figure.value - formula.value) < 0.05 * max(1, abs(formula.value)):
        return False
    most = 4 if abs(figure.value) > 1 else min(decimals_of(figure), 4)  # A large figure is a product of small ones.
    for decimals, what in itertools.product(range(most, 1, -1), ROUNDED):
        may_be_cut = (decimals, decimals_of(figure)) != (2, 3)  # That would excuse too many figures by chance.
        values = [_by_hand(formula, what, decimals, cut) for cut in {False, may_be_cut}]
        if any(is_rounded(figure, value) or (may_be_cut and is_cut_off(figure, value)) for value in values):
            return True
    return False


def margin(formula: Expression) -> float:
    """How far the rounding of a formula's numbers may have moved its value."""
    if not formula.parts:
        return 0.6 * 10.0 ** -decimals_of(formula) if formula.decimals else 0.0
    values, moved = [part.value for part in formula.parts], 0.0
    for place, part in enumerate(formula.parts):
        nudged = result(formula.kind, [*values[:place], part.value + margin(part), *values[place + 1 :]])
        moved += abs(nudged - formula.value) if math.isfinite(nudged) else 0
    return moved


def is_close(mine: Expression, right: Expression) -> bool:
    """Whether rounding accounts for the gap between a figure or formula and the right one."""
    if mine.is_figure:
        return is_near(mine, right.value) or is_rounded_on_the_way(mine, right)
    return abs(mine.value - right.value) <= margin(mine) + margin(right) + EXACT


def closest(figure: Expression, formulas: Sequence[Expression], tolerance: float | None) -> tuple[str | None, int]:
    """The best verdict that any of these formulas gives a figure, and the place of the first to give it.

    That is "right" or "rounding" if the figure is close enough, by its decimals or within a tolerance; and else None.
    """
    close = []
    for place, right in enumerate(formulas):
        if is_close(figure, right) if tolerance is None else abs(figure.value - right.value) <= tolerance + EXACT:
            if is_rounded(figure, right.value):
                return "right", place
            close.append(place)
    return ("rounding", close[0]) if close else (None, 0)


class Difference(NamedTuple):
    kind: str  # value, sign, missing or extra; or whole, where nothing smaller can be blamed.
    mine: Expression
    right: Expression
    term: int = 0  # The student's term that it is in, from 1.


class Term(NamedTuple):
    negated: bool
    factors: tuple[Expression, ...]

    @property
    def value(self) -> float:
        return math.prod(factor.value for factor in self.factors) * (-1 if self.negated else 1)

    @property
    def whole(self) -> Expression:
        product = self.factors[0] if len(self.factors) == 1 else operation("product", *self.factors)
        return -product if self.negated else product


def terms_of(formula: Expression, closed: Sequence[Expression] = ()) -> list[Term]:
    """A sum's terms, with its brackets opened but for those around the parts that are `closed`."""
    if formula in closed or formula.kind not in ("sum", "minus", "product"):
        return [Term(False, (formula,))]
    if formula.kind == "sum":
        return [term for part in formula.parts for term in terms_of(part, closed)]
    if formula.kind == "minus":
        return [term._replace(negated=not term.negated) for term in terms_of(formula.parts[0], closed)]
    negated, factors = False, list[Expression]()
    for part in formula.parts:
        inner = terms_of(part)
        is_one_term = len(inner) == 1 and not part.name
        negated ^= is_one_term and inner[0].negated
        factors += inner[0].factors if is_one_term else [part]
    return [Term(negated, tuple(factors))]


def totals_in(formula: Expression) -> set[float]:
    """The numbers of rows that a formula's fractions divide by."""
    return {part.parts[1].value for part in formula.walk() if part.kind == "fraction" and 0 < part.value <= 1}


def shape_of(formula: Expression | None) -> str | None:
    """What a formula looks like, whatever its numbers: an "impurity", a "weighted" sum, a "gain" or a "gain_ratio"."""
    if not formula or formula.kind == "call":
        return "impurity" if formula else None
    first, *others = terms = terms_of(formula)
    kinds = [{factor.kind for factor in term.factors} for term in terms]
    is_entropy = all("log" in kind for kind in kinds) and (others or not first.value)
    if is_entropy or (others and all(kind == {"power"} for kind in kinds[1:])):
        return "impurity"
    if not others:  # Its divisor is a split information, unlike a number of rows.
        return "gain_ratio" if first.factors[-1].kind == "inverse" and first.factors[-1].value > 0.2 else None
    if any(term.negated for term in terms):
        return None if first.negated or first.value < 0 else "gain"
    return "weighted" if any(len(term.factors) > 1 for term in terms) else None


def differences(mine: Expression, right: Expression) -> list[Difference]:
    """What must change in a formula to make it the right one. Nothing, if it is right but for rounding.

    If it has the right one's layout, each number is judged. If it is laid out in another way, its value is.
    """
    found = number_by_number(mine, right)
    return found if is_plain(found) or not is_close(mine, right) else []


def is_plain(found: Sequence[Difference]) -> bool:
    """Whether a formula has the right layout, and only some of its numbers are wrong."""
    return all(one.kind == "value" for one in found)


def is_located(found: Sequence[Difference]) -> bool:
    """Whether these differences say where a slip is: a few wrong numbers or signs, or one term too many or too few."""
    values = {(str(one.mine), str(one.right)) for one in found if one.kind == "value"}
    terms = [one for one in found if one.kind in ("missing", "extra")]
    return len(values) <= MOST_LOCATED and len(terms) <= (not values) and all(one.kind != "whole" for one in found)


def cost(found: Sequence[Difference]) -> float:
    """How unlike two formulas are."""
    return sum({"value": 1, "sign": 0.9, "missing": 1.5, "extra": 1.5, "whole": 3}[one.kind] for one in found)


def number_by_number(mine: Expression, right: Expression) -> list[Difference]:
    """The differences between two parts that have the same place in their formulas."""
    if mine.kind == "call":
        return [Difference("value", mine, right)] if differences(mine.parts[0], right) else []
    if mine.is_figure:
        is_right = is_close(mine, right) and not _has_another_total(mine, right)
        return [] if is_right else [Difference("value", mine, right)]
    if mine.kind in ("sum", "minus", "product"):
        terms, layouts = terms_of(mine), _layouts(right)
        if max(len(terms), len(layouts[-1])) <= MOST_TERMS:
            return min((_in_sums(terms, layout) for layout in layouts), key=cost)
    elif mine.kind == right.kind and [one.value for one in mine.parts[1:]] == [one.value for one in right.parts[1:]]:
        is_upside_down = mine.kind == "log" and mine.parts[0].value > 1 and is_close(-mine, right)  # log(1/p)
        return [] if is_upside_down else differences(mine.parts[0], right.parts[0])
    return [] if is_close(mine, right) else [Difference("whole", mine, right)]


def _has_another_total(mine: Expression, right: Expression) -> bool:
    """Whether two equal fractions are of different counts: 2/4 is a miscount of 3/6, where 1/2 is not."""
    if not mine.kind == right.kind == "fraction" or not right.name or not mine.value:
        return False
    total, right_total = mine.parts[1].value, right.parts[1].value
    return right_total % 1 == 0 and right_total % total != 0 and total not in (10, 100)


def _layouts(right: Expression) -> list[list[Term]]:
    """The ways to write a sum: each of its first inner sums may be written out, or given as one figure."""
    parts = [part.parts[0] if part.kind == "minus" else part for part in right.parts if right.kind == "sum"]
    sums = [part for part in parts if part.kind == "sum"][:2]
    choices = dict.fromkeys(map(tuple, [sums, sums[:1], sums[1:], []]))
    return [terms_of(right, closed) for closed in choices]


def _paired(
    mine: Sequence[Part], right: Sequence[Part], compare: Callable[[Part, Part], tuple[list[Difference], float]]
) -> tuple[dict[int, list[Difference]], list[Part]]:
    """The differences of each of `mine` that has a partner, the most alike first; and those of `right` left over."""
    pairs = {(i, j): compare(one, other) for i, one in enumerate(mine) for j, other in enumerate(right)}
    found, taken = {}, set()
    for i, j in sorted(pairs, key=lambda pair: (cost(pairs[pair][0]), pairs[pair][1], abs(pair[0] - pair[1]))):
        if i not in found and j not in taken:
            found[i] = pairs[i, j][0]
            taken.add(j)
    return found, [other for j, other in enumerate(right) if j not in taken]


def _in_sums(mine: list[Term], right: list[Term]) -> list[Difference]:
    def compare(one: Term, other: Term) -> tuple[list[Difference], float]:
        """Alike terms have alike values, and alike weights."""
        if are_zeros_merged and abs(one.value) + abs(other.value) < EXACT:
            return [], 0
        first, second = one.factors[0], other.factors[0]
        has_its_count = first.kind == second.kind == "fraction" and first.parts[0].value == second.parts[0].value
        weights = 1 if len(one.factors) == 1 else -has_its_count + abs(first.value - second.value)
        return _in_terms(one, other), weights + abs(one.value - other.value)

    pure_branches = [one for one in right if not one.value and one.factors[-1].kind != "log" and len(one.factors) > 1]
    are_zeros_merged = len(mine) < len(right) and sum(not one.value for one in mine) < len(pure_branches)
    paired, lacking = _paired(mine, right, compare)
    found = []
    for place, term in enumerate(mine):
        is_a_branch = term.factors[0].kind == "fraction" and term.factors[0].value > 0
        extra = [Difference("extra", term.whole, term.whole)] if term.value or is_a_branch else []
        found += [one._replace(term=place + 1 if len(mine) > 1 else one.term) for one in paired.get(place, extra)]
    return found + [Difference("missing", term.whole, term.whole) for term in lacking if abs(term.value) > EXACT]


def _in_terms(mine: Term, right: Term) -> list[Difference]:
    if len(mine.factors) == 1:
        found, _ = _in_factors(mine.factors[0], right._replace(negated=False).whole)
    elif len(mine.factors) == len(right.factors):
        paired, _ = _paired(mine.factors, right.factors, _in_factors)
        found = [one for place in sorted(paired) for one in paired[place]]
    else:
        is_alike = is_close(mine.whole, right.whole) or is_close(-mine.whole, right.whole)
        found = [] if is_alike else [Difference("whole", mine.whole, right.whole)]
    has_wrong_sign = not found and mine.value * right.value < -(EXACT**2)
    return [Difference("sign", mine.whole, right.whole)] if has_wrong_sign else found


def _in_factors(mine: Expression, right: Expression) -> tuple[list[Difference], float]:
    """The differences between two factors, and how unlike they are. -0.637 and 0.637 both stand for log2(9/14)."""
    if mine.value * right.value < 0 and mine.is_figure:
        right = -right
    unlike = (mine.kind == "fraction") != (right.kind == "fraction")
    return differences(mine, right), unlike + math.tanh(abs(abs(mine.value) - abs(right.value)))


def follows(before: Expression, after: Expression) -> bool:
    """Whether the = sign between two steps holds, if the numbers in the first are taken as they are written."""
    is_to_one_decimal = after.decimals == 1 and fixed(before.value, 1) == fixed(after.value, 1)
    return is_to_one_decimal or abs(after.value - before.value) < UNSEEN or not differences(after, before)


def may_follow(before: Expression, after: Expression) -> bool:
    """As `follows`, where the numbers in the first step may have had more digits than are shown."""
    return follows(before, after) or abs(after.value - before.value) <= margin(before) + margin(after)
