"""The algorithms, as presets over one grower, and the checks on what the caller asked for."""

from __future__ import annotations

import math
import numbers
import secrets
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .criteria import CRITERIA, Criterion
from .messages import suggest

Names: TypeAlias = Hashable | Iterable[Hashable]  # One column name, or several.

HOMEWORK_ROWS = 50  # Up to here, "auto" is plain ID3: small tables must give the book's tree.


class Preset(NamedTuple):
    title: str
    criterion: str
    missing: str  # "branch", "fractional", or "side": with whichever of two branches is better.
    prune: bool
    release8: bool = False  # C4.5's minimum branch sizes, threshold charge, gate, collapsing and subtree raising.
    charges_values: bool = False  # A column pays for every branch beyond two.
    two_way: bool = False  # Categories are split into two groups.


PRESETS = {
    "id3": Preset("ID3", "gain", "branch", prune=False),
    "c4.5": Preset("C4.5", "gain_ratio", "fractional", prune=True, release8=True),
    "c4.5+": Preset("C4.5+", "gain_ratio", "branch", prune=True, release8=True, charges_values=True),
    "cart": Preset("CART", "gini", "side", prune=False, two_way=True),
}
CHOICES: dict[str, Collection[str]] = {
    "algorithm": ("auto", *PRESETS),
    "criterion": CRITERIA,
    "task": ("auto", "classification", "regression"),
    "missing": ("branch", "fractional"),
    "splitter": ("best", "random", "diagonal"),
    "leaves": ("constant", "linear"),
}
WHOLE_NUMBERS = ("max_depth", "random_state", "max_rules")
NUMBERS = ("min_samples_leaf", "min_samples_split", "min_gain", "min_cv")
ABOUT_THE_TABLE = ("features", "ignore", "categorical", "weights")


@dataclass(frozen=True)
class Options:
    """Every decision, settled: no "auto" is left."""

    algorithm: str
    criterion: str
    task: str
    missing: str
    prune: bool
    max_depth: int | None = None
    min_samples_leaf: float | None = None
    min_samples_split: float | None = None
    min_gain: float | None = None
    min_cv: float | None = None
    splitter: str = "best"
    leaves: str = "constant"
    random_state: int | None = None

    @property
    def preset(self) -> Preset:
        return PRESETS[self.algorithm]

    @property
    def scorer(self) -> Criterion:
        return CRITERIA[self.criterion]

    @property
    def smallest_leaf(self) -> float:
        """What every branch must hold."""
        return self.min_samples_leaf or 0

    @property
    def smallest_pair(self) -> float:
        """What at least two branches must hold: C4.5's m."""
        return 2 if self.preset.release8 and self.min_samples_leaf is None else self.smallest_leaf

    @property
    def smallest_split(self) -> float:
        """What a node must hold to be split. Fractions of rows would otherwise be divided without end."""
        default = 2 if self.missing == "fractional" else 0
        return max(default if self.min_samples_split is None else self.min_samples_split, 2 * self.smallest_pair)

    def describe(self) -> str:
        words = [self.preset.title, self.scorer.title, self.task]
        words += ["pruned"] if self.prune and self.leaves == "constant" else []
        words += [f"{self.splitter} splits"] if self.splitter != "best" else []
        words += [f"{self.leaves} leaves"] if self.leaves != "constant" else []
        words += [f"missing={self.missing}"] if self.missing != self.preset.missing else []
        limits = ((name, getattr(self, name)) for name in ("max_depth", *NUMBERS, "random_state"))
        return ", ".join(words + [f"{name}={value}" for name, value in limits if value is not None])


NAMES = (*(field.name for field in fields(Options)), *ABOUT_THE_TABLE)


def given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options among a public function's arguments, checked, without those that were left as None."""
    return {name: checked(name, value) for name, value in arguments.items() if name in NAMES and value is not None}


def checked(name: str, value: Any) -> Any:
    if name in CHOICES:
        if not isinstance(value, str) or value.lower() not in CHOICES[name]:
            raise ValueError(f"{name} cannot be {value!r}; {suggest(value, CHOICES[name])}")
        return value.lower()
    if name in WHOLE_NUMBERS or name in NUMBERS:
        whole = name in WHOLE_NUMBERS
        if isinstance(value, bool) or not isinstance(value, numbers.Integral if whole else numbers.Real):
            raise TypeError(f"{name} must be a {'whole ' * whole}number, not {value!r}")
        least = 1 if name.startswith("min_samples") else 0
        if not least <= float(value) < math.inf:
            raise ValueError(f"{name} must be {least} or more, not {value}")
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if name == "prune":
        if not isinstance(value, bool | np.bool_):
            raise TypeError(f"prune must be True or False, not {value!r}")
        return bool(value)
    return value


def stated_task(asked: Mapping[str, Any]) -> str | None:
    """The task that the options state or imply, if any."""
    implied = {}
    if asked.get("task", "auto") != "auto":
        implied[f"task={asked['task']!r}"] = asked["task"]
    if "criterion" in asked:
        regression = CRITERIA[asked["criterion"]].regression
        implied[f"criterion={asked['criterion']!r}"] = "regression" if regression else "classification"
    if "min_cv" in asked:
        implied["min_cv"] = "regression"
    if len(set(implied.values())) > 1:
        raise ValueError("These options disagree: " + "; ".join(f"{k} means {task}" for k, task in implied.items()))
    return next(iter(implied.values()), None)


def settle(asked: Mapping[str, Any], task: str, rows: float) -> Options:
    """Fill in the preset around the options given."""
    algorithm = asked.get("algorithm", "auto")
    if algorithm == "auto":
        algorithm = "id3" if rows <= HOMEWORK_ROWS else "c4.5+"
    preset = PRESETS[algorithm]
    settled = {
        "criterion": "sd" if task == "regression" else preset.criterion,
        "missing": preset.missing,
        "prune": preset.prune,
        **{name: value for name, value in asked.items() if name not in ABOUT_THE_TABLE},
        "algorithm": algorithm,
        "task": task,
    }
    if asked.get("splitter") == "random":
        settled.setdefault("random_state", secrets.randbelow(10**6))  # Kept and printed, so the tree can be repeated.
    else:
        settled.pop("random_state", None)
    return Options(**settled)
