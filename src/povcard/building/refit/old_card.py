"""The card that the new one is compared with, and whether this survey made it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from povcard.building.refit.edits import unfitted
from povcard.card.card import REFIT, Card
from povcard.card.group_keys import with_group_keys
from povcard.card.monitoring import ErrorComponents
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.evaluation.validation import was_built_on
from povcard.methods.table import METHODS
from povcard.survey.survey import Survey

Source = Literal["card", "previous", "edited card", "remaining questions"]


@dataclass(frozen=True, eq=False)
class OldCard:
    """The card before the refit, as far as it can be known."""

    original: Card  # as it was given
    standing: Card  # what of it can score the survey: the same, unless it is edited or unreadable
    source: Source
    made_here: bool  # whether its points were fitted on this survey
    chosen_here: bool  # whether its questions, or those of the card given, were chosen here
    messages: tuple[Note, ...] = ()

    @property
    def is_whole(self) -> bool:
        """Whether it is a finished card, whose cut-off and bands belong to its points."""
        return self.source in ("card", "previous")


def find_old_card(given: Card, previous: Card | None, remaining: Card, survey: Survey) -> OldCard:
    """Take the previous card, or else the one given, if the survey has the columns that it reads.

    `remaining` is the card given, unfitted and without the questions to drop.
    """
    original, notes = previous or given, tuple[Note, ...]()
    standing, made_here = original, _has_same_records(original, survey)
    source: Source = "previous" if previous else "card"
    try:
        survey.scorer(unfitted(original))
    except InputError as error:
        standing, source = remaining, "remaining questions"
        notes = (Note("building.refit_old_unreadable", cause=error.message),)
    else:
        if original.needs_refit:
            cutoffs = [each.cutoff for each in original.group_cards]
            standing, source = with_group_keys(unfitted(original), cutoff=cutoffs), "edited card"
        if original.method in (*METHODS, REFIT):
            made_here = made_here or was_built_on(standing, survey)
    origins = ((original, made_here), (given, _has_same_records(given, survey)))
    chosen_here = any(card.method in METHODS and is_own for card, is_own in origins)
    return OldCard(original, standing, source, made_here, chosen_here, notes)


def _has_same_records(card: Card, survey: Survey) -> bool:
    """Tell a card's own survey by what the card records of it, which no edit of points changes."""
    if card.method not in (*METHODS, REFIT) or card.survey.year != survey.study.survey.year:
        return False
    if card.monitoring is None:
        origin = card.survey.model_copy(update={"fingerprint": None})
        return card.needs_refit and origin == survey.origin
    return any(_has_same_rate(errors, survey) for errors in card.monitoring.errors[:1])


def _has_same_rate(errors: ErrorComponents, survey: Survey) -> bool:
    if errors.line not in survey.lines:
        return False
    weight = survey.design_for(errors.unit).weight
    return errors.rate == round(
        float(np.average(survey.lines[errors.line].poor, weights=weight)), 4
    )
