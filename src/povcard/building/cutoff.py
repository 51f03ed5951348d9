"""`povcard.cutoff`: keep a card's points, and give it a new cut-off."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from povcard.card.card import Card, as_card
from povcard.card.group_keys import cutoffs_of
from povcard.card.model import validate_model
from povcard.card.table_layout import UNFITTED
from povcard.core.errors import InputError
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note, tr
from povcard.evaluation.error_components import with_renewed_errors
from povcard.evaluation.surveys import check_survey_codes, line_notes, survey_with_poverty
from povcard.evaluation.text import cutoff_paragraph
from povcard.evaluation.validation import predict
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import OutputFolder
from povcard.methods.build import apply_cutoff, check_can_stop
from povcard.methods.interview.shorten import with_exact_stops
from povcard.methods.interview.stops import unreached_question_notes
from povcard.methods.steps.calibration import calibrate, set_cutoffs, with_cutoff
from povcard.methods.steps.correlations import fit_correlations
from povcard.methods.steps.cutoffs import CutoffChoice
from povcard.methods.steps.questions import with_known_values
from povcard.methods.steps.totals import Totals, full_totals
from povcard.methods.table import method_named
from povcard.rendering.results import Result
from povcard.rendering.terminal import Block
from povcard.scoring.ranking import has_one_ranking
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.study import Study, as_study
from povcard.survey.survey import Survey


@dataclass(frozen=True, eq=False, repr=False)
class NewCutoff(Result):
    """A card with a new cut-off.

    Attributes:
        card: The new card.
        choice: The rule that chose the cut-off, each group's cut-off, and the nearest other ones.
        notes: What else changed on the card, and what a user should know about the survey.
    """

    card: Card
    choice: CutoffChoice
    messages: tuple[Note, ...]

    @property
    def cutoff(self) -> float | None:
        """The least poor score, or predicted welfare, that is eligible. With groups, None."""
        return self.card.cutoff

    @property
    def share_eligible(self) -> float:
        """The share of the survey's people or households that the new card makes eligible."""
        return self.choice.share

    def to_dict(self) -> dict[str, Any]:
        choice, notes = to_jsonable(self.choice), to_jsonable(self.messages)
        return {"fingerprint": self.card.fingerprint, **choice, "notes": notes}

    def blocks(self) -> list[Block]:
        closing = tr("The new card is {fingerprint}.", fingerprint=self.card.fingerprint)
        opening = cutoff_paragraph(self.choice, self.card, self.card.unit)
        return [" ".join([opening, *map(str, self.messages), closing])]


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
    """Keep a card's questions and points, and give it a new cut-off and new stop rules.

    Give at most one of `share`, `coverage`, `exclusion`, `cost_ratio` and `rule`. With none, the
    study's rule holds. A card whose points were edited also gets new likelihoods from the survey.
    The cut-off is on the card's own scale, and so in money if the card predicts welfare.

    Args:
        card: A card, or the path of its JSON file.
        study: A study, or the path of its TOML file. The cut-off is chosen on its survey.
        output: The file for the new card. With None, nothing is written.
        share: The share to make eligible, such as 0.15.
        coverage: The least share of the poor to reach.
        exclusion: The least share of the non-poor to keep out.
        cost_ratio: The cost of missing one of the poor, if including one of the others costs 1.
        rule: Maximise the share correctly classified ("accuracy"), or Youden's index ("youden").
        average_questions: Make a short interview, which asks this many questions on average.
        stops: "exact" ends an interview only when the decision cannot change, and keeps the card's
            own cut-off if no rule is given. "none" asks everything. None keeps the card's kind.
        accept_labels: Go on where the survey's value labels differ from the card's.
        accept_codes: Go on where the survey's codes look reversed or changed.
        force: Replace an output file that holds other work.

    Returns:
        The new card, as `.card`, with its cut-off and the share that it makes eligible.

    Raises:
        InputError: The keywords conflict, or the survey does not fit the card.

    Examples:
        >>> result = povcard.cutoff("demo/card.json", "demo/study.toml", share=0.2)
        >>> round(result.share_eligible, 1)
        0.2
    """
    study, old = as_study(study), as_card(card, to_refit=True)
    if old.checksum == UNFITTED:
        raise InputError("building.points_left_empty")
    method_named(study.card.method)  # This refuses an unknown method.
    keys = {"target": share, "coverage": coverage, "exclusion": exclusion, "cost_ratio": cost_ratio}
    new_rule = validate_model(CutoffRule, keys | {"rule": rule}, Note("building.the_cutoff"))
    has_rule = new_rule != CutoffRule()
    settings = study.card.with_rule(new_rule) if has_rule else study.card
    settings = _with_stop_settings(old, settings, average_questions, stops)
    check_can_stop(old, settings)
    path, inputs = Path(output or ""), [card, *study.input_paths]
    folder = OutputFolder(path.parent, [path.name], inputs, force) if output else None
    reading = ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes)
    survey = survey_with_poverty(study, old, reading=reading)
    if not old.needs_refit:  # An edited card's correlations are out of date.
        check_survey_codes(old, survey)
    new, totals, notes = _recalibrate(old, survey)
    cutoffs = cutoffs_of(old)
    if stops == "exact" and cutoffs and not has_rule and not old.needs_refit:
        unchanged = CutoffChoice(Note("building.rule_unchanged"), cutoffs, share=0)
        new, choice = with_exact_stops(new, survey, totals, unchanged)
    elif old.by and has_one_ranking(old):  # The new look-ups must not move what `evaluate` showed.
        choice = with_cutoff(old, survey, totals, settings)[1]
        new = set_cutoffs(new, choice)
        notes.append(Note("building.groups_by_welfare"))
    else:
        new, choice = apply_cutoff(new, survey, totals, settings)
    notes += _interview_notes(old, new, survey)
    new = with_renewed_errors(new, old.has_stops, survey, totals)
    new = new.with_checksum() if _needs_lookups(old) or old.checksum else new
    new = new.with_group_cards(new.group_cards)  # This checks the bands against edited points.
    if folder:
        folder.write({path.name: new.to_json()})
    return NewCutoff(new, choice, (*survey.notes, *notes, *line_notes(new, survey)))


def _needs_lookups(card: Card) -> bool:
    return card.needs_refit or not card.lines


def _recalibrate(old: Card, survey: Survey) -> tuple[Card, Totals, list[Note]]:
    """Remove a card's stop rules, and fit any look-ups or correlations that are absent or stale."""
    card, notes = old.without_stops().model_copy(update={"unit": survey.study.unit}), []
    card = with_known_values(card, survey) if old.is_built and old.checksum else card
    totals = full_totals(card, survey)
    if not totals.scored.any():
        raise InputError("building.nobody_scored", n=len(survey)).within(survey.table.name)
    if unscored := int((~totals.scored).sum()):
        notes.append(Note("building.some_unscored", unscored=unscored, n=len(survey)))
    if _needs_lookups(old):
        card = calibrate(card, survey, totals).model_copy(update={"monitoring": None})
        notes.append(Note("building.new_likelihoods"))
    if _needs_lookups(old) or (old.checksum and not old.correlations):
        correlations = fit_correlations(card, totals, survey.design.weight)
        card = card.model_copy(update={"correlations": correlations})
    return card, totals, notes


def _with_stop_settings(
    card: Card, settings: CardSettings, mean: float | None, stops: str | None
) -> CardSettings:
    """Return the stop settings requested, or the card's own if none were."""
    if mean is None and stops is None:
        mean = card.average_questions
        stops = "exact" if card.has_stops and not mean else None
    if stops == "none":
        if mean is not None:
            raise InputError("building.length_without_stops")
        stops = None
    changes = {"average_questions": mean, "stops": stops, "questions": None}
    return validate_model(CardSettings, dict(settings) | changes, Note("building.the_cutoff"))


def _interview_notes(old: Card, new: Card, survey: Survey) -> list[Note]:
    """Say how new stop rules change the interview."""
    if not new.has_stops:
        return []
    mean = predict(new, survey).mean_asked(survey.design_for().weight)
    notes = [Note("building.new_mean_length", mean=mean)]
    if [each.column for each in old.questions] != [each.column for each in new.questions]:
        notes.append(Note("building.new_order"))
    return [*notes, *unreached_question_notes(new)]
