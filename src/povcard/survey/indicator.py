"""An indicator's answers, as a code for each household."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from povcard.card.model import Wording
from povcard.card.values import MemberColumns, Option, Options, Range, Sources
from povcard.core.messages import Note
from povcard.io.cells import Scalar, key, stored_value
from povcard.scoring.matching import Key, ValueLabels
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.survey.indicator_spec import OWN, IndicatorSpec

BLANK = -1
MISSING_CODE = -2
NO_RUNG = "None"  # This is a ladder's lowest answer.


@dataclass(frozen=True)
class Derivation:
    """How a card computes a derived indicator, and what the columns that it reads may hold."""

    expression: str | None = None
    members: str | None = None
    sources: Sources = field(default_factory=Sources)
    source_labels: dict[str, Wording] = field(default_factory=dict)  # Those that the study drops.
    member_columns: tuple[MemberColumns, ...] = ()  # One for each summary of members that it uses.


@dataclass(frozen=True, eq=False)
class Indicator:
    """One column of a survey, read as a candidate question.

    Each household's code indexes `numbers` for a number and `options` otherwise, unless it is
    BLANK or MISSING_CODE.
    """

    column: str
    spec: IndicatorSpec
    codes: Ints
    label: Wording | None = None
    numbers: Floats = field(default_factory=lambda: np.empty(0))  # Distinct and rising.
    options: tuple[Option, ...] = ()  # In their order; no comes before yes.
    groups: tuple[tuple[int, ...], ...] = ()  # The study's groups, as indices of options.
    blank_means: int | None = None  # The code that a blank stands for.
    missing_codes: tuple[Scalar, ...] = ()
    not_accepted: tuple[Option, ...] = ()
    allowed: Range | None = None  # The credible range of a number.
    has_free_text: bool = False  # Whether some free text was read as missing.
    is_size: bool = False  # Whether this is the household's size, which is at least one.
    derivation: Derivation = field(default_factory=Derivation)
    notes: tuple[Note, ...] = ()

    @property
    def blank_is_own(self) -> bool:
        """Return whether a blank is an answer of its own."""
        return self.spec.blank == OWN

    @property
    def meant(self) -> Ints:
        """Return the codes, with each blank replaced by the answer that it is declared to mean."""
        codes = self.codes.astype(np.intp)
        if self.blank_means is not None:
            codes[codes == BLANK] = self.blank_means
        return codes

    def take(self, rows: Bools | Ints) -> "Indicator":
        return replace(self, codes=self.codes[rows])


def observed_options(column: pl.Series, labels: ValueLabels, skip: Collection[Key]) -> Options:
    """Return the values that a column holds or labels, by code, each in its commonest spelling."""
    counts = column.alias("value").drop_nulls().value_counts()
    ranked = sorted(counts.rows(), key=lambda row: (row[1], str(row[0])))
    spelled = {key(value): value for value in (*labels, *(value for value, _ in ranked))}
    label_of = {key(code): label.strip() or None for code, label in labels.items()}
    return tuple(
        Option(
            code=stored_value(e if isinstance(e, float) else str(spelled[e])), label=label_of.get(e)
        )
        for e in sorted(spelled, key=numbers_first)
        if e != "" and e not in skip
    )


def numbers_first(value: Key) -> tuple[bool, Key]:
    """Return a sort key that puts numbers before texts."""
    return isinstance(value, str), value
