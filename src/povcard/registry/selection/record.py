"""The result of `povcard.select`: a record that is enough to audit a list, and to repeat it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.labels import score_label
from povcard.core.formatting import format_number
from povcard.core.messages import Note, ntr, tr
from povcard.registry.scores import RegistryResult
from povcard.registry.selection.quota import QuotaRule
from povcard.registry.tally import ProblemCount
from povcard.rendering.results import files_block, note_blocks
from povcard.rendering.terminal import Block, TextTable

_MAX_AREAS_SHOWN = 40


@dataclass(frozen=True)
class AreaRecord:
    """One area's draw. `places` and `filled` are in the rule's unit; other counts, households."""

    area: str | None
    places: int
    filled: int = 0
    scored: int = 0
    selected: int = 0
    tied: int = 0
    drawn: int = 0
    last_ticket: str | None = None
    last_likelihood: float | None = None
    last_score: float | None = None
    last_predicted: float | None = None


@dataclass(frozen=True, repr=False)
class Selection(RegistryResult):
    """A list of beneficiaries. Its JSON is the audit record.

    Attributes:
        version: The version of povcard that drew the list.
        card: The card's fingerprint.
        input: The name of the registry.
        input_sha256: The SHA-256 of its file or, for a frame or a study, of the cells read.
        options: The columns and the reading options that were used.
        rule: The quota: its `kind`, `amount`, `unit`, `transfer` and column of areas, `by`.
        seed: The seed of the lottery.
        households: The number of rows read.
        selected: The number of households on the list.
        people: The number of people in them, if the rule counts people.
        cost: What the list costs, if the rule is a budget.
        unscored: The number of households that could not be ranked.
        reasons: Why they could not, as in `Scores`. `reasons_frame` has the same as a table.
        areas: The counts and the last ticket of each area, or of the whole registry without `by`.
            `areas_frame` has the same as a table.
        messages: What was taken on trust or left unused. `notes` has the same as text.
        outputs: The files written, under "selected", "unscored" and "audit".
        output_sha256: The SHA-256 of the list's file.
        frame: The selected households, or None if they were written to a file.
        unscored_frame: The unscored households, or None if they were written to a file.
    """

    version: str
    card: str
    input: str
    input_sha256: str
    options: dict[str, Any]
    rule: QuotaRule
    seed: int
    households: int
    selected: int
    people: int | None
    cost: float | None
    unscored: int
    reasons: list[ProblemCount]
    areas: list[AreaRecord]
    messages: list[Note]
    outputs: dict[str, Path] = field(default_factory=dict)
    output_sha256: str | None = None
    frame: pl.DataFrame | None = None
    unscored_frame: pl.DataFrame | None = None

    @property
    def scored(self) -> int:
        """Return the number of households that were ranked."""
        return self.households - self.unscored

    @property
    def areas_frame(self) -> pl.DataFrame:
        """Return a row for each of the `areas`."""
        return pl.DataFrame(self.areas, infer_schema_length=None)

    def blocks(self) -> Iterator[Block]:
        """Yield the rule, the counts, the reasons for unscored households, and each area's draw."""
        yield "\n".join([_rule_text(self.rule), self._totals_text(), *self._margin_lines()])
        yield self._unscored_block()
        yield from note_blocks(self.messages)
        if self.rule.by:
            yield _area_table(self.rule.by, self.areas[:_MAX_AREAS_SHOWN])
        if (more := len(self.areas) - _MAX_AREAS_SHOWN) > 0:
            yield tr("The audit record has {more:areas} more.", more=more)
        yield tr("Card {card}.", card=self.card)
        yield files_block(list(self.outputs.values()))

    def _totals_text(self) -> str:
        text = ntr(
            "Selected {n:,} of {count:,} scored household",
            "Selected {n:,} of {count:,} scored households",
            self.scored,
            n=self.selected,
        )
        if self.people is not None:
            people = Note("registry.people", count=self.people)
            text = tr("{selected}, with {people}", selected=text, people=people)
        if self.cost is not None:
            text = tr("{selected}, at a cost of {cost:,.15g}", selected=text, cost=self.cost)
        return f"{text}."

    def _margin_lines(self) -> Iterator[str]:
        score, chance = self.areas[0].last_score, self.areas[0].last_likelihood
        last = [] if score is None else [tr("a score of {score}", score=score_label(score))]
        if (money := self.areas[0].last_predicted) is not None:
            last = [tr("a predicted welfare of {money:,.2f}", money=money)]
        last += [] if chance is None else [tr("a likelihood of {chance:.1%}", chance=chance)]
        if last and not self.rule.by:
            yield tr("The last selected have {figures:and}.", figures=last)
        if tied := sum(area.tied for area in self.areas):
            draw = {"seed": self.seed, "drawn": sum(e.drawn for e in self.areas), "tied": tied}
            yield tr("A lottery (seed {seed}) drew {drawn:,} of {tied:,} tied households.", **draw)
        if spare := sum(area.places - area.filled for area in self.areas):
            yield tr(
                "{spare:places} left over: no household remained, or the next in line was too "
                "large.",
                spare=spare,
            )


def _rule_text(rule: QuotaRule) -> str:
    amount, per_person = rule.amount, rule.unit == "people"
    if isinstance(amount, dict):
        quota = tr("a quota ({column})", column=rule.kind)
    elif rule.kind == "budget":
        quota = tr("a budget of {amount:,.15g}", amount=amount)
    elif rule.kind != "share":
        quota = tr("the poorest {number}", number=rule.in_units(int(amount)))
    elif per_person:
        quota = tr("the poorest {percent:.10g}% of the scored people", percent=amount * 100)
    else:
        quota = tr("the poorest {percent:.10g}% of the scored households", percent=amount * 100)
    if rule.by:
        quota = tr("{quota} in each area of {by!r}", quota=quota, by=rule.by)
    if not rule.transfer:
        return tr("Rule: {quota}.", quota=quota)
    if per_person:
        return tr("Rule: {quota}, at {each:,.15g} a person.", quota=quota, each=rule.transfer)
    return tr("Rule: {quota}, at {each:,.15g} a household.", quota=quota, each=rule.transfer)


def _area_table(by: str, areas: list[AreaRecord]) -> TextTable:
    header = [by, tr("Scored"), tr("Selected"), tr("By lottery"), tr("Places"), tr("Filled")]
    rows = [
        [(e.area or "")[:40]]
        + [format_number(n) for n in (e.scored, e.selected, e.drawn, e.places, e.filled)]
        for e in areas
    ]
    return TextTable(header, rows)
