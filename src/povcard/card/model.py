"""The base of the card's and the study's models, and their errors in plain words."""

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

# One text, or a text for each language: {"en": "Roof", "fr": "Toit"}.
Wording = str | dict[str, str]
NameList = Annotated[
    tuple[str, ...],
    BeforeValidator(
        lambda names: (names,) if isinstance(names, str) else () if names is None else names,
        json_schema_input_type=str | list[str],
    ),
]


class Model(BaseModel):
    """Immutable, and an unknown key is an error that suggests the nearest."""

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
    """A card or a study. Made from Python, it reports its faults as its file would."""

    def __init__(self, **keys: Any) -> None:
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise as_input_error(error, keys).within(type(self).__name__) from None

    # Without this, Pydantic would send `checked` through here too, and the file's name be lost.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]


def _allowed_sql(text: str) -> str:
    from povcard.card.formula import parse  # SQLGlot is slow to import

    return parse(text).text


# AnyModel as a card or a study is read, before any other file is opened.
Sql = Annotated[str, AfterValidator(_allowed_sql)]


def validate_model(model: type[AnyModel], data: object, source: str | Path | Note) -> AnyModel:
    """Validate data that a user wrote. An error names `source` first, and then each fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise as_input_error(error, data).within(source) from None


def in_language(wording: Wording, language: str | None = None) -> str:
    """The text in a language, or else in the first that it has."""
    if isinstance(wording, str):
        return wording
    return wording.get(language or "") or next(iter(wording.values()), "")


def wordings(wording: Wording | None) -> list[str]:
    """The text in every language."""
    return list(wording.values()) if isinstance(wording, dict) else [wording] if wording else []
