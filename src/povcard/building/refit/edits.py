"""Find and drop a card's questions, and clear what was fitted to its points."""

from collections.abc import Sequence

from povcard.card.card import Card
from povcard.card.group_keys import with_group_keys
from povcard.card.groups import GroupCard
from povcard.card.model import wordings
from povcard.card.question import Question
from povcard.card.values import MemberColumns
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.messages import Note
from povcard.io.cells import key

MAX_NAMES_SHOWN = 30


def unfitted(card: Card) -> Card:
    """Return the card's questions and points, without look-ups, cut-offs, bands or stop rules."""
    records = {"checksum": None, "average_questions": None, "monitoring": None, "correlations": ()}
    limits = {"lookup": (), "cutoff": None, "bands": ()}
    group_cards = (each.without_stops().model_copy(update=limits) for each in card.group_cards)
    return card.model_copy(update=records).with_group_cards(tuple(group_cards))


def matching_group(old: Card, group_card: GroupCard) -> GroupCard | None:
    """Return the part of the old card that scored a group's households, if one part did."""
    values = {key(each.code) for each in group_card.values}
    same = (e for e in old.groups if values and values <= {key(one.code) for one in e.values})
    return next(same, None) if old.by else old.group_cards[0]


def is_named(question: Question, name: str) -> bool:
    """Tell whether a name is the question's column or its wording, in any case or language."""
    return key(name) in map(key, [question.column, *wordings(question.label)])


def unknown_question(card: Card, name: str) -> InputError:
    """Return the error for a name that no question of the card has."""
    if card.group_question and is_named(card.group_question, name):
        return InputError("building.refit_grouping", name=name)
    columns = list(dict.fromkeys(each.column for each in card.questions))
    return InputError(
        "building.refit_unknown_question",
        name=examples([name]),
        hint=did_you_mean(name, columns),
        columns=examples(columns, MAX_NAMES_SHOWN),
    )


def drop_questions(card: Card, names: Sequence[str]) -> Card:
    """Drop the named questions from every group of an unfitted card."""
    if not names:
        return card
    dropped = {column for name in names for column in _columns_to_drop(card, name)}
    kept = [tuple(q for q in e.questions if q.column not in dropped) for e in card.group_cards]
    if not all(kept):
        raise InputError("building.refit_nothing_left")
    return with_group_keys(card, questions=kept)


def _columns_to_drop(card: Card, name: str) -> list[str]:
    """Return the question of this name with the terms made from it, or else all that read it."""
    named = [each.column for each in card.questions if is_named(each, name)]
    labelled = [
        c for c, text in card.source_labels.items() if key(name) in map(key, wordings(text))
    ]
    sources = set(map(key, [name, *named, *labelled]))
    readers = [each for each in card.questions if sources & set(map(key, each.source_columns))]
    columns = named + [each.column for each in readers if each.is_term or not named]
    if not columns:
        raise unknown_question(card, name)
    return columns


def still_asked_notes(old: Card, new: Card) -> list[Note]:
    """Note each question that has gone, but whose column another question is computed from."""
    gone = {each.column for each in old.questions} - {each.column for each in new.questions}
    pairs = [(name, e.column) for e in new.inputs for name in e.source_columns if name in gone]
    return [
        Note("building.refit_still_asked", column=column, reader=reader)
        for column, reader in dict.fromkeys(pairs)
    ]


def without_unused_sources(card: Card, size_is_counted: bool) -> Card:
    """Forget the columns that only dropped questions read, so that no file has to hold them.

    `size_is_counted` says whether the household's size comes from a file of members.
    """
    read = {name for each in card.inputs for name in (each.column, *each.source_columns)}
    labels = {name: text for name, text in card.source_labels.items() if name in read}
    members: MemberColumns | None = None
    if card.member_columns:
        summaries = card.member_columns.summaries.items()
        used = {name: each for name, each in summaries if name in read | {card.survey.size}}
        if used or size_is_counted or any(each.members for each in card.inputs):
            members = card.member_columns.model_copy(update={"summaries": used})
    return card.model_copy(update={"source_labels": labels, "member_columns": members})
