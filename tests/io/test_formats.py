"""Values that a format would turn into other values, and the less common formats."""

import os
import shutil
import subprocess
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import povcard
from povcard import InputError
from povcard.io.cells import MISSING
from povcard.io.ids import code_text
from povcard.io.options import ReadingOptions
from povcard.io.sources import open_source
from povcard.scoring.headers import find_column

ROOMS = [{"from": 0, "below": 3, "points": 0}, {"from": 3, "points": 5}]
CARD = povcard.Card(questions=[{"column": "rooms", "answers": ROOMS}])
CENTRAL = ["SubmissionDate", "KEY", "Status", "Edits"]


def column(data, name, **options):
    return open_source(data, [name], ReadingOptions(**options)).read([name], [name])[name].to_list()


def test_survey_solutions_codes_for_no_answer_are_missing(text_file, workbook, tmp_path):
    frame = pl.DataFrame({"n": [2, -999_999_999], "s": ["a", "##N/A##"]})
    frame.write_parquet(tmp_path / "a.parquet")
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_value_labels={"n": {-999999999: "?"}})
    files = [tmp_path / "a.parquet", tmp_path / "a.dta", workbook(a=[frame.columns, *frame.rows()])]
    for data in (frame, frame.to_pandas(), frame.cast({"n": pl.Float32}), *files):
        assert column(data, "n") == [2, MISSING]
        assert column(data, "s") == ["a", str(MISSING)]
    assert open_source(tmp_path / "a.dta").value_labels == {}
    path = text_file("id\trooms\n1\t-999999999\n2\t##N/A##\n3\t4\n", name="a.tab")
    assert povcard.score(CARD, path).frame["score"].to_list() == [None, None, 5]


def test_a_formula_that_was_never_calculated_is_refused(workbook, tmp_path):
    book = openpyxl.Workbook()
    for row in (rows := [["id", "a", "rooms"], [1, 2, "=B2+B2"]]):
        book.active.append(row)
    book.save(tmp_path / "empty.xlsx")
    for path in (workbook(data=rows), tmp_path / "empty.xlsx"):
        assert column(path, "a") == [2]
        with pytest.raises(InputError, match="row 2: the formula in column 'rooms' has never been"):
            povcard.score(CARD, path)

    def calculated(book):
        book.worksheets()[0].write_formula(1, 2, "=B2+B2", None, 4)

    assert column(workbook(finish=calculated, data=rows), "rooms") == [4]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("ending", ["xls", "ods", "xlsx"])
def test_workbooks_from_libreoffice_keep_errors_merges_and_zeros(tmp_path, ending):
    book = openpyxl.Workbook()
    rows = [["007", "=NA()", 1 / 3, "a  b"], [], [7, "=1/0", 2, None], [8, "=1-1", None, "é"]]
    for row in (["Title"], ["id", "rooms", "land", "note"], *rows):
        book.active.append(row)
    book.active.merge_cells("C5:C6")
    book.save(tmp_path / "a.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        ending,
        "--outdir",
        "out",
        "a.xlsx",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    source = open_source(tmp_path / "out" / f"a.{ending}")
    assert source.read(source.columns).rows() == [
        ("007", "#N/A", pytest.approx(1 / 3), "a  b"),
        ("7", "#DIV/0!", 2, None),
        ("8", "0", 2, "é"),
    ]


@pytest.mark.parametrize("name", ["a.xls", "a.ods", "a.zip", "a.por", "a.xpt", "a.sas7bdat"])
def test_a_file_that_is_not_of_its_format_is_refused(text_file, name):
    with pytest.raises(InputError, match="cannot be read as"):
        open_source(text_file("id,x\n1,2\n" * 100, name=name))


def test_sas_transport_and_spss_portable_files_are_read(tmp_path):
    frame = pl.DataFrame({"ID": ["007", "7", "8"], "ROOMS": [1.0, 4.0, None]})
    pyreadstat.write_xport(frame, tmp_path / "a.xpt")
    pyreadstat.write_por(frame, tmp_path / "a.por")
    for name in ("a.xpt", "a.por"):
        assert open_source(tmp_path / name).read(frame.columns).rows() == frame.rows()
    # In a transport file a blank is "." and seven zero bytes, and the missing code .A has "A".
    data = (tmp_path / "a.xpt").read_bytes()
    (tmp_path / "a.xpt").write_bytes(data.replace(b"." + bytes(7), b"A" + bytes(7)))
    assert column(tmp_path / "a.xpt", "ROOMS") == [1, 4, MISSING]


def test_a_date_past_the_calendar_stops_nothing(tmp_path):
    frame = pd.DataFrame({"born": [6.3e12], "seen": [86400.0], "rooms": [4.0]})
    formats = {"born": "DATETIME20", "seen": "DATE11"}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_format=formats)
    source = open_source(tmp_path / "a.sav")
    assert source.read(source.columns).row(0) == (6.3e12, date(1582, 10, 15), 4)


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "dta", "sav"])
def test_a_file_name_in_latin_1_is_read(tmp_path, ending):
    frame, path = pl.DataFrame({"rooms": [4]}), tmp_path / f"a.{ending}"
    writers = {"csv": frame.write_csv, "parquet": frame.write_parquet, "xlsx": frame.write_excel}
    if ending in writers:
        writers[ending](path)
    else:
        getattr(pyreadstat, f"write_{ending}")(frame, path)
    path = path.rename(tmp_path / os.fsdecode(b"m\xe9nages." + ending.encode()))
    assert povcard.score(CARD, path).frame["score"].to_list() == [5]


def test_an_arrow_table_is_a_frame():
    table = pa.table({"rooms": [1, 4]})
    assert povcard.score(CARD, table).frame["score"].to_list() == [0, 5]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Иванов", "cp1251"),
        ("Ким", "cp1251"),
        ("محمد", "cp1256"),
        ("Wałęsa Michał Biały", "cp1250"),
    ],
)
def test_letters_that_would_be_garbled_are_refused(text_file, name, encoding):
    path = text_file(f"id,name\n1,{name}\n", encoding)
    with pytest.raises(InputError, match="name its encoding with `encoding=`"):
        open_source(path)
    assert column(path, "name", encoding=encoding) == [name]


@pytest.mark.parametrize(
    "name", ["Sí", "Conceição", "créée à l’été", "30 m³", "Nº ½", "Hämäläinen"]
)
def test_western_letters_need_no_option(text_file, name):
    assert column(text_file(f"id,name\n1,{name}\n", "cp1252"), "name") == [name]


def test_kobo_writes_a_decimal_point_between_its_semicolons(text_file):
    path = text_file('"land";"_id";"_index"\n"1.125";"71";"1"\n"2";"72";"2"\n')
    assert column(path, "land") == ["1.125", "2"]


@pytest.mark.parametrize(
    ("name", "headers", "found"),
    [
        ("rooms", ["form.housing.rooms", "form.housing.bedrooms"], "form.housing.rooms"),
        ("status", [*CENTRAL, "group-status"], "group-status"),
        ("Status", [*CENTRAL, "group-Status"], "group-Status"),
        ("key", [*CENTRAL, "group-key"], "group-key"),
        ("KEY", [*CENTRAL, "group-key"], "KEY"),
        ("status", CENTRAL, None),
        ("status", ["Status", "Edits"], "Status"),
        ("start", ["start", "job/start", "_uuid"], "job/start"),
        ("food", ["non-food"], None),
        ("roof", ["Material of the barn-roof"], None),
        ("roof", ["barn/roof", "What is the roof made of?"], "What is the roof made of?"),
        ("roof", ["damage", "damage/roof", "home/roof"], "home/roof"),
        ("tv", ["assets", "assets/tv", "assets/radio"], "assets/tv"),
    ],
)
def test_which_header_is_a_question(name, headers, found):
    labels = ["What is the roof made of?"] if name == "roof" else []
    assert find_column(name, headers, labels) == found


def test_a_column_of_another_question_is_not_taken():
    assert find_column("roof", ["damage", "damage/roof"], choices=False) is None
    with pytest.raises(InputError, match="both 'walls' and 'barn/walls'"):
        find_column("roof", ["walls", "barn/walls", "barn/roof"])


def test_codes_are_one_text_whatever_their_type():
    for codes in (["7", "7.0", " 7\u200b"], [7.0], [7]):
        assert set(code_text(pl.Series(codes))) == {"7"}


@pytest.mark.parametrize("twin", ["ab1", "AB1\u200b", "\ufeffAB1", "AB1\u00a0"])
def test_ids_that_look_the_same_are_not_selected_twice(twin):
    frame = pl.DataFrame({"id": ["AB1", twin], "rooms": 1})
    with pytest.raises(InputError, match=r"'AB1' \(row 1, row 2\)"):
        povcard.select(CARD, frame, id="id", households=2)


def test_ids_that_lost_digits_are_refused(workbook, text_file, tmp_path):
    narrow = pd.DataFrame({"id": np.float32([1, 20_010_101]), "rooms": 1})
    narrow.to_stata(tmp_path / "a.dta", write_index=False)
    for path in (
        workbook(name="a.xlsx", data=[["id", "rooms"], [1, 1], [3201012345678901, 1]]),
        workbook(name="b.xlsx", data=[["id", "rooms"], ["A", 1], [3201012345678901, 1]]),
        text_file("id,rooms\n1,1\n3.2E+15,1\n", name="a.csv"),
        text_file("id;rooms\n1;1\n3,20101E+11;1\n", name="b.csv"),
        tmp_path / "a.dta",
    ):
        with pytest.raises(InputError, match="lost its last digits in 1 row"):
            povcard.select(CARD, path, id="id", households=2)
    exact = ["3201012345678901", 320101234567890, "1e+05", "+2547"]
    path = workbook(data=[["id", "rooms"], *([each, 1] for each in exact)])
    chosen = povcard.select(CARD, path, id="id", households=4).frame
    assert set(chosen["id"]) == set(map(str, exact))


def test_a_short_interview_may_always_ask_more_than_ten_questions():
    always = {f"q{at}": {"kind": "yes_no", "always": True} for at in range(11)}
    keys = {"survey": {"file": "a.csv"}, "indicators": always}
    assert povcard.Study(**keys, card={"average_questions": 12}).card.average_questions == 12
    with pytest.raises(InputError, match="11 indicators are `always`"):
        povcard.build(povcard.Study(**keys))
