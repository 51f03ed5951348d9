"""Read all of a table's sheets as the keys of a card."""

from typing import Any

from povcard.card.groups import GroupCard
from povcard.card.question import Question
from povcard.card.table_layout import EXAMPLE_PREFIX, read_code
from povcard.core.limits import MAX_GROUPS, MAX_QUESTIONS
from povcard.core.messages import Note
from povcard.imports.table.answers import described_values, identity, read_choice
from povcard.imports.table.cells import Keys, Row, in_order, simplified
from povcard.imports.table.facts import Facts, member_columns
from povcard.imports.table.lookups import UNKNOWN_RANGE, read_bands, read_lookups
from povcard.imports.table.questions import (
    QuestionReader,
    refuse_repeated_value,
    rows_by_question,
)
from povcard.imports.table.refusals import checked_sql, validated
from povcard.imports.table.scopes import ScopedRows, check_left_over, refuse_group, rows_by_group
from povcard.imports.table.settings import card_settings, settings_row
from povcard.imports.table.sheets import Table
from povcard.imports.table.stops import check_cutoff, read_stop
from povcard.io.cells import key


class Contents:
    """What a table says. Its mistakes are recorded in the table's context.

    Attributes:
        card: The keys of the card.
        groups: The keys of each group, by its name in lower case. Without groups, the name is "".
        exported: What the table said when it was exported, if that is known.
    """

    def __init__(self, table: Table, exported: "Contents | None" = None) -> None:
        self.table, self.exported = table, exported
        self.settings = settings = settings_row(table)
        self.card = card_settings(settings)
        by = settings.text("group column")
        self._scoped = {
            kind: ScopedRows(table.rows(kind), group_column=by if kind == "values" else "")
            for kind in ("questions", "values", "stops", "stop look-up")
        }
        self._by_group = {e: rows_by_group(table.rows(e)) for e in ("card", "look-up", "bands")}
        self._facts = Facts(table.rows("facts"), by)
        details, values = self._scoped["questions"], self._scoped["values"]
        self.reader = QuestionReader(details, values, self._facts, "checksum" in self.card)
        self.groups = self._read_groups(by) if by else {"": Keys(settings, {})}
        for name, group in self.groups.items():
            group |= self._read_group(name, group)
        self.card |= self._grouping(by) if by else self.groups[""]
        self.card |= Keys(settings, {"source_labels": self._facts.labels()})
        self.card |= Keys(settings, {"member_columns": member_columns(table.rows("member facts"))})
        self._check_left_over(bool(by))

    @property
    def questions(self) -> list[Keys]:
        """Return the keys of the questions of all groups."""
        return [each for group in self.groups.values() for each in group.get("questions", ())]

    def exported_group(self, name: str) -> dict[str, Any]:
        """Return a group's keys in the export, where it had the same name or the same values."""
        earlier = self.exported.groups if self.exported else {}
        same = (each for each in earlier.values() if identity(each) == identity(self.groups[name]))
        return earlier.get(name) or next(same, {})

    def _read_groups(self, column: str) -> dict[str, Keys]:
        """Read the sheet of groups. Without it, a group's name on the first sheet is its value."""
        options = described_values(self._scoped["values"].take("", column))
        described = {key(each["code"]): each for each in options}
        named = [rows[0] for name, rows in self._by_group["card"].items() if name]
        groups: dict[str, Keys] = {}
        for row in in_order(self.table.rows("groups")) or named:
            name = row.text("group")
            if not name or name.casefold() in groups:
                row.fault("group", Note("imports.table_group_name"))
                continue
            own = {"values": [Keys(row, {"code": read_code(name)})]}
            choice = read_choice(row, described) if self.table.rows("groups") else {}
            groups[name.casefold()] = Keys(row, own | choice)
        if not 0 < len(groups) <= MAX_GROUPS:
            self.settings.fault("group column", Note("imports.table_groups", limit=MAX_GROUPS))
        answers = [{"values": each["values"], "points": 0} for each in groups.values()]
        refusal = validated(Question, {"column": column, "answers": answers})
        if groups and isinstance(refusal, Note):
            refuse_repeated_value(refusal, list(groups.values()), self.settings)
        return groups

    def _grouping(self, column: str) -> dict[str, Any]:
        expression = checked_sql(self.settings, "group expression")
        keys = {"column": column, "label": self.settings.wording("group question")}
        keys |= {"expression": expression, **self._facts.sources("", column, expression)}
        return {"by": Keys(self.settings, keys), "groups": list(self.groups.values())}

    def _read_group(self, name: str, group: Keys) -> Keys:
        exported = self.exported_group(name)
        earlier = {each["column"]: each for each in exported.get("questions", ())}
        questions = [
            self.reader.read(name, column, rows, earlier.get(column))
            for column, rows in rows_by_question(self._by_group["card"].get(name, [])).items()
        ]
        self._check_questions(group, questions, earlier)
        constant = self.setting_row(group, "constant").points("constant")
        cutoff = self.setting_row(group, "cut-off").number("cut-off")
        keys = Keys(group.row, {"questions": questions, "constant": constant, "cutoff": cutoff})
        rows, scores = self._rows("look-up", name), self._score_range(keys)
        lookups = read_lookups(self.table, rows, exported.get("lookup", ()), scores)
        keys |= Keys(group.row, {"lookup": lookups, "bands": read_bands(self._rows("bands", name))})
        # Stop rules go with the look-up that they were fitted with.
        for question in questions if lookups or "lookup" not in exported else ():
            self._add_stop(name, keys, question, earlier.get(question["column"], {}))
        return keys

    def setting_row(self, group: Keys, name: str) -> Row:
        """Return the row that has a group's cut-off or constant: its own, or the settings."""
        if group.row is self.settings or (self.settings.text(name) and not group.row.text(name)):
            return self.settings
        if self.settings.text(name) and all(e.row.text(name) for e in self.groups.values()):
            self.settings.fault(name, Note("imports.table_set_by_groups"))
        return group.row

    def _rows(self, kind: str, group: str) -> list[Row]:
        return self._by_group[kind].get(group) or self._by_group[kind].get("", [])

    def _score_range(self, group: Keys) -> tuple[float, float]:
        """Return the range of a typed card's scores. That of a fitted card may be out of date."""
        if self.reader.is_fitted or self.reader.without_points or not self.table.rows("look-up"):
            return UNKNOWN_RANGE
        return UNKNOWN_RANGE if self.table.context.faults else unchecked_group(group).score_range

    def _check_questions(
        self, group: Keys, questions: list[Keys], exported: dict[str, Keys]
    ) -> None:
        if not questions and group.row is not self.settings:
            group.row.fault("group", Note("imports.table_empty_group"))
        if len(questions) > MAX_QUESTIONS:
            questions[-1].row.fault("column", Note("imports.table_too_many", limit=MAX_QUESTIONS))
        for each in (each for each in questions[:MAX_QUESTIONS] if each["column"] not in exported):
            if each["column"].startswith(EXAMPLE_PREFIX):
                each.row.fault("column", Note("imports.table_example", column=each["column"]))
            for other in (other for other in questions if _is_stray_answer(each, other)):
                each.row.fault("column", Note("imports.table_stray_answer", other=other["column"]))

    def _add_stop(self, name: str, group: Keys, question: Keys, exported: dict[str, Any]) -> None:
        rows = self._scoped["stops"].take(name, question["column"])
        lookup_rows = self._scoped["stop look-up"].take(name, question["column"])
        if rows:
            lines = [each["line"] for each in group.get("lookup", ())]
            question["stop"] = read_stop(self.table, rows, lookup_rows, lines, exported)
            group["stops_made_for"] = cutoff = group.get("cutoff")
            check_cutoff(rows[0], cutoff, self.setting_row(group, "cut-off"))

    def _check_left_over(self, has_groups: bool) -> None:
        """Refuse the rows that no group, question or expression took."""
        for by_group in self._by_group.values():
            for name, rows in by_group.items():
                if name and not has_groups:
                    rows[0].fault("group", Note("imports.table_no_group_column"))
                elif name and name not in self.groups:
                    refuse_group(rows[0], self.groups)
        if not self.questions:
            if not self.table.context.faults:
                self.table.context.sheet_fault("card", Note("imports.table_no_questions"))
            return
        columns, gone = {each["column"] for each in self.questions}, self._gone()
        for sheet in (*self._scoped.values(), *self._facts.sheets.values()):
            check_left_over(sheet, self.groups, columns, gone)
        exported_facts = self.exported.table.rows("facts") if self.exported else []
        self._facts.check_unread({row.text("column") for row in exported_facts})

    def _gone(self) -> dict[str, str | None]:
        """Return the export's columns, each with its new name if its question seems renamed."""
        if not self.exported:
            return {}
        gone: dict[str, str | None] = {e["column"]: None for e in self.exported.questions}
        kept = {each["column"] for each in self.questions}
        new = {_outline(e): e["column"] for e in self.questions if e["column"] not in gone}
        dropped = (each for each in self.exported.questions if each["column"] not in kept)
        return gone | {each["column"]: new.get(_outline(each)) for each in dropped}


def _is_stray_answer(question: Keys, other: Keys) -> bool:
    """Return whether a question is only one answer of another, whose name it misspells."""
    if len(question.get("answers", ())) != 1 or question is other or "answers" not in other:
        return False
    is_worded_alike = "label" in question and question["label"] == other.get("label")
    return is_worded_alike or simplified(question["column"]) == simplified(other["column"])


def _outline(question: Keys) -> object:
    """Return a question's answers and points, without its name and wording."""
    answers = frozenset((identity(each), each["points"]) for each in question.get("answers", ()))
    return answers, question.get("coefficient"), question.get("per_unit", {}).get("points")


def unchecked_group(group: Keys) -> GroupCard:
    """Return a group with its constant and those of its questions that are valid, and no more."""
    read = [validated(Question, each) for each in group.get("questions", ())]
    questions = [each for each in read if isinstance(each, Question)]
    nothing = Question(column="nothing", coefficient=0)
    return GroupCard.model_construct(
        questions=tuple(questions or [nothing]), constant=group.get("constant", 0)
    )
