"""What a table says of its columns reaches the card, and no coding of yes and no is misread."""

import pandas as pd
import polars as pl
import pyreadstat
import pytest

import povcard

HEAD = "term,coefficient,values\n_cons,100\n"


@pytest.mark.parametrize(
    "rows",
    [
        "tv = 'yes',10",
        "tv = yes,10",
        "tv = 'Oui',10",
        "tvTRUE,10",
        "tv,10,yes/no",
        "tv,10,Yes; No",
        "tv <> 'no',10",
        "(tv = 'yes') * size,5",
        "CASE tv WHEN 'Y' THEN 10 ELSE 0 END,1",
        "tv = 'no',-10\nsize,5",
    ],
)
def test_a_yes_is_read_in_any_coding_and_another_code_is_unscored(rows, predict):
    tv = ["Yes", "no", "1", "0", "Oui", "Non", "Sí", "TRUE", "2", "Maybe"]
    expected = [110, 100, 110, 100, 110, 100, 110, 110, None, None]
    assert predict(f"{HEAD}{rows}\n", {"tv": tv, "size": [2] * 10}) == expected


def test_a_labelled_no_is_read_by_its_label(imported, tmp_path):
    data = pd.DataFrame({"tv": [1, 2], "size": [2, 2]})
    labels = {"tv": {1: "Yes", 2: "No"}}
    pyreadstat.write_dta(data, tmp_path / "a.dta", variable_value_labels=labels)
    card = imported(f"{HEAD}tv = 'yes',10\n(tv = 'yes') * size,3\n").card
    povcard.score(card, tmp_path / "a.dta", tmp_path / "scores.csv")
    assert pl.read_csv(tmp_path / "scores.csv")["predicted"].to_list() == [116, 100]


def test_an_expression_may_give_a_blank_yes_or_no_a_value(predict):
    text = f"{HEAD}\"COALESCE(tv, 'no') = 'yes'\",10\nsize,1\n"
    assert predict(text, {"tv": ["1", None], "size": [2, 2]}) == [112, 102]


ROOFS = {"roof": ["Thatch", "Metal", "Tile", "Metl"], "size": [2, 2, 2, 2]}
DUMMIES = "roof = 'Metal',10\n\"roof IN ('Metal', 'Tile')\",5\n(roof = 'Tile') * size,1\n"


def test_a_value_that_no_term_names_is_the_base(predict, imported):
    assert predict(HEAD + DUMMIES, ROOFS) == [100, 115, 107, 100]
    assert any("Any value of 'roof'" in note for note in imported(HEAD + DUMMIES).notes)


@pytest.mark.parametrize(
    "row", ["roof = 'Thatch',0", "roof = 'Thatch',(base)", "roof,0,Thatch; Metal; Tile"]
)
def test_a_complete_list_leaves_other_values_unscored(row, predict, imported):
    text = f"{HEAD}{row}\n{DUMMIES}"
    assert predict(text, ROOFS) == [100, 115, 107, None]
    answers = imported(text).card.questions[0].answers
    assert [(each.values[0].code, each.points) for each in answers] == [
        ("Thatch", 0),
        ("Metal", 15),
        ("Tile", 5),
    ]


@pytest.mark.parametrize("cell", ["0.000", "(omitted)"])
def test_a_dropped_dummy_is_not_the_base(cell, predict):
    assert predict(f"{HEAD}roof = 'Tile',{cell}\nroof = 'Metal',10\n", ROOFS)[0] == 100


def test_a_zero_in_one_formula_alone_is_not_the_base(predict):
    text = "term,size = 2,size = 3\n_cons,100,1\nroof = 'Metal',10,1\nroof = 'Tile',5,0\n"
    assert predict(text, ROOFS) == [100, 110, 105, 100]


def test_a_yes_may_have_another_code(predict):
    text = f"{HEAD}tv = 'yes',10,1 = Yes; 2 = No\n"
    assert predict(text, {"tv": [1, 2, 9]}) == [110, 100, None]


def test_codes_may_have_labels(predict):
    text = f"{HEAD}2.region,10,1 = North; 2 = South\n2.region#c.size,1\n"
    households = {"region": ["1", "2", "south", "3"], "size": [2, 2, 2, 2]}
    assert predict(text, households) == [100, 112, 112, None]


def test_a_range_holds_for_every_term(predict):
    text = f"{HEAD}size^2,1,whole 1 to 30\nx,1,-100 to 0\n"
    households = {"size": [3, 99, 2.5, 3], "x": [-99, 0, 0, 1]}
    assert predict(text, households) == [10, None, None, None]


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        ("roof = 'Metl',1,Thatch; Metal", "unlisted_value"),
        ("roof,1,Thatch; Metal", "words_as_number"),
        ("tv,1,1 = Yes; 2 = No", "words_as_number"),
        ("size,1,a lot", "unknown_values"),
        ("size,1,9 to 1", "unknown_values"),
        ("size,1,0 to 1.000", "unknown_values"),
        ("rooms / size,1,1 to 9", "values_of_several"),
    ],
)
def test_values_that_do_not_suit_are_refused(rows, code, refusal):
    refusal(f"{HEAD}{rows}\n", code, row=3)


def test_a_terms_wording_is_never_that_of_the_plain_fact(imported):
    card = imported(
        "term,coefficient,label,label::Français (fr)\n"
        "ln(size),1,Log of size,\nsize,0,People,Personnes\nln(land),1,Log of land,\n"
        "age^2,1,How old is the head?,\nroof = 1,0,Thatch,Chaume\nroof = 2,1,Metal,Tôle\n"
    ).card
    assert card.source_labels == {
        "size": {"en": "People", "fr": "Personnes"},
        "age": {"en": "How old is the head?"},
    }
    assert card.questions[1].label == {"en": "Log of land"}
    assert card.questions[3].options[1].printed == {"en": "Metal", "fr": "Tôle"}


def test_the_names_of_r_are_split(predict):
    text = ",Estimate\n(Intercept),100\nroofMetal,10\nroofTile,5\nroofTile:size,1\n"
    assert predict(text, ROOFS) == [100, 110, 107, 100]
    text = ",Estimate\n(Intercept),100\nhasTv,10\nhasRadio,5\n"
    assert predict(text, {"hasTv": [1], "hasRadio": [0]}) == [110]
    text = f"{HEAD}roof,0,thatch; tin sheet\nrooftin sheet,3\n"
    assert predict(text, {"roof": ["thatch", "tin sheet"]}) == [100, 103]


LONG = (
    "group,term,coefficient\narea = 'Urban',_cons,200\narea = 'Urban',rooms,20\n"
    "area = 'Urban',_cutoff,210\narea = 'Rural',_cons,100\narea = 'Rural',_cutoff,80\nall,size,-5\n"
)
WIDE = "term,area = 'Urban',area = 'Rural'\n_cons,200,100\nrooms,20,\nsize,-5,-5\nCut-off,210,80\n"


@pytest.mark.parametrize("text", [LONG, WIDE])
def test_each_group_has_its_own_formula_and_cutoff(text, imported):
    households = {"area": ["Urban", "Rural", "Camp"], "rooms": [1, None, 1], "size": [2, 2, 2]}
    scores = imported(text).card.score(pl.DataFrame(households))
    assert scores.select("predicted", "eligible").rows() == [(210, True), (90, False), (None, None)]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("all", "", "no_group"),
        ("area = ", "", "no_group"),
        ("all", "zone = 1", "groups_by_several"),
        ("all", "\"area IN ('Urban', 'Camp')\"", "groups_overlap"),
        ("area = 'Rural',_cutoff,80\n", "", "cutoff_missing"),
    ],
)
def test_groups_that_are_unclear_are_refused(old, new, code, refusal):
    refusal(LONG.replace(old, new), code)
