"""Read a cell of any type as a blank, as a number, or as text to be compared."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import ROUND_FLOOR, Context
from functools import lru_cache

import numpy as np
import polars as pl

Scalar = bool | int | float | str

# Readers give this for what a file itself marks as missing: Stata's .a, SPSS's user-missing.
# Unlike a blank, it never takes the value of `blank`.
MISSING = float("-inf")

YES_WORDS = ("yes", "y", "true", "oui", "sí", "si", "sim")
NO_WORDS = ("no", "n", "false", "non", "não", "nao")

_NUMERAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?")


def key(value: Scalar) -> str | float:
    """Return the form in which a value is compared with others.

    "YES " and "yes" have the same key, and so do 1, 1.0 and "01".
    """
    return _key_of_text(str(value))


@lru_cache(maxsize=1024)  # Building a card's rules asks for the same few labels many times.
def _key_of_text(text: str) -> str | float:
    text = unicodedata.normalize("NFC", text).strip().lower()
    if _NUMERAL.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return text


def stored_value(value: Scalar) -> Scalar:
    """Return a value as a card stores it: 2 for 2.0, and text without its padding."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.strip() if isinstance(value, str) else value


def stored_forms(number: float) -> tuple[float, ...]:
    """Return a code, and the 32-bit float that Stata would store for it, if that differs."""
    narrowed = float(np.float32(number)) if number % 1 else number
    return (number,) if narrowed == number else (number, narrowed)


def cut_threshold(cut: float) -> float:
    """Return the least value that counts as reaching a cut.

    Stata stores 0.7 as the 32-bit 0.699999988, which must still be "0.7 or more".
    """
    if float(cut).is_integer():
        return cut
    narrowed = float(np.float32(cut))
    if narrowed >= cut:
        return cut
    return float(Context(prec=9, rounding=ROUND_FLOOR).create_decimal_from_float(narrowed))


def as_text(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Convert cells to text that is trimmed and in lower case."""
    text = cell.cast(pl.String)
    if dtype.is_numeric():
        return text
    return text.str.strip_chars().str.normalize("NFC").str.to_lowercase()


def as_number(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Convert cells to finite numbers. Any other value becomes null."""
    if dtype.is_integer() or dtype == pl.Boolean:
        return cell.cast(pl.Float64)
    if not dtype.is_numeric():
        cell = cell.cast(pl.String).str.strip_chars()
    number = cell.cast(pl.Float64, strict=False)
    return pl.when(number.is_finite()).then(number)


def numbers_of(column: pl.Series) -> pl.Series:
    """Convert a column to finite numbers. Any other value becomes null."""
    return pl.select(as_number(pl.lit(column), column.dtype)).to_series()


def as_missing(column: pl.Series, codes: Iterable[float]) -> pl.Series:
    """Return a column of numbers, or of numerals, with these codes replaced by MISSING."""
    coded = numbers_of(column).is_in([form for code in codes for form in stored_forms(code)])
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).set(coded.fill_null(False), MISSING)
    return column.cast(pl.String).set(coded.fill_null(False), str(MISSING))


def is_blank(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Test whether cells are null, NaN, or nothing but spaces."""
    if dtype.is_float():
        return cell.is_nan().fill_null(True)
    if dtype.is_numeric() or dtype == pl.Boolean:
        return cell.is_null()
    return (cell.cast(pl.String).str.strip_chars() == "").fill_null(True)
