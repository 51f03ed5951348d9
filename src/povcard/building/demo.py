"""`povcard.demo`: write an example to start from."""

import re
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from povcard.building.build import build
from povcard.core.errors import InputError
from povcard.core.files import replacing, write_texts
from povcard.evaluation.result import Evaluation
from povcard.io.writers.folders import CARD, REPORT, RESULTS, OutputFolder
from povcard.survey.synthetic import synthetic_survey

_TIMESTAMP = re.compile(rb"(?<=<timestamp>.)[^<]{17}(?=</timestamp>)", re.DOTALL)


def demo(output: str | Path = "demo", *, force: bool = False) -> Evaluation:
    """Write a synthetic survey.dta and its study.toml, and build a card from them.

    Args:
        output: The folder for those two files, and for card.json, report.html and results.json.
        force: Replace files of these names that hold other work.

    Returns:
        The card and its accuracy, as `build` gives them.

    Examples:
        >>> [file.name for file in povcard.demo("example").files]
        ['card.json', 'report.html', 'results.json']
    """
    study, data = Path(output, "study.toml"), Path(output, "survey.dta")
    text = files("povcard.survey").joinpath("synthetic.toml").read_text("utf-8")
    survey = _survey_file()
    for path, content in ((study, text.encode()), (data, survey)):
        if not force and path.is_file() and _undated(path.read_bytes()) != content:
            raise InputError("building.demo_would_replace", folder=output, name=path.name)
    # The outputs of the build are checked now, before anything is written.
    OutputFolder(output, (CARD, REPORT, RESULTS), (), force)
    with replacing(data) as staged:
        staged.write_bytes(survey)
        write_texts({study: text})
    return build(study, output, force=force)


def _survey_file() -> bytes:
    """Return the synthetic survey as the bytes of a Stata file."""
    import pyreadstat  # slow to import

    survey = synthetic_survey()
    with TemporaryDirectory() as folder:  # pyreadstat writes only to a file with a name.
        path = Path(folder, "survey.dta")
        pyreadstat.write_dta(
            survey.frame,
            str(path),
            file_label="Synthetic survey: generated households of no real country",
            column_labels=dict(survey.labels),
            variable_value_labels=survey.value_labels,
        )
        return _undated(path.read_bytes())


def _undated(content: bytes) -> bytes:
    """Give a Stata file a fixed date, so that the same data make the same bytes."""
    return _TIMESTAMP.sub(b"01 Jan 2000 00:00", content, count=1)
