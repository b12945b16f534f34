"""One node's gain table: filled in, blank, or as a frame. It formats figures, and decides nothing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from .. import measures
from ..arrays import TOLERANCE, Array
from ..data.conditions import Among, branch_label, name_of, quoted
from ..export.document import Figure, Grid, Math
from ..learner.fit import leaves_for
from ..messages import amount
from .formulas import HEADINGS, IMPURITIES, Board, fraction
from .node import Place, Split, Thresholds

MOST_COLUMNS, MOST_BRANCHES, MOST_CLASSES = 30, 15, 8  # In print. Frames are whole.
ALL_ROWS, NO_SPLIT = "(all rows)", "(no split)"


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

    def compared(self, row: int) -> int:
        """How many thresholds the search compared."""
        return int(self.place.choice.candidates.cuts[row, 0])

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
                cells: list[str] = [Figure.amount(size), self.figure(self.place.mean(counts))]
            else:
                cells = list(map(Figure.amount, counts[self.classes] if few else [size]))
            if self.criterion.against_expected:
                yield cells + [self.figure(due[c]) for c in self.classes if few]
            else:
                yield [*cells, Math(fraction(size, sizes.sum())), self.figure(self.criterion.impurity(counts))]

    def labels(self, split: Split) -> list[str]:
        return [NO_SPLIT if isinstance(c, Among) and c.negated else branch_label(c) for c in split.conditions]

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
        cuts = self.compared(row) if split.threshold is not None else 0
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
