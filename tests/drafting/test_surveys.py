"""Whole surveys, as offices publish them: the draft is right, and builds."""

import json
import tomllib

import numpy as np
import polars as pl
import pytest
import raw_surveys
from raw_surveys import save

import povcard
from povcard.survey.loading import load_survey


def drafted(files, folder, ready=True, **options):
    """Return the result, and the study as its file reads. A draft that is ready must build."""
    result = povcard.init(files, folder / "study.toml", **options)
    assert result.ready == ready
    if ready:
        assert povcard.build(result.file, validation="none").card.questions
    return result, tomllib.loads(result.file.read_text("utf-8"))


def test_two_commands_give_a_card(malawi, people, tmp_path, cli):
    done = cli("init", *malawi, "-o", tmp_path / "a" / "study.toml", "--json")
    figures, weight = json.loads(done.stdout), people.weight * people.size
    assert figures["ready"]
    assert figures["population"] == pytest.approx(weight.sum())
    assert figures["poverty_rate"] == pytest.approx(weight @ (people.real < 165_879) / weight.sum())
    cli("build", tmp_path / "a" / "study.toml", "-o", tmp_path / "card")
    assert povcard.Card.load(tmp_path / "card" / "card.json").survey.id == ("case_id",)


def test_english_stata_modules(malawi, people, tmp_path):
    result, study = drafted(malawi, tmp_path)
    survey, indicators = study["survey"], study["indicators"]
    assert survey.pop("file")[0].endswith("aggregate.dta")
    assert [name[-12:] for name in survey.pop("members")] == ["hh_mod_b.dta", "hh_mod_l.dta"]
    assert survey == {
        "id": "case_id",
        "year": 2019,
        "welfare": "rexpaggpc",
        "size": "hhsize",
        "weight": "hh_wgt",
        "strata": "strata",
        "cluster": "ea_id",
    }
    assert study["lines"] == {"national": "pline", "upline": "upline"}
    assert indicators["hh_f08"] == {
        "kind": "choice",
        "label": "The roof is made of what material?",
        "missing_codes": [98],
    }
    assert indicators["hh_f10"]["missing_codes"] == [99]
    assert indicators["hh_f34"]["missing_codes"] == [-9]
    assert (indicators["hh_f19"]["yes"], indicators["hh_f19"]["direction"]) == (1, "richer")
    assert (indicators["hh_f20"]["blank"], indicators["hh_f21"]["blank"]) == ("own", 0)
    assert not {"interviewDate", "lat_mod", "hh_a13", "hh_f08_oth", "hh_b23"} & indicators.keys()
    assert result.checks[0].startswith("hh_mod_g1.dta is not used")


def test_members_and_items_are_summed_up(malawi, people, tmp_path):
    table = load_survey(povcard.init(malawi).study).table
    adult_women = (people.sex == 2) & (people.age >= 15)
    expected = {
        "n_children": np.bincount(people.home, people.age < 15),
        "n_women": np.bincount(people.home, adult_women),
        "head_age": people.age[people.member == 1],
        "head_female": people.sex[people.member == 1] == 2,
        "owns_television": people.items["Television"] == 1,
    }
    for name, values in expected.items():
        assert (table.column(name).to_numpy() == values).all(), name


def test_leaks_are_left_out_with_reasons(malawi):
    left_out = povcard.init(malawi).to_dict()["left_out"]
    reasons = {
        "rexp_cat01": "leaks",
        "rexpagg": "leaks",
        "quintile": "rank by welfare",
        "poor": "poverty",
        "price_indexL": "deflator",
        "case_id": "id",
        "ea_id": "cluster",
    }
    for name, reason in reasons.items():
        assert reason in left_out[name]


def test_leaks_are_found_whatever_their_names(p, plain):
    rank = np.argsort(np.argsort(p.real)) * 10 // p.rows
    food = p.real**0.6 * p.size * p.random.lognormal(0, 0.2, p.rows)
    hidden = {"v1": food, "v2": p.nominal, "v3": rank, "v4": 1 * (rank < 4), "v5": p.price}
    fridge = 2 - p.owns(0)
    assert np.corrcoef(food, p.real)[0, 1] < np.corrcoef(fridge, p.real)[0, 1] + 0.1
    figures = povcard.init(pl.DataFrame(plain | hidden | {"v6": fridge})).to_dict()
    assert list(figures["indicators"]) == ["hhsize", "rooms", "v6"]
    assert "given the household's size" in figures["left_out"]["v1"]
    assert all("leaks" in figures["left_out"][name] for name in ("v2", "v3", "v4"))
    assert "deflator" in figures["left_out"]["v5"]


def test_french_spss_and_stata_with_an_id_of_two_columns(p, tmp_path):
    result, study = drafted(raw_surveys.ehcvm(tmp_path, p), tmp_path)
    assert study["survey"]["id"] == ["grappe", "menage"]
    assert (study["survey"]["welfare"], study["lines"]) == ("pcexp", {"national": "zref"})
    assert list(study["indicators"]) == ["milieu", "hhsize", "heduc", "s11q02", "s11q20", "s11q44"]
    assert study["indicators"]["heduc"]["kind"] == "ordered"
    assert "lacks 1 household" in " ".join(result.to_dict()["files"].values())


def test_spanish_csv_without_a_line_names_the_line_to_fill_in(p, tmp_path, cli):
    result, study = drafted(raw_surveys.enigh(tmp_path, p), tmp_path, ready=False)
    assert study["survey"]["welfare"] == "ing_cor / tot_integ"
    assert (study["survey"]["strata"], study["survey"]["weight"]) == ("est_dis", "factor")
    assert {"tabaco", "ingtrab", "est_socio"} <= result.to_dict()["left_out"].keys()
    number = 1 + result.text.split("\n").index(result.to_fill[0].partition(": ")[2])
    refusal = cli("build", result.file, "-o", tmp_path / "card", status=2).stderr
    assert f'line {number}: national = "FILL IN"' in refusal
    result.file.write_text(result.text.replace('"FILL IN"', "15000"), "utf-8")
    poor = load_survey(povcard.Study.load(result.file)).poor
    assert poor.sum() == (p.real / 10 < 15_000).sum()


def test_portuguese_csv_with_income_on_the_members_rows(p, tmp_path):
    result, study = drafted(raw_surveys.pof(tmp_path, p), tmp_path, line=700)
    weight = p.weight * p.size
    assert (study["survey"]["welfare"], study["survey"]["size"]) == (
        "MAX(RENDA_DISP_PC)",
        "n_members",
    )
    assert result.to_dict()["poverty_rate"] == pytest.approx(
        weight @ (p.real / 200 < 700) / weight.sum()
    )
    survey = load_survey(povcard.Study.load(result.file))
    assert survey.indicators["owns_1400301"].meant.sum() == len(p.owners[2])


def test_a_flag_finds_welfare_per_adult_and_a_weight_of_people_is_divided(p, tmp_path):
    result, study = drafted(save(tmp_path / "pov.dta", raw_surveys.uganda(p)), tmp_path)
    assert (study["survey"]["welfare"], study["lines"]["national"]) == ("cpexp30 / equiv", "spline")
    assert study["survey"]["weight"] == "hmult / hsize"
    assert result.to_dict()["households"] == pytest.approx(p.weight.sum())


def test_one_file_with_a_row_for_each_person(p, plain, tmp_path):
    columns = {name: values[p.home] for name, values in plain.items()}
    columns = {"id": np.arange(len(p.home))} | columns | {"relationship": p.relation, "age": p.age}
    result, study = drafted(save(tmp_path / "people.csv", columns), tmp_path)
    assert (study["survey"]["id"], study["survey"]["where"]) == ("hhid", "relationship = 1")
    assert result.to_dict()["population"] == pytest.approx(p.weight @ p.size)
    assert "n_children" in study["indicators"]


def test_those_who_left_a_panel_are_not_members(p, plain, tmp_path):
    del plain["hhsize"]
    stays = np.where((p.member > 2) & (p.age % 4 == 0), 2, np.where(p.age < 2, np.nan, 1))
    roster = {
        "hhid": plain["hhid"][p.home],
        "s1q3": (p.relation, "Relationship to the head"),
        "s1q4": (p.age, "Age in years"),
        "s1q4a": (stays, "Is [NAME] still a member?", raw_surveys.YES_NO),
    }
    gone = plain["hhid"][p.home] == plain["hhid"][5]
    roster = {
        k: (v[0][~gone], *v[1:]) if isinstance(v, tuple) else v[~gone] for k, v in roster.items()
    }
    files = [save(tmp_path / "a.dta", plain), save(tmp_path / "b.dta", roster)]
    result, study = drafted(files, tmp_path)
    assert study["survey"]["where"] == "n_members > 0"
    size = np.bincount(p.home, (stays != 2) & ~gone)
    assert result.to_dict()["population"] == pytest.approx(p.weight @ size)


@pytest.mark.parametrize(
    ("name", "rate"), [("mexico_2010", 0.491), ("mexico_2018", 0.603), ("vietnam_1998", 0.316)]
)
def test_real_surveys_give_their_own_studies(shared, name, rate):
    result = povcard.init(shared / "surveys" / f"{name}.parquet")
    theirs, ours = povcard.Study.load(shared / "surveys" / f"{name}.toml"), result.study
    assert ours.survey.model_dump(exclude={"file"}) == theirs.survey.model_dump(exclude={"file"})
    assert ours.lines == theirs.lines
    kinds = [
        {name: each.kind.replace("ordered", "choice") for name, each in study.indicators.items()}
        for study in (ours, theirs)
    ]
    assert kinds[0] == kinds[1]
    assert result.to_dict()["poverty_rate"] == pytest.approx(rate, abs=5e-4)
