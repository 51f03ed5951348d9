"""`povcard.evaluate`: measure how well a finished card finds the poor in a survey."""

from functools import partial
from pathlib import Path

from povcard.card.card import Card, as_card
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.evaluation.evidence import card_evidence
from povcard.evaluation.result import Evaluation
from povcard.evaluation.surveys import check_survey_codes, line_notes, survey_with_poverty
from povcard.evaluation.validation import evaluate_card, was_built_on
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.methods.steps.calibration import ensure_cutoff
from povcard.survey.study import Study, as_study


@reports_progress
def evaluate(
    card: Card | str | Path,
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    accept_labels: bool = False,
    accept_codes: bool = False,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Evaluation:
    """Measure how well a finished card finds the poor, in any survey that says who is poor.

    Args:
        card: A card, or the path of its JSON file. If it has no cut-off, the study chooses one.
        study: A study, or the path of its TOML file. It needs no `[indicators]`.
        output: The folder for report.html and results.json. With None, nothing is written.
        accept_labels: Go on where the survey's value labels differ from the card's.
        accept_codes: Go on where the survey's codes look reversed or changed.
        force: Replace output files that hold other work.
        progress: A function that is given each `Progress`, and returns False to cancel.

    Returns:
        The card's accuracy. `headline.basis` is "same survey" if these households built the card.

    Raises:
        InputError: The survey does not say who is poor, or does not fit the card.

    Examples:
        >>> result = povcard.evaluate("demo/card.json", "demo/study.toml")
        >>> result.headline.basis, result.coverage > result.share_eligible
        ('same survey', True)
    """
    card_path = None if isinstance(card, Card) else card
    study, card = as_study(study), as_card(card)
    inputs = [card_path, *study.input_paths]
    folder = OutputFolder(output, (REPORT, RESULTS), inputs, force) if output else None
    reading = ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes)
    survey = survey_with_poverty(study, card, reading=reading)
    check_survey_codes(card, survey)
    notes = (*survey.notes, *line_notes(card, survey))
    card, choice = ensure_cutoff(card, survey, study.card)
    if choice:
        notes += (Note("evaluation.cutoff_chosen"),)
    in_sample = was_built_on(card, survey)
    validation = evaluate_card(card, survey, "same survey" if in_sample else "given survey")
    predictions, weight = validation.predictions, validation.design.weight
    if len(predictions.problem) == len(survey):
        raise InputError(
            "evaluation.nobody_scored", n=len(survey), problem=predictions.problem[0]
        ).within(survey.table.name)
    share = float(weight @ predictions.eligible / weight.sum())
    evidence = partial(card_evidence, card, validation, share)
    files, path = folder.files if folder else (), Path(card_path) if card_path else None
    result = Evaluation(card, validation, choice, notes, evidence, files, path)
    if folder:
        folder.write({REPORT: result.report(), RESULTS: result.to_json()})
    return result
