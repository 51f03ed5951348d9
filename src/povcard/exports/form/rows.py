"""The rows of a form's sheets: their names, and their wording in each language."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from povcard.card.form_names import form_text
from povcard.exports.phrases import Phrases
from povcard.expressions.to_xpath import ALWAYS, all_of

Row = dict[str, str]
Text = str | Callable[[Phrases], str]
"""A text that is the same in every language, or a function that gives it in each."""


class Names:
    """The names in use in a form, which does not tell capitals from small letters."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = {name.lower() for name in taken}

    def unique(self, name: str) -> str:
        """Take a name, with _ added for as long as it is in use."""
        while name.lower() in self.taken:
            name += "_"
        self.taken.add(name.lower())
        return name


@dataclass(frozen=True)
class Translator:
    """Words a row in each of a form's languages. They are `named` only if the card names them."""

    languages: tuple[Phrases, ...]
    named: bool

    def heading(self, column: str, say: Phrases) -> str:
        return f"{column}::{language_name(say)}" if self.named else column

    def cells(self, column: str, text: Text, end: str = "") -> Row:
        """Return a column's cell in each language, or none if the text is empty in all."""
        texts = {
            self.heading(column, say): form_text(text if isinstance(text, str) else text(say))
            for say in self.languages
        }
        cells = {heading: f"{each} {end}".strip() for heading, each in texts.items()}
        return cells if any(cells.values()) else {}

    def question(self, type: str, name: str, label: Text, end: str = "") -> Row:
        """Return a question that must be answered."""
        return {"type": type, "name": name, "required": "yes", **self.cells("label", label, end)}

    def choice(self, list_name: str, name: str, label: Text) -> Row:
        return {"list_name": list_name, "name": name, **self.cells("label", label)}

    def note(self, name: str, label: Text, relevant: str, end: str = "") -> Row:
        return shown_if({"type": "note", "name": name, **self.cells("label", label, end)}, relevant)


def phrase(name: str) -> Text:
    """Return one of the fixed phrases."""
    return lambda say: say(name)


def language_name(say: Phrases) -> str:
    return f"{say('language')} ({say.tag})"


def ref(name: str) -> str:
    """Return the reference to a field."""
    return f"${{{name}}}"


def calculate(name: str, formula: str) -> Row:
    return {"type": "calculate", "name": name, "calculation": formula}


def shown_if(row: Row, condition: str) -> Row:
    """Return a row that is shown only where a condition holds, besides any that it has."""
    relevant = all_of([condition, row.get("relevant", ALWAYS)])
    return row if relevant == ALWAYS else row | {"relevant": relevant}
