"""Choosing between the columns' best splits: charges, C4.5's average gain, and ties."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.arrays import TINY, TOLERANCE, Array
from .. import tuning
from .batch import Batch
from .splits import SLACK, Candidates, branch_bits, one_bit, table_bits

# From Quinlan, C4.5: Programs for Machine Learning (1993).
GATE_MARGIN = 0.001  # A gain that is this far below the average still competes.
MANY_VALUES = 0.3  # A category with this many values for each row of the table does not count towards the average.


class Choice(NamedTuple):
    """Arrays are (columns, nodes) unless marked. Gains and charges are in the nodes' `unit`."""

    candidates: Candidates
    charge: Array  # The algorithm's and the splitter's.
    net_gain: Array  # The gain less the charge.
    enough: Array  # It can split, and its gain reaches min_gain.
    score: Array  # Minus infinity for a column that is out of the running.
    average: Array | None = None  # (nodes): the gain that C4.5 asks of a column.
    price: Array | None = None  # In bits, where splits have one.
    promising: Array | None = None  # There, the splits that gain enough for the search to go on below them.

    @property
    def tied(self) -> Array:
        """The columns that share the highest score."""
        return np.asarray((self.score >= self.score.max(axis=0, initial=-np.inf) - TOLERANCE) & (self.score > -np.inf))


def choose(batch: Batch, found: Candidates) -> Choice:
    """Score each column by its gain, less any charges; by gain ratio, also divide by its split information."""
    criterion, preset = batch.criterion, batch.options.preset
    if preset.pruning == "description":
        return _choose_at_a_price(batch, found)
    charge = found.charge
    if preset.charges_thresholds and criterion.in_bits:  # The bits that it takes to say which threshold was chosen.
        charge = charge + np.log2(np.maximum(found.cuts, 1)) / batch.effective
    net_gain, enough, average = found.gain - charge, reaches_min_gain(batch, found.gain), None
    eligible = enough & ((net_gain > TOLERANCE) | (charge == 0))
    if preset.needs_gain:
        if criterion.ratio:
            average = _average_gain(batch, found, net_gain, eligible)
            eligible &= net_gain >= average - GATE_MARGIN
        eligible &= net_gain > TOLERANCE
    score = np.where(eligible, net_gain, 0) / np.maximum(found.split_info, TINY) if criterion.ratio else net_gain
    return Choice(found, charge, net_gain, enough, np.where(eligible, score, -np.inf), average)


def _choose_at_a_price(batch: Batch, found: Candidates) -> Choice:
    """The best split is taken even if its gain is below its price: pruning has the last word."""
    price, bit = split_price(batch, found), one_bit(batch) / batch.size
    for_branches = np.maximum(found.branches - 2, 0) * branch_bits(batch)
    charge = (price + found.surcharge + for_branches) * bit
    score = net_gain = found.gain - charge
    if batch.criterion.ratio:
        score = net_gain / np.where(net_gain > 0, np.maximum(found.split_info, TINY), 1)
    enough = reaches_min_gain(batch, found.gain)
    promising = found.gain > (price + for_branches + margin_bits(batch)) * bit + TOLERANCE
    return Choice(found, charge, net_gain, enough, np.where(enough, score, -np.inf), None, price, promising)


def split_price(batch: Batch, found: Candidates) -> Array:
    """(columns, nodes): the bits that say which column, which threshold or grouping, and how many branches."""
    choices = len(batch.table.sizes) * np.maximum(found.cuts, 1)
    own = found.charge * (batch.size / one_bit(batch))  # What a splitter asks for a more complex test.
    return np.asarray(tuning.CHOICE_SHARE * np.log2(choices) + found.branches / 2 + found.grouping + own)


def margin_bits(batch: Batch) -> Array:
    """By how much a promising split's gain must exceed its price, at each node. Many rows give chance more scope."""
    return np.asarray(branch_bits(batch) * (batch.effective >= tuning.MANY_ROWS * SLACK) + table_bits(batch.table))


def reaches_min_gain(batch: Batch, gain: Array) -> Array:
    """The splits that are possible, and that min_gain= allows."""
    if batch.options.min_gain is None:
        return np.asarray(gain > -np.inf)
    least = batch.options.min_gain * batch.criterion.impurity.unit(batch.options.log_base)
    least_in_units = least / np.maximum(batch.unit, TINY)
    slack = np.minimum(TOLERANCE, least_in_units / 2) if least else TOLERANCE  # No gain never reaches some gain.
    return np.asarray(gain + slack >= least_in_units)


def _average_gain(batch: Batch, found: Candidates, net_gain: Array, eligible: Array) -> Array:
    """Each node's. It is infinite where there is nothing to average, which makes the node a leaf."""
    counts = np.array([len(column.values) < MANY_VALUES * batch.table.total - 1e-6 for column in batch.table.features])
    if counts.any():
        eligible = eligible & np.append(counts, True).take(found.column, mode="clip")
    number = eligible.sum(axis=0)
    return np.asarray(np.where(number > 0, np.where(eligible, net_gain, 0).sum(axis=0) / np.maximum(number, 1), np.inf))
