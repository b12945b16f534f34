"""What a label or a heading says: which measure it names, and which columns, branches and classes.

Written lines, the headings above them, and the headings and cells of tables are all read here.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import Any, NamedTuple

from ..core.measures import GAINS, IMPURITIES, SPLIT_MEASURES, WEIGHTED
from ..tables.columns import loosely
from ..tables.conditions import quoted
from ..working.grid import NO_SPLIT
from ..working.problem import Problem, truth, value_meant
from .markup import outside_brackets, plain
from .parser import CALL


class Measure(NamedTuple):
    role: str | None = None  # One of ROLES.
    impurity: str | None = None  # A key of IMPURITIES, if the words say which.

    @property
    def is_main(self) -> bool:
        """Whether it is an impurity or a figure of a split, and not one on the way to those."""
        return self.role not in (None, *SIDE_ROLES)


# Of several words, the one with the later role counts. The first few are about figures on the way to an impurity.
SIDE_ROLES = ("threshold", "rows", "share", "weight", "mean", "modifier")
SPLIT_ROLES = ("weighted", "gain", "split_info", "gain_ratio", "chi_square")
ROLES = (*SIDE_ROLES, "impurity", "weighted", "term", *SPLIT_ROLES[1:], "unknown")
SPELLINGS = {  # Of each role and impurity, beside those in `core.measures`: in lower case, without spaces or accents.
    "threshold": "threshold cut cutpoint cutoff splitpoint splitposition splitvalue splitat midpoint θ umbral seuil",
    "rows": "n count total size rows samples instances sv dj",
    "share": "p pi ni pk nk pr prob probability",
    "weight": "w weight fraction proportion",
    "mean": "mean average avg μ prediction leaf",
    "modifier": "weighted expected conditional after children ponderada ponderee gewichtete bedingte 加权 条件",
    "impurity": "i impurity impureza impurete",
    "impurity entropy": "ent entr entropi entropia entropie entropies энтропия 熵 エントロピー 엔트로피",
    "impurity gini": "g 基尼 джини",
    "impurity sd": "σ stddev 标准差",
    "impurity variance": "σ2 varianza varianz 方差",
    "weighted": "remainder rem",
    "term": "contribution weightedterm",
    "gain": "gain gains ig reduction reduces decrease drop δ delta ganancia ganho guadagno kazanc kazanci gewinn "
    "informationsgewinn informationgain infogain zysk прирост выигрыш 增益 利得",
    "split_info": "si splitinf intrinsicinfo 固有值 分裂信息",
    "gain_ratio": "gainrate ratios rasio razao razon tasa taux rapport 增益率 增益比",
    "unknown": "netgain fitgain charge known cv",
}
MEASURES = {}
for key, one in SPLIT_MEASURES.items():
    role = "weighted" if key in WEIGHTED else "gain" if key in GAINS else key
    for word in (one.name.heading, key, *one.name.spellings.split()):
        MEASURES[re.sub(r"[\W_]", "", word.lower())] = Measure(role, one.impurity.own.key)
for key, impurity in IMPURITIES.items():
    MEASURES |= dict.fromkeys([key, *impurity.own.spellings.split()], Measure("impurity", key))
MEASURES |= {word: Measure(*measure.split()) for measure, words in SPELLINGS.items() for word in words.split()}

IDEOGRAPHS = "\u2e80-\ud7ff"  # Each is a word, since no spaces part them.
WORD = re.compile(rf"[<>]=?|!=|Δ|¤+|(?<![\w.])-?[0-9]+(?:\.[0-9]+)?|[0-9]+|[{IDEOGRAPHS}]|[^\W\d_{IDEOGRAPHS}]+[0-9]*")
UNACCENTED = {code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x250)}
LONGEST_NAME, MOST_VALUES = 8, 200  # In words; and of one column.
WHOLE_TABLE = set(WORD.findall("root whole entire allrows initial original overall raiz racine wurzel akar"))
NODE_WORDS = "all total parent node before dataset data system target class s d t x y s0"
WHOLE_NODE = WHOLE_TABLE | set(NODE_WORDS.split())
LINKS = {"is", "are", "in", "of", "not", "equals", "equal", "to", "be"}  # Between a column and its value.
PLAIN_WORDS = """a an and as at by for from given has have hence if it its now on or our so the then therefore this
thus we when where which with about approximately attribute branch child feature index set split splitting step
subset value bits cross de del der des di do du et el la le und y 的"""
FILLERS = LINKS | set(PLAIN_WORDS.split())
FIRST_MARK, MARK = 0xF0000, re.compile("[\U000f0000-\U000fffff]")  # Private characters, which stand for counts.
COMMON = FILLERS | WHOLE_NODE
SIGNS = {
    "at or below|at most": "<=",
    "at least": ">=",
    "above|over|(?:greater|more) than": ">",
    "below|under|less than": "<",
}
DEGREE = re.compile(r"\b(?:the|an?) (?:very )?(?:high|low|small|large|big|strong|weak)(?:e?r|e?st)? $")
SIDES = {"left": "<=", "lower": "<=", "<=": "<=", "<": "<=", "right": ">", "upper": ">", ">": ">", ">=": ">"}
IN_SYMBOLS = [  # A label of these roles, with these signs outside its brackets, has that role.
    ((None, "rows"), r"^\W*\|[^|]*\|\s*/\s*\|[^|]*\|\W*$", "weight"),
    ((None,), r"^\s*\|[^|]*\|\s*$", "rows"),
    (("split_info",), "/", "gain_ratio"),
    (("impurity", "weighted"), r"\)\s*-|\bI ?\([^pn()]\w* ?;", "gain"),
    (("impurity", "weighted"), "[+Σ∑]", "weighted"),
    (("impurity", "weighted"), r"\*|\sx\s|\d/\d+\s*\w+\(", "term"),
]


def squeezed(text: Any) -> str:
    """A name without what a typist may not have meant: letter case, accents, spaces and punctuation."""
    words = WORD.findall(unicodedata.normalize("NFKC", str(text)).replace("$", "¤"))
    return "".join(words).casefold().translate(UNACCENTED)


def positive_classes(classes: Sequence[Any]) -> list[Any]:
    """The classes that `p` or `+` may stand for."""
    return [label for label in classes if truth(label) or loosely(label) == "p"][:1] or list(classes[:2]) or [None]


def _phrase(words: Sequence[str], place: int, known: Collection[str]) -> tuple[str, int]:
    """The longest known name that starts at this word, and where it ends."""
    for end in range(min(len(words), place + LONGEST_NAME), place, -1):
        if "".join(words[place:end]) in known:
            return "".join(words[place:end]), end
    return "", place + 1


def _measure_words(text: str) -> Iterator[tuple[str, int, int]]:
    """Each word for a measure, with its start and its end. Inside a label's brackets, words name its subject."""
    spans = list(WORD.finditer(text))
    shown = outside_brackets(re.sub(r"_\{", " {", text).replace("{", " ").replace("}", " "))
    words, place = [span[0].casefold().translate(UNACCENTED) for span in spans], 0
    while place < len(words):
        following = range(place + 1, min(len(words), place + LONGEST_NAME))
        bracket = next((at for at in following if "(" in text[spans[at - 1].end() : spans[at].start()]), None)
        name, end = _phrase(words[:bracket], place, MEASURES)
        start, stop = spans[place].start(), spans[end - 1].end()
        is_a_symbol = re.match(r"\s*(?:[(\[_^=*/]|[-+]?\s*$)|'", text[stop:]) and text[start - 1 : start] != "_"
        is_in_place = name and (shown[start] != "_" or MEASURES[name].role == "modifier")
        if is_in_place and (len(name) > 2 or not name.isascii() or is_a_symbol or name in ("ig", "sd")):
            yield name, start, stop
        place = end


def _combined(words: Sequence[str]) -> Measure:
    """The measure that words add up to: "weighted" and "Gini" make the weighted Gini."""
    named = [MEASURES[word] for word in words]
    roles = {one.role for one in named}
    if "impurity" in roles and ("modifier" in roles or {*words} & {"average", "avg", "mean"}):
        roles.add("weighted")
    role = next((role for role in reversed(ROLES) if role in roles), None)
    impurities = sorted((one.impurity for one in named if one.impurity), key=lambda key: key == "entropy")
    return Measure(role, impurities[0] if impurities else None)


def measure_in(text: str) -> Measure:
    """The measure that a text names, unless it is one on the way to an impurity."""
    measure = _combined([word for word, _, _ in _measure_words(text)])
    return measure if measure.is_main else Measure()


def _in_symbols(text: str, measure: Measure) -> Measure:
    """The measure of a label that is a formula, such as `H(S) - H(S|A)`, or has a sign in it, such as `I(X; Y)`."""
    shown = outside_brackets(text) + (text if ";" in text else "")
    roles = (new for old, pattern, new in IN_SYMBOLS if measure.role in old and re.search(pattern, shown))
    return measure._replace(role=next(roles, measure.role))


class NamedTest(NamedTuple):
    column: Hashable
    key: Any  # As in the nested dict, or a printed branch such as `in {Rain, Sunny}`.

    @property
    def is_a_cut(self) -> bool:
        """Whether it is one side of a threshold, or a group of values."""
        return str(self.key).startswith(("<", ">", "in {"))

    @property
    def cut(self) -> str:
        """The threshold, or the group of values, that parts its rows from the others."""
        key = str(self.key).removesuffix(" or missing")
        return key.removeprefix("in ") if self.is_a_cut else f"{{{quoted(self.key)}}}"


@dataclass
class Label:
    """What the words before a figure, or those of a heading, name."""

    text: str = ""
    measure: Measure = field(default_factory=Measure)
    symbol: str = ""  # The last word for the measure.
    columns: list[Hashable] = field(default_factory=list)  # Those named without a value.
    tests: list[NamedTest] = field(default_factory=list)
    classes: list[Any] = field(default_factory=list)
    threshold: str | None = None  # A number after an ordered column, or after a word such as "threshold".
    side: str | None = None  # Of a threshold that is not named, as in "left".
    node_words: set[str] = field(default_factory=set)  # Such as the S of Entropy(S).
    unknown_words: int = 0
    is_qualified: bool = False  # Its brackets hold something that is not understood, as in Gain(S1, Wind).
    is_guessed: bool = False  # One of its words only begins with a name, as Result does with Res.
    is_a_list: bool = False  # It names several values of one column.

    @property
    def names_subject(self) -> bool:
        return bool(self.columns or self.tests)


class Vocabulary:
    """A table's names and values, as they may be spelled in a label."""

    def __init__(self, problem: Problem) -> None:
        table = problem.root.table
        self.regression, self.target = table.target.ordered, squeezed(table.target.name)
        self.columns = {squeezed(name): name for name in problem.names}
        self.set_aside = set(map(squeezed, table.set_aside))  # Such as Day, which prose uses as a plain word.
        self.classes = {squeezed(label): label for label in table.target.values}
        self.levels = {one.name: levels for one, levels in zip(table.features, table.levels) if one.ordered}
        self.values_of: dict[Hashable, list[Any]] = {}  # Of each category, and each column of only two numbers.
        self.values: dict[str, list[NamedTest]] = {}
        self.lone_values: dict[Hashable, set[str]] = {}  # A number may have a branch to itself, beside missing values.
        for column, levels in zip(table.features, table.levels):
            if column.ordered and column.has_missing:
                self.lone_values[column.name] = {str(column.show(one)) for one in levels[:MOST_VALUES].tolist()}
            two_numbers = list(map(column.show, levels.tolist())) if len(levels) == 2 else []
            self.values_of[column.name] = list(column.values[:MOST_VALUES]) or two_numbers
            for value in self.values_of[column.name]:
                self.values.setdefault(squeezed(value), []).append(NamedTest(column.name, value))
        for names in (self.columns, self.classes, self.values):
            names.pop("", None)  # One with no letters is not what an unknown word means.
        self.names = {*self.columns, *self.values, *self.classes, self.target, "allrows"} - {""}
        self.columns_in = cache(lambda text: self.read(text).columns)  # Those that a text names by themselves.

    def read(self, written: Any, likely: Sequence[Hashable] = ()) -> Label:
        """What a text names. A value that several columns have is of the first of the `likely` columns to have it."""
        label = Label(plain(str(written).replace(NO_SPLIT, "all")))
        text = re.sub(r"^S(?=\(|$)", "SD", label.text) if self.regression else label.text
        text = re.sub(r"[xy]\u0304|ȳ", "mean", text)
        found = [one for one in _measure_words(text) if one[0] not in self.names or re.match(r" ?\(", text[one[2] :])]
        label.measure = _in_symbols(text, _combined([word for word, _, _ in found]))
        for word, start, end in found:
            degree = DEGREE.search(text, 0, start)  # In "the highest gain", highest is no value.
            start = degree.start() if degree else start
            if MEASURES[word].role not in SIDE_ROLES or len(word) < 3:
                text, label.symbol = text[:start] + " " * (end - start) + text[end:], word
        text = re.sub(r"\(([^()|]*)\|([^()|]*)\)", r"(\2, \1)", text)  # What is given comes first on a path.
        for words, sign in SIGNS.items():
            text = re.sub(rf"(?i)\b(?:{words})(?=\s+-?[0-9]|\W*$)", sign, text)
        for part in re.split(r"(?<=[})]) AND ", text):  # A path may test one column twice.
            LabelReader(self, label, part, list(likely)).read()
        is_given_a_column = re.search(r"\|[^=|]*\)", label.text) and not label.tests
        if label.measure.role == "impurity" and is_given_a_column:
            label.measure = label.measure._replace(role="weighted")
        return label

    def owners_of(self, cells: Iterable[Any]) -> list[Hashable]:
        """The column that has all of these values, if only one does."""
        values = {squeezed(cell) for cell in cells} & self.values.keys()
        owners = [name for name, own in self.values_of.items() if values <= set(map(squeezed, own))]
        return owners if len(owners) == 1 else []

    def class_at_the_end(self, text: str) -> Any:
        """The one class that a text names, if it ends on that."""
        label = self.read(text)
        is_last = len(label.classes) == 1 and not label.columns and squeezed(text).endswith(squeezed(label.classes[0]))
        return label.classes[0] if is_last else None

    def abbreviated(self, word: str, is_in_brackets: bool) -> str:
        """The one name that a word is short for, or long for: Temp, Rainy for Rain, Ssunny for sunny."""
        if is_in_brackets and word[:1] in "sdeh" and word[1:] in self.names and len(word) > 3:
            return word[1:]
        if len(word) < 4 - is_in_brackets or word in FILLERS or word in MEASURES or word[-1].isdigit():
            return ""
        longer = [name for name in self.names if name.startswith(word)]
        shorter = [name for name in self.names if word.startswith(name) and len(name) > 2]
        alike = longer + [name for name in shorter if name in self.columns or len(word) == len(name) + 1]
        return alike[0] if len(alike) == 1 else ""


class LabelReader:
    """Goes through a label's words, and adds what each names to the label."""

    def __init__(self, vocabulary: Vocabulary, label: Label, text: str, likely: list[Hashable]) -> None:
        self.vocabulary, self.label, self.text, self.likely = vocabulary, label, text, likely
        self.spans, self.shown = list(WORD.finditer(text)), outside_brackets(text)
        self.words = [span[0].casefold().translate(UNACCENTED) for span in self.spans]
        self.telling_words = [word for word in self.words if word not in FILLERS]
        self.column: Hashable = None  # One that stands just before this word.
        self.branches: list[tuple[list[NamedTest], bool]] = []  # All that each value may mean, and if it is negated.

    def read(self) -> None:
        place = 0
        while place < len(self.words):
            gap = self.text[self.spans[place - 1].end() : self.spans[place].start()] if place else ""
            is_in_a_group = self.branches and re.search(r"\{[^}]*$", self.text[: self.spans[place].start()])
            self.column = None if re.search(r"[,;)]", gap) and not is_in_a_group else self.column
            place = self._read_word(place)
        self._settle_values()

    def _read_word(self, place: int) -> int:
        """Add what starts at this word, and give the next word's place."""
        vocabulary, label, word, span = self.vocabulary, self.label, self.words[place], self.spans[place]
        is_in_brackets = self.shown[span.start()] == "_" or self.text[span.start() - 1 : span.start()] == "_"
        name, end = _phrase(self.words, place, vocabulary.names)
        may_be_a_name = is_in_brackets or span[0][0].isupper() or len(self.words) == 1 or word[:-1] in vocabulary.names
        if not name and may_be_a_name:
            name = vocabulary.abbreviated(word, is_in_brackets)
            label.is_guessed |= 0 < len(name) < len(word) - 1
        is_plain_word = name in vocabulary.set_aside or (len(name) == 1 and span[0] != vocabulary.columns.get(name))
        is_column = name in vocabulary.columns and (is_in_brackets or len(self.words) == 1 or not is_plain_word)
        values = self._values(name, place, is_in_brackets)
        if values and not (is_column and values[0].column != self.column):
            self.branches.append((values, "!=" in self.words[place - 1 : place] or "not" in self.words[:place][-2:]))
        elif is_column:
            self.column = vocabulary.columns[name]
            label.columns.append(self.column)
            return end
        elif word in SIDES or (re.fullmatch(r"-?[0-9.]+", word) and (self.column or name not in vocabulary.classes)):
            return self._read_threshold(place, is_in_brackets)
        elif name in vocabulary.classes:
            label.classes.append(vocabulary.classes[name])
            label.is_qualified |= is_in_brackets
        elif (name or word) in (*WHOLE_NODE, vocabulary.target) and (is_in_brackets or word != "t"):
            label.node_words.add(name or word)
        elif word not in FILLERS and word not in MEASURES and word != "!=":
            label.unknown_words += 1
            label.is_qualified |= is_in_brackets
        self.column = self.column if word in LINKS or word == "!=" or "{" in self.text else None
        return end

    def _values(self, name: str, place: int, is_in_brackets: bool) -> list[NamedTest]:
        """The branches that a word may name. One such as "yes", "T" or "2" needs its column beside it, or likely."""
        vocabulary, word, before = self.vocabulary, self.words[place], self.text[: self.spans[place].start()]
        owners = vocabulary.values.get(name, [])
        is_vague = len(name) < 2 or (name == word and name.isdigit()) or name in {*vocabulary.classes, *COMMON}
        stands_alone = is_in_brackets or len(self.words if word.isdigit() else self.telling_words) == 1
        is_a_subscript = before.rstrip("{ ").endswith("_")
        is_of_the_topic = word == "t" or any(test.column in self.likely[:1] for test in owners)
        is_the_node = word in WHOLE_NODE and not is_a_subscript and (len(self.words) > 1 or not is_of_the_topic)
        may_be_bare = stands_alone and not is_the_node and self.label.measure.role != "share"
        for column in [self.column, *(self.likely if may_be_bare and (is_vague or not owners) else ())]:
            own = [test for test in owners if test.column == column]
            values = vocabulary.values_of.get(column, [])
            meant = value_meant(word, values)  # As T is for True. But a bare 1 or T is not for "yes".
            is_plain = column == self.column or (word not in WHOLE_NODE and not word.isdigit())
            if own or (not owners and meant in values[:2] and (is_plain or squeezed(meant)[:1] == word)):
                return own or [NamedTest(column, meant)]
        if before.endswith(" = ") and word in vocabulary.lone_values.get(self.column, ()):
            return [NamedTest(self.column, word)]
        if word == "missing" and "or" not in self.words[place - 1 : place] and (stands_alone or self.column):
            return [NamedTest(column, None) for column in [self.column, *self.likely] if column is not None][:1]
        is_clear = not is_vague or (may_be_bare and name.isalpha() and name not in {*vocabulary.classes, *WHOLE_NODE})
        return owners if is_clear else []

    def _read_threshold(self, place: int, is_in_brackets: bool) -> int:
        """Add a branch such as `<= 35`, a side such as "left", or a threshold such as the 35 of `Gain(Age, 35)`."""
        label, levels, (word, following) = self.label, self.vocabulary.levels, [*self.words, ""][place : place + 2]
        named = [*label.columns[-1:], *self.likely, *(levels if len(levels) == 1 else ())]
        column = next((one for one in named if one in levels), None)
        is_a_lower_bound = following in ("<", "<=") and word not in SIDES  # As in 20 < Temp.
        if is_a_lower_bound and (name := _phrase(self.words, place + 2, self.vocabulary.columns)[0]):
            test = NamedTest(self.vocabulary.columns[name], following.replace("<", ">") + word)
            self.branches.append(([test], False))
            return place + 2
        if column is not None and word[0] in "<>" and following[-1:].isdigit():
            ending = " or missing" if self.words[place + 2 : place + 4] == ["or", "missing"] else ""
            self.branches.append(([NamedTest(column, word + following + ending)], False))
            return place + (4 if ending else 2)
        is_introduced = self.column in levels or label.measure.role == "threshold" or "t" in self.words[:place][-2:]
        is_introduced |= "threshold" in self.words[:place][-2:]
        if word in SIDES:
            label.side = SIDES[word]
        elif column is not None and (is_introduced or (is_in_brackets and (label.columns or "." in word))):
            label.threshold = word
            return place + 1
        label.is_qualified |= is_in_brackets
        return place + 1

    def _settle_values(self) -> None:
        """Give each value its column, and join the values of one column into a group."""
        label, groups = self.label, dict[tuple[Hashable, bool], list[Any]]()
        is_of_a_split = label.measure.role in SPLIT_ROLES[1:]  # Then its column is not the one that its node tests.
        for owners, is_negated in self.branches:
            by_column = {test.column: test for test in owners}
            others = [column for column in by_column if column not in label.columns]
            order = [*self.likely, *others[: len(others) == 1]] if is_of_a_split else [*label.columns, *self.likely]
            usable = others if is_of_a_split and others else by_column
            test = owners[0] if len(owners) == 1 else next((by_column[one] for one in order if one in usable), None)
            if test is None:
                label.is_qualified = True
            elif test.column in self.vocabulary.levels and str(test.key)[0] in "<>":
                label.tests.append(test)
            elif test.key not in groups.setdefault((test.column, is_negated), []):
                label.tests += [] if groups[test.column, is_negated] else [test]
                groups[test.column, is_negated].append(test.key)
        for (column, is_negated), values in groups.items():
            self._join(column, values, is_negated)
        tested = {test.column for test in label.tests}
        label.columns = [column for column in dict.fromkeys(label.columns) if column not in tested]

    def _join(self, column: Hashable, values: list[Any], is_negated: bool) -> None:
        label, every = self.label, self.vocabulary.values_of.get(column, [])
        place = label.tests.index(NamedTest(column, values[0]))
        label.is_a_list |= len(values) > 1 and not re.search(r"\{|\bor\b", self.text)
        if len(values) == len(every) > 1:  # With all its values, it is the column that is meant.
            del label.tests[place]
            label.columns.append(column)
        elif len(values) > 1 or is_negated or "or missing" in self.text:
            group = ", ".join(quoted(value) for value in every if (value in values) != is_negated)
            label.tests[place] = NamedTest(column, f"in {{{group}}}" + " or missing" * ("or missing" in self.text))


class ClassCounts:
    """Finds class counts in a line: `9 yes, 5 no`, `9Y, 5N`, `Yes = 9, No = 5`, `[9+, 5-]` or `[9, 5]`."""

    def __init__(self, classes: Sequence[Any]) -> None:
        words = [one for one in classes if squeezed(one)[:1].isalpha()]
        self.classes = {str(one).casefold().translate(UNACCENTED): one for one in words}
        if len(classes) == 2:  # Where it is not known which class is positive, the counts may be in either order.
            yes, no = sorted(classes, key=lambda one: not truth(one)) if any(map(truth, classes)) else (None, None)
            self.classes = {"+": yes, "positive": yes, "pos": yes, "-": no, "negative": no, "neg": no} | self.classes
        name = "|".join(re.escape(one) for one in sorted(self.classes, key=len)[::-1] if one not in "+-") or "(?!)"
        count, link, others = r"(?<![\w./])\d+", r"[\s,;/]+(?:(?:and|e|y|et|und|dan)\s+)?", max(1, len(classes) - 1)
        verbs = "are|(?<=1 )is|rows|examples|instances|samples|days"
        named = rf"['\"‘“]?(?<![a-z_])(?:{name})s?\b['\"’”]?"
        initials = {str(one)[0].casefold(): one for one in classes if str(one)[:1].isalpha()}
        initial = rf"(?<=\d)(?-i:[{''.join(initials).upper()}])\b" if len(initials) == len(classes) > 0 else "(?!)"
        first = rf"{count}(?: ?(?:(?:out )?of \d+ )?(?:(?:{verbs}) )*{named}|{initial})"
        last = rf"{named}\s*[=:]\s*{count}(?![.,/]?\d)"
        signed = rf"{count}\^?\{{?\+\}}?(?:, ?|/| (?=\d+-))?\d+\^?\{{?-\}}?(?!\s*[\d(.])"
        forms = rf"{first}(?:{link}{first}){{0,{others}}}|{last}(?:{link}{last}){{1,{others}}}|{signed}"
        in_a_formula = rf"\b{CALL}(?:\([^()]*\)|\[[^\]]*\])"
        self.pattern = re.compile(rf"(?i){in_a_formula}|(?P<counts>{forms}|\[\d+(?:, ?\d+){{{others}}}\])")
        self.item = re.compile(rf"(?i)(?<![a-z])(?:{name})|{initial}|\d+|[-+]")
        self.classes = initials | self.classes
        self.found: list[list[tuple[Any, int]]] = []

    def marked(self, text: str) -> str:
        """The line, with a mark in place of each set of counts. Those inside a formula's I(9, 5) stay."""
        text = MARK.sub("", text)
        for counts in [one for one in self.pattern.finditer(text.translate(UNACCENTED)) if one["counts"]][::-1]:
            items = self.item.findall(re.sub(r"of \d+", "", counts[0]))
            names = [self.classes.get(item.casefold()) for item in items if not item.isdigit()]
            self.found.append(list(zip_longest(names, map(int, filter(str.isdigit, items)))))
            text = text[: counts.start()] + chr(FIRST_MARK + len(self.found) - 1) + text[counts.end() :]
        return text

    def taken_from(self, *texts: str) -> tuple[list[str], list[list[tuple[Any, int]]]]:
        """The texts without their marks, and the counts that those stand for."""
        counts = [self.found[ord(mark) - FIRST_MARK] for text in texts for mark in MARK.findall(text)]
        return [re.sub(r"[(\[{]\s*[)\]}]", "", MARK.sub("", text)) for text in texts], counts
