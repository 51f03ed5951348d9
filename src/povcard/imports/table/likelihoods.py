"""Read a column of likelihoods, which may be fractions or percentages, without guessing which."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from povcard.card.table_layout import Header
from povcard.core.messages import Note
from povcard.imports.table.cells import Row

_LEAP = 10  # A column of percentages does not fall from over this straight to under 1.


def read_likelihoods(
    rows: Sequence[Row], header: Header, in_percent: bool, exported: Collection[float]
) -> dict[Row, float]:
    """Return the likelihood in each filled cell of a column, whose rows are in order of score.

    `in_percent` is whether its header says so, and `exported` are its likelihoods in the export.
    """
    marked, plain = {}, {}
    for row in rows:
        text = row.text(header)
        number = row.number(header, text.removesuffix("%").strip() or text)
        if number is not None and not 0 <= number <= 100:
            row.fault(header, Note("imports.table_not_a_likelihood", text=text))
        elif number is not None and text.endswith("%"):
            marked[row] = _fraction(number)
        elif number is not None:
            plain[row] = number
    if in_percent or _are_percentages(plain, header, any(marked.values()), exported):
        plain = {row: _fraction(number) for row, number in plain.items()}
    return marked | plain


def _fraction(percentage: float) -> float:
    return float(f"{percentage / 100:.15g}")


def _are_percentages(
    plain: dict[Row, float], header: Header, has_signs: bool, exported: Collection[float]
) -> bool:
    """Decide for the cells that have no sign, and record a mistake if both readings could hold."""
    small = {row: number for row, number in plain.items() if 0 < number <= 1}
    large = [row for row, number in plain.items() if number > 1]
    if not small:
        return bool(large)
    as_fractions = sum(number in exported for number in small.values())
    as_percentages = sum(_fraction(number) in exported for number in plain.values())
    if as_percentages > max(as_fractions, len(plain) / 2):
        return True
    if large:
        if as_fractions > len(small) / 2 or _could_be_mixed(list(plain.values())):
            row = large[0] if len(large) <= len(small) else next(iter(small))
            row.fault(header, Note("imports.table_mixed_likelihoods", text=row.text(header)))
        return True
    row = max(small, key=small.__getitem__)
    if as_fractions:
        return False
    if has_signs or _has_percentages(row, header):
        text = row.text(header)
        row.fault(header, Note("imports.table_unclear_likelihood", text=text, fraction=small[row]))
    row.context.note(Note("imports.table_fractions", sheet=row.sheet))
    return False


def _could_be_mixed(numbers: list[float]) -> bool:
    """Return whether a column looks like fractions into which some percentages were typed."""
    large = [number for number in numbers if number > 1]
    if not _is_monotone([number > 1 for number in numbers]):
        return len(large) <= len(numbers) / 2
    return min(large) > _LEAP and _is_monotone([e / 100 if e > 1 else e for e in numbers])


def _is_monotone(numbers: Sequence[float]) -> bool:
    steps = [after - before for before, after in pairwise(numbers)]
    return all(step >= 0 for step in steps) or all(step <= 0 for step in steps)


def _has_percentages(row: Row, header: Header) -> bool:
    """Return whether any likelihood on the row's sheet is a percentage without its sign."""
    cells = ((each, name) for each in row.siblings for name in each.cells if name[0] == header[0])
    return any("%" not in each.text(name) and (each.number(name) or 0) > 1 for each, name in cells)
