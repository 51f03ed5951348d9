"""The one scorer: a card's rules, run in Polars."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.expressions.to_polars import DTYPES, step_column, to_polars
from povcard.expressions.tree import NamedNode, columns_read
from povcard.io.dictionary import dictionary_of
from povcard.io.options import ReadingOptions
from povcard.scoring.binding import Binding
from povcard.scoring.matching import without_numbering
from povcard.scoring.rules import answer_rule, build_rules, check_ids, questions_by_step
from povcard.stats.arrays import Ints


class Scorer:
    """Scores frames that share their headers, such as the chunks of one file."""

    def __init__(self, card: Card, binding: Binding) -> None:
        self.rules, self.binding = build_rules(card), binding
        self._matchers = {
            step.name: Matcher(step) for step in self.rules.steps if columns_read(step.node)
        }
        self._listed = {
            name: each for name, each in questions_by_step(card).items() if each.options
        }
        # What follows reads only steps, so it is the same for every file.
        self._sums = [_typed(s, {}) for s in self.rules.steps if s.name not in self._matchers]
        self._outputs = [_typed(each, {}).alias(each.name) for each in self.rules.outputs[:-1]]
        self._problem = lru_cache(lambda types: _typed(self.rules.outputs[-1], dict(types)))
        check_ids(card, binding.ids)

    def score(self, frame: pl.DataFrame) -> pl.DataFrame:
        ids = [frame[header].alias(name) for name, header in self.binding.ids.items()]
        return pl.DataFrame([*ids, *self.results(frame)[0]])

    def results(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series | None]:
        """The output columns; and, on a card with groups, the index of each household's."""
        steps = self.steps(self.binding.answers(frame))
        table = steps.with_columns(self._outputs).select(o.name for o in self.rules.outputs[:-1])
        # Text is slow to make, and few rows need it.
        problems = pl.repeat(None, frame.height, dtype=pl.String, eager=True).alias("problem")
        if table["asked"].has_nulls():
            rows = table["asked"].is_null().arg_true()
            reasons = steps[rows].with_columns(self._problem(tuple(steps.schema.items())))
            problems = problems.scatter(rows, reasons[step_column("problem")])
        return pl.DataFrame([*table, problems]), steps.get_column(
            step_column("group"), default=None
        )

    def steps(self, answers: pl.DataFrame) -> pl.DataFrame:
        """The answers, and each step of the rules under its `step_column`."""
        table = self._matched(answers)
        if respelled := self._without_numbering(table):
            table = self._matched(answers.with_columns(respelled))
        for step in self._sums:
            table = table.with_columns(step)
        return table

    def _matched(self, answers: pl.DataFrame) -> pl.DataFrame:
        return answers.with_columns(each.match(answers) for each in self._matchers.values())

    def _without_numbering(self, table: pl.DataFrame) -> list[pl.Series]:
        """Respell answers such as "1. Thatch". Only cells that found no answer are looked at."""
        columns: dict[str, pl.Series] = {}
        for step, question in self._listed.items():
            column, unread = table[question.column], table[step_column(step)]
            if column.dtype == pl.String and unread.has_nulls():
                texts = column.filter(unread.is_null()).drop_nulls().unique()
                texts = texts.filter(texts.str.contains(r"^\s*[0-9]"))
                if len(texts) and (found := without_numbering(question, texts)):
                    columns[column.name] = columns.get(column.name, column).replace(found)
        return list(columns.values())


class Matcher:
    """A rule on one column. Answers repeat, so the rule runs on each distinct value once."""

    def __init__(self, step: NamedNode) -> None:
        (self._column,) = columns_read(step.node)
        self._rule = lru_cache(lambda dtype: _typed(step, {self._column: dtype}))
        self._last: tuple[pl.Series, pl.Series] | None = None

    def match(self, answers: pl.DataFrame) -> pl.Series:
        values = answers[self._column]
        dictionary = dictionary_of(values)
        if dictionary is None:
            return self._run(values)
        last = self._last
        if last is None or not last[0].equals(dictionary.values, check_dtypes=True):
            last = self._last = dictionary.values, self._run(dictionary.values)
        return dictionary.spread(last[1])

    def _run(self, values: pl.Series) -> pl.Series:
        return values.to_frame(self._column).select(self._rule(values.dtype)).to_series()


def evaluate(step: NamedNode, answers: pl.DataFrame) -> pl.Series:
    """The value, for each row, of a rule that reads one column."""
    return Matcher(step).match(answers)


def answers_given(question: Question, answers: pl.DataFrame) -> Ints:
    """Each row's answer, by index; one past the last where it has none."""
    found = evaluate(NamedNode("answer", "whole", answer_rule(question)), answers)
    return found.fill_null(len(question.answers)).to_numpy()


def _typed(step: NamedNode, schema: Mapping[str, pl.DataType]) -> pl.Expr:
    return to_polars(step.node, schema).cast(DTYPES[step.type]).alias(step_column(step.name))


def scorer_for(
    card: Card, headers: tuple[str, ...], ids: tuple[str, ...], reading: ReadingOptions
) -> Scorer:
    """Return the scorer for a table without value labels.

    It is kept, since making the rules is most of the work of scoring one household.
    """
    return _scorer(_Same(card), headers, ids, replace(reading, sheet=None))  # a list has no hash


@dataclass(frozen=True)
class _Same:
    """A card as a key. Its wordings are dictionaries, so it has no hash of its own."""

    card: Card

    def __hash__(self) -> int:
        return id(self.card)


@lru_cache(maxsize=16)
def _scorer(
    same: _Same, headers: tuple[str, ...], ids: tuple[str, ...], reading: ReadingOptions
) -> Scorer:
    same.card.require_fit()
    return Scorer(same.card, Binding(same.card, headers, None, ids, reading))
