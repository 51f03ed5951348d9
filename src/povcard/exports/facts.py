"""The plain facts that are asked in the field, from which derived questions are computed."""

from povcard.card.card import Card
from povcard.card.formula import is_word, parse
from povcard.card.question import Answer, Option, Question
from povcard.io.cells import key

OTHER = "none_of_these"  # the code of any value that a formula does not name


def source_question(card: Card, column: str) -> Question:
    """Return a question, worth no points, that asks for a column that expressions read."""
    users = [each for each in card.inputs if column in each.source_columns]
    codes = (code for each in users for code in each.source_missing_codes.get(column, ()))
    keys = {
        "column": column,
        "label": card.source_labels.get(column),
        "missing_codes": tuple(dict.fromkeys(codes)),
        "cost": max(each.cost for each in users),
    }
    if options := _known_values(users, column):
        answers = tuple(Answer(values=(each,), points=0) for each in options)
        return Question.model_validate(keys | {"answers": answers})
    ranges = (each.source_ranges[column] for each in users if column in each.source_ranges)
    return Question.model_validate(keys | {"coefficient": 0, "allowed": next(ranges, None)})


def _known_values(users: list[Question], column: str) -> list[Option]:
    """Return the values that the card lists, or else the words that its expressions name."""
    listed = {key(option.code): option for e in users for option in e.sources.get(column, ())}
    if listed:
        return list(listed.values())
    tested = {key(text): text for e in users for text in parse(e.expression or "").tested(column)}
    if not any(map(is_word, tested.values())):
        return []
    return [*(Option(code=text) for text in tested.values()), Option(code=OTHER, label="Other")]
