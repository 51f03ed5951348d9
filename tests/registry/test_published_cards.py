"""Lists and explanations from cards on their publishers' own scales."""

import math

import numpy as np
import polars as pl
import pytest
from published_cards import SAMPLES, term

import povcard


@pytest.mark.parametrize("name", SAMPLES)
def test_a_quota_of_the_eligible_lists_exactly_the_eligible(name):
    card, households, expected = SAMPLES[name]
    wanted = households.filter(expected["eligible"])["id"]
    chosen = povcard.select(card, households, id="id", households=len(wanted))
    assert chosen.frame["id"].to_list() == wanted.to_list()
    extras = [name for name in ("predicted", "band") if name in expected]
    assert chosen.frame.columns[: 2 + len(extras)] == ["id", "score", *extras]


def test_where_higher_is_poorer_the_highest_scores_are_listed():
    card, households, _ = SAMPLES["vulnerability"]
    for each in (card, card.model_copy(update={"lookup": ()})):
        chosen = povcard.select(each, households, id="id", households=3)
        assert sorted(chosen.frame["score"]) == [45, 45, 60]
        assert chosen.areas[0].last_score == 45


def test_equal_predictions_tie_across_chunks_and_share_one_lottery():
    card = povcard.Card(questions=[term("LN(income)", 1)], predicts="log_welfare")
    incomes = pl.DataFrame({"income": [300.5, 100.5, 200.5] * 400_000}).with_row_index("id")
    chosen = povcard.select(card, incomes, id="id", households=400_010)
    assert (chosen.areas[0].tied, chosen.areas[0].drawn) == (400_000, 10)
    assert "predicted welfare of 200.50" in str(chosen)


@pytest.mark.parametrize("seed", range(12))
def test_a_list_holds_the_lowest_predictions_of_each_area_however_close(seed):
    chance = np.random.default_rng(seed)
    sign, count = (1, -1)[seed % 2], int(chance.integers(1, 150))
    lookup = [{"scores": [0, 1000.5], "likelihoods": [0.9, 0.1][::sign]}] * (seed % 3 > 0)
    part = {"questions": [term("x", 1)], "lookup": lookup}
    keys = {"by": {"column": "g"}, "groups": [part | {"values": [g]} for g in (0, 1)]}
    card = povcard.Card(**(keys if seed % 3 == 2 else part), higher_is_poorer=sign < 0)
    homes = pl.DataFrame(
        {
            "x": 1000 + chance.permutation(600) / 200,
            "g": chance.integers(2, size=600),
            "area": np.arange(600) % 3,
        }
    ).with_row_index("id")
    chosen = povcard.select(card, homes, id="id", share=count / 200, by="area")
    homes = homes.with_columns(listed=pl.col("id").is_in(chosen.frame["id"].implode()))
    assert chosen.frame["score"].to_list() == homes.filter("listed")["x"].to_list()
    assert homes.group_by("area").sum()["listed"].to_list() == [count] * 3
    for _, rivals in homes.group_by("area", "g" if card.by else pl.lit(0)):
        order = rivals.sort(sign * pl.col("x"))["listed"].to_list()
        assert order == sorted(order, reverse=True)


def test_the_summary_names_the_words_that_count_as_a_base_category():
    card = povcard.Card(questions=[term("roof = 'Tin'", 1), term("roof = 'Tile'", 2)])
    result = povcard.score(card, pl.DataFrame({"roof": ["TIN", "Tile", "Straw", "Tyle", None]}))
    assert result.frame["score"].to_list() == [1, 2, 0, 0, None]
    assert "base category: 'Straw', 'Tyle'." in result.notes[-1]


def test_the_summary_counts_each_band():
    card, households, _ = SAMPLES["vulnerability"]
    assert povcard.score(card, households).bands == {"Low": 2, "Medium": 4, "High": 3}


def test_the_summary_shows_the_cells_that_leave_a_term_without_a_value():
    card = povcard.Card(questions=[term("rooms / size", 1)])
    result = povcard.score(card, pl.DataFrame({"rooms": [2, 2], "size": [0, 1]}))
    assert result.reasons[0].values == ["rooms = 2, size = 0"]


def test_an_explanation_of_a_formula_adds_up_from_its_constant():
    card, households, _ = SAMPLES["log_formula"]
    result = povcard.explain(card, households, "h0", id="id")
    points = [-0.41237 * math.log(2), 0.0123 * 25, -0.00011 * 625, 0, 0.18, 0.2134]
    assert result.frame["points"].to_list() == pytest.approx(points, abs=1e-9)
    assert result.lines[-1].total == result.score == pytest.approx(7.31 + sum(points))
    text = " ".join(str(result).split())
    assert "7.31 7.31 Constant" in text and "size = 2 -> -0.41237 times LN(size)" in text
    assert f"welfare of {math.exp(7.31 + sum(points)):,.2f}, over the cut-off of 1,500" in text


def test_an_explanation_says_that_higher_is_poorer():
    card, households, _ = SAMPLES["vulnerability"]
    text = " ".join(str(povcard.explain(card, households, "h0", id="id")).split())
    assert "Higher is poorer." in text and "Band: High." in text
    assert "Score 60, at or over the cut-off of 30: eligible." in text
