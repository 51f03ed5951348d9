"""No command replaces other work without `force`, and each replaces its own earlier output."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import openpyxl
import polars as pl
import pytest

import povcard
from povcard import Card, InputError
from povcard.core import staging

HOUSEHOLDS = pl.DataFrame(
    {
        "hhid": range(1, 201),
        "rooms": [1, 2, 3, 4, None] * 40,
        "village": ["a", "b"] * 100,
    }
)
EXPORTS = {"xlsform": "xlsx", "xlsx": "xlsx", "html": "html", "sql": "sql", "stata": "do"}
TABLES = ["csv", "xlsx", "parquet"]


def card_with(cutoff):
    answers = [{"values": [rooms], "points": 10 * rooms} for rooms in (1, 2, 3, 4)]
    questions = [{"column": "rooms", "answers": answers}]
    return Card(questions=questions, cutoff=cutoff, survey={"id": ["hhid"]})


def copy_over(path):
    """As when a file is sent to a colleague, only its content remains."""
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content)


@pytest.fixture(params=["in place", "copied"])
def moved(request):
    return copy_over if request.param == "copied" else lambda path: None


def assert_kept_unless_forced(path, write):
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    with pytest.raises(InputError, match="give force=True to replace it"):
        write()
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before
    write(force=True)
    assert path.read_bytes() != before[path]


def type_into(path):
    book = openpyxl.load_workbook(path)
    book.worksheets[0]["A3"] = "typed in"
    book.save(path)


@pytest.mark.parametrize("to", EXPORTS)
def test_an_export_replaces_an_unedited_one_but_not_an_edited_one(tmp_path, moved, to):
    path = tmp_path / f"out.{EXPORTS[to]}"
    povcard.export(card_with(10), to, path, rows=3)
    moved(path)
    povcard.export(card_with(20), to, path, rows=5)
    assert list(tmp_path.iterdir()) == [path]
    if path.suffix == ".xlsx":
        type_into(path)
    else:
        path.write_text(path.read_text("utf-8").replace("20", "30"), "utf-8")
    moved(path)
    assert_kept_unless_forced(path, lambda **k: povcard.export(card_with(20), to, path, **k))


@pytest.mark.parametrize("to", ["html", "sql", "stata"])
def test_an_export_replaces_one_from_before_checksums(tmp_path, to):
    path = tmp_path / "out"
    lines = povcard.export(card_with(10), to).content.splitlines(keepends=True)
    path.write_bytes("".join(lines[:-1]).encode())
    new = povcard.export(card_with(20), to, path)
    assert path.read_bytes() == new.content.encode()


@pytest.mark.parametrize("first, second", [("xlsform", "xlsx"), ("sql", "stata")])
def test_an_export_keeps_one_of_another_format(tmp_path, first, second):
    path = tmp_path / "out.xlsx"
    povcard.export(card_with(10), first, path)
    assert_kept_unless_forced(path, lambda **k: povcard.export(card_with(10), second, path, **k))


@pytest.mark.parametrize(
    "to, kind", [("html", "calculator page"), ("sql", "query"), ("stata", "do-file")]
)
def test_a_checksum_line_keeps_its_released_words_and_a_refusal_names_the_kind(tmp_path, to, kind):
    povcard.export(card_with(10), to, path := tmp_path / "out.xlsx")
    assert f"povcard {kind}, checksum " in path.read_text("utf-8").splitlines()[-1]
    with pytest.raises(InputError, match=rf"another kind of output \({kind}\)") as refusal:
        povcard.export(card_with(10), "xlsform", path)
    assert refusal.value.code == "io.holds_other_output"


def test_an_export_keeps_a_survey(tmp_path, cli):
    card_with(10).save(tmp_path / "card.json")
    (survey := tmp_path / "survey.dta").write_bytes(b"<stata_dta>\xff\x00")
    command = ["export", "card.json", "--to", "sql", "-o"]
    assert "--force" in cli(*command, survey, cwd=tmp_path, status=2).stderr
    assert survey.read_bytes() == b"<stata_dta>\xff\x00"
    cli(*command, survey, "--force", cwd=tmp_path)
    assert survey.read_text().startswith("SELECT")
    refusal = cli(*command, "card.json", "--force", cwd=tmp_path, status=2)
    assert "would replace the input" in refusal.stderr


def score(path, cutoff=20, **keys):
    return povcard.score(card_with(cutoff), HOUSEHOLDS, path, **keys)


def select(path, households=50, **keys):
    return povcard.select(card_with(20), HOUSEHOLDS, path, households=households, **keys)


@pytest.mark.parametrize("ending", TABLES)
@pytest.mark.parametrize("write", [score, select])
def test_a_table_is_replaced_until_a_column_is_added(tmp_path, moved, write, ending):
    path = tmp_path / f"out.{ending}"
    write(path, 10)
    first = path.read_bytes()
    for each in list(tmp_path.iterdir()):
        moved(each)
    write(path, 30)
    write(path, 10)
    assert path.read_bytes() == first
    if ending == "xlsx":
        type_into(path)
    else:
        table = getattr(pl, f"read_{ending}")(path).with_columns(paid=pl.lit("yes"))
        getattr(table, f"write_{ending}")(path)
    moved(path)
    assert_kept_unless_forced(path, lambda **keys: write(path, **keys))


@pytest.mark.parametrize("write", [score, select])
def test_a_table_with_a_changed_cell_is_kept(tmp_path, moved, write):
    write(path := tmp_path / "out.csv")
    path.write_text(path.read_text().replace("false", "true", 1))
    moved(path)
    assert_kept_unless_forced(path, lambda **keys: write(path, **keys))


@pytest.mark.parametrize("ending", TABLES)
@pytest.mark.parametrize("write", [score, select])
def test_a_table_keeps_another_registry(tmp_path, write, ending):
    path = tmp_path / f"other.{ending}"
    getattr(HOUSEHOLDS, "write_" + ending.replace("xlsx", "excel"))(path)
    assert_kept_unless_forced(path, lambda **keys: write(path, **keys))


@pytest.mark.parametrize("first, second", [(score, select), (select, score)])
def test_scores_and_a_list_do_not_replace_each_other(tmp_path, first, second):
    first(path := tmp_path / "out.csv")
    kind = "table of scores" if first is score else "list of beneficiaries"
    with pytest.raises(InputError, match=rf"another kind of output \({kind}\)"):
        second(path)
    assert_kept_unless_forced(path, lambda **keys: second(path, **keys))


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    povcard.demo(folder := tmp_path_factory.mktemp("demo"))
    return folder


@pytest.fixture
def folder(demo_folder, tmp_path):
    for each in demo_folder.iterdir():
        shutil.copyfile(each, tmp_path / each.name)
    return tmp_path


def quick_build(folder, **keys):
    return povcard.build(folder / "study.toml", folder, method="woe", validation="none", **keys)


@pytest.mark.parametrize(
    "name, old, new",
    [
        ("card.json", "Demo card", "Our card"),
        ("report.html", "Demo card", "Our card"),
        ("results.json", '"folds": 5', '"folds":5'),
    ],
)
def test_a_build_keeps_an_edited_file(folder, name, old, new):
    path = folder / name
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    assert_kept_unless_forced(path, lambda **keys: quick_build(folder, **keys))


def test_a_new_cutoff_replaces_a_saved_card_but_not_a_typed_one(folder):
    def cut(**keys):
        povcard.cutoff(folder / "card.json", folder / "study.toml", path, share=0.2, **keys)

    card_with(10).save(path := folder / "new.json")
    cut()
    path.write_text(json.dumps({"questions": [{"column": "rooms"}]}))
    assert_kept_unless_forced(path, cut)


def test_a_build_replaces_a_build_and_another_command_does_not(folder):
    assert quick_build(folder).card == Card.load(folder / "card.json")
    report, study = folder / "report.html", folder / "study.toml"
    assert_kept_unless_forced(report, lambda **keys: povcard.indicators(study, folder, **keys))


def test_the_demo_keeps_a_changed_survey(folder):
    (survey := folder / "survey.dta").write_bytes(b"real data")
    with pytest.raises(InputError, match=r"survey\.dta of your own"):
        povcard.demo(folder)
    assert survey.read_bytes() == b"real data"


def assert_together(folder):
    assert {each.name for each in folder.iterdir()} == {"l.csv", "l.unscored.csv", "l.audit.json"}
    audit = json.loads((folder / "l.audit.json").read_text())
    assert audit["output_sha256"] == sha256((folder / "l.csv").read_bytes()).hexdigest()


@pytest.mark.parametrize("unnamed", [True, False])
def test_threads_leave_a_list_with_its_own_audit_record(tmp_path, monkeypatch, unnamed):
    if not unnamed:
        monkeypatch.setattr(staging, "unnamed_file", lambda _: None)
    with ThreadPoolExecutor(4) as threads:
        for start in range(1, 20, 4):
            list(threads.map(lambda n: select(tmp_path / "l.csv", n), range(start, start + 4)))
            assert_together(tmp_path)


def start(script, folder, *arguments):
    """Run Python in `folder`, which is also its temporary folder."""
    here = f"import sys; sys.path.append({os.path.split(__file__)[0]!r})\n"
    imports = "import os, time\nfrom test_overwriting import *\n"
    command = [sys.executable, "-B", "-c", here + imports + script, *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder)})


def test_processes_leave_a_list_with_its_own_audit_record(tmp_path):
    script = """
replace = os.replace
os.replace = lambda *names: (replace(*names), time.sleep(0.02 * int(sys.argv[1])))
for _ in range(4):
    select("l.csv", int(sys.argv[1]))
"""
    runs = [start(script, tmp_path, households) for households in (2, 3)]
    assert [run.wait() for run in runs] == [0, 0]
    assert_together(tmp_path)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_stopped_in_mid_workbook_leaves_nothing(tmp_path, stop):
    script = """
from povcard.io.writers import xlsx_rows
row = xlsx_rows._row
stop = lambda: os.kill(os.getpid(), int(sys.argv[1]))
xlsx_rows._row = lambda number, *rest: row(number, *rest) if number < 150 else stop()
score("out.xlsx")
"""
    assert start(script, tmp_path, int(stop)).wait() == -stop
    assert not list(tmp_path.iterdir())


def test_a_run_killed_while_its_files_reach_the_disk_leaves_nothing(tmp_path):
    script = "os.fsync = lambda _: os.kill(os.getpid(), 9)\nselect('l.csv')"
    assert start(script, tmp_path).wait() == -signal.SIGKILL
    assert not list(tmp_path.iterdir())


def test_a_run_stopped_between_its_files_puts_all_in_place(tmp_path):
    select(tmp_path / "l.csv", 5)
    script = """
replace = os.replace
os.replace = lambda *names: (replace(*names), os.kill(os.getpid(), signal.SIGTERM))
select("l.csv", 9)
"""
    assert start(script, tmp_path).wait() == -signal.SIGTERM
    assert_together(tmp_path)
    assert pl.read_csv(tmp_path / "l.csv").height == 9


def test_a_workbook_keeps_awkward_text(tmp_path):
    texts = [" a ", "<r>b</r>", "c&d", "_x0041_", "=1+1", "e\nf", "é"]
    frame = HOUSEHOLDS.head(len(texts)).with_columns(name=pl.Series(texts))
    povcard.score(card_with(10), frame, tmp_path / "o.xlsx", keep="name")
    assert pl.read_excel(tmp_path / "o.xlsx")["name"].to_list() == texts


@pytest.mark.parametrize("ending", TABLES)
def test_a_file_name_in_latin_1_is_spelt_out(tmp_path, cli, ending):
    card_with(20).save(tmp_path / "card.json")
    name = os.fsdecode(b"r\xe9gion")
    (tmp_path / f"{name}.csv").write_text(HOUSEHOLDS.write_csv())
    command = ["select", "card.json", f"{name}.csv", "--households", 5, "-o", f"{name}-l.{ending}"]
    printed = json.loads(cli(*command, "--json", cwd=tmp_path).stdout)
    assert printed == json.loads((tmp_path / f"{name}-l.audit.json").read_text("utf-8"))
    assert printed["input"] == r"r\xe9gion.csv"
    copy_over(tmp_path / f"{name}-l.{ending}")
    assert r"Wrote r\xe9gion-l" in cli(*command, cwd=tmp_path).stdout


def test_accents_in_an_ascii_locale(tmp_path, cli, monkeypatch):
    card_with(20).save(tmp_path / "card.json")
    HOUSEHOLDS.rename({"village": "región"}).write_csv(tmp_path / "año.csv")
    for name, value in (("LC_ALL", "C"), ("PYTHONUTF8", "0"), ("PYTHONCOERCECLOCALE", "0")):
        monkeypatch.setenv(name, value)
    cli("score", "card.json", "año.csv", "--keep", "región", "-o", "sí.csv", cwd=tmp_path)
    assert pl.read_csv(tmp_path / "sí.csv")["región"].to_list() == ["a", "b"] * 100


@pytest.mark.parametrize(
    "arguments, word",
    [(["score"], "CARD"), (["scroe"], "scroe"), (["sample-size", "c", "--margin", "x"], "margin")],
)
def test_a_usage_error_is_json_when_json_is_asked_for(cli, arguments, word):
    assert word in json.loads(cli(*arguments, "--json", status=2).stdout)["error"]
