"""The `[indicators]` section of a study."""

from collections import Counter
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from povcard.card.model import Model, Sql, Wording
from povcard.card.question import Kind
from povcard.card.values import Number
from povcard.core.errors import InputError
from povcard.core.limits import MAX_DISTINCT_ANSWERS
from povcard.io.cells import Scalar, key

OWN = "own"  # As the value of `blank`, this makes a blank an answer of its own.
Values = Annotated[
    tuple[Scalar, ...],
    BeforeValidator(lambda value: (value,) if isinstance(value, Scalar) else value),
    Field(max_length=MAX_DISTINCT_ANSWERS),
]

_KINDS_OF_KEY: dict[str, tuple[Kind, ...]] = {
    "cuts": ("number",),
    "range": ("number",),
    "order": ("ordered",),
    "ladder": ("ordered",),
    "groups": ("choice", "ordered"),
    "yes": ("yes_no",),
    "labels": ("choice", "ordered", "yes_no"),
}


class IndicatorSpec(Model):
    """One entry of `[indicators]`: how a column is read or derived, and how a card may use it."""

    kind: Kind
    label: Wording | None = None
    labels: dict[str, Wording] = Field({})
    always: bool = False
    order: Values = ()
    groups: tuple[Annotated[Values, Field(min_length=1)], ...] = ()
    cuts: tuple[Number, ...] = Field((), max_length=MAX_DISTINCT_ANSWERS)
    range: tuple[Number, Number] | None = None
    direction: Literal["richer", "poorer"] | None = None
    yes: Scalar | None = None
    blank: Scalar | None = None
    missing_codes: Values = ()
    real_values: tuple[Number, ...] = ()
    concealable: bool = False
    cost: float = Field(1, ge=0)
    only: Values = ()
    expression: Sql | None = None
    members: str | None = None
    ladder: tuple[str, ...] = ()
    multiple: bool = False  # Set by kind = "multiple", which stands for several yes/no questions.

    @property
    def sign(self) -> int:
        """Return 1 if higher answers are declared richer, -1 if poorer, and 0 if neither."""
        return {"richer": 1, "poorer": -1, None: 0}[self.direction]

    @property
    def is_derived(self) -> bool:
        return bool(self.expression or self.members or self.ladder)

    @model_validator(mode="before")
    @classmethod
    def _resolve_kind(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("kind") == "multiple":
            return {**data, "kind": "yes_no", "multiple": True}
        return {"kind": "ordered", **data} if isinstance(data, dict) and "ladder" in data else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, kinds in _KINDS_OF_KEY.items():
            if getattr(self, name) not in (None, (), {}) and self.kind not in kinds:
                raise InputError("survey.key_of_other_kind", key=name, kinds=kinds, kind=self.kind)
        if sum(map(bool, (self.expression, self.members, self.ladder))) > 1:
            raise InputError("survey.several_derivations")
        if self.multiple and (self.is_derived or self.yes is not None):
            raise InputError("survey.derived_multiple")
        if self.range and self.range[0] > self.range[1]:
            raise InputError("survey.reversed_range")
        if self.ladder and self.order:
            raise InputError("survey.ladder_with_order")
        if self.direction and self.kind == "choice":
            raise InputError("survey.choice_with_direction")
        if any(lower >= upper for lower, upper in pairwise(self.cuts)):
            raise InputError("survey.cuts_not_rising")
        if self.kind == "number" and self.blank != OWN and _is_text(self.blank):
            raise InputError("survey.blank_not_a_number")
        self._check_values()
        return self

    def _check_values(self) -> None:
        grouped = [value for group in self.groups for value in group]
        for name, values in (("order", self.order), ("groups", grouped), ("ladder", self.ladder)):
            for value, count in Counter(map(key, values)).items():
                if count > 1:
                    raise InputError("survey.listed_twice", key=name, value=value)
        answers = [*self.order, *grouped, *(v for v in (self.blank, self.yes) if v is not None)]
        for value in answers:
            if key(value) in map(key, self.missing_codes):
                raise InputError("survey.answer_is_missing_code", value=value)


def _is_text(value: Scalar | None) -> bool:
    return value is not None and isinstance(key(value), str)
