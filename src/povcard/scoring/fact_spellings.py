"""Turn the choices of a form's export back into the codes that a card's expressions test.

A server exports a choice by its name or its label, in any of the form's languages. An expression
such as `roof = 'Mud brick'` would take `mud_brick` for some other roof.
"""

from collections.abc import Sequence

import polars as pl

from povcard.card.form_names import BLANK_SPELLINGS
from povcard.card.labels import BLANK_NAME, option_name
from povcard.card.question import Answer, Question
from povcard.io.cells import MISSING, key
from povcard.scoring.facts import NO_CHOICE, OTHER, Fact
from povcard.scoring.matching import Key, spellings

_UNKNOWN = str(MISSING)


class FactSpellings:
    """The code of each spelling of one column's choices. "Does not apply" becomes a blank.

    `questions` ask the column, in each group. If it `is_closed`, a text that is none of their
    choices leaves the household unscored.
    """

    def __init__(
        self,
        questions: Sequence[Question],
        is_form: bool,
        is_multiple: bool = False,
        is_closed: bool = False,
    ) -> None:
        self._is_multiple, self._is_closed = is_multiple, is_closed
        self._codes: dict[Key, str | None] = {}
        for question in questions:
            self._codes |= (
                _form_spellings(question) if is_form else _choice_names(question, is_multiple)
            )

    @classmethod
    def of(cls, fact: Fact, is_form: bool, is_own_form: bool) -> "FactSpellings":
        """Return the spellings of a fact. Only in povcard's own form are its choices known."""
        question = fact.form_question
        # A list of the card's own refuses other texts, and may know more spellings than a form has.
        is_listed = any(fact.column in use.known.sources for use in fact.uses)
        is_closed = is_own_form and question.kind == "choice" and not is_listed
        return cls([question], is_form, fact.is_multiple, is_closed)

    def codes(self, column: pl.Series) -> pl.Series:
        """Return a column with each choice as its code."""
        if column.dtype != pl.String or not self._codes:
            return column
        texts = [each for each in column.drop_nulls().unique() if each.strip()]
        code_of = self._list_of if self._is_multiple else self._code_of
        changed = {text: code for text in texts if (code := code_of(text)) != text}
        return column.replace(changed) if changed else column

    def _code_of(self, text: str) -> str | None:
        return self._codes.get(key(text), _UNKNOWN if self._is_closed else text)

    def _list_of(self, text: str) -> str | None:
        """Read a select_multiple. Kobo puts spaces between its labels, which have spaces too."""
        words, found = text.split(), []
        while words:
            ends = range(len(words), 0, -1)
            end = next((at for at in ends if key(" ".join(words[:at])) in self._codes), 0)
            if not end:
                return _UNKNOWN if self._is_closed else text
            found.append(self._codes[key(" ".join(words[:end]))])
            words = words[end:]
        if None in found or OTHER in found:  # Either of these must stand alone.
            return _UNKNOWN if len(found) > 1 else found[0] and NO_CHOICE
        return ", ".join(filter(None, found))


def _choice_names(question: Question, is_multiple: bool) -> dict[Key, str | None]:
    """Return the names of choices that are not their codes. They mean the same in any file."""
    codes = {key(each.code) for each in question.options}
    names = {key(option_name(each)): str(each.code) for each in question.options}
    return {name: code for name, code in names.items() if is_multiple or name not in codes}


def _form_spellings(question: Question) -> dict[Key, str | None]:
    """Return every spelling that the scorer knows for each value, taking the values one by one."""
    answers = [
        Answer(label=answer.label if len(answer.values) == 1 else None, values=(option,), points=0)
        for answer in question.answers
        for option in answer.values
    ]
    found = spellings(question.model_copy(update={"answers": tuple(answers)}))
    codes = {spelling: str(answers[at].values[0].code) for spelling, at in found.items()}
    blanks = [BLANK_NAME, *BLANK_SPELLINGS] if question.blank_answer else []
    if question.own_blank:
        own = question.answers.index(question.own_blank)
        blanks += [str(text) for text, at in spellings(question).items() if at == own]
    return {**dict.fromkeys(map(key, blanks)), **codes}
