import shutil
import subprocess
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import pytest
import pyxform
from exports.form.engines import Interview, leaves
from pyxform.xls2xform import convert

JAR = next(Path(pyxform.__file__).parent.rglob("ODK_Validate.jar"))


@pytest.fixture(scope="session")
def fill(tmp_path_factory):
    """Fill in a form once for each mapping of the form's names to answers."""
    if not shutil.which("javac"):
        pytest.skip("no Java development kit is on PATH")
    folder = tmp_path_factory.mktemp("forms")
    source = Path(__file__).parents[1] / "FillForm.java"
    command = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", JAR, source]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}

    def interview(answers):
        print(*(part for pair in answers.items() for part in pair), sep="\t", file=java.stdin)
        java.stdin.flush()
        xml, accepted, *shown = java.stdout.readline().rstrip("\n").split("\t")
        root, prompts = ElementTree.fromstring(xml), zip(shown[::2], shown[1::2], strict=True)
        members = [dict(leaves(each)) for each in root if each.tag.rpartition("}")[2] == "members"]
        return Interview(dict(leaves(root)), members, accepted == "true", dict(prompts), xml)

    def run(form, households):
        converted = convert(BytesIO(form), file_type=".xlsx")
        assert not converted.warnings
        (folder / "form.xml").write_text(converted.xform, encoding="utf-8")
        print(folder / "form.xml", file=java.stdin)
        return list(map(interview, households))

    with subprocess.Popen(command, cwd=folder, **pipes) as java:
        yield run
