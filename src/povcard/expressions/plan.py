"""A card's rules for an engine that reads a table: each cell is read once, before the rules."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from povcard.expressions.tree import NamedNode, Ref

DOTTED_I = "\u0130"  # Engines disagree on its lower case.


@dataclass(frozen=True)
class Cell:
    """The steps that hold a column's cell as a number, and as text that is null for a blank."""

    number: Ref
    text: Ref

    @property
    def value(self) -> tuple[Ref, Ref]:
        return self.number, self.text


@dataclass(frozen=True)
class Plan:
    """Rules that use only steps. The engine supplies those of `cells`."""

    cells: dict[str, Cell]
    steps: tuple[NamedNode, ...]
    outputs: tuple[NamedNode, ...]


def cells_for(columns: Iterable[str]) -> dict[str, Cell]:
    numbered = enumerate(dict.fromkeys(columns), 1)
    return {column: Cell(Ref(f"number_{at}"), Ref(f"text_{at}")) for at, column in numbered}


def spelling_variants(among: Iterable[str | float]) -> list[str | float]:
    """Also as an engine may hold or lower it: with accents apart, or without a final sigma."""
    found: list[str | float] = []
    for each in among:
        if isinstance(each, str):
            texts = (each, each.replace("\u03c2", "\u03c3"))
            found += [unicodedata.normalize(form, t) for t in texts for form in ("NFC", "NFD")]
        else:
            found.append(int(each) if each.is_integer() and abs(each) < 2**53 else each)
    return list(dict.fromkeys(found))
