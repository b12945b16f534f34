"""An Ibis table: telling one from a DataFrame, its columns, and running a query on its engine."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from typing import Any, TypeAlias

import pandas as pd

from ..core.messages import not_found
from ..tables.cells import Frame, in_pandas
from ..tables.prepare import MAX_CELLS, MAX_ROWS

Remote: TypeAlias = Any  # An Ibis table. Ibis is an extra, so its types are not named here.
Expression: TypeAlias = Any  # An Ibis column.


def is_remote(table: Any) -> bool:
    """Whoever has an Ibis table has imported Ibis already."""
    return "ibis" in sys.modules and isinstance(table, sys.modules["ibis"].Table)


def column_names(table: Any) -> list[Hashable]:
    return list(table.columns if is_remote(table) else Frame(table).labels)


def run(query: Remote) -> pd.DataFrame:
    """The query's rows. Any failure in the engine is a ValueError."""
    try:
        return pd.DataFrame(query.to_pandas())
    except Exception as error:  # Each driver has errors of its own, with no common parent.
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise ValueError(f"The database could not run the query: {cause}") from error


def in_memory(table: Any) -> Any:
    """For work that needs every row at hand. Whatever is not a table comes back as it is."""
    if not is_remote(table):
        return in_pandas(table)
    rows = run(table.aggregate(rows=table.count()))["rows"].item()
    if rows > MAX_ROWS or rows * len(table.columns) > MAX_CELLS:
        raise ValueError(
            f"This needs the rows in memory, where the limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells. "
            "Use a part of the table or, to answer every row in the database, to_sql()"
        )
    return run(table)


def column_of(table: Remote, name: Hashable) -> Expression:
    """The column as pandas would read it: NaN is missing, an identifier is text, and letter case counts."""
    if name not in table.columns:
        raise not_found("column", name, table.columns)
    column = table[name]
    kind = column.type()
    if kind.is_uuid():
        return column.cast("string")
    if kind.is_floating():
        return _without_nan(column, table.get_backend())
    if kind.is_string():
        return _without_collation(column, table.get_backend().name)
    if not (kind.is_numeric() or kind.is_boolean() or kind.is_temporal()):
        raise TypeError(f"Column {name!r} is of type {kind}, which rules cannot test; cast it, or leave it out")
    return column


def _without_nan(column: Expression, engine: Any) -> Expression:
    import ibis

    if not engine.has_operation(ibis.expr.operations.IsNan):
        return column
    is_nan = column.isnan()
    if engine.name == "duckdb":  # It answers isnan from a Parquet file's least and greatest values, which omit NaN.
        is_nan = column.hash() == ibis.literal("NaN").cast(column.type()).hash()
    return is_nan.ifelse(ibis.null(column.type()), column)


def _without_collation(column: Expression, engine: str) -> Expression:
    """The same text, without a collation such as NOCASE, under which 'a' would equal 'A'. Bytes have none."""
    if engine == "duckdb":
        return builtin("decode", "string", builtin("encode", "binary", column))
    if engine == "postgres":  # Its format keeps the spaces that pad a CHAR(n), as fetching does, but makes NULL empty.
        as_bytes = builtin("convert_to", "binary", builtin("format", "string", "%s", column), "UTF8")
        return column.isnull().ifelse(None, builtin("convert_from", "string", as_bytes, "UTF8"))
    if engine == "pyspark":
        return column.cast("binary").cast("string")
    return column + "" if engine == "sqlite" else column


def builtin(name: str, result: str, *arguments: Any) -> Expression:
    """A call of one of the engine's own functions, which Ibis has no method for."""
    import ibis

    def unary(first: Any) -> Any: ...
    def binary(first: Any, second: Any) -> Any: ...

    types = tuple(each.type() if isinstance(each, ibis.Expr) else ibis.literal(each).type() for each in arguments)
    declared = ibis.udf.scalar.builtin(unary if len(types) == 1 else binary, name=name, signature=(types, result))
    return declared(*arguments)


def weight_column(table: Remote, name: Any, option: str) -> Expression:
    """The column of counts or of weights."""
    if not isinstance(name, str):
        raise TypeError(f"For a table in a database, {option}= must be the name of one column")
    column = column_of(table, name)
    if not column.type().is_numeric():
        raise ValueError(f"{option} must be numbers, and column {name!r} is of type {column.type()}")
    return column.cast("float64")
