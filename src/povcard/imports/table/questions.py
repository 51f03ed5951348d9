"""Read a question from its rows on the first sheet, and from those on the further sheets."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from povcard.card import table_layout as layout
from povcard.card.question import PerUnit, Question
from povcard.core.messages import Note
from povcard.imports.table.answers import described_values, identity, range_start, read_answer
from povcard.imports.table.cells import Keys, Row, holder, in_order, shared_wording
from povcard.imports.table.facts import Facts, limits_of
from povcard.imports.table.refusals import check, checked_sql, refuse, validated
from povcard.imports.table.scopes import ScopedRows
from povcard.io.cells import NO_WORDS, YES_WORDS, key, stored_value

_TOTAL = re.compile(r"(totals?|sum|max(imum)?)( score| points)?:?", re.I)
_ANSWER_COLUMNS = ("points", "values", "from", "below", "up to", "blank", "type")


def rows_by_question(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Split a group's rows by their question, which need be named only on its first row.

    If the sheet gives no short names at all, a question's wording is its name.
    """
    if len(rows) > 1 and _is_total(rows[-1], rows[:-1]):
        _pass_over(rows[-1])
        rows = rows[:-1]
    has_names = any(row.text("column") for row in rows)
    columns, column, wording = {}, "", ""
    for row in rows:
        own = next(iter(row.texts("question").values()), "")
        if row.text("column") or (own and not has_names):
            column, wording = row.text("column") or own, own
        elif own and own != wording and not _gives_answer(row):
            _pass_over(row)
            continue
        elif not column or (own and own != wording):
            row.fault("column", Note("imports.table_no_name"))
            continue
        columns[row] = column
    questions = defaultdict(list)
    for row in in_order(list(columns)):
        questions[columns[row]].append(row)
    for column, each in list(questions.items()):
        if len(each) == each[0].filled == 1:
            row = questions.pop(column)[0]
            if _gives_answer(row):
                row.fault("column", Note("imports.table_no_name"))
            _pass_over(row)
    if rows and list(questions) != [e for e in dict.fromkeys(columns.values()) if e in questions]:
        rows[0].context.note(Note("imports.table_order_kept", sheet=rows[0].sheet))
    return questions


def _is_total(row: Row, above: Sequence[Row]) -> bool:
    """Return whether the last row sums up the others. Total may also be a real answer."""
    words = [row.text("column"), *row.texts("question").values(), *row.texts("answer").values()]
    words = list(filter(None, words))
    if len(words) != 1 or not _TOTAL.fullmatch(words[0]) or row.text("type") or row.text("values"):
        return False
    if row.texts("answer"):
        points = [each.number("points") or 0 for each in above]
        return max(points) != row.number("points") == sum(points)
    return words[0] != above[-1].text("column")


def _gives_answer(row: Row) -> bool:
    return bool(row.texts("answer")) or any(map(row.text, _ANSWER_COLUMNS))


def _pass_over(row: Row) -> None:
    """Leave out a heading, a footnote or a total."""
    row.context.note(Note("imports.table_row_not_read", sheet=row.sheet, row=row.position))


@dataclass
class QuestionReader:
    """Reads questions, and keeps the rows whose points are left for a refit to find.

    Attributes:
        is_fitted: Whether the card has a checksum, so that a change needs a refit in any case.
    """

    details: ScopedRows
    values: ScopedRows
    facts: Facts
    is_fitted: bool
    without_points: list[Row] = field(default_factory=list)

    def read(self, group: str, column: str, rows: list[Row], exported: Keys | None) -> Keys:
        """Read one question. `exported` is that question as the export had it."""
        earlier = exported.get("answers", ()) if exported else ()
        options = described_values(self.values.take(group, column))
        refused = [each for each in options if each.row.flag("accepted") is False]
        described = {key(each["code"]): each for each in options}
        types = {row: row.choice("type", layout.TYPES) for row in rows if _gives_answer(row)}
        rules = [row for row, each in types.items() if each in ("coefficient", "per step")]
        answers = [read_answer(row, described, earlier) for row in types if row not in rules]
        all_rows = [*rows, *self.details.take(group, column)]
        keys = {"column": column, "answers": answers, "not_accepted": refused}
        question = Keys(rows[0], keys | _details(all_rows, answers))
        question |= self.facts.sources(group, column, question.get("expression"))
        for row in rules[1:]:
            row.fault("type", Note("imports.table_several_rules"))
        question |= _rule(rules[0], types[rules[0]]) if rules else {}
        self._check_points(question, list(types), earlier)
        if not types:
            rows[0].fault("answer", Note("imports.table_no_answer"))
        if all(row.faulty <= {"points"} for row in all_rows):
            _check_question(question, all_rows, [*rules, *types][0])
        return question

    def _check_points(self, question: Keys, rows: list[Row], exported: Sequence[Keys]) -> None:
        """Refuse empty points, but for a whole question or a fitted card's new answer."""
        empty = [row for row in rows if not row.text("points")]
        answers, known = question.get("answers", ()), set(map(identity, exported))
        new = [each.row for each in answers if self.is_fitted and identity(each) not in known]
        for row in empty if len(empty) < len(rows) else ():
            if row not in new:
                row.fault("points", Note("imports.table_no_points"))
        self.without_points += empty
        # All of the question's points become 0, by which a later export knows it to have none.
        for answer in answers:
            answer["points"] = 0 if empty else answer.get("points", 0)
        if empty and "per_unit" in question:
            question["per_unit"] |= {"points": 0, "base": 0}
        if empty and "coefficient" in question:
            question["coefficient"] = 0


def _details(rows: list[Row], answers: list[Keys]) -> dict[str, Any]:
    """Read what a question's rows share."""
    cell = {name: holder(rows, name) for name in layout.QUESTION_COLUMNS}
    kind, whole = cell["kind"].choice("kind", layout.KINDS), cell["whole"].flag("whole")
    whole = any(each.row.text("up to") for each in answers) if whole is None else whole
    limits, refuses = limits_of(rows), cell["fractions"].choice("fractions", layout.FRACTIONS)
    allowed = limits | {"whole": whole if refuses is None else refuses}
    if (cost := cell["cost"].number("cost")) is not None and cost < 0:
        cell["cost"].fault("cost", Note("imports.table_negative"))
    return {
        "label": shared_wording(rows, "question"),
        "kind": kind or ("yes_no" if _is_yes_or_no(answers) else None),
        "whole": whole,
        "allowed": allowed if limits or refuses is not None else None,
        "missing_codes": cell["missing codes"].codes("missing codes"),
        "expression": checked_sql(cell["expression"], "expression"),
        "members": cell["members"].text("members") or None,
        "cost": cost,
        "concealable": cell["concealable"].flag("concealable"),
    }


def _is_yes_or_no(answers: list[Keys]) -> bool:
    codes = {key(option["code"]) for each in answers for option in each.get("values", ())}
    return len(codes) == 2 and all(codes.intersection(words) for words in (YES_WORDS, NO_WORDS))


def _rule(row: Row, kind: str | None) -> dict[str, Any]:
    """Read a row whose points are for each unit of a number."""
    unused = ["values", "below", "blank"]
    unused += ["from", "up to", "step", "base"] if kind == "coefficient" else []
    for name in filter(row.text, unused):
        row.fault(name, Note("imports.table_not_for_type", name=name, type=kind))
    points = row.points("points") or 0
    if kind == "coefficient":
        return {"coefficient": points}
    keys = {"low": row.number("from"), "high": row.number("up to"), "step": row.number("step")}
    rule = Keys(row, keys | {"points": points, "base": row.points("base")})
    if not row.text("up to"):
        row.fault("up to", Note("imports.table_no_last_step"))
    if rule.get("step", 1) <= 0:
        row.fault("step", Note("imports.table_not_positive"))
    check(PerUnit, rule, row)
    return {"per_unit": rule}


def _check_question(question: Keys, rows: list[Row], rule_row: Row) -> None:
    """Record the model's refusal of a question in the row that causes it."""
    if not isinstance(refusal := validated(Question, question), Note):
        return
    answers = question.get("answers", ())

    def last(test: Callable[[Keys], bool]) -> Row:
        return next((each.row for each in reversed(answers) if test(each)), rule_row)

    match refusal.code:
        case "card.ranges_overlap":
            refuse(last(lambda each: range_start(each) == refusal.values["start"]), refusal)
        case "card.repeated_value":
            refuse_repeated_value(refusal, answers, holder(rows, "missing codes"))
        case "card.several_blank_answers":
            refuse(last(lambda each: "blank" in each), refusal)
        case "card.number_with_values":
            refuse(last(lambda each: "values" in each), refusal)
        case "card.ranges_need_number":
            name = next((e for e in ("kind", "least", "most") if holder(rows, e).text(e)), "kind")
            refuse(holder(rows, name), refusal, name)
        case _:
            refuse(rule_row, refusal)


def refuse_repeated_value(refusal: Note, answers: Sequence[Keys], missing: Row) -> None:
    """Record that a value is listed twice, in the last cell that lists it."""
    value = refusal.values["value"]
    options = [e for answer in answers for e in answer.get("values", ()) if key(e["code"]) == value]
    if len(options) < 2:
        refuse(missing, Note(refusal.code, value=stored_value(value)), "missing codes")
    else:
        row, code = options[-1].row, options[-1]["code"]
        refuse(row, Note(refusal.code, value=code), "values" if row.text("values") else "answer")
