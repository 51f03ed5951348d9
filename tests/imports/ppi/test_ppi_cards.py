"""Cards from made-up PPI workbooks, in the layouts that published ones have."""

import polars as pl
import pytest
from ppi_workbooks import (
    HEADER,
    INSTRUCTION,
    LINES,
    MIDDLE,
    POOR,
    RICH,
    STOVE,
    lookup,
    scorecard,
)
from pytest import approx

NATIONAL = [0, 0.9, 30, 0.66, 101, 0.1]


def results(card, *households):
    """Each household's score and likelihood, one after another."""
    columns = [each.column for each in card.questions]
    frame = pl.DataFrame(households or [POOR, MIDDLE, RICH], schema=columns, orient="row")
    return [each for row in card.score(frame).select("score", "likelihood").rows() for each in row]


def codes(result):
    return [each.code.removeprefix("imports.ppi_") for each in result.messages]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (1, NATIONAL),
        (2, [0, 1, 25, 0.875, 100, 0.5]),
        (3, [0, 0.8, 28, 0.604, 100, 0.1]),
        (4, [9, 0.455, 34, 0.33, 90, 0.05]),
    ],
)
def test_each_line_scores_as_its_tables_say(imported, line, expected):
    result = imported(line)
    assert results(result.card) == approx(expected)
    assert (result.format, result.card.lines) == ("ppi", (LINES[line - 1],))
    assert result.card.name == f"Atlantis 2020 PPI®, {LINES[line - 1]}"
    assert codes(result) == (["read", "totals_over"] if line == 1 else ["read"])


def test_lines_share_all_but_their_points(imported):
    def shape(card):
        return [(q.column, q.label, q.options) for q in card.questions]

    assert shape(imported(1).card) == shape(imported(4).card)
    assert [column for column, _, _ in shape(imported(1).card)] == ["q1", "q2", "q3"]


def test_wording_keeps_its_instruction_and_names_its_language(imported):
    assert imported().card.questions[2].label == {"en": f"{STOVE} [{INSTRUCTION}]"}


@pytest.mark.parametrize("printed", ["C. Lakes", "c) Lakes", "C.Lakes", "C  Lakes", " C- Lakes "])
def test_an_answer_is_its_letter_its_words_or_both(book, imported, printed):
    book["Scorecard"][6][2] = printed
    households = [(each, "b", "no") for each in (printed, "C", "c", "lakes", "C. Lakes")]
    assert results(imported().card, *households) == approx([30, 0.66] * 5)


def test_a_repeated_letter_scores_only_with_its_words_or_code(book, imported):
    book["Scorecard"][6][2] = "B. Lakes"
    result = imported()
    households = [(each, "C", "B") for each in ("B", "B. Hills", "Lakes", "B1", "b2")]
    assert results(result.card, *households)[::2] == [None, 0, 8, 0, 8]
    assert "repeated_letters" in codes(result)


def test_repeated_words_score_only_with_their_letter(book, imported):
    book["Scorecard"][6][2] = "C. Hills"
    households = [(each, "C", "B") for each in ("Hills", "B. Hills", "C. Hills", "C")]
    assert results(imported().card, *households)[::2] == [None, 0, 8, 8]


def test_answers_without_letters_keep_their_first_word(book, imported):
    for row, text in zip((4, 5, 6), ("A cape", "TV hill", "Lakes"), strict=True):
        book["Scorecard"][row][2] = text
    assert [each.code for each in imported().card.questions[0].options] == [
        "A cape",
        "TV hill",
        "Lakes",
    ]


def test_an_empty_cell_is_zero_where_it_must_be(book, imported):
    book["Scorecard"][11][3:] = []
    book["Scorecard"][5][3] = None
    result = imported()
    assert results(result.card) == approx(NATIONAL)
    assert "(row 6, 12)" in result.notes[1]


def test_points_merged_across_answers_belong_to_each(imported):
    def merge(file):
        file.get_worksheet_by_name("Scorecard").merge_range("D8:D9", 50, file.add_format())

    assert results(imported(finish=merge).card)[::2] == [0, 58, 101]


@pytest.mark.parametrize(
    "typed",
    [lambda p: round(100 * p, 1), lambda p: f"{p:.1%}", lambda p: f"{p:.1%}".replace(".", ",")],
)
def test_likelihoods_may_be_percentages(book, imported, typed):
    for row in book["Look-up Tables"][HEADER + 1 : -2]:
        row[1:] = map(typed, row[1:])
    assert results(imported().card) == approx(NATIONAL)


def test_a_tiny_likelihood_keeps_its_digits(book, imported):
    book["Look-up Tables"][HEADER + 101][1] = 1.234567e-12
    assert imported().card.lookup[0].likelihoods[-1] == 1.234567e-12


def test_tables_may_start_anywhere_and_have_empty_rows_and_totals(book, imported):
    book["Scorecard"].insert(12, [None, None, "Total", 101, 100, 100, 99])
    book["Scorecard"].insert(7, [])
    book["Scorecard"].append([None, None, "A footnote under the answers."])
    book["Look-up Tables"][HEADER + 1 : -2] = book["Look-up Tables"][HEADER + 1 : -2][::-1]
    card = imported(corner=(4, 2)).card
    assert results(card) == approx(NATIONAL)
    assert [len(each.answers) for each in card.questions] == [3, 3, 2]


def test_headers_may_take_two_rows(book, imported):
    for name, width in (("Scorecard", 3), ("Look-up Tables", 1)):
        upper, lower = book[name][HEADER - 1 : HEADER + 1]
        upper[:width], lower[:width] = lower[:width], upper[:width]
    assert results(imported().card) == approx(NATIONAL)


def test_columns_of_points_without_names_are_refused(book, refusal):
    book["Scorecard"][HEADER][3:] = ["Points"]
    assert refusal().code == "imports.ppi_unnamed_points"


def test_a_spanish_workbook(book, imported):
    card, table = book.pop("Scorecard"), book.pop("Look-up Tables")
    book |= {"Tarjeta de Puntuación": card, "Tarjeta de Probabilidades": table}
    card[HEADER][:4] = ["No.", "Indicadores", "Respuestas", "Línea Nacional de Pobreza"]
    table[HEADER][0] = "Puntos"
    card[4][1], card[7][1] = "¿Dónde vive el hogar?", "¿Cuántos miembros tiene el hogar?"
    card[10][1] = "¿Tiene el hogar estufa?"
    result = imported("linea nacional de pobreza")
    assert (results(result.card), result.card.languages) == (approx(NATIONAL), ("es",))


def test_an_older_card_has_one_column_of_points_and_ranges_of_scores(book, imported):
    book["Scorecard"] = [["Indicator", "Response", "Points", "Score"]] + [
        [f"{row[0]}. {row[1]}" if row[0] else None, row[2], row[4]] for row in scorecard()[4:12]
    ]
    book["Look-up Tables"] = [["Score", "Food", "National"], ["0-24", 60, 80], ["25-100", 0.5, 30]]
    assert results(imported("food").card) == approx([0, 0.6, 25, 0.005, 100, 0.005])
    assert results(imported("national").card)[1::2] == approx([0.8, 0.3, 0.3])


@pytest.fixture
def two_cards(book):
    """The short card lacks the second question, and its look-up comes first."""
    short, table = [row for at, row in enumerate(scorecard()) if at not in (7, 8, 9)], lookup()
    short[7], table[HEADER + 1][1] = [2, STOVE, "A. Yes", 79, 80, 90, 91], 0.99
    book["Look-up Tables 2Q"], book["Scorecard 2Q"] = table, short
    book["Scorecard 3Q"] = book.pop("Scorecard")
    book["Look-up Tables 3Q"] = book.pop("Look-up Tables")


@pytest.mark.usefixtures("two_cards")
def test_each_of_two_cards_has_its_own_lookup_and_they_share_columns(imported, refusal):
    assert "'Scorecard 2Q' and 'Scorecard 3Q'" in str(refusal())
    assert refusal(sheet="How to Use").code == "imports.ppi_unknown_sheet"
    assert results(imported(sheet="Scorecard 3Q").card) == approx(NATIONAL)
    short = imported(sheet="2q").card
    assert [each.column for each in short.questions] == ["q1", "q3"]
    assert results(short, ("B", "B")) == [0, 0.99]


@pytest.mark.usefixtures("two_cards")
def test_a_card_never_takes_another_cards_lookup(book, refusal):
    del book["Look-up Tables 3Q"]
    assert refusal(sheet="3Q").code == "imports.ppi_unpaired_sheet"
    del book["Scorecard 2Q"]
    assert refusal().code == "imports.ppi_unpaired_sheet"


def test_a_cutoff_is_a_score(imported, refusal):
    frame = pl.DataFrame([POOR, MIDDLE, RICH], schema=["q1", "q2", "q3"], orient="row")
    assert imported(cutoff=30).card.score(frame)["eligible"].to_list() == [True, True, False]
    assert {refusal(cutoff=each).code for each in (0.5, -1, 1500)} == {"imports.ppi_bad_cutoff"}


@pytest.mark.parametrize(
    ("sheet", "row", "column", "value", "code"),
    [
        ("Scorecard", 8, 3, "n/a", "bad_points"),
        ("Scorecard", 8, 2, None, "points_without_answer"),
        ("Scorecard", 11, 2, None, "points_without_answer"),
        ("Scorecard", 10, 0, None, "unnumbered_question"),
        ("Scorecard", 10, 0, 2, "repeated_number"),
        ("Scorecard", 7, 1, None, "incomplete_question"),
        ("Scorecard", 6, 2, "B. Hills", "repeated_answer"),
        ("Look-up Tables", 20, 1, None, "bad_likelihood"),
        ("Look-up Tables", 20, 1, 77.2, "bad_likelihood"),
        ("Look-up Tables", 20, 0, "x", "bad_score"),
    ],
)
def test_a_faulty_cell_is_refused_by_sheet_and_row(book, refusal, sheet, row, column, value, code):
    book[sheet][row][column] = value
    error = refusal(accept_conflicts=True)
    assert error.code == f"imports.ppi_{code}"
    assert f"sheet {sheet!r}, row {row + 1}" in str(error)


def test_a_workbook_without_its_lookup_is_refused(book, refusal):
    del book["Look-up Tables"]
    assert refusal().code == "imports.ppi_no_lookup"


@pytest.mark.parametrize(
    ("sheet", "row", "column", "value", "words"),
    [
        ("Look-up Tables", HEADER, 1, "Food Poverty Line", "same place is 'Food Poverty Line'"),
        ("Look-up Tables", 20, 1, 0.2, "rises at the score 17"),
        ("Look-up Tables", HEADER + 101, 1, 0.95, "rises with the score, from 90.0% to 95.0%"),
        ("Scorecard", 6, 3, None, "may have been lost (row 7)"),
        ("Scorecard", 6, 3, 88, "can total 168"),
    ],
)
def test_a_contradiction_stops_only_its_own_line(
    book, imported, refusal, sheet, row, column, value, words
):
    book[sheet][row][column] = value
    error = refusal()
    assert error.code == "imports.ppi_conflicts"
    assert words in str(error)
    assert any(words in each for each in imported(accept_conflicts=True).notes)
    assert codes(imported(2)) == ["read"]


@pytest.mark.parametrize(
    ("sheet", "rows", "words"),
    [
        ("Scorecard", slice(7, 10), "no question numbered 2"),
        ("Scorecard", slice(10, 12), "total at most 71"),
        ("Look-up Tables", slice(20, 21), "no row for the score 16"),
        ("Look-up Tables", slice(60, None), "ends at 55"),
    ],
)
def test_lost_rows_are_a_contradiction(book, refusal, sheet, rows, words):
    del book[sheet][rows]
    assert words in str(refusal())


def test_fractions_among_percentages_are_a_contradiction(book, refusal):
    for row in book["Look-up Tables"][HEADER + 1 : -2]:
        row[2:] = [100 * each for each in row[2:]]
    assert "may be fractions" in str(refusal())


def test_totals_far_short_of_the_lookup_and_footnotes_are_noted(book, imported):
    book["Scorecard"][7][3], book["Scorecard"][HEADER][3] = 23, f"{LINES[0]}*"
    book["Scorecard"].append(["* As of 2014."])
    result = imported()
    assert codes(result) == ["read", "footnote", "totals_short"]
    assert "from 0 to 74" in result.notes[2]
