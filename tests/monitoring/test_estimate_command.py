"""The command, its files and its refusals."""

import json

import polars as pl
import pytest
from light_surveys import light_survey, stored_card, typed_card

import povcard
from povcard import InputError

CHECK = {"year": 2022, "welfare": "welfare", "line": 100}


@pytest.fixture
def folder(tmp_path):
    stored_card(place=0.04).save(tmp_path / "card.json")
    names = pl.col("town").replace_strict({0: "=1+1", 1: "<script>alert(1)</script>"})
    for name, later in (("a.csv", False), ("b.csv", True)):
        frame = light_survey(later).with_columns(town=names, welfare=150 - 100 * pl.col("poor"))
        frame.write_csv(tmp_path / name)
    return tmp_path


def test_json_has_the_rate_and_its_interval_as_fractions(folder, cli):
    arguments = ["card.json", "a.csv", "--year", 2023, "--json"]
    found = json.loads(cli("estimate", *arguments, cwd=folder).stdout)
    assert 0 < found["low"] < found["sampling_low"] < found["rate"] < found["high"] < 1
    assert found["rate"] == pytest.approx(0.6189873)
    check = ["--welfare", "welfare", "--line", "100", "--size", "none", "--weight", "none"]
    assert json.loads(cli("estimate", *arguments, *check, cwd=folder).stdout)[
        "rate"
    ] == pytest.approx(0.5)


def test_the_year_is_asked_for(folder, cli):
    assert "--year" in cli("estimate", "card.json", "a.csv", status=2, cwd=folder).stderr


def test_names_stay_text_on_the_page_and_in_the_table(folder, page):
    rounds = [folder / "a.csv", folder / "b.csv"]
    povcard.estimate(folder / "card.json", rounds, folder / "out", year=[2021, 2023], by="town")
    page.goto((folder / "out/report.html").as_uri())
    assert "No change would mean 61.9%" in page.inner_text("#summary")
    assert "<script>alert(1)</script>" in page.inner_text("body")
    assert (page.locator("script").count(), page.locator("svg:visible").count()) == (0, 2)
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert "'=1+1" in pl.read_csv(folder / "out/rates.csv")["group"]


def test_a_pandas_frame_and_other_column_names():
    frame = light_survey().rename({"weight": "w", "psu": "village"}).to_pandas()
    found = povcard.estimate(typed_card(), frame, weight="w", cluster="village")
    assert found.headline == povcard.estimate(typed_card(), light_survey()).headline


def test_a_typed_card_says_what_its_interval_lacks():
    notes = " ".join(povcard.estimate(typed_card(), light_survey().drop("stratum")).notes)
    for words in ("stores no errors", "no year", "no answer shares", "no credit for strata"):
        assert words in notes
    dated = povcard.estimate(typed_card(), light_survey(), card_year=2020, year=2021)
    assert dated.headline.drift_se == pytest.approx(0.027)


@pytest.mark.parametrize("blank", ["NA", ".", "#N/A"])
@pytest.mark.parametrize("keys", [{"welfare": "welfare", "line": 100}, {"poor": "poor"}])
def test_other_programs_blanks_mean_not_measured(blank, keys, tmp_path):
    poor = pl.when(pl.col("psu") < 5).then("poor")
    frame = light_survey().with_columns(poor=poor, welfare=150 - 100 * poor)
    frame.write_csv(tmp_path / "a.csv", null_value=blank)
    found = povcard.estimate(typed_card(), tmp_path / "a.csv", **keys)
    assert found.headline == povcard.estimate(typed_card(), frame, **keys).headline


def changed(**columns):
    return light_survey().with_columns(**columns)


@pytest.mark.parametrize(
    ("data", "keys", "message"),
    [
        (light_survey().drop("weight"), {}, "no column 'weight'.*weight=.none"),
        (light_survey().drop("psu"), {}, 'cluster="none"'),
        (light_survey().drop("floor"), {}, "no column 'floor'"),
        (light_survey().clear(), {}, "no households"),
        (changed(weight=pl.col("id")), {}, 'zero or less in 1 row.*where="weight > 0"'),
        (changed(id=pl.col("psu")), {}, "repeated"),
        (changed(floor=pl.lit("Moss")), {}, "none of its 12 households"),
        (light_survey(), {"year": 22}, "in full"),
        (light_survey(), {"card_year": 2019}, "is of 2020"),
        (light_survey(), {"by": "twon"}, "Did you mean 'town'"),
        (light_survey(), {"panel": True}, "two rounds"),
        (light_survey(), {"check_weight": "weight"}, "needs a check sample"),
        (light_survey(), {"refresh": "out/results.json"}, "one of the output folder's files"),
        (light_survey(), {"welfare": "poor"}, "needs both"),
        (light_survey(), {"line": 100}, "needs both"),
        (light_survey(), {"welfare": "poor", "line": {"food": 1}}, "no line 'food'"),
        (light_survey(), {"year": None, "year_column": "psu"}, "must hold the year"),
        ([light_survey()] * 2, {}, "2 files and 1 year"),
        (
            [light_survey(), changed(id=pl.col("id") + 50)],
            {"year": [2021, 2022], "panel": True},
            "None of the ids",
        ),
        (changed(welfare=None), CHECK, "blank in every row"),
        (changed(welfare=pl.lit("n/a?")), CHECK, "not a number in 12 rows"),
        (changed(welfare=pl.col("poor") * 90), CHECK, "Leave it blank"),
        (changed(welfare=pl.when(psu=1).then(90)), CHECK, "one cluster"),
        (changed(welfare=90), CHECK | {"line": "town"}, r"\(the line\) is blank, zero or less"),
        (changed(welfare=90), CHECK | {"refresh": "new.json"}, "needs 30"),
        (light_survey(), {"refresh": "new.json"}, "needs measured poverty"),
    ],
)
def test_refusals(data, keys, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        povcard.estimate(stored_card(), data, "out", **{"year": 2022} | keys)
    assert not list(tmp_path.iterdir())


def test_cancelling_writes_nothing(tmp_path):
    with pytest.raises(povcard.Cancelled):
        povcard.estimate(typed_card(), light_survey(), tmp_path / "out", progress=lambda _: False)
    assert not list(tmp_path.iterdir())


def test_a_note_on_one_round_starts_with_its_year():
    later = changed(floor=pl.when(pl.col("id") > 0).then("floor"))
    result = povcard.estimate(stored_card(), [light_survey(), later], year=[2021, 2022], panel=True)
    assert sum(note.startswith("2022: 1 of 12 households have no") for note in result.notes) == 1
    assert sum(note.code == "monitoring.no_answer_shares" for note in result.messages) == 1
    assert "(11 of 12 from 2021 to 2022)" in result.notes[-1]


def test_a_card_without_a_lookup_is_refused_with_the_remedy():
    with pytest.raises(InputError, match=r"no look-up.*povcard\.cutoff"):
        povcard.estimate(typed_card(lookup=[]), light_survey())


def test_a_refreshed_card_never_replaces_the_old(folder):
    with pytest.raises(InputError, match="would replace the input"):
        povcard.estimate(folder / "card.json", folder / "a.csv", refresh=folder / "card.json")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"margin": 3, "year": 2022}, "give 0.03"),
        ({"margin": 0.03}, "Give `year=`"),
        ({"margin": 0.03, "year": 2022, "cluster_size": 0}, "1 or more"),
        ({"margin": 0.03, "year": 2022, "line": "food"}, "no line"),
    ],
)
def test_refusals_to_plan(keys, message):
    noise = {name: {"sd": 0.2, "within": 0.5} for name in ("poor", "likelihood", "residual")}
    with pytest.raises(InputError, match=message):
        povcard.sample_size(stored_card(noise=noise), **keys)
    with pytest.raises(InputError, match=r"povcard\.cutoff"):
        povcard.sample_size(typed_card(), 0.03)


def test_a_study_stands_for_a_survey_in_several_files(tmp_path):
    children = {"column": "children", "members": "age < 15", "per_unit": {"points": -1, "high": 2}}
    lookup = [{"scores": [-2, -1, 0], "likelihoods": [0.8, 0.4, 0.1]}]
    card = povcard.Card(questions=[children], lookup=lookup, unit="people", survey={"year": 2020})
    homes = pl.DataFrame({"id": [1, 2, 3, 4], "w": [1, 1, 2, 9]})
    people = pl.DataFrame({"id": [1, 1, 1, 2, 2, 3], "age": [30, 2, 4, 50, 9, 70]})
    settings = {"file": homes, "members": people, "id": "id", "weight": "w", "size": "n"}
    study = povcard.Study(
        survey=settings | {"year": 2020, "where": "n > 0"},
        indicators={"n": {"kind": "number", "members": "COUNT(*)"}},
    )
    assert povcard.estimate(card, study).rate == pytest.approx((3 * 0.8 + 2 * 0.4 + 2 * 0.1) / 7)
    assert povcard.score(card, study).frame["score"].to_list() == [-2, -1, 0]
