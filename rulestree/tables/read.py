"""`read_table`: one reader for every kind of file. `text` says what a column holds; here, ambiguity is refused."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from ..core.messages import extra, not_found, warn
from ..core.options import is_classroom
from . import delimited
from .cells import read_text, unit_note
from .columns import Column, TextNotation, loosely, plain
from .conditions import Within
from .delimited import Delimited
from .formats import Input, Worksheet, label_of, opened, parquet_dataset
from .identifiers import is_headed_as_id
from .prepare import SAVED_INDEX
from .spellings import EMPTY
from .text import LIKELY_POINT, AmbiguousColumnError, TextColumn, starts_with_header

PANDAS_MISSING = {"NA", "N/A", "n/a", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None", "<NA>", "#N/A", "#NA"}


def read_table(
    path: Input,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    header_line: int | None = None,
    names: Sequence[str] | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    categorical: str | Iterable[str] = (),
    like: Any = None,
) -> pd.DataFrame:
    """Read CSV, TSV, Excel, Parquet or ARFF as people save them. `attrs["units"]` keeps the units of the numbers.

    `path` may end in .gz, .bz2 or .xz. It may also be an open file, a pasted table, or "-" for standard input.
    Where a file can be read in two ways, the error names the cell and the option that settles it.

    encoding: of a text file that is not UTF-8. sheet: of a workbook. separator: one character, "tab" or "space".
    header: whether the first row names the columns. header_line: which does, of two. names: for a file without one.
    decimal: "." or ",". dayfirst: whether 01/02/2024 is in February.
    categorical: columns to take as they are written, even with a stray word or values that differ only in case.
    like: a model; the columns that it uses are read as it learned them, and no row is left out.
    """
    source = Source(path, encoding, sheet, separator, header, header_line, names, like, every_row=like is not None)
    categorical = [categorical] if isinstance(categorical, str) else categorical
    return source.typed(decimal, dayfirst, labels=list(map(source.name, categorical)))


class Source:
    """A file's table. Its `cells` are text, except where the format has types or the numbers are plain."""

    def __init__(
        self,
        path: Input | pd.DataFrame,
        encoding: str | None = None,
        sheet: str | None = None,
        separator: str | None = None,
        header: bool | None = None,
        header_line: int | None = None,
        names: Sequence[str] | None = None,
        like: Any = None,
        every_row: bool = False,
    ) -> None:
        self.label = "" if isinstance(path, pd.DataFrame) else label_of(path)
        self.model = None if like is None else like._model
        self.known = [*self.model.columns, self.model.schema.target] if self.model else []
        self.labels: set[Hashable] = set()  # The columns that the file itself says are categories.
        self.formats: dict[Hashable, str] = {}  # Of a worksheet's numbers.
        try:
            self.file = path if isinstance(path, pd.DataFrame) else opened(path, encoding, sheet, separator)
            if isinstance(self.file, pd.DataFrame):
                self.cells = self.written = self.file
            else:
                header = True if header_line else False if header is None and names else header
                self._find_table(self.file, header, header_line, names or [], every_row)
        except ValueError as error:
            raise ValueError(f"{self.label}: {error}") from None
        self.classroom = is_classroom(len(self.cells))  # Then None is a value, and one stray word is a typo.

    def _find_table(
        self, file: Delimited | Worksheet, header: bool | None, line: int | None, names: Sequence[str], every_row: bool
    ) -> None:
        """Set `cells`; and where they are in the file: their `start`, each row's `line`, and the columns' `places`."""
        if line is not None and not 1 <= line <= len(file.top):
            raise ValueError(f"header_line= must be from 1 to {len(file.top)}, not {line}")
        first = line - 1 if line else delimited.header_place(file.top, header is False)
        heading, below = list(names) if header is False else file.top[first], file.top[first + 1 :]
        is_orange = header is not False and delimited.has_orange_notes(below)
        is_known = {loosely(column.name) for column in self.known} & set(map(loosely, heading))
        if header is None and not (is_orange or is_known) and delimited.looks_like_data(heading, below):
            raise ValueError(
                f"The first row ({', '.join(map(str, heading[:5]))}) looks like data. Pass header=False, with names= "
                "to name the columns; or header=True if it does name them"
            )
        self.start = first + (header is not False) + 2 * is_orange
        self.line = partial(file.line, self.start)
        self.decimal = _decimal_mark(file, file.top[self.start :])
        body = file.body(self.start, self.decimal or LIKELY_POINT)
        body = pd.DataFrame({place: _cleaned(cells) for place, cells in body.items()}, copy=False)
        body = delimited.data_rows(body, heading, file.is_drawn, every_row, self.line)
        if header is not False and not is_orange and starts_with_header(body):
            if not line:
                raise ValueError(
                    f"Line {self.line(body.index[0])} looks like a second header. Say which line names the columns, "
                    f"with header_line={first + 1} or header_line={self.line(body.index[0])}"
                )
            warn(f"Left out line {self.line(body.index[0])}, which is a second header")
            body = body.iloc[1:]
        self.places = delimited.column_names([""] * body.shape[1] if names or not heading else heading, body, self.line)
        if names or not heading:  # The names may pass over the empty columns.
            used = range(len(names)) if len(names) == body.shape[1] else self.places
            if names and len(names) != len(used):
                raise ValueError(f"names= has {len(names)} names, and the table has {len(used)} columns")
            self.places = dict(zip(used, names or [f"column{i + 1}" for i in range(len(used))]))
        if isinstance(file, Delimited) and self.places:
            file.refuse_short_rows(self.start, body, max(self.places))
        if is_orange:
            self._follow_orange(kinds=dict(enumerate(below[0])), roles=dict(enumerate(below[1])))
        self.cells = body[list(self.places)].set_axis(list(self.places.values()), axis=1)
        self.formats = {self.places.get(place): form for place, form in enumerate(file.formats)}

    def _follow_orange(self, kinds: dict[int, str], roles: dict[int, str]) -> None:
        """Take discrete columns as labels, and put the class last, where the command line looks for the target."""
        self.labels = {name for place, name in self.places.items() if kinds.get(place) in ("d", "discrete")}
        aside = [name for place, name in self.places.items() if roles.get(place) not in (None, "", "c", "class")]
        if aside:
            warn(f"The file marks {aside} as no ordinary columns; to leave them out, pass ignore=")
        self.places = dict(sorted(self.places.items(), key=lambda pair: roles.get(pair[0]) in ("c", "class")))

    @cached_property
    def written(self) -> pd.DataFrame:
        """The same rows and columns, exactly as the file has them."""
        assert not isinstance(self.file, pd.DataFrame)
        return self.file.body(self.start).loc[self.cells.index, list(self.places)].set_axis(self.cells.columns, axis=1)

    def texts(self) -> pd.DataFrame:
        """The cells, with none converted by us."""
        return self.written.astype(object).map(delimited.cleaned)

    def _alike(self, wanted: Any) -> list[Hashable]:
        names: list[Hashable] = list(self.cells.columns)
        return [wanted] if wanted in names else [name for name in names if loosely(name) == loosely(wanted)]

    def name(self, wanted: Any) -> Hashable:
        """The name itself or, if only one differs from it in nothing but letter case and spaces, that one."""
        if len(self._alike(wanted)) != 1:
            raise not_found("column", wanted, self.cells.columns)
        return self._alike(wanted)[0]

    def typed(
        self,
        decimal: str | None,
        dayfirst: bool | None,
        labels: Collection[Hashable] = (),
        unused: Collection[Hashable] = (),
        target: Hashable = None,
    ) -> pd.DataFrame:
        """The table, with each column in its type.

        `labels` are taken as they are written. In `unused` columns, whatever is ambiguous stays text. The `target`,
        which is the last column unless one is named, may have a class called None.
        """
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        known = {self.name(column.name): column for column in self.known if len(self._alike(column.name)) == 1}
        if isinstance(self.file, pd.DataFrame):
            return self.cells.rename(columns={name: column.name for name, column in known.items()})
        notation, target = TextNotation(decimal or self.decimal, dayfirst), target or self.cells.columns[-1]
        columns, units = {}, dict[Hashable, Any]()
        for name, cells in self.cells.items():
            like, is_label = known.get(name), name in labels or name in self.labels
            new_name, values = like.name if like else name, cells.reset_index(drop=True)
            if cells.dtype.kind in "if" and not (is_label or (like and like.kind != "number")):
                columns[new_name] = values
                continue
            text = self._text(_cleaned(self.written[name]) if cells.dtype.kind in "if" else cells)
            missing = () if self.classroom else PANDAS_MISSING - {"None"} if name == target else PANDAS_MISSING
            try:
                if like and not (is_label and like.ordered):
                    values = self._read_like(text, notation, like)
                elif is_label:
                    values = self._read_labels(text, notation)
                else:
                    values = self._read_column(text, notation, missing)
            except AmbiguousColumnError as error:
                if new_name not in unused and (like or not (self.model or is_headed_as_id(name))):
                    raise ValueError(f"{self.label}: {error}") from None
                values = text.read("category", notation)[0]
            columns[new_name] = values
            has_numbers = values.dtype.kind in "if" and values.notna().any()
            if has_numbers and (unit := "%" if "%" in self.formats.get(name, "") else text.unit):
                units[new_name] = unit_note(values, unit, text.decimal_mark((notation.decimal or ".")[-1]))
        index = columns.get(SAVED_INDEX)
        if index is not None and index.dtype.kind == "i" and index.is_unique and SAVED_INDEX not in known:
            del columns[SAVED_INDEX]
        table = pd.DataFrame(columns, pd.RangeIndex(len(self.cells)), copy=False)
        table.attrs = {"units": units} if units else {}
        return table

    def _text(self, cells: pd.Series) -> TextColumn:
        places, distinct = pd.factorize(cells)
        text = TextColumn(cells.name, places, distinct.tolist(), lambda row: f"line {self.line(cells.index[row])}")
        text.option_advice = "Pass"
        return text

    def _read_column(self, text: TextColumn, notation: TextNotation, missing: Collection[str] = ()) -> pd.Series:
        """The column as what it holds. Among categories, the words in `missing` are missing."""
        kind = text.kind(is_strict=self.classroom)
        values, _ = text.read(kind, notation)
        if kind == "category" and (unclear := text.respellings()[1]):
            advice = "Spell them alike; or, to keep them apart, name the column in categorical="
            raise text.ambiguous(unclear, f"which differ only in letter case, spaces or a full stop. {advice}")
        return values.mask(values.isin(missing)) if kind == "category" and text.counts.keys() & missing else values

    def _read_labels(self, text: TextColumn, notation: TextNotation) -> pd.Series:
        """The column as it is written. Numbers and truth values keep their type where that changes no spelling."""
        written = text.read("category", notation)[0]
        with suppress(AmbiguousColumnError):
            typed = self._read_column(text, notation)
            pairs = pd.concat([typed, written], axis=1).dropna().drop_duplicates().to_numpy()
            if all(str(plain(value)).removesuffix(".0").lower() == cell.lower() for value, cell in pairs):
                return typed
        return written

    def _read_like(self, text: TextColumn, notation: TextNotation, column: Column) -> pd.Series:
        """The column as a model knows it, whichever reader it was learned through."""
        if column.kind == "number" and column.unit is None and "%" in text.units and self.model:
            tests = [test for test in self.model.conditions if isinstance(test, Within) and test.column == column]
            cut = max((bound or 0 for test in tests for bound in (test.low, test.high)), default=0)
            if cut > 1 + max(quantity.value(".") for quantity in text.quantities.values()):  # It took 5% for 5.
                raise text.ambiguous([text.units["%"]], f"but the model cuts it at {cut}. Remove the % signs")
        if column.ordered:
            return read_text(text, column, notation)
        if column.holds == "date" and not text.strays("date"):
            return text.read("date", notation)[0]
        if column.values and not any(isinstance(value, str) for value in column.values):
            return self._read_column(text, notation)
        meant = dict.fromkeys([*EMPTY, *PANDAS_MISSING]) | {delimited.cleaned(v): v for v in column.values if v != ""}
        written = self._text(self.written[text.name])
        tidy = map(delimited.cleaned, written.distinct)
        values = [cell if cell in column.codes else meant.get(word, word) for cell, word in zip(written.distinct, tidy)]
        return pd.Series(values, dtype=object).take(written.places).reset_index(drop=True)


class LargeSource(Source):
    """Parquet that is too large for memory. Its `cells` have no rows, and `typed` gives an Ibis table."""

    def __init__(self, path: Path, like: Any = None) -> None:
        extra("duckdb", "ibis")
        connection = extra("ibis", "ibis").duckdb.connect()
        connection.raw_sql("SET enable_progress_bar = false")  # It would go to standard output, among the results.
        table = connection.read_parquet(parquet_dataset(path).files, hive_partitioning=path.is_dir())
        self.table = table.drop(*(name for name in table.columns if name.startswith("__index_level_")))
        super().__init__(pd.DataFrame(columns=list(self.table.columns)), like=like)
        self.label = str(path)

    def typed(self, *args: Any, **options: Any) -> Any:
        return self.table.rename(dict(zip(super().typed(*args, **options).columns, self.table.columns)))


def _decimal_mark(file: Delimited | Worksheet, rows: list[list[Any]]) -> str | None:
    """The one decimal mark that the first rows' numbers show; or else the one that the separator implies, if any."""
    shown = set()
    for cells in zip_longest(*rows, fillvalue=""):
        places, distinct = pd.factorize(pd.Index(cells, dtype=object))
        text = TextColumn("", places, distinct.tolist(), str)
        if not text.strays("number") and len(text.decimal_marks) == 1:
            shown.add(text.decimal_marks[0])
    return min(shown) if len(shown) == 1 else LIKELY_POINT if file.separator == "," else None


def _cleaned(cells: pd.Series) -> pd.Series:
    """A column of text with each distinct cell `cleaned` once."""
    if cells.dtype.kind in "if":
        return cells
    places, distinct = pd.factorize(cells.to_numpy())
    merged, kept = pd.factorize(pd.Index([delimited.cleaned(cell) for cell in distinct], dtype=object))
    categories = pd.Categorical.from_codes(merged.take(places), pd.Index(kept, dtype=object))
    return pd.Series(categories, cells.index, name=cells.name)
