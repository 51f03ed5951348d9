"""Drafts from Kobo's workbook and Central's zip, and what a draft may quote."""

import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import povcard
from povcard.core.limits import MAX_CHOICES
from povcard.survey.loading import load_survey

HOMES, REJECTED = 200, 10
SECRET = "shed of A. Example 0700000000"


def homes():
    chance = np.random.default_rng(0)
    owned = chance.random((HOMES, 3)) < 0.5
    names = np.array(["radio", "tv", "bicycle"])
    return pl.DataFrame(
        {
            "welfare": np.exp(chance.normal(4.6, 0.5, HOMES)).round(2),
            "roof": chance.choice(["Mud brick", "Burnt brick", "Mud", "Iron sheets"], HOMES),
            "assets": [" ".join(names[row]) or "none" for row in owned],
        }
    )


def roster():
    """Household i has 2 + i % 3 members, of whom the third and fourth are children."""
    rows = [
        (i, (60, 35, 9, 1)[at], ("male", "female")[at % 2])
        for i in range(HOMES)
        for at in range(2 + i % 3)
    ]
    return pl.DataFrame(rows, ["home", "age", "sex"], orient="row")


def kobo(folder):
    index = pl.int_range(1, pl.len() + 1)
    first = homes().select(
        pl.format("2024-05-01T10:00:{}", index).alias("start"),
        pl.all(),
        *(pl.col("assets").str.contains(e).cast(int).alias(f"assets/{e}") for e in ("radio", "tv")),
        _uuid=pl.format("u{}", index),
        _validation_status=pl.when(index <= REJECTED).then(pl.lit("Not Approved")),
        _submitted_by=pl.format("agent{}", index % 3),
        _index=index,
    )
    members = roster().select("age", "sex", _index=index, _parent_index=pl.col("home") + 1)
    plots = pl.DataFrame({"area": [1, 2], "_index": [1, 2], "_parent_index": [20, 20]})
    with xlsxwriter.Workbook(folder / "kobo.xlsx") as book:
        for name, frame in {"homes": first, "plots": plots, "roster": members}.items():
            frame.write_excel(book, name)
    return folder / "kobo.xlsx"


def central(folder):
    index = pl.int_range(pl.len())
    first = homes().select(
        SubmissionDate=pl.lit("2024-05-01"),
        welfare="welfare",
        roof="roof",
        assets="assets",
        KEY=pl.format("uuid:{}", index),
        SubmitterName=pl.format("agent{}", index % 3),
        Edits=index % 2,
        ReviewState=pl.when(index < REJECTED).then(pl.lit("rejected")),
    )
    members = roster().select(
        pl.col("age", "sex").name.prefix("person-"),
        PARENT_KEY=pl.format("uuid:{}", "home"),
        KEY=pl.format("uuid:{}/roster[{}]", "home", index),
    )
    with zipfile.ZipFile(folder / "form.csv.zip", "w") as archive:
        archive.writestr("form.csv", first.write_csv())
        archive.writestr("form-roster.csv", members.write_csv())
    return folder / "form.csv.zip"


@pytest.mark.parametrize(("export", "id"), [(kobo, "_uuid"), (central, "KEY")])
def test_a_servers_export_is_drafted_as_it_is(tmp_path, export, id):
    drafted = povcard.init(export(tmp_path), tmp_path / "study.toml", welfare="welfare", line=100)
    study = povcard.Study.load(tmp_path / "study.toml")
    multiple = {name: e.multiple for name, e in study.indicators.items() if not e.members}
    assert multiple == {"roof": False, "assets": True}
    assert study.survey.id == (id,)
    assert "190 households, without 10 rejected submissions" in " ".join(drafted.summary().split())
    survey = load_survey(study)
    assert sorted(survey.size) == sorted(2 + i % 3 for i in range(REJECTED, HOMES))
    assert survey.table.column("n_children").to_list()[-3:] == [2, 0, 1]


@pytest.mark.parametrize(
    "cells",
    [
        [SECRET, *[1, 2, 3, 4] * 50],
        [f"Don't know, ask at the {SECRET}", *["Mud", "Tile"] * 100],
        [f"Yes, {SECRET}", *[None] * 200],
        [f"Yes, {SECRET}", *["No"] * 200],
    ],
)
def test_a_draft_quotes_no_households_free_text(cells):
    frame = homes().with_columns(pl.Series("rooms", cells[:HOMES], pl.String, strict=False))
    members = roster().cast({"age": pl.String})
    members[0, "age"] = SECRET
    files = [frame.with_row_index("hhid"), members.rename({"home": "hhid"})]
    drafted = povcard.init(files, welfare="welfare", line=100)
    assert "Example" not in f"{drafted.text}{drafted.summary()}{drafted.to_dict()}"
    assert "rooms" in drafted.text


def test_a_column_that_a_build_would_refuse_is_left_out_with_the_builds_reason():
    choices = {f"assets/c{at}": 0 for at in range(MAX_CHOICES + 1)}
    drafted = povcard.init(homes().with_columns(**choices), welfare="welfare", line=100)
    reason = drafted.to_dict()["left_out"]["assets"]
    assert reason.startswith(f"column 'assets' has {MAX_CHOICES + 1} choices")
    assert list(drafted.study.indicators) == ["roof"]


def test_a_roster_on_a_sheet_of_its_own_is_found(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "survey.xlsx") as book:
        roster().rename({"home": "hhid"}).write_excel(book, "people")
        homes().drop("assets").with_row_index("hhid").write_excel(book, "homes")
    povcard.init(tmp_path / "survey.xlsx", tmp_path / "study.toml", line=100)
    survey = load_survey(povcard.Study.load(tmp_path / "study.toml"))
    assert survey.size.sum() == roster().height


def test_an_ordered_categorical_keeps_its_order():
    frame, order = homes().to_pandas(), ["Mud", "Mud brick", "Burnt brick", "Iron sheets"]
    frame["roof"] = pd.Categorical(frame["roof"], order, ordered=True)
    indicators = povcard.init(frame, welfare="welfare", line=100).to_dict()["indicators"]
    assert indicators["roof"] == {"kind": "ordered", "order": order}
