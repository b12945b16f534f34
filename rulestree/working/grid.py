"""One node's working as a document: its gain table, its formulas, and why it took its split or became a leaf."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..core import measures
from ..core.arrays import TOLERANCE, Array
from ..core.measures import IMPURITIES, variance
from ..core.messages import amount, chain, counted, fraction, listed, short
from ..learners import tuning
from ..learners.trees.choice import GATE_MARGIN, margin_bits
from ..learners.trees.draft import value_condition
from ..learners.trees.grow import SPLITTERS, lookahead_levels
from ..learners.trees.pruning import PRIOR, Lengths
from ..learners.trees.splits import branch_bits, one_bit, surcharge
from ..printing import wording
from ..printing.document import Block, Document, Figure, Grid, Heading, Math, Paragraph
from ..tables.columns import Column, loosely
from ..tables.conditions import Among, branch_label, name_of, quoted
from .formulas import HEADINGS, Notation, in_a_sentence
from .node import NodeRecord, Split

MOST_COLUMNS, MOST_BRANCHES, MOST_CLASSES = 30, 15, 8  # In print. Frames are whole.
MOST_THRESHOLDS, MOST_MERGES = 20, 15
ALL_ROWS, KNOWN_ROWS, NO_SPLIT = "(all rows)", "(all known)", "(no split)"
OWN_HEADINGS = {
    *("node", "column", "branch", "threshold", "chosen", "rows", "mean", "weight"),
    *(loosely(one.own.heading) for one in measures.IMPURITIES.values()),
    *(loosely(one.name.heading) for one in measures.SPLIT_MEASURES.values()),
}


def class_heading(label: object) -> str:
    return f"Count of {quoted(label)}" if loosely(label) in OWN_HEADINGS else quoted(label)


def check_decimals(decimals: int) -> None:
    if isinstance(decimals, bool) or not isinstance(decimals, int | np.integer) or not 0 <= decimals <= 15:
        raise ValueError(f"decimals must be a whole number from 0 to 15, not {decimals!r}")


class Layout:
    """One node's gain table, in print or as a frame. It formats figures, and decides nothing."""

    def __init__(self, record: NodeRecord, decimals: int = 3) -> None:
        check_decimals(decimals)
        self.record, self.schema, self.criterion = record, record.schema, record.options.scorer
        self.notation = Notation(record, int(decimals))
        self.impurity, self.gain = self.criterion.impurity, self.criterion.gain
        self.classes = [c for c in self.schema.class_order if record.counts[c]]
        self._printed_classes = self.classes if len(self.classes) <= MOST_CLASSES else []

    @property
    def steps(self) -> list[str]:
        """The figures of a split that are printed. Books that split by variance often give its squared error."""
        by_variance = self.impurity is measures.VARIANCE and self.record.choice.price is None
        return ["sse", *self.record.steps] if by_variance else self.record.steps

    @cached_property
    def shown(self) -> dict[int, Split]:
        """The best splits, as many as are printed, in the table's order."""
        record = self.record

        def rank(row: int) -> tuple[bool, float, float]:
            return row not in record.tied[:1], -record.choice.score[row, 0], -record.charged[row].figures[self.gain]

        best = sorted(record.charged, key=rank)[:MOST_COLUMNS]
        return {row: record.charged[row] for row in sorted(best)}

    def frame(self) -> pd.DataFrame:
        if self.schema.regression:
            usual = ["sd", "sdr", "variance_reduction", "sse"]
        else:
            usual = ["remainder", "gain", "split_info", "gain_ratio", "gini", "chi_square"]
            usual += [key for key, one in measures.SPLIT_MEASURES.items() if not one.impurity.regression]
        splits = list(self.record.charged.values())
        cuts = [np.nan if split.threshold is None else split.column.show(split.threshold) for split in splits]
        figures = {name: np.array([split.figures[name] for split in splits]) for name in usual + self.record.steps}
        index = pd.Index([split.column.name for split in splits], name="column", tupleize_cols=False)
        exact = any(isinstance(cut, str) or (isinstance(cut, int) and abs(cut) > 2**53) for cut in cuts)
        return pd.DataFrame({"threshold": np.array(cuts, dtype=object if exact else float), **figures}, index)

    def figure(self, value: float | Array) -> Figure:
        return Figure.fixed(float(value), self.notation.decimals)

    def branch_headings(self) -> list[str]:
        if self.schema.regression:
            return ["Rows", "Mean", "Weight", self.impurity.own.heading]
        classes = [class_heading(self.schema.target.values[c]) for c in self._printed_classes]
        if self.criterion.against_expected:
            return [*(classes or ["Rows"]), *(f"Expected {name}" for name in classes)]
        return [*(classes or ["Rows"]), "Weight", self.impurity.own.heading]

    def branch_cells(self, table: Array, whole: float) -> Iterator[list[str]]:
        """The cells under `branch_headings` for a table's first branches. Weights are shares of `whole` rows."""
        shares, table = measures.shares(table.sum(axis=1)), table[:, :MOST_BRANCHES]
        sizes, impurities = self.criterion.size(table), self.impurity.of(table, self.record.options.log_base)
        for counts, size, impurity in zip(table.T, sizes.tolist(), impurities.tolist()):
            cells: list[str] = [Figure.amount(counts[c]) for c in self._printed_classes] or [Figure.amount(size)]
            if self.schema.regression:
                cells.append(self.figure(self.record.mean(counts)))
            if self.criterion.against_expected:
                yield cells + [self.figure(size * shares[c]) for c in self._printed_classes]
            else:
                yield [*cells, Math(fraction(size, whole)), self.figure(impurity)]

    def labels(self, split: Split) -> list[str]:
        return [NO_SPLIT if isinstance(c, Among) and c.negated else branch_label(c) for c in split.conditions]

    def grid(self) -> Grid:
        steps = self.steps
        header = ["Column", "Branch", *self.branch_headings(), *(HEADINGS[name] for name in steps), ""]
        rows = []
        for row, split in self.shown.items():
            first, *others = self._branch_rows(split)
            figures = [self.figure(split.figures[name]) for name in steps]
            rows.append([name_of(split.column), *first, *figures, self.note(row)])
            rows += [["", *cells] for cells in others]
        return Grid(header, [row + [""] * (len(header) - len(row)) for row in rows], prose=len(header) - 1)

    def _branch_rows(self, split: Split) -> list[list[str]]:
        labels, known = self.labels(split), float(self.criterion.size(split.table).sum())
        most = len(labels) if len(labels) <= MOST_BRANCHES else MOST_BRANCHES - 3
        rows = [[label, *cells] for label, cells in zip(labels[:most], self.branch_cells(split.table, known))]
        if most < len(labels):
            rows.append([f"... {len(labels) - most} more"])
        if split.left_out:
            (cells,) = self.branch_cells(split.table.sum(axis=1, keepdims=True), known + split.left_out)
            rows += [[KNOWN_ROWS, *cells], [f"missing: {amount(split.left_out)}"]]
        return rows

    def note(self, row: int) -> str:
        """What is said beside a column's figures: that it is chosen or tied, or why it cannot be."""
        choice, split, tied = self.record.choice, self.record.charged[row], self.record.tied
        cuts = self.record.compared(row) if split.threshold is not None else 0
        notes = [f"best of {cuts} thresholds"] if cuts > 1 else []
        if row in tied:
            notes.insert(0, "chosen" if row == tied[0] else "tied")
        elif not self.record.can_split(row):
            varies = len(split.conditions) > 1 or (split.column.ordered and self.record.thresholds_of(row).low)
            notes.append("branches too small" if varies else "one value")
        elif not choice.enough[row, 0]:
            notes.append("below min_gain")
        elif choice.score[row, 0] == -np.inf and not self.record.is_forced:
            notes.append("no gain left" if choice.net_gain[row, 0] <= TOLERANCE else "below average")
        return "; ".join(notes)


def remarks(layout: Layout) -> Iterator[str]:
    """What the algorithm does here beyond comparing gains."""
    choice = layout.record.choice
    yield from filter(None, [SPLITTERS[layout.record.options.splitter].note, layout.record.own_gain])
    if layout.record.table.as_weighted:
        yield "Here the weights are evened out, so that a few heavy rows do not decide. Answers go by the given ones."
    if layout.record.batch.has_surcharge:
        yield "A branch that is small, or widely spread, pays a surcharge, which also moves a column's threshold."
    if "known" in layout.record.steps:
        yield "Rows where a column is missing are left out of its branches, and its gain is scaled by the known share."
    if choice.price is not None:
        yield "A column is charged the price of writing its split down, and for each branch beyond two."
    elif (choice.charge > choice.candidates.charge).any():
        yield "A column is charged for the thresholds that it had to choose from."
    if choice.average is not None and np.isfinite(choice.average[0]):
        average = layout.notation.number(choice.average[0])
        yield f"Only columns whose gain reaches the average, {average} (less {GATE_MARGIN}), compete on gain ratio."


def decision(layout: Layout) -> str:
    """Why a node took its split, or became a leaf."""
    return " ".join(_why_leaf(layout, layout.record.stop) if layout.record.stop else _why_split(layout))


def _why_split(layout: Layout) -> Iterator[str]:
    record, name = layout.record, layout.record.steps[-1]
    winner, *others = (record.charged[row] for row in record.tied)
    measure, figure = in_a_sentence(HEADINGS[name]), layout.notation.number(winner.figures[name])
    if record.is_forced:
        yield f"{name_of(winner.column)} is given as the root; its {measure} is {figure}."
        return
    yield f"{name_of(winner.column)} is chosen: it has the highest {measure}, {figure}."
    if others:
        yield f"It ties with {listed([name_of(split.column) for split in others])}, and wins as the earlier column."
    if not record.own_gain:
        yield from _tied_thresholds(layout, winner)
        yield from _why_go_on(layout, winner)


def _tied_thresholds(layout: Layout, winner: Split) -> Iterator[str]:
    record = layout.record
    if winner.threshold is not None and record.compared(record.tied[0]) > 1:
        found = record.thresholds_of(record.tied[0])
        close = np.abs(found.figures[layout.gain] - winner.figures[layout.gain]) <= record.tolerance
        equals = [str(winner.column.show(found.cut(i))) for i in (close & found.allowed).nonzero()[0]]
        if len(equals) > 1:
            yield f"The thresholds {listed(equals)} tie, and the lowest is taken."


def _why_go_on(layout: Layout, winner: Split) -> Iterator[str]:
    """Why a split that brings little is taken all the same."""
    record = layout.record
    if not record.promising:
        margin = margin_bits(record.batch)[0]
        to_spare = f" with {layout.notation.number(margin)} bits to spare" if margin else ""
        yield f"Its gain does not exceed its price{to_spare}, so it may be chance."
        if len(record.path) < lookahead_levels(record.table):
            yield "So near the root the search goes on all the same: the splits below may make up for it."
    elif winner.figures[layout.gain] <= 0:
        yield "No column gains anything by itself, but two together may, so the search goes on."


def _why_leaf(layout: Layout, stop: str) -> Iterator[str]:
    schema, options, outcome = layout.schema, layout.record.options, layout.record.outcome
    variation = outcome.sd / abs(float(outcome.value)) if stop == "min_cv" else 0
    reasons = {
        "pure": f"every row has the same {'value' if schema.regression else 'class'}",
        "max_depth": f"max_depth={options.max_depth} is reached",
        "too_few": f"a split needs {counted(options.smallest_split, 'row')}",
        "unpromising": "the split above did not clearly gain more than its price, so the search ends here",
        "min_cv": f"SD / mean = {layout.notation.number(variation)} is below min_cv={options.min_cv}",
        "no_split": "no column is left that tells these rows apart",
        "too_small": "every split would leave a branch too small",
        "min_gain": f"no split reaches min_gain={options.min_gain}",
        "no_gain": "no column is left with a gain that counts",
    }
    if schema.quota:
        yield f"Leaf: {reasons[stop]}. The quota, below, settles its answer."
        return
    answer = "a linear model" if layout.record.own_gain and outcome.error else schema.answer(outcome)
    yield f"Leaf → {answer}: {reasons[stop]}."
    if schema.costs:
        yield "That answer has the least expected cost."
    elif len(equal := schema.commonest(outcome)) > 1:
        yield f"{listed(list(map(quoted, equal)))} tie, and the first in order is taken."


def about_pruning(lengths: Lengths, regression: bool) -> str:
    """How the bits of a leaf and of a subtree are worked out, with this table's own figures."""
    opening = "From the bottom up, a split stays if its price and its branches take fewer bits than a leaf does."
    if regression:
        return (
            f"{opening} n rows take n/2 × log2(n × R + {PRIOR}) bits, where R is the share of their squared error that "
            f"is left: 1, for a leaf. A subtree adds the prices of all its splits, each with {tuning.SURCHARGE_KEPT} "
            f"of its surcharge, and {short(lengths.split_bits)} bits for the size of the table. The root's price is "
            f"{tuning.REGRESSION_CHANCE_BITS:g} bits higher, to keep chance out."
        )
    sentences = [
        f"{opening} A leaf sends its rows' classes one after another. Each has the probability p = (its class's prior "
        "+ those of it so far) / (all the priors + all the rows so far), and takes -log2 p bits. The priors add up to "
        f"{PRIOR}. At the root they follow the table's shares; below, they follow the parent's other rows plus as many "
        "rows as the parent has in its own prior's shares. To keep chance out, the tree is one leaf unless these bits "
        f"alone would pay for it with {tuning.CHANCE_BITS:g} to spare."
    ]
    if lengths.error_bits:
        sentences.append(
            f"In a table this small, a leaf adds {short(lengths.error_bits)} bits for each wrong answer, and each "
            f"split below the root {short(lengths.split_bits)} bits."
        )
    if lengths.enough_rows > 1:
        sentences.append(
            f"In a table this noisy, a leaf adds a bit for each row that it has under {short(lengths.enough_rows)}."
        )
    return " ".join(sentences)


def merges(layout: Layout, row: int) -> Iterator[Block]:
    """Which of a column's values the MDL learner merged, and what each merge lost."""
    record = layout.record
    column = int(record.choice.candidates.column[row, 0])
    made = [merge for merge in record.choice.candidates.merges if merge.column == column]
    if not made:
        return
    worth, bit = layout.notation.number(branch_bits(record.batch)[0]), one_bit(record.batch)[0]

    def label(codes: Array) -> str:
        group = value_condition(record.table, column, codes.tolist())
        if len(group.values) < 2:
            return branch_label(group)
        values = ", ".join(quoted(group.column.show(value)) for value in group.values)
        return f"{{{values}}} or missing" if group.missing else f"{{{values}}}"

    alike = f"The values of {name_of(record.table.columns[column])} that are most alike"
    yield Paragraph(f"{alike} merge, while that loses less than a branch costs: {worth} bits.")
    last = made[-MOST_MERGES:]
    rows = [[f"{label(one.first)} with {label(one.second)}", layout.figure(one.loss / bit)] for one in last]
    heading = "Merge" if len(rows) == len(made) else f"The last {len(rows)} of {len(made)} merges"
    yield Grid([heading, "Bits lost"], rows, prose=0, wraps=True)


def charge(layout: Layout, row: int) -> Iterator[Paragraph]:
    """The terms of a split's price in bits, and what that takes from its gain."""
    record, number = layout.record, layout.notation.number
    found, batch, at = record.choice.candidates, record.batch, (row, 0)
    assert record.choice.price is not None
    price, branches = number(record.choice.price[at]), found.branches[at]
    parts = {
        "its column": f"log2({len(batch.table.sizes)}) / 2",
        "its threshold": f"log2({found.cuts[at]}) / 2" if found.cuts[at] > 1 else "",
        "its grouping": number(found.grouping[at]) if found.grouping[at] else "",
        "its weights": number(found.charge[at] * batch.size[0] / one_bit(batch)[0]) if found.charge[at] else "",
        "its branches": f"{branches} / 2",
    }
    parts = {name: term for name, term in parts.items() if term}
    yield Paragraph(f"Price in bits, for {', '.join(parts)} = ", Math(f"{chain(list(parts.values()))} = {price}"))
    terms = [price, *([f"({branches} - 2) × {number(branch_bits(batch)[0])}"] if branches > 2 else [])]
    if batch.has_surcharge:
        yield _surcharge(layout, row)
        terms.append(number(found.surcharge[at]))
    bits = f"({chain(terms)})" if len(terms) > 1 else price
    rate = one_bit(batch)[0] * batch.unit[0] / batch.criterion.impurity.unit(record.options.log_base)
    bits += "" if rate == 1 else f" × {short(rate)}"
    total = number(record.charged[row].figures["charge"])
    yield Paragraph("Charge = ", Math(f"{bits} / {amount(batch.size[0])} = {total}"))


def _surcharge(layout: Layout, row: int) -> Paragraph:
    """Each branch's bits for its spread and, if it is small, for that."""
    record, number = layout.record, layout.notation.number
    table, node_rows = record.splits[row].table, record.batch.effective[0]
    rows, spreads = table[0] * record.table.efficiency, variance(table) / record.outcome.sd**2
    each, small = surcharge(rows, spreads, node_rows), min(tuning.SMALL_BRANCH, tuning.SMALL_SHARE * node_rows)
    return Paragraph(
        f"Surcharge of a branch with n of the N rows, and v times their variance: {short(tuning.SPREAD)} × log2(N) "
        f"× v × n/(n - 1) × (1 - n/N), and a bit for each row under {short(small)}. "
        f"With v = {listed([number(one) for one in spreads])}, they come to ",
        Math(f"{chain([number(bits) for bits in each])} = {number(each.sum())}"),
    )


def node_sum(layout: Layout, lengths: Lengths, node: int, children: Sequence[int]) -> Iterator[Paragraph]:
    """A node's bits as a leaf and with its split. `node` and `children` are places in `lengths`."""
    number, schema = layout.notation.number, layout.schema
    pruned, price, basis = lengths.pruned, lengths.price[node], lengths.basis[node]
    as_leaf, as_subtree = pruned.as_leaf[node], pruned.as_subtree[node]
    rows = amount(layout.record.batch.effective[0])
    if schema.regression and children:
        yield Paragraph("Bits as a leaf = ", Math(f"{rows} / 2 × log2({rows} + {PRIOR}) = {number(as_leaf)}"))
        errors = f"{rows} / 2 × log2({rows} × {short(basis, digits=5)} + {PRIOR})"
        yield Paragraph("Bits with the split = ", Math(f"{number(price)} + {errors} = {number(as_subtree)}"))
    elif not schema.regression:
        priors = ", ".join(f"{short(basis[c])} {wording.class_name(schema, c)}" for c in layout.classes[:8])
        yield Paragraph(f"Bits as a leaf, from the priors {priors} = ", Math(number(as_leaf)))
        if children:
            terms = [price, *np.minimum(pruned.as_leaf[list(children)], pruned.as_subtree[list(children)])]
            total = Math(f"{chain(list(map(number, terms)))} = {number(as_subtree)}")
            yield Paragraph("Bits with the split, its price and each branch's least = ", total)


def page(layout: Layout, full: bool, named: bool = True) -> Document:
    """One node's working. Without `named`, a heading has already said which node this is."""
    record, worked = layout.record, layout.notation.impurity
    document: Document = [_opening(layout, full, named)]
    if not record.table.features and not layout.schema.regression:  # Only a node's counts were given.
        others = (one for one in IMPURITIES.values() if not one.regression and one is not layout.impurity)
        return document + [Paragraph(f"{one.own.heading} = ", worked(one, record.counts)) for one in others]
    if named or record.stop not in ("pure", "max_depth", "too_few", "min_cv", "unpromising"):
        if layout.shown:
            document.append(layout.grid())
        if more := len(record.charged) - len(layout.shown):
            document.append(Paragraph(f"... and {counted(more, 'column')} with lower scores; to_frame() has them all."))
        if full:
            for row, split in layout.shown.items():
                if layout.labels(split) != [NO_SPLIT]:
                    document += [Heading(name_of(split.column), 4), *_arithmetic(layout, row, split)]
            document.append(Heading("The choice", 4))
        elif record.tied:
            document += merges(layout, record.tied[0])
        document += map(Paragraph, remarks(layout))
    return [*document, Paragraph(decision(layout))]


def _opening(layout: Layout, full: bool, named: bool) -> Paragraph:
    record, rows = layout.record, counted(layout.record.outcome.size, "row")
    start = rows if not named else f"{record.title}, {rows}" if record.path else f"All {rows}"
    if layout.schema.regression:
        start += f": mean {layout.notation.number(record.summary[0, 1])}."
        start += "  Squared distances from it add up to the numerator." if full else ""
    else:
        start += f": {wording.makeup(layout.schema, record.outcome)}."
    if layout.criterion.against_expected:
        return Paragraph(start)
    worked = layout.notation.impurity(layout.impurity, record.counts, full)
    return Paragraph(f"{start}  {layout.impurity.own.heading} = ", worked)


def _arithmetic(layout: Layout, row: int, split: Split) -> Iterator[Block]:
    """Every formula of one column's split, written out."""
    notation, impurity = layout.notation, layout.impurity.own.heading
    if split.threshold is not None and layout.record.options.splitter != "random" and row not in layout.record.given:
        yield from _thresholds(layout, row, split)
    yield from merges(layout, row)
    if split.left_out:
        known = split.table.sum(axis=1)
        start = f"Left out for a missing value: {counted(split.left_out, 'row')}."
        rows = amount(float(layout.criterion.size(known)))
        yield Paragraph(f"{start} Of the {rows} known, {impurity} = ", notation.impurity(layout.impurity, known))
    if not layout.criterion.against_expected:
        is_uncut = split.column.ordered and split.threshold is None  # Its one value, and missing values.
        labels = list(map(str, split.conditions)) if is_uncut else layout.labels(split)
        for label, counts in zip(labels[:MOST_BRANCHES], split.table.T):
            yield Paragraph(f"{impurity}({label}) = ", notation.impurity(layout.impurity, counts))
    for name in layout.steps:
        if name == "net_gain":
            yield from _charges(layout, row, split)
        elif name not in ("known", "fit_gain", "charge") and (name != "gain_ratio" or split.figures["split_info"]):
            yield Paragraph(f"{HEADINGS[name]} = ", notation.figure(name, split))


def _charges(layout: Layout, row: int, split: Split) -> Iterator[Paragraph]:
    record, number, figures = layout.record, layout.notation.number, split.figures
    choice, rows = record.choice, amount(record.batch.effective[0])
    if choice.price is not None:
        yield from charge(layout, row)
    elif for_threshold := choice.charge[row, 0] - choice.candidates.charge[row, 0]:
        formula = f"log2({record.compared(row)}) / {rows} = {number(for_threshold)}"
        yield Paragraph("Charge for choosing a threshold = ", Math(formula))
    if figures["charge"]:
        gain = number(figures.get("fit_gain", figures[layout.gain]))
        yield Paragraph("Net gain = ", Math(f"{gain} - {number(figures['charge'])} = {number(figures['net_gain'])}"))


def _thresholds(layout: Layout, row: int, split: Split) -> Iterator[Block]:
    found = layout.record.thresholds_of(row)
    names = [name for name in (layout.impurity.weighted.key, layout.gain) if name in layout.record.steps]
    gains = found.figures[layout.gain]
    order = sorted(range(len(found.cuts)), key=lambda i: (found.cuts[i] != split.threshold, -gains[i]))

    def side(counts: Array) -> str:
        if layout.schema.regression or len(layout.classes) > 3:
            return counted(layout.criterion.size(counts).item(), "row")
        return ", ".join(f"{amount(counts[c])} {wording.class_name(layout.schema, c)}" for c in layout.classes)

    rows = [
        [
            _midpoint(split.column, found.low[i], found.high[i], found.cuts[i]),
            *(side(found.tables[:, branch, i]) for branch in (0, 1)),
            *(layout.figure(found.figures[name][i]) for name in names),
            "taken" if found.cuts[i] == split.threshold else "" if found.allowed[i] else "a side is too small",
        ]
        for i in sorted(order[:MOST_THRESHOLDS])
    ]
    yield Grid(["Threshold", "At or below", "Above", *(HEADINGS[name] for name in names), ""], rows)
    if len(rows) < len(order):
        yield Paragraph(f"These are the best {len(rows)} of {len(order)}; thresholds(column) has them all.")


def _midpoint(column: Column, low: float, high: float, threshold: float) -> str:
    """How a threshold comes from the values on each side of it."""
    below, above, cut = (column.show(value) for value in (low, high, threshold))
    if column.kind != "number" or not abs(low / 2 + high / 2 - threshold) <= 1e-6 * abs(high - low) < np.inf:
        return f"between {below} and {above}: {cut}"
    return Math(f"({below} + {f'({above})' if high < 0 else above}) / 2 = {cut}")
