"""Find where a finished card reads a column differently from the study that evaluates it."""

from collections.abc import Iterator

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import key, numbers_of, stored_value
from povcard.survey.answers import yes_no_index
from povcard.survey.indicator import Indicator
from povcard.survey.survey import Survey


def disagreements(card: Card, survey: Survey) -> Iterator[Note]:
    """Yield a note for each missing code that the card lacks, and refuse a swapped yes and no."""
    for column, codes in survey.undeclared_codes(card).items():
        yield from _undeclared_code_notes(column, codes, survey)
    for question in card.questions:
        indicator = survey.indicators.get(question.column)
        if indicator is None or indicator.spec.is_derived:
            continue
        if question.kind == indicator.spec.kind == "yes_no":
            _refuse_swap(question, indicator, survey)


def _undeclared_code_notes(column: str, codes: list[float], survey: Survey) -> Iterator[Note]:
    values = numbers_of(survey.table.column(column).gather(survey.rows))
    for code in codes:
        if count := int((values == code).sum()):
            yield Note(
                "survey.code_not_on_card", column=column, code=stored_value(code), count=count
            )


def _refuse_swap(question: Question, indicator: Indicator, survey: Survey) -> None:
    """Check unlabelled codes only, since the scorer compares a file's labels with the card's."""
    yes = indicator.options[1]
    if indicator.spec.yes is None or yes.label:
        return
    for answer in question.answers:
        for value in answer.values:
            side = yes_no_index(value.model_copy(update={"label": answer.label or value.label}))
            if key(value.code) == key(yes.code) and side == 0:
                error = InputError(
                    "survey.yes_and_no_swapped", column=question.column, code=yes.code
                )
                raise error.within(survey.study.name)
