"""`povcard.compare`: coverage at an equal share, its bootstrap, and the verdict."""

import json

import numpy as np
import pytest
from studies import DESIGN, INDICATORS, from_counts, random_survey, study_of

import povcard
from povcard import Card
from povcard.evaluation.paired_coverage import bootstrap_coverage
from povcard.evaluation.validation import Predictions
from povcard.stats.design import Design
from povcard.stats.resampling import bootstrap_blocks
from povcard.stats.roc import coverage_at


def typed(column, points):
    return Card.model_validate(
        {"questions": [{"column": column, "per_unit": {"points": points, "high": 2}}]}
    )


def test_coverage_at_an_equal_share_by_hand():
    frame = from_counts(["x"], [(0, 160, 40), (1, 100, 300), (2, 40, 360)])
    cards = {"good": typed("x", 1), "twin": typed("x", 7), "backward": typed("x", -1)}
    result = povcard.compare(study_of(frame, {"x": {"kind": "number"}}), methods=[], cards=cards)
    # 300 places: 200 households with x = 0, and a quarter of the 400 with x = 1.
    by_hand = {"good": 185 / 300, "twin": 185 / 300, "backward": 30 / 300}
    assert result.coverage == pytest.approx(by_hand)
    assert dict(result.table.select("name", "coverage").rows()) == pytest.approx(by_hand)
    assert result.differences.select("first", "second", "difference").rows() == [
        ("good", "twin", 0),
        ("good", "backward", pytest.approx(155 / 300)),
        ("twin", "backward", pytest.approx(155 / 300)),
    ]
    # Of 300 x 700 pairs, 160 x 660 + 100 x 360 are in order, and 6,400 + 30,000 + 14,400 tied.
    assert result.auc["good"] == pytest.approx(167_000 / 210_000)
    assert (result.leader, result.variants.height) == ("good", 0)
    assert result.verdict == (
        "good reaches more of the poor than backward. "
        "There is no detectable difference between good and twin."
    )


def test_the_bootstrap_equals_one_done_household_by_household():
    random = np.random.default_rng(0)
    risk = random.normal(size=3000) + random.normal(size=150).repeat(20)
    poor, weight = risk + random.normal(size=3000) > 0.7, random.uniform(1, 3, 3000)
    risk[:30] = -np.inf
    design = Design.of(weight, np.arange(3000) // 600, np.arange(3000) // 20)
    predictions = Predictions(risk > 0.6, np.ones(3000), {}, risk, [])
    (drawn,) = bootstrap_coverage([predictions], poor, design, 0.3, seed=4, draws=200)
    weights = np.vstack([*bootstrap_blocks(design, 200, 4)])[:, design.cluster] * weight
    assert drawn.share.draws == pytest.approx(
        weights @ (risk > 0.6) / weights.sum(axis=1), rel=1e-4
    )
    slow = [coverage_at(risk, poor, each, 0.3) for each in weights]
    assert drawn.equal_share.draws == pytest.approx(slow, abs=0.006)
    assert drawn.equal_share.estimate(100).se == pytest.approx(np.std(slow), rel=0.05)


def test_all_methods_lines_units_variants_and_the_ceiling(tmp_path, page):
    study = study_of(random_survey(0), INDICATORS, DESIGN, validation="split", questions=4)
    own = povcard.build(study).card
    result = povcard.compare(
        study.changed(lines={"food": 60}), tmp_path, cards={"mine": own}, ceiling=True, vary=True
    )
    national, food = result.lines
    assert (national.cards["woe"].lines, food.cards["woe"].lines) == (
        ("national", "food"),
        ("food",),
    )
    people, households = national.tables
    assert (people.unit, households.unit, len(people.standings), len(people.variants)) == (
        "people",
        "households",
        10,
        6,
    )
    assert "mine" not in result.verdict
    assert result.variants.group_by("line", "unit").len()["len"].to_list() == [6] * 4
    assert json.loads((tmp_path / "results.json").read_text("utf-8"))["verdict"] == result.verdict
    page.goto((tmp_path / "report.html").as_uri())
    assert result.verdict in page.inner_text("#summary")


def test_methods_that_need_welfare_are_named_and_left_out():
    frame = random_survey(0).with_columns(poor=random_survey(0)["welfare"] < 100)
    study = povcard.Study(survey={"file": frame, "poor": "poor"}, indicators=INDICATORS)
    result = povcard.compare(study, methods=["woe", "pmt"], validation="split")
    assert list(result.cards) == ["woe"]
    assert result.notes[0].startswith("pmt is left out")
    with pytest.raises(povcard.InputError, match="pmt is left out"):
        povcard.compare(study, methods="pmt")


@pytest.mark.parametrize("method", ["joint", "woe"])
def test_a_method_has_the_card_and_the_coverage_that_build_gives(method):
    study = study_of(random_survey(0), INDICATORS, DESIGN, questions=4, folds=3)
    study = study.changed(lines={"food": 60})
    built = povcard.build(study, method=method)
    line = povcard.compare(study, methods=[method], draws=20).lines[0]
    assert line.cards[method].fingerprint == built.card.fingerprint
    coverage = line.tables[0].standings[0].own_coverage.value
    assert coverage == pytest.approx(built.coverage)


@pytest.mark.parametrize("dropped", [0, 15])
def test_a_card_of_the_same_survey_is_in_sample_and_never_wins(dropped):
    frame = random_survey(0)
    own = povcard.build(study_of(frame, INDICATORS, DESIGN, method="woe", validation="none")).card
    study = study_of(frame.slice(dropped), INDICATORS, DESIGN, questions=1, validation="split")
    result = povcard.compare(study, methods=["woe"], cards={"mine": own}, draws=50)
    table = result.lines[0].tables[0]
    assert (table.leader, table.standings[-1].name) == ("woe", "mine")
    assert "mine (in-sample)" in result.summary()
    assert "reaches more" not in result.to_json()
    alone = povcard.compare(study, methods=[], cards={"mine": own}, draws=50)
    assert alone.verdict.startswith("There is no winner.")
    assert "had not seen" not in alone.summary()


def test_a_card_of_another_sample_is_not_in_sample():
    study = study_of(random_survey(0), INDICATORS, DESIGN, method="woe", validation="none")
    cards = {"mine": povcard.build(study).card}
    for seed in range(1, 9):
        other = study_of(random_survey(seed), INDICATORS, DESIGN, validation="none")
        (line,) = povcard.compare(other, methods=[], cards=cards, draws=20).lines
        assert line.tables[0].standings[0].role == "saved card"


@pytest.mark.parametrize(
    "built, compared, role",
    [
        (None, "urban = 1", "own survey's card"),
        ("urban = 1", None, "own survey's card"),
        ("psu < 50", "psu >= 50", "saved card"),
    ],
)
def test_a_card_is_in_sample_where_two_parts_of_a_survey_overlap(built, compared, role):
    first, second = (
        study_of(random_survey(0), INDICATORS, DESIGN | {"where": where}, method="woe")
        for where in (built, compared)
    )
    cards = {"mine": povcard.build(first).card}
    (line,) = povcard.compare(second, methods=[], cards=cards, draws=20).lines
    assert line.tables[0].standings[0].role == role
