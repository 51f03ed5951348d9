"""Refuse a file whose numeric codes seem to mean other answers than they do on the card."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from povcard.card.card import Card
from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.io.cells import numbers_of
from povcard.scoring.binding import Binding
from povcard.scoring.dummies import holds_only_one_and_two, possible_dummies
from povcard.scoring.empty_columns import find_emptied_question
from povcard.scoring.matching import ValueLabels
from povcard.scoring.question_sets import question_sets
from povcard.scoring.recoding_evidence import MIN_ROWS, RecodingEvidence, weigh_recodings
from povcard.scoring.recodings import MAX_SHORT_LIST, Recoding, coded_headers, likely_recodings
from povcard.scoring.scorer import Scorer

MAX_SAMPLE = 10_000  # rows
_MIN_LOG_RATIO = 10
# The log-likelihood ratio needed per household, since in a large file any misfit is significant.
# It depends on whether a recoding brings the answers' shares back to the survey's, or spoils them.
_MIN_EFFECT_OF_REVERSAL = {"restored": 0.01, "unclear": 0.03, "spoiled": 0.08}
_MIN_EFFECT_OF_OTHER = {"restored": 0.03, "unclear": 0.2, "spoiled": 0.4}
_CLOSE_FIT, _CLEAR_CHANGE = 0.02, 0.1  # divergences from the survey's shares


@dataclass(frozen=True)
class SuspectedRecoding:
    """A recoding that fits a file much better than its own codes do."""

    recoding: Recoding
    headers: list[str]
    log_ratio: float  # within groups, so that no household counts twice
    strongest: RecodingEvidence


class CodeCheck:
    """An evenly spaced sample of a file's rows, which is tested once all have been added."""

    def __init__(
        self, card: Card, scorer: Scorer, value_labels: Mapping[str, ValueLabels] | None = None
    ) -> None:
        self._card, self._scorer, self._value_labels = card, scorer, value_labels or {}
        ids = set(scorer.binding.ids.values()) - set(scorer.binding.header_of.values())
        self._columns = [each for each in scorer.binding.columns if each not in ids]
        self._parts: list[pl.DataFrame] = []
        self._rows, self._spacing = 0, 1
        self._dummies = possible_dummies(card)

    def add(self, cells: pl.DataFrame) -> None:
        """Sample the file's next rows, given under its own headers."""
        if not self._card.correlations and not self._dummies:
            return
        start, self._rows = self._rows, self._rows + cells.height
        while self._rows > MAX_SAMPLE * self._spacing:
            self._spacing *= 2
            self._parts = [self.sample.gather_every(2)] if self._parts else []
        rows = np.arange(-start % self._spacing, cells.height, self._spacing)
        self._parts.append(
            pl.DataFrame(_copy_text(cells[header][rows]) for header in self._columns)
        )

    def finish(self, name: str) -> None:
        """Raise InputError, naming the file, if it looks recoded or has an emptied column."""
        if self._rows < MIN_ROWS:
            return
        binding = self._scorer.binding
        cells = binding.cells(self.sample)
        if coded := [e for e in self._dummies if e in cells and holds_only_one_and_two(cells[e])]:
            headers = examples(binding.header_of[each] for each in coded)
            raise InputError("scoring.dummy_of_one_and_two", headers=headers).within(name)
        if not self._card.correlations:
            return
        steps = self._scorer.steps(binding.answers(self.sample))
        if question := find_emptied_question(self._card, steps):
            header = binding.header_of.get(question.column, question.column)
            raise InputError("scoring.emptied_column", header=header).within(name)
        if finding := self._best_finding(steps):
            raise _recoded_error(finding, binding).within(name)

    def _best_finding(self, steps: pl.DataFrame) -> SuspectedRecoding | None:
        binding = self._scorer.binding
        headers = {
            each.column: coded
            for each in self._card.inputs
            if (coded := coded_headers(each, binding, steps, self._value_labels))
        }
        codes = {column: numbers_of(steps[column]) for column in headers}
        recodings = likely_recodings(self._card, codes)
        by_recoding: dict[Recoding, list[RecodingEvidence]] = defaultdict(list)
        log_ratios: dict[Recoding, float] = defaultdict(float)
        for subset in question_sets(self._card) if recodings else ():
            tables, cells = self._card.correlations, pl.DataFrame(codes)
            for each, evidence in weigh_recodings(subset, tables, steps, cells, recodings).items():
                by_recoding[each].append(evidence)
                log_ratios[each] += 0 if subset.across_groups else evidence.log_ratio
        findings = [
            SuspectedRecoding(
                recoding,
                [name for column in recoding.columns for name in headers[column]],
                log_ratios[recoding],
                max(evidence, key=lambda each: each.log_ratio),
            )
            for recoding, evidence in by_recoding.items()
            if _is_convincing(recoding, evidence)
        ]
        return max(findings, key=lambda each: each.log_ratio, default=None)

    @property
    def sample(self) -> pl.DataFrame:
        """Return the rows sampled so far."""
        return pl.concat(self._parts, how="vertical_relaxed")


def check_codes(
    card: Card,
    scorer: Scorer,
    cells: pl.DataFrame,
    value_labels: Mapping[str, ValueLabels],
    name: str,
) -> None:
    """Refuse a whole table that looks recoded."""
    check = CodeCheck(card, scorer, value_labels)
    check.add(cells)
    check.finish(name)


def _copy_text(cells: pl.Series) -> pl.Series:
    """Copy sampled text, which would otherwise keep its whole chunk in memory."""
    return pl.Series(cells.name, cells.to_list(), pl.String) if cells.dtype == pl.String else cells


def _is_convincing(recoding: Recoding, evidence: list[RecodingEvidence]) -> bool:
    """Return whether the likelihood ratio is both significant and large per household."""
    households = [each.households for each in evidence]
    before, after = np.average([each.divergences for each in evidence], 0, households)
    shares = "spoiled" if after - before > _CLEAR_CHANGE else "unclear"
    # Shuffling a long list, such as the regions, evens out any file's shares.
    short = all(len(moves) <= MAX_SHORT_LIST for _, moves in recoding.moves)
    if short and before - after > _CLEAR_CHANGE and after < _CLOSE_FIT:
        shares = "restored"
    effect = (_MIN_EFFECT_OF_REVERSAL if recoding.is_reversal else _MIN_EFFECT_OF_OTHER)[shares]
    return sum(each.log_ratio for each in evidence) >= _MIN_LOG_RATIO + effect * sum(households)


def _recoded_error(finding: SuspectedRecoding, binding: Binding) -> InputError:
    recoding, example = finding.recoding, finding.strongest.example
    column, moves = recoding.moves[0]
    if len(recoding.moves) > 1:
        fit = Note("scoring.fits_swapped")
    elif column in binding.derived:
        fit = Note("scoring.fits_exchanged", column=column)
    else:
        first = [Note("scoring.code_read_as", old=old, new=new) for old, new in moves[:6]]
        fit = Note("scoring.fits_many_moves" if moves[6:] else "scoring.fits_moves", moves=first)
    return InputError(
        "scoring.recoded_file",
        finding=Note(
            "scoring.codes_reversed" if recoding.is_reversal else "scoring.codes_mixed_up",
            headers=examples(dict.fromkeys(finding.headers), 30),
        ),
        fit=fit,
        pair=[binding.header_of.get(name, name) for name in example.columns],
        in_survey=example.in_survey,
        as_coded=example.as_coded,
        recoded=example.recoded,
    )
