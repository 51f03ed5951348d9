"""The base classes of the card's and the study's models, and the types that they share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from povcard.card.validation import as_input_error
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.messages import Note

AnyModel = TypeVar("AnyModel", bound=BaseModel)

# A wording is one text, or a text for each language: {"en": "Roof", "fr": "Toit"}.
Wording = str | dict[str, str]
NameList = Annotated[
    tuple[str, ...],
    BeforeValidator(
        lambda names: (names,) if isinstance(names, str) else () if names is None else names,
        json_schema_input_type=str | list[str],
    ),
]


class Model(BaseModel):
    """An immutable model that refuses an unknown key, and suggests the nearest known one."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = cls.model_fields
        known = [field.alias or name for name, field in fields.items()]
        for name in data:
            if name not in fields and name not in known:
                hint = did_you_mean(str(name), known) or Note("card.known_keys", keys=known)
                raise InputError("card.unknown_key", key=examples([name]), hint=hint)
        return data


class Document(Model):
    """A card or a study. If it is made in Python, it reports its faults as its file would."""

    def __init__(self, **keys: Any) -> None:
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise as_input_error(error, keys).within(type(self).__name__) from None

    # Without this, Pydantic would send `validate_model` here too, and lose the file's name.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]


def _check_sql(text: str) -> str:
    from povcard.card.formula import parse  # SQLGlot is slow to import

    return parse(text).text


# SQL is checked as a card or a study is read, before any other file is opened.
Sql = Annotated[str, AfterValidator(_check_sql)]


def validate_model(model: type[AnyModel], data: object, source: str | Path | Note) -> AnyModel:
    """Validate data that a user wrote. An error names `source` first, and then each fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise as_input_error(error, data).within(source) from None


def in_language(wording: Wording, language: str | None = None) -> str:
    """Return a wording's text in a language, or else in the first language that it has."""
    if isinstance(wording, str):
        return wording
    return wording.get(language or "") or next(iter(wording.values()), "")


def languages_in(labels: Iterable[Wording | None]) -> list[str]:
    """Return the languages that any of these wordings names, in the order of first use."""
    return list(dict.fromkeys(tag for each in labels if isinstance(each, dict) for tag in each))


def wordings(wording: Wording | None) -> list[str]:
    """Return a wording's text in each of its languages."""
    return list(wording.values()) if isinstance(wording, dict) else [wording] if wording else []
