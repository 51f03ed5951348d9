"""The check that refuses a file whose numeric codes mean other answers than on the card."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.core.errors import InputError, examples
from povcard.io.cells import numbers_of
from povcard.scoring.binding import Binding
from povcard.scoring.empty_columns import emptied_question
from povcard.scoring.matching import ValueLabels
from povcard.scoring.question_sets import question_sets
from povcard.scoring.recoding_evidence import MIN_ROWS, RecodingEvidence, weigh_recodings
from povcard.scoring.recodings import MAX_SHORT_LIST, Recoding, coded_headers, likely_recodings

MAX_SAMPLE = 10_000  # rows
_MIN_LOG_RATIO = 10
# The log-likelihood ratio needed per household, since in a large file any misfit is significant.
# It depends on whether a recoding brings the answers' shares back to the survey's, or spoils them.
_MIN_EFFECT_OF_REVERSAL = {"restored": 0.01, "unclear": 0.03, "spoiled": 0.08}
_MIN_EFFECT_OF_OTHER = {"restored": 0.03, "unclear": 0.2, "spoiled": 0.4}
_CLOSE, _CLEAR_CHANGE = 0.02, 0.1  # divergences from the survey's shares


class Scoring(Protocol):
    """What the check needs of a scorer."""

    binding: Binding

    def steps(self, answers: pl.DataFrame) -> pl.DataFrame: ...


@dataclass(frozen=True)
class Finding:
    """A recoding that fits a file much better than its own codes do."""

    recoding: Recoding
    headers: list[str]
    log_ratio: float  # within groups, so that no household counts twice
    strongest: RecodingEvidence


class CodeCheck:
    """Keeps an evenly spaced sample of a file's chunks, and judges it once all are added."""

    def __init__(
        self, card: Card, scorer: Scoring, value_labels: Mapping[str, ValueLabels] | None = None
    ) -> None:
        self._card, self._scorer, self._value_labels = card, scorer, value_labels or {}
        self._columns = [each for each in scorer.binding.columns if each not in self._ids()]
        self._parts: list[pl.DataFrame] = []
        self._rows, self._spacing = 0, 1

    def add(self, cells: pl.DataFrame) -> None:
        """Take the file's next rows, under its own headers."""
        if not self._card.correlations:
            return
        start, self._rows = self._rows, self._rows + cells.height
        while self._rows > MAX_SAMPLE * self._spacing:
            self._spacing *= 2
            self._parts = [self.sample.gather_every(2)] if self._parts else []
        rows = np.arange(-start % self._spacing, cells.height, self._spacing)
        self._parts.append(pl.DataFrame(_copied(cells[header][rows]) for header in self._columns))

    def finish(self, name: str) -> None:
        """Raise InputError if the file, which has this name, looks recoded or emptied."""
        if self._rows < MIN_ROWS:
            return
        binding = self._scorer.binding
        steps = self._scorer.steps(binding.answers(self.sample))
        if question := emptied_question(self._card, steps):
            raise InputError(
                f"{name}: {binding.header_of.get(question.column, question.column)!r} is empty for "
                "nearly every household, unlike in the card's survey, and a blank earns points. "
                "Fill in the column, which a merge may have emptied. If the "
                "blanks are right, pass --accept-codes (accept_codes=True)."
            )
        if finding := self._finding(steps):
            raise InputError(f"{name}: {_message(finding, binding)}")

    def _finding(self, steps: pl.DataFrame) -> Finding | None:
        binding = self._scorer.binding
        headers = {
            each.column: coded
            for each in self._card.inputs
            if (coded := coded_headers(each, binding, steps, self._value_labels))
        }
        codes = {column: numbers_of(steps[column]) for column in headers}
        recodings = likely_recodings(self._card, codes)
        gathered: dict[Recoding, list[RecodingEvidence]] = defaultdict(list)
        log_ratios: dict[Recoding, float] = defaultdict(float)
        for asked in question_sets(self._card) if recodings else ():
            tables, cells = self._card.correlations, pl.DataFrame(codes)
            for each, evidence in weigh_recodings(asked, tables, steps, cells, recodings).items():
                gathered[each].append(evidence)
                log_ratios[each] += 0 if asked.across_groups else evidence.log_ratio
        findings = [
            Finding(
                recoding,
                list(
                    dict.fromkeys(name for column in recoding.columns for name in headers[column])
                ),
                log_ratios[recoding],
                max(evidence, key=lambda each: each.log_ratio),
            )
            for recoding, evidence in gathered.items()
            if _is_convincing(recoding, evidence)
        ]
        return max(findings, key=lambda each: each.log_ratio, default=None)

    @property
    def sample(self) -> pl.DataFrame:
        return pl.concat(self._parts, how="vertical_relaxed")

    def _ids(self) -> set[str]:
        binding = self._scorer.binding
        return set(binding.ids.values()) - set(binding.header_of.values())


def check_codes(
    card: Card,
    scorer: Scoring,
    cells: pl.DataFrame,
    value_labels: Mapping[str, ValueLabels],
    name: str,
) -> None:
    """Refuse a whole table that looks recoded."""
    check = CodeCheck(card, scorer, value_labels)
    check.add(cells)
    check.finish(name)


def _copied(cells: pl.Series) -> pl.Series:
    """Text that is picked from a chunk would otherwise keep all the chunk's text in memory."""
    return pl.Series(cells.name, cells.to_list(), pl.String) if cells.dtype == pl.String else cells


def _is_convincing(recoding: Recoding, evidence: list[RecodingEvidence]) -> bool:
    households = [each.households for each in evidence]
    before, after = np.average([each.divergences for each in evidence], 0, households)
    shares = "spoiled" if after - before > _CLEAR_CHANGE else "unclear"
    # Shuffling a long list, such as the regions, evens out any file's shares.
    short = all(len(moves) <= MAX_SHORT_LIST for _, moves in recoding.moves)
    if short and before - after > _CLEAR_CHANGE and after < _CLOSE:
        shares = "restored"
    effect = (_MIN_EFFECT_OF_REVERSAL if recoding.is_reversal else _MIN_EFFECT_OF_OTHER)[shares]
    return sum(each.log_ratio for each in evidence) >= _MIN_LOG_RATIO + effect * sum(households)


def _message(finding: Finding, binding: Binding) -> str:
    example, (column, moves) = finding.strongest.example, finding.recoding.moves[0]
    one, other = (binding.header_of.get(name, name) for name in example.columns)
    if len(finding.recoding.moves) > 1:
        reading = "with the two codes of each swapped"
    elif column in binding.derived:
        reading = f"with the answers of {column!r} exchanged"
    else:
        read = ", ".join(f"{old:g} as {new:g}" for old, new in moves[:6])
        reading = f"reading {read}{', and so on' if len(moves) > 6 else ''}"
    return (
        f"the codes of {examples(finding.headers, 30)} look "
        f"{'reversed' if finding.recoding.is_reversal else 'mixed up'}, which would give "
        "households the points of other answers. They fit the other answers much better "
        f"{reading}. For example, the points of {one!r} and {other!r} have a correlation of "
        f"{example.in_survey:+.2f} in the card's survey, but {example.as_coded:+.2f} here, and "
        f"{example.recoded:+.2f} once recoded. Compare the file's codebook with the card, and "
        "recode the file to match. If the codes do mean what they mean on the card, pass "
        "--accept-codes (accept_codes=True)."
    )
