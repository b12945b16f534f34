"""An Ibis table: telling one from a DataFrame, its columns, and running a query on its engine."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from typing import Any, TypeAlias

import pandas as pd

from ..core.messages import not_found
from ..data.cells import Frame, in_pandas
from ..data.prepare import MAX_CELLS, MAX_ROWS

Remote: TypeAlias = Any  # An Ibis table. Ibis is an extra, so its types are not named here.
Expression: TypeAlias = Any  # An Ibis column.


def is_remote(table: Any) -> bool:
    """Whoever has an Ibis table has imported Ibis already."""
    return "ibis" in sys.modules and isinstance(table, sys.modules["ibis"].Table)


def column_names(table: Any) -> list[Hashable]:
    return list(table.columns if is_remote(table) else Frame(table).labels)


def run(query: Remote) -> pd.DataFrame:
    try:
        return pd.DataFrame(query.to_pandas())
    except Exception as error:  # Each driver has errors of its own, with no common parent.
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise ValueError(f"The database could not run the query: {cause}") from error


def row_count(table: Remote) -> int:
    return int(run(table.aggregate(rows=table.count()))["rows"].item())


def fits_in_memory(table: Remote) -> bool:
    rows = row_count(table)
    return rows <= MAX_ROWS and rows * len(table.columns) <= MAX_CELLS


def in_memory(table: Any) -> Any:
    """For work that needs every row at hand. Whatever is not a table comes back as it is."""
    if not is_remote(table):
        return in_pandas(table)
    if not fits_in_memory(table):
        raise ValueError(
            f"This needs the rows in memory, where the limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells. "
            "Use a part of the table or, to answer every row in the database, to_sql()"
        )
    return run(table)


def column_of(table: Remote, name: Hashable) -> Expression:
    """The column as pandas would read it: with NaN as a missing value, and an identifier as text."""
    import ibis

    if name not in table.columns:
        raise not_found("column", name, table.columns)
    column = table[name]
    kind = column.type()
    if kind.is_uuid():
        return column.cast("string")
    if kind.is_floating() and table.get_backend().has_operation(ibis.expr.operations.IsNan):
        return column.isnan().ifelse(ibis.null(kind), column)
    if not (kind.is_numeric() or kind.is_string() or kind.is_boolean() or kind.is_temporal()):
        raise TypeError(f"Column {name!r} is of type {kind}, which rules cannot test; cast it, or leave it out")
    return column


def amounts_of(table: Remote, name: Any, option: str) -> Expression:
    """The counts or the weights."""
    if not isinstance(name, str):
        raise TypeError(f"For a table in a database, {option}= must be the name of one column")
    column = column_of(table, name)
    if not column.type().is_numeric():
        raise ValueError(f"{option} must be numbers, and column {name!r} is of type {column.type()}")
    return column.cast("float64")
