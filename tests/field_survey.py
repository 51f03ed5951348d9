"""A survey with unlabelled codes, derived questions, members and a select_multiple column."""

from functools import cache

import numpy as np
import polars as pl

import povcard

ALWAYS = {"always": True}
INDICATORS = {
    "hhsize": {"kind": "number", **ALWAYS},
    "toilet": {"kind": "ordered", **ALWAYS},
    "vehicle": {"ladder": ["bicycle", "car"], **ALWAYS},
    "gadgets": {"kind": "number", "expression": "tv + radio", **ALWAYS},
    "has_wage": {"kind": "yes_no", "expression": "earners > 0", **ALWAYS},
    "piped": {"kind": "yes_no", "expression": "water IN (1, 2)", **ALWAYS},
    "children": {"kind": "number", "members": "age < 15", **ALWAYS},
    "women": {"kind": "number", "members": "sex = 2"},
    "women_share": {"kind": "number", "expression": "women / hhsize", **ALWAYS},
    "assets": {"kind": "multiple", **ALWAYS},
}
HOUSEHOLD_COLUMNS = ["hhsize", "toilet", "bicycle", "car", "tv", "radio", "earners", "water"]


def households_and_members(seed=0, rows=900):
    """Sizes run from 1 to 8, ages from 0 to 69, and earners from 0 to 3."""
    random = np.random.default_rng(seed)
    wealth = random.normal(size=rows)

    def graded(*steps):
        return np.searchsorted(steps, wealth + random.normal(size=rows))

    size = random.integers(1, 9, rows)
    owned = {name: graded(step) for name, step in (("fan", 0), ("fridge", 0.6), ("stove", -0.4))}
    assets = [
        " ".join(random.permutation([name for name in owned if owned[name][row]])) or None
        for row in range(rows)
    ]
    homes = pl.DataFrame(
        {
            "hhid": np.arange(rows),
            "welfare": 220 * np.exp(0.6 * wealth + random.normal(0, 0.3, rows)) / size**0.5,
            "hhsize": size,
            "toilet": 1 + graded(-1, 0, 1),
            "bicycle": graded(-0.3),
            "car": graded(1),
            "tv": graded(0),
            "radio": graded(-0.5),
            "earners": graded(-0.5, 0.7, 1.8),
            "water": 4 - graded(-1, 0, 1),
            "assets": assets,
        }
    )
    owner = np.repeat(np.arange(rows), size)
    members = {"age": random.integers(0, 70, len(owner)), "sex": random.integers(1, 3, len(owner))}
    return homes, pl.DataFrame({"hhid": owner, **members})


def study_for(homes, members, indicators=INDICATORS, **card):
    return povcard.Study(
        survey={"file": homes, "members": members, "id": "hhid", "welfare": "welfare"}
        | {"size": "hhsize"},
        lines={"national": 100},
        card={"validation": "none", "questions": 12, **card},
        report={"lengths": False},
        indicators=indicators,
    )


@cache
def field_card():
    return povcard.build(study_for(*households_and_members())).card


def registry(homes, members):
    return povcard.Study(survey={"file": homes, "members": members, "id": "hhid"})
