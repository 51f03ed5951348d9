"""The checksum that ties a card's points to the look-ups and stop rules fitted to them."""

from typing import Any

from povcard.core.json_values import canonical_json, json_digest
from povcard.io.cells import key

CHANGED = "changed"  # No contents have this checksum, so a card with it needs a refit.

# These may change without a refit. Every other key counts, those of later versions included.
_WORDING = ("name", "label", "printed", "column", "line", "source_labels")
_RECORDS = ("format", "checksum", "method", "unit", "survey", "monitoring", "share", "correlations")
_INTERVIEW = ("kind", "whole", "cost", "concealable", "average_questions", "cutoff", "bands")
_KNOWN_VALUES = (
    "allowed",
    "missing_codes",
    "not_accepted",
    "sources",
    "source_ranges",
    "source_missing_codes",
    "member_columns",
)
_IGNORED_KEYS = frozenset((*_WORDING, *_RECORDS, *_INTERVIEW, *_KNOWN_VALUES))


def checksum_of(contents: dict[str, Any]) -> str:
    """Return the checksum of a card's JSON contents."""
    return json_digest(_scoring_parts(contents))


def _scoring_parts(part: Any) -> Any:
    """Keep only what decides a score, in a form that does not depend on spelling or order."""
    if isinstance(part, list):
        return list(map(_scoring_parts, part))
    if not isinstance(part, dict):
        return part if isinstance(part, bool) else key(part)
    if "code" in part:
        return _scoring_parts(part["code"])
    kept = {
        name: _scoring_parts(value) for name, value in part.items() if name not in _IGNORED_KEYS
    }
    # Only stop rules depend on the order of the questions.
    unordered = ["answers", "values"] + ([] if "stops_made_for" in part else ["questions"])
    return kept | {
        name: sorted(kept[name], key=canonical_json) for name in unordered if name in kept
    }
