"""Tell a table's terms from its titles, headings, standard errors and statistics."""

import re
from dataclasses import dataclass
from functools import cached_property

from povcard.card.formula import is_word, parse
from povcard.core.errors import InputError, examples
from povcard.core.words import normalise
from povcard.imports.coefficients import keywords
from povcard.imports.coefficients.grid import Grid
from povcard.imports.coefficients.keywords import is_constant, is_cutoff, says
from povcard.imports.coefficients.layout import Layout
from povcard.imports.coefficients.notation import to_sql
from povcard.imports.coefficients.numbers import is_bracketed, readings

_FOOTNOTE = re.compile(r"(?i)(not[ea]s?|sources?|fuente|fonte) ?:|p ?<")
_PROSE = re.compile(r"[^\W\d]{2}[.:,]? +[\w(]|^[\W_]|:$")
_MIN_OBSERVATIONS = 10
# A column may well be called N, r2 or households.
_MAY_BE_COLUMN = re.compile(r"(?a)\w{1,3}|r\^2|(?i:(?!.*(obs|r2|squared|rmse))\w+)")


@dataclass(frozen=True)
class Row:
    """A row that gives a term. `level` is the value of a category that the row is for."""

    index: int
    term: str
    level: str = ""


class RowSorter:
    """The rows of a table, sorted into `terms`, standard `errors` and those that are `left_out`."""

    def __init__(self, grid: Grid, layout: Layout) -> None:
        self._grid, self._layout = grid, layout
        self.terms: list[Row] = []
        self.errors: list[int] = []
        filled = [at for at, cells in enumerate(grid.rows) if any(cells)]
        self.left_out = [at for at in filled if at < layout.header]
        self._body = [at for at in filled if at > layout.header]
        self.level_column = self._find_level_column()
        self._category = ""  # the column whose values the next rows may give
        for at in self._body:
            try:
                self._sort(at)
            except InputError as error:
                raise grid.error(at, error) from None

    def _term(self, at: int) -> str:
        return self._grid.cell(at, self._layout.term).removesuffix("|").strip()

    def _cell(self, at: int) -> str:
        """Return the row's first coefficient that is not empty."""
        return next(filter(None, (self._grid.cell(at, e) for e in self._layout.coefficients)), "")

    def _sort(self, at: int) -> None:
        term, cell = self._term(at), self._cell(at)
        level = self._grid.cell(at, self.level_column)
        if self._category and cell and ((level and not term) or term.isdigit()):
            self.terms.append(Row(at, self._category, level or term))
        elif not term:
            self._sort_unnamed(at, cell)
        elif self._is_statistic(at) or self._is_remark(at):
            self.left_out.append(at)
        elif not cell and not level and self._heads_levels(at):
            self._category = term
        else:
            self._category = term if level else ""
            self.terms.append(Row(at, term, level))

    def _sort_unnamed(self, at: int, cell: str) -> None:
        if is_bracketed(cell) and self.terms:
            self.errors.append(at)
        elif not readings(cell):
            self.left_out.append(at)
        elif self._has_errors_below:
            self.errors.append(at)
        else:
            raise InputError("imports.formula_no_term", cell=examples([cell]))

    @cached_property
    def _has_errors_below(self) -> bool:
        """Return whether each term has a figure below it. Excel turns (0.02) into -0.02."""
        named = [
            at for at in self._body if self._term(at) and any(readings(self._cell(at)).values())
        ]
        terms = [at for at in named if not self._looks_like_statistic(at)]
        unnamed = {at for at in self._body if self._cell(at) and not self._term(at)}
        return len(terms) > 1 and all(at + 1 in unnamed for at in terms)

    def _find_level_column(self) -> int | None:
        """Return the column of categories' values, unless it holds sections or an example."""
        grid, layout = self._grid, self._layout
        column = layout.optional.get("level")
        pairs = [(self._term(at), grid.cell(at, column)) for at in self._body]
        terms = [term for term, level in pairs if level]
        words = [level for _, level in pairs if is_word(level)]
        if column is None or not terms or "" in terms or len(set(terms)) < len(terms):
            return column
        is_after = column > min(layout.coefficients)
        has_others = any(is_constant(term) or _columns_of(term) != [term] for term in terms)
        if has_others or len(set(words)) < len(words) or (is_after and len(words) == len(terms)):
            return None
        header = grid.cell(layout.header, column)
        if is_after or says(keywords.EXAMPLE_HEADER, header):
            raise InputError("imports.formula_unclear_column", name=grid.name, header=header)
        return column

    def _heads_levels(self, at: int) -> bool:
        """Return whether a row names a category whose values follow, as Stata prints it."""
        below = at + 1
        if below == len(self._grid.rows):
            return False
        has_level = not self._term(below) and self._grid.cell(below, self.level_column)
        return bool(has_level) or self._term(below).isdigit()

    def _is_remark(self, at: int) -> bool:
        """Return whether a row is a title, a heading or a footnote."""
        term, cell = self._term(at), self._cell(at)
        if readings(cell) or says(keywords.BASE, cell) or says(keywords.OMITTED, cell):
            return False
        if keywords.FIXED_EFFECTS.search(normalise(term)) and cell:
            raise InputError("imports.formula_fixed_effects", term=examples([term]))
        if is_constant(term) or is_cutoff(term) or self._heads_levels(at):
            return False
        if any(says(each, cell) for each in keywords.COEFFICIENT_HEADERS):  # a repeated header
            return True
        if _FOOTNOTE.match(term):
            return True
        if _columns_of(term) is None:
            is_outside = at > self._last_figure or not self.terms
            return bool(_PROSE.search(term)) and (is_outside or not cell)
        # A single word is a term that lacks its coefficient, unless only it has a capital.
        return not cell and term.isalpha() and term[0].isupper() and self._names_are_lower_case

    @cached_property
    def _figures(self) -> list[int]:
        """Return the rows that have a name and a number, and do not look like statistics."""
        rows = (at for at in self._body if self._term(at) and readings(self._cell(at)))
        return [at for at in rows if not self._looks_like_statistic(at)]

    @cached_property
    def _last_figure(self) -> int:
        return max((at for at in self._figures if not is_cutoff(self._term(at))), default=-1)

    @cached_property
    def _columns(self) -> set[str]:
        terms = (term for at in self._figures if not is_constant(term := self._term(at)))
        return {name for term in terms for name in _columns_of(term) or ()}

    @property
    def _names_are_lower_case(self) -> bool:
        return not any(name[0].isupper() for name in self._columns)

    def _looks_like_statistic(self, at: int) -> bool:
        """Return whether a row has a statistic's name, and a value that the statistic could."""
        term, cell = self._term(at), self._cell(at)
        if not cell:  # The value may share the name's cell, as in "N = 5,999".
            term, _, cell = (each.strip() for each in term.replace(":", "=").partition("="))
        if re.search(r'[`"<*]|=.|[>/+-] ?[0-9]', term):
            return False
        numbers = readings(cell).values()
        if says(keywords.COUNT, term):
            least = 0 if "observa" in term.lower() else _MIN_OBSERVATIONS
            return not numbers or any(each >= least and each.is_integer() for each in numbers)
        if says(keywords.R_SQUARED, term):
            return not numbers or any(0 <= each <= 1 for each in numbers) or " " in term
        return says(keywords.OTHER_STATISTIC, term) and (term != "f" or max(numbers, default=0) > 1)

    def _is_statistic(self, at: int) -> bool:
        """Return whether a row is a statistic such as N. Refuse one that may be a term as well."""
        term = self._term(at)
        if not self._looks_like_statistic(at):
            return False
        if not _MAY_BE_COLUMN.fullmatch(term):
            return True
        if any(re.fullmatch(re.sub("[0-9]+$", "[0-9]+", term), name) for name in self._columns):
            return False  # It is one of r1, r2 and r3, or another term reads it.
        is_last = at > self._last_figure
        others = any(self._looks_like_statistic(each) for each in self._body if each != at)
        if is_last and (others or not term.islower()):
            return True
        if term.islower() and (not is_last or "^" in term):
            return False
        raise InputError("imports.formula_term_or_statistic", term=term)


def _columns_of(term: str) -> list[str] | None:
    """Return the columns that a term reads, or None if it is not a valid term."""
    try:
        return parse(to_sql(term)).columns
    except InputError:
        return None
