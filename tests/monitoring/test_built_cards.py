"""What built cards store, and what they estimate in generated populations."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from light_surveys import row, stored_card, typed_card
from pytest import approx
from studies import DESIGN, INDICATORS, random_survey, study_of

import povcard

SURVEY = DESIGN | {"year": 2020}
KINDS = {
    "default": {},
    "folds": {"validation": "folds", "method": "pmt"},
    "groups": {"by": "urban", "questions": 4},
    "short": {"average_questions": 3},
    "per unit": {"method": "probit"},
}


@cache
def card_of_kind(kind="default"):
    return povcard.build(study_of(random_survey(1, 3600), INDICATORS, SURVEY, **KINDS[kind])).card


def true_rate(frame):
    return np.average(frame["welfare"] < 100, weights=frame["weight"] * frame["size"])


def after_a_shock(seed, rows=4800, checked=100):
    """Welfare falls by a fifth, and no answer shows it."""
    frame = random_survey(seed, rows).with_columns(pl.col("welfare") * 0.8)
    return frame.with_columns(measured=pl.when(pl.col("psu") < checked).then("welfare"))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_card_estimates_and_refreshes(kind, tmp_path):
    card, frame = card_of_kind(kind), random_survey(2, 3600)
    result = povcard.estimate(card, frame, year=2020, by="urban")
    assert result.low < true_rate(random_survey(3, 60_000)) < result.high
    assert result.high - result.low < 0.07
    assert set(result.answers["moved"]) == {False}
    assert result.answers["now"].to_list() == approx(result.answers["before"].to_list(), abs=0.06)

    later, path = after_a_shock(4), tmp_path / "new.json"
    corrected = povcard.estimate(card, later, year=2024, welfare="measured", line=100, refresh=path)
    assert corrected.low < true_rate(later) < corrected.high
    new = povcard.Card.load(path)
    again = povcard.estimate(new, later, year=2024)
    assert again.rate == approx(corrected.rate, abs=1e-3)
    assert (new.survey.year, again.headline.drift_se) == (2024, 0)
    assert again.headline.card_se > 0.01
    assert again.answers["now"].to_list() == approx(again.answers["before"].to_list(), abs=1e-4)
    kept = ["score", "eligible", "asked"]
    assert new.score(later)[kept].equals(card.score(later)[kept])


def test_a_short_interview_needs_and_compares_only_what_was_asked():
    card, frame = card_of_kind("short"), random_survey(2, 3600)
    asked = card.score(frame)["asked"].fill_null(99)
    unasked = frame.with_columns(
        pl.when(asked > at).then(each.column).otherwise(None).alias(each.column)
        for at, each in enumerate(card.questions)
        if each.column != "size"
    )
    result = povcard.estimate(card, unasked, year=2022)
    assert result.to_dict() == povcard.estimate(card, frame, year=2022).to_dict()
    everyone = [each.column for each in card.questions[: asked.min()]]
    assert result.answers["column"].unique(maintain_order=True).to_list() == everyone


def test_questions_with_points_per_unit_are_compared_too():
    card = card_of_kind("per unit")
    column = next(each.column for each in card.questions if each.per_unit)
    frame = random_survey(2, 3600).with_columns(pl.col(column) * 2, people=pl.col("size"))
    answers = povcard.estimate(card, frame, year=2021, size="people").answers
    assert set(answers.filter(column=column)["moved"]) == {True}


def test_moved_answers_are_named_and_widen_the_interval():
    card, frame = card_of_kind(), random_survey(2, 3600)
    cheaper = frame.with_columns(tv=pl.col("tv") | (pl.col("id") % 2))
    same, moved = (povcard.estimate(card, each, year=2023) for each in (frame, cheaper))
    tv = moved.answers.filter(column="tv")
    assert moved.answers.filter("moved").equals(tv)
    assert tv["effect"][0] == approx(moved.rate - same.rate, rel=0.25)
    assert moved.headline.drift_se > same.headline.drift_se
    assert (moved.high - moved.low) / 2 < 0.1


def test_a_part_of_the_population_gets_the_error_by_place():
    towns = random_survey(2, 3600).filter(urban=1)
    found = povcard.estimate(card_of_kind(), towns, year=2020)
    assert found.to_dict()["local"]
    assert not povcard.estimate(card_of_kind(), towns, year=2020, local=False).to_dict()["local"]
    assert not povcard.estimate(card_of_kind(), towns, year=2023).all_changes


@pytest.mark.parametrize("validation", ["none", "folds"])
def test_the_stored_errors_are_those_planted(validation):
    # The answer gives a chance of 30% or 70%, and each stratum is 10 points off it, up or down.
    random, at = np.random.default_rng(0), np.arange(24_000)
    tv, stratum = random.integers(2, size=len(at)), at // 600
    poor = random.random(len(at)) < 0.7 - 0.4 * tv + np.where(stratum % 2, 0.1, -0.1)
    frame = pl.DataFrame(
        {"tv": tv, "stratum": stratum, "psu": at // 12, "welfare": 150 - 100 * poor}
    )
    design = {"strata": "stratum", "cluster": "psu"}
    study = study_of(frame, {"tv": {"kind": "yes_no"}}, design, validation=validation)
    (errors,) = povcard.build(study).card.monitoring.errors
    assert errors.place == approx(0.1, abs=0.008)
    assert errors.own == approx((0.2 / len(at)) ** 0.5, rel=0.08)  # within strata, 0.21 - 0.01
    assert errors.rate == approx(poor.mean(), abs=1e-4)
    assert errors.noise.residual.within > 0.9


def test_cutoff_keeps_errors_and_measures_those_that_a_card_lacks():
    card, study = card_of_kind("folds"), study_of(random_survey(1, 3600), INDICATORS, SURVEY)
    assert povcard.cutoff(card, study, share=0.1).card.monitoring == card.monitoring
    typed = povcard.cutoff(typed_card(), study).card
    frame = random_survey(1, 3600)
    bias = povcard.estimate(typed, frame).rate - true_rate(frame)
    assert typed.monitoring.errors[0].own == approx(abs(bias), abs=0.005)


def test_groups_with_few_checked_clusters_borrow_the_correction():
    frame = after_a_shock(5).with_columns(area=pl.col("psu") // 80)
    keys = {"welfare": "measured", "line": 100, "by": "area"}
    rates = povcard.estimate(card_of_kind(), frame, year=2024, **keys).rates
    whole, own, few = (row(rates, unit="people", group=name) for name in (None, "0", "3"))
    assert (own["basis"], few["basis"]) == ("check", "pooled")
    assert own["rate"] == approx(true_rate(frame.filter(area=0)))
    assert few["rate"] - few["by_card"] == approx(whole["rate"] - whole["by_card"])
    assert few["drift_se"] == approx(0.015 * 2)


def test_a_check_sample_of_the_poorest_is_refused():
    frame = random_survey(2, 3600)
    frame = frame.with_columns(measured=pl.when(pl.col("floor") == "Earth").then("welfare"))
    keys = {"welfare": "measured", "line": 100}
    with pytest.raises(povcard.InputError, match=r"does not look random.*accept_check=True"):
        povcard.estimate(card_of_kind(), frame, **keys)
    result = povcard.estimate(card_of_kind(), frame, accept_check=True, **keys)
    assert "does not look random" in " ".join(result.notes)


def test_fresh_samples_with_the_same_ids_are_no_panel():
    rounds = [random_survey(2), random_survey(3)]
    with pytest.raises(povcard.InputError, match="do not seem to be the same households"):
        povcard.estimate(card_of_kind(), rounds, year=[2021, 2022], panel=True)


def test_a_planned_sample_gives_the_wanted_margin():
    card = card_of_kind()
    alone, checked, direct = povcard.sample_size(card, 0.02, year=2020, cluster_size=12).plans

    def margin(plan, **keys):
        frame = random_survey(6, plan.households)
        measured = pl.when(pl.col("psu") < plan.checked_clusters).then("welfare")
        found = povcard.estimate(card, frame.with_columns(measured=measured), year=2020, **keys)
        return (found.high - found.low) / 2

    assert margin(alone) == approx(0.02, rel=0.15)
    for plan in (checked, direct):
        assert margin(plan, welfare="measured", line=100) == approx(0.02, rel=0.15)


def test_plans_by_hand():
    noise = {"poor": 0.25, "likelihood": 0.2, "residual": 0.15}
    card = stored_card(noise={name: {"sd": sd, "within": 0.5} for name, sd in noise.items()})
    margin = 0.01 * 1.959964
    alone, checked, direct = povcard.sample_size(card, margin * 1.0001, year=2024).plans
    assert alone.clusters is None
    assert alone.margin == approx(1.959964 * (0.01**2 + 4 * 0.027**2) ** 0.5)
    assert (direct.clusters, direct.households) == (625, 6250)
    # Explained 0.04 and residual 0.0225, at a further cost of 4: 0.04 + 0.06, over 0.0001.
    assert (checked.clusters, checked.checked_clusters) == (1000, 375)
    fixed = povcard.sample_size(card, margin * 1.0001, year=2024, clusters=800).plans[1]
    assert fixed.checked_clusters == 450
    halved = povcard.sample_size(card, margin * 1.0001, year=2024, cluster_size=5).plans[2]
    assert halved.clusters == 938
    table = povcard.sample_size(card, margin * 1.0001, year=2024).table
    assert table.select("way", "clusters", "cost").rows() == [
        ("card alone", None, None),
        ("card and check", 1000, 10_000 + 4 * 3750),
        ("welfare alone", 625, 5 * 6250),
    ]


def test_mexico_four_years_on(shared):
    card = povcard.build(shared / "surveys/mexico_2018.toml", validation="none").card
    assert card.monitoring.errors[0].rate == approx(0.603, abs=5e-4)
    result = povcard.estimate(card, shared / "surveys/mexico_2022.parquet", year=2022)
    assert result.low < 0.538 < result.high
    assert not result.to_dict()["local"]
