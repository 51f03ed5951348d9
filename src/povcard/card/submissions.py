"""Which columns of an ODK or Kobo export hold the answer to one of the card's questions."""

from collections.abc import Sequence

from povcard.card.card import Card
from povcard.card.forms import form_name
from povcard.card.headers import find_column

FINGERPRINT = "card_fingerprint"


def fingerprint_column(headers: Sequence[str]) -> str | None:
    """Return the header under which a form records the card that it was made from."""
    return find_column(FINGERPRINT, headers)


def group_copies(card: Card, column: str, headers: Sequence[str]) -> dict[int, str]:
    """Return the header of each group's own copy of a question, by the index of the group.

    A form also gathers the copies in a hidden column, but a server does not work that out again
    when an answer is corrected.
    """
    if card.by is None or fingerprint_column(headers) is None:
        return {}
    names = (f"g{at + 1}_{form_name(column)}" for at in range(len(card.sheets)))
    found = (find_column(name, headers) for name in names)
    return {at: header for at, header in enumerate(found) if header}
