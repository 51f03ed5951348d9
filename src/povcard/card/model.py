"""The base of the card's and the study's models, and their errors in plain words."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from povcard.core.errors import InputError, examples, suggestion

Checked = TypeVar("Checked", bound=BaseModel)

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
                hint = suggestion(str(name), known) or f" The keys are: {', '.join(known)}."
                raise ValueError(f"unknown key {examples([name])}.{hint}")
        return data


class Document(Model):
    """A card or a study. Made from Python, it reports its faults as its file would."""

    def __init__(self, **keys: Any) -> None:
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise InputError(explained(error, keys, f"the {type(self).__name__.lower()}")) from None

    # Without this, Pydantic would send `checked` through here too, and the file's name be lost.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]


def _allowed_sql(text: str) -> str:
    from povcard.card.formula import parse  # SQLGlot is slow to import

    return parse(text).text


# Checked as a card or a study is read, before any other file is opened.
Sql = Annotated[str, AfterValidator(_allowed_sql)]


def validate_model(model: type[Checked], data: object, source: str) -> Checked:
    """Validate data that a user wrote."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(explained(error, data, source)) from None


def explained(error: ValidationError, data: object, source: str) -> str:
    """Each fault with its place in the file."""
    faults: dict[str, str] = {}
    for fault in error.errors():
        place = _place(fault["loc"], data, keep_last=fault["type"] == "missing")
        message = fault["msg"].removeprefix("Value error, ").removeprefix("the card: ")
        if fault["type"] == "missing":
            message = "this key is required."
        elif fault["type"] == "too_long":
            sizes = fault["ctx"]
            message = f"it has {len(fault['input']):,}, and the limit is {sizes['max_length']:,}."
        elif fault["type"] != "value_error":
            message += f", not {examples([fault['input']])[:80]}."
        faults.setdefault(place, f"{place}: {message}" if place else message)
    return f"{source}: " + "\n  ".join(list(faults.values())[:8])


def _place(location: tuple[int | str, ...], data: Any, keep_last: bool) -> str:
    """The path to a fault, without the names that Pydantic gives to a union's branches."""
    path = ""
    for depth, part in enumerate(location, 1):
        if isinstance(data, list | tuple) and isinstance(part, int):
            data = data[part]
            name = data.get("column") if isinstance(data, dict) else None
            path += f"[{name or part + 1}]"
        elif isinstance(data, dict) and (part in data or (keep_last and depth == len(location))):
            data = data.get(part)
            path += f".{part}"
    return path.lstrip(".")


def in_language(wording: Wording, language: str | None = None) -> str:
    """The text in a language, or else in the first that it has."""
    if isinstance(wording, str):
        return wording
    return wording.get(language or "") or next(iter(wording.values()), "")


def wordings(wording: Wording | None) -> list[str]:
    """The text in every language."""
    return list(wording.values()) if isinstance(wording, dict) else [wording] if wording else []
