"""`povcard.import_card`: make a card from the file in which a programme already has it."""

import math
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal
from zipfile import BadZipFile, ZipFile

from povcard.core.errors import InputError
from povcard.core.files import check_writable, existing_file
from povcard.core.interface import current_interface
from povcard.core.limits import MAX_CARD_BYTES
from povcard.core.messages import Note
from povcard.imports.options import ImportOptions
from povcard.imports.result import ImportedCard
from povcard.io.readers.delimited import TEXT_ENDINGS
from povcard.io.readers.worksheets import Worksheet, read_sheets
from povcard.io.sources import is_workbook
from povcard.io.writers.overwriting import write_outputs

_MAX_UNZIPPED_BYTES = 5 * MAX_CARD_BYTES
# Each format's name in messages, and the options that apply to it.
_FORMATS = {
    "table": ("imports.format_table", ()),
    "ppi": ("imports.format_ppi", ("sheet", "line", "accept_conflicts", "cutoff")),
    "coefficients": (
        "imports.format_coefficients",
        ("sheet", "log", "cutoff", "higher_is_poorer", "decimal", "encoding"),
    ),
}


def import_card(
    file: str | Path,
    output: str | Path | None = None,
    *,
    sheet: str | None = None,
    line: str | int | None = None,
    accept_conflicts: bool = False,
    cutoff: float | None = None,
    log: bool = False,
    higher_is_poorer: bool = False,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    force: bool = False,
) -> ImportedCard:
    r"""Make a card from a card table, a PPI workbook or a table of a regression's coefficients.

    The kind of file is found from its content. An option that does not apply to it is refused.

    Args:
        file: A workbook, or for coefficients also a CSV file.
        output: The file for the card. With None, nothing is written.
        sheet: The sheet that has the PPI's card or the coefficients, if several do.
        line: For a PPI: the poverty line, by its name, a part of that, or its number in the list.
            Without it, the error lists the lines.
        accept_conflicts: For a PPI: go on where the workbook contradicts itself on that line.
        cutoff: The least poor score that is eligible. For a formula of welfare it is in money.
        log: For coefficients: they predict the natural logarithm of welfare.
        higher_is_poorer: For coefficients: they give a score on which higher means poorer.
        decimal: For coefficients: the decimal mark. It is found if omitted.
        encoding: For coefficients: the encoding, if not UTF-8, UTF-16 or Windows-1252.
        force: Replace an output file that holds other work.

    Returns:
        The card, as `.card`, with the kind of file and what to check before using it.

    Raises:
        InputError: The file is none of the three, has a mistake, or leaves a choice open.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("formula.csv").write_text("term,coefficient\n_cons,900\nrooms,50\n")
        >>> card = povcard.import_card("formula.csv", cutoff=1000).card
        >>> card.score(pl.DataFrame({"rooms": [1, 4]})).select("predicted", "eligible").rows()
        [(950.0, True), (1100.0, False)]
    """
    path, target = existing_file(file), Path(output) if output else None
    options = ImportOptions(
        sheet=sheet,
        cutoff=cutoff,
        line=None if line is None else str(line),
        accept_conflicts=bool(accept_conflicts),
        log=bool(log),
        higher_is_poorer=bool(higher_is_poorer),
        decimal=decimal,
        encoding=encoding,
    )
    if cutoff is not None and not math.isfinite(cutoff):
        raise InputError("imports.cutoff_not_finite", cutoff=str(cutoff))
    if target:
        check_writable(target, [path])
    sheets = _sheets_of(path)
    kind = next((e for e in ("table", "ppi") if _reader(e).recognises(sheets)), None)
    if kind:
        _check_options(path, kind, options)
    card, notes = _reader(kind or "coefficients").read(path, sheets, options)
    if not kind:  # Only reading a file shows that it holds coefficients.
        _check_options(path, kind := "coefficients", options)
    if target:
        write_outputs({target: card.to_json()}, [path], force)
    return ImportedCard(card, kind, target, tuple(notes))


def _reader(kind: str) -> ModuleType:
    return import_module(f"povcard.imports.{kind}.reader")


def _sheets_of(path: Path) -> list[Worksheet]:
    """Return a workbook's sheets, or none for a text file. Refuse a file too large for a card."""
    if not is_workbook(path) and path.suffix.lower() not in TEXT_ENDINGS:
        raise InputError("imports.unknown_format", path=path)
    if (size := path.stat().st_size) > MAX_CARD_BYTES:
        raise InputError("core.file_too_large", path=path, size=size, limit=MAX_CARD_BYTES)
    if not is_workbook(path):
        return []
    if _unzipped_size(path) > _MAX_UNZIPPED_BYTES:
        raise InputError("imports.workbook_too_large", path=path, limit=_MAX_UNZIPPED_BYTES)
    return read_sheets(path, exact=True)


def _unzipped_size(path: Path) -> int:
    try:
        with ZipFile(path) as archive:
            return sum(entry.file_size for entry in archive.infolist())
    except BadZipFile:  # An .xls is no zip, and `read_sheets` reports any damage.
        return 0


def _check_options(path: Path, kind: str, options: ImportOptions) -> None:
    name, allowed = _FORMATS[kind]
    if others := [each for each in options.given if each not in allowed]:
        names = [current_interface().option(each, "") for each in others]
        raise InputError("imports.option_does_not_apply", path=path, kind=Note(name), options=names)
