"""What a card's report shows."""

import re

import polars as pl
import pytest
from studies import DESIGN, INDICATORS, from_counts, random_survey, study_of

import povcard
from povcard import Card


def test_the_report_in_a_browser(tmp_path, page):
    results = povcard.demo(folder := tmp_path).to_dict()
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
    (row,) = result.evidence.never_eligible
    assert (row.answers, row.share_of_everyone, row.share_of_poor) == (
        ("Less than 3",),
        0.4,
        0.25,
    )
    assert "can never qualify, whatever" in result.report()


def test_the_report_says_whether_a_split_helped():
    rows = [(0, 0, 160, 40), (0, 1, 40, 160), (1, 0, 40, 160), (1, 1, 160, 40)]
    frame = from_counts(["area", "x"], rows).with_columns(y=pl.col("welfare") % 2)
    indicators = {"x": {"kind": "yes_no", "always": True}, "y": {"kind": "yes_no"}}
    result = povcard.build(study_of(frame, indicators, by="area", validation="folds"))
    assert result.evidence.gain_from_split.value == pytest.approx(0.3, abs=0.08)
    assert "The split helped." in result.report()


@pytest.mark.parametrize("keyword", ["accept_labels", "accept_codes"])
def test_the_sliders_command_waives_the_checks_that_the_evaluation_did(keyword):
    study = study_of(random_survey(0), INDICATORS, DESIGN, method="woe")
    card, flag = povcard.build(study).card, "--" + keyword.replace("_", "-")
    assert flag in povcard.evaluate(card, study, **{keyword: True}).report()
    assert flag not in povcard.evaluate(card, study).report()
