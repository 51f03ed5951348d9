"""What a refit of an unchanged card loses, and how much its held-out coverage flatters it."""

from pathlib import Path

import numpy as np
import polars as pl

import povcard
from povcard.building.refit.comparison import ranked_across_folds
from povcard.evaluation.validation import predict
from povcard.stats.roc import coverage_at

SURVEYS = Path(__file__).resolve().parents[2] / "shared" / "surveys"
NAMES = ("vietnam_1998", "mexico_2010", "mexico_2018", "mexico_2022")
SIZES, SAMPLES = (2_000, 6_000), 10


def coverages(study: povcard.Study) -> list[float]:
    """Return the coverage of a build and of its refit: in sample, and then in the same folds."""
    built = povcard.build(study)
    refitted = povcard.refit(built.card, study)
    share, test, weight = built.choice.share, built.validation.test, built.validation.design.weight
    risks = [predict(each.card, test, by_score=True).risk for each in (built, refitted)]
    risks += [ranked_across_folds(each.validation).risk for each in (built, refitted)]
    return [100 * coverage_at(risk, test.poor, weight, share) for risk in risks]


def main() -> None:
    print("survey: in sample (build, refit), in folds (build, refit)")
    for name in NAMES:
        print(name, np.round(coverages(povcard.Study.load(SURVEYS / f"{name}.toml")), 2))
    study = povcard.Study.load(SURVEYS / "mexico_2018.toml")
    frame = pl.read_parquet(SURVEYS / "mexico_2018.parquet")
    clusters = frame["psu"].unique().sort()
    for size in SIZES:
        gaps = []
        for seed in range(SAMPLES):
            drawn = clusters.sample(round(len(clusters) * size / frame.height), seed=seed)
            part = frame.filter(pl.col("psu").is_in(drawn.implode()))
            *_, built, refitted = coverages(study.changed(survey={"file": part, "strata": ()}))
            gaps.append(refitted - built)
        error = np.std(gaps, ddof=1) / SAMPLES**0.5
        print(f"{size:,} households: optimism {np.mean(gaps):.2f} (standard error {error:.2f})")
    later = povcard.refit(povcard.build(study).card, SURVEYS / "mexico_2022.toml")
    print("2018's card on 2022:", later.comparison)


if __name__ == "__main__":
    main()
