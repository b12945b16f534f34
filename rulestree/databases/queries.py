"""The queries on an Ibis table: a sample for the search, and one grouped count of every row against a model."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import ibis
import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.messages import counted, warn
from ..core.options import stated_task
from ..models.interface import Combination, FirstMatch, Model, Routed, Sum
from ..tables.cells import Frame, gaps_in, read
from ..tables.columns import Column, Number, Value, plain
from ..tables.conditions import Among, Condition, Within
from ..tables.identifiers import is_headed_as_one
from ..tables.prepare import names
from ..tables.target import MAX_CLASSES, MOST_WHOLE_CLASSES
from ..tables.weighting import Weighting
from .tables import Expression, Remote, builtin, column_of, run, weight_column

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 20_000_000  # A wide table's sample has fewer rows.
PRIME, STEP = 2**31 - 1, 1_327_217_885  # The step is the prime over the golden ratio, which spreads rows evenly.
MOST_DECODED = 1_000_000  # Different cells of one column.
MOST_CONDITIONS = 5_000
DEEPEST = 30  # Engines, and the parsers on the way to them, limit how deeply a query nests.
MOST_NEW_VALUES = 1_000
MOST_ROUTES = 2_000_000


def _is_native(column: Column, kind: Any) -> bool:
    """Whether the engine can test cells of this Ibis type as they are, and agree with `predict`."""
    are_texts = {isinstance(value, str) for value in column.values}
    if column.kind == "date":
        return bool(kind.is_date() or kind.is_timestamp()) and bool(column.zone) == bool(getattr(kind, "timezone", 0))
    if column.ordered:
        return bool(kind.is_numeric() if column.kind == "number" else column.kind == "time" and kind.is_time())
    if kind.is_string():
        return not column.text and are_texts <= {True}
    return are_texts <= {False} and not (kind.is_temporal() or kind.is_float32())


def _decoded(table: Remote, column: Column) -> tuple[Remote, str]:
    """The table with one more column, and its name. It holds what `read` gives: numbers, or a category's codes.

    Each different cell, such as "12,000" or " ?", is fetched and read here, and its meaning is joined back.
    """
    cells = column_of(table, column.name)
    distinct = run(table.select(cell=cells).drop_null().distinct().limit(MOST_DECODED + 1))["cell"]
    if len(distinct) > MOST_DECODED:
        raise ValueError(f"Column {column.name!r} holds over {MOST_DECODED:,} different cells; cast it in the database")
    found = read(pd.Series(distinct.array, ["unknown"] * len(distinct), name=column.name), column)  # No row is known.
    spare = "_" * max(map(len, table.columns))
    cell, number = f"cell{spare}", f"number{spare}"
    if found.missing.all():
        return table.mutate(**{number: ibis.null("int64")}), number
    numbers = found.values if column.ordered else found.values.astype("int64")
    meanings = ibis.memtable(pd.DataFrame({cell: distinct, number: numbers})[~found.missing])
    return table.left_join(meanings, cells == meanings[cell]).select(*table.columns, number), number


def _double(number: float) -> Expression:
    """By way of text, so that no engine reads it as a decimal first and rounds it twice."""
    return ibis.literal(repr(float(number)).replace("inf", "Infinity")).cast("float64")


def _one_of(cells: Expression, values: Iterable[Any]) -> Expression:
    """Whether a category's cell holds one of these values. It is NULL or false for a missing one."""
    kind = cells.type()
    if kind.is_string():  # Spark substitutes ${...} even inside quotes, so such a text is sent in pieces.
        values = [reduce(operator.add, map(ibis.literal, re.split(r"(?<=\$)(?={)", value))) for value in values]
    elif kind.is_floating() or kind.is_decimal():
        cells, values = cells.cast("float64"), [_double(value) for value in values]
    elif kind.is_boolean():
        values = [bool(value) for value in values if value in (0, 1)]
    else:
        values = [int(value) if isinstance(value, bool) else value for value in values]
    return cells.isin(values) if values else ibis.literal(False)


class Router:
    """A model as Ibis expressions about `self.table`, which has any decoded columns beside its own."""

    def __init__(self, model: Model, table: Remote, columns: Iterable[Column]) -> None:
        if any(outcome.formula for outcome in model.outcomes):
            raise ValueError('A database cannot count for leaves="linear"; use a sample in memory, from to_pandas()')
        names: dict[Column, Hashable] = {}
        for column in columns:
            cells, names[column] = column_of(table, column.name), column.name
            if not _is_native(column, cells.type()):
                table, names[column] = _decoded(table, column)
            elif column.unit == "%":  # Bare numbers may be on the wrong scale.
                read(run(table.aggregate(largest=cells.abs().max()))["largest"], column)
        self.model, self.table = model, table
        self.cells = {column: column_of(table, name) for column, name in names.items()}
        self.decoded = {column for column, name in names.items() if name != column.name}

    def route(self, combination: Combination | int) -> Expression:
        """Each row's route through the model's `routing`, or through a part of it."""
        if isinstance(combination, int):
            return ibis.literal(combination, "int64")
        if isinstance(combination, Sum):
            terms = (FirstMatch([term], otherwise=0) for term in combination.terms)
            return reduce(operator.add, map(self.route, terms), self.route(combination.start))
        otherwise = self.route(combination.otherwise)
        tests = [reduce(operator.and_, map(self.holds, conditions)) for conditions, _ in combination.branches]
        results = [self.route(result) for _, result in combination.branches]
        return ibis.cases(*zip(tests, results), else_=otherwise) if tests else otherwise

    def holds(self, condition: Condition) -> Expression:
        """True where the condition holds, and false or NULL elsewhere."""
        column = condition.column
        terms = [_double(weight) * self.cells[part].cast("float64") for weight, part in column.terms]
        cells = reduce(operator.add, terms) if terms else self.cells[column]
        if column in self.decoded:
            condition = _on_numbers(condition)
        if isinstance(condition, Within):
            held = replace(condition.column, holds="float32") if cells.type().is_float32() else condition.column
            sides = ((operator.gt, held.bound(condition.low)), (operator.le, held.bound(condition.high)))
            tests = [_compared(cells, held, compare, bound) for compare, bound in sides if bound is not None]
            test = ibis.and_(*tests) if tests else cells.notnull()
        elif column.ordered:
            tests = [_compared(cells, condition.column, operator.eq, value) for value in condition.values]
            test = ibis.or_(ibis.literal(False), *tests)
        else:
            test = _one_of(cells, condition.values)
        if isinstance(condition, Among) and condition.negated:
            test = ~test & cells.notnull()
        return test | cells.isnull() if condition.missing else test

    def is_new(self, column: Column) -> Expression:
        """Whether a category holds a value that the model does not know."""
        cells = self.cells[column]
        is_known = cells <= len(column.values) if column in self.decoded else _one_of(cells, column.values)
        return ~is_known & cells.notnull()


def _on_numbers(condition: Condition) -> Condition:
    """The same test, of a decoded column."""
    column = condition.column
    if column.ordered:
        return condition._replace(column=replace(column, kind="number"))
    assert isinstance(condition, Among)
    return condition._replace(values=tuple(column.codes[value] for value in condition.values))


def _compared(cells: Expression, column: Column, compare: Any, bound: Number) -> Expression:
    """The cells compared with a threshold or a value, which is cast so that the comparison is exact."""
    kind = cells.type()
    if column.kind == "time":
        return compare(cells, ibis.literal(column.moment(bound).time().isoformat()).cast("time"))
    if column.kind == "date":
        moment = ibis.literal(column.moment(bound).isoformat(" ", "microseconds"))
        stamp = "timestamp('UTC')" if column.zone else "timestamp"
        return compare(cells.cast(stamp) if kind.is_date() else cells, moment.cast(stamp))
    if kind.is_integer() and abs(bound) < 2**63 and (compare is not operator.eq or bound % 1 == 0):
        return compare(cells, math.floor(bound))
    if kind.is_float32() and compare is operator.eq:
        return cells == _double(bound).cast("float32")
    return compare(cells.cast("float64"), _double(bound))


def _check_size(combination: Combination) -> None:
    """Refuse a model whose query would be too long or too deep."""
    conditions, depth, branches = 0, 0, list(combination[0])
    while branches:
        conditions, depth = conditions + sum(len(tests) for tests, _ in branches), depth + 1
        branches = [branch for _, result in branches if isinstance(result, FirstMatch) for branch in result.branches]
    if conditions > MOST_CONDITIONS or depth > DEEPEST:
        raise ValueError(
            f"The model is too large to count in a database, where the limits are {MOST_CONDITIONS:,} conditions "
            f"and a depth of {DEEPEST}; learn it with max_depth= or min_samples_leaf="
        )


class Pooled(Weighting):
    """The weighting of groups. The spread of the weights within them is lost, so its efficiency is given."""

    efficiency: float = 1.0


def grouped(model: Model, table: Remote, counts: Any, weights: Any) -> tuple[Routed, pd.Series, Weighting]:
    """A row for each route and class, with its label and its count, from one query. These stand in for the table's.

    In regression an outcome has two rows, one standard deviation to either side of its mean: they have the same
    squared error as its real rows, whatever the answer.
    """
    schema = model.schema
    most_groups = max(MOST_ROUTES, len(model.outcomes) * (MAX_CLASSES + 1))
    groups = run(_counting_query(model, table, counts, weights).limit(most_groups + 1))
    if groups.empty:
        raise ValueError("The table has no rows")
    if groups["label"].nunique() > MAX_CLASSES or len(groups) > most_groups:
        raise ValueError(f"The target {schema.target.name!r} has over {MAX_CLASSES:,} classes here")
    if groups["faults"].sum():
        raise ValueError("counts and weights must be zero or more, with none missing or infinite")
    unlabelled = gaps_in(groups["label"].repeat(2))[::2]  # Repeated, as their rows are: unique labels are never gaps.
    if unlabelled.any() and not unlabelled.all():
        warn(f"Left out {counted(int(groups['rows'][unlabelled].sum()), 'row')} with no {schema.target.name!r}")
    groups = groups[~unlabelled & (groups["weight"] > 0)].sort_values(["outcome", "weight"])
    if groups.empty:
        raise ValueError(f"No row has a value for the target {schema.target.name!r}")
    sums = groups.drop(columns="label").astype(float)
    total, truth = sums.sum(), groups["label"]
    routes = groups["outcome"].to_numpy(np.int64)
    if schema.regression:
        routes = np.tile(routes, 2)
        mean = sums["first"] / sums["weight"]
        sd = np.sqrt((sums["second"] / sums["weight"] - mean**2).clip(lower=0))
        truth = float(schema.whole.value) + pd.concat([mean - sd, mean + sd])
        sums = pd.concat([sums, sums]).assign(copies=lambda both: both["copies"] / 2, weight=lambda b: b["weight"] / 2)
    efficiency = total["weight"] ** 2 / total["squares"] / total["copies"]
    importance = (sums["weight"] / sums["copies"] * total["copies"] / total["weight"]).to_numpy()
    is_weighted = efficiency < 1 - 1e-12
    weighting = Pooled(np.ones(len(sums), bool), sums["copies"].to_numpy(), importance if is_weighted else None)
    weighting.efficiency = float(efficiency) if is_weighted else 1.0
    shares = total / total["weight"]
    missing_and_new = [(c.name, shares[f"missing{i}"], shares.get(f"new{i}", 0.0)) for i, c in enumerate(model.columns)]
    return Routed(routes, missing_and_new), pd.Series(truth, name=schema.target.name), weighting


def _counting_query(model: Model, table: Remote, counts: Any, weights: Any) -> Remote:
    """For each route and label: the sums of the rows, of their weights, and of their missing and new values."""
    schema, routing, one = model.schema, model.routing(), ibis.literal(1, "int64")
    _check_size(routing)
    target_is_text = schema.regression and column_of(table, schema.target.name).type().is_string()
    router = Router(model, table, [*model.columns, schema.target] if target_is_text else model.columns)
    table = router.table
    copies = one if counts is None else weight_column(table, counts, "counts")
    importance = one if weights is None else weight_column(table, weights, "weights")
    label = router.cells[schema.target] if target_is_text else column_of(table, schema.target.name)
    weight = copies * importance
    terms = {
        "rows": one,
        "faults": (copies.between(0, 1e150) & importance.between(0, 1e150)).ifelse(0, 1),
        "copies": (importance > 0).ifelse(copies, 0),
        "weight": weight,
        "squares": weight * importance,
    }
    for place, column in enumerate(model.columns):
        terms[f"missing{place}"] = router.cells[column].isnull().ifelse(weight, 0)
        if not column.ordered:
            terms[f"new{place}"] = router.is_new(column).ifelse(weight, 0)
    if schema.regression:
        if not (label.type().is_numeric() or label.type().is_boolean()):
            raise ValueError(f"The target {schema.target.name!r} must hold numbers, but is of type {label.type()}")
        number = label.cast("int32") if label.type().is_boolean() else label
        distance = number.cast("float64") - _double(float(schema.whole.value))  # So that large values lose no digits.
        terms |= {"first": weight * distance, "second": weight * distance * distance}
        label = label.isnull().ifelse(ibis.null("int64"), one)
    rows = table.select(outcome=router.route(routing), label=label, **terms)
    return rows.group_by("outcome", "label").aggregate(**{name: rows[name].sum() for name in terms})


def new_values(model: Model, table: Remote, column: Column) -> dict[Value, int]:
    """The commonest values that the model does not know, and how many rows hold each."""
    router = Router(model, table, [column])
    rows = router.table.select(value=column_of(router.table, column.name), new=router.is_new(column))
    groups = rows.filter(rows["new"]).group_by("value").aggregate(rows=ibis._.count())
    found = run(groups.order_by(ibis.desc("rows"), "value").limit(MOST_NEW_VALUES))
    return dict(zip(map(plain, found["value"]), found["rows"].tolist()))


def sample_of(table: Remote, target: Hashable, options: Mapping[str, Any]) -> tuple[pd.DataFrame, bool, Array]:
    """The rows to search on, whether they are all the rows, and how many of the table's each stands for.

    A sample keeps the rare classes. It takes up to three passes: the table's size, its classes' sizes, and the rows.
    """
    table = _needed(table, target, options)
    label, size = table[target], min(SAMPLE_ROWS, SAMPLE_CELLS // len(table.columns))
    distinct = label.nunique() if label.type().is_boolean() else label.approx_nunique()
    rows, labelled, values = run(table.aggregate(rows=table.count(), labelled=label.count(), values=distinct)).iloc[0]
    if rows <= size:
        return run(table), True, np.ones(int(rows))
    if not labelled:
        raise ValueError(f"No row has a value for the target {target!r}")
    share = _double(size / labelled)
    task = stated_task(options)
    most = MOST_WHOLE_CLASSES if label.type().is_numeric() and task != "classification" else 2 * MAX_CLASSES
    if values <= most and task != "regression":
        classes = run(table.filter(label.notnull()).group_by(label.name("label")).aggregate(rows=ibis._.count()))
        # A class is rare if it has under half of an even share. The rare classes have a sample's worth between them.
        rare = classes[classes["rows"] < labelled / len(classes) / 2]
        sizes = zip(rare["label"].tolist(), rare["rows"].tolist())
        kept = [(label == value, _double(size / min(len(rare) * count, labelled))) for value, count in sizes]
        share = ibis.cases(*kept, else_=share) if kept else share
    spare = "draw" + "_" * max(map(len, table.columns))
    drawn = table.mutate(**{spare: _draw(table), f"{spare}_share": share})
    df = run(drawn.filter(drawn[spare] < drawn[f"{spare}_share"], drawn[target].notnull()).drop(spare))
    return df, False, 1 / df.pop(f"{spare}_share").to_numpy(float).clip(max=1)


def _needed(table: Remote, target: Hashable, options: Mapping[str, Any]) -> Remote:
    """Without the columns that the options leave out."""
    frame = Frame(pd.DataFrame(columns=list(table.columns)))
    features, ignore, categorical = (names(frame, options.get(name)) for name in ("features", "ignore", "categorical"))
    weighing = {option: options[option] for option in ("counts", "weights") if option in options}
    for option, name in weighing.items():
        weight_column(table, name, option)  # To refuse one that is no column of numbers.
    wanted = set(features if "features" in options else table.columns) - set(ignore)
    wanted |= {frame.name(target), *weighing.values(), options.get("groups")}
    wanted |= set(filter(is_headed_as_one, table.columns))  # One of these may say which rows belong together.
    named = {*features, *ignore, *categorical}  # The learner will look for these, so they stay, but empty.
    kept = [name for name in table.columns if name in wanted | named]
    return table.select(**{name: column_of(table, name) if name in wanted else ibis.null("boolean") for name in kept})


def _draw(table: Remote) -> Expression:
    """A number from 0 to 1 for each row, which is the same on every run over the same rows in the same order.

    A hash of the row would not do: it takes or leaves all the copies of a row together.
    """
    if table.get_backend().name == "pyspark":  # Numbering the rows would bring them all to one machine.
        return builtin("rand", "float64", ibis.literal(0, "int32"))
    return (ibis.row_number() % PRIME * STEP % PRIME).cast("float64") / PRIME
