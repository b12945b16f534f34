"""What rules do and how well, in words for a reader who has never met a rule list."""

from __future__ import annotations

import numpy as np

from ..core.loss import ClassLoss
from ..core.messages import counted, fixed, listed, percent, short, thousands, whole_percent
from ..data.conditions import Condition, Within, name_of, quoted, says_missing
from ..evaluation.scores import Scores
from ..model.outcomes import Origin
from .document import Document, Item, Paragraph
from .rule_table import RuleFigures

MOST_POINTS = 6
FOR_AMOUNTS = {">": "above", ">=": "at least", "<": "below", "<=": "at most"}
FOR_MOMENTS = {">": "after", ">=": "no earlier than", "<": "before", "<=": "no later than"}


def in_words(condition: Condition) -> str:
    column = condition.column
    if isinstance(condition, Within):
        signs = FOR_MOMENTS if column.kind in ("date", "time") else FOR_AMOUNTS
        state = " but ".join(f"{signs[sign]} {column.show(bound)}" for sign, bound in condition.sides()) or "known"
    elif not condition.values:
        return f"{name_of(column)} is {'known' if condition.negated else 'missing'}"
    else:
        state = listed([quoted(column.show(value)) for value in condition.values], word="or")
        if condition.negated:
            return f"{name_of(column)} is {'' if condition.missing else 'known and '}not {state}"
    return f"{name_of(column)} is {state}{' (or missing)' if says_missing(condition) else ''}"


def what_the_rules_do(figures: RuleFigures) -> Document:
    """Who is flagged or, with no class of interest, what the largest rules answer."""
    origin, rules, positive = figures.origin, figures.listed, figures.positive
    target = quoted(origin.target.name)
    if not any(rule.conditions for rule in rules):
        return [Paragraph(f"There are no rules: every row gets {figures.model.deciding[0].conclusion}.")]
    if "" in figures.rates:
        rates = figures.rates[""]
        opening = f"In {percent(rates.overall)} of the rows, {target} is {quoted(positive)}."
        places = [place for place, rule in enumerate(rules) if rule.prediction == positive or rule.outcome.formula]
        if not places:
            return [Paragraph(f"{opening} The rules sort the rows by that rate, but flag none of them.")]
        opening += f" The rules flag a row as {quoted(positive)} if:"
    else:
        opening, places = f"The rules give each row its {target}:", list(range(len(rules)))
    largest = sorted(sorted(places, key=lambda place: -rules[place].outcome.covered)[:MOST_POINTS])
    points = [Item(_point(figures, place)) for place in largest]
    if len(places) > len(largest):
        points.append(Item(f"The table below has {counted(len(places) - len(largest), 'smaller rule')} as well."))
    return [Paragraph(opening), *points]


def _point(figures: RuleFigures, place: int) -> str:
    rule, origin = figures.listed[place], figures.origin
    text = ", and ".join(map(in_words, rule.conditions)) or "no other rule fits"
    earlier = [i for i in range(place) if figures.listed[i].prediction != rule.prediction]
    if figures.model.ordered and rule.conditions and earlier:
        numbers = listed([str(i + 1) for i in earlier], word="or")
        text += f", unless {f'rule {numbers}' if len(earlier) < 4 else 'an earlier rule'} fits"
    if "" not in figures.rates:
        text = f"{origin.answer(rule.outcome)} if {text}"
    elif rule.outcome.formula:
        text += ", and the rule's formula says so"
    name = f"Rule {place + 1}" if place < len(figures.model.rules) else "ELSE"
    return f"{name}: {text}." + (f" {rule.reason.rstrip('.')}." if rule.reason else "")


def how_well(origin: Origin, scores: Scores) -> Document:
    """What is caught, at what cost, against which baseline."""
    rows = float(scores.weights.sum())
    if not scores.classes:
        return [
            Item(f"The typical error (the root mean squared error) is {short(scores.result)}."),
            Item(f"The baseline, always answering the mean, has a typical error of {short(scores.baseline)}."),
        ]
    confusion, always = scores.confusion.to_numpy(), quoted(scores.classes[scores.guessed[0]])
    right = (
        f"{percent(scores.result)} of the answers are right ({thousands(np.trace(confusion))} of {thousands(rows)})."
    )
    points = [f"{right} The baseline, always answering {always}, gets {percent(scores.baseline)}."]
    if origin.of_interest in scores.classes:
        points = [*_catches(origin, scores), *(() if origin.costs else points)]
    if origin.costs:
        costs = ClassLoss(len(scores.classes), origin.costs).matrix
        ours, alike = float((confusion * costs).sum()), confusion.sum(axis=1) @ costs
        if origin.of_interest is None or len(alike) != 2:
            against = f"{thousands(alike.min())} for always answering {quoted(scores.classes[alike.argmin()])}"
        else:
            every = scores.classes.index(origin.of_interest)
            against = f"{thousands(alike[1 - every])} for flagging none and {thousands(alike[every])} for flagging all"
        saved = (
            f": {whole_percent(1 - ours / alike.min())} less than the better of the two" if ours < alike.min() else ""
        )
        saved = saved if len(alike) == 2 else saved.removesuffix(" than the better of the two")
        points.append(f"{origin.stakes().strip()} The mistakes cost {thousands(ours)}, against {against}{saved}.")
    return list(map(Item, points))


def flagged_and_caught(origin: Origin, scores: Scores) -> tuple[float, float, float]:
    """The rows that are answered the class of interest, those that are of it, and those that are both."""
    c = scores.classes.index(origin.of_interest)
    flagged, actual = scores.predicted == c, scores.actual == c
    return float(scores.weights @ flagged), float(scores.weights @ actual), float(scores.weights @ (flagged & actual))


def _catches(origin: Origin, scores: Scores) -> list[str]:
    (flagged, actual, caught), rows = flagged_and_caught(origin, scores), float(scores.weights.sum())
    name = quoted(origin.of_interest)
    if not flagged or not actual:
        return [f"Of {thousands(rows)} rows, {thousands(flagged)} are flagged and {thousands(actual)} are {name}."]
    times = fixed(caught / flagged / (actual / rows), 1)
    return [
        f"The rules flag {whole_percent(flagged / rows)} of the rows, and so catch {whole_percent(caught / actual)} of "
        f"those that are {name} ({thousands(caught)} of {thousands(actual)}).",
        f"{percent(caught / flagged)} of the flagged rows are {name}, which is {times} times the "
        f"{percent(actual / rows)} of all rows. The other {thousands(flagged - caught)} are false alarms.",
    ]
