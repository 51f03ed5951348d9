"""Translate the expression tree into spreadsheet formulas, where null is the empty text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from xlsxwriter.utility import xl_col_to_name

from povcard.expressions import tree
from povcard.expressions.plan import DOTTED_I

# ROW stands for the row's number. It cannot occur in a card's text or in a workbook.
ROW = "\0"
LISTS = "Lists"
MAX_CHARACTERS = 8_192

_MAX_PARTS = 120  # This keeps a formula under that length, and under 64 levels of IF.
_PART_CHARACTERS = 40  # A text counts as one more part for each such length.
_FUNCTIONS = {"abs": "ABS", "floor": "INT", "ln": "LN", "exp": "EXP", "sqrt": "SQRT"}
# XlsxWriter would rewrite what looks like a function or a range, even inside a text.
_LIKE_CODE = re.compile(r"(?<=[A-Z0-9])(?=\()|(?<=\.)(?=:)|(?<=:)(?=\.)")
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
            case tree.Compare():
                return self._comparison(node)
            case tree.Call():
                return self._if_numbers(_operands(node), self._arithmetic(node))
            case tree.Without(text):
                rest = f'" "&{self.formula(text)}&" "'
                for part in node.replaced:
                    rest = f'SUBSTITUTE({rest},{literal(part)}," ")'
                return f"TRIM({rest})"
            case tree.AnyOf(tests):
                return f"OR({','.join(map(self.formula, tests))})"
            case tree.Sum(terms):
                return self._if_numbers(terms, f"SUM({','.join(map(self.formula, terms))})")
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

    def _comparison(self, node: tree.Compare) -> str:
        """Compare two values. To a spreadsheet, a text such as null is over every number."""
        sides = (node.left, node.right)
        left, right = map(self.formula, sides)
        if node.operator != "=":
            tests = [f"ISNUMBER({self.formula(each)})" for each in sides if not _is_number(each)]
            return f"AND({','.join([*tests, left + node.operator + right])})"
        if any(map(_is_number, sides)):
            return f"({left}={right})"
        return f'IF(ISNUMBER({left}),{left}={right},AND({left}<>"",EXACT({left},{right})))'

    def _if_numbers(self, operands: Iterable[tree.Node], result: str) -> str:
        """Make a result null where an operand is, or where it overflows."""
        cells = [self.formula(each) for each in dict.fromkeys(operands) if not _is_number(each)]
        safe = f'IFERROR({result},"")'
        return f'IF(COUNT({",".join(cells)})={len(cells)},{safe},"")' if cells else safe

    def _arithmetic(self, node: tree.Node) -> str:
        if not isinstance(node, tree.Call):
            return self.formula(node)
        first, *others = map(self._arithmetic, node.arguments)
        if node.function in _FUNCTIONS:
            return f"{_FUNCTIONS[node.function]}({first})"
        if node.function == "^":  # To Excel, 0^0 is an error.
            return f"IF({others[0]}=0,1,POWER({first},{others[0]}))"
        return f"({first}{node.function}{others[0]})"


def _is_number(node: tree.Node) -> bool:
    return isinstance(node, tree.Const) and isinstance(node.value, int | float)


def _operands(node: tree.Node) -> Iterator[tree.Node]:
    """Yield the values on which some nested arithmetic works."""
    if isinstance(node, tree.Call):
        for each in node.arguments:
            yield from _operands(each)
    else:
        yield node


def fits(node: tree.Node) -> bool:
    """Return whether a node's formula stays within Excel's limits."""
    return sum(map(_count_parts, tree.walk(node))) <= _MAX_PARTS


def _count_parts(node: tree.Node) -> int:
    match node:
        case tree.Const(str(text)):
            return 1 + len(text) // _PART_CHARACTERS
        case tree.Without():
            return 2 * len(node.replaced)
    return 3 if isinstance(node, tree.Call) else 1


def literal(value: Constant) -> str:
    if not isinstance(value, str):
        return '""' if value is None else repr(value).upper()
    # One text in a formula holds 255 characters.
    parts = _LIKE_CODE.split(value)
    pieces = (each[at : at + 200] for each in parts for at in range(0, len(each), 200))
    return "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces) or '""'


def text_of(cell: str) -> str:
    """Return a formula for a cell's trimmed, lower-case text, with Booleans in English."""
    dotted = f'SUBSTITUTE({cell},"{DOTTED_I}","{DOTTED_I.lower()}")'
    spaced = dotted
    for space in ('"\u00a0"', "CHAR(9)", "CHAR(10)"):
        spaced = f'SUBSTITUTE({spaced},{space}," ")'
    truth = f'IF({cell},"true","false")'
    return f'IF(ISERROR({cell}),"#",IF(ISLOGICAL({cell}),{truth},LOWER(TRIM(CLEAN({spaced})))))'


def number_of(cell: str, text: str) -> str:
    """Return a formula that reads plain numerals only, and not 1-2, 50% or $5 as Excel would."""
    digits = f'SUMPRODUCT(LEN({text})-LEN(SUBSTITUTE({text},{_NUMERAL_PARTS},"")))'
    plain = f'{digits}+OR(LEFT({text})="-",LEFT({text})="+")=LEN({text})'
    parsed = f'IF({plain},IFERROR(_xlfn.NUMBERVALUE({text},".",","),""),"")'
    stored = f"OR(ISNUMBER({cell}),ISLOGICAL({cell}))"
    return f'IF({text}="","",IF({stored},{cell}+0,{parsed}))'
