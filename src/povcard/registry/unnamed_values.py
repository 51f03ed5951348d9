"""Find the words in a file that a formula counts as a base category, since no term names them."""

import polars as pl

from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.io.cells import MISSING, key
from povcard.registry.registry import Registry
from povcard.survey.free_text import is_phrase

_MAX_VALUES = 8
_MAX_ROWS = 100_000  # of each chunk


class UnnamedValues:
    """The first few such words of each column whose values the card does not list."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        terms = [each for each in registry.card.inputs if each.is_derived_term]
        formulas = [(each, each.formula) for each in terms if each.formula]
        self._named = {
            name: {"", MISSING, str(MISSING)}
            for each, formula in formulas
            for name in formula.worded_columns
            if name not in each.sources
        }
        for _, formula in formulas:
            for name, named in self._named.items():
                named.update(map(key, formula.tested(name)))
        self._found: dict[str, dict[str | Note, None]] = {name: {} for name in self._named}

    def add(self, cells: pl.DataFrame, problems: pl.Series) -> None:
        """Look through the scored households of the file's next rows."""
        scored = problems.head(_MAX_ROWS).is_null()
        for name, found in self._found.items():
            header = self._registry.binding.header_of[name]
            labels = self._registry.source.value_labels.get(header, {})
            values = cells[header].head(_MAX_ROWS).filter(scored).drop_nulls().unique().sort()
            for value in values:
                if len(found) > _MAX_VALUES:
                    break
                if key(labels.get(value, value)) not in self._named[name]:
                    shown = self._registry.describe_cell(header, value)
                    found[Note("registry.free_text") if is_phrase(value) else shown] = None

    def notes(self) -> list[Note]:
        """Return a note on each column that has any."""
        return [
            Note("registry.base_category", column=name, values=examples(found, _MAX_VALUES))
            for name, found in self._found.items()
            if found
        ]
