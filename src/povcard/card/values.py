"""The values that a column may hold: its codes and their labels, or its range."""

import math
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    WrapSerializer,
    model_validator,
)

from povcard.card.model import Model, Wording
from povcard.core.errors import InputError
from povcard.io.cells import Scalar

Number = int | float
MissingCodes = dict[str, tuple[Scalar, ...]]


class Option(Model):
    """One value that a file may hold, and its label if it is a code."""

    code: Scalar
    label: Wording | None = Field(None, description="A labelled file must agree with this.")
    printed: Wording | None = Field(None, description="Wording to print in the label's place.")


def _read_option(value: Any) -> Any:
    return {"code": value} if isinstance(value, Scalar) else value


def _write_option(option: Option, dump: SerializerFunctionWrapHandler) -> Any:
    return dump(option) if option.label or option.printed else option.code


Options = tuple[
    Annotated[
        Option,
        BeforeValidator(_read_option, json_schema_input_type=Option | Scalar),
        WrapSerializer(_write_option),
    ],
    ...,
]


class Range(Model):
    """The numbers that a column may hold. Both ends are included."""

    least: Number | None = None
    most: Number | None = None
    whole: bool = Field(False, description="Whether a fraction is refused.")
    also: tuple[Number, ...] = Field((), description="Accepted, though they look like codes.")

    @property
    def bounds(self) -> tuple[float, float]:
        """Return the least and the most. An open end is infinite."""
        return (
            -math.inf if self.least is None else self.least,
            math.inf if self.most is None else self.most,
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.least is not None and self.most is not None and self.least > self.most:
            raise InputError("card.reversed_limits")
        return self


class Sources(Model):
    """The values that an expression's columns may hold. Any other leaves a household unscored."""

    sources: dict[str, Options] = Field({}, description="The values of columns of categories.")
    source_ranges: dict[str, Range] = Field({}, description="The ranges of columns of numbers.")
    source_missing_codes: MissingCodes = Field({}, description="Further missing codes, by column.")

    @property
    def source_keys(self) -> dict[str, Any]:
        """Return the fields of this class alone, to be given to another model that has them."""
        return {name: getattr(self, name) for name in Sources.model_fields}


class MemberAggregate(Model):
    """A figure for a household that is worked out from its members."""

    members: str = Field(description="SQL that sums up a file of members.")
    skip_blanks: bool = Field(False, description="Whether a member with a blank is passed over.")


class MemberColumns(Sources):
    """The values that the columns of the members' file may hold, and the figures made from them."""

    summaries: dict[str, MemberAggregate] = Field({})
    source_labels: dict[str, Wording] = Field({}, description="The wording of each column.")
