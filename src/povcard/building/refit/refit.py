"""`povcard.refit`: keep a card's questions and answers, and fit its points anew."""

from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Literal

from povcard.building.refit import edits, planning
from povcard.building.refit.adding import add_question, with_indicator
from povcard.building.refit.changes import count_side_changes, list_changes
from povcard.building.refit.checks import points_notes
from povcard.building.refit.comparison import compare_coverage
from povcard.building.refit.fitting import Plan, fit_card, validate_plan
from povcard.building.refit.merging import merge_answers
from povcard.building.refit.old_card import OldCard, find_old_card
from povcard.building.refit.result import Refit
from povcard.building.refit.text import HeldOut
from povcard.card.card import REFIT, Card, as_card
from povcard.card.group_keys import cutoffs_of
from povcard.card.model import validate_model
from povcard.core.messages import Note
from povcard.core.names import Names, as_names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.evaluation.error_components import with_error_components
from povcard.evaluation.evidence import card_evidence
from povcard.evaluation.surveys import check_survey_codes, survey_with_poverty
from povcard.evaluation.validation import evaluate_card, split_folds
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import CARD, REPORT, RESULTS, OutputFolder
from povcard.methods.interview.stops import unreached_question_notes
from povcard.methods.steps.correlations import fit_correlations
from povcard.methods.table import METHODS
from povcard.survey.card_settings import CutoffRule
from povcard.survey.loading import load_survey
from povcard.survey.study import Study, as_study
from povcard.survey.survey import Survey


@reports_progress
def refit(
    card: Card | str | Path,
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    drop: Names | None = None,
    add: Names | None = None,
    merge: Names | None = None,
    previous: Card | str | Path | None = None,
    share: float | None = None,
    validation: Literal["folds", "split", "none"] | None = None,
    seed: int | None = None,
    accept_labels: bool = False,
    accept_codes: bool = False,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Refit:
    """Keep a card's questions and answers, fit its points anew, and compare it with the old card.

    Only the changes asked for are made: questions are dropped, then answers merged, then questions
    added. The card keeps its kind and scale. Its look-ups, cut-off and stop rules are renewed.

    Args:
        card: A card, or the path of its JSON file. It may have been edited.
        study: A study, or the path of its TOML file. The points are fitted on its survey.
        output: The folder for card.json, report.html and results.json. None writes nothing.
        drop: The column or wording of a question to drop, or several. Terms made from it go too.
        add: An indicator of the study or a column of its survey to ask last, or several.
        merge: Answers to merge, such as "floor=Earth+Wood" or "size=4 to 6", or several such.
        previous: The card before `card` was edited. The new card is compared with this one.
        share: The share to make eligible. By default it is the old card's share on this survey,
            or the study's rule if that is not known. A cut-off in money stays as it is.
        validation: Hold out clusters in "folds", in one 70/30 "split", or "none". None takes the
            study's.
        seed: The seed of the folds. The new card's points do not depend on it.
        accept_labels: Go on where the survey's value labels differ from the card's.
        accept_codes: Go on where the survey's codes look reversed or changed.
        force: Replace output files that hold other work.
        progress: A function that is given each `Progress`, and returns False to cancel.

    Returns:
        The new card, as `.card`, with its accuracy, its `.comparison` and its `.changes`.

    Raises:
        InputError: A change names nothing on the card, or the survey does not fit the card.

    Examples:
        >>> result = povcard.refit("demo/card.json", "demo/study.toml", drop="hhsize")
        >>> [(each.column, each.change) for each in result.changes.questions]
        [('hhsize', 'dropped')]
        >>> result.comparison.difference.value < 0
        True
    """
    study = as_study(study).with_card(validation=validation, seed=seed)
    validate_model(CutoffRule, {"target": share}, Note("building.the_cutoff"))
    given = as_card(card, to_refit=True)
    earlier = None if previous is None else as_card(previous, to_refit=True)
    remaining = edits.drop_questions(edits.unfitted(given), as_names(drop))
    agreed = reduce(merge_answers, as_names(merge), remaining)
    inputs = [card, previous, *study.input_paths]
    folder = OutputFolder(output, (CARD, REPORT, RESULTS), inputs, force) if output else None
    reading = ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes)
    survey = _load_survey(study, remaining, reading)
    planning.unscored_notes(remaining, survey)  # This refuses a survey that does not fit the card.
    old = find_old_card(given, earlier, remaining, survey)
    # The stored correlations still hold for the questions whose points were not edited.
    unedited = remaining.model_copy(update={"correlations": given.correlations})
    check_survey_codes(old.standing if old.is_whole else unedited, survey)
    before = planning.old_share(old, survey)
    settings = planning.cutoff_settings(survey, share or before)
    for name in as_names(add):
        survey, column = with_indicator(survey, name)
        agreed = add_question(agreed, survey, column, settings)
    bands, notes = planning.plan_bands(given, remaining, old, survey, share is None)
    keeps_cutoff = bool(given.predicts and cutoffs_of(given) and share is None)
    plan = Plan(agreed, old.original, given, settings, keeps_cutoff, bands)
    result = _fit_and_compare(plan, old, survey, before, notes)
    if folder:
        result = replace(result, files=folder.files, card_path=folder.path / CARD)
        folder.write(
            {CARD: result.card.to_json(), REPORT: result.report(), RESULTS: result.to_json()}
        )
    return result


def _load_survey(study: Study, card: Card, reading: ReadingOptions) -> Survey:
    """Load the survey. If it does not say who is poor, an asset index may stand in."""
    if study.all_lines or card.method not in METHODS or METHODS[card.method].needs_poverty:
        return survey_with_poverty(study, card, reading=reading)
    from povcard.methods.asset_poverty import with_asset_poverty  # seldom needed

    return replace(with_asset_poverty(load_survey(study)), reading=reading)


def _fit_and_compare(
    plan: Plan, old: OldCard, survey: Survey, share_before: float | None, notes: list[Note]
) -> Refit:
    """Fit the card on the whole survey, validate it, and set it against the old card."""
    notes = [*survey.notes, *old.messages, *planning.unscored_notes(plan.card, survey), *notes]
    built, fits = fit_card(plan, survey)
    choice = built.choice
    notes += planning.money_notes(plan, choice.share, share_before, survey)
    if choice.target is not None and choice.target == share_before:
        choice = replace(choice, rule=Note("building.refit_rule_old_share"))
    in_folds, held_out = plan.at_share(choice.share), None
    if plan.settings.validation != "none":
        held_out = validate_plan(in_folds, survey, split_folds(survey, plan.settings))
    card = _finish(with_error_components(built.card, survey, built.totals, held_out), survey)
    correlations = fit_correlations(built.full, built.totals, survey.design.weight)
    card = card.model_copy(update={"correlations": correlations})
    tested = held_out or evaluate_card(card, survey, "same survey")
    changes = list_changes(old.original, card, fits, count_side_changes(old.standing, card, survey))
    notes += [*points_notes(card, fits), *edits.still_asked_notes(old.original, card)]
    notes += planning.survey_notes(card, plan.given, survey)
    notes += unreached_question_notes(card) if card.has_stops else []
    added = dict.fromkeys(each.column for each in changes.questions if each.change == "added")
    return Refit(
        card,
        tested,
        choice,
        tuple(notes),
        partial(card_evidence, card, tested, choice.share, built.totals),
        comparison=compare_coverage(card, in_folds, tested, old, choice.share),
        changes=changes,
        held_out=HeldOut(tested.held_out, old.chosen_here, tuple(added)),
    )


def _finish(card: Card, survey: Survey) -> Card:
    """Record how the card was made, and tie its points to its new look-ups."""
    size = survey.indicators.get(survey.study.survey.size or "")
    card = edits.without_unused_sources(card, bool(size and size.derivation.member_columns))
    method = card.method if card.method in METHODS else REFIT
    return card.model_copy(update={"method": method, "unit": survey.study.unit}).with_checksum()
