"""A card's result in plain words, for the top of its report and for the terminal."""

import math

from povcard.card.monitoring import Unit
from povcard.core.formatting import format_number
from povcard.core.messages import tr
from povcard.evaluation.evidence import Headline
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.survey.survey import Survey

MIN_UNSCORED_SHARE = 0.005  # A smaller share is left to the report's tables.


def unit_name(unit: Unit) -> str:
    """Return the plural noun for what the figures count."""
    return tr("people") if unit == "people" else tr("households")


def poverty_sentence(survey: Survey) -> str:
    """Give the survey's size and its poverty rates."""
    n, households = len(survey), survey.poverty_rate("households")
    if not survey.study.survey.size:
        return tr(
            "In the survey's {n:households}, {households:.1%} of households are poor.",
            n=n,
            households=households,
        )
    return tr(
        "In the survey's {n:households}, {people:.1%} of people and {households:.1%} of households "
        "are poor.",
        n=n,
        people=survey.poverty_rate("people"),
        households=households,
    )


def opening_paragraphs(headline: Headline, has_stops: bool) -> list[str]:
    """Say whom the card reaches, whom else it lets in, and what those figures rest on."""
    accuracy, unit = headline.accuracy, unit_name(headline.unit)
    coverage = accuracy.coverage
    reach = [
        tr("Of 100 poor {unit}, this card reaches {n}.", unit=unit, n=_per_100(coverage.value))
    ]
    if not math.isnan(coverage.se):
        low, high = _per_100(coverage.low), _per_100(coverage.high)
        reach.append(tr("We are 95% sure that it is {low} to {high}.", low=low, high=high))
    mean, most = headline.mean_asked, headline.questions
    targeting = tr(
        "It asks {questions}, and makes {eligible} in 100 {unit} eligible, where {poor} in 100 are "
        "poor. Of 100 {unit} who are not poor, it lets in {included}. A lottery for as many places "
        "would reach {eligible} of 100 poor {unit}.",
        questions=tr("{mean:.1f} questions on average, and at most {most}", mean=mean, most=most)
        if has_stops
        else tr("{n:questions}", n=most),
        eligible=_per_100(accuracy.share_eligible.value),
        poor=_per_100(accuracy.poverty_rate.value),
        included=_per_100(1 - accuracy.exclusion.value),
        unit=unit,
    )
    unscored = tr(
        "It cannot score {share:.1%} of {unit}, for a blank or an answer that it does not list. "
        "They count as not reached.",
        share=accuracy.unscored.value,
        unit=unit,
    )
    warnings = [unscored] if accuracy.unscored.value >= MIN_UNSCORED_SHARE else []
    return [" ".join(reach), targeting, *warnings, _basis_paragraph(headline)]


def cutoff_paragraph(choice: CutoffChoice | None, unit: Unit) -> str:
    """Say how the cut-off was chosen, and what share it and its neighbours make eligible."""
    if choice is None:
        return tr("The cut-off is the one that the card came with.")
    chosen = tr(
        "The cut-off, {scores}, is where {rule} {target}. It makes {share:.1%} of the survey's "
        "{unit} eligible.",
        scores=_scores(choice.cutoffs),
        rule=choice.rule,
        target=None if choice.target is None else tr("({share:.1%})", share=choice.target),
        share=choice.share,
        unit=unit_name(unit),
    )
    if not choice.neighbours:
        return chosen
    sides = [
        tr("{scores} gives {share:.1%}", scores=_scores(each.cutoffs), share=each.share)
        for each in choice.neighbours
    ]
    return " ".join([chosen, tr("On either side of that aim, {sides:and}.", sides=sides)])


def _basis_paragraph(headline: Headline) -> str:
    return {
        "folds": tr(
            "These figures are from households that the card had not seen: it was built {folds} "
            "times, each time without some of the survey's clusters, and tested on those. The card "
            "delivered is built on all of them.",
            folds=headline.folds,
        ),
        "split": tr(
            "These figures are from a card built on 70% of the survey and tested on the other "
            "{n:households}. The card delivered is built on all of it.",
            n=headline.households_judged,
        ),
        "same survey": tr(
            "These figures are not validated: they are from the very households that built the "
            "card, so they flatter it."
        ),
        "given survey": tr(
            "These figures are from this survey's {n:households}. If any of them helped to build "
            "the card, they flatter it.",
            n=headline.households_judged,
        ),
    }[headline.basis]


def _per_100(share: float) -> str:
    return tr("an unknown number") if math.isnan(share) else format_number(100 * share, ".0f")


def _scores(cutoffs: tuple[int, ...]) -> str:
    return " / ".join(map(str, cutoffs))
