"""What a committee or a translator does to an exported card."""

import polars as pl
import pytest
from card_tables import Workbook
from published_cards import LOG_FORMULA, MONEY_FORMULA, VULNERABILITY, choice

from povcard import Card, InputError

ROOFS = [
    {"values": [{"code": 1, "label": "Thatch"}], "points": 0, "share": 0.5},
    {"values": [2], "label": "Iron", "points": 3, "share": 0.3},
    {
        "values": [{"code": 3, "label": "Tile"}, {"code": 4, "label": "Slate"}],
        "points": 6,
        "share": 0.2,
    },
]
SIZES = [
    {"from": 1, "below": 3, "points": 9, "share": 0.2},
    {"from": 3, "below": 5, "points": 4, "share": 0.4},
    {"from": 5, "points": 0, "share": 0.4},
]
LOOKUP = [{"scores": [0, 5, 12], "likelihoods": [0.776, 1 / 3, 0.005]}]
BUILT = Card(
    questions=[
        {"column": "roof", "label": "Roof?", "answers": ROOFS, "missing_codes": [9]},
        {"column": "size", "label": "Members?", "whole": True, "answers": SIZES},
        choice("tv", {"No": 0, "Yes": 5}, label="TV?", expression="tvs > 0", kind="yes_no"),
    ],
    cutoff=7,
    lookup=LOOKUP,
    monitoring={"clusters": 10, "households": 100, "errors": []},
).with_checksum()
FIRST = BUILT.questions[0].model_dump() | {"stop": {"not_eligible_from": 6, "lookup": LOOKUP}}
SHORT = Card(
    questions=[FIRST, *BUILT.questions[1:]],
    cutoff=7,
    stops_made_for=7,
    lookup=LOOKUP,
    average_questions=2,
).with_checksum()


@pytest.fixture
def table(tmp_path):
    return Workbook.exported(tmp_path, BUILT)


def test_the_first_sheet_has_a_row_for_each_answer(table):
    rows = list(table.book.worksheets[0].iter_rows(max_row=5, max_col=7, values_only=True))
    assert rows == [
        ("column", "question", "answer", "points", "values", "from", "below"),
        ("roof", "Roof?", "Thatch", 0, 1, None, None),
        ("roof", "Roof?", "Iron", 3, 2, None, None),
        ("roof", "Roof?", "Tile; Slate", 6, "3; 4", None, None),
        ("size", "Members?", "1–2", 9, None, 1, 3),
    ]


def test_rewording_one_row_and_a_new_cutoff_need_no_refit(table):
    table.put(3, question="What is the roof made of?", answer="Metal sheets")
    table.set("cut-off", 9)
    card = table.imported().card
    assert (card.questions[0].label, card.questions[0].answers[1].label) == (
        "What is the roof made of?",
        "Metal sheets",
    )
    assert (card.cutoff, card.needs_refit, card.monitoring) == (9, False, BUILT.monitoring)
    assert card.questions[0].answers[1].share == 0.3


def test_a_translation_keeps_the_labels_that_files_are_checked_against(tmp_path):
    table = Workbook.exported(tmp_path, BUILT, language="fr")
    table.put(2, **{"question (fr)": "Toit ?", "answer (fr)": "Chaume"})
    table.put(4, **{"answer (fr)": "Tuile; Ardoise"})
    card = table.imported().card
    roof = card.questions[0]
    assert (roof.label, card.needs_refit) == ({"en": "Roof?", "fr": "Toit ?"}, False)
    assert roof.answers[0].label == {"en": "Thatch", "fr": "Chaume"}
    slate = roof.answers[2].values[1]
    assert (slate.label, slate.printed) == ("Slate", {"en": "Slate", "fr": "Ardoise"})
    assert card.questions[1] == BUILT.questions[1]


def test_a_language_is_added_by_its_name_and_the_first_may_be_named(table):
    table.put(2, **{"Question (French)": "Toit ?"})
    assert table.notes() == ["language_assumed"]
    table.set("language", "ES")
    assert table.imported().card.languages == ("es", "fr")


def test_edited_points_need_a_refit_until_the_lookup_is_deleted(table):
    table.put(3, points=4)
    result = table.imported()
    assert (result.card.needs_refit, result.card.checksum) == (True, BUILT.checksum)
    assert all(word in str(result.messages[0]) for word in ("'roof'", "refit", "cutoff", "look-up"))
    del table.book["look-up"]
    card = table.imported().card
    assert (card.checksum, card.monitoring, table.notes()) == (None, None, ["now_typed"])
    assert card.score(pl.DataFrame({"roof": [2], "size": [3], "tvs": [1]}))["score"][0] == 4 + 4 + 5


def test_an_edit_is_seen_without_the_hidden_sheet_and_a_damaged_one_is_refused(table):
    table.put(3, points=4)
    table.book["povcard"]["A2"] = table.book["povcard"]["A2"].value[:-20]
    with pytest.raises(InputError, match="hidden sheet"):
        table.imported()
    del table.book["povcard"]
    assert table.imported().card.needs_refit


def test_clearing_the_checksum_keeps_a_lookup_of_ones_own(table):
    table.put(2, "look-up", **{"likelihood (national)": "80%"})
    assert table.imported().card.needs_refit
    table.set("checksum", None)
    card = table.imported().card
    assert (card.needs_refit, card.lookup[0].likelihoods) == (False, (0.8, 1 / 3, 0.005))


def test_a_committee_drops_a_question_and_merges_answers(table):
    table.delete(column="tv")
    table.put(5, below=5)
    table.delete(column="size", points=4)
    table.put(2, values="1; 2", points=None)
    table.delete(answer="Iron")
    card = table.imported().card
    roof, size = card.questions
    assert [(e.code, e.label or e.printed) for e in roof.answers[0].values] == [
        (1, "Thatch"),
        (2, "Iron"),
    ]
    assert [(e.label, e.start, e.below, e.share) for e in size.answers] == [
        (None, 1, 5, None),
        (None, 5, None, None),
    ]
    assert (roof.answers[0].label, roof.missing_codes, card.needs_refit) == (None, (9,), True)


def test_a_question_without_points_is_never_scored(table, tmp_path):
    table.add(column="radio", question="Radio?", answer="Yes")
    table.add(answer="No")
    del table.book["look-up"]
    result = table.imported()
    assert "D10, D11" in str(result.messages[-1])
    with pytest.raises(InputError) as caught:
        result.card.score(pl.DataFrame({"roof": [2], "size": [3], "tvs": [1], "radio": ["No"]}))
    assert caught.value.code == "card.needs_refit"
    again = Workbook.exported(tmp_path, result.card)
    assert again.rows(points=None) == [10, 11]
    assert again.imported().card == result.card
    again.put(10, points=2)
    again.put(11, points=0)
    assert not again.imported().card.needs_refit


def test_a_question_is_renamed_on_every_sheet_or_not_at_all(table):
    for row in table.rows(column="tv"):
        table.put(row, column="television")
    assert table.mistakes() == {"questions!A4": "renamed"}
    table.put(4, "questions", column="television")
    card = table.imported().card
    assert (card.questions[2].expression, card.needs_refit) == ("tvs > 0", False)


def test_wording_is_not_taken_for_a_range_and_a_needed_sheet_is_missed(table):
    table.put(5, answer="1-3")
    assert table.mistakes() == {"card!C5": "range_reworded"}
    del table.book["questions"]
    assert table.mistakes() == {"questions": "sheet_gone"}


def test_answers_are_not_merged_by_their_wording_alone(table):
    table.put(2, answer="Thatch; Iron")
    table.delete(answer="Iron")
    assert table.mistakes() == {"card!C2": "wording_moved"}
    table.put(2, values="1; 2")
    assert [each.code for each in table.imported().card.questions[0].answers[0].values] == [1, 2]


def test_stop_rules_hold_for_one_cutoff_and_may_be_deleted(tmp_path):
    table = Workbook.exported(tmp_path, SHORT)
    table.set("cut-off", 8)
    assert table.mistakes() == {"settings!B4": "stops_cutoff"}
    del table.book["stops"]
    card = table.imported().card
    assert (card.has_stops, card.needs_refit, card.average_questions) == (False, False, None)


@pytest.mark.parametrize("dropped", [["roof"], ["size", "tv"]])
def test_questions_are_dropped_from_a_short_interview(dropped, tmp_path):
    table = Workbook.exported(tmp_path, SHORT)
    for column in dropped:
        table.delete(column=column)
    assert table.imported().card.needs_refit
    del table.book["look-up"]
    card = table.imported().card
    assert (card.has_stops, card.needs_refit, len(card.questions)) == (
        False,
        False,
        3 - len(dropped),
    )


def test_a_typed_card_says_that_its_lookup_may_be_stale(tmp_path):
    table = Workbook.exported(tmp_path, VULNERABILITY)
    table.put(2, points=31)
    assert table.notes() == ["lookup_kept"]


def test_one_likelihood_changes_where_lines_have_their_own_steps(tmp_path):
    food = {"line": "food", "scores": [0, 3, 9], "likelihoods": [0.5, 0.5, 0.1]}
    table = Workbook.exported(tmp_path, Card(questions=BUILT.questions, lookup=[*LOOKUP, food]))
    for row in table.rows("look-up", **{"likelihood (food)": 0.1}):
        table.put(row, "look-up", **{"likelihood (food)": 0.2})
    national, food = table.imported().card.lookup
    assert (national, food.scores, food.likelihoods) == (BUILT.lookup[0], (0, 9), (0.5, 0.2))


def test_a_term_and_its_plain_fact_are_added(tmp_path):
    table = Workbook.exported(tmp_path, LOG_FORMULA)
    table.add(column="root", points=1.25e-12, type="coefficient", expression="SQRT(land)")
    table.add("facts", column="land", question="Hectares?", least=0, missing_codes="98; 99")
    card = table.imported().card
    assert card.questions[:-1] == LOG_FORMULA.questions
    added = card.questions[-1]
    assert (added.coefficient, added.source_ranges["land"].least) == (1.25e-12, 0)
    assert (added.source_missing_codes, card.source_labels["land"]) == (
        {"land": (98, 99)},
        "Hectares?",
    )


def test_refusals_of_the_whole_card_name_a_cell_too(tmp_path):
    table = Workbook.exported(tmp_path, MONEY_FORMULA)
    table.put(5, column="rooms / size")
    assert table.mistakes() == {"card!B5": "derived_differently"}
    table = Workbook.exported(tmp_path, SHORT)
    table.set("constant", 2)
    assert table.mistakes() == {"stops!A2": "cannot_stop"}


def test_a_row_without_its_group_is_not_given_to_the_last_one(tmp_path):
    table = Workbook.exported(tmp_path, MONEY_FORMULA)
    table.add(column="land", points=5, type="coefficient")
    table.put(2, "groups", **{"cut-off": None})
    assert table.mistakes() == {"card!A6": "no_group", "groups!D2": "group_lacks_cutoff"}
