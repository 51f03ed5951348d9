"""The table of methods."""

import subprocess
import sys

import pytest
from studies import INDICATORS, card_of, random_survey

import povcard
from povcard import InputError
from povcard.methods.table import METHODS, check_method

UNKNOWN = r"no method 'wow'\. Did you mean 'woe'\? The methods are joint, woe, .* and pca\."


def unread_study(indicators=None, **card):
    """Make a study whose file does not exist, so that reading it would be another error."""
    survey = {"file": "absent.csv", "poor": "poor"}
    return povcard.Study(survey=survey, card=card, indicators=indicators or {})


def test_an_unknown_method_is_refused_before_any_data_is_read():
    card = card_of(random_survey(0), INDICATORS, method="lda")
    for call in (
        lambda: povcard.build(unread_study(method="wow")),
        lambda: povcard.build(unread_study(), method="wow"),
        lambda: povcard.compare(unread_study(method="wow"), methods="lda"),
        lambda: povcard.compare(unread_study(), methods=["lda", "wow"]),
        lambda: povcard.cutoff(card, unread_study(method="wow")),
    ):
        with pytest.raises(InputError, match=UNKNOWN):
            call()


def test_only_a_method_that_chooses_its_length_has_room_for_eleven_required_questions():
    always = {f"q{at}": {"kind": "yes_no", "always": True} for at in range(11)}
    check_method(unread_study(always, method="probit"))
    check_method(unread_study(always, questions=11))
    with pytest.raises(InputError, match="11 indicators are `always`"):
        check_method(unread_study(always))


@pytest.mark.parametrize("name", METHODS)
def test_each_row_names_a_module_with_a_fit(name):
    assert callable(METHODS[name].fit)


def test_the_table_imports_no_heavy_library():
    code = "import sys, povcard.methods.table; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "povcard.methods.table" in loaded
    assert not {"numpy", "polars", "pydantic"} & set(loaded)
