"""Kobo's workbook and Central's zip, whose repeats are the households' members."""

import zipfile

import polars as pl
import pytest

from povcard import InputError, Study
from povcard.io.sources import open_source
from povcard.survey.table import HouseholdTable

HOMES = [["hhid", "roof", "_id", "_index"], ["A", "mud", 71, 1], ["B", "tile", 72, 2]]
ROSTER = [
    ["hhid", "age", "_index", "_parent_table_name", "_parent_index", "_submission__id"],
    ["m1", 40, 1, "homes", 1, 71],
    ["m2", 4, 2, "homes", 1, 71],
    ["m1", 30, 3, "homes", 2, 72],
]
JOBS = [
    ["wage", "_index", "_parent_table_name", "_parent_index"],
    [5, 1, "roster", 2],
    [6, 2, "roster", 3],
]
CHILDREN = {"children": {"kind": "number", "members": "age < 15"}}


def joined_rows(table, column):
    """Give the household's row, from 0, for each row of the members' table that has a column."""
    source = next(each for each in table.member_sources if column in each.columns)
    ids, households = table.ids_of(source)
    return [households.to_list().index(each) for each in ids]


@pytest.fixture
def central(tmp_path):
    with zipfile.ZipFile(tmp_path / "form.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("form-jobs.csv", "wage,PARENT_KEY,KEY\n5,uuid:b/roster[1],x\n")
        archive.writestr(
            "form-roster.csv",
            "age,PARENT_KEY,KEY\n30,uuid:b,uuid:b/roster[1]\n40,uuid:a,uuid:a/roster[1]\n"
            "4,uuid:a,uuid:a/roster[2]\n",
        )
        archive.writestr("form.csv", "hhid,home-roof,KEY\nA,mud,uuid:a\nB,tile,uuid:b\n")
        archive.writestr("media/list.csv", "hhid,roof\nC,mud\n")
    return tmp_path / "form.csv.zip"


@pytest.mark.parametrize("expect", [(), ("hhid", "roof"), ("hhid", "age")])
def test_a_kobo_workbook_gives_its_households_and_not_its_longer_repeat(workbook, expect):
    source = open_source(workbook(roster=ROSTER, homes=HOMES, jobs=JOBS), expect)
    assert source.read(["roof"])["roof"].to_list() == ["mud", "tile"]
    assert [each.height for each in source.repeats] == [3, 2]
    assert source.notes == []


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"id": "hhid"},
        {"id": "_index"},
        {"id": "_index", "same_id": {"_parent_index": "_index"}},
    ],
)
def test_a_repeat_is_joined_on_its_parent_whatever_the_id(workbook, keys):
    path = workbook(homes=HOMES, roster=ROSTER, jobs=JOBS)
    table = HouseholdTable(Study(survey={"file": path, **keys}, indicators=CHILDREN))
    assert joined_rows(table, "age") == [0, 0, 1]
    assert joined_rows(table, "wage") == [0, 1]


def test_a_form_named_like_its_repeat_is_not_taken_for_it(workbook):
    form, roster = "household_survey_2024_v1", "household_survey_2024_people"
    rows = [["age", "_index", "_parent_table_name", "_parent_index"], [9, 1, form, 2]]
    plots = [["area", *rows[0][1:]], [5, 1, form, 1]]
    table = HouseholdTable(
        Study(survey={"file": workbook(**{form: HOMES, roster: rows, "plots": plots})})
    )
    assert joined_rows(table, "area") == [0]


def test_a_central_zip_gives_its_households_and_their_repeats(central):
    table = HouseholdTable(Study(survey={"file": central}, indicators=CHILDREN))
    assert table.column("roof").to_list() == ["mud", "tile"]
    assert joined_rows(table, "age") == [1, 0, 0]
    assert joined_rows(table, "wage") == [1]
    assert table.notes == []


def test_counting_members_counts_the_repeat_that_lists_people(central):
    table = HouseholdTable(Study(survey={"file": central}))
    assert [each.sheets for each in table.member_sources] == [
        ("form-roster.csv",),
        ("form-jobs.csv",),
    ]


def test_a_study_names_a_sheet_wherever_it_names_a_file(workbook, tmp_path):
    workbook(homes=HOMES, roster=ROSTER, jobs=JOBS)
    (tmp_path / "study.toml").write_text(
        '[survey]\nfile = { path = "book.xlsx", sheet = "homes" }\n'
        'members = { path = "book.xlsx", sheet = "jobs" }\n'
    )
    study = Study.load(tmp_path / "study.toml")
    assert joined_rows(HouseholdTable(study), "wage") == [0, 1]
    assert tmp_path / "book.xlsx" in study.input_paths


def test_the_households_sheet_does_not_misdirect_the_members(workbook, text_file):
    people = [["hhid", "age"], ["B", 30], ["A", 40], ["A", 4]]
    path = workbook(homes=HOMES, people=people)
    others = (
        workbook(name="people.xlsx", listing=people),
        workbook(name="copy.xlsx", homes=HOMES, people=people),
    )
    for members in (path, *others, text_file("hhid,age\nB,30\nA,40\nA,4\n")):
        survey = {"file": path, "members": members, "id": "hhid", "sheet": "homes"}
        assert joined_rows(HouseholdTable(Study(survey=survey, indicators=CHILDREN)), "age") == [
            1,
            0,
            0,
        ]


def test_a_repeat_from_another_export_is_joined_on_the_submission():
    homes = pl.DataFrame({"_id": [72, 71], "_index": [1, 2]})
    roster = pl.DataFrame(ROSTER[1:], ROSTER[0], orient="row")
    assert joined_rows(HouseholdTable(Study(survey={"file": homes, "members": roster})), "age") == [
        1,
        1,
        0,
    ]


def test_exports_pasted_together_cannot_be_joined_to_a_repeat(workbook):
    path = workbook(homes=[*HOMES, ["C", "mud", 73, 1]], roster=ROSTER)
    with pytest.raises(InputError, match="repeats the '_index' '1'"):
        joined_rows(HouseholdTable(Study(survey={"file": path})), "age")


def test_same_id_wins_over_a_column_with_the_name_of_the_id():
    members = pl.DataFrame({"id": [1, 2, 3], "home": [2, 2, 1], "age": 9})
    survey = {"file": pl.DataFrame({"id": [1, 2]}), "members": members, "id": "id"}
    table = HouseholdTable(Study(survey=survey | {"same_id": {"home": "id"}}))
    assert joined_rows(table, "age") == [1, 1, 0]


def test_members_need_a_repeat_or_a_file(workbook):
    with pytest.raises(InputError, match="has no repeat"):
        HouseholdTable(Study(survey={"file": workbook(homes=HOMES)}, indicators=CHILDREN))


def test_an_id_merged_over_its_members_rows_counts_for_all(workbook, text_file):
    def merge(book):
        book.worksheets()[0].merge_range(3, 2, 4, 2, "A")

    homes = pl.DataFrame({"hhid": ["A", "B"]})
    rows = [["hhid", "age"], [None, 40], [None, 4], ["B", 30]]
    survey = {"file": homes, "members": workbook((2, 2), merge, roster=rows), "id": "hhid"}
    assert joined_rows(HouseholdTable(Study(survey=survey)), "age") == [0, 0, 1]
    for members in (text_file("hhid,age\nA,40\n,4\nB,30\n"), pl.DataFrame({"hhid": ["A", None]})):
        table = HouseholdTable(Study(survey=survey | {"members": members}))
        with pytest.raises(InputError, match="id is blank in 1 row"):
            table.ids_of(table.member_sources[0])


def test_ids_join_whatever_their_capitals_and_invisible_characters():
    members = pl.DataFrame({"id": ["ab1", "AB1\u200b", "AB2"], "age": 9})
    survey = {"file": pl.DataFrame({"id": ["AB1", "AB2"]}), "members": members, "id": "id"}
    assert joined_rows(HouseholdTable(Study(survey=survey)), "age") == [0, 0, 1]
    for ids, fault in [(["AB1", "ab1"], "only in capitals"), (["3.2E+15"], "lost its last digits")]:
        with pytest.raises(InputError, match=fault):
            joined_rows(
                HouseholdTable(Study(survey=survey | {"file": pl.DataFrame({"id": ids})})), "age"
            )
