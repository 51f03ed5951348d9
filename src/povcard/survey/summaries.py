"""Parse the SQL that sums up a household's members, and list what a card needs to know of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from povcard.card.card import Card
from povcard.card.formula import Formula, check_formula, formula_error, natural_kind, read_sql
from povcard.card.values import MemberColumns
from povcard.core.messages import Note
from povcard.io.cells import Scalar
from povcard.scoring.facts import Fact, Use

Function = Literal["count", "sum", "mean", "min", "max"]

_FUNCTIONS: dict[type, Function] = {
    exp.Count: "count",
    exp.CountIf: "sum",
    exp.Sum: "sum",
    exp.Avg: "mean",
    exp.Min: "min",
    exp.Max: "max",
}
EVERYONE = "COUNT(*)"
MEMBER_PREFIX = "member_"  # starts a roster's field whose own name is taken by the household's
FROM_ROSTER = "_from_roster"  # ends the name of a figure that a form works out from its roster


@dataclass(frozen=True)
class Aggregate:
    """One COUNT, SUM, AVG, MIN or MAX, with the condition for the rows that it includes."""

    function: Function
    value: Formula
    condition: Formula

    @property
    def is_count(self) -> bool:
        """COUNT(x) asks how many members have an x, so a blank is no gap."""
        return self.function == "count"


@dataclass(frozen=True)
class Summary:
    """A figure that a card works out from the members."""

    members: str
    missing_codes: tuple[Scalar, ...] = ()
    skip_blanks: bool = False


def card_summaries(card: Card) -> dict[str, Summary]:
    """Return the card's questions about members, and the figures that its expressions read."""
    recorded = (card.member_columns or MemberColumns()).summaries
    skips = {each.members for each in recorded.values() if each.skip_blanks}
    found = {name: Summary(e.members, (), e.skip_blanks) for name, e in recorded.items()}
    return found | {
        each.column: Summary(each.members, each.missing_codes, each.members in skips)
        for each in card.questions[::-1]
        if each.members
    }


def member_facts(card: Card, summaries: Iterable[Summary]) -> dict[str, Fact]:
    """Return the members' columns that these summaries read, in the order of first use."""
    known = card.member_columns or MemberColumns()
    uses: dict[str, list[Use]] = {}
    for summary in summaries:
        for aggregate in parse_summary(summary.members)[1]:
            for formula in (aggregate.condition, aggregate.value):
                counts = aggregate.is_count and formula is aggregate.value
                use = Use(formula, known, summary.missing_codes, summary.skip_blanks or counts)
                for name in formula.columns:
                    uses.setdefault(name, []).append(use)
    return {n: Fact(n, known.source_labels.get(n), tuple(each)) for n, each in uses.items()}


def first_aggregate(tree: exp.Expr) -> exp.Expr | None:
    """Return the first COUNT, SUM, AVG, MIN or MAX in an expression, with its FILTER if any."""
    return tree.find(exp.Filter, *_FUNCTIONS)


def parse_summary(text: str) -> tuple[Formula, list[Aggregate]]:
    """Return the formula that combines a summary's aggregates, and the aggregates themselves."""
    tree = read_sql(text)
    if not tree.find(*_FUNCTIONS):
        if natural_kind(tree.unnest()) != "truth":
            raise formula_error(text, Note("survey.needs_aggregate"))
        tree = exp.Sum(this=tree)
    tree, aggregates = exp.Paren(this=tree), list[Aggregate]()
    while (node := first_aggregate(tree)) is not None:
        aggregates.append(_parse_aggregate(text, node))
        node.replace(exp.column(f"aggregate {len(aggregates) - 1}"))
    formula = check_formula(text, tree)
    if loose := set(formula.columns) - {f"aggregate {at}" for at in range(len(aggregates))}:
        raise formula_error(text, Note("survey.outside_aggregate", column=min(loose)))
    return formula, aggregates


def _parse_aggregate(text: str, node: exp.Expr) -> Aggregate:
    condition = node.expression.this if isinstance(node, exp.Filter) else exp.true()
    call = node.this if isinstance(node, exp.Filter) else node
    if type(call) not in _FUNCTIONS or call.this is None or call.expressions:
        raise formula_error(text, Note("survey.aggregate_arguments"))
    argument = exp.Literal.number(1) if isinstance(call.this, exp.Star) else call.this
    value, test = (
        check_formula(text, exp.Mul(this=each.copy(), expression=exp.Literal.number(1)))
        for each in (argument, condition)
    )
    return Aggregate(_FUNCTIONS[type(call)], value, test)
