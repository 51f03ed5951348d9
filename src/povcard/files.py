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

from povcard import staging
from povcard.errors import InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def existing_file(path: str | Path) -> Path:
    """The path, if it names a readable file with something in it."""
    path = Path(path)
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save its content to a file first.")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path} is empty. Save or copy it again.")
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check its name and folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    return path


def decoded(data: bytes, name: object) -> "CharsetMatch":
    """The bytes as UTF-8, UTF-16 or Windows-1252: `str` gives the text, `.encoding` its name."""
    from charset_normalizer import from_bytes

    # Tables of codes look like noise to its measure of mess, so that is given no say.
    text = from_bytes(data, steps=1, chunk_size=1, threshold=inf, cp_isolation=_ENCODINGS).best()
    if text is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8; or, if it is "
            "a file of another format, give its name the right ending."
        )
    return text


def read_text(path: str | Path, most_bytes: int) -> str:
    """A small file's text, with no byte-order mark and with Unix line ends."""
    path = existing_file(path)
    if (size := path.stat().st_size) > most_bytes:
        raise InputError(
            f"{path} has {size:,} bytes, and the limit is {most_bytes:,}. Is it the right file?"
        )
    text = StringIO(str(decoded(path.read_bytes(), path)), newline=None).read()
    if not text.strip():
        raise InputError(f"{path} is empty. Save or copy it again.")
    return text


def check_writable(path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
    """Fail now, and not after long work, if `replacing` would. Nothing is created."""
    path = Path(path)
    with _writing(path):
        if path.exists():
            _check_replaceable(path, inputs)
        folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: {folder} is a file. Choose another output.")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {path}: {folder} is read-only. Choose another output.")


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
    """A file with no name, on the output's disk, of which even a killed run leaves no trace."""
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


def legible(text: str) -> str:
    r"""Return the text with each byte of a file name that is not UTF-8 spelt out, as in \xe9."""
    if text.isascii():
        return text
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def utf8(text: str) -> bytes:
    return legible(text).encode()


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
    """On a full disk, closing fails as the write did. That must not hide the first error."""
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
    """A private list stays private."""
    if target.exists() and hasattr(os, "fchmod"):
        os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))


def _check_replaceable(path: Path, inputs: Iterable[str | Path]) -> None:
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "not an ordinary file"
        raise InputError(f"Cannot write {path}: it is {kind}. Name a file.")
    for each in inputs:
        if Path(each).exists() and path.samefile(each):
            raise InputError(f"{path} would replace the input {each}. Choose another output.")
    if not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only. Choose another output.")
    if os.name == "nt":  # Excel locks an open file, which would leave a set of files half replaced.
        path.open("r+b").close()


def _finish(file: IO[bytes]) -> None:
    """Some disks say that they are full only now; and a power cut must not empty the file."""
    file.flush()
    staging.record_checksum(file)
    os.fsync(file.fileno())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Check that the disk has room and "
            "that no other program has the file open, or choose another output."
        ) from error
