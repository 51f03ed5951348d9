"""The rules that turn a total of points into a score, a decision, a band and a prediction."""

from collections.abc import Sequence

from povcard.card.bands import Band, band_starts
from povcard.card.question import Lookup
from povcard.card.scale import Scale
from povcard.expressions.tree import (
    NULL,
    Branches,
    Call,
    Cases,
    Compare,
    Const,
    IsNull,
    Ladder,
    Node,
    ValueType,
)

# A little over a half, so that a total that ends in an exact 5 is rounded alike in every engine.
_HALF = 0.5005
_MAX_EXPONENT = 700.0  # Past this, some databases fail on an overflow.


def score_type(scale: Scale) -> ValueType:
    """Return the type of a card's points and scores."""
    return "whole" if scale.whole else "fraction"


def rounded(total: Node, scale: Scale) -> Node:
    """Round a sum to the scale's decimals, so that 0.1 + 0.2 is 0.3 in every engine."""
    factor = Const(10.0**scale.decimals)
    steps = Call("floor", (Call("+", (Call("*", (total, factor)), Const(_HALF))),))
    return Call("/", (steps, factor))


def decision_branches(score: Node, cutoff: float, scale: Scale) -> Branches:
    """Return the branches that say whether a score is eligible. A null score takes neither."""
    above = scale.first_steps_above(cutoff)
    return [
        (_under(score, above, scale), Const(not scale.higher_is_poorer)),
        (Compare(score, ">=", Const(scale.lower_edge(above))), Const(scale.higher_is_poorer)),
    ]


def likelihood_rule(score: Node, lookup: Lookup, scale: Scale) -> Node:
    """Return the rule for the likelihood of poverty at a score."""
    starts = lookup.scores[1:]
    if not scale.whole or not all(isinstance(each, int) for each in starts):
        starts = tuple(scale.lower_edge(scale.steps_from(each)) for each in starts)
    return Ladder(score, starts, lookup.likelihoods)


def predicted_rule(score: Node, unrounded: Node, scale: Scale) -> Node:
    """Return the rule for predicted welfare, in money. Rounding a log would cost it digits."""
    if scale.predicts != "log_welfare":
        return score
    in_range = Compare(Call("abs", (score,)), "<=", Const(_MAX_EXPONENT))
    return Cases(((in_range, Call("exp", (unrounded,))),), NULL)


def band_rule(score: Node, bands: Sequence[Band], scale: Scale) -> Node:
    """Return the rule for the name of a score's band."""
    ends = zip(bands, band_starts(bands, scale), strict=False)
    branches = [(_under(score, end, scale), Const(band.text)) for band, end in ends]
    return Cases(((IsNull(score), NULL), *branches), Const(bands[-1].text))


def _under(score: Node, steps: int, scale: Scale) -> Node:
    return Compare(score, "<=", Const(scale.upper_edge(steps - 1)))
