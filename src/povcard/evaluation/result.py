"""The result of building or evaluating a card."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.card import Card
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note, tr
from povcard.evaluation.accuracy import (
    BandPoverty,
    CalibrationBin,
    GroupAccuracy,
    WelfareBand,
    by_band,
)
from povcard.evaluation.evidence import Evidence, Headline, make_headline
from povcard.evaluation.frames import stack_tables, to_frame
from povcard.evaluation.sensitivity import ConcealmentEffect, CoverageAtLength
from povcard.evaluation.text import (
    bands_table,
    basis_paragraph,
    cutoff_paragraph,
    opening_paragraphs,
    poverty_sentence,
)
from povcard.evaluation.tradeoff import TradeoffRow
from povcard.evaluation.validation import Validation
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.rendering.results import Result, files_block, note_blocks
from povcard.rendering.terminal import Block, Section
from povcard.stats.design import Estimate


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """A card, and how well it finds the poor. Each figure is computed when it is first used.

    Shares run from 0 to 1. They count people or households, as `headline.unit` says, and come from
    held-out households if the card was validated. In the tables, x_se, x_low and x_high are the
    standard error and the 95% interval of x.

    Attributes:
        card: The card that was built or evaluated.
        choice: How its cut-off was chosen, or None if the card came with one.
        notes: What a user should know about the survey and the card.
        files: The files written.
    """

    card: Card
    validation: Validation
    choice: CutoffChoice | None
    messages: tuple[Note, ...]
    _compute_evidence: Callable[[], Evidence]
    files: tuple[Path, ...] = ()
    card_path: Path | None = None

    @cached_property
    def headline(self) -> Headline:
        """The figures at the cut-off, with intervals, for `.people` and for `.households`."""
        return make_headline(self.card, self.validation, self.choice, self.messages)

    @cached_property
    def evidence(self) -> Evidence:
        """Every other figure of the report, under the names that results.json gives them."""
        return self._compute_evidence()

    @property
    def coverage(self) -> float:
        """The share of the poor who are eligible."""
        return self.headline.accuracy.coverage.value

    @property
    def exclusion(self) -> float:
        """The share of the non-poor who are not eligible."""
        return self.headline.accuracy.exclusion.value

    @property
    def share_eligible(self) -> float:
        """The share of everyone who is eligible."""
        return self.headline.accuracy.share_eligible.value

    @property
    def poverty_rate(self) -> float:
        """The share of everyone who is poor, by the first line."""
        return self.headline.accuracy.poverty_rate.value

    @property
    def auc(self) -> float:
        """The area under the ROC curve."""
        return self.headline.roc.area.value

    @property
    def mean_asked(self) -> float:
        """The mean number of questions asked."""
        return self.headline.mean_asked

    @property
    def cutoff(self) -> float | None:
        """The least poor score, or predicted welfare, that is eligible. With groups, None."""
        return self.card.cutoff

    @property
    def accuracy(self) -> pl.DataFrame:
        """A row for each `unit` and `measure` at the cut-off, with its `value`, se and interval."""
        units = {"people": self.headline.people, "households": self.headline.households}
        return pl.DataFrame(
            {"unit": unit, "measure": measure, **to_jsonable(estimate)}
            for unit, figures in units.items()
            for measure, estimate in (vars(figures) if figures else {}).items()
            if isinstance(estimate, Estimate)
        )

    @property
    def trade_off(self) -> pl.DataFrame:
        """A row for each cut-off, with the share eligible, the coverage and the exclusion."""
        return to_frame(TradeoffRow, self.evidence.tradeoff)

    @property
    def calibration(self) -> pl.DataFrame:
        """The `predicted` and `observed` poverty rates, by `line` and bin of likelihood."""
        return stack_tables(CalibrationBin, self.evidence.calibration, "line")

    @property
    def groups(self) -> pl.DataFrame:
        """Coverage and exclusion in each `group` of each `column` of the study's `[report]`."""
        return stack_tables(GroupAccuracy, self.evidence.by_group, "column")

    @property
    def lines(self) -> pl.DataFrame:
        """Coverage and exclusion at the card's cut-off, by each poverty `line` of the study."""
        return to_frame(GroupAccuracy, self.evidence.by_line).rename({"group": "line"})

    @property
    def depths(self) -> pl.DataFrame:
        """The share `eligible` in each band of `welfare`, relative to the poverty line."""
        return to_frame(WelfareBand, self.evidence.by_depth)

    @property
    def bands(self) -> pl.DataFrame:
        """The `share` of everyone in each named `band` of the card, and its `poverty_rate`."""
        return to_frame(BandPoverty, self._by_band)

    @cached_property
    def _by_band(self) -> list[BandPoverty]:
        return by_band(self.card, self.validation)

    @property
    def lengths(self) -> pl.DataFrame:
        """The coverage of shorter and longer cards. Only a validated build has rows."""
        return to_frame(CoverageAtLength, self.evidence.by_length)

    @property
    def concealment(self) -> pl.DataFrame:
        """The card's accuracy if every household hides the assets in `hidden`."""
        return to_frame(ConcealmentEffect, self.evidence.if_hidden)

    def _basis(self) -> str:
        """Say what was held out. A feature that validates in its own way overrides this."""
        return basis_paragraph(self.headline)

    def _sections(self) -> list[Section]:
        """Return what a feature adds to the report and the summary, after the main figures."""
        return []

    def _opening(self) -> list[str]:
        return [*opening_paragraphs(self.headline, self.card.has_stops), self._basis()]

    def report(self) -> str:
        """Return the text of report.html."""
        from povcard.evaluation.report import ReportText, report_page  # Matplotlib is slow

        text = ReportText(self._opening(), self._sections(), self._by_band)
        survey = self.validation.survey
        return report_page(self.card, self.headline, self.evidence, text, survey, self.card_path)

    def to_dict(self) -> dict[str, Any]:
        bands = {"by_band": to_jsonable(self._by_band)} if self._by_band else {}
        return {**to_jsonable(self.headline), **to_jsonable(self.evidence), **bands}

    def blocks(self) -> list[Block]:
        area, unit = tr("The ROC area is {auc:.3f}.", auc=self.auc), self.headline.unit
        return [
            self.card,
            poverty_sentence(self.validation.survey),
            *self._opening(),
            " ".join([cutoff_paragraph(self.choice, self.card, unit), area]),
            *([bands_table(self._by_band, unit)] if self._by_band else []),
            *(block for each in self._sections() for block in (each.title, *each.blocks)),
            *note_blocks(self.messages),
            files_block(self.files),
        ]
