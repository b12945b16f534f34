"""The saved form of a model: plain, flat JSON with a version and a checksum. Reading it runs no code.

Every key is written out here, so that renaming something elsewhere cannot change the format. `ModelWriter` and
`ModelReader` know only the newest version; `MIGRATIONS` brings older files up to it.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from typing import Any, TypeAlias

from ..core.options import Options
from ..models.decision_tree import DecisionTree, Node
from ..models.interface import Model
from ..models.outcomes import Formula, Outcome, Schema
from ..models.points import PointsModel, PointsRule
from ..models.quota import Quota
from ..models.rule_list import Rule, RuleList
from ..tables.columns import Column, TextNotation
from ..tables.conditions import Among, Condition, Within

Json: TypeAlias = dict[str, Any]

VERSION = 4
KEYS: dict[type, tuple[str, ...]] = {  # Of each kind of record.
    Schema: (
        *("whole", "learner", "set_aside", "counts", "weights", "evidence", "costs", "positive", "case", "classroom"),
        *("recounted", "leak", "smoothing", "oddities", "groups", "limits"),
    ),
    Column: ("name", "kind", "values", "withheld", "holds", "unit", "text", "zone", "gaps"),
    TextNotation: ("decimal", "dayfirst", "spellings", "any_case", "largest_share"),
    Within: ("column", "missing", "tacit", "low", "high"),
    Among: ("column", "missing", "tacit", "values", "negated"),
    Outcome: ("value", "size", "counts", "sd", "covered", "error", "formula", "confusion", "mean", "rows", "shares"),
    Formula: ("columns", "weights", "classes"),
    Node: ("outcome", "conditions", "first_child", "tied_with", "ties"),
    Rule: ("outcome", "conditions", "silent", "reason"),
    PointsRule: ("outcome", "conditions", "points", "reason"),
}
ATTRIBUTES = {  # The keys that the code has another name for.
    "evidence": "efficiency",
    "case": "of_interest",
    "oddities": "missing_and_new",
    "gaps": "has_missing",
    "tacit": "as_heaviest",
}
NESTED = {"whole": Outcome, "outcome": Outcome, "formula": Formula, "text": TextNotation}  # Keys that hold a record.
OPTIONS = (
    *("algorithm", "criterion", "task", "missing", "prune", "max_depth", "min_samples_leaf", "min_samples_split"),
    *("min_gain", "min_cv", "splitter", "leaves", "random_state", "root", "threshold", "confidence", "base"),
    "max_leaves",
)


def dumps(model: Model) -> str:
    """The text of the model's file."""
    body = ModelWriter(model).body()
    return json.dumps({"format": "rulestree", "version": VERSION, "checksum": _checksum(body), "model": body}) + "\n"


def loads(text: str | bytes, name: str = "The data") -> DecisionTree | RuleList | PointsModel:
    """The model in a file's text, of any version so far. Errors call it by `name`."""
    try:
        saved = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f"{name} is damaged or not a saved rulestree model: it is not valid JSON") from None
    if not isinstance(saved, dict) or saved.get("format") != "rulestree":
        raise ValueError(f"{name} is not a model written by save() or --save. For a nested dict, use Tree.from_dict")
    version = saved.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(f"{name} has format version {version}, newer than this rulestree's {VERSION}: upgrade it")
    if version not in range(1, VERSION + 1) or saved.get("checksum") != _checksum(saved.get("model")):
        raise ValueError(f"{name} is damaged: it has changed since it was saved")
    try:
        body = saved["model"]
        for older in range(saved["version"], VERSION):
            MIGRATIONS[older](body)
        return ModelReader(body).model()
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"{name} is damaged: {error!r}") from None


def _checksum(body: Any) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


class ModelWriter:
    """Columns are written once, in a list, and named elsewhere by their place in it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.places: dict[Column, int] = {}
        self.columns: list[Json] = []

    def body(self) -> Json:
        model, schema = self.model, self.model.schema
        body = {
            "target": self.add(schema.target, schema.target.values),
            "options": schema.options and {name: getattr(schema.options, name) for name in OPTIONS},
            "features": [[feature.name, feature.kind] for feature in schema.features],
            "quota": schema.quota and schema.quota[:2],
            "columns": self.columns,
            **self.record(schema),
        }
        if isinstance(model, DecisionTree):
            return body | {"kind": "tree", "nodes": list(map(self.record, model.nodes))}
        if isinstance(model, PointsModel):
            rules, totals = list(map(self.record, model.rules)), list(map(self.record, model.by_total))
            return body | {"kind": "scorecard", "rules": rules, "totals": totals, "edges": model.edges}
        assert isinstance(model, RuleList)
        rules, fallbacks = list(map(self.record, model.rules)), list(map(self.record, model.fallbacks))
        return body | {"kind": "list", "rules": rules, "fallbacks": fallbacks, "ordered": model.ordered}

    def record(self, thing: Any) -> Json:
        """One of the things in KEYS, with all that is inside it."""
        saved = {key: getattr(thing, ATTRIBUTES.get(key, key)) for key in KEYS[type(thing)]}
        for key, value in saved.items():
            if key in NESTED:
                saved[key] = value and self.record(value)
            elif key in ("conditions", "columns"):
                saved[key] = list(map(self.place if key == "columns" else self.record, value))
            elif key == "column":
                saved[key] = self.place(value)
        return saved

    def place(self, column: Column) -> int:
        if column not in self.places:
            self.places[column] = self.add(column, self.model.disclosed.get(column, ()))
        return self.places[column]

    def add(self, column: Column, values: tuple[Any, ...]) -> int:
        """The place of a new entry for the column, which names only these of its values."""
        saved, terms = self.record(column), [[weight, self.place(part)] for weight, part in column.terms]
        saved.update(terms=terms, values=values, withheld=column.withheld + len(column.values) - len(values))
        if column.text:
            saved["text"]["spellings"] = [pair for pair in column.text.spellings if pair[1] in ("", *values)]
        self.columns.append(saved)
        return len(self.columns) - 1


class ModelReader:
    """The reverse of `ModelWriter`. It refuses a model whose parts do not fit together."""

    def __init__(self, body: Json) -> None:
        self.body = body
        self.columns: list[Column] = []
        for saved in body["columns"]:
            if saved["kind"] not in ("category", "number", "date", "time", "duration"):
                raise ValueError("a column is of no known kind")
            terms = tuple((float(weight), self.columns[place]) for weight, place in saved["terms"])
            rare = frozenset(saved.get("rare", ()))  # Only version 1 kept such values.
            self.columns.append(self.record(Column, saved, terms=terms, rare=rare))
        options = body["options"]  # One that is newer than the file keeps its default.
        self.schema = self.record(
            Schema,
            body,
            target=self.columns[body["target"]],
            options=options and Options(**{name: _tuples(value) for name, value in options.items()}),
            features=tuple(Column(name, kind) for name, kind in _tuples(body["features"])),
            quota=body["quota"] and Quota(*body["quota"]),
        )

    def model(self) -> DecisionTree | RuleList | PointsModel:
        body, schema = self.body, self.schema
        if body["kind"] == "scorecard":
            points_rules, totals = self.records(PointsRule, "rules"), self.records(Outcome, "totals")
            model = PointsModel(schema, points_rules, totals, tuple(body["edges"]))
            if len(model.by_total) != len(model.totals):
                raise ValueError("the totals do not match the points")
            return model
        if body["kind"] == "list":
            rules, fallbacks = (self.records(Rule, key, schema=schema) for key in ("rules", "fallbacks"))
            if fallbacks[-1].conditions:
                raise ValueError("the rules have no closing ELSE")
            return RuleList(schema, rules, fallbacks, body["ordered"])
        nodes = self.records(Node, "nodes")
        children = [child for node in nodes for child in node.children]
        in_order = all(node.first_child > place for place, node in enumerate(nodes) if node.children)
        if children != list(range(1, len(nodes))) or not in_order:
            raise ValueError("the nodes do not form a tree")
        return DecisionTree(schema, nodes)

    def records(self, kind: type, key: str, **others: Any) -> list[Any]:
        return [self.record(kind, saved, **others) for saved in self.body[key]]

    def record(self, kind: type, saved: Json, **others: Any) -> Any:
        """One of the things in KEYS. `others` are its attributes that are not listed there."""
        for key in KEYS[kind]:
            value = saved[key]
            if key in NESTED:
                value = value and self.record(NESTED[key], value)
            elif key in ("conditions", "columns"):
                value = tuple(map(self.columns.__getitem__ if key == "columns" else self.condition, value))
            elif key == "column":
                value = self.columns[value]
            others[ATTRIBUTES.get(key, key)] = _tuples(value)
        return kind(**others)

    def condition(self, saved: Json) -> Condition:
        condition: Condition = self.record(Among if "values" in saved else Within, saved)
        numbers = [*saved.get("values", ()), saved.get("low"), saved.get("high")] if condition.column.ordered else []
        if not all(number is None or isinstance(number, int | float) for number in numbers):
            raise ValueError("a threshold is not a number")
        return condition


def _tuples(value: Any) -> Any:
    """The value, with a tuple for every list that JSON made of one."""
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


# For each version of the format, the step to the next. A step changes plain JSON in place and uses nothing else of the
# package, so no later change can alter what it does.

CRITERIA_1 = {
    "gain": "information gain",
    "gain_ratio": "gain ratio",
    "gini": "Gini impurity",
    "chi_square": "chi-square",
    "sd": "standard deviation",
    "variance": "variance",
}
USUAL_MISSING_1 = {"c4.5": "fractional", "cart": "side"}
LIMITS_1 = ("max_depth", "min_samples_leaf", "min_samples_split", "min_gain", "min_cv", "random_state")


def _from_1_to_2(body: Json) -> None:
    body["learner"] = _learner_1(body) if body["options"] else ""
    if body.get("ordered"):  # A rule list had the options of the trees that proposed its rules.
        body["options"] = None
    if body["options"]:
        body["options"].update(root=None, threshold=None, confidence=None, base=None)
    body.update(counts=body["weights"], weights=None, evidence=1.0, smoothing=0.0)
    body.update(costs=None, positive=None, oddities=None)
    nodes = body.get("nodes", [])
    rules = body.get("rules", []) + body.get("fallbacks", [])
    for node in nodes:
        if node["conditions"]:  # A split counted its children's rows as its own.
            node["outcome"].update(covered=0.0, error=0.0)
    for rule in rules:
        rule["reason"] = ""
    for outcome in [body["whole"], *(step["outcome"] for step in nodes + rules)]:
        outcome.update(mean=None, rows=None, shares=[])
    for column in body["columns"]:  # It does not say how many rows hold each value, so any may be rare.
        column.update(holds="", withheld=0, rare=column["values"])


def _learner_1(body: Json) -> str:
    """How the model was learned, in words. Version 1 kept only the options."""
    options = body["options"]
    words = [CRITERIA_1[options["criterion"]], options["task"]]
    if body.get("ordered"):
        return ", ".join(["Ordered rule list", *words])
    if options["prune"] and options["leaves"] == "constant":
        words.append("pruned")
    if options["splitter"] != "best":
        words.append(f"{options['splitter']} splits")
    if options["leaves"] != "constant":
        words.append(f"{options['leaves']} leaves")
    if options["missing"] != USUAL_MISSING_1.get(options["algorithm"], "branch"):
        words.append(f"missing={options['missing']}")
    words += [f"{name}={options[name]}" for name in LIMITS_1 if options[name] is not None]
    return ", ".join([options["algorithm"].upper(), *words])


def _from_2_to_3(body: Json) -> None:
    body["kind"] = "tree" if "nodes" in body else "list"
    body.update(quota=None, groups=None, limits="")
    if body["options"] and body["options"]["algorithm"] == "c4.5+":  # C4.5, with a charge on many values.
        body["options"]["algorithm"] = "c4.5"


def _from_3_to_4(body: Json) -> None:
    whole, classes = body["whole"], body["columns"][body["target"]]["values"]
    body.update(case=body["positive"], classroom=whole["size"] <= 50, recounted=False, leak=None)
    if body["case"] is None and len(classes) == 2 and whole["size"]:  # It was the rarer class.
        body["case"] = classes[0 if whole["counts"][0] < whole["counts"][1] else 1]
    for column in body["columns"]:  # Its `holds` was like "days, text, day first". No unit was kept.
        holds, is_text, facts = column["holds"].partition("text")
        text: Json = {
            "decimal": "," if "decimal comma" in facts else "." if column["kind"] == "number" else None,
            "dayfirst": True if "day first" in facts else False if "month first" in facts else None,
            "spellings": [],
            "any_case": "any case" in facts,
            "largest_share": 0.0,
        }
        column.update(holds=holds.removesuffix(", "), text=text if is_text else None, unit=None)


MIGRATIONS: dict[int, Callable[[Json], None]] = {1: _from_1_to_2, 2: _from_2_to_3, 3: _from_3_to_4}
