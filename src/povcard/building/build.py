"""`povcard.build`: build a card from a study, and validate it."""

from functools import partial
from pathlib import Path
from typing import Any

from povcard.evaluation.evidence import evidence_of_build
from povcard.evaluation.result import Evaluation
from povcard.evaluation.surveys import survey_with_poverty
from povcard.evaluation.validated_card import build_and_validate
from povcard.io.writers.folders import CARD, REPORT, RESULTS, OutputFolder
from povcard.methods.steps.candidates import check_required_indicators
from povcard.methods.table import check_method, method_named
from povcard.survey.loading import load_survey
from povcard.survey.study import Study, as_study
from povcard.survey.survey import Survey


def build(
    study: Study | str | Path, output: str | Path | None = None, *, force: bool = False, **card: Any
) -> Evaluation:
    """Build and validate a card; with `output`, write card.json, report.html and results.json.

    Further keywords replace keys of the study's `[card]`: `build(study, method="woe")`.
    """
    study = as_study(study).with_card(**card)
    check_method(study)
    folder = (
        OutputFolder(output, (CARD, REPORT, RESULTS), study.input_paths, force) if output else None
    )
    survey, settings = _survey_to_build_on(study), study.card
    check_required_indicators(survey)
    built, validation, in_folds = build_and_validate(survey, settings)
    gather = partial(evidence_of_build, built, validation, in_folds)
    files = folder.files if folder else ()
    path = folder.path / CARD if folder else None
    result = Evaluation(built.card, validation, built.choice, built.notes, gather, files, path)
    if folder:
        folder.write(
            {CARD: result.card.to_json(), REPORT: result.report(), RESULTS: result.to_json()}
        )
    return result


def _survey_to_build_on(study: Study) -> Survey:
    if study.all_lines or method_named(study.card.method).needs_poverty:
        return survey_with_poverty(study)
    from povcard.methods.asset_poverty import with_asset_poverty

    return with_asset_poverty(load_survey(study))
