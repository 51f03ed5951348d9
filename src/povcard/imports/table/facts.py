"""Read the plain facts from which expressions compute: their wording, values and ranges."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from povcard.card.table_layout import split_list
from povcard.card.values import Range
from povcard.core.errors import did_you_mean, examples
from povcard.core.messages import Note
from povcard.imports.table.answers import described_values
from povcard.imports.table.cells import Keys, Row, holder, shared_wording
from povcard.imports.table.refusals import check
from povcard.imports.table.scopes import ScopedRows

_LIMITS = ("values", "answer", "least", "most", "whole", "missing codes")


class Facts:
    """The sheet of plain facts."""

    def __init__(self, rows: Sequence[Row], group_column: str) -> None:
        self._rows = _by_column(rows)
        self._read: set[str] = set()
        self.sheets = {
            column: ScopedRows(each, "used by", group_column) for column, each in self._rows.items()
        }

    def labels(self) -> dict[str, Any]:
        """Return the wording of each fact that has any."""
        return _labels(self._rows)

    def sources(self, group: str, column: str, expression: str | None) -> dict[str, Any]:
        """Return what the facts of one question may hold, as the keys of that question."""
        read = _columns_of(expression)
        self._read.update(read)
        found = {}
        for fact, sheet in self.sheets.items():
            found[fact] = sheet.take(group, column) or (
                sheet.take(group, "") if fact in read else []
            )
        self._read.update(fact for fact, rows in found.items() if rows)
        return _known_values(found)

    def check_unread(self, exported: set[str]) -> None:
        """Refuse limits on a fact that no expression reads, unless the export had that fact."""
        for column, rows in self._rows.items():
            is_limited = any(row.text(name) for row in rows for name in _LIMITS)
            if is_limited and column not in self._read and column not in exported:
                hint = did_you_mean(column, self._read)
                rows[0].fault(
                    "column", Note("imports.table_unread_fact", text=examples([column]), hint=hint)
                )


def member_columns(rows: Sequence[Row]) -> dict[str, Any] | None:
    """Read the facts about members, and the figures that are made from them."""
    by_column = _by_column(rows)
    summaries = {
        column: {
            "members": sql,
            "skip_blanks": bool(holder(each, "skip blanks").flag("skip blanks")),
        }
        for column, each in by_column.items()
        if (sql := holder(each, "members").text("members"))
    }
    keys = _known_values(by_column) | {"summaries": summaries, "source_labels": _labels(by_column)}
    return Keys(rows[0], keys) if rows else None


def limits_of(rows: Sequence[Row]) -> Keys:
    """Read the least and the most that a number may be, and the further numbers that it may be."""
    also = holder(rows, "also")
    numbers = [also.number("also", text) for text, _ in split_list(also.text("also")) if text]
    limits = {name: holder(rows, name).number(name) for name in ("least", "most")}
    row = holder(rows, "least")
    check(Range, limits, row)
    return Keys(row, limits | {"also": [each for each in numbers if each is not None]})


def _columns_of(expression: str | None) -> list[str]:
    from povcard.card.formula import parse  # SQLGlot is slow to import

    return parse(expression).columns if expression else []


def _by_column(rows: Sequence[Row]) -> dict[str, list[Row]]:
    columns: dict[str, list[Row]] = defaultdict(list)
    column = ""
    for row in rows:
        if not (column := row.text("column") or column):
            row.fault("column", Note("imports.table_no_name"))
        columns[column].append(row)
    return columns


def _labels(by_column: dict[str, list[Row]]) -> dict[str, Any]:
    labels = {column: shared_wording(rows, "question") for column, rows in by_column.items()}
    return {column: label for column, label in labels.items() if label}


def _known_values(by_column: dict[str, list[Row]]) -> dict[str, Any]:
    keys: dict[str, Any] = defaultdict(dict)
    for column, rows in by_column.items():
        for name, value in _known_keys(rows) if rows else ():
            if value:
                keys[name][column] = value
    return dict(keys)


def _known_keys(rows: list[Row]) -> Iterator[tuple[str, Any]]:
    limits, whole = limits_of(rows), holder(rows, "whole").flag("whole")
    yield "sources", described_values(rows)
    yield "source_ranges", limits | {"whole": bool(whole)} if limits or whole is not None else None
    yield "source_missing_codes", holder(rows, "missing codes").codes("missing codes")
