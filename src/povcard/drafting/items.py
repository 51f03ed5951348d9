"""Propose indicators from a file with a row for each item that a household may own."""

from collections.abc import Iterable, Iterator

import polars as pl

from povcard.core.messages import Note
from povcard.core.words import normalise
from povcard.drafting.candidate_keys import Key
from povcard.drafting.columns import ColumnProfile
from povcard.drafting.keywords import answer_topics, column_topics, question_label
from povcard.drafting.proposals import IndicatorProposal
from povcard.drafting.raw_files import RawFile
from povcard.io.cells import Scalar

_MAX_ITEMS = 200
_LEADING_COLUMNS = 12  # Among a file's first columns, the item may have any name.
_IDS = ("household_id", "member_id", "cluster")


def propose_items(file: RawFile, key: Key, language: str) -> Iterator[IndicatorProposal]:
    """Yield a yes/no indicator for each item. A file of purchases gives none: they are welfare."""
    item = _find_item_column(file, key)
    if item is None:
        return
    names = [name for name in file.names_about("owning", "having", "count") if name not in key]
    columns = [c for c in file.profiles(names) if c.name != item.name and not c.is_about(*_IDS)]
    verbs = ("owning", "having") if _lists_assets(item) else ("owning",)
    owns = next((c for c in columns if c.is_about(*verbs) and _yes_answers(c)), None)
    counts = (c for c in columns if c.is_about("count") and c.is_whole and c.n_answers > 1)
    count = next(counts, None)
    if not (owns or _is_asset_file(file, item, count)):
        return
    if not (owns or count) and len(item.cells) > 0.9 * item.n_answers * file.ids(key).n_unique():
        return  # Every household has every row, and nothing says which items it owns.
    owned, reason = _ownership(owns, count)
    check = reason if reason.code == "drafting.check_owned" else None
    for answer in item.quotable(item.answers):
        label = item.answer_label(answer)
        where = " AND ".join(filter(None, [item.sql_is_in(answer), owned]))
        settings = {
            "kind": "yes_no",
            "members": f"COUNT(*) FILTER (WHERE {where}) > 0",
            "label": question_label("owns", language).format(label),
        }
        if "asset" in answer_topics(label):
            settings["direction"] = "richer"
        name = "_".join(["owns", *normalise(label).split()[:3]])
        yield IndicatorProposal(name, file.title, settings, reason, check=check)


def _find_item_column(file: RawFile, key: Key) -> ColumnProfile | None:
    """Find the column that names the item, by its own name or by its answers."""
    leading = [name for name in file.columns[:_LEADING_COLUMNS] if name not in key]
    labelled = [name for name, labels in file.value_labels.items() if _are_assets(labels.values())]
    names = list(dict.fromkeys([*labelled, *file.names_about("item"), *leading]))
    ids = file.ids(key).alias("id")
    found = [
        c
        for c in file.profiles(names)
        if 2 < c.n_answers <= _MAX_ITEMS and c.answered_share > 0.95
        if _lists_assets(c) or (c.is_about("item") and c.is_whole)
        if not c.is_about("count", "money", "measure") or not c.is_numeric or c.is_labelled
        # A household seldom lists an item twice.
        if pl.DataFrame([ids, pl.Series("item", c.codes)]).n_unique() > 0.7 * len(ids)
    ]
    return max(found, key=_lists_assets, default=None)


def _lists_assets(column: ColumnProfile) -> bool:
    return _are_assets(map(column.answer_label, column.answers))


def _are_assets(labels: Iterable[str]) -> bool:
    """Return whether at least two labels, and a quarter of them, name assets or animals."""
    is_asset = [bool(answer_topics(label) & {"asset", "livestock"}) for label in labels]
    return sum(is_asset) >= max(2, len(is_asset) / 4)


def _is_asset_file(file: RawFile, item: ColumnProfile, count: ColumnProfile | None) -> bool:
    """Return whether a file lists what households own, and not what they buy."""
    topics = column_topics(file.title) | item.topics | (count.topics if count else frozenset())
    is_bought = file.names_about("spending", "money") and not (count and count.is_about("having"))
    return "owning" in topics or (_lists_assets(item) and not is_bought)


def _yes_answers(column: ColumnProfile) -> list[Scalar]:
    """Return the answers that mean yes, such as "Yes, alone" and "Yes, jointly"."""
    if column.is_about("count"):
        return []
    if column.yes_and_no:
        return [column.yes_and_no[0]]
    is_unlabelled_pair = column.answers == [1, 2] and not column.is_labelled
    return [1] if is_unlabelled_pair else column.answers_about("yes")


def _ownership(owns: ColumnProfile | None, count: ColumnProfile | None) -> tuple[str, Note]:
    """Return the condition in SQL that an item is owned, if one is needed, and its reason."""
    if owns:
        sql = owns.sql_is_in(*_yes_answers(owns))
        is_guess = not (owns.yes_and_no or owns.answers_about("yes"))
        return sql, Note("drafting.check_owned" if is_guess else "drafting.owned", sql=sql)
    if count:
        bound = f"BETWEEN 1 AND {count.answers[-1]}" if count.missing_codes else "> 0"
        return f"{count.sql} {bound}", Note("drafting.owned_by_count", column=count.name)
    return "", Note("drafting.owned_by_row")
