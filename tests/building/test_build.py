"""`povcard.build`, `povcard.cutoff` and `povcard.demo`."""

import json

import pytest
from studies import DESIGN, INDICATORS, METHODS, from_counts, random_survey, study_of

import povcard
from povcard import InputError
from povcard.survey.card_settings import CardSettings


@pytest.fixture(scope="module")
def demo(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("demo")
    printed = json.loads(cli("demo", "-o", folder, "--json").stdout)
    assert printed == json.loads((folder / "results.json").read_text("utf-8"))
    return folder, printed


def test_the_demo_is_synthetic_and_realistic(demo):
    folder, results = demo
    assert 0.83 < results["roc"]["area"]["value"] < 0.87
    assert "synthetic" in (folder / "report.html").read_text("utf-8")


def test_the_demo_spares_a_study_of_the_users_own(tmp_path):
    (tmp_path / "study.toml").write_text("mine")
    with pytest.raises(InputError, match="would replace"):
        povcard.demo(tmp_path)


def test_bad_input_leaves_no_output_and_no_input_is_replaced(demo, cli, tmp_path):
    study, card = demo[0] / "study.toml", demo[0] / "card.json"
    assert (
        "no method 'wow'"
        in cli("build", study, "-o", tmp_path / "out", "--method", "wow", status=2).stderr
    )
    assert "is a file" in cli("build", study, "-o", card / "out", status=2).stderr
    assert (
        "would replace" in cli("cutoff", card, study, "--share", 0.2, "-o", card, status=2).stderr
    )
    assert not list(tmp_path.iterdir())


def test_mexico_2010_has_its_published_rates(shared):
    (line,) = povcard.build(
        shared / "surveys" / "mexico_2010.toml", validation="none"
    ).evidence.account.lines
    assert (round(line.people.value, 3), round(line.households.value, 3)) == (0.491, 0.409)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["mexico_2010", "mexico_2018", "mexico_2022", "vietnam_1998"])
def test_every_method_builds_on_every_shared_survey(shared, name, method):
    result = povcard.build(shared / "surveys" / f"{name}.toml", method=method, validation="none")
    assert result.auc > (0.6 if method == "pca" else 0.72)
    if name == "vietnam_1998" and method != "probit":
        assert "shorter than the 10 questions" in " ".join(result.notes)


@pytest.mark.parametrize("function", [povcard.build, povcard.compare])
def test_every_key_of_the_card_section_is_a_keyword_that_is_checked(function):
    study = study_of(random_survey(0), INDICATORS, DESIGN)
    assert len(CardSettings.model_fields) > 20
    for key in CardSettings.model_fields:
        with pytest.raises(InputError, match=f"card.{key}"):
            function(study, **{key: [1, 2]})


def test_a_keyword_replaces_the_studys_rule_and_none_keeps_it():
    frame = from_counts(["x"], [(0, 30, 10), (1, 20, 40), (2, 0, 100)])
    study = study_of(frame, {"x": {"kind": "number", "cuts": [1, 2]}}, method="pmt", coverage=1)
    assert povcard.build(study, target=None).share_eligible == pytest.approx(0.5)
    result = povcard.build(study, target=0.2)
    assert (result.share_eligible, result.coverage) == pytest.approx((0.2, 0.6))
    again = povcard.cutoff(result.card, study)
    assert again.share_eligible == pytest.approx(0.5) and again.cutoff > result.cutoff


@pytest.mark.parametrize("name", ["build", "compare", "indicators", "evaluate"])
def test_cancelling_leaves_no_output(name, demo, tmp_path):
    inputs = [demo[0] / "card.json"] * (name == "evaluate") + [demo[0] / "study.toml"]
    with pytest.raises(povcard.Cancelled):
        getattr(povcard, name)(*inputs, tmp_path / "out", progress=lambda _: False)
    assert not list(tmp_path.iterdir())
