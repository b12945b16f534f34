"""Opening saved models and bundled tables."""

from __future__ import annotations

import json
from pathlib import Path

import pandas as pd

from .core.messages import not_found
from .formats import saved
from .formats.writing import FilePath
from .model.tree import Model
from .ruleset import RuleSet
from .tree import Tree


def load(path: FilePath) -> Tree | RuleSet:
    """Open a file written by `save`. It is plain JSON, and reading it runs no code."""
    model = saved.loads(Path(path).expanduser().read_bytes(), str(path))
    return Tree(model) if isinstance(model, Model) else RuleSet(model)


def _folder() -> Path:
    installed = Path(__file__).parent / "datasets"
    return installed if installed.is_dir() else Path(__file__).parent.parent / "datasets"


def catalogue() -> dict[str, dict[str, str]]:
    return dict(json.loads((_folder() / "index.json").read_text(encoding="utf-8")))


def load_dataset(name: str) -> pd.DataFrame:
    """A bundled table, such as "weather" or "penguins". Its `attrs` give its target, source and credit."""
    tables = catalogue()
    if not isinstance(name, str) or name not in tables:
        raise not_found("dataset", name, tables)
    df = pd.read_csv(_folder() / f"{name}.csv", keep_default_na=False, na_values=[""])
    df.attrs.update(tables[name].items())
    return df
