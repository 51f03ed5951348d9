"""What all imports share: finding the kind of file, its options, and the output."""

import json
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from ppi_workbooks import LINES, write_workbook

import povcard
from povcard import InputError


@pytest.fixture
def ppi(tmp_path):
    return write_workbook(tmp_path / "ppi.xlsx")


def code_of(*arguments, **options):
    with pytest.raises(InputError) as caught:
        povcard.import_card(*arguments, **options)
    return caught.value.code


def test_the_command_lists_the_lines_and_then_writes_a_card(cli, ppi, tmp_path):
    path = tmp_path / "card.json"
    error = json.loads(cli("import", ppi, "-o", path, "--json", status=2).stdout)["error"]
    assert all(each in error for each in LINES)
    assert not path.exists()
    result = json.loads(cli("import", ppi, "--line", "150", "-o", path, "--json").stdout)
    card = povcard.Card.load(path)
    assert (result["format"], result["fingerprint"]) == ("ppi", card.fingerprint)
    assert card.lines == ("150% National",)


def test_without_an_output_nothing_is_written(ppi, tmp_path):
    assert "Nothing was written" in povcard.import_card(ppi, line=1).summary()
    assert list(tmp_path.iterdir()) == [ppi]


def test_other_work_is_replaced_only_by_force_and_the_input_never(ppi, text_file):
    notes = text_file("My notes", name="card.json")
    assert code_of(ppi, notes, line=1) == "io.holds_other_work"
    assert code_of(ppi, ppi, line=1, force=True) == "core.output_is_input"
    assert povcard.import_card(ppi, notes, line=1, force=True).card == povcard.Card.load(notes)


def test_an_option_for_another_kind_of_file_is_refused(ppi, text_file):
    formula = text_file("term,coefficient\n_cons,900\nrooms,50\n")
    assert code_of(ppi, line=1, log=True) == "imports.option_does_not_apply"
    assert code_of(formula, line=1) == "imports.option_does_not_apply"
    assert code_of(formula, cutoff=float("nan")) == "imports.cutoff_not_finite"


def test_a_file_of_no_known_kind_is_told_the_three(text_file, workbook):
    files = [text_file("id,roof\n1,Tin\n"), text_file("%PDF", name="card.pdf")]
    files.append(workbook(households=[["id", "roof"], [1, "Tin"]]))
    assert {code_of(each) for each in files} == {"imports.unknown_format"}


def test_a_missing_damaged_or_huge_file_is_refused(ppi, tmp_path):
    assert code_of(tmp_path / "absent.xlsx") == "core.no_file"
    (cut := tmp_path / "cut.xlsx").write_bytes(ppi.read_bytes()[:2000])
    assert code_of(cut) == "io.damaged_file"
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(20_000_001)
    assert code_of(huge) == "core.file_too_large"
    with ZipFile(ppi, "a", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet9.xml", bytes(100_000_001))
    assert code_of(ppi) == "imports.workbook_too_large"
