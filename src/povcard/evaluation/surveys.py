"""Load and check the survey on which a card is built or evaluated."""

from dataclasses import replace

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.io.options import DEFAULT_READING, ReadingOptions
from povcard.scoring.binding import expected_headers
from povcard.scoring.code_check import check_codes
from povcard.survey.disagreements import disagreements
from povcard.survey.loading import load_survey
from povcard.survey.study import Study
from povcard.survey.survey import Survey


def survey_with_poverty(
    study: Study, *cards: Card, reading: ReadingOptions = DEFAULT_READING
) -> Survey:
    if not study.all_lines:
        raise InputError(
            f"{study.name}: say who is poor: `welfare` in [survey] with a line in [lines], or a "
            "ready 0/1 column as `poor` in [survey]."
        )
    survey = load_survey(study, [name for card in cards for name in expected_headers(card)])
    notes = dict.fromkeys(note for card in cards for note in disagreements(card, survey))
    return replace(survey, notes=(*survey.notes, *notes), reading=reading)


def check_survey_codes(card: Card, survey: Survey) -> None:
    """Refuse a survey whose codes seem to mean other answers than the card's."""
    if card.correlations and not survey.reading.accept_codes:
        table = survey.table
        check_codes(card, *survey.scorer(card), table.value_labels, table.name)


def line_notes(card: Card, survey: Survey) -> list[str]:
    first = next(iter(survey.lines))
    if not card.lines or card.lines[0] == first:
        return []
    return [
        f"The card was made for the line {card.lines[0]!r}, and is held here against {first!r}."
    ]


def refuse_unscored(problems: list[str], survey: Survey) -> None:
    if len(problems) == len(survey):
        raise InputError(
            f"{survey.table.name}: the card can score none of its {len(survey):,} households "
            f"({problems[0]}). Run povcard score to see each reason."
        )
