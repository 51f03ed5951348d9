"""How a build uses the processor's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (the controller knows only the libraries that are loaded)
from threadpoolctl import ThreadpoolController

from povcard.core.messages import Note
from povcard.core.progress import track

Item = TypeVar("Item")
Made = TypeVar("Made")
MAX_WORKERS = 3  # each holds a copy of a fold's matrices

_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep linear algebra on one thread, since on small matrices more threads only slow it."""
    with _controller().limit(limits=1, user_api="blas"):
        yield


def parallel_map(function: Callable[[Item], Made], items: Sequence[Item], task: Note) -> list[Made]:
    """Apply a function to the items on several threads, and return the results in their order."""
    with one_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_WORKERS)) as workers:
        try:
            return list(track(workers.map(function, items), task, len(items)))
        finally:
            workers.shutdown(cancel_futures=True)
