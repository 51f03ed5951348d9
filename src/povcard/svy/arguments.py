"""Checks of the arguments that `roc` and `regress` share."""

from collections.abc import Sequence

from povcard.core.errors import InputError, examples


def check_names(**arguments: object) -> None:
    """Refuse an argument that should name a column but is something else, such as the column."""
    for keyword, value in arguments.items():
        if not isinstance(value, str | None):
            raise InputError("svy.not_a_name", keyword=keyword, type=type(value).__name__)


def check_choice(keyword: str, value: str, choices: Sequence[str]) -> None:
    """Refuse a value that is not among the choices."""
    if value not in choices:
        shown = examples(choices, 20)
        raise InputError("svy.not_a_choice", keyword=keyword, choices=shown, value=value)
