"""Fill a message's placeholders, with numbers and lists in the style of the reader's language.

| Placeholder | Gives |
|---|---|
| `{name}`, `{name!r}` | The value as it is, or quoted. None gives nothing, and no space before it |
| `{n:,}`, `{x:.1f}`, `{x:+,.0f}`, `{x:.1%}`, `{x:g}` | A number as Python formats it, localised |
| `{n:rows}`, `{n:households}` | A count with its noun, from core/messages.toml |
| `{names}`, `{names:and}`, `{names!r:or}` | A list: with commas, or with "and" or "or" |
| `{notes:sentences}`, `{notes:lines}` | Notes one after another, or each on an indented line |
| `{option.share}`, `{option.stops:exact}` | `--share` or `share=`; the same with a value |
| `{option.force:True}`, `{option.local:False}` | `--force` or `force=True`; `--no-local` |
| `{command.cutoff}`, `{command.score:CARD FILE}` | `povcard cutoff` or `povcard.cutoff()` |
"""

import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from numbers import Real
from string import Formatter
from typing import Any

from povcard.core.interface import current_interface
from povcard.core.language import locale

_NUMBER = re.compile(r"(\+?)(,?)((?:\.\d+)?)([dfg%]?)")
_SEPARATORS = {"": ", ", "sentences": " ", "lines": "\n  "}
_LIST_STYLES: dict[str, Any] = {"and": "standard", "or": "or"}


def format_number(value: Any, spec: str = ",") -> str:
    """Format a number by a specification of Python's, with the reader's separators."""
    from babel import Locale, numbers  # Babel is slow to import

    match = _NUMBER.fullmatch(spec)
    assert match, f"{spec!r} is not a format of numbers"
    plus, grouped, precision, kind = match.groups()
    # Python rounds, so that every language shows the same digits.
    digits = format(value, precision + kind).removesuffix("%")
    if not re.fullmatch(r"-?[\d.]+", digits):
        return format(value, spec)
    language = Locale.parse(locale())
    usual = (language.percent_formats if kind == "%" else language.decimal_formats)[None]
    decimals = "." + "0" * len(digits.partition(".")[2]) if "." in digits else ""
    pattern = re.sub(r"0(\.#+)?", "0" + decimals, usual.pattern, count=1)
    number = Decimal(digits).scaleb(-2 if kind == "%" else 0)
    text = numbers.format_decimal(number, pattern, language, group_separator=bool(grouped))
    return text if number.is_signed() else plus + text


class MessageFormatter(Formatter):
    """Python's formatting of strings, with the placeholders that this module describes."""

    def __init__(self, counted: Callable[[str, Any], str]) -> None:
        self._counted = counted

    def vformat(self, text: str, args: Sequence[Any], values: Mapping[str, Any]) -> str:
        for name in (name for name, value in values.items() if value is None):
            text = re.sub(rf" ?\{{{name}\}}", "", text)
        return super().vformat(text, args, values)

    def get_field(self, field: str, args: Sequence[Any], values: Mapping[str, Any]) -> Any:
        kind, _, name = field.partition(".")
        if name and kind in ("option", "command"):
            return partial(getattr(current_interface(), kind), name), field
        return values[field], field

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion and isinstance(value, list | tuple):
            return [repr(each) for each in value]
        return super().convert_field(value, conversion)

    def format_field(self, value: Any, spec: str) -> str:
        if isinstance(value, partial):
            return str(value(spec))
        if isinstance(value, list | tuple):
            return _format_list([str(each) for each in value], spec)
        if spec and isinstance(value, Real):
            is_noun = not _NUMBER.fullmatch(spec)
            return self._counted(spec, value) if is_noun else format_number(value, spec)
        return str(value)


def _format_list(items: list[str], spec: str) -> str:
    from babel.lists import format_list  # Babel is slow to import

    if spec in _SEPARATORS:
        return _SEPARATORS[spec].join(items)
    return format_list(items, _LIST_STYLES[spec], locale())
