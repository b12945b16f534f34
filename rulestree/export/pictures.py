"""What a picture of a tree shows, and that picture for Graphviz and Mermaid. `svg` draws it directly."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..data.conditions import branch_label, name_of, quoted
from ..model.nodes import Model
from .document import width
from .outline import evidence

# Okabe and Ito's colours, which stay apart with colour blindness. Further classes share grey; leaves are also labelled.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
OTHERS, INK, LINE, PAPER, PALE, MARK = "#999999", "#1F2328", "#767676", "#FFFFFF", "#EEF1F4", "#B4009E"
MOST_BOXES = 5_000
LINE_WIDTH = 30


class Box(NamedTuple):
    parent: int | None  # Its place in the list of boxes.
    depth: int
    edge: list[str]  # Lines of text.
    title: list[str]
    note: list[str]
    bar: list[tuple[str, float]]  # Colours and their shares; only at the ends of branches.
    kind: str  # "split", "leaf" or "folded".
    marked: bool


def wrapped(text: str) -> list[str]:
    """Broken at spaces where there are any. Nothing is cut."""
    lines = [""]
    for word in re.findall(r"\S+\s*", text):
        for piece in [word] if width(word) <= LINE_WIDTH else word:
            if lines[-1] and width((lines[-1] + piece).rstrip()) > LINE_WIDTH:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines if line]


def colours(model: Model) -> dict[int, str]:
    """The commonest classes have colours of their own."""
    return dict(zip(model.origin.class_order, COLOURS))


def boxes(model: Model, max_depth: int | None, ending: int | None) -> list[Box]:
    """In reading order. `ending` is the node whose path is marked."""
    origin, colour = model.origin, colours(model)
    marked = set() if ending is None else {0, *(node for node, _ in model.path(ending))}
    means = [float(outcome.value) for outcome in model.outcomes] if origin.regression else [0.0]
    lowest, span = min(means), max(means) - min(means) or 1
    found: list[Box] = []
    above: list[int] = []
    for index, depth, condition in model.walk(max_depth):
        if len(found) == MOST_BOXES:
            raise ValueError(f"A picture holds up to {MOST_BOXES:,} nodes; fold this tree with max_depth=")
        node, outcome = model.nodes[index], model.outcomes[index]
        kind = "leaf" if not node.conditions else "folded" if depth == max_depth else "split"
        title = {"leaf": origin.answer(outcome), "folded": f"{model.leaves_below[index]} more leaves"}.get(kind)
        edge = branch_label(condition) if condition else ""
        bar = []
        if kind != "split" and origin.regression:
            bar = [(COLOURS[0], (float(outcome.value) - lowest) / span)]
        elif kind != "split" and outcome.size:
            bar = [
                (colour.get(c, OTHERS), outcome.counts[c] / outcome.size)
                for c in origin.class_order
                if outcome.counts[c]
            ]
        texts = (edge, title or name_of(node.conditions[0].column), evidence(origin, node))
        edge_lines, title_lines, note_lines = map(wrapped, texts)
        parent = above[depth - 1] if depth else None
        above[depth:] = [len(found)]
        found.append(Box(parent, depth, edge_lines, title_lines, note_lines, bar, kind, index in marked))
    return found


def legend(model: Model) -> list[tuple[str, str]]:
    origin = model.origin
    named = [(colour, quoted(origin.target.values[c])) for c, colour in colours(model).items()]
    return named + [(OTHERS, "others")] * (len(origin.class_order) > len(named))


def to_dot(shown: list[Box]) -> str:
    def text(lines: list[str], join: str) -> str:
        return (
            join.join(
                re.sub(r"[&<>\"\\\[\]]", lambda match: "\\\\" if match[0] == "\\" else f"&#{ord(match[0])};", line)
                for line in lines
            )
            or " "
        )

    lines = [
        "digraph tree {",
        f'  graph [rankdir=LR, bgcolor="{PAPER}"]',
        f'  node [shape=box, style="rounded,filled", fontname="Helvetica", color="{LINE}", fontcolor="{INK}"]',
        f'  edge [fontname="Helvetica", fontsize=12, color="{LINE}", fontcolor="{INK}"]',
    ]
    for i, box in enumerate(shown):
        mark = f', color="{MARK}", penwidth=3' * box.marked
        parts = [*box.bar, (PALE, 1 - sum(share for _, share in box.bar))] if box.bar else []
        cells = "".join(
            f'<td bgcolor="{c}" width="{round(80 * s)}" height="8" fixedsize="true"></td>' for c, s in parts if s > 0.02
        )
        bar = (
            f'<tr><td><table border="0" cellspacing="0" cellpadding="0"><tr>{cells}</tr></table></td></tr>'
            if cells
            else ""
        )
        rows = f"<tr><td><b>{text(box.title, '<br/>')}</b></td></tr>"
        rows += f'<tr><td><font point-size="11">{text(box.note, "<br/>")}</font></td></tr>'
        fill = PALE if box.kind == "split" else PAPER
        lines.append(
            f'  n{i} [label=<<table border="0" cellspacing="0">{rows}{bar}</table>>, fillcolor="{fill}"{mark}]'
        )
        if box.parent is not None:
            lines.append(f"  n{box.parent} -> n{i} [label=<{text(box.edge, '<br/>')}>{mark}]")
    return "\n".join([*lines, "}\n"])


def to_mermaid(shown: list[Box]) -> str:
    def text(
        lines: list[str],
    ) -> str:  # Mermaid reads labels as Markdown and HTML: spell out whatever either might act on.
        return "<br/>".join(
            re.sub(r"[^\w ,.=/?']|_|(?<=^\d)\.(?= )", lambda match: f"#{ord(match[0])};", line) for line in lines
        )

    lines = ["flowchart LR"]
    for i, box in enumerate(shown):
        label = text(box.title + box.note)
        lines.append(f'  n{i}["{label}"]' if box.kind == "split" else f'  n{i}(["{label}"])')
        if box.parent is not None:
            lines.append(f'  n{box.parent} {"==>" if box.marked else "-->"}|"{text(box.edge)}"| n{i}')
        stroke = MARK if box.marked else max(box.bar, key=lambda part: part[1])[0] if box.bar else None
        if stroke:
            lines.append(f"  style n{i} stroke:{stroke},stroke-width:3px")
    return "\n".join(lines) + "\n"
