"""The known slips, each as the number that it would give."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..core.measures import GAINS, IMPURITIES, WEIGHTED
from ..core.messages import amount, chain, fixed, fraction, logarithm
from ..tables.conditions import name_of
from ..working.formulas import HEADINGS, NODE, BranchCounts, Expression, Key, exact, in_a_sentence
from .comparing import decimals_of, is_near, is_rounded
from .findings import COUNTS
from .solver import MOST_VALUES, Method, Solution, Solver

MOST_GUESSED = 12  # Counts, beyond which too many numbers are some miscount.


class Slip(NamedTuple):
    cause: str
    value: float
    advice: str
    decimals: int = 2  # The fewest that a figure must have for a match to be more than chance.


class Calculation:
    """One figure, to be worked out in several ways."""

    def __init__(self, method: Method) -> None:
        self.key, self.counts = method.key, method.counts
        self.measure, self.branch = method.key[0].removeprefix("term "), method.key[1]
        impurity = IMPURITIES.get(self.measure) or WEIGHTED.get(self.measure) or GAINS.get(self.measure)
        self.impurity = impurity.own.key if impurity else "entropy" if self.measure == "gain_ratio" else self.measure
        self.branches = range(len(self.counts.branches))
        self.groups = [NODE, *self.branches] if self.branch is None else [self.branch]  # Those that it is made from.
        self.classes = [] if self.counts.regression else [c for c, count in enumerate(self.counts.node) if count]

    def value(self, changes: Mapping[Key, float] | None = None, of: Key | None = None) -> float:
        """The figure, or another one, if these earlier figures were changed."""
        changed: dict[Any, Expression] = {self.counts.name(*key): exact(new) for key, new in (changes or {}).items()}
        formula = self.counts.formula(*(of or self.key))
        return (changed.get(formula.name) or formula.rewritten(lambda part: changed.get(part.name))).value

    def with_impurities(self, impurities: Mapping[int, float]) -> float:
        """The figure, if these groups had these impurities."""
        return self.value({(self.impurity, group): value for group, value in impurities.items()})

    def with_weights(self, weight: Callable[[float], float]) -> float:
        """The figure, if each branch's weight were this function of its rows."""
        return self.value({("weight", branch): weight(self.counts.size(branch)) for branch in self.branches})

    def with_divisor(self, divisor: Callable[[float], float]) -> float:
        """The figure, if each group's impurity divided by this function of its rows."""
        rows = {group: {("rows", group): divisor(self.counts.size(group))} for group in self.groups}
        return self.with_impurities({group: self.value(rows[group], (self.impurity, group)) for group in rows})


def slip_behind(given: Expression, slips: list[Slip]) -> Slip | None:
    """The first slip that rounds to the student's figure; failing that, the first within a unit of its last place."""
    decimals = decimals_of(given)
    rounded = [slip for slip in slips if decimals >= slip.decimals and is_rounded(given, slip.value)]
    close = [
        slip for slip in slips if decimals > slip.decimals and abs(given.value - slip.value) < 0.999 / 10**decimals
    ]
    return next(iter(rounded + close), None)


def known_slips(solver: Solver, solution: Solution) -> list[Slip]:
    """A figure's slips, the likeliest first. Kinds that give many numbers need three decimals to be known by."""
    if solution.claim.measure in COUNTS and solution.claim.measure != "weight":
        return []
    figure, right, root = Calculation(solution.usual), solution.usual.value, BranchCounts.of(solver.problem.root)
    slips = [*_wrong_formula(figure), *_from_the_root(figure, root), *_moved_point(right), *_wrong_impurity(figure)]
    slips += [*_dropped_term(figure), *_miscopied(solver, solution), *swapped_digits(right), *_miscounts(figure)]
    return [slip for slip in slips if abs(slip.value - right) > 1e-9]


def _wrong_formula(figure: Calculation) -> Iterator[Slip]:
    """The slips of a wrong logarithm, sign or divisor, and of a step that is left out."""
    counts, log = figure.counts, logarithm(figure.counts.base)
    for cause, base in (("natural_log", math.e), ("log10", 10), ("other_base", max(2, len(figure.classes)))):
        theirs = logarithm(base)
        name = "the natural logarithm" if base == math.e else theirs
        advice = f"Yours is what {name} gives: use {log}, which is {theirs} / {theirs} {amount(counts.base)}."
        yield Slip(cause, replace(counts, base=base).formula(*figure.key).value, advice)
    yield Slip("sign", -figure.value(), f"A sign is lost or reversed: each -p {log} p is positive.")
    if figure.branch is None:
        yield from _wrongly_combined(figure)
    if figure.measure == "gini":
        purity = figure.value(of=(figure.key[0].replace("gini", "purity"), figure.branch))
        yield Slip("sum_of_squares", purity, "Yours is the sum of the squared shares: Gini is 1 minus that.")
    if counts.regression and figure.impurity in IMPURITIES:
        advice = "Yours divides by n - 1, as pandas' std() does: divide by n (ddof=0)."
        yield Slip("sample_sd", figure.with_divisor(lambda size: max(1, size - 1)), advice)


def _wrongly_combined(figure: Calculation) -> Iterator[Slip]:
    """The slips in making a split's figure from its node's and its branches'."""
    if figure.measure in GAINS:
        weighted = GAINS[figure.measure].weighted.key
        before, after = figure.counts.formula(figure.impurity, NODE).value, figure.value(of=(weighted, None))
        name = in_a_sentence(HEADINGS[weighted])
        advice = f"Yours is the {name}: subtract it from the node's own {fixed(before, 3)}."
        yield Slip("remainder_as_gain", after, advice)
        yield Slip("sign", before + after, f"Yours adds the {name}: subtract it.")
    if figure.measure == "gain":
        advice = f"Yours is 1 minus the remainder: subtract it from the node's own entropy, {fixed(before, 3)}."
        yield Slip("entropy_as_one", 1 - after, advice)
    if figure.measure == "remainder":
        yield Slip("remainder_as_gain", figure.value(of=("gain", None)), "Yours is the gain: the two are swapped.")
    weights = chain([fraction(figure.counts.size(b), figure.counts.size(NODE)) for b in figure.branches], ", ")
    advice = f"Yours is what an unweighted mean of the branches gives: weigh them {weights}."
    yield Slip("unweighted_mean", figure.with_weights(lambda size: 1 / len(figure.branches)), advice)
    advice = f"Yours adds up the branches with no weights: weigh them {weights}."
    yield Slip("unweighted_sum", figure.with_weights(lambda size: 1), advice)


def _from_the_root(figure: Calculation, root: BranchCounts) -> Iterator[Slip]:
    """The slips of using the whole table's figures below the root."""
    rows, whole, kind = figure.counts.size(NODE), root.size(NODE), figure.impurity
    if whole <= rows + figure.counts.left_out + 1e-9:
        return
    advice = f"Yours weighs by the whole table's {amount(whole)} rows: this node has {amount(rows)}."
    yield Slip("wrong_total", figure.with_weights(lambda size: size / whole), advice)
    if kind in IMPURITIES:
        at_root = root.formula(kind, NODE).value
        advice = f"Yours uses the whole table's {kind}, {fixed(at_root, 3)}: below the root, use only this node's rows."
        for start in (at_root, round(at_root, 2)):
            yield Slip("root_entropy", figure.with_impurities({NODE: start}), advice)


def _wrong_impurity(figure: Calculation) -> Iterator[Slip]:
    """The slips in working out a group's impurity from its class counts."""
    counts, rows = figure.counts, figure.counts.size(NODE)
    if not figure.classes or figure.impurity not in IMPURITIES:
        return
    pure = [group for group in figure.groups if max(counts.group(group)) == counts.size(group)]
    advice = "Yours counts a group with only one class as 1: with nothing mixed, it is 0."
    yield Slip("pure_as_one", figure.with_impurities(dict.fromkeys(pure, 1)), advice)
    advice = f"Yours divides a branch's counts by the node's {amount(rows)} rows: divide by the branch's own."
    yield Slip("wrong_total", figure.with_divisor(lambda size: rows), advice)
    if figure.impurity != "entropy" or figure.branch is None:
        return
    for c in figure.classes[:MOST_GUESSED]:
        if figure.branch != NODE and len(figure.classes) == 2:  # With two classes, dropping one term leaves the other.
            value = figure.value({("rows", figure.branch): rows, (f"share {c}", figure.branch): 0})
            yield Slip("wrong_total", value, f"{advice} It also has a term for only one of the classes.")
        if p := counts.formula(f"share {c}", figure.branch).value:
            how = f"Yours takes a class's share p for the entropy: add up -p {logarithm(counts.base)} p for each class."
            yield Slip("share_as_entropy", figure.with_impurities({figure.branch: p}), how)


def _dropped_term(figure: Calculation) -> Iterator[Slip]:
    """The slips of leaving a branch out of a split's sum, or a class out of a group's."""
    if figure.branch is None:
        what, terms = "branch", [(f"term {figure.impurity}", branch) for branch in figure.branches]
    else:
        what, terms = "class", [(f"share {c}", figure.branch) for c in figure.classes]
    advice = f"Yours leaves out one {what}: the sum has a term for each."
    for term in terms if len(terms) <= MOST_GUESSED and figure.measure not in ("gain_ratio", "error") else ():
        yield Slip("dropped_term", figure.value({term: 0}), advice)


def _moved_point(value: float) -> Iterator[Slip]:
    """The slips of a factor of ten, if the figure has two digits or more to be known by."""
    advice = "The digits are right, but the decimal point is in the wrong place."
    if len(fixed(value, 3).strip("-0.")) > 1:
        yield Slip("decimal_point", value * 10, advice)
        yield Slip("decimal_point", value / 10, advice, 3 if abs(value) >= 0.1 else 4)


def _miscopied(solver: Solver, solution: Solution) -> Iterator[Slip]:
    """The slips of giving the figure of another branch; or for a split, of another column or threshold."""
    split, (measure, branch) = solution.split, solution.usual.key
    if split and branch is not None:
        for other, condition in enumerate(split.conditions[:MOST_VALUES]):
            value = solution.usual.counts.formula(measure, other).value
            yield Slip("other_column", value, f"Yours is the figure for {condition}.")
    elif split:
        for column in solver.record.table.features[:MOST_VALUES]:
            value = solver.split(column.name, **solver.options_for(measure)).figures[measure]
            yield Slip("other_column", value, f"Yours is the figure for {name_of(column)}.", 3)
    if split and branch is None and split.threshold is not None:
        record, place = solver.variant(solution.claim.column)
        found, show = record.thresholds(place), split.column.show
        for cut, value in zip(found.cuts, found.figures[measure].tolist()) if len(found.low) <= MOST_VALUES else ():
            advice = f"Yours is the figure at the threshold {show(cut)}, not at {show(split.threshold)}."
            yield Slip("other_threshold", value, advice, 3)


def swapped_digits(value: float) -> Iterator[Slip]:
    """Each swap of two digits that say something: 0.05 is no slip of the pen for 0.50."""
    for decimals in (3, 4):
        digits = fixed(value, decimals)
        first, last = len(digits) - len(digits.lstrip("-0.")), len(digits.rstrip("0")) - 1
        for i in range(first, last):
            if digits[i : i + 2].isdigit():
                swapped = digits[:i] + digits[i + 1] + digits[i] + digits[i + 2 :]
                yield Slip("swapped_digits", float(swapped), f"Two digits of {digits} are swapped.", decimals)


def _miscounts(figure: Calculation) -> Iterator[Slip]:
    """The slips of a row too many or too few, or in the wrong class or branch; in one group's figure, also of two."""
    groups = figure.branches if figure.branch is None else figure.groups
    cells = list(itertools.product(groups, figure.classes))
    if len(cells) > MOST_GUESSED:
        return
    pairs = [(a, b) for a, b in itertools.permutations(cells, 2) if a[0] == b[0] or a[1] == b[1]]
    changes = [{a: -1, b: 1} for a, b in pairs] + [{cell: step} for cell in cells for step in (-1, 1)]
    for change in changes + [{a: -2, b: 2} for a, b in pairs if len(groups) == 1]:
        right = {b: [figure.counts.group(b)[c] for c in figure.classes] for b, _ in sorted(change)}
        theirs = {b: [n + change.get((b, c), 0) for c, n in zip(figure.classes, right[b])] for b in right}
        if all(min(group) >= 0 and sum(group) > 0 for group in theirs.values()):
            story = " and ".join(f"{_listed(theirs[b])} in place of {_listed(right[b])}" for b in right)
            value = figure.value({(f"count {c}", b): figure.counts.group(b)[c] + n for (b, c), n in change.items()})
            yield Slip("miscount", value, f"Yours is what class counts of {story} give: count those rows again.", 3)


def _listed(counts: Iterable[float]) -> str:
    return "-".join(map(amount, counts))


class Bounds(NamedTuple):
    """What a figure cannot pass, and why."""

    below: str  # It cannot pass 0.
    highest: float = math.inf
    above: str = ""

    def passed_by(self, given: Expression) -> str:
        """A sentence on why the figure is impossible, if it is."""
        if given.value < 0:
            return f"That is impossible: {self.below}."
        if given.value > self.highest and not is_near(given, self.highest):
            return f"That is impossible: {self.above}."
        return ""


def limits(solution: Solution) -> Bounds:
    measure, counts = solution.claim.measure, solution.usual.counts
    classes = max(2, len(counts.node))
    if measure in GAINS:
        name, own = in_a_sentence(GAINS[measure].own.heading), counts.formula(GAINS[measure].own.key, NODE).value
        below = f"a gain is never negative, because the branches' weighted {name} cannot be above the node's"
        return Bounds(below, own, f"a split cannot take away more than the node's own {name}, {fixed(own, 3)}")
    if measure in ("entropy", "remainder"):
        most = math.log(classes, counts.base)
        above = f"with {classes} classes, an entropy is at most {logarithm(counts.base)}({classes}) = {fixed(most, 3)}"
        return Bounds("an entropy is never negative", most, above)
    return Bounds("this figure is never negative")
