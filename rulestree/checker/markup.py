"""The text of a solution, in Markdown, LaTeX, HTML or Unicode: as plain lines, and the tables among them."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..printing.document import width

MOST_CHARACTERS, LONGEST_LINE = 200_000, 5_000
EATEN_BACKSLASH = re.compile(r"\frac|\t(?:imes|ext[a-z]*\{|frac)|\approx|[\b](?:egin|oxed)|\right")
LINE_BREAK = re.compile(r"\\\\(?![a-zA-Z]{2})(?:\[\w+\])?|<br ?/?>|\\newline|</tr>")
RULE = re.compile(r"(?=.*[-─=]{2})[#>]?[-+=|:\s─│┼┌┐└┘├┤┬┴]*|\s*(?:\\(?:hline|[a-z]+rule|cline\{[^{}]*\})\s*)+")
DRAWN_ROW = re.compile(r"\s*[|│].*[|│]\s*")
SEPARATORS = {  # Of a table's cells. Bars also stand in H(S|A) and |S|, and & lines up equations.
    "bars": re.compile(r"(?<!\\)[|│](?![^(|]*\))"),
    "latex": re.compile(r"(?<!\\)&(?!\s*(?:=|\\approx)|#?\w+;)"),
    "tabs": re.compile(r"\t"),
    "spaces": re.compile(r"(?<=[^\s:])\s{2,}(?=[^\s=])"),
    "commas": re.compile(r"[,;](?=\S)(?![^(\[]*[)\]])"),
}
WRAPPER = re.compile(
    r"\\(?:text\w{0,2}|math\w+|operatorname|[mf]?box\w*|emph|bm|\w*section\*?|paragraph)\s*\{([^{}]*)\}"
)
SPELLINGS = {  # Each sign in Unicode, and as LaTeX's commands. Any other command only changes the look, and is dropped.
    "-": "− – — ‐ ‑ ﹣ ominus",
    "+": "oplus",
    "*": "× · ∙ ⋅ ∗ ✕ times cdot ast",
    "/": "÷ ⁄ ∕ div over",
    "=": "≈ ≃ ≅ ≒ ≡ approx simeq cong thickapprox equiv doteq",
    "=>": "→ ⇒ ⟹ ⟶ ➔ to rightarrow Rightarrow implies longrightarrow Longrightarrow therefore",
    "<=": "≤ ⩽ le leq leqslant",
    ">=": "≥ ⩾ ge geq geqslant",
    "!=": "≠ ne neq",
    "<": "lt textless",
    ">": "gt textgreater",
    "|": "∣ mid vert lvert rvert textbar",
    "√": "sqrt surd",
    "...": "dots cdots ldots",
    " frac": "frac dfrac tfrac cfrac",
    " mean ": "bar overline mu",
    " and ": "∧ wedge land cap",
    " ": "&",
    "": "\u200b \u2061 \u2062 \ufeff `",
}
COMMANDS = {word: sign for sign, words in SPELLINGS.items() for word in words.split()}
COMMANDS |= {name: f" {name}" for name in ("log", "ln", "lg", "max", "min", "in")}
COMMANDS |= {"sum": "Σ", "Delta": "Δ", "chi": "χ", "sigma": "σ", "theta": "θ"}
SIGNS = str.maketrans({word: sign for word, sign in COMMANDS.items() if len(word) == 1})
PRICE = re.compile(r"(?<=[(=,]) ?(?:\\?\$)+(?= ?[),:]|\s*$(?<=\\\$))")  # A value such as $$, which is no formula's.
# Some Markdown escapes every bracket, as in H\(S\). LaTeX's own \( never follows a name, or opens a mere term.
ESCAPED_BRACKET = re.compile(r"[a-zA-Z0-9}]\\\(|[=0-9})]\s*[-+*]\s*\\\([^=]{0,200}\\\)")
REWRITES = [
    (r"(?<![\w./])0(?:[·'’]| ?\. )(?=[0-9]{2,}(?![.,/]?[0-9]| (?!bit)[a-z]))", "0."),  # 0·94, 0'94; from a PDF, 0 . 94
    (r"\\texttt\{\\char34\}", '"'),
    (r"<sub>([^<]*)</sub>", r"_{\1}"),
    (r"<sup>([^<]*)</sup>", r"^{\1}"),
    (r"\$|\\(?:multi(?:row|column))\{\w+\}\{[^{}]*\}|\\item|\\setlength\{[^{}]*\}\{\w*\}", ""),
    (r"</?(?:[pbiu]|h\d|em|strong|li|[uo]l|div|span|code|pre|font|center|t[a-z]*)(?: [^<>]*)?>", ""),
    (r"([⁰¹²³⁴-⁹]+)", r"^{\1}"),
    (r"([₀-₉]+)", r"_{\1}"),
    (r"^\s*\\\[|\\\]\s*$|\\[()]", ""),
    (r"\\(?:begin|end|label|tag|[hv]space|color)\*?\{[^{}]*\}", ""),
    (r"^\s*\{\\noindent|\\par\}", ""),
    (r"\\[dt]?frac\s*(\d)\s*(\d)", r"\\frac{\1}{\2}"),
    (r"\{([,\[\]*])\}", r"\1"),
    (r"\\[,;:! ]|~(?!=)", " "),
    (r"~=|=~|==+(?!>)", "="),
    (r"\\([^\w\s]|_)", r"\1"),
    (r"(?<=[\d)])\*\*(?=\d)| \*\* ", "^"),
    (r"\*\*|__", ""),
    (r"(?<![\w)\]}])\*([^\W\d][^*]*)(?<!\s)\*(?![\w.])", r"\1"),
    (r"\b(?:np|numpy|math)\.", ""),
]
LIST_MARK = re.compile(r"^\s*(?:(?:[*•▪◦│├└─▶|]+-*|>(?!\s*-?[0-9])|#+|\(?\d{1,2}\)|\d{1,2}\.|\(?[a-z]\))\s+)*")


class TextLine(NamedTuple):
    number: int  # From 1. A break in LaTeX or HTML keeps its line's number.
    text: str


class WrittenTable(NamedTuple):
    """A student's table. One that stands in a text has the line of each row, the headings' first."""

    header: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    lines: Sequence[TextLine] = ()


def plain(text: str) -> str:
    """One line, or one name, without its markup and with ASCII's signs."""
    if ESCAPED_BRACKET.search(text):
        text = re.sub(r"\\([][()])", r"\1", text)
    text = PRICE.sub(lambda price: "¤" * price[0].count("$"), text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    for _ in range(3):  # One may be inside another.
        text = WRAPPER.sub(r"\1", text)
    text = re.sub(r"\\([a-zA-Z]+)(?:\{\})?", lambda command: COMMANDS.get(command[1], " "), text)
    return unicodedata.normalize("NFKC", html.unescape(text)).translate(SIGNS).strip()


def lines_of(text: str) -> list[TextLine]:
    """The lines of a text, with their markup."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"Working is read up to {MOST_CHARACTERS:,} characters, and this has {len(text):,}")
    if EATEN_BACKSLASH.search(text):
        raise ValueError(
            "Python has taken a backslash of this LaTeX for an escape, as in \\frac or \\times. "
            'Write the text as a raw string, r"""...""", or read it from a file'
        )
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"\\shortstack(?:\[.\])?\{(.*?)\}", lambda cell: cell[1].replace("\\\\", " "), text)
    text = re.sub(r"(?s)<tr\b.{0,2000}?</tr>", lambda row: row[0].replace("\n", "") + "\n--" * row[0].count("\n"), text)
    text = re.sub(r"(?m)^\s*?</?t(?:head|body)>$", "--", text)
    text = re.sub(r"<t[dh]\b[^<>]*>|(?=</tr>)", "|", re.sub(r"<tr\b[^<>]*>|</?t(?:head|body)>", "", text))
    text = re.sub(r"\\begin\{(?:tabular|array)\}\{(?:[^{}\n]|\{[^{}\n]*\})*\}", "", text)
    lines = []
    for number, line in enumerate(text.split("\n"), start=1):
        parts = [line] if line.lstrip().startswith("|") and "</tr>" not in line else LINE_BREAK.split(line)
        lines += [TextLine(number, part) for part in parts if part.strip() or len(parts) == 1]
    return [line for line in lines if not RULE.fullmatch(line.text[:LONGEST_LINE])]


def blocks_of(lines: Sequence[TextLine]) -> Iterator[TextLine | WrittenTable]:
    """The lines, where each run whose cells are parted in one way, under a line of headings, is a table."""
    place = 0
    while place < len(lines):
        table = next(filter(None, (_table_at(lines, place, kind) for kind in SEPARATORS)), None)
        yield table or lines[place]
        place += len(table.lines) if table else 1


def as_a_sentence(row: str) -> str:
    """A row that is in no table of figures, with a colon between its cells."""
    if DRAWN_ROW.fullmatch(row):
        return ": ".join(filter(str.strip, _cells(row, "bars"))) or row.strip(" |│")
    is_in_a_tabular = " & " in row and not re.search(r"= *&|& *[-+] ", row)
    return ": ".join(filter(str.strip, _cells(row, "latex") or [row])) if is_in_a_tabular else row


def _table_at(lines: Sequence[TextLine], start: int, kind: str) -> WrittenTable | None:
    header, end, rows = _cells(lines[start].text, kind), start + 1, []
    is_drawn, text = bool(DRAWN_ROW.fullmatch(lines[start].text)), plain(lines[start].text) if header else ""
    is_a_statement = re.search(r"0[.,]\d|\d[.,]\d\d" if is_drawn else r"^[|│]|= *[-(\d.]|\d[.,]\d|frac|log", text)
    if is_a_statement or not re.search(r"\w", text) or (kind in ("spaces", "commas") and max(map(len, header)) > 40):
        return None
    while end < len(lines) and (cells := _cells(lines[end].text, kind) or _lone_cell(lines[end].text, kind)):
        if is_drawn and len(cells) > len(header) + 1:  # The next table starts.
            break
        is_short = kind == "spaces" and len(cells) < len(header)
        rows.append(_lined_up(lines[start].text, lines[end].text) if is_short else cells)
        end += 1
    columns = max(map(len, [header, *rows]))
    header, *rows = ([*map(_cell, row), *[""] * (columns - len(row))] for row in (header, *rows))
    return WrittenTable(header, rows, lines[start:end]) if rows else None


def _cells(line: str, kind: str) -> list[str]:
    """A line's cells, if it has several."""
    if len(line) > LONGEST_LINE:
        return []
    if kind == "bars" and " | " in line:
        line = re.sub(r"\|([SD](?:_\S+?|[a-z0-9])?)\|", r"∣\1∣", line)
    cells = SEPARATORS[kind].split(line.strip(" "))
    if kind == "bars":
        cells = cells[not cells[0] : len(cells) - (not cells[-1].strip())]
    return cells if len(cells) > 1 else []


def _lone_cell(line: str, kind: str) -> list[str]:
    """The one short cell of a row of lined-up columns, if it is not in the first."""
    return [line] if kind == "spaces" and re.fullmatch(r" {4,}[^\s=]+(?: [^\s=]+){0,2}", line) else []


def _lined_up(header: str, line: str) -> list[str]:
    """The cells of a row that has empty ones: each goes under the heading that it is nearest to."""

    def spans(text: str) -> list[tuple[int, int, str]]:
        found = re.finditer(r"\S+(?: \S+)*", text)
        return [(width(text[: cell.start()]), width(text[: cell.end()]), cell[0]) for cell in found]

    headings, cells, place = spans(header), dict[int, str](), -1
    for start, end, cell in spans(line):
        gaps = [max(start - stop, begin - end) for begin, stop, _ in headings]
        place = max(place + 1, gaps.index(min(gaps)))
        cells[place] = cell
    return [cells.get(column, "") for column in range(place + 1)]


def _cell(text: str) -> str:
    """A cell without its markup. One that has none stays as it is, since it may be any value."""
    if re.search(r"\$.*\w.*\$|\\[a-z]|\*\*|`|</?[a-z]|∣", text):
        text = re.sub(r"frac\{([\d.]*)\}\{([\d.]*)\}", r"(\1/\2)", plain(text))
        text = re.sub(r"^\(([\d./]*)\)$", r"\1", text)
    return html.unescape(re.sub(r"\\([^\w\s]|_)", r"\1", text)).strip()


def outside_brackets(text: str) -> str:
    """The text, with _ in place of what is inside each subscript, and each bracket that it also closes."""
    shown, open_at = list(text), []
    for place, character in enumerate(text):
        if character in "([{":
            open_at.append(place)
        elif character in ")]}" and open_at:
            start = open_at.pop()
            if text[start] != "{" or text[start - 1 : start] == "_" or "=" not in text[start:place]:
                shown[start + 1 : place] = "_" * (place - start - 1)
    return "".join(shown)
