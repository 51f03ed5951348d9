"""`povcard indicators`, against the tables of Baulch and Duong and the values of R."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from studies import DESIGN, INDICATORS, from_counts, random_survey, study_of

import povcard
from povcard import InputError

FOLDER = Path(__file__).parents[1] / "stats" / "reference"
DATA, VALUES = pl.read_csv(FOLDER / "data.csv"), pl.read_csv(FOLDER / "values.csv")
FLOORS = ["Earth", "Wood", "Lime", "Cement", "Brick", "Tile"]


def area_by_pairs(risk, poor, weight):
    above = np.sign(risk[poor][:, None] - risk[~poor]) / 2 + 0.5
    return weight[poor] @ above @ weight[~poor] / (weight[poor].sum() * weight[~poor].sum())


def test_baulch_table_3_1():
    covered = np.diff([0, 0.505, 0.596, 0.664, 0.841, 0.977, 1])
    included = np.diff([0, 0.217, 0.256, 0.314, 0.548, 0.743, 1])
    weight = np.concatenate([0.374 * covered, 0.626 * included])
    frame = pl.DataFrame({"floor": FLOORS * 2, "welfare": [50] * 6 + [150] * 6, "w": weight})
    floor = {"floor": {"kind": "ordered", "order": FLOORS}}
    found = povcard.indicators(study_of(frame, floor, {"weight": "w"}))
    table = found.trade_off("floor")
    assert found.table["auc"].item() == pytest.approx(0.720, abs=5e-4)
    assert table["answer"].to_list() == FLOORS
    assert table["coverage"].to_numpy() == pytest.approx(covered.cumsum())
    assert table["inclusion"].to_numpy() == pytest.approx(included.cumsum())
    his = [0.679, 0.688, 0.678, 0.597, 0.526]
    assert table["correct"][:5].to_list() == pytest.approx(his, abs=1e-3)
    assert table["poverty_rate"].null_count() == 6  # two households an answer are too few to show


def test_the_information_value_of_duong_s_household_size():
    counts = [(3, 164, 1586), (4, 215, 1298), (5, 201, 810), (6, 146, 524), (7, 180, 381)]
    study = study_of(from_counts(["size"], counts), {"size": {"kind": "number"}})
    found = povcard.indicators(study)
    [row] = found.table.to_dicts()
    assert found.iv == {"size": row["iv"]}
    assert (row["iv"], row["poorer"]) == (pytest.approx(0.24164, abs=5e-6), "higher")


@pytest.mark.parametrize(("rows", "group"), [("all", None), ("inside", "inside = Yes")])
def test_areas_errors_and_the_paired_test_equal_r_s(rows, group):
    design = {"weight": "w", "strata": "pooled", "cluster": "village", "fpc": "population"}
    rising = {"kind": "number", "direction": "poorer"}
    study = povcard.Study(
        survey={"file": DATA, "poor": "poor", **design}, indicators={"size": rising, "x": rising}
    )
    wanted = VALUES.filter(design="fpc", rows=rows, model="roc", what="size")
    wanted = dict(wanted.select("term", "value").rows())
    table = povcard.indicators(study, by="inside").table
    [row] = table.filter(pl.col("group").eq_missing(group), indicator="size").to_dicts()
    assert [row["auc"], row["se"]] == pytest.approx([wanted["auc"], wanted["se"]], rel=1e-6)
    within = povcard.indicators(study.changed(survey={"where": group and "inside = 1"}))
    assert within.test("size", "x").statistic == pytest.approx(wanted["paired"], rel=1e-6)


def test_each_line_outcome_and_group_has_its_own_area_in_people():
    frame = random_survey(3).with_columns(
        illiterate=pl.when(pl.col("id") % 50 > 0).then(pl.col("floor") == "Earth")
    )
    study = study_of(frame, INDICATORS, DESIGN).changed(lines={"food": 70})
    found = povcard.indicators(study, by="urban", outcomes="illiterate")
    events = {"national": "welfare < 100", "food": "welfare < 70", "illiterate": "illiterate"}
    groups = {None: "urban >= 0", "urban = No": "urban = 0", "urban = Yes": "urban = 1"}
    bills = found.table.filter(indicator="bill")
    assert bills.height == 9
    for outcome, group, area in bills.select("outcome", "group", "auc").rows():
        part = frame.filter(pl.sql_expr(groups[group]))
        part = part.with_columns(y=pl.sql_expr(events[outcome])).drop_nulls("y")
        arrays = (-part["bill"], part["y"], part["weight"] * part["size"])
        assert area == pytest.approx(area_by_pairs(*(each.to_numpy() for each in arrays)))
    assert "illiterate is blank for 24 households" in " ".join(found.notes)


def test_unordered_answers_go_by_rate_and_a_blank_finds_its_place():
    counts = [("b", 1, 30, 10), ("a", None, 20, 20), ("c", 2, 10, 30)]
    specs = {"roof": {"kind": "choice"}, "rooms": {"kind": "number", "blank": "own"}}
    found = povcard.indicators(study_of(from_counts(["roof", "rooms"], counts), specs))
    assert found.trade_off("roof").select("answer", "poverty_rate").rows() == [
        ("b", 0.75),
        ("a", 0.5),
        ("c", 0.25),
    ]
    # Of 60 x 60 pairs: 30 x 50 + 20 x 30 in order, and 300 + 400 + 300 tied.
    assert found.auc == pytest.approx({"roof": 2600 / 3600, "rooms": 2600 / 3600})
    assert found.tests.select("first", "second", "difference").rows() == [("roof", "rooms", 0)]


def test_the_command_writes_a_page_in_which_text_stays_text(cli, tmp_path):
    counts = [("<script>", 0, 1, 30, 10), ("tile", 1, 1, 10, 50)]
    from_counts(["roof", "tv", "same"], counts).write_csv(tmp_path / "survey.csv")
    (tmp_path / "study.toml").write_text(
        '[survey]\nfile = "survey.csv"\npoor = "poor"\n[indicators]\nroof = { kind = "choice" }\n'
        'tv = { kind = "yes_no" }\nsame = { kind = "number" }'
    )
    done = cli("indicators", "study.toml", "-o", "out", "--pair", "tv,roof", "--json", cwd=tmp_path)
    printed, page = json.loads(done.stdout), (tmp_path / "out/report.html").read_text("utf-8")
    assert printed == json.loads((tmp_path / "out/results.json").read_text("utf-8"))
    assert list(printed["set_aside"]) == ["same"]
    assert printed["pairs"][0]["test"]["difference"]["value"] == 0
    assert page.count("<svg") == 2
    assert "&lt;script&gt;" in page and "<script" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": [("tv", "rooof")]}, "Did you mean 'roof'"),
        ({"pairs": ["tv"]}, "two indicators"),
        ({"by": "regoin"}, "regoin"),
        ({"by": "id"}, "limit is 100"),
        ({"outcomes": "roof"}, "roof"),
    ],
)
def test_bad_input_is_refused_by_the_call_itself(options, message):
    with pytest.raises(InputError, match=message):
        povcard.indicators(study_of(random_survey(0, 240), INDICATORS, DESIGN), **options)
