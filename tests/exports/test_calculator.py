"""The page as a calculator, in Chromium and in Firefox."""

from copy import deepcopy

import pytest
from exports.samples import BULBS, BY_AREA, as_text, assert_agrees, marked

import povcard
from povcard.io.cells import key

# For each household: clear the page, tap or type its answers, and read the foot of the page.
INTERVIEWS = """households => households.map(([group, answers]) => {
  const enter = (element, answer) => {
    if (answer === null || !element.checkVisibility()) return;
    if (typeof answer === "number") return element.querySelectorAll("[type=radio]")[answer].click();
    const box = element.querySelector("[type=text]");
    box.value = answer;
    box.dispatchEvent(new Event("input", {bubbles: true}));
  };
  document.forms[0].reset();
  update();
  if (document.getElementById("groups")) enter(document.getElementById("groups"), group);
  const questions = document.querySelectorAll(".sheet:not(.off) .question");
  questions.forEach((element, at) => enter(element, answers[at]));
  const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent);
  return [texts("#decision")[0], texts("#score")[0], texts(".likelihood")];
})"""


@pytest.fixture
def show(phone, tmp_path):
    """Open a card's page on the phone."""

    def show(card, **options):
        povcard.export(povcard.Card.model_validate(card), "html", tmp_path / "card.html", **options)
        phone.goto((tmp_path / "card.html").as_uri())

    return show


def _tap(phone, value):
    phone.click(f':is(#groups, .sheet:not(.off)) [value="{value}"]')


def _type(phone, text):
    phone.click(".sheet:not(.off) [type=text]")
    phone.press_keys(text)


def _text(phone, selector="footer div"):
    """What is on the screen, once the page has had its turn."""
    read = """async selector => {
      await new Promise(done => setTimeout(done));
      return document.querySelector(selector).innerText;
    }"""
    return " ".join(phone.evaluate(read, selector).split())


def _entry(question, value):
    """The index of the answer to tap, or the text to type; None where there is neither."""
    found = key("" if value is None else value)
    if question.kind == "number" and found != "":
        return str(value)
    rows = [each for each in question.answers if each.is_range or each.values]
    if found == "":
        return len(rows) if question.blank_answer else None
    for at, answer in enumerate(rows):
        if found in [key(each.code) for each in answer.values]:
            return at
    return None


def test_the_pages_rules_agree_with_the_library(sample, phone, show):
    show(sample.card)
    frame = as_text([marked(sample.card, row) for row in sample.rows])
    found = phone.evaluate(
        "rows => rows.map(row => "
        "[row.hhid, ...Object.values(scored(new Map(Object.entries(row))).results)])",
        frame.fill_null("").to_dicts(),
    )
    assert_agrees(found, sample.card, frame)
    assert phone.evaluate("() => document.documentElement.scrollWidth") <= 360


def test_tapping_and_typing_shows_the_librarys_result(sample, phone, show):
    card, interviews, rows = sample.card, [], []
    for row in sample.rows:
        group = _entry(card.group_question, row[card.by.column]) if card.by else 0
        questions = card.group_cards[group or 0].questions
        interviews.append([group, [_entry(each, row[each.column]) for each in questions]])
        # What cannot be tapped is left untouched, and 1,5 is typed for one and a half.
        entries = zip(questions, interviews[-1][1], strict=True)
        typed = {
            q.column: "?" if e is None else e.replace(",", ".")
            for q, e in entries
            if not isinstance(e, int)
        }
        rows.append(marked(card, row) | typed | ({card.by.column: "?"} if group is None else {}))
    show(card)
    shown = phone.evaluate(INTERVIEWS, interviews)
    for row, (decision, score, chances) in zip(
        card.score(as_text(rows), id="hhid").rows(), shown, strict=True
    ):
        _, total, *likelihoods, eligible, _, problem = row
        said = {True: "Eligible", False: "Not eligible", None: "Not scored" if problem else ""}
        assert (decision, score) == (said[eligible], "" if total is None else str(total)), row
        for chance, likelihood in zip(chances, likelihoods, strict=False):
            assert (
                chance == ""
                if likelihood is None
                else abs(int(chance[:-1]) - 100 * likelihood) < 0.501
            )


def test_an_empty_field_earns_nothing_but_does_not_apply_does(phone, show):
    show(BULBS)
    _tap(phone, "Straw")
    assert _text(phone) == "Not scored Answer question 2."
    _tap(phone, "blank")
    assert _text(phone).startswith("Eligible The interview ends here.")


def test_next_household_asks_first_in_the_middle_of_an_interview(phone, show):
    show(BULBS)
    _tap(phone, "Straw")
    phone.click("#next")  # The browser says no to the question.
    assert _text(phone) == "Not scored Answer question 2."
    _tap(phone, "Tile")
    phone.click("#next")
    assert _text(phone) == "Not scored Answer question 1."
    _tap(phone, "Straw")
    phone.evaluate("() => { window.confirm = () => true; }")
    phone.click("#next")
    phone.reload()
    assert _text(phone) == "Not scored Answer question 1."


def test_back_and_reload_keep_the_answers(phone, show, tmp_path):
    show(BULBS)
    _tap(phone, "Straw")
    _type(phone, "4")
    (tmp_path / "other.html").write_text("<p>Another page")
    phone.goto((tmp_path / "other.html").as_uri())
    phone.back()
    assert _text(phone) == "Not scored Answer question 3."
    phone.reload()
    _tap(phone, "Flush")
    assert _text(phone).startswith("Eligible Score 30 ")


def test_a_corrected_group_keeps_the_answers_that_it_can(phone, show):
    show(BY_AREA)
    _tap(phone, "Town")
    _tap(phone, "Tin")
    _type(phone, "2")
    assert _text(phone) == "Not eligible Score 31"
    _tap(phone, "Village")
    assert _text(phone) == "Eligible Score 4"
    _tap(phone, "Tile")
    _tap(phone, "Town")
    assert _text(phone) == "Not eligible Score 56"


def test_a_corrected_group_asks_again_where_its_answers_are_finer(phone, show):
    show(BY_AREA)
    _tap(phone, "Village")
    _tap(phone, "Straw")
    _type(phone, "2")
    _tap(phone, "Town")
    assert _text(phone) == "Not scored Answer question 1."
    assert "other answers than “Straw; Tin”. Choose again." in _text(phone, "body")


def test_a_question_on_the_groups_own_column_gets_the_value_that_was_tapped(phone, show):
    card = deepcopy(BY_AREA)
    answers = [{"values": ["Town"], "points": 0}, {"values": ["City"], "points": 40}]
    card["groups"][1] |= {
        "values": ["Town", "City"],
        "questions": [{"column": "area", "answers": answers}],
    }
    show(card)
    phone.click("#groups [value=City]")
    assert _text(phone) == "Not eligible Score 40"


def test_a_stopped_interview_shows_no_cutoff_that_contradicts_it(phone, show):
    show(BULBS)
    assert "Eligible at a score of 35 or less" in _text(phone, "body")
    _tap(phone, "Tile")  # 30 points, which is under the cut-off
    assert _text(phone).startswith("Not eligible The interview ends here.")
    assert "35 or less" not in _text(phone, "body") and "by score" not in _text(phone, "body")


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("41", "Enter a whole number. Allowed: 0 to 40; No answer (99)."),
        ("2.5", "Enter a whole number."),
        ("two", "Enter a whole number."),
        ("99", "This is a code for no answer."),
        ("1,000", "This could be either of two numbers."),
    ],
)
def test_a_rejected_number_says_why(phone, show, typed, why):
    show(BULBS)
    _tap(phone, "Straw")
    _type(phone, typed)
    assert _text(phone, "[data-column=bulbs] .why").startswith(why)
    assert _text(phone) == "Not scored Correct question 2."
    assert phone.evaluate("() => document.querySelectorAll(':checked').length") == 1


def test_a_point_is_not_taken_for_decimals_where_it_may_mark_thousands(phone, show):
    answers = [{"below": 1000, "points": 0}, {"from": 1000, "points": 9}]
    show({"questions": [{"column": "rent", "answers": answers}]}, language="es")
    _type(phone, "1.500")
    assert _text(phone) == "Sin puntaje Corrija la pregunta 1."


def test_a_tapped_range_is_scored_within_the_questions_limits(phone, show):
    answers = [{"below": 0.5, "points": 3}, {"from": 0.5, "points": 9}]
    show({"questions": [{"column": "land", "answers": answers, "allowed": {"least": 0}}]})
    phone.click("[type=radio]")
    assert _text(phone) == "Score 3"
