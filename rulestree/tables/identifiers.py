"""Identifiers: the columns that name a row, or its subject, and so do not describe it.

A heading counts by whole words, never by how a word ends: `EmployeeNumber` is "employee number", and `rigid` no ID.
"""

from __future__ import annotations

import re
import string
from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from ..core.arrays import Array
from .table import Coded
from .weighting import design_effect

FEW_ROWS = 6  # In up to this many, any column's values may all differ by chance.
FEW_VALUES = 5  # Up to this many values that repeat are categories, whatever their column is called.
MANY_VALUES = 20  # Above this, a heading such as `product_id` or `Surname` counts.
VERY_MANY_VALUES = 100  # Above this, text needs no such heading.
BINS = 6  # To see if its order tells of the target, a column is cut into so many equal parts.
LUCKY_REPEATS = 5  # If chance would give this many repeats, it gives none less than once in a hundred times.

STUDIED = "subject|subj|patient|participant|respondent"
CUSTOMER = "customer|cust|client|user|member|applicant|passenger|account"
PERSON = f"({STUDIED}|{CUSTOMER}|employee|emp|person|child|student|pupil|player)"
RECORD = "(id|row|record|case|obs|instance|example|sample|serial|order|invoice|ticket|loan|policy|phone)"
NUMBER = "(no|nr|num|number|#)"
SUBJECT_ID = re.compile(rf"id|pid|uid|mrn|{PERSON} ?(id|code|key|{NUMBER})")
ID = re.compile(rf"{SUBJECT_ID.pattern}|(.* )?(r?id|uuid|guid)|id .*|{RECORD} ?(id|key|{NUMBER})|rownames|unnamed \d+")
COUNTER = re.compile(rf"(.* |s|sl|sr)?{NUMBER}|{PERSON}|index|row|case|obs|instance|example|sample|seqn")
NAME = re.compile(rf"((first|last|full|sur|{PERSON}) ?)?name|{PERSON}|e ?mail|address|ticket|cabin")
DECIMAL = re.compile(r"-?\d+(\.\d+)?")
ROW_NUMBERS = "it looks like row numbers"
MEASUREMENT = re.compile("(.* )?(age|score|size|length|grade|rating|class)")  # These may run 1, 2, 3 or A, B, C.


@lru_cache(maxsize=4096, typed=True)
def heading_of(name: Hashable) -> str:
    """A column's name as lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?=#)", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).lower()


def is_headed_as_id(name: Hashable) -> bool:
    return bool(ID.fullmatch(heading_of(name)))


def is_headed_as_one(name: Hashable) -> bool:
    """Whether the heading is that of an ID or a name."""
    return is_headed_as_id(name) or bool(NAME.fullmatch(heading_of(name)))


def why_identifier(coded: Coded, counts: Array, is_first: bool) -> str:
    """Why a column of text or whole numbers is an identifier, or "". `counts` says how often each row occurs."""
    if coded.size < 3 or not (_is_text(coded) or _is_whole(coded)):
        return ""
    heading, rows = heading_of(coded.column.name), int(np.count_nonzero(coded.codes))
    all_differ = coded.size >= min(0.9 * rows, rows - 1 if rows > FEW_ROWS else rows)
    is_nearly_empty = 2 * rows <= len(counts) and rows <= MANY_VALUES
    if not all_differ or is_nearly_empty:
        return "it names groups of rows" if _names_groups(coded, heading, counts) else ""
    has_copies = counts.mean() >= 1.5  # After a GROUP BY, any column's values may all differ.
    if ID.fullmatch(heading) or (not has_copies and _names_rows(coded, heading, rows, is_first)):
        return "it names each row"
    return ROW_NUMBERS if is_first and not has_copies and _counts_rows(coded, heading, rows) else ""


def _is_text(coded: Coded) -> bool:
    return not coded.column.ordered and set(map(type, coded.column.values)) <= {str}


def _numbers(coded: Coded) -> Array:
    """The distinct values as numbers, in the order of their codes; NaN for any that is not one."""
    if coded.column.ordered:
        return coded.levels.astype(float)
    are_numbers = map(DECIMAL.fullmatch, map(str, coded.column.values))
    return np.array([float(found[0]) if found else np.nan for found in are_numbers], float)


def _is_whole(coded: Coded) -> bool:
    if coded.column.kind not in ("number", "category") or coded.column.unit:
        return False
    numbers = _numbers(coded)
    return bool((numbers == np.floor(numbers)).all())


def _are_codes(coded: Coded) -> bool:
    """Whether the values are numbers, or all one word with a number, like x1 and x2."""
    stems = {re.sub(r"\d+$", "#", str(value)) for value in coded.column.values}
    return not _is_text(coded) or (len(stems) == 1 and stems != {"#"})


def _names_rows(coded: Coded, heading: str, rows: int, is_first: bool) -> bool:
    """Whether values that nearly all differ are names. Numbers, and text in a very small table, must look the part."""
    if not _is_text(coded):
        are_dense = np.ptp(_numbers(coded)) < 20 * rows
        return bool(COUNTER.fullmatch(heading) and (are_dense or re.fullmatch(STUDIED, heading)))
    if rows > FEW_ROWS or _are_codes(coded) or NAME.fullmatch(heading) or COUNTER.fullmatch(heading):
        return True
    is_lettered = rows > 3 and "".join(map(str, coded.column.values)).lower() == string.ascii_lowercase[:rows]
    return is_lettered and is_first and not MEASUREMENT.fullmatch(heading)


def _counts_rows(coded: Coded, heading: str, rows: int) -> bool:
    """Whether whole numbers are 1, 2, 3..., or what is left of them in a sample of the rows."""
    if _is_text(coded) or rows <= FEW_ROWS or MEASUREMENT.fullmatch(heading):
        return False
    low, span = _numbers(coded).min(), np.ptp(_numbers(coded)) + 1
    by_chance = rows * (rows - 1) / (2 * span)  # The repeats among this many measurements over this range.
    if low in (0, 1) and span == coded.size:
        return bool(coded.size == rows or by_chance >= LUCKY_REPEATS)
    return bool(0 <= low <= 10 * span / rows and by_chance >= max(LUCKY_REPEATS, 20 * (rows - coded.size)))


def _names_groups(coded: Coded, heading: str, counts: Array) -> bool:
    """Whether values that repeat are names: by their heading or, for text, because hardly any has several rows."""
    if SUBJECT_ID.fullmatch(heading) or (re.fullmatch(STUDIED, heading) and _are_codes(coded)):  # Not maths or art.
        return coded.size > FEW_VALUES
    if coded.size <= MANY_VALUES or not (_is_text(coded) or is_headed_as_one(heading)):
        return False
    rows_of_each = np.bincount(coded.codes, counts)[1:]
    if is_headed_as_one(heading):
        return bool(coded.size >= rows_of_each.mean())  # Not 45 stores with 140 rows each.
    in_rare_values = rows_of_each[rows_of_each < 5].sum() / rows_of_each.sum()
    return bool(coded.size > VERY_MANY_VALUES and rows_of_each.mean() < 2 and in_rare_values >= 0.75)


def _names_subjects(coded: Coded) -> bool:
    heading = heading_of(coded.column.name)
    return bool(SUBJECT_ID.fullmatch(heading) or (re.fullmatch(PERSON, heading) and _are_codes(coded)))


def grouping_column(identifiers: list[Coded]) -> Hashable:
    """The name of an identifier that repeats, if one does: a subject's first, then any other ID."""
    repeating = [coded for coded in identifiers if coded.size < np.count_nonzero(coded.codes)]
    repeating.sort(key=lambda coded: (not _names_subjects(coded), not is_headed_as_id(coded.column.name)))
    return repeating[0].column.name if repeating else None


def would_predict(coded: Coded, y: Array, is_regression: bool, counts: Array) -> bool:
    """Whether an identifier says more of the target than chance would: by its order, or by its repeats.

    That one subject's rows are alike is to be expected, and does not count.
    """
    known = coded.codes > 0
    codes, y, counts = coded.codes[known] - 1, y[known], counts[known]
    likeness = design_effect(codes, y, is_regression, counts) if coded.size < len(codes) else 1.0
    if likeness > 1 and not _names_subjects(coded):
        return True
    if _is_text(coded) and not DECIMAL.fullmatch(str(coded.column.values[coded.size // 2])):  # Words have no order.
        return False
    bins = (_numbers(coded).argsort().argsort() * BINS // coded.size).take(codes)
    effect = design_effect(bins, y, is_regression, counts)  # By chance it is 1; and all of a bin's rows, at the most.
    return bool(effect > max(3.5 * likeness, 0.01 * counts.sum() / BINS))
