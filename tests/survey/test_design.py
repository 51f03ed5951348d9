"""The one loader of the survey design, as studies, `estimate` and `regress` use it."""

import polars as pl
import pytest

import povcard
from povcard import InputError, Study
from povcard.cli.interface import CommandLine
from povcard.core.interface import use_interface
from povcard.survey.loading import load_survey

HOMES = pl.DataFrame(
    {
        "w": [1, 3, 1, 3],
        "area": ["north", "north", "south", "south"],
        "psu": [1, 2, 1, 2],
        "people": [2, 4, 99, 3],
        "y": [0, 1, 1, 0],
    }
)
DESIGN = {"weight": "w", "strata": "area", "cluster": "psu"}


def study(frame=HOMES, **keys):
    return Study(survey={"file": frame, **DESIGN, **keys})


def test_clusters_are_numbered_within_strata_and_weights_have_a_mean_of_one():
    survey = load_survey(study())
    assert (survey.design.clusters, survey.design.stratum_names) == (4, ("north", "south"))
    assert (sorted(survey.design.weight), survey.weight_scale) == ([0.5, 0.5, 1.5, 1.5], 2)


def test_a_study_refuses_the_row_that_a_regression_leaves_out():
    frame = pl.concat([HOMES, HOMES[0].with_columns(psu=None)], how="vertical_relaxed")
    with pytest.raises(InputError, match=r"'psu' \(cluster\) is blank in 1 row"):
        load_survey(study(frame))
    with pytest.warns(UserWarning, match=r"Left out: 1 row with missing values \('psu' 1\)"):
        assert povcard.regress(frame, "y", **DESIGN).coef["intercept"] == pytest.approx(4 / 8)


def test_a_remedy_names_the_setting_as_it_was_given():
    sized = study(size="people")
    with pytest.raises(InputError, match=r'where = "people <= 20" in \[survey\]'):
        load_survey(sized, max_size=20)
    with pytest.raises(InputError, match='where="people <= 20"') as caught:
        load_survey(sized, given_as="options", max_size=20)
    with use_interface(CommandLine()):
        assert '--where "people <= 20"' in str(caught.value)


def test_a_faulty_fpc_names_its_stratum():
    with pytest.raises(InputError, match=r"1 of the strata \('south'\)"):
        load_survey(study(HOMES.with_columns(n=pl.Series([9, 9, 8, 7])), fpc="n"))
