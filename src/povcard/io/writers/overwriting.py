"""Refuse to replace a file that holds other work. An earlier, unedited output is replaced."""

from collections.abc import Collection, Iterable, Mapping
from io import BytesIO
from pathlib import Path

from povcard.core.errors import InputError
from povcard.core.files import check_writable, utf8, write_files
from povcard.core.limits import MAX_CARD_BYTES
from povcard.core.messages import Note
from povcard.core.staging import matches_record
from povcard.io.writers.recognition import RecognisedOutput, recognise, recognise_table, table_kind

_MAX_BYTES = 25 * MAX_CARD_BYTES  # No output is larger, except a table of households.


def check_output(
    path: Path, inputs: Iterable[str | Path], force: bool, new: bytes | None = None
) -> None:
    """Refuse a path that holds anything but an unedited output, of the kind of `new` if given."""
    check_writable(path, inputs)
    if force or not _has_content(path):
        return
    try:
        content = path.read_bytes() if path.stat().st_size <= _MAX_BYTES else b""
    except OSError:
        content = b""
    if content and content == new:
        return
    wanted = recognise(new) if new else None
    kind = wanted.kind if wanted else None
    _refuse_other_work(path, recognise(content), matches_record(path), kind)


def check_table(path: Path, columns: Collection[str]) -> None:
    """Refuse a path that holds anything but an unedited table of the kind with these columns."""
    if _has_content(path):
        unchanged = matches_record(path)
        found = recognise_table(path, columns, recorded=unchanged is not None)
        _refuse_other_work(path, found, unchanged, table_kind(columns))


def write_outputs(
    contents: Mapping[Path, str | bytes], inputs: Collection[str | Path], force: bool
) -> None:
    """Write files that belong together, unless one of them would replace other work."""
    encoded = {path: utf8(new) if isinstance(new, str) else new for path, new in contents.items()}
    for path, new in encoded.items():
        check_output(path, inputs, force, new)
    write_files({path: BytesIO(new) for path, new in encoded.items()}, inputs)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _refuse_other_work(
    path: Path, found: RecognisedOutput | None, unchanged: bool | None, wanted: str | None
) -> None:
    if found is None:
        raise InputError("io.holds_other_work", path=path)
    if wanted and found.kind != wanted:
        raise InputError("io.holds_other_output", path=path, kind=Note(found.kind))
    if found.edited or unchanged is False:
        raise InputError("io.output_was_edited", path=path)
