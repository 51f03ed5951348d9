"""Check that a table's look-ups, bands, cut-offs and stop rules suit its points."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from povcard.card.bands import Band, check_bands
from povcard.card.groups import GroupCard
from povcard.card.question import Lookup
from povcard.card.scale import Scale, scale_of
from povcard.card.table_layout import Header
from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.imports.table.answers import range_start
from povcard.imports.table.cells import Keys
from povcard.imports.table.contents import Contents, unchecked_group
from povcard.imports.table.lookups import SPANS
from povcard.imports.table.refusals import refuse, validated

Refusal = tuple[Keys, str | Header | None, Note]  # a part of the card, its column and the cause

# These depend on every question's points, so they wait until those are all known and final.
_OF_ALL_POINTS = (
    "card.lookup_starts_late",
    "card.bands_start_late",
    "card.bands_end_early",
    "imports.table_stop_after_last",
)


def check_groups(contents: Contents) -> None:
    """Refuse groups of which only some have a cut-off, bands or a line."""
    groups = list(contents.groups.values())
    lines = dict.fromkeys(each["line"] for group in groups for each in group.get("lookup", ()))
    for group in groups:
        if "cutoff" not in group and any("cutoff" in each for each in groups):
            group.row.fault("cut-off", Note("imports.table_group_lacks_cutoff"))
        if "bands" not in group and any("bands" in each for each in groups):
            group.row.fault("group", Note("imports.table_group_lacks_bands"))
        if lacking := lines.keys() - {each["line"] for each in group.get("lookup", ())}:
            group.row.fault("group", Note("imports.table_group_lacks_line", line=min(lacking)))
        if contents.card.get("predicts") == "log_welfare" and group.get("cutoff", 1) <= 0:
            refusal = Note("imports.table_not_money", amount=group["cutoff"])
            contents.setting_row(group, "cut-off").fault("cut-off", refusal)


def check_fit(contents: Contents, is_final: bool) -> None:
    """Refuse look-ups, bands and stops that cannot be right. Points may not be `is_final` yet."""
    groups = [(each, unchecked_group(each)) for each in contents.groups.values()]
    questions = [question for _, model in groups for question in model.questions]
    constants, card = [model.constant for _, model in groups], contents.card
    scale = scale_of(questions, constants, card["higher_is_poorer"], card.get("predicts"))
    for group, model in groups:
        for part, column, refusal in _refusals(group, model, scale):
            is_direction_known = card.row.text("direction") or part.get("line") is None
            if (is_final or refusal.code not in _OF_ALL_POINTS) and is_direction_known:
                refuse(part.row, refusal, column)


def _refusals(group: Keys, model: GroupCard, scale: Scale) -> Iterator[Refusal]:
    """Yield each refusal of a group, whose valid questions are those of `model`."""
    last = group.get("questions", [{}])[-1]
    if "stop" in last:
        yield last["stop"], None, Note("imports.table_stop_after_last")
    for each in group.get("lookup", ()):
        if isinstance(lookup := validated(Lookup, each), Lookup):
            own = model.without_stops().model_copy(update={"lookup": (lookup,)})
            if refusal := _refusal(partial(own.check_fit, scale)):
                is_late = refusal.code == "card.lookup_starts_late"
                yield each, "score" if is_late else ("likelihood", lookup.line), refusal
    yield from _band_refusals(group.get("bands", []), scale, model.score_range)


def _band_refusals(
    keys: list[Keys], scale: Scale, score_range: tuple[float, float]
) -> Iterator[Refusal]:
    if any(each.row.faulty for each in keys):
        return
    bands = [Band.model_validate(dict(each)) for each in keys]
    if (refusal := _refusal(lambda: check_bands(bands, scale, score_range))) is None:
        return
    values = refusal.values
    name = values.get("upper", values.get("name"))
    limits = (e for e in keys if values.get("amount", math.nan) in (e.get("from"), e.get("up_to")))
    band = next((each for each, one in zip(keys, bands, strict=True) if one.text == name), None)
    band = band or next(limits, keys[0])
    yield (
        band,
        "from" if "from" in band and refusal.code != "card.bands_end_early" else "up to",
        refusal,
    )


def _refusal(check: Callable[[], None]) -> Note | None:
    try:
        check()
    except InputError as error:
        return error.message
    return None


def question_notes(question: Keys) -> Iterator[Note]:
    """Say where a question that was typed or edited would leave ordinary households unscored."""
    answers, place = question.get("answers", ()), question.row.place("column")
    ranges = [each for each in answers if range_start(each) is not None]
    for lower, upper in pairwise(sorted(ranges, key=lambda each: each.get("from", -math.inf))):
        if lower["below"] < upper["from"]:
            limits = {"start": lower["below"], "below": upper["from"]}
            yield Note("imports.table_range_gap", place=lower.row.place("below"), **limits)
    if len(answers) == 1 and not question.keys() & {"per_unit", "coefficient"}:
        yield Note("imports.table_one_answer", place=place, column=question["column"])
    codes = [str(each["code"]) for answer in answers for each in answer.get("values", ())]
    if spans := [code for code in codes if any(each.fullmatch(code) for each in SPANS)]:
        yield Note("imports.table_ranges_as_text", place=place, texts=examples(spans))
