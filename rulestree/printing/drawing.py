"""Where each box, line and word of a tree's picture goes; the part of it that fits a page; and its SVG."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import islice
from typing import NamedTuple

from ..evaluation.rates import case_class
from ..models.decision_tree import DecisionTree
from ..tables.conditions import quoted
from . import diagram, wording
from .diagram import INK, LINE, MARK, PAGE_NODES, PALE, PAPER, Bar, Box, wrapped
from .document import is_wide
from .outline import rows_note

# A picture grows from left to right, a column for each depth and a band for each leaf. Every label has a place of its
# own, so none can overlap, and a tree with many leaves gets taller, as a page does, not wider.

FONT, SMALL, LEADING, PAD, GAP, BAR, MARGIN = 13, 11, 16, 8, 8, 7, 14


class Text(NamedTuple):
    text: str
    x: float
    baseline: float
    size: int
    bold: bool


class Stroke(NamedTuple):
    colour: str
    thick: bool = False
    dashed: bool = False


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: Stroke | None = None  # A box that has one also has round corners.


class Elbow(NamedTuple):
    """A branch: a step to the right, then up or down, then right again."""

    x: float
    y: float
    to_x: float
    to_y: float
    stroke: Stroke
    step: float = 12


Shape = Text | Rect | Elbow


class Drawing(NamedTuple):
    """In pixels, from the top left. Later shapes go on top."""

    width: float
    height: float
    shapes: list[Shape]
    about: str  # For a reader who cannot see it.


def text_width(lines: Sequence[str], size: float) -> float:
    """A generous estimate, since the reader's font is not known."""

    def em(character: str) -> float:
        if is_wide(character) or character in "WMmw@%" or ord(character) > 0x24F:
            return 1.05
        if character.isupper() or character in "<>=+&#~^":
            return 0.8
        return 0.4 if character in " iljtfr.,:;'|!()" else 0.68

    return max((size * sum(map(em, line)) for line in lines), default=0)


def text_lines(lines: Sequence[str], x: float, top: float, size: int, bold: bool = False) -> list[Shape]:
    return [Text(line, x, top + LEADING * i + 12, size, bold) for i, line in enumerate(lines)]


def _height(box: Box) -> float:
    return LEADING * len(box.title + box.note) + PAD + (BAR + 4 if box.bar else 0)


def _middles(boxes: list[Box], top: float) -> tuple[list[float], float]:
    """Each box's height on the page, and the bottom of the last. A box stays within the band that its subtree fills."""
    reach = [max(_height(box) / 2, LEADING * len(box.edge) + 4) for box in boxes]  # Edge labels sit above their line.
    starts, breadths = diagram.bands(boxes, [above + _height(box) / 2 + GAP for above, box in zip(reach, boxes)])
    middles = [0.0] * len(boxes)
    children: list[list[float]] = [[] for _ in boxes]
    for i in reversed(range(len(boxes))):
        wanted, start = (children[i][0] + children[i][-1]) / 2 if children[i] else 0, top + starts[i]
        middles[i] = min(max(wanted, start + reach[i]), start + breadths[i] - GAP - _height(boxes[i]) / 2)
        if (parent := boxes[i].parent) is not None:
            children[parent].append(middles[i])
    return middles, top + breadths[0]


def stacked(bar: Bar, x: float, y: float, length: float) -> list[Shape]:
    """The parts of a bar, side by side on a pale ground."""
    parts: list[Shape] = [Rect(x, y, length, BAR, PALE)] if bar else []
    for colour, share in bar:
        parts.append(Rect(x, y, length * share, BAR, colour))
        x += length * share
    return parts


def header(model: DecisionTree, caption: Sequence[str], least_width: float) -> Drawing:
    """The top of a picture: its title, the lines of its caption, and its legend."""
    title = quoted(model.schema.target.name)
    heading = wrapped(title)
    labels = [(colour, wrapped(label)) for colour, label in diagram.legend(model)]
    keys = [16 + text_width(text, SMALL) for _, text in labels]
    page = max(least_width, max(text_width(heading, FONT), text_width(caption, SMALL), *keys) + 2 * MARGIN)
    parts = text_lines(heading, MARGIN, MARGIN - 4, FONT, bold=True)
    parts += text_lines(caption, MARGIN, MARGIN - 4 + LEADING * len(heading), SMALL)
    x, y, row = float(MARGIN), MARGIN + LEADING * (len(heading) + len(caption)), 0
    for colour, text in labels:
        if x + 16 + text_width(text, SMALL) > page - MARGIN + 1:
            x, y, row = MARGIN, y + row, 0
        parts += [Rect(x, y + 3, 10, 10, colour), *text_lines(text, x + 14, y, SMALL)]
        x, row = x + 26 + text_width(text, SMALL), max(row, LEADING * len(text))
    return Drawing(page, y + row + GAP, parts, f"Decision tree for {title}")


def laid_out(model: DecisionTree, max_depth: int | None = None, ending: int | None = None) -> Drawing:
    """The tree as boxes, folded below `max_depth`. The path to the node `ending` is marked."""
    boxes = diagram.boxes(model, max_depth, ending)
    depths = max(box.depth for box in boxes) + 1
    widths, edges = [70.0] * depths, [0.0] * depths
    for box in boxes:
        text = max(text_width(box.title, FONT), text_width(box.note, SMALL))
        widths[box.depth] = max(widths[box.depth], text + 2 * PAD)
        edges[box.depth] = max(edges[box.depth], text_width(box.edge, SMALL + 1) + 28 if box.depth else 0)
    lefts = [float(MARGIN)]
    for depth in range(1, depths):
        lefts.append(lefts[-1] + widths[depth - 1] + edges[depth])
    page, top, parts, about = header(model, (), lefts[-1] + widths[-1] + MARGIN)
    middles, bottom = _middles(boxes, top)

    for box, middle in sorted(zip(boxes, middles), key=lambda pair: pair[0].marked):  # The marked path goes on top.
        left, wide, top = lefts[box.depth], widths[box.depth], middle - _height(box) / 2
        stroke = Stroke(MARK if box.marked else LINE, thick=box.marked)
        if box.parent is not None:
            start = left - edges[box.depth]
            parts.append(Elbow(start, middles[box.parent], left, middle, stroke))
            parts += text_lines(box.edge, start + 19, middle - LEADING * len(box.edge) - 2, SMALL + 1)
        outline = stroke._replace(dashed=box.kind == "folded")
        parts.append(Rect(left, top, wide, _height(box), PALE if box.kind == "split" else PAPER, outline))
        parts += text_lines(box.title, left + PAD, top + PAD / 2, FONT, bold=True)
        parts += text_lines(box.note, left + PAD, top + PAD / 2 + LEADING * len(box.title), SMALL)
        parts += stacked(box.bar, left + PAD, int(top + _height(box)) - BAR - 6, wide - 2 * PAD)
    return Drawing(page, bottom + GAP, parts, about)


# A tree's picture that is legible on a page or in a notebook: boxes if they fit, or else a line for each node.

# In pixels. Shrunk to fit A4 or Letter paper, the smallest text is still 7 points.
WIDEST, TALLEST = 790, 970
INDENT, BAR_LENGTH = 18, 80
TEST_WIDTH, ANSWER_WIDTH = 46, 22  # In characters.


class OutlineRow(NamedTuple):
    depth: int
    test: list[str]  # Lines of text.
    answer: list[str]
    note: list[str]
    bar: Bar


def fitted(model: DecisionTree, if_cut: Sequence[str]) -> Drawing:
    """As much of the tree as fits. Where that is not all of it, the lines `if_cut` are the caption."""
    if len(model.nodes) <= PAGE_NODES and _fits(drawing := laid_out(model)):
        return drawing
    for depth in range(diagram.top_depth(model), 0, -1):
        lines = _lines(model, depth)
        drawing = _indented(model, lines, if_cut if len(lines) < len(model.nodes) else ())
        if _fits(drawing):
            return drawing
    while len(lines) > 1 and drawing.height > TALLEST:  # The root alone has too many branches.
        lines.pop()
        drawing = _indented(model, lines, if_cut)
    return drawing


def as_outline(model: DecisionTree) -> list[tuple[int, str]]:
    """The top of a tree as lines of text that a page can wrap, each with its depth."""
    outline = []
    for depth, test, answer, note, _ in _lines(model, diagram.top_depth(model)):
        outline.append((depth, " ".join(test + answer) + (f" ({' '.join(note)})" if note else "")))
    return outline


def _fits(drawing: Drawing) -> bool:
    return drawing.width <= WIDEST and drawing.height <= TALLEST


def _lines(model: DecisionTree, max_depth: int) -> list[OutlineRow]:
    schema, bar_of = model.schema, diagram.bars(model)
    case = case_class(schema)
    root = "All rows" if case is None else f"All rows (rates of {wording.equation(schema, case)})"
    lines = []
    for index, depth, condition in islice(model.walk(max_depth), PAGE_NODES):
        node = model.nodes[index]
        answer, note = f"→ {schema.answer(node.outcome)}", rows_note(schema, node)
        if node.conditions:
            answer = f"{model.leaves_below[index]:,} more leaves" if depth == max_depth else ""
        if node.conditions and case is None and node.outcome.size:  # The bar says the rest.
            mean = f", mean {schema.answer(node.outcome)}" if schema.regression and not node.outcome.formula else ""
            note = wording.rows_behind(node.outcome) + mean
        test = wrapped(str(condition or root), TEST_WIDTH)
        lines.append(OutlineRow(depth, test, wrapped(answer, ANSWER_WIDTH), wrapped(note), bar_of(node.outcome)))
    return lines


def _indented(model: DecisionTree, lines: list[OutlineRow], caption: Sequence[str]) -> Drawing:
    """The tests, joined as in an outline; then a column each for the answers, the rows and the bars."""
    answers_at = MARGIN + max(INDENT * line.depth + text_width(line.test, SMALL) for line in lines) + GAP
    notes_at = answers_at + max(text_width(line.answer, SMALL + 1) for line in lines) + GAP
    bars_at = notes_at + max(text_width(line.note, SMALL) for line in lines) + GAP
    page, top, parts, about = header(model, caption, bars_at + BAR_LENGTH + MARGIN)
    bottoms: list[float] = []  # Of the lines on the path to this one.
    for line in lines:
        left = MARGIN + INDENT * line.depth
        if line.depth:
            stem = left - INDENT + 4
            parts.append(Elbow(stem, bottoms[line.depth - 1], left - 3, top + LEADING / 2, Stroke(LINE), step=0))
        parts += text_lines(line.test, left, top, SMALL)
        parts += text_lines(line.answer, answers_at, top, SMALL, bold=True)
        parts += text_lines(line.note, notes_at, top, SMALL)
        parts += stacked(line.bar, bars_at, top + 5, BAR_LENGTH)
        bottoms[line.depth :] = [top + LEADING * len(line.test)]
        top += LEADING * max(len(line.test), len(line.answer), len(line.note)) + 1
    return Drawing(page, top + GAP, parts, about)


def to_svg(drawing: Drawing) -> str:
    """The drawing as an SVG file's text."""
    width, height, shapes, about = drawing
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    style = f'font-family="Helvetica, Arial, sans-serif" fill="{INK}" role="img" xml:space="preserve"'
    paper = _rect(0, 0, width, height, PAPER, ' rx="6"')  # Its own paper, so that it reads on a dark theme.
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}><title>{escape(about)}</title>'
    return "\n".join([head, paper, *map(_element, shapes), "</svg>\n"])


def _element(shape: Shape) -> str:
    if isinstance(shape, Text):
        place, weight = f'x="{shape.x:.0f}" y="{shape.baseline:.0f}"', ' font-weight="bold"' if shape.bold else ""
        return f'<text {place} font-size="{shape.size}"{weight}>{escape(shape.text)}</text>'
    if isinstance(shape, Elbow):
        path = f"M{shape.x:.1f} {shape.y:.1f}h{shape.step}V{shape.to_y:.1f}H{shape.to_x:.1f}"
        return f'<path d="{path}" fill="none"{_stroke(shape.stroke)}/>'
    return _rect(*shape[:5], f' rx="5"{_stroke(shape.outline)}' if shape.outline else "")


def _stroke(stroke: Stroke) -> str:
    width, dashes = ' stroke-width="3"' if stroke.thick else "", ' stroke-dasharray="4 3"' if stroke.dashed else ""
    return f' stroke="{stroke.colour}"{width}{dashes}'


def _rect(x: float, y: float, width: float, height: float, fill: str, extra: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}"{extra}/>'
