"""A model's rules on a new table, beside what they were on the table that it was counted on."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, whole_if_possible
from ..core.messages import counted, fixed, listed, percent, thousands
from ..evaluation import drift, scores
from ..models.interface import RuleModel
from ..tables.columns import Value
from ..tables.conditions import joined, quoted
from . import wording
from .document import Document, Figure, Item, Paragraph
from .printable import Printable
from .rules import Columns
from .scorecards import printout_of

MOST_ALERTS = 12  # In print.


class Monitor(Printable):
    """What `monitor` found. "Then" is the table that the model was learned or last counted on.

    Attributes
    ----------
    ok : bool
        Whether nothing moved, noticeably and by more than chance would move it.
    alerts : list of str
        A sentence for each thing that did.
    psi : float
        The population stability index of the rules' shares of the rows. Under 0.1 is usually read as stable.
    new_values : dict
        For each tested column that has values unknown to the model: those, and how many rows hold each.
    missing : DataFrame
        Each tested column's share of missing values, `then` and `now`.

    Examples
    --------
    >>> from rulestree import learn_rules, load_dataset
    >>> penguins = load_dataset("penguins")
    >>> rules = learn_rules(penguins[::2], "species", features=["island", "flipper_length_mm"])
    >>> rules.monitor(penguins[1::2].drop(columns="species")).ok
    True
    >>> rules.monitor(penguins.assign(flipper_length_mm=penguins["flipper_length_mm"] / 10)).ok
    False
    """

    def __init__(self, model: RuleModel, table: Any, counts: Any = None, weights: Any = None) -> None:
        self._model, self._then = model, drift.baseline(model)
        self._now = drift.current(model, table, counts, weights)
        self._listed = sum(line.listed for line in model.lines)
        self._moved = np.zeros(len(model.lines), bool)
        self._terms = drift.stability(self._then.rows, self._now.rows)
        self.psi = float(self._terms.sum())
        names = pd.Index([column.name for column in model.columns], name="column", tupleize_cols=False)
        self.missing = pd.DataFrame({"then": self._then.missing, "now": self._now.missing}, names)
        self.new_values: dict[Any, dict[Value, int]] = {}
        self._alarming: list[Any] = []  # The columns whose new values raise an alert.
        self.alerts = self._new_values(table) + self._missing_values() + self._shares() + self._rates()
        self.ok = not self.alerts

    def _new_values(self, table: Any) -> list[str]:
        columns, then, now = self._model.columns, self._then, self._now
        usual = drift.usual_new_shares(columns, then)
        risen = drift.share_moved(usual, then.total, now.new, now.total) & (now.new > usual)
        for column, before, share, has_risen in zip(columns, then.new, now.new, risen):
            values = drift.unmet_values(self._model, table, column) if share else {}
            was_tidy = not (before or column.rare or column.withheld)  # Then one stray spelling is news.
            respelt = scores.respelt(values, column) if was_tidy else {}
            if not has_risen and len(values) <= column.withheld:  # These may be values that the model left unnamed.
                values = respelt
            if values:
                self.new_values[column.name] = values
            if has_risen or respelt:
                self._alarming.append(column.name)
        return list(map(self._about_values, self._alarming))

    def _about_values(self, name: Any) -> str:
        values = self.new_values[name]
        named = listed([f"{quoted(value)} ({counted(rows, 'row')})" for value, rows in values.items()], 5)
        return f"{quoted(name)} has values that the model never met: {named}."

    def _moved_shares(self, then: Array, now: Array) -> list[tuple[int, str, str]]:
        """For each share of the rows that has moved: its place, what it was, and what it is."""
        moved = drift.share_moved(then, self._then.total, now, self._now.total)
        return [(i, percent(then[i]), percent(now[i])) for i in moved.nonzero()[0].tolist()]

    def _missing_values(self) -> list[str]:
        return [
            f"{quoted(self._model.columns[i].name)} is missing in {after} of the rows; it was {before}."
            for i, before, after in self._moved_shares(self._then.missing, self._now.missing)
        ]

    def _shares(self) -> list[str]:
        """A scorecard's rules are watched as well as its bands. A tree's fallbacks are not: its own rows need none."""
        model, sides, alerts = self._model, (self._then, self._now), []
        for i, before, after in self._moved_shares(*(side.overlapping / side.rows.sum() for side in sides)):
            alerts.append(f"{joined(model.bodies[i])} holds in {after} of the rows; it was {before}.")
        for i, before, after in self._moved_shares(*(side.shares[: self._listed] for side in sides)):
            alerts.append(f"{model.lines[i].name} takes {after} of the rows; it took {before}.")
            self._moved[i] = True
        return alerts

    def _rates(self) -> list[str]:
        then, now, schema = self._then.rates, self._now.rates, self._model.schema
        if then is None or now is None:
            return []
        moved = drift.rates_moved(self._model, then, now)
        self._moved[: self._listed] |= moved[:-1]
        measure = self._measure.lower()
        if schema.of_interest is not None:  # An alert may be read alone.
            measure += f" of {wording.equation(schema, schema.of_interest)}"
        names = [*(line.name for line in self._model.lines if line.listed), "The whole table"]
        return [
            f"{names[i]}'s {measure} is {self._rate(now.value[i])}; it was {self._rate(then.value[i])}."
            for i in (-1, *range(self._listed))
            if moved[i]
        ]

    @property
    def _measure(self) -> str:
        schema = self._model.schema
        if schema.of_interest is None:
            return "Mean" if schema.regression else "Accuracy"
        return "Rate"

    def _rate(self, rate: float) -> Figure:
        schema = self._model.schema
        return Figure.measured(schema.written(rate, schema.whole.sd), rate) if schema.regression else Figure.share(rate)

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule and for the rows that fit none, or for each band. Unknown rates are NaN.

        The rate is that of the class of interest; without one, the share of right answers; in regression, the mean.
        """
        model, columns = self._model, dict[str, Any]()
        columns["if"] = [line.test for line in model.lines]
        for when, side in (("then", self._then), ("now", self._now)):
            rates = np.full(len(model.lines), np.nan)
            if side.rates:
                rates[: self._listed] = side.rates.value[:-1]
            columns[f"rows_{when}"] = whole_if_possible(side.rows)
            columns |= {f"share_{when}": side.shares, f"rate_{when}": rates}
        return pd.DataFrame(columns | {"psi": self._terms, "moved": self._moved})

    def _document(self) -> Document:
        schema, frame = self._model.schema, self.to_frame()
        has_outcomes = self._now.rates is not None
        then, now = thousands(self._then.rows.sum()), counted(self._now.rows.sum(), "row")
        opening = wording.sentences(
            f"{quoted(schema.target.name)}: {now} now, {then} then.",
            f"{wording.case_definition(schema)}." if has_outcomes and schema.of_interest is not None else "",
            "No change is large and certain enough to raise an alert." if self.ok else "Something has moved:",
        )
        alerts = self.alerts[:MOST_ALERTS]
        if len(self.alerts) > MOST_ALERTS:
            alerts.append(f"And {len(self.alerts) - MOST_ALERTS} more, marked below.")

        columns: Columns = {}
        for when in ("then", "now"):
            columns[f"Share {when}"] = list(map(Figure.share, frame[f"share_{when}"]))
        for when in ("then", "now") if has_outcomes else ():
            columns[f"{self._measure} {when}"] = list(map(self._rate, frame[f"rate_{when}"]))
        if frame["moved"].any():
            columns[""] = ["moved" if moved else "" for moved in frame["moved"]]
        has_rows = (frame["rows_then"] + frame["rows_now"]) > 0
        lines = len(frame) if has_rows.iloc[-1] else self._listed

        by_chance = drift.stability_by_chance(int(has_rows.sum()), self._then, self._now)
        notes = [
            f"The population stability index is {fixed(self.psi, 3)}; chance alone gives about {fixed(by_chance, 3)}."
        ]
        notes += [self._about_values(name) for name in self.new_values if name not in self._alarming]
        if not has_outcomes:
            notes.append(f"These rows have no {quoted(schema.target.name)}, so only their shares are compared.")
        table = printout_of(self._model).table(self._model, lines, columns)
        return [Paragraph(opening), *map(Item, alerts), table, *map(Paragraph, notes)]
