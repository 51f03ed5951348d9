"""Rewrite a card's rules for an engine that reads each cell once, before scoring."""

from dataclasses import replace

from povcard.card.card import Card
from povcard.expressions.plan import Plan, cells_for
from povcard.expressions.tree import IsBlank, IsNull, Node, NumberOf, TextOf, rewritten
from povcard.scoring.rules import build_rules


def build_plan(card: Card, sources: tuple[str, ...] = ()) -> Plan:
    """Return a card's plan, with cells also for the `sources` of derived questions."""
    cells = cells_for([*(question.column for question in card.inputs), *sources])

    def from_cell(node: Node) -> Node:
        match node:
            case NumberOf(column):
                return cells[column].number
            case TextOf(column):
                return cells[column].text
            case IsBlank(column):
                return IsNull(cells[column].text)
        return node

    rules = build_rules(card)
    steps, outputs = (
        tuple(replace(each, node=rewritten(each.node, from_cell)) for each in part)
        for part in (rules.steps, rules.outputs)
    )
    return Plan(cells, steps, outputs)
