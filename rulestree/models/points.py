"""Rules whose points add up: a row's total decides its answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from ..core.arrays import TINY, Array
from ..core.logistic import fit_logistic, softmax
from ..core.measures import entropy, shares
from ..tables.cells import Cells, Rows
from ..tables.columns import Column
from ..tables.conditions import Condition, Within, joined
from .interface import Conditions, RuleLine, RuleModel, Sum
from .outcomes import Outcome, Schema

MOST_RULES = 60  # A route has a bit for each.
MOST_POINTS = 1000  # Of all the rules together.
MOST_REASONS = 3  # A row's reason names this many rules.
MOST_SPELLED = 30  # The reasons of more rules than this have too many combinations to list.
MOST_BANDS = 6
BAND_BITS = 3  # Two bands stay apart only if that tells the rows' classes this much better.
RIDGE = np.array([0.01, 1e-6])  # On the curve's rise from the lowest total to the highest: it keeps that finite.


@dataclass(frozen=True, repr=False)
class PointsRule:
    """One rule of a `Scorecard`: a row that fits it gets its `points`."""

    conditions: Conditions
    points: int
    reason: str = ""  # Its author's words for it, if any.
    outcome: Outcome = field(default=Outcome(0), compare=False)  # The rows that fit it.

    @property
    def test(self) -> str:
        return joined(self.conditions)

    def __repr__(self) -> str:
        return f"IF {self.test} THEN {self.points:+}"


@dataclass(frozen=True, eq=False)
class PointsModel(RuleModel):
    """A row's route has a bit for each rule that it fits."""

    schema: Schema
    rules: list[PointsRule]
    by_total: list[Outcome]  # For each of `totals`.
    edges: tuple[int, ...] = ()  # Totals at which a band starts. Another starts wherever the answer changes.
    number_name = "points"
    has_cutoff = True

    @classmethod
    def of(cls, schema: Schema, rules: list[PointsRule], answer: Callable[[int], Outcome] | None = None) -> PointsModel:
        """A model with no counts, in which each total has this answer: by default, the whole table's."""
        answer = answer or (lambda total: schema.whole)
        if len(rules) > MOST_RULES or sum(abs(rule.points) for rule in rules) > MOST_POINTS:
            raise ValueError(f"A scorecard can have {MOST_RULES} rules at most, with {MOST_POINTS:,} points in all")
        model = cls(schema, [replace(rule, outcome=answer(0)) for rule in rules], [])
        return replace(model, by_total=list(map(answer, model.totals)))

    @cached_property
    def totals(self) -> range:
        return Sum([(rule.conditions, rule.points) for rule in self.rules]).totals

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return self.by_total + [rule.outcome for rule in self.rules]

    @property
    def bodies(self) -> list[Conditions]:
        return [rule.conditions for rule in self.rules]

    @property
    def numbers(self) -> list[int]:
        return [*self.totals, *(rule.points for rule in self.rules)]

    def with_outcomes(self, schema: Schema, outcomes: Sequence[Outcome]) -> PointsModel:
        count = len(self.by_total)
        rules = [replace(rule, outcome=outcome) for rule, outcome in zip(self.rules, outcomes[count:])]
        return PointsModel(schema, rules, list(outcomes[:count]), self.edges)

    def with_conditions(self, change: Callable[[Condition], Condition]) -> PointsModel:
        rules = [replace(rule, conditions=tuple(map(change, rule.conditions))) for rule in self.rules]
        return replace(self, rules=rules)

    def follow(self, rows: Rows) -> Array:
        routes = np.zeros(rows.size, dtype=np.int64)
        for bit, rule in enumerate(self.rules):
            fits = np.logical_and.reduce([condition.holds(rows[condition.column]) for condition in rule.conditions])
            routes |= fits.astype(np.int64) << bit
        return routes

    def outcome_at(self, routes: Array) -> Array:
        places = np.full(routes.shape, -self.totals.start, dtype=np.intp)
        for bit, rule in enumerate(self.rules):
            places += (routes >> bit & 1) * rule.points
        return places

    def overlaps(self, routes: Array) -> Mapping[int, Array]:
        return {len(self.by_total) + bit: routes >> bit & 1 == 1 for bit in range(len(self.rules))}

    def routing(self) -> Sum:
        return Sum([(rule.conditions, 1 << bit) for bit, rule in enumerate(self.rules)])

    def combination(self, only_answers: bool) -> Sum:
        return Sum([(rule.conditions, rule.points) for rule in self.rules], start=-self.totals.start)

    def probabilities(self, counts: Array) -> Array:
        """A logistic curve of the total, fitted to the rows at each. It is flat if it would fall."""
        case, by_total = self.schema.case, counts[:, : len(self.by_total)]
        rows, cases = by_total.sum(axis=0), by_total[case]
        two_classes = np.column_stack([rows - cases, cases]) * self.schema.efficiency
        two_classes += 1e-3 * shares(rows)[:, None]  # No class is impossible.
        x = np.column_stack([np.linspace(0, 1, len(rows)), np.ones(len(rows))])
        weights, _ = fit_logistic(x, two_classes, RIDGE)
        curve = softmax(x @ weights)[:, 1] if weights[0, 0] > 0 else np.full(len(rows), cases.sum() / rows.sum())
        others = by_total.sum(axis=1) + 1e-9
        others[case] = 0
        result = super().probabilities(counts)
        result[:, : len(rows)] = np.outer(shares(others), 1 - curve)
        result[case, : len(rows)] = curve
        return result

    @cached_property
    def _by_column(self) -> list[tuple[list[int], Array]]:
        """For each column: the rules that test it alone, and which of its `_telling_cells` each of them fits."""
        alone: dict[Column, list[int]] = {}
        for place, rule in enumerate(self.rules):
            if len(rule.conditions) == 1:
                alone.setdefault(rule.conditions[0].column, []).append(place)
        found = []
        for column, places in alone.items():
            tests = [self.rules[place].conditions[0] for place in places]
            cells = _telling_cells(column, tests)
            found.append((places, np.array([test.holds(cells) for test in tests])))
        return found

    @cached_property
    def highest(self) -> int:
        """A total that no row can pass: of the rules that test one column alone, only some fit together."""
        points = np.array([rule.points for rule in self.rules])
        of_pairs = sum(max(rule.points, 0) for rule in self.rules if len(rule.conditions) > 1)
        return of_pairs + sum(int((points[places] @ fits).max()) for places, fits in self._by_column)

    @property
    def cutoff(self) -> int | None:
        """The lowest total that is flagged as a case; None if no row can reach one."""
        flagged = (total for total, one in zip(self.totals, self.by_total) if one.value == self.schema.of_interest)
        return next((total for total in flagged if total <= self.highest), None)

    @property
    def trend(self) -> float:
        """How far cases go with high totals, in standard errors: the Cochran-Armitage test. Below 0, with low ones."""
        counts = np.array([outcome.counts for outcome in self.by_total], float) * self.schema.efficiency
        rows, cases = counts.sum(axis=1), counts[:, self.schema.case]
        distances = np.array(self.totals) - np.average(self.totals, weights=rows)
        rate = cases.sum() / rows.sum()
        return float(cases @ distances / np.sqrt(rate * (1 - rate) * (rows @ distances**2) + TINY))

    @cached_property
    def bands(self) -> list[int]:
        """The lowest total of each band, rising."""
        answers = pairwise(outcome.value for outcome in self.by_total)
        changes = {total for total, (below, own) in zip(self.totals[1:], answers) if own != below}
        return sorted({self.totals.start, *(total for total in (*self.edges, *changes) if total <= self.highest)})

    def with_bands(self) -> PointsModel:
        """The counted model in a few bands: neighbours merge while their rates are out of order or much alike."""
        edges = list(self.totals)
        counts = [np.array(outcome.counts, dtype=float) * self.schema.efficiency for outcome in self.by_total]
        forced = set(replace(self, edges=()).bands)

        def bits(group: Array) -> float:
            return float(group.sum() * entropy(group))

        def loss(place: int) -> float:
            below, own = counts[place - 1], counts[place]
            falls = shares(own)[self.schema.case] < shares(below)[self.schema.case]
            return 0.0 if falls else bits(below + own) - bits(below) - bits(own)

        losses = [np.inf if edge in forced else loss(place) for place, edge in enumerate(edges)]
        while min(losses) < (np.inf if len(edges) > MOST_BANDS else BAND_BITS):
            place = losses.index(min(losses))
            counts[place - 1] = counts[place - 1] + counts.pop(place)
            del edges[place], losses[place]
            for neighbour in {place - 1, min(place, len(edges) - 1)}:
                losses[neighbour] = np.inf if edges[neighbour] in forced else loss(neighbour)
        return replace(self, edges=tuple(edge for edge in edges if edge not in forced))

    @property
    def band_names(self) -> list[str]:
        """From the highest totals down: `20 or more`, `15 to 19`, `14`."""
        names = [str(low) if low == above - 1 else f"{low} to {above - 1}" for low, above in pairwise(self.bands)]
        top = self.bands[-1]
        return [str(top) if top == self.highest else f"{top} or more", *names[::-1]]

    @cached_property
    def lines(self) -> list[RuleLine]:
        outcomes = [self.by_total[low - self.totals.start] for low in reversed(self.bands)]
        return [RuleLine(f"Band {name}", f"Band {name}", outcome) for name, outcome in zip(self.band_names, outcomes)]

    @property
    def line_of(self) -> Array:
        lines = len(self.bands) - np.searchsorted(self.bands, self.totals, side="right")
        return np.append(lines, np.zeros(len(self.rules), dtype=np.intp))

    @cached_property
    def raising_risk(self) -> list[int]:
        """The rules that add points beyond those of their column's safest known value, the most such points first.

        Where a missing value is safer still, a clean record earns points too. But it is no reason to be declined.
        """
        points = np.array([rule.points for rule in self.rules])
        beyond = points.copy()
        for places, fits in self._by_column:
            totals = points[places] @ fits
            column = self.rules[places[0]].conditions[0].column
            lists_every_value = self.schema.counted and not (column.ordered or column.withheld)
            safest = totals[1 : -1 if lists_every_value else None].min()  # The first is missing, and the last new.
            for place, own in zip(places, fits):
                beyond[place] = (totals[own] - safest).min(initial=points[place])
        return sorted(np.flatnonzero(beyond > 0).tolist(), key=lambda place: -beyond[place])

    def _words(self, places: Sequence[int]) -> str:
        rules = [self.rules[place] for place in places]
        return "; ".join(f"{rule.reason or rule.test} ({rule.points:+})" for rule in rules) or "No rule adds points"

    def reason(self, route: int) -> str:
        """The rules that added most, each by its author's words or else by its test."""
        return self._words([place for place in self.raising_risk if route >> place & 1][:MOST_REASONS])

    def reasons(self) -> list[tuple[Conditions, str]]:
        if len(self.raising_risk) > MOST_SPELLED:
            raise ValueError(f"The reasons of over {MOST_SPELLED} rules have no SQL form; use apply()")
        # The largest groups of rules first. Among groups of one size, the first that fits has the most points.
        groups = [some for size in range(MOST_REASONS, -1, -1) for some in combinations(self.raising_risk, size)]
        return [(sum((self.bodies[place] for place in some), ()), self._words(some)) for some in groups]


def _telling_cells(column: Column, conditions: Sequence[Condition]) -> Cells:
    """A cell for each way in which a value can pass or fail these conditions. The first is missing."""
    if column.ordered:
        named = [(test.low, test.high) if isinstance(test, Within) else test.values for test in conditions]
        bounds = np.array([bound for own in named for bound in own if bound is not None], dtype=float)
        values = np.concatenate([[0, 0], bounds, np.nextafter(bounds, np.inf), np.nextafter(bounds, -np.inf)])
    else:
        values = np.arange(len(column.values) + 2)
    return Cells(values, np.arange(len(values)) == 0)
