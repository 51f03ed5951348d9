"""A form's submissions, and the downloads that Kobo and ODK Central make of them."""

import csv
from dataclasses import dataclass
from io import BytesIO, StringIO
from zipfile import ZipFile

import openpyxl
import xlsxwriter

SERVERS = ["central", "kobo_values", "kobo_labels", "kobo_xlsx", "kobo_fr"]
WITH_ROSTERS = ["central", "kobo_xlsx", "kobo_xlsx_values"]


@dataclass
class Interview:
    values: dict  # by their paths in the submission
    members: list
    accepted: bool
    shown: dict
    xml: str

    def __getitem__(self, name):
        return self.values.get((name,))


def leaves(element, path=()):
    for child in element:
        here = (*path, child.tag.rpartition("}")[2])
        yield from leaves(child, here) if len(child) else [(here, child.text)]


def sheet(form, name):
    header, *rows = openpyxl.load_workbook(BytesIO(form))[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def asked(form):
    """The names of the fields that an enumerator fills in."""
    others = ("calculate", "note", "acknowledge", "begin_", "end", "start")
    return [row["name"] for row in sheet(form, "survey") if not row["type"].startswith(others)]


def downloaded(form, interviews, language=None, separator=None):
    """The households' rows, and then any members': with labels in a language, or else codes."""
    survey = sheet(form, "survey")
    label = next(c for c in survey[0] if c.startswith(f"label{language or ''}"))
    choices = {(row["list_name"], row["name"]): row[label] for row in sheet(form, "choices")}
    members = [(at, one) for at, each in enumerate(interviews, 1) for one in each.members]
    homes, roster, path, in_repeat = [], [], (), False
    for row in survey:
        kind, _, listed = row["type"].partition(" ")
        if kind.endswith(("_group", "_repeat")):
            path, in_repeat = (row["name"],) * (kind == "begin_group"), kind == "begin_repeat"
            continue
        here, columns = (*path, row["name"]), roster if in_repeat else homes
        records = [one for _, one in members] if in_repeat else [e.values for e in interviews]
        values = [each.get(here) for each in records]
        words = {
            n: n if language is None else text for (e, n), text in choices.items() if e == listed
        }
        header = (separator or "/").join(here) if language is None else row[label] or row["name"]
        shown = [v and " ".join(words[e] for e in v.split()) for v in values] if words else values
        columns.append([header, *shown])
        if kind == "select_multiple" and separator != "-":  # Kobo adds a column for each choice.
            for name, text in words.items():
                columns.append(
                    [f"{header}/{text}", *(v and int(name in v.split()) for v in values)]
                )
    own, parent = ("KEY", "PARENT_KEY") if separator == "-" else ("_index", "_parent_index")
    homes.append([own, *range(1, len(interviews) + 1)])
    roster += [[parent, *(at for at, _ in members)]] * bool(roster)
    return [list(zip(*columns, strict=True)) for columns in (homes, roster) if columns]


def exported(form, interviews, server, folder, in_french=False):
    other = "::Français" if in_french else ""
    language = {"kobo_labels": "", "kobo_xlsx": other, "kobo_fr": other}.get(server)
    tables = downloaded(form, interviews, language, "-" if server == "central" else "/")
    if "xlsx" in server:
        # With XlsxWriter's defaults, as Kobo does: text that starts with = becomes a formula.
        with xlsxwriter.Workbook(path := folder / "data.xlsx") as book:
            for name, table in zip(("form", "members"), tables, strict=False):
                page = book.add_worksheet(name)
                for at, row in enumerate(table):
                    page.write_row(at, 0, row)
    elif server == "central" and len(tables) > 1:
        with ZipFile(path := folder / "data.zip", "w") as archive:
            archive.writestr("form.csv", _csv(tables[0]))
            archive.writestr("form-members.csv", _csv(tables[1]))
    else:
        style = {} if server == "central" else {"delimiter": ";", "quoting": csv.QUOTE_ALL}
        (path := folder / "data.csv").write_bytes(_csv(tables[0], **style).encode())
    return path


def _csv(table, **style):
    csv.writer(text := StringIO(), **style).writerows(table)
    return text.getvalue()
