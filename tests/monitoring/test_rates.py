"""Rates, changes and corrections against hand arithmetic and R.

The R figures are survey::svymean and svyby on `light_survey()`, with the likelihood as a column.
"""

from math import hypot, sqrt

import polars as pl
import pytest
from light_surveys import DESIGN, light_survey, row, stored_card, typed_card
from pytest import approx

import povcard

T_4, Z = 2.776445, 1.959964
CLOSE = {"rel": 1e-6}


def test_people_and_households():
    frame = pl.DataFrame({"floor": ["Earth", "Tile"], "size": [6, 2]})
    result = povcard.estimate(typed_card(survey={"size": "size"}), frame)
    assert result.rate == approx(0.625)
    assert row(result.rates, unit="households")["rate"] == approx(0.45)


def test_a_rate_is_the_mean_of_likelihoods():
    lookup = [{"scores": [0, 10, 20], "likelihoods": [0.776, 0.551, 0.396]}]
    card = typed_card(survey={}, unit="households", lookup=lookup)
    frame = pl.DataFrame({"floor": ["Earth", "Cement", "Tile"]})
    assert povcard.estimate(card, frame).rate == approx(0.574, abs=5e-4)


@pytest.mark.parametrize(
    ("keys", "rate", "se"),
    [
        ({"unit": "households"}, 0.5318181818, 0.08760793493),
        ({"unit": "people"}, 0.6189873418, 0.0558708756),
        ({"unit": "people", "group": "No"}, 0.5972602740, 0.12650290723),
        ({"unit": "people", "group": "Yes"}, 0.6376470588, 0.09905891539),
    ],
)
def test_design_variance_equals_r(keys, rate, se):
    found = row(povcard.estimate(typed_card(), light_survey(), by="town").rates, **keys)
    assert (found["rate"], found["sample_se"]) == approx((rate, se), **CLOSE)


def test_where_keeps_the_whole_design():
    found = povcard.estimate(typed_card(), light_survey(), where="town = 1").headline
    assert (found.rate, found.sample_se) == approx((0.6376470588, 0.09905891539), **CLOSE)


def test_the_scale_of_weights_and_the_order_of_rows_change_nothing():
    frame = light_survey()
    other = frame.reverse().with_columns(pl.col("weight") * 1000)
    first, second = (
        povcard.estimate(stored_card(), each, year=2023, by="town") for each in (frame, other)
    )
    assert first.to_json() == second.to_json()


def test_the_cards_own_error_and_its_error_by_place_are_in_the_interval():
    card, frame = stored_card(place=0.05, groups={"town": 0.02}), light_survey()
    rates = povcard.estimate(card, frame, year=2020, by=["town", "stratum"]).rates
    whole = row(rates, unit="people")
    assert whole["card_se"] == approx(0.01)
    half = (whole["high"] - whole["low"]) / 2
    assert half == approx(hypot(T_4 * 0.0558708756, Z * 0.01), rel=0.02)
    assert row(rates, unit="people", group="Yes")["card_se"] == approx(hypot(0.01, 0.02))
    assert row(rates, unit="people", group="2")["card_se"] == approx(hypot(0.01, 0.05))
    local = povcard.estimate(card, frame, year=2020, local=True)
    assert local.headline.card_se == approx(hypot(0.01, 0.05))


def test_drift_is_zero_in_the_cards_year_and_grows_either_way():
    found = {
        year: povcard.estimate(stored_card(), light_survey(), year=year).headline
        for year in (2016, 2020, 2021, 2024)
    }
    assert [each.drift_se for each in found.values()] == approx([0.054, 0, 0.027, 0.054])
    assert (found[2020].low, found[2020].high) == (
        found[2024].sampling_low,
        found[2024].sampling_high,
    )
    assert found[2024].low < found[2021].low < found[2020].low


def test_unscored_households_are_counted_and_bounded():
    frame = pl.DataFrame({"floor": ["Earth", "Tile", "Moss", None], "size": [6, 2, 1, 1]})
    result = povcard.estimate(typed_card(survey={"size": "size"}), frame)
    found = result.headline
    assert (found.rate, found.unscored) == (approx(0.625), 2)
    assert (found.if_unscored_not_poor, found.if_unscored_poor) == approx((0.5, 0.7))
    assert "floor: answer not on the card (1); floor: blank (1)" in " ".join(result.notes)


def test_a_check_sample_corrects_for_the_unscored_and_leaves_their_bounds():
    frame = pl.DataFrame({"floor": ["Earth", "Tile", None, None], "poor": [1, 0, 1, 1]})
    found = povcard.estimate(typed_card(survey={}), frame, poor="poor").headline
    assert (found.if_unscored_not_poor, found.rate, found.if_unscored_poor) == approx(
        (0.25, 0.75, 0.75)
    )


def test_a_blank_group_is_shown_and_one_cluster_has_no_interval():
    frame = light_survey().with_columns(town=pl.when(pl.col("psu") > 1).then("town"))
    result = povcard.estimate(typed_card(), frame, by="town")
    blank = row(result.rates, unit="households", group="(blank)")
    assert (blank["rate"], blank["households"], blank["low"]) == (approx(0.45), 2, None)
    assert "no interval" in result.summary()


def change(panel, card=None, later=None, **keys):
    rounds = [light_survey(), light_survey(later=True) if later is None else later]
    result = povcard.estimate(card or stored_card(), rounds, year=[2021, 2025], panel=panel, **keys)
    return row(result.changes, unit="households")


def test_change_between_independent_rounds():
    found = change(panel=False)
    assert (found["no_change"], found["change"]) == approx((0.5318181818, -0.1181818182), **CLOSE)
    sampling = T_4 * hypot(0.08760793493, 0.08271149155)
    assert found["sampling_high"] - found["change"] == approx(sampling, **CLOSE)
    # Drift counts for the four years between the rounds, and not for the year before the first.
    assert found["high"] - found["change"] == approx(hypot(sampling, Z * 0.027 * 2), **CLOSE)
    assert found["verdict"] == "cannot tell"


def test_a_panel_uses_differences_within_households():
    found = change(panel=True, later=light_survey(later=True).reverse())
    assert found["change"] == approx(-0.1181818182, **CLOSE)
    assert found["sampling_high"] - found["change"] == approx(T_4 * 0.06625372989, **CLOSE)


def test_a_panel_counts_those_who_left():
    found = change(panel=True, later=light_survey(later=True).slice(2))
    # Weighted differences: -0.3 * 20 - 0.4 * 30 + 0.4 * 15 - 0.4 * 25, over 200.
    assert (found["households"], found["change"]) == (10, approx(-0.11))


def test_one_file_with_a_year_column_equals_a_file_a_round():
    rounds = [light_survey(), light_survey(later=True).with_columns(pl.col("psu") + 10)]
    long = pl.concat(
        e.with_columns(wave=year) for e, year in zip(rounds, [2021, 2025], strict=True)
    )
    apart = povcard.estimate(stored_card(), rounds[::-1], year=[2025, 2021])
    assert povcard.estimate(stored_card(), long, year_column="wave").to_json() == apart.to_json()


def test_change_since_the_cards_survey():
    found = row(povcard.estimate(stored_card(), light_survey(), year=2021).changes, unit="people")
    assert (found["no_change"], found["change"]) == approx((0.5, 0.1189873418), **CLOSE)
    margin = hypot(T_4 * 0.0558708756, Z * 0.02, Z * 0.027)
    assert found["change"] - found["low"] == approx(margin, **CLOSE)


def with_welfare(frame, measured):
    return frame.with_columns(welfare=pl.when(measured).then(150 - 100 * pl.col("poor")))


def test_a_check_sample_adds_its_mean_residual():
    frame = with_welfare(light_survey(), pl.col("psu").is_in([1, 2, 4]))
    result = povcard.estimate(stored_card(), frame, year=2030, welfare="welfare", line=100)
    found = row(result.rates, unit="households")
    # Residuals: 10 * (0.2 - 0.1) + 20 * (0.2 + 0.6) + 30 * (-0.1 + 0.2), over 120.
    assert found["rate"] == approx(0.5318181818 + 20 / 120, **CLOSE)
    assert (found["checked"], found["drift_se"], found["card_se"]) == (6, 0, 0)


def test_change_from_a_round_without_a_check_sample_to_one_with():
    later = with_welfare(light_survey(later=True), True)
    keys = {"year": [2021, 2025], "welfare": "welfare", "line": 100}
    found = row(
        povcard.estimate(stored_card(), [light_survey(), later], **keys).changes, unit="people"
    )
    assert found["change"] == approx(0.6392405063 - 0.6189873418, rel=1e-4)
    # Nothing cancels: the first round's error and its year of drift stay in full.
    margin = hypot(T_4 * 0.0558708756, T_4 * 0.1339724644, Z * 0.01, Z * 0.027)
    assert found["high"] - found["change"] == approx(margin, **CLOSE)


def test_a_correction_evens_out_the_weights_unless_told_not_to():
    # 32 of 64 are checked: half have weight 256 and residual 0.2, and half 1 and -0.8.
    poor = [1, 0] * 16 + [None] * 32
    frame = pl.DataFrame({"floor": ["Earth"] * 64, "weight": [256, 1] * 32, "poor": poor})
    card = typed_card(survey={"weight": "weight"})
    plain = povcard.estimate(card, frame, poor="poor", even_weights=False)
    assert plain.rate == approx(256 / 257)
    # A power of 0.25 * (1 - 1/2) turns 256 into 128.
    assert povcard.estimate(card, frame, poor="poor").rate == approx(128 / 129)


def test_a_check_sample_may_have_its_own_weights():
    frame = with_welfare(light_survey(), pl.col("psu") < 3).with_columns(second=pl.lit(7))
    result = povcard.estimate(
        typed_card(), frame, welfare="welfare", line=100, check_weight="second"
    )
    assert row(result.rates, unit="households")["rate"] == approx(0.5318181818 + 0.9 / 4, **CLOSE)


@pytest.mark.parametrize("keys", [{"welfare": "welfare", "line": 100}, {"poor": "poor"}])
def test_with_welfare_for_all_the_estimate_is_the_direct_one_even_for_the_unscored(keys):
    frame = with_welfare(light_survey(), True)
    frame = frame.with_columns(floor=pl.when(pl.col("id") != 3).then("floor"))
    found = povcard.estimate(stored_card(), frame, **keys).headline
    assert (found.rate, found.sample_se) == approx((0.6392405063, 0.1339724644), **CLOSE)


def test_two_phase_variance_by_hand():
    floors, poor = ["Earth", "Tile"] * 2, [1, 0, None, None]
    card = typed_card(survey={}, unit="households")
    found = povcard.estimate(card, pl.DataFrame({"floor": floors, "poor": poor}), poor="poor")
    # The card's scores are 0.35 / 4; the check's are 0.15 / 2, over 1 - (1/2 - 1/4).
    scores = [0.0875 + 0.1, 0.0875]
    assert found.rate == approx(0.45 + 0.05)
    assert found.headline.sample_se == approx(sqrt(4 / 3 * 2 * sum(s**2 for s in scores)))


def test_each_line_has_its_own_rate_and_check():
    lookup = [
        {"line": "national", "scores": [0, 10, 20], "likelihoods": [0.8, 0.4, 0.1]},
        {"line": "food", "scores": [0, 10, 20], "likelihoods": [0.4, 0.2, 0.05]},
    ]
    card = typed_card(lookup=lookup, survey=DESIGN | {"year": 2020})
    frame = with_welfare(light_survey(), True)
    result = povcard.estimate(card, frame, year=2021, welfare="welfare", line=100)
    food = row(result.rates, unit="people", line="food")
    assert (food["rate"], food["basis"]) == (approx(0.6189873418 / 2, **CLOSE), "card")
    assert food["drift_se"] == approx(0.027)
    assert "Give `line=` a value under the name 'food'" in " ".join(result.notes)
    both = povcard.estimate(card, frame, welfare="welfare", line={"national": 100, "food": 20})
    nobody = row(both.rates, unit="people", line="food")
    assert nobody["rate"] == approx(0, abs=1e-12)
    assert nobody["high"] > 0.2
