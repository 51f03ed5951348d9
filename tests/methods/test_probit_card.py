"""Baulch's method, against a textbook stepwise probit written here, and R's survey package."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2, norm
from studies import DESIGN, INDICATORS, question, random_survey, study_of

import povcard
from povcard.methods.probit import search

FOLDER = Path(__file__).parents[1] / "stats" / "reference"
NUMBER, YES_NO = {"kind": "number"}, {"kind": "yes_no"}
SPECS = {"a": NUMBER, "b": NUMBER, "c": NUMBER, "tv": YES_NO, "cat": YES_NO}
SPECS |= {"wall": {"kind": "choice"}, "roof": {"kind": "choice"}}


def survey_of(seed, rows=500):
    """`c` stands in for `a` and `b` together; `cat` and `roof` are noise."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows)).round(1)
    tv, cat = random.integers(0, 2, (2, rows))
    wall, roof = random.choice(list("pqr"), (2, rows))
    index = 0.5 * (a + b) + 0.4 * tv + 0.5 * (wall == "r") + random.normal(size=rows)
    c, weight = (a + b + random.normal(0, 0.7, rows)).round(1), random.integers(1, 5, rows)
    columns = {"a": a, "b": b, "c": c, "tv": tv, "cat": cat, "wall": wall, "roof": roof}
    return pl.DataFrame({**columns, "welfare": 100 * np.exp(index), "w": weight})


def details_of(study):
    built = povcard.build(study)
    return built.card, built.evidence.selection[0].details


def terms_of(frame, grouped):
    terms = {name: frame.select(name).to_numpy() for name in "abc"}
    for name in ("tv", "cat"):
        terms[name if grouped else f"{name} = 1"] = frame.select(name).to_numpy()
    for name in ("wall", "roof"):
        dummies = frame.select(name).to_numpy() == np.array(["q", "r"])
        apart = {f"{name} = q": dummies[:, :1], f"{name} = r": dummies[:, 1:]}
        terms |= {name: dummies} if grouped else apart
    return terms


def wald_p_values(frame, terms):
    """By Newton's method, with the weights scaled to add to the rows, as Stata's aweights are."""
    x = np.column_stack([np.ones(frame.height), *terms.values()])
    sign = np.where(frame["welfare"] < 100, 1, -1)
    weight, coef = frame["w"].to_numpy() / frame["w"].mean(), np.zeros(x.shape[1])
    for _ in range(8):
        index = x @ coef
        ratio = sign * np.exp(norm.logpdf(index) - norm.logcdf(sign * index))
        covariance = np.linalg.inv((x.T * weight * ratio * (ratio + index)) @ x)
        coef = coef + covariance @ ((weight * ratio) @ x)
    found, start = {}, 1
    for name, columns in terms.items():
        own = slice(start, start := start + columns.shape[1])
        size = coef[own] @ np.linalg.solve(covariance[own, own], coef[own])
        found[name] = chi2.sf(size, columns.shape[1])
    return found


def textbook_steps(frame, terms, direction, pr, pe, locked):
    inside = {k: v for k, v in terms.items() if direction != "forward" or k in locked}
    steps, before = [], -1
    while len(steps) > before:
        before = len(steps)
        if direction != "forward":
            p = {k: v for k, v in wald_p_values(frame, inside).items() if k not in locked}
            if p[worst := max(p, key=p.get)] >= pr:
                del inside[worst]
                steps.append(("drop", worst, p[worst]))
        if direction != "backward" and (outside := terms.keys() - inside.keys()):
            p = {k: wald_p_values(frame, inside | {k: terms[k]})[k] for k in outside}
            if p[best := min(p, key=p.get)] < pe:
                inside[best] = terms[best]
                steps.append(("add", best, p[best]))
    return steps


@pytest.mark.parametrize("locked", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("direction", "seed"), [("backward", 0), ("forward", 1), ("both", 2)])
def test_each_step_is_that_of_the_textbook(direction, seed, grouped, locked):
    frame = survey_of(seed)
    specs = SPECS | {"roof": {"kind": "choice", "always": locked}}
    options = {"stepwise": direction, "grouped": grouped, "pr": 0.02, "pe": 0.01}
    card, details = details_of(study_of(frame, specs, {"weight": "w"}, method="probit", **options))
    terms = terms_of(frame, grouped)
    held = {name for name in terms if locked and name.startswith("roof")}
    wanted = textbook_steps(frame, terms, direction, 0.02, 0.01, held)
    moves = details["moves"]
    assert [(each["action"], each["term"]) for each in moves] == [step[:2] for step in wanted]
    logs = np.log([each["p_value"] for each in moves])
    assert logs == pytest.approx(np.log([step[2] for step in wanted]), rel=1e-3, abs=1e-4)
    assert ("roof" in [each.column for each in card.questions]) == locked


@pytest.mark.parametrize("direction", ["backward", "forward", "both"])
def test_the_approximation_for_large_surveys_keeps_the_same_indicators(direction, monkeypatch):
    study = study_of(survey_of(5, 3000), SPECS, method="probit", stepwise=direction)
    exact, _ = details_of(study)
    monkeypatch.setattr(search, "EXACT_WORK", 0)
    card, details = details_of(study)
    assert not details["stepwise"]["exact"]
    assert card.questions == exact.questions
    assert {each.column for each in card.questions} == {"a", "b", "tv", "wall"}


def test_the_survey_check_has_the_coefficients_and_errors_of_r():
    design = {"weight": "w", "strata": "pooled", "cluster": "village", "fpc": "population"}
    floor = {"kind": "ordered", "order": ["cement", "earth", "tile"]}
    study = povcard.Study(
        survey={"file": FOLDER / "data.csv", "poor": "poor", **design},
        card={"method": "probit", "validation": "none", "pr": 0.01},
        indicators={"x": NUMBER, "size": NUMBER, "floor": floor},
    )
    check = details_of(study)[1]["check"]
    values = pl.read_csv(FOLDER / "values.csv").filter(design="fpc", rows="all", model="probit")
    for what in ("coef", "se"):
        ours = {row["term"].replace(" ", ""): row[what] for row in check["coefficients"]}
        theirs = dict(values.filter(what=what).select("term", "value").rows())
        assert ours == pytest.approx(theirs, rel=1e-4)
    assert (check["clusters"], check["strata"], check["test"]["name"]) == (41, 5, "F(4, 33)")


def test_the_adjusted_f_of_the_health_survey(shared):
    survey = {"weight": "finalwgt", "strata": "strata", "cluster": "psu"}
    survey |= {"poor": "bpsystol >= 140 or bpdiast >= 90"}
    study = povcard.Study(
        survey={"file": shared / "reference" / "nhanes2_subset.csv", **survey},
        card={"method": "probit", "validation": "none"},
        indicators={"height": NUMBER, "weight": NUMBER, "age": NUMBER, "female": YES_NO},
    )
    test = details_of(study)[1]["final"]["test"]
    assert (test["name"], test["statistic"]) == ("F(4, 28)", pytest.approx(403.99, abs=0.005))


def test_the_check_drops_what_only_clustering_made_significant_and_merges_like_answers():
    frame = survey_of(0, 4000).with_columns(psu=pl.int_range(4000) // 200)
    # Villages differ at random; the first ten happen to be a little poorer.
    luck = np.tile([-1.0, 0.8, -0.5, 1.0, -0.3], 4) - 0.4 * (np.arange(20) < 10)
    frame = frame.with_columns(
        north=pl.col("psu") < 10, welfare=frame["welfare"] * np.exp(luck[frame["psu"]])
    )
    specs = {"a": NUMBER, "b": NUMBER, "wall": {"kind": "choice"}, "north": YES_NO}
    _, details = details_of(study_of(frame, specs, {"cluster": "psu"}, method="probit"))
    assert details["check"]["indicators"] == 4
    changes = {(each["action"], str(each["term"])) for each in details["revisions"]}
    assert changes == {("drop", "north"), ("merge", "wall = p, with q")}
    assert all(row["p_value"] < 1e-4 for row in details["final"]["coefficients"][:-1])


def test_the_card_is_the_equation_at_100_points_a_unit():
    frame = survey_of(1, 3000)
    built = povcard.build(study_of(frame, SPECS, method="probit"))
    coef = {
        r["term"]: r["coef"] for r in built.evidence.selection[0].details["final"]["coefficients"]
    }
    wall = coef.get("wall = r") or -coef["wall = p; q"]
    index = coef["a"] * frame["a"] + coef["b"] * frame["b"] + coef["tv = 1"] * frame["tv"]
    index += wall * (frame["wall"] == "r").cast(float)
    assert question(built.card, "a").per_unit
    score = built.card.score(frame)["score"]
    assert np.polyfit(index, score, 1)[0] == pytest.approx(-100, rel=0.1)
    assert np.corrcoef(index, score)[0, 1] < -0.998
    assert "Chance of poverty = Φ(" in built.report()


def test_questions_caps_the_card_at_the_strongest():
    card, details = details_of(study_of(survey_of(1, 3000), SPECS, method="probit", questions=2))
    assert {each.column for each in card.questions} == {"a", "b"}
    assert "too many questions" in {str(each["reason"]) for each in details["revisions"]}


def test_a_card_for_each_group_shares_one_threshold_and_says_if_that_helped():
    # In towns a television marks the poor, and in the country the rich: one card cannot use it.
    frame = random_survey(0, 2400).with_columns(urban=pl.col("psu") % 2)
    frame = frame.with_columns(tv=(pl.col("welfare") < 100) == (pl.col("urban") == 1))
    frame = frame.with_columns(tv=pl.col("tv").xor(pl.col("id") % 7 == 0))
    specs = {"tv": YES_NO, "bill": NUMBER, "urban": INDICATORS["urban"]}
    study = study_of(frame, specs, DESIGN, method="probit", by="urban", validation="folds")
    built = povcard.build(study)
    scores = built.card.score(frame)
    inside, outside = (scores.filter(eligible=each)["likelihood"] for each in (True, False))
    assert inside.min() >= outside.max()
    assert "The split helped." in built.report()


def test_a_very_wide_survey_is_screened_and_keeps_what_matters():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({f"x{n}": random.integers(0, 12, 6000) for n in range(70)})
    welfare = 60 + 80 * (frame["x33"] < 6).to_numpy() + random.normal(0, 30, 6000)
    indicators = {name: {"kind": "choice"} for name in frame.columns}
    result = povcard.build(
        study_of(frame.with_columns(welfare=welfare), indicators, method="probit")
    )
    assert [each.column for each in result.card.questions] == ["x33"]
    assert "Of 70 indicators, a first screening kept" in " ".join(result.notes)
