"""Verdicts on a student's whole tree or rules, by the rows that they send each way: any wording of a test will do."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..core.arrays import Array
from ..core.messages import counted, fixed, listed, suggest
from ..learners.classroom import best_of, candidates
from ..models.condition_text import masked, unmasked, unquoted
from ..models.decision_tree import DecisionTree, Node
from ..models.nested_dict import root_of, to_nested, unfold
from ..models.rule_text import PRINTED_GAP, Stated, ungrouped
from ..printing import wording
from ..tables.columns import Column
from ..tables.conditions import Condition, joined, name_of, quoted
from ..tables.table import Table
from ..working.classroom import OneRuleWorking, RulesWorking
from ..working.formulas import HEADINGS
from ..working.grid import Layout, decision
from ..working.history import titles_of
from ..working.node import NodeRecord
from ..working.problem import condition_meant, name_and_key, name_meant, value_meant
from .findings import Finding, figure_in

INDENT = re.compile(r"(?:[\s|│├└─`]|[-+*•]+(?=\s))+")
PRINTED_BRANCH = re.compile(r"[\s│]*[├└]─ ")
ARROW = re.compile(r"\s*(?:→|-+>|=>|:(?=\s|$)|\bthen\b)\s*", re.I)
FIGURES_APART = re.compile(r"\s{2,}\d.*")
FIGURES_IN_BRACKETS = re.compile(r"\s+[(\[]\d[^<>=→]*$")  # As Weka's (3.0), or the books' [2+, 3-].
MOST_LINES, MOST_DEPTH = 5_000, 100
MOST_BY_HAND = 50  # A tree with more nodes was pasted, so it is first compared whole with the learned one.
# What is wrong with a rule, if anything: from its tests, its rows, the rows left for its class, and its class.
Objection: TypeAlias = Callable[[Sequence[Condition], Array, Array, int], str]


class OutlineItem(NamedTuple):
    """A part of an outline: a test (`Outlook = Rainy`), a column's name, a value or a class."""

    line: int
    text: str  # Masked.
    below: list[OutlineItem]


def from_outline(text: Any, names: Sequence[Hashable], target: Hashable) -> Any:
    """The nested dict for a tree that was typed, or pasted from rulestree, Weka or scikit-learn. A dict stays as it is.

    An item is below another if it is indented further, or if `->` or `:` leads on to it.
    """
    if not isinstance(text, str):
        return text
    text = re.sub(r"(?m)^Caution: .*", "", text)
    lines = re.sub(r", ?\r?\n[│ ]+", ", ", text).expandtabs(4).splitlines()  # A printout wraps a long list of values.
    if len(lines) > MOST_LINES:
        raise ValueError(f"A tree as text holds up to {MOST_LINES:,} lines; pass a nested dict")
    top = OutlineItem(0, "", [])
    path = [((-1, 0), top)]  # Each item down to the latest, with its line's indent and its place in that line.
    start = _heading_length(lines, names)
    for number, line in enumerate(lines[start:], start + 1):
        indent, texts = _indent_and_items(line)
        for place, item_text in enumerate(texts):
            while path[-1][0] >= (indent, place):
                path.pop()
            item = OutlineItem(number, item_text, [])
            path[-1][1].below.append(item)
            path.append(((indent, place), item))
        if len(path) > MOST_DEPTH:
            raise ValueError(f"Line {number} of the tree is more than {MOST_DEPTH} steps deep")
    if not top.below:
        raise ValueError("The tree's text is empty")
    tree = _subtree(top.below, names, target)
    return tree if isinstance(tree, dict) else {target: tree}


def _heading_length(lines: list[str], names: Sequence[Hashable]) -> int:
    """How many lines are a printout's heading: those above its first branch, up to the last full stop."""
    first_branch = next((place for place, line in enumerate(lines) if PRINTED_BRANCH.match(line)), 0)
    above = [line.strip() for line in lines[:first_branch]]
    return max((count for count, line in enumerate(above, 1) if line.endswith(".") and line not in names), default=0)


def _indent_and_items(line: str) -> tuple[int, list[str]]:
    """A line's indent, and the masked text of each of its items, without the counts that follow them."""
    printed = PRINTED_BRANCH.match(line)
    margin = printed or INDENT.match(line)
    indent = margin.end() if margin else 0
    words = masked(line[indent:].strip())
    words = re.sub(r"(?<=[<>=])\s+", " ", words)  # scikit-learn pads its signs.
    words, has_figures = FIGURES_APART.subn("", words)
    if not has_figures:
        words = FIGURES_IN_BRACKETS.sub("", words)
    words = re.sub(r"(?i)^(if |class:\s)", "", words)
    items = [item.strip() for item in ARROW.split(words) if item]
    return indent, list(map(ungrouped, items)) if printed else items


def _subtree(items: list[OutlineItem], names: Sequence[Hashable], target: Hashable) -> Any:
    """The dict or the class that these items, which are side by side, stand for."""
    first = items[0]
    test = name_and_key(first.text)
    if len(items) == 1 and not first.below:
        if first.text.startswith(PRINTED_GAP):
            raise ValueError(f"Line {first.line} of the tree leaves a subtree out. Paste all of it")
        return test[1] if test and name_meant(test[0], [target]) == target else unquoted(first.text)
    name = _name_in(first.text, names)
    if test and name not in names:
        name = name_meant(test[0], names)
    elif len(items) == len(first.below) == 1 and name not in names and not first.below[0].below:  # A tree of one leaf.
        return _subtree(first.below, names, target)
    else:  # The branches are below the column's name, or after it.
        items = first.below or items[1:]
    branches = {}
    for item in items:
        if not item.below:
            text = unmasked(item.text)
            raise ValueError(f"Line {item.line} of the tree, {text!r}, leads to no class; write it as 'Rainy -> no'")
        test = name_and_key(item.text)
        is_test = test and name_meant(test[0], names) == name
        key = test[1] if test and is_test else unmasked(item.text).removeprefix("=").strip()
        branches[key] = _subtree(item.below, names, target)
    return {name: branches}


def _name_in(text: str, names: Sequence[Hashable]) -> Any:
    """The column that an item such as `Wind` or `Wind?` names. If there is none, its text."""
    name = name_meant(unquoted(text), names)
    return name if name in names else name_meant(unquoted(text.removesuffix("?").strip()), names)


class Departure(Exception):
    """Why a student's node is not the algorithm's."""

    def __init__(self, why: str, cause: str = "unknown") -> None:
        self.why, self.cause = why, cause


def judge_tree(start: NodeRecord, nested: Any) -> list[Finding]:
    """A finding for each node that departs from the algorithm, in reading order; then one for all the others."""
    flat, options = unfold(root_of(nested)), start.options
    all_right = f"every node is what {options.preset.title} gives."
    # Where the algorithm prunes, a node's own rows do not tell what it becomes: its twin in the learned tree does.
    is_pruned = options.prune or options.max_leaves or options.preset.pruning == "raising"
    if (is_pruned or len(flat) > MOST_BY_HAND) and flat == unfold(root_of(to_nested(start.history.final))):
        return _with_the_rest([], len(flat), all_right)
    stack = [(0, start, start.history.final.nodes[0] if is_pruned else None)]
    findings, remarks, right = [], list[str](), 0
    columns = {column.name: column for column in start.table.features}
    while stack:
        index, record, twin = stack.pop()
        name, branches = flat[index]
        expected = next(iter([test.column.name for test in twin.conditions] if twin else record.winners), None)
        name, below, twins = name_meant(name, [*columns, *start.table.set_aside]) if branches else name, [], {}
        try:
            if branches:
                below = _children(record, columns[name], branches) if name in columns else []
                remarks += _accepted_column(record, name, expected)
                remarks += _accepted_branches(record, below, twin if name == expected else None)
            else:
                remarks += _accepted_leaf(record, name, twin)
            right += 1
        except Departure as departure:
            title, expected = record.title, record.outcome.value if expected is None and not branches else expected
            message = f"Tree: {f'Under {title}' if record.path else 'At the root'}, {departure.why}"
            column = name if branches else None
            findings.append(Finding("tree", column, title, name, expected, "wrong", departure.cause, message, title))
        for test, child in zip(twin.conditions, twin.children) if twin and name == expected else ():
            twins[record.child(test).rows.tobytes()] = start.history.final.nodes[child]
        children = zip((branches or {}).values(), below)
        stack += reversed([(child, one, twins.get(one.rows.tobytes())) for child, one in children if len(one.rows)])
    accepted = f" Accepted: {listed(list(dict.fromkeys(remarks)), 6)}." if remarks else ""
    return _with_the_rest(findings, right, all_right, accepted)


def _children(record: NodeRecord, column: Column, keys: Iterable[Any]) -> list[NodeRecord]:
    """The rows down each of a student's branches."""
    try:
        return [record.child(condition_meant(column, key)) for key in keys]
    except ValueError as error:
        raise Departure(f"a branch of {name_of(column)} cannot be read: {error}") from None


def _accepted_leaf(record: NodeRecord, label: Any, twin: Node | None) -> list[str]:
    """What is let pass in a student's leaf. Like the two functions below, it raises a Departure if that is wrong."""
    schema, outcome, remarks = record.schema, record.outcome, []
    if twin and twin.conditions:
        column = name_of(twin.conditions[0].column)
        raise Departure(f"you stop, but the algorithm splits on {column}, and pruning keeps that.")
    if twin is None and record.tied and not record.options.prune:
        if max(one.figures[record.options.scorer.gain] for one in record.splits.values()) > record.tolerance:
            makeup = wording.makeup(schema, outcome)
            raise Departure(f"you stop, but these rows ({makeup}) can be split. {decision(Layout(record))}")
        remarks.append(f"a leaf at {record.title}, where no column gains anything: some courses stop, and ID3 goes on")
    if schema.regression:
        given = figure_in(label)  # A mean is often written with fewer than two decimals.
        if abs(given.value - float(outcome.value)) > 0.1 ** min(12, len(given.text.partition(".")[2].rstrip("0"))):
            raise Departure(f"your leaf says {label}, but the mean of its rows is {schema.answer(outcome)}.")
    elif value_meant(label, schema.target.values) not in record.best_answers:
        raise Departure(f"your leaf says {quoted(label)}, but {_its_rows(record)}")
    elif value_meant(label, schema.target.values) != outcome.value:
        remarks.append(f"{quoted(label)} under {record.title}, where the classes tie")
    return remarks


def _accepted_column(record: NodeRecord, name: Hashable, expected: Hashable) -> list[str]:
    """What is let pass in a student's choice of column."""
    columns, start = [column.name for column in record.table.features], f"you split on {quoted(name)}"
    if name in record.table.set_aside:
        raise Departure(f"{start}, which only names the rows, and is set aside")
    if name not in columns:
        raise Departure(f"{start}, which is not one of the columns; {suggest(name, columns)}")
    if expected is None:
        why = decision(Layout(record)) if record.stop else "Pruning takes the split here away."
        raise Departure(f"{start}, but the algorithm stops. {why}")
    if name == expected:
        return []
    if {name, expected} <= set(record.winners):
        return [f"{quoted(name)} {_place(record)}, which ties with {quoted(expected)}"]
    score, split = record.steps[-1], record.charged.get(columns.index(name))
    theirs = f" ({HEADINGS[score].lower()} {fixed(split.figures[score], 3)})" if split else ""
    raised = f"Pruning raises a split on {quoted(expected)} to this place."
    why = decision(Layout(record)) if expected in record.winners else raised
    raise Departure(f"{start}{theirs}. {why}", "other_column")


def _accepted_branches(record: NodeRecord, below: list[NodeRecord], twin: Node | None) -> list[str]:
    """What is let pass in the branches of a column that is right. Any that part the rows as ours do are right."""
    filled, first = {one.rows.tobytes() for one in below if len(one.rows)}, below[0].path[-1]
    number = record.table.columns.index(first.column)
    wanted = twin.conditions if twin else record.splits[number].conditions
    right = {record.child(condition).rows.tobytes(): condition for condition in wanted}
    if filled == right.keys():
        return []
    if filled < right.keys():
        lacking = next(record.child(condition) for rows, condition in right.items() if rows not in filled)
        raise Departure(f"there is no branch for {lacking.path[-1]}, which has {counted(lacking.outcome.size, 'row')}.")
    if first.column.name in record.winners and _ties(record, number, [one.path[-1] for one in below]):
        return [f"{first}, which ties with {wanted[0]}"]
    start = f"{name_of(first.column)} is right, but"
    if first.column.ordered:
        raise Departure(f"{start} the best threshold is {wanted[0]}, not {first}.", "other_threshold")
    raise Departure(f"{start} its branches are {'; '.join(map(str, wanted[:12]))}.")


def _place(record: NodeRecord) -> str:
    return f"under {record.title}" if record.path else "at the root"


def _its_rows(record: NodeRecord) -> str:
    """What a node's answer follows from."""
    cheapest = f", so {quoted(record.outcome.value)} costs least" if record.schema.costs else ""
    return f"its rows are {wording.makeup(record.schema, record.outcome)}{cheapest}."


def _ties(record: NodeRecord, column: int, conditions: list[Condition]) -> bool:
    """Whether other branches, as many as the best split's and holding every row once, score the same."""
    cells = record.table.rows()[record.table.columns[column]].take(record.rows)
    holds = np.array([condition.holds(cells) for condition in conditions])
    each_row_once = holds.sum(axis=0).max() <= 1 and (holds.any(axis=0) | cells.missing).all()
    best, gain = record.splits[column], record.options.scorer.gain
    if len(conditions) != len(best.conditions) or not each_row_once:
        return False
    figures = record.split(column, (holds.argmax(axis=0) + 1) * holds.any(axis=0)).figures
    return bool(figures[gain] >= best.figures[gain] - record.tolerance)


def judge_against(model: DecisionTree, nested: Any) -> list[Finding]:
    """A finding for each node where a student's tree differs from a pruned one. It needs no table."""
    flat, titles, findings, pairs = unfold(root_of(nested)), titles_of(model), [], [(0, 0)]
    for index, twin in pairs:
        (name, branches), node, title = flat[index], model.nodes[twin], titles[twin]
        column = node.conditions[0].column if node.conditions else model.schema.target
        ours, theirs = {str(test.key()): child for test, child in zip(node.conditions, node.children)}, {}
        if ours and branches and name_meant(name, [column.name]) == column.name:
            theirs = {str(condition_meant(column, key).key()): child for key, child in branches.items()}
        if ours and ours.keys() == theirs.keys():
            pairs += [(theirs[key], ours[key]) for key in ours]
        elif ours or branches or value_meant(name, column.values) != node.outcome.value:
            tests, expected = "; ".join(map(str, node.conditions[:12])), column.name if ours else node.outcome.value
            has = f"the branches {tests}" if tests else f"a leaf, {model.schema.answer(node.outcome)}"
            message = f"Tree: at {title}, the pruned tree has {has}."
            findings.append(Finding("tree", None, title, name, expected, "wrong", "unknown", message, title))
    return _with_the_rest(findings, len(pairs) - len(findings), "every node is the pruned tree's.")


def _with_the_rest(findings: list[Finding], right: int, all_right: str, remark: str = "") -> list[Finding]:
    """The findings, and one more for all the nodes that are right."""
    if not right:
        return findings
    others = f"{counted(right, 'other node')} {'is' if right == 1 else 'are'} right for the rows there."
    message = f"Tree: {others if findings else all_right}{remark}"
    return [*findings, Finding("tree", None, None, None, None, "right", None, message, marks=right)]


def _judge_rules(start: NodeRecord, rules: Sequence[Stated], objection: Objection) -> Iterator[Finding]:
    """A finding for each rule, and one for any rows that none covers."""
    table, unanswered = start.table, start.rows
    uncovered: dict[int, Array] = {}  # By class: the rows that none of its rules has covered.
    for number, rule in enumerate(rules, start=1):
        label = table.target.codes.get(rule.answer.value, 0) - 1
        rows, left = table.passing(rule.conditions, start.rows), uncovered.get(label, start.rows)
        reached = np.intersect1d(rows, unanswered)
        if not rule.conditions:
            why = _wrong_answer(start, reached, label) if len(reached) else ""
        elif not len(rows):
            why = "it covers no row."
        elif not len(reached):  # It answers only new rows.
            why = _wrong_answer(start, rows, label)
        else:
            why = objection(rule.conditions, rows, left, label)
            if why and len(reached) < len(rows) and not objection(rule.conditions, reached, left, label):
                why = ""  # In a list, a rule may lean on those above it.
        text = f"IF {joined(rule.conditions)} THEN" if rule.conditions else "ELSE"
        verdict, cause, ending = ("wrong", "unknown", f": {why}") if why else ("right", None, ", is right.")
        message = f"Rule {number}, {text} {quoted(rule.answer.value)}{ending}"
        yield Finding("rule", None, number, text, None, verdict, cause, message)
        uncovered[label], unanswered = np.setdiff1d(left, rows), np.setdiff1d(unanswered, rows)
    if len(unanswered):
        rest = _record(start, unanswered).outcome
        message = f"Rules: none covers {counted(rest.size, 'row')} ({wording.makeup(start.schema, rest)})."
        yield Finding("rule", None, None, None, None, "wrong", "unknown", message)


def _record(start: NodeRecord, rows: Array) -> NodeRecord:
    weights = None if start.table.weights is None else start.table.weights[rows]
    return NodeRecord(start.table, start.options, start.schema, rows, weights)


def _wrong_answer(start: NodeRecord, rows: Array, label: int) -> str:
    """What is wrong with this class as the answer for these rows, if anything."""
    record = _record(start, rows)
    return "" if label >= 0 and start.schema.target.values[label] in record.best_answers else _its_rows(record)


def judge_tree_rules(start: NodeRecord, rules: Sequence[Stated]) -> Iterator[Finding]:
    """The findings on rules that should each cover one leaf: of the algorithm's tree, or of one that ties with it."""
    leaf_of = start.history.final.follow(start.table.rows())

    def objection(conditions: Sequence[Condition], rows: Array, left: Array, label: int) -> str:
        if np.array_equal(rows, start.rows[leaf_of[start.rows] == leaf_of[rows[0]]]):
            return _wrong_answer(start, rows, label)
        if start.options.prune:
            return "it is no leaf of the pruned tree."
        return _no_leaf_below(start, rows) or _wrong_answer(start, rows, label)

    return _judge_rules(start, rules, objection)


def _no_leaf_below(record: NodeRecord, rows: Array) -> str:
    """Why these rows are no leaf below a node, whichever of the best splits is taken. Empty if they are one."""
    if not record.tied:
        return "" if len(rows) == len(record.rows) else f"it has more tests than it needs: {record.title} is a leaf."
    children = [record.child(test) for row in record.tied for test in record.splits[row].conditions]
    objections = [_no_leaf_below(child, rows) for child in children if np.isin(rows, child.rows).all()]
    if objections:
        return min(objections, key=len)
    return f"{_place(record)}, {decision(Layout(record))} Your rule keeps to none of its branches."


def judge_classroom_rules(start: NodeRecord, rules: Sequence[Stated], working: RulesWorking) -> Iterator[Finding]:
    """The findings on PRISM's rules, or on 1R's. Of 1R's tied columns, the one that is tested first counts."""
    if not isinstance(working, OneRuleWorking):
        return _judge_rules(start, rules, partial(_not_prisms, start.table))
    best = working.best()
    tested = [condition.column.name for rule in rules for condition in rule.conditions]
    column = next((name for name in [*tested, *best] if name in best), None)
    branches = [branch.condition for branch in working._record.branches.get(column, [])]
    their_rows = {start.table.passing([branch], start.rows).tobytes() for branch in branches}

    def objection(conditions: Sequence[Condition], rows: Array, left: Array, label: int) -> str:
        if any(condition.column.name != column for condition in conditions):
            return f"1R tests one column, and {quoted(column)} has the fewest errors."
        if rows.tobytes() not in their_rows:
            return f"the branches are {'; '.join(map(str, branches[:12]))}."
        return _wrong_answer(start, rows, label)

    return _judge_rules(start, rules, objection)


def _not_prisms(table: Table, conditions: Sequence[Condition], rows: Array, left: Array, label: int) -> str:
    """The objection to a rule that PRISM would not grow from the rows that are left, however it broke its ties."""
    wanted = np.intersect1d(rows, left)
    if not (table.y[wanted] == label).any():
        return "it covers no new row of its class."
    return _not_grown(table, left, wanted, label, set())


def _not_grown(table: Table, rows: Array, wanted: Array, label: int, tried: set[bytes]) -> str:
    """Why PRISM's best tests do not narrow these rows to those wanted. Empty if they do."""
    tests = candidates(table, rows, label)
    if not tests:
        return "" if len(rows) == len(wanted) else "it has more tests than it needs."
    best = best_of(tests)
    why = f"among the {counted(len(rows), 'row')} at that point, the best test is {best[0].condition}."
    for test in best:
        part = table.passing([test.condition], rows)
        if why and part.tobytes() not in tried and np.isin(wanted, part).all():
            tried.add(part.tobytes())
            why = _not_grown(table, part, wanted, label, tried)
    return why
