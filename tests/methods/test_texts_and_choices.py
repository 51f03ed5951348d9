"""Columns of text that are not plain categories: free text, many answers, and select_multiple."""

import numpy as np
import polars as pl
import pytest
from field_survey import households_and_members
from studies import INDICATORS, METHODS, card_of, question, random_survey, study_of

import povcard
from povcard import InputError

SECRET = "Other: shed of A. Example 0700000000"
HOMES = households_and_members()[0]
MULTIPLE = {"assets": {"kind": "multiple", "label": "Owns", "always": True}}


@pytest.mark.parametrize(
    ("text", "households"), [(SECRET, 1), (SECRET, 4), ("Ann Example", 2), ("Example", 1)]
)
def test_free_text_of_a_few_households_is_in_no_output(tmp_path, text, households):
    frame = random_survey(0, 400)
    frame = frame.with_columns(frame["roof"].clone().scatter(range(households), text))
    indicators = {
        "roof": {"kind": "choice", "always": True},
        "slate": {"kind": "yes_no", "expression": "roof = 'Slate'", "always": True},
    }
    study = study_of(frame, indicators).changed(report={"groups": "roof"})
    result = povcard.build(study, tmp_path / "card")
    povcard.indicators(study, tmp_path / "indicators")
    povcard.export(result.card, "html", tmp_path / "paper.html")
    texts = [path.read_text("utf-8") for path in tmp_path.rglob("*.*")] + [result.summary()]
    assert len(texts) == 7 and not any("Example" in each for each in texts)
    assert result.card.score(frame)["score"].null_count() == households


def test_the_reasons_for_no_score_quote_no_free_text():
    card = card_of(random_survey(0, 400), {"roof": {"kind": "choice"}})
    (reason,) = povcard.score(card, pl.DataFrame({"roof": [SECRET, "Solar"]})).reasons
    assert reason.values == ["(free text)", "Solar"]


def test_a_rare_answer_is_kept_if_the_study_names_it_or_it_is_a_forms_choice():
    frame = random_survey(0, 400)
    frame = frame.with_columns(frame["roof"].clone().scatter([0, 1], ["Solar", "palm_leaf"]))
    card = card_of(frame, {"roof": {"kind": "choice", "labels": {"Solar": "Solar tiles"}}})
    assert card.score(frame)["score"].null_count() == 0


@pytest.mark.parametrize("values", [600, 60])
@pytest.mark.parametrize("method", METHODS)
def test_no_method_asks_a_random_choice_of_many_answers(method, values):
    noise = pl.Series("noise", np.random.default_rng(values).integers(values, size=850))
    frame = random_survey(0, 850).with_columns(noise)
    card = card_of(frame, INDICATORS | {"noise": {"kind": "choice"}}, method=method)
    assert len(card.questions) >= 2
    assert "noise" not in [each.column for each in card.questions]


def test_a_choice_of_many_answers_that_do_differ_is_asked():
    frame = random_survey(0, 850).with_columns(district=pl.col("welfare").rank("ordinal") // 30)
    assert question(card_of(frame, INDICATORS | {"district": {"kind": "choice"}}), "district")


def with_dummies(frame):
    owned = pl.col("assets").str.split(" ")
    names = ("fan", "fridge", "stove")
    return frame.with_columns(owned.list.contains(n).cast(int).alias(f"assets/{n}") for n in names)


def test_a_select_multiple_gives_a_question_for_each_choice_from_either_layout():
    cards = [card_of(each, MULTIPLE) for each in (HOMES, with_dummies(HOMES).drop("assets"))]
    assert cards[0].fingerprint == cards[1].fingerprint
    points = {q.label: q.answers[1].points - q.answers[0].points for q in cards[0].questions}
    assert sorted(points) == ["Owns: fan", "Owns: fridge", "Owns: stove"]
    cells = pl.DataFrame(
        {"assets": ["fan stove", "stove \u00a0fan", "Stove, fan", "fan", "fan boat"]}
    )
    both, fan = points["Owns: fan"] + points["Owns: stove"], points["Owns: fan"]
    assert cards[0].score(cells)["score"].to_list() == [both, both, both, fan, None]
    dummies = with_dummies(cells.head(1)).drop("assets")
    assert cards[0].score(dummies)["score"].to_list() == [both]


@pytest.mark.parametrize(
    ("choices", "cells", "expected"),
    [
        ([1, 2, 12], ["1", "12", "2 1", "12 2", "3"], [1, 0, 1, 0, None]),
        ([1, 2, 12], [1, 12, 3], [1, 0, None]),
        (["Phone", "Mobile phone"], ["Mobile phone", "Mobile phone Phone"], [0, 1]),
    ],
)
def test_a_choice_is_not_found_inside_another(choices, cells, expected):
    asked = {
        "column": "first",
        "expression": f"SELECTED(x, '{choices[0]}')",
        "sources": {"x": choices},
        "answers": [{"values": [0], "points": 0}, {"values": [1], "points": 1}],
    }
    card = povcard.Card(questions=[asked])
    assert card.score(pl.DataFrame({"x": cells}))["score"].to_list() == expected


def test_dont_know_in_a_select_multiple_is_not_a_no_to_every_choice():
    homes = HOMES.with_columns(HOMES["assets"].clone().scatter(range(10), "dk"))
    card = card_of(homes, {"assets": MULTIPLE["assets"] | {"missing_codes": ["dk"]}})
    assert card.score(with_dummies(homes).head(10))["score"].null_count() == 10


def test_an_emptied_select_multiple_does_not_make_everyone_own_nothing():
    card = card_of(HOMES, MULTIPLE | {"hhsize": {"kind": "number"}})
    with pytest.raises(InputError, match="a merge may have emptied"):
        card.score(HOMES.with_columns(assets=None))


def test_a_select_multiple_is_refused_as_one_choice():
    with pytest.raises(InputError, match='kind = "multiple"'):
        card_of(HOMES, {"assets": {"kind": "choice"}})


def test_an_ordered_categorical_gives_its_order():
    frame, order = random_survey(0, 400).to_pandas(), ["Earth", "Cement", "Tile"]
    frame["floor"] = frame["floor"].astype("category").cat.set_categories(order, ordered=True)
    card = card_of(frame, {"floor": {"kind": "ordered"}})
    assert [each.code for each in question(card, "floor").options] == order
