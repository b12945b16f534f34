"""Verdicts on what a student chose: a threshold, a grouping of values, or the column to split on."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from ..core.arrays import TOLERANCE
from ..core.measures import GAINS, IMPURITIES, WEIGHTED
from ..core.messages import fixed, listed
from ..data.conditions import quoted
from ..teaching.decision import decision
from ..teaching.grid import Layout
from ..teaching.node import Split
from ..teaching.notation import HEADINGS
from .findings import Finding
from .judge import Judge

SCORES = ["gain_ratio", *(one.key for i in IMPURITIES.values() for one in (i.gain, i.weighted) if not i.regression)]
SCORES += ["chi_square", *(key for key, impurity in GAINS.items() if impurity.regression)]


def judge_choices(judge: Judge, best: Hashable) -> None:
    """Adds to the findings on the figures."""
    for name in [*judge.meanings.thresholds, *judge.meanings.subsets]:
        _judge_split(judge, name)
    _say_who_wins(judge)
    if best is not None:
        judge.findings.append(_judge_best(judge, best))


def _named(split: Split) -> str:
    return str(split.conditions[0] if split.threshold is None else split.column.show(split.threshold))


def _judge_split(judge: Judge, name: Hashable) -> None:
    """Compare a threshold or subset with the best. With no figures at it, it is itself the answer."""
    meanings, figures = judge.meanings, [i for i, finding in enumerate(judge.findings) if finding.column == name]
    options = meanings.options_for(judge.findings[figures[-1]].measure) if figures else {}
    theirs, ordered = meanings.split(name, **options), name in meanings.thresholds
    best = meanings.best_split(name, **options, **({} if ordered else {"algorithm": "cart"}))
    record = meanings.variant(name, **options)[0]
    gain, what = record.options.scorer.gain, "threshold" if ordered else "grouping"
    worse = theirs.figures[gain] < best.figures[gain] - TOLERANCE * record.batch.unit[0]
    if worse:
        scores = f"{fixed(best.figures[gain], 3)}, against {fixed(theirs.figures[gain], 3)} at {_named(theirs)}"
        remark = f"A better {what} is {_named(best)}: {HEADINGS[gain].lower()} {scores}."
    elif ordered and _named(theirs) != _named(best):
        same = theirs.table.shape == best.table.shape and np.allclose(theirs.table, best.table)
        why = "separates the same rows as" if same else "ties with"
        remark = f"The threshold {_named(theirs)} is accepted: it {why} {_named(best)}."
    else:
        remark = "" if figures else f"{_named(theirs)} is the best {what}."
    if figures:
        judge.remark(figures[-1], remark)
        return
    measure, given = ("threshold", meanings.thresholds[name]) if ordered else ("subset", meanings.subsets[name])
    exact = _named(best) if best.threshold is None else best.column.show(best.threshold)
    verdict, cause = ("wrong", "other_threshold" if ordered else "unknown") if worse else ("right", None)
    judge.findings.append(Finding(measure, name, None, given, exact, verdict, cause, f"{quoted(name)}: {remark}"))


def _own_score(judge: Judge) -> str | None:
    """The figure by which the student seems to have chosen."""
    return next((name for name in SCORES if any((name, None) in own for own in judge.earlier.values())), None)


def _winners(judge: Judge, measure: str) -> tuple[list[Hashable], Hashable]:
    """The best columns by a measure; and the best if the student's own figures stand in for the true ones."""
    options = {"criterion": measure} if measure == "gain_ratio" else judge.meanings.options_for(measure)
    record, sign = judge.record.under(**options), -1 if measure in WEIGHTED else 1
    scores = {split.column.name: split.figures[measure] for split in record.splits.values()}
    for name, own in judge.earlier.items():
        if (measure, None) in own and name in scores:
            scores[name] = own[measure, None].value
    return record.winners, max(scores, key=lambda name: sign * scores[name], default=None)


def _say_who_wins(judge: Judge) -> None:
    measure, findings = _own_score(judge), judge.findings
    off = [i for i, one in enumerate(findings) if one.measure == measure and one.verdict != "right"]
    if measure and off:
        true, theirs = _winners(judge, measure)
        if theirs in true:
            judge.remark(
                next((i for i in off if findings[i].column == theirs), off[-1]), f"{quoted(theirs)} still wins."
            )
        elif true:
            judge.remark(off[-1], f"By your figures {quoted(theirs)} would win, but {quoted(true[0])} does.")


def _judge_best(judge: Judge, name: Hashable) -> Finding:
    record, asked, measure = judge.record, judge.meanings.problem.asked, _own_score(judge)
    table, column = judge.meanings.problem.table_with(name)
    name, tied, ours = table.columns[column].name, record.winners, decision(Layout(record))

    def found(message: str, cause: str | None = None) -> Finding:
        verdict = "wrong" if cause else "right"
        return Finding("best", name, None, name, next(iter(tied), None), verdict, cause, f"Best column: {message}")

    if name in tied:
        others = listed([quoted(other) for other in tied if other != name])
        right = found(f"{quoted(name)} is right.")
        return right.adding(f"It ties with {others}, so any of them is accepted.") if others else right
    true, theirs = _winners(judge, measure) if measure else ([], None)
    if measure == "gain_ratio" and not record.options.preset.needs_gain:
        true += record.under(algorithm="c4.5", criterion="gain_ratio", min_samples_leaf=1).winners
    if measure and name in true and asked.get("criterion", measure) == measure:
        by = HEADINGS[measure].lower()
        return found(f"{quoted(name)} is accepted: it is best by {by}, as some courses choose. Here, {ours}")
    gain = record.options.scorer.gain
    highest = record.splits[record.tied[0]].figures[gain] if tied else np.inf
    if name in record.table.set_aside and judge.meanings.best_split(name).figures[gain] >= highest:
        return found(
            f"{quoted(name)} is accepted: it scores highest, but only names the rows, so it is set aside. {ours}"
        )
    if theirs == name and any(one.measure == measure and one.verdict != "right" for one in judge.findings):
        return found(f"you chose {quoted(name)}. {ours} Your choice follows from your figures above.", "carried")
    return found(f"you chose {quoted(name)}. {ours}", "unknown")
