"""The study file, which records every choice that goes into a card."""

import re
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from povcard.card.model import Document, Model, NameList, Sql, validate_model
from povcard.card.monitoring import Unit
from povcard.core.errors import InputError
from povcard.core.files import read_text
from povcard.core.limits import MAX_INDICATORS, MAX_LINES, MAX_QUESTIONS, MAX_STUDY_BYTES, YEARS
from povcard.core.messages import Note
from povcard.io.servers import PARENT_KEYS
from povcard.io.sources import has_sheets
from povcard.survey.card_settings import CardSettings, CutoffRule
from povcard.survey.indicator_spec import IndicatorSpec

UNFILLED = "FILL IN"  # A draft has this wherever only its user can supply the value.


class FileSheet(Model):
    """A file with the sheets to read from it: `{ path = "kobo.xlsx", sheet = "roster" }`."""

    path: Path
    sheet: NameList = ()


def _as_files(value: Any) -> tuple[Any, ...]:
    files = value if isinstance(value, list | tuple) else (value,)
    return tuple(FileSheet.model_validate(e) if isinstance(e, dict) else e for e in files)


Files = Annotated[tuple[Any, ...], BeforeValidator(_as_files)]


class SurveySettings(Model):
    """The `[survey]` section. A file is a path, a path with its sheet or, from Python, a frame."""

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
                raise InputError("survey.file_not_a_path", value=repr(file))
        if self.welfare and self.poor:
            raise InputError("survey.welfare_and_poor")
        if len(self.file) > 1 and not self.id:
            raise InputError("survey.files_need_id")
        if strays := set(self.same_id.values()) - {*self.id, *PARENT_KEYS.values()}:
            raise InputError("survey.same_id_not_in_id", column=min(strays))
        return self


class Line(Model):
    """A poverty line: a number or column to compare with welfare, or else a ready 0/1 outcome."""

    value: Annotated[float, Field(gt=0, strict=True)] | str | None = None
    welfare: str | None = None
    poor: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.value is None) == (self.poor is None) or (self.poor and self.welfare):
            raise InputError("survey.invalid_line")
        return self


class ReportSettings(Model):
    """The `[report]` section: the groups, other outcomes and card lengths that a report shows."""

    groups: NameList = ()
    outcomes: NameList = ()
    lengths: bool = True


def _as_line(value: Any) -> Any:
    return value if isinstance(value, dict | Line) else {"value": value}


class Study(Document):
    """A survey, its poverty lines, the indicators that a card may use, and how to build the card.

    The arguments are the sections of a study file, as dictionaries with the same keys. A study is
    immutable, and making one checks its keys but opens no data file.

    Args:
        survey: The `file`, which may be a path or a Polars or pandas frame, and its columns, such
            as `welfare` or `poor`, `size`, `weight`, `strata` and `cluster`.
        lines: The poverty lines by name, each a number, a column or a dictionary. The card is
            built for the first.
        card: The `method`, the number of `questions`, the rule for the cut-off and so on.
        report: The `groups` and other `outcomes` for which the report gives results.
        indicators: The columns that a card may use, each with its `kind` and other settings.

    Raises:
        InputError: A key is unknown, or its value is not allowed.

    Examples:
        >>> study = povcard.Study(
        ...     survey={"file": "demo/survey.dta", "welfare": "spending", "size": "hhsize"},
        ...     lines={"national": 1100},
        ...     indicators={"rooms": {"kind": "number"}, "tv": {"kind": "yes_no"}},
        ... )
        >>> study.unit
        'people'
    """

    survey: SurveySettings
    lines: dict[str, Annotated[Line, BeforeValidator(_as_line)]] = Field({}, max_length=MAX_LINES)
    card: CardSettings = Field(default_factory=CardSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    indicators: dict[str, IndicatorSpec] = Field({}, max_length=MAX_INDICATORS)
    _path: Path | None = PrivateAttr(None)

    @classmethod
    def load(cls, path: str | Path) -> "Study":
        """Read a study from a TOML file.

        Args:
            path: The file. The paths inside it are relative to its folder.

        Returns:
            The checked study.

        Raises:
            InputError: The file cannot be read, is an unfinished draft, or has a faulty key.

        Examples:
            >>> list(povcard.Study.load("demo/study.toml").lines)
            ['national', 'food']
        """
        path = Path(path)
        text = read_text(path, MAX_STUDY_BYTES)
        if unfilled := unfilled_lines(text):
            raise InputError("survey.unfinished_draft", path=path, lines=unfilled)
        try:
            data = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError("survey.not_toml", reason=str(error)).within(path) from None
        study = validate_model(cls, data, str(path))
        study._path = path
        return study

    def changed(
        self,
        *,
        survey: Mapping[str, Any] | None = None,
        lines: Mapping[str, Any] | None = None,
        card: Mapping[str, Any] | None = None,
        report: Mapping[str, Any] | None = None,
        indicators: Mapping[str, Any] | None = None,
    ) -> "Study":
        """Return a copy with some keys replaced. Every key that is not named keeps its value.

        Args:
            survey: Keys of `[survey]`.
            lines: Poverty lines to add or replace.
            card: Keys of `[card]`.
            report: Keys of `[report]`.
            indicators: Indicators to add, or to replace whole.

        Returns:
            The checked copy.

        Examples:
            >>> povcard.Study.load("demo/study.toml").changed(card={"method": "pmt"}).card.method
            'pmt'
        """
        data: dict[str, Any] = dict(self)
        sections = {"survey": survey, "lines": lines, "card": card, "report": report}
        for name, changes in (sections | {"indicators": indicators}).items():
            if changes is not None:
                data[name] = {**dict(data[name]), **changes}
        study = validate_model(Study, data, self.name)
        study._path = self._path
        return study

    def with_survey(self, **keys: Any) -> "Study":
        """Return a copy with these keys of `[survey]` replaced. A value of None is ignored."""
        return self.changed(survey={k: value for k, value in keys.items() if value is not None})

    def with_card(self, **keys: Any) -> "Study":
        """Return a copy with these keys of `[card]` replaced. A value of None is ignored.

        A rule for the cut-off replaces the study's own rule, whichever key that uses.
        """
        given = {name: value for name, value in keys.items() if value is not None}
        if given.keys() & CutoffRule.model_fields.keys():
            given = dict(CutoffRule()) | given
        return self.changed(card=given) if given else self

    @property
    def name(self) -> str:
        """Return what messages call the study, which is its path if it came from a file."""
        return str(self._path or Note("survey.unnamed_study"))

    @property
    def unit(self) -> Unit:
        """Return what rates count: the card's `unit`, or else people if sizes are known."""
        return self.card.unit or ("people" if self.survey.size else "households")

    @property
    def all_lines(self) -> dict[str, Line]:
        """Return the poverty lines by name. A ready outcome, `poor` in `[survey]`, comes first."""
        ready = {"poor": Line(poor=self.survey.poor)} if self.survey.poor else {}
        return ready | self.lines

    @property
    def outcomes(self) -> set[str]:
        """Return the columns or SQL that define poverty."""
        named = [name for line in self.all_lines.values() for name in (line.welfare, line.poor)]
        return set(filter(None, (self.survey.welfare, *named)))

    @property
    def input_paths(self) -> list[Path]:
        """Return the paths of the study file and of the data files that it names."""
        files = map(self.locate, (*self.survey.file, *self.survey.members))
        return [each for each in (self._path, *files) if isinstance(each, Path)]

    def locate(self, file: Any) -> Any:
        """Return a file's path, resolved from the study's folder. A frame is returned as it is."""
        file = file.path if isinstance(file, FileSheet) else file
        if not isinstance(file, str | Path):
            return file
        return (self._path.parent if self._path else Path()) / Path(file).expanduser()

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, line in self.lines.items():
            if not (line.poor or line.welfare or self.survey.welfare):
                raise InputError("survey.line_needs_welfare", line=name)
        if self.survey.poor and "poor" in self.lines:
            raise InputError("survey.line_named_poor")
        if self.survey.welfare and not self.lines:
            raise InputError("survey.welfare_needs_line")
        if self.card.unit == "people" and not self.survey.size:
            raise InputError("survey.people_need_size")
        self._check_indicators()
        return self

    def _check_indicators(self) -> None:
        outcomes, first = self.outcomes, self.locate(self.survey.file[0])
        has_members = self.survey.members or has_sheets(first) or getattr(first, "repeats", None)
        for name, spec in self.indicators.items():
            if name in outcomes:
                raise InputError("survey.outcome_as_indicator", name=name)
            if spec.only and not self.card.by:
                raise InputError("survey.only_needs_by", name=name)
            if spec.members and not has_members:
                raise InputError("survey.members_need_file", name=name)
        self.check_room(self.card.questions or MAX_QUESTIONS)

    def check_room(self, questions: int) -> None:
        """Refuse a number of questions that has no room for the indicators `always` asked."""
        counted = [each for each in self.indicators.values() if each.cost > 0 and not each.only]
        if (always := sum(each.always for each in counted)) > questions:
            raise InputError("survey.too_many_always", count=always)


def unfilled_lines(text: str) -> list[Note]:
    """Return the lines of a draft that are still to be filled in, each with its number."""
    unfilled = re.compile(rf'\s*\w+\s*=\s*"{UNFILLED}"')
    return [
        Note("survey.numbered_line", number=number, text=line.strip())
        for number, line in enumerate(text.split("\n"), 1)
        if unfilled.match(line)
    ]


def as_study(study: Study | str | Path) -> Study:
    """Return a study as it is, or load it from a path."""
    if not isinstance(study, Study | str | PathLike):
        raise InputError("survey.not_a_study", type=type(study).__name__)
    return study if isinstance(study, Study) else Study.load(study)


def is_study(data: object) -> bool:
    """Return whether an argument that may be a data file is a study, or a study's path."""
    if isinstance(data, str | Path):
        return Path(data).suffix.lower() == ".toml"
    return isinstance(data, Study)


def input_paths(*inputs: Any) -> list[str | Path]:
    """Return the paths among some inputs, and the paths that any study among them names."""
    named = [path for each in inputs if is_study(each) for path in as_study(each).input_paths]
    return [each for each in (*inputs, *named) if isinstance(each, str | Path)]
