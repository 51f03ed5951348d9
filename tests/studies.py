"""Small surveys and studies that many tests share."""

import numpy as np
import polars as pl

import povcard
from povcard.methods import table

METHODS = list(table.METHODS)


def from_counts(columns, rows):
    """Households from rows of (answers..., poor, not poor), with a welfare that agrees."""
    households = [
        (*answers, flag) for *answers, poor, others in rows for flag in [1] * poor + [0] * others
    ]
    frame = pl.DataFrame(households, [*columns, "poor"], orient="row", infer_schema_length=None)
    jitter = np.arange(frame.height) % 7
    return frame.with_columns(welfare=150 - 100 * pl.col("poor") + jitter)


def study_of(frame, indicators, survey=None, **card):
    """With a line of 100 on `welfare`, and no validation unless asked."""
    return povcard.Study(
        survey={"file": frame, "welfare": "welfare", **(survey or {})},
        lines={"national": 100},
        card={"validation": "none", **card},
        report={"lengths": False},
        indicators=indicators,
    )


def card_of(frame, indicators, survey=None, **card):
    return povcard.build(study_of(frame, indicators, survey, **card)).card


def question(card, column):
    return next(each for each in card.questions if each.column == column)


DESIGN = {"id": "id", "size": "size", "weight": "weight", "strata": "stratum", "cluster": "psu"}
INDICATORS = {
    "size": {"kind": "number"},
    "land": {"kind": "number", "blank": 0, "missing_codes": [-99]},
    "bill": {"kind": "number"},
    "floor": {"kind": "ordered", "order": ["Earth", "Cement", "Tile"]},
    "roof": {"kind": "choice"},
    "job": {"kind": "choice", "blank": "own"},
    "tv": {"kind": "yes_no", "direction": "richer", "concealable": True},
    "urban": {"kind": "yes_no"},
}


def random_survey(seed, rows=1200):
    """For DESIGN and INDICATORS."""
    random = np.random.default_rng(seed)
    wealth, psu = random.normal(size=rows), np.arange(rows) // 12

    def graded(answers, *steps):
        return np.array(answers)[np.searchsorted(steps, wealth + random.normal(size=rows))].tolist()

    size = 1 + random.poisson(3, rows)
    land = np.exp(0.4 * wealth + random.normal(0, 0.7, rows)).round(1)
    land = np.where(
        random.random(rows) < 0.2, np.nan, np.where(random.random(rows) < 0.02, -99, land)
    )
    columns = {
        "id": np.arange(rows),
        "psu": psu,
        "stratum": psu % 4,
        "weight": random.uniform(50, 300, psu.max() + 1).round()[psu],
        "welfare": (260 * np.exp(0.6 * wealth + random.normal(0, 0.3, rows)) / size**0.5).round(2),
        "size": size,
        "land": land,
        "bill": (40_000 * np.exp(0.5 * wealth + random.normal(0, 0.6, rows))).round(),
        "floor": graded(["Earth", "Cement", "Tile"], -0.5, 0.9),
        "roof": graded(["Straw", "Mud", "Iron", "Slate"], -1.0, -0.3, 1.0),
        "job": graded([None, "Farm", "Trade", "Wage"], -1.2, 0.3, 1.0),
        "tv": graded([0, 1], 0.2),
        "urban": graded([0, 1], 0.4),
    }
    return pl.DataFrame(columns, nan_to_null=True)
