"""The saved form of a model: plain, flat JSON with a version and a checksum. Reading it runs no code."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from typing import Any

from ..data.columns import Column, plain_name
from ..data.conditions import Among, Condition, Within
from ..model.formula import Formula
from ..model.nodes import Model, Node
from ..model.outcomes import Origin, Outcome
from ..model.rules import Rule, RuleList
from ..options import Options

VERSION = 1


def dumps(model: Model | RuleList) -> str:
    places: dict[Column, int] = {}
    columns: list[dict[str, Any]] = []

    def column(one: Column) -> int:
        if one not in places:
            terms = [[weight, column(part)] for weight, part in one.terms]
            places[one] = len(columns)
            columns.append(
                {
                    "name": one.name,
                    "kind": one.kind,
                    "values": one.values,
                    "zone": one.zone,
                    "gaps": one.gaps,
                    "terms": terms,
                }
            )
        return places[one]

    def outcome(one: Outcome) -> dict[str, Any]:
        formula = one.formula and {**one.formula._asdict(), "columns": list(map(column, one.formula.columns))}
        return {**one._asdict(), "formula": formula}

    def step(one: Node | Rule) -> dict[str, Any]:
        conditions = [{**condition._asdict(), "column": column(condition.column)} for condition in one.conditions]
        rest = one._asdict() if isinstance(one, Node) else {"silent": one.silent}
        return {**rest, "conditions": conditions, "outcome": outcome(one.outcome)}

    origin = model.origin
    body: dict[str, Any] = {
        "target": column(origin.target),
        "whole": outcome(origin.whole),
        "options": origin.options and asdict(origin.options),
        "features": [[feature.name, feature.kind] for feature in origin.features],
        "set_aside": origin.set_aside,
        "weights": origin.weights,
        "columns": columns,
    }
    if isinstance(model, Model):
        body["nodes"] = list(map(step, model.nodes))
    else:
        body |= {
            "rules": list(map(step, model.rules)),
            "fallbacks": list(map(step, model.fallbacks)),
            "ordered": model.ordered,
        }
    return json.dumps({"format": "rulestree", "version": VERSION, "checksum": _checksum(body), "model": body}) + "\n"


def loads(text: str | bytes, name: str = "The data") -> Model | RuleList:
    try:
        saved = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f"{name} is damaged or not a saved rulestree model: it is not valid JSON") from None
    if not isinstance(saved, dict) or saved.get("format") != "rulestree":
        raise ValueError(f"{name} is not a model written by save() or --save. For a nested dict, use Tree.from_dict")
    version = saved.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{name} has format version {version}, newer than this rulestree reads ({VERSION}): upgrade it"
        )
    if version != VERSION or saved.get("checksum") != _checksum(saved.get("model")):
        raise ValueError(f"{name} is damaged: it has changed since it was saved")
    try:
        return _model(saved["model"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"{name} is damaged: {error!r}") from None


def _checksum(body: Any) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _model(body: dict[str, Any]) -> Model | RuleList:
    columns: list[Column] = []
    for one in body["columns"]:
        terms = tuple((float(weight), columns[place]) for weight, place in one["terms"])
        columns.append(
            Column(plain_name(one["name"]), one["kind"], tuple(one["values"]), one["zone"], one["gaps"], terms)
        )

    def outcome(one: dict[str, Any]) -> Outcome:
        formula = one["formula"]
        if formula:
            parts = tuple(columns[place] for place in formula["columns"])
            formula = Formula(parts, tuple(map(tuple, formula["weights"])), tuple(formula["classes"]))
        return Outcome(
            **{
                **one,
                "counts": tuple(one["counts"]),
                "formula": formula,
                "confusion": tuple(map(tuple, one["confusion"])),
            }
        )

    def condition(one: dict[str, Any]) -> Condition:
        column = columns[one["column"]]
        numbers = [*one.get("values", ()), one.get("low"), one.get("high")] if column.ordered else []
        if not all(number is None or isinstance(number, int | float) for number in numbers):
            raise ValueError("a threshold is not a number")
        one = {**one, "column": column}
        return Among(**{**one, "values": tuple(one["values"])}) if "values" in one else Within(**one)

    def step(one: dict[str, Any]) -> dict[str, Any]:
        return {**one, "conditions": tuple(map(condition, one["conditions"])), "outcome": outcome(one["outcome"])}

    origin = Origin(
        columns[body["target"]],
        outcome(body["whole"]),
        body["options"] and Options(**body["options"]),
        tuple(Column(plain_name(name), kind) for name, kind in body["features"]),
        tuple(map(plain_name, body["set_aside"])),
        body["weights"] and plain_name(body["weights"]),
    )
    if "nodes" not in body:
        rules, fallbacks = ([Rule(origin=origin, **step(one)) for one in body[part]] for part in ("rules", "fallbacks"))
        if fallbacks[-1].conditions:
            raise ValueError("the rules have no closing ELSE")
        return RuleList(origin, rules, fallbacks, body["ordered"])
    nodes = [Node(**step(one)) for one in body["nodes"]]
    children = [child for node in nodes for child in node.children]
    if children != list(range(1, len(nodes))) or any(
        node.children and node.first_child <= i for i, node in enumerate(nodes)
    ):
        raise ValueError("the nodes do not form a tree")
    return Model(origin, nodes)
