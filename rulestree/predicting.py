"""What a Tree and a RuleSet both do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from .core.arrays import Array
from .core.messages import already_warned
from .data.cells import Rows, as_frame, in_pandas
from .evaluation.scores import Labelled, read_rows, score
from .formats import office, python, saved, source, sql
from .formats import writing as files
from .formats.document import Document
from .formats.explain import Explanation, explain
from .formats.printable import Exportable
from .formats.rule_table import RuleFigures
from .model.answers import answers, probabilities
from .model.recount import Either, Tally, recounted
from .model.rules import RuleList, rules_of
from .model.tree import Model

Row = Mapping[Any, Any] | pd.Series


class Predicting(Exportable):
    _model: Model | RuleList

    @property
    def target(self) -> Hashable:
        """The name of the column that is predicted."""
        return self._model.origin.target.name

    @overload
    def predict(self, data: pd.DataFrame, *, blend: bool = False) -> pd.Series: ...
    @overload
    def predict(self, data: Row, *, blend: bool = False) -> Any: ...
    def predict(self, data: pd.DataFrame | Row, *, blend: bool = False) -> Any:
        """A Series on a DataFrame's index; or, for one row as a dict or Series, one label.

        Columns are matched by name, and only those that the model uses are needed. With `blend`, a tree sends a
        missing value that has no branch down every branch, and takes C4.5's weighted vote.
        """
        data, origin = in_pandas(data), self._model.origin
        if blend and not origin.regression:
            result = origin.loss.answers(self._ask(probabilities, data, blend))
        else:
            result = self._ask(answers, data, blend)
        if not isinstance(data, pd.DataFrame):
            return float(result[0]) if origin.regression else origin.target.values[result[0]]
        if origin.regression:
            return pd.Series(result, data.index, name=self.target)
        mixed = len(set(map(type, origin.target.values))) > 1
        labels = pd.Series(origin.target.values, dtype=object if mixed else None)
        return pd.Series(labels.array.take(result), data.index, labels.dtype, name=self.target)

    def predict_proba(self, data: pd.DataFrame | Row, *, blend: bool = False) -> Any:
        """Each class's share of the training rows behind the answer: a column per class, or a Series for one row."""
        if self._model.origin.regression:
            raise ValueError(f"There are no class probabilities: this model predicts {self.target!r} as a number")
        data, classes = in_pandas(data), list(self._model.origin.target.values)
        result = self._ask(probabilities, data, blend)
        if isinstance(data, pd.DataFrame):
            return pd.DataFrame(result, data.index, classes)
        return pd.Series(result[0], classes, name=self.target)

    def _ask(self, question: Callable[..., Array], data: pd.DataFrame | Row, blend: bool) -> Array:
        model = self._model
        rows = read_rows(model, data) if isinstance(data, pd.DataFrame) else self._one_row(data)
        if not blend:
            return question(model.origin, model.outcomes, model.locate(rows), rows)
        if not isinstance(model, Model):
            raise ValueError("blend=True needs a tree: with rules, each row follows one rule")
        result = np.zeros(rows.size if model.origin.regression else (rows.size, len(model.origin.target.values)))
        for node, here, weights in model.spread(rows):
            part = question(model.origin, [model.outcomes[node]], np.zeros_like(here), rows, here)
            result[here] += (part.T * weights).T
        return result

    def _one_row(self, row: Row | pd.DataFrame) -> Rows:
        with already_warned():  # One new value is no sign of a changed table.
            return read_rows(self._model, one_row(row))

    def score(self, df: pd.DataFrame, *, counts: Any = None, weights: Any = None) -> float:
        """On a table that has the target column: the accuracy or, in regression, R²."""
        scores, _ = score(self._model, Labelled.of(self._model, df, counts, weights))
        return scores.r_squared if self._model.origin.regression else scores.result

    def _recounted(self, model: Either, df: pd.DataFrame, counts: Any, weights: Any) -> Either:
        rows, target, y, weighting = Labelled.of(model, df, counts, weights)
        model = model.having(replace(model.origin, target=target, evidence=weighting.evidence), model.outcomes)
        return recounted(model, Tally.of(model, rows, y, weighting.weights, weighting.importance))

    def explain(self, row: Row | pd.DataFrame) -> Explanation:
        """Each test that one row passes, with its own values, and the training rows behind its answer."""
        df = one_row(row)
        with already_warned():
            return explain(self._model, df, self.predict(df).tolist()[0])

    @cached_property
    def _rules(self) -> RuleList:
        return rules_of(self._model) if isinstance(self._model, Model) else self._model

    def _document(self, test: pd.DataFrame | None = None) -> Document:
        return RuleFigures(self._rules, test).document()

    def to_source(self) -> str:
        """The rules as plain text to edit, which `RuleSet.from_source` reads back with the same answers.

        Examples
        --------
        >>> from rulestree import learn, load_dataset
        >>> print(learn(load_dataset("fish"), "fish", max_depth=0).to_source(), end="")
        ELSE fish = no
        """
        return source.to_source(self._rules)

    def to_sql(self, dialect: str = "standard") -> str:
        """One CASE expression. The default dialect is for SQLite, PostgreSQL and DuckDB, and is refused elsewhere.

        The others: "sqlite", "postgresql", "duckdb", "mysql" or "mariadb", "spark" or "databricks", "sqlserver",
        "bigquery", "snowflake" and "oracle".
        """
        return sql.to_sql(self._rules, dialect)

    def to_python(self) -> str:
        """Source that defines `predict(row)` for a dict, and needs no package."""
        return python.to_python(self._rules)

    def to_excel(self, path: files.FilePath, test: pd.DataFrame | None = None) -> None:
        """Write the rule table as a workbook (needs the "excel" extra)."""
        files.write(path, office.to_xlsx(self._document(test)))

    def save(self, path: files.FilePath) -> None:
        """Write the model as JSON, for `rulestree.load`. No training rows go into it."""
        files.write(path, saved.dumps(self._model))


def one_row(row: Row | pd.DataFrame) -> pd.DataFrame:
    df = as_frame(in_pandas(row))
    if len(df) != 1:
        raise ValueError(f"Expected one row, not {len(df)}; try df.iloc[0]")
    return df
