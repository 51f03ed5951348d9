"""Cards of every kind, and households that reach each of their answers and edges."""

import random
import tomllib
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import polars as pl
from field_survey import field_card
from polars.testing import assert_frame_equal

import povcard
from povcard import Card
from povcard.card.formula import parse

ROOT = Path(__file__).parents[2]
FILES = {
    "every_feature": ROOT / "tests/card/format_1.json",
    "awkward": Path(__file__).with_name("awkward.json"),
    "table_8": ROOT / "examples/duong_table_8.json",
    "table_9": ROOT / "examples/duong_table_9.json",
}
BUILT = {
    "short_by_group": ("mexico_2010", {"by": "urban", "average_questions": 5}),
    "per_unit": ("vietnam_1998", {"method": "probit"}),
}
NAMES = [*FILES, "long", "blanks", "blank_first", "derived", *BUILT]
CASE_31 = ["=1+1", "<script>alert(1)</script>", "O'Brien", "${x}", "`x'"]
UNKNOWN = ["", "Thatch?", " ", 9876, "1-2", "50%", "1,5,"]
_STOP_LOOKUP = [{"scores": [0, 30], "likelihoods": [0.9, 0.1]}]
# A short interview in which a number and a choice may not apply.
BULBS = {
    "survey": {"id": ["hhid"], "size": "people", "most_size": 25},
    "questions": [
        {
            "column": "roof",
            "label": "Roof",
            "answers": [{"values": ["Straw"], "points": 0}, {"values": ["Tile"], "points": 30}],
            "stop": {"not_eligible_from": 30, "lookup": _STOP_LOOKUP},
        },
        {
            "column": "bulbs",
            "label": "Light bulbs",
            "whole": True,
            "allowed": {"least": 0, "most": 40, "whole": True},
            "missing_codes": [99],
            "answers": [
                {"below": 3, "points": 2},
                {"from": 3, "points": 10},
                {"blank": True, "points": 1},
            ],
            "stop": {"eligible_up_to": 1, "lookup": _STOP_LOOKUP},
        },
        {
            "column": "toilet",
            "label": "Toilet",
            "answers": [
                {"values": ["None"], "blank": True, "points": 0},
                {"values": ["Flush"], "points": 20},
            ],
        },
    ],
    "cutoff": 35,
    "stops_made_for": 35,
    "lookup": _STOP_LOOKUP,
}


def _group(name, roofs, points):
    rooms = {"column": "rooms", "label": "Rooms", "whole": True}
    rooms["per_unit"] = {"points": points, "high": 5}
    rooms["answers"] = [{"blank": True, "points": 0}]
    roof = {"column": "roof", "label": "Roof"}
    roof["answers"] = [{"values": each, "points": 25 * at} for at, each in enumerate(roofs)]
    return {"values": [name], "questions": [roof, rooms], "cutoff": 30}


# Two groups ask the same questions. Only in town do straw and tin differ.
BY_AREA = {
    "survey": {"id": ["hhid"]},
    "by": {"column": "area", "label": "Area"},
    "groups": [
        _group("Village", [["Straw", "Tin"], ["Tile"]], 2),
        _group("Town", [["Straw"], ["Tin"], ["Tile"]], 3),
    ],
}


@cache
def typed_card(name):
    made = {
        "long": _long_card,
        "blanks": _blanks_card,
        "blank_first": lambda: _blanks_card(4),
        "derived": field_card,
    }
    return made[name]() if name in made else Card.load(FILES[name])


def _blanks_card(others=0):
    """Every question but the `others` takes a blank, and a blank would stop the interview."""
    lookup = [{"scores": [0, 6], "likelihoods": [0.9, 0.2]}]
    answers = [{"blank": True, "points": 0}, {"from": 0, "below": 2, "points": 3}]
    answers.append({"from": 2, "points": 7})
    stop = {"eligible_up_to": 0, "lookup": lookup}
    questions = [
        {
            "column": "bulbs",
            "answers": answers,
            "stop": stop,
            "allowed": {"most": 9, "whole": True},
        },
        {"column": "plots", "answers": answers, "expression": "COALESCE(land, 0)"},
    ]
    questions += [{"column": f"x{at}", "answers": answers[1:]} for at in range(others)]
    return Card(questions=questions, cutoff=5, stops_made_for=5, lookup=lookup)


def built_card(name, shared):
    """A card of a real survey, and some of its households."""
    survey, settings = BUILT[name]
    study = tomllib.loads((shared / f"surveys/{survey}.toml").read_text())
    frame = pl.read_parquet(shared / f"surveys/{survey}.parquet").sample(3000, seed=0)
    indicators = dict(list(study["indicators"].items())[:24])
    if name == "per_unit":
        indicators["schooled"] = {"kind": "number", "expression": "head_school_years / hhsize"}
    result = povcard.build(
        povcard.Study(
            survey=study["survey"] | {"file": frame},
            lines=study["lines"] | {"low": round(frame["welfare"].quantile(0.1))},
            card={"validation": "none", **settings},
            report={"lengths": False},
            indicators=indicators,
        )
    )
    # Few interviews run to their end, so some are taken of each length and decision.
    outcome = result.card.score(frame).select(pl.struct("asked", "eligible")).to_series()
    place = pl.int_range(pl.len())
    return result.card, frame.filter((place < 50) | (place.over(pl.lit(outcome)) < 4))


def _long_card():
    """More answers, steps, stops and scores than one formula of a form or a workbook holds."""

    def lookup(scores):
        return [{"scores": scores, "likelihoods": [round(0.999**at, 6) for at in scores]}]

    districts = [{"values": [f"District {at}"], "points": at % 40} for at in range(90)]
    stops = [
        {"eligible_up_to": 20 + at, "not_eligible_from": 420, "lookup": lookup([0, 15, 30, 430])}
        for at in range(14)
    ]
    owned = [{"values": [0], "points": 0}, {"values": [1], "points": 5}]
    questions = [
        {"column": "district", "answers": districts},
        {"column": "area", "per_unit": {"points": 1, "high": 40, "step": 0.1}},
        *(
            {"column": f"asset_{at}", "kind": "yes_no", "answers": owned, "stop": stop}
            for at, stop in enumerate([*stops, None])
        ),
    ]
    scale = {"cutoff": 200, "stops_made_for": 200, "lookup": lookup(list(range(0, 500)))}
    return Card.model_validate({"questions": questions, **scale})


def formula_card():
    """Each derived question's value shows in the score."""
    formulas = [
        "a % 3 + POWER(b, 2) / a - CEIL(b / 4)",
        "ROUND(a / 2) + ROUND(-b / 3, 1) + SQRT(a) + LN(b)",
        "GREATEST(a, b, 3) - COALESCE(NULLIF(a, 7), 9)"
        " + CAST(a / 10 >= 0.7 AND NOT b IN (1, 2) AS INT)",
        "CASE WHEN c = 'Mud' OR a BETWEEN 2 AND 7 THEN 1 WHEN b IS NULL THEN 2 ELSE c <> 3 END",
    ]
    walls = [{"code": 1, "label": "Mud"}, {"code": 2, "label": "Brick"}, 3]
    questions = [
        {
            "column": f"f{at}",
            "expression": text,
            "sources": {"c": walls} if "c =" in text else {},
            "source_missing_codes": {"a": [10]},
            "answers": [{"blank": True, "points": 41 * 42**at}],
            "per_unit": {
                "points": 42**at,
                "low": -5.01,
                "high": 4.99,
                "step": 0.25 if at < 3 else 1,
            },
        }
        for at, text in enumerate(formulas)
    ]
    questions[-1]["answers"][0]["points"] = 11 * 42**3
    return Card.model_validate({"questions": questions})


def households(card, real=None, derive=False):
    """Real and random households, then each odd answer in an interview that reaches it.

    With `derive`, they have the sources of a derived question in its place.
    """
    draw, unknown, usual, odd = random.Random(0), cycle(UNKNOWN), {}, {}
    for question in card.inputs:
        for column, good, bad in _columns(question, derive):
            usual.setdefault(column, []).extend(good)
            odd.setdefault(column, []).extend([*good, *bad, None, *islice(unknown, 2)])
    rows = [{name: draw.choice(values) for name, values in usual.items()} for _ in range(400)]
    seen = [] if real is None else real.to_dicts()
    rows = [{name: row.get(name, usual[name][0]) for name in usual} for row in seen] + rows
    asked = card.score(as_text(rows))["asked"].fill_null(0).to_list()
    longest = [row for _, row in sorted(zip(asked, rows, strict=True), key=lambda pair: -pair[0])]
    chosen = rows[-30:] + rows[: len(seen)]
    for sheet in card.group_cards:
        groups = [option.code for option in sheet.values]
        base = next(row for row in longest if not card.by or row[card.by.column] in groups)
        questions = [*filter(None, [card.group_question]), *sheet.questions]
        columns = dict.fromkeys(each[0] for q in questions for each in _columns(q, derive))
        chosen += [base | {name: each} for name in columns for each in dict.fromkeys(odd[name])]
    chosen.append(dict.fromkeys(usual))  # a row with nothing but its id
    return [{"hhid": f"{at:04}", **row} for at, row in enumerate(chosen)]


def _columns(question, derive):
    """Each column that a question reads, with its usual values and its odd ones."""
    if not (derive and question.expression):
        return [(question.column, *_answers(question))]
    return [
        (
            name,
            [each.code for each in question.sources.get(name, ())] or _usual(question, name),
            [0, -1, 0.5, 2, 99, -999999999, "##N/A##", "fan stove", "stove,  fan", "fan boat"],
        )
        for name in parse(question.expression).columns
    ]


def _usual(question, name):
    allowed = question.source_ranges.get(name)
    return [1, 2, 7, 10] if allowed is None else [1, allowed.least or 1, allowed.most]


def _answers(question):
    good, bad = [option.code for option in question.options], [*question.missing_codes]
    for option in (*question.options[:8], *question.not_accepted):
        bad += [option.code, f" {option.code} ".upper(), *filter(_is_text, [option.label])]
    cuts = [at for each in question.answers for at in (each.start, each.below) if at is not None]
    if question.per_unit:
        starts = [start for start, _ in question.per_unit.ladder()]
        cuts += [*starts[:: 1 + len(starts) // 12], starts[-1], starts[-1] + 1]
    good += [at for at in cuts if at not in {each.below for each in question.answers}]
    good += [each.start for each in question.answers if each.start is not None]
    bad += [-1, 1.5, -999999999] * bool(cuts)
    bad += [question.allowed.most, question.allowed.most + 1] if question.allowed else []
    for cut in cuts:
        bad += [cut, cut - 1 if question.whole else round(cut - 0.001, 6), float(np.float32(cut))]
    return good, bad + ["YES ", "no", "true"] * (question.kind == "yes_no")


def _is_text(value):
    return isinstance(value, str)


def as_text(rows):
    """As a CSV file is loaded."""
    return pl.DataFrame(
        {name: [None if row[name] is None else str(row[name]) for row in rows] for name in rows[0]},
        schema=dict.fromkeys(rows[0], pl.String),
    )


def marked(card, row):
    """The household with "Does not apply" marked wherever a blank of its is that answer."""
    takers = {each.column for each in card.inputs if each.blank_answer}
    return row | {
        name: "blank" for name in takers if not str(row[name] or "").strip() and row[name] != 0
    }


def as_typed(rows):
    """With columns of numbers and of truths where the first household has one."""
    frame = as_text(rows)
    numbers = [name for name, value in rows[0].items() if type(value) in (int, float)]
    truths = [name for name, value in rows[0].items() if type(value) is bool]
    columns = [frame[name].cast(pl.Float64, strict=False) for name in numbers]
    columns = [each.cast(pl.Int64) if (each % 1 == 0).all() else each for each in columns]
    words = {"True": True, "False": False}
    columns += [frame[name].replace_strict(words, default=None) for name in truths]
    return frame.with_columns(columns)


def assert_agrees(found, card, frame):
    """`found` has a tuple a household: the id, and then the library's columns."""
    expected = card.score(frame, id="hhid", accept_codes=True).sort("hhid")
    table = pl.DataFrame(found, expected.columns, orient="row", infer_schema_length=None)
    assert_frame_equal(table.cast(expected.schema).sort("hhid"), expected, abs_tol=1e-12, rel_tol=0)
