"""Each choice of a draft, on one small file."""

import numpy as np
import polars as pl
import pytest
import raw_surveys
from raw_surveys import YES_NO, blank_unless, coded, save, sprinkled

import povcard
from povcard import InputError
from povcard.survey.loading import load_survey


@pytest.fixture
def draft(tmp_path):
    def run(*files, suffix="dta", **options):
        paths = [save(tmp_path / f"file{at}.{suffix}", each) for at, each in enumerate(files)]
        result = povcard.init(paths, tmp_path / "study.toml", **options)
        if not result.to_fill:
            assert len(load_survey(povcard.Study.load(result.file))) == result.to_dict()["sample"]
        return result

    return run


def without(columns, *names):
    return {name: each for name, each in columns.items() if name not in names}


def test_the_flag_outranks_the_names(p, plain, draft):
    nominal = p.nominal / p.size
    columns = plain | {"exp_nominal_pc": nominal, "poor": 1 * (nominal < 150_000)}
    assert draft(columns).study.survey.welfare == "exp_nominal_pc"


def test_a_flag_finds_the_deflator_and_the_period(p, plain, draft):
    columns = without(plain, "pcexp", "pline") | {
        "totexp": p.nominal,
        "cpi": p.price,
        "zref": np.full(p.rows, 12_500),
        "poor": np.where(p.nominal / p.size / p.price < 150_000, 1, 2),
    }
    study = draft(columns).study
    assert study.survey.welfare == "totexp / hhsize / cpi"
    assert study.lines["national"].value == "zref * 12"


def test_a_flag_finds_columns_that_have_no_names(p, plain, draft):
    line = np.array([140_000.0, 170_000])[p.urban - 1]
    columns = without(plain, "pcexp", "pline") | {"v7": p.food, "v8": p.real, "v9": line}
    study = draft(columns | {"pobre": 1 * (p.real < line)}).study
    assert (study.survey.welfare, study.lines["national"].value) == ("v8", "v9")


def test_a_line_is_read_from_the_flag(p, plain, draft):
    result = draft(without(plain, "pline") | {"poor": 1 * (p.real < 137_428)})
    line = result.study.lines["national"].value
    assert ((p.real < line) == (p.real < 137_428)).all()
    assert "write the official figure" in result.checks[0]


def test_a_flag_that_nothing_gives_back_is_the_outcome(p, plain, draft):
    status = np.searchsorted([90_000, 150_000], p.real * p.price) + 1
    labels = coded("Pobre extremo", "Pobre no extremo", "No pobre")
    result = draft(plain | {"pobreza": (status, "Pobreza", labels)})
    assert result.study.survey.poor == "pobreza IN (1, 2)"
    assert load_survey(result.study).poor.sum() == (status < 3).sum()
    assert "pcexp" not in result.study.indicators


def test_an_answer_about_being_poor_is_not_the_flag(p, plain, draft):
    result = draft(without(plain, "pline") | {"poor_roof": 2 - p.graded(0)})
    assert result.to_fill[0].partition(": ")[2].startswith("national")


def test_an_extreme_flag_does_not_make_its_line_the_first(p, plain, draft):
    extreme = {"food_line": np.full(p.rows, 90_000), "extreme_poor": 1 * (p.real < 90_000)}
    lines = draft(plain | extreme).study.lines
    assert [each.value for each in lines.values()] == ["pline", "food_line"]


def test_without_a_flag_real_beats_nominal_and_a_total_is_divided(p, plain, draft):
    columns = without(plain, "pcexp") | {
        "a": (p.nominal / p.size, "Total nominal consumption per capita"),
        "b": (p.real * p.size, "Total household consumption, spatially deflated"),
        "c": (p.food / p.size, "Real food consumption per capita"),
        "d": (p.real * 1.1, "Income per capita"),
    }
    result = draft(columns)
    assert result.study.survey.welfare == "b / hhsize"
    assert "no poverty flag confirms it" in result.summary()


def test_a_figure_per_head_that_is_called_a_total_is_not_divided(p, plain, draft):
    columns = without(plain, "pcexp") | {"totcons_adj": (p.real, "Total household consumption")}
    assert draft(columns).study.survey.welfare == "totcons_adj"


def test_one_item_of_spending_is_not_taken_for_welfare(p, plain, draft):
    columns = without(plain, "pcexp") | {"q7": (p.food, "How much did you spend on firewood?")}
    assert "welfare" in draft(columns).to_fill[0]


def test_a_line_for_another_period(p, plain, draft):
    monthly = (np.full(p.rows, 12_500), "Monthly poverty line")
    labelled = plain | {"pcexp": (p.real, "Annual consumption per capita"), "pline": monthly}
    assert draft(labelled).study.lines["national"].value == "pline * 12"
    assert "none would be poor" in draft(plain | {"pline": np.full(p.rows, 400)}).to_fill[0]


def test_options_override(p, plain, draft):
    columns = plain | {"x": p.nominal, "n": p.size + 1, "w": p.weight * 2, "a": p.urban}
    columns |= {"b": p.region, "c": p.cluster // 2, "poor": 1 * (p.real < 150_000)}
    options = {"size": "n", "weight": "W", "cluster": "c", "year": 2001}
    result = draft(
        columns, welfare="x / n", line=["90000", 2e5], strata="a,b", id="hhid", **options
    )
    survey = result.study.survey
    assert (survey.welfare, survey.size, survey.weight) == ("x / n", "n", "w")
    assert (survey.strata, survey.cluster, survey.year) == (("a", "b"), "c", 2001)
    assert [each.value for each in result.study.lines.values()] == [90_000, 200_000]
    assert not {"x", "w", "a", "b", "c"} & result.study.indicators.keys()
    assert "rooms" in result.study.indicators
    assert draft(columns, poor="poor").study.survey.poor == "poor"


def test_doubts_about_options_are_printed(p, plain, draft):
    columns = plain | {"total": p.nominal, "w": p.weight * p.size}
    checks = " ".join(draft(columns, welfare="total", line=6e5, weight="w").checks)
    assert '"total / hhsize"' in checks
    assert '"w / hhsize"' in checks


def test_only_a_guess_is_listed_as_a_check(p, plain, draft):
    """A label that reads like one of the draft's own doubts must not be taken for one."""
    age = (p.age, "Age in years; check that it is complete")
    roster = {"hhid": plain["hhid"][p.home], "relationship": p.relation, "sex": p.sex, "age": age}
    result = draft(plain, roster)
    assert [check for check in result.checks if check.startswith("check that")] == [
        "check that sex = 2 is a woman"
    ]
    assert "drafting.check_woman" in [note.code for note in result.messages]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"welfare": "pcexpp"}, "Did you mean 'pcexp'"),
        ({"id": "psu"}, "psu repeats 60 ids"),
        ({"id": "nothing"}, "no column 'nothing'"),
        ({"line": "1,790"}, "no separators"),
        ({"line": -3}, "above zero"),
        ({"line": 2.15}, "none of the 720 households are poor"),
        ({"poor": "rooms"}, "two values"),
        ({"poor": "rooms = 1", "line": 3}, "not both"),
        ({"welfare": "roof"}, "must be an amount"),
        ({"weight": "roof"}, "no usable roof"),
    ],
)
def test_bad_options_are_named(plain, draft, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        draft(plain | {"roof": ["Iron", "Straw"] * 360}, **options)
    assert not (tmp_path / "study.toml").exists()


@pytest.mark.parametrize("suffix", ["dta", "csv"])
def test_households_without_welfare_or_weight_are_counted_out(p, plain, draft, suffix):
    welfare, weight = p.real.copy(), p.weight.copy()
    welfare[:3], welfare[3], weight[10:12] = np.nan, -99, (0, np.nan)
    if suffix == "csv":
        welfare = np.where(np.isnan(welfare), "NA", welfare.astype(str))
    result = draft(plain | {"pcexp": welfare, "weight": weight}, suffix=suffix)
    assert result.to_dict()["sample"] == p.rows - 6
    assert "2 with no usable weight and 4 with no usable pcexp" in " ".join(result.checks)


def test_ids_of_differing_types_and_cases_join(p, plain, draft):
    padded = {"HHID": [f"{each:08}" for each in plain["hhid"]][::-1], "tv": p.urban[::-1] - 1}
    floats = {"hhid": plain["hhid"].astype(float), "fan": 2 - p.urban}
    text = {"hhid": padded["HHID"], "car": p.region[::-1] // 3}
    table = load_survey(draft(plain, padded, floats, text).study).table
    assert (table.column("tv").to_numpy() == p.urban - 1).all()
    assert (table.column("fan").to_numpy() == 2 - p.urban).all()
    assert (table.column("car").to_numpy() == p.region // 3).all()


def test_an_id_under_another_name_joins(p, plain, draft):
    found = draft(plain, {"hh": plain["hhid"][::-1], "tv": (p.urban - 1)[::-1]})
    assert 'same_id = { hh = "hhid" }' in found.text
    assert any("hh as hhid" in each for each in found.checks)
    assert "hh" not in found.study.indicators
    assert (load_survey(found.study).table.column("tv").to_numpy() == p.urban - 1).all()


def test_files_that_cannot_be_joined_are_named(p, plain, draft):
    ids, tv = plain["hhid"], {"tv": p.urban - 1}
    checks = draft(
        plain,
        {"serial": ids, **tv},
        {"hhid": ids + 10**6, **tv},
        {"hhid": np.where(ids == ids[1], ids[0], ids), **tv},
        {"hhid": [f"0{each}" for each in ids], **tv},
        suffix="csv",
    ).checks
    causes = ["no column 'hhid'", "only 0", "repeats 1 id", "zeros"]
    for check, cause in zip(checks[:4], causes, strict=True):
        assert cause in check


def test_a_repeated_id_is_a_line_to_fill_in(plain, draft):
    plain["hhid"][1] = plain["hhid"][0]
    assert "hhid repeats 1 id ('10101')" in draft(plain).to_fill[0]


def test_a_column_of_one_name_in_two_files(p, plain, draft):
    result = draft(plain, {"hhid": plain["hhid"], "rooms": p.region, "psu": p.cluster})
    assert result.study.survey.take_first == ("rooms",)
    assert "has another column of this name" in result.text


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("q1", "Ethnic group of the head"),
        ("q1", "Langue parlée dans le ménage"),
        ("q1", "¿Habla alguna lengua indígena?"),
        ("q1", "Cor ou raça da pessoa de referência"),
        ("q1", "Religião"),
        ("head_caste", ""),
    ],
)
def test_sensitive_columns_are_left_out(p, plain, draft, name, label):
    assert "sensitive" in draft(plain | {name: (p.region, label)}).to_dict()["left_out"][name]


def test_kinds_and_codes(p, plain, draft):
    owns = p.owns(0)
    columns = {
        "q1": (sprinkled(p, owns, 8), "Tem geladeira?", {1: "Sim", 2: "Não", 8: "Não sabe"}),
        "q2": (3 - owns, "Has a bicycle", coded("1. No", "2. Yes")),
        "q3": (blank_unless(p.number < 5, 1), "Ticked: radio"),
        "q4": (p.urban, "Sex of the head", coded("Male", "Female")),
        "q5": (sprinkled(p, p.age[: p.rows] + 1, 998), "Age of the head"),
        "q6": (sprinkled(p, p.graded(0, 1), 96), "Main source of water"),
        "q7": (p.owns(0.5), "Household has no television", YES_NO),
        "q8": (p.owns(1), "Can the head read and write in any language?", YES_NO),
        "q9": (p.random.integers(8, 55, p.rows), "Floor area"),
        "q10": (p.graded(-1, 0.5), "Children", {1: "0", 2: "1", 3: "2"}),
    }
    found = draft(plain | columns).to_dict()["indicators"]
    found = {name: without(keys, "label") for name, keys in found.items() if name in columns}
    assert found == {
        "q1": {"kind": "yes_no", "yes": 1, "direction": "richer", "missing_codes": [8]},
        "q2": {"kind": "yes_no", "yes": 2, "direction": "richer"},
        "q3": {"kind": "yes_no", "yes": 1, "blank": "no", "direction": "richer"},
        "q4": {"kind": "choice"},
        "q5": {"kind": "number", "missing_codes": [998]},
        "q6": {"kind": "choice"},
        "q7": {"kind": "yes_no", "yes": 1},
        "q8": {"kind": "yes_no", "yes": 1},
        "q9": {"kind": "number"},
        "q10": {"kind": "ordered"},
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_and_the_format_change_nothing(seed, tmp_path):
    p = raw_surveys.population(seed, clusters=25)
    named = raw_surveys.uganda(p)
    frame = pl.DataFrame({name: each[0] for name, each in named.items()})
    shuffled = frame.sample(fraction=1, shuffle=True, seed=seed)
    shuffled.write_csv(tmp_path / "a.csv", separator=";", decimal_comma=True)
    shuffled.write_excel(tmp_path / "a.xlsx")
    first, *others = (
        povcard.init(each) for each in (frame, shuffled.to_pandas(), *sorted(tmp_path.iterdir()))
    )
    assert len(others) == 3
    assert first.study.survey.welfare == "cpexp30 / equiv"
    for other in others:
        assert other.study.changed(survey={"file": "a"}) == first.study.changed(
            survey={"file": "a"}
        )
        assert other.to_dict()["poverty_rate"] == pytest.approx(first.to_dict()["poverty_rate"])


def test_an_id_of_nested_places(p, plain, draft):
    ids = {
        "tinh": p.cluster // 20,
        "huyen": p.cluster // 5 % 4,
        "xa": p.cluster % 5,
        "hoso": p.number,
    }
    study = draft(ids | without(plain, "hhid", "psu"), ids | {"tv": p.urban - 1}).study
    assert study.survey.id == tuple(ids)
    assert list(study.indicators) == ["tinh", "hhsize", "rooms", "tv"]


def test_weights_in_a_file_of_clusters(p, plain, draft):
    households = {"grappe": p.cluster, "menage": p.number} | without(plain, "hhid", "psu", "weight")
    result = draft({"grappe": p.cluster[::12], "poids": p.weight[::12]}, households)
    assert result.to_dict()["households"] == pytest.approx(p.weight.sum())


def test_a_flag_of_food_poverty_does_not_make_food_the_welfare(p, plain, draft):
    food = p.food / p.size
    columns = {"food_exp_pc": food, "food_line": food * 0 + 8e4, "food_poor": 1 * (food < 8e4)}
    study = draft(plain | columns).study
    assert (study.survey.welfare, study.lines["national"].value) == ("pcexp", "pline")


def test_a_second_file_of_items_with_the_same_columns_is_not_misread(p, plain, draft):
    def items(*names):
        codes = (np.repeat([1, 2, 3], p.rows), "Item", coded(*names))
        owned = (p.random.poisson(0.5, 3 * p.rows), "How many does your household own?")
        return {"hhid": np.tile(plain["hhid"], 3), "code": codes, "q1": owned}

    result = draft(plain, items("Radio", "Fan", "Sofa"), items("Cow", "Goat", "Sheep"))
    assert list(result.study.indicators)[2:] == ["owns_radio", "owns_fan", "owns_sofa"]
    assert "columns of the same names" in result.checks[0]


def test_the_heads_schooling_comes_from_another_module(p, plain, draft):
    ids = {"hhid": plain["hhid"][p.home], "indiv": p.member}
    levels = (p.schooling, "Highest qualification", coded("None", "Primary", "Secondary", "Other"))
    result = draft(plain, ids | {"s2q9": levels}, ids | {"relationship": p.relation, "sex": p.sex})
    survey = load_survey(result.study)
    assert (survey.table.column("head_education").to_numpy() == p.schooling[p.member == 1]).all()
    assert result.study.indicators["head_education"].labels["2"] == "Primary"
