"""`gain_table`: the working of one node."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from .. import measures, options
from ..data.columns import plain_name
from ..data.conditions import name_of
from ..export.document import Document, Paragraph
from ..export.printable import Printable
from ..messages import not_found
from ..options import Names
from .formulas import MEASURES
from .node import Place
from .page import page
from .sheet import Sheet
from .study import Study


def gain_table(
    df: pd.DataFrame,
    target: Hashable,
    where: Mapping[Any, Any] | None = None,
    *,
    full: bool = False,
    decimals: int = 3,
    blank: bool = False,
    algorithm: str | None = None,
    criterion: str | None = None,
    task: str = "auto",
    features: Names = None,
    ignore: Names = None,
    categorical: Names = None,
    weights: Any = None,
    missing: str | None = None,
    prune: bool | None = None,
    max_depth: int | None = None,
    min_samples_leaf: float | None = None,
    min_samples_split: float | None = None,
    min_gain: float | None = None,
    min_cv: float | None = None,
    splitter: str = "best",
    leaves: str = "constant",
    random_state: int | None = None,
) -> GainTable:
    """The working of one node: plain ID3's at any table size, unless the options (those of `learn`) say otherwise.

    where: the path to the node, in the tree's own keys: {"Outlook": "Rainy", "Temp": "<=23.75"}.
    full: write out every formula and threshold, not only the table.
    decimals: how many to print, rounded half up.
    blank: leave the figures out, as an exercise that `check(table=...)` reads back.
    """
    asked = options.given(locals())
    place = Study(df, target, {"algorithm": "id3", **asked}).at(where)
    default = options.settle(asked, place.options.task, place.table.total)
    return GainTable(
        place,
        replace(place, options=default) if default.algorithm != place.options.algorithm else None,
        full=full,
        decimals=decimals,
        blank=blank,
    )


class GainTable(Printable):
    """One node's working. `to_text`, `to_markdown`, `to_html` and `to_latex` take `full`, `decimals` and `blank`."""

    def __init__(self, place: Place, by_default: Place | None = None, **style: Any) -> None:
        self._place, self._by_default, self._style = place, by_default, style
        self._sheet = Sheet(place, style.get("decimals", 3))

    def _impurity(self, measure: str) -> float:
        if self._place.origin.regression != (measure in ("sd", "variance")):
            raise AttributeError(f"A gain table for {self._place.options.task} has no {measure}")
        return float(MEASURES[measure](self._place.counts))

    entropy = property(lambda self: self._impurity("entropy"), doc="The node's entropy, in bits.")
    gini = property(lambda self: self._impurity("gini"), doc="The node's Gini impurity.")
    sd = property(lambda self: self._impurity("sd"), doc="In regression, the node's population standard deviation.")
    variance = property(lambda self: self._impurity("variance"), doc="In regression, the node's variance.")

    @property
    def best(self) -> Hashable:
        """The column chosen, or None if the node is a leaf."""
        return next(iter(self.tied), None)

    @property
    def tied(self) -> list[Hashable]:
        """The columns that share the best score, the chosen one first."""
        return self._place.winners

    def to_frame(self, blank: bool | None = None) -> pd.DataFrame:
        """Each column's figures, unrounded; or the blank exercise, to be saved, filled in and given to `check`."""
        if not (self._style.get("blank") if blank is None else blank):
            return self._sheet.frame()
        grid = self._sheet.blank(as_frame=True)
        return pd.DataFrame(
            [[cell or None for cell in row] for row in grid.rows], columns=list(grid.header), dtype=object
        )

    def branches(self, column: Hashable = None) -> pd.DataFrame:
        """A row for each branch of each column (or of one): its rows, class counts, weight and impurity."""
        place, origin, records = self._place, self._place.origin, []
        for split in place.splits.values() if column is None else [place.splits[self._row(column)]]:
            sizes = place.options.scorer.size(split.table)
            for condition, counts, size, due in zip(
                split.conditions, split.table.T, sizes, measures.expected(split.table).T
            ):
                record = {
                    "column": split.column.name,
                    "branch": condition.key() if len(sizes) > 1 or not split.column.ordered else "all",
                    "rows": size,
                    "weight": size / sizes.sum(),
                }
                record |= {
                    name: float(MEASURES[name](counts))
                    for name in (("sd", "variance") if origin.regression else ("entropy", "gini"))
                }
                if origin.regression:
                    record["mean"] = place.mean(counts)
                for label, count, expected in zip(origin.target.values, counts, due):
                    record[f"count {label}" if label in record else label] = count  # type: ignore[index]
                    record |= {f"expected {label}": expected} if place.options.scorer.against_expected else {}
                records.append(record)
        frame = pd.DataFrame(records)
        return frame.assign(branch=pd.Series([record["branch"] for record in records], dtype=object))

    def thresholds(self, column: Hashable) -> pd.DataFrame:
        """Every candidate threshold of an ordered column: the two values that it lies between, and its figures."""
        row = self._row(column)
        described = self._place.splits[row].column
        if not described.ordered:
            raise ValueError(f"Column {column!r} is a category, so it has no thresholds")
        found, size = self._sheet.thresholds(row), self._place.options.scorer.size
        values = {
            name: list(map(described.show, part))
            for name, part in (("threshold", found.cuts), ("low", found.low), ("high", found.high))
        }
        figures = {name: figure for name, figure in found.figures.items() if name != "known"}
        return pd.DataFrame(
            {
                **values,
                "rows_below": size(found.tables[:, 0]),
                "rows_above": size(found.tables[:, 1]),
                **figures,
                "allowed": found.allowed,
            }
        )

    def _row(self, column: Hashable) -> int:
        rows = {split.column.name: row for row, split in self._place.splits.items()}
        if plain_name(column) not in rows:
            raise not_found("column in this table named", column, rows)
        return rows[plain_name(column)]

    def _document(self, **style: Any) -> Document:
        return self._write(**(self._style | style))

    def _write(self, full: bool = False, decimals: int = 3, blank: bool = False) -> Document:
        place, other = self._place, self._by_default
        document = [
            Paragraph(f"{name_of(place.origin.target)}: {place.origin.method()}"),
            *page(Sheet(place, decimals), full, blank),
        ]
        if other and not blank:
            ours, theirs = (one.splits[one.tied[0]] if one.tied else None for one in (place, other))
            if (ours and ours.conditions) != (theirs and theirs.conditions):
                choice = (
                    "no split"
                    if not theirs
                    else str(theirs.conditions[0])
                    if theirs.column.ordered
                    else name_of(theirs.column)
                )
                text = (
                    "On a table this large, "
                    f"learn() uses {other.options.preset.title} and would choose {choice} here: see tree.working()."
                )
                document.append(Paragraph(text))
        return document
