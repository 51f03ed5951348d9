"""`povcard.export`: a card as a form, a page, a workbook, a query or a do-file."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from povcard.card.card import Card, as_card
from povcard.core.errors import InputError, examples, suggestion
from povcard.core.names import Names, as_names
from povcard.exports.options import Options
from povcard.exports.phrases import languages_for
from povcard.io.writers.checksums import with_checksum
from povcard.io.writers.overwriting import check_output, write_outputs
from povcard.rendering.results import Result
from povcard.scoring.rules import check_ids

Format = Literal["xlsform", "html", "xlsx", "sql", "stata"]

# Each format's module has a function of the module's name, and loads only its own libraries.
_FORMATS = {
    "xlsform": ("xlsform", ".xlsx", "a form to upload to ODK Central or KoboToolbox"),
    "html": ("page", ".html", "a page to print, or to open on a phone as a calculator"),
    "xlsx": ("workbook", ".xlsx", "a workbook with a household a row"),
    "sql": ("sql", ".sql", "a query"),
    "stata": ("stata", ".do", "a do-file to run on the data in memory"),
}
_TEXT_KINDS = {"html": "calculator page", "sql": "query", "stata": "do-file"}


@dataclass(frozen=True, repr=False)
class Export(Result):
    """An exported card. `content` is text, or the bytes of a workbook."""

    format: str
    fingerprint: str
    output: Path | None
    description: str
    notes: tuple[str, ...]
    content: str | bytes

    def summary(self) -> str:
        place = f" Written to {self.output}." if self.output else ""
        return "\n".join([f"Card {self.fingerprint} as {self.description}.{place}", *self.notes])

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if name != "content"}


def export(
    card: Card | str | Path,
    to: Format | str,
    output: str | Path | None = None,
    *,
    language: str | None = None,
    phrases: str | Path | None = None,
    id: Names | None = None,
    size: str | None = None,
    show_points: bool = False,
    rows: int = 500,
    dialect: str = "postgres",
    table: str = "households",
    derive: bool = True,
    force: bool = False,
) -> Export:
    """Render a card's rules in another format, which then scores as the library does.

    `language` and a TOML file of `phrases` word the form, page and workbook. `id` and `size` name
    those columns, in place of the card's own names. `show_points` is for the form, `rows` for the
    workbook, and `dialect`, `table` and `derive` for SQL. `force` replaces a file of other work.
    """
    if to not in _FORMATS:
        hint = suggestion(str(to), _FORMATS)
        raise InputError(f"there is no format {to!r}.{hint} Choose from {', '.join(_FORMATS)}.")
    inputs = [each for each in (card, phrases) if isinstance(each, str | Path)]
    card = as_card(card)
    if output is not None:
        check_output(Path(output), inputs, force)
    ids = tuple(dict.fromkeys(as_names(id) or card.survey.id))
    check_ids(card, ids)
    languages = languages_for(card, language, Path(phrases) if phrases else None)
    size = size or card.survey.size
    options = Options(languages, ids, size, dialect, table, derive, show_points, rows)
    name, ending, description = _FORMATS[to]
    content = getattr(import_module(f"povcard.exports.{name}"), name)(card, options)
    if isinstance(content, str):
        content = with_checksum(content, _TEXT_KINDS[to])
    if output is not None:
        write_outputs({Path(output): content}, inputs, force)
    description += f" for {dialect}, on the table {table}" if to == "sql" else ""
    notes = tuple(_notes(card, to, options))
    if output is not None and Path(output).suffix.lower() != ending:
        notes += (f"Other programs expect such a file's name to end in {ending}.",)
    return Export(
        to, card.fingerprint, Path(output) if output else None, description, notes, content
    )


def _notes(card: Card, to: str, options: Options) -> Iterator[str]:
    derived = list(dict.fromkeys(each.column for each in card.inputs if each.expression))
    if to == "sql" and not options.ids:
        yield "The card names no id column, so the query gives none. Name one with --id."
    if to == "sql" and derived and options.derive:
        yield f"It computes {examples(derived)}. If the table holds them ready, pass --no-derive."
    if to in ("sql", "stata"):
        return
    used = options.languages if to == "xlsform" else options.languages[:1]
    if english := [say.tag for say in used if not say.translated]:
        yield f"The fixed phrases for {examples(english)} are in English. --phrases gives your own."
    if others := [say.tag for say in options.languages[len(used) :]]:
        yield f"In {options.phrases.tag!r}. With --language, the card also has {examples(others)}."
