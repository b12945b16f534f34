"""Verdicts on the figures of one node."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import TOLERANCE, first_best
from ..data.cells import read
from ..data.columns import MISSING
from ..data.conditions import Among, Within, branch_label, name_of, quoted
from ..messages import amount, fixed, listed, not_found
from ..model.nested import THRESHOLD, condition_for, is_gap, number_in
from ..working.formulas import FALL, HEADINGS, IMPURITIES, MEASURES, Board, chain, fraction
from ..working.node import Place, Split, Study
from ..working.sheet import Sheet
from .arithmetic import NODE, Arithmetic, Case, Key, Way
from .claims import NO_BRANCH, Claim, Given
from .slips import Slip, miscounts, plain_slips, roundings, unlikely_by_luck

CRITERION_OF = {  # The criterion that picks a column's threshold for each figure.
    **dict.fromkeys(("remainder", "gain", "split_info", "gain_ratio", "entropy"), "gain"),
    "gini": "gini",
    "gini_reduction": "gini",
    "chi_square": "chi_square",
    "sd": "sd",
    "sdr": "sd",
    "variance": "variance",
    "variance_reduction": "variance",
}
FORMS = {
    "gini": {"purity": "p² + q², which is 1 - Gini", "gini_reduction": "the fall in Gini impurity"},
    "chi_square": {
        "sqrt_uniform": "the sum of square roots with equal classes expected, as some tutorials have it",
        "sqrt_parent": "the sum of square roots, as some tutorials have it",
        "yates": "chi-square with Yates' correction, as SciPy gives for a 2 x 2 table",
    },
}
SCORES = {
    "gain_ratio": 1,
    "gain": 1,
    "remainder": -1,
    "gini_reduction": 1,
    "gini": -1,
    "chi_square": 1,
    "sdr": 1,
    "variance_reduction": 1,
}
ORDER = ["count", "rows", "weight", "mean", *IMPURITIES, "remainder", *FALL, "split_info", "gain_ratio", "chi_square"]


class Finding(NamedTuple):
    measure: str
    column: Hashable
    branch: Any
    given: Any
    exact: Any
    verdict: str
    cause: str | None
    message: str


class Reading(NamedTuple):
    """One thing that a figure could mean. All but the first of a figure's readings have a note."""

    key: Key
    case: Case
    value: float
    note: str = ""


class Earlier(NamedTuple):
    value: float
    title: str
    finding: int


class Judge:
    def __init__(self, study: Study, place: Place, thresholds: Mapping[Any, Any], subsets: Mapping[Any, Any]) -> None:
        self.study, self.place, self.thresholds, self.subsets = study, place, dict(thresholds), subsets
        self.findings: list[Finding] = []
        self.earlier: dict[
            Hashable, dict[Key, Earlier]
        ] = {}  # The student's own figures, by column (None: the node's).
        self._places: dict[Any, Place] = {}

    def variant(self, name: Hashable, **options: Any) -> tuple[Place, int]:
        """This node with other options, in a table that holds the column."""
        table, column = self.study.table_with(name)
        key = (id(table), *options.items())
        if key not in self._places:
            self._places[key] = replace(self.place, table=table, options=replace(self.place.options, **options))
        return self._places[key], column

    def best_split(self, name: Hashable, **options: Any) -> Split:
        place, column = self.variant(name, **options)
        return place.splits.get(column) or place.split(column, place.codes(column))

    def split(self, name: Hashable, **options: Any) -> Split:
        """The split that a column's figures are judged at: the student's if they gave one."""
        place, column = self.variant(name, **options)
        described = place.table.columns[column]
        if name in self.thresholds:
            if not described.ordered:
                raise ValueError(f"Column {name!r} is a category, so it has no threshold; use subset=")
            written = self.thresholds[name]
            test = THRESHOLD.fullmatch(written) if isinstance(written, str) else None
            condition = (
                condition_for(described, written) if test else Within(described, None, number_in(written, described))
            )
            assert isinstance(condition, Within)
            return place.cut(column, condition.high if condition.low is None else condition.low)
        if name not in self.subsets:
            return self.best_split(name, **options)
        if described.ordered:
            raise ValueError(f"Column {name!r} is ordered, so it has no subsets; use threshold=, or categorical=")
        values = list(self.subsets[name]) if pd.api.types.is_list_like(self.subsets[name]) else [self.subsets[name]]
        inside, codes = read(pd.Series(values, dtype=object, name=name), described).values, place.codes(column)
        if inside.max(initial=0) > len(described.values):
            raise not_found(f"value of {name!r} named", values[inside.argmax()], described.values)
        return place.split(column, np.where(np.isin(codes, inside), 1, np.where(codes == MISSING, MISSING, 2)))

    def run(self, claims: list[Claim]) -> list[Finding]:
        for claim in claims:  # A branch like "<= 39.1" says which threshold was used.
            if claim.column is not None and isinstance(claim.branch, str) and THRESHOLD.fullmatch(claim.branch):
                table, column = self.study.table_with(claim.column)
                if table.columns[column].ordered:
                    self.thresholds.setdefault(claim.column, claim.branch.removesuffix(" or missing"))
        claims = [self._plain(claim) for claim in claims]
        columns = list(dict.fromkeys([None, *(claim.column for claim in claims)]))
        for claim in sorted(
            claims, key=lambda c: (columns.index(c.column), c.branch is NO_BRANCH, ORDER.index(c.measure))
        ):
            self.findings.append(self.count(claim) if ORDER.index(claim.measure) < 4 else self.figure(claim))
        for name in [*self.thresholds, *self.subsets]:
            self._remark_on_split(name)
        self._say_who_wins()
        return self.findings

    def _plain(self, claim: Claim) -> Claim:
        """Under "Entropy", a figure for a whole column is its remainder, or the node's entropy written again."""
        if (
            CRITERION_OF.get(claim.measure)
            and (CRITERION_OF[claim.measure] in ("sd", "variance")) != self.place.origin.regression
        ):
            raise ValueError(
                f"There is no {claim.measure} in {self.place.options.task}; pass task= if the target was misread"
            )
        if claim.measure != "entropy" or claim.column is None or claim.branch is not NO_BRANCH:
            return claim
        if claim.given.is_near(float(MEASURES["entropy"](self.place.counts))):
            return claim._replace(column=None)
        return claim._replace(measure="remainder")

    def case(self, split: Split | None, place: Place | None = None) -> Case:
        place = place or self.place
        order = list(place.origin.class_order) or slice(None)
        if split is None:
            return Case(tuple(place.counts[order].tolist()), regression=place.origin.regression)
        groups = tuple(map(tuple, split.table[order].T.tolist()))
        return Case(tuple(split.table[order].sum(axis=1).tolist()), groups, split.left_out, place.origin.regression)

    def locate(self, claim: Claim) -> tuple[Split | None, int | None]:
        if claim.column is None:
            return None, NODE
        split = self.split(claim.column, **self._options_for(claim.measure))
        if claim.branch is NO_BRANCH:
            return split, None
        labels = [branch_label(condition) for condition in split.conditions]
        written = "missing" if is_gap(claim.branch) else str(claim.branch).strip()
        for spelled in (
            labels,
            [str(condition.key()) for condition in split.conditions],
            [label.casefold() for label in labels],
        ):
            if written in spelled or written.casefold() in spelled:
                return split, spelled.index(written if written in spelled else written.casefold())
        if written == "(no split)":
            return split, 0
        wanted = condition_for(split.column, claim.branch)
        for number, condition in enumerate(split.conditions):
            if (
                isinstance(wanted, Within)
                and isinstance(condition, Within)
                and (wanted.low is None) == (condition.low is None)
            ):
                return split, number
            if (
                isinstance(wanted, Among)
                and isinstance(condition, Among)
                and set(wanted.values) == set(condition.values)
            ):
                return split, number
        raise not_found(f"branch of {claim.column!r} here named", claim.branch, labels)

    def _options_for(self, measure: str) -> dict[str, str]:
        return (
            {}
            if "criterion" in self.study.asked or measure not in CRITERION_OF
            else {"criterion": CRITERION_OF[measure]}
        )

    def count(self, claim: Claim) -> Finding:
        split, branch = self.locate(claim)
        size, counts = self.place.options.scorer.size, split.table[:, branch] if split else self.place.counts
        whole, rows = float(size(split.table.sum(axis=1) if split else counts)), float(size(counts))
        name, exact, text = claim.measure.capitalize(), rows, amount(rows)
        if claim.measure == "weight":
            exact, text = rows / whole, fraction(rows, whole)
        elif claim.measure == "count":
            exact = float(counts[self.place.origin.target.codes[claim.label] - 1])
            name, text = f"Count of {quoted(claim.label)}", amount(exact)
        elif claim.measure == "mean":
            exact = float(self.place.summary[0, 1] + counts[1] / rows)
            text = fixed(exact, max(3, claim.given.decimals))
        title = name + (f"({split.conditions[branch or 0]})" if split else "")
        verdict = "right" if claim.given.is_rounded(exact) else "rounding" if claim.given.is_near(exact) else "wrong"
        cause = None if verdict != "wrong" else "unknown" if claim.measure == "mean" else "miscount"
        return _finding(claim, exact, verdict, cause, _opening(title, claim.given, text, verdict))

    def readings(self, claim: Claim, split: Split | None, branch: int | None) -> Iterator[Reading]:
        key, case = (claim.measure, branch), self.case(split)
        if split and branch is None:
            yield Reading(key, case, split.figures[claim.measure])
        else:
            yield Reading(
                key, case, float(MEASURES[claim.measure](split.table[:, branch] if split else self.place.counts))
            )
        others = [("", split), *(self.other_splits(claim, split) if split and branch is None else ())]
        for where, other in others:
            case = self.case(other)
            forms = {claim.measure: ""} if where else {}
            for form, note in (forms | FORMS.get(claim.measure, {})).items():
                if (branch is None or form == "purity") and (
                    form != "yates" or (len(case.branches), np.count_nonzero(case.node)) == (2, 2)
                ):
                    yield Reading(
                        (form, branch),
                        case,
                        Arithmetic(case).figure(form, branch),
                        ", ".join(filter(None, [note and f"as {note}", where])),
                    )
        if split and claim.measure in ("gain", "gain_ratio") and self.place.options.preset.release8:
            place, column = self.variant(claim.column)
            figures = Sheet(place).splits.get(column, split).figures
            yield Reading(
                key,
                self.case(split),
                figures.get("net_gain" if claim.measure == "gain" else "gain_ratio", math.nan),
                "after C4.5's charges",
            )

    def other_splits(self, claim: Claim, split: Split) -> Iterator[tuple[str, Split]]:
        name, options = claim.column, self._options_for(claim.measure)
        if split.column.gaps:
            if self.place.options.missing == "fractional":
                yield "with missing values as a branch of their own", self.split(name, **options, missing="branch")
            shared = self.split(name, **options, missing="fractional")
            yield "with missing values left out and the gain scaled by the known share, as in C4.5", shared
            yield "on the rows where the column is known", shared._replace(left_out=0.0)
        if name in self.thresholds or name in self.subsets:
            return
        place, column = self.variant(name, **options)
        if split.threshold is not None:
            yield "at the threshold with the best gain", self.best_split(name)
            if claim.measure == "gain_ratio":
                found = place.thresholds(column)
                yield (
                    "at the threshold with the best ratio",
                    place.cut(column, found.cuts[int(first_best(found.figures["gain_ratio"]))]),
                )
        elif (
            CRITERION_OF[claim.measure] == "gini"
            and not split.column.ordered
            and 2 < len(np.unique(codes := place.codes(column))) <= 50
        ):
            yield "with a branch for each value", place.split(column, codes)
            yield "for the best split into two groups", self.best_split(name, algorithm="cart", criterion="gini")
            each = (place.split(column, 1 + (codes != code)) for code in np.unique(codes))
            yield "for the best value against the rest", min(each, key=lambda one: one.figures["gini"])

    def figure(self, claim: Claim) -> Finding:
        given, (split, branch) = claim.given, self.locate(claim)
        usual, *others = self.readings(claim, split, branch)
        if split is None or branch is not None:
            title = IMPURITIES[claim.measure] + (f"({split.conditions[branch or 0]})" if split else "")
        else:
            title = f"{HEADINGS[claim.measure]}({name_of(split.column)})"
        digits = max(3, given.decimals)
        exact = fixed(usual.value, digits)

        if not given.is_rounded(usual.value):
            fitting = [one for one in others if given.is_rounded(one.value)]
            for other in fitting or [
                one for one in others if given.is_near(one.value) and not given.is_near(usual.value)
            ]:
                verdict = "right" if fitting else "rounding"
                message = f"{title}: {given.text} is accepted {other.note}{'' if fitting else ', where it is ' + fixed(other.value, digits)}. By the usual formula it is {exact}."
                return _finding(claim, other.value, verdict, None, message)
        verdict, cause, why = (
            ("right", None, "") if given.is_rounded(usual.value) else self.explain(claim, split, usual, others)
        )
        self.earlier.setdefault(claim.column, {})[usual.key] = Earlier(given.value, title, len(self.findings))
        return _finding(claim, usual.value, verdict, cause, f"{_opening(title, given, exact, verdict)} {why}".strip())

    def explain(
        self, claim: Claim, split: Split | None, usual: Reading, others: list[Reading]
    ) -> tuple[str, str | None, str]:
        given, key, case = claim.given, usual.key, usual.case
        earlier = ({} if case.left_out else self.earlier.get(None, {})) | self.earlier.get(claim.column, {})
        own = {part: figure.value for part, figure in earlier.items() if part != key}
        sound = {part: value for part, value in own.items() if self.findings[earlier[part].finding].verdict != "wrong"}

        def sources(work: Arithmetic, verdict: str) -> list[Earlier]:
            return [
                earlier[part]
                for part in dict.fromkeys(work.used)
                if self.findings[earlier[part].finding].verdict == verdict
            ]

        for figures in (sound, {}):
            for way in (Way(), *roundings(given)):
                work = Arithmetic(case, way, figures)
                value = work.figure(*key)
                if given.is_written(value):
                    return "rounding", None, self._rounding_story(given, usual.value, work, sources(work, "rounding"))
        if given.is_near(usual.value):
            return "rounding", None, "It is off only in the last place."
        for way in (Way(), *roundings(given)):
            work = Arithmetic(case, way, own)
            if (given.is_near if way == Way() else given.is_rounded)(work.figure(*key)) and (
                blamed := sources(work, "wrong")
            ):
                return (
                    "wrong",
                    "carried",
                    f"This step is sound, but it carries the slip in your {listed([one.title for one in blamed])}.",
                )

        root = self.case(None, self.study.root) if self.place.path else None
        plain = [*plain_slips(key, case, root, given, sound)]
        families = [self._copies(claim, split, usual), self._other_thresholds(claim, split, key)]
        families += [miscounts(one.key, one.case) for one in (usual, *others) if one is usual or one.key != key]
        for slip in [
            *(s for s in plain if given.is_rounded(s.value)),
            *(s for s in plain if s.cause != "swapped_digits" and given.is_written(s.value)),
        ]:
            return "wrong", slip.cause, slip.advice
        for family in map(list, families):
            for slip in family if unlikely_by_luck(family, given, usual.value) else ():
                if given.is_rounded(slip.value):
                    return "wrong", slip.cause, slip.advice
        board = Board(max(3, given.decimals), self.place.origin.class_order)
        if split and key[1] is None:
            steps = [FALL[claim.measure], claim.measure] if claim.measure in FALL else [claim.measure]
            return (
                "wrong",
                "unknown",
                f"The working: {'; '.join(f'{HEADINGS[step]} = {board.figure(step, split)}' for step in steps)}.",
            )
        return (
            "wrong",
            "unknown",
            f"The working: {board.impurity(claim.measure, split.table[:, key[1]] if split else self.place.counts)}.",
        )

    def _rounding_story(self, given: Given, exact: float, work: Arithmetic, sources: list[Earlier]) -> str:
        for source in sources:
            finding = self.findings[source.finding]
            if "carries into" not in finding.message:
                self.findings[source.finding] = finding._replace(
                    message=f"{finding.message} This carries into the rest."
                )
        if sources:
            return f"The rounding in your {listed([source.title for source in sources])} carries into this."
        way, start = work.way, f"{given.text} is {fixed(exact, max(3, given.decimals))}"
        if way.decimals is None:
            return "It follows from your own rounded figures." if work.used else f"{start} cut off, not rounded."
        how = "cut off" if way.cut else "rounded"
        if way.stage and len(work.terms) > 1 and given.is_rounded(sum(work.terms)):
            return f"{start} with its terms {how} ({chain([fixed(term, way.decimals) for term in sorted(work.terms, reverse=True)])})."
        return f"{start} with the figures on the way {how} to {way.decimals} decimals."

    def _copies(self, claim: Claim, split: Split | None, usual: Reading) -> Iterator[Slip]:
        """The same figure, from another row of the table."""
        if split and usual.key[1] is not None:
            for number, condition in enumerate(split.conditions[:50]):
                yield Slip(
                    "other_column",
                    Arithmetic(usual.case).figure(claim.measure, number),
                    f"Yours is the figure for {condition}.",
                )
        elif split:
            for missing in {self.place.options.missing, *["fractional"] * split.column.gaps}:
                for column in self.place.table.features[:50]:
                    if (
                        column.name != claim.column
                        and len(
                            (
                                other := self.split(column.name, **self._options_for(claim.measure), missing=missing)
                            ).conditions
                        )
                        > 1
                    ):
                        yield Slip(
                            "other_column", other.figures[claim.measure], f"Yours is the figure for {name_of(column)}."
                        )

    def _other_thresholds(self, claim: Claim, split: Split | None, key: Key) -> Iterator[Slip]:
        if split and split.threshold is not None and key[1] is None:
            place, column = self.variant(claim.column)
            found = place.thresholds(column)
            for cut, value in zip(found.cuts, found.figures[claim.measure].tolist()):
                yield Slip(
                    "other_threshold",
                    value,
                    f"Yours is the figure at the threshold {split.column.show(cut)}, not at {split.column.show(split.threshold)}.",
                )

    def _remark_on_split(self, name: Hashable) -> None:
        """Say how the student's threshold or subset compares with the best. With no figures at it, it is itself the answer."""
        places = [i for i, finding in enumerate(self.findings) if finding.column == name]
        options = self._options_for(self.findings[places[-1]].measure) if places else {}
        ours, ordered = self.split(name, **options), name in self.thresholds
        best = self.best_split(name, **options, **({} if ordered else {"algorithm": "cart"}))
        place = self.variant(name, **options)[0]
        gain, what = place.options.scorer.figures[2], "threshold" if ordered else "grouping"
        theirs, wanted = (
            str(one.column.show(one.threshold)) if one.threshold is not None else str(one.conditions[0])
            for one in (ours, best)
        )
        worse = ours.figures[gain] < best.figures[gain] - TOLERANCE * place.batch.unit[0]
        if worse:
            remark = f"A better {what} is {wanted}: {HEADINGS[gain].lower()} {fixed(best.figures[gain], 3)}, against {fixed(ours.figures[gain], 3)} at {theirs}."
        elif ordered and theirs != wanted:
            same = ours.table.shape == best.table.shape and np.allclose(ours.table, best.table)
            remark = f"The threshold {theirs} is accepted: it {'separates the same rows as' if same else 'ties with'} {wanted}."
        else:
            remark = "" if places else f"{theirs} is the best {what}."
        if places:
            self._add(places[-1], remark)
        else:
            verdict, cause = ("wrong", "other_threshold" if ordered else "unknown") if worse else ("right", None)
            given, exact = (
                (self.thresholds[name], None if best.threshold is None else best.column.show(best.threshold))
                if ordered
                else (self.subsets[name], wanted)
            )
            self.findings.append(
                Finding(
                    "threshold" if ordered else "subset",
                    name,
                    None,
                    given,
                    exact,
                    verdict,
                    cause,
                    f"{quoted(name)}: {remark}",
                )
            )

    def _add(self, place: int, remark: str) -> None:
        self.findings[place] = self.findings[place]._replace(message=f"{self.findings[place].message} {remark}".strip())

    def winners(self, measure: str) -> tuple[list[Hashable], Hashable]:
        """The best columns by a measure; and the best if the student's own figures stand in for the true ones."""
        options = {"criterion": "gain_ratio"} if measure == "gain_ratio" else self._options_for(measure)
        place = replace(self.place, options=replace(self.place.options, **options))
        scores = {split.column.name: split.figures[measure] for split in place.splits.values()}
        scores |= {
            name: own[measure, None].value
            for name, own in self.earlier.items()
            if (measure, None) in own and name in scores
        }
        return [place.splits[row].column.name for row in place.tied], max(
            scores, key=lambda name: SCORES[measure] * scores[name], default=None
        )

    def own_score(self) -> str | None:
        """The figure by which the student seems to have chosen."""
        return next(
            (measure for measure in SCORES if any((measure, None) in own for own in self.earlier.values())), None
        )

    def _say_who_wins(self) -> None:
        measure = self.own_score()
        off = [
            i
            for i, one in enumerate(self.findings)
            if one.measure == measure and one.verdict != "right" and one.column is not None
        ]
        if measure and off:
            true, theirs = self.winners(measure)
            if true and theirs in true:
                self._add(
                    next((i for i in off if self.findings[i].column == theirs), off[-1]),
                    f"{quoted(theirs)} still wins.",
                )
            elif true:
                self._add(off[-1], f"By your figures {quoted(theirs)} would win, but {quoted(true[0])} does.")

    def best(self, name: Hashable) -> Finding:
        table, column = self.study.table_with(name)
        name, place, measure = table.columns[column].name, self.place, self.own_score()
        tied = [place.splits[row].column.name for row in place.tied]

        def found(verdict: str, cause: str | None, message: str) -> Finding:
            return Finding(
                "best", name, None, name, tied[0] if tied else None, verdict, cause, f"Best column: {message}"
            )

        if name in tied:
            others = listed([quoted(other) for other in tied if other != name])
            return found(
                "right",
                None,
                f"{quoted(name)} is right." + f" It ties with {others}, so any of them is accepted." * bool(others),
            )
        true, theirs = self.winners(measure) if measure else ([], None)
        if measure == "gain_ratio" and "algorithm" not in self.study.asked:
            gated = replace(
                place, options=replace(place.options, algorithm="c4.5", criterion="gain_ratio", min_samples_leaf=1)
            )
            true += [gated.splits[row].column.name for row in gated.tied]
        if measure and name in true and ("criterion" not in self.study.asked or place.options.criterion == measure):
            return found(
                "right",
                None,
                f"{quoted(name)} is accepted: it is best by {HEADINGS[measure].lower()}, as some courses choose. Here, {Sheet(place).decision()}",
            )
        gain = place.options.scorer.figures[2]
        if (
            name in place.table.set_aside
            and tied
            and self.best_split(name).figures[gain] >= place.splits[place.tied[0]].figures[gain]
        ):
            return found(
                "right",
                None,
                f"{quoted(name)} is accepted: it scores highest, but only names the rows, so it is set aside. {Sheet(place).decision()}",
            )
        carried = theirs == name and any(one.measure == measure and one.verdict != "right" for one in self.findings)
        return found(
            "wrong",
            "carried" if carried else "unknown",
            f"you chose {quoted(name)}. {Sheet(place).decision()}"
            + " Your choice follows from your figures above." * carried,
        )


def _opening(title: str, given: Given, exact: str, verdict: str) -> str:
    return (
        f"{title}: {given.text} is right." if verdict == "right" else f"{title}: you wrote {given.text}; it is {exact}."
    )


def _finding(claim: Claim, exact: float, verdict: str, cause: str | None, message: str) -> Finding:
    of_branch = claim.branch is not NO_BRANCH
    measure = f"branch_{claim.measure}" if of_branch and claim.measure in IMPURITIES else claim.measure
    return Finding(
        measure, claim.column, claim.branch if of_branch else None, claim.given.value, exact, verdict, cause, message
    )
