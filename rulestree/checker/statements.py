"""Lines as sentences, and each sentence as statements: a label, and the steps that follow it between = signs."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

from ..working.formulas import Expression, number, share
from .comparing import may_follow
from .labels import measure_in
from .markup import LIST_MARK, LONGEST_LINE, TextLine, as_a_sentence, outside_brackets, plain
from .parser import CALL, NUMBER, FormulaParser, PastLimit

BASES = (2, math.e, 10)  # What an unmarked log may be.
LONGEST_TITLE = 40
LOST_BAR = "a fraction seems to have lost its bar, as happens in copying from a PDF; type it as 9/14"
FIGURE = re.compile(r"(?<![\w.,])(?:0?\.[0-9]|0,[0-9]|[0-9]+[.,][0-9]{2})[0-9]*(?![.,]?[0-9])")  # Unlike 14, or C4.5.
SENTENCE_END = re.compile(
    r"(?<![.\s])[.!?](?=\s+[^\s=(\[0-9]|\s*$)(?!\s+(?:log|frac))|[;。]"
    r"|\s(?:where|since|because|with)\s(?=\S+\s*=\s*[0-9.(])"  # What follows defines a symbol.
)
CLAUSE_END = re.compile(
    r"[:、]|\b(?:then|THEN)\b|(?<![0-9]),|,(?![0-9])|[=-]-?>(?!=|[0-9]+\b[^.,])"  # But age =>40 is a test.
    r"|(?<=[0-9)])\s+(?:and|so|but|while|whereas|et|und)\s|(?<=\w)\s-\s(?=[^\W\d]{4})(?!frac|sqrt)"
    r"|(?<=[0-9]{2}) ?[<>] ?(?=\w+\()"  # Gain(A) = 0.25 > Gain(B) = 0.15
)
EQUALS = re.compile(r"(?<![<>!])=(?![<>])")
OPERATOR = re.compile(r"[+*Σ∑^]|\bfrac|\blog|\)\s*[-/]|\s[-/]\s|[0-9]/[0-9]")
ONLY_ARITHMETIC = re.compile(r"(?:[-+*/^=.,()\[\]{}_\s0-9x√%]|log|ln|frac|bits?)+")
SCRAMBLED = re.compile(r"(?<![\w.,/^])(?<!log )[0-9]+\s+[0-9]+(?![.,/]?[0-9])")  # 9 14, for 9/14.
FRACTION = re.compile(r"(?:frac\s*\{|(?<![.0-9]))([0-9]+)(?:\}\s*\{|\s*/\s*)([1-9][0-9]*)(?![.0-9])")
REMARK = r"\s+\([0-9]+(?:\)\s*$|\s+[^\W\d]{2})|\s*[-*]+(?:\s*$|\s(?!frac|log)[^\W\d]{2}[^(]*$)"  # (3), (5 rows), * best
FIGURE_AND_REMARK = re.compile(rf"\s*-?(?:{NUMBER.pattern})(?={REMARK})")
ASIDE = re.compile(r"(?<!\S)\(((?:[^\W\d](?:[^()]|\([^()]*\)){0,80}[=: ])?-?[0-9.,]+(?: bits)?)\)(?!\s*[-+*/=^(])")
SECOND_LABEL = re.compile(r"\b(\w+)\([^()]*\)\s*=\s*(?=\1(\([^()0-9]*\))\s*=)")  # H(Sunny) = H(Rain) = 0.97
NUMBER_AS_A_VALUE = re.compile(r"(?<=\w)\s*=\s*(?=[0-9]+\s*(?:=(?!>)|(?::|is\b).*[0-9]))")  # H for A = 1 is 0.918


class WrittenStep(NamedTuple):
    expression: Expression
    line: int | None = None  # Where it ends.


class Statement(NamedTuple):
    """One clause of a sentence. With no steps, it is prose or a heading."""

    words: str  # What stands before the first arithmetic.
    steps: tuple[WrittenStep, ...] = ()
    line: int | None = None  # Where it ends.
    remark: str = ""  # What stands after the last arithmetic.
    weights: tuple[Expression, ...] = ()  # The fractions in a step that is otherwise in symbols.
    unread: str = ""  # A step that has figures in it, and is no arithmetic.
    fault: str = ""  # Why a step cannot be read.
    is_in_prose: bool = False  # No = sign leads to its figure.

    @property
    def figure(self) -> Expression | None:
        """The number that it ends on."""
        return self.steps[-1].expression if self.steps and self.steps[-1].expression.is_figure else None

    @property
    def formula(self) -> Expression | None:
        """The first step, if there is more than the figure."""
        return self.steps[0].expression if len(self.steps) > bool(self.figure) else None

    @property
    def is_a_short_number(self) -> bool:
        """Whether it has only a number such as 14 or 72.5, which may be a value or a threshold."""
        return not self.formula and self.steps[0].expression.kind == "number" and not FIGURE.search(str(self.figure))

    @property
    def broken_step(self) -> tuple[Expression, Expression] | None:
        """The first two steps between which the = sign does not hold, whatever they are about."""
        pairs = pairwise(step.expression for step in self.steps)
        return next((pair for pair in pairs if pair[0].kind != "number" and not may_follow(*pair)), None)

    @property
    def title(self) -> str:
        text = " ".join(self.words.strip(" {,.:=").split()) or str(self.steps[0].expression if self.steps else "Line")
        return text if len(text) <= LONGEST_TITLE else f"{text[: LONGEST_TITLE - 3]}..."

    def as_prose(self) -> Statement:
        """The clause with its number among its words."""
        words = (" " if self.is_in_prose else " = ").join([self.words, *(str(step.expression) for step in self.steps)])
        return Statement(f"{words.strip('= ')}{self.remark} {self.unread}".strip(), line=self.line)


def joined(lines: Iterable[TextLine]) -> Iterator[TextLine]:
    """Plain lines, where a statement that runs over several is one. It keeps their line breaks."""
    whole, last = TextLine(0, ""), 0
    for line in lines:
        text = LIST_MARK.sub("", plain(as_a_sentence(line.text))) if len(line.text) <= LONGEST_LINE else line.text
        if not re.search(r"\w|^[-+=]$|/ .*\\", text):
            continue
        link = _link(whole.text, text) if len(whole.text) + len(text) < LONGEST_LINE else None
        if link is None:
            yield from [whole] if whole.text else []
            whole = TextLine(line.number, re.sub(r"^[-+]\s+(?![(\[]*(?:\.?[0-9]|frac).*l(?:og|n))", "", text))
        else:
            breaks = "\n" * (line.number - last)
            whole = whole._replace(text=f"{whole.text}{link}{breaks} {_without_label(whole.text, text)}")
        last = line.number
    yield from [whole] if whole.text else []


def _link(before: str, line: str) -> str | None:
    """What joins a line to the statement above, if it goes on with that: nothing, or an = sign that was left out."""
    if not before or re.match(r"=(?!>)", line):
        return "" if before else None
    *sides, end = (side.strip() for side in EQUALS.split(before))
    if not sides or re.fullmatch(r"-?(?:[0-9]*[.,][0-9]+|0)[^0-9]*(?<![-+*/(])", end):  # It has its figure.
        return None
    if not end or re.search(r"(?:[+*/(\[]|(?:^|\s)-)$", end) or _without_label(before, line) != line:
        return ""
    if not re.search(r"[0-9]", end) or end.endswith((":", ".")):
        return None
    is_arithmetic = ONLY_ARITHMETIC.fullmatch(EQUALS.split(line)[0])
    if is_arithmetic and re.search(r"[0-9]$|^log", end) and re.match(r"[0-9]+(?![0-9.,/])|log", line):
        return ""  # The pieces of a fraction, copied from a PDF.
    if not OPERATOR.search(end):
        return None
    if re.match(r"[-+*][-\s(\[{]*(?:\.?[0-9]|frac|log)", line) and not re.fullmatch(r"-[0-9.,]+", line):
        return ""
    return " =" if is_arithmetic else None


def _without_label(before: str, line: str) -> str:
    """The line, without a label that it only writes again to go on with the formula above."""
    label = EQUALS.split(outside_brackets(line))[0]
    label = line[: len(label)]
    is_repeated = "=" in line and measure_in(label).role and re.search(rf"{re.escape(label.strip())}\s*=", before)
    return line[len(label) :] if is_repeated else line


def sentences_in(line: TextLine, base: float) -> Iterator[list[Statement]]:
    """The statements of each sentence. An unmarked log has this base, unless a sentence's figures need another."""
    if len(line.text) > LONGEST_LINE:
        fault = f"a line is read up to {LONGEST_LINE:,} characters; break it before an = sign"
        yield [Statement(line.text[:20], line=line.number, fault=fault)]
        return
    text = ASIDE.sub(_opened, line.text)
    line = line._replace(text=NUMBER_AS_A_VALUE.sub(lambda sign: " is " + "\n" * sign[0].count("\n"), text))
    shown = outside_brackets(line.text)
    for start, end in _spans(SENTENCE_END, shown, 0, len(shown)):
        clauses = list(_spans(CLAUSE_END, shown, start, end))
        readers = [ClauseReader(line, shown, one) for one in (base, *BASES)]
        readings = ([one for span in clauses for one in reader.statements(*span)] for reader in readers)
        usual = next(readings)
        yield next((each for each in chain([usual], readings) if not any(one.broken_step for one in each)), usual)


def _opened(aside: re.Match[str]) -> str:
    """An aside without its brackets, if it gives a figure: `Outlook (0.247)` or `Sunny (entropy = 0.971)`."""
    if measure_in(aside[1]).role or measure_in(aside[1].partition("=")[0]).role:
        return f", {aside[1]},"
    is_after_words = re.search(r"[^\W\d]{2}\s*$", aside.string[: aside.start()][-9:])
    return aside[1] if is_after_words and FIGURE.fullmatch(aside[1]) else aside[0]


def statement_in(cell: Any, base: float) -> Statement | None:
    """The statement in a cell or a keyword, if that is more than a figure: a formula, or a figure with a remark."""
    if not isinstance(cell, str) or re.fullmatch(r"[-0-9.,/%e]*", cell):
        return None
    line = TextLine(0, f"= {plain(cell).lstrip('=~ ')}")
    first, *others = (one for sentence in sentences_in(line, base) for one in sentence)
    has_more = any(one.steps for one in others) or (re.match(r"\s*(?!bit)\w", first.remark) and not FIGURE.search(cell))
    return first if first.steps and not has_more else None


def _spans(separator: re.Pattern[str], text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The start and end of each part between separators."""
    for found in separator.finditer(text, start, end):
        yield start, found.start() + (found[0] == "?")
        start = found.end()
    yield start, end


class ClauseReader:
    """Reads the statements in a part of a line. `shown` is the line's text outside its brackets."""

    def __init__(self, line: TextLine, shown: str, base: float) -> None:
        self.first_line, self.text, self.shown, self.base = line.number, line.text, shown, base

    def _line_at(self, place: int) -> int:
        return self.first_line + self.text[:place].rstrip().count("\n")

    def statements(self, start: int, end: int) -> Iterator[Statement]:
        """One statement, unless a figure is followed by the next one's label."""
        statement, words = Statement(""), list[str]()
        for begin, stop in _spans(EQUALS, self.shown, start, end):
            side = self.text[begin:stop]
            if SCRAMBLED.search(side) and ("log" in side or (begin > start and ONLY_ARITHMETIC.fullmatch(side))):
                statement = statement._replace(fault=LOST_BAR)
                continue
            try:
                found = self._step_at(begin, stop) if begin > start else None
                if not found and not statement.steps:
                    found = self._step_in_prose(begin, stop, is_followed=stop < end)
            except PastLimit as limit:
                statement = statement._replace(fault=str(limit))
                continue
            if not found:
                statement = self._with_symbols(statement, side, words)
                continue
            expression, at, after = found
            words += [self.text[begin:at]] if at > begin and not statement.steps else []
            words += [expression.text.partition("(")[0]] if expression.kind == "call" and begin == start else []
            is_in_prose = (at > begin or begin == start) and stop == end and expression.is_figure
            step, rest = WrittenStep(expression, self._line_at(after)), self.text[after:stop]
            statement = statement._replace(steps=(*statement.steps, step), remark=rest, is_in_prose=is_in_prose)
            has_words = re.search(r"[^\W\d_]", re.sub(r"(?i)\b(bits?|nats?|approx\w*)\b", "", rest))
            if (has_words and stop < end) or FIGURE.search(self.shown, after, stop):
                yield statement._replace(words=" = ".join(words), line=step.line, remark="")
                yield from self.statements(after, end)
                return
        line = statement.steps[-1].line if statement.steps else self._line_at(end)
        yield statement._replace(words=" = ".join(words).strip(), line=line)
        for name, subject in SECOND_LABEL.findall(self.text, start, end) if statement.figure else ():
            yield Statement(name + subject, statement.steps[-1:], line)

    def _with_symbols(self, statement: Statement, side: str, words: list[str]) -> Statement:
        """The statement, after a side that is no arithmetic: more of its label, or a step in symbols."""
        has_label = statement.steps or any(measure_in(word).role for word in words)
        if not has_label or not (statement.steps or OPERATOR.search(side) or re.search(r"[()]", side)):
            words.append(side)
        elif "..." not in side and (FIGURE.search(side) or ("log" in side and FRACTION.search(side))):
            return statement._replace(unread=side.strip())
        elif not statement.weights and not re.search(r"log|\^", side):
            return statement._replace(weights=tuple(share(number(a), number(b)) for a, b in FRACTION.findall(side)))
        return statement

    def _step_at(self, start: int, end: int) -> tuple[Expression, int, int] | None:
        """The arithmetic that starts here, with its start and its end. None, if it goes on in symbols."""
        remarked = FIGURE_AND_REMARK.match(self.text, start, end)
        is_remarked = remarked and not measure_in(self.text[remarked.end() : end]).role
        parser = FormulaParser(remarked[0] if remarked and is_remarked else self.text[start:end], self.base)
        try:
            expression = parser.sum()
        except PastLimit:
            raise
        except ValueError:
            return None
        rest = parser.rest
        if expression.is_figure and (expression.decimals > 1 or expression.kind == "minus"):
            goes_on = re.match(r"\s*\.\.|\s*\.?[0-9]|(?!bit)[a-zA-Z]|\s*[^\W\d]\w*\(.*[-+*]", rest)
        elif expression.kind == "number":
            goes_on = re.match(r"\s*\.\.|\s*[0-9]|(?!bit)[a-zA-Z]| ?(?!bit)[^\W\d]\w*[(_]|[^(]*(?:log|[+*^Σ])", rest)
        else:
            goes_on = re.match(r"\s*\.\.|[\s)\]}]*[-+*/0-9Σ]|\s*(?!bit)(?:[a-zA-Z]\b|\w+ ?[(_])|\s*\([^)]*[-+*/]", rest)
        return None if goes_on else (expression, start, start + parser.place)

    def _step_in_prose(self, start: int, end: int, is_followed: bool) -> tuple[Expression, int, int] | None:
        """The first arithmetic that words lead up to: a formula if an = sign follows, and otherwise a figure."""
        for found in re.finditer(rf"(?<![a-zA-Z0-9_.,])(?:[-(\[0-9.√]|log|frac|{CALL})", self.shown[start:end]):
            at = start + found.start()
            before = self.shown[start:at]
            is_in_symbols = OPERATOR.search(before) or re.search(r"[-*/]\s*$|[(\[][^)\]]*$", before)
            if is_in_symbols or (found[0] == "-" and before.rstrip().endswith(")")):
                return None
            step = None if re.search(r"[<>]=?\s*$", before) else self._step_at(at, end)
            if not step:
                continue
            expression, _, after = step
            text, ends_here = self.text[at:after], not re.search(r"\w", self.text[after:end].replace("bits", ""))
            is_linked = re.search(r"(?:\b(?:is|of|\d+ +\d+)|^)\s*$", before) or measure_in(before.split()[-1]).role
            is_a_formula = expression.kind != "number" and not re.fullmatch(r"\([0-9,]+\)|\d+-\d+", text)
            is_a_figure = FIGURE.search(text) or "log" in text or (is_linked and ends_here and expression.is_figure)
            if (is_a_formula and ends_here) if is_followed else is_a_figure:
                return step
        return None
