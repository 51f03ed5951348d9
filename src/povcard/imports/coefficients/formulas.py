"""Sort a table's terms into one formula for each group of households."""

from dataclasses import dataclass, field

from povcard.card.formula import parse
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_GROUPS
from povcard.imports.coefficients import keywords
from povcard.imports.coefficients.columns import matched_values
from povcard.imports.coefficients.grid import Grid
from povcard.imports.coefficients.keywords import says
from povcard.imports.coefficients.notation import to_sql
from povcard.imports.coefficients.terms import CONSTANT, CUTOFF, Term
from povcard.io.cells import Scalar, key


@dataclass
class Formula:
    """The terms of one group, which is those whose column `by` holds one of its `values`."""

    by: str | None = None
    values: list[Scalar] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    constant: float | None = None
    cutoff: float | None = None


def split_formulas(grid: Grid, terms: list[Term]) -> list[Formula]:
    """Return the formula of each group, or the only one. A term may occur once in each."""
    tests = {term.group: _group_test(term.group) for term in terms}
    # Without any test, a column headed "group" holds the names of sections, such as "Housing".
    is_grouped = any(tests.values()) or sum(e.sql == CONSTANT and e.group != "" for e in terms) > 1
    if not is_grouped:
        return [_formula(grid, Formula(), terms)]
    formulas: dict[frozenset[str | float], Formula] = {}
    members: list[tuple[frozenset[str | float] | None, Term]] = []
    for term in terms:
        if test := tests[term.group]:
            values = frozenset(map(key, test[1]))
            formulas.setdefault(values, Formula(*test))
            _check_group(grid, term, test[0], values, formulas)
            members.append((values, term))
        elif says(keywords.ALL_GROUPS, term.group) or _only_describes(term):
            members.append((None, term))
        else:
            raise grid.error(term.row, InputError("imports.formula_no_group", group=term.group))
    return [
        _formula(grid, formula, [term for owner, term in members if owner in (None, values)])
        for values, formula in formulas.items()
    ] or [_formula(grid, Formula(), terms)]


def _only_describes(term: Term) -> bool:
    return not term.group and not term.coefficient


def _group_test(text: str) -> tuple[str, list[Scalar]] | None:
    try:
        return matched_values(parse(to_sql(text)).tree) if text else None
    except InputError:
        return None


def _check_group(
    grid: Grid,
    term: Term,
    by: str,
    values: frozenset[str | float],
    formulas: dict[frozenset[str | float], Formula],
) -> None:
    first = next(iter(formulas.values())).by or ""
    if by.lower() != first.lower():
        error = InputError("imports.formula_groups_by_several", columns=[first, by])
    elif any(other != values and other & values for other in formulas):
        error = InputError("imports.formula_groups_overlap", group=term.group)
    elif len(formulas) > MAX_GROUPS:
        error = InputError("imports.formula_too_many_groups", limit=MAX_GROUPS)
    else:
        return
    raise grid.error(term.row, error)


def _formula(grid: Grid, formula: Formula, terms: list[Term]) -> Formula:
    seen: dict[str, Term] = {}
    for term in terms:
        # A row whose coefficient is 0 may describe a column that another row has as its term.
        is_counted = term.coefficient or not term.columns
        if is_counted and (first := seen.setdefault(term.sql.lower(), term)) is not term:
            code = "imports.formula_repeated_term"
            code = "imports.formula_repeated_constant" if term.sql == CONSTANT else code
            error = InputError(code, term=examples([term.sql]), first=first.row + 1)
            raise grid.error(term.row, error)
    formula.terms = [term for term in terms if term.columns]
    formula.constant, formula.cutoff = (
        seen[name].coefficient if name in seen else None for name in (CONSTANT, CUTOFF)
    )
    if not any(term.coefficient for term in formula.terms):
        raise InputError("imports.formula_no_terms", name=grid.name)
    return formula
