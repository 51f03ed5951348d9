"""A refit keeps the agreed questions, fits their points anew, and compares fairly."""

import json

import numpy as np
import polars as pl
import pytest
from studies import DESIGN, INDICATORS, METHODS, from_counts, question, random_survey, study_of

import povcard
from povcard import Card, InputError


def study(seed=1, frame=None, **card):
    frame = random_survey(seed) if frame is None else frame
    return study_of(frame, INDICATORS, DESIGN, **{"validation": "folds", "folds": 2, **card})


@pytest.fixture(scope="module")
def built():
    return povcard.build(study(questions=5, target=0.3)).card


def agreed(card):
    """All of each question but what a refit renews."""
    renewed = {"answers": {"__all__": {"points", "share"}}, "per_unit": {"points", "base"}}
    renewed |= {"stop": True, "coefficient": True}
    return [each.model_dump(exclude=renewed) for each in card.questions]


def codes(result):
    return [
        note.values.get("note", note).code.removeprefix("building.") for note in result.messages
    ]


def edited(card, folder, edit):
    data = json.loads(card.to_json())
    edit(data)
    (folder / "edited.json").write_text(json.dumps(data))
    return folder / "edited.json"


def typed(column, points, **keys):
    answers = [{"values": [value], "points": each} for value, each in points.items()]
    return {"column": column, "answers": answers, **keys}


def coverage(card, frame, share):
    """The share of poor people among the lowest scores, with lots drawn at the last score."""
    table = frame.with_columns(card.score(frame)["score"], w=pl.col("weight") * pl.col("size"))
    table = table.with_columns(poor=pl.col("w") * (pl.col("welfare") < 100))
    by_score = table.drop_nulls("score").group_by("score").agg(pl.sum("w", "poor")).sort("score")
    everyone, poor = (np.append(0, by_score[name].cum_sum()) for name in ("w", "poor"))
    return np.interp(share * table["w"].sum(), everyone, poor) / table["poor"].sum()


@pytest.mark.parametrize("method", METHODS)
def test_an_unchanged_card_keeps_its_answers_and_gets_its_points_back(method):
    frame = random_survey(1).filter(pl.col("land").ne_missing(-99))  # A build fills such gaps.
    own = study(frame=frame, method=method, questions=4, validation="none")
    old = povcard.build(own).card
    new = povcard.refit(old, own).card
    assert (agreed(new), new.method, new.needs_refit) == (agreed(old), method, False)
    scores = [each.score(frame)["score"].to_numpy() for each in (old, new)]
    assert np.corrcoef(scores)[0, 1] > 0.99
    assert scores[1].std() == pytest.approx(scores[0].std(), rel=0.1)


def test_only_the_changes_asked_for_are_made(built, tmp_path):
    first, *others = [each.column for each in built.questions]
    new_column = next(name for name in ("tv", "urban", "roof") if name not in (first, *others))
    result = povcard.refit(built, study(), tmp_path, drop=first.upper(), add=new_column)
    card = Card.load(tmp_path / "card.json")
    assert agreed(card)[:-1] == agreed(built)[1:]
    assert card.questions[-1].column == new_column
    assert card.group_cards[0].score_range == (0, 100)
    assert card.monitoring and card.correlations and card.checksum and not card.needs_refit
    figures = json.loads((tmp_path / "results.json").read_text())
    changes = [(each["column"], each["change"]) for each in figures["changes"]["questions"]]
    assert changes == [(first, "dropped"), (new_column, "added")]
    before, after = (e.score(random_survey(1))["eligible"].fill_null(False) for e in (built, card))
    sides = result.changes.sides
    assert (sides.entering, sides.leaving) == ((after & ~before).sum(), (before & ~after).sum())
    assert result.points["after"].to_list() == [a.points for q in card.questions for a in q.answers]


def test_a_card_of_this_survey_is_refitted_in_the_same_folds(built, tmp_path):
    unchanged = povcard.refit(built, study())
    result = povcard.refit(built, study(), tmp_path, drop=["size", "bill"])
    change = result.comparison
    assert (change.compared_with, change.design) == ("card", "both held out")
    assert unchanged.comparison.difference.value == 0
    assert change.old.value == pytest.approx(unchanged.comparison.new.value, abs=0.03)
    assert change.difference.low < change.new.value - change.old.value < change.difference.high
    assert change.difference.se < np.hypot(change.old.se, change.new.se)
    assert result.to_dict()["held_out"]["questions_chosen_on_this_survey"]
    for text in ((tmp_path / "report.html").read_text(), " ".join(result.summary().split())):
        assert "chosen on this same survey, so these figures are optimistic" in text
        assert "had not seen" not in text


def test_a_card_from_elsewhere_is_used_as_it_is_and_keeps_its_share(built):
    frame = random_survey(2)
    result = povcard.refit(built, study(2))
    change, people = result.comparison, frame["weight"] * frame["size"]
    assert (change.design, result.held_out.questions_chosen_on_this_survey) == (
        "old as it is",
        False,
    )
    assert change.old.value == pytest.approx(coverage(built, frame, change.share), abs=1e-5)
    share = people.filter(built.score(frame)["eligible"]).sum() / people.sum()
    assert result.choice.target == pytest.approx(share, abs=1e-5)
    other = Card(questions=[typed("tv", {0: 0, 1: 9})], cutoff=0)
    against = povcard.refit(built, study(), previous=other)
    assert against.comparison.difference.low > 0
    assert against.held_out.questions_chosen_on_this_survey
    assert povcard.refit(built, study(2), share=0.1).choice.share == pytest.approx(0.1, abs=0.02)


def test_an_edited_card_is_compared_in_sample_unless_the_previous_is_given(built, tmp_path):
    def edit(data):
        data["questions"] = [*data["questions"][1:], typed("urban", {0: 0, 1: 0})]

    assert "urban" not in [each.column for each in built.questions]
    path, frame = edited(built, tmp_path, edit), random_survey(1)
    alone = povcard.refit(path, study(target=0.2))
    change = alone.comparison
    assert (change.compared_with, change.design) == ("edited card", "both in sample")
    assert change.new.value == pytest.approx(coverage(alone.card, frame, change.share), abs=1e-5)
    assert alone.choice.target == 0.2
    assert alone.summary().count("previous=") == 2  # for the comparison, and for the changes
    assert question(alone.card, "urban").answers[1].points > 0
    both = povcard.refit(path, study(target=0.2), previous=built)
    assert (both.comparison.compared_with, both.comparison.design) == ("previous", "both held out")
    assert both.choice.target == pytest.approx(0.3, abs=0.02)
    assert [each.change for each in both.changes.questions] == ["dropped", "added"]


def test_a_question_that_a_new_survey_lacks_can_be_dropped(built):
    indicators = {name: spec for name, spec in INDICATORS.items() if name != "bill"}
    newer = study_of(random_survey(2).drop("bill"), indicators, DESIGN, validation="split")
    result = povcard.refit(built, newer, drop="bill")
    assert result.comparison.compared_with == "remaining questions"
    assert "refit_old_unreadable" in codes(result)
    with pytest.raises(InputError, match="bill"):
        povcard.refit(built, newer)


@pytest.mark.parametrize(
    "settings", [{"average_questions": 3}, {"stops": "exact"}, {"by": "urban"}]
)
def test_stop_rules_and_groups_are_renewed_in_the_agreed_order(settings):
    old = povcard.build(study(questions=5, validation="none", **settings)).card
    result = povcard.refit(old, study(2))
    new = result.card
    assert agreed(new) == agreed(old)
    assert (new.has_stops, new.average_questions, new.by) == (
        old.has_stops,
        old.average_questions,
        old.by,
    )
    assert result.choice.share == pytest.approx(result.choice.target, abs=0.03)
    assert result.mean_asked < (old.average_questions or 5) + 0.3


ROOFS = from_counts(
    ["roof"], [("Straw", 60, 40), ("Iron", 20, 80), ("Tile", 40, 60), ("Tin", 2, 2)]
)


def test_answers_that_are_unseen_rare_or_out_of_order_are_kept_and_named():
    points = {"Straw": 0, "Tin": 10, "Iron": 40, "Tile": 90, "Slate": 100}
    card = Card(method="lda", questions=[typed("roof", points)], cutoff=10)
    result = povcard.refit(card, study_of(ROOFS, {}))
    # The shares not poor are 0.4, 0.5, 0.8 and 0.6. Slate takes the points of Tile.
    assert [each.points for each in result.card.questions[0].answers] == [0, 25, 100, 50, 50]
    assert codes(result) == ["refit_unseen", "refit_few", "refit_reversed"]
    assert all(
        name in note for name, note in zip(("Slate", "Tin", "Tile"), result.notes, strict=True)
    )


def test_a_declared_direction_ties_answers_without_merging_them():
    order = ["Straw", "Tin", "Iron", "Tile"]
    spec = {"roof": {"kind": "ordered", "order": order, "direction": "richer"}}
    card = Card(method="lda", questions=[typed("roof", dict.fromkeys(order[::-1], 0))])
    result = povcard.refit(card, study_of(ROOFS, spec))
    # Iron and Tile pool to 0.7 not poor.
    assert [each.points for each in result.card.questions[0].answers] == [100, 100, 33, 0]
    assert "refit_held" in codes(result)


def test_a_column_that_the_study_does_not_list_can_be_added():
    card = Card(questions=[typed("tv", {0: 0, 1: 50})], cutoff=0)
    plain = study_of(random_survey(1), {}, DESIGN)
    result = povcard.refit(card, plain, add=["bill", "roof", "urban"])
    assert [each.kind for each in result.card.questions[1:]] == ["number", "choice", "yes_no"]
    points = [each.points for each in question(result.card, "bill").answers]
    assert len(points) > 2 and points == sorted(points)


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"drop": "tvv"}, "refit_unknown_question"),
        ({"drop": "tv"}, "refit_nothing_left"),
        ({"add": "TV"}, "refit_already_asked"),
        ({"add": "rooof"}, "refit_unknown_column"),
        ({"add": "welfare"}, "refit_reserved_column"),
        ({"add": "weight"}, "refit_reserved_column"),
        ({"add": "land"}, "refit_unusable"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(keys, code):
    card = Card(questions=[typed("tv", {0: 0, 1: 50})])
    frame = random_survey(1).with_columns(pl.col("land").replace(-99, None))
    with pytest.raises(InputError) as caught:
        povcard.refit(card, study_of(frame, {}, DESIGN), **keys)
    assert caught.value.code == f"building.{code}"


def test_a_survey_that_the_card_mostly_cannot_score_is_refused():
    card = Card(questions=[typed("roof", {"Straw": 0, "Zinc": 50})])
    with pytest.raises(InputError, match="cannot score 204 of the 304"):
        povcard.refit(card, study_of(ROOFS, {}))


def test_the_command_takes_repeated_options_and_prints_json(cli, tmp_path):
    random_survey(1).write_csv(tmp_path / "survey.csv")
    (tmp_path / "study.toml").write_text(
        'survey = { file = "survey.csv", welfare = "welfare" }\nlines = { national = 100 }\n'
    )
    floor = typed("floor", {"Earth": 0, "Cement": 5, "Tile": 60})
    questions = [floor, typed("tv", {0: 0, 1: 20}), typed("urban", {0: 0, 1: 20})]
    Card(questions=questions, cutoff=20).save(tmp_path / "card.json")
    changes = ["--drop", "tv", "--drop", "urban", "--add", "size", "--merge", "floor=Earth+Cement"]
    done = cli("refit", "card.json", "study.toml", "-o", "new", *changes, "--json", cwd=tmp_path)
    figures = json.loads(done.stdout)
    assert figures == json.loads((tmp_path / "new" / "results.json").read_text())
    found = [each["change"] for each in figures["changes"]["questions"]]
    assert found == ["merged", "dropped", "dropped", "added"]


def test_reversed_codes_are_refused_even_on_an_edited_card(built, tmp_path):
    path = edited(built, tmp_path, lambda data: data["questions"].pop(0))
    reversed_tv = study(frame=random_survey(2, 8000).with_columns(tv=1 - pl.col("tv")))
    for card in (built, path):
        with pytest.raises(InputError, match="accept_codes"):
            povcard.refit(card, reversed_tv)
