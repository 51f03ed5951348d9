"""`povcard.evaluate`, against figures that are worked out by hand or published."""

import numpy as np
import polars as pl
import pytest
from studies import DESIGN, INDICATORS, from_counts, random_survey, study_of

import povcard
from povcard import Card, InputError
from povcard.rendering.terminal import Section, TextTable


def test_people_and_households_by_hand():
    frame = pl.DataFrame({"x": [0, 1, 0, 1], "size": [6, 2, 1, 1], "welfare": [50, 50, 150, 150]})
    card = Card.model_validate(
        {"questions": [{"column": "x", "per_unit": {"points": 1, "high": 1}}], "cutoff": 0}
    )
    headline = povcard.evaluate(card, study_of(frame, {}, {"size": "size"})).headline
    assert (headline.people.coverage.value, headline.households.coverage.value) == (0.75, 0.5)


def test_baulchs_table_3_1_as_a_trade_off_table():
    # His coverage and inclusion by floor, for 37.4% poor of 10,000.
    poor = np.diff([0, 0.505, 0.596, 0.664, 0.841, 0.977, 1]) * 3740
    others = np.diff([0, 0.217, 0.256, 0.314, 0.548, 0.743, 1]) * 6260
    frame = pl.DataFrame(
        {"x": [*range(6)] * 2, "w": [*poor, *others], "welfare": [50] * 6 + [150] * 6}
    )
    card = Card.model_validate(
        {"questions": [{"column": "x", "per_unit": {"points": 1, "high": 5}}]}
    )
    result = povcard.evaluate(card, study_of(frame, {}, {"weight": "w"}))
    correct = [100 * row.correct for row in result.evidence.tradeoff]
    assert correct[:5] == pytest.approx([67.9, 68.8, 67.8, 59.7, 52.6], abs=0.11)
    assert round(result.headline.roc.area.value, 3) == 0.720


def test_hiding_an_asset_by_hand():
    tv = [{"values": [0], "points": 0}, {"values": [1], "points": 20}]
    card = Card.model_validate(
        {"questions": [{"column": "tv", "answers": tv, "concealable": True}], "cutoff": 0}
    )
    frame = from_counts(["tv"], [(0, 30, 10), (1, 10, 50)])
    honest, hidden = povcard.evaluate(card, study_of(frame, {})).evidence.if_hidden
    assert (honest.share_eligible, honest.coverage_at_same_share) == pytest.approx((0.4, 0.75))
    assert (hidden.share_eligible, hidden.coverage_at_same_share) == pytest.approx((1, 0.4))


def test_evaluate_knows_the_survey_that_built_the_card():
    study = study_of(random_survey(0), INDICATORS, DESIGN)
    card = povcard.build(study).card
    assert (
        povcard.evaluate(card, study.changed(lines={"national": 80})).headline.basis
        == "same survey"
    )
    assert (
        povcard.evaluate(card, study_of(random_survey(1), {}, DESIGN)).headline.basis
        == "given survey"
    )


def test_the_figures_and_tables_by_hand():
    tv = [{"values": [0], "points": 0}, {"values": [1], "points": 20}]
    card = Card.model_validate({"questions": [{"column": "tv", "answers": tv}], "cutoff": 0})
    counts = [("North", 0, 30, 10), ("North", 1, 10, 50), ("South", 0, 10, 0), ("South", 1, 30, 10)]
    study = study_of(from_counts(["area", "tv"], counts), {}).changed(report={"groups": ["area"]})
    result = povcard.evaluate(card, study)
    # Of 80 poor and 70 others, 40 and 10 have no television.
    figures = (result.coverage, result.exclusion, result.share_eligible, result.poverty_rate)
    assert figures == pytest.approx((1 / 2, 6 / 7, 1 / 3, 8 / 15))
    assert result.auc == pytest.approx((1 / 2 + 6 / 7) / 2)
    assert (result.cutoff, result.mean_asked) == (0, 1)
    coverage = result.accuracy.row(by_predicate=pl.col("measure") == "coverage", named=True)
    assert (coverage["unit"], coverage["value"]) == ("households", 0.5)
    assert coverage["low"] < 0.5 < coverage["high"]
    assert result.trade_off.select("cutoffs", "coverage").rows() == [([0], 0.5), ([20], 1)]
    # The South's 10 non-poor households are too few to show.
    assert result.groups.select("column", "group", "coverage", "exclusion").rows() == [
        ("area", "North", pytest.approx(3 / 4), pytest.approx(5 / 6)),
        ("area", "South", pytest.approx(1 / 4), None),
    ]
    assert result.lines.select("line", "coverage").rows() == [("national", 0.5)]
    assert result.depths.select("welfare", "eligible").rows() == [
        ("50% to 75%", 0.5),
        ("150% to 200%", pytest.approx(1 / 7)),
    ]
    assert result.lengths["coverage"].is_empty() and result.calibration["observed"].is_empty()
    assert result.concealment["exclusion"].is_empty()


def test_a_card_that_scores_nobody_is_refused_with_the_reason():
    tv = [{"values": [0], "points": 0}, {"values": [1], "points": 20}]
    card = Card.model_validate({"questions": [{"column": "tv", "answers": tv}], "cutoff": 0})
    study = study_of(from_counts(["tv"], [(7, 30, 10)]), {})
    with pytest.raises(InputError, match=r"none of its 40 households \(tv: answer not on the card"):
        povcard.evaluate(card, study)
    with pytest.raises(InputError, match=r"none of its 40 households .* Run povcard.score\(\)"):
        povcard.cutoff(card, study)


def test_a_feature_adds_its_own_section_and_says_what_was_held_out():
    class Refitted(povcard.Evaluation):
        def _basis(self):
            return "Only the points were held out."

        def _sections(self):
            return [Section("What changed", [TextTable(["Question"], [["<b>tv</b>"]])])]

    card = povcard.Card(questions=[{"column": "x", "per_unit": {"points": 1, "high": 1}}], cutoff=0)
    study = study_of(from_counts(["x"], [(0, 30, 10), (1, 10, 30)]), {})
    result = Refitted(**vars(povcard.evaluate(card, study)))
    for text in (result.summary(), result.report()):
        assert "Only the points were held out." in text
        assert "What changed" in text
        assert "flatter" not in text
    assert "&lt;b&gt;tv" in result.report()
