"""`povcard.explain`: find one household, and trace its score."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.card import Card, as_card
from povcard.card.groups import GroupCard
from povcard.card.labels import answer_label, per_unit_label, question_label
from povcard.card.model import in_language
from povcard.card.question import Question
from povcard.core.errors import InputError, examples
from povcard.core.messages import Note
from povcard.core.names import Names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.expressions.to_polars import step_column
from povcard.io.ids import code_text
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data
from povcard.registry.explanation import Explanation, ExplanationLine
from povcard.registry.opening import open_registry
from povcard.registry.registry import Registry
from povcard.rendering.card_text import stop_text, term_text
from povcard.scoring.rules import group_prefix, likelihood_columns
from povcard.scoring.scorer import answers_given

_MAX_MATCHES = 50  # rows with the id that are kept from one batch


@reports_progress
def explain(
    card: Card | str | Path,
    data: Data,
    household: str | float | Sequence[str | float],
    *,
    id: Names | None = None,
    language: str | None = None,
    accept_labels: bool = False,
    sheet: Names | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    progress: ProgressCallback | None = None,
) -> Explanation:
    """Show one household's answers, points and decision, as for an appeal.

    Args:
        card: A card, or the path of its file.
        data: A data file, a Polars or pandas frame, or a study that joins several files.
        household: The household's id, or a list with a value for each id column.
        id: The id column or columns, if they are not those that the card remembers.
        language: Which of the card's languages to show its questions and answers in.
        accept_labels: Accept value labels that differ from the card's, as translations do.
        sheet: The sheet or sheets of a workbook to read.
        encoding: The encoding of the file's text, if it is not detected.
        decimal: The decimal mark, "." or ",", if it is not detected.
        progress: A function that is given each `Progress`, and may return False to cancel.

    Returns:
        The points of each answer, the score and the card's decision.

    Raises:
        InputError: If no household has that id, or if several do.

    Examples:
        >>> result = povcard.explain("demo/card.json", "demo/survey.dta", 17)
        >>> result.frame["points"].sum() == result.score
        True
    """
    card = as_card(card)
    registry = open_registry(
        card, data, ReadingOptions(sheet, encoding, decimal, accept_labels), id
    )
    if language is not None and language not in card.languages:
        if not card.languages:
            raise InputError("registry.no_languages", language=language)
        raise InputError("registry.no_language", language=language, known=examples(card.languages))
    parts = list(map(str, household if isinstance(household, list | tuple) else [household]))
    row, cells = _find_household(registry, parts)
    result = registry.score_chunk(row, cells).scored.row(0, named=True)
    trace, groups = _Trace(registry, cells, language), card.group_question
    index = trace.step("group") if groups else 0
    group = None if index is None else card.group_cards[index]
    lines = list(trace.lines(group, group_prefix(card, index))) if group else []
    stopped = result["score"] is None and not result["problem"]
    stop = group.questions[len(lines) - 1].stop if group and stopped else None
    columns = zip(card.lines, likelihood_columns(card.lines), strict=False)
    return Explanation(
        id=", ".join(parts),
        place=f"{registry.source.name}, {registry.source.row_name(row)}",
        card=card.fingerprint,
        group=trace.answer(groups) or trace.value(groups) if groups else None,
        grouped_by=question_label(groups, language) if groups else None,
        lines=lines,
        stop=stop_text(stop) if stop else None,
        score=result["score"],
        cutoff=group.cutoff if group else None,
        eligible=result["eligible"],
        likelihoods={line: result[column] for line, column in columns},
        cause=registry.problems()[result["problem"]] if result["problem"] else None,
        constant=group.constant if group else 0,
        higher_is_poorer=card.higher_is_poorer,
        predicted=result["predicted"] if card.predicts else None,
        band=_band_name(group, result["band"], language) if group and group.bands else None,
    )


def _band_name(group: GroupCard, text: str | None, language: str | None) -> str | None:
    return next((in_language(e.name, language) for e in group.bands if e.text == text), None)


def _find_household(registry: Registry, parts: list[str]) -> tuple[int, pl.DataFrame]:
    """Return the position and the cells of the household whose id has these parts."""
    names, source = registry.require_ids(), registry.source
    if len(parts) != len(names):
        raise InputError("registry.id_parts", columns=examples(names))
    wanted = code_text(pl.Series(parts))
    found: list[tuple[int, pl.DataFrame]] = []
    for start, cells in registry.batches():
        pairs = zip(registry.ids(cells), wanted, strict=True)
        same = pl.all_horizontal(code_text(ids) == part for ids, part in pairs)
        rows = pl.select(same).to_series().arg_true()
        found += [(start + row, cells[[row]]) for row in rows.head(_MAX_MATCHES)]
    # A rejected submission counts only if no other has taken its place.
    found = [each for each in found if registry.rejected(each[1]) is None] or found[-1:]
    sought = {"file": source.name, "columns": names, "id": examples(wanted)}
    if not found:
        raise InputError("registry.no_household", **sought)
    if len(found) > 1:
        places = [source.row_name(row) for row, _ in found[:5]]
        raise InputError("registry.several_households", rows=places, **sought)
    return found[0]


class _Trace:
    """The scorer's steps for one household."""

    def __init__(self, registry: Registry, cells: pl.DataFrame, language: str | None) -> None:
        self._registry, self._cells, self._language = registry, cells, language
        self._steps = registry.scorer.steps(registry.binding.answers(cells))

    def step(self, name: str) -> Any:
        return self._steps[step_column(name)].item()

    def lines(self, group: GroupCard, prefix: str) -> Iterator[ExplanationLine]:
        """Yield each question up to any stop, going on after a fault so that all faults show."""
        total: float | None = group.constant
        decimals = self._registry.card.scale.decimals
        for number, question in enumerate(group.questions, 1):
            points = self.step(f"{prefix}points_{number}")
            total = None if total is None or points is None else total + points
            label, value = question_label(question, self._language), self.value(question)
            answer = None if points is None else self.answer(question)
            # Adding 0 turns a negative zero into a plain one.
            shown = (
                each if each is None else round(each, decimals) + 0 for each in (points, total)
            )
            yield ExplanationLine(label, question.column, value, answer, *shown)
            if question.stop and self.step(f"{prefix}stop_{number}"):
                return

    def value(self, question: Question) -> str:
        """Describe what the file holds for a question."""
        binding, describe = self._registry.binding, self._registry.describe_cell
        header, used = binding.header_of.get(question.column), self._steps[question.column].item()
        if question.is_derived_term:
            return self._registry.describe_sources(question, self._cells)
        if header is None or question.column in binding.derived:
            value = describe("", used)
            return str(Note("registry.derived_value", value=value, expression=question.expression))
        is_entered = binding.is_from_form(question.column)
        return str(describe(header, used if is_entered else self._cells[header].item()))

    def answer(self, question: Question) -> str | None:
        """Return the label of the card's answer, or the rule of a term or of points per unit."""
        answers = question.answers
        if answers and (index := answers_given(question, self._steps)[0]) < len(answers):
            return answer_label(question, answers[index], self._language)
        if question.is_term:
            return term_text(question)
        return per_unit_label(question.per_unit) if question.per_unit else None
