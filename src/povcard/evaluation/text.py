"""A card's result in plain words, for the top of its report and for the terminal."""

import math

from povcard.card.card import Card
from povcard.card.labels import number_label, score_label
from povcard.card.monitoring import Unit
from povcard.card.scale import Predicts
from povcard.core.formatting import format_number
from povcard.core.messages import tr
from povcard.evaluation.accuracy import BandPoverty
from povcard.evaluation.evidence import Headline
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.rendering.terminal import TextTable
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
    """Say whom the card reaches, whom else it lets in, and whom it cannot score."""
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
    return [" ".join(reach), targeting, *warnings]


def cutoff_paragraph(choice: CutoffChoice | None, card: Card, unit: Unit) -> str:
    """Say how the cut-off was chosen, and what share it and its neighbours make eligible."""
    if choice is None:
        return tr("The cut-off is the one that the card came with.")
    scores = cutoffs_label(card, choice.cutoffs)
    chosen = tr(
        "The cut-off, {scores}, is where {rule} {target}. It makes {share:.1%} of the survey's "
        "{unit} eligible.",
        scores=tr("a predicted welfare of {cutoff}", cutoff=scores) if card.predicts else scores,
        rule=choice.rule,
        target=None if choice.target is None else tr("({share:.1%})", share=choice.target),
        share=choice.share,
        unit=unit_name(unit),
    )
    shares = {format_number(each.share, ".1%") for each in choice.neighbours}
    # On a fine scale the next household makes no difference that these digits could show.
    if not choice.neighbours or (len(shares) == 1 and not card.scale.whole):
        return chosen
    sides = [
        tr("{scores} gives {share:.1%}", scores=cutoffs_label(card, each.cutoffs), share=each.share)
        for each in choice.neighbours
    ]
    return " ".join([chosen, tr("On either side of that aim, {sides:and}.", sides=sides)])


def basis_paragraph(headline: Headline) -> str:
    """Say which households the figures are from, and whether the card had seen them."""
    if headline.basis == "same survey" and headline.method is None:
        return tr(
            "These figures are not validated: the card's likelihoods are from these very "
            "households. If they also gave it its points, they flatter it."
        )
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


def limit_label(limit: float, predicts: Predicts | None) -> str:
    """Write a cut-off, or the end of a range, which is money on a card that predicts welfare."""
    return number_label(limit) if predicts else score_label(limit)


def cutoffs_label(card: Card, cutoffs: tuple[float, ...]) -> str:
    """Write the cut-off of each group, in their order."""
    return " / ".join(limit_label(each, card.predicts) for each in cutoffs)


def bands_table(bands: list[BandPoverty], unit: Unit) -> TextTable:
    """Give each band's share of everyone, its poverty rate and its share eligible."""
    header = [tr("Band"), tr("Of all {unit}", unit=unit_name(unit)), tr("Poor"), tr("Eligible")]
    figures = [
        (e.share, e.poverty_rate.value if e.poverty_rate else None, e.eligible) for e in bands
    ]
    rows = [[each.band, *map(_percent, row)] for each, row in zip(bands, figures, strict=True)]
    return TextTable(header, rows)


def _percent(share: float | None) -> str:
    return "" if share is None or math.isnan(share) else format_number(share, ".1%")
