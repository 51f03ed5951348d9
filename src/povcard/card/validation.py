"""Turn Pydantic's errors into povcard's, each with a code and the key in which it was found."""

import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from povcard.core.errors import InputError, examples

_MAX_FAULTS = 8
# These give our code for each type of Pydantic's errors.
_TYPE_CODES = {
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "card.not_whole"),
    **dict.fromkeys(("float_type", "float_parsing"), "card.not_a_number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "card.not_boolean"),
    **dict.fromkeys(("tuple_type", "list_type"), "card.not_a_list"),
    **dict.fromkeys(("dict_type", "model_type"), "card.not_a_table"),
    "finite_number": "card.not_finite",
    "string_type": "card.not_text",
}
_BOUND_CODES = {
    "greater_than": "card.not_greater",
    "greater_than_equal": "card.not_at_least",
    "less_than": "card.not_less",
    "less_than_equal": "card.not_at_most",
}


def as_input_error(error: ValidationError, data: object) -> InputError:
    """Return one error that gives the first fault of each key of `data`, after the key's path."""
    faults: dict[str, InputError] = {}
    for details in error.errors():
        path = _key_path(details["loc"], data, keep_last=details["type"] == "missing")
        # Pydantic also calls a list too short when it is its items that are at fault.
        if details["type"] == "too_short" and len(details["input"]) >= details["ctx"]["min_length"]:
            continue
        if path not in faults and len(faults) < _MAX_FAULTS:
            faults[path] = _fault(details).within(path) if path else _fault(details)
    if len(faults) == 1:
        return faults.popitem()[1]
    return InputError("card.several_faults", faults=[each.message for each in faults.values()])


def _fault(details: ErrorDetails) -> InputError:
    kind, context, given = details["type"], details.get("ctx", {}), details["input"]
    if kind == "value_error":
        cause = context["error"]
        is_coded = isinstance(cause, InputError)
        return cause if is_coded else InputError("card.other_fault", cause=str(cause))
    if kind == "missing":
        return InputError("card.missing_key")
    if kind == "too_long":
        return InputError("card.too_many_items", count=len(given), limit=context["max_length"])
    if kind in ("too_short", "string_too_short") and not given:
        return InputError("card.empty_value")
    value = examples([given])[:80]
    if kind in _BOUND_CODES:
        (limit,) = context.values()
        return InputError(_BOUND_CODES[kind], limit=limit, value=value)
    if kind in _TYPE_CODES:
        return InputError(_TYPE_CODES[kind], value=value)
    if kind == "literal_error":  # Pydantic gives the choices only as one text.
        choices = re.findall(r"'[^']*'|-?[0-9]+|True|False|None", context["expected"])
        return InputError("card.not_a_choice", choices=choices, value=value)
    return InputError("card.invalid_value", cause=details["msg"], value=value)


def _key_path(location: tuple[int | str, ...], data: Any, keep_last: bool) -> str:
    """Return a path such as `questions[tv].answers[2]`, without the branches of unions."""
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
