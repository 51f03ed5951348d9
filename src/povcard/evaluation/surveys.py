"""Load and check the survey on which a card is built or evaluated."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.methods.table import check_method
from povcard.scoring.binding import expected_headers
from povcard.scoring.code_check import check_codes
from povcard.survey.card_settings import CardSettings
from povcard.survey.disagreements import disagreements
from povcard.survey.loading import load_survey
from povcard.survey.study import Study, as_study
from povcard.survey.survey import Survey


def study_from_arguments(arguments: Mapping[str, Any]) -> Study:
    """Return a public function's `study`, with its keywords in place of the keys of `[card]`."""
    keys = {key: arguments[key] for key in CardSettings.model_fields}
    study = as_study(arguments["study"]).with_card(**keys)
    check_method(study)
    return study


def survey_with_poverty(
    study: Study, *cards: Card, reading: ReadingOptions = DEFAULT_READING
) -> Survey:
    """Load a survey that says who is poor, and note where it and the cards read it differently."""
    if not study.all_lines:
        raise InputError("evaluation.no_poverty").within(study.name)
    survey = load_survey(study, [name for card in cards for name in expected_headers(card)])
    notes = dict.fromkeys(note for card in cards for note in disagreements(card, survey))
    return replace(survey, notes=(*survey.notes, *notes), reading=reading)


def check_survey_codes(card: Card, survey: Survey) -> None:
    """Refuse a survey whose codes seem to mean other answers than the card's."""
    if card.correlations and not survey.reading.accept_codes:
        table = survey.table
        check_codes(card, *survey.scorer(card), table.value_labels, table.name)


def line_notes(card: Card, survey: Survey) -> list[Note]:
    """Return a note if the card was made for another poverty line than the survey's first."""
    first = next(iter(survey.lines))
    if not card.lines or card.lines[0] == first:
        return []
    return [Note("evaluation.other_line", card_line=card.lines[0], survey_line=first)]
