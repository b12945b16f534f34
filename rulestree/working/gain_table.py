"""`gain_table`: the working of one node."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from ..core import measures
from ..core.keywords import TREE_OPTIONS
from ..core.measures import IMPURITIES
from ..core.messages import not_found
from ..core.options import refuse_rule_learners, takes
from ..learners.trees.grow import options_for
from ..printing import wording
from ..printing.document import Document, Paragraph
from ..printing.printable import Printable
from ..tables.columns import plain_name
from ..tables.conditions import name_of
from .blank import blank_frame, form, question_of
from .grid import Layout, page
from .node import NodeRecord, Split
from .problem import Problem
from .pruning import one_split_pruned


@takes(TREE_OPTIONS)
def gain_table(
    df: pd.DataFrame | None = None,
    target: Hashable = None,
    where: Mapping[Any, Any] | None = None,
    *,
    classes: Sequence[Any] | None = None,
    full: bool = False,
    decimals: int = 3,
    blank: bool = False,
    **options: Any,
) -> GainTable:
    """The working of one node: plain ID3's at any table size, unless the options say otherwise.

    Parameters
    ----------
    df, target
        As for `learn`. For an exercise that gives only counts, leave them out and pass `counts=`: [9, 5] for a node;
        {"Wind": [[6, 2], [3, 3]]} or {"Wind": {"Weak": [6, 2], "Strong": [3, 3]}} for splits; or the text
        "[9+,5-] -> [6+,2-] [3+,3-]".
    where : dict, optional
        The path to the node, in the tree's own keys: {"Outlook": "Rainy", "Temp": "<=23.75"}.
    classes : list, optional
        With no table, the names of the classes that are counted.
    full : bool
        Write out every formula and threshold, not only the table.
    decimals : int
        How many to print, rounded half up.
    blank : bool
        Leave the figures out, as an exercise that `check(table=...)` reads back.
    **options

    Returns
    -------
    GainTable

    Examples
    --------
    >>> from rulestree import gain_table, load_dataset
    >>> table = gain_table(load_dataset("weather"), "Play")
    >>> table.best, round(table.entropy, 3)
    ('Outlook', 0.94)
    >>> round(gain_table(counts=[[6, 2], [3, 3]]).to_frame()["gain"].item(), 3)
    0.048
    """
    refuse_rule_learners(options)
    problem = Problem(df, target, {"algorithm": "id3", **options}, classes)
    record = problem.at(where)
    default, note = options_for(record.table, options), ""
    if default.algorithm != record.options.algorithm and not problem.counts_only:
        note = f"At this size, learn() uses {default.preset.title}, and may choose otherwise: see tree.working()."
    return GainTable(record, note, problem.counts_only, full=full, decimals=decimals, blank=blank)


class GainTable(Printable):
    """One node's working. `to_text`, `to_markdown`, `to_html` and `to_latex` take `full`, `decimals` and `blank`."""

    def __init__(self, record: NodeRecord, note: str = "", counts_only: bool = False, **style: Any) -> None:
        self._record, self._note, self._counts_only, self._style = record, note, counts_only, style
        self._layout = Layout(record, style.get("decimals", 3))

    def __getattr__(self, name: str) -> float:
        """The node's impurities: `entropy`, `gini` and the like; in regression, `sd`, `variance`, `sse`."""
        if name not in IMPURITIES or IMPURITIES[name].regression != self._record.schema.regression:
            raise AttributeError(f"This gain table has no {name}")
        return float(IMPURITIES[name].of(self._record.counts, self._record.options.log_base))

    @property
    def best(self) -> Hashable:
        """The column chosen, or None if the node is a leaf."""
        return next(iter(self.tied), None)

    @property
    def tied(self) -> list[Hashable]:
        """The columns that share the best score, the chosen one first."""
        return self._record.winners

    def to_frame(self, blank: bool | None = None) -> pd.DataFrame:
        """Each column's figures, unrounded; or the blank exercise, to be saved, filled in and given to `check`."""
        is_blank = self._style.get("blank") if blank is None else blank
        return blank_frame(self._record) if is_blank else self._layout.frame()

    def branches(self, column: Hashable = None) -> pd.DataFrame:
        """A row for each branch of each column (or of one): its rows, class counts, weight and impurity."""
        splits = self._record.splits.values() if column is None else [self._record.splits[self._row(column)]]
        lines = [line for split in splits for line in self._branches_of(split)]
        return pd.DataFrame(lines).assign(branch=pd.Series([line["branch"] for line in lines], dtype=object))

    def _branches_of(self, split: Split) -> Iterator[dict[Any, Any]]:
        record, schema = self._record, self._record.schema
        sizes, expected = record.options.scorer.size(split.table), measures.expected(split.table, split.table.sum(1))
        impurities = [one for one in IMPURITIES.values() if one.regression == schema.regression]
        for branch, counts in enumerate(split.table.T):
            key = split.conditions[branch].key() if len(sizes) > 1 or not split.column.ordered else "all"
            line: dict[Any, Any] = {"column": split.column.name, "branch": key}
            line |= {"rows": sizes[branch], "weight": sizes[branch] / sizes.sum()}
            line |= {one.own.key: float(one.of(counts, record.options.log_base)) for one in impurities}
            if schema.regression:
                line["mean"] = record.mean(counts)
            for label, count, by_chance in zip(schema.target.values, counts, expected[:, branch]):
                line[f"count {label}" if label in line else label] = count
                if record.options.scorer.against_expected:
                    line[f"expected {label}"] = by_chance
            yield line

    def thresholds(self, column: Hashable) -> pd.DataFrame:
        """Every candidate threshold of an ordered column: the two values that it lies between, and its figures."""
        row = self._row(column)
        described = self._record.splits[row].column
        if not described.ordered:
            raise ValueError(f"Column {column!r} is a category, so it has no thresholds")
        found = self._record.thresholds_of(row)
        places = {"threshold": found.cuts, "low": found.low, "high": found.high}
        columns: dict[str, Any] = {name: list(map(described.show, values)) for name, values in places.items()}
        columns["rows_below"], columns["rows_above"] = self._record.options.scorer.size(found.tables)[:2]
        columns |= {name: figure for name, figure in found.figures.items() if name != "known"}
        return pd.DataFrame(columns | {"allowed": found.allowed})

    def _row(self, column: Hashable) -> int:
        rows = {split.column.name: row for row, split in self._record.splits.items()}
        if plain_name(column) not in rows:
            raise not_found("column in this table named", column, rows)
        return rows[plain_name(column)]

    def _document(self, **style: Any) -> Document:
        return self._write(**(self._style | style))

    def _write(self, full: bool = False, decimals: int = 3, blank: bool = False) -> Document:
        record = self._record
        document: Document = [Paragraph(f"{name_of(record.schema.target)}: {wording.method(record.schema)}")]
        if blank:
            question = [*question_of(record, self._counts_only), Paragraph(f"{record.title}: fill in the table.")]
            return document + question + form(record, with_counts=self._counts_only)
        document += page(Layout(record, decimals), full)
        if record.options.confidence is not None and record.tied:
            document += one_split_pruned(record, decimals)
        return [*document, Paragraph(self._note)] if self._note else document
