"""The text that says which answers to merge."""

import polars as pl
import pytest

from povcard import Card, InputError
from povcard.building.refit.merging import merge_answers
from povcard.card.labels import answer_label


def ranges(*cuts):
    pairs = zip(cuts, [*cuts[1:], None], strict=True)
    return [{"from": start, "below": below, "points": 0} for start, below in pairs]


PLACES = ["Under 2,500", "2,500-14,999", "15,000+", "Capital; port"]
CARD = Card(
    questions=[
        {"column": "size", "label": "People", "whole": True, "answers": ranges(1, 3, 4, 5, 7)},
        {"column": "rent", "answers": ranges(0, 500, 1000, 2500)},
        {"column": "place", "answers": [{"values": [each], "points": 0} for each in PLACES]},
        {
            "column": "floor",
            "answers": [
                {"label": {"en": "Earth", "fr": "Terre"}, "values": [1], "points": 0},
                {"label": {"en": "Wood", "fr": "Bois"}, "values": [2], "points": 1},
                {"label": {"en": "Hard", "fr": "Dur"}, "values": [3, 4], "points": 2},
                {"blank": True, "points": 3},
            ],
        },
        {"column": "age", "coefficient": 1},
    ]
)


def labels(text, language=None):
    merged = merge_answers(CARD, text).questions
    (changed,) = (new for new, old in zip(merged, CARD.questions, strict=True) if new != old)
    return [answer_label(changed, each, language) for each in changed.answers]


@pytest.mark.parametrize(
    "text",
    [
        "size=3 to 6",
        "size = 3-6",
        "SIZE: 3..6",
        "People=3 + 4 + 5 or 6",
        "size=3,4,5",
        "size=6; 4; 3",
    ],
)
def test_ranges_are_named_as_they_are_printed_or_by_their_numbers(text):
    assert labels(text) == ["1 or 2", "3 to 6", "7 or more"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("size=5+", ["1 or 2", "3", "4", "5 or more"]),
        ("size=5 or more", ["1 or 2", "3", "4", "5 or more"]),
        ("size=3 or fewer", ["1 to 3", "4", "5 or 6", "7 or more"]),
        ("rent=500 to 2,500", ["Less than 500", "500 to less than 2,500", "2,500 or more"]),
        ("place=2,500-14,999+15,000+", [PLACES[0], "2,500-14,999; 15,000+", PLACES[3]]),
        ("place=15,000+, capital; port", [*PLACES[:2], "15,000+; Capital; port"]),
        ("floor=1+bois", ["Earth; Wood", "Hard", "Does not apply"]),
        ("floor=Earth+Does not apply", ["Earth (or does not apply)", "Wood", "Hard"]),
    ],
)
def test_answers_are_merged(text, expected):
    assert labels(text) == expected


def test_translations_are_kept_and_still_read():
    assert labels("floor=Earth+Wood", "fr")[0] == "Terre; Bois"
    assert labels("floor=Wood+Hard", "fr")[1] == "Bois; Dur"
    card = Card(questions=[merge_answers(CARD, "floor=Earth+Wood").questions[3]])
    assert card.score(pl.DataFrame({"floor": ["Terre", "Wood", "3"]}))["score"].to_list() == [
        0,
        0,
        2,
    ]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Earth+Wood", "merge_syntax"),
        ("flor=Earth+Wood", "unknown_question"),
        ("floor=Earth+Mud", "unknown_answer"),
        ("floor=3+4", "one_answer"),
        ("floor=", "one_answer"),
        ("size=2 to 4", "range_cuts"),
        ("size=4 to 5", "range_cuts"),
        ("size=3+5", "not_neighbours"),
        ("size=1 or more", "merge_all"),
        ("age=1+2", "merge_slope"),
    ],
)
def test_a_merger_that_is_not_clear_is_refused(text, code):
    with pytest.raises(InputError) as caught:
        merge_answers(CARD, text)
    assert caught.value.code == f"building.refit_{code}"
