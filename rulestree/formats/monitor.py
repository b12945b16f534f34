"""A model's rules on a new table, beside what they were on the table that it was counted on."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Array, whole_if_possible
from ..core.messages import counted, fixed, listed, percent, short, thousands
from ..data.columns import Value
from ..data.conditions import quoted
from ..evaluation import drift, scores
from ..model.rules import RuleList
from .document import Document, Figure, Grid, Item, Paragraph
from .printable import Printable

MOST_ALERTS = 12  # In print.


class Monitor(Printable):
    """What `monitor` found. "Then" is the table that the model was learned or last counted on.

    Attributes
    ----------
    ok : bool
        Whether nothing moved, noticeably and by more than luck would move it.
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

    def __init__(self, model: RuleList, table: Any, counts: Any = None, weights: Any = None) -> None:
        self._model, self._then = model, drift.then(model)
        self._now = drift.now(model, table, counts, weights)
        self._listed = len(model.rules) + 1 if model.ordered else len(model.rules)
        self._moved = np.zeros(len(model.outcomes), bool)
        self.psi = float(self._terms().sum())
        self.missing = pd.DataFrame(
            [(self._then.odd(column)[0], self._now.odd(column)[0]) for column in model.columns],
            pd.Index([column.name for column in model.columns], name="column", tupleize_cols=False),
            ["then", "now"],
            float,
        )
        self.new_values: dict[Any, dict[Value, int]] = {}
        self.alerts = [*self._new_values(table), *self._missing_values(), *self._shares(), *self._rates()]
        self.ok = not self.alerts

    def _pooled(self, rows: Array) -> Array:
        """For each rule, and last for the rows that fit none."""
        return np.append(rows[: len(self._model.rules)], rows[len(self._model.rules) :].sum())

    def _terms(self) -> Array:
        return drift.stability(self._pooled(self._then.rows), self._pooled(self._now.rows))

    def _new_values(self, table: Any) -> list[str]:
        columns, then, now = self._model.columns, self._then, self._now
        usual, found = np.array([(drift.usual_new_share(c, then), now.odd(c)[1]) for c in columns]).reshape(-1, 2).T
        risen, alerts = drift.share_moved(usual, then.total, found, now.total) & (found > usual), []
        for column, share, has_risen in zip(columns, found, risen):
            values = drift.unmet_values(self._model, table, column) if share else {}
            was_tidy = not (then.odd(column)[1] or column.rare or column.withheld)  # Then one stray spelling is news.
            respelt = scores.respelt(values, column) if was_tidy else {}
            if not has_risen and len(values) <= column.withheld:  # These may be values that the model left unnamed.
                values = respelt
            if values:
                self.new_values[column.name] = values
            if has_risen or respelt:
                alerts.append(self._about_values(column.name))
        return alerts

    def _about_values(self, name: Any) -> str:
        values = self.new_values[name]
        named = listed([f"{quoted(value)} ({counted(rows, 'row')})" for value, rows in values.items()], 5)
        return f"{quoted(name)} has values that the model never met: {named}."

    def _missing_values(self) -> list[str]:
        then, now = self.missing.to_numpy().T
        moved = drift.share_moved(then, self._then.total, now, self._now.total)
        return [
            f"{quoted(name)} is missing in {percent(after)} of the rows; it was {percent(before)}."
            for name, before, after in self.missing[moved].itertuples()
        ]

    def _name(self, place: int) -> str:
        return f"Rule {place + 1}" if place < len(self._model.rules) else "The ELSE"

    def _shares(self) -> list[str]:
        """A tree's fallbacks are not tested: its own rows never need them, and any others now and then do."""
        then, now = self._then.shares[: self._listed], self._now.shares[: self._listed]
        moved = drift.share_moved(then, self._then.total, now, self._now.total).nonzero()[0].tolist()
        self._moved[moved] = True
        return [f"{self._name(i)} takes {percent(now[i])} of the rows; it took {percent(then[i])}." for i in moved]

    def _rates(self) -> list[str]:
        then, now = self._then, self._now
        if then.rate is None or now.rate is None:
            return []
        *each, whole = drift.rates_moved(self._model, then, now)
        moved = np.flatnonzero(each[: self._listed]).tolist()
        self._moved[moved] = True
        changes = [("The whole table", drift.overall(then), drift.overall(now))] if whole else []
        changes += [(self._name(i), then.rate[i], now.rate[i]) for i in moved]
        return [
            f"{name}'s {self._measure} is {self._rate(after)}; it was {self._rate(before)}."
            for name, before, after in changes
        ]

    @property
    def _measure(self) -> str:
        origin = self._model.origin
        if origin.of_interest is None:
            return "mean" if origin.regression else "confidence"
        return f"{quoted(origin.of_interest)} rate"

    def _rate(self, rate: float) -> Figure:
        origin = self._model.origin
        if not origin.regression:
            return Figure.share(rate)
        return Figure("-" if np.isnan(rate) else short(rate, origin.whole.sd), rate)

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule, and one for the rows that fit none. `rate_now` is NaN where no outcome is known.

        The rate is that of the class of interest; without one, the share of right answers; in regression, the mean.
        """
        model, columns = self._model, dict[str, Any]()
        columns["if"] = [*(rule.test for rule in model.rules), "ELSE"]
        for when, side in (("then", self._then), ("now", self._now)):
            rates = np.full(len(model.rules) + 1, np.nan)
            if side.rate is not None:
                rates[: self._listed] = side.rate[: self._listed]
            columns[f"rows_{when}"] = whole_if_possible(self._pooled(side.rows))
            columns |= {f"share_{when}": self._pooled(side.shares), f"rate_{when}": rates}
        return pd.DataFrame(columns | {"psi": self._terms(), "moved": self._pooled(self._moved) > 0})

    def _document(self) -> Document:
        model, frame = self._model, self.to_frame()
        then, now = (thousands(side.rows.sum()) for side in (self._then, self._now))
        verdict = "Nothing has moved by more than luck would move it." if self.ok else "Something has moved:"
        document: Document = [Paragraph(f"{quoted(model.origin.target.name)}: {now} rows now, {then} then. {verdict}")]
        document += map(Item, self.alerts[:MOST_ALERTS])
        if len(self.alerts) > MOST_ALERTS:
            document.append(Item(f"And {len(self.alerts) - MOST_ALERTS} more, marked below."))
        closing = f"ELSE {model.fallbacks[-1].conclusion}" if model.ordered else "No rule fits"
        columns: dict[str, list[str]] = {
            "#": [*(Figure.amount(i + 1) for i in range(len(model.rules))), ""],
            "Rule": [*map(str, model.rules), closing],
            **{f"Share {when}": list(map(Figure.share, frame[f"share_{when}"])) for when in ("then", "now")},
        }
        for when in ("then", "now") if self._now.rate is not None else ():
            heading = self._measure if model.origin.of_interest is not None else self._measure.capitalize()
            columns[f"{heading} {when}"] = list(map(self._rate, frame[f"rate_{when}"]))
        columns[""] = ["moved" if moved else "" for moved in frame["moved"]]
        document.append(Grid(list(columns), list(zip(*columns.values())), prose=1, wraps=True))
        # Between two samples of one population, the index averages this much: it is chi-square, scaled.
        luck = ((frame["psi"] > 0).sum() - 1) * (1 / self._then.total + 1 / self._now.total)
        notes = [f"Population stability index {fixed(self.psi, 3)}; luck alone gives about {fixed(max(luck, 0), 3)}."]
        notes += [note for note in map(self._about_values, self.new_values) if note not in self.alerts]
        if self._now.rate is None:
            notes.append(f"These rows have no {quoted(model.origin.target.name)}, so only their shares are compared.")
        return [*document, *map(Paragraph, notes)]
