"""ROC curves and regressions on any table, with or without a survey design."""

from collections.abc import Sequence
from typing import Literal, get_args

from povcard.core.names import Names, as_names
from povcard.io.cells import Scalar
from povcard.io.sources import Data
from povcard.stats.roc import area_estimate, paired_test
from povcard.svy.arguments import check_choice, check_names, warn
from povcard.svy.observations import Sampling, observe
from povcard.svy.roc_table import Rival, Roc, ranking

Risky = Literal["higher", "lower"]


def roc(
    data: Data,
    variable: str,
    outcome: str,
    *,
    weight: str | None = None,
    strata: Names | None = None,
    cluster: str | None = None,
    fpc: str | None = None,
    where: str | None = None,
    frequency: str | None = None,
    event: Scalar | None = None,
    risky: Risky = "higher",
    order: Sequence[Scalar] = (),
    compare: Names = (),
) -> Roc:
    """How well `variable` tells a 0/1 `outcome`: `.auc`, `.se` and the trade-off `.table`.

    Higher values point to the outcome; for a card's score, set `risky="lower"`. `order` lists
    categories from low to high. `compare` names other variables, for paired tests on the same
    rows. The error is DeLong's, or design-based if there is a weight, stratum or cluster.
    """
    check_choice("risky", risky, get_args(Risky))
    check_names(variable=variable, outcome=outcome, weight=weight, cluster=cluster, fpc=fpc)
    names, sign = (variable, *as_names(compare)), 1 if risky == "higher" else -1
    sampling = Sampling(weight, as_names(strata), cluster, fpc, where, frequency)
    rows = observe(data, [*names, outcome], sampling, numeric=names)
    flags, design, delong = rows.events(outcome, event), rows.design, not rows.is_survey
    own = ranking(rows, variable, flags, sign, order)
    others = {name: ranking(rows, name, flags, sign) for name in names[1:]}
    area = area_estimate(own.risk, flags, design, delong)
    rivals = tuple(
        Rival(
            name,
            area_estimate(other.risk, flags, design, delong),
            paired_test(own.risk, other.risk, flags, design, delong),
        )
        for name, other in others.items()
    )
    notes = [*rows.notes, *(each.note for each in (own, *others.values()) if each.note)]
    if area.high < 0.5:
        notes.append(f"The area is under 0.5: {risky} values point away from the outcome.")
    warn(rows.notes)
    return Roc(
        variable,
        outcome,
        auc=area.value,
        se=area.se,
        low=area.low,
        high=area.high,
        errors="DeLong" if delong else "survey",
        rows=len(flags),
        table=own.trade_off(flags, design.weight),
        rivals=rivals,
        notes=tuple(notes),
    )
