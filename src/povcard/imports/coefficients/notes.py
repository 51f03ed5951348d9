"""Say what an import left out, and what its card takes on trust."""

import re
from collections.abc import Iterator

from sqlglot import exp

from povcard.card.formula import parse
from povcard.core.errors import examples
from povcard.core.messages import Note
from povcard.imports.coefficients.grid import Grid
from povcard.imports.coefficients.layout import Layout
from povcard.imports.coefficients.notation import NATURAL_LOG
from povcard.imports.coefficients.rows import RowSorter
from povcard.imports.coefficients.terms import Term
from povcard.imports.coefficients.values import Column

_MAX_NAMED = 30
_COMPUTED = re.compile(r"(?i)(ln|log)_?\w{3,}|\w+(_sq|_?squared|sqr?|_ln|_log)")


def layout_notes(grid: Grid, layout: Layout, rows: RowSorter) -> Iterator[Note]:
    """Yield the notes on the rows and the columns that are no part of the formula."""
    if layout.is_guessed:
        yield Note("imports.formula_guessed_column")
    if rows.left_out:
        named = [
            Note(
                "imports.formula_named_row", row=at + 1, text=next(filter(None, grid.rows[at]))[:40]
            )
            for at in rows.left_out[:_MAX_NAMED]
        ]
        yield Note("imports.formula_rows_left_out", count=len(rows.left_out), rows=named)
    if rows.errors:
        yield Note("imports.formula_standard_errors", count=len(rows.errors))
    optional = layout.optional | {"level": rows.level_column}
    used = {layout.term, *layout.coefficients, *optional.values(), *layout.labels.values()}
    header = grid.rows[layout.header] if layout.header >= 0 else []
    if unread := [cell for at, cell in enumerate(header) if cell and at not in used]:
        yield Note(
            "imports.formula_columns_left_out", count=len(unread), names=examples(unread, 12)
        )
    if any(NATURAL_LOG.search(row.term) for row in rows.terms):
        yield Note("imports.formula_natural_log")


def trust_notes(terms: list[Term], columns: dict[str, Column]) -> Iterator[Note]:
    """Yield the notes on what the terms assume of the data."""
    counted = [term for term in terms if term.coefficient and term.columns]
    read = {name: columns[name] for term in counted for name in term.columns}
    if unused := [name for name in columns if name not in read]:
        yield Note("imports.formula_unused", count=len(unused), names=_listed(unused))
    unknown = [n for n, e in read.items() if not (e.is_yes_no or e.options or e.allowed)]
    numbers = [n for n in unknown if any(parse(term.sql).is_amount(n) for term in counted)]
    categories = [name for name in unknown if name not in numbers]
    if compared := [term.sql for term in counted if _compares_columns(term)]:
        yield Note("imports.formula_compares_columns", term=compared[0])
    if computed := [name for name in numbers if _looks_computed(name, read)]:
        yield Note("imports.formula_computed_columns", names=_listed(computed))
    if coarse := [term.sql for term in counted if _is_coarse_square(term)]:
        yield Note("imports.formula_one_digit", term=coarse[0])
    if listed := [name for name, each in read.items() if each.is_yes_no or each.options]:
        yield Note("imports.formula_complete_lists", names=_listed(listed))
    if numbers:
        yield Note("imports.formula_numbers", count=len(numbers), names=_listed(numbers))
    if categories:
        yield Note("imports.formula_open_lists", names=_listed(categories))
    if unknown:
        yield Note("imports.formula_tighten")


def _listed(names: list[str]) -> str:
    return examples(names, _MAX_NAMED)


def _compares_columns(term: Term) -> bool:
    tests = term.tree.find_all(exp.EQ)
    return any(all(isinstance(e, exp.Column) for e in test.iter_expressions()) for test in tests)


def _looks_computed(name: str, read: dict[str, Column]) -> bool:
    """Return whether a name such as `lnsize` or `age2` seems to be that of a computed column."""
    is_square = name.endswith("2") and name[:-1].rstrip("_") in read
    return is_square or (bool(_COMPUTED.fullmatch(name)) and not name.lower().startswith("loge"))


def _is_coarse_square(term: Term) -> bool:
    """Return whether a square's coefficient is such as 0.0001, which may be out by half."""
    tree = term.tree
    is_square = isinstance(tree, exp.Pow) or (isinstance(tree, exp.Mul) and tree.left == tree.right)
    size = abs(term.coefficient)
    return is_square and size < 0.001 and float(f"{size:.0e}") == size
