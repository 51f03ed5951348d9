"""A form's roster of members, and the figures that are worked out from it."""

import pytest
from exports.form.engines import WITH_ROSTERS, asked, exported
from field_survey import field_card, households_and_members, registry
from published_cards import LOG_FORMULA, term

import povcard
from povcard import Card, InputError


def listed(members):
    rows = ({"member_name": "Awa"} | each for each in members)
    return {f"{n}#{at}": str(v) for at, row in enumerate(rows, 1) for n, v in row.items()}


@pytest.fixture(scope="module")
def survey(fill):
    card, (homes, members) = field_card(), households_and_members(rows=20)
    form = povcard.export(card, "xlsform", roster=True).content
    rows = [
        {name: str("none_of_these" if value is None else value) for name, value in row.items()}
        | listed(members.filter(hhid=row["hhid"]).to_dicts())
        for row in homes.to_dicts()
    ]
    expected = povcard.score(card, registry(homes, members)).frame["score"].to_list()
    return form, fill(form, rows), expected, homes


def test_the_size_and_the_questions_on_members_are_worked_out_and_not_asked(survey):
    form, interviews, expected, _ = survey
    assert not {"hhsize", "children", "women"} & set(asked(form))
    assert all(each.accepted for each in interviews)
    assert [int(each["score"]) for each in interviews] == expected


@pytest.mark.parametrize("server", WITH_ROSTERS)
def test_a_download_with_its_roster_scores_in_one_command(survey, server, tmp_path):
    form, interviews, expected, homes = survey
    path = exported(form, interviews, server, tmp_path)
    frame = povcard.score(field_card(), path).frame
    assert frame["score"].to_list() == expected and "Awa" not in frame.write_csv()
    sizes = povcard.score(field_card(), path, keep="hhsize").frame["hhsize"]
    assert sizes.to_list() == homes["hhsize"].to_list()


def test_a_download_without_its_roster_is_refused(survey, tmp_path):
    with pytest.raises(InputError, match="sums up members"):
        povcard.score(field_card(), exported(*survey[:2], "kobo_labels", tmp_path))


def summary(column, members, coefficient):
    return {"column": column, "members": members, "coefficient": coefficient}


SCHOOLING = "AVG(school) FILTER (WHERE age >= 15)"
MEMBERS = Card(
    questions=[
        term("LN(size)", 0),
        term("age", 0),
        summary("head_age", "MAX(age) FILTER (WHERE role = 'Head of household')", 1),
        summary("youngest", "MIN(age)", 100),
        summary("schooling", SCHOOLING, 10_000),
    ],
    member_columns={"summaries": {"schooling": {"members": SCHOOLING, "skip_blanks": True}}},
)
HEAD = {"role": "head_of_household", "member_age": 40, "school_applies": "number", "school": 3}
WIFE = HEAD | {"role": "none_of_these", "member_age": 52, "school": 6}
AUNT = WIFE | {"member_age": 30, "school_applies": "blank"}
CHILD = WIFE | {"member_age": 7, "school": 1}
HOME = {"household_id": "a", "age": "40"}


@pytest.mark.parametrize("server", WITH_ROSTERS)
def test_each_aggregate_and_a_member_corrected_on_the_server(fill, server, tmp_path):
    form = povcard.export(MEMBERS, "xlsform", roster=True).content
    interviews = fill(form, [HOME | listed([HEAD, WIFE, AUNT, CHILD])] * 2)
    assert interviews[0].accepted and interviews[0]["score"] == str(40 + 700 + 45_000)
    del interviews[1].members[3]
    found = povcard.score(MEMBERS, exported(form, interviews, server, tmp_path), keep="size").frame
    assert found.select("score", "size").rows() == [(45_740, 4), (40 + 3000 + 45_000, 3)]


def test_a_roster_without_members_or_without_a_head_is_caught(fill):
    form = povcard.export(MEMBERS, "xlsform", roster=True).content
    lone = HOME | listed([WIFE])
    nobody, headless, confirmed = fill(form, [HOME, lone, lone | {"check_points_3": "OK"}])
    assert confirmed.accepted and confirmed["score"] is None
    assert not nobody.accepted
    assert not headless.accepted and "head" in headless.shown["check_points_3"]


def test_without_questions_on_members_the_roster_is_as_long_as_the_size(fill, tmp_path):
    form = povcard.export(LOG_FORMULA, "xlsform", roster=True).content
    home = HOME | {"size": "2", "children": "0", "roof": "metal", "tv": "no"}
    people = [{"sex": "female", "member_age": 30}] * 3
    full, short = fill(form, [home | listed(people), home | listed(people[:1])])
    assert full.accepted and len(full.members) == 2 and not short.accepted
    for server in ("kobo_labels", *WITH_ROSTERS):
        found = povcard.score(LOG_FORMULA, exported(form, [full], server, tmp_path)).frame
        assert found["score"].item() == pytest.approx(float(full["score"]))
