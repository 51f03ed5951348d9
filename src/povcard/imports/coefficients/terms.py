"""Read each row of a table as a term with its coefficient, its group and its wording."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from povcard.card.formula import parse
from povcard.card.model import Wording
from povcard.core.errors import InputError, examples
from povcard.imports.coefficients import keywords
from povcard.imports.coefficients.grid import Grid
from povcard.imports.coefficients.keywords import is_constant, is_cutoff, says
from povcard.imports.coefficients.layout import Layout
from povcard.imports.coefficients.notation import STATA_BASE, level_test, to_sql
from povcard.imports.coefficients.numbers import CoefficientStyle
from povcard.imports.coefficients.r_factors import is_from_r
from povcard.imports.coefficients.rows import Row

CONSTANT, CUTOFF = "_cons", "_cutoff"


@dataclass(frozen=True)
class Term:
    """One coefficient of a table.

    Attributes:
        row: The index of its row.
        sql: What it multiplies, or else CONSTANT or CUTOFF.
        is_base: Whether the row is marked as a category's base, or has a plain 0.
        group: The text that says whose formula it is in, if the table has several.
        values: The text that says what its column may hold.
    """

    row: int
    sql: str
    coefficient: float
    is_base: bool = False
    group: str = ""
    label: Wording | None = None
    values: str = ""

    @property
    def tree(self) -> exp.Expr:
        """Return the syntax tree, which must not be changed."""
        return parse(self.sql).tree

    @property
    def columns(self) -> list[str]:
        """Return the columns of the data that it reads."""
        return [] if self.sql in (CONSTANT, CUTOFF) else parse(self.sql).columns

    @property
    def bare_column(self) -> str | None:
        """Return the column's name if the term is nothing more."""
        return self.columns[0] if self.columns and isinstance(self.tree, exp.Column) else None


def read_terms(grid: Grid, layout: Layout, rows: list[Row], decimal: str | None) -> list[Term]:
    """Return the terms of these rows. A mistake is reported with its row."""
    cells = (grid.cell(row.index, at) for row in rows for at in layout.coefficients)
    reader = _TermReader(grid, layout, rows, CoefficientStyle(grid, cells, decimal))
    terms: list[Term] = []
    for row in rows:
        try:
            terms += reader.read(row)
        except InputError as error:
            raise grid.error(row.index, error) from None
    return _with_one_spelling(terms)


class _TermReader:
    def __init__(
        self, grid: Grid, layout: Layout, rows: list[Row], style: CoefficientStyle
    ) -> None:
        self._grid, self._layout, self._style = grid, layout, style
        self._is_from_r = is_from_r(rows)
        # Beside a true constant, `cons` is a column.
        self._has_constant = any(is_constant(row.term) and row.term != "cons" for row in rows)
        named = grid.rows[layout.header] if layout.header >= 0 else []
        self._width = max((at + 1 for at, cell in enumerate(named) if cell), default=0)

    def read(self, row: Row) -> Iterator[Term]:
        """Yield a row's term, once for each column of coefficients that has it."""
        grid, layout = self._grid, self._layout
        sql = self._sql(row)
        cells = {at: grid.cell(row.index, at) for at in layout.coefficients}
        if len(cells) > 1:  # A term need not be in each group's formula.
            cells = {at: cell for at, cell in cells.items() if cell.strip("-\u2013\u2014")}
        if not any(cells.values()):
            raise InputError("imports.formula_no_coefficient", term=examples([row.term]))
        for at, cell in cells.items():
            self._check_commas(row.index, at)
            is_base = cell == "0" or says(keywords.BASE, cell)
            # R prints NA for a term that it drops as collinear.
            is_omitted = says(keywords.OMITTED, cell) or (cell == "NA" and self._is_from_r)
            number = 0.0 if is_base or is_omitted else self._style.read(cell)
            is_base = is_base or (not number and bool(STATA_BASE.fullmatch(row.term)))
            group = layout.coefficients[at] or grid.merged_cell(
                row.index, layout.optional.get("group")
            )
            term = Term(row.index, sql, number, is_base, group, self._label(row.index))
            yield replace(term, values=self._values(term))

    def _sql(self, row: Row) -> str:
        if is_constant(row.term) and not (row.term == "cons" and self._has_constant):
            return CONSTANT
        if is_cutoff(row.term):
            return CUTOFF
        sql = to_sql(row.term)
        if row.level and not isinstance(parse(sql).tree, exp.Column):
            values = {"term": examples([row.term]), "level": examples([row.level])}
            raise InputError("imports.formula_level_of_expression", **values)
        return to_sql(level_test(sql, row.level)) if row.level else sql

    def _label(self, row: int) -> Wording | None:
        texts = {tag: self._grid.cell(row, at) for tag, at in self._layout.labels.items()}
        if set(texts) <= {""}:
            return texts.get("") or None
        return {tag or "en": text for tag, text in texts.items() if text} or None

    def _values(self, term: Term) -> str:
        """Return what a row says of its column. Of the many words for a type, few are known."""
        values, kind = (
            self._grid.cell(term.row, self._layout.optional.get(name))
            for name in ("values", "type")
        )
        is_known = says(keywords.YES_NO, kind) or says(keywords.WHOLE, kind)
        return values or (kind if is_known and term.bare_column else "")

    def _check_commas(self, row: int, column: int) -> None:
        """Refuse a number such as -0,41 that the commas of a CSV file have cut in two."""
        grid = self._grid
        cell, after = grid.cell(row, column), grid.cell(row, column + 1)
        if grid.separator != "," or not re.fullmatch(r"\W?\d+,\d[\d.,]*\**", f"{cell},{after}"):
            return
        is_too_long = any(grid.rows[row][self._width or column + 1 :])
        if is_too_long or cell == "-0" or column + 1 in self._layout.labels.values():
            raise InputError("imports.formula_cut_number", number=examples([f"{cell},{after}"]))


def _with_one_spelling(terms: list[Term]) -> list[Term]:
    """Spell each column as it is first spelt, since capitals do not matter in SQL."""
    first: dict[str, str] = {}

    def respelt(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Identifier):
            node.set("this", first.setdefault(node.name.lower(), node.name))
        return node

    return [replace(e, sql=e.tree.transform(respelt).sql()) if e.columns else e for e in terms]
