"""Read a cell that says what a column of the data may hold."""

import re
from dataclasses import dataclass, field

from povcard.card.model import Wording
from povcard.card.values import Option, Range
from povcard.core.errors import InputError, examples
from povcard.imports.coefficients import keywords
from povcard.imports.coefficients.keywords import says
from povcard.io.cells import key, stored_value

_NUMBER = r"-?[0-9]+(?:\.[0-9]{1,2}|\.[0-9]{4,})?|-?0\.[0-9]+"  # 1.000 may be a thousand.
_RANGE = re.compile(
    rf"(?i)(?:(?P<kind>[^\d,:-]+?)[,:]? +)?(?P<least>{_NUMBER})"
    rf"(?: *(?:to|à|a|-|\u2013|\.\.) *(?P<most>{_NUMBER})| *(?:\+|or more|ou plus|o más|ou mais))"
)


@dataclass
class Column:
    """What a table says of one column of the data. A list of `options` is complete."""

    name: str
    label: Wording | None = None
    is_yes_no: bool = False
    options: list[Option] = field(default_factory=list)
    allowed: Range | None = None


def means_yes_no(text: str) -> bool:
    """Return whether a cell says "yes/no", "dummy" or the like."""
    return says(keywords.YES_NO, text) or bool(re.fullmatch(r"0 ?/ ?1|1 ?/ ?0", text))


def declare_values(column: Column, text: str) -> None:
    """Read a cell such as "yes/no", "whole 1 to 30" or "1 = North; 2 = South"."""
    found = _RANGE.fullmatch(text)
    if means_yes_no(text):
        column.is_yes_no = True
    elif says(keywords.WHOLE, text):
        column.allowed = Range(least=0, whole=True)
    elif found and (not found["kind"] or says(keywords.WHOLE, found["kind"])):
        least, most = float(found["least"]), float(found["most"]) if found["most"] else None
        if most is not None and least > most:
            raise InputError("imports.formula_unknown_values", text=examples([text]))
        ends = {"least": stored_value(least), "most": most and stored_value(most)}
        column.allowed = Range.model_validate(ends | {"whole": bool(found["kind"])})
    elif len(options := listed_values(text)) > 1:
        column.options = options
    elif not says(keywords.NUMBER, text):
        raise InputError("imports.formula_unknown_values", text=examples([text]))


def listed_values(text: str) -> list[Option]:
    """Return the values of a list such as "Thatch; Metal" or "1 = North; 2 = South"."""
    items = filter(None, map(str.strip, re.split(r"[;|\n]", text)))
    return list({key(each.code): each for each in map(_option, items)}.values())


def _option(item: str) -> Option:
    found = re.fullmatch(r"(-?[0-9]+)(?:\s*[=:]\s*(.+))?", item)
    return Option(code=int(found[1]), label=found[2]) if found else Option(code=item)
