import json

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import povcard
from povcard import Card, InputError
from povcard.io.readers.parquet import ParquetSource
from povcard.io.writers import tables

FORMATS = ["a.csv", "a.parquet", "a.dta", "a.sav", "a.xlsx"]
THREE = pl.DataFrame({"id": [1, 2, 3], "roof": [1, 2, 3], "tv": [1, 0, 1], "land": [0.0, 0.7, 2]})


def scores(card, data, **options):
    return povcard.score(card, data, **options).frame["score"].to_list()


def test_the_command_writes_ids_and_results_and_counts_the_rest(card, cli, tmp_path):
    card.save(tmp_path / "card.json")
    (tmp_path / "a.csv").write_text(
        "id,name,roof,tv,land\n007,Ana,1,1,0\n7,Bo,3,0,1\n\n8,Cy,solar,0,1\n9,Di,2,,1\n10,Ed,2,0,-99\n"
    )
    printed = cli("score", "card.json", "a.csv", "-o", "out.csv", cwd=tmp_path).stdout
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "id,score,likelihood,eligible,asked,problem",
        "007,5,0.9,true,3,",
        "7,23,0.1,false,3,",
        "8,,,,,roof: answer not on the card",
        "9,,,,,tv: blank",
        "10,,,,,land: missing code",
    ]
    assert "Scored 2 of 5 households" in printed and "Eligible: 1 " in printed
    assert "roof: answer not on the card, such as 'solar' (line 5)" in printed
    options = ["-o", "out.csv", "--keep", "name", "--json"]
    figures = json.loads(cli("score", "card.json", "a.csv", *options, cwd=tmp_path).stdout)
    assert (figures["scored"], figures["eligible"], figures["unscored"]) == (2, 1, 3)
    assert pl.read_csv(tmp_path / "out.csv")["name"][0] == "Ana"
    for bad, words in (("a.csv", "would replace the input"), ("out.doc", ".parquet")):
        assert words in cli("score", "card.json", "a.csv", "-o", bad, cwd=tmp_path, status=2).stderr
    assert (
        "Score 5, at or under" in cli("explain", "card.json", "a.csv", "007", cwd=tmp_path).stdout
    )
    absent = cli("explain", "card.json", "a.csv", "99", cwd=tmp_path, status=2)
    assert "has no household with id = '99'" in absent.stderr


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("chunk", [97, 10**5])
def test_format_and_chunk_size_change_nothing(card, registry, save, small_chunks, name, chunk):
    frame, expected = registry(600)
    small_chunks(chunk)
    path = save(frame, name)
    result = povcard.score(card, path, path.with_name("out.csv"), keep="size")
    written = pl.read_csv(result.output)
    assert written["score"].to_list() == expected
    assert written.select("id", "size").equals(frame.select("id", "size"))
    assert written["id"].dtype == pl.Int64
    assert result.unscored == result.reasons[0].households == expected.count(None)
    assert result.eligible == sum(each is not None and each <= 10 for each in expected)
    assert result.reasons[0].values == ["9"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_each_output_format_holds_the_same(card, registry, small_chunks, tmp_path, name):
    frame, expected = registry(300)
    small_chunks(70)
    povcard.score(card, frame, tmp_path / name)
    read = {"csv": pl.read_csv, "parquet": pl.read_parquet, "xlsx": pl.read_excel}[name[4:]]
    assert read(tmp_path / name).rows() == card.score(frame).rows()
    assert read(tmp_path / name)["score"].to_list() == expected


@pytest.mark.parametrize(
    "dtype", [pl.Int8, pl.UInt8, pl.Int64, pl.Float32, pl.Float64, pl.String, pl.Categorical]
)
def test_long_columns_score_as_short_ones(card, registry, dtype):
    """Long columns take a faster path, which must agree on blanks and on rare values."""
    frame, expected = registry(20_000)
    rare = {11: None, 13: 100, 17: 0, 19_999: 4}
    roof = frame["roof"].scatter(list(rare), list(rare.values()))
    roof = roof.cast(pl.String).cast(dtype) if dtype == pl.Categorical else roof.cast(dtype)
    frame = frame.with_columns(roof, pl.col("tv").cast(pl.Boolean))
    whole = card.score(frame)
    assert whole["score"].to_list() == [None if i in rare else s for i, s in enumerate(expected)]
    assert whole.equals(pl.concat(map(card.score, frame.iter_slices(4000))))


@pytest.mark.parametrize("odd", [None, -99, -3, 0.5, 40_000, np.nan, np.inf, -np.inf])
def test_one_odd_number_in_a_long_column(card, registry, odd):
    frame = registry(5000)[0].with_columns(land=pl.col("size").cast(pl.Float64), roof=1)
    frame[7, "land"] = odd
    assert card.score(frame).head(50).equals(card.score(frame.head(50)))
    assert card.score(frame)["score"][8:].to_list() == (5 * frame["tv"][8:] + 3).to_list()


def test_many_distinct_texts(card):
    land = np.arange(30_000) / 10_000
    frame = pl.DataFrame({"land": land}).select(pl.col("land").cast(pl.String), roof=1, tv=0)
    assert card.score(frame)["score"].to_list() == (3 * (land >= 0.7)).tolist()


def test_a_missing_code_is_not_a_blank(save):
    answers = [{"from": 0, "points": 4}, {"blank": True, "points": 1}]
    card = Card(questions=[{"column": "x", "answers": answers}])
    stata = save(pd.DataFrame({"x": [1, "a", np.nan]}), "a.dta", missing_user_values={"x": ["a"]})
    spss = save(pd.DataFrame({"x": [1, 98, np.nan]}), "a.sav", missing_ranges={"x": [98]})
    assert scores(card, stata) == scores(card, spss) == [4, None, 1]
    assert povcard.score(card, spss).reasons[0].values == ["(marked as missing)"]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "answers",
    [
        {},
        {"roof": ["Straw", " IRON ", "tôle"], "tv": ["YES ", "no", "yes"]},
        {"roof": ["1", "2.0", "03"], "tv": ["true", "False", "1.0"]},
        {"roof": [1.0, 2.0, 3.0], "tv": [True, False, True]},
    ],
)
def test_codes_labels_and_spellings_score_alike(card, save, name, answers):
    frame = THREE.with_columns(pl.DataFrame(answers))
    unlabelled = {"variable_value_labels": {}} if answers and name[2:] in ("dta", "sav") else {}
    assert scores(card, save(frame, name, **unlabelled)) == [5, 13, 28]


@pytest.mark.parametrize("name", ["a.dta", "a.sav"])
def test_codes_that_changed_their_meaning_are_refused(card, save, name):
    swapped = save(THREE, name, variable_value_labels={"roof": {1: "Tôle", 3: "Straw"}})
    for accept in (False, True):
        with pytest.raises(InputError, match=rf"{name}.*code 1 .*'Tôle'.*'Straw'.*code 3"):
            scores(card, swapped, accept_labels=accept)
    translated = save(THREE, name, variable_value_labels={"roof": {1: "Paille", 2: "Fer"}})
    with pytest.raises(InputError, match="accept_labels=True"):
        scores(card, translated)
    assert scores(card, translated, accept_labels=True) == [5, 13, 28]


@pytest.mark.parametrize("header", ["hh/roof", "hh-roof", "ROOF", "Main roof"])
def test_headers_match_in_their_usual_forms(card, save, header):
    result = povcard.score(card, save(THREE.rename({"roof": header}), "a.csv"))
    assert result.frame["score"].to_list() == [5, 13, 28]
    assert list(result.notes) == ([] if header == "ROOF" else [f"Read 'roof' from {header!r}."])


def test_two_headers_for_one_question_are_named(card, save):
    frame = THREE.rename({"roof": "hh/roof"}).with_columns(pl.lit(1).alias("barn/roof"))
    with pytest.raises(InputError, match=r"a\.csv.*'hh/roof', 'barn/roof'"):
        scores(card, save(frame, "a.csv"))


def test_a_registry_as_excel_saves_it(card, tmp_path):
    text = (
        "Registre;;;\r\n;;;\r\nid;roof;tv;land\r\n1;Straw;1;0\r\n2;2;0;0,7\r\n;;;\r\n3;Tôle;1;2\r\n"
    )
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    assert scores(card, tmp_path / "a.csv") == [5, 13, 28]


def test_only_the_cards_columns_are_read(card, save, monkeypatch):
    wide = THREE.hstack([pl.Series(f"c{i}", [0, 0, 0]) for i in range(2696)])
    asked, read = [], ParquetSource.raw_batches
    monkeypatch.setattr(ParquetSource, "raw_batches", lambda s, c: asked.append(c) or read(s, c))
    assert scores(card, save(wide, "a.parquet")) == [5, 13, 28]
    assert asked == [["id", "roof", "tv", "land"]]


def test_text_stays_text_in_spreadsheets(card, tmp_path):
    names = ["=1+1", "-5", "<r>x</r>"]
    frame = THREE.with_columns(pl.Series("@name", names), id=pl.col("id") + 10**17)
    result = povcard.score(card, frame, tmp_path / "a.csv", keep="@name")
    assert pl.read_csv(result.output)["'@name"].to_list() == ["'=1+1", "-5", "<r>x</r>"]
    assert "2 cells got a leading apostrophe" in result.notes[-1]
    povcard.score(card, frame, tmp_path / "a.xlsx", keep="@name")
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows)[1:]
    assert [(row[-1].value, row[-1].data_type) for row in rows] == [(each, "s") for each in names]
    assert rows[0][0].value == "100000000000000001"


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_more_rows_than_a_sheet_holds(card, save, monkeypatch, tmp_path, name):
    monkeypatch.setattr(tables, "EXCEL_ROWS", 2)
    with pytest.raises(InputError, match="holds only 2"):
        povcard.score(card, save(THREE, name), tmp_path / "out.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_what_cannot_be_scored(card, save):
    for frame, options, message in [
        (THREE.drop("tv"), {}, r"a\.csv: there is no column 'tv'"),
        (THREE.head(0), {}, "no households"),
        (THREE, {"id": "hhid"}, "no column 'hhid'"),
        (THREE.with_columns(score=1), {"keep": "score"}, "a result has that name"),
    ]:
        with pytest.raises(InputError, match=message):
            scores(card, save(frame, "a.csv"), **options)


def test_an_explanation_adds_up(card, save):
    explained = povcard.explain(card, save(THREE, "a.sav"), "2")
    assert [(line.value, line.answer, line.points, line.total) for line in explained.lines] == [
        ("2 (Iron)", "Iron", 10, 10),
        ("0 (No)", "No", 0, 10),
        ("0.7", "0.7 or more", 3, 13),
    ]
    assert "Score 13, over the cut-off of 10: not eligible." in explained.summary()
    assert explained.to_dict()["likelihoods"] == {"national": 0.5}


def test_an_explanation_shows_every_fault(card):
    explained = povcard.explain(card, THREE.with_columns(roof=7, land=None), 1)
    assert [line.points for line in explained.lines] == [None, 5, None]
    assert "Unscored (roof: answer not on the card)" in explained.summary()


def test_an_explanation_needs_one_household(card):
    with pytest.raises(InputError, match=r"more than once \(row 1, row 2, row 3\)"):
        povcard.explain(card, THREE.with_columns(id=1), 1)
    assert povcard.explain(card, THREE, [1, 3], id=["tv", "id"]).score == 28


def test_an_explanation_of_groups_stops_and_derived_answers():
    stop = {"eligible_up_to": 4}
    rooms = {"column": "space", "expression": "rooms / size", "stop": stop}
    rooms["per_unit"] = {"points": 4, "high": 5}
    tv = {"column": "tv", "answers": [{"values": [1], "points": 9}, {"values": [0], "points": 0}]}
    town = {"label": "Town", "values": [1], "questions": [rooms, tv]}
    card = Card(by={"column": "urban"}, groups=[town | {"cutoff": 12, "stops_made_for": 12}])
    frame = pl.DataFrame({"id": [1, 2], "urban": [1, 5], "rooms": 3, "size": 2, "tv": None})
    explained = povcard.explain(card, frame, 1, id="id")
    assert (explained.group, explained.eligible, explained.score) == ("Town", True, None)
    assert [(line.value, line.points) for line in explained.lines] == [
        ("1.5, from rooms / size", 4)
    ]
    assert "stops here: eligible" in explained.summary()
    assert "Unscored (urban" in povcard.explain(card, frame, 2, id="id").summary()


def test_a_study_stands_for_a_registry_in_several_files(tmp_path):
    children = {"column": "children", "members": "age < 15", "per_unit": {"points": -2, "high": 9}}
    card = Card(questions=[children, {"column": "rooms", "per_unit": {"points": 5, "high": 9}}])
    (tmp_path / "a.csv").write_text("hh,urban\n1,1\n2,0\n3,0\n4,0\n")
    (tmp_path / "b.csv").write_text("hh,rooms\n3,1\n2,2\n1,1\n9,1\n")
    (tmp_path / "m.csv").write_text("hh,age\n1,3\n2,40\n3,5\n3,14\n3,15\n4,30\n")
    study = tmp_path / "registry.toml"
    study.write_text(
        '[survey]\nfile = ["a.csv", "b.csv"]\nmembers = "m.csv"\nid = "hh"\nwhere = "urban = 0"\n'
    )
    result = povcard.score(card, study)
    assert result.frame.select("hh", "score").rows() == [("2", 10), ("3", 1), ("4", None)]
    assert result.reasons[0].rows == [f"line 5 of {tmp_path / 'a.csv'}"]
    assert "b.csv lacks 1 household" in result.notes[0] and "out 1 household" in result.notes[1]
    assert povcard.select(card, study, households=1).frame["hh"].to_list() == ["3"]
    assert povcard.explain(card, povcard.Study.load(study), 3).score == 1
    with pytest.raises(InputError, match="would replace the input"):
        povcard.score(card, study, tmp_path / "m.csv")
    with pytest.raises(InputError, match="'children' sums up members"):
        povcard.score(card, tmp_path / "b.csv")


def test_a_pandas_index_names_the_columns_to_keep():
    card = povcard.Card.model_validate(
        {"questions": [{"column": "x", "per_unit": {"points": 1, "high": 2}}]}
    )
    frame = pd.DataFrame({"x": [1], "village": ["Ayo"], "head": ["Ana"]})
    result = povcard.score(card, frame, keep=frame.columns[1:])
    assert result.frame.select("village", "head").rows() == [("Ayo", "Ana")]
