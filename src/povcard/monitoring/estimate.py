"""Estimate poverty from a light survey."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from povcard.card.card import Card, as_card
from povcard.card.model import validate_model
from povcard.core.errors import InputError, examples
from povcard.core.limits import MAX_ROUNDS
from povcard.core.messages import Note
from povcard.core.names import Names, as_names
from povcard.core.progress import ProgressCallback, reports_progress, track
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.io.writers.overwriting import check_output, write_outputs
from povcard.io.writers.tables import csv_text
from povcard.monitoring.changes import estimate_changes
from povcard.monitoring.check_sample import CheckSampleSpec
from povcard.monitoring.diagnostics import refuse_disclosure, refuse_faulty_check
from povcard.monitoring.notes import collect_notes
from povcard.monitoring.rates import estimate_rounds
from povcard.monitoring.reading import RoundOptions, read_round, read_years
from povcard.monitoring.result import PovertyEstimate
from povcard.monitoring.rounds import SurveyRound, validate_year
from povcard.survey.study import Line, as_study, input_paths, is_study

LineValue = str | float
LineValues = LineValue | Mapping[str, LineValue | Mapping[str, LineValue]]
OUTPUT_FILES = (REPORT, RESULTS, "rates.csv")


@reports_progress
def estimate(
    card: Card | str | Path,
    data: Data | Sequence[Data],
    output: str | Path | None = None,
    *,
    year: int | Sequence[int] | None = None,
    year_column: str | None = None,
    card_year: int | None = None,
    by: Names | None = None,
    panel: bool = False,
    local: bool | None = None,
    welfare: str | None = None,
    line: LineValues | None = None,
    poor: str | None = None,
    check_weight: str | None = None,
    even_weights: bool = True,
    refresh: str | Path | None = None,
    id: Names | None = None,
    size: str | None = None,
    weight: str | None = None,
    strata: Names | None = None,
    cluster: str | None = None,
    where: str | None = None,
    accept_labels: bool = False,
    accept_codes: bool = False,
    sheet: Names | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    accept_check: bool = False,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> PovertyEstimate:
    """Estimate poverty rates, by group and over time, from surveys of the card's questions.

    Households whose welfare was measured too are a check sample, which corrects the rates. The
    design columns default to those of the card's survey, and "none" says that there is none.

    Args:
        card: A card with a look-up from scores to likelihoods, or its file.
        data: A file, a data frame or a study; or a list with one for each round.
        output: A folder in which to write report.html, results.json and rates.csv.
        year: The survey's year, or a list with the year of each round.
        year_column: The column of years, if one file holds all rounds.
        card_year: The year of the card's survey, if the card does not say.
        by: Columns whose groups each get their own rates.
        panel: Whether the rounds revisit the same households.
        local: Whether the survey covers only a part of the card's population. By default its
            answers decide.
        welfare: The column of welfare per person, which is blank outside the check sample.
        line: The card's first poverty line, as a column or a number in this survey's prices; or
            a mapping from the names of the card's lines to such values.
        poor: A 0/1 column of poverty by the first line, in place of `welfare` and `line`.
        check_weight: The column of the check sample's own weights.
        even_weights: Whether the correction evens out the survey weights, for a smaller error.
        refresh: A file in which to write the card with look-ups updated from the check sample.
        id: The columns that identify a household.
        size: The column of household sizes.
        weight: The column of household weights.
        strata: The columns of sampling strata.
        cluster: The column of sampling clusters.
        where: An SQL condition that selects a subpopulation.
        accept_labels: Whether to go on if the file's value labels disagree with the card's.
        accept_codes: Whether to go on if the file's codes look unlike those of the card's survey.
        sheet: The sheets of a workbook to read.
        encoding: The encoding of a text file.
        decimal: The decimal mark of a text file.
        accept_check: Whether to go on with a check sample that looks faulty.
        force: Whether to replace files that hold other work.
        progress: A function that is told of progress, and cancels by returning False.

    Returns:
        The headline rate with its interval, and tables of rates, changes and answers.

    Raises:
        InputError: If the survey does not fit the card, or its check sample looks faulty.

    Examples:
        >>> result = povcard.estimate("demo/card.json", "demo/survey.dta", year=2027, by="region")
        >>> result.low < result.rate < result.high
        True
        >>> regions = result.rates.filter(by="region").select("group", "rate", "low", "high")
    """
    files = list(data) if isinstance(data, list | tuple) else [data]
    loaded, inputs = as_card(card), input_paths(card, *files)
    if not loaded.lines:
        code = "monitoring.formula_without_lookup" if loaded.predicts else "monitoring.no_lookup"
        raise InputError(code)
    dated = _with_year(loaded, card_year)
    paths = OutputFolder(output, OUTPUT_FILES, inputs, force).files if output else ()
    if refresh:
        check_output(Path(refresh), inputs, force)
        if Path(refresh).resolve() in map(Path.resolve, paths):
            raise InputError("monitoring.refresh_is_output", path=refresh)
    check = CheckSampleSpec(_parse_lines(dated, welfare, line, poor), check_weight, accept_check)
    if check_weight and not check.lines:
        raise InputError("monitoring.check_weight_alone")
    reading = RoundOptions(
        {"id": id, "size": size, "weight": weight, "strata": strata, "cluster": cluster},
        ReadingOptions(sheet, encoding, decimal, accept_labels, accept_codes),
        where,
        check,
        as_names(by),
        even_weights,
        several_files=len(files) > 1,
    )
    samples = _read_rounds(dated, files, year, year_column, reading, needs_year=bool(refresh))
    if panel and len(samples) < 2:
        raise InputError("monitoring.panel_of_one_round")
    if check.lines and not any(each.poor for each in samples):
        raise InputError("monitoring.no_check", name=samples[-1].name, column=welfare or poor)
    rounds = estimate_rounds(dated, samples, local)
    if not accept_check:
        refuse_faulty_check(rounds)
    changes = estimate_changes(rounds, panel)
    notes = collect_notes(rounds, changes, bool(check.lines), local_given=local is not None)
    result = PovertyEstimate(loaded, rounds, changes, notes)
    texts = {Path(refresh): result.refreshed_card().with_checksum().to_json()} if refresh else {}
    refuse_disclosure(samples, is_subpopulation=bool(where), is_written=bool(output))
    if paths:
        contents = result.report(), result.to_json(), csv_text(result.rates)
        texts.update(zip(paths, contents, strict=True))
    write_outputs(texts, inputs, force)
    return replace(result, files=tuple(texts))


def _with_year(card: Card, year: int | None) -> Card:
    if year is None:
        return card
    if card.survey.year not in (None, year):
        raise InputError("monitoring.card_has_year", year=card.survey.year)
    year = validate_year(year, Note("monitoring.card_year_option"))
    return card.model_copy(update={"survey": card.survey.model_copy(update={"year": year})})


def _parse_lines(
    card: Card, welfare: str | None, line: LineValues | None, poor: str | None
) -> dict[str, Line]:
    """Return how the check sample measures poverty, for each line that the user gave."""
    first = card.lines[0]
    values = dict(line) if isinstance(line, Mapping) else {} if line is None else {first: line}
    if unknown := [name for name in values if name not in card.lines]:
        known = examples(card.lines, 12)
        raise InputError("monitoring.unknown_line", line=examples(unknown), lines=known)
    if poor and first in values:
        raise InputError("monitoring.poor_and_line", line=first)
    lines = {first: Line(poor=poor)} if poor else {}
    for name, value in values.items():
        keys = dict(value) if isinstance(value, Mapping) else {"value": value}
        settings = keys if "poor" in keys else {"welfare": welfare} | keys
        lines[name] = validate_model(Line, settings, Note("monitoring.line_option", line=name))
    if (welfare and not values) or any(not (e.welfare or e.poor) for e in lines.values()):
        raise InputError("monitoring.check_incomplete")
    return lines


def _read_rounds(
    card: Card,
    files: list[Data],
    year: int | Sequence[int] | None,
    year_column: str | None,
    reading: RoundOptions,
    needs_year: bool,
) -> list[SurveyRound]:
    """Read and score the rounds, and return them from the earliest to the latest."""
    years: list[object] = [] if year is None else [year]
    if isinstance(year, Iterable) and not isinstance(year, str):
        years = list(year)
    if not 0 < len(files) <= MAX_ROUNDS:
        raise InputError("monitoring.number_of_rounds", limit=MAX_ROUNDS, n=len(files))
    if year_column:
        if years or len(files) > 1:
            raise InputError("monitoring.year_column_alone")
        return read_years(card, files[0], year_column, reading)
    if not years:
        years = [as_study(file).survey.year if is_study(file) else None for file in files]
        years = years if all(years) else []
    dated: list[tuple[int | None, Data]]
    if not years and len(files) == 1:
        # Drift needs no allowance, and so no year, if a check sample corrects every rate.
        all_checked = len(reading.check.lines) == len(card.lines) and not reading.by
        if card.survey.year is not None and (needs_year or not all_checked):
            raise InputError("monitoring.year_needed", year=card.survey.year)
        dated = [(None, files[0])]
    elif len(years) != len(files):
        raise InputError("monitoring.year_for_each_file", files=len(files), years=len(years))
    else:
        pairs = zip(map(validate_year, years), files, strict=True)
        dated = [*sorted(pairs, key=lambda pair: pair[0])]
    scoring = track(dated, Note("monitoring.scoring_rounds"))
    return [read_round(card, file, its_year, reading) for its_year, file in scoring]
