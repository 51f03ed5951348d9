"""Draw up a list of beneficiaries."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from povcard.card.card import Card, as_card
from povcard.core.errors import InputError, examples
from povcard.core.files import scratch_file, write_files
from povcard.core.names import Names, as_names
from povcard.core.version import __version__
from povcard.io.options import ReadingOptions
from povcard.io.sources import Data, open_source
from povcard.io.writers.overwriting import check_output
from povcard.io.writers.tables import TableWriter
from povcard.registry.opening import guard_notes, open_registry
from povcard.registry.registry import Registry
from povcard.registry.selection.draw import Draw
from povcard.registry.selection.pool import Pool
from povcard.registry.selection.record import Selection
from povcard.registry.selection.rule import KINDS, Rule, parse_rule
from povcard.survey.study import input_paths

_UNUSED_SIZE = "This rule counts households, so --size is unused. For people, give --unit people."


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
    unit: str | None = None,
    by: str | None = None,
    quotas: Data = None,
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
) -> Selection:
    """The poorest households that a share, a number, a budget or a table of quotas admits.

    With `output`, such as list.csv, it also writes list.unscored.csv and list.audit.json.
    Without, the households are the result's `frame` and `unscored_frame`.
    """
    given = as_card(card)
    amounts = dict(zip(KINDS, (share, households, people, budget), strict=True))
    table = (
        None
        if quotas is None
        else open_source(
            quotas, [by or "", *KINDS], ReadingOptions(encoding=encoding, decimal=decimal)
        )
    )
    rule = parse_rule(amounts, table, by, transfer, unit, given.unit)
    unused = [_UNUSED_SIZE] if size and rule.unit != "people" else []
    used = given.without_stops() if ignore_stops else given
    kept = [*([by] if by else []), *as_names(keep)]
    registry = open_registry(
        used, data, id, kept, ReadingOptions(sheet, encoding, decimal, accept_labels, accept_codes)
    )
    registry.check_free(["lottery"])
    size = _size_header(registry, size) if rule.unit == "people" else None
    options: dict[str, Any] = {"id": list(registry.binding.ids.values()), "size": size}
    options |= {"columns": registry.binding.header_of, "keep": registry.kept}
    options |= {"ignore_stops": ignore_stops, "accept_labels": accept_labels}
    options |= {"accept_codes": accept_codes}
    options |= {"sheet": sheet, "encoding": encoding, "decimal": decimal}
    files = _Files(Path(output), input_paths(card, data, quotas), force) if output else None
    with ExitStack() as stack:
        scratch = [
            stack.enter_context(scratch_file(files.path if files else None)) for _ in range(2)
        ]
        pool = Pool(registry, size, registry.header(by) if by else None, *scratch)
        draw = Draw(pool, rule, seed)
        result = _selection(given, pool, draw, rule, seed, options)
        result = replace(result, notes=unused + result.notes)
        if files:
            return files.write(draw, result)
        selected, unscored = (
            pl.concat(rows, how="vertical_relaxed") for rows in (draw.selected(), draw.unscored())
        )
        return replace(result, frame=selected, unscored_frame=unscored)


class _Files:
    """The list, the unscored and the audit record. None appears until all are written."""

    def __init__(self, path: Path, inputs: Sequence[str | Path], force: bool) -> None:
        self.path = path
        self._selected = TableWriter(path, inputs, force)
        self._unscored = TableWriter(path.with_suffix(f".unscored{path.suffix}"), inputs, force)
        self._audit = path.with_suffix(".audit.json")
        check_output(self._audit, inputs, force)

    def write(self, draw: Draw, result: Selection) -> Selection:
        self._selected.check_height(result.selected)
        with (
            self._unscored.drafted(draw.unscored()) as apart,
            self._selected.drafted(draw.selected()) as file,
        ):
            paths = {"selected": self.path, "unscored": self._unscored.path, "audit": self._audit}
            notes = result.notes + guard_notes(self._selected, self._unscored)
            result = replace(result, notes=notes, outputs=paths, output_sha256=_sha256(file))
            audit = BytesIO(f"{result.to_json()}\n".encode())
            write_files(dict(zip(paths.values(), (file, apart, audit), strict=True)))
        return result


def _selection(
    card: Card, pool: Pool, draw: Draw, rule: Rule, seed: int, options: dict[str, Any]
) -> Selection:
    source, areas = pool.registry.source, draw.records()
    filled = sum(area.filled for area in areas)
    return Selection(
        version=__version__,
        card=card.fingerprint,
        input=source.name,
        input_sha256=_input_sha256(pool),
        options=options,
        rule=rule,
        seed=seed,
        households=pool.tally.households,
        selected=sum(area.selected for area in areas),
        people=filled if rule.unit == "people" else None,
        cost=round(filled * rule.transfer, 6) if rule.transfer else None,
        unscored=pool.tally.unscored,
        reasons=pool.tally.reasons,
        areas=areas,
        notes=_notes(card, pool, draw),
        outputs={},
        output_sha256=None,
        frame=None,
        unscored_frame=None,
    )


def _notes(card: Card, pool: Pool, draw: Draw) -> list[str]:
    notes = pool.tally.cautions.notes()
    if draw.unused_quotas:
        notes.append(
            f"No household lives in these areas of the quotas: {examples(draw.unused_quotas)}."
        )
    if card.has_stops and not pool.registry.card.has_stops and pool.tally.unscored:
        notes.append(
            "With --ignore-stops, an interview that ended early is unscored, even if it stopped "
            "as eligible. Finish those interviews before you use this list."
        )
    return notes


def _size_header(registry: Registry, size: str | None) -> str:
    remedy = (
        "To count people, name the column of household sizes with --size; to count households, "
        "give --unit households or --households."
    )
    name = size or registry.source.size_column() or registry.card.survey.size
    if name is None:
        raise InputError(f"The card names no column of household sizes. {remedy}")
    try:
        return registry.header(name)
    except InputError as error:
        raise InputError(f"{error} {remedy}") from None


def _input_sha256(pool: Pool) -> str:
    if pool.registry.source.path is None:
        return pool.digest.hexdigest()
    with pool.registry.source.path.open("rb") as file:
        return _sha256(file)


def _sha256(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()
