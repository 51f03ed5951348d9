"""What all commands share: the app, common options, and how a result is printed."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from povcard.rendering.results import Result

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def option(name: str, metavar: str, help: str) -> object:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


CardPath = Annotated[Path, typer.Argument(metavar="CARD", help="A card's JSON file.")]
StudyPath = Annotated[Path, typer.Argument(metavar="STUDY", help="A study's TOML file.")]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")]
OutputFile = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
AcceptLabels = Annotated[
    bool, typer.Option("--accept-labels", help="The file's value labels are only translated.")
]
AcceptCodes = Annotated[
    bool, typer.Option("--accept-codes", help="Codes that look reversed are the card's own.")
]
Id = Annotated[
    list[str] | None, option("--id", "COLUMN", "The id, if not the card's. May be repeated.")
]
Sheet = Annotated[
    list[str] | None, option("--sheet", "NAME", "The sheet of a workbook. Repeat it to stack them.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that holds other work.")]
Encoding = Annotated[
    str | None, option("--encoding", "NAME", "If not UTF-8, UTF-16 or Windows-1252.")
]
Decimal = Annotated[str | None, option("--decimal", "MARK", "The decimal mark: . or ,")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def show(result: "Result", as_json: bool) -> None:
    """JSON is UTF-8 everywhere; text is as much as the terminal can show."""
    encoding = "utf-8" if as_json else sys.stdout.encoding
    typer.echo((result.to_json() if as_json else repr(result)).encode(encoding, "replace"))
