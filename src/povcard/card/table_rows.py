"""Lay a card out as the rows of its table.

The export writes these rows, and the import compares a workbook with them to find what was edited.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from povcard.card import table_layout as layout
from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.card.model import Wording, in_language, languages_in
from povcard.card.question import Answer, Lookup, Question, languages_of
from povcard.card.table_layout import Header, code_text, join_codes, join_texts
from povcard.card.values import Option, Range, Sources
from povcard.io.cells import Scalar

Cell = str | float
Row = dict[Header, Cell]
Scope = tuple[Row, list[Row]]  # the cells that say whom some rows are for, and those rows


class Automatic(str):
    """Text that only shows what other cells say."""


def table_languages(card: Card, added: str | None = None) -> list[str | None]:
    """Return the languages of the table's wording. None is wording that names no language."""
    labels = [card.name, *(band.name for each in card.group_cards for band in each.bands)]
    labels += [option.printed for each in card.inputs for option in each.not_accepted]
    if members := card.member_columns:
        labels += members.source_labels.values()
        labels += [each.printed for known in members.sources.values() for each in known]
    tags = [*(tag for each in card.inputs for tag in languages_of(each)), *card.languages]
    own: list[str | None] = [*tags, *languages_in(labels)]
    return list(dict.fromkeys([*(own or [None]), *filter(None, [added])]))


class TableRows:
    """The rows of a card's table. `sheets` gives them by the name of their sheet."""

    def __init__(self, card: Card, added_language: str | None = None) -> None:
        self.card = card
        self.languages = table_languages(card, added_language)
        self._groups = list(zip(self._group_names(), card.group_cards, strict=True))

    @property
    def sheets(self) -> dict[str, list[Row]]:
        """Return the rows of each sheet. A sheet that the card does not need has none."""
        return {
            "card": _numbered(self._answer_rows()),
            "settings": self._settings(),
            "look-up": [r for name, e in self._groups for r in _lookup_rows(e.lookup, group=name)],
            "bands": _numbered(self._band_rows()),
            "groups": _numbered(self._group_rows()),
            "questions": self._by_column(lambda question: [_question_row(question)], False),
            "values": self._by_column(self._value_rows, True),
            "facts": list(self._fact_rows()),
            "member facts": list(self._member_rows()),
            "stops": [row for row, _ in self._stop_rows()],
            "stop look-up": [row for _, rows in self._stop_rows() for row in rows],
        }

    def _group_names(self) -> list[str | None]:
        if not self.card.groups:
            return [None]
        names = [
            in_language(each.label or _shown(each.values[0])).strip() for each in self.card.groups
        ]
        is_usable = all(names) and len({name.casefold() for name in names}) == len(names)
        return [name if is_usable else f"group {at}" for at, name in enumerate(names, 1)]

    def _questions(self) -> Iterator[tuple[str | None, Question]]:
        return ((name, question) for name, each in self._groups for question in each.questions)

    def _worded(self, name: str, wording: Wording | None) -> Row:
        """Return a wording's cells. One that names no language goes under the first language."""
        texts = {self.languages[0]: wording} if isinstance(wording, str) else wording or {}
        return {(name, tag): text for tag, text in texts.items() if text}

    def _answer_rows(self) -> Iterator[Row]:
        for group, question in self._questions():
            head = _row(group=group, column=question.column)
            head |= self._worded("question", question.label)
            rows = [_rule_row(question)] if question.is_term or question.per_unit else []
            rows += [self._answer_row(question, each) for each in question.answers]
            has_points = question.coefficient or any(question.possible_points)
            if self.card.checksum == layout.UNFITTED and not has_points:
                rows = [{k: v for k, v in row.items() if k[0] != "points"} for row in rows]
            yield from (head | row for row in rows)

    def _answer_row(self, question: Question, answer: Answer) -> Row:
        row = _row(points=answer.points, below=answer.below, blank=answer.blank or None)
        row |= _row(**{"from": answer.start}) | self._choice_cells(answer.label, answer.values)
        if not (answer.label or answer.values):
            text = layout.BLANK_ANSWER
            text = (
                layout.range_notation(*answer.bounds, question.whole) if answer.is_range else text
            )
            row |= {("answer", tag): Automatic(text) for tag in self.languages}
        return row

    def _choice_cells(self, label: Wording | None, options: Sequence[Option]) -> Row:
        """Return an answer's values and wording, which lists the values' own if it has none."""
        row = _row(values=_codes([each.code for each in options]))
        if label or len(options) < 2:
            return row | self._worded("answer", label or next(map(_shown, options), None))
        parts = [self._worded("answer", _shown(each)) for each in options]
        headers = dict.fromkeys(header for part in parts for header in part)
        return row | {e: join_texts(str(part.get(e, "")) for part in parts) for e in headers}

    def _settings(self) -> list[Row]:
        card = self.card
        row = {("name", tag): "" for tag in self.languages} | self._worded("name", card.name)
        row |= _row(direction=_choice(layout.DIRECTIONS, card.higher_is_poorer))
        if not card.by:
            row |= {("cut-off", None): ""} | _row(cut_off=card.cutoff, constant=card.constant)
        row |= _row(predicts=_choice(layout.PREDICTIONS, card.predicts), unit=card.unit)
        row |= _row(id_column=join_texts(card.survey.id), size_column=card.survey.size or "")
        if card.by:
            row |= _row(group_column=card.by.column, group_expression=card.by.expression)
            row |= {("group question", tag): "" for tag in self.languages}
            row |= self._worded("group question", card.by.label)
        if self.languages[0] is None and self.languages[1:]:
            row |= _row(language="en")
        row |= _row(checksum=card.checksum)
        return [_row(setting=layout.header_text(k), value=v) for k, v in row.items()]

    def _band_rows(self) -> Iterator[Row]:
        for group, each in self._groups:
            for band in each.bands:
                limits = _row(group=group, up_to=band.up_to, **{"from": band.start})
                yield limits | self._worded("band", band.name)

    def _group_rows(self) -> Iterator[Row]:
        for name, each in self._groups if self.card.by else ():
            row = _row(group=name, cut_off=each.cutoff, constant=each.constant)
            yield row | self._choice_cells(each.label, each.values)

    def _by_column(self, rows_of: Callable[[Question], list[Row]], with_groups: bool) -> list[Row]:
        """Return each question's rows. Those that all its groups share are given once."""
        scopes: dict[str, list[Scope]] = defaultdict(list)
        for group, question in self._questions():
            scopes[question.column].append((_row(group=group), rows_of(question)))
        by = self.card.group_question
        rows = rows_of(by) if by and with_groups else []
        for column, each in scopes.items():
            rows += _scoped(each, may_share=not by or column != by.column)
        return rows

    def _value_rows(self, question: Question) -> list[Row]:
        rows = []
        for answer in question.answers:
            for option in answer.values:
                # The first sheet shows a value's own wording, unless its answer has another.
                is_hidden = answer.label and (option.printed or len(answer.values) > 1)
                wording = self._worded("answer", _shown(option)) if is_hidden else {}
                rows += [_option_row(option) | wording] if option.label or wording else []
        for option in question.not_accepted:
            wording = self._worded("answer", option.printed)
            rows.append(_option_row(option) | wording | _row(accepted=False))
        return [_row(column=question.column) | row for row in rows]

    def _fact_rows(self) -> Iterator[Row]:
        by = self.card.group_question
        users: dict[str, list[tuple[str | None, Question]]] = defaultdict(list)
        for group, question in [*([(None, by)] if by else []), *self._questions()]:
            for column in dict.fromkeys([*question.source_columns, *_known_columns(question)]):
                users[column].append((group, question))
        for column in dict.fromkeys([*users, *self.card.source_labels]):
            scopes = [
                (_row(group=group, used_by=each.column), self._known_rows(each, column))
                for group, each in users[column]
            ]
            is_read = all(column in each.source_columns for _, each in users[column])
            head = _row(column=column) | self._worded(
                "question", self.card.source_labels.get(column)
            )
            yield from (head | row for row in _scoped(scopes, is_read) or [{}])

    def _member_rows(self) -> Iterator[Row]:
        if (members := self.card.member_columns) is None:
            return
        columns = [*_known_columns(members), *members.source_labels, *members.summaries]
        for column in dict.fromkeys(columns):
            head = _row(column=column) | self._worded("question", members.source_labels.get(column))
            if summary := members.summaries.get(column):
                head |= _row(members=summary.members, skip_blanks=summary.skip_blanks or None)
            yield from (head | row for row in self._known_rows(members, column) or [{}])

    def _known_rows(self, sources: Sources, column: str) -> list[Row]:
        """Return what a column of an expression may hold: a row for each value, and its limits."""
        limits = _row(missing_codes=_codes(sources.source_missing_codes.get(column, ())))
        if allowed := sources.source_ranges.get(column):
            limits |= _range_cells(allowed) | _row(whole=allowed.whole)
        values = [
            _option_row(each) | self._worded("answer", _shown(each))
            for each in sources.sources.get(column, ())
        ]
        return [limits | row for row in values] or [limits] * bool(limits)

    def _stop_rows(self) -> Iterator[tuple[Row, list[Row]]]:
        for group, each in self._groups:
            yield from _stops_of(group, each)


def _row(**cells: Scalar | None) -> Row:
    """Make cells, whose keywords are their headers. A number keeps a spreadsheet's 15 digits."""

    def cell(value: Scalar) -> Cell:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value if isinstance(value, str) else float(f"{value:.15g}")

    names = {name: name.replace("cut_off", "cut-off").replace("_", " ") for name in cells}
    return {(names[name], None): cell(value) for name, value in cells.items() if value is not None}


def _numbered(rows: Iterator[Row]) -> list[Row]:
    return [row | _row(order=number) for number, row in enumerate(rows, 1)]


def _choice(choices: Mapping[str, object], meaning: object) -> str:
    return next(text for text, each in choices.items() if each == meaning)


def _codes(codes: Sequence[Scalar]) -> Scalar | None:
    is_number = len(codes) == 1 and type(codes[0]) is int and abs(codes[0]) < 1e15
    return codes[0] if is_number else join_codes(codes) or None


def _shown(option: Option) -> Wording:
    return option.printed or option.label or code_text(option.code)


def _option_row(option: Option) -> Row:
    labels = {None: option.label} if isinstance(option.label, str) else option.label or {}
    return _row(values=_codes([option.code])) | {("label", k): v for k, v in labels.items()}


def _rule_row(question: Question) -> Row:
    if (rule := question.per_unit) is None:
        return _row(points=question.coefficient, type="coefficient", expression=question.expression)
    row = _row(points=rule.points, type="per step", up_to=rule.high, step=rule.step, base=rule.base)
    return row | _row(**{"from": rule.low})


def _range_cells(allowed: Range) -> Row:
    return _row(least=allowed.least, most=allowed.most, also=_codes(allowed.also))


def _question_row(question: Question) -> Row:
    row = _row(
        column=question.column,
        kind=_choice(layout.KINDS, question.kind),
        whole=question.whole or None,
        missing_codes=_codes(question.missing_codes),
        expression=None if question.is_term else question.expression,
        members=question.members,
        cost=None if question.cost == 1 else question.cost,
        concealable=question.concealable or None,
    )
    if allowed := question.allowed:
        row |= (limits := _range_cells(allowed))
        if not limits or allowed.whole != question.whole:
            row |= _row(fractions=_choice(layout.FRACTIONS, allowed.whole))
    return row


def _known_columns(sources: Sources) -> list[str]:
    return [column for known in sources.source_keys.values() for column in known]


def _scoped(scopes: list[Scope], may_share: bool) -> list[Row]:
    """Return the rows once if all scopes have the same, and otherwise each scope's own."""
    if scopes and may_share and all(rows == scopes[0][1] for _, rows in scopes):
        return scopes[0][1]
    return [scope | row for scope, rows in scopes for row in rows]


def _lookup_rows(lookups: Sequence[Lookup], **head: str | None) -> list[Row]:
    """Return a row for each score at which any line's likelihood changes."""
    rows = []
    for score in sorted({score for each in lookups for score in each.scores}):
        row = _row(**head, score=score)
        for each in lookups:
            if position := bisect_right(each.scores, score):
                row["likelihood", each.line] = float(f"{each.likelihoods[position - 1]:.15g}")
        # A line that starts late keeps its place among the columns.
        rows.append({("likelihood", each.line): "" for each in lookups} | row)
    return rows


def _stops_of(group: str | None, group_card: GroupCard) -> Iterator[tuple[Row, list[Row]]]:
    for question in group_card.questions:
        if stop := question.stop:
            row = _row(group=group, column=question.column, cut_off=group_card.stops_made_for)
            row |= _row(eligible_up_to=stop.eligible_up_to)
            row |= _row(not_eligible_from=stop.not_eligible_from)
            yield row, _lookup_rows(stop.lookup, group=group, column=question.column)
