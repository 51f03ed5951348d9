"""Pydantic's errors become errors with our own codes, which name the key at fault."""

import pickle
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, Field

from povcard import Card, InputError, Note
from povcard.card.model import Model, validate_model


def refuse(_):
    raise ValueError("never.")


class Settings(Model):
    count: int = Field(1, ge=1, le=1_000_000)
    share: float = Field(0.5, gt=0, lt=1)
    unit: Literal["people", "rich or poor"] = "people"
    names: tuple[str, ...] = Field(("a",), min_length=1, max_length=2)
    flag: bool = False
    table: dict[str, int] = Field({})
    tag: str = Field("a", pattern="a")
    never: Annotated[int, AfterValidator(refuse)] = 0


def error_of(data, source="a.toml"):
    with pytest.raises(InputError) as raised:
        validate_model(Settings, data, source)
    return raised.value


@pytest.mark.parametrize(
    ("data", "code", "text"),
    [
        ({"count": 0}, "not_at_least", "count: it should be greater than or equal to 1, not 0."),
        ({"count": 10**7}, "not_at_most", "less than or equal to 1000000, not 10000000."),
        ({"count": 2.5}, "not_whole", "count: it should be a whole number, not 2.5."),
        ({"share": 0}, "not_greater", "share: it should be greater than 0, not 0."),
        ({"share": 1}, "not_less", "share: it should be less than 1, not 1."),
        ({"share": "half"}, "not_a_number", "share: it should be a number, not 'half'."),
        ({"share": float("nan")}, "not_finite", "share: it should be a finite number, not nan."),
        ({"unit": "x"}, "not_a_choice", "unit: it should be 'people' or 'rich or poor', not 'x'."),
        ({"names": []}, "empty_value", "names: it may not be empty."),
        ({"names": ["a"] * 3}, "too_many_items", "names: it has 3, and the limit is 2."),
        ({"names": 3}, "not_a_list", "names: it should be a list, not 3."),
        ({"names": [3]}, "not_text", "names[1]: it should be text, not 3."),
        ({"flag": "x"}, "not_boolean", "flag: it should be true or false, not 'x'."),
        ({"table": 3}, "not_a_table", "table: it should be a table of keys and values, not 3."),
        ({"cuont": 1}, "unknown_key", "a.toml: unknown key 'cuont'. Did you mean 'count'?"),
        ({"tag": "b"}, "invalid_value", "'a', not 'b'."),
        ({"never": 1}, "other_fault", "a.toml: never: never."),
    ],
)
def test_each_kind_of_fault_has_a_code(data, code, text):
    error = pickle.loads(pickle.dumps(error_of(data)))
    assert error.code == f"card.{code}"
    assert str(error).endswith(text)


def test_several_faults_each_get_a_line():
    assert str(error_of({"names": [], "never": 1}, Path("a.toml"))).splitlines() == [
        "a.toml: names: it may not be empty.",
        "  never: never.",
    ]


def test_the_source_may_be_a_note():
    assert str(error_of({"never": 1}, Note("card.unnamed_card"))) == "The card: never: never."


def test_a_validators_own_code_is_kept():
    question = {"column": "tv", "answers": [{"values": [1], "points": 4}]}
    with pytest.raises(InputError, match=r"^Card: 'tv' is listed twice\.$") as raised:
        Card(questions=[question, question])
    assert raised.value.code == "card.repeated_name"
