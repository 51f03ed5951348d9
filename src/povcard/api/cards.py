"""Build a card, judge one, or give it another cut-off."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import Any, Literal

from povcard.analysis.building import build_and_validate
from povcard.analysis.evidence import evidence_of, evidence_of_build
from povcard.analysis.monitoring.stored import with_renewed_errors
from povcard.analysis.validate import judged_as_it_is, verdicts_of
from povcard.api.folders import CARD, REPORT, RESULTS, Folder
from povcard.api.judged import JudgedCard
from povcard.card.binding import expected_headers
from povcard.card.card import Card, as_card
from povcard.card.code_check import check_codes
from povcard.card.model import checked
from povcard.errors import InputError
from povcard.methods.build import finish
from povcard.methods.calibration import calibrated, with_any_cutoff
from povcard.methods.candidates import refuse_blank_musts
from povcard.methods.correlations import fit_correlations
from povcard.methods.cutoffs import Choice
from povcard.methods.interview.shorten import with_exact_stops
from povcard.methods.interview.stops import never_asked
from povcard.methods.questions import with_known_values
from povcard.methods.scored import full_totals
from povcard.outputs.sentences import cutoff_sentence
from povcard.results import Result, plain
from povcard.survey.disagreements import disagreements
from povcard.survey.loading import load_survey
from povcard.survey.study import CardSettings, CutoffRule, Study, as_study
from povcard.survey.survey import Survey


def build(
    study: Study | str | Path, output: str | Path | None = None, *, force: bool = False, **card: Any
) -> JudgedCard:
    """Build and validate a card; with `output`, write card.json, report.html and results.json.

    Further keywords replace keys of the study's `[card]`: `build(study, method="woe")`.
    """
    study = as_study(study).with_card(**card)
    folder = Folder(output, (CARD, REPORT, RESULTS), study.input_paths, force) if output else None
    survey, settings = _survey_to_build_on(study), study.card
    refuse_blank_musts(survey)
    built, validation, in_folds = build_and_validate(survey, settings)
    gather = partial(evidence_of_build, built, validation, in_folds)
    files = folder.files if folder else ()
    path = folder.path / CARD if folder else None
    result = JudgedCard(built.card, validation, built.choice, built.notes, gather, files, path)
    if folder:
        folder.write(
            {CARD: result.card.to_json(), REPORT: result.report(), RESULTS: result.to_json()}
        )
    return result


def evaluate(
    card: Card | str | Path,
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    accept_labels: bool = False,
    accept_codes: bool = False,
    force: bool = False,
) -> JudgedCard:
    """Judge any card on a survey that has welfare; with `output`, write its report."""
    study, given = as_study(study), as_card(card)
    folder = (
        Folder(output, (REPORT, RESULTS), [card, *study.input_paths], force) if output else None
    )
    survey = survey_with_poverty(study, given)
    if not accept_codes:
        check_survey_codes(given, survey, accept_labels)
    notes = _line_notes(given, survey)
    given, choice = with_any_cutoff(given, survey, study.card, accept_labels)
    if choice:
        notes.append("The card has no cut-off, so one is chosen here. povcard cutoff saves it.")
    validation = judged_as_it_is(given, survey, accept_labels)
    _refuse_unscored(validation.verdicts.problem, survey)
    weight = survey.design_for().weight
    share = float(weight @ validation.verdicts.eligible / weight.sum())
    gather = partial(evidence_of, given, validation, share)
    files, path = folder.files if folder else (), None if isinstance(card, Card) else Path(card)
    result = JudgedCard(given, validation, choice, notes, gather, files, path)
    if folder:
        folder.write({REPORT: result.report(), RESULTS: result.to_json()})
    return result


@dataclass(frozen=True, eq=False, repr=False)
class NewCutoff(Result):
    card: Card
    choice: Choice
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"fingerprint": self.card.fingerprint, **plain(self.choice), "notes": self.notes}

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
    asked = {
        "target": share,
        "coverage": coverage,
        "exclusion": exclusion,
        "cost_ratio": cost_ratio,
    }
    new_rule = checked(CutoffRule, asked | {"rule": rule}, "the cut-off")
    settings = study.card if new_rule == CutoffRule() else study.card.with_rule(new_rule)
    folder = None
    if output:
        folder = Folder(Path(output).parent, [Path(output).name], [card, *study.input_paths], force)
    survey = survey_with_poverty(study, old)
    if not (accept_codes or old.needs_refit):  # A changed card's correlations are out of date.
        check_survey_codes(old, survey, accept_labels)
    settings = _with_stops(old, settings, average_questions, stops)
    new, notes = old.without_stops().model_copy(update={"unit": study.unit}), [*survey.notes]
    new = with_known_values(new, survey) if old.method and old.checksum else new
    totals = full_totals(new, survey, accept_labels)
    if unscored := int((~totals.scored).sum()):
        _refuse_unscored(["no answer on the card"] * unscored, survey)
        notes.append(
            f"The card cannot score {unscored:,} of the {len(survey):,} households. They count as "
            "not eligible, which leaves their places to others. povcard evaluate gives the reasons."
        )
    refit = old.needs_refit or not old.lines
    if refit:
        new = calibrated(new, survey, totals).model_copy(update={"monitoring": None})
        notes.append("Its likelihoods are now from this survey.")
    if refit or (old.checksum and not old.correlations):
        correlations = fit_correlations(new, totals, survey.design.weight)
        new = new.model_copy(update={"correlations": correlations})
    cutoffs = tuple(sheet.cutoff for sheet in old.sheets if sheet.cutoff is not None)
    if stops == "exact" and cutoffs and new_rule == CutoffRule() and not old.needs_refit:
        new, choice = with_exact_stops(new, survey, totals, Choice("it was", cutoffs, share=0))
    else:
        new, choice = finish(new, survey, totals, settings)
    notes += _interview_notes(old, new, survey, accept_labels)
    new = with_renewed_errors(new, old.has_stops, survey, totals, accept_labels)
    new = new.with_checksum() if refit or old.checksum else new
    if folder:
        folder.write({folder.files[0].name: new.to_json()})
    return NewCutoff(new, choice, (*notes, *_line_notes(new, survey)))


def survey_with_poverty(study: Study, *cards: Card) -> Survey:
    if not study.all_lines:
        raise InputError(
            f"{study.name}: say who is poor: `welfare` in [survey] with a line in [lines], or a "
            "ready 0/1 column as `poor` in [survey]."
        )
    survey = load_survey(study, [name for card in cards for name in expected_headers(card)])
    notes = dict.fromkeys(note for card in cards for note in disagreements(card, survey))
    return replace(survey, notes=(*survey.notes, *notes))


def check_survey_codes(card: Card, survey: Survey, accept_labels: bool) -> None:
    """Refuse a survey whose codes seem to mean other answers than the card's."""
    if card.correlations:
        table = survey.table
        check_codes(card, *survey.scorer(card, accept_labels), table.value_labels, table.name)


def _survey_to_build_on(study: Study) -> Survey:
    if study.all_lines or study.card.method != "pca":
        return survey_with_poverty(study)
    from povcard.methods.asset_poverty import with_asset_poverty

    return with_asset_poverty(load_survey(study))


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
    return checked(CardSettings, dict(settings) | changes, "the cut-off")


def _interview_notes(old: Card, new: Card, survey: Survey, accept_labels: bool) -> list[str]:
    if not new.has_stops:
        return []
    mean = verdicts_of(new, survey, accept_labels).mean_asked(survey.design_for().weight)
    notes = [f"With its new stop rules, it asks {mean:.1f} questions on average."]
    if [each.column for each in old.questions] != [each.column for each in new.questions]:
        notes.append("The order of its questions has changed.")
    return [*notes, *never_asked(new)]


def _line_notes(card: Card, survey: Survey) -> list[str]:
    first = next(iter(survey.lines))
    if not card.lines or card.lines[0] == first:
        return []
    return [
        f"The card was made for the line {card.lines[0]!r}, and is held here against {first!r}."
    ]


def _refuse_unscored(problems: list[str], survey: Survey) -> None:
    if len(problems) == len(survey):
        raise InputError(
            f"{survey.table.name}: the card can score none of its {len(survey):,} households "
            f"({problems[0]}). Run povcard score to see each reason."
        )
