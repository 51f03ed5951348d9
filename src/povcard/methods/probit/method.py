"""Baulch's method: stepwise probit, survey probit, and the composite indicator as a card."""

from dataclasses import replace
from typing import Any

from povcard.core.errors import examples
from povcard.core.json_values import to_jsonable
from povcard.core.limits import MAX_QUESTIONS
from povcard.core.messages import Note
from povcard.methods.joint.columns import make_blocks
from povcard.methods.joint.screening import screen_blocks, screening_notes
from povcard.methods.probit.check import OUT_OF_ORDER, Revision, revise
from povcard.methods.probit.model import Probit, fit_predictors
from povcard.methods.probit.points import make_term
from povcard.methods.probit.predictors import Predictor, make_predictor
from povcard.methods.probit.search import StepwiseResult, search, significance_levels
from povcard.methods.steps.draft import Draft, Sample
from povcard.methods.table import DEFAULT_QUESTIONS
from povcard.stats.regression import null_log_likelihood
from povcard.stats.roc import area
from povcard.survey.card_settings import CardSettings

MAX_TERMS = 500


def fit(sample: Sample, settings: CardSettings) -> Draft:
    """Select stepwise, check the survivors against the survey design, and scale them to points."""
    pr, pe = significance_levels(settings)
    key = ("probit", settings.stepwise, settings.grouped, pr, pe)
    selected, checked = sample.cached(key, lambda: _first_stages(sample, settings))
    level = pe if settings.stepwise == "forward" else pr
    free = sum(predictor.candidate.cost == 0 for predictor in checked.predictors)
    final, revisions = revise(checked, sample, level, settings.questions or MAX_QUESTIONS - free)
    order = sorted(range(len(final.predictors)), key=lambda at: -final.loss_without(at))
    details = {
        "stepwise": {"direction": settings.stepwise, "pr": pr, "pe": pe, "exact": selected.exact},
        "terms": selected.terms,
        "moves": selected.moves,
        "check": _summarise_fit(checked, sample),
        "level": level,
        "revisions": revisions,
        "final": _summarise_fit(final, sample),
    }
    # The figures become JSON values now, but the notes are put into words only when shown.
    rows = [to_jsonable(each) | {"term": each.term, "reason": each.reason} for each in revisions]
    return Draft(
        terms=tuple(make_term(final.predictors[at], final.effects(at), sample) for at in order),
        criterion=Note("methods.criterion_p_value"),
        notes=(*selected.notes, *_notes(final, revisions, level)),
        predicted=-final.fit.index,
        details=to_jsonable(details) | {"revisions": rows},
    )


def _first_stages(sample: Sample, settings: CardSettings) -> tuple[StepwiseResult, Probit]:
    """Run the stepwise selection and refit its survivors. Neither depends on the card's length."""
    predictors = _make_predictors(sample)
    selected = search(predictors, sample, settings)
    notes = screening_notes(len(sample.candidates), len(predictors))
    checked = fit_predictors([_with_commonest_base(each) for each in selected.survivors], sample)
    return replace(selected, notes=(*notes, *selected.notes)), checked


def _make_predictors(sample: Sample) -> list[Predictor]:
    """Make the predictors, screening them if they are many: selection takes quartic time."""
    predictors = [make_predictor(each, sample) for each in sample.candidates]
    if sum(len(predictor.free_blocks) for predictor in predictors) <= MAX_TERMS:
        return predictors
    blocks = screen_blocks(sample, make_blocks(sample.candidates, sample.weight), DEFAULT_QUESTIONS)
    kept = {block.candidate.column for block in blocks}
    return [predictor for predictor in predictors if predictor.name in kept]


def _with_commonest_base(predictor: Predictor) -> Predictor:
    """Make the commonest answer the base, since a rare one makes every dummy look insignificant."""
    if predictor.candidate.ordered:
        return predictor
    answered = predictor.by_slot.mass[: len(predictor.block_of) - predictor.candidate.has_blank]
    return replace(predictor, base_slot=int(answered.argmax()))


def _summarise_fit(model: Probit, sample: Sample) -> dict[str, Any]:
    """Collect a fit's figures for the report."""
    design, test, index = sample.design, model.slopes_test(), model.fit.index
    strata = len(design.occupied_strata)
    null = null_log_likelihood(sample.poor, sample.weight)
    return {
        "households": len(index),
        "strata": strata,
        "clusters": strata + design.degrees_of_freedom,
        "indicators": len(model.predictors),
        "test": {"name": test.name, "statistic": test.statistic, "p_value": test.p_value},
        "pseudo_r_squared": 1 - model.fit.log_likelihood / null,
        "area": area(index.round(9), sample.poor, sample.weight),
        "penalised": model.ridge > 0,
        "coefficients": model.coefficients(),
    }


def _notes(final: Probit, revisions: tuple[Revision, ...], level: float) -> list[Note]:
    notes = []
    pure = examples(each.name for each in final.predictors if each.has_pure_answer)
    if final.ridge and pure:
        notes.append(Note("methods.probit_separation", columns=pure))
    elif final.ridge:
        notes.append(Note("methods.probit_joint_separation"))
    reversals = [r.column for r in revisions if (r.action, r.reason) == ("drop", OUT_OF_ORDER)]
    if reversals:
        notes.append(Note("methods.probit_reversal", columns=reversals))
    if len(final.predictors) == 1 and not final.joint_test(0).p_value < level:
        column = final.predictors[0].name
        notes.append(Note("methods.probit_none_significant", level=level, column=column))
    return notes
