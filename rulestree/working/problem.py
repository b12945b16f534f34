"""A table that someone works on by hand: its nodes by their paths, and its names and values as they are typed."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ..core.messages import NotFound, announce, not_found, suggest
from ..learners.trees.grow import options_for
from ..models.condition_text import (
    CAPITAL_AND,
    condition_of,
    is_missing,
    key_of,
    literal,
    masked,
    parse_branch,
    parse_key,
    parse_test,
    unmasked,
    unquoted,
    word_for,
)
from ..models.rule_text import Stated, read_rules
from ..tables.cells import Frame
from ..tables.columns import Column, loosely
from ..tables.conditions import Among, Condition, both, group_in, quoted
from ..tables.prepare import prepare
from ..tables.table import Table
from .class_counts import table_of
from .node import NodeRecord

EQUALS = re.compile(r"(?<![<>])==?|\sis\s")
TYPED_AND = re.compile(r"\s+and\s+(?!known\b)|\s*[,;&]\s*(?![^{]*\})", re.I)
ROOT_TITLES = ("All rows", "root")
TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "+", "positive", "pos"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "-", "negative", "neg"), False),
}


def truth(value: Any) -> bool | None:
    """What a word such as T, yes or 1 says; None, for any other."""
    return TRUTHS.get(loosely(value))


def name_meant(written: Any, names: Iterable[Any]) -> Any:
    """The one name that is spelled like this, give or take letter case and spaces. If there is none, `written`."""
    names = list(names)
    for spelling in (str, loosely, lambda text: loosely(text).replace(" ", "")):
        alike = [name for name in names if spelling(written) in (spelling(name), spelling(quoted(name)))]
        if len(alike) == 1:
            return alike[0]
    return written


def value_meant(written: Any, values: Iterable[Any]) -> Any:
    """As `name_meant`; and among values that all say true or false, any word for either."""
    values = list(values)
    meant, truths = name_meant(written, values), [truth(value) for value in values]
    if meant not in values and None not in truths and truths.count(truth(written)) == 1:
        return values[truths.index(truth(written))]
    return meant


def condition_meant(column: Column, key: Any) -> Condition:
    """The condition for a branch's key, as in the nested dict or as typed."""
    values = [0, 1] if column.ordered else column.values
    if not is_missing(key) and group_in(key) is None:
        key = value_meant(key, values)
    test = parse_key(key, column)
    words = []
    for word in test.values:
        meant = value_meant(unquoted(word), values)
        words.append(word_for(meant) if meant in values and literal(word) not in values else word)
    return condition_of(test._replace(values=tuple(words)), column)


def side_in(branch: Any) -> tuple[str, str] | None:
    """The sign and the threshold of a branch like `<= 35`. None for any other branch."""
    test = parse_branch(masked(branch)) if isinstance(branch, str) else None
    if test is None or len(test.bounds) != 1:
        return None
    ((sign, threshold),) = test.bounds
    return sign, unmasked(threshold)


def name_and_key(text: str) -> tuple[str, Any] | None:
    """The column's name and the nested dict's key for a masked test like `Temp <= 20`. None if it is no test.

    A table will check the words, so `=` or `is` may be followed by anything: `age = <=30`.
    """
    test = parse_test(text)
    if test:
        return unquoted(test.name.removesuffix(" is")), key_of(test, text)
    parts = [unquoted(part.strip()) for part in EQUALS.split(text, maxsplit=1)]
    return (parts[0], parts[1]) if len(parts) == 2 and all(parts) else None


def rules_meant(text: str, table: Table) -> list[Stated]:
    """The rules, as `RuleSet.from_source` reads them or as books write them."""
    if not isinstance(text, str):
        raise TypeError(f"rules= takes text, with a line for each rule; not a {type(text).__name__}")
    lines = [_as_source(line, quoted(table.target.name)) for line in text.splitlines()]
    return read_rules("\n".join(lines), table.features, table.target)


def _as_source(line: str, target: str) -> str:
    """A line like `R1: (Sky = Sunny) ∧ (Wind = Weak) → no`, with IF, AND, THEN and the target's name."""
    if line.lstrip().startswith("#"):
        return line
    line = re.sub(r"^\s*R\d+:\s*", "", masked(line))
    line = re.sub(r"\s*∧\s*", " AND ", line)
    if not re.search(r"(?i)\b(then|else)\b", line):
        line = re.sub(r"(?i)^\s*(?:if )?(.+?)\s*(?:→|⇒|-+>|=>)\s*", r"IF \1 THEN ", line)
    line = re.sub(r"(?i)\b(then|else)\s+([^=#]+)(#.*)?$", lambda end: f"{end[1]} {target} = {end[2]}", line)
    return unmasked(line)


class Problem:
    """A table, or only `counts`, with the options that its question sets."""

    def __init__(self, df: Any, target: Any, asked: Mapping[str, Any], classes: Sequence[Any] | None = None) -> None:
        self.counts_only = df is None
        if self.counts_only:
            if "counts" not in asked:
                raise TypeError("Give a table and its target, or counts= such as [9, 5]")
            target = "Class" if target is None else target
            df, counts = table_of(asked["counts"], classes, target)
            asked = {"features": list(df.columns[:-1]), **asked, "counts": counts, "task": "classification"}
        elif classes is not None:
            raise TypeError("classes= names the classes of counts= when there is no table")
        elif target is None:
            if not isinstance(asked.get("counts"), list | tuple):
                raise TypeError("Name the target: the column that holds the classes")
            target = "Class"
        self.df: pd.DataFrame = df
        self.target, self.asked = target, asked
        table = prepare(df, target, asked)
        announce(table.notices)
        self.root = NodeRecord.root(table, options_for(table, asked))
        self._frame = Frame(df)
        self.names = [name for name in self._frame.labels if name != table.target.name]
        self._alone: dict[Hashable, Table] = {}

    def name(self, written: Any) -> Hashable:
        """A column's name, in any letter case."""
        return self._frame.name(name_meant(written, self._frame.labels))

    def needs_rows(self, what: str) -> None:
        """Refuse `what` if there are only counts, for several columns."""
        if self.counts_only and len(self.root.table.features) > 1:
            raise ValueError(f"Counts do not say how the columns go together, so {what} needs the table's rows")

    def table_with(self, name: Hashable) -> tuple[Table, int]:
        """A table that holds this column, and its place there. An identifier is taken as a category."""
        table, name = self.root.table, self.name(name)
        names = [column.name for column in table.features]
        if name in names:
            return table, names.index(name)
        if name in (table.target.name, table.counted_by, table.weighted_by):
            raise ValueError(f"{name!r} is the target, the counts or the weights, so it cannot be split on")
        if name not in self._alone:
            asked = {**self.asked, "features": [name], "ignore": None, "task": self.root.options.task}
            asked["categorical"] = [name] if name in table.set_aside else asked.get("categorical")
            self._alone[name] = prepare(self.df, self.target, asked)
        return self._alone[name], 0

    def at(self, where: Any) -> NodeRecord:
        """The node at `where`, which maps columns to the nested dict's keys. A column tested twice takes a list."""
        if not isinstance(where, Mapping | None):
            raise TypeError(f"where must be a dict like {{'Outlook': 'Rainy'}}, not a {type(where).__name__}")
        record = self.root
        for name, keys in (where or {}).items():
            for key in keys if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]:
                record = self._child(record, name, key)
        return record

    def named(self, title: str) -> NodeRecord:
        """The node whose path is written out: `Outlook = Rainy AND Temp <= 20`, or just `Rainy`."""
        record = self.root
        if not title or name_meant(title, ROOT_TITLES) in ROOT_TITLES:
            return record
        for part in CAPITAL_AND.split(masked(title)):
            try:
                record = self._step(record, part, title)
            except ValueError:  # Then any "and", comma or "&" in it joins two tests, and is no part of a value.
                for step in filter(None, TYPED_AND.split(part)):
                    record = self._step(record, step, title)
        return record

    def _step(self, record: NodeRecord, text: str, title: str) -> NodeRecord:
        """The child for a masked test, or for a value that only one column has."""
        value = unmasked(text).strip()
        value = value[1:-1] if value.startswith("(") and value.endswith(")") else value
        owners = [one.name for one in record.table.features if name_meant(value, one.values) in one.values]
        step = (owners[0], value) if len(owners) == 1 else name_and_key(text)
        if step is None:
            children = [record.child(one) for one in record.chosen.conditions] if record.chosen else [record]
            raise not_found("node", title, [child.title for child in children])
        return self._child(record, *step)

    def _child(self, record: NodeRecord, name: Hashable, key: Any) -> NodeRecord:
        self.needs_rows("a node below the root")
        table, place = self.table_with(name)
        column = table.columns[place]
        child = record.child(_branch(record, condition_meant(column, key)), table)
        if not len(child.rows):
            above = f" with {record.title}" if record.path else ""
            hint = f"; {suggest(key, column.values)}" if column.values and key not in column.values else ""
            raise NotFound(f"No row{above} has {child.path[-1]}{hint}")
        return child


def _branch(record: NodeRecord, meant: Condition) -> Condition:
    """The branch that a key means. Where values share one, each has its own key in the nested dict."""
    if record.options.preset.categories == "merged" and isinstance(meant, Among) and not meant.column.ordered:
        for branch in record.chosen.conditions if record.chosen else ():
            if branch.column == meant.column and both(meant, branch) == meant:
                return branch
    return meant
