"""Find the rows of a further sheet that belong to a question, and those that belong to none."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from povcard.core.errors import did_you_mean, examples
from povcard.core.messages import Note
from povcard.imports.table.cells import Row

Scope = tuple[str, str]  # a group's name in lower case, and a question's column; either may be ""


class ScopedRows:
    """A sheet's rows by their group and question. An empty group stands for every group."""

    def __init__(self, rows: Sequence[Row], name: str = "column", group_column: str = "") -> None:
        self.name, self._group_column = name, group_column
        self._rows: dict[Scope, list[Row]] = defaultdict(list)
        self._taken: set[Scope] = set()
        scope = ("", "")
        for row in rows:
            # A row that names nothing continues the row above.
            if row.text("column") or row.text("group") or row.text(name):
                above = "" if row.text("column") else scope[1]
                scope = (row.text("group").casefold(), row.text(name) or above)
            self._rows[scope].append(row)

    def take(self, group: str, column: str) -> list[Row]:
        """Return the rows for a group's question, or else those for that question in any group."""
        scopes = [(group, column)]
        # The question that asks for the group is the one that is listed without a group.
        scopes += [("", column)] if not column or column != self._group_column else []
        found = [each for each in scopes if each in self._rows]
        self._taken.update(found)
        return self._rows[found[0]] if found else []

    def left_over(self) -> Iterator[tuple[Scope, Row]]:
        """Yield the first row of each scope that no question took."""
        return ((scope, rows[0]) for scope, rows in self._rows.items() if scope not in self._taken)


def check_left_over(
    sheet: ScopedRows,
    groups: Collection[str],
    columns: Collection[str],
    gone: dict[str, str | None],
) -> None:
    """Refuse rows for unknown questions. `gone` has those that were dropped, or their new names."""
    for (group, column), row in sheet.left_over():
        if group and group not in groups:
            refuse_group(row, groups)
        elif new := gone.get(column):
            row.fault(sheet.name, Note("imports.table_renamed", old=column, new=new))
        elif column not in gone and (column or sheet.name == "column") and row.filled > 1:
            hint = did_you_mean(column, set(columns) - {column})
            row.fault(
                sheet.name,
                Note("imports.table_unknown_question", text=examples([column]), hint=hint),
            )


def refuse_group(row: Row, groups: Collection[str]) -> None:
    """Record that a row names a group that the card lacks."""
    text = row.text("group")
    hint = did_you_mean(text, groups)
    row.fault("group", Note("imports.table_unknown_group", text=examples([text]), hint=hint))


def rows_by_group(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Split rows by their group, which need be named only where it changes."""
    names = [name for row in rows if (name := row.text("group").casefold())]
    is_repeated = len(names) > len(set(names))
    groups: dict[str, list[Row]] = defaultdict(list)
    group = ""
    for row in rows:
        # Where the group is otherwise repeated, an empty cell might mean every group.
        starts_anew = row.text("column") or not any(name == "column" for name, _ in row.cells)
        if not row.text("group") and names and (not group or (is_repeated and starts_anew)):
            row.fault("group", Note("imports.table_no_group"))
        group = row.text("group").casefold() or group
        groups[group].append(row)
    return groups
