"""`povcard.select`: draw up a list of beneficiaries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import file_digest
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.card import Card, as_card
from povcard.card.monitoring import Unit
from povcard.core.errors import InputError, examples
from povcard.core.files import scratch_file, write_files
from povcard.core.messages import Note
from povcard.core.names import Names, as_names
from povcard.core.progress import ProgressCallback, reports_progress
from povcard.core.version import __version__
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data
from povcard.io.writers.overwriting import check_output
from povcard.io.writers.tables import TableWriter
from povcard.registry.opening import escaped_formula_notes, open_registry
from povcard.registry.registry import Registry
from povcard.registry.selection.draw import Draw
from povcard.registry.selection.pool import Pool
from povcard.registry.selection.quota import QuotaOptions, parse_rule
from povcard.registry.selection.record import Selection
from povcard.survey.study import input_paths


@reports_progress
def select(
    card: Card | str | Path,
    data: Data,
    output: str | Path | None = None,
    *,
    share: float | None = None,
    households: int | None = None,
    people: int | None = None,
    budget: float | None = None,
    transfer: float | None = None,
    unit: Unit | None = None,
    by: str | None = None,
    quotas: Data | None = None,
    seed: int = 0,
    ignore_stops: bool = False,
    id: Names | None = None,
    size: str | None = None,
    keep: Names = (),
    accept_labels: bool = False,
    accept_codes: bool = False,
    sheet: Names | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    force: bool = False,
    progress: ProgressCallback | None = None,
) -> Selection:
    """List the poorest households that a quota admits, with a lottery among ties.

    Give exactly one of `share`, `households`, `people`, `budget` and `quotas`.

    Args:
        card: A card, or the path of its file.
        data: A data file, a Polars or pandas frame, or a study that joins several files.
        output: A file such as list.csv, beside which go list.unscored.csv and list.audit.json.
        share: The share of the scored people or households to select, from 0 to 1.
        households: The number of households to select.
        people: The greatest number of people that the selected households may have in all.
        budget: The money to spend, at `transfer` for each household or person.
        transfer: What a budget pays each household or person.
        unit: What a share counts (by default, as the card does) or a transfer goes to (households).
        by: The column of areas, each of which has its own quota.
        quotas: A file or frame with each area and its `share`, `households`, `people` or `budget`.
        seed: The seed of the lottery. Announce it before the draw.
        ignore_stops: Rank on all the questions of a card that has stop rules.
        id: The id column or columns, if they are not those that the card remembers.
        size: The column of household sizes, if it is not the study's or the card's.
        keep: Other columns to copy to the lists.
        accept_labels: Accept value labels that differ from the card's, as translations do.
        accept_codes: Go on even if codes look reversed, or a column looks emptied.
        sheet: The sheet or sheets of a workbook to read.
        encoding: The encoding of the text in `data` and `quotas`, if it is not detected.
        decimal: Their decimal mark, "." or ",", if it is not detected.
        force: Replace output files even if povcard did not write them.
        progress: A function that is given each `Progress`, and may return False to cancel.

    Returns:
        The audit record and, without `output`, the selected and the unscored households.

    Raises:
        InputError: If an id is blank or repeated, or the quota would reverse a stop decision.

    Examples:
        >>> result = povcard.select("demo/card.json", "demo/survey.dta", households=200, seed=1)
        >>> result.frame.height
        200
    """
    reading = ReadingOptions(sheet, encoding, decimal, accept_labels, accept_codes)
    quota = QuotaOptions(share, households, people, budget, quotas, transfer, unit, by)
    original = as_card(card)
    rule = parse_rule(quota, original.unit, reading)
    applied = original.without_stops() if ignore_stops else original
    registry = open_registry(applied, data, reading, id, [*as_names(by or None), *as_names(keep)])
    registry.check_name_clashes(["lottery"])
    size_header = _size_header(registry, size) if rule.unit == "people" else None
    options = {
        "id": list(registry.binding.ids.values()),
        "size": size_header,
        "columns": registry.binding.header_of,
        "keep": registry.kept,
        "ignore_stops": ignore_stops,
        "accept_labels": accept_labels,
        "accept_codes": accept_codes,
        "sheet": sheet,
        "encoding": encoding,
        "decimal": decimal,
    }
    path = Path(output) if output else None
    files = _OutputFiles(path, input_paths(card, data, quotas), force) if path else None
    with scratch_file(path) as rows_file, scratch_file(path) as hashes_file:
        area_header = registry.header(by) if by else None
        draw = Draw(Pool(registry, size_header, area_header, rows_file, hashes_file), rule, seed)
        result = _audit_record(original, draw, options, list(_notes(original, draw, size)))
        if files:
            return files.write(draw, result)
        selected, unscored = (
            pl.concat(rows, how="vertical_relaxed") for rows in (draw.selected(), draw.unscored())
        )
        return replace(result, frame=selected, unscored_frame=unscored)


class _OutputFiles:
    """The list, the unscored and the audit record. None appears until all are written."""

    def __init__(self, path: Path, inputs: Sequence[str | Path], force: bool) -> None:
        self._selected = TableWriter(path, inputs, force)
        self._unscored = TableWriter(path.with_suffix(f".unscored{path.suffix}"), inputs, force)
        audit = path.with_suffix(".audit.json")
        check_output(audit, inputs, force)
        self._paths = {"selected": path, "unscored": self._unscored.path, "audit": audit}

    def write(self, draw: Draw, result: Selection) -> Selection:
        self._selected.check_height(result.selected)
        with (
            self._unscored.staged(draw.unscored()) as unscored,
            self._selected.staged(draw.selected()) as selected,
        ):
            notes = result.messages + escaped_formula_notes(self._selected, self._unscored)
            digest = _sha256(selected)
            result = replace(result, messages=notes, outputs=self._paths, output_sha256=digest)
            audit = BytesIO(f"{result.to_json()}\n".encode())
            write_files(dict(zip(self._paths.values(), (selected, unscored, audit), strict=True)))
        return result


def _audit_record(card: Card, draw: Draw, options: dict[str, Any], notes: list[Note]) -> Selection:
    pool, rule, areas = draw.pool, draw.rule, draw.area_records()
    filled = sum(area.filled for area in areas)
    return Selection(
        version=__version__,
        card=card.fingerprint,
        input=str(pool.registry.source.name),
        input_sha256=_input_sha256(pool),
        options=options,
        rule=rule,
        seed=draw.seed,
        households=pool.tally.households,
        selected=sum(area.selected for area in areas),
        people=filled if rule.unit == "people" else None,
        cost=round(filled * rule.transfer, 6) if rule.transfer else None,
        unscored=pool.tally.unscored,
        reasons=pool.tally.reasons(),
        areas=areas,
        messages=notes,
    )


def _notes(card: Card, draw: Draw, size: str | None) -> Iterator[Note]:
    if size and draw.rule.unit != "people":
        yield Note("registry.size_unused")
    yield from draw.pool.tally.notes()
    if draw.unused_quotas:
        yield Note("registry.unused_quotas", areas=examples(draw.unused_quotas))
    if card.has_stops and not draw.pool.registry.card.has_stops and draw.pool.tally.unscored:
        yield Note("registry.stops_ignored")


def _size_header(registry: Registry, size: str | None) -> str:
    name = size or registry.source.size_column() or registry.card.survey.size
    if name is None:
        raise InputError("registry.size_needed", cause=Note("registry.card_names_no_size"))
    try:
        return registry.header(name)
    except InputError as error:
        raise InputError("registry.size_needed", cause=error.message) from None


def _input_sha256(pool: Pool) -> str:
    if pool.registry.source.path is None:
        return pool.digest.hexdigest()
    with pool.registry.source.path.open("rb") as file:
        return _sha256(file)


def _sha256(file: Any) -> str:
    return file_digest(file, "sha256").hexdigest()
