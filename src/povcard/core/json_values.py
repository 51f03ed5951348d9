"""Results as JSON."""

import json
import math
from dataclasses import fields, is_dataclass
from hashlib import sha256
from pathlib import PurePath
from typing import Any

from povcard.core.files import escape_undecodable
from povcard.core.messages import Note


def json_key(attribute: str) -> str:
    """Return an attribute's key in JSON, where `messages` are sentences and are called "notes"."""
    return "notes" if attribute == "messages" else attribute


def to_jsonable(value: Any) -> Any:
    """Convert results to JSON values. A note becomes its sentence, and NaN or infinity null."""
    if is_dataclass(value):
        names = (field.name for field in fields(value))
        return {json_key(name): to_jsonable(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {escape_undecodable(str(key)): to_jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_jsonable(item) for item in value]
    for converter in ("model_dump", "to_dicts", "tolist"):
        if hasattr(value, converter):
            return to_jsonable(getattr(value, converter)())
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return escape_undecodable(str(value)) if isinstance(value, PurePath | str | Note) else value


def canonical_json(data: Any) -> str:
    """Return JSON text that depends only on the data, for use in a hash."""
    return json.dumps(data, sort_keys=True, separators=(",", ":"))


def json_digest(data: Any) -> str:
    """Return 16 hexadecimal digits that change with the data, but not with the order of keys."""
    return sha256(canonical_json(data).encode()).hexdigest()[:16]
