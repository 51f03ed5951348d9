import json

import pytest
from exports.samples import FILES, as_text

import povcard
from povcard import Card, InputError
from povcard.exports.phrases import BUILT_IN

ENDINGS = {"xlsform": "xlsx", "html": "html", "xlsx": "xlsx", "sql": "sql", "stata": "do"}


def test_the_samples_reach_every_outcome(sample):
    card, scored = sample.card, sample.card.score(as_text(sample.rows))
    assert scored["score"].count() > 5 and scored["problem"].n_unique() > 3
    if card.group_cards[0].cutoff is not None:
        assert set(scored["eligible"]) == {True, False, None}
    stopped = scored["score"].is_null() & scored["problem"].is_null()
    assert stopped.any() == card.has_stops


def test_the_built_cards_are_of_the_kinds_meant(sample_of):
    short, per_unit = (sample_of(name).card for name in ("short_by_group", "per_unit"))
    assert short.has_stops and len(short.groups) == 2
    assert any(question.per_unit for question in per_unit.questions)


@pytest.mark.parametrize("to", ENDINGS)
def test_the_command_writes_what_the_function_gives(cli, awkward, tmp_path, to):
    path = tmp_path / f"card.{ENDINGS[to]}"
    done = cli("export", FILES["awkward"], "--to", to, "--rows", 3, "-o", path, "--json")
    assert json.loads(done.stdout)["fingerprint"] == awkward.fingerprint
    content = povcard.export(awkward, to, rows=3).content
    assert path.read_bytes() == (content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "xslx"}, "Did you mean 'xlsx'"),
        ({"to": "sql", "dialect": "oracle"}, "Choose from postgres, sqlite, duckdb, spark"),
        ({"to": "sql", "table": "a..b"}, "not a table's name"),
        ({"to": "sql", "id": "score"}, "may not be called 'score'"),
        ({"to": "html", "language": "de"}, "only in 'en', 'fr', 'sw'"),
        ({"to": "xlsx", "rows": 0}, "can have 1 to"),
        ({"to": "xlsx", "rows": 2_000_000}, "can have 1 to"),
    ],
)
def test_a_bad_option_is_refused_and_nothing_is_written(awkward, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        povcard.export(awkward, output=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_the_card_is_never_replaced(cli, awkward, tmp_path):
    awkward.save(path := tmp_path / "card.json")
    assert "would replace" in cli("export", path, "--to", "sql", "-o", path, status=2).stderr
    assert Card.load(path) == awkward


def test_a_misleading_file_name_is_noted(awkward, tmp_path):
    assert "end in .xlsx" in povcard.export(awkward, "xlsform", tmp_path / "form.xml").summary()


def _card_of(*questions, **more):
    answers = [{"values": ["a"], "points": 0}, {"values": ["b"], "points": 1}]
    return Card.model_validate({"questions": [{"answers": answers} | q for q in questions], **more})


@pytest.mark.parametrize(
    ("to", "questions", "message"),
    [
        ("xlsform", [{"column": "tv"}, {"column": "TV"}], "differ only in capitals"),
        ("stata", [{"column": "x" * 33}], "limit of 32 characters"),
        ("xlsx", [{"column": "x", "label": "y" * 40_000}], "Shorten the wording"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(to, questions, message):
    with pytest.raises(InputError, match=message):
        povcard.export(_card_of(*questions), to, rows=1)


@pytest.mark.parametrize("language", BUILT_IN)
def test_a_built_in_language_passes_as_a_file_of_phrases(language, tmp_path):
    assert BUILT_IN[language].keys() == BUILT_IN["en"].keys()
    lines = (f"{name} = {json.dumps(text)}" for name, text in BUILT_IN[language].items())
    (tmp_path / "own.toml").write_text("\n".join(lines))
    card = _card_of({"column": "x"})
    own = povcard.export(card, "html", language=language, phrases=tmp_path / "own.toml")
    assert own.content == povcard.export(card, "html", language=language).content


def test_phrases_word_a_language_that_is_not_built_in(awkward, tmp_path):
    assert "are in English" in povcard.export(awkward, "html", language="sw").summary()
    path = tmp_path / "sw.toml"
    path.write_text('or_more = "{low} au zaidi"')
    page = povcard.export(awkward, "html", language="sw", phrases=path).content
    assert "Mkoa" in page and "5 au zaidi" in page
    for text, message in (('scor = "x"', "Did you mean 'score'"), ('or_more = "x"', "in braces")):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            povcard.export(awkward, "html", language="sw", phrases=path)


@pytest.mark.parametrize(
    ("text", "message"),
    [('decimal_mark = ","', "would both be ','"), ('not_eligible = ""', "not_eligible is empty")],
)
def test_phrases_that_would_mislead_are_refused(text, message, tmp_path):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        povcard.export(_card_of({"column": "x"}), "html", phrases=tmp_path / "own.toml")


def test_a_query_cannot_derive_one_question_from_another():
    card = _card_of({"column": "a", "expression": "b + 1"}, {"column": "b", "expression": "c + 1"})
    with pytest.raises(InputError, match="'b' is derived"):
        povcard.export(card, "sql")
    assert '"h"."b"' in povcard.export(card, "sql", derive=False).content
