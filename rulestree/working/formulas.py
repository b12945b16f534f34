"""Arithmetic as an expression tree that is evaluated, printed and compared; and each measure's formula as one."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..core.arrays import Array
from ..core.measures import ENTROPY, GAINS, IMPURITIES, SPLIT_MEASURES, WEIGHTED, Impurity
from ..core.messages import amount, chain, fixed, logarithm
from ..printing.document import Math
from .node import NodeRecord, Split

OPERATIONS: dict[str, Callable[..., float]] = {
    "sum": lambda *terms: sum(terms),
    "minus": lambda term: -term,
    "product": lambda *factors: math.prod(factors),
    "inverse": lambda divisor: 1 / divisor,
    "fraction": lambda above, below: above / below,
    "power": math.pow,
    "log": lambda x, base: math.log(x, base) if x else 0.0,  # Books have 0 log 0 = 0.
    "max": lambda *values: max(values),
    "call": lambda result: result,  # Such as I(2, 3), which stands for the formula with those counts.
}
HEADINGS = {key: measure.name.heading for key, measure in SPLIT_MEASURES.items()}
HEADINGS |= {"known": "Known", "fit_gain": "Fit gain", "charge": "Charge", "net_gain": "Net gain"}
NODE = -1
EXTRA_DECIMALS = 3  # The most that a step is given so that it adds up as printed.
# A measure, and a branch's number, NODE, or None for the split as a whole. "count 1" is the second class's count,
# "share 1" is that class's share, and "term gini" is a branch's weight times its Gini.
Key: TypeAlias = tuple[str, int | None]
Group: TypeAlias = tuple[float, ...]  # Class counts; in regression, n, Σy and Σy².


class Name(NamedTuple):
    """Which figure a part of a formula is, such as the entropy of the rows with Wind = Weak."""

    measure: str
    rows: Hashable


@dataclass(eq=False, slots=True)
class Expression:
    """A number, or one of the OPERATIONS on its parts. The book's formulas and a student's are both these."""

    kind: str
    value: float
    parts: Sequence[Expression] = ()
    text: str = ""  # Of a number or a call, as it is written.
    decimals: int = 0  # Of a number that may have been rounded.
    name: Name | None = None

    def __neg__(self) -> Expression:
        return operation("minus", self)

    def __add__(self, other: Expression | float) -> Expression:
        terms = self.parts if self.kind == "sum" and not self.name else [self]
        return operation("sum", *terms, other)

    def __radd__(self, other: float) -> Expression:
        return exact(other) + self if other else self

    def __sub__(self, other: Expression) -> Expression:
        return self + -other

    def __rsub__(self, other: float) -> Expression:
        return exact(other) - self

    def __mul__(self, other: Expression) -> Expression:
        return operation("product", self, other)

    def __truediv__(self, other: Expression) -> Expression:
        return self * operation("inverse", other)

    def __pow__(self, exponent: float) -> Expression:
        return operation("power", self, exponent)

    def log(self, base: float) -> Expression:
        return operation("log", self, base)

    def max(self, *others: Expression) -> Expression:
        return operation("max", self, *others)

    def named(self, name: Name) -> Expression:
        return Expression(self.kind, self.value, self.parts, self.text, self.decimals, name)

    @property
    def is_figure(self) -> bool:
        """Whether it is one number or fraction, with any sign."""
        return self.parts[0].is_figure if self.kind == "minus" else self.kind in ("number", "fraction")

    def walk(self) -> Iterator[Expression]:
        """The expression, and every part of it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def rewritten(self, replacement: Callable[[Expression], Expression | None]) -> Expression:
        """A copy in which each outermost part that has a replacement is replaced."""
        parts = [replacement(part) or part.rewritten(replacement) for part in self.parts]
        if all(new is old for new, old in zip(parts, self.parts)):
            return self
        return Expression(self.kind, result(self.kind, [part.value for part in parts]), parts, self.text, 0, self.name)

    def __str__(self) -> str:
        """As a teacher would write it: `-(9/14)log2(9/14) - (5/14)log2(5/14)`."""
        if self.text or not self.parts or (self.name and self.name.measure.startswith("rows")):
            return self.text or amount(self.value)
        first, *others = self.parts
        if self.kind == "sum":
            terms = [term._bracketed() if term.kind == "sum" else str(term) for term in self.parts]
            return chain(terms).replace("+ -", "- ")
        if self.kind == "product":
            signs = {"inverse": " / ", "log": "" if first.kind == "fraction" else " × "}
            return first._bracketed() + "".join(signs.get(part.kind, " × ") + part._bracketed() for part in others)
        if self.kind == "minus":
            return f"-{first if first.kind == 'product' else first._bracketed()}"
        if self.kind == "power":
            base, exponent = first._bracketed(), others[0].value
            return {2: f"{base}²", 0.5: f"√{base}"}.get(exponent, f"{base}^{exponent:g}")
        if self.kind == "log":
            return f"{logarithm(others[0].value)}({first})"
        if self.kind == "max":
            return str(max(self.parts, key=lambda part: part.value))
        return f"{first}/{others[0]}" if self.kind == "fraction" else first._bracketed()  # A divisor.

    def _bracketed(self) -> str:
        return str(self) if self.kind in ("number", "log", "call", "power", "inverse") else f"({self})"


def result(kind: str, values: Sequence[float]) -> float:
    """What an operation gives; NaN where it has no result, as in a division by zero."""
    try:
        return OPERATIONS[kind](*values)
    except OverflowError:
        return math.inf
    except (ArithmeticError, ValueError):
        return math.nan


def operation(kind: str, *parts: Expression | float) -> Expression:
    """An operation on these parts. A sum or a product of one part is that part."""
    operands = [part if isinstance(part, Expression) else exact(part) for part in parts]
    if len(operands) == 1 and kind in ("sum", "product") and not operands[0].name:
        return operands[0]
    return Expression(kind, result(kind, [part.value for part in operands]), operands)


def exact(value: float) -> Expression:
    """A number that was not rounded, such as a count."""
    return Expression("number", float(value))


def number(text: str) -> Expression:
    """A number as it is written: `0.940`, `9.4e-1` or `94%`."""
    mantissa, _, exponent = text.removesuffix("%").partition("e")
    shift = int(exponent or 0) - 2 * text.endswith("%")
    decimals = min(12, max(0, len(mantissa.partition(".")[2]) - shift))
    return Expression("number", float(f"{mantissa}e{shift}"), (), text, decimals)


def rounded(value: float, decimals: int) -> Expression:
    """A value as it would be written down."""
    return number(fixed(value, decimals)) if math.isfinite(value) else exact(value)


def share(part: Expression | float, whole: Expression | float) -> Expression:
    """A fraction of rows, such as 9/14."""
    return operation("fraction", part, whole)


class WorkedFigure(NamedTuple):
    """A figure of a rule, of a pruning or of a tree's predictions, for `check` to compare a student's with."""

    measure: str  # The keyword of `check`.
    subject: Hashable  # The rule, column or node that it is of.
    formula: Expression
    others: Sequence[tuple[Expression, str]] = ()  # What other books get, and how.
    slips: Sequence[tuple[str, float, str]] = ()  # Cause, value and advice.


@dataclass(frozen=True)
class BranchCounts:
    """The counts of a node and of one split's branches, from which any figure's formula is made."""

    node: Group  # Without any rows that are left out for a missing value.
    branches: tuple[Group, ...] = ()
    left_out: float = 0.0
    regression: bool = False
    base: float = 2
    paths: tuple[Hashable, ...] = ((),)  # The tests that lead to each branch; and last, to the node.
    _formulas: dict[Key, Expression] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, record: NodeRecord, split: Split | None = None) -> BranchCounts:
        order, regression = list(record.schema.class_order) or slice(None), record.schema.regression
        path, base = frozenset(map(str, record.path)), record.options.log_base
        if split is None:
            return cls(tuple(record.counts[order].tolist()), (), 0.0, regression, base, (path,))
        table = split.table[order]
        node, branches = tuple(table.sum(axis=1).tolist()), tuple(map(tuple, table.T.tolist()))
        paths = [path | {str(condition)} for condition in split.conditions]
        paths.append(path | {f"{split.column.name} is known"} if split.left_out else path)
        return cls(node, branches, split.left_out, regression, base, tuple(paths))

    def group(self, branch: int) -> Group:
        return self.node if branch == NODE else self.branches[branch]

    def size(self, branch: int) -> float:
        return self.group(branch)[0] if self.regression else sum(self.group(branch))

    def name(self, measure: str, branch: int | None) -> Name:
        """A figure's name. A branch's entropy has the same name as it has when that branch is the node."""
        if branch is None:
            return Name(measure, self.paths)
        is_within_the_node = measure.startswith(("weight", "term"))
        return Name(measure, (self.paths[branch], self.paths[NODE]) if is_within_the_node else self.paths[branch])

    def formula(self, measure: str, branch: int | None = None) -> Expression:
        """A figure of a branch, of the node or, with no branch, of the split. The figures in it have their names."""
        if (measure, branch) not in self._formulas:
            formula = self._of_split(measure) if branch is None else self._of_group(measure, branch)
            self._formulas[measure, branch] = formula.named(self.name(measure, branch))
        return self._formulas[measure, branch]

    def _of_group(self, measure: str, branch: int) -> Expression:
        (kind, _, which), group = measure.partition(" "), self.group(branch)
        if kind == "count":
            return exact(group[int(which)])
        if kind == "rows" and self.regression:
            return exact(group[0])
        if kind == "rows":
            return operation("sum", *(self.formula(f"count {c}", branch) for c in range(len(group))))
        if kind == "share":
            return share(self.formula(f"count {which}", branch), self.formula("rows", branch))
        if kind == "expected":
            return exact(self.size(branch) * self.node[int(which)] / self.size(NODE))
        if kind == "weight":
            return share(self.formula("rows", branch), self.formula("rows", NODE))
        if kind == "term" and which in IMPURITIES and IMPURITIES[which].summed:
            return operation("product", self.formula(which, branch))
        if kind == "term":
            return self.formula("weight", branch) * self.formula(which, branch)
        return self._impurity(measure, branch) if self.size(branch) else exact(0)

    def _impurity(self, measure: str, branch: int) -> Expression:
        if self.regression:
            n, total, squares = self.group(branch)
            squared_error = exact(max(0, squares - total * total / n)).named(self.name("sse", branch))
            parts = [squared_error, self.formula("rows", branch)]
        else:
            parts = [self.formula(f"share {c}", branch) for c in range(len(self.node))]
        if measure == "purity":  # Some courses leave the "1 -" out of Gini.
            return operation("sum", *(p**2 for p in parts))
        formula: Expression = IMPURITIES[measure].by_hand(parts, self.base)
        return formula

    def _of_split(self, measure: str) -> Expression:
        branches, known = range(len(self.branches)), self.size(NODE)
        if measure in WEIGHTED or measure == "purity":
            impurity = WEIGHTED[measure].own.key if measure in WEIGHTED else measure
            return operation("sum", *(self.formula(f"term {impurity}", branch) for branch in branches))
        if measure in GAINS:
            fall = self.formula(GAINS[measure].own.key, NODE) - self.formula(GAINS[measure].weighted.key)
            return share(known, known + self.left_out) * fall if self.left_out else fall
        if measure == "gain_ratio":
            return self.formula("gain") / self.formula("split_info") if self.formula("split_info").value else exact(0)
        if measure == "split_info":
            sizes = [self.formula("rows", branch) for branch in branches]
            sizes += [exact(self.left_out)] if self.left_out else []
            whole = operation("sum", *sizes).named(self.name("rows in all", None))
            formula: Expression = ENTROPY.by_hand([share(size, whole) for size in sizes], self.base)
            return formula
        return operation("sum", *self._chi_square_terms(measure))

    def _chi_square_terms(self, form: str) -> Iterator[Expression]:
        """Pearson's terms; or with Yates' correction, or as square roots, as other courses have them."""
        classes = [c for c, total in enumerate(self.node) if total]
        for branch in range(len(self.branches)):
            for c in classes:
                equal_share = exact(self.size(branch) / len(classes))
                expected = equal_share if form == "sqrt_uniform" else self.formula(f"expected {c}", branch)
                gap = self.formula(f"count {c}", branch) - expected
                term = (exact(max(0, abs(gap.value) - 0.5)) if form == "yates" else gap) ** 2 / expected
                yield term**0.5 if form.startswith("sqrt") else term


def in_a_sentence(heading: str) -> str:
    """A heading as it is written in the middle of a sentence."""
    is_name = heading.startswith("Gini") or heading[:2].isupper()
    return heading if is_name else heading[0].lower() + heading[1:]


def _with_figures(formula: Expression, decimals: int) -> Expression:
    """The formula, with each earlier figure in it written down. Counts are whole, and shares stay fractions."""

    def written_down(part: Expression) -> Expression | None:
        if not part.name or part.name.measure.startswith(("share", "weight", "term")):
            return None
        return exact(part.value) if part.name.measure.startswith(("count", "rows")) else rounded(part.value, decimals)

    return formula.rewritten(written_down)


def _as_terms(formula: Expression, decimals: int) -> Expression:
    return operation("sum", *(rounded(term.value, decimals) for term in formula.parts))


class Notation(NamedTuple):
    """Writes formulas out, to so many decimals."""

    record: NodeRecord
    decimals: int = 3

    def number(self, value: float | Array) -> str:
        return fixed(float(value), self.decimals)

    def worked(self, formula: Expression, terms_too: bool = False) -> Math:
        """`formula = figure`, with its numbers in it; and on request, its terms' values in between."""
        steps = [self._adding_up(formula, _with_figures)] if formula.parts else []
        steps += [self._adding_up(formula, _as_terms)] if terms_too else []
        return Math(" = ".join([*map(str, steps), self.number(formula.value)]))

    def _adding_up(self, formula: Expression, step: Callable[[Expression, int], Expression]) -> Expression:
        """A step with the fewest decimals at which, as printed, it comes to the printed figure."""
        steps = (step(formula, self.decimals + extra) for extra in range(EXTRA_DECIMALS + 1))
        adding_up = (one for one in steps if self.number(one.value) == self.number(formula.value))
        return next(adding_up, None) or step(formula, self.decimals)

    def impurity(self, impurity: Impurity, counts: Array, terms_too: bool = True) -> Math:
        """The impurity of one group of rows. A class that it lacks has no term."""
        order: Sequence[int] = self.record.schema.class_order
        group = tuple(counts.tolist() if impurity.regression else (float(counts[c]) for c in order if counts[c] > 0))
        one_group = BranchCounts(group, regression=impurity.regression, base=self.record.options.log_base)
        has_terms = terms_too and impurity is ENTROPY and len(group) > 1
        return self.worked(one_group.formula(impurity.own.key, NODE), has_terms)

    def figure(self, measure: str, split: Split) -> Math:
        """One of a split's figures, from those before it. C4.5's gain ratio is of the gain net of its charges."""
        counts = BranchCounts.of(self.record, split)
        if measure == "gain_ratio" and "net_gain" in split.figures:
            net_gain = exact(split.figures["net_gain"]).named(counts.name("net_gain", None))
            return self.worked(net_gain / counts.formula("split_info"))
        return self.worked(counts.formula(measure))
