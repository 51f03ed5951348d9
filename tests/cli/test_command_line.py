"""What every command shares."""

import json
import subprocess
import sys

import pytest
from typer.main import get_command

import povcard
from povcard.cli.main import app

CARD = {"questions": [{"column": "roof", "answers": [{"values": ["Mái tôn ở"], "points": 3}]}]}


def test_each_command_is_a_function_and_takes_json():
    for name, command in get_command(app).commands.items():
        assert callable(getattr(povcard, name.replace("-", "_")))
        assert any("--json" in option.opts for option in command.params)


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
