"""Charts, drawn by matplotlib. Import this only after `extra("matplotlib", "plot")`.

They are plain figures, so pyplot and its settings are left alone. No text is read as a formula: `$` is a dollar.
"""

from __future__ import annotations

import io
import textwrap
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, patches, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text as Label

from ..core.arrays import Array
from ..core.messages import counted, percent, quantity
from ..evaluation.figures import RuleFigures
from ..evaluation.rates import Flagging, Gains, rate_in
from ..tables.conditions import quoted
from . import wording
from .diagram import COLOURS, INK, LINE, PALE, PAPER, colours, legend
from .document import Picture, is_wide, visible
from .drawing import Drawing, Elbow, Stroke, Text
from .rules import class_shares

MOST_RULES = 20  # A chart of a longer list shows the most telling.
WIDTH, LINE_HEIGHT = 4.0, 0.165  # In inches. A chart so narrow keeps its size on a phone.
LABEL_WIDTH = 50  # In characters.
MARK_LINES, PAGE_LINES = 1.4, 48  # The lines of text that a rule's dots or bar take, and that fit a page.
ROWS = {"": "the model's own rows", "test_": "held-out rows"}  # By the prefix of their columns.
PIXELS = 96  # In an inch of a drawing.
LONGEST_SIDE = 8_000  # Of a PNG, in pixels.
WIDE_FONTS = (  # For the scripts that matplotlib's own font lacks.
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic", "PingFang SC", "Arial Unicode MS"),
    "Droid Sans Fallback",
)


class Chart(Figure):
    def written(self, kind: str) -> bytes:
        """As "png" or "pdf"."""
        buffer = io.BytesIO()
        self.savefig(buffer, format=kind, dpi=min(220, LONGEST_SIDE / max(self.get_size_inches())))
        return buffer.getvalue()

    def picture(self, about: str) -> Picture:
        return Picture(about, self.written("png"), (self.get_figwidth(), self.get_figheight()))

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.written("png"), {"width": round(PIXELS * self.get_figwidth())}


@cache
def _fonts() -> list[str]:
    installed = font_manager.get_font_names()
    return ["DejaVu Sans", *(name for name in WIDE_FONTS if name in installed)]


def _finished(chart: Chart) -> Chart:
    for label in chart.findobj(Label):
        label.set(parse_math=False, usetex=False)
        if any(map(is_wide, label.get_text())):
            label.set_fontfamily(_fonts())
    return chart


def _axes(width: float, height: float) -> tuple[Chart, Axes]:
    chart = Chart((width, height), layout="constrained", facecolor=PAPER)
    axes = chart.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(LINE)
    axes.tick_params(labelsize=9, color=LINE)
    axes.set_axisbelow(True)
    return chart, axes


def rates(figures: RuleFigures[Any], on_a_page: bool = False) -> Chart:
    """A dot and a 95% range for each rule: its rate of cases; failing that, its accuracy; in regression, its mean."""
    schema, case = figures.schema, figures.case
    if not schema.counted:
        raise ValueError("These rules have no counts to draw: recount them on a table first")
    shown, remark = _chosen(figures)
    chart, axes, places = _labelled_axes(_labels(figures, shown, on_a_page))
    series = figures.estimates()
    for number, (prefix, (value, low, high)) in enumerate(series.items()):
        y = places + 0.5 * (number - (len(series) - 1) / 2)
        axes.hlines(y, low[shown], high[shown], COLOURS[number], linewidth=2, alpha=0.55)
        axes.plot(value[shown], y, "os"[number], color=COLOURS[number], markersize=5, label=ROWS[prefix], clip_on=False)
    if schema.regression:
        heading, mean = f"Mean {quoted(schema.target.name)}", schema.whole.summary[1]
        axes.axvline(mean, color=LINE, linestyle="--", linewidth=1, label=f"all rows: {quantity(mean)}")
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
    elif case is None:
        heading = "Accuracy"
    else:
        heading, rate = f"Rate of cases ({wording.equation(schema, case)})", rate_in(schema, schema.whole)
        axes.axvline(rate, color=LINE, linestyle="--", linewidth=1, label=f"all rows: {percent(rate)}")
    if not schema.regression:
        axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
        axes.set_xlim(0, min(1, axes.get_xlim()[1]))
    axes.set_xlabel(textwrap.fill(f"{heading}, with its 95% range{remark}", LABEL_WIDTH), fontsize=10)
    axes.locator_params("x", nbins=4 if schema.regression else 6)  # More labels would touch.
    axes.grid(axis="x", color=PALE)
    if len(axes.get_legend_handles_labels()[0]) > 1:
        chart.legend(loc="outside upper left", ncols=2, frameon=False, fontsize=9)
    return _finished(chart)


def mix(figures: RuleFigures[Any]) -> Chart:
    """A stacked bar of the classes for each rule, and one for all the rows. It fits a page."""
    shown, remark = _chosen(figures)
    chart, axes, places = _labelled_axes([*_labels(figures, shown, on_a_page=True), "All rows"])
    shares, left = class_shares(figures)[[*shown, -1]], np.zeros(len(places))
    for number, colour in colours(figures.schema).items():
        axes.barh(places, shares[:, number], 0.8, left, color=colour, edgecolor=PAPER, linewidth=0.5)
        left = left + shares[:, number]
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set_xlim(0, 1)
    axes.set_xlabel(textwrap.fill(f"Mix of {quoted(figures.schema.target.name)}{remark}", LABEL_WIDTH), fontsize=10)
    keys = [patches.Patch(color=colour) for colour, _ in legend(figures.model)]
    names = [textwrap.fill(name, 30, max_lines=2, placeholder="…") for _, name in legend(figures.model)]
    across = max(1, LABEL_WIDTH // (min(30, max(map(len, names))) + 5))
    look = {"frameon": False, "fontsize": 9, "handlelength": 0.8, "columnspacing": 1.2}
    chart.legend(keys, names, loc="outside upper left", ncols=across, **look)
    return _finished(chart)


def _chosen(figures: RuleFigures[Any]) -> tuple[Array, str]:
    """The places of the rules to draw; and, if those are not all, the end of a sentence that says so."""
    shown, rules = np.array(figures.most_telling(MOST_RULES)), len(figures.listed)
    return shown, f", for {len(shown)} of the {rules:,} rules" if len(shown) < rules else ""


def _labels(figures: RuleFigures[Any], shown: Array, on_a_page: bool) -> list[str]:
    """Each rule's name, test, answer and rows. Where a page has no room for the tests, they are left out."""
    short, whole = [], []
    for place in shown.tolist():
        line = figures.listed[place]
        answer = textwrap.shorten(figures.schema.answer(line.outcome), 36, placeholder="…")
        ending = f"→ {answer} ({counted(figures.training.counted_rows[place], 'row')})"
        test = line.name if line.test in line.name else f"{line.name}: {visible(line.test)}"
        test = textwrap.shorten(test, 4 * LABEL_WIDTH, placeholder=" …")
        short.append(f"{line.name} {ending}")
        whole.append(textwrap.fill(f"{test} {ending}", LABEL_WIDTH))
    return short if on_a_page and _heights(whole).sum() > PAGE_LINES else whole


def _heights(labels: Sequence[str]) -> Array:
    """In lines of text: of each label, with the marks under it."""
    return np.array([label.count("\n") + 1 + MARK_LINES for label in labels])


def _labelled_axes(labels: Sequence[str]) -> tuple[Chart, Axes, Array]:
    """A chart with these labels down it, and the height under each at which to draw."""
    bottoms = _heights(labels).cumsum()
    chart, axes = _axes(WIDTH, 0.9 + LINE_HEIGHT * bottoms[-1])
    axes.set(ylim=(bottoms[-1], 0), yticks=[])
    axes.spines["left"].set_visible(False)
    for label, bottom in zip(labels, bottoms):
        axes.axhline(bottom, color=LINE, linewidth=0.4)
        text = axes.text(0, bottom - MARK_LINES, label, fontsize=9, va="bottom", in_layout=False, zorder=3)
        text.set(transform=axes.get_yaxis_transform(), bbox={"facecolor": PAPER, "linewidth": 0, "pad": 0})
    return chart, axes, bottoms - 0.6 * MARK_LINES


def gains(curves: Mapping[str, Gains], title: str, flagging: Flagging | None = None) -> Chart:
    """`title` says what a case is, and `flagging` is the point that the model's own answers reach."""
    chart, axes = _axes(WIDTH, 3.4)
    for series, (name, groups) in enumerate(curves.items()):
        axes.plot(*groups.curve(), color=COLOURS[series], linewidth=2, label=name, clip_on=False)
    axes.plot([0, 1], [0, 1], color=LINE, linestyle="--", linewidth=1, label="picking at random")
    if flagging and flagging.cases:
        axes.plot(flagging.share_flagged, flagging.recall, "o", color=INK, label="what the rules flag", clip_on=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_xlabel("Share of the rows checked, likeliest first", fontsize=10)
    axes.set_ylabel("Share of the cases caught", fontsize=10)
    axes.set_title(textwrap.fill(title, LABEL_WIDTH - 5), fontsize=10, loc="left")
    axes.grid(color=PALE)
    axes.legend(loc="lower right", frameon=False, fontsize=9)
    return _finished(chart)


def tree(drawing: Drawing) -> Chart:
    chart = Chart((drawing.width / PIXELS, drawing.height / PIXELS), facecolor=PAPER)
    axes = chart.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    axes.set_axis_off()
    for order, shape in enumerate(drawing.shapes):
        if isinstance(shape, Text):
            look = {"fontsize": shape.size * 72 / PIXELS, "weight": "bold" if shape.bold else "normal", "color": INK}
            axes.text(shape.x, shape.baseline, shape.text, look, zorder=order)
        elif isinstance(shape, Elbow):
            across = [shape.x, shape.x + shape.step, shape.x + shape.step, shape.to_x]
            down = [shape.y, shape.y, shape.to_y, shape.to_y]
            axes.plot(across, down, color=shape.stroke.colour, zorder=order, **_line(shape.stroke))
        else:
            corners = "round,pad=0,rounding_size=5" if shape.outline else "square,pad=0"
            box = patches.FancyBboxPatch(shape[:2], *shape[2:4], corners, facecolor=shape.fill, lw=0, zorder=order)
            if shape.outline:
                box.set(edgecolor=shape.outline.colour, **_line(shape.outline))
            axes.add_artist(box)
    return _finished(chart)


def _line(stroke: Stroke) -> dict[str, Any]:
    return {"linewidth": 2.2 if stroke.thick else 0.75, "linestyle": "--" if stroke.dashed else "-"}
