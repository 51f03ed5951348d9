"""Cards and results as HTML for a notebook. Users' text stays text."""

from collections.abc import Iterable

from povcard.card.card import Card
from povcard.core.files import escape_undecodable
from povcard.rendering.pages import environment
from povcard.rendering.terminal import Block, TextTable, Verbatim


def notebook_html(blocks: Iterable[Block]) -> str:
    """Return the blocks as a piece of HTML, with styles that apply only inside it."""
    kinds = {Card: "card", TextTable: "table", Verbatim: "verbatim"}
    named = [(kinds.get(type(block), "paragraph"), block) for block in blocks if block]
    template = environment(__package__).get_template("notebook.html")
    return escape_undecodable(template.render(blocks=named))


def card_html(card: Card) -> str:
    """Return a card's questions and points as a piece of HTML."""
    return notebook_html([card])
