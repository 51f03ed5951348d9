"""What all commands share: the app, common options, and the call to the public function."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import povcard
from povcard.cli.interface import command_name

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Converted = dict[str, Any]
Text = str | None
Texts = list[str] | None


def command(declaration: Callable[..., Converted | None]) -> Callable[..., None]:
    """Add a command that calls the public function of the same name and prints its result.

    The declaration's parameters are that function's keywords, and `as_json`. It may return some
    of them converted from the form in which they are typed. An option that is not given is not
    passed on.
    """

    @app.command(command_name(declaration.__name__))
    @wraps(declaration)
    def run(**arguments: Any) -> None:
        arguments |= declaration(**arguments) or {}
        as_json = arguments.pop("as_json")
        given = {name: value for name, value in arguments.items() if value is not None}
        result = getattr(povcard, declaration.__name__)(**given)
        # JSON is UTF-8 everywhere; text is as much as the terminal can show.
        text, encoding = (
            (result.to_json(), "utf-8") if as_json else (repr(result), sys.stdout.encoding)
        )
        typer.echo(text.encode(encoding, "replace"))

    return run


def option(help: str, metavar: str | None = None, *flags: str) -> Any:
    """Describe an option. Without `flags`, it is named after its parameter."""
    return typer.Option(*flags, metavar=metavar, help=help)


def switch(flag: str, help: str) -> Any:
    """Describe an option that takes no value."""
    return typer.Option(flag, help=help)


def output_option(help: str) -> Any:
    """Describe the option that says where a command writes."""
    return typer.Option("--output", "-o", help=help)


CardPath = Annotated[Path, typer.Argument(metavar="CARD", help="A card's JSON file.")]
StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="A study's TOML file.")]
OutputFolder = Annotated[Path, output_option("The folder to write to.")]
OutputFile = Annotated[Path, output_option("The file to write.")]
Questions = Annotated[int | None, option("The number of questions.", "N")]
Share = Annotated[float | None, option("The share to be eligible, such as 0.15.", "SHARE")]
Validation = Annotated[Text, option("How to measure accuracy: folds, split or none.", "KIND")]
AcceptLabels = Annotated[
    bool, switch("--accept-labels", "Go on if value labels differ, since they are only translated.")
]
AcceptCodes = Annotated[
    bool, switch("--accept-codes", "Go on if codes look reversed, since they are the card's own.")
]
Id = Annotated[Texts, option("The id column, if not the card's. May be repeated.", "COLUMN")]
Size = Annotated[Text, option("The column of household size, if not the card's.", "COLUMN")]
Sheet = Annotated[Texts, option("The sheet of a workbook. Repeat it to stack sheets.", "NAME")]
Encoding = Annotated[Text, option("The encoding, if not UTF-8, UTF-16 or Windows-1252.", "NAME")]
Decimal = Annotated[Text, option("The decimal mark: . or ,", "MARK")]
Force = Annotated[bool, switch("--force", "Replace a file that holds other work.")]
AsJson = Annotated[bool, switch("--json", "Print one JSON object and nothing else.")]
