"""The choice of questions: forward selection, then swaps."""

import numpy as np

from povcard.methods.joint.cutting import Choice, Offers, OrderedBlocks
from povcard.stats.arrays import Floats

NO_GAIN = 1e-9


class Search:
    """Free questions, and those always asked, are in every card that it tries."""

    def __init__(self, steps: OrderedBlocks, limit: int) -> None:
        candidates = [block.candidate for block in steps.blocks]
        self.steps, self.limit = steps, limit
        self.costs = np.array([each.cost for each in candidates])
        self.locked = np.array([each.always or each.cost == 0 for each in candidates])

    def forward(self) -> Choice:
        card: Choice = {}
        for at in np.flatnonzero(self.locked).tolist():
            card = {**card, at: self.steps.offers(card).cuts(at)}
        while np.count_nonzero(self.costs[list(card)]) < self.limit:
            offers = self.steps.offers(card)
            worth = self.worth(offers)
            if worth.max() <= NO_GAIN:
                break
            best = _first_best(worth)
            card = {**card, best: offers.cuts(best)}
        return card

    def swapped(self, card: Choice) -> Choice:
        """Take out each question in turn, and put in the best one, with its best cuts."""
        for at in list(card):
            rest = without(card, at)
            offers = self.steps.offers(rest)
            worth = self.worth(offers)
            best = at if self.locked[at] or worth.max() <= NO_GAIN else _first_best(worth)
            card = {**rest, best: offers.cuts(best)}
        return card

    def worth(self, offers: Offers) -> Floats:
        """The gain for each unit of cost, of the questions that compete for a place."""
        return np.where(self.locked, 0, offers.gains / np.maximum(self.costs, NO_GAIN))


def without(card: Choice, dropped: int) -> Choice:
    return {at: cuts for at, cuts in card.items() if at != dropped}


def _first_best(worth: Floats) -> int:
    """Of two indicators that say the same, the study's first."""
    return int(np.argmax(worth >= worth.max() * (1 - 1e-5)))
