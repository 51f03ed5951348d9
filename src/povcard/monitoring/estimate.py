"""Estimate poverty from a light survey."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from povcard.card.card import Card, as_card
from povcard.card.model import validate_model
from povcard.core.errors import InputError, counted, examples
from povcard.core.limits import MAX_ROUNDS, YEARS
from povcard.core.names import Names, as_names
from povcard.core.progress import track
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data
from povcard.io.writers.folders import REPORT, RESULTS, OutputFolder
from povcard.io.writers.overwriting import write_outputs
from povcard.monitoring.change import Change, between, since_the_card
from povcard.monitoring.check import Check
from povcard.monitoring.notes import notes_on
from povcard.monitoring.rates import Assessed, assess
from povcard.monitoring.reading import Reading, read_round, read_years
from povcard.monitoring.refresh import refreshed
from povcard.monitoring.refusals import refuse_faulty_check, refuse_handful
from povcard.monitoring.result import RATES, PovertyEstimate
from povcard.monitoring.rounds import Round
from povcard.survey.study import Line, as_study, input_paths, is_study

Level = str | float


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
    line: Level | Mapping[str, Level | Mapping[str, Level]] | None = None,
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
) -> PovertyEstimate:
    """The poverty rate in a file or frame, or in a list of them with a year for each.

    `welfare` and `line` correct it by the rows that have welfare; `line` is a column, a number,
    or either of them by the name of each of the card's lines. `local` says whether the survey
    covers only a part of the card's population; by default its answers decide. With `output`,
    write report.html, results.json and rates.csv there. `accept_check` goes on with a check sample
    that looks faulty, and `force` replaces files that hold other work.
    """
    files = list(data) if isinstance(data, list | tuple) else [data]
    given, inputs = _with_lookup(as_card(card), card_year), input_paths(card, *files)
    folder = OutputFolder(output, (REPORT, RESULTS, RATES), inputs, force) if output else None
    new_card = (
        OutputFolder(Path(refresh).parent, [Path(refresh).name], inputs, force) if refresh else None
    )
    if folder and new_card and new_card.files[0].resolve() in map(Path.resolve, folder.files):
        raise InputError(
            f"{refresh} is one of the output folder's files. Give the card another name."
        )
    reading = Reading(
        {"id": id, "size": size, "weight": weight, "strata": strata, "cluster": cluster},
        ReadingOptions(sheet, encoding, decimal, accept_labels, accept_codes),
        where,
        replace(_check_of(given, welfare, line, poor, check_weight), accepted=accept_check),
        as_names(by),
        even_weights,
        several_files=len(files) > 1,
    )
    rounds = _rounds(given, files, year, year_column, reading, needs_year=bool(refresh))
    if panel and len(rounds) < 2:
        raise InputError("A panel needs two rounds or more: give a file and a --year for each.")
    if reading.check.lines and not any(each.poor for each in rounds):
        raise InputError(
            f"{rounds[-1].name}: column {welfare or poor!r} is absent or blank in every row, so "
            "there is no check sample. Name the right column, or drop it."
        )
    assessed = assess(given, rounds, local)
    for now in () if accept_check else assessed:
        refuse_faulty_check(now)
    changes = _changes(assessed, panel)
    notes = notes_on(assessed, changes, bool(reading.check.lines), local is not None)
    result = PovertyEstimate(as_card(card), assessed, changes, notes)
    texts = {}
    if new_card:
        texts[new_card.files[0]] = refreshed(assessed[-1]).with_checksum().to_json()
    for each in rounds:
        refuse_handful(each, is_part=bool(where), is_written=bool(output))
    if folder:
        texts |= {folder.path / name: text for name, text in result.texts().items()}
    write_outputs(texts, inputs, force)
    return replace(result, files=tuple(texts))


def checked_year(year: Any, option: str = "--year") -> int:
    if not isinstance(year, Real) or year not in YEARS:
        raise InputError(f"{option} must be a whole year in full, such as 2024, not {year!r}.")
    return int(year) if isinstance(year, Integral) else round(float(year))


def _with_lookup(card: Card, year: int | None) -> Card:
    if not card.lines:
        raise InputError(
            "This card has no look-up from scores to likelihoods, so it gives no poverty rate. "
            'Type one in under "lookup", or fit one on a survey with welfare: povcard cutoff CARD '
            "STUDY -o NEW.json."
        )
    if year is None:
        return card
    if card.survey.year not in (None, year):
        raise InputError(f"The card says that it is of {card.survey.year}: drop --card-year.")
    origin = card.survey.model_copy(update={"year": checked_year(year, "--card-year")})
    return card.model_copy(update={"survey": origin})


def _check_of(
    card: Card, welfare: str | None, line: Any, poor: str | None, weight: str | None
) -> Check:
    first = card.lines[0]
    levels = dict(line) if isinstance(line, Mapping) else {} if line is None else {first: line}
    if unknown := [name for name in levels if name not in card.lines]:
        raise InputError(
            f"The card has no line {examples(unknown)}. Its lines are {examples(card.lines, 12)}."
        )
    if poor and first in levels:
        raise InputError(f"--poor and --line both say who is under {first!r}: keep one.")
    lines = {first: Line(poor=poor)} if poor else {}
    for name, level in levels.items():
        keys = dict(level) if isinstance(level, Mapping) else {"value": level}
        keys = keys if "poor" in keys else {"welfare": welfare} | keys
        lines[name] = validate_model(Line, keys, f"--line {name}")
    if (welfare and not levels) or any(not (e.welfare or e.poor) for e in lines.values()):
        raise InputError(
            "A check sample needs both --welfare COLUMN and --line, a column or a number in this "
            "survey's prices; or else a ready 0/1 outcome, as --poor COLUMN."
        )
    if weight and not lines:
        raise InputError("--check-weight needs a check sample: give --welfare and --line.")
    return Check(lines, weight)


def _rounds(
    card: Card, files: list[Data], year: Any, column: str | None, reading: Reading, needs_year: bool
) -> list[Round]:
    """From the earliest to the latest."""
    several = isinstance(year, Iterable) and not isinstance(year, str)
    years = [] if year is None else list(year) if several else [year]
    if not 0 < len(files) <= MAX_ROUNDS:
        raise InputError(f"Give 1 to {MAX_ROUNDS} surveys, not {len(files):,}.")
    if column:
        if years or len(files) > 1:
            raise InputError("--year-column takes one file that holds all rounds, and no --year.")
        return read_years(card, files[0], column, reading)
    if not years:
        stated = [as_study(file).survey.year if is_study(file) else None for file in files]
        years = stated if all(stated) else []
    if not years and len(files) == 1:
        all_checked = len(reading.check.lines) == len(card.lines) and not reading.by
        if card.survey.year is not None and (needs_year or not all_checked):
            raise InputError(
                f"In which year was this survey made? The card is of {card.survey.year}, and its "
                "error grows with its age. Give --year, or year= in Python."
            )
        return [read_round(card, files[0], None, reading)]
    if len(years) != len(files):
        raise InputError(
            f"Give a --year for each file, in their order: there are {counted(len(files), 'file')} "
            f"and {counted(len(years), 'year')}."
        )
    dated = sorted(zip(map(checked_year, years), files, strict=True), key=lambda pair: pair[0])
    return [read_round(card, file, at, reading) for at, file in track(dated, "Scoring rounds")]


def _changes(rounds: list[Assessed], panel: bool) -> list[Change]:
    """From each round to the next, and from the first to the last; for one, since the card."""
    if len(rounds) == 1:
        return list(since_the_card(rounds[0]))
    pairs = [*pairwise(rounds), *([(rounds[0], rounds[-1])] if len(rounds) > 2 else [])]
    return [change for first, second in pairs for change in between(first, second, panel)]
