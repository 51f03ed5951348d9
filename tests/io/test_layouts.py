"""No sheet, table or row of households is passed over in silence."""

import csv
import random

import pytest

import povcard
from povcard import InputError
from povcard.io.options import ReadingOptions
from povcard.io.readers import delimited
from povcard.io.sources import open_source

EXPECT = ["id", "roof", "rooms"]
NORTH = [EXPECT, ["N1", "mud", 1], ["N2", "tile", 3], ["N3", "mud", 2]]
SOUTH = [["S1", "mud", 2], ["S2", "tile", 4]]
ROOF = [{"values": ["mud"], "points": 0}, {"values": ["tile"], "points": 8}]
CARD = povcard.Card(questions=[{"column": "roof", "answers": ROOF}])


@pytest.fixture(params=["csv", "xlsx"])
def table_file(request, tmp_path, workbook):
    def write(rows):
        if request.param == "xlsx":
            return workbook(data=rows)
        width = max(map(len, rows))
        with (tmp_path / "a.csv").open("w", newline="") as file:
            csv.writer(file).writerows([*row, *[""] * (width - len(row))] for row in rows)
        return tmp_path / "a.csv"

    return write


def ids(path, expect=EXPECT, **options):
    return open_source(path, expect, ReadingOptions(**options)).read(["id", "roof"])["id"].to_list()


def test_a_sheet_with_a_misnamed_column_is_refused_by_name(workbook):
    path = workbook(North=NORTH, South=[["id", "roofing", "rooms"], *SOUTH])
    with pytest.raises(
        InputError, match=r"'North', 'South'\. 'South' lacks 'roof', and has 'roofing'"
    ):
        povcard.select(CARD, path, id="id", households=1)
    with pytest.raises(InputError, match=r"'South'\) has no column 'roof'.*'roofing'"):
        povcard.score(CARD, path, sheet=["North", "South"])


@pytest.mark.parametrize(
    "south",
    [
        [["id", "toit", "pieces"], *SOUTH],
        [["code", "roof", "rooms"], *SOUTH],
        [["code", "toit", "pieces"], *SOUTH],
        [["id"], ["S1"]],
        [["id", "roofing", "rooms"], ["N1", "tile", 5]],
        [["Southern district"], [], EXPECT, *SOUTH],
        SOUTH,
    ],
)
@pytest.mark.parametrize("hidden", [False, True])
def test_a_second_sheet_of_households_is_never_dropped(workbook, south, hidden):
    def finish(book):
        if hidden:
            book.worksheets()[1].hide()

    with pytest.raises(InputError, match="'North', 'South'" + r" \(hidden\)" * hidden):
        ids(workbook(finish=finish, North=NORTH, South=south))


@pytest.mark.parametrize(
    "other",
    [
        [["name", "label"], ["id", "Household"], ["roof", "Roof"], ["rooms", "Rooms"]],
        [["type", "name", "label"], ["text", "id", "Id"], ["select_one", "roof", "Roof"]],
        [["id", "name", "age"], ["N1", "Ana", 30], ["N1", "Bo", 4], ["N2", "Cy", 50]],
        [["id", "question", "old", "new"], ["N2", "roof", "tin", "tile"]],
        [["roof", "count"], ["mud", 2], ["tile", 1]],
        [["roof", "rooms"], ["mud", 1], ["tile", 2], [None, 3]],
        [["Collected in May."]],
    ],
    ids=["dictionary", "form", "members", "log", "summary", "menus", "notes"],
)
def test_a_sheet_that_is_plainly_not_households_is_named_in_a_note(workbook, other):
    scored = povcard.score(CARD, workbook(other=other, North=NORTH), id="id")
    assert scored.frame["id"].to_list() == ["N1", "N2", "N3"]
    assert "read 'North', and not 'other'" in " ".join(scored.notes)


def test_named_sheets_are_stacked_by_their_columns_names(workbook):
    path = workbook(North=NORTH, South=[["ROOF", "id"], ["tile", 7], [], ["mud", 8]])
    scored = povcard.score(CARD, path, id="id", sheet=["North", "South"]).frame
    assert scored["id"].to_list() == ["N1", "N2", "N3", "7", "8"]
    assert scored["score"].to_list() == [0, 8, 0, 8, 0]
    source = open_source(path, (), ReadingOptions(sheet=["North", "South"]))
    assert str(source.row_name(4)) == "row 4 of 'South'"


@pytest.mark.parametrize("expect", [["id", "roof"], ["hhid", "roof"], []])
@pytest.mark.parametrize("length", [2, 100])
@pytest.mark.parametrize("second", [["hhid", "roof"], ["Roof", "HHID"]])
def test_tables_pasted_together_are_refused(table_file, expect, length, second):
    rows = [["id", "roof"], *([at, "mud"] for at in range(length)), second, [900, "tile"]]
    with pytest.raises(InputError, match=r"is a second header|is above the header"):
        source = open_source(table_file(rows), expect)
        source.read(source.columns)


def test_a_row_of_data_is_neither_a_title_nor_a_header(table_file):
    with pytest.raises(InputError, match="1 belongs to a table"):
        ids(table_file([SOUTH[0], *NORTH]))
    with pytest.raises(InputError, match="1 holds data, where the header should be"):
        open_source(table_file(NORTH[1:]))


@pytest.mark.parametrize(
    "titles",
    [[["Year", 2024]], [["District:", "North"], ["Date:", "1 May"]], [["Code", "Top", "N"]]],
)
def test_titles_of_several_cells_are_counted(table_file, titles):
    source = open_source(table_file([*titles, *NORTH]), EXPECT)
    assert source.read(["id"]).height == 3
    assert f"passed over {len(titles)} row" in str(source.notes[0])


@pytest.mark.parametrize("down", [0, 1])
@pytest.mark.parametrize("header", [EXPECT, ["code", "roof", "rooms"], ["code", "toit", "pieces"]])
def test_a_second_table_beside_the_first_is_refused(table_file, header, down):
    beside = [[]] * down + [header, *SOUTH] + [[]]
    with pytest.raises(InputError, match="second table beside"):
        ids(table_file([[*left, None, *right] for left, right in zip(NORTH, beside, strict=False)]))


def test_an_empty_column_within_one_table_changes_nothing(table_file):
    more = [["tv", "radio"], [1, "radio"], [0, "radio"], [1, None]]
    rows = [[*left, None, *right] for left, right in zip(NORTH, more, strict=True)]
    assert ids(table_file(rows)) == ["N1", "N2", "N3"]


def test_an_answer_may_be_its_columns_name(table_file):
    rows = [["id", "roof", "radio"], ["Ana", "roof", "radio"], ["Bo", "roof", "radio"]]
    assert ids(table_file(rows)) == ["Ana", "Bo"]


def test_a_row_of_hxl_tags_is_counted_and_not_scored(table_file):
    rows = [EXPECT, [None, "#indicator+roof", "#population +hh"], ["#2", "mud", 1]]
    scored = povcard.score(CARD, table_file(rows), id="id")
    assert scored.frame["id"].to_list() == ["#2"]
    assert "a row of HXL tags" in " ".join(scored.notes)


@pytest.mark.parametrize("times", [1, 40])
def test_total_damage_is_an_answer_and_a_row_of_totals_is_not(table_file, times):
    kinds = ["Partial", "None", "Total"] * times
    rows = [["damage", "id", "rooms"], *([kind, at, 2] for at, kind in enumerate(kinds, 1))]
    assert open_source(table_file(rows)).read(["damage"])["damage"].to_list() == kinds
    summed_ids = len(kinds) * (len(kinds) + 1) // 2
    for totals in (
        ["Total", None, 6 * times],
        ["TOTAL", summed_ids, 6 * times],
        [None, "Total", 6],
    ):
        with pytest.raises(InputError, match="is a row of totals"):
            open_source(table_file([*rows, totals])).read(["rooms"])


def random_table(chance, prefix, faults):
    """Give the rows of a table as someone might lay it out, and its households' ids."""
    names = [f"{prefix}{at}" for at in range(chance.choice([1, 2, 5, 70]))]
    rows = [[name, chance.choice(["mud", "tile"]), chance.randint(1, 6)] for name in names]
    for _ in range(chance.randint(0, 3)):
        rows.insert(chance.randint(0, len(rows)), [])
    renamed = {"id": "hhid", "roof": "roofing", "rooms": "pieces"}
    header = [renamed[e] if faults and chance.random() < 0.3 else e for e in EXPECT]
    titles = chance.sample([["Register"], [], ["Year", 2024], [], ["By:", "A. B."]], 3)
    tags = [["#meta+id", "#indicator", None]] * chance.randint(0, 1)
    return [*titles[: chance.randint(0, 3)], header, *tags, *rows], names


@pytest.mark.parametrize("seed", range(100))
def test_rows_in_equal_rows_out_or_the_file_is_refused(workbook, table_file, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", chance.choice([50, 10**6]))
    count = chance.randint(1, 3)
    tables = [random_table(chance, prefix, count > 1) for prefix in "ABC"[:count]]
    sheets = {f"part{at}": rows for at, (rows, _) in enumerate(tables)}
    options = {}
    if chance.random() < 0.5:
        path = table_file([row for rows in sheets.values() for row in rows])
    else:
        options = chance.choice([{}, {"sheet": list(sheets)}])
        corner = chance.randint(0, 2), chance.randint(0, 2)
        path = workbook(corner, notes=[["Read me"]], **sheets)
    try:
        found = ids(path, **options)
    except InputError:
        # Named sheets must be read, unless one calls a needed column by another name.
        headers = (row for rows in sheets.values() for row in rows)
        is_misnamed = any({"hhid", "roofing"} & set(row) for row in headers)
        assert count > 1 and (is_misnamed or not options)
    else:
        assert found == [name for _, names in tables for name in names]
