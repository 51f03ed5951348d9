"""`povcard.roc`: the ROC curve of any variable in any table, with its survey design."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import polars as pl

from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.core.names import Names, as_names
from povcard.io.cells import Scalar
from povcard.io.sources import Data
from povcard.stats.arrays import Bools, Floats
from povcard.stats.roc import area_estimate, curve, paired_test
from povcard.survey.design import DesignColumns
from povcard.svy.arguments import check_choice, check_names
from povcard.svy.observations import Observations, read_observations
from povcard.svy.roc_result import Rival, Roc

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
    """Measure how well a variable predicts a 0/1 outcome, by the area under its ROC curve.

    Each variable is a column or an SQL expression. Rows with a missing value or a weight of zero
    are left out, with a warning. Without a survey design, the standard error is DeLong's.

    Args:
        data: A file's path, or a Polars or pandas frame.
        variable: The variable that ranks the rows.
        outcome: The outcome that it should find.
        weight: The sampling weight. With any of the four design columns, errors are design-based.
        strata: The column, or columns, that give the stratum.
        cluster: The primary sampling unit. Its codes need be unique only within a stratum.
        fpc: A stratum's number of clusters in the population, or the share of them sampled.
        where: SQL for a subpopulation. The design keeps every cluster.
        frequency: A column of counts, where each row stands for that many.
        event: The value that counts as the outcome, if the outcome is not 0/1 or yes/no.
        risky: Whether "higher" or "lower" values point to the outcome. For a card's score, "lower".
        order: The categories of `variable`, from low to high. Without it, text is ranked by its
            outcome rate.
        compare: Other variables, each tested against `variable` on the same rows.

    Returns:
        The curve, with `auc`, `se` and a `table` of cut-offs.

    Raises:
        InputError: A column is absent or has a bad value, or only one outcome occurs.

    Examples:
        >>> homes = pl.DataFrame({"score": [10, 20, 30, 40], "poor": [1, 0, 1, 0]})
        >>> povcard.roc(homes, "score", "poor", risky="lower").auc
        0.75
    """
    check_choice("risky", risky, get_args(Risky))
    check_names(variable=variable, outcome=outcome, weight=weight, cluster=cluster, fpc=fpc)
    names, sign = (variable, *as_names(compare)), 1 if risky == "higher" else -1
    columns = DesignColumns(weight or None, as_names(strata), cluster, fpc)
    rows = read_observations(data, [*names, outcome], names, columns, where, frequency)
    flags, design, delong = rows.events(outcome, event), rows.design, not rows.is_survey
    own = _as_risk(rows, variable, flags, sign, order)
    others = {name: _as_risk(rows, name, flags, sign) for name in names[1:]}
    area = area_estimate(own.values, flags, design, delong)
    rivals = tuple(
        Rival(
            name,
            area_estimate(other.values, flags, design, delong),
            paired_test(own.values, other.values, flags, design, delong),
        )
        for name, other in others.items()
    )
    notes = [*rows.notes, *(each.note for each in (own, *others.values()) if each.note)]
    if area.high < 0.5:
        notes.append(Note("svy.higher_points_away" if sign > 0 else "svy.lower_points_away"))
    for note in rows.notes:  # A script that reads only the figures must still hear these.
        warnings.warn(str(note), stacklevel=2)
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
        messages=tuple(notes),
    )


@dataclass(frozen=True, eq=False)
class _Risk:
    """A variable as a risk that rises towards the outcome. Categories take the risks 0, 1, 2..."""

    values: Floats
    sign: int = 1  # A number is its risk times this.
    categories: tuple[str, ...] = ()
    note: Note | None = None

    def trade_off(self, outcome: Bools, weight: Floats) -> pl.DataFrame:
        points = curve(self.values, outcome, weight)
        cuts, names = points.thresholds[1:], self.categories
        return pl.DataFrame(
            {
                "cutoff": [names[int(cut)] for cut in cuts] if names else self.sign * cuts,
                "sensitivity": points.sensitivity[1:],
                "specificity": 1 - points.false_positive_rate[1:],
                "correct": points.share_correct[1:],
                "targeted": points.share_targeted[1:],
            }
        )


def _as_risk(
    rows: Observations, name: str, outcome: Bools, sign: int, order: Sequence[Scalar] = ()
) -> _Risk:
    """Rank numbers as they are, categories in the given order, and other text by outcome rate."""
    if not order and not rows.is_text(name):
        return _Risk(sign * rows.numbers(name), sign)
    codes, values = rows.levels(name)
    if order:
        rising, note = [rows.level_index(name, values, value) for value in order][::sign], None
        if sorted(rising) != list(range(len(values))):
            raise InputError("svy.incomplete_order", categories=examples(values, 20))
    else:
        weight = rows.design.weight
        rates = np.bincount(codes, weight * outcome) / np.bincount(codes, weight)
        rising = np.argsort(rates.round(12), kind="stable").tolist()
        note = Note("svy.ranked_by_rate", column=name)
    categories = tuple(rows.level_name(name, values[level]) for level in rising)
    return _Risk(np.argsort(rising)[codes].astype(float), 1, categories, note)
