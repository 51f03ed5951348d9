"""The fields that a team adds to a form: consent, who asked, when and where, and its own."""

from collections.abc import Iterator

from povcard.card.form_names import form_name, form_tag, is_reserved
from povcard.core.errors import InputError
from povcard.exports.form.fields import select_one
from povcard.exports.form.rows import Names, Row, Text, Translator, phrase, ref, shown_if
from povcard.exports.form_options import FormOptions, TeamField
from povcard.exports.phrases import Phrases
from povcard.expressions.to_xpath import ALWAYS
from povcard.io.cells import NO_WORDS, key
from povcard.scoring.consent import CONSENT, NO_TAG


class Extras:
    """The rows of a form's options. `consented` is the condition under which the interview runs."""

    def __init__(self, options: FormOptions, names: Names, words: Translator) -> None:
        self._options, self._words = options, words
        if options.consent and names.unique(CONSENT) != CONSENT:
            raise InputError("exports.form_consent_taken", name=CONSENT)
        self._name = {each: names.unique(each) for each in options.own_names}
        self.consented = f"{ref(CONSENT)} = 'yes'" if options.consent else ALWAYS

    def opening(self) -> Iterator[Row]:
        """Yield what is recorded of every visit, before the household is asked anything."""
        options, words = self._options, self._words
        if options.times:
            yield from ({"type": each, "name": self._name[each]} for each in ("start", "end"))
        if options.enumerator:
            name = self._name["enumerator"]
            yield self._field(options.enumerator, name, phrase("interviewer"), form_tag(name))
        if options.date:
            row = words.question(
                "date", self._name["date"], phrase("date"), form_tag(self._name["date"])
            )
            row |= {"default": "today()", "constraint": ". <= today()"}
            yield row | words.cells("constraint_message", phrase("future_date"))

    def consent(self) -> Iterator[Row]:
        """Yield the question of consent, and then the team's own fields."""
        if self._options.consent:
            row = self._words.question(
                f"select_one {CONSENT}", CONSENT, self._statement, form_tag(CONSENT)
            )
            yield row | self._words.cells("hint", phrase("consent_hint"))
        for each in self._options.fields:
            tag = form_tag(each.name) if is_reserved(each.name) else ""
            yield shown_if(self._field(each, form_name(each.name), each.name, tag), self.consented)

    def closing(self) -> Iterator[Row]:
        """Yield the place. It is not required, since a phone may find no signal."""
        if self._options.gps:
            name = self._name["gps"]
            row = {"type": "geopoint", "name": name}
            yield shown_if(
                row | self._words.cells("label", phrase("gps"), form_tag(name)), self.consented
            )

    def choice_rows(self) -> Iterator[Row]:
        options, words = self._options, self._words
        if options.consent:
            yield words.choice(CONSENT, "yes", phrase("yes"))
            yield words.choice(CONSENT, "no", _refusal)
        lists = {form_name(each.name): each for each in options.fields}
        lists |= {self._name["enumerator"]: options.enumerator} if options.enumerator else {}
        for list_name, each in lists.items():
            for name, label in zip(each.choice_names, each.choices, strict=True):
                yield words.choice(list_name, name, label)

    def _field(self, field: TeamField, name: str, label: Text, tag: str) -> Row:
        row = self._words.question("text", name, label, tag)
        return row | select_one(name, len(field.choices)) if field.choices else row

    def _statement(self, say: Phrases) -> str:
        texts = self._options.consent_texts
        return texts.get(say.tag) or texts.get("") or say("consent")


def _refusal(say: Phrases) -> str:
    """Word the refusal so that the scorer knows it in an export of labels."""
    return say("no") if key(say("no")) in NO_WORDS else f"{say('no')} {NO_TAG}"
