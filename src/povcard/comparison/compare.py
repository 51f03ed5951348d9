"""`povcard.compare`: compare methods and saved cards on one survey."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from povcard.card.card import Card, as_card
from povcard.card.model import Wording
from povcard.card.monitoring import Unit
from povcard.comparison.models import CEILING, ComparisonSpec
from povcard.comparison.result import Comparison
from povcard.comparison.tables import compare_lines
from povcard.core.errors import InputError
from povcard.core.limits import MAX_DRAWS
from povcard.core.names import Names, as_names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.evaluation.paired_coverage import DRAWS
from povcard.evaluation.surveys import check_survey_codes, study_from_arguments, survey_with_poverty
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.methods.steps.candidates import check_required_indicators
from povcard.methods.table import DEFAULT_QUESTIONS, METHODS, check_method
from povcard.survey.study import Study

CardOrPath = Card | str | Path
MIN_DRAWS = 20


@reports_progress
def compare(
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    methods: Names | None = None,
    cards: CardOrPath | Sequence[CardOrPath] | Mapping[str, CardOrPath] = (),
    ceiling: bool = False,
    vary: bool = False,
    draws: int = DRAWS,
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
    accept_labels: bool = False,
    accept_codes: bool = False,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Comparison:
    """Compare methods and saved cards on the same folds, at an equal share eligible.

    The keywords from `method` to `even_odds_score` replace keys of the study's `[card]` for every
    method. `build` describes them in full.

    Args:
        study: A study, or the path of its TOML file.
        output: The folder for report.html and results.json. With None, nothing is written.
        methods: The methods to compare. `[]` is none. The default is all of them, or none if
            there are `cards` and the study lists no indicators.
        cards: Saved cards, or their paths, to compare too. A mapping gives them names.
        ceiling: Add a regression on all indicators, which shows what a card could hope to reach.
        vary: Add variants of woe, each with another binning, coding, estimator or scaling.
        draws: The number of bootstrap draws for the paired intervals.
        method: The study's own method. It is checked, but `methods` says which are compared.
        questions: The most questions to ask. The default, 10, holds for probit too.
        average_questions: The mean length of a short interview.
        stops: The kind of stop rules.
        by: A column, each of whose groups gets its own card.
        unit: The unit of the first table and of the verdict.
        target: The share eligible at which cards are compared. The default is the poverty rate.
        coverage: The least share of the poor that each card's own cut-off reaches.
        exclusion: The least share of the non-poor that each card's own cut-off keeps out.
        cost_ratio: The relative cost of missing the poor, for each card's own cut-off.
        rule: What each card's own cut-off maximises.
        validation: How clusters are held out.
        folds: The number of folds.
        seed: The seed of the folds and of the bootstrap.
        name: The title of the cards that are built.
        stepwise: The direction of probit's selection.
        pr: The p-value at which probit removes a term.
        pe: The p-value under which probit adds a term.
        grouped: Whether probit moves an indicator's dummies together.
        double_odds_points: The points that double the odds, for woe.
        even_odds_score: The score at even odds, for woe.
        accept_labels: Go on where the survey's value labels differ from a saved card's.
        accept_codes: Go on where the survey's codes look reversed or changed for a saved card.
        force: Replace output files that hold other work.
        progress: A function that is given each `Progress`, and returns False to cancel.

    Returns:
        Each model's coverage, the paired differences and a verdict, for each line and unit.

    Raises:
        InputError: The study or a card cannot be used, or none of the methods can be fitted.

    Examples:
        >>> result = povcard.compare("demo/study.toml", methods=["woe", "pmt"], validation="split")
        >>> sorted(result.coverage)
        ['pmt', 'woe']
    """
    study = study_from_arguments(locals())
    if not MIN_DRAWS <= draws <= MAX_DRAWS:
        raise InputError("comparison.bad_draws", low=MIN_DRAWS, high=MAX_DRAWS, draws=draws)
    saved = dict(cards) if isinstance(cards, Mapping) else _name_cards(cards)
    if taken := saved.keys() & {*METHODS, CEILING}:
        raise InputError("comparison.name_of_a_method", name=min(taken))
    inputs = [*study.input_paths, *saved.values()]
    folder = OutputFolder(output, (REPORT, RESULTS), inputs, force) if output else None
    if methods is None and saved and not study.indicators:
        methods = []
    names = dict.fromkeys([*(METHODS if methods is None else as_names(methods)), *["woe"] * vary])
    for each in names:
        check_method(study.with_card(method=each))
    spec = ComparisonSpec([*names], {key: as_card(e) for key, e in saved.items()}, ceiling, vary)
    reading = ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes)
    survey = survey_with_poverty(study, *spec.cards.values(), reading=reading)
    for card in spec.cards.values():
        check_survey_codes(card, survey)
    check_required_indicators(survey)
    if not study.card.average_questions:  # This holds probit to the same length as the others.
        study = study.with_card(questions=study.card.questions or DEFAULT_QUESTIONS)
    lines = compare_lines(survey, study.card, spec, draws)
    result = Comparison(lines, study.card.validation, draws, folder.files if folder else ())
    if folder:
        folder.write({REPORT: result.report(), RESULTS: result.to_json()})
    return result


def _name_cards(cards: CardOrPath | Sequence[CardOrPath]) -> dict[str, CardOrPath]:
    """Name each card by its path, or by its fingerprint if it has none."""
    cards = [cards] if isinstance(cards, CardOrPath) else cards
    return {(f"card {e.fingerprint}" if isinstance(e, Card) else str(e)): e for e in cards}
