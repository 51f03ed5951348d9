"""An export names the text that has no translation, and the questions that have no wording."""

from published_cards import LOG_FORMULA, choice, term

from povcard import Card
from povcard.exports.card_table.translations import translation_notes


def said(card, *languages):
    return {
        note.code.partition("table_")[2]: note.values["texts"]
        for note in translation_notes(card, languages)
    }


def test_text_without_a_translation_is_named_but_ranges_and_yes_or_no_are_not():
    roof = [
        {"values": [1], "label": {"en": "Thatch", "fr": "Chaume"}, "points": 0},
        {"values": [{"code": 2, "label": "Tile"}, "Slate"], "points": 3},
    ]
    size = [{"below": 4, "points": 5}, {"from": 4, "points": 0}]
    card = Card(
        name={"en": "Our card"},
        questions=[
            {"column": "roof", "label": {"en": "Roof?", "fr": "Toit ?"}, "answers": roof},
            {"column": "size", "label": "Members?", "answers": size},
            choice("tv", {"Yes": 2, "No": 0}, label={"en": "TV?", "fr": "Télé ?"}),
        ],
        bands=[{"name": {"en": "Low", "fr": "Bas"}}, {"name": "High", "from": 5}],
    )
    assert said(card, "en") == {}
    assert said(card, "fr") == {"untranslated": "'Our card', 'Members?', 'Tile', 'Slate', 'High'"}


def test_plain_wording_is_no_translation():
    card = Card(questions=[choice("roof", {"Thatch": 0, "Tile": 3}, label="Roof?")])
    assert said(card) == said(card, "en") == {}
    assert said(card, "fr") == {"one_wording": "'Roof?', 'Thatch', 'Tile'"}


def test_questions_and_plain_facts_that_read_as_column_names_are_named():
    assert said(LOG_FORMULA) == {"column_names": "'tv'"}
    questions = [term("LN(hh_size)", 1), choice("Is there a radio?", {"Yes": 1, "No": 0})]
    assert said(Card(questions=questions)) == {"column_names": "'hh_size'"}
