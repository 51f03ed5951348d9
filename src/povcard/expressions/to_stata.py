"""Translate the expression tree into Stata commands, with one short `replace` for each case.

A missing value is greater than every number, so each comparison rules it out.
"""

import re
from collections.abc import Iterable, Iterator

from povcard.expressions import tree
from povcard.expressions.tree import NamedNode, ValueType

_STORAGE: dict[ValueType, str] = {
    "whole": "long",
    "fraction": "double",
    "truth": "byte",
    "text": "str1",
}
_TESTS = (tree.IsNull, tree.OneOf, tree.Compare, tree.AnyOf)
_MAX_LISTED = 9  # inlist() takes ten texts
# These characters would start a macro, a comment or a new line, or end the text.
_SPECIAL = re.compile(r'([\x00-\x1f"`$\\]|/(?=[/*])|(?<=\*)/)')


def generate_step(step: NamedNode, variable: str | None = None) -> Iterator[str]:
    """Yield the commands that compute a step, in a temporary variable unless one is named."""
    if variable is None:
        yield f"tempvar {step.name}"
    target, null = variable or local(step.name), '""' if step.type == "text" else "."
    if isinstance(step.node, tree.Sum | tree.Call | tree.Without):
        storage = "" if step.type == "text" else f"{_STORAGE[step.type]} "
        yield f"generate {storage}{target} = {expression(step.node)}"
        return
    yield f"generate {_STORAGE[step.type]} {target} = {null}"
    for value, tests in _assignments(step.node, []):
        if value != tree.NULL or tests:
            text = null if value == tree.NULL else expression(value)
            yield f"replace {target} = {text}" + (f" if {' & '.join(tests)}" if tests else "")


def _assignments(node: tree.Node, tests: list[str]) -> Iterator[tuple[tree.Node, list[str]]]:
    """Yield values with their conditions. The cases go backwards, as the last `replace` wins."""
    if isinstance(node, _TESTS):
        node = tree.Cases(((node, tree.Const(True)),), tree.Const(False))
    match node:
        case tree.Cases(branches, otherwise):
            yield from _assignments(otherwise, tests)
            for test, value in reversed(branches):
                for alternative in _alternatives(test):
                    yield from _assignments(value, [*tests, alternative])
        case tree.Ladder(number, edges, values):
            at = expression(number)
            yield tree.NULL, tests
            starts = [[], *([f"{at} >= {literal(edge)}"] for edge in edges)]
            for start, rung in zip(starts, values, strict=True):
                yield tree.Const(rung), [*tests, *start, f"{at} < ."]
        case _:
            yield node, tests


def _alternatives(test: tree.Node) -> Iterator[str]:
    """Yield short conditions, any one of which makes the test hold."""
    match test:
        case tree.AnyOf(tests):
            yield from (each for part in tests for each in _alternatives(part))
        case tree.OneOf(value, among):
            for start in range(0, len(among), _MAX_LISTED):
                listed = ", ".join(map(literal, among[start : start + _MAX_LISTED]))
                yield f"inlist({expression(value)}, {listed})"
        case tree.IsNull(value):
            yield f"missing({expression(value)})"
        case tree.Compare(left, sign, right):
            known = [expression(each) for each in (left, right) if not isinstance(each, tree.Const)]
            compared = f"{expression(left)} {'==' if sign == '=' else sign} {expression(right)}"
            yield " & ".join([compared, *(f"!missing({each})" for each in known)])
        case _:
            yield f"{expression(test)} == 1"


def expression(node: tree.Node) -> str:
    """Translate a tree that needs no cases, and so fits in one Stata expression."""
    match node:
        case tree.Const(value) if value is not None:
            return literal(value)
        case tree.Ref(name):
            return local(name)
        case tree.Sum(terms):
            return " + ".join(map(expression, terms))
        case tree.Call(function, (value,)):
            return f"{function}({expression(value)})"
        case tree.Call(function, (left, right)):
            return f"({expression(left)} {function} {expression(right)})"
        case tree.Without(text):
            rest = f'" " + {expression(text)} + " "'
            for part in node.replaced:
                rest = f'subinstr({rest}, {literal(part)}, " ", .)'
            return f"strtrim({rest})"
    raise TypeError(f"{node} needs a step of its own")


def block(head: str, lines: Iterable[str]) -> list[str]:
    """Return the lines indented and in braces, after a head such as an `if`."""
    return [f"{head} {{", *(f"    {line}".rstrip() for line in lines), "}"]


def stop_if(test: str, fault: str, remedy: str) -> list[str]:
    """Return the commands that stop the do-file if any row meets a test."""
    message = [
        f'display as error "{fault} in " r(N) " rows."',
        f'display as error "{remedy}."',
        "exit 459",
    ]
    return [f"count if {test}", *block("if r(N) > 0", message)]


def local(name: str) -> str:
    """Return a reference to a local macro."""
    return f"`{name}'"


def literal(value: bool | int | float | str) -> str:
    """Write a constant, with `char()` for any character that Stata would interpret."""
    if not isinstance(value, str):
        number = repr(value + 0).removesuffix(".0")
        return f"({number})" if value < 0 else number
    pieces = enumerate(_SPECIAL.split(value))
    return " + ".join(f"char({ord(p)})" if at % 2 else f'"{p}"' for at, p in pieces if p) or '""'
