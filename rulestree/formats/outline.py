"""A tree as indented text."""

from __future__ import annotations

from ..core.messages import amount, counted, short
from ..data.conditions import name_of, quoted
from ..model.outcomes import Origin
from ..model.tree import Model, Node
from .document import width


def evidence(origin: Origin, node: Node) -> str:
    """The training rows behind a node: `3 of 4` for a leaf, `2 yes, 3 no` for a split."""
    outcome = node.outcome
    if not outcome.size:
        return ""
    if node.conditions:
        return (
            f"{counted(outcome.size, 'row')}, {origin.makeup(outcome)}" if origin.regression else origin.makeup(outcome)
        )
    if origin.regression:
        spread = (
            f"RMSE {short((outcome.error / (outcome.covered or 1)) ** 0.5)}"
            if outcome.formula
            else f"sd {short(outcome.sd)}"
        )
        return f"{counted(outcome.size, 'row')}, {spread}"
    right, rows = (
        (outcome.covered - outcome.error, outcome.covered)
        if outcome.formula
        else (outcome.counts[int(origin.number(outcome.value))], outcome.size)
    )
    real = "" if outcome.rows is None else f", weighted; {counted(outcome.rows, 'real row')}"
    return f"{amount(right)} of {amount(rows)}{real}"


def _tie(node: Node) -> str:
    if not node.ties:
        return ""
    more = f" and {node.ties - 1} more" if node.ties > 1 else ""
    return f"{name_of(node.conditions[0].column)} ties with {quoted(node.tied_with)}{more}"


def outline(model: Model, max_depth: int | None = None) -> str:
    origin, root = model.origin, model.nodes[0]
    last = {node.children[-1] for node in model.nodes if node.conditions}
    lines, indents = [], [""]
    for index, depth, condition in model.walk(max_depth):
        node = model.nodes[index]
        if not depth and node.conditions:
            continue
        indent, final = indents[depth - 1], index in last or not depth
        indents[depth:] = [indent + ("   " if final else "│  ")]
        label = f"{indent}{'└─' if final else '├─'} {condition or 'always'}"
        if not node.conditions:
            label += f" → {origin.answer(node.outcome)}"
        elif depth == max_depth:
            label += f" → ... ({model.leaves_below[index]} leaves)"
        lines.append((label, "; ".join(filter(None, [evidence(origin, node), _tie(node)]))))
    column = min(72, max((width(label) for label, _ in lines), default=0)) + 2
    body = [f"{label}{' ' * (column - width(label))}  {note}".rstrip() for label, note in lines]
    return "\n".join([origin.headline() + (f" At the root, {_tie(root)}." if root.ties else ""), *body])
