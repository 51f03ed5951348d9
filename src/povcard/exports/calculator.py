"""What the page's script needs to know of a card: its rules and its answers, as data."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from povcard.card.card import Card
from povcard.card.labels import BLANK_NAME
from povcard.exports.interview import FormField
from povcard.exports.live_rules import derived_terms, term_steps, with_band_names
from povcard.exports.paper.items import PageItem
from povcard.exports.paper.numbers import PrintedScale
from povcard.exports.phrases import Phrases
from povcard.expressions import tree
from povcard.expressions.plan import Cell, cells_for
from povcard.io.missing_codes import UNANSWERED_TEXT
from povcard.scoring.formula_compiler import sources_of
from povcard.scoring.question_rules import answer_rule, points_rule
from povcard.scoring.rules import build_rules, likelihood_columns


def script_data(
    card: Card, sheets: Sequence[Sequence[PageItem]], printed: PrintedScale
) -> dict[str, Any]:
    """Return the card's rules, each group's items and the phrases as JSON values."""
    say, terms = printed.say, derived_terms(card)
    rules = build_rules(with_band_names(card, say), empty_cells=False)
    sources = sources_of(terms)
    cells = cells_for([*sources, *(each.column for each in terms)])
    blanks = {item.question.column for items in sheets for item in items if item.takes_blank}
    readings = [step for name in sources for step in _readings(name, cells[name], name in blanks)]
    limits = [each.cutoff for each in card.group_cards]
    limits += [at for each in card.group_cards for e in each.bands for at in (e.start, e.up_to)]
    return {
        "deriving": _named([*readings, *term_steps(terms, cells)]),
        "terms": [
            (
                e.column,
                *(ref.name for ref in cells[e.column].value),
                BLANK_NAME * bool(e.blank_answer),
            )
            for e in terms
        ],
        "steps": _named(rules.steps),
        "outputs": _named(rules.outputs),
        "likelihoods": likelihood_columns(card.lines),
        "sheets": [[_item_data(item, say) for item in items] for items in sheets],
        "columns": [*(question.column for question in card.inputs), *sources],
        "by": card.by and card.by.column,
        "unanswered": UNANSWERED_TEXT,
        "decimals": {"score": printed.scale.decimals, "points": printed.decimals},
        "grouped": printed.is_grouped,
        "limits": [each for each in limits if each is not None],
        "fingerprint": card.fingerprint,
        "phrases": dict(say.texts),
    }


def _readings(column: str, cell: Cell, takes_blank: bool) -> Iterator[tree.NamedNode]:
    """Yield the steps that read a fact. To a term, "Does not apply" is an empty cell."""
    text = tree.TextOf(column)
    is_blank = tree.OneOf(text, ("", BLANK_NAME) if takes_blank else ("",))
    yield tree.NamedNode(cell.number.name, "fraction", tree.NumberOf(column))
    yield tree.NamedNode(cell.text.name, "text", tree.Cases(((is_blank, tree.NULL),), text))


def _item_data(item: PageItem, say: Phrases) -> dict[str, Any]:
    question, field = item.question, FormField((item.question,))
    first = item.steps[0] if item.steps else None
    # The rows are in the order of the answers, but for "Does not apply", which is the last.
    listed = [at for at, each in enumerate(question.answers) if each.is_range or each.values]
    least, below, most = (at if math.isfinite(at) else None for at in field.limits)
    has_own_rows = item.is_typed or not (item.readers or item.terms)
    return {
        "column": question.column,
        "sources": question.source_columns if item.is_computed else None,
        "whole": question.whole or bool(question.is_term and question.is_count),
        "count": question.is_count,
        "limits": {"least": least, "below": below, "most": most},
        "codes": field.number_codes,
        "help": field.number_help(say),
        "points": [each.points.name for each in item.steps],
        "readers": [each.points.name for each in item.readers],
        "accepted": _data(points_rule(question)) if item.readers else None,
        "total": first and first.total.name,
        "answer": _data(answer_rule(question)) if has_own_rows else None,
        "rows": listed,
        "stopped": _data((first and first.stopped) or tree.Const(False)),
    }


def _named(steps: Sequence[tree.NamedNode]) -> list[tuple[str, Any]]:
    return [(each.name, _data(each.node)) for each in steps]


def _data(part: Any) -> Any:
    if isinstance(part, tree.Without):
        return {"is": "Without", "text": _data(part.text), "replaced": part.replaced}
    if isinstance(part, tree.Node):
        return {"is": type(part).__name__} | {
            f.name: _data(getattr(part, f.name)) for f in fields(part)
        }
    return list(map(_data, part)) if isinstance(part, tuple) else part
