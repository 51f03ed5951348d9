"""The ways in which a file's numeric codes may differ from a card's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.io.cells import key, numbers_of
from povcard.scoring.binding import Binding
from povcard.scoring.matching import ValueLabels, label_keys, spellings

MAX_SHORT_LIST = 6  # codes; a longer list is only tried in reverse
# A few regions differ from the survey in their own ways, which other regions' codes may mimic.
MIN_SHARE_OF_CODES = 0.7

Moves = tuple[tuple[float, float], ...]  # a code in the file, and the card's code for its meaning


@dataclass(frozen=True)
class Recoding:
    """A permutation of one column's codes, or of several columns' at once."""

    moves: tuple[tuple[str, Moves], ...]  # by the card's column
    is_reversal: bool

    @property
    def columns(self) -> list[str]:
        return [column for column, _ in self.moves]


def points_by_code(question: Question) -> dict[float, float]:
    """Return the points that each numeric code of a question earns."""
    found = spellings(question).items()
    return {code: question.answers[at].points for code, at in found if isinstance(code, float)}


def coded_headers(
    question: Question, binding: Binding, answers: pl.DataFrame, labels: Mapping[str, ValueLabels]
) -> list[str]:
    """Return the file's columns whose bare numeric codes give a question its answer."""
    if question.kind == "number":
        return []
    own = {question.column: (*question.options, *question.not_accepted)}
    headers = []
    for name, options in (question.sources if question.column in binding.derived else own).items():
        header = binding.header_of.get(name)
        if header is None or answers[name].dtype == pl.Boolean:
            continue
        card_labels = {key(option.code): label_keys(option) for option in options}
        agreed = [
            key(label) in card_labels[key(code)]
            for code, label in labels.get(header, {}).items()
            if key(code) in card_labels
        ]
        if numbers_of(answers[name]).count() and not (agreed and all(agreed)):
            headers.append(header)
    return headers


def likely_recodings(card: Card, codes: Mapping[str, pl.Series]) -> list[Recoding]:
    """List the recodings worth testing, given the file's codes in each coded column."""
    recodings, binary = [], []
    for column, cells in codes.items():
        questions = [each for each in card.inputs if each.column == column]
        accepted = {code for each in questions for code in points_by_code(each)}
        unused = {key(option.code) for each in questions for option in each.not_accepted}
        listed = sorted(accepted | {code for code in unused if isinstance(code, float)})
        present = accepted.intersection(cells.drop_nulls().unique())
        if len(accepted) > MAX_SHORT_LIST and len(present) < MIN_SHARE_OF_CODES * len(accepted):
            continue
        reversals = dict.fromkeys(filter(None, _reversals(sorted(accepted), listed)), True)
        tried = dict.fromkeys(_other_permutations(sorted(accepted)), False) | reversals
        recodings += [Recoding(((column, moves),), kind) for moves, kind in tried.items()]
        if len(scale := _consecutive_codes(listed)) == 2:
            binary.append((column, _moves(scale, scale[::-1])))
    # A form that codes yes and no the other way does so in every question.
    return recodings + ([Recoding(tuple(binary), True)] if len(binary) > 1 else [])


def _reversals(accepted: list[float], listed: list[float]) -> Iterator[Moves]:
    for codes in (accepted, listed, _consecutive_codes(listed)):
        yield _moves(codes, codes[::-1])
        yield _moves(codes, [codes[0] + codes[-1] - code for code in codes])


def _other_permutations(codes: list[float]) -> Iterator[Moves]:
    """Yield each swap of two codes and each shift by one, for a short list."""
    if 2 < len(codes) <= MAX_SHORT_LIST:
        yield from (_moves([one, other], [other, one]) for one, other in combinations(codes, 2))
        yield from (_moves(codes, codes[shift:] + codes[:shift]) for shift in (1, -1))


def _consecutive_codes(codes: list[float]) -> list[float]:
    """Leave out codes that stand apart from the others, such as 96 for "other"."""
    near = [code for code in codes if code + 1 in codes or code - 1 in codes]
    scale = [code for code in near if 0 <= code <= 2 * len(codes)]
    return scale if len(scale) > 1 else codes


def _moves(old: list[float], new: list[float]) -> Moves:
    return tuple(pair for pair in zip(old, new, strict=True) if pair[0] != pair[1])
