"""What the calculator and the workbook add to a card's rules: terms, and translated bands."""

from collections.abc import Mapping, Sequence

from povcard.card.card import Card
from povcard.card.group_keys import with_group_keys
from povcard.card.model import in_language, wordings
from povcard.card.question import Question
from povcard.exports.phrases import Phrases
from povcard.expressions.merging import without_repeats
from povcard.expressions.plan import Cell
from povcard.expressions.tree import NamedNode
from povcard.io.cells import Scalar, key
from povcard.scoring.facts import OTHER
from povcard.scoring.formula_compiler import derivation_steps


def derived_terms(card: Card) -> list[Question]:
    """Return the card's derived terms. One that several groups share is listed once."""
    return list({each.column: each for each in card.questions if each.is_derived_term}.values())


def term_steps(
    terms: Sequence[Question], cells: Mapping[str, Cell], interview: Sequence[str] = ()
) -> list[NamedNode]:
    """Return the steps that compute the terms' cells from the cells of their sources."""
    steps = (step for each in terms for step in derivation_steps(each, cells, interview))
    return without_repeats(steps, cell_steps(cells))


def cell_steps(cells: Mapping[str, Cell]) -> set[str]:
    """Return the names of the steps that hold these cells."""
    return {ref.name for cell in cells.values() for ref in cell.value}


def reads_as(term: Question, column: str, text: str, code: Scalar) -> bool:
    """Return whether a term takes a text for a code. It knows only its own sources' labels."""
    known = (each for each in term.sources.get(column, ()) if key(each.code) == key(code))
    labels = (label for each in known for label in wordings(each.label))
    return code == OTHER or key(text) in map(key, (code, *labels))


def with_band_names(card: Card, say: Phrases) -> Card:
    """Return the card with its bands named in one language, so that its rules give those names."""
    if not card.has_bands:
        return card
    named = (
        [band.model_copy(update={"name": in_language(band.name, say.tag)}) for band in each.bands]
        for each in card.group_cards
    )
    return with_group_keys(card, bands=map(tuple, named))
