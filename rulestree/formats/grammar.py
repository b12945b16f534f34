"""From the text of a rule list to its parts, still as words. `source` says what the words mean in a table.

Nothing here is evaluated: the text is only matched against patterns.
"""

from __future__ import annotations

import json
import re
from typing import NamedTuple

MOST_CHARACTERS = 20_000_000
MOST_RULES = 100_000
MOST_CONDITIONS = 1_000  # In one rule. The terms of a sum count too.
LONGEST_RUN = 8  # The most pieces that the word "and" may cut one name and its value into.

SIGNS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
QUOTED_OR_COMMENT = re.compile(
    r"""(?<![^\s({\[,=<>≤≥≠*-]) (?: ("(?:[^"\\]|\\.)*") | ['‘“]([^'‘’“”]*)['’”](?!\w) ) | (?<!\S) \# (.*)""", re.X
)
HIDDEN = re.compile(r"""(["'])([0-9a-f]*)\1""")
FIGURE = re.compile(r"[<>]?[-+\d.,%–e]+")
NUMBERING = re.compile(r"(rule )?\d+[.):]? ?|[-*•] ", re.I)
OPENING = re.compile(r"(?:else )?if\b ?|(else\b:? ?)", re.I)
ANSWERED = re.compile(r"(^else\b(?! if)|\bthen )[^=]*=+ ?[^= ]", re.I)
KEYWORD = re.compile(r"\s(IF|AND|OR|THEN|ELSE)\s")  # In capitals, never part of a bare name or value.
PRINTED_HEADER = re.compile(r"#(\s\s|\t).*\bRule\b")
PRINTED_ELSE = "If no rule fits (a new or missing value):"


class Test(NamedTuple):
    name: str
    bounds: tuple[tuple[str, str], ...] = ()  # Such as (">", "3").
    values: tuple[str, ...] = ()
    negated: bool = False
    missing: bool = False


class Written(NamedTuple):
    """One rule. The closing ELSE has no tests."""

    line: int
    tests: tuple[Test, ...]
    target: str
    answer: str
    reason: str


def unquoted(word: str) -> str:
    """What a word says. Quoted text travels as hexadecimal digits, so that no pattern can match inside it."""
    return HIDDEN.sub(lambda hidden: bytes.fromhex(hidden[2]).decode(errors="surrogatepass"), word)


def parse(text: str) -> list[Written]:
    if not isinstance(text, str):
        raise TypeError(f"Rules must be given as text, not as a {type(text).__name__}")
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"The rules are too long: the limit is {MOST_CHARACTERS:,} characters")
    statements = _statements(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")))
    if len(statements) > MOST_RULES:
        raise ValueError(f"There are too many rules: the limit is {MOST_RULES:,}")
    rules: list[Written] = []
    for line, parts, comments in statements:
        try:
            if rules and not rules[-1].tests:
                raise ValueError(f"nothing can follow the ELSE of line {rules[-1].line}, which takes every row left")
            rules.append(Written(line, *_rule(" ".join(parts)), " ".join(filter(None, comments))))
        except ValueError as error:
            raise ValueError(f"Line {line}: {error}") from None
    if not rules:
        raise ValueError("The text has no rules. Write them like: IF Outlook = Sunny THEN Play = no")
    return rules


def _statements(lines: list[str]) -> list[tuple[int, list[str], list[str]]]:
    """Each rule's first line number, the lines that it runs over, and their comments."""
    header = next((number for number, line in enumerate(lines, 1) if PRINTED_HEADER.match(line.strip())), 0)
    statements: list[tuple[int, list[str], list[str]]] = []
    open_to_more = False
    for number, line in enumerate(lines, 1):
        if header:
            line = line.replace(PRINTED_ELSE, "ELSE")
        code, comment = _without_comment(line)
        if not code.strip():
            open_to_more = open_to_more and bool(comment)
            continue
        bare = _without_figures(code)
        # In a printout, every rule is in capitals, and the sentences around the table are not.
        if OPENING.match(bare) and (not header or not bare.startswith("If ")):
            statements.append((number, [bare], [comment]))
            open_to_more = True
        elif open_to_more and not ANSWERED.search(" ".join(statements[-1][1][-2:])):
            statements[-1][1].append(" ".join(code.split()))
            statements[-1][2].append(comment)
        elif header:
            open_to_more = False
        else:
            raise ValueError(f"Line {number}: a rule starts with IF or ELSE, and a comment with #, not {line[:40]!r}")
    return statements


def _without_comment(line: str) -> tuple[str, str]:
    """The line with its quoted text hidden, and its comment."""
    comments = []

    def hidden(found: re.Match[str]) -> str:
        if found[3] is not None:
            comments.append(found[3].strip())
            return ""
        mark, text = ('"', _string(found[1])) if found[1] else ("'", found[2])
        return mark + text.encode(errors="surrogatepass").hex() + mark

    return QUOTED_OR_COMMENT.sub(hidden, line), "".join(comments)


def _string(quoted: str) -> str:
    try:
        return str(json.loads(quoted, strict=False))
    except ValueError:  # A backslash that escapes nothing is a backslash.
        return quoted[1:-1]


def _without_figures(code: str) -> str:
    """Without a rule's number, or the columns of figures that a printout has on either side of it."""
    cells = re.split(r"\s{2,}|\t", code.strip())
    words = [place for place, cell in enumerate(cells) if not FIGURE.fullmatch(cell)] or [0]
    end = words[-1] + 1 if len(cells) - words[-1] > 2 else len(cells)  # One number alone is part of the rule.
    text = " ".join(" ".join(cells[words[0] : end]).split())
    numbering = NUMBERING.match(text)
    return text[numbering.end() :] if numbering else text


def _rule(text: str) -> tuple[tuple[Test, ...], str, str]:
    opening = OPENING.match(text)
    assert opening
    premise, conclusion = "TRUE", text[opening.end() :]
    if not opening[1]:
        halves = conclusion.split(" THEN ") if " THEN " in conclusion else re.split("(?i) then ", conclusion)
        if len(halves) != 2:
            raise ValueError("a rule needs one THEN, as in: IF Outlook = Sunny THEN Play = no")
        premise, conclusion = halves
    target, _, answer = (part.strip() for part in conclusion.replace("==", "=").partition("="))
    if not target or not answer or KEYWORD.search(answer) or re.search("[<>=]", answer):
        raise ValueError(f"an answer is written like Play = no, not {unquoted(conclusion)!r}")
    if len(re.findall(r"(?i) (and|or(?! missing)|[-+]) ", text)) >= MOST_CONDITIONS:
        raise ValueError(f"a rule can have at most {MOST_CONDITIONS:,} conditions")
    if re.fullmatch(r"\(([^()]|\([^()]*\))*\)", premise):  # Brackets around the whole of it.
        premise = premise[1:-1].strip()
    parts = [] if premise.upper() == "TRUE" else re.split(" AND (?!(?i:known)(?:$|[ )]))", premise)
    return tuple(test for part in parts for test in _tests(part)), target, answer


def _tests(text: str) -> list[Test]:
    """A small "and" joins two tests where it can, and is otherwise part of a name or value: `genre = rock and roll`."""
    pieces = re.split("(?i)( and )(?!known(?:$|[ )]))", text)  # The pieces are at even places.
    readings: dict[int, list[Test]] = {len(pieces) + 1: []}  # How the text reads from each piece to its end.
    for start in reversed(range(0, len(pieces), 2)):
        ends = [end for end in range(start + 2, start + 2 * LONGEST_RUN + 1, 2) if end in readings]
        ways = [[test, *readings[end]] for end in ends if (test := _test("".join(pieces[start : end - 1])))]
        if ways:  # An "and" is likelier in a value than in a name.
            readings[start] = min(ways, key=lambda tests: sum(" and " in test.name.lower() for test in tests))
    if 0 in readings:
        return readings[0]
    if re.search("(?i) or (?!missing)", text):
        raise ValueError("a rule has no OR: write two rules, or list values like Outlook in {Sunny, Rainy}")
    raise ValueError(
        f"cannot read {unquoted(text)[:80]!r}. A condition is like x > 3, 1 < x <= 5, x = a, x != a, x in {{a, b}} "
        "or x is missing"
    )


def _test(text: str) -> Test | None:
    text = text.strip()
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    ending = re.search("(?i) (or missing|and known)$", text)
    said = ending[1].lower() if ending else ""
    test = _comparison(text[: ending.start()] if ending else text)
    if test is None or not all([test.name, *test.values, *(bound for _, bound in test.bounds)]):
        return None
    if any(map(KEYWORD.search, [test.name, *test.values])) or re.match(r"NOT |\([^)]*$", test.name):
        return None
    passes_unless_told = test.negated and bool(test.values)  # A missing value is not red, so it passes `!= red`.
    return test._replace(missing=said == "or missing" if said else test.missing or passes_unless_told)


def _comparison(text: str) -> Test | None:
    parts = [SIGNS.get(part, part.strip()) for part in re.split("(<=|>=|==|!=|<>|[<>=≤≥≠])", text)]
    if len(parts) == 5 and parts[1][0] == parts[3][0] and parts[1][0] in "<>":
        return Test(parts[2], ((parts[1].translate(str.maketrans("<>", "><")), parts[0]), (parts[3], parts[4])))
    if len(parts) == 3:
        name, sign, value = parts
        if re.search(r"(?i) (or|and) .* (is (not )?(missing|known|null)$|in ?[(\[])|[{}]", value):  # A second test.
            return None
        return Test(name, ((sign, value),)) if sign[0] in "<>" else Test(name, (), (value,), negated=sign == "!=")
    if len(parts) > 1:
        return None
    if state := re.search("(?i) is (?:(missing|null)|known|not missing|not null)$", text):
        return Test(text[: state.start()], negated=not state[1], missing=bool(state[1]))
    group = re.search(r"(?i) (not )?in ?{", text) or re.search(r"(?i) (not )?in ?[(\[]", text)
    if group and text[-1] in "})]":
        members = tuple(member.strip() for member in text[group.end() : -1].split(","))
        return Test(text[: group.start()], (), members, negated=bool(group[1]))
    return None
