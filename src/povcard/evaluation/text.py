"""A card's result in plain words, for the top of its report and for the terminal."""

import math

from povcard.core.errors import counted
from povcard.evaluation.evidence import Headline
from povcard.methods.steps.cutoffs import CutoffChoice


def opening(headline: Headline, short: bool) -> list[str]:
    accuracy, unit = headline.accuracy, headline.unit
    coverage = accuracy.coverage
    reach = f"Of 100 poor {unit}, this card reaches {_of_100(coverage.value)}."
    if not math.isnan(coverage.se):
        reach += f" We are 95% sure that it is {_of_100(coverage.low)} to {_of_100(coverage.high)}."
    asks = counted(headline.questions, "question")
    if short:
        asks = f"{headline.mean_asked:.1f} questions on average, and at most {headline.questions}"
    return [
        reach,
        f"It asks {asks}, and makes {_of_100(accuracy.share_eligible.value)} in 100 {unit} "
        f"eligible, where {_of_100(accuracy.poverty_rate.value)} in 100 are poor. Of 100 {unit} "
        f"who are not poor, it lets in {_of_100(1 - accuracy.exclusion.value)}. A lottery for as "
        f"many places would reach {_of_100(accuracy.share_eligible.value)} of 100 poor {unit}.",
        *_unscored(headline),
        _basis(headline),
    ]


def cutoff_sentence(choice: CutoffChoice | None, unit: str) -> str:
    if choice is None:
        return "The cut-off is the one that the card came with."
    aim = "" if choice.target is None else f" ({choice.target:.1%})"
    sentence = (
        f"The cut-off, {_scores(choice.cutoffs)}, is where {choice.rule}{aim}. "
        f"It makes {choice.share:.1%} of the survey's {unit} eligible."
    )
    sides = [f"{_scores(each.cutoffs)} gives {each.share:.1%}" for each in choice.neighbours]
    return f"{sentence} On either side of that aim, {' and '.join(sides)}." if sides else sentence


def _unscored(headline: Headline) -> list[str]:
    share = headline.accuracy.unscored.value
    sentence = (
        f"It cannot score {share:.1%} of {headline.unit}, for a blank or an answer that it does "
        "not list. They count as not reached."
    )
    return [sentence] if share >= 0.005 else []


def _basis(headline: Headline) -> str:
    judged = counted(headline.households_judged, "household")
    return {
        "folds": f"These figures are from households that the card had not seen: it was built "
        f"{headline.folds} times, each time without some of the survey's clusters, and tested on "
        "those. The card delivered is built on all of them.",
        "split": f"These figures are from a card built on 70% of the survey and tested on the "
        f"other {judged}. The card delivered is built on all of it.",
        "same survey": "These figures are not validated: they are from the very households that "
        "built the card, so they flatter it.",
        "given survey": f"These figures are from this survey's {judged}. If any of them helped to "
        "build the card, they flatter it.",
    }[headline.basis]


def _of_100(share: float) -> str:
    return "an unknown number" if math.isnan(share) else f"{100 * share:.0f}"


def _scores(cutoffs: tuple[int, ...]) -> str:
    return " / ".join(map(str, cutoffs))
