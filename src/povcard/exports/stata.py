"""The card as a do-file, which adds the results to the data in memory."""

import re
from collections.abc import Iterable, Iterator

from povcard.card.card import Card
from povcard.card.form_names import form_name
from povcard.card.groups import check_derivations
from povcard.card.question import Question
from povcard.core.errors import InputError
from povcard.exports.options import ExportOptions
from povcard.exports.stata_labels import LABEL, by_labels, source_by_labels
from povcard.expressions.plan import Cell, Plan
from povcard.expressions.to_stata import block, generate_step, literal, local, stop_if
from povcard.io.cells import MISSING
from povcard.io.servers import FINGERPRINT
from povcard.rendering.card_text import scale_text
from povcard.scoring.consent import CONSENT
from povcard.scoring.formula_compiler import derivation_steps, interview_columns, sources_of
from povcard.scoring.plan import build_plan
from povcard.survey.review import REJECTIONS

_NUMERAL = literal("^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?$")
_HEAD = """\
* povcard: card {fingerprint}. {scale}
* Scores the data in memory, a household a row. Variables may be strings, numbers or labelled.
* A blank or unknown answer leaves the results missing, and the variable problem says why.
* Mind that "if eligible" is true of a missing value: write "if eligible == 1".

version 14

* Set this to 1 if the value labels are only translated, and each code keeps its meaning.
local accept_labels 0
"""


def write(card: Card, options: ExportOptions) -> str:
    """Return the do-file's text."""
    check_derivations(each for each in card.inputs if each.expression)
    plan = build_plan(card, sources_of(card.inputs))
    results = [variable_name(output.name) for output in plan.outputs]
    steps = [line for step in plan.steps for line in ("", *generate_step(step))]
    for output, name in zip(plan.outputs, results, strict=True):
        steps += ["", *generate_step(output, name)]
        steps.append(f'label variable {name} "{name}, by card {card.fingerprint}"')
    lines = [
        _HEAD.format(fingerprint=card.fingerprint, scale=scale_text(card)),
        f"confirm new variable {' '.join(results)}",
        *_server_checks(card),
        *_readings(card, plan),
        *steps,
        "",
        "tabulate eligible, missing",
        "tabulate problem",
    ]
    return "\n".join(lines) + "\n"


def variable_name(column: str) -> str:
    """Return a column's name in Stata: its own if Stata allows it, or else its name in a form."""
    name = column if re.fullmatch(r"[^\W\d]\w*", column) else form_name(column)
    if len(name) > 32:
        raise InputError("exports.stata_name_too_long", name=name)
    return name


def _server_checks(card: Card) -> Iterator[str]:
    """Stop on a server's export that has what only povcard score can read."""
    yield from ("", "* Exports of ODK, Kobo and Survey Solutions")
    remedy = "Score this file with povcard score"
    checks = {
        name: (
            f'inlist(ustrlower({name}, "en"), {", ".join(map(literal, statuses))})',
            "Rejected submissions are",
        )
        for name, statuses in ({"ReviewState": REJECTIONS["reviewstate"]} | REJECTIONS).items()
    }
    checks[CONSENT] = (f'ustrlower({CONSENT}, "en") == "no"', "Households refused consent")
    other = f'{FINGERPRINT} != "" & {FINGERPRINT} != "{card.fingerprint}"'
    if len({each.column for each in card.questions}) < len(card.questions):
        checks[FINGERPRINT] = (f'{FINGERPRINT} != ""', "Hidden copies of answers may be stale")
    elif any(each.expression for each in card.inputs):
        checks[FINGERPRINT] = (f'{FINGERPRINT} != ""', "A form spells its choices in its own way")
    elif any(each.blank_answer for each in card.questions):
        checks[FINGERPRINT] = (other, "Blanks of a form of another card would earn points")
    for name, (test, fault) in checks.items():
        yield f"capture confirm string variable {name}, exact"
        yield from block("if _rc == 0", stop_if(test, fault, remedy))


def _readings(card: Card, plan: Plan) -> Iterator[str]:
    """Read every column. Derived ones go first, as a question reads its column in its own way."""
    derived = {each.column: each for each in card.inputs if each.expression}
    interview = interview_columns(card, list(derived.values()))
    ready_made = [name for name, each in derived.items() if not each.is_term]
    yield from _answered([*interview, *ready_made]) if interview else ()
    for column in dict.fromkeys([*derived, *(each.column for each in card.inputs)]):
        cell, steps = plan.cells[column], []
        if question := derived.get(column):
            steps = [*_deriving(question, plan)]
            steps += _if_answered(cell) if interview and question.cost else []
            if question.is_term:
                yield from ("", f"* {form_name(column)}", *steps)
                continue
        name, questions = variable_name(column), [e for e in card.inputs if e.column == column]
        ready = _reading(name, cell, by_labels(name, cell, questions))
        yield from ("", f"* {name}")
        if steps:
            yield f"capture confirm variable {name}, exact"
            yield from block("if _rc == 0", ready)
            yield from block("else", steps)
        else:
            yield from ready


def _answered(columns: Iterable[str]) -> Iterator[str]:
    yield from ("", "* A row without any answer is no interview.", "tempvar answered")
    yield "generate byte `answered' = 0"
    for name in map(variable_name, columns):
        yield f"capture confirm variable {name}, exact"
        yield from block("if _rc == 0", [f"replace `answered' = 1 if !missing({name})"])


def _if_answered(cell: Cell) -> list[str]:
    number, text = (local(each.name) for each in cell.value)
    return [
        f"replace {number} = . if !`answered'",
        f'replace {text} = "" if !`answered\' & {text} != "{MISSING}"',
    ]


def _deriving(question: Question, plan: Plan) -> Iterator[str]:
    for column in sources_of([question]):
        name, cell = variable_name(column), plan.cells[column]
        yield from _reading(name, cell, source_by_labels(name, cell, question, column))
    for step in derivation_steps(question, plan.cells):
        yield from generate_step(step)


def _reading(name: str, cell: Cell, labelled: list[str]) -> list[str]:
    """Read a variable as a number and as text, and then run the commands for its labels."""
    number, text = (local(each.name) for each in cell.value)
    numeric = [
        f"generate double {number} = {name} if {name} < .",
        f'generate {text} = cond({name} == ., "", cond({name} > ., "{MISSING}", "0"))',
    ]
    return [
        f"confirm variable {name}, exact",
        f"tempvar {cell.number.name} {cell.text.name} label label_number label_text",
        f"capture confirm string variable {name}",
        *block("if _rc == 0", _from_string(name, cell)),
        *block("else", numeric),
        f"capture decode {name} if {name} < ., generate(`label')",
        *block("if _rc != 0", ['generate `label\' = ""']),
        *_from_string("`label'", LABEL),
        *labelled,
    ]


def _from_string(variable: str, cell: Cell) -> list[str]:
    number, text = (local(each.name) for each in cell.value)
    return [
        f'generate {text} = ustrlower(ustrtrim(ustrnormalize({variable}, "nfc")), "en")',
        f"generate double {number} = real({text}) if ustrregexm({text}, {_NUMERAL})",
    ]
