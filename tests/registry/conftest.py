import numpy as np
import polars as pl
import pyreadstat
import pytest

from povcard import Card

ROOFS = {1: "Straw", 2: "Iron", 3: "Tôle"}
TVS = {0: "No", 1: "Yes"}


def listed(labels, points):
    return [
        {"values": [{"code": code, "label": label}], "points": each}
        for (code, label), each in zip(labels.items(), points, strict=True)
    ]


@pytest.fixture
def card():
    """Roof 0, 10 or 20; television 0 or 5; land 0, or 3 from 0.7."""
    land = [{"from": 0, "below": 0.7, "points": 0}, {"from": 0.7, "points": 3}]
    return Card(
        survey={"id": "id", "size": "size"},
        questions=[
            {"column": "roof", "label": "Main roof", "answers": listed(ROOFS, [0, 10, 20])},
            {"column": "tv", "kind": "yes_no", "answers": listed(TVS, [0, 5])},
            {"column": "land", "answers": land, "missing_codes": [-99]},
        ],
        cutoff=10,
        lookup=[{"scores": [0, 10, 20], "likelihoods": [0.9, 0.5, 0.1]}],
    )


@pytest.fixture
def registry():
    """Households with a few bad answers, and their scores by plain arithmetic."""

    def make(rows, seed=0):
        chance = np.random.default_rng(seed)
        roof = chance.choice([1, 2, 3, 9], rows, p=[0.3, 0.4, 0.28, 0.02])
        tv, land = chance.integers(2, size=rows), chance.choice([0, 0.25, 0.7, 12.5], rows)
        scores = np.where(roof == 9, None, 10 * (roof - 1) + 5 * tv + 3 * (land >= 0.7))
        columns = {"id": chance.permutation(rows) + 1, "roof": roof, "tv": tv, "land": land}
        columns |= {"size": chance.integers(1, 9, rows), "area": chance.integers(1, 4, rows)}
        return pl.DataFrame(columns), scores.tolist()

    return make


@pytest.fixture
def save(tmp_path):
    """Write a frame in the format of a file's name."""

    def write(frame, name, **options):
        path = tmp_path / name
        if path.suffix in (".dta", ".sav"):
            options.setdefault("variable_value_labels", {"roof": ROOFS, "tv": TVS})
            getattr(pyreadstat, f"write_{path.suffix[1:]}")(frame, path, **options)
        else:
            kind = path.suffix[1:].replace("xlsx", "excel")
            getattr(frame, f"write_{kind}")(path, **options)
        return path

    return write


@pytest.fixture
def small_chunks(monkeypatch):
    from povcard.io.readers import base, delimited

    def shrink(rows):
        monkeypatch.setattr(base, "BATCH_CELLS", 8 * rows)
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 16 * rows)

    return shrink
