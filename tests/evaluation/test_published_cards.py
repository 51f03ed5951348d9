"""Cards with decimals, a constant, terms, predicted welfare, bands or the other direction."""

import json
import math
import shlex
from html import unescape
from re import findall

import numpy as np
import polars as pl
import pytest
from published_cards import SAMPLES, choice, term
from studies import from_counts, study_of

import povcard
from povcard import Card, InputError
from povcard.card.scale import Scale
from povcard.methods.steps.step_scale import StepScale

# x from 0 to 4 has 142, 165, 400, 700 and 1000 households up to it; 120, 140, 250, 330, 350 poor.
FRAME = from_counts(["x"], [(0, 120, 22), (1, 20, 3), (2, 110, 125), (3, 80, 220), (4, 20, 280)])
STUDY = study_of(FRAME, {})
POINTS = {"a": [0, 7, 12, 30], "b": [0, 4, 9, 21], "c": [0, 3, 16, 18]}


def households(rows=900):
    random = np.random.default_rng(1)
    wealth = random.normal(size=rows)
    answers = {name: np.digitize(wealth + random.normal(size=rows), [-1, 0, 1]) for name in POINTS}
    land = np.exp(wealth + random.normal(size=rows))
    area = np.where(wealth + random.normal(size=rows) > 0, "Urban", "Rural")
    return pl.DataFrame(
        {**answers, "land": land, "area": area, "welfare": 130 * np.exp(wealth / 2)}
    )


HOUSEHOLDS = households()
SURVEY = study_of(HOUSEHOLDS, {})


def rescaled(factor, constant=0, as_terms=False, **keys):
    """The card of POINTS with a cut-off of 28, on the scale `constant + factor * score`."""
    questions = [
        choice(name, {at: round(factor * each, 9) for at, each in enumerate(points)})
        for name, points in POINTS.items()
    ]
    questions[0]["concealable"] = True
    if as_terms:
        questions[1:] = [
            term(f"{name} = {at}", factor * each)
            for name in "bc"
            for at, each in enumerate(POINTS[name])
        ]
    cutoff = round(constant + factor * 28, 9)
    keys = {"constant": constant, "cutoff": cutoff, "higher_is_poorer": factor < 0} | keys
    return Card(questions=questions, **keys)


PLAIN = rescaled(1)
EQUIVALENTS = {
    "mirror": rescaled(-1),
    "tenths": rescaled(0.1, 2.5),
    "mirrored tenths": rescaled(-0.1, 2.5),
    "formula": rescaled(0.01, 4, True, predicts="log_welfare", cutoff=math.exp(4.285)),
    "money": rescaled(10, 500, predicts="welfare"),
}
FORMULA = Card(
    predicts="log_welfare",
    constant=4.7,
    questions=[term("LN(land)", 0.15, concealable=True), term("a", 0.11)],
    bands=[{"name": "Tier 1", "up_to": 100}, {"name": "Tier 2"}],
)


def eligible(card, frame=HOUSEHOLDS):
    return card.score(frame)["eligible"].to_list()


def keys_of(card):
    return {
        name: each for name, each in json.loads(card.to_json()).items() if name != "fingerprint"
    }


def by_area(card, cutoffs=(None, None)):
    """The card for each area, where the urban one starts with the richest answer to `b`."""
    head = {"higher_is_poorer": card.higher_is_poorer, "predicts": card.predicts}
    extra = 0.2 if card.predicts else card.questions[1].answers[-1].points
    groups = [
        {"values": [name], "questions": card.questions, "constant": constant, "cutoff": cutoff}
        for name, constant, cutoff in zip(
            ("Rural", "Urban"),
            (card.constant, round(card.constant + extra, 9)),
            cutoffs,
            strict=True,
        )
    ]
    return Card(by={"column": "area"}, groups=groups, **head)


@pytest.mark.parametrize("card", EQUIVALENTS.values(), ids=EQUIVALENTS)
def test_a_card_on_another_scale_has_the_same_accuracy_and_transfers(card):
    plain, other = (povcard.evaluate(each, SURVEY) for each in (PLAIN, card))
    assert other.accuracy.equals(plain.accuracy)
    assert other.auc == plain.auc > 0.8
    figures = pl.exclude("cutoffs", "target")
    assert other.trade_off.select(figures).equals(plain.trade_off.select(figures))
    assert other.concealment.equals(plain.concealment)
    assert [e.answers for e in other.evidence.never_eligible] == [
        e.answers for e in plain.evidence.never_eligible if not card.questions[1].is_term
    ]
    first, second = (povcard.simulate(each, SURVEY, budget=3000) for each in (PLAIN, card))
    assert second.table.equals(first.table)
    ends = ("score_from", "score_to")
    assert second.schedule.drop(ends).equals(first.schedule.drop(ends))


def test_compare_finds_no_difference_between_scales():
    cards = {"plain": PLAIN, **EQUIVALENTS}
    result = povcard.compare(SURVEY, cards=cards, draws=20)
    assert len(set(result.coverage.values())) == len(set(result.auc.values())) == 1
    assert "Eligible at -28 or more." in result.report()


@pytest.mark.parametrize("name", EQUIVALENTS)
def test_a_new_cut_off_selects_the_same_households_on_every_scale(name):
    plain, other = (povcard.cutoff(e, SURVEY, share=0.2).card for e in (PLAIN, EQUIVALENTS[name]))
    assert eligible(other) == eligible(plain)
    first, second = (each.score(HOUSEHOLDS)["likelihood"] for each in (plain, other))
    assert (first - second).abs().max() <= (0.03 if other.predicts == "log_welfare" else 1e-4)
    assert Card(**keys_of(other)) == other


@pytest.mark.parametrize("name", ["mirror", "mirrored tenths"])
def test_groups_are_ranked_alike_on_every_scale(name):
    cards = (by_area(PLAIN), by_area(EQUIVALENTS[name]))
    plain, other = (povcard.cutoff(each, SURVEY, share=0.3).card for each in cards)
    assert eligible(other) == eligible(plain)


@pytest.mark.parametrize(
    ("coefficient", "keys", "cutoff"),
    [
        (0.37, {"constant": 1}, 2),  # between 1.74 and 2.11
        (-0.37, {"higher_is_poorer": True}, -1),  # between -0.74 and -1.11
        (130, {"constant": 1000, "predicts": "welfare"}, 1300),  # between 1,260 and 1,390
        (0.1, {"constant": 7, "predicts": "log_welfare"}, 1400),  # between 1,339 and 1,480
    ],
)
def test_a_chosen_cut_off_is_round_and_between_two_households(coefficient, keys, cutoff):
    result = povcard.cutoff(Card(questions=[term("x", coefficient)], **keys), STUDY, share=0.4)
    assert (result.cutoff, result.share_eligible) == (cutoff, pytest.approx(0.4))


@pytest.mark.parametrize("seed", range(4))
def test_a_round_cut_off_admits_exactly_up_to_its_score(seed):
    random = np.random.default_rng(seed)
    predicts = (None, None, "welfare", "log_welfare")[seed]
    scale = StepScale(Scale(9, 9, False, seed == 1, predicts))
    for last, digits in zip(
        random.integers(-9e9, 9e9, 200), random.integers(0, 10, 200), strict=False
    ):
        last, following = int(last), int(last + 10**digits)
        assert last <= scale.last_eligible(scale.cutoff_between(last, following)) < following


def test_a_formula_can_admit_nobody_or_everybody():
    card = Card(questions=[term("x", 0.1)], constant=7, predicts="log_welfare")
    assert not any(eligible(povcard.cutoff(card, STUDY, exclusion=1).card, FRAME))
    assert all(eligible(povcard.cutoff(card, STUDY, coverage=1).card, FRAME))


@pytest.mark.parametrize("name", SAMPLES)
def test_the_evaluation_agrees_with_plain_arithmetic_on_the_threshold(name):
    card, frame, expected = SAMPLES[name]
    welfare = np.where(expected["eligible"], 50, 150)
    result = povcard.evaluate(card, study_of(frame.with_columns(welfare=welfare), {}))
    assert (result.coverage, result.exclusion) == (1, 1)
    own = result.trade_off.filter("chosen")
    assert own["share_in_survey"].item() == pytest.approx(expected["eligible"].mean())
    assert own["cutoffs"].to_list() == [[each.cutoff for each in card.group_cards]]


def test_a_continuous_score_gets_a_short_look_up_at_round_scores():
    card = povcard.cutoff(FORMULA, SURVEY).card
    (lookup,) = card.lookup
    assert 30 < len(lookup.scores) <= 150
    assert all(round(each, 2) == each for each in lookup.scores)
    rate = (HOUSEHOLDS["welfare"] < 100).mean()
    assert card.score(HOUSEHOLDS)["likelihood"].mean() == pytest.approx(rate, abs=0.002)
    again = povcard.evaluate(card, SURVEY)
    assert again.headline.basis == "same survey"
    assert "likelihoods are from these very households" in unescape(again.report())
    assert povcard.evaluate(card, study_of(households(800), {})).headline.basis == "given survey"


def test_an_edited_formula_keeps_its_coefficients_and_bands():
    keys = keys_of(povcard.cutoff(FORMULA, SURVEY).card)
    keys["questions"][1]["coefficient"] = 0.2
    card = povcard.cutoff(Card(**keys), SURVEY, share=0.25).card
    assert [each.coefficient for each in card.questions] == [0.15, 0.2]
    assert (card.bands, card.needs_refit, sum(eligible(card))) == (FORMULA.bands, False, 225)


def test_edited_points_that_leave_the_bands_are_refused():
    card = rescaled(1, bands=[{"name": "Low", "up_to": 28}, {"name": "High", "up_to": 69}])
    keys = keys_of(povcard.cutoff(card, SURVEY).card) | {"constant": 1}
    with pytest.raises(InputError, match="ends at 69, but a household can be higher"):
        povcard.cutoff(Card(**keys), SURVEY)


@pytest.mark.parametrize("keys", [{"stops": "exact"}, {"average_questions": 2}])
def test_stop_rules_are_refused_with_the_reason(keys):
    with pytest.raises(InputError, match="stop rules need a card of whole points"):
        povcard.cutoff(EQUIVALENTS["mirror"], SURVEY, **keys)


@pytest.mark.parametrize("card", [FORMULA, by_area(FORMULA, (110, 110))], ids=["one", "groups"])
def test_the_sliders_commands_give_its_round_cut_offs(card):
    result = povcard.evaluate(card, SURVEY)
    rows = result.trade_off.filter(~pl.col("chosen"))
    assert 60 < rows.height < 125
    assert all(round(each[0], 1) == each[0] for each in rows["cutoffs"])
    command = shlex.split(unescape(findall('data-command="(.+?)"', result.report())[20]))
    share = float(command[command.index("--share") + 1])
    row = result.trade_off.filter(target=share).row(0, named=True)
    new = povcard.cutoff(card, SURVEY, share=share).card
    assert [each.cutoff for each in new.group_cards] == row["cutoffs"]
    assert np.mean(eligible(new)) == pytest.approx(row["share_eligible"])


def test_a_new_cut_off_keeps_the_ratio_of_a_formulas_groups_as_a_quota_does():
    card = by_area(FORMULA, (110, 165))
    new = povcard.cutoff(card, SURVEY, share=0.3).card
    rural, urban = (each.cutoff for each in new.group_cards)
    assert urban / rural == pytest.approx(1.5, abs=0.02)
    relative = card.score(HOUSEHOLDS)["predicted"] / np.where(HOUSEHOLDS["area"] == "Rural", 1, 1.5)
    assert eligible(new) == (relative.rank() <= 270).to_list()


@pytest.mark.parametrize("cutoffs", [(110, 110), (110, 130)])
def test_groups_of_a_formula_are_ranked_by_predicted_welfare_over_their_cut_offs(cutoffs):
    card = by_area(FORMULA, cutoffs)
    scores, poor = card.score(HOUSEHOLDS), (HOUSEHOLDS["welfare"] < 100).to_numpy()
    result, money = povcard.evaluate(card, SURVEY), scores["predicted"].to_numpy()
    money = money / np.where(HOUSEHOLDS["area"] == "Rural", *cutoffs)
    assert result.auc == pytest.approx((money[poor, None] < money[~poor]).mean())
    assert result.share_eligible == pytest.approx(scores["eligible"].mean())
    assert result.trade_off["share_eligible"].is_sorted()
    assert not povcard.evaluate(by_area(FORMULA), SURVEY).card.lines


def test_each_band_has_its_share_and_its_poverty_rate():
    bands = [{"name": "None"}, {"name": "Some", "from": -2}, {"name": "Most", "from": -1}]
    card = Card(questions=[term("x", -1)], higher_is_poorer=True, bands=bands, cutoff=-2)
    result = povcard.evaluate(card, STUDY)
    assert result.bands["band"].to_list() == ["None", "Some", "Most"]
    found = result.bands.select("share", "poverty_rate", "eligible").to_numpy()
    assert np.allclose(found, [[0.6, 100 / 600, 0], [0.235, 110 / 235, 1], [0.165, 140 / 165, 1]])
    assert "Most 16.5% 84.8% 100.0%" in " ".join(result.summary().split())
    assert result.to_dict()["by_band"][0]["households"] == 600
    for sentence in ("A lower cut-off reaches more", "Higher totals are", "Eligible at -2 or more"):
        assert sentence in result.report()


def test_a_hidden_term_takes_its_poorest_value():
    card = FORMULA.model_copy(update={"cutoff": 70})
    hidden = HOUSEHOLDS.with_columns(pl.col("land").min())
    share = povcard.evaluate(card, SURVEY).concealment["share_eligible"][1]
    assert 0 < share == pytest.approx(np.mean(eligible(card, hidden)))


def test_reversed_codes_are_caught_beside_terms_and_an_honest_list_passes():
    questions = [*EQUIVALENTS["mirrored tenths"].questions, term("land", -0.01)]
    questions.append(choice("area", {"Rural": 1, "Urban": 0}))
    frame = households(3000)
    card = povcard.cutoff(
        Card(questions=questions, higher_is_poorer=True), study_of(frame, {})
    ).card
    assert [row.column for row in card.correlations[0].rows] == ["a", "b", "c", "area"]
    assert all(eligible(card, frame.filter(eligible(card, frame))))
    with pytest.raises(InputError, match="'b' look reversed"):
        card.score(frame.with_columns(b=3 - pl.col("b")))


def test_terms_of_one_answer_are_hidden_together():
    questions = [term("x", -2, concealable=True), term("POWER(x, 2)", 1)]  # -1 at 1 is the least
    for cutoff, share in ((-1, 1), (-1.5, 0)):
        result = povcard.evaluate(Card(questions=questions, cutoff=cutoff), STUDY)
        assert result.concealment["share_eligible"][1] == share


def test_a_formula_for_welfare_that_is_marked_as_a_log_is_refused():
    card = Card(questions=[term("x", 130)], constant=1000, predicts="log_welfare")
    with pytest.raises(InputError, match="as extreme as 1,260"):
        povcard.cutoff(card, STUDY, share=0.4)


def test_a_constant_counts_toward_ruling_an_answer_out():
    questions = [choice("a", {0: 9, 1: 4.5, 2: 4.4, 3: 0}), term("b", -1, allowed={"least": 0})]
    card = Card(questions=questions, constant=0.5, cutoff=5, higher_is_poorer=True)
    (row,) = povcard.evaluate(card, SURVEY).evidence.never_eligible
    assert row.answers == ("2", "3")
    assert row.share_of_everyone == pytest.approx((HOUSEHOLDS["a"] >= 2).mean())


def test_the_schedule_words_its_ranges_in_the_cards_direction():
    for coefficient, words in (
        (0.5, ("0.5 or less", "Over 0.5 to 1")),
        (-0.5, ("-0.5 or more", "Less than -1")),
    ):
        card = Card(questions=[term("x", coefficient)], higher_is_poorer=coefficient < 0)
        summary = povcard.simulate(card, STUDY, budget=8000).summary()
        assert all(each in summary for each in words), summary


@pytest.mark.parametrize("card", [FORMULA, *EQUIVALENTS.values()], ids=["terms", *EQUIVALENTS])
def test_the_schedule_pays_each_household_once_by_its_own_score(card):
    result = povcard.simulate(card, SURVEY, budget=3000)
    own = card.score(HOUSEHOLDS)["predicted" if card.predicts else "score"].to_numpy()
    for row in result.budgets[0].optimal_schedule:
        low = -np.inf if row.score_from is None else row.score_from
        high = np.inf if row.score_to is None else row.score_to
        assert ((own >= low) & (own <= high)).sum() == pytest.approx(row.households)
    assert ("Predicted welfare" in result.report()) == bool(card.predicts)
