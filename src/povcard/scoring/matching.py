"""Match a cell with an answer: by its code, its label in any language, or its name in a form."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from povcard.card.form_names import BLANK_SPELLINGS, form_text
from povcard.card.labels import BLANK_NAME, answer_label, option_labels, option_name
from povcard.card.model import wordings
from povcard.card.question import Question, languages_of
from povcard.card.values import Option
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.io.cells import NO_WORDS, YES_WORDS, Scalar, key
from povcard.io.missing_codes import split_numbering
from povcard.io.options import ReadingOptions

Key = str | float
ValueLabels = Mapping[int | float | str, str]


def spellings(question: Question) -> dict[Key, int]:
    """Return the index of the answer for every accepted spelling, as `key` normalises it.

    Codes come first, then labels, then other words for yes and no. A spelling that two answers
    could claim equally belongs to neither.
    """
    codes = [
        (option.code, index)
        for index, answer in enumerate(question.answers)
        for option in answer.values
    ]
    refused = [*question.missing_codes, *(option.code for option in question.not_accepted)]
    found: dict[Key, set[int]] = {key(code): set() for code in refused}
    _claim(found, codes)
    _claim(found, _label_spellings(question))
    # These come after the labels, since a value of the survey's own may be labelled "No aplica".
    blanks = (index for index, answer in enumerate(question.answers) if answer.blank)
    _claim(found, ((text, index) for index in blanks for text in BLANK_SPELLINGS))
    _claim(found, _yes_no_spellings(found, question.kind == "yes_no"))
    return {spelling: min(owners) for spelling, owners in found.items() if len(owners) == 1}


def _claim(found: dict[Key, set[int]], claims: Iterable[tuple[Scalar, int]]) -> None:
    """Add spellings with the answers that claim them, except those that are already taken."""
    unclaimed: dict[Key, set[int]] = defaultdict(set)
    for value, index in claims:
        if key(value) not in found and key(value) != "":
            unclaimed[key(value)].add(index)
    found.update(unclaimed)


def _label_spellings(question: Question) -> Iterable[tuple[Scalar, int]]:
    languages = [None, *languages_of(question)]
    by_language = [option_labels(question, language) for language in languages]
    for index, answer in enumerate(question.answers):
        for option in answer.values:
            texts = [option_name(option), *wordings(option.label)]
            texts += [split_numbering(text)[1] for text in wordings(option.label)]
            texts += [labels[key(option.code)] for labels in by_language]
            yield from ((text, index) for text in (*texts, *map(form_text, texts)))
        printed = [answer_label(question, answer, language) for language in languages]
        # A number is matched by its range alone, even if it looks like a label.
        yield from (
            (text, index) for text in printed if not answer.is_range or isinstance(key(text), str)
        )
        if answer.blank:
            yield BLANK_NAME, index


def _yes_no_spellings(found: dict[Key, set[int]], declared: bool) -> list[tuple[Scalar, int]]:
    """Return more words for yes and no if the card has both, as "SI" alone may be a province."""
    if {"m", "x"} <= found.keys():  # In a lettered list, N and Y are only two more letters.
        return []
    yes, no = (
        {index for word in words for index in found.get(word, ())}
        for words in (YES_WORDS, NO_WORDS)
    )
    if declared and not yes and not no and 1.0 in found and 0.0 in found:
        yes, no = found[1.0], found[0.0]
    if len(yes) != 1 or len(no) != 1:
        return []
    # 1 and 0 are safe only where no other number is a code, and neither means the opposite.
    digits_unsafe = found.get(1.0, yes) != yes or found.get(0.0, no) != no
    digits_unsafe |= any(
        isinstance(code, float) and code not in (0, 1) and owners - yes - no
        for code, owners in found.items()
    )
    sides = ((YES_WORDS, 1, min(yes)), (NO_WORDS, 0, min(no)))
    claims: list[tuple[Scalar, int]] = [(word, at) for words, _, at in sides for word in words]
    return claims if digits_unsafe else claims + [(digit, at) for _, digit, at in sides]


def codes_read_by_label(
    question: Question, file_labels: ValueLabels, reading: ReadingOptions
) -> dict[int | float | str, str]:
    """Return the codes of a labelled file that are to be read by their labels.

    A code whose label differs from the card's is refused, since it may have changed its meaning.
    """
    known = {key(each.code): each for each in (*question.options, *question.not_accepted)}
    unlabelled = {
        code: label
        for code, label in file_labels.items()
        if not (key(code) in known and known[key(code)].label)
    }
    if (cause := numbers_in_labels(unlabelled)) and not reading.accept_labels:
        raise InputError("scoring.hidden_numbers", column=question.column, cause=cause)
    if question.kind == "number" or not file_labels:
        return {}
    accepted = spellings(question)
    by_label = {}
    for code, label in file_labels.items():
        option = known.get(key(code))
        if option is not None and option.label is not None:
            if not _keys(label) & label_keys(option):
                _check_label(question, option, label, reading)
        elif isinstance(key(label), str) and (option is None or _keys(label) & accepted.keys()):
            by_label[code] = label
    return by_label


def numbers_in_labels(labels: ValueLabels) -> Note | None:
    """Return a note if a label is a number other than its code, as after Stata's `encode`."""
    for code, label in labels.items():
        if isinstance(key(label), float) and key(label) != key(code):
            return Note("scoring.numbers_in_labels", code=code, label=label)
    return None


def label_keys(option: Option) -> set[Key]:
    """Return the normalised labels that agree with an option's own."""
    keys = {
        each for text in wordings(option.label) + wordings(option.printed) for each in _keys(text)
    }
    for words in (YES_WORDS, NO_WORDS):
        keys |= set(words) if keys & set(words) else set()
    return keys


def _keys(label: str) -> set[Key]:
    """Return the keys of a label with and without a leading number, as in "1. Thatch"."""
    return {key(label), key(split_numbering(label)[1])}


def respell_numbered(question: Question, texts: Iterable[str]) -> dict[str, str]:
    """Return the card's spelling of each text, such as "1. Thatch", that has a leading number.

    The words decide. The number does only where the card has no label for that code, and a text
    whose number and words are different answers is left as it is.
    """
    accepted, found = spellings(question), {}
    unlabelled = {key(each.code) for each in question.options if not each.label}
    for text in texts:
        number, words = split_numbering(text)
        if number is None or key(text) in accepted:
            continue
        if key(words) in accepted:
            is_code = any(key(each.code) == number and each.label for each in question.options)
            if not is_code or accepted.get(number) == accepted[key(words)]:
                found[text] = words
        elif number in unlabelled and not any(each.label for each in question.answers):
            found[text] = f"{number:g}"
    return found


def _check_label(question: Question, option: Option, label: str, reading: ReadingOptions) -> None:
    """Refuse a code whose label in the file is not the card's, unless it may be a rewording."""
    values = {"column": question.column, "code": option.code, "label": label}
    values["card_label"] = wordings(option.label)[0]
    for other in (*question.options, *question.not_accepted):
        if _keys(label) & label_keys(other):
            raise InputError("scoring.label_of_other_code", other_code=other.code, **values)
    if not reading.accept_labels:
        raise InputError("scoring.unknown_label", **values)
