"""A local search over ordered rule lists, for the least loss plus a price on every bit that the rules take to write."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .pool import Pool
from .refine import Refiner
from .sample import Body, P, Sample


class Listing(NamedTuple):
    bodies: list[Body]
    masks: list[Array]
    owner: Array  # For each row, the first rule that fits it; one past the last for the ELSE.
    answers: Array
    loss: float
    bits: float


class Search:
    def __init__(self, sample: Sample, pool: Pool, least_rows: float, most_conditions: int | None) -> None:
        self.sample, self.pool, self.least_rows, self.most_conditions = sample, pool, least_rows, most_conditions
        self.pool_bits = np.array([self.bits(body) for body in pool.bodies])
        self.refiner = Refiner(sample)
        self.price = 0.0  # The loss that one bit is worth.

    def bits(self, body: Body) -> float:
        return P["rule"] + sum(self.sample.bits(c) + P["floor"] for c in body)

    def cost(self, listing: Listing) -> float:
        return round(listing.loss + self.price * listing.bits, 9)

    def listing(self, bodies: list[Body], masks: list[Array] | None = None) -> Listing:
        masks = [self.sample.covered(body) for body in bodies] if masks is None else masks
        owner = np.full(self.sample.size, len(bodies))
        for place in reversed(range(len(bodies))):
            owner[masks[place]] = place
        answers, losses, sizes = self.sample.answers(owner, len(bodies) + 1)
        too_small = (sizes[:-1] < self.least_rows).any()
        return Listing(
            bodies, masks, owner, answers, math.inf if too_small else losses.sum(), sum(map(self.bits, bodies))
        )

    def changed(self, listing: Listing, start: int, end: int, new: list[Body]) -> Listing:
        bodies, masks = list(listing.bodies), list(listing.masks)
        bodies[start:end], masks[start:end] = new, map(self.sample.covered, new)
        return self.listing(bodies, masks)

    def insertions(self, listing: Listing, most: int) -> Iterator[Listing]:
        """The list with one of the most promising pool rules put in, each at its best place."""
        pool, places = self.pool, len(listing.bodies) + 1
        saved = self.sample.losses(listing.answers[listing.owner]).take(pool.rows) - pool.losses
        by_owner = np.bincount(pool.rule * places + listing.owner.take(pool.rows), saved, len(pool.bodies) * places)
        from_the_end = by_owner.reshape(-1, places)[:, ::-1].cumsum(
            axis=1
        )  # A rule takes rows from all that come after it.
        worth = from_the_end.max(axis=1, initial=-np.inf) - self.price * self.pool_bits
        for rule in (-worth.round(9)).argsort(kind="stable")[:most].tolist():
            place = places - 1 - int(from_the_end[rule].round(9).argmax())
            yield self.changed(listing, place, place, [pool.bodies[rule]])

    def edits(self, listing: Listing, place: int) -> Iterator[Listing]:
        """The list without one rule, and with that rule's best change of one condition."""
        without = self.changed(listing, place, place + 1, [])
        yield without
        others = np.delete(listing.answers, place)[without.owner]
        saved = (self.sample.losses(others) - self.sample.losses(listing.answers[place])) * (listing.owner >= place)
        body = self.refiner.best_change(listing.bodies[place], saved, self.price, self.most_conditions)
        if body:
            yield self.changed(listing, place, place + 1, [body])

    def improved(self, listing: Listing, most_rules: float) -> Listing:
        """Take every change that lowers the cost, until none does."""
        while True:
            before = self.cost(listing)
            while len(listing.bodies) < most_rules:
                best = min(self.insertions(listing, 3), key=self.cost, default=listing)
                if self.cost(best) >= self.cost(listing):
                    break
                listing = best
            for place in reversed(range(len(listing.bodies))):
                listing = min(listing, *self.edits(listing, place), key=self.cost)
            if (len(listing.bodies) == most_rules or P["swap"]) and self.cost(listing) >= before:
                for place in range(len(listing.bodies)):
                    listing = min(
                        [listing, *self.insertions(self.changed(listing, place, place + 1, []), 3)], key=self.cost
                    )
            if self.cost(listing) >= before:
                return listing

    def covering(self, most_rules: float, spare: int | None = None) -> Listing:
        """A list to start from: again and again, the rule that is most precise on the rows not yet covered."""
        pool, bodies = self.pool, []
        rule, rows, losses, weights = pool.rule, pool.rows, pool.losses, pool.weights
        if spare is not None:
            keep = (pool.answers != spare).take(rule)
            rule, rows, losses, weights = rule[keep], rows[keep], losses[keep], weights[keep]
        while len(rows) and len(bodies) < most_rules:
            loss, size = (np.bincount(rule, amounts, len(pool.bodies)) for amounts in (losses, weights))
            estimate = np.where(size >= self.least_rows, (loss + self.price * self.pool_bits + 1) / (size + 2), np.inf)
            best = int(estimate.round(9).argmin())
            if estimate[best] > 0.5:
                break
            bodies.append(pool.bodies[best])
            keep = (~self.sample.covered(bodies[-1])).take(rows).nonzero()[0]
            rule, rows, losses, weights = rule.take(keep), rows.take(keep), losses.take(keep), weights.take(keep)
        return self.listing(bodies)

    def shortened(self, listing: Listing, most_rules: int) -> Listing:
        while len(listing.bodies) > most_rules:
            listing = min((self.changed(listing, i, i + 1, []) for i in range(len(listing.bodies))), key=self.cost)
        return listing
