"""Charts, drawn by matplotlib. Import this only after `extra("matplotlib", "plot")`.

They are plain figures, so pyplot and its settings are left alone. No text is read as a formula: `$` is a dollar.
"""

from __future__ import annotations

import io
import textwrap
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, patches, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text as Label

from ..core.arrays import Array
from ..core.messages import percent, short, thousands
from ..data.conditions import quoted
from ..evaluation.rates import Gains, Z, rate_range
from .document import Picture, is_wide, visible
from .drawing import STEP, Drawing, Elbow, Stroke, Text
from .pictures import COLOURS, INK, LINE, PALE, PAPER
from .rule_table import RuleFigures

MOST_RULES = 25  # A chart of a longer list shows the rules that answer the most rows.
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
        self.savefig(buffer := io.BytesIO(), format=kind, dpi=min(170, LONGEST_SIDE / max(self.get_size_inches())))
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


def _measures(figures: RuleFigures) -> dict[str, tuple[Array, Array, Array]]:
    """Each rule's figure and the ends of its 95% range: on the training rows, and on any held-out ones."""
    frame, origin, measures = figures.frame(), figures.origin, {}
    for prefix, name in ROWS.items():
        if f"{prefix}rate" in frame:
            value, low, high = (frame[f"{prefix}rate{end}"].to_numpy() for end in ("", "_low", "_high"))
        elif f"{prefix}confidence" in frame:
            value, evidence = (
                frame[f"{prefix}confidence"].to_numpy(),
                figures.test_evidence if prefix else origin.evidence,
            )
            low, high = rate_range(value, frame[f"{prefix}covered"].to_numpy() * evidence)
        elif not prefix:
            rows, value, variance = np.array([rule.outcome.summary for rule in figures.listed]).T
            reach = Z * np.sqrt(variance / np.where(rows * origin.evidence > 1, rows * origin.evidence - 1, np.nan))
            value = np.where(rows > 0, value, np.nan)
            low, high = value - reach, value + reach
        else:
            continue
        measures[name] = value, low, high
    return measures


def rates(figures: RuleFigures) -> Chart:
    """A line for each rule: its rate of the class of interest; without one, its confidence; in regression, its mean."""
    origin, listed = figures.origin, figures.listed
    if not origin.counted:
        raise ValueError("These rules have no counts to draw: recount them on a table first")
    covered = figures.training[0, : len(listed)]
    shown = np.sort(np.argsort(-covered, kind="stable")[:MOST_RULES])
    labels = [_label(figures, place) for place in shown.tolist()]
    heights = np.array([label.count("\n") + 1.7 for label in labels])
    places = heights.cumsum() - heights / 2
    chart, axes = _axes(9, 1.1 + 0.165 * heights.sum())
    measures = _measures(figures)
    for series, (name, (value, low, high)) in enumerate(measures.items()):
        y = places + 0.6 * (series - (len(measures) - 1) / 2)
        axes.hlines(y, low[shown], high[shown], COLOURS[series], linewidth=2, alpha=0.55)
        axes.plot(value[shown], y, "os"[series], color=COLOURS[series], label=name, clip_on=False)
    if origin.regression:
        heading, usual = f"Mean {quoted(origin.target.name)}", origin.whole.summary[1]
        axes.axvline(usual, color=LINE, linestyle="--", linewidth=1, label=f"all rows: {short(usual)}")
    else:
        heading = "Right answers" if figures.positive is None else f"{quoted(figures.positive)} rate"
        axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
        axes.set_xlim(0, min(1, axes.get_xlim()[1]))
    if figures.positive is not None:
        usual = figures.rates[""].overall
        axes.axvline(usual, color=LINE, linestyle="--", linewidth=1, label=f"all rows: {percent(usual)}")
    part = f", for the {len(shown)} largest of {len(listed)} rules" if len(shown) < len(listed) else ""
    axes.set_xlabel(f"{heading}, with its 95% range{part}", fontsize=10)
    axes.set_yticks(places, labels)
    axes.set_ylim(heights.sum(), 0)
    axes.grid(axis="x", color=PALE)
    if len(axes.get_legend_handles_labels()[0]) > 1:
        chart.legend(loc="outside upper right", ncols=3, frameon=False, fontsize=9)
    return _finished(chart)


def _label(figures: RuleFigures, place: int) -> str:
    rule = figures.listed[place]
    test = f"Rule {place + 1}: {rule.test}" if place < len(figures.model.rules) else "ELSE"
    lines = textwrap.wrap(visible(test), 58, max_lines=4, placeholder=" …")
    answer = textwrap.shorten(figures.origin.answer(rule.outcome), 36, placeholder="…")
    rows = "1 row" if rule.outcome.covered == 1 else f"{thousands(rule.outcome.covered)} rows"
    return "\n".join([*lines, f"→ {answer}, {rows}"])


def gains(curves: Mapping[str, Gains], positive: object, flagged: tuple[float, float] | None = None) -> Chart:
    """`flagged` is the point that the rules' own answers reach."""
    chart, axes = _axes(6, 3.9)
    for series, (name, groups) in enumerate(curves.items()):
        axes.plot(*groups.curve(), color=COLOURS[series], linewidth=2, label=name, clip_on=False)
    axes.plot([0, 1], [0, 1], color=LINE, linestyle="--", linewidth=1, label="picking at random")
    if flagged:
        axes.plot(*flagged, "o", color=INK, label="what the rules flag", clip_on=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_xlabel("Share of the rows checked, likeliest first", fontsize=10)
    axes.set_ylabel(textwrap.fill(f"Share of {quoted(positive)} caught", 45), fontsize=10)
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
            across = [shape.x, shape.x + STEP, shape.x + STEP, shape.to_x]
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
