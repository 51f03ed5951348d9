"""Make a card from a table of a regression's coefficients."""

from pathlib import Path
from typing import Any

from povcard.card.card import Card
from povcard.card.model import validate_model
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_QUESTIONS, MAX_REGRESSORS
from povcard.core.messages import Note
from povcard.core.words import normalise
from povcard.imports.coefficients import keywords
from povcard.imports.coefficients.columns import describe_columns
from povcard.imports.coefficients.formulas import Formula, split_formulas
from povcard.imports.coefficients.grid import MAX_ROWS, Grid, read_grids
from povcard.imports.coefficients.layout import Layout, find_layout
from povcard.imports.coefficients.notes import layout_notes, trust_notes
from povcard.imports.coefficients.questions import build_questions
from povcard.imports.coefficients.r_factors import split_factors
from povcard.imports.coefficients.rows import RowSorter
from povcard.imports.coefficients.scale_check import check_scale
from povcard.imports.coefficients.terms import read_terms
from povcard.imports.coefficients.values import Column
from povcard.imports.options import ImportOptions
from povcard.io.readers.worksheets import Worksheet


def read(path: Path, sheets: list[Worksheet], options: ImportOptions) -> tuple[Card, list[Note]]:
    """Return the card of a table of coefficients, and what a user should check."""
    if options.log and options.higher_is_poorer:
        raise InputError("imports.formula_log_and_index")
    grid, layout, notes = _find_table(path, read_grids(path, sheets, options))
    sorter = RowSorter(grid, layout)
    _check_model(grid, sorter, options)
    _check_direction(grid, layout, options)
    notes += layout_notes(grid, layout, sorter)
    rows, factors = split_factors(grid, layout, sorter.terms)
    notes += [Note("imports.formula_r_factors", names=examples(factors, 30))] if factors else []
    columns, terms = describe_columns(grid, read_terms(grid, layout, rows, options.decimal))
    formulas = split_formulas(grid, terms)
    notes += _settle_cutoffs(grid, formulas, options)
    keys = _card_keys(grid, formulas, columns, options)
    return validate_model(Card, keys, grid.name), [*notes, *trust_notes(terms, columns)]


def _find_table(path: Path, grids: list[Grid]) -> tuple[Grid, Layout, list[Note]]:
    """Return the one sheet that has a table, with a note on any others."""
    tables = [(grid, layout) for grid in grids if (layout := find_layout(grid))]
    if not tables:
        raise InputError("imports.unknown_format", path=path)
    tables = [each for each in tables if not (each[0].sheet and each[0].sheet.hidden)] or tables
    if len(tables) > 1:
        names = examples((grid.sheet.name for grid, _ in tables if grid.sheet), 20)
        raise InputError("imports.formula_several_sheets", path=path, sheets=names)
    grid, layout = tables[0]
    if len(grid.rows) > MAX_ROWS or sum(map(any, grid.rows)) > MAX_REGRESSORS:
        raise InputError("imports.formula_too_many_rows", name=grid.name, limit=MAX_REGRESSORS)
    others = [each.sheet.name for each in grids if each.sheet and each is not grid]
    note = Note("imports.formula_other_sheets", name=grid.name, sheets=examples(others, 20))
    return grid, layout, [note] if others else []


def _check_model(grid: Grid, sorter: RowSorter, options: ImportOptions) -> None:
    """Refuse a logit or a probit as welfare, which would select the better-off."""
    for at in [] if options.higher_is_poorer else sorter.left_out:
        if found := keywords.BINARY_MODEL.search(normalise(" ".join(grid.rows[at]))):
            raise grid.error(at, InputError("imports.formula_binary_model", model=found[0]))


def _check_direction(grid: Grid, layout: Layout, options: ImportOptions) -> None:
    """Refuse to take weights or points for welfare, since they often give the poorer more."""
    for column in () if options.log or options.higher_is_poorer else layout.coefficients:
        name = grid.cell(layout.header, column)
        if keywords.says(keywords.COEFFICIENT_HEADERS[-1], name):
            raise InputError("imports.formula_no_direction", name=grid.name, header=name)


def _settle_cutoffs(grid: Grid, formulas: list[Formula], options: ImportOptions) -> list[Note]:
    """Give each formula its cut-off, and check that its figures suit the options."""
    notes = []
    for formula in formulas:
        if options.cutoff is not None:
            if formula.cutoff not in (None, options.cutoff):
                notes.append(Note("imports.formula_cutoff_replaced", cutoff=formula.cutoff))
            formula.cutoff = options.cutoff
        if formula.constant is None:
            notes.append(Note("imports.formula_no_constant"))
        try:
            if not options.higher_is_poorer:
                notes += check_scale(formula, formula.cutoff, options.log)
        except InputError as error:
            raise error.within(grid.name) from None
    if len({formula.cutoff is None for formula in formulas}) > 1:
        raise InputError("imports.formula_cutoff_missing", name=grid.name)
    return list({note.code: note for note in notes}.values())


def _card_keys(
    grid: Grid, formulas: list[Formula], columns: dict[str, Column], options: ImportOptions
) -> dict[str, Any]:
    groups = [_group_keys(grid, formula, columns) for formula in formulas]
    questions = [question for group in groups for question in group["questions"]]
    read = dict.fromkeys(name for question in questions for name in question.source_columns)
    keys: dict[str, Any] = {
        "higher_is_poorer": options.higher_is_poorer,
        "source_labels": {name: columns[name].label for name in read if columns[name].label},
    }
    if not options.higher_is_poorer:
        keys["predicts"] = "log_welfare" if options.log else "welfare"
    if (by := formulas[0].by) is None:
        return keys | groups[0]
    column = columns.get(by, Column(by))
    known = {each.code: each for each in column.options}
    for group, formula in zip(groups, formulas, strict=True):
        group["values"] = [known.get(value, value) for value in formula.values]
    return keys | {"by": {"column": by, "label": column.label}, "groups": groups}


def _group_keys(grid: Grid, formula: Formula, columns: dict[str, Column]) -> dict[str, Any]:
    questions = build_questions(formula.terms, columns, formula.by)
    if len(questions) > MAX_QUESTIONS:
        values = {"name": grid.name, "count": len(questions), "limit": MAX_QUESTIONS}
        raise InputError("imports.formula_too_many_terms", **values)
    return {"questions": questions, "constant": formula.constant or 0, "cutoff": formula.cutoff}
