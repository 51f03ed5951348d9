"""The result of building or evaluating a card."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from textwrap import fill
from typing import Any

from povcard.card.card import Card
from povcard.core.json_values import to_jsonable
from povcard.evaluation.evidence import Evidence, Headline, headline_of
from povcard.evaluation.text import cutoff_sentence, opening
from povcard.evaluation.validation import Validation
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.rendering.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """A card and the evidence on it. Figures are worked out when first asked for."""

    card: Card
    validation: Validation
    choice: CutoffChoice | None
    notes: list[str]
    gather: Callable[[], Evidence]
    files: tuple[Path, ...] = ()
    card_path: Path | None = None

    @cached_property
    def headline(self) -> Headline:
        return headline_of(self.card, self.validation, self.choice, self.notes)

    @cached_property
    def evidence(self) -> Evidence:
        return self.gather()

    def report(self) -> str:
        """The text of report.html."""
        from povcard.evaluation.report import report_page

        return report_page(self.card, self.headline, self.evidence, self.card_path)

    def to_dict(self) -> dict[str, Any]:
        return {**to_jsonable(self.headline), **to_jsonable(self.evidence)}

    def summary(self) -> str:
        headline, survey = self.headline, self.validation.whole
        rates = [f"{survey.poverty_rate('households'):.1%} of households"]
        if survey.study.survey.size:
            rates.insert(0, f"{survey.poverty_rate('people'):.1%} of people")
        paragraphs = [
            f"In the survey's {len(survey):,} households, {' and '.join(rates)} are poor.",
            *opening(headline, self.card.has_stops),
            f"{cutoff_sentence(self.choice, headline.unit)} The ROC area is "
            f"{headline.roc.area.value:.3f}.",
            *(f"Note: {note}" for note in headline.notes),
        ]
        written = [f"Wrote {', '.join(map(str, self.files))}."] if self.files else []
        return "\n\n".join([str(self.card), *(fill(each, 96) for each in paragraphs), *written])
