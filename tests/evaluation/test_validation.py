"""Accuracy is measured on households that the card has not seen."""

import numpy as np
import polars as pl
import pytest
from studies import DESIGN, INDICATORS, from_counts, random_survey, study_of

import povcard
from povcard import InputError


def test_noise_looks_good_in_sample_but_not_out_of_it():
    random = np.random.default_rng(0)
    noise = {f"x{n}": random.integers(0, 6, 600) for n in range(60)}
    frame = pl.DataFrame(noise | {"welfare": random.uniform(50, 200, 600)})
    study = study_of(frame, {name: {"kind": "choice"} for name in noise}, method="woe")
    assert povcard.build(study).auc > 0.68
    assert povcard.build(study, validation="folds").auc < 0.57


@pytest.mark.parametrize(("validation", "judged"), [("folds", 1200), ("split", 360)])
def test_whole_clusters_are_held_out_and_the_card_is_built_on_all(validation, judged):
    study = study_of(random_survey(0), INDICATORS, DESIGN)
    result = povcard.build(study, validation=validation)
    assert len(result.validation.folds) == (5 if validation == "folds" else 1)
    for fold in result.validation.folds:
        assert not set(fold.train.design.cluster) & set(fold.test.design.cluster)
    assert result.headline.households_judged == pytest.approx(judged, abs=24)
    assert result.card.questions == povcard.build(study).card.questions


def test_a_split_that_holds_out_no_poor_is_refused():
    # All the poor are in one cluster, so either the test or the training households have none.
    frame = from_counts(["x"], [(0, 5, 15), (1, 0, 80)]).with_columns(psu=pl.int_range(100) // 10)
    study, codes = study_of(frame, {"x": {"kind": "yes_no"}}, {"cluster": "psu"}), set()
    for seed in range(6):
        with pytest.raises(InputError, match=r"no poor households|too few clusters") as error:
            povcard.build(study, validation="split", seed=seed)
        codes.add(error.value.code)
    assert "evaluation.one_class_held_out" in codes
