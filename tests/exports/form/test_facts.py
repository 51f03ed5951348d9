"""Forms ask the plain facts, compute what is derived, and agree with the scorer."""

import math
import random

import polars as pl
import pytest
from exports import samples
from exports.form.engines import SERVERS, asked, exported, sheet
from field_survey import INDICATORS, field_card, households_and_members, study_for
from published_cards import LOG_FORMULA, SAMPLES, assert_results, choice, term

import povcard
from povcard import Card


def form_of(card, **options):
    return povcard.export(card, "xlsform", **options).content


def entries(row):
    """What an enumerator enters, under the names of every group's copy too."""
    own = {name: str(value).lower() for name, value in row.items()}
    own |= {"roof": "none_of_these"} if own.get("roof") == "thatch" else {}
    copies = {f"g{at}_{name}": each for name, each in own.items() for at in (1, 2)}
    return {"household_id": "a", "household_size": "3", **own, **copies}


def results(interviews, names):
    frame = pl.DataFrame({name: [each[name] for each in interviews] for name in names})
    return frame.with_columns(eligible=pl.col("eligible") == "1")


def scored(card, form, interviews, server, folder, **more):
    return povcard.score(card, exported(form, interviews, server, folder, **more)).frame


@pytest.mark.parametrize("name", SAMPLES)
def test_a_published_card_gives_its_results_in_the_form_and_from_each_server(name, fill, tmp_path):
    card, households, expected = SAMPLES[name]
    form = form_of(card)
    interviews = fill(form, map(entries, households.to_dicts()))
    assert all(each.accepted for each in interviews)
    assert_results(results(interviews, expected.columns), expected)
    for server in SERVERS[:4]:
        assert_results(scored(card, form, interviews, server, tmp_path), expected)


def test_each_fact_is_asked_once_in_its_own_words_and_no_term_ever_is():
    for derive in (True, False):
        form = form_of(LOG_FORMULA, derive=derive)
        assert asked(form) == ["household_id", "size", "age", "children", "roof", "tv"]
    labels = {row["name"]: row["label"] for row in sheet(form, "survey")}
    assert (labels["size"], labels["children"]) == ("People who live here [size]", "Children")


HOME = {"household_id": "a", "size": "2", "age": "25", "children": "0", "roof": "metal", "tv": "no"}


@pytest.mark.parametrize("server", SERVERS[:4])
def test_a_fact_corrected_on_the_server_is_the_one_scored(fill, server, tmp_path):
    form = form_of(LOG_FORMULA)
    (interview,) = fill(form, [HOME])
    interview.values |= {("size",): "7", ("roof",): "none_of_these"}
    score = scored(LOG_FORMULA, form, [interview], server, tmp_path)["score"].item()
    assert score == pytest.approx(7.31 - 0.41237 * math.log(7) + 0.0123 * 25 - 0.00011 * 625)


def test_show_points_shows_the_prediction_and_the_band(fill):
    (interview,) = fill(form_of(LOG_FORMULA, show_points=True), [HOME])
    # 7.31 - 0.41237 ln 2 + 0.3075 - 0.06875 + 0.18 is 7.442917, whose exponential is 1707.72.
    assert interview.shown["note_score"] == "Score = 7.442917"
    assert interview.shown["note_predicted"] == "Predicted welfare = 1707.72"
    assert interview.shown["note_points_1"] == "LN(size): Points = -0.285833"
    bands = [text for name, text in interview.shown.items() if name.startswith("note_band")]
    assert bands == ["Band = None"] and "note_not_eligible" in interview.shown


@pytest.mark.parametrize(
    ("expression", "coefficient", "x", "score", "shown"),
    [
        ("x", 1e-7, "3", 3e-7, "0.000000"),
        ("POWER(x, 2)", 2.5e-12, "3000000", 22.5, "22.500000"),
        ("1 / x", 1e9, "40000000000", 0.025, "0.025000"),
        ("x", -9e8, "12.5", -1.125e10, "-11250000000.000000"),
        ("FLOOR(x) - CEIL(x) * 3", 1, "-2.5", 3, "3.000000"),
        ("ROUND(x) + x % 2", 1, "-2.5", -3.5, "-3.500000"),
    ],
)
def test_tiny_huge_and_negative_numbers(fill, expression, coefficient, x, score, shown):
    card = Card(questions=[term(expression, coefficient)])
    (interview,) = fill(form_of(card, show_points=True), [entries({"x": x})])
    assert float(interview["score"]) == pytest.approx(score, rel=1e-12, abs=1e-12)
    assert interview.shown["note_score"] == f"Score = {shown}"


@pytest.mark.parametrize(
    ("expression", "good", "bad"),
    [
        ("LN(a)", {"a": 0.5}, {"a": 0}),
        ("b / a", {"a": -1}, {"a": 0}),
        ("SQRT(a)", {"a": 0}, {"a": -1}),
        ("b / (a - b)", {"a": 3}, {"a": 2}),
        ("CASE WHEN b > 2 THEN LN(a) ELSE 0 END", {"a": 0}, {"a": 0, "b": 3}),
        ("POWER(b, a)", {"a": 3}, {"a": 2000}),
    ],
)
def test_what_would_leave_a_household_unscored_is_caught_in_the_interview(
    fill, expression, good, bad
):
    form = form_of(Card(questions=[term(expression, 1)]))
    first, second = fill(form, [entries({"b": 2} | each) for each in (good, bad)])
    assert first.accepted and first["score"] is not None
    assert not second.accepted and second["score"] is None


def test_no_answer_may_be_sent_though_it_leaves_the_household_unscored(fill, tmp_path):
    codes = {"a": [99], "roof": [-1]}
    card = Card(questions=[term("(roof = 'Tin') / (a - 1)", 1, source_missing_codes=codes)])
    form = form_of(card)
    rows = [{"a": 99, "roof": "tin"}, {"a": 3, "roof": -1}, {"a": 3, "roof": "tin"}]
    interviews = fill(form, map(entries, rows))
    assert all(each.accepted for each in interviews)
    assert [each["score"] for each in interviews] == [None, None, "0.5"]
    for server in ("central", "kobo_labels"):
        assert scored(card, form, interviews, server, tmp_path)["score"].to_list() == [
            None,
            None,
            0.5,
        ]


def test_every_function_gives_the_scorers_value(fill):
    # The last question shows that an interview took place where all the others are blank.
    card = Card(questions=[*samples.formula_card().questions, choice("c", {1: 0, 2: 0, 3: 0})])
    draw = random.Random(0)
    numbers = [-3, -0.5, 0, 0.7, 1, 2, 3, 7, 8.25, None]
    rows = [
        {"a": draw.choice(numbers), "b": draw.choice(numbers), "c": 1 + n % 3} for n in range(60)
    ]
    marks = [
        {f"{n}_applies": "blank" if row[n] is None else "number" for n in "ab"} for row in rows
    ]
    interviews = fill(form_of(card), [entries(a) | b for a, b in zip(rows, marks, strict=True)])
    expected = card.score(pl.DataFrame(rows, strict=False))["score"].to_list()
    assert [each["score"] and int(each["score"]) for each in interviews] == expected
    assert len(set(expected)) > 30


WORDS = Card(
    questions=[
        term("walls = 'Mud brick'", 1),
        term("radio = 'Yes'", 2),
        term("CASE WHEN car THEN 1 ELSE 0 END", 4),
        term("phone", 8, allowed={"least": 0, "most": 1, "whole": True}),
        term("COALESCE(land, 0) > 2", 16),
        term("SELECTED(owns, 'Solar panel')", 32),
        term("SELECTED(owns, 'fan')", 64),
    ],
    source_labels={"walls": {"en": "Walls", "fr": "Murs"}, "owns": {"en": "Owns", "fr": "Biens"}},
)


@pytest.mark.parametrize("server", SERVERS)
def test_choices_are_read_back_by_name_or_label_in_any_language(fill, server, tmp_path):
    rich = {"walls": "mud_brick", "radio": "yes", "car": 1, "phone": 1, "owns": "solar_panel fan"}
    poor = {"walls": "none_of_these", "radio": "no", "car": 0, "phone": 0, "owns": "none_of_these"}
    rows = [rich | {"land_applies": "number", "land": 2.5}, poor | {"land_applies": "blank"}]
    rows.append(rows[1] | {"owns": "none_of_these fan"})
    form = form_of(WORDS)
    *interviews, mixed = fill(form, map(entries, rows))
    assert [each["score"] for each in interviews] == ["127", "0"] and not mixed.accepted
    found = scored(WORDS, form, interviews, server, tmp_path, in_french=True)
    assert found["score"].to_list() == [127, 0]


CROWDING = {
    "column": "crowding",
    "label": "People per room",
    "expression": "size / COALESCE(rooms, 1)",
    "answers": [{"below": 2, "points": 9}, {"from": 2, "points": 0}],
}
ROOF = choice("roof", {"Straw": 0, "Tile": 20}, stop={"not_eligible_from": 20})
BY_AREA = Card(
    by={"column": "town", "expression": "zone > 2"},
    groups=[
        {"values": [0], "questions": [ROOF, CROWDING], "cutoff": 5, "stops_made_for": 5},
        {"values": [1], "questions": [CROWDING], "cutoff": 5},
        {"values": [2], "questions": [choice("tv", {"Yes": 9, "No": 0})], "cutoff": 5},
    ],
)


@pytest.mark.parametrize("server", SERVERS[:4])
def test_a_fact_is_asked_only_where_it_is_needed_and_a_skipped_one_counts_for_nothing(
    fill, server, tmp_path
):
    base = {"size": 4, "rooms_applies": "number", "rooms": 3, "roof": "straw", "zone": 1}
    rows = [base, base | {"roof": "tile"}, base | {"zone": 3, "rooms_applies": "blank"}]
    form = form_of(BY_AREA)
    interviews = fill(form, map(entries, [*rows, rows[1]]))
    assert [[name for name in each.shown if "rooms" in name] for each in interviews[:3]] == [
        ["g1_rooms_applies", "g1_rooms"],
        [],
        ["g2_rooms_applies"],
    ]
    assert [each["eligible"] for each in interviews[:3]] == ["0", "0", "1"]
    interviews[3].values[("group_1", "roof")] = "straw"  # which needs the rooms after all
    found = scored(BY_AREA, form, interviews, server, tmp_path)
    assert found["eligible"].to_list() == [False, False, True, None]


def test_a_built_card_scores_from_its_facts_as_it_does_from_its_survey(fill, tmp_path):
    card, (homes, members) = field_card(), households_and_members(rows=25)
    counts = {"children": (pl.col("age") < 15).sum(), "women": (pl.col("sex") == 2).sum()}
    homes = homes.join(members.group_by("hhid").agg(**counts), "hhid", maintain_order="left")
    rows = homes.with_columns(pl.col("assets").fill_null("none_of_these")).to_dicts()
    form, expected = form_of(card), card.score(homes)["score"].to_list()
    assert not {"vehicle", "gadgets", "women_share"} & set(asked(form))
    interviews = fill(form, map(entries, rows))
    assert [int(each["score"]) for each in interviews] == expected
    for server in SERVERS[:4]:
        assert scored(card, form, interviews, server, tmp_path)["score"].to_list() == expected


def test_cards_that_differ_in_points_share_their_questions_and_their_data(fill, tmp_path):
    def card(straw, tile, likelihood):
        toilet = choice("toilet", {"Flush": tile})
        toilet["answers"].append({"blank": True, "points": straw})
        lookup = [{"scores": [0], "likelihoods": [likelihood]}]
        return Card(
            questions=[choice("roof", {"Straw": straw, "Tile": tile}), toilet], lookup=lookup
        )

    first, second = card(0, 7, 0.2), card(4, 1, 0.6)
    forms = [form_of(each) for each in (first, second)]
    shown = [[e for e in sheet(form, "survey") if e["type"] != "calculate"] for form in forms]
    assert shown[0] == shown[1] and sheet(forms[0], "choices") == sheet(forms[1], "choices")
    interviews = fill(forms[0], [entries({"roof": "tile", "toilet": "blank"})])
    assert scored(second, forms[0], interviews, "kobo_xlsx", tmp_path)["score"].to_list() == [5]


@pytest.mark.parametrize("server", ["central", "kobo_labels"])
def test_a_fact_is_not_read_as_the_derived_question_that_has_its_wording(fill, server, tmp_path):
    answers = [{"below": 2, "points": 0}, {"from": 2, "points": 5}, {"blank": True, "points": 1}]
    question = {"column": "hectares", "label": "Land", "expression": "land / 2.5"}
    card = Card(questions=[question | {"answers": answers}])
    rows = [{"land_applies": "number", "land": 3}, {"land_applies": "blank"}]
    interviews = fill(form := form_of(card), map(entries, rows))
    for each in (card, card.model_copy(update={"name": "Another card"})):
        assert scored(each, form, interviews, server, tmp_path)["score"].to_list() == [0, 1]


def test_a_built_card_records_the_wording_of_its_facts():
    worded = {
        "hhsize": INDICATORS["hhsize"] | {"label": "How many live here?"},
        "water": {"kind": "choice", "label": "Water", "labels": {"1": "Tap"}},
        "piped": INDICATORS["piped"],
        "assets": INDICATORS["assets"] | {"label": "What do you own?", "labels": {"fan": "A fan"}},
    }
    card = povcard.build(study_for(*households_and_members(), worded)).card
    assert card.source_labels == {"water": "Water", "assets": "What do you own?"}
    assert {"Tap", "A fan"} <= {row["label"] for row in sheet(form_of(card), "choices")}
