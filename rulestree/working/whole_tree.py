"""`tree.working()`: every node's working in order, then the pruning. Only the nodes that are read are worked out."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from ..core.messages import counted, listed, percent
from ..models.counting import Risks
from ..models.decision_tree import DecisionTree
from ..models.outcomes import Schema
from ..models.quota import Quota, riskiest_first
from ..printing import wording
from ..printing.document import Document, Figure, Grid, Heading, Paragraph
from ..printing.printable import Printable
from ..tables.conditions import joined, merged, name_of, quoted
from ..tables.prepare import prepare
from ..tables.table import Table
from .blank import data, form, question_of
from .gain_table import GainTable
from .grid import Layout, check_decimals, node_sum, page
from .history import paths_of
from .node import NodeRecord
from .pruning import MOST_DECISIONS, pruning_page

MOST_NODES, MOST_LEAVES = 200, 60  # In print. Frames are whole.
LARGE_TABLE = 1_000  # With more rows than this, only the largest nodes are printed unless a depth is given...
PREVIEW_SPLITS = 160  # ...as many as have this many columns' splits between them.


def options_of(schema: Schema, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that would learn this model again."""
    if not schema.options:
        instead = "check(df, target, tree=...) compares it with the algorithm"
        raise ValueError(f"A hand-written or imported tree has no working; {instead}")
    options = asdict(schema.options) | {"counts": schema.counts, "weights": schema.weights}
    options |= {"positive": schema.positive, "groups": schema.groups}
    options |= {name: given[name] for name in ("counts", "weights") if given.get(name) is not None}
    if schema.costs:
        classes = list(schema.target.values[: len(schema.costs)])
        options["costs"] = pd.DataFrame(np.array(schema.costs), classes, classes)
    options["features"] = [column.name for column in schema.features]
    options["kinds"] = {column.name: column.kind for column in schema.features}
    return {name: value for name, value in options.items() if value is not None}


class Working(Printable):
    """A whole tree's working, from `Tree.working`. Iterating over it gives each node's `GainTable`.

    `to_text`, `to_markdown`, `to_html` and `to_latex` take `full`, `decimals` and `blank` too.

    Examples
    --------
    >>> from rulestree import learn, load_dataset
    >>> [table.best for table in learn(load_dataset("weather"), "Play").working() if table.best]
    ['Outlook', 'Temp', 'Windy']
    """

    def __init__(
        self, model: DecisionTree, table: Table | None, df: Any, given: Any, max_depth: int | None, **style: Any
    ) -> None:
        options = options_of(model.schema, given)
        if df is not None:
            as_written = [column.name for column in model.columns if not column.ordered and not column.text]
            table = prepare(df, model.schema.target.name, options | {"categorical": as_written})
        if table is None or model.schema.options is None:
            raise ValueError("A saved tree holds no training rows: pass its table, as tree.working(df)")
        check_decimals(style["decimals"])
        self._schema, self._max_depth, self._style = model.schema, max_depth, style
        self._root = NodeRecord.root(table, model.schema.options, model.schema.quota)
        self._history = self._root.history
        _check_same_tree(self._history.final, model)

    def _nodes(self) -> Iterator[int]:
        """The nodes as they were grown, in reading order, but not those inside a subtree that pruning removed."""
        stack = [(0, 0)]
        while stack:
            index, depth = stack.pop()
            yield index
            if self._history.has_kept_split[index] and depth != self._max_depth:
                stack += [(child, depth + 1) for child in reversed(self._history.grown.nodes[index].children)]

    def _records(self, wanted: Collection[int]) -> Iterator[tuple[int, NodeRecord]]:
        """These nodes with their rows, in reading order. Each one's parent must be among them."""
        path: list[NodeRecord] = []
        for index, depth, condition in self._history.grown.walk():
            if index in wanted or not index:
                path[depth:] = [path[depth - 1].child(condition, self._root.table) if condition else self._root]
                yield index, path[-1]

    def __iter__(self) -> Iterator[GainTable]:
        """Each node's gain table, in reading order."""
        return (GainTable(record, **self._style) for _, record in self._records(set(self._nodes())))

    def to_frame(self, blank: bool | None = None) -> pd.DataFrame:
        """The gain tables of the nodes that were split, one under another; or the blank exercise."""
        blank = self._style["blank"] if blank is None else blank
        frames = []
        for _, record in self._records(set(filter(self._was_split, self._nodes()))):
            table = GainTable(record)
            frame = table.to_frame(blank)
            if not blank:
                frame = frame.assign(chosen=[name == table.best for name in frame.index]).reset_index()
            frame.insert(0, "Node" if blank else "node", record.title, allow_duplicates=True)
            frames.append(frame)
        return pd.concat(frames, ignore_index=True)

    def pruning(self) -> pd.DataFrame:
        """Every pruning decision in the order made, with its estimates. A node is named by where its split grew."""
        return self._history.decisions()

    def _largest(self, nodes: list[int]) -> list[int]:
        """The nodes with the most rows. None has more than its parent, so they are the top of the tree."""
        count = np.clip(PREVIEW_SPLITS // max(1, len(self._root.table.features)), 3, MOST_NODES)
        outcomes = self._history.grown.outcomes
        return sorted(nodes, key=lambda index: -outcomes[index].size)[:count]

    def _was_split(self, index: int) -> bool:
        return bool(self._history.grown.nodes[index].conditions)

    def _document(self, **style: Any) -> Document:
        return self._write(**(self._style | style))

    def _write(self, full: bool, decimals: int, blank: bool) -> Document:
        nodes = list(self._nodes())
        is_a_preview = self._max_depth is None and not blank and self._root.table.total > LARGE_TABLE
        shown = self._largest(nodes) if is_a_preview else nodes[:MOST_NODES]
        document: Document = [Paragraph(wording.headline(self._schema))]
        to_hand_out = full and not blank and self._schema.classroom
        if blank:
            document += question_of(self._root)
        elif to_hand_out:
            document.append(data(self._root))
        for number, (index, record) in enumerate(self._records(set(shown)), start=1):
            heading = Heading(f"Node {number}: {record.title}", 3)
            if not blank:
                numbers = [str(row + 1) for row in record.rows.tolist()] if to_hand_out and record.path else []
                rows = [Paragraph(f"Row{'s' * (len(numbers) > 1)} {listed(numbers, len(numbers))}.")] if numbers else []
                document += [heading, *rows, *self._node(index, Layout(record, decimals), full)]
            elif self._was_split(index) or not index:
                document += [heading, *form(record, str(number))]
        if len(shown) < len(nodes):
            which = f"the {len(shown)} largest" if is_a_preview else f"the first {len(shown)}"
            advice = "For more, choose a max_depth, or iterate over the working."
            document.append(Paragraph(f"These are {which} of {counted(len(nodes), 'node')}. {advice}"))
        most_decisions = len(shown) if is_a_preview and len(shown) < len(nodes) else MOST_DECISIONS
        if blank:
            return document
        deepest = np.inf if self._max_depth is None else self._max_depth
        document += pruning_page(self._history, deepest, most_decisions, decimals)
        if self._schema.quota:
            document += _quota_page(self._history.final, self._schema.quota, self._history.added, decimals)
        return document + _tree_and_rules(self._history.final) if to_hand_out else document

    def _node(self, index: int, layout: Layout, full: bool) -> Document:
        history, document = self._history, page(layout, full, named=False)
        if history.lengths:
            children = [history.in_draft[child] for child in history.grown.nodes[index].children]
            document += node_sum(layout, history.lengths, history.in_draft[index], children)
        if self._was_split(index) and history.unpruned[index] and not history.kept[index]:
            limit = f"max_leaves={history.options.max_leaves}"
            document.append(Paragraph(f"To keep to {limit}, this split was later taken away."))
        elif self._was_split(index) and not history.kept[index]:
            is_raised = history.has_kept_split[index]
            fate = "put a split from below in this one's place" if is_raised else "took this split away"
            document.append(Paragraph(f"Pruning later {fate}."))
        return document


def _tree_and_rules(model: DecisionTree) -> Document:
    """The finished tree, indented with bars as Weka prints one; and a rule for each leaf."""
    paths, target = paths_of(model), name_of(model.schema.target)
    branches: Document = []
    rules: Document = []
    for index, depth, condition in model.walk():
        line = f"{'|   ' * (depth - 1)}{condition or 'All rows'}"
        if not model.nodes[index].conditions:
            answer = model.schema.answer(model.outcomes[index])
            branches.append(Paragraph(f"{line} → {answer}"))
            rules.append(Paragraph(f"{f'IF {joined(paths[index])} THEN' if depth else 'ELSE'} {target} = {answer}"))
        elif depth:
            branches.append(Paragraph(line))
    return [Heading("The tree", 3), *branches, Heading("Its rules", 3), *rules]


def _check_same_tree(learned: DecisionTree, model: DecisionTree) -> None:
    """Refuse to show the working of a tree other than the one that was asked about."""
    ours, theirs = (np.array([node.outcome.summary for node in tree.nodes]) for tree in (learned, model))
    tests = ((one.conditions, other.conditions) for one, other in zip(learned.nodes, model.nodes))
    same_tests = all(one == other or list(map(str, one)) == list(map(str, other)) for one, other in tests)
    if not (same_tests and ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-9, atol=1e-6)):
        raise ValueError(
            "This table does not give this tree: pass the one that it was learned from, with its counts= or weights= "
            "if it had any. A tree has no working if it was saved after prune(), has its quota from recount(), or "
            "was grown by an earlier release's learner: learn it again"
        )


def _quota_page(model: DecisionTree, quota: Quota, added: Sequence[int], decimals: int) -> Document:
    """How a tree meets its quota, from the riskiest leaf down. `added` are the nodes that were split for it."""
    schema = model.schema
    titles = [joined(merged(path)) or "All rows" for path in paths_of(model)]
    document: Document = [Heading("The quota", 3), Paragraph(f"{wording.case_definition(schema)}.")]
    for index in added:
        step = f"{titles[index]} is split at {model.nodes[index].conditions[0]}"
        document.append(Paragraph(f"{step}. That split is there to come nearer the quota, and not for its gain."))
    until = "as far as they fit" if quota.kind == "flag" else "until enough cases are caught"
    how = f"Leaves answer {quoted(schema.of_interest)}, the riskiest first, {until}."
    if schema.smoothing:
        how += " A leaf's risk is its rate of cases, drawn a little towards its parent's."
    risk, sizes, cases, _ = Risks.of(model, quota)
    order, rows = [index for index in riskiest_first(risk) if sizes[index]], []
    for index, *so_far in zip(order, sizes[order].cumsum() / sizes.sum(), cases[order].cumsum() / cases.sum()):
        figures = [Figure.amount(sizes[index]), Figure.amount(cases[index]), Figure.fixed(risk[index], decimals)]
        figures += [Figure(percent(share), share) for share in so_far]
        rows.append([titles[index], *figures, schema.answer(model.outcomes[index])])
    header = ["Leaf", "Rows", "Cases", "Risk", "Rows so far", "Cases so far", "Answer"]
    document += [Paragraph(how), Grid(header, rows[:MOST_LEAVES], prose=0)]
    if len(rows) > MOST_LEAVES:
        document.append(Paragraph(f"... and {counted(len(rows) - MOST_LEAVES, 'other')}; rules() has them all."))
    return document
