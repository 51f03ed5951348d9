"""Put scores in a form in which lower is always poorer, so that households can be ranked."""

import polars as pl

from povcard.card.card import Card


def has_own_thresholds(card: Card) -> bool:
    """Return whether the card's groups have different cut-offs in money."""
    return bool(card.predicts) and len({each.cutoff for each in card.group_cards}) > 1


def has_one_ranking(card: Card) -> bool:
    """Return whether standings rank everyone, with no need of likelihoods to compare groups."""
    return not card.by or bool(card.predicts and not card.lines)


def standing(card: Card) -> pl.Expr:
    """Return each household's standing, from its `score` and the index of its `group`.

    Predicted welfare is measured against its group's own cut-off, which may allow for prices.
    """
    score = pl.col("score")
    if not has_own_thresholds(card):
        return 0 - score if card.higher_is_poorer else score
    limits = [card.scale.score_at(each.cutoff or 0) for each in card.group_cards]
    own = pl.lit(pl.Series(limits, dtype=pl.Float64)).gather(pl.col("group"))
    return score / own if card.predicts == "welfare" and min(limits) > 0 else score - own
