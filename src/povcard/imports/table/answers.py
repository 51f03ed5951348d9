"""Read one row as an answer: its values or its range, and its wording."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from povcard.card.model import wordings
from povcard.card.question import Answer
from povcard.card.table_layout import (
    BLANK_ANSWER,
    code_text,
    range_notation,
    read_code,
    split_list,
)
from povcard.core.messages import Note
from povcard.imports.table.cells import Keys, Row, Texts
from povcard.imports.table.refusals import check
from povcard.io.cells import key

Described = Mapping[str | float, Keys]  # the values that the sheet "values" has, by their keys


def identity(answer: Mapping[str, Any]) -> object:
    """Return what tells an answer or a group from the others, whatever its points and wording."""
    codes = frozenset(key(each["code"]) for each in answer.get("values", ()))
    return codes, answer.get("from"), answer.get("below")


def range_start(answer: Mapping[str, Any]) -> float | None:
    """Return where an answer's range starts, or None if it is not a range."""
    start: float | None = answer.get("from", -math.inf if "below" in answer else None)
    return start


def read_answer(row: Row, described: Described, exported: Sequence[Keys]) -> Keys:
    """Read an answer. `exported` are the answers that its question had in the export."""
    limits = {"from": row.number("from"), "below": _below(row)}
    is_range = any(row.text(name) for name in ("from", "below", "up to"))
    answer = Keys(
        row, limits | {"blank": row.flag("blank") or None, "points": row.points("points")}
    )
    if row.text("values") or not (is_range or answer.get("blank")):
        answer |= read_choice(row, described, exported)
        _check_listed_wording(answer, exported)
    else:
        answer |= Keys(row, {"label": row.wording("answer", _own_texts(answer, exported))})
    for name in ("step", "base"):
        if row.text(name):
            row.fault(name, Note("imports.table_needs_per_step"))
    if not (is_range or answer.get("blank") or answer.get("values")):
        row.fault("answer", Note("imports.table_no_answer"))
    check(Answer, {"points": 0} | answer, row)
    return answer


def _below(row: Row) -> float | None:
    if row.text("up to") and row.text("below"):
        row.fault("up to", Note("imports.table_two_ends"))
    last = row.whole_number("up to")
    return row.number("below") if last is None else last + 1


def _own_texts(answer: Keys, exported: Sequence[Keys]) -> Texts:
    """Return the wording of a range or a blank, without what only showed its limits."""
    row, same = answer.row, [each for each in exported if identity(each) == identity(answer)]
    automatic = {text for each in same or (answer, *exported) for text in _notations(each)}
    texts = {tag: text for tag, text in row.texts("answer").items() if text not in automatic}
    shown = [*same[0].row.texts("answer").values()] if same and "label" not in same[0] else []
    for tag, text in texts.items() if shown else ():
        if not any(map(str.isalpha, text)) and _digits(text) not in map(_digits, shown):
            row.fault(("answer", tag), Note("imports.table_range_reworded", text=text))
    return texts


def _check_listed_wording(answer: Keys, exported: Sequence[Keys]) -> None:
    """Refuse wording that takes in another answer's, while the values stay as they were."""
    same = [each.row.texts("answer") for each in exported if identity(each) == identity(answer)]
    for tag, text in answer.row.texts("answer").items():
        if not same or same[0].get(tag, text) == text:
            continue
        parts = set(split_list(text))
        others = {part for each in exported for part in split_list(each.row.text(("answer", tag)))}
        if len(parts) > 1 and (
            moved := (parts & others) - {*split_list(same[0][tag]), ("", False)}
        ):
            answer.row.fault(
                ("answer", tag), Note("imports.table_wording_moved", text=min(moved)[0])
            )


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _notations(answer: Keys) -> list[str]:
    if (start := range_start(answer)) is None:
        return [BLANK_ANSWER]
    return [range_notation(start, answer.get("below", math.inf), whole) for whole in (True, False)]


def read_choice(row: Row, described: Described, exported: Sequence[Keys] = ()) -> Keys:
    """Read the values in a row, and its wording. With no values, the wording is the value."""
    texts = row.texts("answer")
    codes = row.codes("values") or [read_code(text) for text in texts.values()][:1]
    options = [Keys(row, {**described.get(key(code), {}), "code": code}) for code in codes]
    choice = Keys(row, {"values": options})
    if len(options) == 1:
        texts = {} if _is_default(texts, options[0]) else texts
    elif options and not _word_each(row, texts, options):
        if exported and identity(choice) not in map(identity, exported):
            texts = _without_merged_wording(texts, options, exported)
    else:
        texts = {}
    return Keys(row, choice | {"label": row.wording("answer", texts)})


def _is_default(texts: Texts, option: Keys) -> bool:
    """Return whether a wording is what the value would read as without it."""
    default = option.get("printed") or option.get("label") or code_text(option["code"])
    return texts == default or list(texts.values()) == wordings(default)


def _word_each(row: Row, texts: Texts, options: list[Keys]) -> bool:
    """Give each value its own wording, if the cells list as many as there are values."""
    lists = {tag: [part for part, _ in split_list(text)] for tag, text in texts.items()}
    is_worded = any("printed" in each for each in options)
    if is_worded or {len(parts) for parts in lists.values()} != {len(options)}:
        return False
    for at, option in enumerate(options):
        own = {tag: parts[at] for tag, parts in lists.items() if parts[at]}
        if own and not _is_default(own, option):
            option["printed"] = row.wording("answer", own)
    return True


def _without_merged_wording(texts: Texts, options: list[Keys], exported: Sequence[Keys]) -> Texts:
    """Let the values of merged answers keep their wording. Drop any that names only some."""
    for answer in exported:
        values = answer.get("values", ())
        for earlier in values:
            wording = earlier.get("printed") or (answer.get("label") if len(values) == 1 else None)
            for option in options:
                if wording and key(option["code"]) == key(earlier["code"]):
                    option.setdefault("printed", wording)
    narrower = [
        each for each in exported if "label" not in each or len(each.get("values", ())) == 1
    ]
    stale = {text for answer in narrower for text in answer.row.texts("answer").values()}
    return {tag: text for tag, text in texts.items() if text not in stale}


def described_values(rows: Sequence[Row]) -> list[Keys]:
    """Read rows that each give a value, with its label in data files and its wording."""
    options: dict[str | float, Keys] = {}
    for row in rows:
        label = row.wording("label")
        labelled = {key(code): Keys(row, {"label": label}) for code in row.codes("values")}
        choice = read_choice(row, labelled)
        for option in choice.get("values", ()):
            if key(option["code"]) in options:
                row.fault("values", Note("imports.table_value_twice", value=option["code"]))
            if "label" in choice and len(choice["values"]) == 1:
                option["printed"] = choice["label"]
            options[key(option["code"])] = option
    return list(options.values())
