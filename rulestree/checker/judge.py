"""The verdict on each figure, and on the steps that lead to it, in the light of the student's figures before it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from ..core.measures import GAINS, IMPURITIES
from ..core.messages import amount, fixed, listed
from ..tables.conditions import quoted
from ..textbook import supplied_log
from ..working.formulas import HEADINGS, Expression, Name, Notation, exact, rounded
from ..working.node import NodeRecord
from . import comparing
from .comparing import EXACT, Difference, closest, decimals_of, differences, is_located, is_near, is_plain, is_rounded
from .findings import COUNTS, NOT_CHECKED, Claim, Finding, figure_in
from .slips import known_slips, limits, slip_behind, swapped_digits
from .solver import Method, Solution, Solver
from .statements import LOST_BAR, Statement, WrittenStep, statement_in

# As they are worked out.
ORDER = [*COUNTS, *IMPURITIES, "term", "remainder", *GAINS, "split_info", "gain_ratio", "chi_square"]
WHOLE = 0.005  # A count is never passed on a wider tolerance than this.
CONVENTIONS = ("form", "grouping")  # The fields of a Method in which one answer must keep to one way.
ORDINALS = ("", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
LONGEST_QUOTE = 60


class Marking(NamedTuple):
    tolerance: float | None = None  # If given, a figure passes within it, whatever its decimals.
    usual_only: bool = False  # The sheet states its conventions, so no other course's are accepted.
    logs: Mapping[Any, float] | None = None  # Rounded logarithms that the question supplies.


@dataclass(eq=False)
class Answer:
    """A figure that a student wrote, with the steps that lead to it, and the right one. `judge` gives it a finding."""

    solver: Solver
    solution: Solution
    statement: Statement
    finding: Finding = field(init=False)

    @property
    def given(self) -> Expression:
        """The figure that it ends on; or else, what its last step comes to."""
        return self.statement.figure or rounded(self.statement.steps[-1].expression.value, 3)

    @property
    def is_of_a_split(self) -> bool:
        return self.solution.usual.key[1] is None

    def found(self, verdict: str, cause: str | None, message: str, method: Method | None = None) -> Finding:
        """A finding on it, by the usual method unless another is given. The message follows its title."""
        exact, message = (method or self.solution.usual).value, f"{self.solution.title}: {message}".strip()
        return Finding.on(self.solution.claim, self.given.value, exact, verdict, cause, message)


def answers_to(solver: Solver, claims: Sequence[Claim], marking: Marking) -> tuple[list[Answer], list[Finding]]:
    """The claims about one node, in the order in which figures are worked out; and findings on any unreadable."""
    answers, unreadable = [], []
    for claim in claims:
        title = claim.measure.replace("_", " ").capitalize()
        title += "" if claim.column is None else f"({quoted(claim.column)})"
        try:
            solution = solver.solve(claim, marking.usual_only)
            title = solution.title
            statement = None if marking.usual_only else statement_in(claim.written, solver.record.options.log_base)
            statement = statement or Statement("", (WrittenStep(figure_in(claim.written)),))
            answers.append(Answer(solver, solution, statement))
        except ValueError as error:
            unreadable.append(Finding.unreadable(claim, title, error))
    scopes = {scope: place for place, scope in enumerate(dict.fromkeys([None, *(a.solution.scope for a in answers)]))}

    def order(answer: Answer) -> tuple[int, ...]:
        solution, branch = answer.solution, answer.solution.usual.key[1]
        return scopes[solution.scope], branch is None, branch or 0, ORDER.index(solution.claim.measure)

    return sorted(answers, key=order), unreadable


def judge(answers: Sequence[Answer], marking: Marking) -> None:
    """Give each answer its finding. A figure may follow from those before it."""
    marker = Marker(marking, _broken_conventions(answers))
    for answer in answers:
        marker.mark(answer)


def _broken_conventions(answers: Iterable[Answer]) -> set[str]:
    """The notes of other courses' conventions that the answers break, since a figure needs the usual one instead."""
    broken = set()
    for answer in answers:
        fitting = [one for one in answer.solution.methods if is_near(answer.given, one.value)]
        for topic in CONVENTIONS:
            notes = {getattr(method, topic) for method in fitting}
            if "" in notes:
                broken |= {getattr(method, topic) for method in answer.solution.others} - notes
    return broken


def verdict_on(given: Expression, right: Expression, tolerance: float | None) -> str | None:
    """The verdict "right" or "rounding", if a figure is close enough."""
    return closest(given, [right], tolerance)[0]


class Marker:
    """Marks answers in order, and keeps the student's own figures, which later ones may follow from."""

    def __init__(self, marking: Marking, broken: set[str]) -> None:
        self.marking, self.broken = marking, broken
        self.own: dict[Name | None, tuple[Expression, Answer]] = {}

    def mark(self, answer: Answer) -> None:
        """Judge an answer's last figure; then its steps, if it has any."""
        statement, usual = answer.statement, answer.solution.usual
        answer.finding = self._of_the_figure(answer)
        fault = statement.fault or _glued_fraction(statement, usual.formula)
        if fault and (answer.finding.sound or not statement.figure or fault != LOST_BAR):
            why = f"{fault}. Its last figure is right" if statement.figure and answer.finding.sound else fault
            answer.finding = Finding.unreadable(answer.solution.claim, answer.solution.title, why)
        elif statement.formula and not fault and not (self.marking.tolerance is not None and answer.finding.sound):
            answer.finding = self._of_the_steps(answer)
        if answer.finding.sound and statement.weights:
            answer.finding = _of_the_weights(answer)
        if statement.figure and answer.finding.exact == usual.value:
            self.own[usual.formula.name] = statement.figure, answer

    def _methods(self, solution: Solution) -> list[Method]:
        """The ways to work a figure out that are accepted, the usual one first."""
        methods = [one for one in solution.methods if self.broken.isdisjoint({one.form, one.grouping})]
        supplied = self._with_supplied_logs(solution.usual.formula)
        if supplied is not solution.usual.formula:
            methods.append(solution.usual._replace(formula=supplied, setting="with the logarithms supplied"))
        return methods

    def _with_supplied_logs(self, formula: Expression) -> Expression:
        def looked_up(part: Expression) -> Expression | None:
            if part.kind != "log" or not self.marking.logs or not part.parts[0].value:
                return None
            return exact(supplied_log(part.parts[0].value, self.marking.logs, part.parts[1].value))

        return formula.rewritten(looked_up) if self.marking.logs else formula

    def _from_own_figures(self, formula: Expression, every: bool) -> tuple[Expression, list[Answer]]:
        """The right formula with the student's own earlier figures in it, and the answers that gave those.

        This is the rule for a carried slip: a step is sound if it agrees with that formula. Without `every`, a
        figure that is right stays written out.
        """
        sources = []

        def own(part: Expression) -> Expression | None:
            figure, source = self.own.get(part.name, (None, None))
            if not figure or not source or (not every and source.finding.sound and is_near(figure, part.value)):
                return None
            sources.append(source)
            return figure

        return formula.rewritten(own), list(dict.fromkeys(sources))

    def _of_the_figure(self, answer: Answer) -> Finding:
        """The finding on the last figure alone: the mildest explanation that gives the student's number."""
        solution, given, formula = answer.solution, answer.given, answer.solution.usual.formula
        tolerance, methods = self.marking.tolerance, self._methods(solution)
        if tolerance is not None and solution.claim.measure in ("count", "rows"):
            tolerance = min(tolerance, WHOLE)
        verdict, place = closest(given, [method.formula for method in methods], tolerance)
        if place:
            return _by_another_method(answer, methods[place])
        if verdict == "right":
            return answer.found("right", None, f"{given}." if solution.claim.line else f"{given} is right.")
        own_formula, sources = self._from_own_figures(formula, every=True)
        blamed = [one for one in sources if one.finding.verdict == "wrong"]
        # Sound figures that the student has written down are not rounded a second time.
        if not verdict_on(given, own_formula if blamed else exact(own_formula.value), tolerance):
            sources, blamed = [], []
        decimals = shown_decimals(given)
        while not verdict and tolerance and abs(given.value - round(formula.value, decimals)) <= tolerance + EXACT:
            decimals += 1  # Or the figure would seem to be within the tolerance.
        start = f"you wrote {given}; it is {shown(solution, decimals)}."
        if verdict or (sources and not blamed):
            cut_off = f"{given} is {fixed(formula.value, decimals_of(given) + 2)} cut off, not rounded."
            how = cut_off if comparing.is_cut_off(given, formula.value) else "The difference is only rounding."
            return answer.found("rounding", None, f"{start} {how}")
        if blamed:
            return _carried(answer, blamed)
        cause, advice = self._slip(answer, own_formula.value)
        impossible = "" if solution.claim.measure == "mean" else limits(solution).passed_by(given)
        return answer.found("wrong", cause, " ".join(filter(None, [start, impossible, advice])))

    def _slip(self, answer: Answer, from_own_figures: float) -> tuple[str, str]:
        """The cause of a wrong figure, and advice."""
        solver, solution, given, formula = answer.solver, answer.solution, answer.given, answer.solution.usual.formula
        if solution.claim.measure in ("count", "rows"):
            return "miscount", ""
        for method in solution.others:
            if verdict_on(given, method.formula, self.marking.tolerance):
                advice = f"Yours is the figure {method.note}, but your other figures are not: keep to one convention."
                return "mixed_conventions", advice
        slip = slip_behind(given, [*known_slips(solver, solution), *swapped_digits(from_own_figures)])
        advice = f"The working: {working(solver.record, solution, shown_decimals(given))}." if formula.parts else ""
        return (slip.cause, slip.advice) if slip else ("unknown", advice)

    def _of_the_steps(self, answer: Answer) -> Finding:
        """The finding on a formula and the steps after it. The answer comes with the finding on its figure alone."""
        steps = [step._replace(expression=self._with_supplied_logs(step.expression)) for step in answer.statement.steps]
        formula, method, sources = steps[0].expression, answer.solution.usual, list[Answer]()
        slips = differences(formula, method.formula)
        for other in self._methods(answer.solution)[1:]:  # A wrong count may give another's value, but not its numbers.
            if slips and not (comparing.number_by_number if is_plain(slips) else differences)(formula, other.formula):
                method, slips = other, []
        if slips:
            own_formula, sources = self._from_own_figures(method.formula, every=False)
            with_own = differences(formula, own_formula)
            if is_plain(slips + with_own):  # Each number may be the right one, or the student's own.
                with_own = [slip for slip in with_own if any(slip.mine is other.mine for other in slips)]
            slips = min(slips, with_own, key=comparing.cost)
        if slips:
            return self._wrongly_set_up(answer, slips)
        for (before, _), step in pairwise(steps):
            after, holds = step.expression, comparing.may_follow if sources else comparing.follows
            is_right = is_near(after, method.value) if after.is_figure else not differences(after, method.formula)
            if not holds(before, after) and (sources or not is_right):
                return _wrongly_worked(answer, before, step, method.value)
        blamed, right = [one for one in sources if one.finding.verdict == "wrong"], fixed(method.value, 3)
        if method.note:
            return _by_another_method(answer, method)
        if blamed and not is_rounded(answer.given, method.value):
            return _carried(answer, blamed)
        if not answer.statement.figure:
            return answer.found("right", None, f"the formula is right, and comes to {right}.")
        if answer.finding.sound and answer.finding.exact == method.value:
            return answer.finding
        return answer.found("rounding", None, f"it is {right}. Your {answer.given} follows from your rounded figures.")

    def _wrongly_set_up(self, answer: Answer, slips: list[Difference]) -> Finding:
        """The finding on a formula that is not the right one. Unless its slip is plain, it may have been misread."""
        finding, usual, (formula, line) = answer.finding, answer.solution.usual, answer.statement.steps[0]
        comes_to, right, totals = fixed(formula.value, 3), fixed(usual.value, 3), comparing.totals_in(formula)
        is_sure = is_located(slips) and (is_plain(slips) or all(one.kind == "sign" for one in slips))
        if is_sure and len(totals) == 1 and usual.key[0] in IMPURITIES and usual.key[1] is not None:
            self.own[usual.counts.name("rows", usual.key[1])] = exact(*totals), answer  # Its weight may follow.
        if not is_sure and (finding.sound or not answer.statement.figure):
            why = f"as it was read, its formula comes to {comes_to}, and the right figure is {right}."
            return answer.found(NOT_CHECKED, None, why)._replace(marks=0)
        if not is_sure and (not is_located(slips) or finding.cause != "unknown"):
            return finding
        ending = "Your figure is right." if comes_to == right else f"As written it is {comes_to}; your figure is right."
        ending = ending if finding.sound and finding.exact == usual.value else f"That gives {right}."
        return answer.found("wrong", _cause(slips[0]), f"{_on_line(answer, line)}{_described(slips)}. {ending}")


def _by_another_method(answer: Answer, method: Method) -> Finding:
    given, decimals = answer.given, shown_decimals(answer.given)
    verdict = "right" if is_rounded(given, method.value) else "rounding"
    return answer.found(verdict, None, accepted(given, shown(answer.solution, decimals), method.note), method)


def accepted(given: Expression, usual: str, how: str) -> str:
    return f"it is {usual} by the usual formula. Your {given} is accepted {how}."


def _carried(answer: Answer, blamed: Sequence[Answer]) -> Finding:
    """The finding on a sound step from earlier wrong figures."""
    places = [f"on line {one.finding.line}" if one.finding.line else f"for {one.solution.title}" for one in blamed]
    sources = listed([f"{one.given} {place}" for one, place in zip(blamed, places)])
    values = listed([shown(one.solution) for one in blamed])
    right = shown(answer.solution, shown_decimals(answer.given))
    return answer.found("wrong", "carried", f"sound, from your {sources}. With {values} it is {right}.")


def _wrongly_worked(answer: Answer, before: Expression, step: WrittenStep, right: float) -> Finding:
    """The finding on a step that does not follow from the one before."""
    slips, start = differences(step.expression, before), _on_line(answer, step.line)
    ending = " Your figure is right." if is_rounded(answer.given, right) else f" It is {fixed(right, 3)}."
    if not step.expression.is_figure and is_located(slips) and all(one.kind in ("value", "sign") for one in slips):
        cause = "sign" if slips[0].kind == "sign" else "arithmetic"
        return answer.found("wrong", cause, f"{start}{_described(slips)}.{ending}")
    message = f"{start}{not_following(before, step.expression)}.{ending * (fixed(before.value, 3) != fixed(right, 3))}"
    slip = slip_behind(answer.given, known_slips(answer.solver, answer.solution))
    if slip and slip.cause in ("natural_log", "log10", "sign", "swapped_digits", "decimal_point"):
        return answer.found("wrong", slip.cause, f"{message} {slip.advice}")
    return answer.found("wrong", "arithmetic", message)


def _of_the_weights(answer: Answer) -> Finding:
    """The finding on a step in symbols, like H(S) - 8/14 H(Weak) - 6/14 H(Strong), where the figure is right."""
    parts, mine = answer.solution.usual.formula.walk(), answer.statement.weights
    right = [part for part in parts if part.name and part.name.measure == "weight"]
    if len(mine) != len(right) or sorted(one.value for one in mine) == sorted(one.value for one in right):
        return answer.finding
    change = f"the weights {listed(list(map(str, mine)))} should be {listed(list(map(str, right)))}"
    return answer.found("wrong", "miscount", f"{change}. Your figure is right.")


def _glued_fraction(statement: Statement, right: Expression) -> str:
    """Why a formula cannot be read, if it has 914 where the right one has 9/14."""
    if not statement.formula or comparing.totals_in(statement.formula):
        return ""
    glued = {str(part).replace("/", "") for part in right.walk() if part.kind == "fraction"}
    return LOST_BAR if sum(part.text in glued for part in statement.formula.walk()) > 1 else ""


def _on_line(answer: Answer, line: int | None) -> str:
    return f"on line {line}, " if line and line != answer.finding.line else ""


def not_following(before: Expression, after: Expression) -> str:
    formula = str(before) if len(str(before)) <= LONGEST_QUOTE else "the formula"
    next_one = str(after) if after.is_figure else f"the next step's {fixed(after.value, 3)}"
    return f"{formula} comes to {fixed(before.value, max(3, after.decimals))}, not {next_one}"


def _cause(slip: Difference) -> str:
    if slip.kind != "value":
        return {"sign": "sign", "missing": "dropped_term"}.get(slip.kind, "wrong_term")
    if slip.mine.kind == slip.right.kind == "fraction" and slip.mine.parts[0].value == slip.right.parts[0].value:
        return "wrong_total"
    return "miscount" if slip.mine.kind in ("fraction", "call") else "wrong_term"


def _described(slips: Sequence[Difference]) -> str:
    """The differences as a sentence, with each change named once."""
    terms: dict[str, dict[str, None]] = {}  # Where each change is needed.
    for slip in slips:
        ordinal = ORDINALS[slip.term] if slip.term < len(ORDINALS) else f"{slip.term}th"
        terms.setdefault(_change(slip), {}).update({ordinal: None} if slip.term else {})
    places = (f"in the {listed(list(one))} term{'s' * (len(one) > 1)}, " if one else "" for one in terms.values())
    return "; ".join(place + change for place, change in zip(places, terms))


def _change(slip: Difference) -> str:
    mine, right = slip.mine, slip.right
    if slip.kind == "missing":
        return f"a term that comes to {fixed(right.value, 3)} is missing"
    if slip.kind != "value":
        return f"{mine} does not belong" if slip.kind == "extra" else "the sign is wrong"
    counts = {part.name: part.value for part in right.walk() if part.name and part.name.measure.startswith("count")}
    if mine.kind == "call" and right.name and right.name.measure in IMPURITIES:
        return f"the counts in {mine} should be {listed([amount(count) for count in counts.values()])}"
    return f"{mine} should be {right if right.kind == 'fraction' else fixed(right.value, max(3, mine.decimals))}"


def shown_decimals(given: Expression) -> int:
    """Those of the right figure, when it is printed beside this one. A fraction has none of its own."""
    return 4 if given.kind == "fraction" else max(3, decimals_of(given))


def shown(solution: Solution, decimals: int = 3) -> str:
    """The right figure, as it is written."""
    if solution.claim.measure in ("weight", "share"):
        return "/".join(amount(part.value) for part in solution.usual.formula.parts)
    value = solution.usual.value
    return amount(value) if solution.claim.measure in ("count", "rows") else fixed(value, max(3, decimals))


def working(record: NodeRecord, solution: Solution, decimals: int = 3) -> str:
    """The right figure's formula, with the numbers in it."""
    notation, measure, split = Notation(record, decimals), solution.claim.measure, solution.split
    formula, branch = solution.usual.formula, solution.usual.key[1]
    if split and branch is None:
        steps = [GAINS[measure].weighted.key, measure] if measure in GAINS else [measure]
        return "; ".join(f"{HEADINGS[step]} = {notation.figure(step, split)}" for step in steps)
    if measure == "weight":
        return "{} of this node's {} rows = ".format(*shown(solution).split("/")) + shown(solution)
    if measure in IMPURITIES:
        return notation.impurity(IMPURITIES[measure], split.table[:, branch] if split else record.counts)
    return notation.worked(formula) if measure == "term" else shown(solution, decimals)
