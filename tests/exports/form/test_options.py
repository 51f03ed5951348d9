"""Consent, the enumerator, the date, the place, the times and the team's own fields."""

from io import BytesIO

import pytest
from exports.form.engines import SERVERS, asked, exported, sheet
from published_cards import choice
from pyxform.xls2xform import convert

import povcard
from povcard import Card, InputError


def takes_blanks(column):
    question = choice(column, {"Some": 10}, label=column.title())
    return question | {"answers": [*question["answers"], {"blank": True, "points": 0}]}


LOOKUP = [{"scores": [0, 10], "likelihoods": [0.8, 0.2]}]
CARD = Card(questions=[takes_blanks("land")], cutoff=5, lookup=LOOKUP)
ALL = {"consent": True, "enumerators": "Ana, Ben", "date": True, "gps": True, "times": True}
ALL["fields"] = ["branch=North,San José", "Phone number"]
VISIT = {"enumerator": "Ana", "consent_given": "yes", "household_size": "3", "land": "blank"}
VISIT |= {"branch": "North", "gps": "1.5 2.5 0 4"}


@pytest.fixture(scope="module")
def fieldwork(fill):
    form = povcard.export(CARD, "xlsform", **ALL).content
    phone = next(name for name in asked(form) if name.startswith("Phone"))
    changes = [{}, {}, *[{"branch": "San_José", "land": "some"}] * 2, {"consent_given": "no"}, {}]
    rows = [VISIT | {"household_id": f"h{at}", phone: "0788"} | e for at, e in enumerate(changes)]
    interviews = fill(form, rows)
    interviews[-1].values[("consent_given",)] = "no"  # withdrawn on the server
    return form, interviews


def test_every_option_is_recorded(fieldwork):
    form, (first, *_) = fieldwork
    assert convert(BytesIO(form), file_type=".xlsx", validate=True).xform
    assert (
        first.accepted and first["gps"].startswith("1.5 2.5") and first["date"] and first["start"]
    )
    assert {"start", "end"} <= {row["type"] for row in sheet(form, "survey")}


def test_a_refusal_skips_the_interview(fieldwork):
    refusal = fieldwork[1][4]
    assert [*refusal.shown] == [
        "enumerator",
        "date",
        "household_id",
        "consent_given",
        "note_refused",
    ]
    assert refusal.accepted and (refusal["eligible"], refusal["problem"]) == (
        None,
        "consent: refused",
    )


@pytest.mark.parametrize("server", SERVERS[:4])
def test_a_refusal_is_never_listed_and_nothing_personal_is_copied(fieldwork, server, tmp_path):
    path = exported(*fieldwork, server, tmp_path)
    scores = povcard.score(CARD, path).frame
    assert scores["eligible"].to_list() == [True, True, False, False, None, None]
    assert scores["problem"].to_list() == [None] * 4 + ["consent: refused"] * 2
    assert scores.columns == ["household_id", "score", "likelihood", "eligible", "asked", "problem"]
    chosen = povcard.select(CARD, path, by="branch", share=1).frame
    assert (
        sorted(chosen["household_id"]) == ["h0", "h1", "h2", "h3"]
        and "0788" not in chosen.write_csv()
    )


@pytest.mark.parametrize("server", ["central", "kobo_xlsx"])
@pytest.mark.parametrize(("by", "name"), [("branch", "North"), ("enumerator", "Ana")])
def test_rates_are_given_by_a_field_of_the_teams(fieldwork, server, by, name, tmp_path):
    summary = povcard.estimate(CARD, exported(*fieldwork, server, tmp_path), by=by).summary()
    assert name in summary and "Left out 2 households that refused" in summary


def test_a_date_in_the_future_is_refused(fill):
    form = povcard.export(CARD, "xlsform", date=True).content
    assert not fill(form, [VISIT | {"household_id": "a", "date": "2999-01-01"}])[0].accepted


def test_the_teams_own_words_ask_for_consent_in_each_language(tmp_path):
    card = Card(questions=[choice("tv", {"Yes": 1}, label={"en": "TV?", "sw": "Runinga?"})])
    (tmp_path / "sw.txt").write_text("Je, ${unakubali}?\n")
    (tmp_path / "sw.toml").write_text('yes = "Ndiyo"\nno = "Hapana"')
    texts = ["May we?", f"sw={tmp_path / 'sw.txt'}"]
    options = {"language": "sw", "phrases": tmp_path / "sw.toml", "consent_text": texts}
    form = povcard.export(card, "xlsform", **options).content
    row = next(each for each in sheet(form, "survey") if each["name"] == "consent_given")
    assert row["label::English (en)"] == "May we? [consent_given]"
    assert row["label::sw (sw)"] == "Je, $\u2060{unakubali}? [consent_given]"
    assert sheet(form, "choices")[1]["label::sw (sw)"] == "Hapana [no]"


@pytest.mark.parametrize("server", ["central", "kobo_labels"])
def test_a_card_keeps_its_columns_whatever_the_options_are_called(fill, server, tmp_path):
    names = ["date", "start", "gps", "enumerator", "consent", "members", "sex"]
    card = Card(
        questions=[
            choice(e, {"Yes": 0, "No": 2**at}, label=e.title()) for at, e in enumerate(names)
        ]
    )
    form = povcard.export(card, "xlsform", **ALL | {"fields": "group"}, roster=True).content
    row = VISIT | dict.fromkeys(names, "no") | {"household_id": "a", "household_size": "1"}
    row |= {"enumerator_": "Ben", "group": "x", "member_name#1": "Awa", "member_sex#1": "male"}
    (interview,) = fill(form, [row | {"age#1": "3"}])
    assert interview.accepted and interview["score"] == "127"
    assert (
        povcard.score(card, exported(form, [interview], server, tmp_path)).frame["score"][0] == 127
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fields": "Land"}, "already have a column 'Land'"),
        ({"fields": "score"}, "already have a column 'score'"),
        ({"fields": ["a", "a=x"]}, "already have a column 'a'"),
        ({"fields": "date", "date": True}, "already have a column 'date'"),
        ({"fields": "=North"}, "needs a name"),
        ({"fields": "branch="}, "has 0 choices"),
        ({"fields": {"branch": ["North", "north"]}}, "same choice twice"),
        ({"consent_text": " "}, "is empty"),
        ({"consent_text": "fr=Bonjour"}, "the form is in 'en'"),
        ({"consent_text": "absent.txt"}, "absent.txt"),
        ({"to": "html", "gps": True}, "only a form has"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        povcard.export(CARD, **{"to": "xlsform"} | options)


def test_the_summary_names_what_an_enumerator_could_not_ask():
    water = choice("piped", {0: 0, 1: 4}, expression="water IN (1, 2)")
    girls = {"column": "girls", "members": "sex = 2 AND attends", "coefficient": 1}
    card = Card(questions=[water, girls])
    summary = " ".join(povcard.export(card, "xlsform", roster=True).summary().split())
    assert "asks for 'attends' by name alone" in summary
    assert "'water', 'sex' are bare codes" in summary and "computes 'piped'" in summary
    assert "asks for 'girls' as totals" in povcard.export(card, "xlsform").summary()


def test_an_option_of_another_format_is_noted():
    summary = povcard.export(CARD, "stata", show_points=True, rows=3, dialect="duckdb").summary()
    assert summary.count("not used") == 3


def test_the_command_takes_every_option(cli, tmp_path):
    CARD.save(tmp_path / "card.json")
    flags = ["--consent", "--enumerators", "Ana, Ben", "--date", "--gps", "--times", "--roster"]
    flags += ["--field", "branch=North,San José", "--field", "Phone number"]
    cli("export", tmp_path / "card.json", "--to", "xlsform", "-o", tmp_path / "form.xlsx", *flags)
    expected = povcard.export(CARD, "xlsform", roster=True, **ALL).content
    assert (tmp_path / "form.xlsx").read_bytes() == expected
