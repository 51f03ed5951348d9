"""Validation, the report and the commands."""

import json
import re

import numpy as np
import polars as pl
import pytest
from studies import DESIGN, INDICATORS, METHODS, from_counts, random_survey, study_of

import povcard
from povcard import Card, InputError


@pytest.fixture(scope="module")
def demo(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("demo")
    printed = json.loads(cli("demo", "-o", folder, "--json").stdout)
    assert printed == json.loads((folder / "results.json").read_text("utf-8"))
    return folder, printed


def test_the_demo_is_synthetic_and_realistic(demo):
    folder, results = demo
    assert 0.83 < results["roc"]["area"]["value"] < 0.87
    assert "synthetic" in (folder / "report.html").read_text("utf-8")


def test_the_demo_spares_a_study_of_the_users_own(tmp_path):
    (tmp_path / "study.toml").write_text("mine")
    with pytest.raises(InputError, match="would replace"):
        povcard.demo(tmp_path)


def test_the_report_in_a_browser(demo, page):
    folder, results = demo
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "report.html").as_uri())
    coverage = results["people"]["coverage"]["value"]
    assert f"Of 100 poor people, this card reaches {100 * coverage:.0f}." in page.inner_text(
        "#summary"
    )
    assert page.inner_text("#shown-coverage") == f"{coverage:.1%}"
    page.fill("#slider", "5")
    assert (
        page.inner_text("#shown-coverage") == f"{results['tradeoff'][5]['coverage']['value']:.1%}"
    )
    assert page.locator("svg").count() == 4
    assert len(requests) == 1
    assert 3 <= len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) <= 9
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_report_shows_text_as_text_and_no_household(page):
    nasty = "<script>throw 1</script> ${x} $a$ {{ 7 * 7 }}"
    frame = random_survey(0).with_columns(
        pl.col("roof").replace("Mud", nasty), id=pl.format("household-{}", "id")
    )
    study = study_of(frame, {"roof": {"kind": "choice", "label": nasty}}, DESIGN, name=nasty)
    result = povcard.build(study.changed(lines={nasty: 60}, report={"groups": ["roof", "psu"]}))
    page.set_content(result.report())
    assert page.inner_text("h1") == nasty
    assert page.locator("script").count() == 1
    assert nasty in page.locator("svg").nth(1).text_content()
    assert "household-" not in result.report() + result.to_json() + result.card.to_json()
    assert [each.group for each in result.evidence.by_group["psu"]] == ["Smaller groups and blanks"]


def test_noise_looks_good_in_sample_but_not_out_of_it():
    random = np.random.default_rng(0)
    noise = {f"x{n}": random.integers(0, 6, 600) for n in range(60)}
    frame = pl.DataFrame(noise | {"welfare": random.uniform(50, 200, 600)})
    study = study_of(frame, {name: {"kind": "choice"} for name in noise}, method="woe")
    assert povcard.build(study).headline.roc.area.value > 0.68
    assert povcard.build(study, validation="folds").headline.roc.area.value < 0.57


@pytest.mark.parametrize(("validation", "judged"), [("folds", 1200), ("split", 360)])
def test_whole_clusters_are_held_out_and_the_card_is_built_on_all(validation, judged):
    study = study_of(random_survey(0), INDICATORS, DESIGN)
    result = povcard.build(study, validation=validation)
    for fold in result.validation.folds:
        assert not set(fold.train.design.cluster) & set(fold.test.design.cluster)
    assert result.headline.households_judged == pytest.approx(judged, abs=24)
    assert result.card.questions == povcard.build(study).card.questions


def test_people_and_households_by_hand():
    frame = pl.DataFrame({"x": [0, 1, 0, 1], "size": [6, 2, 1, 1], "welfare": [50, 50, 150, 150]})
    card = Card.model_validate(
        {"questions": [{"column": "x", "per_unit": {"points": 1, "high": 1}}], "cutoff": 0}
    )
    headline = povcard.evaluate(card, study_of(frame, {}, {"size": "size"})).headline
    assert (headline.people.coverage.value, headline.households.coverage.value) == (0.75, 0.5)


def test_baulchs_table_3_1_as_a_trade_off_table():
    # His coverage and inclusion by floor, for 37.4% poor of 10,000.
    poor = np.diff([0, 0.505, 0.596, 0.664, 0.841, 0.977, 1]) * 3740
    others = np.diff([0, 0.217, 0.256, 0.314, 0.548, 0.743, 1]) * 6260
    frame = pl.DataFrame(
        {"x": [*range(6)] * 2, "w": [*poor, *others], "welfare": [50] * 6 + [150] * 6}
    )
    card = Card.model_validate(
        {"questions": [{"column": "x", "per_unit": {"points": 1, "high": 5}}]}
    )
    result = povcard.evaluate(card, study_of(frame, {}, {"weight": "w"}))
    correct = [100 * row.correct for row in result.evidence.tradeoff]
    assert correct[:5] == pytest.approx([67.9, 68.8, 67.8, 59.7, 52.6], abs=0.11)
    assert round(result.headline.roc.area.value, 3) == 0.720


def test_the_report_says_who_can_never_qualify():
    size = [{"below": 3, "points": 30}, {"from": 3, "points": 0}]
    tv = [{"values": [0], "points": 0}, {"values": [1], "points": 20}]
    questions = [
        {"column": "size", "answers": size},
        {"column": "tv", "answers": tv, "concealable": True},
    ]
    frame = from_counts(["size", "tv"], [(2, 0, 10, 30), (5, 0, 30, 10), (5, 1, 0, 20)])
    result = povcard.evaluate(
        Card.model_validate({"questions": questions, "cutoff": 25}), study_of(frame, {})
    )
    (barred,) = result.evidence.never_eligible
    assert (barred.answers, barred.share_of_everyone, barred.share_of_poor) == (
        ("Less than 3",),
        0.4,
        0.25,
    )
    assert "can never qualify, whatever" in result.report()


def test_hiding_an_asset_by_hand():
    tv = [{"values": [0], "points": 0}, {"values": [1], "points": 20}]
    card = Card.model_validate(
        {"questions": [{"column": "tv", "answers": tv, "concealable": True}], "cutoff": 0}
    )
    frame = from_counts(["tv"], [(0, 30, 10), (1, 10, 50)])
    honest, hidden = povcard.evaluate(card, study_of(frame, {})).evidence.if_hidden
    assert (honest.share_eligible, honest.coverage_at_same_share) == pytest.approx((0.4, 0.75))
    assert (hidden.share_eligible, hidden.coverage_at_same_share) == pytest.approx((1, 0.4))


def test_the_report_says_whether_a_split_helped():
    rows = [(0, 0, 160, 40), (0, 1, 40, 160), (1, 0, 40, 160), (1, 1, 160, 40)]
    frame = from_counts(["area", "x"], rows).with_columns(y=pl.col("welfare") % 2)
    indicators = {"x": {"kind": "yes_no", "always": True}, "y": {"kind": "yes_no"}}
    result = povcard.build(study_of(frame, indicators, by="area", validation="folds"))
    assert result.evidence.gain_from_split.value == pytest.approx(0.3, abs=0.08)
    assert "The split helped." in result.report()


def test_evaluate_knows_the_survey_that_built_the_card():
    study = study_of(random_survey(0), INDICATORS, DESIGN)
    card = povcard.build(study).card
    assert (
        povcard.evaluate(card, study.changed(lines={"national": 80})).headline.basis
        == "same survey"
    )
    assert (
        povcard.evaluate(card, study_of(random_survey(1), {}, DESIGN)).headline.basis
        == "given survey"
    )


def test_bad_input_leaves_no_output_and_no_input_is_replaced(demo, cli, tmp_path):
    study, card = demo[0] / "study.toml", demo[0] / "card.json"
    assert (
        "not 'wow'"
        in cli("build", study, "-o", tmp_path / "out", "--method", "wow", status=2).stderr
    )
    assert "is a file" in cli("build", study, "-o", card / "out", status=2).stderr
    assert (
        "would replace" in cli("cutoff", card, study, "--share", 0.2, "-o", card, status=2).stderr
    )
    assert not list(tmp_path.iterdir())


def test_mexico_2010_has_its_published_rates(shared):
    (line,) = povcard.build(
        shared / "surveys" / "mexico_2010.toml", validation="none"
    ).evidence.account.lines
    assert (round(line.people.value, 3), round(line.households.value, 3)) == (0.491, 0.409)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["mexico_2010", "mexico_2018", "mexico_2022", "vietnam_1998"])
def test_every_method_builds_on_every_shared_survey(shared, name, method):
    result = povcard.build(shared / "surveys" / f"{name}.toml", method=method, validation="none")
    assert result.headline.roc.area.value > (0.6 if method == "pca" else 0.72)
    if name == "vietnam_1998" and method != "probit":
        assert "shorter than the 10 questions" in " ".join(result.headline.notes)


def test_a_split_that_holds_out_no_poor_is_refused():
    frame = from_counts(["x"], [(0, 5, 15), (1, 0, 80)]).with_columns(psu=pl.int_range(100) // 10)
    refused = 0
    for seed in range(6):
        with pytest.raises(InputError, match=r"no poor households|too few clusters") as error:
            study = study_of(frame, {"x": {"kind": "yes_no"}}, {"cluster": "psu"}, seed=seed)
            povcard.build(study, validation="split")
        refused += "30% held out" in str(error.value)
    assert refused
