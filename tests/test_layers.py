"""The order of docs/architecture.md: a module imports only from its own part or from those listed before it."""

import ast

from helpers import ROOT

LAYERS = [
    *("messages", "arrays", "measures", "criteria", "options", "data", "model", "search", "learner", "rules"),
    *("export", "working", "predicting", "ruleset", "tree", "checking", "loading", "evaluation", "reports"),
    *("reading", "sklearn", "cli", "__main__"),
]


def test_imports_point_one_way():
    package = ROOT / "rulestree"
    edges = set()
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        parts = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts):
                names = [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]
                edges |= {(parts[0], name) for name in names if name != "__version__"}
    assert len(edges) > 50
    assert {(user, used) for user, used in edges if LAYERS.index(used) > LAYERS.index(user)} == set()
