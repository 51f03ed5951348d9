"""Find the column of a file that a name refers to."""

import re
from collections.abc import Iterable, Sequence

from povcard.card.form_names import form_name, form_tag, form_text
from povcard.core.errors import InputError, did_you_mean, examples
from povcard.core.messages import Note
from povcard.io.cells import key
from povcard.io.servers import SERVER_WORDS, server_columns

# Kobo, ODK Central and CommCare put these between a group's name and a question's.
_GROUP_MARKS = ("/", "-", ".")
# Before a hyphen these are part of a word, as in non-food, and not the name of a group.
_WORD_PREFIXES = frozenset(("non", "no", "not", "un", "pre", "post", "ex", "sub", "semi", "anti"))
_SUBMISSION_KEYS = ("KEY", "_id", "_uuid", "_index")


def find_column(
    name: str, headers: Sequence[str], labels: Iterable[str] = (), choices: bool = True
) -> str | None:
    """Return the header that is the name, in any case or after a group's prefix, or else its label.

    With `choices`, the column of one choice of a select_multiple, such as `assets/tv`, may stand
    for `tv`. That is right only for a question that is answered yes or no.
    """
    if name in headers and name not in SERVER_WORDS:
        return name
    servers = server_columns(headers)
    if name in headers and name not in servers:
        return name
    folded = {header: str(key(header)) for header in headers if header not in servers}
    tag = f" {form_tag(name).lower()}"
    tagged = [header for header, text in folded.items() if text.endswith(tag)]
    if len(tagged) == 1:
        return tagged[0]
    labels = list(labels)
    names = {str(key(text)) for text in (name, form_name(name), form_text(name))}
    wordings = {str(key(text)) for text in (*labels, *map(form_text, labels))}
    # A column with the question's own wording is surer than one with its name in some group.
    matches = (
        [header for header, text in folded.items() if text in names]
        or [header for header, text in folded.items() if text in wordings - names and " " in text]
        or _in_groups(name, names, folded, choices)
        or [header for header, text in folded.items() if text in wordings]
        or _in_groups(name, wordings, folded, choices)
        or [e for e in servers if e == name or (e in _SUBMISSION_KEYS and key(e) == key(name))]
    )
    if len(matches) > 1:
        raise InputError("scoring.ambiguous_column", headers=examples(matches), name=name)
    return matches[0] if matches else None


def _in_groups(name: str, wanted: set[str], folded: dict[str, str], choices: bool) -> list[str]:
    """Return the headers that are one of the wanted texts after the name of a group."""
    endings = tuple(mark + text for text in sorted(wanted, key=len)[::-1] for mark in _GROUP_MARKS)
    prefixes = {
        header: text[: 1 - len(next(filter(text.endswith, endings)))]
        for header, text in folded.items()
        if text.endswith(endings) and len(text) > 1
    }
    groups = {header: prefix for header, prefix in prefixes.items() if _is_group(prefix)}
    texts = set(folded.values())
    questions = [header for header, prefix in groups.items() if prefix[:-1] not in texts]
    if len(questions) == 1:
        _check_same_subject(name, questions[0], groups[questions[0]], texts)
    return questions or (list(groups) if choices else [])


def _is_group(prefix: str) -> bool:
    """Return whether a prefix names a form's group. Only before Kobo's slash may it have spaces."""
    last = re.split(r"[/.-]", prefix[:-1])[-1]
    is_word = prefix.endswith("-") and last in _WORD_PREFIXES
    return prefix.endswith("/") or not (is_word or " " in last)


def _check_same_subject(name: str, header: str, prefix: str, texts: set[str]) -> None:
    """Refuse `barn/roof` as the household's roof if the file has both `walls` and `barn/walls`."""
    in_group = {text.removeprefix(prefix) for text in texts if text.startswith(prefix)}
    twice = in_group & texts - {"id", "name", "status", "key", "start", "end"}
    if twice and 2 * len(twice) >= len(in_group) - 1:
        pair = [min(twice), prefix + min(twice)]
        raise InputError("scoring.other_subject", header=header, name=name, pair=pair)


def require_column(name: str, headers: Sequence[str], labels: Iterable[str] = ()) -> str:
    """Return the header that `find_column` finds, or raise InputError if there is none."""
    header = find_column(name, headers, labels)
    if header is None:
        raise missing_column_error([name], headers)
    return header


def missing_column_error(names: Sequence[str], headers: Sequence[str]) -> InputError:
    """Return the error for absent columns, with the nearest header as a hint."""
    hint = did_you_mean(names[0], headers) or Note("scoring.columns", names=examples(headers, 8))
    return InputError("scoring.no_column", names=examples(names, 12), hint=hint)
