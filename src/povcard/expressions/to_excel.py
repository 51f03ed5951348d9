"""Translate the expression tree into spreadsheet formulas, where null is the empty text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xlsxwriter.utility import xl_col_to_name

from povcard.expressions import tree
from povcard.expressions.plan import DOTTED_I

# ROW stands for the row's number. It cannot occur in a card's text or in a workbook.
ROW = "\0"
LISTS = "Lists"
MAX_CHARACTERS = 8_192

_MAX_PARTS = 120  # This keeps a formula under that length, and under 64 levels of IF.
_NUMERAL_PARTS = "{" + ",".join(f'"{each}"' for each in "0123456789.e") + "}"

Constant = bool | int | float | str | None


@dataclass(frozen=True)
class Excel:
    """A writer of formulas, which collects the lists that they need on the sheet `LISTS`."""

    places: Mapping[str, str]  # the address of each step in the row
    lists: dict[tuple[Constant, ...], int] = field(default_factory=dict)  # each list's column

    def formula(self, node: tree.Node) -> str:
        """Return the formula of a tree, without the leading =."""
        match node:
            case tree.Const(value):
                return literal(value)
            case tree.Ref(name):
                return self.places[name]
            case tree.IsNull(value):
                return f'{self.formula(value)}=""'
            case tree.OneOf(value, among):
                # MATCH would take * and ? for wildcards, and = may ignore accents.
                cell, listed = self.formula(value), self.listed(among)
                same = (
                    f"EXACT({cell},{listed})" if isinstance(among[0], str) else f"({cell}={listed})"
                )
                return f"SUMPRODUCT(--{same})>0"
            case tree.Compare(left, sign, right):
                cell = self.formula(left)
                return f"AND(ISNUMBER({cell}),{cell}{sign}{self.formula(right)})"
            case tree.Call("floor", (value,)):
                return f"INT(N({self.formula(value)}))"
            case tree.AnyOf(tests):
                return f"OR({','.join(map(self.formula, tests))})"
            case tree.Sum(terms):
                cells = ",".join(map(self.formula, terms))
                return f'IF(COUNT({cells})={len(terms)},SUM({cells}),"")'
            case tree.Cases(branches, otherwise):
                opened = (f"IF({self.formula(a)},{self.formula(b)}," for a, b in branches)
                return "".join(opened) + self.formula(otherwise) + ")" * len(branches)
            case tree.Ladder(number, edges, values):
                cell, starts = self.formula(number), self.listed((-1e307, *edges))
                return f'IF({cell}="","",LOOKUP({cell},{starts},{self.listed(values)}))'
        raise TypeError(f"a plan reads its cells before {node}")

    def listed(self, values: Sequence[Constant]) -> str:
        """Register a list of constants, and return the range that will hold it."""
        letter = xl_col_to_name(self.lists.setdefault(tuple(values), len(self.lists)))
        return f"{LISTS}!${letter}$1:${letter}${len(values)}"


def fits(node: tree.Node) -> bool:
    """Return whether a node's formula stays within Excel's limits."""
    return sum(1 for _ in tree.walk(node)) <= _MAX_PARTS


def literal(value: Constant) -> str:
    if not isinstance(value, str):
        return '""' if value is None else repr(value).upper()
    # One text in a formula holds 255 characters.
    pieces = (value[at : at + 200].replace('"', '""') for at in range(0, len(value), 200))
    return "&".join(f'"{piece}"' for piece in pieces)


def text_of(cell: str) -> str:
    """Return a formula for a cell's trimmed, lower-case text, with Booleans in English."""
    dotted = f'SUBSTITUTE({cell},"{DOTTED_I}","{DOTTED_I.lower()}")'
    spaced = f'SUBSTITUTE(SUBSTITUTE({dotted},"\u00a0"," "),CHAR(9)," ")'
    truth = f'IF({cell},"true","false")'
    return f'IF(ISERROR({cell}),"#",IF(ISLOGICAL({cell}),{truth},LOWER(TRIM(CLEAN({spaced})))))'


def number_of(cell: str, text: str) -> str:
    """Return a formula that reads plain numerals only, and not 1-2, 50% or $5 as Excel would."""
    digits = f'SUMPRODUCT(LEN({text})-LEN(SUBSTITUTE({text},{_NUMERAL_PARTS},"")))'
    plain = f'{digits}+OR(LEFT({text})="-",LEFT({text})="+")=LEN({text})'
    parsed = f'IF({plain},IFERROR(_xlfn.NUMBERVALUE({text},".",","),""),"")'
    stored = f"OR(ISNUMBER({cell}),ISLOGICAL({cell}))"
    return f'IF({text}="","",IF({stored},{cell}+0,{parsed}))'
