"""Verdicts on the figures of one node, each judged in the light of the student's figures before it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ..core.measures import GAINS, IMPURITIES
from ..core.messages import amount, chain, fixed, fraction, listed
from ..data.conditions import name_of, quoted
from ..teaching.node import Split
from ..teaching.notation import HEADINGS, Notation
from .arithmetic import Arithmetic, Habits, Key
from .claims import COUNTS, NO_BRANCH, Claim, Given
from .findings import Finding, opening
from .meanings import CRITERION_OF, MOST_VALUES, Meanings, Reading, case_of
from .slips import Slip, miscounts, plain_slips, roundings, unlikely_by_luck

ORDER = [*COUNTS, *IMPURITIES, "remainder", *GAINS, "split_info", "gain_ratio", "chi_square"]  # As they are worked out.


class Earlier(NamedTuple):
    value: float
    title: str
    finding: int


class Judge:
    def __init__(self, meanings: Meanings, claims: list[Claim]) -> None:
        self.meanings, self.record = meanings, meanings.record
        self.findings: list[Finding] = []
        self.earlier: dict[Hashable, dict[Key, Earlier]] = {}  # The student's figures by column; None is the node.
        for claim in claims:
            meanings.note_threshold(claim)
        claims = [self._plain(claim) for claim in claims]
        columns = list(dict.fromkeys([None, *(claim.column for claim in claims)]))
        claims.sort(key=lambda one: (columns.index(one.column), one.branch is NO_BRANCH, ORDER.index(one.measure)))
        for claim in claims:
            self.findings.append(self._count(claim) if claim.measure in COUNTS else self._figure(claim))

    def remark(self, finding: int, remark: str) -> None:
        self.findings[finding] = self.findings[finding].adding(remark)

    def _plain(self, claim: Claim) -> Claim:
        """Under "Entropy", a figure for a whole column is its remainder, or the node's entropy written again."""
        criterion, task = CRITERION_OF.get(claim.measure), self.record.options.task
        if criterion and (criterion in ("sd", "variance")) != (task == "regression"):
            raise ValueError(f"There is no {claim.measure} in {task}; pass task= if the target was misread")
        if claim.measure != "entropy" or claim.column is None or claim.branch is not NO_BRANCH:
            return claim
        if claim.given.is_near(float(IMPURITIES["entropy"].formula(self.record.counts))):
            return claim._replace(column=None)
        return claim._replace(measure="remainder")

    def _count(self, claim: Claim) -> Finding:
        given, (split, branch) = claim.given, self.meanings.locate(claim)
        size, counts = self.record.options.scorer.size, split.table[:, branch] if split else self.record.counts
        whole, rows = float(size(split.table.sum(axis=1) if split else counts)), float(size(counts))
        name, exact, text = claim.measure.capitalize(), rows, amount(rows)
        if claim.measure == "weight":
            exact, text = rows / whole, fraction(rows, whole)
        elif claim.measure == "count":
            exact = float(counts[self.record.origin.target.codes[claim.label] - 1])
            name, text = f"Count of {quoted(claim.label)}", amount(exact)
        elif claim.measure == "mean":
            if not self.record.origin.regression:
                raise ValueError("There is no mean in classification; pass task= if the target was misread")
            exact = self.record.mean(counts)
            text = fixed(exact, max(3, given.decimals))
        title = f"{name} at {split.conditions[branch or 0]}" if split else name
        verdict = "right" if given.is_rounded(exact) else "rounding" if given.is_near(exact) else "wrong"
        cause = None if verdict != "wrong" else "unknown" if claim.measure == "mean" else "miscount"
        return Finding.on(claim, exact, verdict, cause, opening(title, given, text, verdict))

    def _figure(self, claim: Claim) -> Finding:
        given, (split, branch) = claim.given, self.meanings.locate(claim)
        usual, *others = self.meanings.readings(claim, split, branch)
        if split is None:
            title = IMPURITIES[claim.measure].own.heading
        elif branch is None:
            title = f"{HEADINGS[claim.measure]}({name_of(split.column)})"
        else:
            title = f"{IMPURITIES[claim.measure].own.heading}({split.conditions[branch]})"
        digits = max(3, given.decimals)
        exact = fixed(usual.value, digits)

        for verdict, fits in (("right", given.is_rounded), ("rounding", given.is_near)):
            if fits(usual.value):
                break
            if other := next((one for one in others if fits(one.value)), None):
                where = "" if verdict == "right" else f", where it is {fixed(other.value, digits)}"
                message = f"{title}: {given.text} is accepted {other.note}{where}. By the usual formula it is {exact}."
                return Finding.on(claim, other.value, verdict, None, message)
        verdict, cause, why = self._explain(claim, split, usual, others)
        self.earlier.setdefault(claim.column, {})[usual.key] = Earlier(given.value, title, len(self.findings))
        return Finding.on(claim, usual.value, verdict, cause, opening(title, given, exact, verdict)).adding(why)

    def _explain(
        self, claim: Claim, split: Split | None, usual: Reading, others: list[Reading]
    ) -> tuple[str, str | None, str]:
        """The verdict, the cause, and what to say. The mildest explanation that gives the student's number wins."""
        given, key, case = claim.given, usual.key, usual.case
        if given.is_rounded(usual.value):
            return "right", None, ""
        earlier = ({} if case.left_out else self.earlier.get(None, {})) | self.earlier.get(claim.column, {})
        verdicts = {part: self.findings[figure.finding].verdict for part, figure in earlier.items()}
        own = {part: figure.value for part, figure in earlier.items() if part != key}
        sound = {part: value for part, value in own.items() if verdicts[part] != "wrong"}

        def sources(work: Arithmetic, verdict: str) -> list[Earlier]:
            return [earlier[part] for part in dict.fromkeys(work.used) if verdicts[part] == verdict]

        for work in (
            Arithmetic(case, habits, figures) for figures in (sound, {}) for habits in (Habits(), *roundings(given))
        ):
            if given.is_written(work.figure(*key)):
                return "rounding", None, self._rounding_story(given, usual.value, work, sources(work, "rounding"))
        if given.is_near(usual.value):
            return "rounding", None, "It is off only in the last place."
        for work in (Arithmetic(case, habits, own) for habits in (Habits(), *roundings(given))):
            fits = given.is_near if work.habits == Habits() else given.is_rounded
            if fits(work.figure(*key)) and (blamed := [one.title for one in sources(work, "wrong")]):
                return "wrong", "carried", f"This step is sound, but it carries the slip in your {listed(blamed)}."
        if slip := next(self._slips(claim, split, usual, others, sound), None):
            return "wrong", slip.cause, slip.advice

        notation = Notation(max(3, given.decimals), self.record.origin.class_order)
        if split and key[1] is None:
            steps = [GAINS[claim.measure].weighted.key, claim.measure] if claim.measure in GAINS else [claim.measure]
            working = "; ".join(f"{HEADINGS[step]} = {notation.figure(step, split)}" for step in steps)
        else:
            working = notation.impurity(
                IMPURITIES[claim.measure], split.table[:, key[1]] if split else self.record.counts
            )
        return "wrong", "unknown", f"The working: {working}."

    def _slips(
        self, claim: Claim, split: Split | None, usual: Reading, others: list[Reading], own: dict[Key, float]
    ) -> Iterator[Slip]:
        """Those that give the student's number, the plainest first."""
        given, root = claim.given, case_of(self.meanings.problem.root) if self.record.path else None
        plain = list(plain_slips(usual.key, usual.case, root, given, own))
        yield from (slip for slip in plain if given.is_rounded(slip.value))
        yield from (slip for slip in plain if slip.cause != "swapped_digits" and given.is_written(slip.value))
        families = [self._copies(claim, split, usual), self._other_thresholds(claim, split, usual)] if split else []
        families += [miscounts(one.key, one.case) for one in (usual, *others) if one is usual or one.key != usual.key]
        for family in map(list, families):
            if unlikely_by_luck(family, given, usual.value):
                yield from (slip for slip in family if given.is_rounded(slip.value))

    def _copies(self, claim: Claim, split: Split, usual: Reading) -> Iterator[Slip]:
        """The same figure, from another row of the table."""
        if usual.key[1] is not None:
            for number, condition in enumerate(split.conditions[:MOST_VALUES]):
                value = Arithmetic(usual.case).figure(claim.measure, number)
                yield Slip("other_column", value, f"Yours is the figure for {condition}.")
            return
        options = self.meanings.options_for(claim.measure)
        for missing in [self.record.options.missing, *(["fractional"] if split.column.has_missing else [])]:
            for column in self.record.table.features[:MOST_VALUES]:
                other = self.meanings.split(column.name, **options, missing=missing)
                if column.name != claim.column and len(other.conditions) > 1:
                    advice = f"Yours is the figure for {name_of(column)}."
                    yield Slip("other_column", other.figures[claim.measure], advice)

    def _other_thresholds(self, claim: Claim, split: Split, usual: Reading) -> Iterator[Slip]:
        if split.threshold is not None and usual.key[1] is None:
            record, column = self.meanings.variant(claim.column)
            found, show = record.thresholds(column), split.column.show
            for cut, value in zip(found.cuts, found.figures[claim.measure].tolist()):
                advice = f"Yours is the figure at the threshold {show(cut)}, not at {show(split.threshold)}."
                yield Slip("other_threshold", value, advice)

    def _rounding_story(self, given: Given, exact: float, work: Arithmetic, sources: list[Earlier]) -> str:
        for source in sources:
            if "carries into" not in self.findings[source.finding].message:
                self.remark(source.finding, "This carries into the rest.")
        if sources:
            return f"The rounding in your {listed([source.title for source in sources])} carries into this."
        habits, start = work.habits, f"{given.text} is {fixed(exact, max(3, given.decimals))}"
        if habits.decimals is None:
            return "It follows from your own rounded figures." if work.used else f"{start} cut off, not rounded."
        how = "cut off" if habits.cut else "rounded"
        if habits.stage and len(work.terms) > 1 and given.is_rounded(sum(work.terms)):
            terms = [fixed(term, habits.decimals) for term in sorted(work.terms, reverse=True)]
            return f"{start} with its terms {how} ({chain(terms)})."
        return f"{start} with the figures on the way {how} to {habits.decimals} decimals."
