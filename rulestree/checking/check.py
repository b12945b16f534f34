"""`check`, and the Check that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from ..core.arguments import takes
from ..core.keywords import TREE_OPTIONS, Keyword
from ..core.measures import IMPURITIES, SPLIT_MEASURES
from ..core.messages import listed, not_found
from ..core.options import stated_task
from ..data.cells import Frame
from ..data.conditions import name_of
from ..formats.document import Document, Grid, Paragraph
from ..formats.printable import Printable
from ..teaching.node import NodeRecord
from ..teaching.problem import Problem
from ..teaching.working import asked_for
from ..tree import Tree
from .answers import Answers
from .choices import judge_choices
from .claims import Claim, from_keywords
from .findings import Finding
from .judge import Judge
from .meanings import CRITERION_OF, Meanings
from .trees import judge_tree

FIGURES = {
    "entropy": Keyword("figure", "the node's own"),
    "branch_entropy": Keyword("{column: {branch: figure}}", "each branch's entropy"),
}
for key, measure in SPLIT_MEASURES.items():
    kind = "figure for the node, or {column: figure}" if key in IMPURITIES else "{column: figure}"
    FIGURES[key] = Keyword(kind, f"the {measure.name.heading} of each column's split")


@takes(FIGURES | TREE_OPTIONS)
def check(
    df: pd.DataFrame,
    target: Hashable,
    where: Mapping[Any, Any] | None = None,
    *,
    threshold: Mapping[Any, Any] | None = None,
    subset: Mapping[Any, Any] | None = None,
    best: Hashable = None,
    tree: Mapping[Any, Any] | None = None,
    table: pd.DataFrame | None = None,
    **options: Any,
) -> Check:
    """Check hand-computed figures for one node, and name the slip behind each wrong one.

    Figures are numbers, or strings, which keep their trailing zeros.

    Parameters
    ----------
    df, target, where
        As for `gain_table`.
    threshold, subset : {column: threshold} and {column: values}, optional
        The split at which that column's figures are judged.
    best : column name, optional
        The column that you would split on.
    tree : nested dict, optional
        A learned Tree is judged by its own options.
    table : DataFrame, optional
        With headings like Column, Branch, Entropy, Remainder and Gain, in any letter case.
    **options

    Returns
    -------
    Check

    Examples
    --------
    >>> from rulestree import check, load_dataset
    >>> check(load_dataset("weather"), "Play", entropy=0.652).to_frame()["cause"].tolist()
    ['natural_log']
    """
    asked = {name: value for name, value in options.items() if name not in FIGURES}
    claims = list(from_keywords({name: options.get(name) for name in FIGURES}))
    for name, by_column in (("threshold", threshold), ("subset", subset)):
        if not isinstance(by_column, Mapping | None):
            raise TypeError(f"{name}= takes a dict by column")
    if not (claims or threshold or subset or best is not None or tree is not None or table is not None):
        raise ValueError("There is nothing to check: give figures such as entropy= or gain=, or table= or tree=")
    if isinstance(tree, Tree) and tree._model.origin.options:
        asked = asked_for(tree._model.origin, asked) | asked
    measures = [claim.measure for claim in claims] + ([] if table is None else Answers(table).meanings)
    criteria = [CRITERION_OF[measure] for measure in measures if measure in CRITERION_OF]
    if criteria and not stated_task(asked):  # The figures say what the student took the task to be.
        asked["task"] = "regression" if criteria[0] in ("sd", "variance") else "classification"

    problem = Problem(df, target, {"algorithm": "id3", **asked})
    record = problem.at(where)
    work: dict[str, tuple[list[Claim], dict[Any, Any]]] = {record.title: (claims, dict(threshold or {}))}
    unread = [] if table is None else _add_table(problem, record, table, work)
    findings: list[Finding] = []
    for title, (node_claims, thresholds) in work.items():
        here = title == record.title
        node, subsets = (record, subset or {}) if here else (_node_named(problem, title), {})
        judge = Judge(Meanings(problem, node, thresholds, subsets), node_claims)
        judge_choices(judge, best if here else None)
        findings += [one if here else one._replace(message=f"Under {title}: {one.message}") for one in judge.findings]
    findings += [] if tree is None else [judge_tree(record, tree)]
    return Check(record, findings, unread)


def _add_table(
    problem: Problem, record: NodeRecord, table: pd.DataFrame, work: dict[str, tuple[list[Claim], dict[Any, Any]]]
) -> list[str]:
    """Add the table's figures to each node's, and give the headings that were not read."""
    target = record.origin.target
    answers, count = Answers(table, target.values), 0
    columns = {str(name).strip().casefold(): name for name in Frame(problem.df).labels if name != target.name}
    for title in dict.fromkeys(row.get("node") for row in answers.rows):
        rows = [row for row in answers.rows if row.get("node") == title]
        claims, thresholds = work.setdefault(record.title if title is None else str(title).strip(), ([], {}))
        found = list(answers.claims(rows, target.name, columns))
        claims += found
        count += len(found)
        for row in rows:
            if "threshold" in row and "column" in row:
                thresholds.setdefault(
                    columns.get(str(row["column"]).strip().casefold(), row["column"]), row["threshold"]
                )
    if not count:
        raise ValueError(answers.nothing_read())
    return answers.unread


def _node_named(problem: Problem, title: str) -> NodeRecord:
    """The node of the grown tree that has this title in the working."""
    record = problem.root
    while record.title != title:
        children = [record.child(condition) for row in record.tied[:1] for condition in record.splits[row].conditions]
        on_the_way = [child for child in children if f"{title} AND ".startswith(f"{child.title} AND ")]
        if not on_the_way:
            raise not_found("node", title, [child.title for child in children] or [record.title])
        record = on_the_way[0]
    return record


class Check(Printable):
    """A verdict on each figure: right, rounding or wrong."""

    def __init__(self, record: NodeRecord, findings: list[Finding], unread: list[str]) -> None:
        under = f", under {record.title}" if record.path else ""
        self._heading = f"{name_of(record.origin.target)}{under}: {record.origin.method()}"
        self._findings, self._unread = findings, unread

    @property
    def ok(self) -> bool:
        """True if nothing is wrong."""
        return all(finding.verdict != "wrong" for finding in self._findings)

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure: measure, column, branch, given, exact, verdict, cause and message."""
        frame = pd.DataFrame(self._findings, columns=list(Finding._fields), dtype=object)
        return frame.astype(
            {name: float for name in ("given", "exact") if all(isinstance(value, float) for value in frame[name])}
        )

    def _document(self) -> Document:
        verdicts = [finding.verdict for finding in self._findings]
        tally = ", ".join(
            f"{verdicts.count(word)} {word}" for word in ("right", "rounding", "wrong") if word in verdicts
        )
        grid = Grid(["Verdict", ""], [[finding.verdict, finding.message] for finding in self._findings], prose=1)
        notes = [f"Not checked, because the heading is not known: {listed(self._unread)}."] if self._unread else []
        notes.append(f"{tally}. Nothing is wrong." if self.ok else f"{tally}.")
        return [Paragraph(self._heading), grid, *map(Paragraph, notes)]
