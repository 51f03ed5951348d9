"""Pair each poverty line's points with its likelihoods, and find the line that a user names."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from povcard.core.errors import InputError
from povcard.core.limits import MAX_LINES
from povcard.core.messages import Note
from povcard.imports.ppi.cells import folded
from povcard.imports.ppi.line_names import same_line, tokens_of, without_digit, without_marks

_POINTS = ("points", "puntos", "pontos", "score", "puntaje")


@dataclass(frozen=True)
class Line:
    """A poverty line, with its header and the index of its column on each of the two sheets."""

    name: str
    header: str
    points: int
    lookup_header: str | None
    likelihoods: int | None

    @property
    def other_name(self) -> str | None:
        """Return the look-up's name for it, if that is the name of another line."""
        if self.lookup_header is None or same_line(self.header, self.lookup_header):
            return None
        return without_digit(self.lookup_header)


def pair_lines(headers: Sequence[str], lookup_headers: Sequence[str]) -> list[Line]:
    """Return a scorecard's lines. On an older card, one column of points serves them all."""
    if max(len(headers), len(lookup_headers)) > MAX_LINES:
        raise InputError("imports.ppi_too_many_lines", limit=MAX_LINES)
    if len(headers) == 1 and folded(headers[0]) in _POINTS:
        named = enumerate(zip(_names(lookup_headers), lookup_headers, strict=True))
        return [Line(name, header, 0, header, at) for at, (name, header) in named]
    pairs = _pair_columns(headers, lookup_headers)
    return [
        Line(
            name, headers[at], at, lookup_headers[pairs[at]] if at in pairs else None, pairs.get(at)
        )
        for at, name in enumerate(_names(headers))
    ]


def _names(headers: Sequence[str]) -> list[str]:
    uses = Counter(map(without_digit, headers))
    return [without_digit(e) if uses[without_digit(e)] == 1 else without_marks(e) for e in headers]


def _pair_columns(headers: Sequence[str], others: Sequence[str]) -> dict[int, int]:
    """Pair columns that agree in name and place, then in name alone, and then in place alone."""
    in_place = range(min(len(headers), len(others)))
    pairs = {at: at for at in in_place if same_line(headers[at], others[at])}
    for at, header in enumerate(headers):
        free = [each for each in range(len(others)) if each not in pairs.values()]
        found = [each for each in free if at not in pairs and same_line(header, others[each])]
        if len(found) == 1:
            pairs[at] = found[0]
    return {at: at for at in in_place if at not in pairs.values()} | pairs


def choose_line(lines: list[Line], wanted: str | None) -> Line:
    """Return the line that is named by its number in the list, by its name or by a part of that."""
    asked, listed = (wanted or "").strip(), _listed(lines)
    if not asked:
        if len(lines) == 1:
            return lines[0]
        raise InputError("imports.ppi_line_needed", lines=listed)
    if re.fullmatch(r"[0-9]{1,2}", asked) and 0 < int(asked) <= len(lines):
        return lines[int(asked) - 1]
    for test in (_is_printed_name, _is_same_line, _is_part):
        if found := _matching(lines, asked, test):
            break
    else:
        raise InputError("imports.ppi_unknown_line", line=asked, lines=listed)
    found = found | _with_lost_dollar(lines, asked)
    if len(found) > 1:
        raise InputError(
            "imports.ppi_ambiguous_line", line=asked, lines=[listed[at] for at in sorted(found)]
        )
    line = lines[found.pop()]
    by_other_name = line.other_name and not any(test(asked, e) for e in (line.name, line.header))
    return replace(line, name=line.other_name or "") if by_other_name else line


def _listed(lines: list[Line]) -> list[Note]:
    return [
        Note("imports.ppi_listed_conflict", number=number, name=each.name, other=each.other_name)
        if each.other_name
        else Note("imports.ppi_listed_line", number=number, name=each.name)
        for number, each in enumerate(lines, 1)
    ]


def _matching(lines: list[Line], asked: str, test: Callable[[str, str], bool]) -> set[int]:
    return {
        at
        for at, each in enumerate(lines)
        if any(test(asked, name) for name in (each.name, each.header, each.lookup_header) if name)
    }


def _squeezed(name: str) -> str:
    return folded(without_marks(name)).replace(" ", "")


def _is_printed_name(asked: str, name: str) -> bool:
    return _squeezed(asked) == _squeezed(name)


def _is_same_line(asked: str, name: str) -> bool:
    return bool(tokens_of(asked)) and same_line(asked, name)


def _is_part(asked: str, name: str) -> bool:
    """Return whether a name has each number that was typed, and a word that starts as each word."""
    tokens, wanted = tokens_of(name), tokens_of(asked)
    words = [each for each in tokens if isinstance(each, str)]
    return bool(wanted) and all(
        any(word.startswith(each) for word in words) if isinstance(each, str) else each in tokens
        for each in wanted
    )


def _with_lost_dollar(lines: list[Line], asked: str) -> set[int]:
    """Return the lines that may have been typed, since a shell turns "$11.00" into "1.00"."""
    if not re.match(r"\d\.\d", asked):
        return set()
    return {at for digit in "123456789" for at in _matching(lines, digit + asked, _is_part)}
