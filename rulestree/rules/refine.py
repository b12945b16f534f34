"""Changing one condition of a rule: dropping it, or putting the best possible one in its place or beside it."""

from __future__ import annotations

import numpy as np

from ..arrays import Array, starts_of
from ..data.columns import MISSING
from ..data.conditions import Among, Condition, Within, merged
from .sample import Body, P, Sample


class Refiner:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.table = sample, sample.table
        table = self.table
        self.codes = [np.unique(np.append(codes, MISSING)) for codes in table.codes]  # Those that the sample holds.
        self.lengths = np.array([len(codes) for codes in self.codes], dtype=np.intp)
        self.starts = starts_of(self.lengths)
        cells = [known.searchsorted(codes) + start for known, codes, start in zip(self.codes, table.codes, self.starts)]
        self.cells = np.array(cells).T.copy()  # (rows, columns): each value's place in one long list of all values.

    def best_change(self, body: Body, saved: Array, price: float, most_conditions: int | None) -> Body | None:
        """`saved` is the loss that each row is spared if the rule covers it."""
        sample, matters = self.sample, saved != 0

        def worth(rule: Body) -> float:
            return round(
                float(saved @ sample.covered(rule)) - price * sum(sample.bits(c) + P["floor"] for c in rule), 9
            )

        rests = [body[:i] + body[i + 1 :] for i in range(len(body))]
        changes = [rest for rest in rests if rest]
        for rest in [*rests, *[body] * (most_conditions is None or len(body) < most_conditions)] if P["refine"] else ():
            rows = (sample.covered(rest) & matters).nonzero()[0]
            changes += [merged((*rest, condition)) for condition in self._best_conditions(rows, saved[rows])]
        best = max([body, *changes], key=worth)
        return None if best is body else best

    def _best_conditions(self, rows: Array, saved: Array) -> list[Condition]:
        """The conditions that keep the most of these rows' savings, on the few columns that do best."""
        if not (saved < 0).any():
            return []
        table = self.table
        sums = np.bincount(self.cells[rows].ravel(), saved.repeat(len(self.starts)), int(self.lengths.sum()))
        gap, total = sums[self.starts], saved.sum()
        below = sums.cumsum()
        below -= below[self.starts].repeat(self.lengths)  # Of the known values up to each.
        lower, upper = np.maximum.reduceat(below, self.starts), total - gap - np.minimum.reduceat(below, self.starts)
        kept = np.where(
            table.ordered,
            np.maximum(lower, upper) + np.maximum(gap, 0),
            np.add.reduceat(np.maximum(sums, 0), self.starts),
        )
        found: list[Condition] = []
        for column in (-kept.round(9)).argsort(kind="stable")[:2].tolist():
            span = slice(self.starts[column], self.starts[column] + self.lengths[column])
            codes, missing = self.codes[column], bool(gap[column] > 0)
            if not table.ordered[column]:
                values = tuple(table.value(column, code) for code in codes[1:][sums[span][1:] > 0].tolist())
                found += [Among(table.columns[column], values, missing)] * bool(values or missing)
                continue
            keep_low = lower[column] >= upper[column]
            scores = (below[span] if keep_low else -below[span]).round(9)
            first = int(scores.argmax())
            last = first + int(
                np.append(scores[first:] < scores[first], True).argmax()
            )  # Cut in the middle of a level stretch.
            if first > 0 and last < len(codes):
                threshold = table.columns[column].threshold(*table.numbers(column, codes[[first, last]]))
                found.append(
                    Within(table.columns[column], *((None, threshold) if keep_low else (threshold, None)), missing)
                )
        return found
