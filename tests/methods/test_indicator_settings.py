"""Every method obeys the analyst, and the rules for blanks."""

import numpy as np
import polars as pl
import pytest
from studies import (
    DESIGN,
    INDICATORS,
    METHODS,
    card_of,
    from_counts,
    question,
    random_survey,
    study_of,
)

import povcard
from povcard import InputError
from povcard.card.labels import answer_label

NUMBER, YES_NO, CHOICE = ({"kind": kind} for kind in ("number", "yes_no", "choice"))
every_method = pytest.mark.parametrize("method", METHODS)


def labels(card, column):
    return [answer_label(question(card, column), each) for each in question(card, column).answers]


def scores(card, **columns):
    return card.score(pl.DataFrame(columns))["score"].to_list()


@pytest.mark.parametrize("method", ["joint", "woe", "scorecard", "probit"])
def test_separation_is_named_and_points_are_finite(method):
    frame = from_counts(["x"], [(0, 1, 1), (1, 0, 2)])
    result = povcard.build(study_of(frame, {"x": YES_NO | {"always": True}}, method=method))
    poorer, richer = scores(result.card, x=[0, 1])
    assert 0 < richer - poorer <= 200
    assert "Separation in x" in " ".join(result.notes)
    assert all(0 < each < 1 for each in result.card.lookup[0].likelihoods)


SIMPSON = from_counts(
    ["urban", "tv"], [(1, 1, 160, 640), (1, 0, 20, 180), (0, 1, 160, 40), (0, 0, 560, 240)]
)


@every_method
@pytest.mark.parametrize("always", [False, True])
def test_a_declared_direction_binds(method, always):
    tv = YES_NO | {"direction": "richer", "always": always}
    card = card_of(SIMPSON, {"urban": YES_NO, "tv": tv}, method=method)
    without, owning = scores(card, urban=[0, 0], tv=[0, 1])
    assert owning >= without
    assert not always or labels(card, "tv") == ["No", "Yes"]


@pytest.mark.parametrize("method", ["joint", "woe", "scorecard", "pmt", "probit", "lda"])
def test_a_reversal_is_named(method):
    result = povcard.build(study_of(SIMPSON, {"urban": YES_NO, "tv": YES_NO}, method=method))
    without, owning = scores(result.card, urban=[0, 0], tv=[0, 1])
    assert owning == without if method == "woe" else owning < without
    assert "Reversal in tv" in result.report()


@every_method
def test_the_analysts_cuts_stand(method):
    frame = from_counts(["x"], [(1, 60, 40), (2, 10, 40), (3, 10, 40), (4, 20, 30), (6, 20, 30)])
    result = povcard.build(
        study_of(frame, {"x": NUMBER | {"cuts": [2, 4], "always": True}}, method=method)
    )
    assert labels(result.card, "x") == ["0 or 1", "2 or 3", "4 or more"]
    assert "(60%, 20%, 40%) are not monotone" in " ".join(result.notes)


@every_method
def test_always_groups_empty_cuts_and_free_questions(method):
    frame = random_survey(2).with_columns(noise=pl.col("id") % 2)
    indicators = INDICATORS | {
        "noise": YES_NO | {"always": True},
        "roof": CHOICE | {"groups": [["Straw", "Slate"], ["Mud"]], "always": True},
        "size": NUMBER | {"cuts": [4, 50], "always": True},
        "urban": YES_NO | {"cost": 0, "always": True},
    }
    card = card_of(frame, indicators, DESIGN, method=method, questions=4)
    assert sum(each.cost > 0 for each in card.questions) == 4
    assert {"noise", "urban"} < {each.column for each in card.questions}
    assert sorted(labels(card, "roof")) == ["Iron", "Mud", "Slate; Straw"]
    assert labels(card, "size") == ["1 to 3", "4 to 49", "50 or more"]


def test_missing_codes_belong_to_their_own_column():
    rows = [
        (30, 100, 200, 50),
        (70, 998, 50, 200),
        (998, 100, 5, 5),
        (-99, 998, 5, 5),
        (None, 100, 4, 4),
    ]
    frame = from_counts(["age", "rent"], rows)
    age = NUMBER | {"missing_codes": [998, -99], "cuts": [65], "always": True}
    result = povcard.build(study_of(frame, {"age": age, "rent": NUMBER | {"always": True}}))
    scored = scores(result.card, age=[70, 998, -99, None], rent=[998] * 4)
    assert scored[0] is not None and scored[1:] == [None] * 3
    (gaps,) = result.evidence.account.indicators[0].gaps
    assert (gaps.column, gaps.blanks, gaps.missing_codes, gaps.filled) == ("age", 8, 20, 28)


def test_useless_columns_are_set_aside_with_reasons():
    frame = from_counts(["flag"], [(True, 10, 40), (False, 30, 20)])
    frame = frame.with_columns(
        same=5, empty=None, sparse=pl.when(pl.col("welfare") % 7 > 1).then("welfare")
    )
    indicators = {"same": NUMBER, "empty": CHOICE, "sparse": NUMBER, "flag": YES_NO}
    result = povcard.build(study_of(frame, indicators))
    assert [each.column for each in result.card.questions] == ["flag"]
    assert labels(result.card, "flag") == ["No", "Yes"]
    reasons = result.evidence.account.indicators[0].set_aside
    assert "same answer" in str(reasons["same"])
    assert "blank for every" in str(reasons["empty"])
    assert "over the limit of 10%" in str(reasons["sparse"])


def test_a_declared_blank_scores_as_its_value_but_a_missing_code_does_not():
    card = card_of(random_survey(0), {"land": INDICATORS["land"]})
    blank, zero, coded = scores(card, land=[None, 0, -99])
    assert blank == zero is not None and coded is None


def test_blanks_are_an_answer_only_if_their_poverty_differs():
    answered = [(0, 300, 200), (1, 100, 400)]
    skipped = card_of(from_counts(["x"], [*answered, (None, 14, 0)]), {"x": YES_NO})
    by_chance = card_of(from_counts(["x"], [*answered, (None, 6, 8)]), {"x": YES_NO})
    assert scores(skipped, x=[None, 0])[0] <= scores(skipped, x=[None, 0])[1]
    assert scores(by_chance, x=[None]) == [None]


def test_homes_without_electricity(shared):
    result = povcard.build(shared / "surveys" / "mexico_2010.toml", validation="none")
    frame = pl.read_parquet(shared / "surveys" / "mexico_2010.parquet")
    dark = frame.filter(pl.col("n_light_bulbs").is_null())
    assert question(result.card, "n_light_bulbs").blank_answer
    assert dark.height == 306
    assert not result.card.score(dark)["problem"].str.contains("n_light_bulbs").any()


def test_a_group_gets_only_the_indicators_meant_for_it():
    land = INDICATORS["land"] | {"only": [0], "always": True}
    card = card_of(random_survey(3), INDICATORS | {"land": land}, DESIGN, by="urban", questions=3)
    assert ["land" in [q.column for q in sheet.questions] for sheet in card.group_cards] == [
        True,
        False,
    ]


def test_groups_share_one_likelihood_threshold():
    frame = random_survey(3)
    scored = card_of(frame, INDICATORS, DESIGN, by="urban").score(frame).drop_nulls("score")
    eligible, others = (scored.filter(eligible=side)["likelihood"] for side in (True, False))
    assert eligible.min() >= others.max()


def test_a_regression_on_welfare_refuses_a_ready_outcome():
    study = povcard.Study(survey={"file": SIMPSON, "poor": "poor"}, indicators={"urban": YES_NO})
    assert povcard.build(study).card.lines == ("poor",)
    for method in ("pmt", "pat"):
        with pytest.raises(InputError, match=r"only a 0/1 outcome.*use joint, woe"):
            povcard.build(study, method=method)


def test_pca_needs_no_welfare():
    frame = random_survey(4)
    study = povcard.Study(survey={"file": frame.drop("welfare")}, indicators=INDICATORS)
    result = povcard.build(study, method="pca")
    scored = result.card.score(frame).with_columns(frame["welfare"]).drop_nulls("score")
    assert np.corrcoef(scored["score"], np.log(scored["welfare"]))[0, 1] > 0.5
    assert "has no welfare" in result.summary()
