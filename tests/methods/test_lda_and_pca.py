"""`lda` and `pca`, against their formulas."""

import numpy as np
import polars as pl
import pytest
from studies import card_of, study_of

import povcard
from povcard import InputError

ASSETS = ["tv", "fan", "bed", "cart", "radio"]
SPECS = {name: {"kind": "yes_no"} for name in ASSETS}


def survey_of(seed, rows=1500):
    random = np.random.default_rng(seed)
    wealth = random.normal(size=rows)
    noise = random.normal(size=(5, rows)) * np.array([[0.6], [0.8], [1], [1.3], [1.7]])
    owns = dict(zip(ASSETS, (wealth + noise > random.uniform(-0.7, 0.7, (5, 1))) * 1, strict=True))
    welfare = 130 * np.exp(0.6 * wealth + random.normal(0, 0.3, rows))
    return pl.DataFrame({**owns, "welfare": welfare, "w": random.integers(1, 6, rows)})


def points_for_yes(card):
    """Through the scorer: a household with one asset, less one with none."""
    rows = pl.DataFrame(np.eye(6, 5, dtype=int), ASSETS, orient="row")
    scores = card.score(rows)["score"].to_numpy()
    return scores[:5] - scores[5]


@pytest.mark.parametrize("seed", range(4))
def test_lda_is_fisher_s_discriminant_and_ranks_as_a_linear_probability_model(seed):
    frame = survey_of(seed)
    x, w = frame.select(ASSETS).to_numpy(), frame["w"].to_numpy()
    poor = (frame["welfare"] < 100).to_numpy()
    means = [np.average(x[rows], axis=0, weights=w[rows]) for rows in (poor, ~poor)]
    centred = x - np.where(poor[:, None], *means)
    fisher = np.linalg.solve((centred.T * w) @ centred, means[1] - means[0])
    card = card_of(frame, SPECS, {"weight": "w"}, method="lda")
    assert points_for_yes(card) == pytest.approx(100 * fisher / fisher.sum(), abs=1)

    ones = np.column_stack([np.ones(len(x)), x])
    chance = ones @ np.linalg.lstsq(ones * w[:, None] ** 0.5, poor * w**0.5)[0]
    score, (chance, first) = card.score(frame)["score"], np.unique(chance, return_index=True)
    score = score.to_numpy()[first]
    # But for pairs that are closer than the rounding of the points.
    apart = chance[:, None] - chance > 0.03 * np.ptp(chance)
    assert (score[:, None] < score)[apart].all()


@pytest.mark.parametrize("seed", range(4))
def test_pca_is_the_first_component_of_the_standardised_indicators(seed):
    frame = survey_of(seed)
    x = frame.select(ASSETS).to_numpy().repeat(frame["w"].to_numpy(), axis=0)
    _, sizes, directions = np.linalg.svd((x - x.mean(axis=0)) / x.std(axis=0), full_matrices=False)
    loadings = directions[0] / x.std(axis=0)
    built = povcard.build(study_of(frame, SPECS, {"weight": "w"}, method="pca"))
    wanted = 100 * loadings / loadings.sum()
    assert points_for_yes(built.card) == pytest.approx(wanted, abs=1)
    assert f"holds {sizes[0] ** 2 / (sizes @ sizes):.0%} of" in " ".join(built.notes)


def test_pca_takes_only_its_sign_from_poverty():
    frame = survey_of(0)
    points = points_for_yes(card_of(frame, SPECS, method="pca"))
    other_line = frame.with_columns(pl.col("welfare") / 2)
    lacks = frame.with_columns((1 - frame[name]).alias(name) for name in ASSETS)
    assert (points_for_yes(card_of(other_line, SPECS, method="pca")) == points).all()
    assert (points_for_yes(card_of(lacks, SPECS, method="pca")) == -points).all()


def test_pca_needs_no_welfare_but_then_a_direction():
    frame = survey_of(0)

    def built(specs):
        settings = {"method": "pca", "validation": "none"}
        survey = {"file": frame.drop("welfare")}
        return povcard.build(povcard.Study(survey=survey, card=settings, indicators=specs))

    blind = built(SPECS | {"tv": {"kind": "yes_no", "direction": "richer"}})
    seeing = card_of(frame, SPECS, method="pca")
    assert (points_for_yes(blind.card) == points_for_yes(seeing)).all()
    assert "has no welfare" in blind.summary()
    with pytest.raises(InputError, match="which end"):
        built(SPECS)
