"""Report the progress of long work to a callback, which may cancel it."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec, TypeVar, cast

from povcard.core.errors import Cancelled
from povcard.core.messages import Note

Item = TypeVar("Item")
Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Progress:
    """How far one stage of the work has got. A callback is given one before and after each step.

    Attributes:
        task: What is being done, such as "Scoring".
        done: The steps of this stage that are finished.
        total: The number of its steps, or None if that is not known until they end.
    """

    task: Note
    done: int
    total: int | None


ProgressCallback = Callable[[Progress], object]

_callback: ContextVar[ProgressCallback | None] = ContextVar("progress", default=None)


@contextmanager
def use_progress(callback: ProgressCallback | None) -> Iterator[None]:
    """Send progress to the callback until the block ends. With None, nothing changes."""
    token = _callback.set(callback or _callback.get())
    try:
        yield
    finally:
        _callback.reset(token)


def reports_progress(function: Callable[Arguments, Item]) -> Callable[Arguments, Item]:
    """Decorate a public function, so that its keyword `progress` hears from every `track`."""

    @wraps(function)
    def reporting(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Item:
        with use_progress(cast("ProgressCallback | None", keywords.get("progress"))):
            return function(*arguments, **keywords)

    return reporting


def track(items: Iterable[Item], task: Note, total: int | None = None) -> Iterator[Item]:
    """Yield the items and report each one. Raise `Cancelled` if the callback returns False."""
    callback = _callback.get()

    def report(done: int, total: int | None) -> None:
        if callback and callback(Progress(task, done, total)) is False:
            raise Cancelled

    total = len(items) if isinstance(items, Sized) else total
    done = 0
    report(done, total)
    for done, item in enumerate(items, 1):
        yield item
        report(done, total)
    if total != done:
        report(done, done)
