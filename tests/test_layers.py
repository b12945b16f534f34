"""The order of docs/architecture.md: a module imports only from its own part or from those listed before it."""

import ast
from importlib.util import resolve_name

import pytest
from helpers import ROOT

LAYERS = [
    *("textbook", "core", "data", "model", "databases", "splits", "trees", "rules", "evaluation", "formats"),
    *(
        "teaching",
        "predicting",
        "learning",
        "ruleset",
        "tree",
        "checking",
        "exercises",
        "loading",
        "evaluating",
        "reports",
    ),
    *("files", "sklearn", "cli", "__main__"),
]


def parts_imported(source, package):
    """The parts of rulestree that a module of this package imports, in any form."""
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
        for top, *rest in (name.split(".") for name in names):
            if top == "rulestree" and rest != ["__version__"]:
                yield rest[0] if rest and rest[0] in LAYERS else "__main__"  # The top level has everything.


@pytest.mark.parametrize(
    "line",
    ["from ..cli import console", "from .. import cli", "import rulestree.cli.console", "from rulestree import cli"],
)
def test_every_form_of_import_is_seen(line):
    assert list(parts_imported(line, "rulestree.core")) == ["cli"]


def test_imports_point_one_way():
    edges = set()
    for path in set(ROOT.glob("rulestree/**/*.py")) - {ROOT / "rulestree/__init__.py"}:
        parts = path.relative_to(ROOT).with_suffix("").parts
        edges |= {(parts[1], used) for used in parts_imported(path.read_text(encoding="utf-8"), ".".join(parts[:-1]))}
    assert len(edges) > 50
    assert {(user, used) for user, used in edges if LAYERS.index(used) > LAYERS.index(user)} == set()
