"""The public function `init`: its arguments, and the writing of its file."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from povcard.core.errors import InputError
from povcard.core.files import check_writable, write_texts
from povcard.core.messages import Note
from povcard.core.names import Names, as_names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.drafting.draft import draft_study
from povcard.drafting.proposals import FILE_KEYS, Proposal, StudyDraft, UserChoices
from povcard.drafting.result import DraftedStudy
from povcard.drafting.study_file import is_unedited, study_text
from povcard.io.cells import key
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data
from povcard.survey.study import UNFILLED


@reports_progress
def init(
    files: Data | Sequence[Data],
    output: str | Path | None = None,
    *,
    welfare: str | None = None,
    line: str | float | Sequence[str | float] | None = None,
    poor: str | None = None,
    size: str | None = None,
    weight: str | None = None,
    strata: Names | None = None,
    cluster: str | None = None,
    id: Names | None = None,
    year: int | None = None,
    sheet: Names | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> DraftedStudy:
    """Draft a study from a survey's raw files, with the reason for each choice.

    Whatever the keywords leave open is proposed from the columns' names, labels and values.

    Args:
        files: The survey's files in any order, as paths, patterns such as "*.dta", or data frames.
        output: Where to write the study file. With None, nothing is written.
        welfare: Welfare per person, as a column or as SQL such as "total / hhsize".
        line: The poverty line, as a number or a column. Of several, the first builds the card.
        poor: A poverty flag or a condition in SQL, in place of `welfare` and `line`.
        size: The column of household size.
        weight: The column of household weights.
        strata: The column or columns of the strata.
        cluster: The column of the primary sampling unit.
        id: The column or columns that identify a household.
        year: The year of the survey.
        sheet: The sheet or sheets to read from a workbook.
        encoding: The encoding of the files' text, such as "cp1256", if it is not detected.
        decimal: The decimal mark of numbers that are stored as text, if it is not detected.
        force: Replace `output` even if it is not an unedited draft.
        progress: Called as the work advances. It cancels the work by returning False.

    Returns:
        The draft, with what is left to check or to fill in, and the poverty rate that it implies.

    Raises:
        InputError: If a file or an argument cannot be used, or `output` holds other work.

    Examples:
        >>> draft = povcard.init("demo/survey.dta", "draft.toml", line=1100)
        >>> draft.ready
        True
        >>> left_out = draft.indicators.filter(~pl.col("included"))
    """
    files = _expand_files(list(files) if isinstance(files, list | tuple) else [files])
    lines = _parse_lines(line)
    if poor and (welfare or lines):
        raise InputError("drafting.poor_and_welfare")
    path = None if output is None else Path(output)
    inputs = [file for file in files if isinstance(file, Path)]
    if path:
        check_writable(path, inputs)
        _check_unedited(path, force)
    reading = ReadingOptions(sheet=sheet, encoding=encoding, decimal=decimal)
    choices = UserChoices(
        _split_names(id), welfare, poor, lines, size, weight, _split_names(strata), cluster, year,
        reading,
    )  # fmt: skip
    draft, implied = draft_study(files, choices)
    text = study_text(_with_relative_paths(draft, path.parent if path else Path()), implied)
    if path:
        _check_unedited(path, force)  # It may have been edited while the files were being read.
        write_texts({path: text}, inputs)
    return DraftedStudy(draft, implied, text, path)


def _expand_files(files: list[Data]) -> list[Data]:
    """Return each file once, and expand patterns such as *.dta, since Windows's shell does not."""
    found = {}
    for file in files:
        path = Path(file).expanduser() if isinstance(file, str | Path) else None
        matches = sorted(path.parent.glob(path.name)) if path and "*" in path.name else []
        for each in matches or [path or file]:
            found[os.path.realpath(each) if path else id(each)] = each
    if not found:
        raise InputError("drafting.no_files")
    return list(found.values())


def _split_names(names: Names | None) -> tuple[str, ...]:
    parts = (part.strip() for name in as_names(names) for part in name.split(","))
    return tuple(filter(None, parts))


def _parse_lines(line: str | float | Sequence[str | float] | None) -> tuple[str | float, ...]:
    """Return each poverty line as a positive number, or as the text that names its column."""
    lines: list[str | float] = []
    for given in [line] if isinstance(line, str | int | float) else line or ():
        parsed = key(given)
        if isinstance(parsed, float) and 0 < parsed < math.inf:
            lines.append(parsed)
        elif isinstance(given, str) and isinstance(parsed, str) and any(map(str.isalpha, parsed)):
            lines.append(given)
        else:
            raise InputError("drafting.bad_line", line=repr(given))
    return tuple(lines)


def _check_unedited(path: Path, force: bool) -> None:
    has_content = path.exists() and path.stat().st_size
    if has_content and not force and not is_unedited(path.read_text("utf-8", errors="replace")):
        raise InputError("drafting.output_edited", path=path)


def _with_relative_paths(draft: StudyDraft, folder: Path) -> StudyDraft:
    """Make the draft's paths relative to the study's folder. The user must name a frame's path."""
    survey = dict(draft.survey)
    for name in survey.keys() & FILE_KEYS:
        files = survey[name].value
        if all(isinstance(file, Path | dict) for file in files):
            survey[name] = replace(survey[name], value=[_relative(file, folder) for file in files])
        else:
            survey[name] = Proposal(UNFILLED, Note("drafting.fill_frame_path"))
    return replace(draft, survey=survey)


def _relative(file: Path | dict[str, Any], folder: Path) -> str | dict[str, Any]:
    if isinstance(file, dict):
        return file | {"path": _relative(file["path"], folder)}
    file = file.parent.resolve() / file.name
    same_drive = file.anchor == folder.resolve().anchor
    return Path(os.path.relpath(file, folder.resolve()) if same_drive else file).as_posix()
