"""A local search over ordered rule lists, for the least loss plus a price on every bit that the rules take to write."""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, ranges
from ..splits.candidates import SLACK
from .pool import Pool
from .sample import Body, Sample


class Listing(NamedTuple):
    rules: Array  # In order, by their numbers in the search's store.
    owner: Array  # For each row, the place of the first rule that fits it; one past the last for the ELSE.
    answers: Array  # For each rule and the ELSE: the best answer for the rows that it owns.
    cost: float


class Search:
    def __init__(self, sample: Sample, pool: Pool, least_rows: float) -> None:
        self.sample, self.pool, self.least_rows = sample, pool, max(least_rows, 1e-9)
        self.price = 0.0  # The loss that one bit is worth.
        self.numbers: dict[Body, int] = {}  # The store: every rule tried so far, with its rows and its bits.
        self.bodies: list[Body] = []
        self.covers, self.bits = np.zeros((1, sample.size), dtype=bool), np.zeros(1)

    def stored(self, body: Body) -> int:
        number = self.numbers.setdefault(body, len(self.bodies))
        if number == len(self.bodies):
            if number == len(self.bits):
                self.covers, self.bits = np.concatenate([self.covers] * 2), np.concatenate([self.bits] * 2)
            self.bodies.append(body)
            self.covers[number], self.bits[number] = self.sample.covered(body), self.sample.bits(body)
        return number

    def listing(self, rules: Array | list[int], owner: Array | None = None) -> Listing:
        rules = np.asarray(rules, dtype=np.intp)
        if owner is None:
            owner = self._first_fit(rules, np.arange(self.sample.size))
        answers, losses, sizes = self.sample.answers(owner, len(rules) + 1)
        too_small = int(((sizes[:-1] > 0) & (sizes[:-1] < self.least_rows * SLACK)).sum())
        fine = too_small * 2 * self.sample.table.total  # More than any rule can save.
        return Listing(rules, owner, answers, round(losses.sum() + self.price * self.bits[rules].sum() + fine, 9))

    def _first_fit(self, rules: Array, rows: Array) -> Array:
        fits = np.ones((len(rules) + 1, len(rows)), dtype=bool)
        fits[:-1] = self.covers.take(rules[:, None] * self.sample.size + rows)
        return np.asarray(fits.argmax(axis=0))

    def without(self, listing: Listing, place: int) -> Listing:
        rules, owner = listing.rules, listing.owner - (listing.owner > place)
        orphans = (listing.owner == place).nonzero()[0]
        owner[orphans] = place + self._first_fit(rules[place + 1 :], orphans)
        return self.listing(np.delete(rules, place), owner)

    def having(self, listing: Listing, place: int, body: Body) -> Listing:
        rule, later = self.stored(body), listing.owner >= place
        owner = listing.owner + later
        owner[(later & self.covers[rule]).nonzero()[0]] = place
        return self.listing(np.concatenate([listing.rules[:place], [rule], listing.rules[place:]]), owner)

    def offers(self, listing: Listing, first: int, last: int) -> tuple[Array, Array]:
        """For a range of the pool's rules: what each would take off the cost, and at which place in the list."""
        pool, places = self.pool, len(listing.rules) + 1
        pairs = slice(pool.starts[first], pool.starts[last])
        rows = pool.rows[pairs]
        owner = listing.owner.take(rows)
        saved = self.sample.losses(listing.answers.take(owner), rows) - pool.losses[pairs]
        by_owner = np.bincount((pool.rule[pairs] - first) * places + owner, saved, (last - first) * places)
        from_the_end = (
            by_owner.reshape(-1, places)[:, ::-1].cumsum(axis=1).round(9)
        )  # A rule takes rows from all after it.
        return from_the_end.max(axis=1) - self.price * pool.bits[first:last], places - 1 - from_the_end.argmax(axis=1)

    def grown(self, listing: Listing, most_rules: int) -> Listing:
        """Put in the pool's best rule while that pays. An offer is worked out again only when it comes to the top."""
        count = len(self.pool.bodies)
        worth = [self.offers(listing, first, min(count, first + 200))[0] for first in range(0, count, 200)]
        # An offer leaves out that the other rules' answers may change, so try some that seem not quite to pay.
        queue = [(-offer, rule) for rule, offer in enumerate(np.concatenate([[], *worth]).tolist())]
        heapq.heapify(queue)
        patience = 3
        while queue and patience and len(listing.rules) < most_rules:
            _, rule = heapq.heappop(queue)
            (offer,), (place,) = self.offers(listing, rule, rule + 1)
            if queue and -offer > queue[0][0] + 1e-9 and queue[0][0] < 0:
                heapq.heappush(queue, (-offer, rule))
            elif (longer := self.having(listing, place, self.pool.bodies[rule])).cost < listing.cost:
                listing = longer
            else:
                patience -= 1
        return listing

    def trimmed(self, listing: Listing) -> Listing:
        """Take out each rule, or one of its conditions, where that pays."""
        for place in reversed(range(len(listing.rules))):
            rest = self.without(listing, place)
            shorter = self._shorter(listing, place)
            listing = min(listing, rest, *([self.having(rest, place, shorter)] if shorter else []), key=cost)
        return listing

    def _shorter(self, listing: Listing, place: int) -> Body | None:
        """The rule without the condition that is least worth its price, if any is not worth it."""
        sample, body = self.sample, self.bodies[listing.rules[place]]
        if len(body) == 1:
            return None
        fails = sample.failing(body)
        rows = ((fails.sum(axis=0, dtype=np.uint8) == 1) & (listing.owner > place)).nonzero()[0]
        harm = sample.losses(listing.answers[place], rows) - sample.losses(listing.answers[listing.owner[rows]], rows)
        change = (fails.take(rows, axis=1) @ harm - self.price * np.array(list(map(sample.bits_of, body)))).round(9)
        worst = int(change.argmin())
        return body[:worst] + body[worst + 1 :] if change[worst] < 0 else None

    def improved(self, listing: Listing, most_rules: int, swapping: bool = False) -> Listing:
        """Take every change that lowers the cost, until a round of them hardly does."""
        listing = self.listing(listing.rules, listing.owner)
        while True:
            before, listing = listing.cost, self.grown(self.trimmed(listing), most_rules)
            for place in range(len(listing.rules) if swapping and listing.cost >= before else 0):
                if place < len(listing.rules):
                    listing = min(listing, self.grown(self.without(listing, place), most_rules), key=cost)
            if listing.cost >= before * (1 - 1e-3):
                return listing

    def covering(self, most_rules: int, left_to_else: int | None = None) -> Listing:
        """A list to start from: again and again, the rule that is most precise on the rows not yet covered."""
        pool, free = self.pool, np.ones(self.sample.size, dtype=bool)
        rules: list[int] = []
        loss, size = (np.bincount(pool.rule, amounts, len(pool.bodies)) for amounts in (pool.losses, pool.weights))
        handicap = np.where(pool.answers == left_to_else, np.inf, 1 + self.price * pool.bits)
        while len(rules) < most_rules:
            estimate = np.where(size > self.least_rows * SLACK, (loss + handicap) / (size + 2), np.inf).round(9)
            if estimate.min(initial=np.inf) > 0.5:
                break
            rules.append(self.stored(pool.bodies[int(estimate.argmin())]))
            taken = (free & self.covers[rules[-1]]).nonzero()[0]
            free[taken] = False
            pairs = pool.by_row.take(ranges(pool.row_starts[taken], pool.row_lengths[taken]))
            for totals, amounts in ((loss, pool.losses), (size, pool.weights)):
                totals -= np.bincount(pool.rule.take(pairs), amounts.take(pairs), len(totals))
        return self.listing(rules)

    def shortened(self, listing: Listing, most_rules: int) -> Listing:
        """Without the rules that are missed least."""
        while (excess := len(listing.rules) - most_rules) > 0:
            costs = np.array([self.without(listing, place).cost for place in range(len(listing.rules))])
            listing = self.listing(np.delete(listing.rules, costs.argsort(kind="stable")[: 1 + excess // 4]))
        return listing


def cost(listing: Listing) -> float:
    return listing.cost
