"""Seeded random cards of every kind, with awkward text and numbers, and households for them."""

import math
from random import Random

import polars as pl

from povcard import Card

CODES = [
    *("007", "1-2", "=x", "a; b", '"q"', "1,5", "true", "NA", "None", "3+"),
    *("Đà Nẵng", "ក", "two\nlines", "@at", "50%", "12", True, False, -3, 0, 1, 2, 2.5, 10**16 + 1),
]
TEXTS = ["=1+1", "Roof; or walls", " padded ", "<b>&", "1-2", "Toit ?", "(blank)", "#1", '"A"']
LINES = ["national", "$2.15 a day", "score", "150% (food)", "notes"]
EXPRESSIONS = {"LN(size)": "size", "POWER(age, 2)": "age", "roof = 'Metal'": "roof"}
FACTS = {"size": [1, 4, 31, 99], "age": [20, 64.5, 200], "roof": ["Metal", "Straw", "Gold"]}


class CardMaker:
    """Makes one card. `pools` gathers the values that households might have in each column."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        self.tags = random.choice([[], [], ["en", "fr"], ["sw", "pt-BR", "en"]])
        self.is_whole = random.random() < 0.4
        self.lines = random.sample(LINES, random.randint(0, 3))
        self.pools, self.derivations = dict(FACTS), {}
        self.keys = self.maybe(
            name=self.wording(), unit="people", survey={"size": "n", "year": 2020}
        )
        if not self.is_whole:
            scales = [
                {},
                {"higher_is_poorer": True},
                {"predicts": "welfare"},
                {"predicts": "log_welfare"},
            ]
            self.keys |= random.choice(scales)

    def maybe(self, **keys):
        return {name: value for name, value in keys.items() if self.random.random() < 0.4}

    def wording(self):
        text = self.random.choice(TEXTS) + self.random.choice(
            ["", f" {self.random.randrange(999)}"]
        )
        tags = self.random.sample(self.tags, self.random.randint(0, len(self.tags)))
        return {tag: f"{text} {tag}" for tag in tags} or text

    def points(self):
        whole = self.random.randint(-9, 30)
        decimals = [whole, whole / 10, self.random.uniform(-1, 1), self.random.random() * 1e-11]
        return whole if self.is_whole else self.random.choice(decimals)

    def option(self, code):
        return {"code": code, **self.maybe(label=self.wording(), printed=self.wording())}

    def choices(self, column, count):
        codes = self.random.sample([e for e in CODES if e is not True], 2 * count + 2)
        self.pools[column] = self.pools.get(column, []) + codes
        answers = [
            {"values": list(map(self.option, codes[2 * at : 2 * at + self.random.randint(1, 2)]))}
            | self.maybe(label=self.wording())
            for at in range(count)
        ]
        return answers, self.maybe(missing_codes=codes[-1:], not_accepted=[self.option(codes[-2])])

    def limits(self):
        return self.maybe(least=0, most=30.5, whole=True, also=[98, 0.5])

    def sources(self, fact):
        if fact == "roof":
            return self.maybe(sources={fact: [self.option(each) for each in ("Metal", "Straw")]})
        return self.maybe(source_ranges={fact: self.limits()}, source_missing_codes={fact: [99]})

    def question(self, column):
        random = self.random
        kind = random.choice(
            ["choice", "ranges", "steps", *(["term", "derived"] * (not self.is_whole))]
        )
        keys = {"column": column} | self.maybe(label=self.wording(), cost=0, concealable=True)
        answers = []
        if kind == "choice":
            answers, more = self.choices(column, random.randint(1, 4))
            keys |= more | self.maybe(kind="ordered")
        elif kind == "derived":
            expression, fact = random.choice(list(EXPRESSIONS.items()))
            keys |= {"column": f"{column} {fact}", "coefficient": self.points()}
            # Groups that share a term must compute it alike.
            derivation = {"expression": expression, **self.sources(fact)}
            keys |= self.derivations.setdefault(keys["column"], derivation)
        else:
            self.pools[column] = [*self.pools.get(column, []), -9, 0, 0.75, 1, 2, 3, 7, 40, 99]
            keys |= self.maybe(whole=True, allowed=self.limits(), missing_codes=[99, "Refused"])
            keys |= {"coefficient": self.points()} if kind == "term" else {}
        if kind == "steps":
            keys["per_unit"] = {"points": self.points(), "high": 5} | self.maybe(
                low=1, step=0.5, base=3
            )
        if kind == "ranges":
            cuts = [None, *sorted(random.sample([0.1 + 0.2, 1, 2.0, 4, 1e16], 3)), None]
            answers = [
                {"from": cuts[at], "below": cuts[at + 1]} | self.maybe(label=self.wording())
                for at in range(4)
            ]
        if answers and random.random() < 0.2:
            answers[0]["blank"] = True
        elif random.random() < 0.2:
            answers.append({"blank": True} | self.maybe(label=self.wording()))
        answers = [
            each | {"points": self.points()} | self.maybe(share=random.random()) for each in answers
        ]
        return keys | {"answers": answers}

    def lookups(self):
        def lookup(line):
            scores = [-5000, *sorted(self.random.sample(range(-20, 60), 3))]
            likelihoods = sorted(self.random.random() for _ in scores)
            rising = self.keys.get("higher_is_poorer")
            return {
                "line": line,
                "scores": scores,
                "likelihoods": likelihoods[:: 1 if rising else -1],
            }

        return list(map(lookup, self.lines))

    def group(self, has_bands):
        names = self.random.sample(["tv", "Région d'origine", "=sum", "007", "a; b"], 3)
        group = {
            "questions": list(map(self.question, names)),
            "lookup": self.lookups(),
            "cutoff": 12,
        }
        if has_bands:
            names = [dict.fromkeys(self.tags, each) or each for each in ("=A", "1-2", "C", "D")]
            bands = [{"up_to": 2}, {}, {"from": 9, "up_to": 20}, {}]
            group["bands"] = [
                each | {"name": name} for each, name in zip(bands, names, strict=True)
            ]
            group |= self.maybe(constant=self.points())
        elif self.is_whole:
            stop = {"eligible_up_to": 0, "lookup": self.lookups()} | self.maybe(
                not_eligible_from=20
            )
            group["questions"][0]["stop"], group["stops_made_for"] = stop, 12
        return group

    def card(self):
        has_bands, keys = self.random.random() < 0.5, self.keys
        if self.random.random() < 0.4:
            answers, _ = self.choices("area", 3)
            keys |= {"by": {"column": "area"} | self.maybe(label=self.wording())}
            keys |= {"groups": [each | self.group(has_bands) for each in answers]}
        else:
            keys |= self.group(has_bands)
        members = (
            self.sources("age")
            | self.sources("roof")
            | self.maybe(source_labels={"age": self.wording()})
        )
        members |= self.maybe(summaries={"kids": {"members": "age < 15", "skip_blanks": True}})
        keys |= self.maybe(source_labels={"size": self.wording()})
        keys |= {"member_columns": members} if self.random.random() < 0.2 else {}
        card = Card(**keys)
        return card.with_checksum() if self.random.random() < 0.5 else card

    def households(self, count=300):
        def cell(pool):
            return None if self.random.random() < 0.03 else str(self.random.choice(pool))

        cells = {name: [cell(pool) for _ in range(count)] for name, pool in self.pools.items()}
        return pl.DataFrame(cells)


def assert_same_results(one, other, households):
    found, expected = (each.score(households, decimal=".") for each in (one, other))
    assert found.columns == expected.columns
    for name in expected.columns:
        for a, b in zip(found[name], expected[name], strict=True):
            assert a == b or (isinstance(a, float) and math.isclose(a, b, abs_tol=2e-9)), name
