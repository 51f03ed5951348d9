"""How accuracy changes with a card's length, with a card for each group, and with hidden assets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.question import Question
from povcard.core.messages import Note
from povcard.core.parallel import parallel_map
from povcard.core.progress import track
from povcard.evaluation.paired_coverage import bootstrap_coverage
from povcard.evaluation.validation import Predictions, Validation, predict, ranks_by_score, validate
from povcard.methods.build import apply_cutoff, build_card
from povcard.methods.steps.step_scale import StepScale
from povcard.methods.steps.totals import full_totals, points_by_question
from povcard.stats.arrays import Floats
from povcard.stats.design import Estimate
from povcard.stats.roc import coverage_at
from povcard.survey.card_settings import CardSettings
from povcard.survey.survey import Survey

LENGTHS = (5, 10, 20)


@dataclass(frozen=True)
class CoverageAtLength:
    """The held-out coverage of cards of one length."""

    short: bool  # whether the cards have stop rules
    questions: float  # on the card
    mean_asked: float
    coverage: float  # at the share that the delivered card makes eligible
    delivered: bool


@dataclass(frozen=True)
class SelectionFrequency:
    """The number of folds whose cards ask a question."""

    column: str
    folds: int
    on_card: bool  # whether the delivered card asks it


@dataclass(frozen=True)
class ConcealmentEffect:
    """The accuracy if every household gave the poorest answer to some questions."""

    hidden: tuple[str, ...]
    share_eligible: float
    exclusion: float
    coverage_at_same_share: float


def coverage_by_length(
    validation: Validation, settings: CardSettings, share: float
) -> list[CoverageAtLength]:
    """Build cards of several lengths in each fold, in full and with stops that halve the length."""
    asked = [each.spec for each in validation.survey.indicators.values()]
    asked = [spec for spec in asked if spec.cost > 0]
    min_length = max(sum(spec.always for spec in asked), 1)
    lengths = sorted(n for n in {min(each, len(asked)) for each in LENGTHS} if n >= min_length)
    own = _coverage_at_length(validation, validation.cards, validation.predictions, share)

    def run(task: tuple[int, int]) -> list[tuple[Card, Predictions]]:
        """Test one fold's new cards of one length: the full one and the short one, as needed."""
        length, index = task
        fold, built, cards = validation.folds[index], validation.built[index], []
        changes = {"questions": length, "average_questions": None, "stops": None}
        plain = settings.model_copy(update=changes)
        if length != own.questions or own.short:
            built = build_card(fold.train, plain, None, fold.samples)
            cards.append(built.card)
        if length / 2 >= min_length and length / 2 != settings.average_questions:
            halved = plain.model_copy(update={"average_questions": length / 2})
            cards.append(apply_cutoff(built.full, fold.train, built.totals, halved)[0])
        is_only = len(validation.folds) == 1
        return [(card, predict(card, fold.test, ranks_by_score(card, is_only))) for card in cards]

    # The longest cards go first, so that no core is left with a long one at the end.
    folds, rows = range(len(validation.folds)), [own]
    tasks = list(product(reversed(lengths), folds))
    done = dict(
        zip(tasks, parallel_map(run, tasks, Note("evaluation.trying_lengths")), strict=True)
    )
    for length in lengths:
        for tested in zip(*(done[length, index] for index in folds), strict=True):
            cards, by_fold = zip(*tested, strict=True)
            predictions = Predictions.concatenate(by_fold)
            rows.append(_coverage_at_length(validation, cards, predictions, share))
    # A survey with few useful indicators gives the same card for several lengths.
    distinct = [replace(row, delivered=row == own) for row in dict.fromkeys(reversed(rows))]
    return sorted(distinct, key=lambda row: (row.short, row.mean_asked))


def _coverage_at_length(
    validation: Validation, cards: Sequence[Card], predictions: Predictions, share: float
) -> CoverageAtLength:
    weight = validation.design.weight
    return CoverageAtLength(
        short=any(card.has_stops for card in cards),
        questions=float(
            np.mean([group_card.length for card in cards for group_card in card.group_cards])
        ),
        mean_asked=predictions.mean_asked(weight),
        coverage=coverage_at(predictions.risk, validation.test.poor, weight, share),
        delivered=False,
    )


def selection_frequencies(card: Card, validation: Validation) -> list[SelectionFrequency]:
    """Count the folds that chose each question, and put the most often chosen first."""
    own = _columns(card)
    counts = Counter(name for each in validation.cards for name in _columns(each))
    names = sorted(dict.fromkeys([*own, *counts]), key=lambda name: -counts[name])
    return [SelectionFrequency(name, counts[name], name in own) for name in names]


def _columns(card: Card) -> list[str]:
    return list(dict.fromkeys(question.column for question in card.questions))


def concealment_effects(
    card: Card, validation: Validation, share: float
) -> list[ConcealmentEffect]:
    """Measure the accuracy with nothing hidden, with each concealable asset, and with them all."""
    own = tuple(dict.fromkeys(each.column for each in card.questions if each.concealable))
    if not own:
        return []
    # A fold's card may ask for other assets in their place, and those can be hidden too.
    every = {each.column for one in validation.cards for each in one.questions if each.concealable}
    cases = [((), set[str]()), *(((name,), {name}) for name in own)]
    cases += [(own, every)] if len(own) > 1 else []
    poor, weight, effects = validation.test.poor, validation.design.weight, []
    for names, hidden in track(cases, Note("evaluation.hiding_assets")):
        cards = tuple(_with_hidden(each, hidden, validation.survey) for each in validation.cards)
        concealed = replace(validation, cards=cards, by_fold=()) if hidden else validation
        eligible, risk = concealed.predictions.eligible, concealed.predictions.risk
        exclusion = float(weight @ (~eligible & ~poor)) / (float(weight @ ~poor) or np.nan)
        targeted = float(np.average(eligible, weights=weight))
        coverage = coverage_at(risk, poor, weight, share)
        effects.append(ConcealmentEffect(names, targeted, exclusion, coverage))
    return effects


def _with_hidden(card: Card, hidden: set[str], survey: Survey) -> Card:
    """Return the card as it works when everyone gives the poorest answer to these questions."""
    scale, group_cards = StepScale.of(card), []
    has_terms = any(each.is_term and each.column in hidden for each in card.questions)
    totals = full_totals(card, survey) if has_terms else None
    for index, group_card in enumerate(card.group_cards):
        questions = tuple(
            _at_points(each, scale.poorest(each.possible_points))
            if each.column in hidden and not each.is_term
            else each
            for each in group_card.questions
        )
        group_card = group_card.model_copy(update={"questions": questions})
        if totals:
            points = points_by_question(card, totals, index)
            group_card = _with_hidden_terms(group_card, hidden, points, scale)
        group_cards.append(group_card)
    return card.with_group_cards(tuple(group_cards))


def _with_hidden_terms(
    group_card: GroupCard, hidden: set[str], points: Floats, scale: StepScale
) -> GroupCard:
    """Move hidden terms into the constant, at the poorest value that any household has.

    Terms of the same answers, such as the rooms and their square, can only change together.
    """
    questions, constant = list(group_card.questions), group_card.constant
    reads = {at: {*each.source_columns} or {each.column} for at, each in enumerate(questions)}
    terms = [at for at, each in enumerate(questions) if each.is_term]
    for columns in [reads[at] for at in terms if questions[at].column in hidden]:
        linked = [at for at in terms if reads[at] <= columns and questions[at].coefficient]
        constant += scale.poorest(points[:, linked].sum(axis=1).tolist() or [0])
        for at in linked:
            questions[at] = _at_points(questions[at], 0).model_copy(update={"coefficient": 0})
    return group_card.model_copy(update={"questions": tuple(questions), "constant": constant})


def _at_points(question: Question, points: float) -> Question:
    rule = question.per_unit
    answers = tuple(each.model_copy(update={"points": points}) for each in question.answers)
    rule = rule.model_copy(update={"points": 0, "base": points}) if rule else None
    return question.model_copy(update={"answers": answers, "per_unit": rule})


def split_gain(validation: Validation, settings: CardSettings, share: float) -> Estimate:
    """Estimate the coverage gained by a card for each group over one card, on the same folds."""
    single = validate(validation.survey, settings.model_copy(update={"by": None}))
    both, design = [validation.predictions, single.predictions], validation.design
    split, pooled = bootstrap_coverage(both, validation.test.poor, design, share, settings.seed)
    return (split.equal_share - pooled.equal_share).estimate(design.degrees_of_freedom)
