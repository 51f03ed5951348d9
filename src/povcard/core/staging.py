"""What the operating system offers for putting finished files in place safely.

Each facility is used where the system has it. Without it, files are still written whole.
"""

import os
import signal
import sys
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

_CHECKSUM = "user.povcard.crc32"
_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_THREADS = threading.Lock()


def unnamed_file(folder: Path) -> IO[bytes] | None:
    """Open a file that has no name until `give_name`, so that a killed run leaves no trace."""
    if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "r+b")
    return None


def give_name(file: IO[bytes], path: Path) -> None:
    """Put a file from `unnamed_file` at a path."""
    # Only with a folder's descriptor does Python ask the system to follow the link.
    os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno(), follow_symlinks=True)


@contextmanager
def locked(folders: Iterable[Path]) -> Iterator[None]:
    """Keep other threads and processes from putting files in these folders."""
    with _THREADS, ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            for folder in sorted(set(folders)):
                with suppress(OSError):  # Some network drives have no locks.
                    handle = os.open(folder, os.O_RDONLY)
                    stack.callback(os.close, handle)
                    fcntl.flock(handle, fcntl.LOCK_EX)
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off a request to stop the program until the block has ended."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        each: old for each in _STOPS if is_main and (old := signal.getsignal(each)) is not None
    }
    try:
        for each in handlers:
            signal.signal(each, lambda number, _: received.append(number))
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in received:
            signal.raise_signal(number)


def record_checksum(file: IO[bytes]) -> None:
    """Keep the file's checksum in an extended attribute, which leaves its content as it is."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setxattr(file.fileno(), _CHECKSUM, _checksum(file))


def matches_record(path: Path) -> bool | None:
    """Tell whether a file is as povcard wrote it, or return None if it has no recorded checksum."""
    if sys.platform == "linux":
        with suppress(OSError), path.open("rb") as file:
            return os.getxattr(path, _CHECKSUM) == _checksum(file)
    return None


def _checksum(file: IO[bytes]) -> bytes:
    file.seek(0)
    value = 0
    while block := file.read(1 << 20):
        value = zlib.crc32(block, value)
    return b"%08x" % value
