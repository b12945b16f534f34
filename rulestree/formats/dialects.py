"""How each database spells names, texts, dates and truth values."""

from __future__ import annotations

from dataclasses import dataclass, replace

Escapes = tuple[tuple[str, str], ...]

# Words that SQLite, PostgreSQL or DuckDB does not take as a column's bare name, from their own lists of keywords.
RESERVED_WORDS = """
    _rowid_ add all alter analyse analyze and anti any array as asc asof asymmetric at authorization autoincrement
    between binary both by case cast check collate collation column columns commit concurrently constraint create
    cross default deferrable delete desc describe distinct do drop else end escape except exists false fetch for
    foreign freeze from full generated glob grant group having ilike in index initially inner insert intersect into is
    isnull join lambda lateral leading left like limit localtime localtimestamp map natural not nothing notnull null
    offset oid on only or order outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify raise
    references returning right rowid select semi session_user set show similar some struct summarize symmetric
    system_user table tablesample then to trailing transaction true try_cast tuple union unique unpack unpivot update
    user using values variadic verbose when where window with
"""
RESERVED = frozenset(RESERVED_WORDS.split())


@dataclass(frozen=True)
class Dialect:
    """A template takes the thing to be written in place of {}. None means that the database has no such type."""

    name: str = '"{}"'
    name_escapes: Escapes = (('"', '""'),)
    barred_in_names: str = "\0"
    names_ignore_case: bool = True
    text: str = "'{}'"
    text_escapes: Escapes = (("'", "''"),)
    has_empty_text: bool = True
    text_column: str = "{}"  # So that letter case, accents and trailing spaces count.
    compared_text: str = "{}"
    truth: tuple[str, str] = ("FALSE", "TRUE")
    double: str = "CAST({} AS DOUBLE PRECISION)"
    moment_column: str = "{}"
    date: str | None = "TIMESTAMP '{}'"
    zoned_date: str | None = "TIMESTAMP '{}'"
    time: str | None = "TIME '{}'"
    duration: str | None = None
    longest_list: int = 10**9


# With no type named, each database reads the text as its column's type. SQLite compares the texts.
STANDARD = Dialect(date="'{}'", zoned_date="'{}'", time="'{}'")
DUCKDB = Dialect(zoned_date="TIMESTAMPTZ '{}'", duration="INTERVAL '{} microseconds'")
POSTGRESQL = replace(DUCKDB, names_ignore_case=False)
SQLITE = Dialect(
    name="`{}`",  # It would read a name in double quotes as text, if there were no such column.
    name_escapes=(("`", "``"),),
    moment_column="julianday({})",
    date="julianday('{}')",
    zoned_date="julianday('{}')",
    time="julianday('{}')",
)
MYSQL = Dialect(
    name="`{}`",
    name_escapes=(("`", "``"),),
    text_escapes=(("\\", "\\\\"), ("'", "''")),
    text_column="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
    compared_text="CONVERT({} USING utf8mb4)",
    double="CAST({} AS DOUBLE)",
    zoned_date=None,  # Its columns keep no zone.
)
SPARK = Dialect(
    name="`{}`",
    name_escapes=(("`", "``"),),
    text_escapes=(("\\", "\\\\"), ("'", "\\'"), ("${", "$\\{")),  # It substitutes ${...} even inside quotes.
    double="CAST({} AS DOUBLE)",
    time=None,
    duration="INTERVAL {} MICROSECONDS",
)
SQLSERVER = Dialect(
    name="[{}]",
    name_escapes=(("]", "]]"),),
    text="N'{}'",
    text_escapes=(("'", "''"), ("\\\n", "\\' + N'\n"), ("\\\r", "\\' + N'\r")),  # Or the backslash continues the line.
    text_column="CAST(CAST({} AS NVARCHAR(MAX)) AS VARBINARY(MAX))",
    compared_text="CAST({} AS VARBINARY(MAX))",
    truth=("0", "1"),
    double="CAST({} AS FLOAT)",
    date="CAST('{}' AS DATETIME2)",
    zoned_date="CAST('{}' AS DATETIMEOFFSET)",
    time="CAST('{}' AS TIME)",
)
BIGQUERY = Dialect(
    name="`{}`",
    name_escapes=(("\\", "\\\\"), ("`", "\\`"), ("\n", "\\n"), ("\r", "\\r")),
    text_escapes=(("\\", "\\\\"), ("'", "\\'"), ("\n", "\\n"), ("\r", "\\r")),
    double="CAST({} AS FLOAT64)",
    date="DATETIME '{}'",
)
SNOWFLAKE = Dialect(
    names_ignore_case=False,
    text_escapes=(("\\", "\\\\"), ("'", "''")),
    date="CAST('{}' AS TIMESTAMP_NTZ)",
    zoned_date="CAST('{}' AS TIMESTAMP_TZ)",
    time="CAST('{}' AS TIME)",
)
ORACLE = Dialect(
    barred_in_names='\0"',
    names_ignore_case=False,
    text_escapes=(("'", "''"), ("&", "&' || '")),  # Its clients would ask for the value of &name.
    has_empty_text=False,
    truth=("0", "1"),
    double="CAST({} AS BINARY_DOUBLE)",
    time=None,
    longest_list=1000,
)
DIALECTS = {
    "standard": STANDARD,
    "sqlite": SQLITE,
    "postgresql": POSTGRESQL,
    "postgres": POSTGRESQL,
    "duckdb": DUCKDB,
    "mysql": MYSQL,
    "mariadb": MYSQL,
    "spark": SPARK,
    "databricks": SPARK,
    "sqlserver": SQLSERVER,
    "bigquery": BIGQUERY,
    "snowflake": SNOWFLAKE,
    "oracle": ORACLE,
}
