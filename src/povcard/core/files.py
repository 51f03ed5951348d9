"""Reading small text files, and writing output whole or not at all."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO, StringIO
from math import inf
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, TYPE_CHECKING

from povcard.core import staging
from povcard.core.errors import InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def existing_file(path: str | Path) -> Path:
    """Return the path, after checking that it names a readable file that is not empty."""
    path = Path(path)
    try:
        if path.is_dir():
            raise InputError("core.is_folder", path=path)
        if path.exists() and not path.is_file():
            raise InputError("core.is_device", path=path)
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError("core.empty_file", path=path)
    except FileNotFoundError:
        raise InputError("core.no_file", path=path) from None
    except OSError as error:
        raise InputError("core.unreadable_file", path=path, reason=error.strerror) from None
    return path


def decode_text(data: bytes, name: object) -> "CharsetMatch":
    """Decode UTF-8, UTF-16 or Windows-1252. The result gives `str()` and `.encoding`."""
    from charset_normalizer import from_bytes

    # Tables of codes look like noise to its measure of mess, so that is given no say.
    text = from_bytes(data, steps=1, chunk_size=1, threshold=inf, cp_isolation=_ENCODINGS).best()
    if text is None:
        raise InputError("core.not_text", name=name)
    return text


def read_text(path: str | Path, max_bytes: int) -> str:
    """Return a small file's text, with no byte-order mark and with Unix line ends."""
    path = existing_file(path)
    if (size := path.stat().st_size) > max_bytes:
        raise InputError("core.file_too_large", path=path, size=size, limit=max_bytes)
    text = StringIO(str(decode_text(path.read_bytes(), path)), newline=None).read()
    if not text.strip():
        raise InputError("core.empty_file", path=path)
    return text


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Fail now, and not after long work, if `replacing` would. Nothing is created."""
    path = Path(path)
    with _writing(path):
        if path.exists():
            _check_replaceable(path, inputs)
        folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
        if not folder.is_dir():
            raise InputError("core.output_under_file", path=path, folder=folder)
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError("core.output_folder_read_only", path=path, folder=folder)


@contextmanager
def replacing(path: str | Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Yield a hidden path beside `path`, which takes its place if the block ends well."""
    check_writable(path, inputs)
    target = Path(os.path.realpath(path))
    with staging.uninterrupted(), _writing(Path(path)), _hidden_name(target) as staged:
        with staged.open("w+b") as file:
            _copy_mode(target, file)
        yield staged
        with staged.open("r+b") as file:
            _finish(file)
        staged.replace(target)


@contextmanager
def scratch_file(output: Path | None) -> Iterator[IO[bytes]]:
    """Yield a temporary file on the output's disk, which even a killed run does not leave."""
    folder = Path(gettempdir()) if output is None else Path(os.path.realpath(output)).parent
    with _writing(output or folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _closing(TemporaryFile(dir=folder)) as file:
            yield file


def write_files(contents: Mapping[Path, IO[bytes]], inputs: Iterable[str | Path] = ()) -> None:
    """Write files that belong together: none is put in place until all are on the disk."""
    inputs = list(inputs)
    for path in contents:
        check_writable(path, inputs)
    targets = {path: Path(os.path.realpath(path)) for path in contents}
    with staging.uninterrupted(), ExitStack() as stack:
        hidden, unnamed = {}, {}
        for path, target in targets.items():
            with _writing(path):
                hidden[path] = stack.enter_context(_hidden_name(target))
                if file := staging.unnamed_file(target.parent):
                    unnamed[path] = stack.enter_context(_closing(file))
                    _copy(contents[path], file, target)
                else:
                    _copy_to_name(contents[path], hidden[path], target)
        with staging.locked(target.parent for target in targets.values()):
            for path, file in unnamed.items():
                with _writing(path):
                    try:
                        staging.give_name(file, hidden[path])
                    except OSError:  # Not every disk has hard links.
                        _copy_to_name(file, hidden[path], targets[path])
            for path, target in targets.items():
                with _writing(path):
                    hidden[path].replace(target)


def write_texts(texts: Mapping[Path, str], inputs: Iterable[str | Path] = ()) -> None:
    write_files({path: BytesIO(utf8(text)) for path, text in texts.items()}, inputs)


def escape_undecodable(text: str) -> str:
    r"""Return the text with each byte of a file name that is not UTF-8 spelt out, as in \xe9."""
    if text.isascii():
        return text
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def utf8(text: str) -> bytes:
    return escape_undecodable(text).encode()


@contextmanager
def _hidden_name(target: Path) -> Iterator[Path]:
    """Yield a free name beside the target, and leave no file under it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    name = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        yield name
    finally:
        with suppress(OSError):
            name.unlink()


@contextmanager
def _closing(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Close a file quietly, so that on a full disk the error of the write is the one shown."""
    try:
        yield file
    finally:
        with suppress(OSError):
            file.close()


def _copy_to_name(content: IO[bytes], name: Path, target: Path) -> None:
    with name.open("w+b") as file:
        _copy(content, file, target)


def _copy(content: IO[bytes], file: IO[bytes], target: Path) -> None:
    _copy_mode(target, file)
    content.seek(0)
    shutil.copyfileobj(content, file, 1 << 20)
    _finish(file)


def _copy_mode(target: Path, file: IO[bytes]) -> None:
    """Give the new file the old one's permissions, so that a private list stays private."""
    if target.exists() and hasattr(os, "fchmod"):
        os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))


def _check_replaceable(path: Path, inputs: Iterable[str | Path]) -> None:
    if not path.is_file():
        raise InputError(
            "core.output_is_folder" if path.is_dir() else "core.output_is_device", path=path
        )
    for each in inputs:
        if Path(each).exists() and path.samefile(each):
            raise InputError("core.output_is_input", path=path, input=each)
    if not os.access(path, os.W_OK):
        raise InputError("core.output_read_only", path=path)
    if os.name == "nt":  # Excel locks an open file, which would leave a set of files half replaced.
        path.open("r+b").close()


def _finish(file: IO[bytes]) -> None:
    """Flush a file to the disk, which reveals a full disk and guards against a power cut."""
    file.flush()
    staging.record_checksum(file)
    os.fsync(file.fileno())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError("core.write_failed", path=path, reason=error.strerror or error) from error
