"""The commands that a report's slider shows. They are for a shell, however povcard was called."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np

from povcard.card.card import Card
from povcard.card.labels import score_label
from povcard.core.errors import InputError
from povcard.evaluation.tradeoff import TradeoffRow
from povcard.io.options import ReadingOptions
from povcard.survey.study import Study

MAX_CUTOFFS_IN_NAME = 20


def cutoff_command(
    card: Card, row: TradeoffRow, file: Path | None, study: Path | None, reading: ReadingOptions
) -> str:
    """Return the command that saves the card in `file` with a row's cut-offs, if there is one."""
    if row.target is None:
        return ""
    file = file.absolute() if file else Path("card.json")
    words = ["povcard", "cutoff", str(file), str(study or "study.toml")]
    words += ["--share", np.format_float_positional(row.target)]
    # Stops for a mean length would change who is eligible, and so move the cut-off.
    words += ["--stops", "exact"] if card.average_questions else []
    words += ["--accept-labels"] if reading.accept_labels else []
    words += ["--accept-codes"] if reading.accept_codes else []
    scores = "_".join(map(score_label, row.cutoffs[:MAX_CUTOFFS_IN_NAME]))
    words += ["-o", str(file.with_name(f"{file.stem}_cutoff_{scores}.json"))]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def saved_study(study: Study) -> Path | None:
    """Return the study's file, unless it was changed in Python so that its shares may differ."""
    try:
        saved = Study.load(study.name)
    except (InputError, OSError):
        return None
    files = (*study.survey.file, *study.survey.members)
    is_same = all(isinstance(each, str | Path) for each in files) and all(
        getattr(saved, part) == getattr(study, part) for part in ("survey", "lines", "unit")
    )
    return Path(study.name).absolute() if is_same else None
