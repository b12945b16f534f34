"""`read_table`: one reader for every kind of file."""

from __future__ import annotations

import io
import sys
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from ..export.files import FilePath
from ..messages import extra, not_found
from ..predicting import Predicting
from .grids import Grid, decoded, delimited, worksheet
from .values import Conventions, Texts, as_text

MAX_BYTES = 1_000_000_000


def read_table(
    path: FilePath,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    categorical: str | Iterable[str] = (),
    like: Predicting | None = None,
) -> pd.DataFrame:
    """Read CSV, TSV, Excel, Parquet or ARFF as people save them; "-" is standard input.

    Where a file can be read in two ways, the error names the cell and the option that settles it.

    encoding: of a text file that is not UTF-8. sheet: of a workbook.
    decimal: "." or ",". dayfirst: whether 01/02/2024 is in February.
    categorical: columns to take as they are written, even with a stray word or values that differ only in case.
    like: a Tree or RuleSet; the columns that it uses are read as it learned them.
    """
    source = Source(path, encoding, sheet)
    lenient = [source.name(name) for name in ([categorical] if isinstance(categorical, str) else categorical)]
    return source.typed(decimal, dayfirst, lenient, like)


def closest_name(wanted: Any, names: Collection[Hashable]) -> Hashable:
    """The name itself or, if only one differs from it in nothing but letter case and spaces, that one."""
    alike = [name for name in names if str(name).casefold().split() == str(wanted).casefold().split()]
    if wanted not in names and len(alike) != 1:
        raise not_found("column", wanted, names)
    return wanted if wanted in names else alike[0]


class Source:
    """A table as the file has it: text cells, unless the format has types of its own."""

    def __init__(self, path: FilePath | pd.DataFrame, encoding: str | None = None, sheet: str | None = None) -> None:
        self.label = "" if isinstance(path, pd.DataFrame) else "standard input" if path == "-" else str(path)
        with self._naming_the_file():
            found = path if isinstance(path, pd.DataFrame) else _open(path, encoding, sheet)
        self.grid = found if isinstance(found, Grid) else None
        self.cells = found.cells if isinstance(found, Grid) else found

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"{self.label}: {error}") from None

    def name(self, wanted: Any) -> Hashable:
        return closest_name(wanted, list(self.cells.columns))

    def typed(
        self, decimal: str | None, dayfirst: bool | None, lenient: Collection[Hashable], like: Predicting | None
    ) -> pd.DataFrame:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        model, known = like._model if like is not None else None, {}
        for column in [*model.columns, model.origin.target] if model else []:
            try:
                known[self.name(column.name)] = column
            except KeyError:
                continue  # Whatever needs the column will say so.
        if not self.grid:
            return self.cells.rename(columns={name: column.name for name, column in known.items()})
        with self._naming_the_file():
            _refuse_headless(self.cells)
            texts = {name: Texts(self.cells[name]) for name in self.cells.columns}
            shown = {decimal} if decimal else {one.marks[0] for one in texts.values() if len(one.marks) == 1}
            conventions = Conventions(
                dict.fromkeys(".,", *shown) if len(shown) == 1 else self.grid.usual_decimal, dayfirst
            )
            columns = {}
            for name, one in texts.items():
                if name in known:
                    is_target = (
                        model and known[name] is model.origin.target
                    )  # It may be absent, or only partly filled in.
                    try:
                        columns[known[name].name] = conventions.like(one, known[name])
                    except ValueError:
                        if not is_target or name not in lenient:
                            raise
                        columns[known[name].name] = as_text(one)
                else:
                    columns[name] = conventions.typed(one, lenient=name in lenient or model is not None)
        first = columns.get("Unnamed: 0")
        if first is not None and first.dtype.kind == "i" and first.is_unique and "Unnamed: 0" not in known:
            del columns["Unnamed: 0"]  # A saved index.
        return pd.DataFrame(columns, pd.RangeIndex(len(self.cells)))


def _open(path: FilePath, encoding: str | None, sheet: str | None) -> Grid | pd.DataFrame:
    file = Path(path).expanduser()
    too_large = path != "-" and file.stat().st_size > MAX_BYTES
    data = b"" if too_large else sys.stdin.buffer.read(MAX_BYTES + 1) if path == "-" else file.read_bytes()
    if too_large or len(data) > MAX_BYTES:
        raise ValueError(f"The file is over the limit of {MAX_BYTES:,} bytes")
    suffix = file.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return worksheet(data, sheet)
    if suffix in (".xls", ".ods", ".numbers", ".json", ".zip", ".gz"):
        raise ValueError(f"A {suffix} file cannot be read as a table; save it as .csv or .xlsx")
    if suffix in (".parquet", ".pq"):
        extra("pyarrow", "parquet")
        df = pd.read_parquet(io.BytesIO(data))
        return df.reset_index(drop=not any(df.index.names))
    return _arff(decoded(data, encoding)) if suffix == ".arff" else delimited(decoded(data, encoding))


def _arff(text: str) -> pd.DataFrame:
    arff = extra("arff", "arff")
    try:
        content = arff.loads(text)
    except arff.ArffException as error:
        raise ValueError(f"This ARFF file cannot be read: {error}") from None
    df = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    kinds = {
        name: pd.CategoricalDtype(kind) if isinstance(kind, list) else float
        for name, kind in content["attributes"]
        if kind != "STRING"
    }
    return df.astype(kinds)


def _refuse_headless(cells: pd.DataFrame) -> None:
    """A header in which every name looks like one more value of its column is a row of data."""
    names = [str(name) for name in cells.columns]

    def is_value(place: int) -> bool:
        return bool(Texts(pd.Series([names[place]])).marks) or bool((cells.iloc[:, place] == names[place]).any())

    if len(set(names)) < len(names) or (
        len(names) > 1 and names != [str(i) for i in range(len(names))] and all(map(is_value, range(len(names))))
    ):
        raise ValueError(
            f"The first row ({', '.join(names[:5])}) looks like data; "
            "add a header row that gives each column its own name"
        )
