"""Verdicts on what a student chose: a threshold, a grouping of values, or the column to split on."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from ..core.measures import GAINS, IMPURITIES, WEIGHTED
from ..core.messages import fixed, listed
from ..tables.conditions import quoted
from ..working.formulas import HEADINGS
from ..working.grid import Layout, decision
from ..working.node import NodeRecord, Split
from .findings import Claim, Finding, NodeAnswer
from .judge import Answer, Marking
from .labels import measure_in
from .solver import Solver

SCORES = ["gain_ratio", *(one.key for i in IMPURITIES.values() for one in (i.gain, i.weighted) if not i.regression)]
SCORES += ["chi_square", *(key for key, impurity in GAINS.items() if impurity.regression)]
ROOT = r"(?:\b(?:root|(?:first|top) node|ra[ií]z|racine|wurzel\w*|akar|radice|gốc|кор[ен][нье]\w*)\b|根[节结]点)"
WORDINGS = {  # Of a choice, in several languages. The first that a clause has counts.
    "threshold": r"\bbest (?:threshold|split point|cut)",
    "": r"\b(?:not|if|whether|second|than|already|ties|next (?:best|highest)|best (?:of|\w+ (?:for|of)))\b|n't|\?",
    "root": rf"^(?!.*\b(?:at|for|of|in|under|from) (?:the )?{ROOT})(?=.*{ROOT})"
    r".*(?:\b(?:is|be|becomes|as|es|est|ist|é|ser[aá]|là|adalah|menjadi|sebagai)\b|[=是为])",
    "best": r"\b(?:highest|largest|greatest|biggest|maximum|most informative|best|wins|winner|chosen|selected|ma[iy]or"
    r"|me(?:j|lh)or|meilleure?|plus (?:grand|élevé)e?|(?:höchs|größ|bes)te\w?|ter(?:tinggi|besar)|vencedor)\b"
    r"|最[大高优佳好]",
    "lowest": r"\b(?:lowest|smallest|least|minimum|menor|(?:klein|niedrig)ste\w?|terkecil)\b|最[小低]",
    "split": rf"\b(?:split\w*|choose|choice|select|pick|(?:next|decision) node"
    rf"|chọn|elegi\w+|escolh\w+|choisi\w*)\b|选|{ROOT}",
}


class ColumnChoice(NamedTuple):
    """A column that a sentence of written working chooses, or may."""

    solver: Solver  # Of its node.
    column: Hashable
    threshold: Any
    wording: str  # As `wording_of` gives it; or "perhaps", for a split that only repeats its figure.
    line: int | None
    after: int  # So many of the text's answers.


def wording_of(clause: str, role: str | None = None) -> str:
    """How a clause speaks of a choice: of the "root", the "best" column or "threshold"; as a "split", which may also be
    a heading; in "unknown" words; or "" if it denies one. `role` is that of the measure that the text is about."""
    wording = next((name for name, words in WORDINGS.items() if re.search(words, clause, re.I)), "unknown")
    if wording == "lowest":
        return "best" if (measure_in(clause).role or role) in ("impurity", "weighted") else "unknown"
    return "unknown" if wording == "best" and measure_in(clause).role in ("impurity", "weighted") else wording


def judge_conclusion(conclusion: ColumnChoice, every_answer: Sequence[Answer]) -> list[Finding]:
    """The findings on a conclusion. Unless it names a best, it is only a heading if that column's figures follow."""
    solver, column, threshold, wording, line, after = conclusion
    before, later = ([a for a in part if a.solver is solver] for part in (every_answer[:after], every_answer[after:]))
    scores = [one for one in before if one.is_of_a_split] or [one for one in later if one.is_of_a_split]
    scored = {one.finding.column for one in before if one.is_of_a_split}
    goes_on = any(one.finding.column == column and (one.is_of_a_split or column not in scored) for one in later)
    if (goes_on and wording in ("split", "perhaps", "unknown")) or not len(solver.record.rows):
        return []
    if wording == "unknown" or (wording == "perhaps" and column not in solver.record.winners):
        advice = f"{quoted(column)}: if this line chooses that column, say so in a sentence: 'Split on {column}.'"
        return [Finding.not_checked(advice, line)] if len(scored) > 1 and column in scored else []
    times = Counter(one.solution.claim.measure for one in scores if one.solution.claim.measure in SCORES)
    measure = max(reversed(times), key=lambda one: min(2, times[one]), default=None)  # The last that compares columns.
    options = solver.options_for(measure or "")
    options |= {"criterion": measure} if options and measure == "gain_ratio" else {}
    record = solver.record.with_options(**options)
    findings = [] if wording == "threshold" else [judge_column(solver.at(record), scores, column, measure, Marking())]
    if findings and findings[0].cause == "unknown" and len(scored) > 1 and scored.isdisjoint(record.winners or scored):
        lacking = f"you have no figure for {quoted(record.winners[0])}, which is the best of all"
        findings = [Finding.not_checked(f"Best column: {quoted(column)} is not judged, since {lacking}.", line)]
    has_compared = len({one.solution.scope for one in scores if one.finding.column == column}) > 1
    if threshold and threshold[0] != "{" and (has_compared or wording == "threshold"):
        findings.append(judge_split(Solver(solver.problem, record, {column: threshold}, {}), column))
    return [finding._replace(line=line) for finding in findings]


def judge_choices(solver: Solver, answers: Sequence[Answer], chosen: NodeAnswer, marking: Marking) -> list[Finding]:
    """The findings on thresholds, groupings and the chosen column, given a node's answers as they were judged.

    A threshold or a grouping is an answer itself, unless it only says where that column's figures were worked out.
    """
    findings = []
    for name in [*solver.thresholds, *solver.subsets]:
        figures = [answer for answer in answers if answer.solution.claim.column == name]
        found = judge_split(solver, name, figures[-1].finding.measure if figures else "")
        if name in chosen.found_thresholds or len({answer.solution.scope for answer in figures}) != 1:
            findings.append(found)
        elif not found.sound:  # It costs no mark, but the better one is named.
            figures[-1].finding = figures[-1].finding.adding(found.message)
    own_score = next((measure for measure in SCORES if _scores(answers, measure)), None)
    measure = solver.record.steps[-1] if marking.usual_only else own_score
    try:
        findings += [] if chosen.best is None else [judge_column(solver, answers, chosen.best, measure, marking)]
    except ValueError as error:
        findings.append(Finding.unreadable(Claim("best"), "Best column", error))
    return findings


def _named(split: Split) -> Any:
    """A split's threshold, or else its first branch."""
    return str(split.conditions[0]) if split.threshold is None else split.column.show(split.threshold)


def judge_split(solver: Solver, name: Hashable, measure: str = "") -> Finding:
    """The finding on the threshold or the grouping that a student chose for a column, by this measure."""
    options, is_ordered = solver.options_for(measure), name in solver.thresholds
    try:
        theirs = solver.split(name, **options)
    except ValueError as error:
        return Finding.unreadable(Claim("threshold", name), quoted(name), error)
    best = solver.best_split(name, **options, **({} if is_ordered else {"algorithm": "cart"}))
    record, _ = solver.variant(name, **options)
    gain, what = record.options.scorer.gain, "threshold" if is_ordered else "grouping"
    claim, given = Claim("threshold" if is_ordered else "subset", name), {**solver.subsets, **solver.thresholds}[name]
    separates_nothing = len(theirs.conditions) < 2 <= len(best.conditions)
    if theirs.figures[gain] >= best.figures[gain] - record.tolerance and not separates_nothing:
        how = f"is the best {what}" if _named(theirs) == _named(best) else f"is as good a {what} as {_named(best)}"
        return Finding.on(claim, given, _named(best), "right", None, f"{quoted(name)}: {_named(theirs)} {how}.")
    scores = f"{fixed(best.figures[gain], 3)}, against {fixed(theirs.figures[gain], 3)} at {_named(theirs)}"
    message = f"{quoted(name)}: A better {what} is {_named(best)}: {HEADINGS[gain].lower()} {scores}."
    return Finding.on(claim, given, _named(best), "wrong", "other_threshold" if is_ordered else "unknown", message)


def _scores(answers: Sequence[Answer], measure: str | None) -> list[Answer]:
    return [answer for answer in answers if answer.solution.usual.key == (measure, None)]


def _best_by_own_figures(record: NodeRecord, scores: Sequence[Answer], measure: str) -> list[Hashable]:
    """The best columns, if the student's own figures for this measure stand in for the true ones."""
    sign, own = -1 if measure in WEIGHTED else 1, dict[Hashable, list[float]]()
    for answer in scores:
        if any(method.value == answer.finding.exact and not method.form for method in answer.solution.methods):
            own.setdefault(answer.solution.claim.column, []).append(answer.given.value)
    best = {
        split.column.name: max(sign * figure for figure in own.get(split.column.name, [split.figures[measure]]))
        for split in record.splits.values()
    }
    return [name for name, score in best.items() if score == max(best.values())]


def judge_column(
    solver: Solver, answers: Sequence[Answer], name: Hashable, measure: str | None, marking: Marking
) -> Finding:
    """The finding on the column that a student chose, by their figures for this measure."""
    table, column = solver.problem.table_with(name)
    name, tied, ours = table.columns[column].name, solver.record.winners, decision(Layout(solver.record))

    def found(message: str, cause: str | None = None) -> Finding:
        verdict = "wrong" if cause else "right"
        return Finding("best", name, None, name, next(iter(tied), None), verdict, cause, f"Best column: {message}")

    if name in tied:
        others = listed([quoted(other) for other in tied if other != name])
        tie = f" It ties with {others}, so any of them is accepted." if others else ""
        return found(f"{quoted(name)} is right.{tie}")
    options = {"criterion": measure} if measure == "gain_ratio" else solver.options_for(measure or "")
    record = solver.record if marking.usual_only else solver.record.with_options(**options)
    scores = _scores(answers, measure)
    scores = scores if measure and name in _best_by_own_figures(record, scores, measure) else []
    why = None if marking.usual_only else _another_way(solver, name, measure, record.winners)
    if not why and not marking.usual_only and scores and all(one.finding.sound for one in scores):
        why = "it is best by your figures, as you have split and rounded"
    if why:
        return found(f"{quoted(name)} is accepted: {why}. Here, {ours}")
    wrong = f"you chose {quoted(name)}. " + ours.replace(" is chosen: ", " is the right choice: ", 1)
    if any(one.finding.verdict != "right" for one in scores):
        return found(f"{wrong} Your choice follows from your figures above.", "carried")
    return found(wrong, "unknown")


def _another_way(solver: Solver, name: Hashable, measure: str | None, best_by_it: list[Hashable]) -> str | None:
    """How a column that the algorithm does not choose can still be the right answer."""
    record = solver.record
    if measure == "gain_ratio" and not record.options.preset.needs_gain:
        by_c45 = record.with_options(algorithm="c4.5", criterion="gain_ratio", min_samples_leaf=1)
        best_by_it = best_by_it + by_c45.winners
    if measure and name in best_by_it and solver.problem.asked.get("criterion", measure) == measure:
        return f"it is best by {HEADINGS[measure].lower()}, as some courses choose"
    gain = record.options.scorer.gain
    highest = record.chosen.figures[gain] if record.chosen else math.inf
    if name in record.table.set_aside and solver.best_split(name).figures[gain] >= highest:
        return "it scores highest, but only names the rows, so it is set aside"
    return None
