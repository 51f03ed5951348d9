"""Data from the forms of povcard 0.1, which had no "Does not apply" for a number."""

import polars as pl
import pytest
from exports.samples import BULBS, BY_AREA

import povcard

# The copies that were asked, then the hidden columns, which still hold the tile roof of 50 points.
ROWS = [["a", "Town", None, None, "Tin", "2", "tile", "2", "1"]]
ROWS += [["b", "Village", "Tile", None, None, None, "straw", None, "0"]]
HIDDEN = ["roof", "rooms", "group", "card_fingerprint"]
COPIES = {
    "central": ["group_1-g1_roof", "group_1-g1_rooms", "group_2-g2_roof", "group_2-g2_rooms"],
    "kobo": ["g1_roof", "g1_rooms", "g2_roof", "g2_rooms"],
    "kobo_tagged": ["Roof [g1_roof]", "Rooms [g1_rooms]", "Roof [g2_roof]", "Rooms [g2_rooms]"],
    "kobo_groups": ["Village/Roof", "Village/Rooms", "Town/Roof", "Town/Rooms"],
    "kobo_labels": ["Roof", "Rooms", "Roof", "Rooms"],
    "pandas": ["Roof", "Rooms", "Roof.1", "Rooms.1"],
}


def _file(card, header, rows, folder):
    lines = [header, *([*row, card.fingerprint] for row in rows)]
    path = folder / "data.csv"
    path.write_text("".join(";".join(cell or "" for cell in line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("layout", COPIES)
def test_a_groups_own_copy_is_scored_and_an_empty_number_does_not_apply(layout, tmp_path):
    card = povcard.Card.model_validate(BY_AREA)
    path = _file(card, ["hhid", "area", *COPIES[layout], *HIDDEN], ROWS, tmp_path)
    assert povcard.score(card, path).frame["score"].to_list() == [25 + 6, 25 + 0]


def test_explain_shows_the_corrected_answer(tmp_path):
    card = povcard.Card.model_validate(BY_AREA)
    path = _file(card, ["hhid", "area", *COPIES["kobo"], *HIDDEN], ROWS, tmp_path)
    assert povcard.explain(card, path, "a").lines[0].value.strip("'") == "Tin"


def test_a_value_labelled_like_does_not_apply_keeps_its_own_points():
    answers = [{"values": [{"code": 3, "label": "No aplica"}], "points": 4}]
    answers += [{"blank": True, "points": 9}]
    card = povcard.Card.model_validate({"questions": [{"column": "x", "answers": answers}]})
    scores = card.score(pl.DataFrame({"x": ["No aplica", "En blanco o no aplica"]}))
    assert scores["score"].to_list() == [4, 9]


def test_a_question_that_a_stop_hid_earns_nothing_when_an_earlier_answer_is_corrected(tmp_path):
    card = povcard.Card.model_validate(BULBS)
    header = ["hhid", "roof", "bulbs", "toilet", "stop_1", "card_fingerprint"]
    rows = [["shown", "straw", None, None, "0"], ["hidden", "straw", None, None, "1"]]
    scores = povcard.score(card, _file(card, header, rows, tmp_path)).frame
    assert scores["eligible"].to_list() == [True, None]


def test_the_earlier_words_for_a_blank_are_read():
    card = povcard.Card.model_validate(BULBS)
    words = ["Blank or not applicable", "Vide ou sans objet", "Does not apply", "No aplica"]
    frame = pl.DataFrame({"roof": "Straw", "bulbs": 4, "toilet": words})
    assert card.score(frame)["score"].to_list() == [10] * 4
