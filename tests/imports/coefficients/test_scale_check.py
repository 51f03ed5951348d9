"""Logs that are taken for money, and the reverse, are refused. Sound formulas are not."""

import math

import polars as pl
import pytest

LOGS = "_cons,7.3\nln(size),-0.4\nage,0.012\nage^2,-0.0001\ntv,0.2\nroof = 'Metal',0.18\n"
MONEY = "_cons,1800\nsize,-120\ntv,300\n"


@pytest.mark.parametrize(
    ("rows", "options", "code"),
    [
        (LOGS, {"cutoff": 1500}, "log_forgotten"),
        (f"{LOGS}_cutoff,1500\n", {}, "log_forgotten"),
        (LOGS.replace("7.3", "4.9"), {"cutoff": 110}, "log_forgotten"),
        (LOGS.replace("7.3", "13.1"), {"cutoff": 400_000}, "log_forgotten"),
        (LOGS, {"cutoff": 7.3, "log": True}, "cutoff_in_logs"),
        (LOGS, {"cutoff": 0, "log": True}, "cutoff_not_positive"),
        (MONEY, {"log": True}, "not_log"),
        (MONEY, {"log": True, "cutoff": 1500}, "not_log"),
        (LOGS, {"log": True, "higher_is_poorer": True}, "log_and_index"),
    ],
)
def test_a_plain_slip_is_refused(rows, options, code, refusal):
    refusal(f"term,coefficient\n{rows}", code, **options)


@pytest.mark.parametrize(
    ("rows", "options", "note"),
    [
        (LOGS, {"cutoff": 1500, "log": True}, None),
        (LOGS, {"cutoff": 7.1}, None),
        (LOGS, {}, "may_be_log"),
        (LOGS, {"cutoff": 1_500_000, "log": True}, "far_from_cutoff"),
        (MONEY, {"cutoff": 1500}, None),
        ("_cons,1.4\nln(size),-0.4\n", {"cutoff": 2.15, "log": True}, None),
        ("_cons,3.1\nsize,-0.2\n", {"cutoff": 2.15}, None),
        ("_cons,5\nage,0.5\ntv,3\n", {"cutoff": 40}, None),
        ("_cons,7\nincome,0.8\n", {"cutoff": 1500}, "far_from_cutoff"),
        ("_cons,-53\nyear,0.03\n", {"cutoff": 1500, "log": True}, None),
        ("x,1\ny,0.5\n", {"cutoff": 1500}, "no_constant"),
    ],
)
def test_a_sound_formula_is_not_refused(rows, options, note, imported):
    codes = {each.code for each in imported(f"term,coefficient\n{rows}", **options).messages}
    doubts = {f"imports.formula_{e}" for e in ("may_be_log", "far_from_cutoff", "no_constant")}
    assert codes & doubts == ({f"imports.formula_{note}"} if note else set())


def test_a_square_that_was_rounded_to_one_digit_is_pointed_out(imported):
    rounded, full = (f"term,coefficient\nc.age#c.age,{e}\n" for e in (-0.0001, -0.000142))
    assert any("one significant digit" in note for note in imported(rounded).notes)
    assert not any("one significant digit" in note for note in imported(full).notes)


def test_the_cutoff_of_a_log_formula_is_in_money(imported):
    card = imported("term,coefficient\n_cons,7\nsize,-0.1\n", log=True, cutoff=850).card
    scores = card.score(pl.DataFrame({"size": [2, 3]}))
    assert scores["predicted"].to_list() == pytest.approx([math.exp(6.8), math.exp(6.7)])
    assert scores["eligible"].to_list() == [False, True]


def test_an_index_selects_the_highest(imported):
    card = imported("term,coefficient\nsize,2\ntv,-3\n", higher_is_poorer=True, cutoff=7).card
    scores = card.score(pl.DataFrame({"size": [4, 5, 5], "tv": [1, 1, 0]}))
    assert "predicted" not in scores.columns
    assert scores.select("score", "eligible").rows() == [(5, False), (7, True), (10, True)]
