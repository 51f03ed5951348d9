"""Judge each indicator on its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from povcard.core.errors import InputError
from povcard.core.names import Names
from povcard.evaluation.surveys import survey_with_poverty
from povcard.indicators.page import indicators_page
from povcard.indicators.tables import Indicators, rank_indicators
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.survey.study import Study, as_study


def indicators(
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    by: Names | None = None,
    outcomes: Names | None = None,
    pairs: Sequence[Sequence[str]] = (),
    force: bool = False,
) -> Indicators:
    """Each indicator's ROC area and IV, for each line; with `output`, write the report.

    `by` names columns of groups and `outcomes` other 0/1 columns, in place of those in the study.
    `pairs` are indicators to test against each other, besides the leaders.
    """
    study = as_study(study)
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise InputError("A pair names two indicators: --pair floor,roof, or [('floor', 'roof')].")
    given = {"groups": by, "outcomes": outcomes}
    study = study.changed(report={key: names for key, names in given.items() if names})
    folder = OutputFolder(output, (REPORT, RESULTS), study.input_paths, force) if output else None
    groups = (
        study.report.groups if by or not study.card.by else (study.card.by, *study.report.groups)
    )
    asked = [(first, second) for first, second in pairs]
    result = rank_indicators(survey_with_poverty(study), groups, study.report.outcomes, asked)
    if folder:
        result = replace(result, files=folder.files)
        folder.write({REPORT: indicators_page(result), RESULTS: result.to_json()})
    return result
