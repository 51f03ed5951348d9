"""Build the steps that check a derived question's columns against their known values."""

import re
from collections.abc import Iterator

from povcard.card.values import Range, Sources
from povcard.expressions.plan import Cell
from povcard.expressions.tree import AnyOf, Cases, Compare, Const, IsNull, Node, Without
from povcard.io.cells import NO_WORDS, YES_WORDS, key, stored_value
from povcard.io.missing_codes import NEGATIVE_CODES
from povcard.scoring.matching import Key
from povcard.scoring.question_rules import among, within
from povcard.scoring.step_builder import ONE, ZERO, StepBuilder

_CHOICES_IN_A_STEP = 4  # SQLite's parser has a short stack.


class SourceChecks(StepBuilder):
    """A step builder that can test a column's values, ranges and select_multiple choices."""

    def _unknown_value_tests(self, sources: Sources) -> Iterator[Node]:
        """Yield a test for each column that may hold a value that the card does not know."""
        worded = self.formula.worded_columns
        for name in self.formula.columns:
            cell, listed = self.cells[name], among(self.cells[name].value, self._codes(name))
            if name in sources.sources and name in self.formula.multiple_columns:
                rest = self._without(cell.text, self._choices(name))
                by_text = Cases(((IsNull(cell.number), IsNull(rest)),), listed)
                yield self._none_of(self.add_step(by_text, "truth"))
            elif name in sources.sources:
                yield self._none_of(IsNull(cell.text), listed)
            elif name in sources.source_ranges:
                yield self._outside(cell, sources.source_ranges[name])
            elif name in worded:  # A code without a label would pass for "none of these words".
                yield self._none_of(IsNull(cell.number), *([listed] if name in self.known else []))
            elif self.formula.is_amount(name) and not self.formula.handles_negatives:
                yield among(cell.value, map(key, NEGATIVE_CODES))

    def _outside(self, cell: Cell, allowed: Range) -> Node:
        is_number = self._none_of(IsNull(cell.number))
        inside = self.add_step(within(cell.number, allowed, is_number, Const(False)), "truth")
        others = among(cell.value, [*map(key, allowed.also), *YES_WORDS, *NO_WORDS])
        return self._none_of(IsNull(cell.text), inside, others)

    def _choices(self, name: str) -> list[str]:
        """Return the choices of a select_multiple column as a cell spells them, longest first."""
        return sorted(map(_as_in_cell, self._codes(name)), key=lambda each: (-len(each), each))

    def _without(self, text: Node, choices: list[str]) -> Node:
        for start in range(0, len(choices), _CHOICES_IN_A_STEP):
            part = tuple(choices[start : start + _CHOICES_IN_A_STEP])
            text = self.add_step(Without(text, part), "text")
        return text

    def _selected(self, name: str, choice: str) -> Node:
        """Return 1 if a select_multiple column holds the choice, 0 if not, and null for a blank."""
        cell, word = self.cells[name], _as_in_cell(key(choice))
        # "Phone" is not among the choices of a cell that holds "Mobile phone".
        longer = [each for each in self._choices(name) if f" {word} " in f" {each} " != f" {word} "]
        before = self._without(cell.text, longer) if longer else cell.text
        kept, rest = (self.add_step(Without(before, each), "text") for each in ((), (word,)))
        by_text = self._pick([(AnyOf((IsNull(kept), Compare(kept, "=", rest))), ZERO)], ONE)
        by_number = self._truth(among(cell.value, [key(choice)]), [])
        return self._pick([(IsNull(cell.number), by_text)], by_number, [cell.text])


def _as_in_cell(choice: Key) -> str:
    return " ".join(re.split(r"[\s,;]+", str(stored_value(choice)))).strip()
