import json

import polars as pl
import pytest
from studies import from_counts, study_of

import povcard
from povcard import Card, InputError
from povcard.core.messages import Note

# Scores 0 to 4. Running totals: 142, 165, 400, 700, 1000 households; 120, 140, 250, 330, 350 poor.
FRAME = from_counts(["x"], [(0, 120, 22), (1, 20, 3), (2, 110, 125), (3, 80, 220), (4, 20, 280)])
CARD = Card.model_validate({"questions": [{"column": "x", "per_unit": {"points": 1, "high": 4}}]})
STUDY = study_of(FRAME, {})


@pytest.mark.parametrize(
    ("rule", "cutoff"),
    [
        ({}, 2),  # 40% is nearest to the 35% who are poor
        ({"share": 0.16}, 1),
        ({"rule": "accuracy"}, 1),  # 765 right, against 750
        ({"rule": "youden"}, 2),  # 250/350 + 500/650
        ({"coverage": 0.72}, 3),  # 250/350 is 71.4%
        ({"coverage": 0.4}, 1),
        ({"exclusion": 0.965}, 0),  # 25/650 is 3.8%
        ({"exclusion": 1}, -1),
        ({"cost_ratio": 3}, 3),  # 3 x 80 is more than 220; 3 x 20 is less than 280
    ],
)
def test_each_rule_by_hand(rule, cutoff):
    assert povcard.cutoff(CARD, STUDY, **rule).card.cutoff == cutoff


def test_the_rule_is_a_note_that_reaches_json_as_its_sentence():
    result = povcard.cutoff(CARD, STUDY, coverage=0.4)
    assert result.choice.rule == Note("methods.rule_coverage", share=0.4)
    assert json.loads(result.to_json())["rule"] == "at least 40.0% of the poor are reached"


def test_both_neighbours_of_a_target_are_shown():
    result = povcard.cutoff(CARD, STUDY, share=0.15)
    assert (result.card.cutoff, result.choice.share) == (0, pytest.approx(0.142))
    assert "0 gives 14.2% and 1 gives 16.5%" in " ".join(result.summary().split())


def test_a_new_cut_off_keeps_the_points_and_renews_the_fingerprint():
    first = povcard.cutoff(CARD, STUDY, share=0.15).card
    second = povcard.cutoff(first, STUDY, share=0.7).card
    assert (second.questions, second.lookup, second.cutoff) == (first.questions, first.lookup, 3)
    assert second.fingerprint != first.fingerprint


@pytest.mark.parametrize("points", [(9, 0, 4), (5, 0, 5)])
def test_each_answer_gets_its_own_share_even_if_two_have_the_same_points(points):
    values = ([0], [1, 2], [3, 4])
    answers = [{"values": v, "points": p} for v, p in zip(values, points, strict=True)]
    card = povcard.cutoff(Card(questions=[{"column": "x", "answers": answers}]), STUDY).card
    assert [each.share for each in card.questions[0].answers] == [0.142, 0.258, 0.6]


def test_the_unscored_count_as_not_reached():
    frame = FRAME.with_columns(x=pl.when(pl.col("x") != 1).then("x"))
    result = povcard.evaluate(CARD.model_copy(update={"cutoff": 2}), study_of(frame, {}))
    assert result.headline.households.coverage.value == pytest.approx(230 / 350)
    assert result.evidence.unscored == {"x: blank": 23}
    with pytest.raises(InputError, match=r"only 94.29% of them can be scored"):
        povcard.cutoff(CARD, study_of(frame, {}), coverage=0.99)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [({"share": 15}, "less than 1"), ({"share": 0.1, "coverage": 0.5}, "each set the cut-off")],
)
def test_a_bad_rule_is_refused(rule, cause):
    with pytest.raises(InputError, match=cause):
        povcard.cutoff(CARD, STUDY, **rule)
