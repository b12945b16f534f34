"""What a reader should know before trusting a model's figures. Printouts, evaluations and reports all say these."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from ..core.arrays import Array
from ..core.messages import fixed, percent, whole_percent
from ..evaluation.held_out import Performance
from ..evaluation.rates import Totals
from ..models.interface import Model
from ..tables.conditions import quoted
from .document import Document, Hint

FAR_BELOW = 0.08  # In accuracy or in AUC. Chance must also give so large a fall less than once in 40 times.
FAR_ABOVE = 1.3  # Times the error, in regression.
MANY_REPEATS = 0.2  # The share of the held-out rows, beyond those that chance would make equal to a training row.
MOST_COMPARED = 100_000  # Held-out rows.


def as_paragraphs(cautions: Iterable[str]) -> Document:
    return [Hint(f"Caution: {sentence}") for sentence in cautions]


def of_model(model: Model) -> list[str]:
    """The cautions that need no held-out rows."""
    return about_leaks([model]) + about_dates([model])


def about_leaks(models: Sequence[Model]) -> list[str]:
    """A sentence, if most of these models have a column that gives the answer away."""
    leaks = [model.schema.leak for model in models if model.schema.leak is not None]
    if 2 * len(leaks) <= len(models):
        return []
    return [
        f"{quoted(leaks[0])} alone gives the answer away. If it is recorded with the outcome or after it, it will not "
        "be there when a prediction is needed, and the model should be learned again without it."
    ]


def about_dates(models: Sequence[Model]) -> list[str]:
    """A sentence, if any of these models has learned to test a date."""
    learned = [model for model in models if model.schema.learner and not model.schema.classroom]
    dates = [column.name for model in learned for column in model.columns if column.kind == "date"]
    if not dates:
        return []
    return [
        f"The model tests the date {quoted(dates[0])}. Later rows may not follow its rules, and random folds would "
        f"not show that. To try it on later rows, evaluate it with time={dates[0]!r}."
    ]


def about_overfitting(own: Performance, held_out: Performance, totals: Totals) -> list[str]:
    """A sentence, if the held-out figures fall far below those of the model's own rows."""
    comparison = _much_worse(own, held_out, totals)
    if not comparison:
        return []
    return [
        f"The model does much worse on rows that it has not seen: {comparison} on its own rows. Some of its rules "
        "describe chance, or the new rows differ. Expect the worse figure."
    ]


def about_groups(name: Hashable, at_random: Performance, by_group: Performance, totals: Totals) -> list[str]:
    """A sentence, if holding out all the rows of a value of this column gives much worse figures."""
    comparison = _much_worse(at_random, by_group, totals)
    if not comparison:
        return []
    return [
        f"The model does much worse where it has not seen the {quoted(name)}: {comparison} with random folds. "
        f"If new rows will bring new ones, expect the worse figure, and pass groups={name!r}."
    ]


def _much_worse(before: Performance, after: Performance, totals: Totals) -> str:
    """The two figures as part of a sentence; or "" if the second is not much worse, on the rows of `totals`."""
    if not totals.classes:
        first, second = map(totals.schema.written, (before.result, after.result))
        is_worse = after.result > FAR_ABOVE * before.result and first != second
        return f"its typical error is {second}, against {first}" if is_worse else ""
    if _fell(before.result, after.result, totals.rows * totals.efficiency):
        return f"{percent(after.result)} of its answers are right, against {percent(before.result)}"
    if _fell(before.auc, after.auc, totals.counts.sum(axis=1).min() * totals.efficiency):
        return f"its AUC is {fixed(after.auc, 2)} (0.5 is chance), against {fixed(before.auc, 2)}"
    return ""


def _fell(before: float, after: float, rows: float) -> bool:
    standard_error = np.sqrt(abs(before * (1 - before)) / max(rows, 1))
    return bool(before - after > max(FAR_BELOW, 2 * standard_error))


def about_repeats(training: pd.DataFrame, held_out: pd.DataFrame) -> list[str]:
    """A sentence, if many held-out rows equal a training row in every column that the two tables share.

    With few columns and values, rows are equal by chance. Shuffling each column shows how often.
    """
    shared = training.columns.drop_duplicates(keep=False).intersection(held_out.columns.drop_duplicates(keep=False))
    held_out = held_out.iloc[:: 1 + len(held_out) // MOST_COMPARED]
    if shared.empty or held_out.empty:
        return []
    known = np.sum(_hashed_columns(training[shared]), axis=0)
    columns = _hashed_columns(held_out[shared])
    repeated = pd.Index(np.sum(columns, axis=0)).isin(known).mean()
    if repeated < MANY_REPEATS:
        return []
    shuffled = np.random.default_rng(0).permuted(columns, axis=1)
    if repeated - pd.Index(shuffled.sum(axis=0)).isin(known).mean() < MANY_REPEATS:
        return []
    return [
        f"{whole_percent(repeated)} of the held-out rows are also training rows. If they are copies, the figures "
        "flatter the model."
    ]


def _hashed_columns(df: pd.DataFrame) -> list[Array]:
    """For each column, a number for each cell. Equal rows have equal sums of those."""
    hashes = [pd.util.hash_pandas_object(cells, index=False).to_numpy() for _, cells in df.items()]
    return [pd.util.hash_array(own + np.uint64(place)) for place, own in enumerate(hashes)]


def about_same_counts(own: Totals, held_out: Totals) -> list[str]:
    """A sentence, if the held-out rows give just the model's own counts. It needs no training table."""
    first, second = ([totals.rows, totals.error, totals.baseline, *totals.counts.flat] for totals in (own, held_out))
    if len(first) != len(second) or not np.allclose(first, second, rtol=1e-9):
        return []
    return [
        "The held-out rows give exactly the counts of the training rows, so they seem to be also training rows. If "
        "they are, the figures flatter the model."
    ]
