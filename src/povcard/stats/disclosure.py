"""Pool small groups, so that no published figure describes a handful of households."""

from collections.abc import Sequence

import numpy as np

from povcard.stats.arrays import Bools, Floats

# A figure on fewer households is not shown: it is mostly noise, and could give one of them away.
MIN_HOUSEHOLDS = 20


def is_too_small(rows: Bools) -> bool:
    """Tell whether too few rows are marked for a figure on them to be shown."""
    return bool(rows.sum() < MIN_HOUSEHOLDS)


def is_self_weighting(weight: Floats) -> bool:
    """Tell whether the groups' counts of households give their shares of the whole."""
    return bool(np.allclose(weight, weight[0], rtol=0.01, atol=0))


def pool_small_groups(
    groups: Sequence[tuple[str, Bools]], known: Bools, name: str, subtractable: bool
) -> list[tuple[str, Bools]]:
    """Return the groups with enough `known` households, and then all others under one name.

    If those others are still a handful, and their figure could be found by subtracting the groups'
    from the whole's, they join the smallest group that is shown.
    """
    shown = [(label, rows) for label, rows in groups if not is_too_small(rows & known)]
    rest = np.ones(len(known), bool)
    for _, rows in shown:
        rest &= ~rows
    if subtractable and shown and (rest & known).any() and is_too_small(rest & known):
        label, rows = shown.pop(int(np.argmin([rows.sum() for _, rows in shown])))
        # The label is a value in data outputs, so it is never translated.
        return [*shown, (f"{label}, with smaller groups", rows | rest)]
    return [*shown, (name, rest)] if rest.any() else shown
