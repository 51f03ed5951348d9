"""The result of `init`, and its summary."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from povcard.core.errors import InputError
from povcard.core.json_values import to_jsonable
from povcard.core.messages import Note, tr
from povcard.drafting.proposals import ImpliedFigures, Proposal, StudyDraft
from povcard.drafting.study_file import check_lines, file_lines, implied_lines, toml_value
from povcard.rendering.results import Result
from povcard.rendering.terminal import Block, Verbatim
from povcard.survey.study import Study, unfilled_lines


@dataclass(frozen=True, repr=False)
class DraftedStudy(Result):
    """A study drafted from raw survey files, with the reason for each choice.

    Attributes:
        draft: Every proposal as data. `proposals` and `indicators` give them as tables.
        implied: The totals and the poverty rates that the choices imply, for every line.
        text: The text of the study file.
        file: The path to which it was written, or None.
    """

    draft: StudyDraft
    implied: ImpliedFigures
    text: str
    file: Path | None

    @property
    def study(self) -> Study:
        """The draft as a study that `build` takes. An unfinished draft raises InputError."""
        if any(each.is_unfilled for each in self.draft.proposals):
            raise InputError("drafting.unfinished", lines=unfilled_lines(self.text))
        return Study(**self.draft.sections())

    @property
    def ready(self) -> bool:
        """Whether the study file has nothing left to fill in."""
        return not self.to_fill

    @property
    def to_fill(self) -> list[str]:
        """The lines of the study file that only the user can fill in."""
        return list(map(str, unfilled_lines(self.text)))

    @property
    def messages(self) -> list[Note]:
        """What the files could not settle, and the user should check, as coded notes."""
        return [*self.draft.reading_notes, *self.draft.checks]

    @property
    def checks(self) -> list[str]:
        """What the files could not settle, and the user should check."""
        return list(map(str, self.messages))

    @property
    def poverty_rate(self) -> float | None:
        """The share under the first line: of people, or of households if their size is unknown."""
        return next(iter(self.implied.rates.values()), None)

    @property
    def population(self) -> float | None:
        """The number of people that the sample stands for, if the weights and sizes give one."""
        return self.implied.population

    @property
    def proposals(self) -> pl.DataFrame:
        """A row for each key of `[survey]` and `[lines]` but the files, with its value as TOML."""
        sections = {"survey": self.draft.survey_choices, "lines": self.draft.lines}
        rows = [
            {"section": section, "key": key, **to_jsonable(each), "value": _value_text(each)}
            for section, proposals in sections.items()
            for key, each in proposals.items()
        ]
        texts = dict.fromkeys(("section", "key", "value", "reason", "check"), pl.String)
        return pl.DataFrame(rows, {**texts, "runners_up": pl.List(pl.String)})

    @property
    def indicators(self) -> pl.DataFrame:
        """A row for each column or derived indicator, with why it is included or left out."""
        rows = [each.settings | to_jsonable(each) for each in self.draft.indicators]
        texts = dict.fromkeys(("name", "file", "kind", "label", "members", "reason"), pl.String)
        return pl.DataFrame(rows, {**texts, "included": pl.Boolean})

    def blocks(self) -> Iterator[Block]:
        draft, included = self.draft, sum(each.included for each in self.draft.indicators)
        lines = {tr("line {name}", name=name): p for name, p in draft.lines.items() if p.value}
        yield "\n".join(file_lines(draft))
        yield "\n".join(_proposal_text(*item) for item in (draft.survey_choices | lines).items())
        yield tr(
            "{included:indicators} proposed; {left_out:columns} left out, each with its reason.",
            included=included,
            left_out=len(draft.indicators) - included,
        )
        advice = tr("Compare these with the published figures.")
        yield "\n".join([*implied_lines(self.implied), advice])
        if checks := check_lines(draft.reading_notes, draft.checks):
            yield "\n  - ".join([tr("Check:"), *checks])
        yield from self._next_step()

    def to_dict(self) -> dict[str, Any]:
        draft = self.draft
        # The list is reversed so that, of two columns with one name, the first gives the reason.
        left_out = {each.name: each.reason for each in draft.indicators[::-1] if not each.included}
        figures = {
            "file": self.file,
            "ready": self.ready,
            "to_fill": self.to_fill,
            "checks": self.checks,
            "poverty_rate": self.poverty_rate,
            **to_jsonable(self.implied),
            "files": draft.files,
            "survey": draft.survey_choices,
            "lines": draft.lines,
            "indicators": draft.sections()["indicators"],
            "left_out": left_out,
        }
        return dict(to_jsonable(figures))

    def _next_step(self) -> Iterator[Block]:
        if self.to_fill and self.file:
            heading = tr("Wrote {file}, which is not finished. Fill in", file=self.file)
            yield "\n  ".join([heading, *self.to_fill])
        elif self.to_fill:
            yield "\n  ".join([tr("Still to fill in:"), *self.to_fill])
        if self.file:
            build = tr("{command.build:{study} -o card}", study=shlex.quote(self.file.as_posix()))
            yield Verbatim(
                tr("Wrote {file}. Read it, then run: {build}", file=self.file, build=build)
                if self.ready
                else tr("Then run: {build}", build=build)
            )


def _value_text(proposal: Proposal) -> str | None:
    return None if proposal.value is None else toml_value(proposal.value, unwrap_single=True)


def _proposal_text(key: str, proposal: Proposal) -> str:
    value = _value_text(proposal)
    heading = f"{key} = {value}" if value else tr("{key}: none", key=key)
    return heading if proposal.is_unfilled else f"{heading}\n    {proposal.reason}"
