"""Arguments that take one name or several."""

from collections.abc import Sequence

Names = str | Sequence[str]


def as_names(names: Names | None) -> tuple[str, ...]:
    """Return one name, several or none as a tuple."""
    if names is None:  # A frame's `columns` is neither true nor false.
        return ()
    return (names,) if isinstance(names, str) else tuple(names)
