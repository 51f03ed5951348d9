"""Turn a select_multiple question into one yes/no indicator for each of its choices."""

import re
from collections.abc import Sequence

import polars as pl

from povcard.card.model import Wording, in_language
from povcard.card.values import Option, Sources
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_CHOICES
from povcard.io.cells import MISSING, key, stored_value
from povcard.io.ids import code_text
from povcard.survey.free_text import free_text
from povcard.survey.indicator import Derivation
from povcard.survey.indicator_spec import IndicatorSpec
from povcard.survey.table import HouseholdTable

_MIN_COMBINATIONS = 3  # "Mud brick" beside "Mud" and "Brick" is still one answer.


def expand_choices(
    table: HouseholdTable, name: str, spec: IndicatorSpec
) -> dict[str, tuple[IndicatorSpec, Derivation]]:
    """Add a column for each choice to the table, and return the indicators, named `name/choice`."""
    from sqlglot import exp  # SQLGlot is slow to import

    from povcard.card.formula import parse
    from povcard.scoring.deriving import derive

    headers = _choice_columns(table, name)
    combined = table.column(name) if table.find(name) or not headers else None
    choices = list(headers) if headers or combined is None else choices_in(combined)
    choices = [each for each in choices if key(each) not in map(key, spec.missing_codes)]
    if not 0 < len(choices) <= MAX_CHOICES:
        raise InputError(
            "survey.wrong_number_of_choices",
            column=name,
            count=len(choices),
            choices=examples(choices),
            limit=MAX_CHOICES,
        ).within(table.name)
    printed = {key(value): text for value, text in spec.labels.items()}
    options = (Option(code=stored_value(e), printed=printed.get(key(e))) for e in choices)
    known = Sources(sources={name: tuple(options)})
    own = spec.label or table.labels.get(table.find(name) or name)
    found, wording = {}, {name: own} if own else {}
    for choice in choices:
        column = f"{name}/{choice}"
        text = f"SELECTED({exp.column(name, quoted=True).sql()}, {exp.convert(choice).sql()})"
        if combined is not None and (choice not in headers or spec.missing_codes):
            values = derive(parse(text), combined.to_frame(name), None, known, spec.missing_codes)
            table.add(values.alias(table.find(column) or column))
        label = _choice_label(spec, name, choice)
        blank = 0 if spec.blank is None else spec.blank  # A blank means that none was ticked.
        changes = {"multiple": False, "label": label, "labels": {}, "blank": blank}
        found[column] = (
            spec.model_copy(update=changes),
            Derivation(text, sources=known, source_labels=wording),
        )
    return found


def refuse_combinations(table: HouseholdTable, name: str, answers: Sequence[str]) -> None:
    """Refuse a select_multiple column as one choice, since each combination would be an answer."""
    parts = [text.lower().split() for text in answers]
    single = {each[0] for each in parts if len(each) == 1}
    combined = [each for each in parts if len(each) > 1]
    reordered = len({frozenset(each) for each in combined}) < len(set(map(tuple, combined)))
    made_of_others = sum(set(each) <= single for each in combined)
    if combined and (
        reordered or made_of_others >= _MIN_COMBINATIONS or _choice_columns(table, name)
    ):
        cell = " ".join(combined[0])[:60]
        error = InputError("survey.several_choices_in_cell", column=name, cell=cell)
        raise error.within(table.name)


def _choice_columns(table: HouseholdTable, name: str) -> dict[str, str]:
    """Return the header of each choice that has a column of its own, such as `assets/tv`."""
    pattern = re.compile(rf"(?:.*[/-])?{re.escape(name)}/(.+)", re.IGNORECASE | re.DOTALL)
    return {found[1]: header for header in table.columns if (found := pattern.fullmatch(header))}


def choices_in(column: pl.Series) -> list[str]:
    """Return the choices that the cells of a select_multiple column hold.

    ODK and Kobo put spaces between them, and other programs commas or semicolons.
    """
    texts = code_text(column).drop_nulls()
    if texts.str.contains("[,;]").any():
        parts = texts.str.extract_all("[^,;]+").explode().str.strip_chars()
    else:
        parts = texts.str.extract_all(r"\S+").explode()
    skipped = {"", key(MISSING), *free_text(parts, {})}
    spelled = {key(each): each for each in parts.drop_nulls().unique().sort()}
    return sorted(text for found, text in spelled.items() if found not in skipped)


def _choice_label(spec: IndicatorSpec, name: str, choice: str) -> Wording:
    """Return "Question: choice", in each language that either has."""
    own = next((text for value, text in spec.labels.items() if key(value) == key(choice)), choice)
    question = spec.label or name
    if isinstance(question, str) and isinstance(own, str):
        return f"{question}: {own}"
    tags = [tag for each in (question, own) if isinstance(each, dict) for tag in each]
    return {tag: f"{in_language(question, tag)}: {in_language(own, tag)}" for tag in tags}
