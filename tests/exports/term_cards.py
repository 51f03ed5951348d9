"""The published cards and some harder ones, each with households that are blank or odd."""

import random
from functools import cache

from published_cards import SAMPLES, choice, term

from povcard import Card

ROOFS = [
    {"code": 1, "label": {"en": "Straw", "fr": "Paille"}},
    {"code": 2, "label": {"en": "Tin", "fr": "Tôle"}},
    {"code": 3, "label": {"en": "Tile", "fr": "Tuile"}},
]
ASSETS = {"assets": ["tv", "fan", "mobile phone", "phone"]}
# Every operator and function that an expression may have.
OPERATORS = Card(
    constant=-1.5,
    questions=[
        term("a % 3 + POWER(b, 2) / a - CEIL(b / 4)", 1),
        term("ROUND(a / 2) + ROUND(-b / 3, 1) + SQRT(a) + LN(a) + ABS(b)", 0.1),
        term("GREATEST(a, b, 3) - COALESCE(NULLIF(a, 7), 9) + LEAST(a, 2) + FLOOR(b / 2)", -0.01),
        term("POWER(-2, 2) * POWER(b, b) / 1000 + POWER(b, 0)", 0.00001),
        term("a / 10 >= 0.7 AND NOT b IN (1, 2)", 3),
        term("CASE WHEN c = 'Mud' OR a BETWEEN 2 AND 7 THEN 1 ELSE c <> 'Brick' END", 0.5),
        term("c = d", 7),
        term("COALESCE(d, '') = ''", 11),
        term(f"b IN ({', '.join(map(str, range(2, 300)))})", 13),
    ],
    cutoff=10,
    bands=[{"name": 'SORT("a") A1:.B2'}, {"name": "=1+1", "from": 8.5}],
)
# Terms read columns that are also questions, the group, and a list of several choices.
SHARED_FACTS = Card(
    higher_is_poorer=True,
    by={"column": "group"},
    groups=[
        {
            "values": ["Town", "City"],
            "questions": [
                term("LN(size)", 2.5),
                {
                    "column": "size",
                    "answers": [{"below": 4, "points": 0}, {"from": 4, "points": 1.5}],
                },
                {
                    "column": "roof",
                    "answers": [{"values": ROOFS[:2], "points": 2}, {"values": [3], "points": 0}],
                },
                term("roof = 2", -0.5),
                term("\"group\" = 'City'", -1),
                term("SELECTED(assets, 'tv')", -0.25, sources=ASSETS),
                term("SELECTED(assets, 'phone')", -0.125, sources=ASSETS),
            ],
            "cutoff": 4,
            "bands": [{"name": {"en": "Low", "fr": "Bas"}}, {"name": "High", "from": 5}],
        },
        {
            "values": ["Village"],
            "constant": 1,
            "questions": [
                {
                    "column": "size",
                    "answers": [{"below": 3, "points": 0}, {"from": 3, "points": 2}],
                },
                term("COALESCE(land, 0)", -0.75),
                term("radio", -0.5, allowed={"least": 0, "most": 1, "whole": True}),
                term("goats = 'Yes' AND NOT loan", -0.5),
                choice("band", {"A": 0, "B": 1}),
            ],
            "cutoff": 2.5,
            "bands": [{"name": "Low"}, {"name": "High", "from": 3}],
        },
    ],
)
CARDS = {name: each.card for name, each in SAMPLES.items()}
CARDS |= {"operators": OPERATORS, "shared_facts": SHARED_FACTS}
_VALUES = {
    "operators": {
        "a": [0.5, 1, 2, 7, 10],
        "b": [-3, 0, 1, 2, 5],
        "c": ["Mud", "Brick", "Wood"],
        "d": ["mud", "Brick", "wood"],
    },
    "shared_facts": {
        "group": ["Town", "City", "Village"],
        "size": [1, 3, 4, 9],
        "roof": [1, 2, 3],
        "assets": ["tv", "fan mobile phone", "phone tv", "fan"],
        "land": [None, 0, 1.5],
        "radio": [0, 1],
        "goats": ["Yes", "No"],
        "loan": [0, 1],
        "band": ["A", "B"],
    },
}


@cache
def usual_households(name):
    """Households whose every answer can be given on the page."""
    if name in SAMPLES:
        rows = SAMPLES[name].households.drop("id").to_dicts()
    else:
        draw, values = random.Random(0), _VALUES[name]
        rows = [{column: draw.choice(each) for column, each in values.items()} for _ in range(40)]
    return [{"hhid": f"{at:04}", **row} for at, row in enumerate(rows)]


@cache
def households(name):
    """The usual households, then two of them with a blank, a zero and so on in each column."""
    usual = usual_households(name)
    odd = [
        base | {column: value}
        for base in (usual[0], usual[-1])
        for column in list(base)[1:]
        for value in (None, 0, -1, -99, 2.5, "?", "yes", "none_of_these", -999_999_999)
    ]
    rows = [*usual, *odd, dict.fromkeys(usual[0])]
    return [row | {"hhid": f"{at:04}"} for at, row in enumerate(rows)]
