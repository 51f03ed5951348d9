"""A synthetic household survey of no real country, for the demo and for tests."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from povcard.stats.arrays import Floats, Ints

REGIONS = ("North", "Highlands", "Coast", "Plains", "Lakes", "Capital")
CLUSTER_SIZE = 15
DONT_KNOW = -99

# For each ordered question: its label, its answers, and the wealth at which each gives way.
_GRADES = {
    "floor": ("What is the floor made of?", ("Earth", "Wood", "Cement", "Tile"), (-0.6, -0.2, 1.3)),
    "toilet": (
        "What toilet is used?",
        ("None", "Pit", "Ventilated pit", "Flush"),
        (-1.4, 0.2, 1.1),
    ),
    "schooling": (
        "What is the head's highest schooling?",
        ("None", "Some primary", "Primary", "Secondary", "Higher"),
        (-1.1, -0.3, 0.6, 1.8),
    ),
    "roof": ("What is the roof made of?", ("Thatch", "Iron", "Tile", "Concrete"), (-0.8, 0.9, 1.7)),
    "fuel": (
        "What is the main cooking fuel?",
        ("Wood", "Charcoal", "Kerosene", "Gas", "Electricity"),
        (0.1, 0.9, 1.1, 2.3),
    ),
    "water": (
        "Where does drinking water come from?",
        ("River or lake", "Well", "Public tap", "Piped"),
        (-1.5, 0.0, 1.2),
    ),
}
# For each asset: what it is, the log odds of owning it at mean wealth, and their slope.
_ASSETS = {
    "radio": ("a radio", 0.5, 0.6),
    "mobile": ("a mobile phone", 1.2, 1.2),
    "bicycle": ("a bicycle", -0.5, 0.3),
    "tv": ("a television", -0.7, 1.6),
    "fridge": ("a fridge", -2.2, 1.7),
    "motorbike": ("a motorbike", -1.8, 1.0),
    "iron": ("an iron", -0.4, 1.1),
    "bed": ("a bed with a mattress", 1.0, 1.0),
}
_LABELS = {
    "hhid": "Household id",
    "region": "Region",
    "urban": "Is the home in a town?",
    "stratum": "Stratum",
    "psu": "Cluster",
    "weight": "Household weight",
    "spending": "Yearly spending per person",
    "hhsize": "How many people live here?",
    "children": "How many of them are under 15?",
    "earners": "How many of them earn a wage?",
    "rooms": "How many rooms are there?",
    "head_age": "How old is the head?",
    "head_female": "Is the head a woman?",
    "land": "How many hectares does the household farm?",
    "bulbs": "How many light bulbs are there?",
}


@dataclass(frozen=True, eq=False)
class SyntheticSurvey:
    """Generated households, with the labels of their columns and values."""

    frame: pl.DataFrame
    labels: dict[str, str]
    value_labels: dict[str, dict[float, str]]


def synthetic_survey(clusters: int = 400, seed: int = 0) -> SyntheticSurvey:
    """Generate a survey in which one hidden wealth drives housing, assets and spending."""
    random = np.random.default_rng(seed)
    place = _places(random, clusters)
    rows = len(place["psu"])
    by_cluster = random.normal(0, 0.4, clusters)[place["psu"] - 1]
    by_region = np.array([-0.3, -0.5, 0.0, -0.1, -0.2, 0.4])[place["region"] - 1]
    wealth = by_region + 0.8 * place["urban"] - 0.15 + by_cluster + random.normal(0, 0.7, rows)
    people = _people(random, wealth)
    log_spending = 7.75 + 0.4 * wealth + 0.09 * people["earners"] - 0.04 * people["children"]
    log_spending += -0.3 * np.log(people["hhsize"]) + random.normal(0, 0.385, rows)
    # Towns are sampled more heavily, so their weights are lower.
    weight = (
        np.where(place["urban"], 260, 520) * random.lognormal(0, 0.3, clusters)[place["psu"] - 1]
    )
    head = {"hhid": np.arange(1, rows + 1), **place, "weight": weight.round(1)}
    frame = pl.DataFrame(
        head
        | {"spending": np.exp(log_spending).round(), **people}
        | _dwelling(random, wealth, place["urban"]),
        nan_to_null=True,
    )
    return SyntheticSurvey(frame, _labels(), _value_labels())


def _places(random: np.random.Generator, clusters: int) -> dict[str, Ints]:
    region = np.arange(clusters) % len(REGIONS) + 1
    urban = (random.random(clusters) < np.where(region == len(REGIONS), 0.8, 0.3)).astype(int)
    by_cluster = {"region": region, "urban": urban, "stratum": 10 * region + urban}
    by_cluster["psu"] = np.arange(1, clusters + 1)
    return {name: values.repeat(CLUSTER_SIZE) for name, values in by_cluster.items()}


def _people(random: np.random.Generator, wealth: Floats) -> dict[str, Ints]:
    adults = 1 + random.poisson(1.4, len(wealth))
    children = random.poisson(np.exp(0.6 - 0.2 * wealth))
    age = random.gamma(4, 6.5, len(wealth)).clip(max=75).astype(int) + 20
    return {
        "hhsize": adults + children,
        "children": children,
        "earners": random.binomial(adults, expit(0.7 * wealth - 1)),
        "head_age": np.where(random.random(len(wealth)) < 0.01, DONT_KNOW, age),
        "head_female": random.binomial(1, 0.24, len(wealth)),
    }


def _dwelling(random: np.random.Generator, wealth: Floats, urban: Ints) -> dict[str, Floats | Ints]:
    rows = len(wealth)
    columns: dict[str, Floats | Ints] = {
        name: np.searchsorted(steps, wealth + random.normal(0, 0.85, rows)) + 1
        for name, (_, _, steps) in _GRADES.items()
    }
    columns["rooms"] = 1 + random.poisson(np.exp(0.4 + 0.3 * wealth))
    for name, (_, odds, slope) in _ASSETS.items():
        columns[name] = random.binomial(1, expit(odds + slope * wealth))
    # Blanks are of three kinds: no land to ask about, no power to ask about, and plain gaps.
    farms = random.random(rows) < np.where(urban, 0.15, 0.8)
    columns["land"] = np.where(farms, random.lognormal(0.25 * wealth, 0.8).round(1), np.nan)
    powered = random.random(rows) < expit(3.4 + 1.5 * wealth)
    columns["bulbs"] = np.where(powered, 1 + random.poisson(np.exp(0.7 + 0.35 * wealth)), np.nan)
    columns["water"] = np.where(random.random(rows) < 0.004, np.nan, columns["water"])
    return columns


def _labels() -> dict[str, str]:
    assets = {name: f"Does the household own {thing}?" for name, (thing, *_) in _ASSETS.items()}
    return _LABELS | {name: label for name, (label, *_) in _GRADES.items()} | assets


def _value_labels() -> dict[str, dict[float, str]]:
    labels: dict[str, dict[float, str]] = {
        name: dict(enumerate(answers, 1)) for name, (_, answers, _) in _GRADES.items()
    }
    labels |= {name: {0: "No", 1: "Yes"} for name in (*_ASSETS, "urban", "head_female")}
    return labels | {"region": dict(enumerate(REGIONS, 1)), "head_age": {DONT_KNOW: "Don't know"}}
