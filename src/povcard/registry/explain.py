"""`povcard.explain`: one household's score, line by line."""

from pathlib import Path

from povcard.card.card import Card, as_card
from povcard.core.names import Names
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data
from povcard.registry.explanation import Explanation, explanation
from povcard.registry.opening import open_registry


def explain(
    card: Card | str | Path,
    data: Data,
    household: object,
    *,
    id: Names | None = None,
    language: str | None = None,
    accept_labels: bool = False,
    sheet: Names | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Explanation:
    """One household's answers, points and decision. An id of several columns is a sequence."""
    registry = open_registry(
        as_card(card), data, id, (), ReadingOptions(sheet, encoding, decimal, accept_labels)
    )
    parts = household if isinstance(household, list | tuple) else [household]
    return explanation(registry, parts, language)
