"""Tell which of a file's tables lists the households, and refuse to pass over another that does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import polars as pl

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.io.readers.layout import HEAD_ROWS, TableLayout, name_key, name_keys
from povcard.io.servers import is_repeat

_MAX_ID_POSITION = 8  # An id is looked for among this many first columns.


@dataclass(frozen=True, eq=False)
class CellGrid:
    """The cells of a sheet, or the first lines of a text file, as text."""

    name: str
    cells: pl.DataFrame
    expect: Collection[str]
    hidden: bool = False

    @cached_property
    def layout(self) -> TableLayout:
        return TableLayout(self.cells.head(HEAD_ROWS).rows(), self.expect)

    @cached_property
    def body(self) -> pl.DataFrame:
        """Return the rows under the header that are not empty."""
        rows = self.cells.slice(self.layout.first_row)
        return rows.filter(pl.any_horizontal(pl.all().str.strip_chars() != ""))

    @property
    def title(self) -> str | Note:
        """Return what messages call the table."""
        return Note("io.hidden_sheet", sheet=self.name) if self.hidden else repr(self.name)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Return the position of each named column, by its `name_key`."""
        return {name_key(name): at for at, name in enumerate(self.layout.header) if name_key(name)}

    @cached_property
    def unique_columns(self) -> list[str]:
        """Return the early columns that have a different value in every row, as an id has."""
        early = list(self.positions.items())[:_MAX_ID_POSITION]
        return [name for name, at in early if self.values(at).n_unique() == self.body.height]

    def values(self, position: int) -> pl.Series:
        """Return a column's values, without its blanks."""
        return self.body.to_series(position).str.strip_chars().replace("", None).drop_nulls()


def grid_from_rows(
    name: str, rows: Sequence[Sequence[str | None]], expect: Collection[str]
) -> CellGrid:
    """Make a grid from rows that may differ in length."""
    width = max(1, *map(len, rows))
    padded = [[*row, *[None] * (width - len(row))] for row in rows]
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    return CellGrid(name, pl.DataFrame(padded, schema=schema, orient="row"), expect)


def choose_households(path: Path, grids: Sequence[CellGrid], in_zip: bool = False) -> CellGrid:
    """Return the table with the most expected names, or else the largest that is not a repeat.

    Raise an error if another table may list households too.
    """
    tables = [each for each in grids if not is_repeat(each.layout.header)] or grids
    chosen = max(tables, key=_rank)
    rivals = [each for each in tables if each is not chosen and _lists_households(each, chosen)]
    if rivals:
        raise InputError(
            "io.several_files" if in_zip else "io.several_sheets",
            path=path,
            tables=[each.title for each in tables if each is chosen or each in rivals],
            difference=_column_difference(rivals[0], chosen),
        )
    return chosen


def _rank(grid: CellGrid) -> tuple[int, bool, int]:
    return grid.layout.expected_found, not grid.hidden, grid.body.height * len(grid.positions)


def check_one_table(name: str, grid: CellGrid) -> None:
    """Refuse a second table of households beside the first, past an empty column."""
    used = grid.cells.select((pl.all().str.strip_chars() != "").any()).row(0)
    runs = groupby(range(len(used)), used.__getitem__)
    spans = [list(positions) for is_used, positions in runs if is_used]
    if len(spans) < 2:
        return
    blocks = [CellGrid(name, grid.cells[:, span], grid.expect) for span in spans]
    first = max(blocks, key=lambda each: each.layout.expected_found)
    for block in blocks:
        if block is not first and len(block.positions) > 1 and _lists_households(block, first):
            columns = examples(filter(None, block.layout.header))
            raise InputError("io.table_beside", name=name, columns=columns)


def _lists_households(other: CellGrid, chosen: CellGrid) -> bool:
    """Return whether another table may hold households, and not members, labels or notes."""
    if not chosen.body.height:
        return False
    # The other table's header is looked for again, by the chosen table's names.
    aligned = CellGrid(other.name, other.cells, list(filter(None, chosen.layout.header)))
    if _is_data_dictionary(aligned, chosen):
        return False
    shared = aligned.positions.keys() & chosen.positions.keys()
    found = len(name_keys(aligned.layout.header) & set(map(name_key, chosen.expect)))
    matches_as_well = found >= chosen.layout.expected_found > 0
    for id in shared.intersection(chosen.unique_columns[:1]):
        return _has_new_ids(aligned, chosen, id) or _is_another_version(aligned, chosen, id, found)
    if not (matches_as_well or chosen.unique_columns) and any(
        not _has_new_ids(chosen, aligned, name) and chosen.body.height > aligned.body.height
        for name in shared.intersection(aligned.unique_columns[:1])
    ):
        return False  # The chosen table lists the members of this one's households.
    if aligned.body.height and (len(shared) > 1 or matches_as_well):
        own_ids = set(aligned.unique_columns) - shared
        if len(shared) == 1:  # A table of counts has the answers first, and not an id.
            own_ids &= set(list(aligned.positions)[:1])
        is_alike = matches_as_well or 2 * len(shared) >= len(chosen.positions)
        if own_ids or not chosen.unique_columns:
            return True
        return is_alike and _has_household_rows(aligned, shared)
    return _has_the_same_answers(other, chosen)


def _has_new_ids(grid: CellGrid, known: CellGrid, id: str) -> bool:
    """Return whether most of a table's ids are absent from the known table."""
    ids = grid.values(grid.positions[id])
    return 2 * ids.is_in(known.values(known.positions[id]).implode()).sum() < len(ids)


def _is_another_version(other: CellGrid, chosen: CellGrid, id: str, found: int) -> bool:
    """Return whether a table with the same ids is a copy, or a district that numbers anew."""
    ids, width = other.values(other.positions[id]), len(other.positions)
    shared = len(other.positions.keys() & chosen.positions.keys())
    if not len(ids) or found >= chosen.layout.expected_found > 0:
        return len(ids) > 0
    if ids.n_unique() < len(ids):  # It lists members or corrections.
        return 2 * shared > width > 1 and 2 * found > chosen.layout.expected_found
    return 2 * shared >= width or found > 1 or _has_the_same_answers(other, chosen)


def _has_household_rows(grid: CellGrid, names: Collection[str]) -> bool:
    """Tell rows from drop-down lists, which never repeat an answer and differ in length."""
    columns = [grid.values(grid.positions[name]) for name in names]
    is_even = len(columns) > 1 and len(set(map(len, columns))) == 1
    return is_even or any(column.is_duplicated().any() for column in columns)


def _is_data_dictionary(grid: CellGrid, chosen: CellGrid) -> bool:
    """Return whether a table lists the chosen one's names down a column, as a form also does."""
    down = (name_keys(column.drop_nulls().head(5_000).to_list()) for column in grid.cells[:, :5])
    names = {name for name in chosen.positions if not name.isdigit()}
    return max(len(names & keys) for keys in down) > max(grid.layout.expected_found, 1)


def _has_the_same_answers(other: CellGrid, chosen: CellGrid) -> bool:
    """Return whether a table with a translated header, or none, has rows like the chosen one's."""
    if other.cells.width != chosen.cells.width or len(chosen.positions) < 2:
        return False
    rows = [*other.layout.body, other.layout.header]
    alike = sum(chosen.layout.is_data(row, every_number=True) for row in rows)
    has_ids = not chosen.unique_columns or other.values(0).n_unique() == other.body.height
    return has_ids and 2 * alike >= len(rows)


def _column_difference(other: CellGrid, chosen: CellGrid) -> Note | None:
    """Return a note on the chosen table's columns that the other lacks, if there are any."""
    lacking, extra = _own_columns(chosen, other), _own_columns(other, chosen)
    if lacking and extra:
        return Note("io.has_other_columns", table=other.title, lacking=lacking, extra=extra)
    return Note("io.lacks_columns", table=other.title, lacking=lacking) if lacking else None


def _own_columns(grid: CellGrid, other: CellGrid) -> str:
    own = (at for name, at in grid.positions.items() if name not in other.positions)
    return examples(grid.layout.header[at] for at in own)
