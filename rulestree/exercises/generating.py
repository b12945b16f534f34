"""Drawing tables about made-up subjects, until one makes a fair exercise."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from .. import textbook
from .sheet import MOST_NODES

Item = TypeVar("Item")
Rows: TypeAlias = list[list[Any]]  # The class is last in each.
Draw: TypeAlias = Callable[[int], Rows]  # Gives so many new rows.

LEAD = 0.02  # How far the winner must be ahead of the next column.
MOST_CELLS = 400_000  # How many are drawn before the demands are refused.
MOST_VALUES, USUAL_COLUMNS = 4, 4  # Of those that are borrowed from a table.
IMPURITIES = {"gini": textbook.gini, "error": textbook.classification_error}

# Made-up subjects, by their target. Each column's values run from those that suggest no to those that suggest yes, and
# the last column holds numbers. Any change here changes the exercise that a seed gives.
THEMES: dict[str, dict[str, str | range]] = {
    "Loan": {
        "Income": "low medium high",
        "History": "poor fair good",
        "Job": "temporary permanent",
        "Home": "rented owned",
        "Debts": "many few none",
        "Guarantor": "absent present",
        "Savings": range(2, 42, 2),
    },
    "Cycle": {
        "Sky": "rainy cloudy clear",
        "Wind": "strong light",
        "Distance": "long medium short",
        "Luggage": "heavy small",
        "Route": "hilly mixed flat",
        "Traffic": "busy quiet",
        "Temperature": range(2, 26),
    },
    "Pass": {
        "Attendance": "rare usual full",
        "Homework": "skipped late done",
        "Sleep": "little enough",
        "Revision": "alone group",
        "Maths": "weak average strong",
        "Notes": "borrowed own",
        "Hours": range(1, 25),
    },
    "Buy": {
        "Price": "high medium low",
        "Reviews": "bad mixed good",
        "Delivery": "slow fast",
        "Brand": "unknown known",
        "Condition": "worn used new",
        "Returns": "paid free",
        "Discount": range(0, 65, 5),
    },
    "Sprouts": {
        "Soil": "clay sand loam",
        "Water": "rarely weekly daily",
        "Light": "shade sun",
        "Seed": "old fresh",
        "Season": "winter autumn spring",
        "Cover": "open glass",
        "Warmth": range(6, 28),
    },
}


class SeededRandom:
    """Whole numbers from SHA-256, which are the same on every platform and under every version of Python and NumPy."""

    def __init__(self, seed: str) -> None:
        self._state, self._unused = seed.encode("utf-8", "backslashreplace"), 0

    def below(self, limit: int) -> int:
        if self._unused < limit << 32:
            self._state = hashlib.sha256(self._state).digest()
            self._unused = int.from_bytes(self._state, "big")
        self._unused, number = divmod(self._unused, limit)
        return number

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def some(self, items: Sequence[Item], count: int) -> list[Item]:
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in range(count)]


def made_up(random: SeededRandom, columns: int, numeric: bool) -> tuple[list[str], Draw]:
    """A made-up subject's columns, and their rows. Each column pushes the class a little; chance does the rest."""
    target, theme = random.pick(list(THEMES.items()))
    *categories, number = theme
    names = random.some(categories, columns - numeric) + [number] * numeric
    values: list[Sequence[Any]] = [own.split() if isinstance(own := theme[name], str) else own for name in names]

    def draw(count: int) -> Rows:
        strengths = [1 + random.below(3) for _ in names]
        rows = []
        for _ in range(count):
            places = [random.below(len(own)) for own in values]
            leanings = [200 * place // (len(own) - 1) - 100 for own, place in zip(values, places)]  # From -100 to 100.
            push = sum(strength * leaning for strength, leaning in zip(strengths, leanings))
            label = "yes" if push + random.below(401) > 200 else "no"
            rows.append([*(own[place] for own, place in zip(values, places)), label])
        return rows

    return [*names, target], draw


def borrowed(
    random: SeededRandom, names: list[str], rows: Rows, columns: int | None, depth: int, numeric: bool | None
) -> tuple[list[str], Draw]:
    """Some of a table's columns, and its rows with a third of their cells drawn afresh from the commonest values."""
    if len({row[-1] for row in rows}) < 2:
        raise ValueError(f"like= has only one class in {names[-1]!r}")
    rows = sorted(rows, key=repr)
    known = [[cell for cell in cells if cell is not None] for cells in zip(*rows)]
    varying = [i for i, cells in enumerate(known[:-1]) if len(set(cells)) > 1]
    categories = [i for i in varying if isinstance(known[i][0], str)]
    numbers = [] if numeric is False else [i for i in varying if i not in categories]
    usable = categories + numbers
    if columns is None:
        columns = min(len(usable), max(depth + 1, min(USUAL_COLUMNS, len(categories) + 1)))
    if not 2 <= columns <= len(usable) or (numeric and not numbers):
        kind = {None: "", True: ", one of them numeric", False: " that are not numeric"}[numeric]
        raise ValueError(f"like= needs {max(2, columns)} columns with different values{kind}; it has {len(usable)}")
    numbers, categories = random.some(numbers, len(numbers)), random.some(categories, len(categories))
    # One number, and more only if the categories run out: each is far more work.
    places = sorted([*numbers[:1], *categories, *numbers[1:]][:columns])
    values = {i: dict(Counter(known[i]).most_common(None if i in numbers else MOST_VALUES)) for i in places}

    def varied(row: list[Any]) -> list[Any]:
        cells = [row[i] if row[i] in values[i] and random.below(3) else random.pick(list(values[i])) for i in places]
        return [*cells, row[-1]]

    return [names[i] for i in (*places, -1)], lambda count: [varied(random.pick(rows)) for _ in range(count)]


def fair_table(draw: Draw, count: int, columns: int, depth: int, criterion: str) -> Rows:
    """The first table drawn that has a mix of classes, and a clear winner at each node."""
    if depth >= columns:
        raise ValueError(f"depth={depth} needs {depth + 1} columns, so that the last node still has a choice")
    if count < 2 * depth + 2:
        raise ValueError(f"depth={depth} needs at least {2 * depth + 2} rows")
    for _ in range(MOST_CELLS // (count * columns)):
        classes: dict[tuple[Any, ...], Any] = {}  # Rows that are alike get one class, so every leaf can be pure.
        rows = [[*row[:-1], classes.setdefault(tuple(row[:-1]), row[-1])] for row in draw(count)]
        is_mixed = max(Counter(row[-1] for row in rows).values()) <= 0.7 * count
        if is_mixed and all(len(set(cells)) > 1 for cells in zip(*rows)) and _is_fair(rows, depth, criterion):
            return rows
    raise ValueError(
        f"No table of {count} rows and {columns} columns was found whose winner leads by {LEAD} at every node down to "
        f"depth {depth}. Ask for less depth, or for other rows, columns or another criterion"
    )


def _is_fair(rows: Rows, depth: int, criterion: str) -> bool:
    """Whether the tree reaches this depth, and at each of its nodes one column leads, with no tie of thresholds."""
    level, nodes = [rows], 0
    for _ in range(depth):
        nodes += len(level)
        if not level or nodes > MOST_NODES:
            return False
        below = []
        for here in level:
            by_column = (_best_splits(here, column, criterion) for column in range(len(rows[0]) - 1))
            (score, splits), (next_score, _), *_ = sorted(by_column, key=lambda found: -found[0])
            if len(splits) > 1 or score - next_score < LEAD - textbook.TIE:
                return False
            below += [branch for branch in splits[0] if len({row[-1] for row in branch}) > 1]
        level = below
    return True


def _best_splits(rows: Rows, column: int, criterion: str) -> tuple[float, list[list[Rows]]]:
    """A column's score by the book's formulas, and the branches of each of its splits that has the best gain."""
    values, classes = sorted({row[column] for row in rows}), sorted({row[-1] for row in rows})
    if isinstance(values[0], str) or len(values) == 1:
        splits = [[[row for row in rows if row[column] == value] for value in values]]
    else:
        splits = [[[row for row in rows if (row[column] > t) == above] for above in (False, True)] for t in values[:-1]]
    tables = [[[sum(row[-1] == c for row in branch) for c in classes] for branch in split] for split in splits]
    gains = [textbook.information_gain(table, IMPURITIES.get(criterion, textbook.entropy)) for table in tables]
    best = [i for i, gain in enumerate(gains) if gain > max(gains) - textbook.TIE]
    score = textbook.gain_ratio(tables[best[0]]) if criterion == "gain_ratio" else gains[best[0]]
    return score, [splits[i] for i in best]
