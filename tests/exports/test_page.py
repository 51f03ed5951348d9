"""The page in Chromium: on a screen, and in print."""

import re
from bisect import bisect_right
from io import BytesIO

import openpyxl
import polars as pl
import pytest
from exports.samples import BULBS, CASE_31, typed_card

import povcard
from povcard.card import labels
from povcard.exports.phrases import BUILT_IN


def _open(page, card, **options):
    page.set_content(povcard.export(card, "html", **options).content)


def test_an_interview_on_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    _open(page, typed_card("every_feature"), language="fr")
    footer, kids = page.locator("footer"), page.get_by_role("textbox", name="kids")
    page.get_by_label("Rural").click()
    page.get_by_label("Terre").click()
    assert "Répondez à la question 2." in footer.inner_text()
    kids.fill("3")
    assert re.search(r"Éligible\s+Score 3\s.*80%.*40%", footer.inner_text(), re.DOTALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_label("Tile").click()
    assert not kids.is_visible()
    assert re.search(
        r"Non éligible\s+L'entretien s'arrête ici.* 5%", footer.inner_text(), re.DOTALL
    )
    page.get_by_role("button", name="Ménage suivant").click()
    footer.get_by_text("Sans score").wait_for()
    assert page.locator(":checked").count() == 0


@pytest.mark.parametrize(
    ("typed", "points"),
    [
        ("120000", "7"),
        ("120 000", "7"),
        ("١٢٠٠٠٠", "7"),
        ("120,000", ""),
        ("120.000", ""),
        ("-1", ""),
    ],
)
def test_a_number_is_read_as_typed_or_not_at_all(page, typed, points):
    _open(page, typed_card("table_8"))
    question = page.locator(".question").first
    question.get_by_role("textbox").fill(typed)
    assert question.locator("output").text_content() == points


def test_the_printed_points_and_table_are_the_cards(sample, page):
    card = sample.card
    _open(page, card)
    page.emulate_media(media="print")
    for sheet, paper in zip(card.group_cards, page.locator(".sheet").all(), strict=True):
        assert card.fingerprint in paper.inner_text()
        # "Does not apply" has a line of its own, after the other answers.
        answers = [
            [*(each for each in q.answers if each.is_range or each.values), q.blank_answer]
            for q in sheet.questions
        ]
        points = [str(each.points) for listed in answers for each in listed if each]
        assert paper.locator(".row b").all_inner_texts() == points
        printed = {}
        for row in paper.locator("tr:has(td)").all_inner_texts():
            span, *percents = row.split("\t")
            ends = list(map(int, re.findall(r"-?\d+", span.replace(",", ""))))
            printed |= dict.fromkeys(range(ends[0], ends[-1] + 1), percents)
        low, high = sheet.score_range
        assert list(printed) == (list(range(low, high + 1)) if sheet.lookup else [])
        for score, percents in printed.items():
            exact = [100 * t.likelihoods[bisect_right(t.scores[1:], score)] for t in sheet.lookup]
            assert list(map(int, percents)) == pytest.approx(exact, abs=0.501)


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_each_group_prints_on_one_page(sample, page, paper):
    _open(page, sample.card, language="fr" if "fr" in sample.card.languages else None)
    pages = len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))
    assert pages == len(sample.card.group_cards)


def test_a_card_too_long_for_one_page_takes_more_in_type_that_can_be_read(page):
    answers = [{"values": [each], "points": each} for each in range(4)]
    _open(
        page, povcard.Card(questions=[{"column": f"q{at}", "answers": answers} for at in range(70)])
    )
    assert 1 < len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 4
    assert "--size: 8.5pt" in page.get_attribute(".sheet", "style")


def test_points_per_unit_print_as_a_table(awkward, page):
    _open(page, awkward)
    page.emulate_media(media="print")
    cells = page.locator(".units span").all_inner_texts()
    assert (cells[0], cells[-1]) == ("≤1,499,999\n-1", "≥4,000,000\n11")
    assert page.inner_text(".units i") == "Answer\nPoints"
    assert cells[1] == "1,500,000–1,999,999\n1"


def test_labels_are_text_in_a_page(awkward, page):
    page.on("dialog", lambda dialog: pytest.fail("a label ran as a script"))
    _open(page, awkward)
    assert page.title() == awkward.name and page.locator("script").count() == 1
    for text in CASE_31:
        assert (
            page.locator("h2", has_text=text).count()
            and page.locator(".row", has_text=text).count() == 2
        )


def test_points_per_unit_are_worded_so_that_the_limit_is_on_the_answer(page):
    rule = {"points": 10, "low": 1, "high": 61, "base": 5}
    card = povcard.Card.model_validate({"questions": [{"column": "goats", "per_unit": rule}]})
    words = (
        "For an answer of 1, the points are 5. Add 10 for each full 1 more in the answer. An "
        "answer above 61 counts as 61. For 61, the points are 605. An answer under 1 counts as 1."
    )
    _open(page, card)
    page.emulate_media(media="print")
    form = openpyxl.load_workbook(
        BytesIO(povcard.export(card, "xlsform", show_points=True).content)
    )
    hints = [str(cell) for row in form["survey"].values for cell in row]
    explained = povcard.explain(card, pl.DataFrame({"id": ["a"], "goats": [3]}), "a", id="id")
    for text in (page.inner_text("body"), " ".join(hints), str(explained), str(card)):
        assert words in " ".join(text.split())


def test_paper_offers_does_not_apply_and_states_the_limits_and_the_rule(page):
    _open(page, povcard.Card.model_validate(BULBS))
    page.emulate_media(media="print")
    bulbs, toilet = (page.inner_text(f"[data-column={name}]") for name in ("bulbs", "toilet"))
    assert "Does not apply 1 Allowed: 0 to 40. Whole numbers only." in " ".join(bulbs.split())
    assert "None 0 Flush 20 Does not apply 0" in " ".join(toilet.split())
    assert labels.PHRASES["blank_rule"] in page.inner_text("ol")
    page.emulate_media(media="screen")
    assert labels.PHRASES["blank_rule"] in page.inner_text("header.screen")


def test_the_report_and_the_exports_use_the_same_english():
    assert labels.PHRASES.items() <= BUILT_IN["en"].items()
    assert all(each.keys() == BUILT_IN["en"].keys() for each in BUILT_IN.values())


def test_an_earlier_file_of_phrases_is_still_taken(tmp_path):
    path = tmp_path / "sw.toml"
    path.write_text('score = "Alama"\nleave_empty = "Acha wazi."\n')
    content = povcard.export(typed_card("table_8"), "html", language="sw", phrases=path).content
    assert "Alama" in content and "Acha wazi" not in content
