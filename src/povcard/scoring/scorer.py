"""The scorer, which runs a card's rules in Polars."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from povcard.card.card import Card
from povcard.card.question import Question
from povcard.expressions.to_polars import DTYPES, step_column, to_polars
from povcard.expressions.tree import NamedNode, Node, ValueType, columns_read
from povcard.io.dictionary import dictionary_encode
from povcard.io.options import ReadingOptions
from povcard.scoring.binding import Binding
from povcard.scoring.matching import respell_numbered
from povcard.scoring.question_rules import answer_rule
from povcard.scoring.question_sets import question_sets
from povcard.scoring.rules import build_rules, check_id_names
from povcard.scoring.totals import MIN_ROWS, TabulatedTotals
from povcard.stats.arrays import Ints


class Scorer:
    """A card's rules, compiled for frames that share their headers, such as a file's chunks."""

    def __init__(self, card: Card, binding: Binding) -> None:
        self.rules, self.binding = build_rules(card), binding
        found = {step.name: _matcher_for(step.node, step.type) for step in self.rules.steps}
        self._matchers = {name: matcher for name, matcher in found.items() if matcher}
        subsets = sorted(question_sets(card), key=lambda each: not each.across_groups)
        pairs = (pair for each in subsets for pair in zip(each.steps, each.questions, strict=True))
        self._with_options = {step: question for step, question in pairs if question.options}
        # What follows reads only steps, so it is the same for every file.
        later = [step for step in self.rules.steps if step.name not in self._matchers]
        self._sums = [_compile(step, {}) for step in later]
        self._outputs = [_compile(each, {}).alias(each.name) for each in self.rules.outputs[:-1]]
        self._problem = lru_cache(lambda types: _compile(self.rules.outputs[-1], dict(types)))
        rules = {name: matcher.match for name, matcher in self._matchers.items()}
        self._totals = None if card.scale.whole else TabulatedTotals(card, binding, rules)
        check_id_names(card, binding.ids)

    def score(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Return the ids and the output columns."""
        ids = [frame[header].alias(name) for name, header in self.binding.ids.items()]
        return pl.DataFrame([*ids, *self.results(frame)[0]])

    def results(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series | None]:
        """Return the output columns and, on a card with groups, each household's group index."""
        if self._totals and frame.height >= MIN_ROWS:
            return self._from_totals(frame, self._totals)
        return self._from_all_rules(frame)

    def _from_all_rules(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series | None]:
        steps = self.steps(self.binding.answers(frame))
        table = self._without_problems(steps)
        # Text is slow to make, and few rows need it.
        if table["asked"].has_nulls():
            rows = table["asked"].is_null().arg_true()
            reasons = steps[rows].with_columns(self._problem(tuple(steps.schema.items())))
            table = table.with_columns(
                table["problem"].scatter(rows, reasons[step_column("problem")])
            )
        return table, steps.get_column(step_column("group"), default=None)

    def _from_totals(
        self, frame: pl.DataFrame, totals: TabulatedTotals
    ) -> tuple[pl.DataFrame, pl.Series | None]:
        """Finish the rows that have a total, and take only the others through all the rules."""
        steps = totals.steps(self.binding.cells(frame))
        table = self._without_problems(steps)
        groups = steps.get_column(step_column("group"), default=None)
        if not table["asked"].has_nulls():
            return table, groups
        rows = table["asked"].is_null().arg_true()
        others, their_groups = self._from_all_rules(frame[rows])
        if groups is not None and their_groups is not None:
            groups = groups.scatter(rows, their_groups)
        found = [table[each.name].scatter(rows, each) for each in others if each.count()]
        return table.with_columns(found), groups

    def _without_problems(self, steps: pl.DataFrame) -> pl.DataFrame:
        outputs = steps.with_columns(self._outputs).select(o.name for o in self.rules.outputs[:-1])
        return outputs.with_columns(problem=pl.lit(None, pl.String))

    def steps(self, answers: pl.DataFrame) -> pl.DataFrame:
        """Return the answers, with each step of the rules added under its `step_column`."""
        table = self._match(answers)
        if respelled := self._respell_numbered(table):
            table = self._match(answers.with_columns(respelled))
        for step in self._sums:
            table = table.with_columns(step)
        return table

    def _match(self, answers: pl.DataFrame) -> pl.DataFrame:
        matchers = self._matchers.items()
        return answers.hstack([m.match(answers).alias(step_column(name)) for name, m in matchers])

    def _respell_numbered(self, table: pl.DataFrame) -> list[pl.Series]:
        """Respell answers such as "1. Thatch". Only cells that found no answer are looked at."""
        columns: dict[str, pl.Series] = {}
        for step, question in self._with_options.items():
            column, points = table[question.column], table[step]
            if column.dtype == pl.String and points.has_nulls():
                texts = column.filter(points.is_null()).drop_nulls().unique()
                texts = texts.filter(texts.str.contains(r"^\s*[0-9]"))
                if len(texts) and (found := respell_numbered(question, texts)):
                    columns[column.name] = columns.get(column.name, column).replace(found)
        return list(columns.values())


class Matcher:
    """A rule that reads one column. It runs once for each distinct value, since answers repeat."""

    def __init__(self, step: NamedNode) -> None:
        (self._column,) = columns_read(step.node)
        self._rule = lru_cache(lambda dtype: _compile(step, {self._column: dtype}))
        self._last: tuple[pl.Series, pl.Series] | None = None

    def match(self, answers: pl.DataFrame) -> pl.Series:
        """Return the rule's value for each row."""
        values = answers[self._column]
        dictionary = dictionary_encode(values)
        if dictionary is None:
            return self._run(values)
        last = self._last
        if last is None or not last[0].equals(dictionary.values, check_dtypes=True):
            last = self._last = dictionary.values, self._run(dictionary.values)
        return dictionary.spread(last[1])

    def _run(self, values: pl.Series) -> pl.Series:
        return values.to_frame(self._column).select(self._rule(values.dtype)).to_series()


@lru_cache(maxsize=128)
def _matcher_for(rule: Node, type: ValueType) -> Matcher | None:
    """Return a matcher if the rule reads a column. The cards of one fold share most of theirs."""
    return Matcher(NamedNode("match", type, rule)) if columns_read(rule) else None


def answers_given(question: Question, answers: pl.DataFrame) -> Ints:
    """Return the index of each row's answer, or the number of answers where it has none."""
    found = Matcher(NamedNode("answer", "whole", answer_rule(question))).match(answers)
    return found.fill_null(len(question.answers)).to_numpy()


def _compile(step: NamedNode, schema: Mapping[str, pl.DataType]) -> pl.Expr:
    return to_polars(step.node, schema).cast(DTYPES[step.type]).alias(step_column(step.name))


def scorer_for(
    card: Card, headers: tuple[str, ...], ids: tuple[str, ...], reading: ReadingOptions
) -> Scorer:
    """Return the scorer for a table without value labels.

    It is cached, since compiling the rules is most of the work of scoring one household.
    """
    reading = replace(reading, sheet=None)  # A list of sheets has no hash.
    return _cached_scorer(_CardKey(card), headers, ids, reading)


@dataclass(frozen=True)
class _CardKey:
    """A card as a cache key. Its wordings are dictionaries, so it has no hash of its own."""

    card: Card

    def __hash__(self) -> int:
        return id(self.card)


@lru_cache(maxsize=16)
def _cached_scorer(
    key: _CardKey, headers: tuple[str, ...], ids: tuple[str, ...], reading: ReadingOptions
) -> Scorer:
    key.card.require_fit()
    return Scorer(key.card, Binding(key.card, headers, None, ids, reading))
