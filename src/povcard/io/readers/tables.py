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

_ID_PLACES = 8  # the first columns, among which an id is looked for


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
        rows = self.cells.slice(self.layout.first_row)
        return rows.filter(pl.any_horizontal(pl.all().str.strip_chars() != ""))

    @property
    def title(self) -> str | Note:
        return Note("io.hidden_sheet", sheet=self.name) if self.hidden else repr(self.name)

    @cached_property
    def places(self) -> dict[str, int]:
        """The position of each named column, by its name as names are compared."""
        return {name_key(name): at for at, name in enumerate(self.layout.header) if name_key(name)}

    @cached_property
    def unique_columns(self) -> list[str]:
        """The early columns that have a different value in every row, as an id has."""
        early = list(self.places.items())[:_ID_PLACES]
        return [name for name, at in early if self.values(at).n_unique() == self.body.height]

    def values(self, place: int) -> pl.Series:
        return self.body.to_series(place).str.strip_chars().replace("", None).drop_nulls()


def grid_of(name: str, rows: Sequence[Sequence[str | None]], expect: Collection[str]) -> CellGrid:
    width = max(1, *map(len, rows))
    padded = [[*row, *[None] * (width - len(row))] for row in rows]
    schema = dict.fromkeys(map(str, range(width)), pl.String)
    return CellGrid(name, pl.DataFrame(padded, schema=schema, orient="row"), expect)


def choose_households(path: Path, grids: Sequence[CellGrid], in_zip: bool = False) -> CellGrid:
    """Return the table with the most expected names, or else the largest that is not a repeat."""
    tables = [each for each in grids if not is_repeat(each.layout.header)] or grids
    chosen = max(
        tables,
        key=lambda each: (each.layout.found, not each.hidden, each.body.height * len(each.places)),
    )
    rivals = [each for each in tables if each is not chosen and lists_households(each, chosen)]
    if rivals:
        raise InputError(
            "io.several_files" if in_zip else "io.several_sheets",
            path=path,
            tables=[each.title for each in tables if each is chosen or each in rivals],
            difference=_lacking(rivals[0], chosen),
        )
    return chosen


def check_one_table(name: str, grid: CellGrid) -> None:
    """Refuse a second table of households beside the first, past an empty column."""
    used = grid.cells.select((pl.all().str.strip_chars() != "").any()).row(0)
    runs = groupby(range(len(used)), used.__getitem__)
    spans = [list(places) for is_used, places in runs if is_used]
    if len(spans) < 2:
        return
    blocks = [CellGrid(name, grid.cells[:, span], grid.expect) for span in spans]
    first = max(blocks, key=lambda each: each.layout.found)
    for block in blocks:
        if block is not first and len(block.places) > 1 and lists_households(block, first):
            columns = examples(filter(None, block.layout.header))
            raise InputError("io.table_beside", name=name, columns=columns)


def lists_households(other: CellGrid, chosen: CellGrid) -> bool:
    """Return whether another table may hold households, and not members, labels or notes."""
    if not chosen.body.height:
        return False
    named = CellGrid(other.name, other.cells, list(filter(None, chosen.layout.header)))
    if _is_dictionary(named, chosen):
        return False
    shared = named.places.keys() & chosen.places.keys()
    found = len(name_keys(named.layout.header) & set(map(name_key, chosen.expect)))
    is_equal = found >= chosen.layout.found > 0
    for name in shared.intersection(chosen.unique_columns[:1]):
        return _has_new_ids(named, chosen, name) or _is_another_version(named, chosen, name, found)
    if not (is_equal or chosen.unique_columns) and any(
        not _has_new_ids(chosen, named, name) and chosen.body.height > named.body.height
        for name in shared.intersection(named.unique_columns[:1])
    ):
        return False  # The chosen table lists the members of this one's households.
    if named.body.height and (len(shared) > 1 or is_equal):
        own_ids = set(named.unique_columns) - shared
        if len(shared) == 1:  # A table of counts has the answers first, and not an id.
            own_ids &= set(list(named.places)[:1])
        is_alike = is_equal or 2 * len(shared) >= len(chosen.places)
        return bool(own_ids) or not chosen.unique_columns or (is_alike and _has_rows(named, shared))
    return _has_the_same_answers(other, chosen)


def _has_new_ids(grid: CellGrid, known: CellGrid, id: str) -> bool:
    ids = grid.values(grid.places[id])
    return 2 * ids.is_in(known.values(known.places[id]).implode()).sum() < len(ids)


def _is_another_version(other: CellGrid, chosen: CellGrid, id: str, found: int) -> bool:
    """With the same ids, a table may be a copy, or a district whose numbers start again at 1."""
    ids, width = other.values(other.places[id]), len(other.places)
    shared = len(other.places.keys() & chosen.places.keys())
    if not len(ids) or found >= chosen.layout.found > 0:
        return len(ids) > 0
    if ids.n_unique() < len(ids):  # Members, or a log of corrections.
        return 2 * shared > width > 1 and 2 * found > chosen.layout.found
    return 2 * shared >= width or found > 1 or _has_the_same_answers(other, chosen)


def _has_rows(grid: CellGrid, names: Collection[str]) -> bool:
    """The lists behind drop-down menus never repeat an answer, and are of different lengths."""
    columns = [grid.values(grid.places[name]) for name in names]
    is_even = len(columns) > 1 and len(set(map(len, columns))) == 1
    return is_even or any(column.is_duplicated().any() for column in columns)


def _is_dictionary(grid: CellGrid, chosen: CellGrid) -> bool:
    """A data dictionary, or a form, has the names of the columns down a column of its own."""
    down = (name_keys(column.drop_nulls().head(5_000).to_list()) for column in grid.cells[:, :5])
    names = {name for name in chosen.places if not name.isdigit()}
    return max(len(names & keys) for keys in down) > max(grid.layout.found, 1)


def _has_the_same_answers(other: CellGrid, chosen: CellGrid) -> bool:
    """Compare the rows of a table that has a translated header, or none."""
    if other.cells.width != chosen.cells.width or len(chosen.places) < 2:
        return False
    rows = [*other.layout.body, other.layout.header]
    alike = sum(chosen.layout.is_data(row, every_number=True) for row in rows)
    has_ids = not chosen.unique_columns or other.values(0).n_unique() == other.body.height
    return has_ids and 2 * alike >= len(rows)


def _lacking(other: CellGrid, chosen: CellGrid) -> Note | None:
    theirs, ours = (
        [one.layout.header[at] for name, at in one.places.items() if name not in another.places]
        for one, another in ((other, chosen), (chosen, other))
    )
    if ours and theirs:
        lacking, extra = examples(ours), examples(theirs)
        return Note("io.has_other_columns", table=other.title, lacking=lacking, extra=extra)
    return Note("io.lacks_columns", table=other.title, lacking=examples(ours)) if ours else None
