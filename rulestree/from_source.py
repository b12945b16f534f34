"""From the text of a rule list or a scorecard, and perhaps a table, to a model with its counts."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from .core.messages import announce, warn
from .databases.tables import Remote, column_names, is_remote
from .evaluation.scores import Labelled, attach_costs, recount, relabel_on
from .learners.scorecards.points import SMOOTHING, scorecard_schema
from .models import rule_text
from .models.condition_text import literal, unquoted
from .models.counting import Tally, attach_counts, schema_of
from .models.interface import AnyModel
from .models.notations import as_declared
from .models.outcomes import Outcome, Schema
from .models.points import PointsModel
from .models.quota import Quota
from .models.rule_list import Rule, RuleList
from .models.rule_text import ParsedAnswer, ParsedCard, ParsedRule, Scope, at_line, bind_rules, spellings
from .tables.cells import Frame, in_pandas, kind_of
from .tables.columns import Column, in_order
from .tables.prepare import prepare
from .tables.table import Table
from .tables.weighting import Weighting


def from_source(text: str, df: Any, options: Mapping[str, Any]) -> RuleList:
    """The rules of a text: counted on a table, if one is given."""
    rules = rule_text.parse(text)
    answers = [rule.answer for rule in rules]
    if rules[-1].tests:
        raise ValueError(f"Line {rules[-1].line}: the rules must end in an ELSE, to answer the rows that fit none")
    if df is None:
        columns, target = _implied(text, rules, answers, options)
        stated = bind_rules(rules, columns, target)
        return _listed(stated, Schema(target, stated[-1].answer._replace(formula=None), "", None, tuple(columns)))
    found = NamedColumns.of(rules, answers, df, options, None)
    stated = bind_rules(rules, as_declared(found.columns, text), found.table.target)
    model, _ = found.counted(_listed(stated, schema_of(found.table, "")), options)
    for rule, parsed in zip(model.rules, rules):
        if not rule.outcome.size:
            fits = found.table.passing(rule.conditions).size
            why = "the rules above it take every row that it fits" if fits else "none fits it"
            warn(f"Line {parsed.line}: no row of the table reaches this rule, because {why}")
    return model


def _implied(
    text: str, rules: list[ParsedRule], answers: list[ParsedAnswer], options: Mapping[str, Any]
) -> tuple[list[Column], Column]:
    """The columns that the rules test, and the target, as far as the text tells with no table."""
    if about_a_table := options.keys() - {"task"}:
        raise ValueError(f"{min(about_a_table)}= is about a table, and none was given")
    columns = as_declared(rule_text.implied_columns(rules, (word for one in answers for word in one.names)), text)
    name, task = literal(answers[0].target), options.get("task", "auto")
    if task == "regression" or (task == "auto" and any(answer.is_number for answer in answers)):
        return columns, Column(name, "number")
    classes = {literal(word) for answer in answers for word in [answer.constant, *answer.labels]}
    return columns, Column(name, "category", in_order(classes))


def _listed(stated: list[rule_text.Stated], schema: Schema) -> RuleList:
    *rules, closing = (Rule(conditions, answer, schema, reason=reason) for conditions, answer, reason in stated)
    return RuleList(schema, rules, [closing], ordered=True)


class NamedColumns(NamedTuple):
    """A table, read for the columns that some rules name. Of one in a database, a sample is enough for that."""

    table: Table
    columns: list[Column]
    remote: Remote | None  # Where the table is only a sample.

    @classmethod
    def of(
        cls, rules: list[ParsedRule], answers: list[ParsedAnswer], df: Any, options: Mapping[str, Any], target: Hashable
    ) -> NamedColumns:
        """If the `target` is None, it is the one that the answers name."""
        df = df if is_remote(df) else in_pandas(df)
        names = column_names(df)
        if target is None:
            with at_line(rules[0].line):
                target = rule_text.named(answers[0].target, {str(name): name for name in names})
        asked = {**options, **_columns_asked(rules, answers, [name for name in names if name != target])}
        rows, is_whole = df, True
        if is_remote(df):
            from .databases.queries import sample_of  # It imports Ibis.

            rows, is_whole, _ = sample_of(df, target, asked)
        frame = Frame(rows)
        asked |= _target_asked(answers, frame[target], asked)
        table = prepare(frame.df, target, asked, grouped=True)
        announce(table.notices)
        others = [Column(name, "category") for name in names if name != target]  # Only to be suggested.
        return cls(table, others + table.features, None if is_whole else df)

    def counted(self, model: AnyModel, options: Mapping[str, Any]) -> tuple[AnyModel, Labelled]:
        """The model with the counts of every row; and those rows."""
        table = self.table
        if self.remote is not None:
            labelled = Labelled.of(model, self.remote)
            return recount(attach_costs(model, options, labelled), labelled, after_a_sample=True), labelled
        labelled = Labelled(table.rows(), table.target, table.y, Weighting(table.kept, table.counts, table.importance))
        return attach_counts(model, Tally.of(model, table.rows(), table.y, table.weights, table.importance)), labelled


def _columns_asked(rules: list[ParsedRule], answers: list[ParsedAnswer], names: list[Hashable]) -> dict[str, Any]:
    """Options that read only the columns that the rules name, and keep those of `smoker <= 0.5` as numbers."""
    tests = [test for rule in rules for test in rule.tests]
    tested = [test.name for test in tests]
    numbers = [word for test in tests if test.bounds for word in [test.name, *rule_text.summed_names(test)]]
    numbers += [word for answer in answers for word in answer.names]

    def meant(words: list[str]) -> list[Hashable]:
        texts = {text for word in words for text in spellings(word)}
        return [name for name in names if str(name) in texts]

    return {
        "features": meant(tested + numbers),
        "kinds": dict.fromkeys(meant(numbers), "number"),
    }


def _target_asked(answers: list[ParsedAnswer], target: pd.Series, given: Mapping[str, Any]) -> dict[str, Any]:
    """Options that the answers imply: that they are numbers, or that they set one class against the rest."""
    asked = {}
    are_numbers = any(answer.is_number for answer in answers) and kind_of(target) == "number"
    if are_numbers and given.get("task", "auto") == "auto":
        asked["task"] = "regression"
    labels = {unquoted(answer.constant) for answer in answers}
    rests = [label for label in labels if label.startswith("not ")]
    if len(rests) == 1 and "positive" not in given and not target.isin(rests).any():
        asked["positive"] = rests[0].removeprefix("not ")
    return asked


def card_from_source(text: str, df: Any, target: Hashable, options: Mapping[str, Any]) -> PointsModel:
    """The scorecard of a text: counted on a table, if one is given."""
    card = rule_text.parse_card(text)
    answers = [rule.answer for rule in card.answers]
    if df is None:
        return _uncounted(text, card, answers, options)
    if len(answers) == 2 and "positive" not in options:  # High totals are for the class of interest.
        options = {**options, "positive": unquoted(answers[0].constant)}
    if target is None and not answers:
        target = column_names(df)[-1]
        warn(f"The text does not say what its points predict, so that is taken to be {target!r}. Else pass target=")
    found = NamedColumns.of(card.rules + card.answers[-1:], answers, df, {**options, "task": "classification"}, target)
    quota = Quota.asked_for(options)
    schema = scorecard_schema(found.table, "", quota)
    model, labelled = found.counted(_model(card, as_declared(found.columns, text), schema), options)
    require_rising(model, is_named="positive" in options)
    if quota or not answers:
        model = relabel_on(model, labelled)
    for rule, written in zip(model.rules, card.rules):
        if not rule.outcome.size:
            warn(f"Line {written.line}: no row of the table fits this rule")
    return model.with_bands()


def require_rising(model: PointsModel, is_named: bool) -> None:
    """Raise an error if a card's points reward the safe rows: beyond chance, where its user named the case."""
    if model.trend < (-2 if is_named else -1e-6):
        name, case = model.schema.target.name, model.schema.of_interest
        other = next(label for label in model.schema.target.values if label != case)
        raise ValueError(
            f"In these rows, the more points, the rarer {name} = {case}. If high totals stand for {name} = {other}, "
            f"call Scorecard.from_source(text, df, {name!r}, positive={other!r}). To flag the others, "
            "change the sign of every rule's points"
        )


def _uncounted(text: str, card: ParsedCard, answers: list[ParsedAnswer], options: Mapping[str, Any]) -> PointsModel:
    labels = [literal(answer.constant) for answer in answers]
    if len(set(labels)) < 2:
        raise ValueError(
            "With no table, a scorecard must end in two lines like IF points >= 15 THEN churn = Yes, and "
            "ELSE churn = No. Or pass a table, as in Scorecard.from_source(text, df, target='churn')"
        )
    columns, target = _implied(text, card.rules, answers, {**options, "task": "classification"})
    schema = Schema(target, Outcome(labels[1]), "", None, tuple(columns), smoothing=SMOOTHING)
    return _model(card, columns, replace(schema, positive=labels[0], of_interest=labels[0]))


def _model(card: ParsedCard, columns: list[Column], schema: Schema) -> PointsModel:
    """The model with the answers as they are written; with none, the commonest class."""
    labels = [Scope(columns, schema.target).outcome(rule).value for rule in card.answers] or [schema.whole.value]
    cutoff = card.cutoff if len(labels) == 2 else 0
    rules = rule_text.bind_points(card.rules, columns, schema.target)
    return PointsModel.of(schema, rules, lambda total: Outcome(labels[0] if total > cutoff else labels[-1]))
