"""What a picture of a tree shows, and that picture for Graphviz, Mermaid and TikZ."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ..evaluation.rates import case_class
from ..models.decision_tree import DecisionTree
from ..models.interface import Model
from ..models.outcomes import Outcome, Schema
from ..tables.conditions import branch_label, name_of, quoted
from . import wording
from .document import FILLER, fill, width
from .latex import latex_text
from .outline import rows_note

# Okabe and Ito's colours, which stay apart with colour blindness. Further classes share grey; leaves are also labelled.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
OTHERS, INK, LINE, PAPER, PALE, MARK = "#999999", "#1F2328", "#767676", "#FFFFFF", "#EEF1F4", "#B4009E"
MOST_BOXES = 5_000
PAGE_NODES, PAGE_DEPTH = 60, 6  # What fits a page or a notebook.
LINE_WIDTH = 30
MERMAID_EDGES, MERMAID_CHARACTERS = 500, 50_000  # Its default limits.

Bar: TypeAlias = list[tuple[str, float]]  # Colours and their shares.


class Box(NamedTuple):
    parent: int | None  # Its place in the list of boxes.
    depth: int
    edge: list[str]  # Lines of text.
    title: list[str]
    note: list[str]
    bar: Bar  # Only at the ends of branches.
    kind: str  # "split", "leaf" or "folded".
    marked: bool


def wrapped(text: str, limit: int = LINE_WIDTH) -> list[str]:
    """Broken after commas or, failing that, at spaces or anywhere. Nothing is cut."""
    pieces = [text]
    for pattern in (r".+?(?:, |$)", r"\S+\s*", "."):
        pieces = [part for old in pieces for part in (re.findall(pattern, old) if width(old) > limit else [old])]
    return list(filter(None, fill(pieces, limit)))


def depth_within(model: DecisionTree, nodes: int) -> int:
    """The greatest depth down to which the tree has at most this many nodes."""
    return len(model.path(nodes)) - 1 if len(model.nodes) > nodes else model.depth


def top_depth(model: DecisionTree) -> int:
    """The depth down to which a page has room for the nodes. The root's branches are always shown."""
    return max(1, depth_within(model, PAGE_NODES))


def fitting_depth(model: DecisionTree) -> int:
    """The depth to fold at, for a picture that fits a page."""
    return min(PAGE_DEPTH, top_depth(model)) if len(model.nodes[0].conditions) < MOST_BOXES else 0


def colours(schema: Schema) -> dict[int, str]:
    """Each class's colour, in the order in which they are shown. The commonest have colours of their own."""
    own = dict(zip(schema.class_order, COLOURS))
    return {c: own.get(c, OTHERS) for c in wording.display_order(schema)}


def bars(model: DecisionTree) -> Callable[[Outcome], Bar]:
    """A function that gives a node's bar: its mix of classes, or its mean between the tree's lowest and highest."""
    if not model.schema.regression:
        colour = colours(model.schema)
        return lambda node: [(colour[c], node.counts[c] / node.size) for c in colour if node.size and node.counts[c]]
    means = [float(outcome.value) for outcome in model.outcomes]
    lowest, span = min(means), max(means) - min(means) or 1
    return lambda node: [(COLOURS[0], (float(node.value) - lowest) / span)]


def boxes(model: DecisionTree, max_depth: int | None, ending: int | None) -> list[Box]:
    """In reading order. `ending` is the node whose path is marked."""
    schema, bar_of = model.schema, bars(model)
    marked = set() if ending is None else {0, *(node for node, _ in model.path(ending))}
    found: list[Box] = []
    above: list[int] = []
    for index, depth, condition in model.walk(max_depth):
        if len(found) == MOST_BOXES:
            raise ValueError(f"A picture holds up to {MOST_BOXES:,} nodes; fold this tree with max_depth=")
        node, outcome = model.nodes[index], model.outcomes[index]
        kind = "leaf" if not node.conditions else "folded" if depth == max_depth else "split"
        title = {"leaf": schema.answer(outcome), "folded": f"{model.leaves_below[index]:,} more leaves"}.get(kind)
        edge = branch_label(condition) if condition else ""
        bar = [] if kind == "split" else bar_of(outcome)
        note = rows_note(schema, node)
        if not depth and case_class(schema) is not None:  # The root says what the rates are of.
            note += f" ({wording.equation(schema, case_class(schema))})"
        texts = (edge, title or name_of(node.conditions[0].column), note)
        edge_lines, title_lines, note_lines = map(wrapped, texts)
        parent = above[depth - 1] if depth else None
        above[depth:] = [len(found)]
        found.append(Box(parent, depth, edge_lines, title_lines, note_lines, bar, kind, index in marked))
    return found


def legend(model: Model) -> list[tuple[str, str]]:
    """Each colour, and the name of its class."""
    schema = model.schema
    named = [(colour, quoted(schema.target.values[c])) for c, colour in colours(schema).items() if colour != OTHERS]
    return [*named, (OTHERS, "others")] if len(schema.class_order) > len(named) else named


def bands(boxes: list[Box], sizes: list[float]) -> tuple[list[float], list[float]]:
    """Where each box's band starts, and its breadth. It holds a box of its size, and its children's bands, centred."""
    of_children, breadths = [0.0] * len(boxes), list(sizes)
    for i, box in reversed(list(enumerate(boxes))):
        breadths[i] = max(of_children[i], sizes[i])
        if box.parent is not None:
            of_children[box.parent] += breadths[i]
    starts, free = [0.0] * len(boxes), [0.0] * len(boxes)
    for i, box in enumerate(boxes):
        if box.parent is not None:
            starts[i] = free[box.parent]
            free[box.parent] += breadths[i]
        free[i] = starts[i] + (breadths[i] - of_children[i]) / 2
    return starts, breadths


def _dot_text(lines: list[str]) -> str:
    escaped = (re.sub(r'[&<>"\[\]]', lambda match: f"&#{ord(match[0])};", line) for line in lines)
    return "<br/>".join(escaped).replace("\\", "\\\\") or " "


def _dot_bar(bar: Bar) -> str:
    parts = [(colour, round(80 * share)) for colour, share in [*bar, (PALE, 1 - sum(share for _, share in bar))]]
    cells = "".join(f'<td bgcolor="{colour}" width="{size}" height="8"></td>' for colour, size in parts if size)
    size = f'width="{sum(size for _, size in parts)}" height="8" fixedsize="true"'
    return f'<table border="0" cellspacing="0" cellpadding="0" {size}><tr>{cells}</tr></table>'


def to_dot(shown: list[Box]) -> str:
    lines = [
        "digraph tree {",
        f'  graph [rankdir=LR, bgcolor="{PAPER}"]',
        f'  node [shape=box, style="rounded,filled", fontname="Helvetica", color="{LINE}", fontcolor="{INK}"]',
        f'  edge [fontname="Helvetica", fontsize=12, color="{LINE}", fontcolor="{INK}"]',
    ]
    for i, box in enumerate(shown):
        mark = f', color="{MARK}", penwidth=3' if box.marked else ""
        cells = [f"<b>{_dot_text(box.title)}</b>", f'<font point-size="11">{_dot_text(box.note)}</font>']
        rows = "".join(f"<tr><td>{cell}</td></tr>" for cell in cells + ([_dot_bar(box.bar)] if box.bar else []))
        fill = PALE if box.kind == "split" else PAPER
        lines.append(f'  n{i} [label=<<table border="0" cellspacing="0">{rows}</table>>, fillcolor="{fill}"{mark}]')
        if box.parent is not None:
            lines.append(f"  n{box.parent} -> n{i} [label=<{_dot_text(box.edge)}>{mark}]")
    return "\n".join([*lines, "}\n"])


def _mermaid_text(lines: list[str]) -> str:
    """Mermaid reads labels as Markdown and HTML: spell out whatever either might act on."""
    special = re.compile(r"[^\w ,.=/?']|_|(?<=^\d)\.(?= )")
    lines = [line.replace("\\n", f"\\{FILLER}n") for line in lines]  # Or it would break the line there.
    return "<br/>".join(special.sub(lambda match: f"#{ord(match[0])};", line) for line in lines)


def fitted_mermaid(model: DecisionTree, max_depth: int | None, ending: int | None) -> str:
    """Folded at the greatest depth that Mermaid will draw."""
    deepest = depth_within(model, MERMAID_EDGES)
    for depth in reversed(range(1 + (deepest if max_depth is None else min(max_depth, deepest)))):
        text = _mermaid(boxes(model, depth, ending))
        if len(text.encode("utf-16-le")) // 2 <= MERMAID_CHARACTERS:
            break
    return text


def _mermaid(shown: list[Box]) -> str:
    lines = ["flowchart LR"]
    for i, box in enumerate(shown):
        label = _mermaid_text(box.title + box.note)
        lines.append(f'  n{i}["{label}"]' if box.kind == "split" else f'  n{i}(["{label}"])')
        if box.parent is not None:
            lines.append(f'  n{box.parent} {"==>" if box.marked else "-->"}|"{_mermaid_text(box.edge)}"| n{i}')
        stroke = MARK if box.marked else max(box.bar, key=lambda part: part[1])[0] if box.bar else None
        if stroke:
            lines.append(f"  style n{i} stroke:{stroke},stroke-width:3px")
    return "\n".join(lines) + "\n"


# A tree as a TikZ picture, from the top down as books draw it. It needs only \usepackage{tikz}.

CHARACTER, TIKZ_LINE, GAP = 0.17, 0.4, 0.55  # In centimetres, at the small type size.
MOST_TIKZ_BOXES, WIDEST = 300, 500  # TeX's lengths end at 575 cm.


def _lines(lines: list[str], size: str = "") -> list[str]:
    return [f"{{{size}{latex_text(line)}}}" for line in lines]


def to_tikz(boxes: list[Box]) -> str:
    """Each subtree has a band of its own, so no labels overlap. A picture wider than the line is scaled down to it."""
    sizes = [CHARACTER * max(map(width, ["", *box.title, *box.note, *box.edge])) + GAP for box in boxes]
    starts, breadths = bands(boxes, sizes)
    step = TIKZ_LINE * max(len(box.title + box.note + box.edge) for box in boxes) + 1.1
    if len(boxes) > MOST_TIKZ_BOXES or max(breadths[0], step * max(box.depth for box in boxes)) > WIDEST:
        raise ValueError(
            f"A TikZ picture holds up to {MOST_TIKZ_BOXES} nodes and {WIDEST} cm; fold this tree with max_depth="
        )
    lines = []
    for i, box in enumerate(boxes):
        style = {"split": "fill=black!7", "leaf": "rounded corners", "folded": "dashed"}[box.kind]
        weight = "very thick" if box.marked else "thin"
        text = r"\\".join(_lines(box.title, r"\bfseries ") + _lines(box.note, r"\scriptsize "))
        place = f"{starts[i] + breadths[i] / 2:.2f}, {-step * box.depth:.2f}"
        lines.append(rf"\node[draw, {style}, {weight}] (n{i}) at ({place}) {{{text}}};")
        if box.parent is not None:
            label = r"\\".join(_lines(box.edge))
            lines.append(rf"\draw[{weight}] (n{box.parent}.south) -- ++(0, -0.25) -| (n{i}.north);")
            lines.append(rf"\node[above=3pt, fill=white, inner sep=1pt] at (n{i}.north) {{{label}}};")
    start = r"{\sbox0{\begin{tikzpicture}[font=\small, every node/.style={align=center, anchor=north}]"
    end = r"\end{tikzpicture}}\noindent\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}"
    return "\n".join([start, *lines, end]) + "\n"
