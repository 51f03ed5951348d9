"""`povcard.indicators`: measure how well each indicator finds the poor on its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from povcard.core.errors import InputError
from povcard.core.names import Names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.evaluation.surveys import survey_with_poverty
from povcard.indicators.page import indicators_page
from povcard.indicators.ranking import rank_indicators
from povcard.indicators.result import Indicators
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.survey.study import Study, as_study


@reports_progress
def indicators(
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    by: Names | None = None,
    outcomes: Names | None = None,
    pairs: Sequence[Sequence[str]] = (),
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Indicators:
    """Rank a study's indicators by ROC area, with their information values and paired tests.

    Args:
        study: A study, or the path of its TOML file.
        output: The folder for report.html and results.json. With None, nothing is written.
        by: Columns whose groups get areas of their own, in place of the study's.
        outcomes: Other yes/no columns to predict besides poverty, in place of the study's.
        pairs: Pairs of indicators to test against each other, besides the best ten.
        force: Replace output files that hold other work.
        progress: A function that is given each `Progress`, and returns False to cancel.

    Returns:
        Each indicator's accuracy, for each poverty line, outcome and group.

    Raises:
        InputError: No indicator is usable, or a name is not that of an indicator or a column.

    Examples:
        >>> found = povcard.indicators("demo/study.toml", by="urban", pairs=[("floor", "roof")])
        >>> found.trade_off("floor")["answer"].to_list()
        ['Earth', 'Wood', 'Cement', 'Tile']
    """
    study = as_study(study)
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise InputError("indicators.bad_pair")
    given = {"groups": by, "outcomes": outcomes}
    study = study.changed(report={key: names for key, names in given.items() if names})
    folder = OutputFolder(output, (REPORT, RESULTS), study.input_paths, force) if output else None
    groups = study.report.groups
    if study.card.by and not by:
        groups = (study.card.by, *groups)
    result = rank_indicators(survey_with_poverty(study), groups, [(a, b) for a, b in pairs])
    if folder:
        result = replace(result, files=folder.files)
        folder.write({REPORT: indicators_page(result), RESULTS: result.to_json()})
    return result
