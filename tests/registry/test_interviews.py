"""Which rows are interviews: none that is empty, rejected, or from a form without the question."""

import polars as pl
import pytest
from studies import INDICATORS, card_of, random_survey

import povcard
from povcard import Card, InputError

LOOKUP = [{"scores": [0], "likelihoods": [0.9]}]
BULBS = {
    "column": "bulbs",
    "answers": [{"blank": True, "points": 0}, {"from": 0, "points": 10}],
}
TV = {"column": "tv", "answers": [{"values": [0], "points": 0}, {"values": [1], "points": 5}]}
LAND = {"column": "land", "answers": [{"from": 0, "blank": True, "points": 1}]}
SCALE = {"cutoff": 5, "lookup": LOOKUP, "survey": {"id": "id"}}
CARD = Card(questions=[BULBS, TV], **SCALE)
STOP = {"stop": {"eligible_up_to": 0, "lookup": LOOKUP}}
SHORT = Card(questions=[BULBS | STOP, TV], stops_made_for=5, **SCALE)


def eligible(card, **columns):
    return card.score(pl.DataFrame(columns))["eligible"].to_list()


def test_no_interview_stops_on_empty_cells_alone():
    assert eligible(SHORT, bulbs=[None, None, "blank"], tv=[None, 1, None]) == [None, True, True]


def test_most_of_the_later_answers_show_that_an_interview_took_place():
    later = [TV | {"column": f"x{at}"} for at in range(6)]
    card = Card(questions=[BULBS | STOP, *later], stops_made_for=5, **SCALE)
    rows = {f"x{at}": [1 if at > 3 else None, 1 if at > 2 else None] for at in range(6)}
    assert eligible(card, bulbs=[None, None], **rows) == [None, True]


def test_a_row_is_unscored_if_all_its_answers_are_blank():
    card = Card(questions=[BULBS, LAND, TV | {"cost": 0}], **SCALE)
    scored = card.score(pl.DataFrame({"bulbs": [None, None], "land": [None, 2], "tv": 0}))
    assert scored.select("score", "problem").rows() == [(None, "bulbs: blank"), (1, None)]


def test_an_expression_makes_no_answer_of_an_empty_row():
    plots = LAND | {"column": "plots", "expression": "COALESCE(land, 0)"}
    card = Card(questions=[BULBS, plots], **SCALE)
    assert eligible(card, bulbs=[None, 3], land=[None, None]) == [None, False]


def test_a_built_interview_opens_with_a_question_that_applies_to_everyone():
    frame = random_survey(0).with_columns(job=pl.when(pl.col("welfare") > 90).then(pl.col("roof")))
    card = card_of(frame, INDICATORS, average_questions=2)
    assert card.questions[0].column != "job" and "job" in [q.column for q in card.questions]


def test_an_empty_row_is_unscored_on_a_short_mexican_card(shared):
    study = shared / "surveys/mexico_2018.toml"
    card = povcard.build(study, average_questions=5, validation="none").card
    rows = pl.read_parquet(shared / "surveys/mexico_2018.parquet")
    dark = rows.filter(pl.col("n_light_bulbs").is_null())
    assert card.score(dark)["problem"].null_count() > 0.99 * dark.height > 0
    with pytest.raises(InputError, match="a merge may have emptied"):
        card.score(rows.with_columns(n_light_bulbs=None))
    assert card.score(rows.clear(1).with_columns(hhid=1))["eligible"].to_list() == [None]


def test_a_blank_from_another_cards_form_earns_no_points():
    forms = [CARD.fingerprint, "0123456789abcdef", "0123456789abcdef", None]
    found = eligible(CARD, bulbs=[None, None, 2, None], tv=0, card_fingerprint=forms)
    assert found == [True, None, False, True]


REVIEWS = [
    ("ReviewState", ["approved", "rejected", None, "hasIssues"]),
    ("_validation_status", ["Approved", "Not Approved", None, "On Hold"]),
    ("_validation_status", [None, "validation_status_not_approved", None, None]),
    ("interview__status", [120, 65, 100, 130]),
]


def submissions(header, states):
    """The second is rejected, and the third is the same household's interview done again."""
    return pl.DataFrame({"id": [1, 2, 2, 3], "bulbs": [None, None, 4, 4], "tv": 0, header: states})


@pytest.mark.parametrize(("header", "states"), REVIEWS)
def test_a_rejected_submission_is_listed_and_never_scored_or_selected(header, states, tmp_path):
    submissions(header, states).write_csv(path := tmp_path / "export.csv")
    result = povcard.score(CARD, path)
    assert result.frame.select("eligible", "problem").rows() == [
        (True, None),
        (None, f"{header}: rejected"),
        (False, None),
        (False, None),
    ]
    chosen = povcard.select(CARD, path, households=1)
    assert chosen.frame["id"].to_list() == ["1"]
    assert chosen.unscored_frame.select("id", "problem").rows() == [("2", f"{header}: rejected")]
    assert povcard.explain(CARD, path, 2).score == 10


def test_rejected_submissions_are_in_no_rate_and_no_card():
    frame = random_survey(0, 600).with_columns(ReviewState=pl.lit(None, pl.String))
    forged = frame.head(90).with_columns(welfare=1.0, tv=1, ReviewState=pl.lit("rejected"))
    both = pl.concat([frame, forged], how="vertical_relaxed")
    card = card_of(frame, INDICATORS, {"id": "id"})
    assert card_of(both, INDICATORS, {"id": "id"}).fingerprint == card.fingerprint
    clean, reviewed = (povcard.estimate(card, each) for each in (frame, both))
    assert reviewed.rate == pytest.approx(clean.rate)
    assert "Left out 90 rejected submissions" in reviewed.summary()


def test_a_size_of_99_takes_no_places_and_weighs_in_no_rate():
    frame = random_survey(0, 600)
    card = card_of(frame, {"tv": {"kind": "yes_no"}}, {"id": "id", "size": "size"})
    frame = frame.with_columns(size=pl.when(pl.col("id") < 10).then(99).otherwise("size"))
    chosen = povcard.select(card, frame, people=1000)
    assert chosen.unscored_frame["id"].to_list() == list(range(10))
    with pytest.raises(InputError, match="no credible household size"):
        povcard.estimate(card, frame)


def test_a_kobo_workbook_gives_its_members_to_every_command(tmp_path):
    import xlsxwriter
    from field_survey import field_card, households_and_members, registry

    homes, members = households_and_members(2, 200)
    sheets = {
        "households": homes.with_columns(_index=pl.col("hhid") + 1),
        "roster": members.select("age", "sex", _parent_index=pl.col("hhid") + 1).with_row_index(
            "_index", 1
        ),
    }
    with xlsxwriter.Workbook(path := tmp_path / "kobo.xlsx") as book:
        for name, table in sheets.items():
            table.write_excel(book, name)
    card, plain = field_card(), registry(homes, members)
    assert povcard.score(card, path).frame.equals(povcard.score(card, plain).frame)
    lists = [povcard.select(card, each, share=0.3).frame["hhid"] for each in (path, plain)]
    assert lists[0].to_list() == lists[1].to_list()
    assert povcard.estimate(card, path).rate == pytest.approx(povcard.estimate(card, plain).rate)
    assert povcard.explain(card, path, 5).score == povcard.explain(card, plain, 5).score


def test_members_are_not_guessed_among_two_repeats(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(path := tmp_path / "kobo.xlsx") as book:
        pl.DataFrame({"id": [1], "_index": [1]}).write_excel(book, "homes")
        for name in ("first", "second"):
            pl.DataFrame({name: [5], "_index": [1], "_parent_index": [1]}).write_excel(book, name)
    people = {"column": "people", "members": "COUNT(*)", "per_unit": {"points": 1, "high": 9}}
    with pytest.raises(InputError, match="The members could be in"):
        povcard.score(Card(questions=[people]), path)


def test_a_choices_column_stands_only_for_a_yes_or_no():
    frame = pl.DataFrame({"damage": ["roof"], "damage/roof": [1], "assets": "tv", "assets/tv": 1})
    roof = {"column": "roof", "answers": [{"values": [at], "points": at} for at in (1, 2, 3)]}
    assert Card(questions=[TV]).score(frame)["score"].to_list() == [5]
    with pytest.raises(InputError, match="no column 'roof'"):
        Card(questions=[roof]).score(frame)


def test_a_study_passes_on_what_its_reader_left_out(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,bulbs,tv\n#meta+id,#item+num,#item+tv\n1,2,1\n")
    result = povcard.score(CARD, povcard.Study(survey={"file": path}))
    assert result.households == 1 and "HXL" in " ".join(result.notes)


def test_a_column_that_a_merge_emptied_is_refused():
    frame = random_survey(0).with_columns(bill=pl.when(pl.col("id") % 20 > 0).then("bill"))
    bill = {"kind": "number", "blank": "own", "always": True}
    card = card_of(frame, INDICATORS | {"bill": bill})
    emptied = frame.with_columns(bill=None)
    with pytest.raises(InputError, match="'bill' is empty for nearly every"):
        povcard.score(card, emptied)
    assert povcard.score(card, emptied, accept_codes=True).scored > 1000
    assert povcard.score(card, emptied.head(100)).scored > 90
