"""One node's working, written out. It formats figures, and decides nothing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from .. import measures
from ..arrays import TOLERANCE, Array
from ..data.conditions import Among, branch_label, name_of, quoted
from ..export.document import Document, Figure, Grid, Heading, Math, Paragraph
from ..learner.fit import SPLITTERS, leaves_for
from ..messages import amount, counted, listed
from ..search.choose import GATE_MARGIN
from .formulas import HEADINGS, IMPURITIES, Board, fraction
from .node import Place, Split, Thresholds

MOST_COLUMNS, MOST_BRANCHES, MOST_THRESHOLDS, MOST_CLASSES = 30, 15, 20, 8  # In print. Frames are whole.
ALL_ROWS = "(all rows)"


class Sheet:
    def __init__(self, place: Place, decimals: int = 3) -> None:
        if isinstance(decimals, bool) or not isinstance(decimals, int | np.integer) or not 0 <= decimals <= 15:
            raise ValueError(f"decimals must be a whole number from 0 to 15, not {decimals!r}")
        self.place, self.origin, self.criterion = place, place.origin, place.options.scorer
        self.board = Board(int(decimals), place.origin.class_order)
        self.measure, self.after, self.gain = self.criterion.figures
        self.own_gain = leaves_for(place.table, place.options).note
        self.classes = [c for c in self.origin.class_order if place.counts[c]]

    @cached_property
    def splits(self) -> dict[int, Split]:
        """With what the choice added to each: its charges, and its gain net of them."""
        choice, unit, splits = self.place.choice, self.place.batch.unit[0], {}
        charges = (choice.threshold_charge + choice.value_charge + choice.candidates.charge)[:, 0] * unit
        for row, split in self.place.splits.items():
            figures = dict(split.figures)
            if self.own_gain:
                figures["fit_gain"] = choice.candidates.gain[row, 0] * unit if self.can_split(row) else np.nan
            if charges.any():
                figures |= {
                    "charge": charges[row],
                    "net_gain": figures.get("fit_gain", figures[self.gain]) - charges[row],
                }
                if self.criterion.ratio and not self.own_gain:
                    figures["gain_ratio"] = figures["net_gain"] / (figures["split_info"] or np.inf)
            splits[row] = split._replace(figures=figures)
        return splits

    def can_split(self, row: int) -> bool:
        return bool(self.place.choice.candidates.gain[row, 0] > -np.inf)

    @cached_property
    def names(self) -> list[str]:
        """The figures that lead to the choice. The last is the one compared."""
        names = [] if self.criterion.against_expected else [self.after]
        names += ["known"] * any(split.left_out for split in self.splits.values()) + [self.gain]
        names += [
            name for name in ("fit_gain", "charge", "net_gain") if any(name in s.figures for s in self.splits.values())
        ]
        return names + ["split_info", "gain_ratio"] * (self.criterion.ratio and not self.own_gain)

    @cached_property
    def shown(self) -> dict[int, Split]:
        ranked = sorted(
            self.splits,
            key=lambda row: (
                row not in self.place.tied[:1],
                -self.place.choice.score[row, 0],
                -self.splits[row].figures[self.gain],
            ),
        )
        return {row: self.splits[row] for row in sorted(ranked[:MOST_COLUMNS])}

    def frame(self) -> pd.DataFrame:
        usual = (
            ["sd", "sdr", "variance_reduction"]
            if self.origin.regression
            else ["remainder", "gain", "split_info", "gain_ratio", "gini", "chi_square"]
        )
        splits = list(self.splits.values())
        cuts = [np.nan if split.threshold is None else split.column.show(split.threshold) for split in splits]
        figures = {
            name: np.array([split.figures[name] for split in splits]) for name in dict.fromkeys(usual + self.names)
        }
        index = pd.Index([split.column.name for split in splits], name="column", tupleize_cols=False)
        exact = any(isinstance(cut, str) or (isinstance(cut, int) and abs(cut) > 2**53) for cut in cuts)
        return pd.DataFrame({"threshold": np.array(cuts, dtype=object if exact else float), **figures}, index)

    def thresholds(self, row: int) -> Thresholds:
        found = self.place.choice.candidates
        return self.place.thresholds(int(found.column[row, 0]), int(found.gap[row, 0]))

    def document(self, full: bool, blank: bool, named: bool = True) -> Document:
        """Without `named`, a heading has already said which node this is."""
        if blank:
            return [
                Paragraph(
                    f"{self.place.title + ': f' if named else 'F'}ill in the table, and say which column is chosen."
                ),
                self.blank(),
            ]
        if self.place.stop in ("pure", "max_depth", "too_few", "min_cv") and not named:
            return [self.opening(full, named), Paragraph(self.decision())]
        more = len(self.splits) - len(self.shown)
        document: Document = [self.opening(full, named), *([self.grid()] if self.shown else [])]
        document += [
            Paragraph(f"... and {counted(more, 'column')} with lower scores; to_frame() has them all.")
        ] * bool(more)
        for row, split in self.shown.items() if full else ():
            document += [Heading(name_of(split.column), 4), *self.arithmetic(row, split)]
        return [
            *document,
            *[Heading("The choice", 4)] * full,
            *map(Paragraph, self.remarks()),
            Paragraph(self.decision()),
        ]

    def opening(self, full: bool, named: bool) -> Paragraph:
        place, rows = self.place, counted(self.place.outcome.size, "row")
        start = rows if not named else f"{place.title}, {rows}" if place.path else f"All {rows}"
        if self.criterion.against_expected:
            return Paragraph(f"{start}: {self.origin.makeup(place.outcome)}.")
        makeup = (
            f"mean {self.board.number(place.summary[0, 1])}"
            if self.origin.regression
            else self.origin.makeup(place.outcome)
        )
        squares = "Squared distances from it add up to the numerator: " * (self.origin.regression and full)
        return Paragraph(
            f"{start}: {makeup}.  {squares}{IMPURITIES[self.measure]} = ",
            self.board.impurity(self.measure, place.counts, full),
        )

    def figure(self, value: float | Array) -> Figure:
        return Figure.fixed(float(value), self.board.decimals)

    def branch_headings(self) -> list[str]:
        if self.origin.regression:
            return ["Rows", "Mean", "Weight", IMPURITIES[self.measure]]
        names = (
            [quoted(self.origin.target.values[c]) for c in self.classes]
            if len(self.classes) <= MOST_CLASSES
            else ["Rows"]
        )
        if self.criterion.against_expected:
            return names + [f"Expected {name}" for name in names if len(self.classes) <= MOST_CLASSES]
        return [*names, "Weight", IMPURITIES[self.measure]]

    def branch_cells(self, split: Split) -> Iterator[list[str]]:
        sizes, few = self.criterion.size(split.table), len(self.classes) <= MOST_CLASSES
        for counts, size, due in zip(split.table.T, sizes, measures.expected(split.table).T):
            if self.origin.regression:
                cells: list[str] = [Figure.count(size), self.figure(self.place.summary[0, 1] + counts[1] / size)]
            else:
                cells = list(map(Figure.count, counts[self.classes] if few else [size]))
            if self.criterion.against_expected:
                yield cells + [self.figure(due[c]) for c in self.classes if few]
            else:
                yield [*cells, Math(fraction(size, sizes.sum())), self.figure(self.criterion.impurity(counts))]

    def labels(self, split: Split) -> list[str]:
        return ["(no split)" if isinstance(c, Among) and c.negated else branch_label(c) for c in split.conditions]

    def grid(self) -> Grid:
        headings, rows = self.branch_headings(), []
        for row, split in self.shown.items():
            first = [*(self.figure(split.figures[name]) for name in self.names), self.note(row)]
            labels = self.labels(split)
            most = len(labels) if len(labels) <= MOST_BRANCHES else MOST_BRANCHES - 3
            for i, (label, cells) in enumerate(zip(labels[:most], self.branch_cells(split))):
                rows.append(
                    [name_of(split.column), label, *cells, *first]
                    if i == 0
                    else ["", label, *cells, *[""] * len(first)]
                )
            last = [f"... {len(labels) - most} more"] * (most < len(labels)) + [
                f"missing: {amount(split.left_out)}"
            ] * bool(split.left_out)
            rows += [["", label, *[""] * (len(headings) + len(first))] for label in last]
        header = ["Column", "Branch", *headings, *(HEADINGS[name] for name in self.names), ""]
        return Grid(header, rows, prose=len(header) - 1)

    def blank(self, as_frame: bool = False) -> Grid:
        header = [h for h in self.branch_headings() if not h.startswith("Expected ")]
        header += [HEADINGS[name] for name in self.names if name not in ("known", "fit_gain", "charge", "net_gain")]
        rows = [[ALL_ROWS, ""]]
        for split in self.splits.values():
            rows += [
                [str(split.column.name) if as_frame or i == 0 else "", label]
                for i, label in enumerate(self.labels(split))
            ]
        return Grid(["Column", "Branch", *header], [[*row, *[""] * len(header)] for row in rows], ruled=True)

    def note(self, row: int) -> str:
        choice, split, tied = self.place.choice, self.splits[row], self.place.tied
        cuts = int(choice.candidates.cuts[row, 0]) if split.threshold is not None else 0
        notes = [f"best of {cuts} thresholds"] * (cuts > 1)
        if row in tied:
            notes.insert(0, "chosen" if row == tied[0] else "tied")
        elif not self.can_split(row):
            varies = len(split.conditions) > 1 or (split.column.ordered and self.thresholds(row).cuts)
            notes.append("branches too small" if varies else "one value")
        elif not choice.enough[row, 0]:
            notes.append("below min_gain")
        elif choice.score[row, 0] == -np.inf:
            notes.append("no gain left" if choice.net_gain[row, 0] <= TOLERANCE else "below average")
        return "; ".join(notes)

    def arithmetic(self, row: int, split: Split) -> Document:
        board, document = self.board, self.threshold_list(row, split) if split.threshold is not None else []
        if split.left_out:
            known = split.table.sum(axis=1)
            text = f"{counted(split.left_out, 'row')} with a missing value are left out. Of the {amount(self.criterion.size(known))} known, "
            document.append(Paragraph(f"{text}{IMPURITIES[self.measure]} = ", board.impurity(self.measure, known)))
        for label, counts in list(zip(self.labels(split), split.table.T))[
            : 0 if self.criterion.against_expected else MOST_BRANCHES
        ]:
            document.append(Paragraph(f"{IMPURITIES[self.measure]}({label}) = ", board.impurity(self.measure, counts)))
        for name in self.names:
            if name == "net_gain":
                document += self.charges(row, split)
            elif name not in ("known", "fit_gain", "charge") and (name != "gain_ratio" or split.figures["split_info"]):
                document.append(Paragraph(f"{HEADINGS[name]} = ", board.figure(name, split)))
        return document

    def charges(self, row: int, split: Split) -> Document:
        choice, number, rows = self.place.choice, self.board.number, amount(self.place.outcome.size)
        found, unit, lines = choice.candidates, self.place.batch.unit[0], []
        if charge := choice.threshold_charge[row, 0]:
            lines.append(
                Paragraph(
                    "Charge for choosing a threshold = ",
                    Math(f"log2({found.cuts[row, 0]}) / {rows} = {number(charge)}"),
                )
            )
        if charge := choice.value_charge[row, 0] * unit:
            extra = found.branches[row, 0] - 2
            price = (
                f"log2({len(self.classes)})"
                if self.criterion.in_bits
                else number(charge * self.place.outcome.size / extra)
            )
            lines.append(
                Paragraph(
                    "Charge for branches beyond two = ",
                    Math(f"({extra + 2} - 2) × {price} / {rows} = {number(charge)}"),
                )
            )
        figures = split.figures
        if figures["charge"]:
            gain = figures.get("fit_gain", figures[self.gain])
            lines.append(
                Paragraph(
                    "Net gain = ", Math(f"{number(gain)} - {number(figures['charge'])} = {number(figures['net_gain'])}")
                )
            )
        return [*lines]

    def threshold_list(self, row: int, split: Split) -> Document:
        found, names = self.thresholds(row), [name for name in (self.after, self.gain) if name in self.names]
        order = sorted(
            range(len(found.cuts)), key=lambda i: (found.cuts[i] != split.threshold, -found.figures[self.gain][i])
        )

        def side(counts: Array) -> str:
            if self.origin.regression or len(self.classes) > 3:
                return counted(self.criterion.size(counts).item(), "row")
            return ", ".join(f"{amount(counts[c])} {self.origin.class_name(c)}" for c in self.classes)

        rows = [
            [
                self.board.midpoint(split.column, found.low[i], found.high[i], found.cuts[i]),
                *(side(found.tables[:, branch, i]) for branch in (0, 1)),
                *(self.figure(found.figures[name][i]) for name in names),
                "taken" if found.cuts[i] == split.threshold else "" if found.allowed[i] else "a side is too small",
            ]
            for i in sorted(order[:MOST_THRESHOLDS])
        ]
        cut = [Paragraph(f"These are the best {len(rows)} of {len(order)}; thresholds(column) has them all.")] * (
            len(rows) < len(order)
        )
        return [Grid(["Threshold", "At or below", "Above", *(HEADINGS[name] for name in names), ""], rows), *cut]

    def remarks(self) -> Iterator[str]:
        choice = self.place.choice
        yield from filter(None, [SPLITTERS[self.place.options.splitter].note, self.own_gain])
        if "known" in self.names:
            yield "Rows with a missing value are left out of a column's branches, and its gain is scaled by the share that is known."
        if "charge" in self.names and (choice.threshold_charge.any() or choice.value_charge.any()):
            kinds = ["the thresholds that it had to choose from"] * bool(choice.threshold_charge.any()) + [
                "each branch beyond two"
            ] * bool(choice.value_charge.any())
            yield f"A column is charged for {listed(kinds)}."
        if choice.average is not None and np.isfinite(choice.average[0]):
            yield f"Only columns whose gain reaches the average, {self.board.number(choice.average[0])} (less {GATE_MARGIN}), compete on gain ratio."

    def decision(self) -> str:
        place, options = self.place, self.place.options
        if place.stop is None:
            winner, *others = (self.splits[row] for row in place.tied)
            name = self.names[-1]
            measure = HEADINGS[name] if name in ("sdr", "gini_reduction") else HEADINGS[name].lower()
            text = f"{name_of(winner.column)} is chosen: it has the highest {measure}, {self.board.number(winner.figures[name])}."
            if others:
                text += f" It ties with {listed([name_of(split.column) for split in others])}, and wins as the earlier column."
            if winner.threshold is not None and options.splitter == "best" and not self.own_gain:
                found = self.thresholds(place.tied[0])
                close = np.abs(found.figures[self.gain] - winner.figures[self.gain]) <= TOLERANCE * place.batch.unit[0]
                equals = [str(winner.column.show(found.cuts[i])) for i in (close & found.allowed).nonzero()[0]]
                text += f" The thresholds {listed(equals)} tie, and the lowest is taken." * (len(equals) > 1)
            return text + " No column gains anything by itself, but two together may, so the search goes on." * (
                winner.figures[self.gain] <= 0 and not self.own_gain
            )
        reasons = {
            "pure": "every row has the same " + ("value" if self.origin.regression else "class"),
            "max_depth": f"max_depth={options.max_depth} is reached",
            "too_few": f"a split needs {counted(options.smallest_split, 'row')}",
            "min_cv": f"SD / mean is below min_cv={options.min_cv}",
            "no_split": "no column is left that tells these rows apart",
            "too_small": "every split would leave a branch too small",
            "min_gain": f"no split reaches min_gain={options.min_gain}",
            "no_gain": "no column is left with a gain that counts",
        }
        outcome = place.outcome
        if place.stop == "min_cv":
            reasons["min_cv"] = (
                f"SD / mean = {self.board.number(outcome.sd / abs(float(outcome.value)))} is below min_cv={options.min_cv}"
            )
        equal = [
            quoted(label)
            for label, count in zip(self.origin.target.values, outcome.counts)
            if count > max(outcome.counts) - 1e-9
        ]
        answer = "a linear model" if self.own_gain and outcome.error else self.origin.answer(outcome)
        return (
            f"Leaf → {answer}: {reasons[place.stop]}."
            + f" {listed(equal)} tie, and the first in order is taken." * (len(equal) > 1)
        )
