"""Compare methods and cards on one survey."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import fill
from typing import Any

from povcard.card.card import Card, as_card
from povcard.comparison.models import CEILING, IN_SAMPLE, Lineup
from povcard.comparison.tables import ComparisonTable, LineComparison, compare_lines
from povcard.core.errors import InputError
from povcard.core.json_values import to_jsonable
from povcard.core.limits import MAX_DRAWS
from povcard.core.names import Names, as_names
from povcard.evaluation.paired_coverage import DRAWS
from povcard.evaluation.surveys import check_survey_codes, survey_with_poverty
from povcard.io.options import ReadingOptions
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.methods.steps.candidates import check_required_indicators
from povcard.methods.table import DEFAULT_QUESTIONS, METHODS, check_method
from povcard.rendering.pages import percent, points
from povcard.rendering.results import Result
from povcard.rendering.terminal import text_table
from povcard.survey.study import Study, as_study

Given = Card | str | Path
_BASES = {
    "folds": "All are judged on the same households, which each method's cards had not seen.",
    "split": "Each method's card is built on the same 70% of the survey, and judged on the rest.",
    "none": "These figures are not validated: each card is judged on the households that built it.",
}
_ROLES = {"method": "", IN_SAMPLE: " (in-sample)"}
_OWN = "An in-sample card has seen these households, which flatters it."
_SAVED = "A saved card is judged as it is: if some of these households built it, they flatter it."


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    lines: list[LineComparison]
    validation: str
    draws: int
    files: tuple[Path, ...] = ()

    @property
    def verdict(self) -> str:
        """For the first line, in the study's unit."""
        return self.lines[0].tables[0].verdict

    @property
    def basis(self) -> str:
        """Say which households the cards were judged on. Only methods can be built in folds."""
        roles = {each.role for each in self.lines[0].tables[0].standings}
        sentences = [_BASES[self.validation]] if roles & {"method", "ceiling"} else []
        sentences += [_SAVED] if "saved card" in roles else []
        sentences += [_OWN] if IN_SAMPLE in roles else []
        return " ".join(sentences)

    def report(self) -> str:
        from povcard.comparison.page import comparison_page

        return comparison_page(self.lines, self.basis, self.draws)

    def to_dict(self) -> dict[str, Any]:
        lines = [
            to_jsonable(replace(line, cards={}))
            | {"cards": {name: card.fingerprint for name, card in line.cards.items()}}
            for line in self.lines
        ]
        head = {"verdict": self.verdict, "validation": self.validation, "draws": self.draws}
        return {**head, "lines": lines}

    def summary(self) -> str:
        parts = [_table_text(line.line, table) for line in self.lines for table in line.tables]
        parts += [fill(f"Note: {note}", 96) for line in self.lines for note in line.notes]
        written = [f"Wrote {', '.join(map(str, self.files))}."] if self.files else []
        return "\n\n".join([*parts, fill(self.basis, 96), *written])


def compare(
    study: Study | str | Path,
    output: str | Path | None = None,
    *,
    methods: Names | None = None,
    cards: Given | Sequence[Given] | Mapping[str, Given] = (),
    ceiling: bool = False,
    vary: bool = False,
    draws: int = DRAWS,
    accept_labels: bool = False,
    accept_codes: bool = False,
    force: bool = False,
    **card: Any,
) -> Comparison:
    """All methods, or those named, on the same folds, with paired intervals.

    Saved `cards` join them, as does a regression on all indicators with `ceiling`. `vary` replaces
    the four choices of `woe` one at a time. Further keywords replace keys of `[card]`.
    """
    study = as_study(study).with_card(**card)
    check_method(study)
    if not 20 <= draws <= MAX_DRAWS:
        raise InputError(f"draws must be from 20 to {MAX_DRAWS:,}, not {draws:,}.")
    given = dict(cards) if isinstance(cards, Mapping) else _named(cards)
    if taken := given.keys() & {*METHODS, CEILING}:
        raise InputError(f"{min(taken)!r} is a method's name: give the card another.")
    inputs = [*study.input_paths, *given.values()]
    folder = OutputFolder(output, (REPORT, RESULTS), inputs, force) if output else None
    names = [*(METHODS if methods is None else as_names(methods)), *["woe"] * vary]
    chosen = list(dict.fromkeys(names))
    for name in chosen:
        check_method(study.with_card(method=name))
    lineup = Lineup(chosen, {k: as_card(v) for k, v in given.items()}, ceiling, vary)
    survey = survey_with_poverty(
        study,
        *lineup.cards.values(),
        reading=ReadingOptions(accept_labels=accept_labels, accept_codes=accept_codes),
    )
    for each in lineup.cards.values():
        check_survey_codes(each, survey)
    check_required_indicators(survey)
    if not study.card.average_questions:  # so that probit, too, is held to the same length
        study = study.with_card(questions=study.card.questions or DEFAULT_QUESTIONS)
    lines = compare_lines(survey, study.card, lineup, draws)
    result = Comparison(lines, study.card.validation, draws, folder.files if folder else ())
    if folder:
        folder.write({REPORT: result.report(), RESULTS: result.to_json()})
    return result


def _named(cards: Given | Sequence[Given]) -> dict[str, Given]:
    cards = [cards] if isinstance(cards, Given) else cards
    return {(f"card {e.fingerprint}" if isinstance(e, Card) else str(e)): e for e in cards}


def _table_text(line: str, table: ComparisonTable) -> str:
    rows = [
        [
            each.name + _ROLES.get(each.role, f" ({each.role})"),
            f"{each.mean_asked:.1f}",
            f"{each.roc_area:.3f}",
            *map(percent, (each.coverage.value, each.coverage.low, each.coverage.high)),
            f"{each.own_coverage.value:.1%} with {each.own_share.value:.1%} eligible",
        ]
        for each in table.standings
    ]
    parts = [
        f"Poor {table.unit} reached, line {line}, with {table.share:.1%} eligible",
        text_table(
            ["", "Asked", "ROC area", "Coverage", "Low", "High", "At its own cut-off"], rows
        ),
        fill(table.verdict, 96),
    ]
    changes = [
        [
            each.first,
            *map(points, (each.difference.value, each.difference.low, each.difference.high)),
        ]
        for each in table.variants
    ]
    parts += (
        ["", text_table(["woe, but with", "Points", "Low", "High"], changes)] if changes else []
    )
    return "\n".join(parts)
