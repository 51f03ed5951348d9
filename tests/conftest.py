import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xlsxwriter
from browsers import Chromium, Firefox, firefox_session

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real surveys and reference data, which is no part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the shared data folder is not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def cli():
    """Run the command line in a new process, and check its exit status."""

    def run(*arguments, status=0, cwd=None):
        command = [sys.executable, "-m", "povcard", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def text_file(tmp_path):
    def write(text, encoding="utf-8", name="households.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    """Write sheets given as lists of rows. `finish` gets the workbook before it is saved."""

    def write(corner=(0, 0), finish=None, name="book.xlsx", **sheets):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for i, row in enumerate(rows):
                    sheet.write_row(corner[0] + i, corner[1], row)
            if finish:
                finish(book)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def browser():
    """The Chromium on PATH, without a window."""
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A blank Playwright page, offline. An error in its scripts fails the test."""
    errors = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """Sends a command to the Firefox on PATH."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("firefox-esr is not on PATH")
    with firefox_session(program, tmp_path_factory.mktemp("firefox")) as send:
        yield send


@pytest.fixture(params=["chromium", "firefox"])
def phone(request):
    """A new tab, 360 pixels wide, in each browser."""
    if request.param == "chromium":
        yield Chromium(request.getfixturevalue("page"))
    else:
        yield (tab := Firefox(request.getfixturevalue("firefox")))
        tab.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip in CI: {report.longrepr}"
    return report
