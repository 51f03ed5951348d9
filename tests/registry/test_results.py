"""What the results offer in Python: figures, tables, typed problems and progress."""

import pickle

import polars as pl
import pytest

import povcard
from povcard.scoring.problems import Problem, ProblemReason

# The scores are 5, 13 and 28. The fourth roof is not on the card.
HOMES = pl.DataFrame(
    {"id": [1, 2, 3, 4], "roof": [1, 2, 3, 9], "tv": [1, 0, 1, 0], "land": [0, 0.7, 2, 0]},
    strict=False,
).with_columns(size=2, area=pl.Series(list("aabb")))


def test_scores_give_their_figures_and_reasons(card):
    result = povcard.score(card, HOMES)
    assert result.eligible_share == 1 / 3
    reason = {"problem": "roof: answer not on the card", "households": 1}
    reason |= {"rows": ["row 4"], "values": ["9"]}
    assert result.reasons_frame.to_dicts() == result.to_dict()["reasons"] == [reason]
    assert povcard.score(card, HOMES.head(3)).reasons_frame.shape == (0, 4)


def test_a_selection_gives_its_areas_as_a_table(card):
    result = povcard.select(card, HOMES, share=0.5, by="area")
    assert result.scored == 3
    assert result.areas_frame.select("area", "scored", "selected", "last_score").rows() == [
        ("a", 2, 1, 5),
        ("b", 1, 0, None),
    ]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"share": 0.5, "by": "area"}, "50% of the scored households in each area of 'area'."),
        ({"people": 1200}, "the poorest 1,200 people."),
        ({"budget": 1000, "transfer": 250, "unit": "people"}, "of 1,000, at 250 a person."),
        ({"budget": 1000, "transfer": 400}, "2 of 3 scored households, at a cost of 800."),
    ],
)
def test_a_summary_states_the_rule(card, rule, words):
    assert words in povcard.select(card, HOMES, **rule).summary()


def test_an_explanation_gives_its_lines_as_a_table(card):
    result = povcard.explain(card, HOMES, 2)
    assert result.frame.select("column", "total").rows() == [("roof", 10), ("tv", 10), ("land", 13)]
    assert (result.likelihood, result.problem) == (0.5, None)
    assert list(result.to_dict())[-3:] == ["likelihoods", "problem", "note"]


def test_a_problem_is_known_whatever_its_column_is_called():
    column = "roof: rejected"
    card = povcard.Card(questions=[{"column": column, "per_unit": {"points": 1, "high": 2}}])
    frame = pl.DataFrame({"id": [1], column: ["tile"]})
    [reason] = povcard.score(card, frame).reasons
    assert (reason.cause, reason.values) == (
        Problem(column, ProblemReason.UNKNOWN_ANSWER),
        ["tile"],
    )


def test_only_a_faulty_answer_is_to_be_corrected(card):
    assert "Correct that answer" in povcard.explain(card, HOMES, 4).summary()
    rejected = povcard.explain(card, HOMES.with_columns(ReviewState=pl.lit("rejected")), 1)
    assert "Unscored (ReviewState: rejected).\n" in rejected.summary()


@pytest.mark.parametrize("reason", ProblemReason)
def test_a_problem_reads_in_english_as_its_column_does(reason):
    assert str(Problem("x", reason).note) == Problem("x", reason).text


def test_results_can_be_pickled_and_shown_in_a_notebook(card):
    for result in (
        povcard.score(card, HOMES),
        povcard.select(card, HOMES, households=1),
        povcard.explain(card, HOMES, 4),
    ):
        assert "roof: answer not on the card" in pickle.loads(pickle.dumps(result))._repr_html_()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
@pytest.mark.parametrize(("job", "rule"), [(povcard.score, {}), (povcard.select, {"share": 0.5})])
def test_cancelling_leaves_no_output(card, registry, small_chunks, tmp_path, name, job, rule):
    small_chunks(20)
    with pytest.raises(povcard.Cancelled):
        job(card, registry(1000)[0], tmp_path / name, progress=lambda at: at.done < 15, **rule)
    assert not list(tmp_path.iterdir())
