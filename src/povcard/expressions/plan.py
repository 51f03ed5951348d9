"""Rules for an engine that converts each cell to a number and a text once, before scoring."""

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
        """Return the number and the text as a pair."""
        return self.number, self.text


@dataclass(frozen=True)
class Plan:
    """Rules that refer only to steps. The engine must compute the steps in `cells` first."""

    cells: dict[str, Cell]
    steps: tuple[NamedNode, ...]
    outputs: tuple[NamedNode, ...]


def cells_for(columns: Iterable[str]) -> dict[str, Cell]:
    """Name the two steps of each distinct column."""
    numbered = enumerate(dict.fromkeys(columns), 1)
    return {column: Cell(Ref(f"number_{at}"), Ref(f"text_{at}")) for at, column in numbered}


def spelling_variants(among: Iterable[str | float]) -> list[str | float]:
    """Add the forms that an engine may hold: decomposed accents, and no final sigma."""
    found: list[str | float] = []
    for each in among:
        if isinstance(each, str):
            texts = (each, each.replace("\u03c2", "\u03c3"))
            found += [unicodedata.normalize(form, t) for t in texts for form in ("NFC", "NFD")]
        else:
            found.append(int(each) if each.is_integer() and abs(each) < 2**53 else each)
    return list(dict.fromkeys(found))
