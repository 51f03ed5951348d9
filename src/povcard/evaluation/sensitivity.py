"""The price of each choice: of length, of a split by group, and of assets that can be hidden."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.evaluation.paired_coverage import bootstrap_coverage
from povcard.evaluation.validation import Validation, validate
from povcard.methods.build import apply_cutoff
from povcard.stats.design import Estimate
from povcard.stats.roc import coverage_at
from povcard.survey.card_settings import CardSettings

LENGTHS = (5, 10, 20)


@dataclass(frozen=True)
class Length:
    short: bool
    questions: float  # on the card
    mean_asked: float
    coverage: float  # at the delivered card's share
    delivered: bool


@dataclass(frozen=True)
class Chosen:
    column: str
    folds: int
    on_card: bool


@dataclass(frozen=True)
class Hiding:
    """If every household gave the answer with the fewest points."""

    hidden: tuple[str, ...]
    share_eligible: float
    exclusion: float
    coverage_at_same_share: float


def coverage_by_length(
    validation: Validation, settings: CardSettings, share: float
) -> list[Length]:
    """Real cards, rebuilt in every fold: each in full, and with stops that halve its length."""
    judgements = [each.judgement for each in validation.whole.indicators.values()]
    least = max(sum(each.always for each in judgements if each.cost > 0), 1)
    most = sum(each.cost > 0 for each in judgements)
    own = _length(validation, share, delivered=True)
    lengths = [own]
    for count in sorted({min(each, most) for each in LENGTHS if min(each, most) >= least}):
        changes = {"questions": count, "average_questions": None, "stops": None}
        plain = settings.model_copy(update=changes)
        if count == own.questions and not own.short:
            full = validation
        else:
            full = validate(validation.whole, plain, validation.folds)
            lengths.append(_length(full, share, delivered=False))
        if count / 2 >= least and count / 2 != settings.average_questions:
            halved = plain.model_copy(update={"average_questions": count / 2})
            lengths.append(_length(_with_stops(full, halved), share, delivered=False))
    # A survey with few useful indicators gives the same card for several lengths.
    distinct = {replace(each, delivered=False): each for each in reversed(lengths)}
    return sorted(distinct.values(), key=lambda each: (each.short, each.mean_asked))


def _with_stops(full: Validation, settings: CardSettings) -> Validation:
    """The folds' questions and points stay, so nothing is fitted again."""
    cards = tuple(
        apply_cutoff(built.full, fold.train, built.totals, settings)[0]
        for built, fold in zip(full.built, full.folds, strict=True)
    )
    return replace(full, cards=cards, built=())


def _length(validation: Validation, share: float, delivered: bool) -> Length:
    counts = [sheet.length for card in validation.cards for sheet in card.sheets]
    short = any(card.has_stops for card in validation.cards)
    asked = validation.predictions.mean_asked(validation.survey.design_for().weight)
    return Length(short, float(np.mean(counts)), asked, _coverage(validation, share), delivered)


def _coverage(validation: Validation, share: float) -> float:
    survey = validation.survey
    return coverage_at(validation.predictions.risk, survey.poor, survey.design_for().weight, share)


def times_chosen(card: Card, validation: Validation) -> list[Chosen]:
    counts = Counter(name for each in validation.cards for name in _columns(each))
    names = dict.fromkeys([*_columns(card), *counts])
    found = [Chosen(name, counts[name], name in _columns(card)) for name in names]
    return sorted(found, key=lambda each: -each.folds)


def _columns(card: Card) -> list[str]:
    return list(dict.fromkeys(question.column for question in card.questions))


def if_hidden(card: Card, validation: Validation, share: float) -> list[Hiding]:
    """Nothing hidden, each of the card's concealable assets, and all of them."""
    own = list(dict.fromkeys(each.column for each in card.questions if each.concealable))
    if not own:
        return []
    # A fold's card may ask for other assets in their place, and those can be hidden too.
    every = {each.column for one in validation.cards for each in one.questions if each.concealable}
    cases = [((), set[str]()), *(((name,), {name}) for name in own)]
    cases += [(tuple(own), every)] if len(own) > 1 else []
    return [_hiding(validation, names, hidden, share) for names, hidden in cases]


def _hiding(
    validation: Validation, names: tuple[str, ...], hidden: set[str], share: float
) -> Hiding:
    cheated = replace(validation, cards=tuple(_cheated(card, hidden) for card in validation.cards))
    eligible, poor = cheated.predictions.eligible, validation.survey.poor
    weight = validation.survey.design_for().weight
    exclusion = float(weight @ (~eligible & ~poor)) / (float(weight @ ~poor) or np.nan)
    targeted = float(np.average(eligible, weights=weight))
    return Hiding(names, targeted, exclusion, _coverage(cheated, share))


def _cheated(card: Card, hidden: set[str]) -> Card:
    """The card as it works when every answer to these questions earns the fewest points."""
    sheets = tuple(
        sheet.model_copy(
            update={
                "questions": tuple(_flat(q) if q.column in hidden else q for q in sheet.questions)
            }
        )
        for sheet in card.sheets
    )
    return card.with_sheets(sheets)


def _flat(question: Question) -> Question:
    fewest, rule = question.points_range[0], question.per_unit
    answers = tuple(each.model_copy(update={"points": fewest}) for each in question.answers)
    rule = rule.model_copy(update={"points": 0, "base": fewest}) if rule else None
    return question.model_copy(update={"answers": answers, "per_unit": rule})


def gain_from_split(validation: Validation, settings: CardSettings, share: float) -> Estimate:
    """In coverage at an equal share, over one card for everyone on the same folds."""
    pooled = validate(validation.whole, settings.model_copy(update={"by": None}))
    survey, design = validation.survey, validation.survey.design_for()
    both = [validation.predictions, pooled.predictions]
    split, one = bootstrap_coverage(both, survey.poor, design, share, settings.seed)
    return (split.equal_share - one.equal_share).estimate(design.degrees_of_freedom)
