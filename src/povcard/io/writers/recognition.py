"""Tell from a file's content which of povcard's outputs it is, and whether it has been edited."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from hashlib import file_digest
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import polars as pl

from povcard.core.json_values import json_digest
from povcard.io.writers.checksums import stated_kind, with_checksum

CARD_TABLE_CATEGORY = "povcard card table"  # A card table has this among its file's properties.
_SCORES, _LIST, _UNSCORED = "io.kind_scores", "io.kind_list", "io.kind_unscored"
_MAX_ROWS_CHECKED = 1 << 20  # A spreadsheet shows no more than this.
_CARD_HEAD = ("format", "fingerprint", "checksum")  # A fingerprint does not cover these keys.
_RESULT_COLUMN = re.compile(r"score|predicted|band|likelihood(_.*)?|eligible|asked|problem")
# A checksum line states its file's kind in these words, which released files hold.
_STATED_KINDS = {
    "report": "io.kind_report",
    "calculator page": "io.kind_calculator",
    "query": "io.kind_query",
    "do-file": "io.kind_do_file",
}
# Texts without a checksum line, as version 0.1 wrote them, are known by these.
_TEXT_PATTERNS = {
    "io.kind_query": r"\ASELECT /\* povcard: card [0-9a-f]{16}",
    "io.kind_do_file": r"\A\* povcard: card [0-9a-f]{16}",
    "io.kind_report": r"<footer>Made with povcard .*</footer>\s*</body>\s*</html>\s*\Z",
    "io.kind_calculator": r"(?s)\A<!doctype html>.*[0-9a-f]{16}.*update\(\);.*</script>\s*</body>",
    "io.kind_rates": r"\Aline,unit,by,group,year,[^\r]*\Z",
    "io.kind_transfers": r"\Abudget,plan,unit,group,score_from,[^\r]*\Z",
}
_JSON_KEYS = {
    "io.kind_evaluation": {"fingerprint", "roc", "tradeoff"},
    "io.kind_comparison": {"verdict", "draws", "lines"},
    "io.kind_indicators": {"ranking", "areas", "set_aside"},
    "io.kind_estimate": {"rates", "changes", "answers"},
    "io.kind_simulation": {"budgets", "curves", "terms"},
    "io.kind_audit": {"card", "input_sha256", "output_sha256"},
}


@dataclass(frozen=True)
class RecognisedOutput:
    """An output's kind, as the code of the message that names it, and whether it shows an edit."""

    kind: str
    edited: bool = False


def recognise(content: bytes) -> RecognisedOutput | None:
    """Recognise any output but a table of households."""
    if content.startswith(b"PK"):
        return _recognise_workbook(content)
    text = content.decode("utf-8-sig", errors="replace")
    if text.startswith("{"):
        return _recognise_json(text.replace("\r\n", "\n"))
    if kind := stated_kind(text):
        text = text.replace("\r\n", "\n")
        return RecognisedOutput(_STATED_KINDS[kind], with_checksum(text, kind) != text)
    kinds = (kind for kind, pattern in _TEXT_PATTERNS.items() if re.search(pattern, text))
    return next(map(RecognisedOutput, kinds), None)


def table_kind(columns: Collection[str]) -> str:
    """Return the kind of a table of households that povcard writes with these columns."""
    if "asked" not in columns:
        return _UNSCORED
    return _SCORES if {"eligible", "problem"} <= set(columns) else _LIST


def recognise_table(
    path: Path, columns: Collection[str], recorded: bool
) -> RecognisedOutput | None:
    """Recognise a table of households, which a table with `columns` is about to replace.

    With `recorded`, the file is known to be as povcard wrote it, so that only its kind is sought.
    """
    import fastexcel

    try:
        rows = _scan(path)
        names = rows.collect_schema().names()
        if "problem" not in names and not {"asked", "lottery"} <= set(names):
            return None
        kind = table_kind(names)
        if recorded:
            return RecognisedOutput(kind)
        if kind == _LIST and (digest := _audit_record(path).get("output_sha256")):
            with path.open("rb") as file:
                return RecognisedOutput(kind, file_digest(file, "sha256").hexdigest() != digest)
        # A column that the new table lacks may have been added by hand.
        added = any(name not in columns and not _RESULT_COLUMN.fullmatch(name) for name in names)
        return RecognisedOutput(kind, added or _shows_edits(path, rows, kind))
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError, BadZipFile, OSError):
        return None


def _scan(path: Path) -> pl.LazyFrame:
    if path.suffix.lower() == ".xlsx":
        header = pl.read_excel(
            path.read_bytes(),
            read_options={"n_rows": 0},
            raise_if_empty=False,
            drop_empty_cols=False,
        )
        return header.lazy()
    with path.open("rb") as file:
        is_csv = path.suffix.lower() == ".csv"
        return pl.scan_csv(file, infer_schema=False) if is_csv else pl.scan_parquet(file)


def _shows_edits(path: Path, rows: pl.LazyFrame, kind: str) -> bool:
    """Return whether a table was saved by another program, or its results contradict each other."""
    if path.suffix.lower() == ".xlsx":
        with ZipFile(path) as book:
            return _was_saved_again(book)
    with path.open("rb") as file:
        if path.suffix.lower() == ".csv" and file.readline(1 << 20).endswith(b"\r\n"):
            return True  # povcard writes Unix line ends, so another program saved it.
    if kind != _SCORES:
        return False
    names = [name for name in rows.collect_schema() if _RESULT_COLUMN.fullmatch(name)]
    results = rows.head(_MAX_ROWS_CHECKED).select(names).unique().collect(engine="streaming")
    eligible = results["eligible"].drop_nulls().cast(pl.String)
    return (
        not eligible.is_in(["true", "false"]).all()
        or (results["asked"].is_null() == results["problem"].is_null()).any()
        or results.drop_nulls("score").drop("eligible").is_duplicated().any()
    )


def _audit_record(path: Path) -> dict[str, Any]:
    """Return the audit record that was written with a list, which is empty if there is none."""
    audit = path.with_suffix(".audit.json")
    record = _json_object(audit.read_text("utf-8", "replace")) if audit.is_file() else {}
    # list.csv and list.xlsx share one record, which describes the one written last.
    return record if str(record.get("outputs")).count(path.suffix) else {}


def _json_object(text: str) -> dict[str, Any]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


def _recognise_json(text: str) -> RecognisedOutput | None:
    data = _json_object(text)
    for kind, keys in _JSON_KEYS.items():
        if keys <= data.keys():
            return RecognisedOutput(
                kind, json.dumps(data, indent=2, ensure_ascii=False) != text.strip()
            )
    if "fingerprint" not in data or not data.keys() & {"questions", "groups"}:
        return None
    # The fingerprint is of the card as it was saved, so it is checked before any migration.
    contents = {name: value for name, value in data.items() if name not in _CARD_HEAD}
    return RecognisedOutput("io.kind_card", data["fingerprint"] != json_digest(contents))


def _recognise_workbook(content: bytes) -> RecognisedOutput | None:
    try:
        with ZipFile(BytesIO(content)) as book:
            if not re.fullmatch("[0-9a-f]{16}", _document_property(book, "dc:description")):
                return None
            return RecognisedOutput(_workbook_kind(book), _was_saved_again(book))
    except (BadZipFile, KeyError):
        return None


def _workbook_kind(book: ZipFile) -> str:
    if _document_property(book, "cp:category") == CARD_TABLE_CATEGORY:
        return "io.kind_card_table"
    is_form = b'name="survey"' in book.read("xl/workbook.xml")
    return "io.kind_xlsform" if is_form else "io.kind_workbook"


def _was_saved_again(book: ZipFile) -> bool:
    """Return whether a spreadsheet program has saved the workbook, which gives it new dates."""
    created, modified = (
        _document_property(book, f"dcterms:{name}") for name in ("created", "modified")
    )
    dated = any(entry.date_time[0] != 1980 for entry in book.infolist())
    return dated or not created or created != modified


def _document_property(book: ZipFile, tag: str) -> str:
    name = "docProps/core.xml"
    properties = book.read(name).decode(errors="replace") if name in book.namelist() else ""
    found = re.search(f"<{tag}[^>]*>([^<]*)<", properties)
    return found[1] if found else ""
