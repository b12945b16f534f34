"""Rule lists and scorecards as plain text that people can edit, and that text read back again.

`parse` gives the rules still as words, and a `Scope` says what those words mean in a table's columns.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from ..core.messages import suggest, warn
from ..core.writing import FilePath
from ..tables.columns import Column, TextNotation, Value, in_order
from ..tables.conditions import NUMBER, Condition, Within, joined, name_of, spell_sum, strictly_quoted
from .condition_text import (
    KEYWORD,
    MASK,
    ParsedTest,
    Terms,
    code_and_comment,
    column_like,
    condition_of,
    known_value,
    literal,
    masked,
    parse_tests,
    terms_in,
    unmasked,
    unquoted,
    value_in,
)
from .notations import READ_LINE, read_lines
from .outcomes import Formula, Outcome
from .points import PointsModel, PointsRule
from .rule_list import RuleList

MOST_CHARACTERS = 20_000_000
MOST_RULES = 100_000
MOST_CONDITIONS = 1_000  # In one rule. The terms of a sum count too.
UNKNOWN = 10**9  # How many of a column's values a text leaves out: there is no telling.
IF_MISSING = "; if missing, "  # Between a formula and the answer that stands in for it.

FIGURE = re.compile(r"[<>]?[-+\d.,%–e]+")
NUMBERING = re.compile(r"(rule )?\d+[.):]? ?|[-*•] ", re.I)
OPENING = re.compile(r"(?:else )?if\b ?|(else\b:? ?)", re.I)
ANSWERED = re.compile(r"(^else\b(?! if)|\bthen )[^=]*=+ ?[^= ]", re.I)
PRINTED_HEADER = re.compile(r"#(\s\s|\t).*\bRule\b")
PRINTED_FALLBACK = "where its path stops."  # Ends the sentence that a tree's printout has in place of an ELSE.
PRINTED_GAP = "..."  # A line of its own, where a screen shows only some of the rules.
PRINTED_SUBTREE = "Shown here is the best tree of"  # Starts a sentence, where a screen shows a smaller tree.
GROUPED = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")  # A number, as a printout writes it.
POINTS = re.compile(r"([-+−]?) ?(\d{1,9})(?: ?(?:points?|pts?))?", re.I)
PRINTED_CARD_HEADER = re.compile(r"^Rule\s{2,}Points\b", re.M)
PRINTED_RULE = re.compile(r"^(IF .*?) {2,}([-+]\d+).*\n((?: +\S.*\n)*)", re.M)
PRINTED_CASE = re.compile(r"A case is a row with (.+?) = (.+?): [\d<]")
PRINTED_BAND = re.compile(r"^(-?\d+)(?: or more| to -?\d+)? {2,}.* {2,}(\S.*)$", re.M)


class RuleText(NamedTuple):
    """One rule's text, which may run over several lines."""

    line: int  # The first.
    parts: list[str]  # Masked.
    comments: list[str]
    rows: int  # As a printout counts them.


class ParsedAnswer(NamedTuple):
    """A conclusion such as `Play = no` or `y = 2*a + 1; if missing, 4.5`, still as words."""

    target: str
    constant: str
    sums: list[Terms]  # Those of a formula. A term with no word is a number alone.
    labels: list[str]  # The class of each sum, if they compete.

    @property
    def is_number(self) -> bool:
        """Whether it can hardly be a class."""
        value = literal(self.constant)
        is_fraction = isinstance(value, float) and not value.is_integer()
        return not self.labels and (bool(self.sums) or is_fraction)

    @property
    def names(self) -> list[str]:
        """The words for the formula's columns."""
        return list(dict.fromkeys(word for terms in self.sums for _, word in terms if word))


class ParsedRule(NamedTuple):
    """One rule, still as words. The closing ELSE has no tests."""

    line: int
    tests: tuple[ParsedTest, ...]
    conclusion: str  # All that follows THEN or ELSE, masked: an answer, or a scorecard's points.
    reason: str

    @property
    def answer(self) -> ParsedAnswer:
        target, _, text = (part.strip() for part in self.conclusion.replace("==", "=").partition("="))
        if not target or not text or KEYWORD.search(text) or re.search("[<>=]", text):
            typed = unmasked(self.conclusion)
            raise ValueError(f"Line {self.line}: an answer is written like Play = no, not {typed!r}")
        formula, _, constant = text.rpartition(IF_MISSING)
        if not (contest := re.fullmatch(r"highest of \((.*)\)", formula)):
            return ParsedAnswer(target, constant, [_with_constant(formula)] if formula else [], [])
        labels, _, sums = zip(*(score.partition(": ") for score in contest[1].split("; ")))
        return ParsedAnswer(target, constant, list(map(_with_constant, sums)), list(labels))


def parse(text: str) -> list[ParsedRule]:
    """The rules that someone typed, or pasted from a printout."""
    if not isinstance(text, str):
        raise TypeError(f"Rules must be given as text, not as a {type(text).__name__}")
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"The rules are too long: the limit is {MOST_CHARACTERS:,} characters")
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    is_printout = any(PRINTED_HEADER.match(line.strip()) for line in lines)
    statements = _statements(lines, is_printout)
    if not statements:
        raise ValueError("The text has no rules. Write them like: IF Outlook = Sunny THEN Play = no")
    if len(statements) > MOST_RULES:
        raise ValueError(f"There are too many rules: the limit is {MOST_RULES:,}")
    rules: list[ParsedRule] = []
    rows_with: Counter[str] = Counter()
    for line, parts, comments, rows in statements:
        with at_line(line):
            if rules and not rules[-1].tests:
                raise ValueError(f"nothing can follow the ELSE of line {rules[-1].line}, which takes every row left")
            tests, conclusion = _tests_and_conclusion(" ".join(parts))
        if is_printout:
            conclusion = re.sub(r"(?<== )\S+$", lambda answer: ungrouped(answer[0]), conclusion)
        rules.append(ParsedRule(line, tests, conclusion, " ".join(filter(None, comments))))
        rows_with[conclusion] += rows
    if is_printout and tests and PRINTED_FALLBACK in " ".join(text.split()):  # A tree's rules, which have no ELSE.
        rules.append(ParsedRule(line, (), max(rows_with, key=rows_with.__getitem__), ""))
    return rules


@contextmanager
def at_line(line: int) -> Iterator[None]:
    """Put the line's number before any error."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Line {line}: {error}") from None


def ungrouped(word: str) -> str:
    """A printout's number without its separators. Any other word as it is."""
    return word.replace(",", "") if GROUPED.fullmatch(word) else word


def _statements(lines: list[str], is_printout: bool) -> list[RuleText]:
    """The lines, gathered into rules. The sentences around a printout's table are passed over."""
    statements: list[RuleText] = []
    open_to_more = False
    for number, line in enumerate(lines, 1):
        if is_printout and (line.strip() == PRINTED_GAP or line.startswith(PRINTED_SUBTREE)):
            raise ValueError(f"Line {number}: this printout leaves rules out. Paste all of it, or use to_source()")
        code, comment = code_and_comment(line)
        code = masked(code)
        if not code.strip():
            open_to_more = open_to_more and bool(comment)
            continue
        if READ_LINE.fullmatch(" ".join(code.split())):
            continue
        bare, rows = _without_figures(code)
        is_sentence = is_printout and bare.startswith("If ")  # A printout's rules are in capitals.
        if OPENING.match(bare) and not is_sentence:
            statements.append(RuleText(number, [bare], [comment], rows))
            open_to_more = True
        elif open_to_more and not ANSWERED.search(" ".join(statements[-1].parts[-2:])):
            statements[-1].parts.append(" ".join(code.split()))
            statements[-1].comments.append(comment)
        elif is_printout:
            open_to_more = False
        else:
            raise ValueError(f"Line {number}: a rule starts with IF or ELSE, and a comment with #, not {line[:40]!r}")
    return statements


def _without_figures(code: str) -> tuple[str, int]:
    """A rule without its number or a printout's columns of figures; and the first of those, which is its rows, or 1."""
    cells = re.split(r"\s{2,}|\t", code.strip())
    wordy = [place for place, cell in enumerate(cells) if not FIGURE.fullmatch(cell)] or [0]
    start, end = wordy[0], wordy[-1] + 1
    if len(cells) - end < 2:  # One number alone is part of the rule.
        end = len(cells)
    text = " ".join(" ".join(cells[start:end]).split())
    numbering = NUMBERING.match(text)
    rows = re.match(r"\d{1,18}", cells[end].replace(",", "")) if end < len(cells) else None
    return text[numbering.end() :] if numbering else text, int(rows[0]) if rows else 1


def _tests_and_conclusion(text: str) -> tuple[tuple[ParsedTest, ...], str]:
    opening = OPENING.match(text)
    assert opening
    rest, is_else = text[opening.end() :], bool(opening[1])
    if len(re.findall(r"(?i) (and|or(?! missing)|[-+]) ", rest)) >= MOST_CONDITIONS:
        raise ValueError(f"a rule can have at most {MOST_CONDITIONS:,} conditions")
    if is_else:
        return (), rest
    halves = rest.split(" THEN ") if " THEN " in rest else re.split("(?i) then ", rest)
    if len(halves) != 2:
        raise ValueError("a rule needs one THEN, as in: IF Outlook = Sunny THEN Play = no")
    return parse_tests(halves[0]), halves[1]


def is_source_file(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(".rules")


def to_source(model: RuleList) -> str:
    """A line for each rule. A tree's fallbacks come beneath its own rules, so the first that fits is the answer."""
    target = model.schema.target
    name = strictly_quoted(target.name)
    lines = [
        source_line(rule.conditions, f"{name} = {_answer_text(target, rule.outcome)}", rule.reason)
        for rule in model.deciding
    ]
    return read_lines(model) + "".join(lines)


def source_line(conditions: tuple[Condition, ...], conclusion: str, reason: str) -> str:
    """One rule's line. It leaves nothing about missing values to a footnote, as a printout may."""
    explicit = [condition._replace(as_heaviest=False) for condition in conditions]
    opening = f"IF {joined(explicit, strictly_quoted)} THEN" if conditions else "ELSE"
    comment = f"  # {reason}" if reason else ""
    return f"{opening} {conclusion}{comment}\n"


def _answer_text(target: Column, outcome: Outcome) -> str:
    constant, formula = strictly_quoted(outcome.value), outcome.formula
    if not formula:
        return constant
    names = [strictly_quoted(column.name) for column in formula.columns]
    sums = [spell_sum(zip(weights, [*names, ""])) for weights in formula.weights]
    labels = [strictly_quoted(target.values[number]) for number in formula.classes]
    scores = [f"{label}: {score}" for label, score in zip(labels, ["0", *sums])]
    return (f"highest of ({'; '.join(scores)})" if scores else sums[0]) + IF_MISSING + constant


def _with_constant(text: str) -> Terms:
    """The terms of a sum that may end in a number."""
    *terms, (weight, last) = terms_in(text)
    return [*terms, (weight * float(last), "") if NUMBER.fullmatch(last) else (weight, last)]


class Stated(NamedTuple):
    """A rule as its text states it. The closing ELSE has no conditions."""

    conditions: tuple[Condition, ...]
    answer: Outcome  # With a value, perhaps a formula, and no rows.
    reason: str


def read_rules(text: str, columns: Iterable[Column], target: Column) -> list[Stated]:
    """The rules of a text, on these columns. They end in an ELSE only if the text does."""
    return bind_rules(parse(text), columns, target)


def bind_rules(rules: list[ParsedRule], columns: Iterable[Column], target: Column) -> list[Stated]:
    """Parsed rules, on these columns."""
    scope = Scope(columns, target)
    return [Stated(tests, scope.outcome(rule), rule.reason) for rule, tests in zip(rules, scope.conditions(rules))]


def named(word: str, spelled: Mapping[str, Hashable]) -> Hashable:
    """The column's name that a word stands for. `spelled` has each name under its text."""
    for text in spellings(word):
        if text in spelled:
            return spelled[text]
    raise ValueError(f"there is no column {unquoted(word)!r}; {suggest(unquoted(word), spelled.values())}")


def spellings(word: str) -> tuple[str, str]:
    """How the name that a word stands for may print: `true` may be the name True."""
    return unquoted(word), str(literal(word))


def summed_names(test: ParsedTest) -> list[str]:
    """The words for the columns that a test such as `a - 2*b <= 3` adds up. Other tests have none."""
    terms = terms_in(test.name)
    return [word for _, word in terms] if test.bounds and terms != [(1, test.name)] else []


def implied_columns(rules: list[ParsedRule], summed: Iterable[str]) -> list[Column]:
    """The columns, as far as the rules tell of them with no table. `summed` has the words for their formulas' too."""
    ordered = {name: Column(name, "number", unit=None) for name in map(literal, summed)}
    values: dict[Value, set[Value]] = {}
    for test in (test for rule in rules for test in rule.tests):
        if summed_names(test):
            ordered |= {name: Column(name, "number", unit=None) for name in map(literal, summed_names(test))}
            continue
        name = literal(test.name)
        values.setdefault(name, set()).update(map(literal, test.values))
        if test.bounds:
            ordered.setdefault(name, column_like(name, unquoted(test.bounds[0][1])))
    categories = {  # The rules may have been learned from untidy text, and nothing here tells.
        name: Column(name, "category", in_order(found), withheld=UNKNOWN, text=TextNotation())
        for name, found in values.items()
    }
    return list((categories | ordered).values())


class Scope:
    """The columns that rules may name. A name or value that they lack is an error."""

    def __init__(self, columns: Iterable[Column], target: Column) -> None:
        self.target = target
        self.columns = {column.name: column for column in columns}
        self.spelled = {str(name): name for name in [*self.columns, target.name]}

    def conditions(self, rules: list[ParsedRule]) -> Iterator[tuple[Condition, ...]]:
        """Each rule's conditions. All values are checked first, since one in double quotes adds to its column."""
        for rule in rules:
            with at_line(rule.line):
                for test in rule.tests:
                    self._admit_values(test, rule.line)
        for rule in rules:
            with at_line(rule.line):
                yield tuple(condition_of(test, self._tested(test)) for test in rule.tests)

    def outcome(self, rule: ParsedRule) -> Outcome:
        """The rule's answer, with its formula if it has one."""
        target, answer = self.target, rule.answer
        with at_line(rule.line):
            if str(target.name) not in spellings(answer.target):
                raise ValueError(f"the rules answer {target.name!r}, but this one answers {unquoted(answer.target)!r}")
            return Outcome(known_value(answer.constant, target), formula=self._formula(answer) if answer.sums else None)

    def _formula(self, answer: ParsedAnswer) -> Formula:
        if bool(answer.labels) == self.target.ordered or (answer.labels and answer.sums[0] != [(0, "")]):
            raise ValueError("a formula is a sum, for numbers; or for classes, like: highest of (a: 0; b: 2*x - 1)")
        weights = tuple(
            tuple(sum(weight for weight, word in terms if word == name) for name in [*answer.names, ""])
            for terms in (answer.sums[1:] if answer.labels else answer.sums)
        )
        classes = tuple(self.target.codes[known_value(label, self.target)] - 1 for label in answer.labels)
        return Formula(tuple(map(self._numbers, answer.names)), weights, classes)

    def _column(self, word: str) -> Column:
        name = named(word, self.spelled)
        if name not in self.columns:
            raise ValueError(f"{self.target.name!r} is what the rules answer, so they cannot test it")
        return self.columns[name]

    def _numbers(self, word: str) -> Column:
        column = self._column(word)
        if column.kind != "number":
            raise ValueError(f"column {column.name!r} does not hold numbers, so it cannot be part of a sum")
        return column

    def _tested(self, test: ParsedTest) -> Column:
        """A column of the table or, failing that, a weighted sum of some."""
        if unquoted(test.name) in self.spelled or not summed_names(test):
            return self._column(test.name)
        terms = tuple((weight, self._numbers(word)) for weight, word in terms_in(test.name))
        return Column(spell_sum((weight, name_of(column)) for weight, column in terms), "number", terms=terms)

    def _admit_values(self, test: ParsedTest, line: int) -> None:
        """Refuse a category that no row has, unless it is in double quotes."""
        for word in test.values:
            column = self._column(test.name)
            value = value_in(word, column)
            if column.ordered or value is None or value in column.codes:
                continue
            text = unquoted(word)
            suggestion = suggest(text, column.values)
            if not (MASK.fullmatch(word) and unmasked(word).startswith('"')):
                stop = "" if suggestion.endswith("?") else "."
                advice = f"{suggestion}{stop} If it is right, put it in double quotes"
                raise ValueError(f"column {column.name!r} has no value {text!r}; {advice}")
            warn(f"Line {line}: no row has {text!r} in column {column.name!r}; {suggestion}")
            self.columns[column.name] = replace(column, values=(*column.values, text))


class ParsedCard(NamedTuple):
    """A scorecard, still as words: `IF tenure <= 2 THEN +9` for each rule, and then the totals that are flagged."""

    rules: list[ParsedRule]
    answers: list[ParsedRule]  # The line about the total, and the ELSE; or none.

    @property
    def cutoff(self) -> float:
        """The totals above this get the first of the answers."""
        (test,) = self.answers[0].tests
        with at_line(self.answers[0].line):
            condition = condition_of(test, Column("points", "number"))
            if not isinstance(condition, Within) or condition.low is None or condition.high is not None:
                raise ValueError("the totals that are flagged are written like: IF points >= 15 THEN churn = Yes")
        return condition.low


def points_source(model: PointsModel) -> str:
    """A line for each rule, and two that say which totals get which answer."""
    schema, name = model.schema, strictly_quoted(model.schema.target.name)
    lines = [source_line(rule.conditions, f"{rule.points:+}", rule.reason) for rule in model.rules]
    flagged = [total for total, outcome in zip(model.totals, model.by_total) if outcome.value == schema.of_interest]
    other = next(label for label in schema.target.values if label != schema.of_interest)
    if not model.rules:
        return f"ELSE {name} = {strictly_quoted(model.by_total[0].value)}\n"
    lowest = min(flagged, default=model.totals.stop)
    lines.append(f"IF points >= {lowest} THEN {name} = {strictly_quoted(schema.of_interest)}\n")
    return "".join([read_lines(model), *lines, f"ELSE {name} = {strictly_quoted(other)}\n"])


def is_scorecard(text: str) -> bool:
    """Whether a text of rules gives points."""
    return bool(PRINTED_CARD_HEADER.search(text) or POINTS.fullmatch(parse(text)[0].conclusion.strip()))


def parse_card(text: str) -> ParsedCard:
    """The lines of a scorecard that someone typed, or pasted from a printout."""
    written = parse(_as_typed(text) if isinstance(text, str) and PRINTED_CARD_HEADER.search(text) else text)
    count = next((place for place, rule in enumerate(written) if "=" in rule.conclusion), len(written))
    rules, answers = written[:count], written[count:]
    for rule in rules:
        if not rule.tests or not POINTS.fullmatch(rule.conclusion.strip()):
            raise ValueError(
                f"Line {rule.line}: a rule gives whole points, like IF age > 65 THEN +2; not "
                f"{unmasked(rule.conclusion)!r}. If your points have fractions, multiply them all"
            )
    tests = [[unquoted(test.name).lower() for test in rule.tests] for rule in answers]
    if tests not in ([], [[]], [["points"], []], [["total"], []]):
        raise ValueError(
            f"Line {answers[0].line}: after its points, a scorecard can have only two lines like "
            "IF points >= 15 THEN churn = Yes, and ELSE churn = No"
        )
    return ParsedCard(rules, answers)


def _as_typed(printout: str) -> str:
    """A printout's rules and answers, as `points_source` writes them."""
    text = printout.replace("\r\n", "\n") + "\n"
    lines = [f"{first} {' '.join(rest.split())} THEN {points}" for first, points, rest in PRINTED_RULE.findall(text)]
    case, bands = PRINTED_CASE.search(text), PRINTED_BAND.findall(text)
    if case and len({answer for _, answer in bands}) == 2:
        lowest = min(int(total) for total, answer in bands if answer == bands[0][1])
        lines += [f"IF points >= {lowest} THEN {case[1]} = {bands[0][1]}", f"ELSE {case[1]} = {bands[-1][1]}"]
    elif case and bands:
        lines.append(f"ELSE {case[1]} = {bands[0][1]}")
    return "\n".join(lines)


def bind_points(rules: list[ParsedRule], columns: Iterable[Column], target: Column) -> list[PointsRule]:
    """Parsed rules, on these columns."""
    bound = []
    for rule, conditions in zip(rules, Scope(columns, target).conditions(rules)):
        sign, digits = POINTS.findall(rule.conclusion)[0]
        bound.append(PointsRule(conditions, int(digits) * (1 if sign in "+" else -1), rule.reason))
    return bound
