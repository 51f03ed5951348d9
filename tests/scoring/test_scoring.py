from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from povcard import Card, InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
ROOF = {
    "column": "roof",
    "answers": [{"values": ["mud"], "points": 0}, {"values": ["tile"], "points": 9}],
}
LAND = {
    "column": "land",
    "missing_codes": [998],
    "answers": [
        {"from": 0, "below": 0.7, "blank": True, "points": 1},
        {"from": 0.7, "points": 5},
    ],
}
TV = {
    "column": "tv",
    "answers": [{"values": ["no"], "points": 0}, {"values": ["yes"], "points": 4}],
}


def typed(*questions, **keys):
    return Card.model_validate({"questions": questions, **keys})


def scores(card, **columns):
    return card.score(pl.DataFrame(columns))["score"].to_list()


@pytest.mark.parametrize(("table", "totals"), [(8, (0, 101)), (9, (225, 616))])
def test_duongs_cards_have_his_totals(table, totals):
    card = Card.load(EXAMPLES / f"duong_table_{table}.json")
    ends = {}
    for question in card.questions:
        ranked = sorted(question.answers, key=lambda answer: answer.points)
        ends[question.column] = [
            each.values[0].code if each.values else each.start for each in (ranked[0], ranked[-1])
        ]
    assert tuple(scores(card, **ends)) == totals


def test_a_household_on_duongs_table_8_by_hand():
    household = {
        "electricity_bill": [100_000],  # 7
        "non_farm_workers": [2],  # 7
        "hhsize": [5],  # 3
        "poverty_programme": ["no"],  # 5
        "land_hectares": [1.99],  # 0
        "migrant_worker": [True],  # 10
        "farm_workers": [4],  # 4
        "dependants": [3],  # 1
        "large_animal": [0],  # 0
        "motorbikes": [7],  # 9
    }
    row = Card.load(EXAMPLES / "duong_table_8.json").score(pl.DataFrame(household)).to_dicts()
    assert row == [
        {"score": 46, "likelihood": None, "eligible": None, "asked": 10, "problem": None}
    ]


def test_a_32_bit_value_reaches_its_cut():
    narrow = pl.Series([0.7, 0.6999], dtype=pl.Float32)
    for column in (narrow, narrow.cast(pl.Float64), ["0.699999988", "0.6999999"], [0.7, 0.69]):
        assert scores(typed(LAND), land=column) == [5, 1]


def test_a_large_whole_cut_is_exact():
    answers = [{"below": 40_000_001, "points": 0}, {"from": 40_000_001, "points": 1}]
    assert scores(typed({"column": "x", "answers": answers}), x=[40_000_000, 40_000_001]) == [0, 1]


def test_a_missing_code_is_no_number_and_no_blank():
    result = typed(LAND).score(
        pl.DataFrame({"land": [3, 998, -99, None, float("nan")]}, strict=False)
    )
    assert result["score"].to_list() == [5, None, None, 1, 1]
    assert result["problem"].to_list()[1:3] == [
        "land: missing code",
        "land: answer not on the card",
    ]


def test_an_unknown_answer_is_unscored():
    result = typed(ROOF, cutoff=3).score(pl.DataFrame({"roof": ["mud", "solar", None, " "]}))
    assert result.select("score", "eligible", "problem").rows() == [
        (0, True, None),
        (None, None, "roof: answer not on the card"),
        (None, None, "roof: blank"),
        (None, None, "roof: blank"),
    ]


def test_alone_or_among_a_million():
    random = np.random.default_rng(0)
    card = typed(ROOF, LAND, cutoff=5, lookup=[{"scores": [0, 6], "likelihoods": [0.8, 0.1]}])
    roofs = pl.Series(["mud", "Tile", "solar", None]).gather(random.integers(4, size=1_000_000))
    frame = pl.DataFrame({"roof": roofs, "land": random.integers(0, 15, 1_000_000) / 10})
    together = card.score(frame)
    roof_points = roofs.replace_strict({"mud": 0, "Tile": 9}, default=None)
    assert together["score"].equals(roof_points + np.where(frame["land"] >= 0.7, 5, 1))
    for row in random.integers(1_000_000, size=25).tolist():
        assert card.score(frame[row]).equals(together[row])


def test_yes_has_many_spellings():
    for column in (["YES ", "no"], [1, 0], [1.0, 0.0], [True, False], ["Sí", "Non"], ["1.0", "0"]):
        assert scores(typed(TV), tv=column) == [4, 0]


def test_headers_match_through_prefixes_and_case():
    for header in ("hh/roof", "hh-roof", "ROOF"):
        assert scores(typed(ROOF), **{header: ["tile"]}) == [9]
    with pytest.raises(InputError, match="'hh/roof', 'barn/roof'"):
        scores(typed(ROOF), **{"hh/roof": ["tile"], "barn/roof": ["mud"]})


def test_a_label_that_two_codes_share_is_no_answer():
    other = [{"values": [{"code": code, "label": "Other"}], "points": code} for code in (1, 2)]
    card = typed({"column": "x", "answers": other})
    assert scores(card, x=["1", "2", "Other", "Other (2)"]) == [1, 2, None, 2]


def test_points_per_unit_stay_whole_and_within_their_range():
    rule = {"points": -3, "low": 1, "high": 2, "step": 0.5, "base": 6}
    card = typed({"column": "x", "per_unit": rule})
    assert scores(card, x=[0.0, 1.49, 1.5, 2, 50, -1, None]) == [6, 6, 3, 0, 0, None, None]


def test_a_stopped_interview_reads_no_later_answer():
    stop = {"not_eligible_from": 9, "lookup": [{"scores": [0], "likelihoods": [0.02]}]}
    lookup = [{"scores": [0, 4], "likelihoods": [0.9, 0.4]}]
    card = typed(ROOF | {"stop": stop}, TV, cutoff=3, stops_made_for=3, lookup=lookup)
    frame = pl.DataFrame({"roof": ["tile", "mud", "mud", "mud"], "tv": [None, "no", "yes", None]})
    assert card.score(frame).rows() == [
        (None, 0.02, False, 1, None),
        (0, 0.9, True, 2, None),
        (4, 0.4, False, 2, None),
        (None, None, None, None, "tv: blank"),
    ]


def test_each_group_has_its_own_questions_and_cut_off():
    groups = [
        {"values": ["rural"], "questions": [ROOF], "cutoff": 9},
        {"values": ["urban"], "questions": [TV], "cutoff": 0},
    ]
    card = Card.model_validate({"by": {"column": "area"}, "groups": groups})
    columns = {
        "area": ["rural", "Urban", "camp"],
        "roof": ["tile", None, "mud"],
        "tv": [None, 1, 0],
    }
    assert card.score(pl.DataFrame(columns)).select("score", "eligible", "problem").rows() == [
        (9, True, None),
        (4, False, None),
        (None, None, "area: answer not on the card"),
    ]


def test_a_derived_question_prefers_a_ready_column():
    card = typed(LAND | {"expression": "acres * 0.4"})
    assert scores(card, acres=["1", "2", "many", "998", None]) == [1, 5, None, None, 1]
    assert scores(card, acres=[2], land=[0.1]) == [1]
    with pytest.raises(InputError, match="'land', 'acres'"):
        scores(card, other=[1])


def test_pandas_and_empty_frames_score_and_keep_the_id():
    card = typed(ROOF, survey={"id": "hhid"})
    frame = pd.DataFrame({"hhid": ["007", "7"], "roof": pd.Categorical(["tile", None])})
    assert card.score(frame).select("hhid", "score").rows() == [("007", 9), ("7", None)]
    assert card.score(pl.DataFrame(schema={"roof": pl.String})).height == 0


def test_text_has_no_order_in_an_expression():
    with pytest.raises(InputError, match="text can be compared only with"):
        scores(typed(TV | {"expression": "x < 'tile'"}), x=["mud"])
