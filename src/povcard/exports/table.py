"""The table of export formats. A new format is one module and one row here."""

from dataclasses import dataclass
from typing import Literal

from povcard.core.errors import InputError, did_you_mean


@dataclass(frozen=True)
class ExportFormat:
    """One value of `export`'s argument `to`.

    Attributes:
        module: The module of this package whose `write(card, options)` returns the file's text or
            bytes. It may also have `notes(card, options)`. Only the module in use is imported.
        ending: The ending that other programs expect of the file's name.
        description: The code of the message that says what the file is.
        languages: Which of the card's languages the file is worded in.
        kind: For a text file, the name in its closing checksum, by which povcard knows the file.
    """

    module: str
    ending: str
    description: str
    languages: Literal["all", "one", "none"]
    kind: str = ""


FORMATS = {
    "xlsform": ExportFormat("form.writer", ".xlsx", "exports.form", "all"),
    "html": ExportFormat("page", ".html", "exports.page", "one", "calculator page"),
    "xlsx": ExportFormat("workbook", ".xlsx", "exports.workbook", "one"),
    "sql": ExportFormat("sql", ".sql", "exports.query", "none", "query"),
    "stata": ExportFormat("stata", ".do", "exports.do_file", "none", "do-file"),
    "table": ExportFormat("card_table.writer", ".xlsx", "exports.card_table", "none"),
}


def find_format(name: str) -> ExportFormat:
    """Return the format with this name, or refuse the name."""
    if name not in FORMATS:
        hint = did_you_mean(str(name), FORMATS)
        raise InputError("exports.unknown_format", name=name, hint=hint, formats=list(FORMATS))
    return FORMATS[name]
