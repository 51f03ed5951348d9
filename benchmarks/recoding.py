"""How often recoded files are refused, and how often honest ones are.

    python benchmarks/recoding.py [--trials 10] [--honest 300] [--seed 1] [--cards NAME ...]

Every trial goes through `card.score`. No household of a trial helped to build its card.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import povcard
from povcard.survey.synthetic import synthetic_survey

SURVEYS = Path(__file__).resolve().parents[2] / "shared" / "surveys"
HOUSEHOLDS = 1_000
# An answer is common if this share of households give another than the question's most frequent,
# and the recoding changes the result of this share.
COMMON = 0.1
SIZES = [50, 100, 300, 1_000, 3_000, 10_000, 100_000]
WEAK = "hhsize head_female bicycle radio fan sewing_machine tenure water_pump toilet motorcycle"
# The survey, the households that build the card, the indicators, and the card's settings.
CARDS = {
    "2010": ("mexico_2010", 13_000, "all", {}),
    "2018": ("mexico_2018", 36_000, "all", {}),
    "2010 yes/no": ("mexico_2010", 3_000, "plain", {}),
    "2018 yes/no 20": ("mexico_2018", 9_000, "plain", {"questions": 20}),
    "2018 yes/no 5": ("mexico_2018", 5_000, "plain", {"questions": 5}),
    "2010 pca": ("mexico_2010", 8_000, "plain", {"method": "pca"}),
    "2010 woe": ("mexico_2010", 8_000, "all", {"method": "woe"}),
    "2018 pmt": ("mexico_2018", 8_000, "all", {"method": "pmt"}),
    "2010 probit": ("mexico_2010", 8_000, "all", {"method": "probit"}),
    "2010 weak": ("mexico_2010", 6_000, "weak", {"method": "pmt"}),
    "2010 by urban": ("mexico_2010", 13_000, "all", {"by": "urban"}),
    "2018 by urban": ("mexico_2018", 13_000, "plain", {"by": "urban"}),
    "2018 short": ("mexico_2018", 13_000, "all", {"average_questions": 5}),
    "2010 exact stops": ("mexico_2010", 8_000, "plain", {"stops": "exact"}),
    "2010 short": ("mexico_2010", 9_000, "plain", {"average_questions": 4}),
    "vietnam": ("vietnam_1998", 3_000, "all", {}),
    "demo": ("demo", 3_000, "all", {}),
}


@dataclass(frozen=True)
class Setting:
    """A card, and households that it has not seen, with `poor`, `rural`, `place` and `total`."""

    card: povcard.Card
    households: pl.DataFrame
    later: pl.DataFrame | None


@cache
def coded_survey(name: str) -> tuple[povcard.Study, pl.DataFrame]:
    """Number each text answer from 1: in its order, or else by the alphabet."""
    if name == "demo":
        study = povcard.Study.load(Path(povcard.__file__).parent / "survey" / "synthetic.toml")
        frame = pl.DataFrame(synthetic_survey().frame)
        frame = frame.with_columns(welfare="spending", poverty_line=1100)
    else:
        study = povcard.Study.load(SURVEYS / f"{name}.toml")
        frame = pl.read_parquet(SURVEYS / f"{name}.parquet")
    indicators = {}
    for column, judgement in study.indicators.items():
        if frame[column].dtype == pl.String:
            words = list(judgement.order or frame[column].drop_nulls().unique().sort())
            codes = list(range(1, len(words) + 1))
            frame = frame.with_columns(pl.col(column).replace_strict(words, codes))
        indicators[column] = judgement.model_copy(update={"order": ()})
    frame = frame.with_columns(
        poor=pl.col("welfare") < pl.col("poverty_line"),
        rural=pl.col("urban") == 0,
        place="region" if "region" in frame.columns else pl.col("psu").rank("dense") // 25,
    )
    return study.model_copy(update={"indicators": indicators}), frame


def setting(name: str, random: np.random.Generator) -> Setting:
    survey, size, which, options = CARDS[name]
    study, frame = coded_survey(survey)
    kept = {
        "all": list(study.indicators),
        "weak": WEAK.split(),
        "plain": [
            column
            for column, each in study.indicators.items()
            if each.kind in ("yes_no", "ordered") or column == study.survey.size
        ],
    }[which]
    study = study.model_copy(update={"indicators": {each: study.indicators[each] for each in kept}})
    frame = frame[random.permutation(frame.height)]
    study = study.changed(survey={"file": frame[:size]})
    card = povcard.build(study, validation="none", **options).card
    later = as_asked(card, coded_survey("mexico_2022")[1]) if survey == "mexico_2018" else None
    return Setting(card, as_asked(card, frame[size:]), later)


def as_asked(card: povcard.Card, frame: pl.DataFrame) -> pl.DataFrame:
    """Blank what a short interview would not have asked."""
    total = card.without_stops().score(frame, accept_codes=True)["score"]
    if card.has_stops:
        asked = card.score(frame, accept_codes=True)["asked"]
        frame = frame.with_columns(
            pl.when(asked > at).then(each.column) for at, each in enumerate(card.questions)
        )
    return frame.with_columns(total=total)


def accused(card: povcard.Card, frame: pl.DataFrame) -> list[str]:
    try:
        card.score(frame)
    except povcard.InputError as error:
        return re.findall("'(.*?)'", re.search("the codes of (.*?) look", str(error))[1])
    return []


def some(frame: pl.DataFrame, size: int, random: np.random.Generator) -> pl.DataFrame:
    return frame[random.permutation(frame.height)[:size]]


def recoded_trials(given: Setting, trials: int, random: np.random.Generator) -> Iterator[dict]:
    card, everyone = given.card, given.households
    files = {
        "everyone": everyone,
        "the poor": everyone.filter("poor"),
        "beneficiaries": everyone.filter(pl.col("total") <= pl.col("total").quantile(0.3)),
    }
    columns = dict.fromkeys(each.column for each in card.inputs if each.kind != "number")
    columns = [column for column in columns if everyone[column].count()]  # some are never asked
    codes = {column: everyone[column].drop_nulls().unique().sort().to_list() for column in columns}
    reverse = {column: dict(zip(each, each[::-1], strict=True)) for column, each in codes.items()}
    rest = {
        c: 1 - everyone[c].drop_nulls().unique_counts().max() / everyone[c].count() for c in codes
    }
    plans = [("reversed", who, {column: reverse[column]}) for column in codes for who in files]
    plans += [
        ("two swapped", "everyone", {column: {one: other, other: one}})
        for column, each in codes.items()
        for one, other in (combinations(each, 2) if 2 < len(each) <= 6 else ())
    ]
    if len(binary := {column: each for column, each in reverse.items() if len(each) == 2}) > 1:
        plans.append(("every yes/no swapped", "everyone", binary))
    for kind, who, moves in plans:
        recode = [pl.col(column).replace(each) for column, each in moves.items()]
        changed = share_changed(card, files[who], files[who].with_columns(recode))
        count = trials if who == "everyone" and kind != "two swapped" else max(trials // 5, 1)
        for _ in range(count if changed else 0):
            named = accused(card, some(files[who], HOUSEHOLDS, random).with_columns(recode))
            yield {
                "kind": f"{kind}, {who}",
                "question": next(iter(moves)) if len(moves) == 1 else "(all)",
                "common": changed >= COMMON and max(rest[each] for each in moves) >= COMMON,
                "refused": bool(named),
                "named": bool(set(named) & set(moves)),
            }


def share_changed(card: povcard.Card, before: pl.DataFrame, after: pl.DataFrame) -> float:
    old, new = (card.score(each, accept_codes=True) for each in (before, after))
    same = old["score"].eq_missing(new["score"]) & old["likelihood"].eq_missing(new["likelihood"])
    return 1 - same.mean()


def honest_file(given: Setting, random: np.random.Generator) -> tuple[list[str], pl.DataFrame]:
    """Draw any combination of ways to be unlike the survey."""
    frame, kinds, total = given.households, [], pl.col("total")
    cutoff = frame["total"].quantile(random.uniform(0.05, 0.6))
    if given.later is not None and random.random() < 0.5:
        frame, kinds = given.later, ["a later year"]
    places = random.permutation(frame["place"].unique().sort().to_numpy())
    drift = pl.Series(random.normal(0, frame["total"].std() / 3, frame.height))
    choices = [
        {"one state": pl.col("place") == places[0]}
        | {"a few states": pl.col("place").is_in(places[: random.integers(2, 9)].tolist())},
        {"the poor": pl.col("poor")},
        {"the rural": pl.col("rural")},
        {"beneficiaries": total <= cutoff, "not selected": total > cutoff}
        | {"beneficiaries, since changed": total + drift <= cutoff},
    ]
    keep = pl.lit(True)
    for options, chance in zip(choices, [0.5, 0.3, 0.3, 0.6], strict=True):
        if random.random() < chance:
            kinds.append(str(random.choice(list(options))))
            keep &= options[kinds[-1]]
    return kinds or ["everyone"], frame.filter(keep)


def made_up_file(given: Setting, random: np.random.Generator) -> pl.DataFrame:
    """Draw each answer on its own, and sometimes repeat a few such households."""
    size = int(random.choice([1, 20, 100, 5_000, 5_000]))
    columns = dict.fromkeys(each.column for each in given.card.inputs)
    values = {each: given.households[each].unique().sort() for each in columns}
    frame = pl.DataFrame(each[random.integers(len(each), size=size)] for each in values.values())
    return frame[np.arange(random.choice(SIZES[:-1])) % size]


def honest_trials(given: Setting, trials: int, random: np.random.Generator) -> Iterator[dict]:
    files = 0
    while files < trials:
        kinds, frame = honest_file(given, random)
        if frame.height >= SIZES[0]:
            files += 1
            frame = some(frame, random.choice(SIZES), random)
            yield {"kinds": kinds, "size": frame.height, "accused": accused(given.card, frame)}
    for _ in range(trials // 10):
        frame = made_up_file(given, random)
        yield {"kinds": ["made up"], "size": frame.height, "accused": accused(given.card, frame)}


def rates(trials: pl.DataFrame, *by: str) -> pl.DataFrame:
    percent = (pl.col("^(refused|named)$").mean() * 100).round(2)
    return trials.group_by(*by).agg(pl.len().alias("trials"), percent).sort(*by)


def report(recoded: pl.DataFrame, honest: pl.DataFrame) -> None:
    main = recoded.filter(pl.col("kind") == "reversed, everyone")
    honest = honest.with_columns(refused=pl.col("accused").list.len() > 0)
    real = honest.filter(~pl.col("kinds").list.contains("made up"))
    sizes = pl.max_horizontal((pl.col("size") >= each) * each for each in SIZES).alias("from")
    tables = {
        "Recoded files, all questions": rates(recoded, "kind"),
        "Recoded files, common answers": rates(recoded.filter("common"), "kind"),
        "Reversed, by card": rates(main, "card"),
        "Reversed, by question": rates(main, "question"),
        "Reversed, with any miss": rates(main, "card", "question", "common").filter(
            pl.col("named") < 100
        ),
        "Honest files": rates(real.with_columns(files=pl.lit("all")), "files"),
        "Honest files, by kind": rates(honest.explode("kinds"), "kinds"),
        "Honest files, by size": rates(real.with_columns(sizes), "from"),
        "Honest files, by card": rates(real, "card"),
        "Honest files that were refused": honest.filter("refused"),
    }
    with pl.Config(tbl_rows=-1, tbl_formatting="MARKDOWN", tbl_hide_column_data_types=True,
                   tbl_hide_dataframe_shape=True, fmt_str_lengths=100, tbl_width_chars=200,
                   fmt_table_cell_list_len=-1):  # fmt: skip
        for title, table in tables.items():
            print(f"\n{title}\n\n{table}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10, help="for each reversed question")
    parser.add_argument("--honest", type=int, default=300, help="files for each card")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cards", nargs="+", default=list(CARDS), choices=CARDS)
    asked = parser.parse_args()
    recoded, honest = [], []
    for name in asked.cards:
        random = np.random.default_rng([asked.seed, list(CARDS).index(name)])
        given, tag = setting(name, random), {"card": name}
        recoded += [tag | each for each in recoded_trials(given, asked.trials, random)]
        honest += [tag | each for each in honest_trials(given, asked.honest, random)]
    strings = {"accused": pl.List(pl.String)}
    report(pl.DataFrame(recoded), pl.DataFrame(honest, schema_overrides=strings))


if __name__ == "__main__":
    main()
