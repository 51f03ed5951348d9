"""What every command shares."""

import inspect
import json
import os
import subprocess
import sys

import pytest
from typer.main import get_command

import povcard
from povcard.cli.main import app

COMMANDS = get_command(app).commands
CARD = {"questions": [{"column": "roof", "answers": [{"values": ["Mái tôn ở"], "points": 3}]}]}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_a_function_with_the_same_keywords_and_takes_json(name):
    keywords = inspect.signature(getattr(povcard, COMMANDS[name].callback.__name__)).parameters
    assert COMMANDS[name].callback.__name__ == {"import": "import_card"}.get(
        name, name.replace("-", "_")
    )
    options = {option.name: option for option in COMMANDS[name].params}
    assert options.pop("as_json").opts == ["--json"]
    assert set(options) <= set(keywords)
    for keyword, option in options.items():
        assert option.help
        assert (
            keyword == "output"
            or option.default in (None, keywords[keyword].default)
            or option.required
        )


def test_a_terminal_shows_progress_and_a_pipe_does_not(cli, tmp_path):
    pty = pytest.importorskip("pty")
    (tmp_path / "card.json").write_text(json.dumps(CARD))
    (tmp_path / "homes.csv").write_text("id,roof\n1,Mái tôn ở\n", "utf-8")
    arguments = ["score", "card.json", "homes.csv", "-o", "scores.csv"]
    assert not cli(*arguments, cwd=tmp_path).stderr
    screen, terminal = pty.openpty()
    command, environment = (
        [sys.executable, "-m", "povcard", *arguments],
        os.environ | {"TERM": "xterm"},
    )
    subprocess.check_output(command, stderr=terminal, cwd=tmp_path, env=environment)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"Scoring" in shown.read(1 << 16)


def test_a_terminal_loads_no_progress_bars_until_one_is_needed():
    program = (
        "import sys, povcard.cli.interface as cli\n"
        "sys.stderr.isatty = lambda: True\n"
        "with cli.progress_bars() as show: print(callable(show), 'rich' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True False\n"


def test_the_version(cli):
    assert cli("--version").stdout == f"povcard {povcard.__version__}\n"


def test_help_waits_for_no_large_library():
    program = "import sys, povcard.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "polars", "pydantic", "rich"} & set(loaded)


@pytest.mark.parametrize(("options", "shown"), [([], "Mái tôn ?"), (["--json"], "Mái tôn ở")])
def test_a_narrow_terminal_encoding_loses_no_json(tmp_path, monkeypatch, options, shown):
    (tmp_path / "card.json").write_text(json.dumps(CARD))
    (tmp_path / "homes.csv").write_text("id,roof\n1,Mái tôn ở\n", "utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "povcard", "explain", "card.json", "homes.csv", "1"]
    printed = subprocess.check_output([*command, "--id", "id", *options], cwd=tmp_path)
    assert shown in printed.decode("utf-8" if options else "cp1252")
