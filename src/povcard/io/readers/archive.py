"""Read a zip of text files, in which ODK Central exports a form with its repeats."""

import zipfile
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.io.readers.base import Source, damaged_file_error
from povcard.io.readers.delimited import TEXT_ENDINGS, DelimitedSource
from povcard.io.readers.stacked import stack_tables
from povcard.io.readers.table_choice import choose_households
from povcard.io.servers import is_repeat

_ATTACHMENTS = ("media/", "__MACOSX/")


def open_archive(
    path: Path, expect: Collection[str], names: Sequence[str], encoding: str | None
) -> Source:
    """Return the files that are named, or else the file of households, with its repeats."""
    try:
        archive = zipfile.ZipFile(path)
        entries = [
            entry
            for entry in archive.namelist()
            if not entry.endswith("/") and not any(f"/{e}" in f"/{entry}" for e in _ATTACHMENTS)
        ]
        tables = {
            entry: DelimitedSource(path, expect, encoding, zipfile.Path(archive, entry))
            for entry in entries
            if entry.lower().endswith(TEXT_ENDINGS) and archive.getinfo(entry).file_size
        }
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:  # A password raises the last.
        raise damaged_file_error(path, Note("io.format_zip"), error) from None
    if not tables:
        raise InputError("io.no_csv_in_zip", path=path)
    if unknown := [name for name in names if name not in tables]:
        files = examples(tables, 20)
        raise InputError("io.no_file_in_zip", path=path, file=unknown[0], files=files)
    grids = [table.head for table in tables.values()]
    names = list(dict.fromkeys(names)) or [choose_households(path, grids, in_zip=True).name]
    source = stack_tables([tables.pop(name) for name in names])
    source.sheets = tuple(names)
    if not is_repeat(source.columns):
        repeats = {name: table for name, table in tables.items() if is_repeat(table.columns)}
        source.repeats = list(repeats.values())
        source.unread = {e: repr(e) for e in entries if e not in {*names, *repeats}}
    return source
