"""An indicator's answers, as a code for each household."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from povcard.card.model import Wording
from povcard.card.question import MemberColumns, Option, Options, Range, Sources
from povcard.io.cells import Scalar, key, tidy
from povcard.scoring.matching import Key, ValueLabels
from povcard.stats.arrays import Bools, Floats, Ints
from povcard.survey.indicator_spec import OWN, IndicatorSpec

BLANK = -1
MISSING_CODE = -2
NO_RUNG = "None"  # a ladder's lowest answer


@dataclass(frozen=True)
class Derivation:
    expression: str | None = None
    members: str | None = None
    sources: Sources = field(default_factory=Sources)
    member_columns: tuple[MemberColumns, ...] = ()  # of each summary of members that it rests on


@dataclass(frozen=True, eq=False)
class Indicator:
    """Codes index `numbers` for a number and `options` otherwise, or are BLANK or MISSING_CODE."""

    column: str
    judgement: IndicatorSpec
    codes: Ints
    label: Wording | None = None
    numbers: Floats = field(default_factory=lambda: np.empty(0))  # distinct, rising
    options: tuple[Option, ...] = ()  # in their order; no, then yes
    groups: tuple[tuple[int, ...], ...] = ()  # the analyst's, as indices of options
    blank_means: int | None = None  # the code that a blank stands for
    missing_codes: tuple[Scalar, ...] = ()
    not_accepted: tuple[Option, ...] = ()
    allowed: Range | None = None  # of a number
    has_free_text: bool = False  # which was read as missing
    is_size: bool = False  # the household's size, which is at least one
    derivation: Derivation = field(default_factory=Derivation)
    notes: tuple[str, ...] = ()

    @property
    def blank_is_own(self) -> bool:
        return self.judgement.blank == OWN

    @property
    def meant(self) -> Ints:
        """The codes, with blanks as the answer that they are declared to mean."""
        codes = self.codes.astype(np.intp)
        return (
            codes if self.blank_means is None else np.where(codes == BLANK, self.blank_means, codes)
        )

    def take(self, rows: Bools | Ints) -> "Indicator":
        return replace(self, codes=self.codes[rows])


def seen_options(column: pl.Series, labels: ValueLabels, skip: Collection[Key]) -> Options:
    """The values that a column holds or labels, by rising code, each in its commonest spelling."""
    counts = column.alias("value").drop_nulls().value_counts()
    ranked = sorted(counts.rows(), key=lambda row: (row[1], str(row[0])))
    spelled = {key(value): value for value in (*labels, *(value for value, _ in ranked))}
    label_of = {key(code): label.strip() or None for code, label in labels.items()}
    return tuple(
        Option(code=tidy(each if isinstance(each, float) else str(value)), label=label_of.get(each))
        for each, value in sorted(spelled.items(), key=lambda item: (_is_text(item[0]), item[0]))
        if each != "" and each not in skip
    )


def _is_text(found: Key) -> bool:
    return isinstance(found, str)
