"""What a form's fields accept, and whether their names and labels can be told apart."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from povcard.card.form_names import form_name, form_text
from povcard.card.model import wordings
from povcard.card.question import Question
from povcard.core.errors import InputError, examples
from povcard.exports.interview import FormField
from povcard.expressions import to_xpath as xpath
from povcard.io.cells import key

_LARGE = 1_000_000  # ODK Collect takes only nine digits for an integer.


def number_row(field: FormField, is_size: bool) -> dict[str, str]:
    """Return the type and the constraint of a field of numbers."""
    tests = [f". {sign} {xpath.literal(at)}" for sign, at in field.comparisons]
    tests += [". >= 1"] if is_size and field.limits[0] < 1 else []
    integer = field.whole and max(_cuts(field.questions), default=0) < _LARGE
    tests += [". = int(.)"] if field.whole and not integer else []
    codes = [f". = {xpath.literal(code)}" for code in field.number_codes]
    constraint = " or ".join([" and ".join(tests), *codes]) if tests else ""
    return {"type": "integer" if integer else "decimal", "constraint": constraint}


def _cuts(questions: Iterable[Question]) -> Iterator[float]:
    for question in questions:
        yield from [question.per_unit.high] if question.per_unit else []
        yield from (at for each in question.answers for at in each.bounds if math.isfinite(at))


def check_distinct(names: dict[str, str]) -> None:
    """Refuse fields whose names differ only in capitals, which a form cannot tell apart."""
    uses = Counter(name.lower() for name in names.values())
    if clashes := [column for column, name in names.items() if uses[name.lower()] > 1]:
        raise InputError("exports.names_differ_in_case", columns=examples(clashes))


def ambiguous_columns(fields: Mapping[str, FormField], taken: set[str]) -> Iterator[str]:
    """Yield the columns whose label, as a header in Kobo's export, could be taken for another's."""
    headers = {
        column: {
            str(key(form_text(text)))
            for question in field.questions
            for text in (column, *wordings(question.label))
        }
        for column, field in fields.items()
    }
    for column, own in headers.items():
        others = [texts for name, texts in headers.items() if name != column]
        others.append(taken - {form_name(column).lower()})
        endings = tuple(mark + text for text in own for mark in "/-")
        if any(text in own or text.endswith(endings) for each in others for text in each):
            yield column
