"""Baulch's method: stepwise probit, survey probit, and the composite indicator as a card."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from povcard.core.errors import examples
from povcard.core.json_values import to_jsonable
from povcard.core.limits import MAX_QUESTIONS
from povcard.core.messages import Note
from povcard.methods.joint.columns import blocks_of
from povcard.methods.joint.screening import screened, screening_notes
from povcard.methods.probit.check import OUT_OF_ORDER, Revision, revise
from povcard.methods.probit.entries import Entry, entry_of
from povcard.methods.probit.model import Probit, fitted
from povcard.methods.probit.points import term_of
from povcard.methods.probit.search import Searched, levels_of, search
from povcard.methods.steps.draft import Draft, Sample
from povcard.methods.table import DEFAULT_QUESTIONS
from povcard.stats.regression import null_log_likelihood
from povcard.stats.roc import area
from povcard.survey.card_settings import CardSettings

MAX_TERMS = 500
# A report builds cards of many lengths on each fold, and they differ only in the last stage.
_STAGES: WeakKeyDictionary[Sample, dict[object, tuple[Searched, Probit]]] = WeakKeyDictionary()


def fit(sample: Sample, settings: CardSettings) -> Draft:
    searched, checked = _first_stages(sample, settings)
    pr, pe = levels_of(settings)
    level = pe if settings.stepwise == "forward" else pr
    free = sum(entry.candidate.cost == 0 for entry in checked.entries)
    final, revisions = revise(checked, sample, level, settings.questions or MAX_QUESTIONS - free)
    order = sorted(range(len(final.entries)), key=lambda at: -final.loss_without(at))
    details = {
        "stepwise": {"direction": settings.stepwise, "pr": pr, "pe": pe, "exact": searched.exact},
        "terms": searched.terms,
        "moves": searched.moves,
        "check": _table(checked, sample),
        "level": level,
        "revisions": revisions,
        "final": _table(final, sample),
    }
    # The figures become JSON values now, but the notes are put into words only when shown.
    rows = [to_jsonable(each) | {"term": each.term, "reason": each.reason} for each in revisions]
    return Draft(
        terms=tuple(term_of(final.entries[at], final.effects(at), sample) for at in order),
        criterion=Note("methods.criterion_p_value"),
        notes=(*searched.notes, *_notes(final, revisions, level)),
        predicted=-final.fit.index,
        details=to_jsonable(details) | {"revisions": rows},
    )


def _first_stages(sample: Sample, settings: CardSettings) -> tuple[Searched, Probit]:
    known = _STAGES.setdefault(sample, {})
    rules = (settings.stepwise, settings.grouped, *levels_of(settings))
    if rules not in known:
        entries = _entries(sample)
        searched = search(entries, sample, settings)
        notes = screening_notes(len(sample.candidates), len(entries))
        searched = replace(searched, notes=(*notes, *searched.notes))
        known[rules] = searched, fitted([_on_commonest(e) for e in searched.survivors], sample)
    return known[rules]


def _entries(sample: Sample) -> list[Entry]:
    """Backward selection takes time as the fourth power of the terms, so too many are screened."""
    entries = [entry_of(each, sample) for each in sample.candidates]
    if sum(len(entry.free_blocks) for entry in entries) <= MAX_TERMS:
        return entries
    blocks = screened(sample, blocks_of(sample.candidates, sample.weight), DEFAULT_QUESTIONS)
    kept = {block.candidate.column for block in blocks}
    return [entry for entry in entries if entry.name in kept]


def _on_commonest(entry: Entry) -> Entry:
    """A rare base would make every dummy look insignificant."""
    answered = entry.by_slot.mass[: len(entry.block_of) - entry.candidate.has_blank]
    return entry if entry.candidate.ordered else replace(entry, base_slot=int(answered.argmax()))


def _table(model: Probit, sample: Sample) -> dict[str, Any]:
    design, test, index = sample.design, model.slopes_test(), model.fit.index
    strata = len(design.occupied_strata)
    return {
        "households": len(index),
        "strata": strata,
        "clusters": strata + design.degrees_of_freedom,
        "indicators": len(model.entries),
        "test": {"name": test.name, "statistic": test.statistic, "p_value": test.p_value},
        "pseudo_r_squared": 1
        - model.fit.log_likelihood / null_log_likelihood(sample.poor, sample.weight),
        "area": area(index.round(9), sample.poor, sample.weight),
        "penalised": model.ridge > 0,
        "coefficients": model.coefficients(),
    }


def _notes(final: Probit, revisions: tuple[Revision, ...], level: float) -> list[Note]:
    notes = []
    if final.ridge:
        pure = examples(entry.name for entry in final.entries if entry.has_pure_answer)
        notes.append(
            Note("methods.probit_separation", columns=pure)
            if pure
            else Note("methods.probit_joint_separation")
        )
    turned = [r.column for r in revisions if (r.action, r.reason) == ("drop", OUT_OF_ORDER)]
    if turned:
        notes.append(Note("methods.probit_reversal", columns=turned))
    if len(final.entries) == 1 and not final.whole_test(0).p_value < level:
        column = final.entries[0].name
        notes.append(Note("methods.probit_none_significant", level=level, column=column))
    return notes
