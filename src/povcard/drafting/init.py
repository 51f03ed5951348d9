"""Draft a study from raw survey files."""

import math
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import fill
from typing import Any

from povcard.core.errors import InputError, counted
from povcard.core.files import check_writable, write_texts
from povcard.core.json_values import to_jsonable
from povcard.core.names import Names, as_names
from povcard.drafting.draft import draft_study
from povcard.drafting.proposals import Options, Proposal, StudyDraft
from povcard.drafting.study_file import implied_sentences, is_unedited, study_text, toml_value
from povcard.io.cells import key
from povcard.io.sources import Data
from povcard.rendering.results import Result
from povcard.survey.study import UNFILLED, Study, unfilled_lines

_FILE_KEYS = ("file", "members")


@dataclass(frozen=True, repr=False)
class DraftedStudy(Result):
    """`text` is the study file, and `study` the same as an object that `build` takes."""

    draft: StudyDraft
    text: str
    file: Path | None

    @property
    def to_fill(self) -> list[str]:
        """The lines of the file that only the user can fill in."""
        return unfilled_lines(self.text)

    @property
    def study(self) -> Study:
        proposals = (*self.draft.survey.values(), *self.draft.lines.values())
        if any(each.is_unfilled for each in proposals):
            raise InputError("The draft is unfinished. Fill in\n  " + "\n  ".join(self.to_fill))
        return Study(**self.draft.sections())

    @property
    def checks(self) -> list[str]:
        """What the files could not settle."""
        proposals = (*self.draft.survey.values(), *self.draft.lines.values())
        return [*self.draft.warnings, *(each.check for each in proposals if each.check)]

    def summary(self) -> str:
        draft, used = self.draft, sum(each.used for each in self.draft.entries)
        choices = [_choice(k, each) for k, each in draft.survey.items() if k not in _FILE_KEYS]
        choices += [_choice(f"line {k}", each) for k, each in draft.lines.items() if each.value]
        left_out = counted(len(draft.entries) - used, "column")
        parts = [
            [_item(f"{name}: {fate}.", "") for name, fate in draft.files.items()],
            choices,
            [f"{counted(used, 'indicator')} proposed; {left_out} left out, each with its reason."],
            [*implied_sentences(draft.implied), "Compare these with the published figures."],
            ["Check:", *(_item(f"{each}.", "  - ") for each in self.checks)] if self.checks else [],
            self._next_step(),
        ]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def to_dict(self) -> dict[str, Any]:
        draft, implied = self.draft, to_jsonable(self.draft.implied)
        choices = {name: each for name, each in draft.survey.items() if name not in _FILE_KEYS}
        figures = {
            "file": self.file,
            "ready": not self.to_fill,
            "to_fill": self.to_fill,
            "checks": self.checks,
            "poverty_rate": next(iter(implied["rates"].values()), None),
            **implied,
            "files": draft.files,
            "survey": choices,
            "lines": draft.lines,
            "indicators": {each.name: each.keys for each in draft.entries if each.used},
            "left_out": {each.name: each.reason for each in draft.entries[::-1] if not each.used},
        }
        return dict(to_jsonable(figures))

    def _next_step(self) -> list[str]:
        if self.file is None:
            return ["Still to fill in:", *self.to_fill] if self.to_fill else []
        command = f"povcard build {shlex.quote(self.file.as_posix())} -o card"
        if not self.to_fill:
            return [f"Wrote {self.file}. Read it, then run: {command}"]
        lines = [_item(each, "  ") for each in self.to_fill]
        return [
            f"Wrote {self.file}, which is not finished. Fill in",
            *lines,
            f"Then run: {command}",
        ]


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
    decimal: str | None = None,
    force: bool = False,
) -> DraftedStudy:
    """Draft a study from survey files, with the reason for each choice; with `output`, write it.

    The other arguments settle what would otherwise be proposed. `force` replaces a study that has
    been edited.
    """
    files = _distinct(list(files) if isinstance(files, list | tuple) else [files])
    lines = _lines(line)
    if poor and (welfare or lines):
        raise InputError("Give --poor, or else --welfare and --line; not both.")
    target = None if output is None else Path(output)
    inputs = [each for each in files if _is_path(each)]
    if target:
        check_writable(target, inputs)
        _check_unedited(target, force)
    options = Options(
        _names(id), welfare, poor, lines, size, weight, _names(strata), cluster, year,
        sheet, encoding, decimal,
    )  # fmt: skip
    draft = draft_study(files, options)
    text = study_text(_located(draft, target.parent if target else Path()))
    if target:
        _check_unedited(target, force)  # again, as reading the files takes a while
        write_texts({target: text}, inputs)
    return DraftedStudy(draft, text, target)


def _is_path(file: Data) -> bool:
    return isinstance(file, str | Path)


def _distinct(files: list[Data]) -> list[Data]:
    """With patterns such as *.dta expanded, which Windows leaves to the program."""
    found = {}
    for file in files:
        path = Path(file).expanduser() if _is_path(file) else None
        matches = sorted(path.parent.glob(path.name)) if path and "*" in path.name else []
        for each in matches or [path or file]:
            found[os.path.realpath(each) if path else id(each)] = each
    if not found:
        raise InputError("Name at least one survey file.")
    return list(found.values())


def _names(names: Names | None) -> tuple[str, ...]:
    return tuple(
        name.strip() for each in as_names(names) for name in each.split(",") if name.strip()
    )


def _lines(line: str | float | Sequence[str | float] | None) -> tuple[str | float, ...]:
    lines: list[str | float] = []
    for each in [line] if isinstance(line, str | int | float) else line or ():
        number = key(each)
        if isinstance(number, float):
            wrong = not 0 < number < math.inf
        else:
            wrong = not any(map(str.isalpha, number)) or not isinstance(each, str)
        if wrong:
            raise InputError(
                f"The line {each!r} is neither a column nor a number above zero. Write a number "
                "with a decimal point and no separators, as in 137428.5."
            )
        lines.append(number if isinstance(number, float) else each)
    return tuple(lines)


def _check_unedited(target: Path, force: bool) -> None:
    if force or not target.exists() or not target.stat().st_size:
        return
    if not is_unedited(target.read_text("utf-8", errors="replace")):
        raise InputError(
            f"{target} exists, and is not an unedited draft, so it is kept. Choose another "
            "output, or replace it with --force."
        )


def _located(draft: StudyDraft, folder: Path) -> StudyDraft:
    """With paths as seen from the study's folder."""
    survey = dict(draft.survey)
    for name in survey.keys() & _FILE_KEYS:
        if all(_is_path(e) or isinstance(e, dict) for e in survey[name].value):
            files = [_relative(each, folder) for each in survey[name].value]
            survey[name] = replace(survey[name], value=files)
        else:
            survey[name] = Proposal(UNFILLED, "The path at which you save the data frame.")
    return replace(draft, survey=survey)


def _relative(file: Path | dict[str, Any], folder: Path) -> str | dict[str, Any]:
    if isinstance(file, dict):
        return file | {"path": _relative(file["path"], folder)}
    file = file.parent.resolve() / file.name
    same_drive = file.anchor == folder.resolve().anchor
    return Path(os.path.relpath(file, folder.resolve()) if same_drive else file).as_posix()


def _choice(name: str, proposal: Proposal) -> str:
    value = proposal.value
    value = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
    shown = f"{name} = {toml_value(value)}" if value is not None else f"{name}: none"
    return shown if proposal.is_unfilled else f"{shown}\n{_item(proposal.reason, '    ')}"


def _item(text: str, bullet: str) -> str:
    indent = " " * (len(bullet) or 4)
    return fill(text, 100, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False)
