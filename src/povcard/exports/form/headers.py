"""Whether a form's fields can be told apart, by their names and by their labels."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from povcard.card.form_names import form_name, form_text
from povcard.card.model import wordings
from povcard.core.errors import InputError, examples
from povcard.exports.interview import FormField
from povcard.io.cells import key


def check_distinct(names: dict[str, str]) -> None:
    """Refuse fields whose names differ only in capitals, which a form cannot tell apart."""
    uses = Counter(name.lower() for name in names.values())
    if clashes := [column for column, name in names.items() if uses[name.lower()] > 1]:
        raise InputError("exports.names_differ_in_case", columns=examples(clashes))


def ambiguous_columns(fields: Mapping[str, FormField], taken: Iterable[str]) -> Iterator[str]:
    """Yield the columns whose label, as a header in Kobo's export, could be taken for another's.

    `taken` are the export's other headers.
    """
    headers = {
        column: {
            _header(text) for each in field.questions for text in (column, *wordings(each.label))
        }
        for column, field in fields.items()
    }
    taken = set(map(_header, taken))
    for column, own in headers.items():
        others = [texts for name, texts in headers.items() if name != column]
        others.append(taken - {_header(form_name(column))})
        endings = tuple(mark + text for text in own for mark in "/-")
        if any(text in own or text.endswith(endings) for each in others for text in each):
            yield column


def choice_headers(field: FormField) -> Iterator[str]:
    """Yield how the headers end that Kobo gives to the choices of a select_multiple."""
    for option in field.questions[0].options:
        texts = (str(option.code), *wordings(option.label), *wordings(option.printed))
        yield from (f"{field.column}/{text}" for text in texts)


def _header(text: str) -> str:
    return str(key(form_text(text)))
