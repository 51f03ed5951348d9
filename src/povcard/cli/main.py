"""The entry point."""

import json
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from povcard.cli.common import app
from povcard.errors import InputError
from povcard.files import legible
from povcard.version import __version__

# Each module adds its commands to the app; this is their order in the help.
for module in (
    "init",
    "cards",
    "indicators",
    "compare",
    "registry",
    "exports",
    "estimate",
    "simulate",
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
    _restart_if_ascii()
    as_json = "--json" in sys.argv
    try:
        # Left to itself, Typer prints a usage error and exits, and no JSON is printed.
        sys.exit(app(prog_name="povcard", standalone_mode=not as_json))
    except InputError as error:
        message = legible(str(error))
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer does not export its errors' base class.
            raise
        message = legible(error.format_message())
    print(f"povcard: {message}", file=sys.stderr)
    if as_json:
        print(json.dumps({"error": message}))
    sys.exit(2)


def _restart_if_ascii() -> None:
    """In an ASCII locale, only Python's UTF-8 mode can read an accented option or file name."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
