"""Build a card, judge one, or give it another cut-off."""

from functools import partial
from pathlib import Path

from povcard.card.card import Card, as_card
from povcard.evaluation.evidence import evidence_of
from povcard.evaluation.result import Evaluation
from povcard.evaluation.surveys import (
    check_survey_codes,
    line_notes,
    refuse_unscored,
    survey_with_poverty,
)
from povcard.evaluation.validation import evaluate_card
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.methods.steps.calibration import ensure_cutoff
from povcard.survey.study import Study, as_study


def evaluate(
    card: Card | str | Path,
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    accept_labels: bool = False,
    accept_codes: bool = False,
    force: bool = False,
) -> Evaluation:
    """Judge any card on a survey that has welfare; with `output`, write its report."""
    study, given = as_study(study), as_card(card)
    folder = (
        OutputFolder(output, (REPORT, RESULTS), [card, *study.input_paths], force)
        if output
        else None
    )
    survey = survey_with_poverty(
        study, given, reading=ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes)
    )
    check_survey_codes(given, survey)
    notes = line_notes(given, survey)
    given, choice = ensure_cutoff(given, survey, study.card)
    if choice:
        notes.append("The card has no cut-off, so one is chosen here. povcard cutoff saves it.")
    validation = evaluate_card(given, survey)
    refuse_unscored(validation.predictions.problem, survey)
    weight = survey.design_for().weight
    share = float(weight @ validation.predictions.eligible / weight.sum())
    gather = partial(evidence_of, given, validation, share)
    files, path = folder.files if folder else (), None if isinstance(card, Card) else Path(card)
    result = Evaluation(given, validation, choice, notes, gather, files, path)
    if folder:
        folder.write({REPORT: result.report(), RESULTS: result.to_json()})
    return result
