import json
from hashlib import sha256

import polars as pl
import pytest

import povcard
from povcard import Card, InputError
from povcard.registry.selection import pool

POINTS = {"column": "x", "per_unit": {"points": 1, "high": 100}}
PLAIN = Card(survey={"id": "id", "size": "size"}, questions=[POINTS])


def ids(result):
    return sorted(result.frame["id"].cast(pl.Int64))


def ticket(seed, id):
    return sha256(f"{seed}:{id}".encode()).hexdigest()


def by_hand(frame, scores, places, seed, people):
    """Down the line, until a household does not fit."""
    rows = zip(scores, frame["id"], frame["size"], strict=True)
    line = sorted((s, ticket(seed, id), id, size) for s, id, size in rows if s is not None)
    taken = []
    for _, _, id, size in line:
        places -= size if people else 1
        if places < 0:
            break
        taken.append(id)
    return sorted(taken)


def households(**columns):
    frame = pl.DataFrame(columns, strict=False)
    return frame if "id" in columns else frame.with_row_index("id", 1)


def test_a_tie_goes_by_lottery_and_the_unscored_are_listed(cli, tmp_path):
    PLAIN.save(tmp_path / "card.json")
    (tmp_path / "a.csv").write_text("id,x\na,10\nb,20\nc,20\nd,\n")
    options = ["--households", 2, "--seed", 5, "-o", "list.csv", "--json"]
    printed = json.loads(cli("select", "card.json", "a.csv", *options, cwd=tmp_path).stdout)
    winner = min("bc", key=lambda id: ticket(5, id))
    chosen = pl.read_csv(tmp_path / "list.csv").select("id", "score", "lottery")
    assert chosen.rows() == [("a", 10, False), (winner, 20, True)]
    assert pl.read_csv(tmp_path / "list.unscored.csv").rows() == [("d", "x: blank")]
    audit = json.loads((tmp_path / "list.audit.json").read_text())
    assert audit == printed
    assert (audit["card"], audit["seed"], audit["rule"]["amount"]) == (PLAIN.fingerprint, 5, 2)
    assert audit["input_sha256"] == sha256((tmp_path / "a.csv").read_bytes()).hexdigest()
    assert audit["output_sha256"] == sha256((tmp_path / "list.csv").read_bytes()).hexdigest()
    assert audit["areas"][0]["last_ticket"] == ticket(5, winner)[:16]
    assert (audit["areas"][0]["tied"], audit["areas"][0]["drawn"]) == (2, 1)


def test_the_seed_decides_and_row_order_does_not():
    frame = households(x=[10, 20, 20, None])
    drawn = [ids(povcard.select(PLAIN, frame, households=2, seed=seed)) for seed in range(8)]
    assert {tuple(each) for each in drawn} == {(1, 2), (1, 3)}
    for seed, expected in enumerate(drawn):
        assert ids(povcard.select(PLAIN, frame.reverse(), households=2, seed=seed)) == expected


@pytest.mark.parametrize(
    "seed, name", list(enumerate(["csv", "parquet", "dta", "sav", "xlsx"] * 2))
)
def test_format_order_and_chunks_change_nothing(card, registry, save, small_chunks, seed, name):
    frame, scores = registry(500, seed)
    small_chunks(61 if seed < 5 else 10**5)
    path = save(frame.sample(fraction=1, shuffle=True, seed=seed), f"a.{name}")
    for unit in ("households", "people"):
        result = povcard.select(card, path, seed=seed, **{unit: 40 * seed + 7})
        assert ids(result) == by_hand(frame, scores, 40 * seed + 7, seed, unit == "people")
        assert result.selected == result.frame.height
        assert result.unscored == result.unscored_frame.height == scores.count(None)


def test_a_long_registry_with_a_share_in_each_area(card, registry, small_chunks):
    frame, scores = registry(30_000)
    small_chunks(9000)
    result = povcard.select(card, frame, share=0.25, unit="people", by="area", keep="size")
    expected = []
    for part in frame.with_columns(score=pl.Series(scores)).drop_nulls().partition_by("area"):
        expected += by_hand(part, part["score"], part["size"].sum() // 4, 0, True)
    assert ids(result) == sorted(expected)
    assert result.people == result.frame["size"].sum()
    assert [area.selected for area in result.areas] == [
        (result.frame["area"] == area).sum() for area in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    "rule, count",
    [
        ({"share": 0.29}, 29),
        ({"share": 0.299}, 29),
        ({"share": 0}, 0),
        ({"share": 1}, 100),
        ({"households": 500}, 100),
        ({"people": 7}, 3),
        ({"budget": 0.3, "transfer": 0.1}, 3),
        ({"budget": 1099, "transfer": 100, "unit": "people"}, 5),
    ],
)
def test_no_quota_is_overrun(rule, count):
    result = povcard.select(PLAIN, households(x=range(100), size=[2] * 100), **rule)
    assert ids(result) == list(range(1, count + 1))
    assert f"Selected {count} of 100" in result.summary()


def test_a_share_counts_the_cards_unit():
    frame = households(x=[1, 2, 3, 4], size=[6, 2, 2, 2])
    assert ids(povcard.select(PLAIN, frame, share=0.5)) == [1, 2]
    assert ids(povcard.select(PLAIN.model_copy(update={"unit": "people"}), frame, share=0.5)) == [1]


def test_a_household_without_a_size_or_an_area_is_listed_apart():
    frame = households(x=[1] * 5, size=[2, None, -9, 2.5, 2], area=["a", "a", "a", "a", " "])
    result = povcard.select(
        PLAIN, frame.cast({"size": pl.Float64}), share=1, unit="people", by="area"
    )
    assert ids(result) == [1]
    problems = ["size: not a household size"] * 3 + ["area: blank"]
    assert result.unscored_frame["problem"].to_list() == problems


def test_quotas_by_area_code_or_label(save, tmp_path):
    frame = households(x=[5, 6, 7, 1, 2, 3], area=[1, 1, 1, 2, 2, 2])
    path = save(frame, "a.sav", variable_value_labels={"area": {1: "North", 2: "South"}})
    quotas = tmp_path / "quotas.csv"
    quotas.write_text("Area;Budget\nnorth ;1.000,00\n2;500\nEast;500\n")
    result = povcard.select(PLAIN, path, by="area", quotas=quotas, transfer=500)
    assert (ids(result), result.cost) == ([1, 2, 4], 1500)
    assert "'East'" in result.notes[0]
    quotas.write_text("area,households\nNorth,1\nSuoth,1\n")
    with pytest.raises(InputError, match=r"no quota for 1 area of 'area': '2 \(South\)'"):
        povcard.select(PLAIN, path, by="area", quotas=quotas)


def grouped(*lookups):
    groups = [
        {"values": [name], "questions": [POINTS], "lookup": lookup}
        for name, lookup in zip("ab", lookups, strict=True)
    ]
    return Card(survey={"id": "id"}, by={"column": "g"}, groups=groups)


def test_groups_compare_by_likelihood_and_never_by_score():
    card = grouped(
        [{"scores": [0, 10], "likelihoods": [0.6, 0.2]}],
        [{"scores": [0, 90], "likelihoods": [0.8, 0.2]}],
    )
    frame = households(g=list("aaabbb"), x=[1, 10, 11, 80, 90, 91])
    lists = [ids(povcard.select(card, frame, households=n)) for n in (1, 2, 4)]
    assert lists == [[4], [1, 4], [1, 2, 4, 5]]


def test_groups_with_no_look_up_need_quotas_of_their_own():
    frame = households(g=list("aabb"), x=[2, 1, 80, 90])
    with pytest.raises(InputError, match='by="g"'):
        povcard.select(grouped([], []), frame, share=0.5)
    assert ids(povcard.select(grouped([], []), frame, share=0.5, by="g")) == [2, 3]


def test_a_quota_may_not_reverse_a_stop():
    stop = {"eligible_up_to": 2, "not_eligible_from": 20}
    stop["lookup"] = [{"scores": [0, 20], "likelihoods": [0.9, 0.1]}]
    card = Card(
        survey={"id": "id"},
        questions=[POINTS | {"stop": stop}, POINTS | {"column": "y"}],
        lookup=[{"scores": [0, 11], "likelihoods": [0.6, 0.3]}],
        cutoff=10,
        stops_made_for=10,
    )
    frame = households(x=[1, 2, 5, 5, 20, 30], y=[9, 0, 9, 1, 0, 0])
    lists = [ids(povcard.select(card, frame, households=n)) for n in (2, 3, 4)]
    assert lists == [[1, 2], [1, 2, 4], [1, 2, 3, 4]]
    for places, side in [(1, "as eligible"), (5, "as not eligible")]:
        with pytest.raises(InputError, match=f"{side}.*2 to 4 households.*0.3334 to 0.6666"):
            povcard.select(card, frame, households=places)
    with pytest.raises(InputError, match="in 1 area, such as 'a': room for 1 household would"):
        povcard.select(card, frame.with_columns(area=pl.lit("a")), share=0.2, by="area")
    result = povcard.select(card, frame, households=1, ignore_stops=True)
    assert (ids(result), result.card, result.notes) == ([2], card.fingerprint, ())
    ended_early = frame.with_columns(y=pl.when(pl.col("x") == 5).then("y"))
    result = povcard.select(card, ended_early, households=1, ignore_stops=True)
    assert result.unscored == 4 and "Finish those interviews" in result.notes[0]


def test_a_repeated_id_is_an_error_even_if_unscored(save, small_chunks, tmp_path):
    small_chunks(2)
    path = save(households(id=["7", "007", "8", "9", " 7"], x=[1, 2, 3, 4, None]), "a.csv")
    with pytest.raises(InputError, match=r"1 row, such as '7' \(line 2, line 6\)"):
        povcard.select(PLAIN, path, tmp_path / "list.csv", households=1)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("id", [[1, 2, 2, 3], [1, 1, 2, 3], [1, 2, 3, 4, 5, 1], [2, 3, 1, 4, 3]])
def test_a_repeat_is_found_wherever_the_ids_leave_their_order(id, small_chunks):
    small_chunks(2)
    with pytest.raises(InputError, match="comes again in 1 row"):
        povcard.select(PLAIN, households(id=id, x=[1] * len(id)), households=1)


def test_an_id_draws_the_same_ticket_however_it_is_stored():
    seed = next(seed for seed in range(99) if ticket(seed, 100_000) < ticket(seed, 7))
    for id in (100_000, 1e5, "100000", " 100000.0", "1e+05"):
        frame = households(id=[id, type(id)(7)], x=[1, 1])
        [area] = povcard.select(PLAIN, frame, households=1, seed=seed).areas
        assert area.last_ticket == ticket(seed, 100_000)[:16]


def test_an_id_of_two_columns():
    frame = households(village=[1, 1, 2], id=[1, 2, 1], x=[3, 2, 1])
    result = povcard.select(PLAIN, frame, households=1, id=["village", "id"])
    assert result.frame.select("village", "id").rows() == [(2, 1)]


def test_ids_that_share_a_hash_are_not_repeats(monkeypatch):
    monkeypatch.setattr(pool, "_hash", lambda rows: pl.zeros(len(rows), pl.UInt64, eager=True))
    assert ids(povcard.select(PLAIN, households(id=[2, 1], x=[1, 2]), households=1)) == [2]


@pytest.mark.parametrize(
    "columns, options, message",
    [
        ({}, {}, "Give one of"),
        ({}, {"share": 0.1, "households": 1}, "Give one of"),
        ({}, {"share": 15}, "write 0.15"),
        ({}, {"share": float("nan")}, "from 0 to 1"),
        ({}, {"households": -1}, "whole number"),
        ({}, {"budget": 10}, "needs `transfer=`"),
        ({}, {"budget": 10, "transfer": 0}, "over 0"),
        ({}, {"households": 1, "by": "x"}, "quotas="),
        ({}, {"people": 3, "unit": "households"}, '`people=` cannot go with unit="households"'),
        ({}, {"share": 1, "unit": "adults"}, "must be people or households, not 'adults'"),
        ({}, {"share": 1, "transfer": 5}, "goes only with a budget"),
        ({}, {"budget": -1, "transfer": 5}, "`budget=` must be an amount"),
        ({}, {"quotas": pl.DataFrame({"x": [1], "share": [1]})}, "`quotas=` needs `by=`"),
        ({}, {"quotas": pl.DataFrame({"x": [1]}), "by": "x"}, "and just one of 'share'"),
        *(
            ({}, {"quotas": pl.DataFrame({"x": areas, "share": shares}), "by": "x"}, message)
            for areas, shares, message in [
                ([1, 2], [1, 15], "row 2: 'share' must be from 0 to 1"),
                ([1, 2], [1, None], "row 2: a quota needs an area and a number"),
                ([1, 1], [1, 1], "row 2: the area '1' is listed twice"),
            ]
        ),
        ({}, {"people": 3}, "size="),
        ({"id": ["a", ""]}, {"share": 1}, r"blank .*\(row 2\)"),
        ({"x": [None, -1]}, {"share": 1}, r"(?s)no household could be scored.*\n  1  x: blank"),
    ],
)
def test_what_is_refused(columns, options, message):
    with pytest.raises(InputError, match=message):
        povcard.select(PLAIN, households(**{"x": [1, 2]} | columns), **options)
