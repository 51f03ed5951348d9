"""A published card keeps its kind and its scale through a refit."""

import numpy as np
import polars as pl
import pytest
from published_cards import LOG_FORMULA, MONEY_FORMULA, SAMPLES, VULNERABILITY, WEALTH_INDEX, term
from studies import question

import povcard
from povcard import Card, InputError

ROWS = 1500


def households(level=1500):
    random = np.random.default_rng(0)
    wealth = random.normal(size=ROWS)

    def graded(*answers):
        cuts = np.linspace(-0.7, 0.7, len(answers) - 1)
        return np.array(answers)[np.searchsorted(cuts, wealth + random.normal(size=ROWS))]

    size = 1 + random.poisson(3, ROWS)
    columns = {
        "size": size,
        "children": random.binomial(size - 1, 0.5),
        "age": random.integers(18, 90, ROWS),
        "rooms": graded(1, 2, 3, 4),
        "floor": graded("Earth", "Wood", "Tile"),
        "water": graded("River", "Well", "Tap"),
        "meals": graded("One", "Two", "Three"),
        "income": graded("None", "Casual", "Wage"),
        "roof": graded("Thatch", "Metal"),
        "tv": graded("No", "Yes"),
        "area": graded("Rural", "Urban"),
        "weight": random.integers(1, 9, ROWS),
        "welfare": 2 * level * np.exp(0.4 * wealth + random.normal(0, 0.2, ROWS)) / size**0.5,
    }
    return pl.DataFrame(columns)


def study(level=1500, **survey):
    settings = {"file": households(level), "welfare": "welfare", "weight": "weight", **survey}
    return povcard.Study(survey=settings, lines={"national": level}, card={"folds": 2})


def least_squares(frame, response, *columns):
    x = np.column_stack([np.ones(frame.height), *(frame.select(each) for each in columns)])
    root = np.sqrt(frame["weight"].to_numpy())
    return np.linalg.lstsq(x * root[:, None], frame.select(response).to_series() * root)[0]


def band_shares(card):
    frame = households().with_columns(card.score(households())["band"])
    total = frame["weight"].sum()
    return [frame.filter(band=each.text)["weight"].sum() / total for each in card.bands]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_kind_is_refitted_reported_and_can_be_used(name, tmp_path):
    old, level = SAMPLES[name].card, 1_700_000 if name == "money_formula" else 1500
    result = povcard.refit(old, study(level), tmp_path)
    new = Card.load(tmp_path / "card.json")
    assert (new.predicts, new.higher_is_poorer) == (old.predicts, old.higher_is_poorer)
    assert [each.column for each in new.questions] == [each.column for each in old.questions]
    assert (new.source_labels, new.has_bands) == (old.source_labels, old.has_bands)
    assert result.auc > 0.65
    assert result.comparison.design == "old as it is"
    assert new.score(households(level))["likelihood"].null_count() == 0
    again = povcard.refit(new, study(level))
    assert again.comparison.design == "both held out"
    assert not again.held_out.questions_chosen_on_this_survey


def test_a_log_formula_is_weighted_least_squares_and_keeps_its_limits_in_money():
    new, c = povcard.refit(LOG_FORMULA, study()).card, pl.col
    terms = [c("size").log(), "age", c("age") ** 2, c("children") / c("size")]
    terms += [c("roof") == "Metal", c("tv") == "Yes"]
    yes, no = question(new, "tv").answers
    found = [new.constant, *(each.coefficient for each in new.questions[:-1]), yes.points]
    assert found == pytest.approx(least_squares(households(), c("welfare").log(), *terms), 1e-6)
    assert (no.points, new.cutoff, new.bands) == (0, 1500, LOG_FORMULA.bands)


def test_each_group_of_a_formula_in_money_has_its_own_regression():
    new = povcard.refit(MONEY_FORMULA, study(1_700_000)).card
    rural, frame = new.groups[1], households(1_700_000).filter(area="Rural")
    expected = least_squares(frame, "welfare", "size", pl.col("rooms").sqrt())
    found = [rural.constant, *(each.coefficient for each in rural.questions)]
    assert found == pytest.approx(expected, 1e-6)
    assert [each.cutoff for each in new.groups] == [2_000_000, 1_500_000]


def test_dropping_a_fact_drops_its_terms_and_a_share_moves_the_cutoff():
    result = povcard.refit(LOG_FORMULA, study(), drop=["age", "Roof"], add="floor", share=0.2)
    columns = [each.column for each in result.card.questions]
    assert columns == ["LN(size)", "children / size", "tv", "floor"]
    assert set(result.card.source_labels) == {"size", "children"}
    frame = households()
    chosen = frame.filter(result.card.score(frame)["predicted"] <= result.card.cutoff)
    assert chosen["weight"].sum() / frame["weight"].sum() == pytest.approx(0.2, abs=0.01)


def test_a_formula_is_refused_without_welfare_or_in_other_units():
    with pytest.raises(InputError, match="own units"):
        povcard.refit(LOG_FORMULA, study(level=15))
    only_poor = povcard.Study(survey={"file": households(), "poor": "welfare < 1500"})
    with pytest.raises(InputError, match="regression on welfare"):
        povcard.refit(LOG_FORMULA, only_poor)


def test_a_term_that_never_varies_is_named():
    card = Card(predicts="log_welfare", questions=[term("size", -1), term("age > 200", 1)])
    result = povcard.refit(card, study())
    assert result.card.questions[1].coefficient == 0
    assert "building.refit_constant_term" in [note.code for note in result.messages]


def test_higher_stays_poorer_within_the_same_range():
    new = povcard.refit(VULNERABILITY, study()).card
    assert (new.constant, new.group_cards[0].score_range, new.scale.whole) == (5, (5, 60), True)
    one, two, three = (each.points for each in question(new, "meals").answers)
    assert one > two > three == 0
    assert (new.bands[0].start, new.bands[-1].up_to) == (0, 100)
    assert band_shares(new) == pytest.approx(band_shares(VULNERABILITY), abs=0.1)


def test_an_index_keeps_its_decimals_its_range_and_its_bands_shares():
    new = povcard.refit(WEALTH_INDEX, study(), drop="water", add="size").card
    assert new.scale.decimals == 3
    assert new.group_cards[0].score_range == pytest.approx((-0.55, 1.425), abs=0.002)
    assert band_shares(new) == pytest.approx(band_shares(WEALTH_INDEX), abs=0.03)


def test_an_index_with_terms_keeps_its_mean_and_spread():
    old = Card(higher_is_poorer=True, questions=[term("size", 2), term("rooms", 1)], cutoff=12)
    new, frame = povcard.refit(old, study()).card, households()
    assert new.questions[0].coefficient > 0 > new.questions[1].coefficient
    scores = [each.score(frame)["score"].to_numpy() for each in (old, new)]
    assert np.ptp(np.average(scores, axis=1, weights=frame["weight"])) < 1e-5
    assert np.ptp(np.cov(scores, aweights=frame["weight"]).diagonal()) < 1e-5


def test_bands_that_an_edit_has_emptied_need_the_previous_card():
    old = VULNERABILITY.with_checksum()
    edited = old.model_copy(update={"sole_questions": old.questions[:1]})  # Totals end at 35.
    with pytest.raises(InputError, match=r"'High'.*previous"):
        povcard.refit(edited, study())
    assert povcard.refit(edited, study(), previous=old).card.bands[-1].start <= 60
