"""`povcard.cutoff`: keep a card's points, and give it a new cut-off."""

from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any, Literal

from povcard.card.card import Card, as_card
from povcard.card.model import validate_model
from povcard.core.errors import InputError
from povcard.core.json_values import to_jsonable
from povcard.evaluation.error_components import with_renewed_errors
from povcard.evaluation.surveys import (
    check_survey_codes,
    line_notes,
    refuse_unscored,
    survey_with_poverty,
)
from povcard.evaluation.text import cutoff_sentence
from povcard.evaluation.validation import predict
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import OutputFolder
from povcard.methods.build import apply_cutoff
from povcard.methods.interview.shorten import with_exact_stops
from povcard.methods.interview.stops import never_asked
from povcard.methods.steps.calibration import calibrate
from povcard.methods.steps.correlations import fit_correlations
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.methods.steps.questions import with_known_values
from povcard.methods.steps.totals import full_totals
from povcard.methods.table import method_named
from povcard.rendering.results import Result
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.study import Study, as_study
from povcard.survey.survey import Survey


@dataclass(frozen=True, eq=False, repr=False)
class NewCutoff(Result):
    card: Card
    choice: CutoffChoice
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "fingerprint": self.card.fingerprint,
            **to_jsonable(self.choice),
            "notes": self.notes,
        }

    def summary(self) -> str:
        sentence = cutoff_sentence(self.choice, self.card.unit)
        parts = [sentence, *self.notes, f"The new card is {self.card.fingerprint}."]
        return fill(" ".join(parts), 96)


def cutoff(
    card: Card | str | Path,
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    share: float | None = None,
    coverage: float | None = None,
    exclusion: float | None = None,
    cost_ratio: float | None = None,
    rule: Literal["accuracy", "youden"] | None = None,
    average_questions: float | None = None,
    stops: Literal["exact", "none"] | None = None,
    accept_labels: bool = False,
    accept_codes: bool = False,
    force: bool = False,
) -> NewCutoff:
    """Keep a card's points; renew its cut-off and stop rules. With no rule, the study's holds.

    With `stops="exact"` and no rule, the card's own cut-off stays, so that no decision changes.
    A card whose points were changed gets new look-ups too.
    """
    study, old = as_study(study), as_card(card, to_refit=True)
    method_named(study.card.method)
    asked = {
        "target": share,
        "coverage": coverage,
        "exclusion": exclusion,
        "cost_ratio": cost_ratio,
    }
    new_rule = validate_model(CutoffRule, asked | {"rule": rule}, "the cut-off")
    settings = study.card if new_rule == CutoffRule() else study.card.with_rule(new_rule)
    folder = None
    if output:
        folder = OutputFolder(
            Path(output).parent, [Path(output).name], [card, *study.input_paths], force
        )
    survey = survey_with_poverty(
        study, old, reading=ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes)
    )
    if not old.needs_refit:  # A changed card's correlations are out of date.
        check_survey_codes(old, survey)
    settings = _with_stops(old, settings, average_questions, stops)
    new, notes = old.without_stops().model_copy(update={"unit": study.unit}), [*survey.notes]
    new = with_known_values(new, survey) if old.method and old.checksum else new
    totals = full_totals(new, survey)
    if unscored := int((~totals.scored).sum()):
        refuse_unscored(["no answer on the card"] * unscored, survey)
        notes.append(
            f"The card cannot score {unscored:,} of the {len(survey):,} households. They count as "
            "not eligible, which leaves their places to others. povcard evaluate gives the reasons."
        )
    refit = old.needs_refit or not old.lines
    if refit:
        new = calibrate(new, survey, totals).model_copy(update={"monitoring": None})
        notes.append("Its likelihoods are now from this survey.")
    if refit or (old.checksum and not old.correlations):
        correlations = fit_correlations(new, totals, survey.design.weight)
        new = new.model_copy(update={"correlations": correlations})
    cutoffs = tuple(sheet.cutoff for sheet in old.sheets if sheet.cutoff is not None)
    if stops == "exact" and cutoffs and new_rule == CutoffRule() and not old.needs_refit:
        new, choice = with_exact_stops(
            new, survey, totals, CutoffChoice("it was", cutoffs, share=0)
        )
    else:
        new, choice = apply_cutoff(new, survey, totals, settings)
    notes += _interview_notes(old, new, survey)
    new = with_renewed_errors(new, old.has_stops, survey, totals)
    new = new.with_checksum() if refit or old.checksum else new
    if folder:
        folder.write({folder.files[0].name: new.to_json()})
    return NewCutoff(new, choice, (*notes, *line_notes(new, survey)))


def _with_stops(
    card: Card, settings: CardSettings, mean: float | None, stops: str | None
) -> CardSettings:
    """Those asked for; else of the kind that the card has."""
    if mean is None and stops is None:
        mean = card.average_questions
        stops = "exact" if card.has_stops and not mean else None
    if stops == "none":
        if mean is not None:
            raise InputError("a card without stops asks every question: drop `average_questions`.")
        stops = None
    changes = {"average_questions": mean, "stops": stops, "questions": None}
    return validate_model(CardSettings, dict(settings) | changes, "the cut-off")


def _interview_notes(old: Card, new: Card, survey: Survey) -> list[str]:
    if not new.has_stops:
        return []
    mean = predict(new, survey).mean_asked(survey.design_for().weight)
    notes = [f"With its new stop rules, it asks {mean:.1f} questions on average."]
    if [each.column for each in old.questions] != [each.column for each in new.questions]:
        notes.append("The order of its questions has changed.")
    return [*notes, *never_asked(new)]
