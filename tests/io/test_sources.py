import csv
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from povcard import InputError
from povcard.io.cells import MISSING
from povcard.io.options import ReadingOptions
from povcard.io.readers import base, delimited
from povcard.io.sources import open_source

CLEAN = [("1", "Tôle", "1234.5"), ("2", "Paille", "0.75")]


def read(data, numbers=(), expect=(), **options):
    source = open_source(data, expect, ReadingOptions(**options))
    return source.read(source.columns, numbers)


def test_codes_with_one_label_or_none_stay_apart(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"roof": [1, 2, 3]}),
        tmp_path / "a.dta",
        column_labels=["Main roof"],
        variable_value_labels={"roof": {1: "Other", 2: "Other"}},
    )
    source = open_source(tmp_path / "a.dta")
    assert source.read(["roof"])["roof"].to_list() == [1, 2, 3]
    assert source.value_labels == {"roof": {1: "Other", 2: "Other"}}
    assert source.labels == {"roof": "Main roof"}


def test_stata_missing_codes_are_not_numbers(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"x": [1, 2, "a", np.nan]}),
        tmp_path / "a.dta",
        missing_user_values={"x": ["a"]},
        variable_value_labels={"x": {1: "One", "a": "Refused"}},
    )
    assert read(tmp_path / "a.dta")["x"].to_list() == [1, 2, MISSING, None]
    assert open_source(tmp_path / "a.dta").value_labels == {"x": {1: "One"}}


def test_spss_user_missing_is_not_a_number(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"x": [1, 98, np.nan, -5], "s": ["a", "DK", "", "b"]}),
        tmp_path / "a.sav",
        missing_ranges={"x": [98, {"lo": -9, "hi": -1}], "s": ["DK"]},
        variable_value_labels={"x": {1: "One", 98: "Unknown"}},
    )
    frame = read(tmp_path / "a.sav")
    assert frame["x"].to_list() == [1, MISSING, None, MISSING]
    assert frame["s"].to_list() == ["a", str(MISSING), None, "b"]
    assert repr(open_source(tmp_path / "a.sav").value_labels) == "{'x': {1: 'One'}}"


@pytest.mark.parametrize("version", [114, 117, 118])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_stata_accents_in_either_encoding(tmp_path, version, encoding):
    def stored(text):
        return text if version == 118 else text.encode(encoding).decode("latin1")

    word = "Área d’été"
    frame = pd.DataFrame({"s": [stored(word), "plain"], "f": np.float32([0.7, 1])})
    frame.to_stata(
        tmp_path / "a.dta", version=version, write_index=False, variable_labels={"s": stored(word)}
    )
    source = open_source(tmp_path / "a.dta")
    assert source.labels == {"s": word}
    assert source.read(["s"])["s"].to_list() == [word, "plain"]
    assert source.read(["f"])["f"].dtype == pl.Float32


def test_ids_and_answers_stay_text(text_file, workbook):
    rows = [("007", "None"), ("7", "NA"), ("8", None)]
    assert read(text_file("id,toilet\n007,None\n7,NA\n8,\n")).rows() == rows
    assert read(workbook(data=[["id", "toilet"], ["007", "None"], [7, "NA"], [8]])).rows() == rows


@pytest.mark.parametrize("expect", [(), ("id", "ROOF")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "id,roof,land\n1,Tôle,1234.5\n2,Paille,0.75",
        'id,roof,land\r\n1,Tôle,"1,234.5"\r\n2,Paille,0.75\r\n\r\n',
        "id;roof;land\r1;Tôle;1.234,5\r2;Paille;0,75\r",
        "Registry;;\n;;\nid;roof;land\n\n1;Tôle;1\u00a0234,5\n;;\n2;Paille;0,75\n;;\n",
        "Registry, north, 2024\nid\troof\tland\n1\tTôle\t1234,5\n2\tPaille\t0,75\n",
        'sep=;\n"id";"roof";"land"\n"1";"Tôle";"1234.5"\n"";"";""\n"2";"Paille";"0.75"\n',
        "id,roof,land\n1,Tôle,1234.5,\n2,Paille,0.75,\n",
        " id , roof,land,,\n1,Tôle,1234.5,,\n2,Paille,0.75,,\n",
    ],
)
def test_files_as_people_save_them(text_file, text, encoding, expect):
    frame = read(text_file(text, encoding), ["land"], expect)
    assert frame.columns == ["id", "roof", "land"]
    assert frame.rows() == CLEAN


def test_an_encoding_that_shows_only_past_the_start_is_asked_for(text_file, monkeypatch):
    monkeypatch.setattr(delimited, "START_BYTES", 100)
    path = text_file("id,roof\n" + "1,Tile\n" * 100 + "2,Tôle\n", "cp1252")
    with pytest.raises(InputError, match='encoding="cp1252"'):
        read(path)
    assert read(path, encoding="cp1252")["roof"][-1] == "Tôle"


@pytest.mark.parametrize("start", range(20, 26))
def test_a_character_at_the_end_of_the_start_is_not_cut(text_file, monkeypatch, start):
    monkeypatch.setattr(delimited, "START_BYTES", start)
    assert set(read(text_file("id,roof\n" + "1,ខ្មែរ\n" * 9))["roof"]) == {"ខ្មែរ"}


@pytest.mark.parametrize("block", [1, 10**6])
def test_rs_bare_na_is_a_blank_and_its_quoted_na_an_answer(text_file, monkeypatch, block):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", block)
    path = text_file('"","a","b"\n"1",NA,NA\n"2","NA",3\n"3","x,NA,y\nNA\nz",NA\n')
    assert read(path).rows() == [(None, None), ("NA", "3"), ("x,NA,y\nNA\nz", None)]


def test_late_text_in_a_column_of_numbers_is_kept(text_file, workbook):
    rows = [["id", "size"], *([i, 4] for i in range(1200)), [1200, "five"]]
    path = text_file("".join(f"{a},{b}\n" for a, b in rows))
    for data, place in [(path, "line 1202"), (workbook(data=rows), "row 1202")]:
        source = open_source(data)
        assert source.read(["size"], ["size"])["size"].to_list() == ["4"] * 1200 + ["five"]
        assert str(source.row_name(1200)) == place


def test_only_the_named_columns_are_read(tmp_path):
    frame = pl.DataFrame({f"c{i}": [i, -i] for i in range(2700)})
    frame.write_csv(tmp_path / "a.csv")
    frame.write_parquet(tmp_path / "a.parquet")
    pyreadstat.write_dta(frame, tmp_path / "a.dta")
    for name in ("a.csv", "a.parquet", "a.dta"):
        [batch] = open_source(tmp_path / name).raw_batches(["c2699", "c5"])
        assert batch.cast(pl.Int64).rows() == [(2699, 5), (-2699, -5)]


@pytest.mark.parametrize("bad, fields", [("9,a,b,c", 4), ("9,a,b,", 4), ("9,a", 2)])
def test_a_ragged_line_is_named(text_file, bad, fields):
    path = text_file("id,x,y\n" + "1,a,b\n" * 1000 + f"{bad}\n2,a,b\n")
    with pytest.raises(InputError, match=f"line 1002 has {fields} fields"):
        open_source(path).read(["id"])


def test_an_id_with_a_hash_is_a_household(text_file):
    assert read(text_file("id,x\n#1,a\n#2,b\n"))["id"].to_list() == ["#1", "#2"]


def test_a_long_and_a_short_line_do_not_cancel(text_file):
    with pytest.raises(InputError, match="line 3 has 4 fields"):
        open_source(text_file("id,x,y\n1,a,b\n2,a,b,c\n3,a\n")).read(["id"])


@pytest.mark.parametrize("word", ["Total", "TOTAL GÉNÉRAL", "Grand total:"])
def test_a_row_of_totals_is_no_household(text_file, workbook, word):
    rows = [["id", "weight"], ["Totalán", 3], ["b", 4], [word, 7]]
    for data in (text_file("".join(f"{a},{b}\n" for a, b in rows)), workbook(data=rows)):
        with pytest.raises(InputError, match="4 is a row of totals"):
            open_source(data).read(["weight"])


def test_inch_marks_do_not_join_rows(text_file):
    frame = read(text_file('id,tv,n\n1,21" set,3\n2,14" set,4\n'))
    assert frame["tv"].to_list() == ['21" set', '14" set']


@pytest.mark.parametrize("seed", range(20))
def test_any_table_is_read_back_whatever_the_block_size(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", chance.choice([1, 30, 200, 10**6]))
    cells = ["", "a", "é", "a,b", "a;b", 'say "x"', "two\nlines", "007", " x "]
    rows, lines, line = [], [], 2
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        quoting = chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
        writer = csv.writer(file, delimiter=chance.choice(",;\t"), quoting=quoting)
        writer.writerow(["x", "id", "y"])
        for i in range(60):
            row = [chance.choice(cells), f"h{i}", chance.choice(cells)]
            if chance.random() < 0.1:
                row = ["", "", ""]
            else:
                rows.append((row[2] or None, row[1]))
                lines.append(f"line {line}")
            writer.writerow(row)
            line += 1 + "".join(row).count("\n")
    source = open_source(tmp_path / "a.csv", ["id"])
    assert source.read(["y", "id"]).rows() == rows
    assert [str(source.row_name(i)) for i in range(len(rows))] == lines


@pytest.mark.parametrize(
    "written, plain",
    [
        (["1.234", "2,5"], ["1234", "2.5"]),
        (["1.234", "2.5"], ["1.234", "2.5"]),
        (["1,234", "1,234,567"], ["1234", "1234567"]),
        (["1,234", "0,125"], ["1.234", "0.125"]),
        (["12,34,567", "1'234.50", "−3", " 4 "], ["1234567", "1234.50", "-3", "4"]),
        (["١٢", "৩", "４．５"], ["12", "3", "4.5"]),
        (["1,5E+03", "2 or 3", "1,2,3", "1 2"], ["1.5E+03", "2 or 3", "1,2,3", "1 2"]),
    ],
)
def test_local_numbers(text_file, monkeypatch, written, plain):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1)
    path = text_file("id;x\n" + "".join(f"1;{value}\n" for value in written))
    assert read(path, ["x"])["x"].to_list() == plain
    assert read(path)["x"].to_list() == written


def test_a_number_that_reads_two_ways_is_refused(text_file):
    path = text_file("id;x\n1;12\n2;1.234\n")
    with pytest.raises(InputError, match=r"line 3: '1\.234' in column 'x' may be 1\.234 or 1234"):
        read(path, ["x"])
    assert read(path, ["x"], decimal=",")["x"].to_list() == ["12", "1234"]
    assert read(path, ["x"], decimal=".")["x"].to_list() == ["12", "1.234"]
    assert read(text_file("y;x\n0,5;1.234\n"), ["x", "y"]).row(0) == ("0.5", "1234")
    assert read(text_file("id,x\n1,1.234\n"), ["x"])["x"][0] == "1.234"
    with pytest.raises(InputError, match="may be"):
        read(text_file('id,x\n1,"1,234"\n'), ["x"])


@pytest.mark.parametrize("corner", [(0, 0), (3, 2)])
def test_a_workbook_with_notes_a_title_and_gaps(workbook, corner):
    rows = [["Registry"], [], ["id", "w", "n"], [1, 1 / 3e5, 2], [], [2, 0.5, "NA"]]
    source = open_source(workbook(corner, notes=[["Read me"]], data=rows), ["id", "w"])
    assert source.read(["id", "w", "n"]).rows() == [
        (1, pytest.approx(1 / 3e5), "2"),
        (2, 0.5, "NA"),
    ]
    assert str(source.row_name(1)) == f"row {6 + corner[0]}"


def test_two_sheets_with_the_columns_need_a_choice(workbook):
    path = workbook(north=[["id"], [1]], south=[["id"], [2]])
    with pytest.raises(InputError, match="'north', 'south'"):
        open_source(path, ["id"])
    assert read(path, sheet="south").rows() == [(2,)]


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "category": pd.Categorical(["a", None]),
            "coded": pd.Categorical([3, None]),
            "nullable": pd.array([2**60 + 1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "text": pd.array(["007", None], "str"),
            "float": np.float32([0.5, np.nan]),
            "mixed": [1, "five"],
            "objects": np.array([1, np.nan], object),
        },
        index=pd.Index(["h1", "h2"], name="id"),
    )
    assert read(frame).rows() == [
        ("h1", "a", 3, 2**60 + 1, True, "007", 0.5, "1", 1),
        ("h2", None, None, None, None, None, None, "five", None),
    ]


def test_a_pandas_frame_may_repeat_a_name_only_if_it_is_a_forms_export():
    frame = pd.DataFrame([[1, 2, "f"]], columns=["Roof", "Roof", "card_fingerprint"])
    copies = ["Roof (copy 2)", "Roof (copy 1)"]
    assert open_source(frame).read(copies).rows() == [(2, 1)]
    with pytest.raises(InputError, match="2 columns named 'Roof'"):
        open_source(frame.iloc[:, :2]).read(["Roof"])


def test_pandas_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd
from povcard.io.sources import open_source
frame = pd.DataFrame({"a": ["x", None], "b": pd.Categorical(["u", "v"]), "c": pd.array([1, None])})
assert open_source(frame).read("abc").rows() == [("x", "u", 1), (None, "v", None)]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def binary_files(folder, rows=3000):
    frame = pl.DataFrame({"id": range(rows), "x": np.arange(rows) / 4})
    frame.write_parquet(folder / "a.parquet")
    frame.write_excel(folder / "a.xlsx")
    pyreadstat.write_dta(frame, folder / "a.dta")
    pyreadstat.write_sav(frame, folder / "a.sav", row_compress=True)
    pyreadstat.write_sav(frame, folder / "a.zsav", compress=True)
    return frame


BINARY = ["a.parquet", "a.xlsx", "a.dta", "a.sav", "a.zsav"]


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("rows", [0, 1000, 1001])
def test_batches_give_every_row_once_in_order(tmp_path, monkeypatch, name, rows):
    monkeypatch.setattr(base, "BATCH_CELLS", 800)
    frame = binary_files(tmp_path, rows)
    assert read(tmp_path / name).rows() == frame.rows()


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.95])
def test_a_file_cut_short_is_refused(tmp_path, name, kept):
    binary_files(tmp_path)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(InputError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize("name", BINARY)
def test_a_file_with_the_wrong_ending_is_refused(tmp_path, text_file, name):
    binary_files(tmp_path)
    with pytest.raises(InputError, match="is not text"):
        read((tmp_path / name).rename(tmp_path / "b.csv"))
    with pytest.raises(InputError, match="cannot be read as"):
        read(text_file("id,x\n1,2\n" * 100, name=name))


@pytest.mark.parametrize(
    "text, message",
    [
        ("\n\n", "nothing in its first"),
        ("id,x,x\n1,2,3\n", "2 columns named 'x'"),
        ("id,x\n1,2\nid,x\n3,4\n", "line 3 repeats the header"),
        (",id,x\n1,1,2\n,id,x\n", "line 3 repeats the header"),
        ('id,x\n1,2\n3,"cut', "line 3: a quotation mark"),
        (",".join(f"c{i}" for i in range(40_000)), "40,000 columns"),
    ],
    ids=range(6),
)
def test_bad_text_files(text_file, text, message):
    with pytest.raises(InputError, match=message):
        read(text_file(text))


def test_what_is_no_table(tmp_path, text_file):
    for data, message in [
        (tmp_path, "is a folder"),
        (tmp_path / "absent.csv", "does not exist"),
        (text_file("x", name="a.doc"), "not of a known format"),
        ([1, 2], "got list"),
    ]:
        with pytest.raises(InputError, match=message):
            open_source(data)
