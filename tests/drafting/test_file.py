"""The study file that init writes."""

import tomllib
from datetime import date

import polars as pl
import pytest
from raw_surveys import save

import povcard
from povcard import InputError


@pytest.fixture
def survey(plain, tmp_path):
    return save(tmp_path / "survey.dta", plain)


def test_names_and_labels_stay_text(p, plain, tmp_path):
    label = 'a "b" \\ \'c\' <script> ${x} \x7f\nline = "FILL IN" # ] }'
    files = [
        save(tmp_path / "it's a.dta", plain | {"q1": (p.region, label), "q2": (p.real, label)}),
        save(tmp_path / "b.csv", {"hhid": plain["hhid"], 'a.b "c"\n[d]': p.urban - 1}),
    ]
    result = povcard.init(files, tmp_path / "study.toml")
    indicators = povcard.Study.load(result.file).indicators
    assert indicators["q1"].label == " ".join(label.split())
    assert list(indicators) == ["hhsize", "rooms", "q1", 'a.b "c"\n[d]']


def test_columns_that_sql_must_quote(p, plain, tmp_path):
    del plain["pcexp"], plain["hhsize"]
    columns = plain | {"Total expenditure (KSh)": p.nominal, "Household size": p.size}
    result = povcard.init(save(tmp_path / "a.csv", columns))
    assert result.study.survey.welfare == '"Total expenditure (KSh)" / "Household size"'
    assert povcard.build(result.study, validation="none").card.questions


def test_every_line_that_is_left_out_can_be_switched_on(malawi):
    lines = povcard.init(malawi).text.partition("# Left out")[2].split("\n")
    entries = [line.removeprefix("# ") for line in lines if " = {" in line]
    assert len(tomllib.loads("\n".join(entries))) == len(entries) == 24


def test_a_draft_is_replaced_only_until_it_is_edited(survey, tmp_path, cli):
    study = tmp_path / "study.toml"
    povcard.init(survey, study)
    povcard.init(survey, study, year=2020)
    edited = study.read_text("utf-8").replace("year = 2020", "year = 2021")
    study.write_text(edited, "utf-8")
    assert "--force" in cli("init", survey, "-o", study, status=2).stderr
    assert study.read_text("utf-8") == edited
    povcard.init(survey, study, force=True)
    assert povcard.Study.load(study).survey.year is None


def test_an_input_is_never_replaced(survey):
    before = survey.read_bytes()
    with pytest.raises(InputError, match="would replace the input"):
        povcard.init(survey, survey, force=True)
    assert survey.read_bytes() == before


def test_paths_are_relative_to_the_study_and_patterns_expand(survey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = povcard.init(["*.dta", "survey.dta"], "studies/one.toml")
    assert povcard.Study.load(result.file).survey.file == ("../survey.dta",)


def test_odd_columns_are_left_out(plain):
    frame = pl.DataFrame(plain).with_columns(
        visit=date(2017, 3, 1),
        empty=None,
        nested=pl.concat_list("rooms"),
        same=1,
        flag=pl.col("rooms") > 2,
    )
    result = povcard.init(frame)
    assert list(result.study.indicators) == ["hhsize", "rooms", "flag"]
    assert result.study.survey.year == 2017


@pytest.mark.parametrize(
    ("text", "message"), [("hhid,pcexp\n", "no households"), ("", "empty"), ("a,a\n1,2\n", "names")]
)
def test_files_with_nothing_to_use(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        povcard.init(tmp_path / "a.csv")


def test_a_tiny_file_gives_a_draft(tmp_path):
    (tmp_path / "a.csv").write_text("hhid,weight,hhsize,poor,note\n1,2,3,1,\n")
    assert len(povcard.init(tmp_path / "a.csv").to_fill) == 3
