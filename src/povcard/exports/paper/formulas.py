"""A term as arithmetic for a pocket calculator, in which [3] is the answer to question 3."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from povcard.card.formula import is_selected, natural_kind, parse
from povcard.card.question import Question
from povcard.exports.paper.numbers import PrintedScale

_SIGNS: dict[type, str] = {exp.Mul: "\u00d7", exp.Div: "\u00f7", exp.NEQ: "\u2260"}
_SIGNS |= {exp.LTE: "\u2264", exp.GTE: "\u2265", exp.Mod: "mod"}
_POWERS = {"2": "\u00b2", "3": "\u00b3"}


def formula_text(
    terms: Sequence[Question], numbers: Mapping[str, int], printed: PrintedScale
) -> str:
    """Write the sum of some terms. `numbers` gives the question that asks each column."""
    products = (
        f"{printed.coefficient(each.coefficient or 0)}\u00a0\u00d7\u00a0"
        + _factor(_tree_of(each), numbers, printed)
        for each in terms
    )
    return " + ".join(products).replace(" + -", " - ")


def has_test(term: Question) -> bool:
    """Return whether a term holds a test, such as `age > 60`, that counts as 1 or 0."""
    parts = _tree_of(term).walk()
    return any(isinstance(each, exp.Predicate) or is_selected(each) for each in parts)


def _tree_of(term: Question) -> exp.Expr:
    return parse(term.expression).tree if term.expression else exp.column(term.column)


def _factor(node: exp.Expr, numbers: Mapping[str, int], printed: PrintedScale) -> str:
    """Write a part that is multiplied, in brackets unless it is read as one anyway."""
    text = _written(node, numbers, printed)
    is_operation = isinstance(node, exp.Binary | exp.Neg) or natural_kind(node) == "truth"
    return f"({text})" if is_operation and not isinstance(node, exp.Pow | exp.Paren) else text


def _written(node: exp.Expr, numbers: Mapping[str, int], printed: PrintedScale) -> str:
    def written(part: exp.Expr) -> str:
        return _written(part, numbers, printed)

    match node:
        case exp.Column():
            return f"[{numbers[node.name]}]"
        case exp.Literal() if node.is_number:
            return printed.number(float(node.name), grouped=False)
        case exp.Pow():
            base, power = (_factor(each, numbers, printed) for each in node.iter_expressions())
            base = f"({base})" if isinstance(node.this, exp.Pow) else base
            return base + _POWERS.get(power, f"^{power}")
        case exp.Ln():
            return f"ln({written(node.this)})"
        case exp.Sqrt():
            return "\u221a" + _factor(node.this, numbers, printed)
        case exp.Cast():
            if natural_kind(node.this) == "truth":
                return _factor(node.this, numbers, printed)
    if type(node) in _SIGNS:
        return "\u00a0".join([written(node.this), _SIGNS[type(node)], written(node.expression)])
    if is_selected(node):
        return " \u2208 ".join(map(written, node.expressions[::-1]))
    return _as_sql(node, numbers, printed)


def _as_sql(node: exp.Expr, numbers: Mapping[str, int], printed: PrintedScale) -> str:
    """Write a part that has no usual sign, such as CASE, as SQL around its own parts."""

    def inner(part: exp.Expr) -> exp.Expr:
        is_branch = isinstance(part, exp.If) and isinstance(part.parent, exp.Case)
        if part.parent is None or is_branch or isinstance(part, exp.DataType | exp.Null):
            return part
        return exp.Var(this=_written(part, numbers, printed))

    return node.transform(inner).sql()
