"""A random formula, in a random notation and file, agrees with plain arithmetic."""

import csv
import math
import random

import polars as pl
import pytest

import povcard

# Each term's spellings, and its value.
TERMS = [
    (["ln(size)", "log(size)", "np.log(size)"], lambda h: math.log(h["size"])),
    (["size"], lambda h: h["size"]),
    (["age / 50"], lambda h: h["age"] / 50),
    (["(age/50)^2", "POWER(age / 50, 2)", "I((age/50)**2)"], lambda h: (h["age"] / 50) ** 2),
    (["rooms / size"], lambda h: h["rooms"] / h["size"]),
    (["sqrt(land)"], lambda h: math.sqrt(h["land"])),
    (["tv", "tv = 1", "1.tv", "tv = 'yes'"], lambda h: h["tv"]),
    (["tv * rooms", "tv:rooms", "1.tv#c.rooms"], lambda h: h["tv"] * h["rooms"]),
    (["roof = 'Metal'", 'roof == "Metal"', "roof[T.Metal]"], lambda h: h["roof"] == "Metal"),
    (["roof IN ('Metal', 'Tile')"], lambda h: h["roof"] != "Thatch"),
    (["region IN (2, 3)", "inlist(region, 2, 3)"], lambda h: h["region"] in (2, 3)),
    (["region = 3", "3.region", "factor(region)3"], lambda h: h["region"] == 3),
    (["size > 4 & roof <> 'Tile'"], lambda h: h["size"] > 4 and h["roof"] != "Tile"),
    (["CASE WHEN rooms > 3 THEN 3 ELSE rooms END", "pmin(rooms, 3)"], lambda h: min(h["rooms"], 3)),
]


def household(rng):
    counts = {"size": (1, 12), "age": (16, 90), "rooms": (0, 6), "tv": (0, 1), "region": (1, 4)}
    roof = rng.choice(["Thatch", "Metal", "Tile"])
    numbers = {name: rng.randint(*ends) for name, ends in counts.items()}
    return numbers | {"roof": roof, "land": rng.uniform(0, 9)}


@pytest.mark.parametrize("seed", range(24))
def test_predicted_welfare_is_the_formulas(seed, tmp_path, workbook):
    rng, log = random.Random(seed), bool(seed % 2)
    unit = 1 if log else 10 ** rng.randint(2, 6)
    terms = [(*each, rng.uniform(-0.2, 0.2) * unit) for each in rng.sample(TERMS, 7)]
    constant, households = rng.uniform(6, 9) * unit, [household(rng) for _ in range(101)]
    totals = [constant + sum(b * value(each) for _, value, b in terms) for each in households]
    expected = list(map(math.exp, totals)) if log else totals
    rows = [[rng.choice(spellings), b] for spellings, _, b in terms] + [["_cons", constant]]
    rows = [["term", "coefficient"], *rng.sample(rows, len(rows))]
    file = tmp_path / "formula.csv"
    with file.open("w", newline="") as text:
        if seed % 3:
            csv.writer(text).writerows(rows)
        else:
            commas = [[term, str(number).replace(".", ",")] for term, number in rows]
            csv.writer(text, delimiter=";").writerows(commas)
    file = workbook(Formula=rows) if seed % 3 == 2 else file
    cutoff = sorted(expected)[50] * 1.000001
    card = povcard.import_card(file, log=log, cutoff=cutoff).card
    scores = card.score(pl.DataFrame(households))
    assert scores["predicted"].to_list() == pytest.approx(expected, rel=1e-8)
    assert scores["eligible"].to_list() == [each <= cutoff for each in expected]
