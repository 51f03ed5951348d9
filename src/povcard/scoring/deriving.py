"""Compute a checked SQL expression in Polars, by the same steps that the exports use.

Polars' own SQL is not used: it opens files while it parses, and types columns by file format.
"""

from collections.abc import Iterator, Mapping

import polars as pl
from sqlglot import exp

from povcard.card.formula import Formula
from povcard.card.values import MissingCodes, Option, Range, Sources
from povcard.expressions.plan import Cell, cells_for
from povcard.expressions.to_polars import DTYPES, cell, step_column, to_polars
from povcard.expressions.tree import Ref
from povcard.io.cells import MISSING, Scalar, as_number, as_text, is_blank, key
from povcard.io.missing_codes import labelled_codes
from povcard.scoring.formula_compiler import FormulaCompiler
from povcard.scoring.matching import ValueLabels

_RESULT = Cell(Ref("value"), Ref("wording"))


def derive(
    formula: Formula,
    frame: pl.DataFrame,
    labels: Mapping[str, ValueLabels] | None = None,
    sources: Sources | None = None,
    missing_codes: tuple[Scalar, ...] = (),
    by_column: MissingCodes | None = None,
) -> pl.Series:
    """Return the expression's value for each row, or MISSING where a cell is unreadable.

    `labels` are the file's value labels. `sources` says what each column may hold, and
    `missing_codes` apply to every column. Without `sources`, every value is accepted except the
    `missing_codes` and each column's own codes in `by_column`.
    """
    return Derivation(formula, labels or {}, sources, missing_codes, by_column).compute(frame)


class Derivation:
    """An expression compiled for all the frames of one file. `derive` describes the arguments."""

    def __init__(
        self,
        formula: Formula,
        labels: Mapping[str, ValueLabels],
        sources: Sources | None,
        missing_codes: tuple[Scalar, ...],
        by_column: MissingCodes | None = None,
    ) -> None:
        labelled = {
            name: tuple(Option(code=code, label=label) for code, label in labels[name].items())
            for name in formula.columns
            if labels.get(name)
        }
        self._cells = cells_for(formula.columns)
        sources = sources and _with_labelled_codes(formula, sources, labels)
        known = labelled | (sources.sources if sources else {})
        compiler = FormulaCompiler(formula, self._cells, known, _RESULT)
        self._steps = [
            to_polars(step.node, {}).cast(DTYPES[step.type]).alias(step_column(step.name))
            for step in compiler.steps(sources, missing_codes, by_column=by_column)
        ]
        number, text = (to_polars(each, {}) for each in _RESULT.value)
        if compiler.kind == "text":
            spellings = _original_spellings(formula)
            self._value = pl.coalesce(number.cast(pl.String), text).replace(spellings)
        else:
            self._value = pl.when(text == str(MISSING)).then(MISSING).otherwise(number)

    def compute(self, frame: pl.DataFrame) -> pl.Series:
        """Return the expression's value for each row."""
        table = frame.lazy().with_columns(_read_cells(self._cells, frame))
        for step in self._steps:
            table = table.with_columns(step)
        return table.select(value=self._value).collect().to_series()


def _with_labelled_codes(
    formula: Formula, sources: Sources, labels: Mapping[str, ValueLabels]
) -> Sources:
    """Count as missing the codes that a file labels, such as 98 for "Don't know" in an age."""
    codes = dict(sources.source_missing_codes)
    for name in formula.columns:
        if labels.get(name) and name not in sources.sources and formula.is_amount(name):
            also = sources.source_ranges.get(name, Range()).also
            real_values = {*also, *map(key, formula.tested(name))}
            found = (code for code in labelled_codes(labels[name]) if code not in real_values)
            codes[name] = (*codes.get(name, ()), *found)
    return sources.model_copy(update={"source_missing_codes": codes})


def _read_cells(cells: Mapping[str, Cell], frame: pl.DataFrame) -> Iterator[pl.Expr]:
    for name, steps in cells.items():
        stored, dtype = cell(name), frame[name].dtype
        number, text = as_number(stored, dtype), as_text(stored, dtype)
        if dtype.is_numeric():
            # The text of a number is never read and is slow to make, so 0 stands in for it.
            text = as_text(pl.when(number.is_null()).then(stored), dtype).fill_null("0")
        text = pl.when(~is_blank(stored, dtype)).then(text)
        if dtype.is_float() and frame[name].is_finite().all(ignore_nulls=False):
            number, text = stored.cast(pl.Float64), pl.lit("0")
        yield number.alias(step_column(steps.number.name))
        yield text.alias(step_column(steps.text.name))


def _original_spellings(formula: Formula) -> dict[str, str]:
    """Map the lower-case words that the steps return to the expression's own spelling."""
    words = [each.name for each in formula.tree.find_all(exp.Literal) if each.is_string]
    return {str(pl.Series([key(word)]).cast(pl.String)[0]): word for word in words if word.strip()}
