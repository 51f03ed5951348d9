"""No output gives a figure for a handful of households, and no doubtful check moves a rate."""

import json
from math import sqrt

import numpy as np
import polars as pl
import pytest
from light_surveys import row, stored_card, typed_card
from pytest import approx
from studies import from_counts, study_of

import povcard
from povcard import InputError

CHECK = {"welfare": "welfare", "line": 100}
CARD = typed_card(survey={"weight": "weight", "id": "id"}, unit="households")


def villages(weights=(1, 2, 3), **sizes):
    """In each village, every second household is poor and has an earth floor."""
    names = [name for name, size in sizes.items() for _ in range(size)]
    at = np.arange(len(names))
    columns = {"id": at, "village": names, "weight": np.resize(weights, len(names))}
    return pl.DataFrame(columns).with_columns(
        floor=pl.Series(np.where(at % 2, "Tile", "Earth")), welfare=50 + 100 * (at % 2)
    )


@pytest.mark.parametrize("keys", [CHECK, {}])
def test_a_village_of_two_is_in_no_output(tmp_path, keys):
    frame = villages(North=60, South=30, Hamlet=2)
    result = povcard.estimate(CARD, [frame] * 2, tmp_path, year=[2020, 2021], by="village", **keys)
    assert set(result.rates["group"]) == set(result.changes["group"]) == {None, "North", "South"}
    texts = [result.summary(), *(each.read_text("utf-8") for each in tmp_path.iterdir())]
    assert len(texts) > 1 and not any("Hamlet" in text for text in texts)
    assert "2 households in all" in " ".join(result.notes)
    assert row(result.rates, year=2020)["households"] == 92


def test_small_villages_are_pooled():
    frame = villages(North=60, A=12, B=12)
    result = povcard.estimate(CARD, frame, by="village", **CHECK)
    pool = row(result.rates, group="Smaller groups")
    assert (pool["households"], pool["rate"]) == (24, approx(0.5))


def test_a_village_of_two_cannot_be_found_by_subtraction():
    frame = villages([1], North=60, South=30, Hamlet=2)
    rates = povcard.estimate(CARD, frame, by="village", **CHECK).rates
    counts = dict(rates.select("group", "households").rows())
    assert counts == {None: 92, "North": 60, "South, with smaller groups": 32}


def test_a_group_with_few_scored_households_is_withheld():
    frame = villages(North=60, South=30).with_columns(
        floor=pl.when(pl.col("id") < 62).then("floor")
    )
    assert set(povcard.estimate(CARD, frame, by="village").rates["group"]) == {None, "North"}


def test_a_panel_withholds_a_group_of_which_few_stayed():
    first = villages(North=60, South=30)
    second = first.with_columns(id=pl.col("id") + 1000 * (pl.col("id") > 61))
    result = povcard.estimate(CARD, [first, second], year=[2020, 2021], by="village", panel=True)
    assert set(result.changes["group"]) == {None, "North"}


@pytest.mark.parametrize("seed", range(10))
def test_every_group_shown_has_twenty_households(seed):
    sizes = np.random.default_rng(seed).integers(1, 40, 6).tolist()
    frame = villages([1, 1 + seed % 2], **dict(zip("abcdef", sizes, strict=True)))
    rates = json.loads(povcard.estimate(CARD, frame, by="village", **CHECK).to_json())["rates"]
    counts = [each["households"] for each in rates if each["group"]]
    assert min(counts) >= 20
    assert seed % 2 or sum(counts) == sum(sizes)


def test_a_handful_picked_by_where_or_checked_is_refused(tmp_path):
    frame = villages(North=60, Hamlet=2)
    with pytest.raises(InputError, match="measured for 2 households"):
        povcard.estimate(CARD, frame, where="village = 'Hamlet'", **CHECK)
    with pytest.raises(InputError, match="leaves 2 households"):
        povcard.estimate(CARD, frame, tmp_path, where="village = 'Hamlet'")
    few = frame.with_columns(welfare=pl.when(pl.col("id") < 4).then("welfare"))
    with pytest.raises(InputError, match="measured for 4 households"):
        povcard.estimate(CARD, few, tmp_path, **CHECK)


def test_welfare_in_another_unit_than_the_line_is_refused():
    frame = villages(North=400).with_columns(pl.col("welfare") * 12)
    with pytest.raises(InputError, match="for one period"):
        povcard.estimate(CARD, frame, **CHECK)
    assert povcard.estimate(CARD, frame, accept_check=True, **CHECK).rate == approx(0, abs=1e-9)


@pytest.mark.parametrize("code, count", [(-99, 1), (999999, 1), (0, 20)])
def test_a_missing_code_in_welfare_is_refused(code, count):
    welfare = pl.when(pl.col("id") < count).then(code).otherwise("welfare")
    with pytest.raises(InputError, match="looks like a missing code"):
        povcard.estimate(CARD, villages(North=400).with_columns(welfare=welfare), **CHECK)


def test_a_few_households_without_income_are_poor():
    welfare = pl.when(pl.col("id") < 4).then(0).otherwise("welfare")
    frame = villages([1], North=400).with_columns(welfare=welfare)
    assert povcard.estimate(CARD, frame, **CHECK).rate == approx(202 / 400)


def test_the_interval_allows_for_the_unscored():
    frame = villages([1], North=400).with_columns(floor=pl.when(pl.col("id") < 280).then("floor"))
    card = stored_card().model_copy(update={"survey": CARD.survey})
    found = povcard.estimate(card, frame).headline
    # A rate that is uniform from 0 to 1 has a variance of 1/12, and 30% are unscored.
    assert found.card_se == approx(sqrt(0.01**2 + 0.3**2 / 12))


def village_study():
    counts = [("North", "Mud", 60, 20), ("North", "Tin", 20, 60), ("Hamlet", "Tin", 2, 0)]
    counts += [("North", "Tile", 0, 3), ("South", "Mud", 20, 10), ("South", "Tin", 10, 20)]
    roof = {"kind": "ordered", "order": ["Mud", "Tin", "Tile"]}
    return study_of(from_counts(["village", "roof"], counts), {"roof": roof}, method="woe")


def test_indicators_withhold_a_small_group_and_join_a_rare_answer():
    result = povcard.indicators(village_study(), by="village")
    assert result.groupings == {"village": ("village = North", "village = South")}
    assert "Hamlet" not in result.to_json() + result.summary()
    rows = result.trade_off("roof").select("answer", "poverty_rate").rows()
    assert rows == [("Mud", approx(80 / 110)), ("Tin; Tile", approx(32 / 115))]


def test_a_report_does_not_give_a_small_group_away_by_subtraction():
    result = povcard.build(village_study().changed(report={"groups": ["village"]}))
    counts = dict(result.groups.select("group", "households").rows())
    assert counts == {"North": 163, "South, with smaller groups": 62}


def test_a_simulation_lists_no_transfer_of_a_small_area():
    card = povcard.build(study := village_study()).card
    result = povcard.simulate(card, study, budget=0.5, budget_unit="gap", areas="village")
    assert "Hamlet" not in result.to_json() + result.report()
    assert "are not listed" in result.summary()


def test_the_budget_of_a_country_is_not_spread_over_an_unweighted_survey():
    card = povcard.build(study := village_study()).card
    with pytest.raises(InputError, match="population=N"):
        povcard.simulate(card, study, budget=5e6)
    assert povcard.simulate(card, study, budget=5e6, population=1e6).people == approx(1e6)


def test_the_poverty_of_one_unscored_household_does_not_follow_from_the_bounds():
    frame = villages(North=60).with_columns(floor=pl.when(pl.col("id") > 0).then("floor"))
    result = povcard.estimate(CARD, frame, **CHECK)
    found = result.to_dict()
    assert (found["unscored"], found["if_unscored_not_poor"]) == (1, None)
    assert "nan" not in result.summary()
