"""The pages of reports: the slider's commands, on a phone, and in print."""

import json
import re
import shlex
import shutil
import subprocess

import polars as pl
import pytest
from studies import random_survey
from typer.testing import CliRunner

import povcard
from povcard.cli.main import app

LONG_NAME = "main_material_of_the_roof_of_the_dwelling_as_observed_by_the_enumerator"
STUDY = f"""
[survey]
file = "survey.parquet"
id = "id"
year = 2020
welfare = "welfare"
size = "size"
weight = "weight"
cluster = "psu"
[lines]
national = 120
food = 80
[report]
lengths = false
groups = ["district"]
[indicators]
size = {{ kind = "number" }}
floor = {{ kind = "ordered", order = ["Earth", "Cement", "Tile"] }}
{LONG_NAME} = {{ kind = "choice" }}
tv = {{ kind = "yes_no" }}
"""
SLIDE = """() => [...Array(Number(slider.max) + 1).keys()].map(at => {
  slider.value = at;
  slider.dispatchEvent(new Event("input"));
  return ["shown-cutoff", "shown-command"].map(id => document.getElementById(id).textContent);
})"""
# The size in pixels of each text that a chart shows, and whether it lies within the chart.
CHART_TEXTS = """() => [...document.querySelectorAll("svg text")].flatMap(text => {
  const box = text.getBoundingClientRect(), chart = text.closest("svg").getBoundingClientRect();
  if (!box.width) return [];
  const { a, b } = text.getScreenCTM();
  const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
  return [[text.textContent, size, box.left > chart.left - 4 && box.right < chart.right + 4]];
})"""
# For each table: whether it is wider than its box, and whether it says so.
TABLES = """() => [...document.querySelectorAll(".scroll")].map(box => [
  box.scrollWidth > box.clientWidth + 1,
  parseFloat(getComputedStyle(box, "::before").paddingBottom) > 10,
])"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages") / "the ministry's survey"
    folder.mkdir()
    district = pl.format("The highlands and valleys of district {}", pl.col("psu") % 7)
    frame = random_survey(0).rename({"roof": LONG_NAME}).with_columns(district=district)
    frame.write_parquet(folder / "survey.parquet")
    (folder / "study.toml").write_text(STUDY)
    return folder / "study.toml"


def _run(command):
    """Run a command of the report, and return the card that it saves."""
    program, *words = shlex.split(command)
    done = CliRunner().invoke(app, words)
    assert (program, done.exit_code) == ("povcard", 0), done.output
    return povcard.Card.load(words[-1])


@pytest.mark.parametrize(
    "settings",
    [{}, {"by": "urban"}, {"stops": "exact"}, {"by": "urban", "average_questions": 2.5}],
    ids=str,
)
def test_each_position_of_the_slider_has_a_command_that_gives_its_cutoff(
    study, settings, page, tmp_path, monkeypatch
):
    povcard.build(study, tmp_path, method="woe", validation="none", **settings)
    page.goto((tmp_path / "report.html").as_uri())
    monkeypatch.chdir(tmp_path)
    positions = page.evaluate(SLIDE)
    assert len(positions) > 20
    for shown, command in (*positions[:2], *positions[2:-2:9], *positions[-2:]):
        cutoffs = [sheet.cutoff for sheet in _run(command).group_cards]
        words = "{} points (urban: No); {} points (urban: Yes)" if "by" in settings else "{} points"
        assert shown == words.format(*cutoffs)


def test_the_command_names_the_cards_own_file_where_that_is_known(study, page, tmp_path):
    path = tmp_path / "old card.json"
    povcard.build(study, method="woe", validation="none").card.save(path)
    result = povcard.evaluate(path, study)
    page.set_content(result.report())
    shown, command = page.evaluate(SLIDE)[7]
    assert shown == f"{_run(command).cutoff} points"
    assert str(study.parent) not in json.dumps(result.to_dict())


def test_the_command_does_not_name_a_study_file_that_was_changed_in_python(study):
    changed = povcard.Study.load(study).changed(survey={"where": "urban = 1"})
    report = povcard.build(changed, method="woe", validation="none").report()
    assert "with the study saved as study.toml" in report and "ministry" not in report


@pytest.fixture(scope="module")
def pages(study):
    out = study.parent
    card = povcard.build(study, out / "build", method="probit").card
    povcard.evaluate(card, study, out / "evaluate")
    povcard.compare(study, out / "compare", methods=["woe", "pmt"], draws=50)
    povcard.indicators(study, out / "indicators")
    povcard.estimate(card, study, out / "estimate", year=2023, by="district")
    options = {"budget": [0.2, 0.5], "budget_unit": "gap", "validation": "none"}
    povcard.simulate(card, study, out / "simulate", areas=["district"], **options)
    return out


@pytest.fixture(params=["build", "evaluate", "compare", "indicators", "estimate", "simulate"])
def report(request, pages, page):
    page.goto((pages / request.param / "report.html").as_uri())
    return page


def test_a_phone_shows_readable_charts_and_hides_no_column_unannounced(report):
    report.set_viewport_size({"width": 360, "height": 700})
    report.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert report.evaluate("document.documentElement.scrollWidth") <= 360
    texts = report.evaluate(CHART_TEXTS)
    assert texts and [each for each in texts if each[1] < 11 or not each[2]] == []
    tables = report.evaluate(TABLES)
    assert tables and all(wider == announced for wider, announced in tables)


def test_a_row_on_a_phone_names_its_columns(pages, page):
    page.goto((pages / "build/report.html").as_uri())
    headings = page.locator("#cutoffs thead th").all_inner_texts()
    page.set_viewport_size({"width": 360, "height": 700})
    cells = page.locator("#cutoffs .chosen > *")
    labels = cells.evaluate_all("all => all.map(e => getComputedStyle(e, '::before').content)")
    assert headings and labels == [f'"{each}"' for each in headings]


def test_the_print_has_every_figure_of_the_page(report):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")
    pdf = report.pdf(prefer_css_page_size=True)
    printed = subprocess.run(["pdftotext", "-raw", "-", "-"], input=pdf, capture_output=True)
    report.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    figures = re.compile(r"\d+\.\d+")
    on_screen = figures.findall(" ".join(report.locator(".scroll").all_inner_texts()))
    assert on_screen and set(on_screen) <= set(figures.findall(printed.stdout.decode()))
    report.emulate_media(media="print")
    report.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins
    assert report.evaluate("document.documentElement.scrollWidth") <= 680
    assert min(size for _, size, _ in report.evaluate(CHART_TEXTS)) >= 9
