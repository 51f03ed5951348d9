"""The card: all that is needed to score a household, and no household's data."""

from collections import Counter
from hashlib import sha256
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from povcard.card import storage
from povcard.card.checksum import checksum_of
from povcard.card.correlations import Correlations
from povcard.card.model import Document, Model, NameList, Sql, Wording, validate_model
from povcard.card.monitoring import Monitoring
from povcard.card.monitoring import Unit as Unit
from povcard.card.question import (
    Answer,
    Column,
    Lookup,
    MemberColumns,
    Options,
    Question,
    Sources,
    languages_of,
)
from povcard.core.errors import InputError
from povcard.core.files import write_texts
from povcard.core.json_values import canonical_json
from povcard.core.limits import MAX_GROUPS, MAX_MEMBERS, MAX_QUESTIONS
from povcard.core.messages import Note
from povcard.io.options import ReadingOptions

# A card's shortcuts to higher layers are looked up when they are called, and are never imported.
_SCORE_FRAME = "povcard.registry.frames:score_frame"
_CARD_TEXT = "povcard.rendering.card_text:card_text"
_CARD_HTML = "povcard.rendering.notebook:card_html"


class GroupCard(Model):
    """The questions, look-up and cut-off of one group, or of everyone."""

    label: Wording | None = None
    values: Options = Field((), description="The values of the card's `by` column.")
    questions: tuple[Question, ...] = Field(min_length=1, max_length=MAX_QUESTIONS)
    cutoff: int | None = Field(None, description="A score at or under this is eligible.")
    stops_made_for: int | None = Field(None, description="The cut-off of the stop rules.")
    lookup: tuple[Lookup, ...] = ()

    @property
    def score_range(self) -> tuple[int, int]:
        ranges = [question.points_range for question in self.questions]
        return sum(low for low, _ in ranges), sum(high for _, high in ranges)

    @property
    def length(self) -> int:
        """The questions that a full interview has to ask."""
        return sum(question.cost > 0 for question in self.questions)

    @property
    def has_stops(self) -> bool:
        return any(question.stop for question in self.questions)

    @property
    def lines(self) -> tuple[str, ...]:
        return tuple(lookup.line for lookup in self.lookup)

    def without_stops(self) -> Self:
        questions = tuple(each.model_copy(update={"stop": None}) for each in self.questions)
        return self.model_copy(update={"questions": questions, "stops_made_for": None})

    @model_validator(mode="after")
    def _check(self) -> Self:
        for names in ([question.column for question in self.questions], self.lines):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            if repeated:
                raise InputError("card.repeated_name", name=repeated[0])
        if self.has_stops and (self.cutoff is None or self.stops_made_for != self.cutoff):
            raise InputError("card.stops_for_other_cutoff")
        for question in self.questions:
            if question.stop and tuple(each.line for each in question.stop.lookup) != self.lines:
                raise InputError("card.stop_lacks_lookup", column=question.column)
        return self

    def check_fit(self) -> None:
        """Refuse look-ups and stop rules that cannot belong to these questions."""
        if self.questions[-1].stop:
            raise InputError("card.stop_after_last")
        for lookup in self.lookup:
            line, start, lowest = lookup.line, lookup.scores[0], self.score_range[0]
            if lookup.likelihoods[0] < lookup.likelihoods[-1]:
                raise InputError("card.lookup_reversed", line=line)
            if start > lowest:
                raise InputError("card.lookup_starts_late", line=line, start=start, lowest=lowest)


class Grouping(Sources, Column):
    """The column that says which group's questions a household is asked."""

    expression: Sql | None = None


class Origin(Model):
    """The year of the card's survey, and the names of its design columns."""

    year: int | None = None
    id: NameList = ()
    size: str | None = None
    most_size: int | None = Field(None, ge=1, description="The greatest credible household size.")
    weight: str | None = None
    strata: NameList = ()
    cluster: str | None = None
    fingerprint: str | None = Field(None, description="Tells that survey from any other.")

    @property
    def size_limit(self) -> int:
        """The most members that a household may have, for it to be counted in people."""
        return self.most_size or MAX_MEMBERS


class Card(Document):
    """A poverty scorecard. Lower scores are poorer."""

    format: Literal[1, 2] = storage.FORMAT
    checksum: str | None = Field(None, description="Ties the points to their look-ups.")
    name: Wording | None = None
    method: str | None = None
    unit: Unit = "households"
    survey: Origin = Field(default_factory=Origin)
    sole_questions: tuple[Question, ...] = Field((), alias="questions")
    cutoff: int | None = None
    stops_made_for: int | None = None
    lookup: tuple[Lookup, ...] = ()
    by: Grouping | None = None
    groups: tuple[GroupCard, ...] = Field((), max_length=MAX_GROUPS)
    average_questions: float | None = Field(None, description="What the stop rules aim at.")
    member_columns: MemberColumns | None = None
    monitoring: Monitoring | None = None
    correlations: tuple[Correlations, ...] = Field((), max_length=MAX_GROUPS + 1)

    @property
    def sheets(self) -> tuple[GroupCard, ...]:
        """One for each group; just one without `by`."""
        return self.groups or (GroupCard.model_construct(**self._sole_sheet()),)

    @property
    def questions(self) -> tuple[Question, ...]:
        """In asking order; with groups, each group's in turn."""
        return tuple(question for sheet in self.sheets for question in sheet.questions)

    @property
    def group_question(self) -> Question | None:
        """`by` as a question, whose points are the index of the group."""
        if self.by is None:
            return None
        answers = tuple(
            Answer(label=sheet.label, values=sheet.values, points=index)
            for index, sheet in enumerate(self.groups)
        )
        return Question(**dict(self.by), answers=answers, cost=0)

    @property
    def inputs(self) -> tuple[Question, ...]:
        """Every question that reads a column: that of `by`, then the others."""
        return (*filter(None, [self.group_question]), *self.questions)

    @property
    def reads_members(self) -> bool:
        return self.member_columns is not None or any(each.members for each in self.questions)

    @property
    def lines(self) -> tuple[str, ...]:
        return self.sheets[0].lines

    @property
    def languages(self) -> tuple[str, ...]:
        """Empty where all wording is plain text."""
        return tuple(dict.fromkeys(tag for each in self.inputs for tag in languages_of(each)))

    @property
    def has_stops(self) -> bool:
        return any(sheet.has_stops for sheet in self.sheets)

    @property
    def fingerprint(self) -> str:
        """Changes with anything on the card."""
        return sha256(canonical_json(self._contents()).encode()).hexdigest()[:16]

    @property
    def needs_refit(self) -> bool:
        """Whether its points have changed since its look-ups and cut-off were fitted."""
        return self.checksum is not None and self.checksum != checksum_of(self._contents())

    def with_checksum(self) -> "Card":
        """Return the card, marked as one whose look-ups were fitted to its present points."""
        return self.model_copy(update={"checksum": checksum_of(self._contents())})

    def require_fit(self, name: str | None = None) -> None:
        """Refuse a card that needs a refit."""
        if self.needs_refit:
            raise InputError("card.needs_refit", name=name or Note("card.unnamed_card"))

    def with_sheets(self, sheets: tuple[GroupCard, ...]) -> "Card":
        """The same card with other questions, look-ups or cut-offs."""
        parts = dict(sheets[0]) if self.by is None else {"groups": sheets}
        kept = {name: value for name, value in self if name != "sole_questions"}
        return Card(**kept | {k: v for k, v in parts.items() if k not in ("label", "values")})

    def without_stops(self) -> "Card":
        """The full interview."""
        if not self.has_stops and not self.average_questions:
            return self
        sheets = tuple(sheet.without_stops() for sheet in self.sheets)
        full = self.with_sheets(sheets).model_copy(update={"average_questions": None})
        return full.with_checksum() if self.checksum and not self.needs_refit else full

    def score(
        self,
        frame: Any,
        *,
        id: Any = None,
        accept_labels: bool = False,
        accept_codes: bool = False,
        decimal: str | None = None,
    ) -> Any:
        """Score a Polars or pandas frame: a Polars row for each of its rows, in order.

        A Spark DataFrame gives a Spark DataFrame.
        """
        score_frame = resolve_name(_SCORE_FRAME)
        return score_frame(
            self, frame, id, ReadingOptions(None, None, decimal, accept_labels, accept_codes)
        )

    def to_json(self) -> str:
        head = {"format": storage.FORMAT, "fingerprint": self.fingerprint}
        head |= {"checksum": self.checksum} if self.checksum else {}
        return storage.readable(head | self._contents()) + "\n"

    def save(self, path: str | Path) -> None:
        write_texts({Path(path): self.to_json()})

    @classmethod
    def load(cls, path: str | Path) -> "Card":
        data, saved_fingerprint = storage.read(Path(path))
        card = validate_model(cls, data, str(path))
        return card._from_format_1(saved_fingerprint) if card.format == 1 else card

    @classmethod
    def schema_of_file(cls) -> dict[str, Any]:
        """The JSON Schema of a saved card."""
        schema = cls.model_json_schema()
        schema["properties"] |= {name: {"type": "string"} for name in storage.IGNORED_KEYS}
        return schema

    def __repr__(self) -> str:
        return str(resolve_name(_CARD_TEXT)(self))

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return str(resolve_name(_CARD_HTML)(self))

    def _contents(self) -> dict[str, Any]:
        # Without defaults, a key that a later release adds leaves old fingerprints as they are.
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"format", "checksum"})

    def _from_format_1(self, saved_fingerprint: object) -> "Card":
        """Give a built card the checksum that format 1 lacked. Its fingerprint stays the same."""
        card = self.model_copy(update={"format": storage.FORMAT})
        if card.checksum or not card.survey.fingerprint:
            return card
        # An edit may be mere rewording, unless the totals no longer span what they were fitted to.
        changed = any(e.scores[-1] > s.score_range[1] for s in card.sheets for e in s.lookup)
        changed |= card.method == "joint" and any(s.score_range != (0, 100) for s in card.sheets)
        if changed and saved_fingerprint != card.fingerprint:
            return card.model_copy(update={"checksum": "changed"})
        return card.with_checksum()

    def _sole_sheet(self) -> dict[str, Any]:
        shared = {name: getattr(self, name) for name in ("cutoff", "stops_made_for", "lookup")}
        return {"questions": self.sole_questions, **shared}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.by is None and not self.groups:
            if not self.sole_questions:
                raise InputError("card.no_questions")
            GroupCard.model_validate(self._sole_sheet())
        elif self.by is None or not self.groups or not all(each.values for each in self.groups):
            raise InputError("card.incomplete_groups")
        elif self.sole_questions or self.lookup or self.cutoff is not None:
            raise InputError("card.keys_outside_groups")
        elif len({(sheet.lines, sheet.cutoff is None) for sheet in self.groups}) > 1:
            raise InputError("card.groups_differ")
        else:
            _ = self.group_question  # Building it refuses a value that two groups list.
        if not self.needs_refit:  # A changed card must open, for povcard cutoff to refit it.
            for sheet in self.sheets:
                sheet.check_fit()
        return self


def as_card(card: Card | str | Path, to_refit: bool = False) -> Card:
    """Return the card or load it. One that needs a refit is refused, unless it is to get one."""
    if not isinstance(card, Card | str | PathLike):
        raise InputError("card.not_a_card", type=type(card).__name__)
    loaded = card if isinstance(card, Card) else Card.load(card)
    if not to_refit:
        loaded.require_fit(None if card is loaded else str(card))
    return loaded
