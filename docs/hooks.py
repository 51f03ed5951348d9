"""MkDocs hook that fills each `<!-- generated: NAME -->` in a page from povcard's own code."""

import html
import inspect
import re
from collections.abc import Iterator
from typing import Any

import typer

import povcard
from povcard.cli.main import app
from povcard.sklearn import ScorecardClassifier


def on_page_markdown(markdown: str, **_: object) -> str:
    """Replace each marker with the reference that it names."""
    sections = {"commands": commands, "functions": functions, "classes": classes}
    return re.sub(r"<!-- generated: (\w+) -->", lambda m: "\n".join(sections[m[1]]()), markdown)


def commands() -> Iterator[str]:
    """Yield each command's help, its usage and a table of its arguments and options."""
    for name, command in typer.main.get_command(app).commands.items():
        context = typer.Context(command, info_name=f"povcard {name}")
        yield f"## {name}\n\n{_escape(inspect.cleandoc(command.help))}\n"
        usage = re.sub(r"^Usage: |[{}]", "", command.get_usage(context))
        yield f"```text\n{usage}\n```\n"
        yield "| Argument or option | Meaning |\n|---|---|"
        yield from (_row(parameter, context) for parameter in command.params)
        yield ""


def functions() -> Iterator[str]:
    """Yield the mkdocstrings directive of each public function."""
    return (_directive(each) for each in _public() if not inspect.isclass(each))


def classes() -> Iterator[str]:
    """Yield the mkdocstrings directive of each public class."""
    yield from (_directive(each) for each in _public() if inspect.isclass(each))
    yield _directive(ScorecardClassifier, "povcard.sklearn")


def _row(parameter: Any, context: typer.Context) -> str:
    usage, meaning = parameter.get_help_record(context)
    if parameter.param_type_name == "argument":
        usage = usage.split()[0]  # The rest is a Python type.
    # A bar inside Markdown's backticks would keep its backslash, so the cell is HTML.
    return f"| <code>{_escape(usage)}</code> | {_escape(meaning)} |"


def _escape(text: str) -> str:
    return re.sub(r"[|\[*_]", lambda m: f"&#{ord(m[0])};", html.escape(text, quote=False))


def _public() -> list[Any]:
    return [getattr(povcard, name) for name in povcard.__all__]


def _directive(item: Any, package: str = "povcard") -> str:
    # Public names load lazily, so mkdocstrings is given the module that defines each one.
    name = item.__name__
    return (
        f'<span id="{package}.{name}"></span>\n\n'
        f"::: {item.__module__}.{name}\n"
        f"    options:\n"
        f"      heading: {package}.{name}\n"
        f"      toc_label: {name}\n"
        # A function's types are listed with its parameters. A property's have no other place.
        f"      show_signature_annotations: {inspect.isclass(item)}\n"
    )
