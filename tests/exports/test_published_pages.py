"""Pages of cards with decimals, terms, bands and predictions: as calculators, and on paper."""

import math
import re
from decimal import Decimal
from itertools import pairwise

import polars as pl
import pytest
from exports.samples import as_text
from exports.term_cards import CARDS, OPERATORS, SHARED_FACTS, households, usual_households
from polars.testing import assert_frame_equal
from published_cards import LOG_FORMULA, SAMPLES, assert_results, choice, term

import povcard
from povcard import Card

# Clears the page if told to, gives the answers by column, and reads the foot of the page.
INTERVIEWS = """([households, clear]) => households.map(household => {
  for (const [column, value] of Object.entries(household)) {
    if (column === "hhid" && clear) { document.forms[0].reset(); update(); }
    const asked = `:is(#groups, .sheet:not(.off) .question)[data-column="${column}"]`;
    const question = document.querySelector(asked);
    if (!question || (clear && !question.checkVisibility())) continue;
    const box = question.querySelector("[type=text]");
    const find = (text) => question.querySelector(`[value="${text}"]`);
    if (box && value !== null) {
      box.value = value;
      box.dispatchEvent(new Event("input", {bubbles: true}));
    } else if (question.querySelector("[type=checkbox]")) {
      value.match(/mobile phone|\\w+/g).forEach((each) => find(each).click());
    } else (find(value ?? "blank") ?? find("none_of_these")).click();
  }
  const text = (id) => document.getElementById(id)?.textContent ?? "";
  const ids = ["decision", "remark", "score", "predicted", "band"];
  return Object.fromEntries(ids.map((id) => [id, text(id)]));
})"""
RULES = """rows => rows.map(row =>
  [row.hhid, ...Object.values(scored(new Map(Object.entries(row))).results)])"""


def _show(phone, tmp_path, card, **options):
    povcard.export(card, "html", tmp_path / "card.html", **options)
    phone.goto((tmp_path / "card.html").as_uri())


def _answer(page, **answers):
    return page.evaluate(INTERVIEWS, [[answers], False])[0]


def _open(page, card, media="screen", **options):
    page.set_content(povcard.export(card, "html", **options).content)
    page.emulate_media(media=media)


def _words(page, selector="body"):
    return " ".join(page.inner_text(selector).split())


def _rows(page, table):
    return [
        [" ".join(cell.split()) for cell in row.split("\t")]
        for row in page.locator(f"{table} tr:has(td)").all_inner_texts()
    ]


@pytest.mark.parametrize("name", CARDS)
def test_the_calculator_agrees_with_the_library_and_with_arithmetic(phone, tmp_path, name):
    # The page has its own value for "None of these".
    rows = [each for each in households(name) if each.get("assets") != "none_of_these"]
    card, frame = CARDS[name], as_text(rows)
    _show(phone, tmp_path, card)
    expected = card.score(frame, id="hhid", accept_codes=True)
    found = phone.evaluate(RULES, frame.fill_null("").to_dicts())
    table = pl.DataFrame(found, expected.schema, orient="row", strict=False)
    # The last household has no answers at all, which the page never takes for blanks.
    assert_frame_equal(table[:-1], expected[:-1], rel_tol=1e-12, abs_tol=1e-12)
    if name in SAMPLES:
        assert_results(table.head(len(SAMPLES[name].expected)), SAMPLES[name].expected)
    assert phone.evaluate("() => document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("name", [each for each in CARDS if each != "operators"])
def test_tapping_and_typing_shows_the_librarys_result(phone, tmp_path, name):
    card, rows = CARDS[name], usual_households(name)
    _show(phone, tmp_path, card)
    shown = phone.evaluate(INTERVIEWS, [rows, True])
    scored = card.score(as_text(rows), id="hhid", accept_codes=True)
    for found, row in zip(shown, scored.to_dicts(), strict=True):
        assert found["decision"] == ("Eligible" if row["eligible"] else "Not eligible")
        assert float(found["score"].replace(",", "")) == row["score"]
        assert found["band"] == row.get("band", "")
        predicted = float(found["predicted"].replace(",", "") or 0)
        assert predicted == pytest.approx(row.get("predicted", 0), abs=0.005)


def test_facts_are_asked_once_and_an_untouched_one_earns_nothing(page):
    _open(page, LOG_FORMULA, language="fr")
    assert page.get_by_role("textbox").count() == 3
    assert _answer(page, size=1, age=100, children=0, tv="No")["remark"].endswith("question 4.")
    page.get_by_label("Autre").click()
    # 7.31 + 1.23 - 1.1 is 7.44, whose exponential is 1702.750
    assert _words(page, "footer div") == (
        "Non éligible Score 7,44 Niveau de vie estimé 1 702,75 Catégorie None"
    )


def test_a_term_that_has_no_value_says_which_answers_to_check(page):
    _open(page, Card(questions=[term("LN(land)", 1), term("rooms / size", 1)]))
    assert _answer(page, land=0)["remark"] == "Correct question 1."
    assert "The formula has no value for this answer." in _words(page, "[data-column=land]")
    assert _answer(page, land=1, rooms="many")["remark"] == "Correct question 2."
    assert _answer(page, rooms=2, size=0)["remark"] == "Correct question 4."
    assert "no value for these answers. Check: [2], [3]." in _words(page)
    assert _answer(page, size=4)["score"] == "0.5"


def test_a_range_never_stands_in_for_the_number_that_a_term_needs(page):
    _open(page, SHARED_FACTS)
    page.get_by_label("Village").click()
    page.locator(".sheet:not(.off) [data-column=size] [type=radio]").last.click()
    assert _answer(page, group="Town", roof=3, assets="fan")["remark"] == "Answer question 1."
    assert page.locator(".sheet:not(.off) [data-column=size] [type=radio]").last.is_disabled()
    assert _answer(page, size=1)["score"] == "0"


def test_none_of_these_clears_the_other_choices(page):
    _open(page, SHARED_FACTS)
    assert _answer(page, group="Town", size=1, roof=3, assets="tv phone")["score"] == "-0.375"
    page.get_by_label("None of these").click()
    assert _answer(page)["score"] == "0"


def test_money_is_not_rounded_onto_the_cutoff(page):
    _open(page, Card(predicts="welfare", questions=[term("income", 1)], cutoff=100))
    found = _answer(page, income="100.0040")
    assert (found["decision"], found["predicted"]) == ("Not eligible", "100.004")


def test_paper_gives_a_formula_its_tables_constant_cutoff_and_bands(page):
    _open(page, LOG_FORMULA, "print")
    pairs = [each.split() for each in page.locator(".pairs span").all_inner_texts()]
    assert [(int(size), float(points)) for size, points in pairs] == [
        (size, round(-0.41237 * math.log(size), 6)) for size in range(1, 31)
    ]
    for words in (
        "Answer [2] Points = 0.0123 \u00d7 [2] - 0.00011 \u00d7 [2]² Allowed: 12 to 110.",
        "Metal 0.18 Other 0",
        "Points = -0.27 \u00d7 ([3] ÷ [1])",
        "yes is 1 and no is 0",
        "Add up the points and the constant",
        "Constant, for every household 7.31",
        "Eligible at a score of 7.31322 or less (a predicted welfare of 1,500 or less)",
        "within 0.000005 of a limit",
    ):
        assert words in _words(page)
    # ln(1000) is 6.9077553, and ln(1500) is 7.3132204
    assert _rows(page, ".bands") == [
        ["Tier 1", "6.907755 or less", "≤ 1,000"],
        ["Tier 2", "6.907756\u20137.31322", "> 1,000; ≤ 1,500"],
        ["None", "7.313221 or more", "> 1,500"],
    ]


def test_paper_states_a_cutoff_on_which_higher_is_poorer(page):
    _open(page, CARDS["vulnerability"], "print")
    assert "of 30 or more Scores run from 5 to 60. Higher is poorer." in _words(page)
    starts = [(span.split("\u2013")[0], percent) for span, percent in _rows(page, ".lookup")]
    assert starts == [("5", "10"), ("20", "50"), ("30", "50"), ("45", "90")]
    assert "rounding" not in _words(page)


def test_decimal_ranges_meet_and_are_in_the_languages_marks(page):
    _open(page, CARDS["wealth_index"], "print", language="fr")
    assert _rows(page, ".lookup") == [
        ["-0,55 à -0,001", "90"],
        ["0\u20130,299", "60"],
        ["0,3", "40"],
        ["0,301\u20131,425", "10"],
    ]
    assert "Earth -0,35 Wood 0,1 Tile 0,725" in _words(page)


def test_long_decimals_are_rounded_and_small_ones_have_no_exponent(page):
    lookup = [{"scores": [-9, 0.1234567, 1], "likelihoods": [0.9, 0.5, 0.1]}]
    questions = [choice("tv", {"Yes": 1 / 3, "No": -1e-9}), term("income", 1.23456789012e-7)]
    _open(page, Card(questions=questions, lookup=lookup, cutoff=2 / 3), "print")
    assert "Yes 0.333333 No 0 " in _words(page) and "= 0.000000123456789 " in _words(page)
    ends = [re.findall(r"[\d.]+", span) for span, _ in _rows(page, ".lookup")]
    assert [each[0] for each in ends[1:]] == ["0.123457", "0.666667", "1"]
    assert {Decimal(b[0]) - Decimal(a[-1]) for a, b in pairwise(ends)} == {Decimal("0.000001")}


def test_paper_adds_a_terms_points_to_those_of_each_value(page):
    _open(page, SHARED_FACTS, "print")
    assert "Straw 2 Tin 1.5 3 0" in _words(page, "[data-column=roof]")
    assert "Town 0 City -1" in _words(page, ".sheet [data-column=group]")
    assert "Yes -0.5 No 0" in _words(page, "[data-column=radio]")
    assert "Does not apply 0" in _words(page, "[data-column=land]")


def test_a_formula_keeps_its_brackets_on_paper(page):
    _open(page, OPERATORS, "print", language="fr")
    for words in (
        "([1] mod 3 + [2]² ÷ [1] - CEIL([2] ÷ 4))",
        "((-2)² \u00d7 [2]^[2] ÷ 1000 + [2]^0)",
        "([1] ÷ 10 ≥ 0,7 AND NOT [2] IN (1, 2))",
        "CASE WHEN [3] = 'Mud' OR [1] BETWEEN 2 AND 7 THEN 1 ELSE [3] ≠ 'Brick' END",
        "Une comparaison vaut 1",
    ):
        assert words in _words(page)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_group_prints_on_one_page(page, name):
    _open(page, CARDS[name], "print", language="fr")
    pages = len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter")))
    assert pages == len(CARDS[name].group_cards)


def test_eighty_regions_and_long_instructions_fit_one_page(page):
    label = "Does the household have a radio?\nCount one that works.\nDo not count a phone."
    questions = [choice("region", {f"Region {at}": at % 20 for at in range(80)})]
    questions += [choice(f"q{at}", {"Yes": 9, "No": 0}, label=label) for at in range(9)]
    questions.append(choice("wall", {"Mud": 0}, label="What is the wall? [Look; do not ask.]"))
    lookup = {"scores": list(range(101)), "likelihoods": [1 - at / 100 for at in range(101)]}
    _open(page, Card(questions=questions, lookup=[lookup]), "print")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1
    assert page.locator(".hint").first.inner_text() == label.partition("\n")[2]
    assert page.locator(".hint").last.inner_text() == "[Look; do not ask.]"
    assert "Eligible" not in _words(page)
