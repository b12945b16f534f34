"""What a Tree and a RuleSet both do."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from .arrays import Array, first_best
from .data.cells import Rows, as_frame
from .export import files, office, python, saved, sql
from .export.document import Document
from .export.explain import Explanation, explain
from .export.printable import Exportable
from .export.tables import RuleFigures
from .model.answers import answers, probabilities
from .model.nodes import Model
from .model.rules import RuleList, rules_of
from .model.scores import read_rows, score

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
        df, origin = as_frame(data), self._model.origin
        if blend and not origin.regression:
            result = first_best(self._ask(probabilities, df, blend).T)
        else:
            result = self._ask(answers, df, blend)
        if df is not data:
            return float(result[0]) if origin.regression else origin.target.values[result[0]]
        if origin.regression:
            return pd.Series(result, df.index, name=self.target)
        mixed = len(set(map(type, origin.target.values))) > 1
        labels = pd.Series(origin.target.values, dtype=object if mixed else None)
        return pd.Series(labels.array.take(result), df.index, labels.dtype, name=self.target)

    def predict_proba(self, data: pd.DataFrame | Row, *, blend: bool = False) -> Any:
        """Each class's share of the training rows behind the answer: a column per class, or a Series for one row."""
        if self._model.origin.regression:
            raise ValueError(f"There are no class probabilities: this model predicts {self.target!r} as a number")
        df = as_frame(data)
        result = pd.DataFrame(self._ask(probabilities, df, blend), df.index, list(self._model.origin.target.values))
        return result if df is data else pd.Series(result.iloc[0], name=self.target)

    def _ask(self, question: Callable[..., Array], df: pd.DataFrame, blend: bool) -> Array:
        model = self._model
        rows: Rows = read_rows(model, df)
        if not blend:
            return question(model.origin, model.outcomes, model.locate(rows), rows)
        if not isinstance(model, Model):
            raise ValueError("blend=True needs a tree: with rules, each row follows one rule")
        result = np.zeros(rows.size if model.origin.regression else (rows.size, len(model.origin.target.values)))
        for node, here, weights in model.spread(rows):
            part = question(model.origin, [model.outcomes[node]], np.zeros_like(here), rows, here)
            result[here] += (part.T * weights).T
        return result

    def score(self, df: pd.DataFrame, *, weights: Any = None) -> float:
        """On a table that has the target column: the accuracy or, in regression, R²."""
        scores, _ = score(self._model, df, weights)
        return scores.r_squared if self._model.origin.regression else scores.result

    def explain(self, row: Row | pd.DataFrame) -> Explanation:
        """Each test that one row passes, with its own values, and the training rows behind its answer."""
        df = one_row(row)
        return explain(self._model, df, self.predict(df).tolist()[0])

    @cached_property
    def _rules(self) -> RuleList:
        return rules_of(self._model) if isinstance(self._model, Model) else self._model

    def _document(self, test: pd.DataFrame | None = None) -> Document:
        return RuleFigures(self._rules, test).document()

    def to_sql(self, dialect: str = "standard") -> str:
        """One CASE expression. Dialects: "standard", "sqlite", "postgresql", "duckdb", "mysql" and "spark"."""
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
    df = as_frame(row)
    if len(df) != 1:
        raise ValueError(f"Expected one row, not {len(df)}; try df.iloc[0]")
    return df
