"""The study file that init writes."""

import pickle
import tomllib
from datetime import date

import pandas as pd
import polars as pl
import pytest
from raw_surveys import save

import povcard
from povcard import Cancelled, InputError


@pytest.fixture
def survey(plain, tmp_path):
    return save(tmp_path / "survey.dta", plain)


def test_each_reason_stands_just_above_its_key_or_beside_it(survey, tmp_path):
    text = povcard.init(survey, tmp_path / "study.toml", year=2020).text
    assert "\n\n# As you asked.\nyear = 2020\n\n" in text
    assert (
        '\n# From survey.dta\nhhsize = { kind = "number" }  # the household\'s size\nrooms' in text
    )
    assert '\n# hhid = { kind = "number" }  # the id\n# psu' in text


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


@pytest.mark.parametrize(
    "odd", ['"', "'", "\\", "\n[x]\n", "\r", "\t", "\x1b", "\x7f", "\x85", "\u2028"]
)
def test_odd_characters_survive_in_keys_values_and_comments(p, plain, odd):
    included, left_out, answers = f"a{odd}b # c", f"d{odd}e", [f"mud{odd}wall", "brick"]
    frame = pl.DataFrame(plain | {left_out: 0 * p.urban}).to_pandas()
    frame[included] = pd.Categorical.from_codes(p.urban - 1, answers, ordered=True)
    text = povcard.init(frame).text
    assert text.replace("\n", "").isprintable()
    head, title, rest = text.partition("remove its first #.")
    indicators = tomllib.loads(text)["indicators"]
    assert indicators[included] == {"kind": "ordered", "order": answers}
    assert left_out not in indicators
    switched_on = tomllib.loads(head + title + rest.replace("\n# ", "\n"))
    assert switched_on["indicators"][left_out] == {"kind": "number"}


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


def test_a_draft_of_an_earlier_release_is_replaced(survey, tmp_path):
    # The checksum is the start of what `printf '[survey]\n' | sha256sum` prints.
    stamp = (
        "# Drafted by povcard init, which replaces this file only until you edit it. a53801277209"
    )
    study = tmp_path / "study.toml"
    study.write_text(f"{stamp}\n[survey]\n", "utf-8")
    assert povcard.init(survey, study).text == study.read_text("utf-8")


def test_cancelling_writes_no_file(survey, tmp_path):
    with pytest.raises(Cancelled):
        povcard.init(survey, tmp_path / "study.toml", progress=lambda step: step.done < 3)
    assert list(tmp_path.iterdir()) == [survey]


def test_the_result_gives_its_figures_and_tables(p, survey):
    result = pickle.loads(pickle.dumps(povcard.init(survey)))
    people = p.weight * p.size
    assert result.population == pytest.approx(people.sum())
    assert result.poverty_rate == pytest.approx(people @ (p.real < 150_000) / people.sum())
    values = dict(result.proposals.select("key", "value").rows())
    assert (values["id"], values["strata"], values["national"]) == ('"hhid"', None, '"pline"')
    assert result.proposals.drop_nulls("check")["check"].to_list() == result.checks
    assert result.indicators.filter("included")["name"].to_list() == ["hhsize", "rooms"]
    assert result.indicators.row(0, named=True)["reason"] == "the id"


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
