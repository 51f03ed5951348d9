"""Each package's messages.toml agrees with the code that uses it."""

import ast
import inspect
import re
from pathlib import Path
from string import Formatter

import pytest
from typer.main import get_command

import povcard
from povcard.cli.interface import CommandLine, command_name
from povcard.cli.main import app
from povcard.core.messages import english_messages

SOURCE = Path(povcard.__file__).parent
PACKAGES = sorted(path.parent.name for path in SOURCE.glob("*/__init__.py"))
SPECS = r"[+]?,?(\.\d+)?[dfg%]?|and|or|sentences|lines"
each_package = pytest.mark.parametrize("package", PACKAGES)


def catalogue(package):
    """The English forms of each message, by its code."""
    entries = english_messages(package)
    return {
        f"{package}.{name}": [entry] if isinstance(entry, str) else [entry["one"], entry["other"]]
        for name, entry in entries.items()
    }


def nodes(package):
    for path in (SOURCE / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            yield path.relative_to(SOURCE), node


def calls(package, *names):
    for path, node in nodes(package):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in names and node.args:
            yield f"{path}:{node.lineno}", node


def literals(node):
    if isinstance(node, ast.IfExp):
        return literals(node.body) + literals(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def placeholders(text):
    for _, field, spec, _ in Formatter().parse(text):
        if field is not None:
            yield field, spec
            yield from placeholders(spec)


def values_needed(forms):
    fields = {field for form in forms for field, _ in placeholders(form) if "." not in field}
    return fields | ({"count"} if len(forms) > 1 else set())


def texts(package):
    """Every English text of a package, with the place where it is written."""
    for code, forms in catalogue(package).items():
        yield from ((code, form) for form in forms)
    for place, call in calls(package, "tr", "ntr"):
        yield from ((place, text) for each in call.args[:2] for text in literals(each))


@each_package
def test_notes_and_errors_give_a_known_code_and_its_values(package):
    known, faults = catalogue(package) | catalogue("core"), []
    for place, call in calls(package, "Note", "InputError"):
        codes, given = literals(call.args[0]), {each.arg for each in call.keywords}
        if isinstance(call.args[0], ast.JoinedStr | ast.BinOp) or set(codes) - set(known):
            faults.append(f"{place} gives no code of its package")
        elif codes and None not in given:
            needed = set().union(*(values_needed(known[code]) for code in codes))
            faults += [f"{place}: {needed ^ given}"] if needed != given else []
    assert not faults, "\n".join(faults)


@each_package
def test_translated_text_is_literal_and_gets_its_values(package):
    faults = []
    for place, call in calls(package, "tr", "ntr"):
        forms = call.args[: 1 if call.func.id == "tr" else 2]
        given = {each.arg for each in call.keywords}
        if not all(isinstance(form, ast.Constant) for form in forms):
            faults.append(f"{place} cannot be extracted")
        elif None not in given:
            wrong = (values_needed([form.value for form in forms]) ^ given) - {"count"}
            faults += [f"{place}: {wrong}"] if wrong else []
    assert not faults, "\n".join(faults)


@each_package
def test_every_message_is_used(package):
    users = PACKAGES if package == "core" else [package]
    used = {
        node.value for each in users for _, node in nodes(each) if isinstance(node, ast.Constant)
    }
    if package == "core":
        all_texts = (text for each in PACKAGES for _, text in texts(each))
        used |= {f"core.{spec}" for text in all_texts for _, spec in placeholders(text)}
    assert not set(catalogue(package)) - used


@each_package
def test_messages_name_real_options_and_no_flags(package):
    commands = get_command(app).commands
    flags = {o for c in commands.values() for p in c.params for o in (*p.opts, *p.secondary_opts)}
    functions = [
        each for name in povcard.__all__ if name.islower() and (each := getattr(povcard, name))
    ]
    keywords = {name for each in functions for name in inspect.signature(each).parameters}
    faults = []
    for place, text in texts(package):
        faults += [f"{place} names a flag"] if re.search(r"(?<![\w-])--[a-z]", text) else []
        for field, spec in placeholders(text):
            kind, _, name = field.partition(".")
            if kind == "option" and name:
                flag = CommandLine().option(name, "False" * (spec == "False"))
                is_real = name in keywords and (flag in flags or name not in flags_of(flags))
            elif kind == "command" and name:
                is_real = command_name(name) in commands
            else:
                is_real = re.fullmatch(SPECS, spec) or f"core.{spec}" in catalogue("core")
            faults += [] if is_real else [f"{place}: {field}:{spec}"]
    assert not faults, "\n".join(faults)


def flags_of(flags):
    """The keywords that the command line also has. Those of `roc` and `regress` are not."""
    return {flag.lstrip("-").replace("-", "_") for flag in flags}
