"""Read and replace the keys that a card holds once for each of its groups."""

from collections.abc import Iterable

from povcard.card.card import Card


def with_group_keys(card: Card, **by_group: Iterable[object]) -> Card:
    """Replace some keys of the card's groups. Each keyword gives a value for each group."""
    rows = zip(card.group_cards, *by_group.values(), strict=True)
    changed = (e.model_copy(update=dict(zip(by_group, row, strict=True))) for e, *row in rows)
    return card.with_group_cards(tuple(changed))


def cutoffs_of(card: Card) -> tuple[float, ...]:
    """Return the cut-off of each group, or nothing if the card has none."""
    return tuple(each.cutoff for each in card.group_cards if each.cutoff is not None)
