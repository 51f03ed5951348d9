"""The rows that ask for one column, and the lists of choices that they offer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from povcard.card.form_names import form_tag, form_text
from povcard.card.labels import BLANK_NAME, option_name
from povcard.card.values import Option
from povcard.core.errors import InputError, examples
from povcard.exports.form.constraints import number_row, other_numbers
from povcard.exports.form.rows import Names, Row, Text, Translator, phrase, ref, shown_if
from povcard.exports.interview import FormField, offered_answers
from povcard.exports.phrases import Phrases
from povcard.expressions import to_xpath as xpath
from povcard.expressions import tree
from povcard.io.cells import MISSING, key
from povcard.scoring.facts import OTHER
from povcard.scoring.submissions import APPLIES

_NUMBER = "number"  # The choice that is not "Does not apply".
_MAX_PLAIN_LIST = 25  # A longer list is searched by typing.


@dataclass(frozen=True)
class Asked:
    """A column as one field of the form asks it.

    Attributes:
        name: The field's name.
        field: Its question, with the limits that hold for this field.
        listed: The column in all the groups that ask it, which share one list of choices.
        list_name: The name of that list.
        is_tagged: Whether its label ends in its name, so that an export's header can be found.
        is_multiple: Whether several choices may be ticked.
        is_never_zero: Whether a formula divides by it, or takes its logarithm.
    """

    name: str
    field: FormField
    listed: FormField
    list_name: str
    is_tagged: bool
    is_multiple: bool = False
    is_never_zero: bool = False

    @property
    def missing_names(self) -> list[str]:
        """Return the names of the choices that stand for no answer."""
        return [option_name(Option(code=code)) for code in self.listed.missing_codes]


@dataclass
class FieldWriter:
    """Makes the rows of fields, and remembers what calculations need to know of each."""

    words: Translator
    names: Names
    choices: dict[str, list[str]] = field(default_factory=dict)
    applies: dict[str, str] = field(default_factory=dict)
    multiple: set[str] = field(default_factory=set)
    whole: set[str] = field(default_factory=set)
    least: dict[str, tuple[float, list[float]]] = field(default_factory=dict)
    """The least number that each field takes, and the codes that it takes besides."""
    _lists: dict[str, list[Row]] = field(default_factory=dict)
    _applies_list: str = ""

    def register(self, asked: Asked) -> None:
        """Give a field its list or, if it is a number that may not apply, its first question."""
        if not asked.field.is_number:
            if asked.list_name not in self._lists:
                self._lists[asked.list_name] = self._list(asked.listed, asked.list_name)
            self.choices[asked.name] = [row["name"] for row in self._lists[asked.list_name]]
            self.multiple |= {asked.name} if asked.is_multiple else set()
            numbers = [e for e in map(key, self.choices[asked.name]) if isinstance(e, float)]
            self.whole |= {asked.name} if all(map(float.is_integer, numbers)) else set()
            return
        self.whole |= {asked.name} if asked.field.whole else set()
        self.least[asked.name] = asked.field.limits[0] - 1, other_numbers(asked.field)
        if asked.field.takes_blank and asked.name not in self.applies:
            self.applies[asked.name] = self.names.unique(f"{asked.name}_{APPLIES}")
            self._add_applies_list(asked.field)

    def choice_rows(self) -> Iterator[Row]:
        for rows in self._lists.values():
            yield from rows

    def rows(self, asked: Asked, points: Text = "") -> Iterator[Row]:
        """Ask a question. For a number that may not apply, first ask whether it does."""

        def label(say: Phrases) -> str:
            return say.question(asked.field.questions[0])

        def hint(say: Phrases) -> str:
            return " ".join(
                [*_hints(asked, say), points if isinstance(points, str) else points(say)]
            )

        hints, relevant = self.words.cells("hint", hint), xpath.ALWAYS
        if applies := self.applies.get(asked.name):
            kind = f"select_one {self._applies_list}"
            yield self.words.question(kind, applies, label, form_tag(applies)) | hints
            relevant = f"{ref(applies)} = '{_NUMBER}'"
        tag = form_tag(asked.name) if asked.is_tagged else ""
        row = self.words.question("", asked.name, label, tag) | hints
        kind_cells = self._number_cells(asked) if asked.field.is_number else self._list_cells(asked)
        yield shown_if(row | kind_cells, relevant)

    def cell(self, asked: Asked) -> tuple[tree.Node, tree.Node]:
        """Return an answer as an expression reads it: its number, and its text or null."""
        name = asked.name
        number, text, empty = tree.NumberOf(name), tree.TextOf(name), tree.IsBlank(name)
        # A question that is yet to be answered must not count as one that does not apply.
        unanswered = tree.Const(str(MISSING)) if asked.field.takes_blank else tree.NULL
        marked = [(tree.OneOf(text, (BLANK_NAME,)), tree.NULL)] * asked.field.takes_blank
        if asked.field.is_number:
            # A web form keeps a number that was typed before "Does not apply" was chosen.
            given = tree.Cases((*marked, (empty, unanswered)), tree.Const("0"))
            return tree.cases([*marked], number), given
        codes = {
            each.name: key(each.code) for each in asked.listed.choices(self.words.languages[0])
        }
        words = tuple(each for each, code in codes.items() if isinstance(code, str))
        respelled = [
            (tree.OneOf(text, (each,)), tree.Const(codes[each]))
            for each in words
            if each != codes[each]
        ]
        renamed: tree.Branches = [
            (tree.OneOf(text, (each,)), tree.Const(code))
            for each, code in codes.items()
            if isinstance(code, float) and key(each) != code
        ]
        numbers = tree.cases([*renamed, (tree.OneOf(text, words), tree.NULL)], number)
        return (
            tree.NULL if len(words) == len(codes) else numbers,
            tree.Cases((*marked, *[(empty, unanswered)] * bool(marked), *respelled), text),
        )

    def has_no_answer(self, asked: Asked) -> tree.Node:
        """Return the test of whether a field is still empty, or holds a code for no answer."""
        name, text = asked.name, tree.TextOf(asked.name)
        codes = tuple(asked.field.number_codes)
        coded = tree.OneOf(tree.NumberOf(name), codes)
        if not asked.field.is_number:
            words = tuple(each for each in map(key, asked.missing_names) if isinstance(each, str))
            return tree.AnyOf((tree.IsBlank(name), coded, tree.OneOf(text, words)))
        marked = (tree.OneOf(text, (BLANK_NAME,)), tree.Const(False))
        return tree.Cases((marked,), tree.AnyOf((tree.IsBlank(name), coded)))

    def _number_cells(self, asked: Asked) -> Row:
        def message(say: Phrases) -> str:
            return " ".join([asked.field.number_help(say), say("not_zero") * asked.is_never_zero])

        row = number_row(asked.field, asked.is_never_zero)
        return row | (self.words.cells("constraint_message", message) if row["constraint"] else {})

    def _list_cells(self, asked: Asked) -> Row:
        if not asked.is_multiple:
            return select_one(asked.list_name, len(self.choices[asked.name]))
        alone = [
            e for e in self.choices[asked.name] if e in (OTHER, BLANK_NAME, *asked.missing_names)
        ]
        ticked = xpath.any_of(f"selected(., '{each}')" for each in alone)
        return {
            "type": f"select_multiple {asked.list_name}",
            "constraint": f"count-selected(.) = 1 or {xpath.negated(ticked)}",
            **self.words.cells("constraint_message", phrase("tick_alone")),
        }

    def _list(self, listed: FormField, list_name: str) -> list[Row]:
        choices = listed.choices(self.words.languages[0])
        uses = Counter(each.name for each in choices)
        clashes = [
            c.code for c in choices if uses[c.name] > 1 or not listed.reads_as(c.name, c.code)
        ]
        if clashes:
            code = "exports.answers_differ_in_punctuation"
            raise InputError(code, answers=examples(clashes), column=listed.column)
        rows = [{"list_name": list_name, "name": each.name} for each in choices]
        for say in self.words.languages:
            for row, choice in zip(rows, listed.choices(say, form_text), strict=True):
                row[self.words.heading("label", say)] = choice.label
        return rows

    def _add_applies_list(self, number: FormField) -> None:
        if not self._applies_list:
            name = self._applies_list = self.names.unique(APPLIES)
            self._lists[name] = [
                self.words.choice(name, _NUMBER, phrase("applies")),
                self.words.choice(name, BLANK_NAME, lambda say: say.blank(number.questions[0])),
            ]


def select_one(list_name: str, choices: int) -> Row:
    """Return the type of a field that takes one of so many choices."""
    row = {"type": f"select_one {list_name}"}
    return row | {"appearance": "autocomplete"} if choices > _MAX_PLAIN_LIST else row


def _hints(asked: Asked, say: Phrases) -> Iterator[str]:
    question = asked.field.questions[0]
    yield from [say("known")] * (question.cost == 0)
    yield from [say("tick_all")] * asked.is_multiple
    if asked.field.is_number:
        yield from [say("how_yes")] * (question.is_term and not question.allowed)
        answers = offered_answers(question, say)
        yield from (f"{text}." for text, e in answers if e.blank and text != say.blank(question))
        yield from (say("no_answer", code=code) + "." for code in asked.field.number_codes)
