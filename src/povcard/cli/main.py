"""The entry point."""

import json
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from povcard.cli.common import app
from povcard.cli.interface import CommandLine, progress_bars
from povcard.core.errors import InputError
from povcard.core.files import escape_undecodable
from povcard.core.interface import use_interface
from povcard.core.progress import use_progress
from povcard.core.version import __version__

# Each module adds its commands to the app; this is their order in the help.
for module in (
    "drafting",
    "imports",
    "template",
    "building",
    "refit",
    "indicators",
    "comparison",
    "registry",
    "exports",
    "monitoring",
    "simulation",
):
    import_module(f"povcard.cli.{module}")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"povcard {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn a household survey into a poverty scorecard, and take it to the field."""


def main() -> None:
    """Run the command in `sys.argv`. Bad input ends with exit status 2."""
    _restart_if_ascii()
    as_json = "--json" in sys.argv
    with use_interface(CommandLine()):
        try:
            with progress_bars() as callback, use_progress(callback):
                # Left to itself, Typer prints a usage error and exits, and no JSON is printed.
                sys.exit(app(prog_name="povcard", standalone_mode=not as_json))
        except InputError as error:
            code, message = error.code, escape_undecodable(str(error))
        except Exception as error:
            if not hasattr(error, "format_message"):  # Typer does not export its errors' base.
                raise
            code, message = "cli.usage", escape_undecodable(error.format_message())
    print(f"povcard: {message}", file=sys.stderr)
    if as_json:
        print(json.dumps({"error": message, "code": code}))
    sys.exit(2)


def _restart_if_ascii() -> None:
    """In an ASCII locale, only Python's UTF-8 mode can read an accented option or file name."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
