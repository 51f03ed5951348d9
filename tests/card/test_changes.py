"""A built card knows when its points were changed."""

import json
from functools import cache

import pytest
from studies import DESIGN, INDICATORS, random_survey, study_of

import povcard
from povcard import Card, InputError

FRAME = random_survey(0)


@cache
def built(**keys):
    return povcard.build(study_of(FRAME, INDICATORS, DESIGN, **keys)).card


def edited(tmp_path, card, edit):
    data = json.loads(card.to_json())
    edit(data)
    (path := tmp_path / "card.json").write_text(json.dumps(data))
    return path


def asked(data, column):
    return next(each for each in data["questions"] if each["column"] == column)


def move_a_value(data):
    first, second = asked(data, "floor")["answers"][:2]
    first["values"], second["values"] = second["values"], first["values"]


CHANGES = {
    "a question dropped": lambda d: d["questions"].remove(asked(d, "tv")),
    "the last question dropped": lambda d: d["questions"].pop(),
    "points": lambda d: asked(d, "tv")["answers"][1].update(points=60),
    "a value moved": move_a_value,
    "a cut": lambda d: asked(d, "size")["answers"][-1].update({"from": 30}),
    "the look-up": lambda d: d["lookup"][0]["likelihoods"].__setitem__(0, 1),
}


@pytest.mark.parametrize("keys", [{}, {"method": "woe"}, {"average_questions": 4}], ids=str)
@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_card_is_refused_until_it_is_refitted(tmp_path, change, keys):
    path, study = edited(tmp_path, built(**keys), CHANGES[change]), study_of(FRAME, {}, DESIGN)
    uses = [
        lambda: povcard.score(path, FRAME),
        lambda: Card.load(path).score(FRAME),
        lambda: Card.load(path).without_stops().score(FRAME),
        lambda: povcard.select(path, FRAME, share=0.2),
        lambda: povcard.estimate(path, FRAME),
        lambda: povcard.evaluate(path, study),
        lambda: povcard.export(path, "sql"),
    ]
    for use in uses:
        with pytest.raises(InputError, match=r"povcard\.refit\(\).*povcard\.cutoff\(\)"):
            use()
    povcard.cutoff(path, study, tmp_path / "new.json")
    scored = Card.load(tmp_path / "new.json").score(FRAME)["likelihood"]
    known = FRAME.with_columns(scored).drop_nulls("likelihood")
    people = known["weight"] * known["size"]
    poor = people.filter(known["welfare"] < 100).sum() / people.sum()
    assert people.dot(known["likelihood"]) / people.sum() == pytest.approx(poor, abs=0.02)


def test_stop_rules_belong_to_the_order_of_the_questions(tmp_path):
    def swap(data):
        data["questions"][:2] = data["questions"][1::-1]

    assert Card.load(edited(tmp_path, built(average_questions=4), swap)).needs_refit
    assert not Card.load(edited(tmp_path, built(), swap)).needs_refit


def test_rewording_and_another_cut_off_need_no_refit(tmp_path):
    def reword(data):
        data["name"], data["cutoff"] = "Carte", data["cutoff"] + 1
        asked(data, "tv").update(label={"en": "A television?", "fr": "Une télé ?"}, column="tele")
        asked(data, "floor")["answers"][0]["values"] = [{"code": "Earth", "printed": "Terre"}]
        asked(data, "size").update(missing_codes=[13], allowed={"most": 50})

    card = Card.load(edited(tmp_path, built(), reword))
    assert card.score(FRAME.rename({"tv": "tele"}))["score"].equals(built().score(FRAME)["score"])


def as_format_1(data):
    """As the first release saved a card: without a checksum or ranges."""
    del data["checksum"], data["fingerprint"], data["survey"]["most_size"]
    for each in data["questions"]:
        each.pop("allowed", None)
    data.update(format=1, fingerprint=Card(**data).fingerprint)


def test_a_format_1_card_keeps_its_fingerprint_and_scores_and_gains_a_checksum(tmp_path):
    path = edited(tmp_path, built(), as_format_1)
    card = Card.load(path)
    assert card.fingerprint == json.loads(path.read_text())["fingerprint"]
    assert card.score(FRAME).equals(built().score(FRAME))
    assert Card.load(edited(tmp_path, card, CHANGES["points"])).needs_refit


def test_a_format_1_card_that_lost_a_question_is_refused_and_a_reworded_one_is_not(tmp_path):
    for change, refused in (
        (CHANGES["a question dropped"], True),
        (lambda d: d.update(name="N"), False),
    ):
        path = edited(tmp_path, built(), lambda d, change=change: (as_format_1(d), change(d)))
        assert Card.load(path).needs_refit == refused


def test_cutoff_gives_a_format_1_card_the_ranges_of_its_survey(tmp_path):
    path = edited(tmp_path, built(), as_format_1)
    assert (
        povcard.cutoff(path, study_of(FRAME, INDICATORS, DESIGN)).card.questions
        == built().questions
    )
