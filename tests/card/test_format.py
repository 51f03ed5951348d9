import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import polars as pl
import pytest
from studies import DESIGN, INDICATORS, card_of, random_survey

from povcard import Card, InputError
from povcard.card.checksum import checksum_of
from povcard.card.labels import answer_label

PROJECT = Path(__file__).parents[2]
SCHEMA = json.loads((PROJECT / "docs" / "card.schema.json").read_text("utf-8"))
TV = {"column": "tv", "answers": [{"values": [0], "points": 0}, {"values": [1], "points": 4}]}


def loaded(tmp_path, data):
    path = tmp_path / "card.json"
    path.write_text(data if isinstance(data, str) else json.dumps(data), "utf-8")
    return Card.load(path)


@pytest.mark.parametrize(
    "keys", [{}, {"by": "urban", "method": "probit"}, {"average_questions": 3}]
)
def test_save_load_and_save_in_a_new_process(tmp_path, keys):
    frame = random_survey(0)
    card = card_of(frame, INDICATORS, DESIGN, **keys)
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    card.save(first)
    program = "import sys, povcard; povcard.Card.load(sys.argv[1]).save(sys.argv[2])"
    subprocess.run([sys.executable, "-c", program, first, second], check=True)
    assert first.read_bytes() == second.read_bytes()
    assert Card.load(second).score(frame).equals(card.score(frame))
    jsonschema.validate(json.loads(first.read_text("utf-8")), SCHEMA)


def test_the_published_schema_is_the_current_one():
    assert Card.schema_of_file() == SCHEMA
    examples = list((PROJECT / "examples").glob("*.json"))
    assert examples
    for example in examples:
        jsonschema.validate(json.loads(example.read_text("utf-8")), SCHEMA)


def test_a_format_1_card_opens_whole():
    """Later releases must pass this without a change to the file."""
    path = Path(__file__).with_name("format_1.json")
    card = Card.load(path)
    added = {"format": 2, "checksum": card.checksum}
    assert json.loads(card.to_json()) == json.loads(path.read_text("utf-8")) | added
    frame = pl.DataFrame(
        {"area": [1, 1, 2], "floor": ["Tile", "Terre", None], "kids": [None, 3, None]}
    ).with_columns(rooms=pl.Series([None, None, 4]), people=2)
    assert card.score(frame).drop("problem").rows() == [
        (None, 0.05, 0.01, False, 1),
        (3, 0.8, 0.4, True, 2),
        (10, 0.1, 0.02, False, 1),
    ]


def test_a_format_2_card_opens_whole():
    """Later releases must pass this without a change to the file."""
    path = Path(__file__).with_name("format_2.json")
    card = Card.load(path)
    assert json.loads(card.to_json()) == json.loads(path.read_text("utf-8"))
    assert card.checksum and not card.needs_refit
    jsonschema.validate(json.loads(card.to_json()), SCHEMA)


def test_a_key_of_a_later_release_counts_in_the_checksum_only_where_it_is_used():
    contents = {"questions": [TV], "cutoff": 0}
    decimal = json.loads(json.dumps(contents).replace('"points": 4', '"points": 4.0'))
    assert checksum_of(decimal) == checksum_of(contents) != checksum_of(contents | {"constant": 2})


def test_an_edit_changes_the_fingerprint(tmp_path):
    card = loaded(tmp_path, {"questions": [TV], "cutoff": 0})
    edited = loaded(tmp_path, card.to_json().replace('"cutoff": 0', '"cutoff": 4'))
    assert edited.fingerprint != card.fingerprint


def ranges(*bounds):
    return {"column": "x", "answers": [{"from": a, "below": b, "points": 1} for a, b in bounds]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"format": 3, "questions": []}, "newer version"),
        ({"questions": [TV], "cutof": 3}, "Did you mean 'cutoff'"),
        ({"questions": [TV, TV]}, "'tv' is listed twice"),
        ({"questions": [ranges((0, 3), (2, 5))]}, r"questions\[x\].*overlap from 2"),
        ({"questions": [ranges((4, 4))]}, "for just 4"),
        ({"questions": [TV | {"answers": [{"values": [1], "points": "x"}]}]}, "points.*x"),
        ({"questions": [TV | {"answers": [{"values": [1]}]}]}, "points: this key is required"),
        ({"questions": [TV | {"missing_codes": ["1"]}]}, "listed twice"),
        ({"questions": [TV | {"stop": {"eligible_up_to": 0}}, ranges((0, 1))]}, "one cut-off"),
        ({"questions": [TV], "lookup": [{"scores": [0], "likelihoods": [77.6]}]}, "77.6"),
        ({"questions": [TV | {"column": f"x{n}"} for n in range(201)]}, "the limit is 200"),
        ({"questions": [TV | {"expression": "read_csv('x')"}]}, "refused"),
        ({}, 'needs "questions"'),
        ('{"cutoff": 1, "cutoff": 2}', "given twice"),
        ('{"questions": [', "not a card's JSON"),
        ("[" * 100_000, "not a card's JSON"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_faulty_card_is_refused_with_its_cause(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, data)


def test_counts_and_money_print_as_people_say_them():
    counts = ranges((1, 2), (2, 4), (4, 7), (40_000, 90_000), (90_000, None)) | {"whole": True}
    (question,) = Card.model_validate({"questions": [counts]}).questions
    assert [answer_label(question, each) for each in question.answers] == [
        "1",
        "2 or 3",
        "4 to 6",
        "40,000 to 89,999",
        "90,000 or more",
    ]
