"""A study saved by an earlier release still opens."""

import tomllib
from pathlib import Path

from povcard import Study


def holds(loaded, written):
    if isinstance(written, dict):
        return all(holds(loaded[key], value) for key, value in written.items())
    return loaded in (written, [written]) or loaded["value"] == written


def test_the_first_releases_study_opens_whole():
    """Later releases must pass this without a change to the file."""
    path = Path(__file__).with_name("study_1.toml")
    assert holds(Study.load(path).model_dump(mode="json"), tomllib.loads(path.read_text("utf-8")))
