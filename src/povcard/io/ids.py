"""Convert ids and other codes to text that does not depend on the file's format."""

from collections.abc import Callable, Iterable

import polars as pl

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import MISSING

_INVISIBLE = r"\p{Cf}"
_EXPONENT = r"^\s*[0-9](?:[.,]([0-9]+))?([eE])\+([0-9]+)\s*$"


def id_text(columns: Iterable[pl.Series]) -> pl.Series:
    """Join the columns of an id into one text, which is null if any part is blank.

    The values 7, 7.0 and "7" are one id, and "007" is another.
    """
    parts = pl.DataFrame({str(index): code_text(part) for index, part in enumerate(columns)})
    return parts.select(pl.concat_str(pl.all(), separator=" / ")).to_series()


def paired_ids(first: pl.DataFrame, second: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Return two files' ids in a form in which they can be joined.

    A number has no leading zeros, so the number 7 in one file matches "007" in the other.
    """
    pairs = [
        (_comparable_part(a, b), _comparable_part(b, a)) for a, b in zip(first, second, strict=True)
    ]
    ours, theirs = id_text(a for a, _ in pairs), id_text(b for _, b in pairs)
    both = pl.concat([ours, theirs]).unique()
    if fold_ids(both).n_unique() < len(both):  # One file has AB1, and the other ab1.
        return fold_ids(ours), fold_ids(theirs)
    return ours, theirs


def fold_ids(ids: pl.Series) -> pl.Series:
    """Return ids from `code_text` as they are compared, in which capitals make no difference."""
    return ids.str.to_lowercase()


def check_digits(ids: pl.Series, name: str | Note, row_name: Callable[[int], Note]) -> None:
    """Refuse ids that were stored as numbers too long for their format, and so were rounded."""
    if ids.dtype.is_float():
        lost = ids.is_finite() & (ids.abs() > 2.0 ** (24 if ids.dtype == pl.Float32 else 53))
    elif ids.dtype == pl.String and ids.str.contains("+", literal=True).any():
        decimals, letter, exponent = ids.str.extract_groups(_EXPONENT).struct.unnest()
        power = exponent.cast(pl.Int64, strict=False)
        # Excel shows 12 digits or more as 3.2E+11. R's 1e+05 is exact, up to 15 digits.
        shortened = (letter == "E") & (decimals.str.len_chars().fill_null(0) < power)
        lost = (power >= 15) | (shortened & (power >= 11))
    else:
        return
    if len(rows := lost.arg_true()):
        id, row = ids[rows[0]], row_name(rows[0])
        raise InputError(
            "io.rounded_ids", name=name, column=ids.name, count=len(rows), id=id, row=row
        )


def _comparable_part(part: pl.Series, other: pl.Series) -> pl.Series:
    """Drop leading zeros if the other file holds numbers, unless that would merge two ids."""
    if part.dtype != pl.String or not other.dtype.is_numeric():
        return part
    text = code_text(part)
    unpadded = text.str.replace(r"^0+([0-9]+)$", "${1}")
    return unpadded if unpadded.n_unique() == text.n_unique() else part


def code_text(column: pl.Series) -> pl.Series:
    """Return one column of codes as text, without padding or invisible characters.

    The codes 7, "7" and "7.0" are all "7", and R's 1e+05 is "100000".
    """
    if column.dtype.is_integer():
        return column.cast(pl.String)
    text = column.cast(pl.String).str.strip_chars()
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.replace_all(_INVISIBLE, "").str.replace_all("\u00a0", " ")
        text = text.str.strip_chars().str.normalize("NFC")
    if column.dtype.is_float():
        text = _whole_number_text(column).fill_null(text)
    elif text.str.contains(r"\.0|e\+").any():
        text = text.str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
        shortened = text.str.extract(r"^[1-9](?:\.[0-9]{1,9})?e\+(?:0[0-9]|1[0-5])$", 0)
        text = _whole_number_text(shortened.cast(pl.Float64)).fill_null(text)
    return set_null(text, text.is_in(["", str(MISSING)]))


def set_null(column: pl.Series, where: pl.Series) -> pl.Series:
    """Return the column with nulls wherever `where` is true."""
    return column.set(where.fill_null(False), None) if where.any() else column


def _whole_number_text(numbers: pl.Series) -> pl.Series:
    """Write whole numbers without an exponent, however large. A fraction gives null."""
    whole = set_null(numbers, numbers != numbers.floor())
    return whole.cast(pl.Int128, strict=False).cast(pl.String)
