"""Where a finished card reads a column otherwise than the study that it is held against."""

from collections.abc import Iterator

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.core.errors import InputError, counted
from povcard.io.cells import key, numbers_of, tidy
from povcard.survey.answers import side_of
from povcard.survey.indicator import Indicator
from povcard.survey.survey import Survey


def disagreements(card: Card, survey: Survey) -> Iterator[str]:
    """Notes of missing codes that the card does not list. A swapped yes and no is refused."""
    for question in card.questions:
        indicator = survey.indicators.get(question.column)
        if indicator is None or indicator.judgement.is_derived:
            continue
        if question.kind == "number":
            yield from _codes_as_numbers(question, survey)
        elif question.kind == indicator.judgement.kind == "yes_no":
            _refuse_swap(question, indicator, survey)


def _codes_as_numbers(question: Question, survey: Survey) -> Iterator[str]:
    for code in survey.undeclared_codes(question):
        values = numbers_of(survey.table.column(question.column).gather(survey.rows))
        if count := int((values == code).sum()):
            yield (
                f"{question.column} is {tidy(code)} in {counted(count, 'household')}. The study "
                "calls that missing, so they are unscored here. For other files, add it to "
                '"missing_codes" in the card\'s question.'
            )


def _refuse_swap(question: Question, indicator: Indicator, survey: Survey) -> None:
    """Where the file has labels, the scorer holds them against the card's."""
    yes = indicator.options[1]
    if indicator.judgement.yes is None or yes.label:
        return
    for answer in question.answers:
        for value in answer.values:
            said = side_of(value.model_copy(update={"label": answer.label or value.label}))
            if key(value.code) == key(yes.code) and said == 0:
                raise InputError(
                    f"{survey.study.name}: {question.column} = {yes.code} means yes in the study, "
                    "but no on the card. Recode the column as the card has it."
                )
