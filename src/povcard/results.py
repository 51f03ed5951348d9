"""What every result of a public function can do."""

import json
import math
from abc import ABC, abstractmethod
from dataclasses import fields, is_dataclass
from html import escape
from pathlib import PurePath
from typing import Any

from povcard.files import legible


class Result(ABC):
    """Prints as text, in a notebook too, and gives the same figures as JSON.

    Subclasses that are dataclasses pass `repr=False`, to keep this `__repr__`.
    """

    @abstractmethod
    def summary(self) -> str:
        """What the command prints."""

    def to_dict(self) -> dict[str, Any]:
        """What the command prints under `--json`."""
        figures: dict[str, Any] = plain(self)
        return figures

    def to_json(self) -> str:
        return json.dumps(plain(self.to_dict()), indent=2, ensure_ascii=False, allow_nan=False)

    def __repr__(self) -> str:
        return legible(self.summary())

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'


def plain(value: Any) -> Any:
    """Dataclasses, models, frames and arrays as JSON values; NaN and infinity as null."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {legible(str(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    for converter in ("model_dump", "to_dicts", "tolist"):
        if hasattr(value, converter):
            return plain(getattr(value, converter)())
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return legible(str(value)) if isinstance(value, PurePath | str) else value


def text_table(header: list[str], rows: list[list[str]]) -> str:
    """Columns aligned for a terminal: the first to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in [header, *rows]
    ]
    return "\n".join([lines[0], "-" * (sum(widths) + 2 * len(widths) - 2), *lines[1:]])
