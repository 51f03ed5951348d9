"""Read the stop rules, each with its own look-up."""

from collections.abc import Mapping, Sequence
from typing import Any

from povcard.card.question import Stop
from povcard.core.messages import Note
from povcard.imports.table.cells import Keys, Row
from povcard.imports.table.lookups import UNKNOWN_RANGE, read_lookups
from povcard.imports.table.refusals import check
from povcard.imports.table.sheets import Table


def read_stop(
    table: Table,
    rows: Sequence[Row],
    lookup_rows: Sequence[Row],
    lines: Sequence[str],
    exported: Mapping[str, Any],
) -> Keys:
    """Read the rule after one question. `exported` is that question as the export had it."""
    row = rows[0]
    for repeat in rows[1:]:
        repeat.fault("column", Note("imports.table_stop_twice"))
    limits = {
        "eligible_up_to": row.whole_number("eligible up to"),
        "not_eligible_from": row.whole_number("not eligible from"),
    }
    check(Stop, limits, row)
    earlier = exported.get("stop", {}).get("lookup", ())
    lookups = read_lookups(table, lookup_rows, earlier, UNKNOWN_RANGE)
    by_line = {each["line"]: each for each in lookups}
    if lacking := [line for line in lines if line not in by_line]:
        row.fault("column", Note("imports.table_stop_lacks_lookup", line=lacking[0]))
    return Keys(row, limits | {"lookup": [by_line[line] for line in lines if line in by_line]})


def check_cutoff(stop: Row, cutoff: float | None, setting: Row) -> None:
    """Refuse a cut-off, which is in the row `setting`, that a stop rule was not made for."""
    if cutoff is None or cutoff % 1 or stop.whole_number("cut-off") not in (None, cutoff):
        setting.fault("cut-off", Note("imports.table_stops_cutoff", other=stop.place("cut-off")))
