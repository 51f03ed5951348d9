"""`povcard simulate` as users meet it."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from studies import DESIGN, INDICATORS, random_survey, study_of

import povcard
from povcard import Card, InputError
from povcard.core.language import use_language

OPTIMAL, FLAT = "Card: optimal by score band", "Card: flat, at the best cut-off"
OWN = "Card: flat, at its own cut-off"
FRAME = random_survey(0)


def asking(column, points, **rest):
    answers = [{"values": [value], "points": each} for value, each in points.items()]
    return {"questions": [{"column": column, "answers": answers}], **rest}


# Ten people, with a line of 100. The card cannot score the last household.
FIVE = pl.DataFrame(
    {
        "welfare": [20, 60, 60, 150, 50],
        "size": [2, 2, 2, 2, 2],
        "floor": ["earth", "earth", "tile", "tile", "glass"],
        "place": ["north", "south", "north", "south", "south"],
        "children": [1, 0, 1, 0, None],
    }
)
TYPED = Card.model_validate(asking("floor", {"earth": 0, "tile": 10}, cutoff=0))


def of_five(budget=100, frame=FIVE, card=TYPED, **options):
    return povcard.simulate(card, study_of(frame, {}, {"size": "size"}), budget=budget, **options)


def row(result, scheme):
    return result.table.row(by_predicate=pl.col("scheme") == scheme, named=True)


def figures(result, scheme):
    return [row(result, scheme)[k] for k in ("headcount", "gap", "squared_gap", "share_to_poor")]


def studied(frame=FRAME, **card):
    return study_of(frame, INDICATORS, DESIGN, **{"validation": "folds", "questions": 4, **card})


@pytest.fixture(scope="module")
def card():
    return povcard.build(studied(validation="none")).card


def test_every_scheme_by_hand():
    result = of_five(200, areas="place", categories="floor = 'tile'", grants="children")
    assert vars(result.before) == pytest.approx(
        {"headcount": 0.8, "gap": 0.42, "squared_gap": 0.242}
    )
    assert result.total_gap == 420
    # The gaps left, of 80, 40, 40, 0 and 50; then the share of the money that the poor get.
    # By place, 60 - north = (90 - 2 south) / 3, so north gets 470 / 13 and south 120 / 13.
    expected = {
        OPTIMAL: ([35, 0, 35, 0, 50], 0.95),  # 45 on earth, 5 on tile
        FLAT: ([30, 0, 40, 0, 50], 1),
        OWN: ([30, 0, 40, 0, 50], 1),
        "Geographic: optimal by place": (np.array([570, 400, 50, 0, 530]) / 13, 59 / 65),
        "Categorical: floor = 'tile'": ([80, 40, 0, 0, 50], 0.5),
        "Categorical: grant for each of children": ([30, 40, 0, 0, 50], 1),
        "Universal": ([60, 20, 20, 0, 30], 0.8),
        "Perfect targeting": ([27.5, 27.5, 27.5, 0, 27.5], 1),
    }
    assert result.table["scheme"].to_list() == list(expected)
    for scheme, (left, share) in expected.items():
        gaps = np.array(left) / 100
        wanted = [(gaps > 0).mean(), gaps.mean(), (gaps**2).mean(), share]
        assert figures(result, scheme) == pytest.approx(wanted), scheme
    assert result.table["transfers"].to_list() == pytest.approx([200] * 8)
    assert row(result, "Universal")["universal_budget"] == pytest.approx(200)
    schedule = result.schedule.filter(plan="optimal")
    assert schedule.select("score_from", "score_to", "people").rows() == [(0, 0, 4), (1, 10, 4)]
    assert schedule["transfer"].to_list() == pytest.approx([45, 5])
    assert "cannot score 1 household, with 25% of the poor" in " ".join(result.notes)
    assert "children is unknown for 1 household" in " ".join(result.notes)


def test_the_headline_and_the_transfers_of_other_schemes():
    frame = pl.concat([FIVE] * 10)  # Smaller areas would not be listed.
    result = of_five([1000, 2000], frame, areas="place", grants="children")
    result = pickle.loads(pickle.dumps(result))
    assert result.headline.gap == pytest.approx((0.35 + 0.35 + 0.5) / 5)
    paid = dict(result.transfers.filter(budget=2000).select("recipients", "transfer").rows())
    assert paid == pytest.approx({"north": 470 / 13, "south": 120 / 13, "each of children": 100})


def test_names_of_schemes_are_translated_in_text_but_not_in_data(tmp_path):
    catalogue = Catalog("fr")
    catalogue.add("Perfect targeting", "Ciblage parfait", context="simulation.perfect")
    (folder := tmp_path / "fr/LC_MESSAGES").mkdir(parents=True)
    with (folder / "povcard.mo").open("wb") as file:
        write_mo(file, catalogue)
    with use_language("fr", tmp_path):
        result = of_five()
        assert "Ciblage parfait" in result.summary()
        assert result.table["scheme"][-1] == "Perfect targeting"
        assert "Ciblage" not in result.to_json()


def test_cancelling_writes_nothing(tmp_path):
    with pytest.raises(povcard.Cancelled):
        of_five(output=tmp_path / "out", progress=lambda _: False)
    assert not list(tmp_path.iterdir())


def test_a_budget_equal_to_the_gap_ends_poverty_if_perfectly_targeted():
    assert figures(of_five(1, budget_unit="gap"), "Perfect targeting") == [0, 0, 0, 1]


def test_the_units_of_a_budget_agree():
    same = [
        of_five(210),
        of_five(21, budget_unit="per-person"),
        of_five(0.5, budget_unit="gap"),
        of_five(21e6, population=1e6),
    ]
    for result in same[1:]:
        assert result.table["gap"].to_list() == pytest.approx(same[0].table["gap"].to_list())
    assert "give `population=`" in same[0].summary().replace("\n", " ")
    assert "population=" not in same[3].summary()


def test_costs_come_out_of_the_budget():
    costs = {"interview_cost": 20, "question_cost": 4, "interview_lasts": 12}
    result = of_five(200, admin_share=0.05, targeting_share=0.1, areas="place", **costs)
    parts = result.table.select("kind", "interviews", "administration", "transfers").rows()
    spent = {kind: np.round(rest, 9).tolist() for kind, *rest in parts}
    assert spent["optimal"] == spent["best cut-off"] == spent["card"] == [10, 30, 160]
    assert spent["geographic"] == [0, 30, 170]
    assert spent["universal"] == spent["perfect"] == [0, 10, 190]
    assert result.schedule.filter(plan="optimal")["cost"].sum() == pytest.approx(160)


def test_interviews_that_cost_more_than_the_budget_leave_nothing():
    result = of_five(50, interview_cost=20)
    assert figures(result, OPTIMAL) == pytest.approx([0.8, 0.42, 0.242, None])
    assert any("cost more than the budget" in note for note in result.notes)


def test_a_transfer_to_the_household_is_shared_by_its_members():
    frame = FIVE.with_columns(size=pl.Series([4, 1, 1, 2, 2]))
    result = of_five(80, frame, unit="households")
    # Each earth floor gets 40: 10 a head in the first, leaving 70, and all the second's gap.
    assert row(result, OWN)["gap"] == pytest.approx((4 * 0.7 + 0.4 + 2 * 0.5) / 10)


def test_a_lower_line_makes_money_go_further():
    frame = pl.DataFrame(
        {"c": [50, 100, 300], "z": [100, 200, 200], "floor": ["earth", "tile", "x"]}
    )
    study = povcard.Study(
        survey={"file": frame, "welfare": "c"}, lines={"own": "z"}, card={"validation": "none"}
    )
    # (50 - a) / 100² = (100 - b) / 200², and a + b = 50.
    transfers = povcard.simulate(TYPED, study, budget=50).schedule.filter(plan="optimal")[
        "transfer"
    ]
    assert transfers.to_list() == pytest.approx([30, 20])


def test_negative_welfare_counts_as_zero():
    result = of_five(0, FIVE.with_columns(welfare=pl.Series([-9000, 60, 60, 150, 50])))
    assert result.before.gap == pytest.approx(0.46)
    assert any("taken as zero, in 1 household" in note for note in result.notes)


def test_ranges_of_budgets():
    budgets = of_five(["0.1:0.3:0.1", 0.2, 1], budget_unit="per-person").budgets
    assert [each.budget for each in budgets] == pytest.approx([1, 2, 3, 10])


def test_the_schedule_paid_through_the_real_scorer_costs_the_budget():
    study = studied(by="urban")
    grouped = povcard.build(study, validation="none").card
    result = povcard.simulate(grouped, study, budget=4e6, bands=8)
    assert result.basis == "rebuilt"
    scored = FRAME.with_columns(
        grouped.score(FRAME)["score"], place=pl.col("urban").replace_strict({0: "No", 1: "Yes"})
    )
    for plan in ("optimal", "flat"):
        paid = scored.join_where(
            result.schedule.filter(plan=plan),
            pl.col("place") == pl.col("group"),
            pl.col("score").is_between("score_from", "score_to"),
        )
        assert paid.height == scored["score"].count()
        assert (paid["transfer"] * paid["size"] * paid["weight"]).sum() == pytest.approx(4e6)


def test_held_out_households_show_that_noise_targets_nobody():
    random = np.random.default_rng(0)
    noise = {f"x{n}": random.integers(0, 4, 400) for n in range(60)}
    frame = pl.DataFrame({"welfare": random.uniform(0, 200, 400), **noise})
    study = study_of(frame, {name: {"kind": "choice"} for name in noise}, method="pmt")
    overfitted = povcard.build(study).card
    fair, flattered = (
        povcard.simulate(overfitted, study, budget=0.1, budget_unit="gap", validation=each)
        for each in ("folds", "none")
    )
    assert row(flattered, OPTIMAL)["share_to_poor"] > 0.7
    assert row(fair, OPTIMAL)["share_to_poor"] < 0.62
    assert "no detectable difference" in fair.summary().replace("\n", " ")
    assert "not validated" in flattered.summary()


def test_the_own_cutoff_reaches_whom_the_build_said(card):
    built = povcard.build(studied()).headline.accuracy
    own = row(povcard.simulate(card, studied(), budget=1e6), OWN)
    assert own["poor_reached"] == pytest.approx(built.coverage.value)
    assert own["share_to_poor"] == pytest.approx(built.poor_among_eligible.value)


@pytest.mark.parametrize(
    ("study", "basis"),
    [
        (studied(validation="split"), "rebuilt"),
        (studied(method="woe", questions=7), "rebuilt"),
        (studied().changed(indicators={"size": {"kind": "number", "cuts": [9]}}), "not rebuilt"),
        (studied(random_survey(1)), "given survey"),
    ],
)
def test_the_card_is_rebuilt_only_if_the_study_gives_it_again(card, study, basis):
    assert povcard.simulate(card, study, budget=1e6).basis == basis


def test_a_card_built_for_another_target_is_rebuilt():
    narrow = povcard.build(studied(validation="none"), target=0.1).card
    result = povcard.simulate(narrow, studied(), budget=1e6)
    assert result.basis == "rebuilt"
    assert row(result, OWN)["share_paid"] == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("made_by", ["build", "cutoff"])
def test_a_short_interview_is_cheaper_only_at_its_own_cutoff(card, made_by):
    if made_by == "build":
        short = povcard.build(studied(validation="none"), average_questions=2).card
    else:
        short = povcard.cutoff(card, studied(), average_questions=2).card
    result = povcard.simulate(short, studied(), budget=1e7, question_cost=1)
    asked = result.table["interviews"] / FRAME["weight"].sum()
    assert result.basis == "rebuilt"
    assert asked[:2].to_list() == pytest.approx([4, 4])
    assert 1 <= asked[2] < 2.2


def test_a_typed_card_by_group_with_no_lookup_or_cutoff():
    sheets = [
        {"values": [0], **asking("tv", {0: 100, 1: 105})},
        {"values": [1], **asking("floor", {"Earth": 0, "Cement": 3, "Tile": 9})},
    ]
    typed = Card.model_validate({"by": {"column": "urban"}, "groups": sheets})
    result = povcard.simulate(typed, studied(), budget=1e6)
    assert result.basis == "given survey"
    assert OWN not in result.table["scheme"]
    first = result.schedule.filter(plan="optimal").sort("transfer").row(-1, named=True)
    assert (first["group"], first["score_from"]) == ("0", 100)


def test_the_scale_of_weights_and_the_order_of_rows_change_nothing(card):
    other = FRAME.with_columns(pl.col("weight") / 7).sample(fraction=1, shuffle=True, seed=1)
    first, second = (
        povcard.simulate(card, studied(frame), budget=5, budget_unit="per-person").table
        for frame in (FRAME, other)
    )
    for column in ("headcount", "squared_gap", "share_to_poor", "behind_low"):
        assert second[column].to_list() == pytest.approx(first[column].to_list(), rel=1e-6)


def test_the_interval_matches_the_spread_over_new_samples():
    typed = Card.model_validate(asking("tv", {0: 0, 1: 1}))
    found = []
    for seed in range(60):
        study = study_of(random_survey(seed, 480), {}, DESIGN)
        result = povcard.simulate(typed, study, budget=2, budget_unit="per-person", grants="size")
        found.append(result.budgets[0].schemes[-2].behind_optimal)
    spread = np.std([each.value for each in found], ddof=1)
    assert np.mean([each.se for each in found]) == pytest.approx(spread, rel=0.25)


def test_areas_are_found_and_those_of_one_cluster_are_named(card):
    frame = FRAME.with_columns(zone=pl.col("psu") % 5)
    study = studied(frame).changed(indicators={"zone": {"kind": "choice", "cost": 1000}})
    assert "Geographic: optimal by zone" in povcard.simulate(card, study, budget=1).table["scheme"]
    by_cluster = povcard.simulate(card, studied(), budget=1e6, areas="psu")
    assert any("1,200 households unpaid" in note for note in by_cluster.notes)


def test_the_command_writes_its_files_and_text_stays_text(cli, tmp_path):
    labels = {"north": "<script>x", "south": "=1+1"}
    FIVE.with_columns(pl.col("place").replace(labels)).write_csv(tmp_path / "five.csv")
    sheets = [{"values": [v], **asking("floor", {"earth": 0, "tile": 9})} for v in labels.values()]
    (tmp_path / "card.json").write_text(json.dumps({"by": {"column": "place"}, "groups": sheets}))
    (tmp_path / "study.toml").write_text(
        '[survey]\nfile = "five.csv"\nwelfare = "welfare"\nsize = "size"\n[lines]\nnational = 100'
    )
    options = "--budget 100:200:100 --area place --validation none --json -o out"
    done = cli("simulate", "card.json", "study.toml", *options.split(), cwd=tmp_path)
    printed = json.loads(done.stdout)
    assert printed == json.loads((tmp_path / "out/results.json").read_text())
    assert [each["budget"] for each in printed["budgets"]] == [100, 200]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert page.count("<svg") - page.count('class="narrow"') == 3
    assert "place = &lt;script&gt;x: " in page and "<script" not in page
    assert set(pl.read_csv(tmp_path / "out/schedule.csv")["group"]) == {"<script>x", "'=1+1"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "no amount"),
        ({"budget": float("nan")}, "no amount"),
        ({"budget": "1,500"}, "no commas"),
        ({"budget": "25%"}, 'budget_unit="gap"'),
        ({"budget": "9:1:1"}, "must rise"),
        ({"budget": "0:1e9:1"}, "under 100 steps"),
        ({"budget": []}, "from 1 to 100"),
        ({"admin_share": 8}, "admin_share"),
        ({"admin_share": 0.5, "targeting_share": 0.5}, "leave nothing"),
        ({"bands": 0}, "bands"),
        ({"line": "natinal"}, "Did you mean 'national'"),
        ({"areas": "plase"}, "'place'"),
        ({"categories": "size"}, "neither true nor false"),
        ({"categories": "size > 9"}, "for some household"),
        ({"categories": "size > 1 a"}, "refused"),
        ({"frame": FIVE.with_columns(age=None), "grants": "age"}, "always blank"),
        ({"frame": FIVE.with_columns(floor=pl.lit("ice"))}, "none of its 5 households"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        of_five(**options)


def test_a_ready_outcome_is_not_enough():
    study = povcard.Study(survey={"file": FIVE, "poor": "welfare < 100"})
    with pytest.raises(InputError, match="how much the poor lack"):
        povcard.simulate(TYPED, study, budget=1)


def test_a_missing_code_is_in_no_category():
    frame = FIVE.with_columns(age=pl.Series([70, 30, 30, 998, 998]))
    study = study_of(frame, {"age": {"kind": "number", "missing_codes": [998]}}, {"size": "size"})
    result = povcard.simulate(TYPED, study, budget=100, categories="AGE >= 65")
    paid = row(result, "Categorical: AGE >= 65")
    assert (paid["share_paid"], paid["share_to_poor"]) == pytest.approx((0.2, 1))
    assert "unknown for 2 households" in " ".join(result.notes)
