"""Opening saved models and bundled tables."""

from __future__ import annotations

import codecs
import json
from pathlib import Path
from typing import Any

import pandas as pd

from .core.messages import not_found
from .core.writing import FilePath
from .export import saved
from .models.decision_tree import DecisionTree
from .models.rule_list import RuleList
from .models.rule_text import MOST_CHARACTERS, is_scorecard, is_source_file
from .ruleset import RuleSet
from .scorecard import Scorecard
from .tree import Tree

INSTALLED = Path(__file__).parent / "datasets"
DATASETS = INSTALLED if INSTALLED.is_dir() else Path(__file__).parents[1] / "datasets"


def load(path: FilePath) -> Tree | RuleSet | Scorecard:
    """Open a file written by `save`, or a `.rules` file of text. Reading either runs no code."""
    if is_source_file(path):
        return from_rules_file(path)
    model = saved.loads(Path(path).expanduser().read_bytes(), str(path))
    if isinstance(model, DecisionTree):
        return Tree(model)
    return RuleSet(model) if isinstance(model, RuleList) else Scorecard(model)


def rules_text(path: FilePath) -> str:
    with Path(path).expanduser().open("rb") as file:
        data = file.read(4 * MOST_CHARACTERS + 1)  # Enough to tell that it is too long.
    try:
        return data.decode("utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as that") from None


def from_rules_file(path: FilePath, df: Any = None, **options: Any) -> RuleSet | Scorecard:
    text = rules_text(path)
    try:
        return (Scorecard if is_scorecard(text) else RuleSet).from_source(text, df, **options)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def catalogue() -> dict[str, dict[str, str]]:
    return dict(json.loads((DATASETS / "index.json").read_text(encoding="utf-8")))


def load_dataset(name: str) -> pd.DataFrame:
    """A bundled table, such as "weather" or "penguins". Its `attrs` give its target, source and credit."""
    tables = catalogue()
    if not isinstance(name, str) or name not in tables:
        raise not_found("dataset", name, tables)
    df = pd.read_csv(DATASETS / f"{name}.csv", keep_default_na=False, na_values=[""])
    df.attrs.update(tables[name].items())
    return df
