"""`check`, and the Check that it returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from .. import options
from ..data.cells import Frame
from ..data.conditions import name_of
from ..export.document import Document, Grid, Paragraph
from ..export.printable import Printable
from ..messages import listed, not_found
from ..options import Names
from ..tree import Tree
from ..working.node import Place
from ..working.study import Study
from ..working.whole import asked_for
from .choices import judge_choices
from .claims import Answers, Claim, from_keywords
from .findings import Finding
from .judge import Judge
from .meanings import CRITERION_OF, Meanings
from .trees import judge_tree

FIGURES = (
    "entropy",
    "branch_entropy",
    "remainder",
    "gain",
    "split_info",
    "gain_ratio",
    "gini",
    "chi_square",
    "sd",
    "sdr",
)
ByColumn = Mapping[Any, Any] | None


def check(
    df: pd.DataFrame,
    target: Hashable,
    where: Mapping[Any, Any] | None = None,
    *,
    entropy: float | str | None = None,
    branch_entropy: ByColumn = None,
    remainder: ByColumn = None,
    gain: ByColumn = None,
    split_info: ByColumn = None,
    gain_ratio: ByColumn = None,
    gini: float | str | ByColumn = None,
    chi_square: ByColumn = None,
    sd: float | str | ByColumn = None,
    sdr: ByColumn = None,
    threshold: ByColumn = None,
    subset: ByColumn = None,
    best: Hashable = None,
    tree: Mapping[Any, Any] | None = None,
    table: pd.DataFrame | None = None,
    algorithm: str | None = None,
    criterion: str | None = None,
    task: str | None = None,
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
    splitter: str | None = None,
    leaves: str | None = None,
    random_state: int | None = None,
) -> Check:
    """Check hand-computed figures for the node at `where`, and name the slip behind each wrong one.

    Figures are numbers, or strings, which keep their trailing zeros. The options are those of `gain_table`.

    entropy: the node's. branch_entropy: {column: {branch: x}}.
    remainder, gain, split_info, gain_ratio, chi_square, sdr: {column: x}.
    gini, sd: x for the node, or {column: x} after a split.
    threshold, subset: {column: t} and {column: values}, the split at which that column's figures are judged.
    best: the column that you would split on.
    tree: a nested dict. A learned Tree is judged by its own options.
    table: a DataFrame with headings like Column, Branch, Entropy, Remainder and Gain, in any letter case.
    """
    arguments = dict(locals())
    asked = options.given(arguments)
    claims = list(from_keywords({name: arguments[name] for name in FIGURES}))
    for name in ("threshold", "subset"):
        if not isinstance(arguments[name], Mapping | None):
            raise TypeError(f"{name}= takes a dict by column")
    if not (claims or threshold or subset or best is not None or tree is not None or table is not None):
        raise ValueError("There is nothing to check: give figures such as entropy= or gain=, or table= or tree=")
    if isinstance(tree, Tree) and tree._model.origin.options:
        asked = asked_for(tree._model.origin, weights) | asked
    measures = [claim.measure for claim in claims] + ([] if table is None else Answers(table).meanings)
    criteria = [CRITERION_OF[measure] for measure in measures if measure in CRITERION_OF]
    if criteria and not options.stated_task(asked):  # The figures say what the student took the task to be.
        asked["task"] = "regression" if criteria[0] in ("sd", "variance") else "classification"

    study = Study(df, target, {"algorithm": "id3", **asked})
    place = study.at(where)
    work: dict[str, tuple[list[Claim], dict[Any, Any]]] = {place.title: (claims, dict(threshold or {}))}
    unread = [] if table is None else _add_table(study, place, table, work)
    findings: list[Finding] = []
    for title, (node_claims, thresholds) in work.items():
        here = title == place.title
        node, subsets = (place, subset or {}) if here else (_node_named(study, title), {})
        judge = Judge(Meanings(study, node, thresholds, subsets), node_claims)
        judge_choices(judge, best if here else None)
        findings += [one if here else one._replace(message=f"Under {title}: {one.message}") for one in judge.findings]
    findings += [] if tree is None else [judge_tree(place, tree)]
    return Check(place, findings, unread)


def _add_table(
    study: Study, place: Place, table: pd.DataFrame, work: dict[str, tuple[list[Claim], dict[Any, Any]]]
) -> list[str]:
    """Add the table's figures to each node's, and give the headings that were not read."""
    target = place.origin.target
    answers, count = Answers(table, target.values), 0
    columns = {str(name).strip().casefold(): name for name in Frame(study.df).labels if name != target.name}
    for title in dict.fromkeys(row.get("node") for row in answers.rows):
        rows = [row for row in answers.rows if row.get("node") == title]
        claims, thresholds = work.setdefault(place.title if title is None else str(title).strip(), ([], {}))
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


def _node_named(study: Study, title: str) -> Place:
    """The node of the grown tree that has this title in the working."""
    place = study.root
    while place.title != title:
        children = [place.child(condition) for row in place.tied[:1] for condition in place.splits[row].conditions]
        on_the_way = [child for child in children if f"{title} AND ".startswith(f"{child.title} AND ")]
        if not on_the_way:
            raise not_found("node", title, [child.title for child in children] or [place.title])
        place = on_the_way[0]
    return place


class Check(Printable):
    """A verdict on each figure: right, rounding or wrong."""

    def __init__(self, place: Place, findings: list[Finding], unread: list[str]) -> None:
        self._heading = (
            f"{name_of(place.origin.target)}{', under ' + place.title if place.path else ''}: {place.origin.method()}"
        )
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
        return [
            Paragraph(self._heading),
            Grid(["Verdict", ""], [[finding.verdict, finding.message] for finding in self._findings], prose=1),
            *[Paragraph(f"Not checked, because the heading is not known: {listed(self._unread)}.")]
            * bool(self._unread),
            Paragraph(f"{tally}." + " Nothing is wrong." * self.ok),
        ]
