"""Each page's examples run, in order, in a folder that holds the demo and a made-up PPI.

`mkdocs build --strict` checks the site's links. Those of the pages outside it are checked here.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from ppi_workbooks import write_kobo_download, write_workbook

import povcard
from povcard.cli.main import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "docs").rglob("*.md"))
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)


def read(page):
    return (ROOT / page).read_text("utf-8")


def has_examples(page):
    return any(language in ("python", "sh") for language, _, _ in BLOCK.findall(read(page)))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    povcard.demo(folder)
    return folder


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)))
def test_the_examples_run(page, demo, tmp_path, monkeypatch):
    """A block with a title is saved under that name. Python and shell blocks are run."""
    shutil.copytree(demo, tmp_path / "demo")
    write_workbook(tmp_path / "ppi.xlsx")
    write_kobo_download(tmp_path / "kobo.csv")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, title, body in BLOCK.findall(read(page)):
        if title:
            Path(title).write_text(body, "utf-8")
        elif language == "python":
            exec(compile(body, f"an example in {page}", "exec"), names)
        elif language == "sh":
            for program, *arguments in map(shlex.split, body.splitlines()):
                assert program == "povcard"
                assert not app(arguments, standalone_mode=False)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md"])
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", read(page)))
    assert links
    for file, anchor in links:
        assert (ROOT / file).exists(), file
        assert not anchor or anchor in anchors(file or page), f"{file}#{anchor}"


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = read("README.md")
    assert "docs/index.md" in PAGES
    assert [page for page in PAGES if f"({page})" not in readme] == []
    assert read(".ci/run").splitlines()[-1] in readme
