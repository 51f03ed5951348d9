"""The household's size, which a form or workbook asks once, on the card or beside it."""

import re
from collections.abc import Sequence

from povcard.card.card import Card
from povcard.card.model import wordings
from povcard.card.question import Answer, Question
from povcard.card.values import Range
from povcard.core.words import normalise
from povcard.exports.interview import form_fields
from povcard.exports.options import ExportOptions

_MAX_PEOPLE = 100  # For a card that sets no limit of its own.

# A name or label asks the size if it speaks of people, and has no word that narrows them down.
_SIZE = re.compile(
    r"(hh|fam|household)?(size|members?)|people|persons|residents|taille|personnes|membres"
    r"|tamano|personas|miembros|integrantes|tamanho|pessoas|membros|moradores"
)
_PLAIN_WORDS = re.compile(
    r"n|nb|num|number|total|of|in|the|this|your|how|many|what|is|are|there|does|do|has|have|lives?"
    r"|who|here|qui|ici|que|aqui"
    r"|living|usually|hh|household|family|nombre|combien|de|du|le|ce|votre|dans|vivent|compte|t|il"
    r"|menage|numero|cuant[ao]s|del|el|en|este|su|viven|tiene|hogar|quant[ao]s|no|neste|o|moram"
    r"|vivem|tem|domicilio|agregado|familiar|familia"
)


def size_on_card(card: Card, named: str | None) -> str | None:
    """Return the column of the card's own question or plain fact on the size, if it has one."""
    return size_among([each for e in form_fields(card).values() for each in e.questions], named)


def size_among(questions: Sequence[Question], named: str | None) -> str | None:
    """Return the column of the question on the size, if one of these is.

    Where the size column is named, a list of bands such as "3 or 4" cannot stand in for it.
    """
    same = [each for each in questions if named and each.column.lower() == named.lower()]
    alike = [
        each
        for each in questions
        if any(map(_asks_size, wordings(each.label) or [each.column]))
        and (each.kind == "number" or not named)
    ]
    usual = [each for each in questions if not named and _is_usual_name(each.column)]
    return next((each.column for each in (*same, *alike, *usual)), None)


def size_question(card: Card, column: str, options: ExportOptions) -> Question:
    """Return a question on the size, for a card that has none."""
    return Question(
        column=column,
        label={say.tag: say("size") for say in options.languages},
        answers=(Answer.model_validate({"from": 1, "points": 0}),),
        allowed=Range(least=1, most=card.survey.most_size or _MAX_PEOPLE, whole=True),
    )


def _is_usual_name(column: str) -> bool:
    return column.lower() in ("hhsize", "hh_size", "household_size")


def _asks_size(text: str) -> bool:
    words = [w for w in normalise(text).split() if not _PLAIN_WORDS.fullmatch(w)]
    return bool(words) and all(map(_SIZE.fullmatch, words))
