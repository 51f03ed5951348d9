"""`povcard.build`: build a card from a study, and validate it."""

from functools import partial
from pathlib import Path
from typing import Literal

from povcard.card.model import Wording
from povcard.card.monitoring import Unit
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.evaluation.evidence import build_evidence
from povcard.evaluation.result import Evaluation
from povcard.evaluation.surveys import study_from_arguments, survey_with_poverty
from povcard.evaluation.validated_card import build_and_validate
from povcard.io.writers.folders import CARD, REPORT, RESULTS, OutputFolder
from povcard.methods.steps.candidates import check_required_indicators
from povcard.methods.table import method_named
from povcard.survey.loading import load_survey
from povcard.survey.study import Study
from povcard.survey.survey import Survey


@reports_progress
def build(
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    method: str | None = None,
    questions: int | None = None,
    average_questions: float | None = None,
    stops: Literal["likely", "exact"] | None = None,
    by: str | None = None,
    unit: Unit | None = None,
    target: float | None = None,
    coverage: float | None = None,
    exclusion: float | None = None,
    cost_ratio: float | None = None,
    rule: Literal["accuracy", "youden"] | None = None,
    validation: Literal["folds", "split", "none"] | None = None,
    folds: int | None = None,
    seed: int | None = None,
    name: Wording | None = None,
    stepwise: Literal["backward", "forward", "both"] | None = None,
    pr: float | None = None,
    pe: float | None = None,
    grouped: bool | None = None,
    double_odds_points: float | None = None,
    even_odds_score: float | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Evaluation:
    """Build a card from a study, and measure its accuracy on held-out households.

    Each keyword from `method` to `even_odds_score` replaces the key of that name in the study's
    `[card]`. With None, the study's value holds, or else the default given here. At most one of
    `target`, `coverage`, `exclusion`, `cost_ratio` and `rule` may be given, and it replaces the
    study's rule. With no rule at all, the share eligible is the poverty rate.

    Args:
        study: A study, or the path of its TOML file.
        output: The folder for card.json, report.html and results.json. None writes nothing.
        method: "joint" (default), "woe", "scorecard", "pmt", "pat", "probit", "lda" or "pca".
        questions: The most questions to ask: 10, unless probit or a short interview chooses.
        average_questions: Make a short interview, which asks this many questions on average.
        stops: "exact" ends an interview only when the decision cannot change. "likely", which
            `average_questions` implies, ends it when the decision is clear.
        by: A column. Each of its groups gets its own questions and points.
        unit: What the shares count: "people" (default, if the study has a size) or "households".
        target: The share to make eligible, such as 0.15.
        coverage: The least share of the poor to reach.
        exclusion: The least share of the non-poor to keep out.
        cost_ratio: The cost of missing one of the poor, if including one of the others costs 1.
        rule: Maximise the share correctly classified ("accuracy"), or Youden's index ("youden").
        validation: Hold out clusters in "folds" (default), in one 70/30 "split", or "none".
        folds: The number of folds (default 5).
        seed: The seed of the folds (default 0). The points and the cut-off do not depend on it.
        name: The card's title, as one text or as a text for each language.
        stepwise: The direction of probit's selection (default "backward").
        pr: The p-value at which probit removes a term (default 0.0001).
        pe: The p-value under which probit adds a term.
        grouped: Whether probit adds and removes all of an indicator's dummies together.
        double_odds_points: The points that double the odds, for woe (default 20).
        even_odds_score: The score at even odds, for woe (default 300).
        force: Replace output files that hold other work.
        progress: A function that is given each `Progress`, and returns False to cancel.

    Returns:
        The card, as `.card`, with its accuracy and the tables of its report.

    Raises:
        InputError: The study or its survey cannot be used, or an output cannot be written.

    Examples:
        >>> result = povcard.build("demo/study.toml", method="woe", questions=5, target=0.2)
        >>> len(result.card.questions), round(result.share_eligible, 1)
        (5, 0.2)
    """
    study = study_from_arguments(locals())
    names = (CARD, REPORT, RESULTS)
    folder = OutputFolder(output, names, study.input_paths, force) if output else None
    survey = _load_survey(study)
    check_required_indicators(survey)
    built, tested, fold_settings = build_and_validate(survey, study.card)
    evidence = partial(build_evidence, built, tested, fold_settings)
    files, path = (folder.files, folder.path / CARD) if folder else ((), None)
    notes = (*survey.notes, *built.notes)
    result = Evaluation(built.card, tested, built.choice, notes, evidence, files, path)
    if folder:
        folder.write(
            {CARD: result.card.to_json(), REPORT: result.report(), RESULTS: result.to_json()}
        )
    return result


def _load_survey(study: Study) -> Survey:
    """Load the survey. If it does not say who is poor, an asset index may stand in."""
    if study.all_lines or method_named(study.card.method).needs_poverty:
        return survey_with_poverty(study)
    from povcard.methods.asset_poverty import with_asset_poverty  # seldom needed

    return with_asset_poverty(load_survey(study))
