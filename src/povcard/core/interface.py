"""How a message names an option or a command, which depends on how povcard is being used."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Interface:
    """Names options and commands as Python code does. The command line has a subclass."""

    def option(self, keyword: str, value: str) -> str:
        """Name the option that a public function calls `keyword`, with a value if one is given."""
        if not value:
            return f"`{keyword}=`"
        is_literal = re.fullmatch(r"True|False|None|-?\d+(\.\d+)?|[A-Z_]+", value)
        return f"{keyword}={value if is_literal else double_quoted(value)}"

    def command(self, function: str, arguments: str) -> str:
        """Name a public function. `arguments` shows its use on the command line only."""
        return f"povcard.{function}()"


_PYTHON = Interface()
_current = ContextVar("interface", default=_PYTHON)


@contextmanager
def use_interface(interface: Interface) -> Iterator[None]:
    """Name options and commands as this interface does, until the block ends."""
    token = _current.set(interface)
    try:
        yield
    finally:
        _current.reset(token)


def current_interface() -> Interface:
    """Return the interface in use, which is Python unless a block says otherwise."""
    return _current.get()


def double_quoted(text: str) -> str:
    """Quote a text in the way that both Python and shells read."""
    return '"' + text.replace('"', '\\"') + '"'
