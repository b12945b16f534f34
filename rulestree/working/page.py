"""One node's working as a document: the table, on request every formula and threshold, and the decision."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..arrays import Array
from ..data.conditions import name_of
from ..export.document import Block, Document, Grid, Heading, Math, Paragraph
from ..messages import amount, counted
from .decision import decision, remarks
from .formulas import HEADINGS, IMPURITIES
from .node import Split
from .sheet import MOST_BRANCHES, Sheet

MOST_THRESHOLDS = 20  # In print. Frames are whole.


def page(sheet: Sheet, full: bool, blank: bool, named: bool = True) -> Document:
    """Without `named`, a heading has already said which node this is."""
    place = sheet.place
    if blank:
        start = f"{place.title}: fill" if named else "Fill"
        return [Paragraph(f"{start} in the table, and say which column is chosen."), sheet.blank()]
    document: Document = [_opening(sheet, full, named)]
    if named or place.stop not in ("pure", "max_depth", "too_few", "min_cv"):
        if sheet.shown:
            document.append(sheet.grid())
        if more := len(sheet.splits) - len(sheet.shown):
            document.append(Paragraph(f"... and {counted(more, 'column')} with lower scores; to_frame() has them all."))
        if full:
            for row, split in sheet.shown.items():
                document += [Heading(name_of(split.column), 4), *_arithmetic(sheet, row, split)]
            document.append(Heading("The choice", 4))
        document += map(Paragraph, remarks(sheet))
    return [*document, Paragraph(decision(sheet))]


def _opening(sheet: Sheet, full: bool, named: bool) -> Paragraph:
    place, rows = sheet.place, counted(sheet.place.outcome.size, "row")
    start = rows if not named else f"{place.title}, {rows}" if place.path else f"All {rows}"
    if sheet.origin.regression:
        start += f": mean {sheet.board.number(place.summary[0, 1])}."
        start += "  Squared distances from it add up to the numerator." if full else ""
    else:
        start += f": {sheet.origin.makeup(place.outcome)}."
    if sheet.criterion.against_expected:
        return Paragraph(start)
    return Paragraph(
        f"{start}  {IMPURITIES[sheet.measure]} = ", sheet.board.impurity(sheet.measure, place.counts, full)
    )


def _arithmetic(sheet: Sheet, row: int, split: Split) -> Iterator[Block]:
    board, impurity = sheet.board, IMPURITIES[sheet.measure]
    if split.threshold is not None and sheet.place.options.splitter != "random":
        yield from _thresholds(sheet, row, split)
    if split.left_out:
        known = split.table.sum(axis=1)
        start = f"Left out for a missing value: {counted(split.left_out, 'row')}."
        rows = amount(float(sheet.criterion.size(known)))
        yield Paragraph(f"{start} Of the {rows} known, {impurity} = ", board.impurity(sheet.measure, known))
    if not sheet.criterion.against_expected:
        for label, counts in zip(sheet.labels(split)[:MOST_BRANCHES], split.table.T):
            yield Paragraph(f"{impurity}({label}) = ", board.impurity(sheet.measure, counts))
    for name in sheet.names:
        if name == "net_gain":
            yield from _charges(sheet, row, split)
        elif name not in ("known", "fit_gain", "charge") and (name != "gain_ratio" or split.figures["split_info"]):
            yield Paragraph(f"{HEADINGS[name]} = ", board.figure(name, split))


def _charges(sheet: Sheet, row: int, split: Split) -> Iterator[Paragraph]:
    place, number, figures = sheet.place, sheet.board.number, split.figures
    choice, rows = place.choice, amount(place.outcome.size)
    if charge := choice.threshold_charge[row, 0]:
        formula = f"log2({sheet.compared(row)}) / {rows} = {number(charge)}"
        yield Paragraph("Charge for choosing a threshold = ", Math(formula))
    if charge := choice.value_charge[row, 0] * place.batch.unit[0]:
        branches = choice.candidates.branches[row, 0]
        price = number(charge * place.outcome.size / (branches - 2))
        if sheet.criterion.in_bits and price == number(math.log2(len(sheet.classes))):
            price = f"log2({len(sheet.classes)})"
        formula = f"({branches} - 2) × {price} / {rows} = {number(charge)}"
        yield Paragraph("Charge for branches beyond two = ", Math(formula))
    if figures["charge"]:
        gain = number(figures.get("fit_gain", figures[sheet.gain]))
        yield Paragraph("Net gain = ", Math(f"{gain} - {number(figures['charge'])} = {number(figures['net_gain'])}"))


def _thresholds(sheet: Sheet, row: int, split: Split) -> Iterator[Block]:
    found, names = sheet.thresholds(row), [name for name in (sheet.after, sheet.gain) if name in sheet.names]
    gains = found.figures[sheet.gain]
    order = sorted(range(len(found.cuts)), key=lambda i: (found.cuts[i] != split.threshold, -gains[i]))

    def side(counts: Array) -> str:
        if sheet.origin.regression or len(sheet.classes) > 3:
            return counted(sheet.criterion.size(counts).item(), "row")
        return ", ".join(f"{amount(counts[c])} {sheet.origin.class_name(c)}" for c in sheet.classes)

    rows = [
        [
            sheet.board.midpoint(split.column, found.low[i], found.high[i], found.cuts[i]),
            *(side(found.tables[:, branch, i]) for branch in (0, 1)),
            *(sheet.figure(found.figures[name][i]) for name in names),
            "taken" if found.cuts[i] == split.threshold else "" if found.allowed[i] else "a side is too small",
        ]
        for i in sorted(order[:MOST_THRESHOLDS])
    ]
    yield Grid(["Threshold", "At or below", "Above", *(HEADINGS[name] for name in names), ""], rows)
    if len(rows) < len(order):
        yield Paragraph(f"These are the best {len(rows)} of {len(order)}; thresholds(column) has them all.")
