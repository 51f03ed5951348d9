"""The benchmarks use the package's inner modules, so a move or a rename must not break them."""

import importlib
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.parametrize("name", ["accuracy", "monitoring", "recoding", "refit", "speed"])
def test_a_benchmark_can_be_imported(name, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    assert callable(importlib.import_module(name).main)
