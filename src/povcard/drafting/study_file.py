"""A draft as the text of a study file, with each reason as a comment."""

import json
import re
from hashlib import sha256
from textwrap import wrap
from typing import Any

from povcard.drafting.proposals import Entry, Implied, Proposal, StudyDraft
from povcard.methods.table import METHODS
from povcard.survey.study import UNFILLED

_STAMP = "# Drafted by povcard init, which replaces this file only until you edit it. "
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_CARD = f"""[card]
# method = "joint"       # or {", ".join(name for name in METHODS if name != "joint")}
# questions = 10
# target = 0.15          # the share to be eligible; the poverty rate if absent"""


def study_text(draft: StudyDraft) -> str:
    head = [f"{name}: {fate}." for name, fate in draft.files.items()]
    head += [*implied_sentences(draft.implied), *(f"CHECK: {each}." for each in draft.warnings)]
    parts = ["\n".join(line for each in head for line in _comment(each))]
    parts += _section("survey", draft.survey)
    parts += _section("lines", draft.lines) if draft.lines else []
    parts += [_CARD, *_indicators(draft.entries)]
    body = "\n\n".join(parts) + "\n"
    return f"{_STAMP}{_digest(body)}\n{body}"


def is_unedited(text: str) -> bool:
    """Whether the text is a draft just as it was written."""
    stamp, _, body = text.partition("\n")
    return stamp == _STAMP + _digest(body)


def implied_sentences(implied: Implied | None) -> list[str]:
    if implied is None:
        return []
    sample = f"The sample of {implied.sample:,} households"
    if implied.households is None:
        said = [f"{sample} has no weights that add up to a population."]
    else:
        people = f" and {implied.population:,.0f} people" if implied.population else ""
        said = [f"{sample} stands for {implied.households:,.0f} households{people}."]
    if implied.mean_size:
        said[0] += f" The mean size is {implied.mean_size:.1f}."
    for name, rate in implied.rates.items():
        people = f"{rate:.1%} of people and " if implied.mean_size else ""
        which = f" by the line {name}" if len(implied.rates) > 1 else ""
        said.append(f"Poor{which}: {people}{implied.household_rates[name]:.1%} of households.")
    return said


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)} = {toml_value(v)}" for k, v in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    # JSON's strings and numbers are TOML's too, but for a few characters.
    text = json.dumps(value, ensure_ascii=False)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _section(name: str, proposals: dict[str, Proposal]) -> list[str]:
    blocks = ["\n".join(_proposal(key, each)) for key, each in proposals.items()]
    return [f"[{name}]\n{blocks[0]}", *blocks[1:]]


def _proposal(key: str, proposal: Proposal) -> list[str]:
    reason, value = proposal.reason, proposal.value
    if proposal.runners_up:
        reason += f" Runners-up: {', '.join(proposal.runners_up)}."
    if proposal.is_unfilled:  # on one line, which a build repeats
        return [f"{_key(key)} = {toml_value(value)}  # {_one_line(reason)}"]
    lines = _comment(reason) + (_comment(f"CHECK: {proposal.check}.") if proposal.check else [])
    if value is None:
        return [*lines, f"# {_key(key)} ="]
    single = isinstance(value, list | tuple) and len(value) == 1
    return [*lines, f"{_key(key)} = {toml_value(value[0] if single else value)}"]


def _indicators(entries: list[Entry]) -> list[str]:
    head = "[indicators]             # the only columns that a card may use"
    if not any(each.used for each in entries):
        hint = "No column can be an indicator. Add a file of housing or assets, and run init again."
        head += f"\nindicator = {toml_value(UNFILLED)}  # {hint}"
    blocks = [head]
    for used, title in (
        (True, "From {}"),
        (False, "Left out of {}. To use one, remove its first #."),
    ):
        by_file: dict[str, list[str]] = {}
        for entry in entries:
            if entry.used == used:
                by_file.setdefault(entry.file, []).append(_entry(entry))
        for file, lines in by_file.items():
            blocks.append("\n".join([*_comment(title.format(file)), *lines]))
    return blocks


def _entry(entry: Entry) -> str:
    line = _key(entry.name) + (f" = {toml_value(entry.keys)}" if entry.keys else "")
    return f"{'' if entry.used else '# '}{line}  # {_one_line(entry.reason)}"


def _key(name: str) -> str:
    return name if re.fullmatch("[A-Za-z0-9_-]+", name) else toml_value(name)


def _comment(text: str) -> list[str]:
    lines = wrap(_one_line(text), 98, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _digest(body: str) -> str:
    return sha256(body.encode()).hexdigest()[:12]
