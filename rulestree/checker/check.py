"""`check`: a student's figures, choices, tree and rules, each sent to its judge."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TextIO

import pandas as pd

from ..core.keywords import TREE_OPTIONS, Keyword
from ..core.measures import IMPURITIES, SPLIT_MEASURES, WEIGHTED
from ..core.messages import listed
from ..core.options import checked, stated_task, takes
from ..models.outcomes import Schema
from ..printing import wording
from ..ruleset import RuleSet
from ..tables.cells import Frame
from ..tables.conditions import name_of
from ..tree import Tree
from ..working.classroom import LEARNERS, classroom_rules
from ..working.node import NodeRecord
from ..working.problem import Problem, name_meant, rules_meant
from ..working.pruning import pessimistic_figures
from ..working.rule_scores import rule_scores
from ..working.whole_tree import Working, options_of
from .choices import judge_choices
from .findings import NO_BRANCH, Check, Claim, Finding, NodeAnswer, at_node
from .judge import Marking, answers_to, judge
from .labels import MEASURES, WORD, Label, Measure, measure_in
from .markup import WrittenTable
from .models import from_outline, judge_against, judge_classroom_rules, judge_tree, judge_tree_rules
from .other_figures import (
    PREDICTION_FIGURES,
    PRUNING_FIGURES,
    RULE_FIGURES,
    by_name,
    judge_best,
    judge_figures,
    judge_predictions,
)
from .solver import CRITERION_OF, Solver, measures_meant
from .tables import AnswerTable, fits, tables_in
from .written import judge_working

FIGURES = {"entropy": Keyword("figure", "the node's own")}
for key, impurity in IMPURITIES.items():
    FIGURES[f"branch_{key}"] = Keyword("{column: {branch: figure}}", f"each branch's {impurity.own.heading}")
FIGURES["weighted_term"] = Keyword("{column: {branch: figure}}", "each branch's weight times its impurity")
for key, measure in SPLIT_MEASURES.items():
    kind = "figure for the node, or {column: figure}" if key in IMPURITIES else "{column: figure}"
    FIGURES[key] = Keyword(kind, f"the {measure.name.heading} of each column's split")
SYNONYMS = {"information_gain": "gain", "mutual_information": "gain", "rss": "sse"}
FIGURES |= {name: Keyword(FIGURES[key].kind, f"another name for {key}") for name, key in SYNONYMS.items()}
OTHER_FIGURES = RULE_FIGURES | PRUNING_FIGURES | PREDICTION_FIGURES
OPTIONS = {name: keyword for name, keyword in TREE_OPTIONS.items() if name not in OTHER_FIGURES}


@takes(FIGURES | OTHER_FIGURES | OPTIONS)
def check(
    df: pd.DataFrame | Tree | None = None,
    target: Hashable = None,
    where: Mapping[Any, Any] | None = None,
    *,
    working: str | TextIO | None = None,
    threshold: Mapping[Any, Any] | None = None,
    subset: Mapping[Any, Any] | None = None,
    best: Hashable = None,
    tree: Mapping[Any, Any] | str | None = None,
    rules: str | RuleSet | Mapping[Any, Sequence[float]] | None = None,
    table: Any = None,
    predicted: Any = None,
    classes: Sequence[Any] | None = None,
    tolerance: float | None = None,
    logs: Mapping[Any, float] | None = None,
    **options: Any,
) -> Check:
    """A verdict on written working, figures, a tree or rules, with the slip behind each that is wrong.

    Figures are numbers, or text as it was typed: "0.940", "0.94 bits", "45.9%" or "0.940 - 0.694 = 0.246".

    Parameters
    ----------
    df, target, where, classes
        As for `gain_table`: a table, or `counts=` alone. To check a pruning, `df` is the Tree that `prune` gave.
    working : text or open text file, optional
        Your working as you wrote it, in plain text, Markdown or LaTeX, with its tables and conclusions. Each step
        between = signs is worked out. Text is never taken for a path.
    threshold, subset : {column: threshold} and {column: values}, optional
        The split at which that column's figures are judged. For several, write gain={column: {threshold: figure}}.
    best : name, optional
        The column that you would split on, or the rule that you would take.
    tree : nested dict or indented text, optional
        A learned Tree is judged by its own options.
    rules : text, RuleSet or dict, optional
        Your rules, to compare with the algorithm's; or, with figures such as `accuracy`, as for `rule_scores`.
    table : DataFrame, list of them, text, open text file, or path, optional
        With headings like Column, Branch, Entropy, Remainder and Gain; or a blank that was filled in.
    predicted : column name or answers, optional
        Each row's predicted class, for `errors`, `confusion` and the like. Without it, those are of `tree`.
    tolerance : float, optional
        A figure passes if it is this close, whatever its decimals.
    logs : dict, optional
        Rounded logarithms that the question supplies: {"1/3": 1.6, "2/3": 0.6}, or {3: 1.58, 5: 2.32}.
    **options

    Returns
    -------
    Check

    Examples
    --------
    >>> from rulestree import check, load_dataset
    >>> check(load_dataset("weather"), "Play", entropy=0.652).to_frame()["cause"].tolist()
    ['natural_log']
    >>> check(counts=[6, 2], working="H = -(6/8)log2(6/8) - (2/8)log2(2/6) = 0.708").to_frame()["message"].item()
    'Entropy: in the second term, 2/6 should be 2/8. That gives 0.811.'
    """
    if tolerance is not None:
        tolerance = checked("tolerance", tolerance, Keyword("number", ""))
    text = working.read() if isinstance(working, io.TextIOBase) else working
    if not isinstance(text, str | None):
        raise TypeError(f"working= takes text, or an open text file, not a {type(working).__name__}")
    if not isinstance(threshold, Mapping | None) or not isinstance(subset, Mapping | None):
        raise TypeError("threshold= and subset= each take a dict by column")
    figures, others, options = (_among(options, names) for names in (FIGURES, OTHER_FIGURES, OPTIONS))
    rules = rules.to_source() if isinstance(rules, RuleSet) else rules
    is_of_a_node = bool(figures or subset) or table is not None or text is not None
    is_of_a_model = bool(others) or tree is not None or rules is not None
    if not (is_of_a_node or is_of_a_model or threshold) and best is None:
        raise ValueError("There is nothing to check: give working=, figures such as gain=, table=, tree= or rules=")

    # A pruned tree, the rules of 1R or PRISM, and candidate rules each have a working of their own.
    is_classroom = options.get("algorithm") in LEARNERS
    has_scores = any(tree is None or by_name(figure) for figure in _among(others, RULE_FIGURES).values())
    are_candidates = isinstance(rules, Mapping) or (rules is not None and has_scores)
    if is_of_a_node and (isinstance(df, Tree) or is_classroom or are_candidates):
        raise ValueError("Check a node's figures in a call of their own, apart from those of rules or of a pruned tree")
    if isinstance(df, Tree):
        return _check_pruning(df, tree, others, tolerance)
    if is_classroom:
        problem = Problem(df, target, {"task": "classification"} | options, classes)
        return _check_classroom_rules(problem, rules, best, others, tolerance)
    if rules is not None and are_candidates:
        scores = rule_scores(df, target, where, rules=rules, counts=options.get("counts"))
        by, findings = next(reversed(others), "foil_gain"), judge_figures(scores._figures, others, tolerance)
        return Check("Rules.", findings + judge_best(best, scores.best(by), by))

    if isinstance(tree, Tree) and tree._model.schema.options:
        options = options_of(tree._model.schema, options) | options
    if threshold and df is not None:  # A column of 0 and 1 that is given a threshold holds numbers.
        numbers = [name_meant(name, Frame(df).labels) for name in threshold]
        options["kinds"] = options.get("kinds", {}) | dict.fromkeys(numbers, "number")
    tables, marking = [] if table is None else tables_in(table), Marking(tolerance, logs=logs)
    is_numeric = isinstance(df, pd.DataFrame) and pd.api.types.is_numeric_dtype(df.dtypes.get(target, object))
    implied = _implied_options([*figures, *others], tables, text if is_numeric else None, options)
    problem = Problem(df, target, implied | options, classes)
    start, cuts = problem.at(where), _by_column(problem, threshold)
    solver = Solver(problem, start, cuts, _by_column(problem, subset))

    findings, notes = ([], []) if text is None else judge_working(text, solver, marking)
    answer = NodeAnswer(_in_the_students_terms(list(_claims(figures, problem)), solver))
    answer.best = None if best is None else problem.name(best)
    if figures or (text is None and not is_of_a_model):  # Otherwise these splits are the question's, and no answers.
        answer.thresholds, answer.subsets = dict(cuts), dict(solver.subsets)
    by_node: dict[str | None, NodeAnswer] = {None: answer}
    unread = _add_tables(solver, tables, by_node)
    findings += _judge_nodes(solver, by_node, marking)
    if is_of_a_model:
        record = start.with_options(threshold=tuple(cuts.items())) if cuts else start
        findings += _judge_model(problem, record, tree, rules, predicted, others, tolerance)
    if not findings:
        usual, has = "Column, Branch, Entropy, Remainder and Gain", f"; it has {listed(unread)}" if unread else ""
        raise ValueError(f"The table has no figures filled in under a known heading (such as {usual}){has}")
    notes += [f"Not checked, because the heading is not known: {listed(unread)}."] if unread else []
    blank = sum(len(one.blanks) for one in by_node.values())
    return Check(_heading(start.schema, f", under {start.title}" if start.path else ""), findings, blank, notes)


def _among(keywords: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if name in names}


def _by_column(problem: Problem, given: Mapping[Any, Any] | None) -> dict[Hashable, Any]:
    return {problem.name(column): value for column, value in (given or {}).items()}


def _heading(schema: Schema, under: str = "") -> str:
    return f"{name_of(schema.target)}{under}: {wording.method(schema)}"


def _check_pruning(pruned: Tree, tree: Any, figures: Mapping[str, Any], tolerance: float | None) -> Check:
    """The verdicts on the figures of a tree's pruning, and on the tree that is left."""
    schema, findings = pruned._model.schema, list[Finding]()
    if figures:
        working = pruned.working()
        right = pessimistic_figures(working._history) if isinstance(working, Working) else working._figures
        findings += judge_figures(right, figures, tolerance)
    if tree is not None:
        names = [column.name for column in schema.features]
        findings += judge_against(pruned._model, from_outline(tree, names, pruned.target))
    if not findings:
        raise ValueError("With a Tree in place of the table, give tree=, or figures such as as_leaf= and as_subtree=")
    return Check(_heading(schema), findings)


def _check_classroom_rules(
    problem: Problem, rules: Any, best: Hashable, figures: Mapping[str, Any], tolerance: float | None
) -> Check:
    """The verdicts on the figures, the choice and the rules of 1R or PRISM."""
    model, working = classroom_rules(problem.root.table, problem.asked, None)
    findings = judge_figures(working._figures, figures, tolerance)
    findings += judge_best(best, working.best(), "errors" if problem.asked["algorithm"] == "1r" else "accuracy")
    if rules is not None:
        findings += judge_classroom_rules(problem.root, rules_meant(rules, problem.root.table), working)
    return Check(_heading(model.schema), findings)


def _implied_options(
    keywords: Sequence[str], tables: Sequence[WrittenTable], text: str | None, options: Mapping[str, Any]
) -> dict[str, Any]:
    """The options that the measures of an answer show the student to have used. In a text, the commonest counts."""
    implied: dict[str, Any] = {"algorithm": "id3"} | ({"prune": True} if PRUNING_FIGURES.keys() & keywords else {})
    measures = [SYNONYMS.get(name, name).removeprefix("branch_") for name in keywords]
    headings = [str(heading) for table in tables for heading in table.header if len(str(heading)) > 1]
    measures += [measure_in(heading).impurity or "" for heading in headings]
    named = (MEASURES.get(word.casefold(), Measure()).impurity for word in WORD.findall(text or ""))
    measures += [key for key, _ in Counter(key for key in named if key and key != "error").most_common(1)]
    criteria = {CRITERION_OF[measure] for measure in measures if measure in CRITERION_OF}
    if (criteria or {"accuracy", "precision", "recall", "confusion"} & {*keywords}) and not stated_task(options):
        implied["task"] = "regression" if criteria & {"sd", "variance"} else "classification"
    return implied


def _claims(figures: Mapping[str, Any], problem: Problem) -> Iterator[Claim]:
    """What the keywords say about the node. With the counts of one split, they need not name its column."""
    for name, given in figures.items():
        measure = SYNONYMS.get(name, name)
        if measure in IMPURITIES and not by_name(given):
            yield Claim(measure, written=given)
            continue
        if name == "entropy":
            raise TypeError("entropy= is the node's own figure; for the columns use remainder= or branch_entropy=")
        given = dict(enumerate(given, start=1)) if isinstance(given, list | tuple) else given
        is_by_column = by_name(given) and (measure in SPLIT_MEASURES or all(map(by_name, dict(given).values())))
        if not is_by_column and not (problem.counts_only and len(problem.names) == 1):
            example = "0.247" if measure in SPLIT_MEASURES else "{'Rainy': 0.971}"
            raise TypeError(f"{name}= takes a dict by column, like {{'Outlook': {example}}}")
        for column, figure in _by_column(problem, dict(given) if is_by_column else {problem.names[0]: given}).items():
            for part, written in figure.items() if by_name(figure) else [(None, figure)]:
                if measure in SPLIT_MEASURES:  # A plain "gain" is the criterion's, and its other names are entropy's.
                    impurity = "entropy" if measure == "gain" != name else None
                    yield Claim(measure, column, NO_BRANCH, impurity, part, written)
                else:
                    yield Claim(measure.partition("_")[2], column, part, written=written)


def _in_the_students_terms(claims: list[Claim], solver: Solver) -> list[Claim]:
    """The claims, where `gain=`, `remainder=` and `weighted_term=` are of the impurity that the student works with."""
    measures = {"entropy" if claim.measure in ("gain_ratio", "split_info") else claim.measure for claim in claims}
    in_use, meant = [key for key in IMPURITIES if key in measures], []
    for claim in claims:
        role = {"gain": "gain", "remainder": "weighted", "term": "weighted"}.get(claim.measure)
        keys = measures_meant(Label(measure=Measure(role, claim.label), symbol="gain"), in_use, solver.problem)
        meanings = [claim._replace(measure=key) for key in keys] if role else [claim]
        if claim.measure == "term":
            meanings = [claim._replace(label=WEIGHTED[key].own.key) for key in keys]
        meant.append(next((one for one in meanings if len(meanings) > 1 and fits(solver, one)), meanings[0]))
    return meant


def _add_tables(solver: Solver, tables: Sequence[WrittenTable], by_node: dict[str | None, NodeAnswer]) -> list[str]:
    """Add the tables' figures to each node's answer, and give the headings that were not read."""
    problem, unread = solver.problem, []
    solver_at = cache(lambda node: solver if node is None else Solver(problem, problem.named(node), {}, {}))
    for table in (AnswerTable(written, problem) for written in tables):
        table.add_to(by_node, lambda row: solver_at(row.node))
        unread += [str(table.header[place] or "") for place in table.unread]
    return [heading for heading in dict.fromkeys(unread) if heading and not heading.startswith("Unnamed")]


def _judge_nodes(first: Solver, by_node: Mapping[str | None, NodeAnswer], marking: Marking) -> Iterator[Finding]:
    """The findings on every node. `by_node` has their names as the student wrote them; None is that of `first`."""
    for name, answer in by_node.items():
        try:
            record = first.record if name is None else first.problem.named(name)
        except ValueError as error:
            if answer.claims or answer.best is not None:
                yield Finding.unreadable(Claim("node"), f"Node {name}", error)._replace(marks=len(answer.claims))
            continue
        solver = Solver(first.problem, record, answer.thresholds, answer.subsets)
        solver.thresholds = _only_thresholds(solver, answer.claims) | solver.thresholds
        answers, unreadable = answers_to(solver, answer.claims, marking)
        judge(answers, marking)
        choices = judge_choices(solver, answers, answer, marking)
        for finding in [*(answer.finding for answer in answers), *unreadable, *choices]:
            yield at_node(finding, record.title, first.record.title)


def _only_thresholds(solver: Solver, claims: Sequence[Claim]) -> dict[Hashable, Any]:
    """The threshold of each column whose figures name only one. Those that name none are at that one too."""
    named: dict[Hashable, set[Any]] = {}
    for claim in claims:
        with suppress(ValueError):  # It gets its verdict when it is judged.
            threshold = solver.cut_of(claim)
            if isinstance(threshold, int | float):
                table, column = solver.problem.table_with(claim.column)
                named.setdefault(claim.column, set()).add(table.columns[column].show(threshold))
    return {name: min(cuts) for name, cuts in named.items() if len(cuts) == 1}


def _judge_model(
    problem: Problem, start: NodeRecord, tree: Any, rules: Any, predicted: Any, figures: Any, tolerance: float | None
) -> Iterator[Finding]:
    """The findings on a whole tree's predictions and pruning, and on the tree or its rules."""
    problem.needs_rows("a whole tree")
    table, of_predictions = start.table, _among(figures, PREDICTION_FIGURES)
    tree = from_outline(tree, [*(column.name for column in table.features), *table.set_aside], table.target.name)
    if of_predictions:
        yield from judge_predictions(problem, start, tree, predicted, of_predictions, tolerance)
    if of_pruning := _among(figures, figures.keys() - of_predictions):
        yield from judge_figures(pessimistic_figures(start.history), of_pruning, tolerance)
    if tree is not None:
        yield from judge_tree(start, tree)
    if rules is not None:
        if table.target.ordered:
            raise ValueError("rules= checks rules for classes; in regression, give the tree as tree=")
        yield from judge_tree_rules(start, rules_meant(rules, table))
