"""The study file: every judgement that goes into a card."""

import re
import tomllib
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from povcard.card.card import Unit
from povcard.card.model import Document, Model, NameList, Sql, validate_model
from povcard.core.errors import InputError
from povcard.core.files import read_text
from povcard.core.limits import MAX_INDICATORS, MAX_LINES, MAX_QUESTIONS, MAX_STUDY_BYTES, YEARS
from povcard.io.servers import PARENT_KEYS
from povcard.io.sources import has_sheets
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.indicator_spec import IndicatorSpec

UNFILLED = "FILL IN"  # what a draft has where only its user can tell


class FileSheet(Model):
    """A file with the sheets to read from it: `{ path = "kobo.xlsx", sheet = "roster" }`."""

    path: Path
    sheet: NameList = ()


def _files(value: Any) -> tuple[Any, ...]:
    files = value if isinstance(value, list | tuple) else (value,)
    return tuple(FileSheet.model_validate(e) if isinstance(e, dict) else e for e in files)


Files = Annotated[tuple[Any, ...], BeforeValidator(_files)]


class SurveySettings(Model):
    """`[survey]`. A file is a path, a path with its sheet or, from Python, a frame."""

    file: Files = Field(min_length=1)
    members: Files = ()
    id: NameList = ()
    same_id: dict[str, str] = Field({})
    take_first: NameList = ()
    year: int | None = Field(None, ge=YEARS.start, lt=YEARS.stop)
    welfare: str | None = None
    poor: str | None = None
    size: str | None = None
    weight: str | None = None
    strata: NameList = ()
    cluster: str | None = None
    fpc: str | None = None
    where: Sql | None = None
    sheet: NameList = ()
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for file in (*self.file, *self.members):
            if not isinstance(file, str | Path | FileSheet) and not hasattr(file, "columns"):
                raise ValueError(f"a file must be a path in quotes, not {file!r}.")
        if self.welfare and self.poor:
            raise ValueError("give `welfare` or a ready outcome `poor`, not both.")
        if len(self.file) > 1 and not self.id:
            raise ValueError("files are joined on `id`: name its column.")
        if strays := set(self.same_id.values()) - {*self.id, *PARENT_KEYS.values()}:
            raise ValueError(f"`same_id` names {min(strays)!r}, which is not a column of `id`.")
        return self


class Line(Model):
    """A number or a column to hold against welfare, or else a ready 0/1 outcome."""

    value: Annotated[float, Field(gt=0, strict=True)] | str | None = None
    welfare: str | None = None
    poor: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.value is None) == (self.poor is None) or (self.poor and self.welfare):
            raise ValueError("a line is a `value`, with `welfare` if it has its own, or `poor`.")
        return self


class ReportSettings(Model):
    """`[report]`."""

    groups: NameList = ()
    outcomes: NameList = ()
    lengths: bool = True


def _line(value: Any) -> Any:
    return value if isinstance(value, dict | Line) else {"value": value}


class Study(Document):
    """A survey, its poverty lines, the indicators that a card may use, and how to build it."""

    survey: SurveySettings
    lines: dict[str, Annotated[Line, BeforeValidator(_line)]] = Field({}, max_length=MAX_LINES)
    card: CardSettings = Field(default_factory=CardSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    indicators: dict[str, IndicatorSpec] = Field({}, max_length=MAX_INDICATORS)
    _path: Path | None = PrivateAttr(None)

    @classmethod
    def load(cls, path: str | Path) -> "Study":
        path = Path(path)
        text = read_text(path, MAX_STUDY_BYTES)
        if unfilled := unfilled_lines(text):
            raise InputError(f"{path} is an unfinished draft. Fill in\n  " + "\n  ".join(unfilled))
        try:
            data = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{path}: this is not a study's TOML: {error}. Put text in straight quotes, "
                "type any no-break space again as a plain one, and write a Windows path with / or "
                "in 'single quotes'."
            ) from None
        study = validate_model(cls, data, str(path))
        study._path = path
        return study

    def changed(self, **sections: dict[str, Any]) -> "Study":
        """A copy with some keys replaced: `study.changed(card={"method": "pmt"})`."""
        data: dict[str, Any] = dict(self)
        for name, changes in sections.items():
            data[name] = dict(data.get(name, {})) | changes
        study = validate_model(Study, data, self.name)
        study._path = self._path
        return study

    def with_survey(self, **keys: Any) -> "Study":
        """With keys of `[survey]` replaced, but for those that are None."""
        return self.changed(survey={k: value for k, value in keys.items() if value is not None})

    def with_card(self, **keys: Any) -> "Study":
        """With keys of `[card]` replaced, but for those that are None."""
        given = {name: value for name, value in keys.items() if value is not None}
        if given.keys() & CutoffRule.model_fields.keys():
            given = dict(CutoffRule()) | given
        return self.changed(card=given) if given else self

    @property
    def name(self) -> str:
        return str(self._path or "the study")

    @property
    def unit(self) -> Unit:
        return self.card.unit or ("people" if self.survey.size else "households")

    @property
    def all_lines(self) -> dict[str, Line]:
        """A ready outcome counts as the first line."""
        ready = {"poor": Line(poor=self.survey.poor)} if self.survey.poor else {}
        return ready | self.lines

    @property
    def outcomes(self) -> set[str]:
        """The columns or SQL that define poverty."""
        named = [name for line in self.all_lines.values() for name in (line.welfare, line.poor)]
        return set(filter(None, (self.survey.welfare, *named)))

    @property
    def input_paths(self) -> list[Path]:
        files = map(self.locate, (*self.survey.file, *self.survey.members))
        return [each for each in (self._path, *files) if isinstance(each, Path)]

    def locate(self, file: Any) -> Any:
        """A path is relative to the study file; a frame is itself."""
        file = file.path if isinstance(file, FileSheet) else file
        if not isinstance(file, str | Path):
            return file
        return (self._path.parent if self._path else Path()) / Path(file).expanduser()

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, line in self.lines.items():
            if not (line.poor or line.welfare or self.survey.welfare):
                raise ValueError(f"the line {name!r} needs `welfare`, in [survey] or its own.")
        if self.survey.poor and "poor" in self.lines:
            raise ValueError("`poor` in [survey] is the line 'poor': rename the one in [lines].")
        if self.survey.welfare and not self.lines:
            raise ValueError("`welfare` needs a poverty line: add [lines], as in national = 1790.")
        if self.card.unit == "people" and not self.survey.size:
            raise ValueError('unit = "people" needs `size` in [survey].')
        self._check_indicators()
        return self

    def _check_indicators(self) -> None:
        outcomes, first = self.outcomes, self.locate(self.survey.file[0])
        has_members = self.survey.members or has_sheets(first) or getattr(first, "repeats", None)
        for name, judgement in self.indicators.items():
            if name in outcomes:
                raise ValueError(f"{name!r} defines poverty, so it cannot be an indicator.")
            if judgement.only and not self.card.by:
                raise ValueError(f"indicators.{name}: `only` needs `by` in [card].")
            if judgement.members and not has_members:
                raise ValueError(f"indicators.{name}: name the file of `members` in [survey].")
        asked = [each for each in self.indicators.values() if each.cost > 0 and not each.only]
        always = sum(each.always for each in asked)
        if always > (self.card.questions or MAX_QUESTIONS):
            raise ValueError(f"{always} indicators are `always`: set `questions` to that or more.")


def unfilled_lines(text: str) -> list[str]:
    """Each with its number, and the comment that says what belongs there."""
    lines = enumerate(text.split("\n"), 1)
    unfilled = re.compile(rf'\s*\w+\s*=\s*"{UNFILLED}"')
    return [f"line {number}: {line.strip()}" for number, line in lines if unfilled.match(line)]


def as_study(study: Study | str | Path) -> Study:
    if not isinstance(study, Study | str | PathLike):
        raise InputError(
            f"Expected a study's path or a povcard.Study; got {type(study).__name__}. "
            "povcard.init drafts a study from data."
        )
    return study if isinstance(study, Study) else Study.load(study)


def is_study(data: object) -> bool:
    """A study may stand where a data file is asked for."""
    if isinstance(data, str | Path):
        return Path(data).suffix.lower() == ".toml"
    return isinstance(data, Study)


def input_paths(*inputs: Any) -> list[str | Path]:
    """The paths among them, and those that any study names."""
    named = [path for each in inputs if is_study(each) for path in as_study(each).input_paths]
    return [each for each in (*inputs, *named) if isinstance(each, str | Path)]
