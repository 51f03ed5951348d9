"""Every public function and class is typed and documented, and its examples run."""

import doctest
import inspect
import re
import shutil
from functools import cached_property

import polars as pl
import pytest

import povcard

FUNCTIONS = [name for name in povcard.__all__ if name.islower()]
CLASSES = [name for name in povcard.__all__ if not name.islower()]


def section(docstring, title):
    found = re.search(rf"^{title}:\n((?:(?:    .*)?\n)+)", docstring + "\n", re.MULTILINE)
    return found[1] if found else ""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    povcard.demo(folder := tmp_path_factory.mktemp("examples") / "demo")
    return folder


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_each_parameter_its_result_and_an_example(name):
    function = getattr(povcard, name)
    text, signature = inspect.getdoc(function), inspect.signature(function)
    documented = re.findall(r"^    \*?(\w+): \S", section(text, "Args"), re.MULTILINE)
    assert documented == list(signature.parameters)
    assert section(text, "Returns")
    assert ">>> " in section(text, "Examples")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_explicit_typed_keywords_and_an_exported_result(name):
    signature = inspect.signature(getattr(povcard, name))
    for parameter in signature.parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty
    assert signature.return_annotation is getattr(povcard, signature.return_annotation.__name__)


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_itself_and_its_public_members(name):
    kind = getattr(povcard, name)
    assert vars(kind).get("__doc__")
    assert not kind.__doc__.startswith(f"{name}(")  # what a dataclass makes up
    undocumented = [
        member
        for member, value in vars(kind).items()
        if not member.startswith("_")
        and (inspect.isroutine(value) or isinstance(value, property | cached_property))
        and not inspect.getdoc(getattr(kind, member))
    ]
    assert not undocumented


@pytest.mark.parametrize("name", [*FUNCTIONS, "Card", "Study"])
def test_the_examples_run_beside_the_demo(name, demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    names = {"povcard": povcard, "pl": pl}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(getattr(povcard, name), name, globs=names):
        runner.run(example)
    assert runner.tries
    assert not runner.failures
