"""The card: all that is needed to score a household, and no household's data."""

from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, Self, overload

import polars as pl
from pydantic import Field, model_validator

from povcard.card import storage
from povcard.card.bands import Band
from povcard.card.checksum import CHANGED, checksum_of
from povcard.card.correlations import Correlations
from povcard.card.groups import GroupCard, Grouping, check_derivations
from povcard.card.model import Document, Wording, languages_in, validate_model
from povcard.card.monitoring import Monitoring, Origin, Unit
from povcard.card.question import Answer, Lookup, Points, Question, Score, languages_of
from povcard.card.scale import Predicts, Scale, scale_of
from povcard.card.values import MemberColumns
from povcard.core.errors import InputError
from povcard.core.files import write_texts
from povcard.core.json_values import json_digest
from povcard.core.limits import MAX_BANDS, MAX_GROUPS
from povcard.core.messages import Note
from povcard.core.names import Names
from povcard.io.options import ReadingOptions

# A card's shortcuts to higher layers are looked up when they are called, and are never imported.
_SCORE_FRAME = "povcard.registry.frames:score_frame"
_CARD_TEXT = "povcard.rendering.card_text:card_text"
_CARD_HTML = "povcard.rendering.notebook:card_html"

REFIT = "refit"  # the method of a card whose points povcard fitted, but not its questions


class Card(Document):
    """A poverty scorecard, or a formula that predicts welfare.

    `povcard.build` makes a card from a survey, and `Card.load` reads a saved one. A card can also
    be typed in, with the keys of its JSON file as keywords. It cannot be changed once it is made.

    Attributes:
        name: The card's title, as one text or as a text for each language.
        method: The method that built it, such as "joint".
        unit: Whether its rates count "people" or "households".
        survey: The year of its survey, and the names of that survey's design columns.
        higher_is_poorer: Whether a higher score means poorer. By default a lower one does.
        predicts: "welfare" or "log_welfare", if the score predicts that. The cut-off and the bands
            are then in money.
        constant: Points that every household starts with.
        cutoff: The least poor score that is eligible. With groups, each group has its own.
        bands: Named ranges of scores, such as wealth quintiles.
        lookup: For each poverty line, the likelihood of poverty at each score.
        by: The column that puts a household in a group, if the card has groups.
        groups: The questions, look-ups and cut-off of each group.

    Examples:
        >>> answers = [{"values": ["Earth"], "points": 0}, {"values": ["Tile"], "points": 8}]
        >>> card = povcard.Card(questions=[{"column": "floor", "answers": answers}], cutoff=5)
        >>> scores = card.score(pl.DataFrame({"floor": ["Tile", "Earth"]}))
        >>> scores.select("score", "eligible").rows()
        [(8, False), (0, True)]
        >>> povcard.Card.load("demo/card.json").lines
        ('national', 'food')
    """

    format: Literal[1, 2] = storage.FORMAT
    checksum: str | None = Field(None, description="Ties the points to their look-ups.")
    name: Wording | None = None
    method: str | None = None
    unit: Unit = "households"
    survey: Origin = Field(default_factory=Origin)
    higher_is_poorer: bool = False
    predicts: Predicts | None = Field(None, description="Puts the cut-off and the bands in money.")
    sole_questions: tuple[Question, ...] = Field((), alias="questions")
    constant: Points = 0
    cutoff: Score | None = None
    stops_made_for: int | None = None
    lookup: tuple[Lookup, ...] = ()
    bands: tuple[Band, ...] = Field((), max_length=MAX_BANDS)
    by: Grouping | None = None
    groups: tuple[GroupCard, ...] = Field((), max_length=MAX_GROUPS)
    average_questions: float | None = Field(None, description="What the stop rules aim at.")
    source_labels: dict[str, Wording] = Field({}, description="Of the columns of expressions.")
    member_columns: MemberColumns | None = None
    monitoring: Monitoring | None = None
    correlations: tuple[Correlations, ...] = Field((), max_length=MAX_GROUPS + 1)

    @property
    def group_cards(self) -> tuple[GroupCard, ...]:
        """The questions, look-ups and cut-off of each group. A card without groups has one."""
        return self.groups or (GroupCard.model_construct(**self._ungrouped_keys()),)

    @property
    def questions(self) -> tuple[Question, ...]:
        """The questions in the order in which they are asked, one group's after another's."""
        return tuple(
            question for group_card in self.group_cards for question in group_card.questions
        )

    @property
    def group_question(self) -> Question | None:
        """The column `by` as a question whose points are the group's index, or None."""
        if self.by is None:
            return None
        answers = tuple(
            Answer(label=group_card.label, values=group_card.values, points=index)
            for index, group_card in enumerate(self.groups)
        )
        return Question(**dict(self.by), answers=answers, cost=0)

    @property
    def inputs(self) -> tuple[Question, ...]:
        """Every question that reads a column: the group's question, then the others."""
        return (*filter(None, [self.group_question]), *self.questions)

    @property
    def reads_members(self) -> bool:
        """Whether any question is worked out from a file of household members."""
        return self.member_columns is not None or any(each.members for each in self.questions)

    @property
    def lines(self) -> tuple[str, ...]:
        """The names of the poverty lines for which the card gives likelihoods."""
        return self.group_cards[0].lines

    @property
    def languages(self) -> tuple[str, ...]:
        """The languages of the card's wording. It is empty if no wording names a language."""
        tags = [tag for each in self.inputs for tag in languages_of(each)]
        return tuple(dict.fromkeys([*tags, *languages_in(self.source_labels.values())]))

    @property
    def is_built(self) -> bool:
        """Whether povcard chose its questions. A published card is not built, even if refitted."""
        return self.method not in (None, REFIT)

    @property
    def scale(self) -> Scale:
        """The decimals and the direction of the card's scores, and what they predict."""
        constants = [each.constant for each in self.group_cards]
        return scale_of(self.questions, constants, self.higher_is_poorer, self.predicts)

    @property
    def has_bands(self) -> bool:
        """Whether each scored household is given a named band."""
        return bool(self.group_cards[0].bands)

    @property
    def can_stop(self) -> bool:
        """Whether it may have stop rules, which need whole points on which lower is poorer.

        A stop leaves no score, so the card may have no bands and no prediction either.
        """
        has_extras = self.has_bands or any(each.constant for each in self.group_cards)
        return self.scale == Scale() and not has_extras

    @property
    def has_stops(self) -> bool:
        """Whether stop rules can end an interview early."""
        return any(group_card.has_stops for group_card in self.group_cards)

    @property
    def fingerprint(self) -> str:
        """A code of 16 characters that identifies the card, and changes with anything on it."""
        return json_digest(self._contents())

    @property
    def needs_refit(self) -> bool:
        """Whether the points have changed since the look-ups and the cut-off were fitted."""
        return self.checksum is not None and self.checksum != checksum_of(self._contents())

    def with_checksum(self) -> "Card":
        """Return the card, marked as one whose look-ups were fitted to its present points."""
        return self.model_copy(update={"checksum": checksum_of(self._contents())})

    def require_fit(self, name: str | None = None) -> None:
        """Raise `InputError` if the card needs a refit. The error calls the card `name`."""
        if self.needs_refit:
            raise InputError("card.needs_refit", name=name or Note("card.unnamed_card"))

    def with_group_cards(self, group_cards: tuple[GroupCard, ...]) -> "Card":
        """Return a copy with other questions, look-ups or cut-offs, given as in `group_cards`."""
        parts = dict(group_cards[0]) if self.by is None else {"groups": group_cards}
        kept = {name: value for name, value in self if name != "sole_questions"}
        return Card(**kept | {k: v for k, v in parts.items() if k not in ("label", "values")})

    def without_stops(self) -> "Card":
        """Return the card without its stop rules, so that every question is asked."""
        if not self.has_stops and not self.average_questions:
            return self
        group_cards = tuple(group_card.without_stops() for group_card in self.group_cards)
        full = self.with_group_cards(group_cards).model_copy(update={"average_questions": None})
        return full.with_checksum() if self.checksum and not self.needs_refit else full

    @overload
    def score(
        self,
        frame: pl.DataFrame | pl.LazyFrame,
        *,
        id: Names | None = None,
        accept_labels: bool = False,
        accept_codes: bool = False,
        decimal: Literal[".", ","] | None = None,
    ) -> pl.DataFrame: ...

    @overload
    def score(
        self,
        frame: object,
        *,
        id: Names | None = None,
        accept_labels: bool = False,
        accept_codes: bool = False,
        decimal: Literal[".", ","] | None = None,
    ) -> Any: ...

    def score(
        self,
        frame: object,
        *,
        id: Names | None = None,
        accept_labels: bool = False,
        accept_codes: bool = False,
        decimal: Literal[".", ","] | None = None,
    ) -> Any:
        """Score each row of a data frame. For a file, use `povcard.score`.

        Args:
            frame: A Polars, pandas or Spark frame, or an Arrow table, with a household a row.
            id: The column or columns that identify a household, if not the card's own.
            accept_labels: Go on if value labels differ from the card's, as translated ones do.
            accept_codes: Go on if the answers' codes look reversed, but are really the card's.
            decimal: The decimal mark of numbers that are held as text. It is found if omitted.

        Returns:
            A row for each row of `frame`, in order, with the id, `score`, a likelihood for each
            line, `eligible`, `asked` and, for a household that is left unscored, `problem`. It also
            has `predicted` if the card predicts welfare, and `band` if the card has bands. It is
            a Polars frame, or a Spark frame for a Spark frame.

        Raises:
            InputError: A column is missing, the codes look wrong, or the card needs a refit.
        """
        reading = ReadingOptions(None, None, decimal, accept_labels, accept_codes)
        return resolve_name(_SCORE_FRAME)(self, frame, id, reading)

    def to_json(self) -> str:
        """Return the text of the card's JSON file."""
        head = {"format": storage.FORMAT, "fingerprint": self.fingerprint}
        head |= {"checksum": self.checksum} if self.checksum else {}
        return storage.format_json(head | self._contents()) + "\n"

    def save(self, path: str | Path) -> None:
        """Write the card as JSON to `path`, in place of any file that is there."""
        write_texts({Path(path): self.to_json()})

    @classmethod
    def load(cls, path: str | Path) -> "Card":
        """Read the card at `path`, which this or any earlier version of povcard saved.

        Raises:
            InputError: The file is not a valid card, or it is from a newer version.
        """
        data, saved_fingerprint = storage.read_keys(Path(path))
        card = validate_model(cls, data, str(path))
        return card._migrate_format_1(saved_fingerprint) if card.format == 1 else card

    @classmethod
    def schema_of_file(cls) -> dict[str, Any]:
        """Return the JSON Schema of a saved card."""
        schema = cls.model_json_schema()
        schema["description"] = schema["description"].partition("\n")[0]  # The rest is for Python.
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

    def _migrate_format_1(self, saved_fingerprint: object) -> "Card":
        """Give a built card the checksum that format 1 lacked. Its fingerprint stays the same."""
        card = self.model_copy(update={"format": storage.FORMAT})
        if card.checksum or not card.survey.fingerprint:
            return card
        # An edit may be mere rewording, unless the totals no longer span what they were fitted to.
        changed = any(e.scores[-1] > s.score_range[1] for s in card.group_cards for e in s.lookup)
        changed |= card.method == "joint" and any(
            s.score_range != (0, 100) for s in card.group_cards
        )
        if changed and saved_fingerprint != card.fingerprint:
            return card.model_copy(update={"checksum": CHANGED})
        return card.with_checksum()

    def _ungrouped_keys(self) -> dict[str, Any]:
        shared = ("constant", "cutoff", "stops_made_for", "lookup", "bands")
        return {"questions": self.sole_questions, **{name: getattr(self, name) for name in shared}}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.by is None and not self.groups:
            if not self.sole_questions:
                raise InputError("card.no_questions")
            GroupCard.model_validate(self._ungrouped_keys())
        elif self.by is None or not self.groups or not all(each.values for each in self.groups):
            raise InputError("card.incomplete_groups")
        elif any(self._ungrouped_keys().values()) or self.cutoff is not None:
            raise InputError("card.keys_outside_groups")
        elif len({(each.lines, each.cutoff is None, not each.bands) for each in self.groups}) > 1:
            raise InputError("card.groups_differ")
        else:
            _ = self.group_question  # Building it refuses a value that two groups list.
        self._check_scale()
        if terms := {each.column for each in self.questions if each.is_derived_term}:
            check_derivations(each for each in self.inputs if each.column in terms)
        return self

    def _check_scale(self) -> None:
        if self.predicts and self.higher_is_poorer:
            raise InputError("card.welfare_higher_is_poorer")
        if self.has_stops and not self.can_stop:
            raise InputError("card.cannot_stop")
        # A changed card must open, so that it can be refitted.
        scale, is_fitted = self.scale, not self.needs_refit
        for each in self.group_cards:
            if self.predicts == "log_welfare" and each.cutoff is not None and each.cutoff <= 0:
                raise InputError("card.money_not_positive", amount=each.cutoff)
            if is_fitted:
                each.check_fit(scale)


def as_card(card: Card | str | Path, to_refit: bool = False) -> Card:
    """Return the card or load it. One that needs a refit is refused, unless it is to get one."""
    if not isinstance(card, Card | str | PathLike):
        raise InputError("card.not_a_card", type=type(card).__name__)
    loaded = card if isinstance(card, Card) else Card.load(card)
    if not to_refit:
        loaded.require_fit(None if card is loaded else str(card))
    return loaded
