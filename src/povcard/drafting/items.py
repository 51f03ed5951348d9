"""Indicators from a file with a row for each item that a household may own."""

from collections.abc import Iterable, Iterator

import polars as pl

from povcard.drafting.columns import Column, sql_value
from povcard.drafting.keywords import answer_topics, folded, question, topics_of
from povcard.drafting.modules import Module
from povcard.drafting.proposals import DOUBT, Entry
from povcard.io.cells import Scalar

_MAX_ITEMS = 200
_FIRST_COLUMNS = 12
_IDS = ("household_id", "member_id", "cluster")


def item_entries(module: Module, key: tuple[str, ...], language: str) -> Iterator[Entry]:
    """One yes/no question for each item. A file of purchases gives none: they are welfare."""
    item = _item(module, key)
    if item is None:
        return
    asked = [name for name in module.about("owning", "having", "count") if name not in key]
    answers = [e for e in module.profiles(asked) if e.name != item.name and not e.about(*_IDS)]
    things = _things(map(item.wording, item.answers))
    verbs = ("owning", "having") if things else ("owning",)
    owns = next((e for e in answers if e.about(*verbs) and not e.about("count") and _yes(e)), None)
    count = next((e for e in answers if e.about("count") and e.is_whole and e.width > 1), None)
    if not (owns or _is_of_assets(module, item, count, things)):
        return
    test, reason = _ownership(owns, count)
    if test is None and len(item.cells) > 0.9 * item.width * module.ids(key).n_unique():
        return  # every household has every row, and nothing says which it owns
    for answer in item.public_answers:
        wording = item.wording(answer)
        tests = " AND ".join(filter(None, [f"{item.sql} = {sql_value(answer)}", test]))
        keys = {
            "kind": "yes_no",
            "members": f"COUNT(*) FILTER (WHERE {tests}) > 0",
            "label": question("owns", language).format(wording),
        }
        if "asset" in answer_topics(wording):
            keys["direction"] = "richer"
        name = "_".join(["owns", *folded(wording).split()[:3]])
        yield Entry(name, module.title, keys, reason)


def _item(module: Module, key: tuple[str, ...]) -> Column | None:
    """The column that names the item: by its own name, or by what its answers are."""
    early = [name for name in module.columns[:_FIRST_COLUMNS] if name not in key]
    labelled = [name for name, labels in module.value_labels.items() if _things(labels.values())]
    ids = module.ids(key)
    found = [
        each
        for each in module.profiles(list(dict.fromkeys([*labelled, *module.about("item"), *early])))
        if 2 < each.width <= _MAX_ITEMS and (each.codes >= 0).mean() > 0.95
        if _things(map(each.wording, each.answers)) or (each.about("item") and each.is_whole)
        if not each.about("count", "money", "measure") or not each.is_numeric or each.is_labelled
        if pl.DataFrame([ids.alias("id"), pl.Series("item", each.codes)]).n_unique()
        > len(ids) * 0.7
    ]
    return max(found, key=lambda each: _things(map(each.wording, each.answers)), default=None)


def _things(wordings: Iterable[str]) -> bool:
    """Whether a good part of the answers are assets or animals."""
    said = [bool(answer_topics(each) & {"asset", "livestock"}) for each in wordings]
    return sum(said) >= max(2, len(said) / 4)


def _is_of_assets(module: Module, item: Column, count: Column | None, things: bool) -> bool:
    if "owning" in topics_of(module.title) or any(e and e.about("owning") for e in (item, count)):
        return True
    return things and bool(
        (count and count.about("having")) or not module.about("spending", "money")
    )


def _yes(column: Column) -> list[Scalar]:
    """There may be several, such as "Yes, alone" and "Yes, jointly"."""
    if column.yes_and_no:
        return [column.yes_and_no[0]]
    unlabelled = column.answers == [1, 2] and not column.is_labelled
    return [1] if unlabelled else column.meaning("yes")


def _ownership(owns: Column | None, count: Column | None) -> tuple[str | None, str]:
    if owns:
        yes = list(map(sql_value, _yes(owns)))
        test = f"{owns.sql} = {yes[0]}" if len(yes) == 1 else f"{owns.sql} IN ({', '.join(yes)})"
        sure = owns.yes_and_no or owns.meaning("yes")
        return test, f"{'' if sure else DOUBT}{test} means that it is owned"
    if count:
        bound = f"BETWEEN 1 AND {count.answers[-1]}" if count.missing_codes else "> 0"
        return f"{count.sql} {bound}", f"{count.name} is how many"
    return None, "a row means that it is owned"
