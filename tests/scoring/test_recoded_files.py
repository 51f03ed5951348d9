"""A file whose codes were permuted is refused, and an honest one is not."""

import json

import numpy as np
import polars as pl
import pyreadstat
import pytest

import povcard
from povcard.scoring.binding import Binding
from povcard.scoring.code_check import MAX_SAMPLE, CodeCheck
from povcard.scoring.scorer import Scorer

ASSETS = ["radio", "tv", "fridge", "bed", "iron"]
TOILETS = {1: "None", 2: "Pit", 3: "Latrine", 4: "Flush"}
REVERSED = (5 - pl.col("toilet")).alias("toilet")


def households(count, seed):
    """Wealth drives every answer. Large households own more, but have less for each member."""
    random = np.random.default_rng(seed)
    region, size = random.integers(1, 5, count), random.integers(1, 9, count)
    wealth = random.normal(size=count) + 0.3 * (region - 2.5) + 0.1 * (size - 4.5)

    def seen():
        return wealth + random.normal(size=count)

    columns = {name: (seen() > at / 3 - 0.7) * 1 for at, name in enumerate(ASSETS)}
    columns |= {"toilet": np.digitize(seen(), [-1, 0, 0.8]) + 1, "urban": (seen() > 0) * 1}
    columns |= {"rooms": np.digitize(seen(), [-1, 0, 1, 2]) + 1, "size": size, "region": region}
    welfare = np.exp(wealth - 0.3 * size + random.normal(0, 0.5, count))
    design = {"hhid": np.arange(count), "weight": random.uniform(1, 3, count), "welfare": welfare}
    return pl.DataFrame(columns | design)


def study_of(file, toilet=None):
    kinds = dict.fromkeys([*ASSETS, "urban"], "yes_no") | {"size": "number", "rooms": "number"}
    return povcard.Study(
        survey={"file": file, "id": "hhid", "welfare": "welfare", "weight": "weight"},
        lines={"national": 0.2},
        card={"validation": "none"},
        indicators={name: {"kind": kind} for name, kind in kinds.items()}
        | (toilet or {"toilet": {"kind": "ordered"}}),
    )


SURVEY, REGISTRY = households(4_000, 1), households(12_000, 2)
THOUSAND = REGISTRY.head(1_000)


@pytest.fixture(scope="module")
def card():
    return povcard.build(study_of(SURVEY)).card


def swapped(name):
    return (1 - pl.col(name)).alias(name)


def refuses(card, frame, words="the codes of 'toilet' look reversed"):
    with pytest.raises(povcard.InputError, match=words):
        card.score(frame)


def passes(card, frame):
    scored = card.score(frame)
    assert scored.equals(card.score(frame, accept_codes=True))
    assert scored["problem"].null_count() > 0.9 * frame.height


def edited(card, change):
    data = json.loads(card.to_json())
    change(data)
    del data["fingerprint"]
    return povcard.Card(**data)


def test_reversed_codes_are_refused_with_the_evidence_and_the_remedy(card):
    words = r"'toilet' look reversed.*1 as 4, 2 as 3.* \+0\.\d\d in the card's survey, but -0\.\d\d"
    refuses(card, THOUSAND.with_columns(REVERSED), words + ".*accept_codes=True")
    refuses(card, THOUSAND.with_columns(REVERSED).lazy())
    refuses(card, THOUSAND.with_columns(REVERSED.cast(pl.String)))


@pytest.mark.parametrize("name", [*ASSETS, "urban"])
def test_a_swapped_yes_and_no_is_named(card, name):
    refuses(card, THOUSAND.with_columns(swapped(name)), f"the codes of '{name}' look reversed")


def test_yes_and_no_swapped_in_every_question_names_them_all(card):
    with pytest.raises(povcard.InputError) as refusal:
        card.score(THOUSAND.with_columns(map(swapped, [*ASSETS, "urban"])))
    named = str(refusal.value).split(" look ")[0]
    assert all(name in named for name in ASSETS) and "toilet" not in named


def test_two_swapped_codes_of_a_longer_list_are_refused(card):
    refuses(card, THOUSAND.with_columns(pl.col("toilet").replace({1: 4, 4: 1})), "'toilet' look")


def test_one_and_two_are_swapped_beside_a_code_for_other():
    def coded(frame, yes, no):
        other = pl.col("hhid") % 25 == 0
        toilet = pl.when(other).then(9).when(pl.col("toilet") > 2).then(yes).otherwise(no)
        return frame.with_columns(toilet=toilet)

    card = povcard.build(study_of(coded(SURVEY, 1, 2), {"toilet": {"kind": "choice"}})).card
    passes(card, coded(THOUSAND, 1, 2))
    refuses(card, coded(THOUSAND, 2, 1), "'toilet' look reversed.*1 as 2, 2 as 1")


@pytest.mark.parametrize("share", [0.05, 0.15, 0.3, 0.6])
def test_those_that_the_card_selected_and_those_it_did_not_pass(card, share):
    score = card.score(REGISTRY)["score"]
    for chosen in (score <= score.quantile(share), score > score.quantile(share)):
        for size in (50, 300, len(REGISTRY)):
            passes(card, REGISTRY.filter(chosen).head(size))
    passes(card, REGISTRY.filter(score <= score.quantile(share), urban=0, region=1))


def test_reversed_codes_are_refused_among_past_beneficiaries(card):
    beneficiaries = REGISTRY.filter(card.score(REGISTRY)["eligible"]).head(1_000)
    refuses(card, beneficiaries.with_columns(REVERSED))


def test_the_poor_the_rural_and_one_region_pass(card):
    for part in (pl.col("welfare") < 0.1, pl.col("urban") == 0, pl.col("region") == 1):
        passes(card, REGISTRY.filter(part))


@pytest.mark.parametrize("distinct", [1, 3, 20, 100, 3_000])
def test_made_up_households_pass_however_often_they_are_repeated(card, distinct):
    for seed in range(5):
        rows = np.random.default_rng(seed).integers(1_000, size=(THOUSAND.width, distinct))
        made_up = pl.DataFrame(column[at] for column, at in zip(THOUSAND, rows, strict=True))
        passes(card, made_up[np.arange(3_000) % distinct])


def test_one_household_changed_an_answer_at_a_time_passes(card):
    for seed in range(10):
        rows = np.random.default_rng(seed).integers(1_000, size=(THOUSAND.width, 40))
        made_up = pl.DataFrame(column[at] for column, at in zip(THOUSAND, rows, strict=True))
        variants = [
            made_up[0].with_columns(pl.Series(each.column, [value], THOUSAND[each.column].dtype))
            for each in card.questions
            for value in THOUSAND[each.column].unique()
        ]
        passes(card, pl.concat([made_up, *variants, *variants]))


def test_numbers_and_words_are_not_accused(card):
    passes(card, THOUSAND.with_columns(rooms=6 - pl.col("rooms")))
    passes(card, THOUSAND.with_columns(pl.col("tv").replace_strict({0: "Yes", 1: "No"})))
    passes(card, THOUSAND.with_columns(pl.col("tv") == 0))


def test_a_column_whose_labels_agree_with_the_card_is_not_accused(tmp_path):
    def saved(frame, name):
        labels = {"toilet": TOILETS}
        pyreadstat.write_dta(frame, str(tmp_path / name), variable_value_labels=labels)
        return tmp_path / name

    card = povcard.build(study_of(saved(SURVEY, "survey.dta"))).card
    odd = THOUSAND.with_columns(REVERSED)
    assert povcard.score(card, saved(odd, "odd.dta")).scored == 1_000
    refuses(card, odd)


def test_the_reversed_source_of_a_derived_question_is_named():
    improved = {"kind": "yes_no", "expression": "toilet IN (3, 4)"}
    card = povcard.build(study_of(SURVEY, {"improved": improved})).card
    passes(card, THOUSAND)
    refuses(card, THOUSAND.with_columns(REVERSED))


@pytest.mark.parametrize("method", ["woe", "pmt", "probit", "pca"])
def test_cards_of_other_methods_catch_reversed_codes(method):
    card = povcard.build(study_of(SURVEY), method=method).card
    passes(card, REGISTRY.filter(card.score(REGISTRY)["eligible"]))
    refuses(card, THOUSAND.with_columns(REVERSED))


def test_a_card_with_groups_catches_a_question_and_the_groups_own_column():
    card = povcard.build(study_of(SURVEY), by="urban").card
    passes(card, REGISTRY.filter(card.score(REGISTRY)["eligible"]))
    refuses(card, THOUSAND.with_columns(REVERSED))
    refuses(card, THOUSAND.with_columns(swapped("urban")), "the codes of 'urban' look")
    refuses(card, THOUSAND.with_columns(swapped("tv")), "the codes of 'tv' look")


def test_short_interviews_are_checked_on_the_answers_that_they_have():
    card = povcard.build(study_of(SURVEY), average_questions=5).card
    results = card.score(REGISTRY)
    short = REGISTRY.with_columns(
        pl.when(results["asked"] > at).then(each.column) for at, each in enumerate(card.questions)
    )
    passes(card, short)
    passes(card, short.filter(results["eligible"]))
    refuses(card, short.head(1_000).with_columns(REVERSED))


def test_the_check_survives_renamed_columns_and_reordered_questions(card):
    def change(data):
        data["questions"].reverse()
        for question in data["questions"]:
            question |= {"column": f"q_{question['column']}", "label": "Reworded"}

    other, names = edited(card, change), pl.all().name.prefix("q_")
    passes(other, THOUSAND.select(names))
    refuses(other, THOUSAND.with_columns(REVERSED).select(names), "'q_toilet' look reversed")


def test_a_card_without_correlations_is_not_checked(card):
    passes(edited(card, lambda data: data.pop("correlations")), THOUSAND.with_columns(REVERSED))


def test_correlations_that_no_survey_could_give_are_refused(card):
    def change(data):
        data["correlations"][0]["rows"][1]["correlations"] = [1]
        data["correlations"][0]["rows"][2]["correlations"] = [1, -1]

    with pytest.raises(povcard.InputError, match="Restore or delete"):
        edited(card, change)


def test_the_stored_figures_are_the_weighted_correlations_of_the_points(card):
    rows = {row.column: (at, row) for at, row in enumerate(card.correlations[0].rows)}
    (first, _), (_, second) = sorted([rows["tv"], rows["bed"]], key=lambda pair: pair[0])
    cells = [[SURVEY.filter(tv=a, bed=b)["weight"].sum() for b in (0, 1)] for a in (0, 1)]
    (a, b), (c, d) = cells
    phi = (a * d - b * c) / np.sqrt((a + b) * (c + d) * (a + c) * (b + d))
    assert second.correlations[first] == pytest.approx(phi, abs=5e-4)


def test_row_order_and_the_scale_of_weights_change_no_stored_figure(card):
    other = SURVEY.reverse().with_columns(pl.col("weight") * 700)
    assert card.correlations
    assert povcard.build(study_of(other)).card.correlations == card.correlations


def test_no_figure_is_stored_for_a_small_group():
    survey = SURVEY.with_columns(area=(pl.col("hhid") < 150).cast(pl.Int8))
    tables = povcard.build(study_of(survey), by="area").card.correlations
    assert sum(not table.across_groups for table in tables) == 1


def test_a_stream_is_sampled_evenly_in_bounded_memory_whatever_its_chunks(card):
    file = pl.concat([REGISTRY] * 8).with_row_index().with_columns(rooms="index")
    for chunk in (997, 40_000):
        check = CodeCheck(card, Scorer(card, Binding(card, file.columns)))
        for cells in file.iter_slices(chunk):
            check.add(cells)
            assert check.sample.height <= MAX_SAMPLE
        assert check.sample["rooms"].to_list() == list(range(0, 96_000, 16))


def test_a_large_file_sorted_by_region_is_judged_as_a_whole(card):
    file = households(60_000, 3).sort("region", "welfare")
    passes(card, file)
    late = pl.when(pl.col("region") > 1).then(REVERSED).otherwise("toilet")
    refuses(card, file.with_columns(late))


@pytest.mark.parametrize("command", [["score"], ["select", "--share", "0.2"]])
def test_a_command_writes_nothing_until_the_codes_are_accepted(card, cli, tmp_path, command):
    card.save(tmp_path / "card.json")
    THOUSAND.with_columns(REVERSED).write_csv(tmp_path / "file.csv")
    words = [*command, "card.json", "file.csv", "-o", "out.csv"]
    assert "file.csv: the codes of 'toilet'" in cli(*words, status=2, cwd=tmp_path).stderr
    assert sorted(each.name for each in tmp_path.iterdir()) == ["card.json", "file.csv"]
    cli(*words, "--accept-codes", cwd=tmp_path)
    assert (tmp_path / "out.csv").exists()
    if command[0] == "select":
        assert json.loads((tmp_path / "out.audit.json").read_text())["options"]["accept_codes"]


@pytest.mark.parametrize("job", [povcard.evaluate, povcard.cutoff, povcard.estimate])
def test_a_recoded_survey_is_refused_until_its_codes_are_accepted(card, job):
    study = study_of(THOUSAND.with_columns(REVERSED))
    with pytest.raises(povcard.InputError, match="'toilet' look reversed"):
        job(card, study)
    assert job(card, study, accept_codes=True).to_dict()


def test_a_new_look_up_brings_new_correlations(card):
    bare = povcard.Card(questions=card.questions)
    assert card.correlations and not bare.correlations
    assert povcard.cutoff(bare, study_of(SURVEY)).card.correlations == card.correlations
