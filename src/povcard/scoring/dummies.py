"""Catch a yes or no that is coded 1 and 2, where a formula's coefficient expects 1 and 0."""

import polars as pl

from povcard.card.card import Card
from povcard.core.errors import InputError
from povcard.io.cells import NO_WORDS, YES_WORDS, key, numbers_of
from povcard.io.missing_codes import split_numbering
from povcard.scoring.matching import ValueLabels


def check_yes_is_one(header: str, labels: ValueLabels) -> None:
    """Refuse value labels which show that yes is not 1, or that no is not 0."""
    for code, label in labels.items():
        word = key(split_numbering(label)[1])
        if (word in YES_WORDS and key(code) != 1) or (word in NO_WORDS and key(code) != 0):
            raise InputError("scoring.term_of_codes", header=header, code=code, label=label)


def possible_dummies(card: Card) -> list[str]:
    """Return the columns that terms only multiply, and whose values the card does not describe."""
    multiplied, others = [], set()
    for each in card.inputs:
        columns = each.asked_columns
        is_product = each.formula is None or each.formula.is_product
        if each.is_term and is_product:
            multiplied += columns
        else:
            others.update(columns)
        others.update(each.sources, each.source_ranges, [each.column] if each.allowed else [])
    return [name for name in dict.fromkeys(multiplied) if name not in others]


def holds_only_one_and_two(cells: pl.Series) -> bool:
    """Return whether a column's numbers are 1 and 2, and nothing else."""
    return set(numbers_of(cells).drop_nulls().unique()) == {1, 2}
