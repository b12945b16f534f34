"""What a Tree, a RuleSet and a Scorecard all do; and the steps around learning one."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, ParamSpec, TypeVar, cast, overload

import numpy as np
import pandas as pd

from .core import writing
from .core.arrays import Array, compact
from .core.messages import already_warned, extra, listed, suggest, thousands
from .core.options import checked
from .databases.tables import Remote, in_memory, is_remote
from .evaluation.figures import RuleFigures
from .evaluation.held_out import Fold
from .evaluation.scores import Labelled, attach_costs, read_row, read_rows, recount, relabel_on
from .export import python, saved, sql
from .models import rule_text
from .models.decision_tree import DecisionTree
from .models.interface import AnyModel, RuleModel, answers, probabilities, probability
from .models.quota import Quota
from .models.rule_list import RuleList
from .models.rule_text import parse
from .printing import cautions, diagram, drawing, office, wording
from .printing.document import Document, Paragraph
from .printing.evaluation import Evaluation, on_a_test
from .printing.explain import Explanation, explain
from .printing.monitor import Monitor
from .printing.printable import Exportable
from .printing.scorecards import printout_of
from .tables.cells import Frame, Rows, as_frame, in_pandas

if TYPE_CHECKING:
    from .printing.charts import Chart

Fitted = TypeVar("Fitted", bound="FittedModel[Any]")
Row = Mapping[Any, Any] | pd.Series


class Training(NamedTuple):
    """How a model was learned, so that a report can cross-validate it."""

    learner: Callable[..., FittedModel[Any]]
    df: pd.DataFrame
    options: dict[str, Any]


class FittedModel(Exportable, Generic[AnyModel]):
    _training: Training | None = None  # Only a model that was learned in this program has it.

    def __init__(self, model: AnyModel) -> None:
        self._fitted = model

    @property
    def _model(self) -> AnyModel:
        return self._fitted

    @property
    def _rules(self) -> RuleModel:
        return self._model.as_rules

    @property
    def target(self) -> Hashable:
        """The name of the column that is predicted."""
        return self._model.schema.target.name

    @overload
    def predict(self, data: pd.DataFrame, *, blend: bool = False) -> pd.Series: ...
    @overload
    def predict(self, data: Row, *, blend: bool = False) -> Any: ...
    def predict(self, data: pd.DataFrame | Row, *, blend: bool = False) -> Any:
        """A Series on a DataFrame's index; or, for one row as a dict or Series, one label.

        Columns are matched by name. A table needs those that the model uses, and one row those on its path. With
        `blend`, a tree sends a missing value that has no branch down every branch, and takes C4.5's weighted vote.
        """
        data, schema = in_memory(data), self._model.schema
        if blend and not schema.regression and schema.counted:
            result = schema.loss.answers(self._ask(probabilities, data, blend))
        else:  # With no counts, a tree has no weights to blend its branches by.
            result = self._ask(answers, data, blend and schema.counted)
        if not isinstance(data, pd.DataFrame):
            return float(result[0]) if schema.regression else schema.target.values[result[0]]
        return self._predictions(result, data.index)

    def _predictions(self, result: Array, index: pd.Index) -> pd.Series:
        schema = self._model.schema
        if schema.regression:
            return pd.Series(result, index, name=self.target)
        mixed = len(set(map(type, schema.target.values))) > 1
        labels = pd.Series(schema.target.values, dtype=object if mixed else None)
        return pd.Series(labels.array.take(result), index, labels.dtype, name=self.target)

    def predict_proba(self, data: pd.DataFrame | Row, *, blend: bool = False) -> Any:
        """Each class's share of the training rows behind the answer: a column per class, or a Series for one row."""
        if self._model.schema.regression:
            raise ValueError(f"There are no class probabilities: this model predicts {self.target!r} as a number")
        data, classes = in_memory(data), list(self._model.schema.target.values)
        result = self._ask(probabilities, data, blend)
        if isinstance(data, pd.DataFrame):
            return pd.DataFrame(result, data.index, classes)
        return pd.Series(result[0], classes, name=self.target)

    def apply(self, df: pd.DataFrame) -> pd.DataFrame:
        """For each row, the rule that answers it, and why.

        Returns
        -------
        DataFrame
            On the table's index. `rule` is the printed number, or 0 for the ELSE or a fallback. `reason` is the rule's
            comment, or else its test. `probability` is that of the class of interest or,
            without one, of the `prediction`; regression has none.

        Examples
        --------
        >>> from rulestree import learn, load_dataset
        >>> df = load_dataset("weather")
        >>> learn(df, "Play").apply(df).loc[2].tolist()[1:3]
        ['Outlook = Overcast', 'yes']
        """
        df = as_frame(in_memory(df))
        model, rows = self._rules, read_rows(self._rules, df)
        routes = model.routes(rows)
        found = model.outcome_at(routes)
        distinct, place = compact(routes, int(routes.max(initial=0)) + 1)
        codes, reasons = pd.factorize(np.array(list(map(model.reason, distinct.tolist())), object))
        columns = {
            model.number_name: np.take(model.numbers, found),
            "reason": pd.Categorical.from_codes(codes.take(place), pd.Index(reasons)),
            "prediction": self._predictions(answers(model.schema, model.outcomes, found, rows), df.index).array,
        }
        if not model.schema.regression:
            columns["probability"] = probability(model.schema, model.outcomes, found, rows)
        return pd.DataFrame(columns, df.index)

    def monitor(self, df: pd.DataFrame, *, counts: Any = None, weights: Any = None) -> Monitor:
        """Compare new rows with those that the model was counted on. They need not have the target yet.

        Returns
        -------
        Monitor

        Examples
        --------
        >>> from rulestree import learn, load_dataset
        >>> df = load_dataset("weather")
        >>> learn(df, "Play").monitor(df.replace("Sunny", "SUNNY")).new_values
        {'Outlook': {'SUNNY': 5}}
        """
        return Monitor(self._rules, df if is_remote(df) else in_pandas(df), counts, weights)

    def _ask(self, question: Callable[..., Array], data: pd.DataFrame | Row, blend: bool) -> Array:
        model = self._model
        rows = self._read(data)
        if not blend:
            found = model.locate(rows)
            if rows.size == 1:  # No other outcome need be looked at.
                return question(model.schema, [model.outcomes[found[0]]], np.zeros(1, dtype=np.intp), rows)
            return question(model.schema, model.outcomes, found, rows)
        if not isinstance(model, DecisionTree):
            raise ValueError("blend=True needs a tree: with rules, each row follows one rule")
        result = np.zeros(rows.size if model.schema.regression else (rows.size, len(model.schema.target.values)))
        for node, here, weights in model.spread(rows):
            part = question(model.schema, [model.outcomes[node]], np.zeros_like(here), rows, here)
            result[here] += (part.T * weights).T
        return result

    def _read(self, data: pd.DataFrame | Row) -> Rows:
        if isinstance(data, Mapping | pd.Series):
            return read_row(self._fitted, data)
        return read_rows(self._fitted, as_frame(data))

    def score(self, df: pd.DataFrame, y: Any = None, *, counts: Any = None, weights: Any = None) -> float:
        """The accuracy or, in regression, R². The true answers are the table's target column, or else `y`."""
        if y is not None:
            df = _with_target(in_memory(df), self.target, y)
        labelled = Labelled.of(self._model, df, counts, weights)
        totals = Fold.of(self._model, labelled).totals
        if totals.classes:
            return totals.result
        spread = float(np.cov(labelled.y, aweights=labelled.weighting.weights, ddof=0)) if np.ptp(labelled.y) else 0
        return 1 - totals.result**2 / spread if spread else float(totals.error == 0)

    def evaluate(
        self, test: pd.DataFrame, *, time: Hashable = None, counts: Any = None, weights: Any = None
    ) -> Evaluation:
        """How this model does on held-out rows: its accuracy or error, its AUC, and what it flags and catches.

        Parameters
        ----------
        test : DataFrame
            Rows with the target, which the model was not learned from.
        time : column name, optional
            Also give the figures for each period of this column.
        counts, weights : column name, optional
            As for `learn`.

        Examples
        --------
        >>> from rulestree import learn, load_dataset
        >>> penguins = load_dataset("penguins")
        >>> learn(penguins[::3], "species").evaluate(penguins[1::3]).accuracy > 0.85
        True
        """
        test = test if is_remote(test) else in_pandas(test)
        model, labelled = self._rules, Labelled.of(self._rules, test, counts, weights)
        if model.schema.counted and (unknown := labelled.unknown_classes(model.schema)):
            known = listed([repr(label) for label in model.schema.target.values])
            raise ValueError(
                f"The test rows have {unknown} in {self.target!r}, and the model knows only {known}. "
                "Correct those rows, or leave them out"
            )
        if not model.schema.counted:  # Typed rules have no probabilities but those of these rows.
            model = recount(model, labelled)
        return on_a_test(Fold.of(model, labelled), test, self._training and self._training.df, time)

    def recount(
        self: Fitted,
        df: pd.DataFrame,
        *,
        counts: Any = None,
        weights: Any = None,
        flag: float | None = None,
        recall: float | None = None,
    ) -> Fitted:
        """The same tests and class of interest, with the counts of another table.

        The answers stay too, unless `flag` or `recall` says how many of this table's rows to flag.
        """
        quota = Quota.asked_for({"flag": flag, "recall": recall})
        labelled = Labelled.of(self._model, df, counts, weights).for_rates(self._model.schema)
        model = recount(self._model, labelled)
        if quota:
            schema = replace(model.schema, quota=quota, costs=None)
            model = relabel_on(model.with_outcomes(schema, model.outcomes), labelled)
        return type(self)(model)

    def explain(self, row: Row | pd.DataFrame) -> Explanation:
        """Each test that one row passes, with its own values, and the training rows behind its answer."""
        df = one_row(row)
        with already_warned():
            return explain(self._model, df, self.predict(df.astype(object).iloc[0]))

    def _document(self, test: pd.DataFrame | None = None) -> Document:
        figures = RuleFigures(self._rules, test)
        return printout_of(self._rules).whole(figures) + self._cautions(figures, test)

    def _cautions(self, figures: RuleFigures[Any], test: pd.DataFrame | None) -> Document:
        """What ends a printout: which held-out rows were not scored, and any reason not to trust the figures."""
        if not figures.test:
            return cautions.as_paragraphs(cautions.of_model(self._model))
        result = on_a_test(figures.test, test, self._training and self._training.df)
        return [*map(Paragraph, result._method), *cautions.as_paragraphs(result.cautions)]

    def plot(self, kind: str | None = None, *, test: pd.DataFrame | None = None, max_depth: int | None = None) -> Chart:
        """A matplotlib figure (needs the "plot" extra). Its `savefig` writes PNG or PDF.

        Parameters
        ----------
        kind : "tree", "rates" or "gains", optional
            A tree's picture, which is a tree's default; each rule's rate with its 95% range, which is a list's; or
            how much of the class of interest is caught by checking the likeliest rows first.
        test : DataFrame, optional
            Held-out rows, drawn beside the model's own.
        max_depth : int, optional
            Where a tree is folded. By default, where it fits a page.

        Examples
        --------
        >>> from rulestree import learn, load_dataset
        >>> learn(load_dataset("weather"), "Play").plot("gains").axes[0].get_ylabel()
        'Share of the cases caught'
        """
        model = self._model
        kinds = ["tree", "rates", "gains"] if isinstance(model, DecisionTree) else ["rates", "gains"]
        if kind is not None and kind not in kinds:
            raise ValueError(f"kind cannot be {kind!r}; {suggest(kind, kinds)}")
        extra("matplotlib", "plot")
        from .printing import charts

        if isinstance(model, DecisionTree) and kind in (None, "tree"):
            depth = diagram.fitting_depth(model) if max_depth is None else checked("max_depth", max_depth)
            return charts.tree(drawing.laid_out(model, depth))
        figures = RuleFigures(self._rules, test)
        if kind != "gains":
            return charts.rates(figures)
        curves = {charts.ROWS[prefix]: curve for prefix, curve in figures.gains().items()}
        if not curves:
            raise ValueError("A gains curve needs counted rows, and two classes or a class named in positive=")
        return charts.gains(curves, wording.case_definition(model.schema))

    def to_source(self) -> str:
        """The rules as plain text to edit, which `RuleSet.from_source` reads back with the same answers.

        Examples
        --------
        >>> from rulestree import learn, load_dataset
        >>> print(learn(load_dataset("fish"), "fish", max_depth=0).to_source(), end="")
        ELSE fish = no
        """
        return rule_text.to_source(cast(RuleList, self._rules))

    def to_sql(self, dialect: str = "standard", output: str = "prediction") -> str:
        """One CASE expression. The default dialect is for SQLite, PostgreSQL and DuckDB, and is refused elsewhere.

        The others: "sqlite", "postgresql", "duckdb", "mysql" or "mariadb", "spark" or "databricks", "sqlserver",
        "bigquery", "snowflake" and "oracle". `output` is a column of `apply`: "prediction", "rule", "reason" or
        "probability".
        """
        return sql.to_sql(self._rules, dialect, output)

    def to_python(self) -> str:
        """Source that needs no package: `predict(row)` for a dict, and `decide(row)` for the rule's number too."""
        return python.to_python(self._rules)

    def to_excel(self, path: writing.FilePath, test: pd.DataFrame | None = None) -> None:
        """Write the rule table as a workbook (needs the "excel" extra)."""
        writing.write(path, office.to_xlsx(self._document(test)))

    def save(self, path: writing.FilePath) -> None:
        """Write the model for `rulestree.load`: as JSON, with its counts but no rows; or, to `.rules`, as its text."""
        writing.write(path, self.to_source() if rule_text.is_source_file(path) else saved.dumps(self._model))


def _with_target(df: Any, target: Hashable, y: Any) -> pd.DataFrame:
    """A copy of the table with `y` as its target column."""
    table = Frame(df).df.copy(deep=False)
    if np.shape(y) != (len(table),):
        raise ValueError(f"y must have one answer for each of the {len(table)} rows")
    if isinstance(y, pd.Series) and not y.index.equals(table.index):
        raise ValueError("y is a Series with another index than the table's; align it, or pass an array")
    table[target] = y
    return table


def one_row(row: Row | pd.DataFrame) -> pd.DataFrame:
    df = as_frame(in_pandas(row))
    if len(df) != 1:
        raise ValueError(f"Expected one row, not {len(df)}; try df.iloc[0]")
    return df


# Sample a database table before learning, and recount the model on all its rows; keep a DataFrame for a report.

COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3  # Before that, later edits would reach a shallow copy.
Arguments = ParamSpec("Arguments")
Learned = TypeVar("Learned", bound=FittedModel[Any])


def learner(search: Callable[Arguments, Learned]) -> Callable[Arguments, Learned]:
    """For a function of `df`, `target` and options, that learns from a DataFrame."""
    names = list(inspect.signature(search).parameters)
    run: Callable[..., Learned] = search

    @functools.wraps(search)
    def learning(*args: Any, **options: Any) -> Learned:
        given = dict(zip(names, args), **options)
        if len(given) < len(args) + len(options) or len(args) >= len(names) or not given.keys() >= {"df", "target"}:
            return run(*args, **options)  # Python says what is wrong with the call.
        df, target = given.pop("df"), given.pop("target")
        options = {name: value for name, value in given.items() if value is not None}
        if is_remote(df):
            from .databases.queries import sample_of  # It imports Ibis.

            table, (df, is_whole, stands_for) = df, sample_of(df, target, options)
            if not is_whole:
                changed = _weighted_back(df, stands_for, options) | _with_margin(df, target, options, stands_for.sum())
                model = run(df, target, **options | changed)
                return type(model)(_on_every_row(model._model, table, options))
        df = in_pandas(df)
        model = run(df, target, **options)
        if "settled" not in options:  # A fold is never reported on.
            model._training = Training(learning, df.copy(deep=not COPIES_ON_WRITE), options)
        return model

    return learning


def _weighted_back(sample: pd.DataFrame, stands_for: Array, options: Mapping[str, Any]) -> dict[str, Any]:
    """Options that give a sample's classes the shares that they have in the table. The books' learners go without."""
    if options.get("algorithm", "auto") not in ("auto", "mdl"):
        return {}
    if "weights" not in options:
        return {"weights": stands_for}
    own = options["weights"]
    return {"weights": stands_for * sample.pop(own).to_numpy(float)}


def _with_margin(sample: pd.DataFrame, target: Hashable, options: Mapping[str, Any], rows: float) -> dict[str, Quota]:
    """A stricter quota for the sample, by three standard errors, so that its step also suits all the table's `rows`."""
    quota = Quota.asked_for(options)
    if quota is None:
        return {}
    sizes = sample[Frame(sample).name(target)].value_counts()
    share = quota.amount(rows) / rows
    deviations = 3 * math.sqrt(share * (1 - share))
    if quota.kind == "flag":
        return {"flag": Quota("flag", max(share - deviations / math.sqrt(sizes.max()), share / 2), by_weight=True)}
    return {"recall": Quota("recall", min(share + deviations / math.sqrt(sizes.min()), 1), by_weight=True)}


def _on_every_row(model: AnyModel, table: Remote, options: Mapping[str, Any]) -> AnyModel:
    """The model with the whole table's counts and answers. The sample chose only its tests."""
    schema = replace(model.schema, weights=options.get("weights"), quota=Quota.asked_for(options))
    labelled = Labelled.of(model, table, weights=options.get("weights"))
    chose = thousands(schema.whole.rows or schema.whole.size)
    schema = replace(schema, learner=f"{schema.learner}; a sample of {chose} rows chose the tests")
    given = parse(options["start_with"]) if isinstance(model, RuleList) and "start_with" in options else []
    model = attach_costs(model.with_outcomes(schema, model.outcomes), options, labelled)
    model = recount(model, labelled, after_a_sample=True)
    return relabel_on(model, labelled, fixed=sum(bool(rule.tests) for rule in given))
