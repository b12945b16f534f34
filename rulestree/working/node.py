"""The record of one node, from which the gain table, the working and `check` all read.

The learner's own search picks the splits, and the plain formulas of `measures` score them again.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import TOLERANCE, Array, compact
from ..core.measures import score
from ..core.options import Options
from ..learners.trees.batch import Batch
from ..learners.trees.choice import Choice
from ..learners.trees.draft import given_thresholds, threshold_condition, value_condition
from ..learners.trees.grow import leaves_for, search, stops, to_search
from ..learners.trees.splits import MissingRows, branches, every_cut
from ..models.counting import Positions, outcomes, real_rows, schema_of, summarise
from ..models.outcomes import Outcome, Schema, cheapest, smoothed
from ..models.quota import Quota
from ..tables.columns import MISSING, Column, Number, Value
from ..tables.conditions import Among, Condition, joined, with_neighbours, with_other_branch
from ..tables.table import Table
from .history import History


class Split(NamedTuple):
    column: Column
    threshold: Number | None
    conditions: list[Condition]
    table: Array  # (classes, branches); in regression, n, Σy and Σy² about the node's mean.
    left_out: float  # With fractional missing values, the rows where the column is missing.
    figures: dict[str, float]


@dataclass(eq=False)
class Thresholds:
    """Every place where an ordered column can be cut."""

    column: Column
    digits: int | None  # That a threshold is rounded to.
    low: list[Any]  # The values on each side.
    high: list[Any]
    tables: Array  # (classes, branches, thresholds)
    allowed: Array
    figures: dict[str, Array]

    def cut(self, place: int) -> Number:
        return self.column.threshold(self.low[place], self.high[place], self.digits)

    @cached_property
    def cuts(self) -> list[Number]:
        return [self.cut(place) for place in range(len(self.low))]


@dataclass(frozen=True, eq=False)
class NodeRecord:
    """The rows at one node."""

    table: Table
    options: Options
    schema: Schema
    rows: Array
    weights: Array | None
    path: tuple[Condition, ...] = ()
    wider: Array | None = None  # The probabilities of the node above, where they are smoothed.
    below_unpromising: bool = False  # The split just above had a price, and did not clearly exceed it.

    @classmethod
    def root(cls, table: Table, options: Options, quota: Quota | None = None) -> NodeRecord:
        schema = replace(schema_of(table, options.describe(), options), quota=quota)
        searched = to_search(table, options)
        return cls(searched, options, schema, np.arange(len(table.y)), searched.weights)

    def child(self, condition: Condition, table: Table | None = None) -> NodeRecord:
        """The node of the rows that pass a condition. `table` holds the condition's column, if ours does not."""
        if condition.as_heaviest:
            condition = condition._replace(missing=False, as_heaviest=False)
        cells = (table or self.table).rows()[condition.column].take(self.rows)
        weights = np.ones(len(self.rows)) if self.weights is None else self.weights
        share = condition.holds(cells).astype(float)
        if self.options.missing == "fractional" and not condition.missing and not cells.missing.all():
            share[cells.missing] = weights @ share / weights[~cells.missing].sum()
        weights = (weights * share)[share > 0]
        return replace(
            self,
            rows=self.rows[share > 0],
            weights=None if (weights == 1).all() else weights,
            path=(*self.path, condition),
            wider=np.array(self.outcome.shares) if self.outcome.shares else None,
            below_unpromising=self.options.preset.pruning == "description" and not self.promising,
        )

    @property
    def promising(self) -> bool:
        """Whether the chosen split's gain clearly exceeds its price, if it has one."""
        promising = self.choice.promising
        return promising is None or any(promising[row, 0] for row in self.tied[:1])

    def with_options(self, **options: Any) -> NodeRecord:
        """The same rows, with other options."""
        return replace(self, options=replace(self.options, **options))

    @property
    def chosen(self) -> Split | None:
        """The split that is taken; a leaf has none."""
        return self.splits[self.tied[0]] if self.tied else None

    @property
    def winners(self) -> list[Hashable]:
        """The columns with the best score. The first is the one chosen."""
        return [self.splits[row].column.name for row in self.tied]

    @property
    def title(self) -> str:
        return joined(self.path) or "All rows"

    @cached_property
    def history(self) -> History:
        """How the algorithm grows and prunes a tree for these rows."""
        if not self.path:
            return History(self.table, self.options, self.schema.quota)
        part = self.table.part(self.rows, self.weights, range(len(self.table.features)))
        return History(part, replace(self.options, root=None))

    @property
    def _positions(self) -> Positions:
        return Positions(self.rows, np.zeros_like(self.rows), self.weights)

    @cached_property
    def summary(self) -> Array:
        return summarise(self.table, self._positions, 1)

    @cached_property
    def outcome(self) -> Outcome:
        """The node as a leaf. The counts are the search's; the answer goes by the weights as they were given."""
        outcome, summary, given = outcomes(self.table.target, self.summary)[0], self.summary, self.table.as_weighted
        if given is not None:
            assert given.weights is not None and self.table.weights is not None
            weights = (1 if self.weights is None else self.weights) * (given.weights / self.table.weights)[self.rows]
            summary = summarise(given, self._positions._replace(weights=weights), 1)
            outcome = outcome._replace(value=outcomes(given.target, summary)[0].value)
        if self.schema.smoothing and not self.schema.regression:
            wider = summary[0] / summary.sum() if self.wider is None else self.wider
            outcome = outcome._replace(shares=tuple(smoothed(self.schema, summary.T, wider[:, None])[:, 0]))
        return cheapest(self.schema, [outcome])[0]

    @property
    def best_answers(self) -> list[Value]:
        """The classes that would do equally well here: the commonest or, with costs, the cheapest."""
        schema, outcome = self.schema, self.outcome
        if schema.costs is None:
            return [outcome.value, *schema.commonest(outcome)]
        costs = np.array(outcome.shares or outcome.counts) @ np.array(schema.costs)
        return [outcome.value, *compress(schema.target.values, costs <= costs.min() + TOLERANCE)]

    @cached_property
    def counts(self) -> Array:
        return self.tabulate(np.zeros_like(self.rows), 1)[:, 0]

    @cached_property
    def batch(self) -> Batch:
        batch = Batch.single(self.table, self.options, self.summary, self._positions)
        batch.explained = True
        return batch

    @property
    def tolerance(self) -> float:
        """How far apart two gains may be here, and still tie."""
        return float(TOLERANCE * self.batch.unit[0])

    @cached_property
    def choice(self) -> Choice:
        return search(self.batch)

    @cached_property
    def stop(self) -> str | None:
        """Why the node is a leaf, if it is one."""
        rows, unpromising = real_rows(self.table, self._positions, 1), np.array([self.below_unpromising])
        for reason, applies in stops(self.table, self.options, self.summary, rows, unpromising, len(self.path)):
            if applies[0]:
                return reason
        if self.choice.tied.any():
            return None
        if (self.choice.candidates.gain > -np.inf).any():
            return "no_gain" if self.choice.enough.any() else "min_gain"
        ordered = [column for column in self.table.ordered.nonzero()[0].tolist() if column not in self.given]
        has_values = any(len(split.conditions) > 1 for split in self.splits.values())
        return "too_small" if has_values or any(self.thresholds(column).low for column in ordered) else "no_split"

    @cached_property
    def tied(self) -> list[int]:
        """The candidates with the best score. The first is the one chosen."""
        return [] if self.stop else list(self.choice.tied[:, 0].nonzero()[0].tolist())

    @cached_property
    def splits(self) -> dict[int, Split]:
        """Each column's best split, by its row among the candidates. Categories fixed by the path are left out."""
        tested = {condition.column.name for condition in self.path if not condition.column.ordered}
        splits = {}
        for row, column in enumerate(self.choice.candidates.column[:, 0].tolist()):
            if self.can_split(row):
                splits[row] = self._as_searched(row, column)
            elif row < len(self.table.features):
                plain = self.split(column, None if self.table.columns[column].ordered else self.codes(column))
                if len(plain.conditions) > 1 or plain.column.name not in tested:
                    splits[row] = plain
        return splits

    def _as_searched(self, row: int, column: int) -> Split:
        found, at = self.choice.candidates, (row, 0)
        if found.by_value[at]:
            return self.split(column, found.partition(self.codes(column), *at))
        threshold = self.given.get(column)
        if threshold is None and found.low[at]:
            low, high = self.table.numbers(column, np.array([found.low[at], found.high[at]]))
            threshold = self.table.columns[column].threshold(low, high, self.options.preset.digits)
        return self.cut(column, threshold, int(found.missing_side[at]))

    @property
    def is_forced(self) -> bool:
        """Whether root= has settled this node's split."""
        return self.options.root is not None and not self.path

    @cached_property
    def given(self) -> dict[int, Number]:
        """The thresholds that threshold= gives, by column."""
        return given_thresholds(self.table, self.options)

    @property
    def own_gain(self) -> str:
        """If splits are not compared by the criterion's gain, a note on what they are compared by."""
        return leaves_for(self.table, self.options).note

    @cached_property
    def charged(self) -> dict[int, Split]:
        """The splits, with what the choice added to each: its charges, and its gain net of them."""
        choice, unit, criterion, splits = self.choice, self.batch.unit[0], self.options.scorer, {}
        charges = choice.charge[:, 0] * unit
        charges /= 1 if self.own_gain else criterion.impurity.unit(self.options.log_base)
        for row, split in self.splits.items():
            figures = dict(split.figures)
            if self.own_gain:
                figures["fit_gain"] = choice.candidates.gain[row, 0] * unit if self.can_split(row) else np.nan
            if charges.any():
                figures["charge"] = charges[row]
                figures["net_gain"] = figures.get("fit_gain", figures[criterion.gain]) - charges[row]
                if criterion.ratio and not self.own_gain:
                    figures["gain_ratio"] = figures["net_gain"] / (figures["split_info"] or np.inf)
            splits[row] = split._replace(figures=figures)
        return splits

    @cached_property
    def steps(self) -> list[str]:
        """The figures that lead to the choice. The last is the one compared."""
        criterion, splits = self.options.scorer, self.charged.values()
        steps = [] if criterion.against_expected else [criterion.impurity.weighted.key]
        steps += ["known", criterion.gain] if any(split.left_out for split in splits) else [criterion.gain]
        steps += [name for name in ("fit_gain", "charge", "net_gain") if any(name in one.figures for one in splits)]
        return [*steps, "split_info", "gain_ratio"] if criterion.ratio and not self.own_gain else steps

    def can_split(self, row: int) -> bool:
        return bool(self.choice.candidates.gain[row, 0] > -np.inf)

    def compared(self, row: int) -> int:
        """How many thresholds the search compared."""
        return int(self.choice.candidates.cuts[row, 0])

    def thresholds_of(self, row: int) -> Thresholds:
        found = self.choice.candidates
        return self.thresholds(int(found.column[row, 0]), int(found.missing_side[row, 0]))

    def codes(self, column: int) -> Array:
        return np.asarray(self.table.codes[column].take(self.rows), dtype=np.intp)

    def tabulate(self, branch: Array, count: int) -> Array:
        """The table of a split, as a Split has it, from each row's branch."""
        if not self.table.target.ordered:
            return summarise(self.table, Positions(self.rows, branch, self.weights), count).T
        y, weights = self.table.y[self.rows] - self.summary[0, 1], 1.0 if self.weights is None else self.weights
        return np.array([np.bincount(branch, weights * y**power, count) for power in range(3)])

    def mean(self, sums: Array) -> float:
        """In regression, the mean of a branch, from its sums about the node's mean."""
        return float(self.summary[0, 1] + sums[1] / sums[0])

    def split(self, column: int, branch: Array | None) -> Split:
        """A split by value, given each row's branch; or no split at all."""
        if branch is None:
            every_row = Among(self.table.columns[column], missing=True, negated=True)
            return self._scored(column, None, np.ones_like(self.rows), lambda number: every_row)
        codes, first = np.unique(self.codes(column), return_index=True)
        groups: dict[int, list[int]] = {}
        for code, number in zip(codes.tolist(), branch[first].tolist()):
            groups.setdefault(number, []).append(code)
        # As in the tree, a branch's place is that of its first value, and missing values by themselves come last.
        renumbered = np.zeros(branch.max() + 1, dtype=np.intp)
        for number, group in groups.items():
            known = [code for code in group if code != MISSING]
            renumbered[number] = known[0] if known else MISSING if number == MISSING else codes[-1] + 1
        conditions = {renumbered[one]: value_condition(self.table, column, group) for one, group in groups.items()}
        split = self._scored(column, None, renumbered[branch], conditions.__getitem__)
        if split.column.holds == "levels":
            return split._replace(conditions=with_neighbours(split.conditions, self.path))
        if self.options.preset.categories == "merged" and not split.column.ordered:
            return split._replace(conditions=with_other_branch(split.conditions))
        return split

    def cut(self, column: int, threshold: Number | None, missing_side: int = MISSING) -> Split:
        """A split at a threshold; with none, of the known values from the missing ones."""
        below = 0 if threshold is None else self.table.last_code(column, threshold)
        branch = branches(self.codes(column), np.asarray(False), np.asarray(below), np.asarray(missing_side))
        condition = partial(threshold_condition, self.table.columns[column], threshold, missing_side=missing_side)
        return self._scored(column, threshold, branch, condition)

    def _scored(
        self, column: int, threshold: Number | None, branch: Array, condition: Callable[[int], Condition]
    ) -> Split:
        """A split with its figures, from each row's branch and each branch's condition."""
        numbers, place = compact(branch, int(branch.max()) + 1)
        table, left_out = self.tabulate(place, len(numbers)), 0.0
        order = np.argsort(numbers == MISSING, kind="stable")
        if self.options.missing == "fractional" and numbers[0] == MISSING and len(numbers) > 1:
            order, left_out = order[:-1], float(self.options.scorer.size(table)[0])
        table = table[:, order] if numbers[0] == MISSING else table
        figures = {name: float(value) for name, value in self._score(table, left_out).items()}
        conditions = [condition(number) for number in numbers[order].tolist()]
        return Split(self.table.columns[column], threshold, conditions, table, left_out, figures)

    def _score(self, table: Array, left_out: float) -> dict[str, Array]:
        return score(table, left_out, self.schema.regression, self.options.log_base)

    @cached_property
    def thresholds(self) -> Callable[..., Thresholds]:
        """Gives an ordered column's thresholds, with missing values on a side if one is named. They are kept."""
        return cache(self._every_threshold)

    def _every_threshold(self, column: int, missing_side: int = MISSING) -> Thresholds:
        batch, codes = self.batch, self.codes(column)
        counts = batch.count(np.array([column]), codes[None], int(codes.max()))
        stands_for, missing = counts.codes, counts.table[:, :1] * (counts.codes[0] == MISSING)
        left, right, real, allowed = every_cut(counts, MissingRows.of(batch, counts), missing_side)
        places = (real & (stands_for != MISSING)).nonzero()[0]
        sides, left_out = [left[:, places], right[:, places]], 0.0
        if self.options.missing == "fractional":
            left_out = float(batch.criterion.size(missing)[0])
        elif missing_side == MISSING and missing.any():
            sides.append(np.broadcast_to(missing, sides[0].shape))
        tables = np.stack(sides, axis=1)[: batch.width]
        if self.schema.regression:  # Back from the search's units, and from the node's own numbering of classes.
            tables = tables * (self.outcome.sd ** np.arange(3.0))[:, None, None]
        else:
            local, tables = tables, np.zeros((len(self.counts), *tables.shape[1:]))
            tables[self.counts > 0] = local
        low, high = (self.table.numbers(column, stands_for[places + step]) for step in (0, 1))
        described, digits = self.table.columns[column], self.options.preset.digits
        return Thresholds(described, digits, low, high, tables, allowed[places], self._score(tables, left_out))
