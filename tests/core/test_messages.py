"""Notes and errors are data, which is worded for a language and an interface when it is shown."""

import json
import pickle
import random
from pathlib import Path

import pytest
from babel.messages.catalog import Catalog
from babel.messages.frontend import CommandLineInterface
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

import povcard
from povcard import InputError, Note
from povcard.cli.interface import CommandLine
from povcard.core.formatting import format_number
from povcard.core.interface import use_interface
from povcard.core.language import use_language
from povcard.core.messages import ntr, tr

PROJECT = Path(__file__).parents[2]
CARD = PROJECT / "examples" / "duong_table_8.json"


@pytest.fixture
def french(tmp_path):
    catalogue = Catalog("fr")
    catalogue.add(
        "{path} has {size:,} bytes, and the limit is {limit:,}. Is it the right file?",
        "{path} fait {size:,} octets ; la limite est {limit:,}.",
        context="core.file_too_large",
    )
    rows = ("{count:,} row", "{count:,} rows")
    forms = ("{count:,} ligne", *["{count:,} lignes"] * (catalogue.num_plurals - 1))
    catalogue.add(rows, forms, context="core.rows")
    catalogue.add("Left out {n:rows}.", "Exclusion de {n:rows}.")
    (folder := tmp_path / "fr" / "LC_MESSAGES").mkdir(parents=True)
    with (folder / "povcard.mo").open("wb") as file:
        write_mo(file, catalogue)
    return use_language("fr", tmp_path)


def test_an_error_made_in_english_is_worded_in_the_language_in_use(french):
    error = InputError("core.file_too_large", path="a.csv", size=1500, limit=20).within("x")
    assert (error.code, error.message.values["cause"].values["size"]) == (
        "core.file_too_large",
        1500,
    )
    with french:
        assert str(error) == "x: a.csv fait 1\u202f500 octets ; la limite est 20."
        assert str(Note("core.is_folder", path="a")) == "a is a folder. Name a file."
    assert str(error).startswith("x: a.csv has 1,500 bytes")


def test_plurals_follow_the_language(french):
    counts = (0, 1, 2)
    assert [tr("{n:rows}", n=n) for n in counts] == ["0 rows", "1 row", "2 rows"]
    assert [ntr("{count} is", "{count} are", n) for n in counts] == ["0 are", "1 is", "2 are"]
    with french:
        assert tr("Left out {n:rows}.", n=0) == "Exclusion de 0 ligne."
        assert tr("Left out {n:rows}.", n=2) == "Exclusion de 2 lignes."


@pytest.mark.parametrize(
    "language, expected",
    [
        ("en", "12,345.7 | 12.3% | +0.50 | 2024 | a, b and c"),
        ("fr", "12\u202f345,7 | 12,3\xa0% | +0,50 | 2024 | a, b et c"),
        ("pt", "12.345,7 | 12,3% | +0,50 | 2024 | a, b e c"),
    ],
)
def test_numbers_and_lists_follow_the_language(language, expected):
    text = "{a:,.1f} | {b:.1%} | {c:+.2f} | {year} | {names:and}"
    with use_language(language):
        assert tr(text, a=12345.67, b=0.1234, c=0.5, year=2024, names=list("abc")) == expected


def test_english_numbers_are_those_that_python_gives():
    draw = random.Random(0)
    values = [draw.uniform(-1, 1) * 10 ** draw.randint(-8, 18) for _ in range(200)]
    for value in [*values, 0.0, -0.0, 2.675, 0.125, float("nan"), float("inf")]:
        for spec in (",.0f", ".1f", "+,.2f", ".0%", ".1%", "g", ",.12g", ".3g"):
            assert format_number(value, spec) == format(value, spec)


def test_each_interface_names_options_and_commands_in_its_own_way():
    text = (
        "{option.share} {option.stops:exact} {option.accept_codes:True} {option.derive:False} "
        "{option.where:{size} <= 9} {option.areas} {command.sample_size:CARD}"
    )
    assert tr(text, size="n") == (
        '`share=` stops="exact" accept_codes=True derive=False where="n <= 9" `areas=` '
        "povcard.sample_size()"
    )
    with use_interface(CommandLine()):
        assert tr(text, size="n") == (
            '--share --stops exact --accept-codes --no-derive --where "n <= 9" --area '
            "povcard sample-size CARD"
        )


def test_a_users_text_is_never_read_as_a_placeholder():
    name = "{option.share} {x} %s"
    assert tr("{name} {hint} {option.by:{name}}", name=name, hint=None) == f'{name} by="{name}"'


def test_the_same_error_names_a_keyword_in_python_and_a_flag_on_the_command_line(cli, tmp_path):
    with pytest.raises(InputError, match="Give `phrases=` for it") as raised:
        povcard.export(CARD, "html", language="sw")
    assert "--" not in str(raised.value)
    arguments = ("export", CARD, "--to", "html", "--language", "sw", "-o", tmp_path / "a.html")
    printed = json.loads(cli(*arguments, "--json", status=2).stdout)
    assert "Give --phrases for it" in printed["error"]
    assert printed["code"] == raised.value.code == "exports.language_without_phrases"


def test_an_error_survives_being_sent_to_another_process():
    error = InputError("core.no_file", path="a.csv").within("study.toml")
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.code, copy.message, str(copy)) == (error.code, error.message, str(error))


def test_babel_extracts_the_messages_with_their_codes(tmp_path, monkeypatch):
    monkeypatch.chdir(PROJECT)
    command = [
        "pybabel",
        "-q",
        "extract",
        "-F",
        "pyproject.toml",
        "-k",
        "tr",
        "-k",
        "ntr:1,2",
        "src",
        "-o",
    ]
    CommandLineInterface().run([*command, str(tmp_path / "povcard.pot")])
    with (tmp_path / "povcard.pot").open("rb") as file:
        found = {(each.context, each.id) for each in read_po(file)}
    assert ("core.is_folder", "{path} is a folder. Name a file.") in found
    assert ("core.rows", ("{count:,} row", "{count:,} rows")) in found
    assert (None, "Wrote {files}.") in found
