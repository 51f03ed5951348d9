"""Work out what each column of the data may hold, from the terms that read it."""

from collections import defaultdict
from dataclasses import replace

from sqlglot import exp

from povcard.card.formula import parse
from povcard.card.model import wordings
from povcard.card.values import Option
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.imports.coefficients.grid import Grid
from povcard.imports.coefficients.terms import Term
from povcard.imports.coefficients.values import Column, declare_values, means_yes_no
from povcard.io.cells import NO_WORDS, YES_WORDS, Scalar, key, stored_value


def matched_values(tree: exp.Expr) -> tuple[str, list[Scalar]] | None:
    """Return the column and the values of a test such as `roof = 'Metal'` or `region IN (2, 3)`."""
    if not isinstance(tree, exp.EQ | exp.In):
        return None
    column, *values = sorted(tree.iter_expressions(), key=lambda e: not isinstance(e, exp.Column))
    if not isinstance(column, exp.Column) or not values or not all(map(_is_value, values)):
        return None
    return column.name, [_value_of(each) for each in values]


def _is_value(node: exp.Expr) -> bool:
    return node.is_string or node.is_number or isinstance(node, exp.Boolean)


def _value_of(node: exp.Expr) -> Scalar:
    if isinstance(node, exp.Boolean):
        return bool(node.this)
    return stored_value(node.name if node.is_string else float(node.to_py()))


def truth_of(value: Scalar) -> bool | None:
    """Return whether a value is a yes or a no, or None if it is neither."""
    found = key(value)
    return True if found in (*YES_WORDS, 1) else False if found in (*NO_WORDS, 0) else None


def describe_columns(grid: Grid, terms: list[Term]) -> tuple[dict[str, Column], list[Term]]:
    """Return each column by its name, and the terms with their tests spelt to suit."""
    columns = {name: Column(name) for term in terms for name in term.columns}
    declared: dict[str, str] = {}
    for term in terms:
        try:
            _apply_row(term, columns, declared)
        except InputError as error:
            raise grid.error(term.row, error) from None
    users: dict[str, list[Term]] = defaultdict(list)
    for term in terms:
        for name in term.columns:
            users[name].append(term)
    for name, own in users.items():
        if name in declared:
            _check_tests(grid, columns[name], own)
        else:
            _infer(columns[name], own)
    return columns, [_with_plain_tests(term, columns) for term in terms]


def _apply_row(term: Term, columns: dict[str, Column], declared: dict[str, str]) -> None:
    """Take a column's wording and values from a row. Most wording is that of the term itself."""
    is_test = term.columns and not term.bare_column and parse(term.sql).tested(term.columns[0])
    is_question = any(text.endswith("?") for text in wordings(term.label)) and not is_test
    if term.bare_column or (len(term.columns) == 1 and is_question):
        column = columns[term.columns[0]]
        column.label = (term.label if term.bare_column else None) or column.label or term.label
    if not term.values or not term.columns:
        return
    if not term.bare_column and means_yes_no(term.values):
        return  # Any test is a yes or a no, whatever its column holds.
    if len(term.columns) > 1:
        raise InputError("imports.formula_values_of_several", columns=term.columns)
    name = term.columns[0]
    if key(declared.setdefault(name, term.values)) != key(term.values):
        raise InputError("imports.formula_values_differ", column=name)
    declare_values(columns[name], term.values)


def _infer(column: Column, terms: list[Term]) -> None:
    """Find whether the terms show a column to be yes/no, or list all of its values."""
    name = column.name
    named = [value for term in terms for value in _values_named(term, name)]
    is_amount = any(term.coefficient and parse(term.sql).is_amount(name) for term in terms)
    has_words = any(not isinstance(key(value), float) for value in named)
    if has_words and all(truth_of(value) is not None for value in named):
        column.is_yes_no = True
    elif not is_amount and _has_base(terms):
        simple = (term for term in terms if matched_values(term.tree))
        labels = {
            key(values[0]): term.label
            for term in simple
            if len(values := _values_named(term, name)) == 1
        }
        codes = {key(value): value for value in reversed(named)}
        if len(codes) > 1:
            ordered = (codes[each] for each in dict.fromkeys(map(key, named)))
            column.options = [Option(code=e, printed=labels.get(key(e))) for e in ordered]


def _has_base(terms: list[Term]) -> bool:
    """Return whether a value is the base. A 0 in one group's formula alone does not make it so."""
    counted = {term.sql for term in terms if term.coefficient}
    return any(e.is_base and matched_values(e.tree) and e.sql not in counted for e in terms)


def _values_named(term: Term, name: str) -> list[Scalar]:
    """Return the values against which a term tests a column."""
    tested = parse(term.sql).tested(name)
    values = [stored_value(key(e) if isinstance(key(e), float) else e) for e in tested]
    tests = filter(None, map(matched_values, term.tree.find_all(exp.EQ)))
    return values + [e for own, found in tests for e in found if own == name and type(e) is bool]


def _check_tests(grid: Grid, column: Column, terms: list[Term]) -> None:
    """Refuse a term that does not suit the values that the table gives its column."""
    known = [str(text) for each in column.options for text in (each.code, *wordings(each.label))]
    for term in terms:
        named = _values_named(term, column.name)
        if column.is_yes_no:
            unknown = [value for value in named if truth_of(value) is None]
        elif column.options:
            unknown = [value for value in named if key(value) not in map(key, known)]
        else:
            unknown = [value for value in named if isinstance(key(value), str)]
        if unknown:
            hint = did_you_mean(str(unknown[0]), known)
            values = {"column": column.name, "value": examples(unknown[:1]), "hint": hint}
            raise grid.error(term.row, InputError("imports.formula_unlisted_value", **values))
        is_amount = term.coefficient and parse(term.sql).is_amount(column.name)
        if is_amount and not all(map(_is_amount, column.options)):
            error = InputError("imports.formula_words_as_number", column=column.name)
            raise grid.error(term.row, error)


def _is_amount(option: Option) -> bool:
    """Return whether a value can be multiplied, as a word or "2 = No" cannot."""
    truths = {truth_of(text) for text in wordings(option.label)} - {None}
    return isinstance(key(option.code), float) and truths <= {option.code}


def _with_plain_tests(term: Term, columns: dict[str, Column]) -> Term:
    """Rewrite `tv = 'yes'` as `tv = TRUE`, which also holds for 1, Oui and Sí."""

    def rewrite(node: exp.Expr) -> exp.Expr:
        test = node.parent
        if isinstance(test, exp.If) and isinstance(test.parent, exp.Case) and test.this is node:
            test = test.parent.this  # CASE tv WHEN 'yes'
        elif not isinstance(test, exp.EQ | exp.NEQ | exp.In):
            return node
        subject = test and test.find(exp.Column)
        truth = truth_of(node.name) if node.is_string else None
        is_yes_no = subject and columns[subject.name].is_yes_no and truth is not None
        return exp.Boolean(this=truth) if is_yes_no else node

    return replace(term, sql=term.tree.transform(rewrite).sql()) if term.columns else term
