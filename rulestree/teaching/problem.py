"""A table that someone is working on by hand: its nodes by their paths, and any of its columns."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from ..core.messages import NotFound, announce, suggest
from ..core.options import settle
from ..data.cells import Frame
from ..data.prepare import prepare
from ..data.table import Table
from ..model.nested import condition_for
from .node import NodeRecord


class Problem:
    def __init__(self, df: Any, target: Any, asked: Mapping[str, Any]) -> None:
        self.df, self.target, self.asked = df, target, asked
        table = prepare(df, target, asked, as_given=True)
        announce(table.notices)
        self.root = NodeRecord.root(table, settle(asked, table.task, table.total))
        self._frame = Frame(df)
        self._alone: dict[Hashable, Table] = {}

    def table_with(self, name: Hashable) -> tuple[Table, int]:
        """A table that holds this column, and its place there. An identifier is taken as a category."""
        table, name = self.root.table, self._frame.name(name)
        names = [column.name for column in table.features]
        if name in names:
            return table, names.index(name)
        if name in (table.target.name, table.counted_by, table.weighted_by):
            raise ValueError(f"{name!r} is the target, the counts or the weights, so it cannot be split on")
        if name not in self._alone:
            asked = {**self.asked, "features": [name], "ignore": None, "task": self.root.options.task}
            asked["categorical"] = [name] if name in table.set_aside else asked.get("categorical")
            self._alone[name] = prepare(self.df, self.target, asked, as_given=True)
        return self._alone[name], 0

    def at(self, where: Any) -> NodeRecord:
        """`where` maps columns to the nested dict's keys. A column tested twice takes a list of keys."""
        if not isinstance(where, Mapping | None):
            raise TypeError(f"where must be a dict like {{'Outlook': 'Rainy'}}, not a {type(where).__name__}")
        record = self.root
        for name, keys in (where or {}).items():
            table, column = self.table_with(name)
            for key in keys if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]:
                parent, record = record, record.child(condition_for(table.columns[column], key), table)
                if not len(record.rows):
                    values = table.columns[column].values
                    hint = f"; {suggest(key, values)}" if values and key not in values else ""
                    raise NotFound(
                        f"No row{' with ' + parent.title if parent.path else ''} has {record.path[-1]}{hint}"
                    )
        return record
