"""Long work reports to a callback, which can cancel it."""

import pytest
from studies import DESIGN, INDICATORS, random_survey, study_of

import povcard
from povcard.core.progress import track, use_progress

TASK = povcard.Note("core.rows", count=2)


@pytest.mark.parametrize(
    "items, expected",
    [("ab", [(0, 2), (1, 2), (2, 2)]), (iter("ab"), [(0, None), (1, None), (2, None), (2, 2)])],
)
def test_a_stage_reports_its_start_each_step_and_its_end(items, expected):
    reports = []
    with use_progress(reports.append):
        assert list(track(items, TASK)) == ["a", "b"]
    assert [(each.done, each.total) for each in reports] == expected


def test_a_build_reports_its_folds():
    reports = []
    povcard.build(
        study_of(random_survey(0), INDICATORS, DESIGN),
        validation="folds",
        folds=3,
        progress=reports.append,
    )
    assert len(reports) > 3
    assert reports[-1].done == reports[-1].total


@pytest.mark.parametrize(
    "job", ["build", "compare", "indicators", "score", "select", "estimate", "simulate", "init"]
)
def test_cancelling_at_any_report_leaves_no_output(job, tmp_path):
    random_survey(0).write_csv(file := tmp_path / "survey.csv")
    study = study_of(file, INDICATORS, DESIGN, method="woe", validation="split")
    card, output = povcard.build(study).card, tmp_path / "out" / "result.csv"
    arguments, keywords = {
        "build": ([study], {}),
        "compare": ([study], {"methods": "woe", "draws": 20}),
        "indicators": ([study], {}),
        "score": ([card, file], {}),
        "select": ([card, file], {"share": 0.2}),
        "estimate": ([card, file], {}),
        "simulate": ([card, study], {"budget": 0.1, "budget_unit": "gap"}),
        "init": ([file], {}),
    }[job]
    run, reports = getattr(povcard, job), []
    run(*arguments, tmp_path / "whole.csv", progress=reports.append, **keywords)
    assert reports
    for last in (0, len(reports) - 1):
        answers = iter([True] * last)
        with pytest.raises(povcard.Cancelled):
            run(*arguments, output, progress=lambda _, go=answers: next(go, False), **keywords)
        assert not list(tmp_path.glob("out/**/*.*"))
