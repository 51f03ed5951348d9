"""Choose the questions by forward selection, and then by swaps."""

import numpy as np

from povcard.methods.joint.cutting import Additions, CardCuts, StepRegression
from povcard.stats.arrays import Floats

NO_GAIN = 1e-9


class QuestionSearch:
    """A search for the best card, which always includes the free and the required questions."""

    def __init__(self, regression: StepRegression, limit: int) -> None:
        candidates = [block.candidate for block in regression.blocks]
        self.regression, self.limit = regression, limit
        self.costs = np.array([each.cost for each in candidates])
        self.required = np.array([each.always or each.cost == 0 for each in candidates])

    def forward(self) -> CardCuts:
        """Add the best question for its cost until the card is full or nothing is gained."""
        card: CardCuts = {}
        for at in np.flatnonzero(self.required).tolist():
            card = {**card, at: self.regression.additions(card).cuts(at)}
        while np.count_nonzero(self.costs[list(card)]) < self.limit:
            additions = self.regression.additions(card)
            gains = self.gain_per_cost(additions)
            if gains.max() <= NO_GAIN:
                break
            best = _first_best(gains)
            card = {**card, best: additions.cuts(best)}
        return card

    def swap_pass(self, card: CardCuts) -> CardCuts:
        """Take out each question in turn, and put in the best one, which may be the same."""
        for at in list(card):
            rest = without(card, at)
            additions = self.regression.additions(rest)
            gains = self.gain_per_cost(additions)
            best = at if self.required[at] or gains.max() <= NO_GAIN else _first_best(gains)
            card = {**rest, best: additions.cuts(best)}
        return card

    def gain_per_cost(self, additions: Additions) -> Floats:
        """Return each block's gain for each unit of cost, or 0 if it need not compete."""
        return np.where(self.required, 0, additions.gains / np.maximum(self.costs, NO_GAIN))


def without(card: CardCuts, dropped: int) -> CardCuts:
    return {at: cuts for at, cuts in card.items() if at != dropped}


def _first_best(gains: Floats) -> int:
    """Return the best block. Of two that carry the same information, the first wins."""
    return int(np.argmax(gains >= gains.max() * (1 - 1e-5)))
