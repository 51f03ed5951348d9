"""Poverty rates from cards that were published elsewhere, and so store no errors."""

import polars as pl
import pytest
from ppi_workbooks import write_kobo_download, write_workbook
from published_cards import LOG_FORMULA, SAMPLES
from pytest import approx

import povcard


def estimate(folder, line=1, **options):
    card = povcard.import_card(write_workbook(folder / "ppi.xlsx"), line=line).card
    return povcard.estimate(card, write_kobo_download(folder / "kobo.csv"), **options)


@pytest.mark.parametrize(
    ("line", "north", "south"),
    [
        (1, 0.75 * 0.9 + 0.25 * 0.66, (0.66 + 0.1) / 2),
        (4, 0.75 * 0.455 + 0.25 * 0.33, (0.33 + 0.05) / 2),
    ],
)
def test_one_kobo_download_gives_rates_by_branch_for_every_line(tmp_path, line, north, south):
    rates = dict(estimate(tmp_path, line, by="branch").rates.select("group", "rate").rows())
    assert rates == approx({None: (north + south) / 2, "North": north, "South": south})


def test_the_forms_size_gives_a_rate_of_people(tmp_path):
    rate = estimate(tmp_path, size="household_size").rates.filter(unit="people")["rate"].item()
    assert rate == approx((210 * 0.9 + 120 * 0.66 + 40 * 0.1) / 370)


def test_errors_that_are_not_known_are_not_shown_as_zero(tmp_path):
    undated, dated = estimate(tmp_path), estimate(tmp_path, card_year=2020, year=2024)
    assert "not cover the card's own error" in " ".join(undated.summary().split())
    assert [each.report().count("Not known") for each in (undated, dated)] == [2, 1]
    assert dated.high - dated.low > undated.high - undated.low


def test_decimal_points():
    card = SAMPLES["wealth_index"].card
    frame = pl.DataFrame({"floor": ["Earth", "Wood", "Tile"], "water": ["River", "Well", "Tap"]})
    result = povcard.estimate(card, frame.with_columns(rooms=1))
    assert result.rate == approx((0.9 + 0.4 + 0.1) / 3)


def test_higher_is_poorer():
    card, households, _ = SAMPLES["vulnerability"]
    # The nine totals are 5, 15, 20, 30, 30, 35, 45, 45 and 60.
    assert povcard.estimate(card, households).rate == approx((2 * 0.1 + 4 * 0.5 + 3 * 0.9) / 9)


def test_a_formula_gives_rates_only_with_a_lookup():
    _, households, expected = SAMPLES["log_formula"]
    with pytest.raises(povcard.InputError, match=r"predicts welfare.*povcard\.cutoff"):
        povcard.estimate(LOG_FORMULA, households)
    lookup = [{"scores": [0, 7.3], "likelihoods": [0.8, 0.2]}]
    card = povcard.Card(**LOG_FORMULA.model_dump(exclude_defaults=True), lookup=lookup)
    low = (expected["score"] < 7.3).mean()
    assert povcard.estimate(card, households).rate == approx(0.8 * low + 0.2 * (1 - low))
