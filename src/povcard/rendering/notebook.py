"""Cards and results as HTML for a notebook. Users' text stays text."""

from collections.abc import Iterable

from povcard.card.card import Card
from povcard.core.files import escape_undecodable
from povcard.rendering.pages import environment
from povcard.rendering.terminal import Block


def notebook_html(blocks: Iterable[Block]) -> str:
    """Return the blocks as a piece of HTML, with styles that apply only inside it."""
    template = environment(__package__).get_template("notebook.html")
    return escape_undecodable(template.render(blocks=blocks))


def card_html(card: Card) -> str:
    """Return a card's questions and points as a piece of HTML."""
    return notebook_html([card])
