"""Apply a table's edits to the card that was exported, so that all else stays exactly as it was.

This is a three-way merge. A part that reads as it did in the export is taken from the original
card, with the digits, types and records that no cell holds.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from povcard.core.json_values import canonical_json
from povcard.imports.table.answers import identity
from povcard.io.cells import key

# The ways to know an item of each list again, from the surest on.
_IDENTITIES: dict[str, tuple[Callable[[Any], object], ...]] = {
    "groups": (identity,),
    "questions": (lambda each: each["column"], lambda each: _without(each, "column", "label")),
    "answers": (identity,),
    "lookup": (lambda each: each["line"], lambda each: _without(each, "line")),
    "values": (lambda each: key(each["code"]),),
    "bands": (lambda each: _without(each, "name"),),
}


def merge(edited: Any, exported: Any, original: Any, name: str = "") -> Any:
    """Return `original` with the changes that lead from `exported` to `edited`."""
    if canonical_json(edited) == canonical_json(exported):
        return original
    if name == "values" and isinstance(edited, dict) and not isinstance(original, dict):
        original = {"code": original}
    if all(isinstance(each, dict) for each in (edited, exported, original)):
        if name in ("answers", "groups") and _wording(edited) != _wording(exported):
            exported, original = _without_wording(exported), _without_wording(original)
        # Scores and likelihoods go in pairs, and a table may show fewer pairs than the card has.
        is_shortened = name == "lookup" and len(exported["scores"]) != len(original["scores"])
        if is_shortened and _without(edited, "line") != _without(exported, "line"):
            return edited
        merged = dict(_merged_keys(edited, exported, original))
        return _without_stale_shares(merged, edited, exported) if name == "questions" else merged
    if all(isinstance(each, list) for each in (edited, exported, original)):
        return _merged_items(edited, exported, original, name)
    return edited


def _merged_keys(
    edited: Mapping[str, Any], exported: Mapping[str, Any], original: Mapping[str, Any]
) -> Iterator[tuple[str, Any]]:
    for name in dict.fromkeys([*original, *edited]):
        if name not in edited:
            yield from [] if name in exported else [(name, original[name])]
        elif name in exported and name in original:
            yield name, merge(edited[name], exported[name], original[name], name)
        elif name not in exported or canonical_json(edited[name]) != canonical_json(exported[name]):
            yield name, edited[name]


def _merged_items(edited: list[Any], exported: list[Any], original: list[Any], name: str) -> Any:
    if len(exported) != len(original):
        return edited
    merged, unmatched = list(edited), dict(enumerate(edited))
    free = dict(enumerate(exported))
    for identify in (canonical_json, *_IDENTITIES.get(name, ())):
        positions = {identify(each): at for at, each in free.items()}
        for index, item in list(unmatched.items()):
            if (at := positions.pop(identify(item), None)) is not None:
                merged[index] = merge(unmatched.pop(index), free.pop(at), original[at], name)
    return merged


def _without(keys: Mapping[str, Any], *names: str) -> str:
    return canonical_json({name: each for name, each in keys.items() if name not in names})


def _wording(answer: Mapping[str, Any]) -> list[Any]:
    return [answer.get("label"), *(each.get("printed") for each in answer.get("values", ()))]


def _without_wording(answer: Mapping[str, Any]) -> dict[str, Any]:
    """Remove an answer's wording and its values', since one cell may have shown either."""
    plain = {name: each for name, each in answer.items() if name != "label"}
    if "values" in answer:
        plain["values"] = [
            {k: v for k, v in each.items() if k != "printed"} if isinstance(each, dict) else each
            for each in answer["values"]
        ]
    return plain


def _without_stale_shares(
    question: dict[str, Any], edited: Mapping[str, Any], exported: Mapping[str, Any]
) -> dict[str, Any]:
    """Remove the survey's shares from a question whose answers are no longer the same ones."""
    before, after = (set(map(identity, each.get("answers", ()))) for each in (exported, edited))
    if before == after or "answers" not in question:
        return question
    answers = [{k: v for k, v in each.items() if k != "share"} for each in question["answers"]]
    return question | {"answers": answers}
