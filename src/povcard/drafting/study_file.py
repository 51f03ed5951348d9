"""Word a draft as a study file, with each reason as a comment.

tomlkit writes the keys and values line by line. One document would be slow for a wide survey, since
it searches the whole table for each key added, and it cannot hold a line that is commented out.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from textwrap import wrap
from typing import Any

import tomlkit
from tomlkit.items import Item

from povcard.core.messages import Note, tr
from povcard.drafting.proposals import ImpliedFigures, IndicatorProposal, Proposal, StudyDraft
from povcard.methods.table import METHODS
from povcard.survey.study import UNFILLED

# This marks the drafts of every release, so it is never reworded or translated.
_STAMP = "# Drafted by povcard init, which replaces this file only until you edit it. "
# TOML allows some of these in a string, but an editor would hide them or break the line there.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def study_text(draft: StudyDraft, implied: ImpliedFigures) -> str:
    """Return the text of the study file. Its first line holds a checksum of the rest."""
    checks = check_lines(draft.reading_notes, draft.warnings)
    header = [*file_lines(draft), *implied_lines(implied)]
    header += [tr("CHECK: {check}", check=check) for check in checks]
    blocks = [
        "\n".join(line for text in header for line in _comment_lines(text)),
        _section("survey", draft.survey),
        _section("lines", draft.lines),
        _card_section(),
        *_indicator_blocks(draft.indicators),
    ]
    body = "\n\n".join(filter(None, blocks)) + "\n"
    return f"{_stamp(body)}\n{body}"


def is_unedited(text: str) -> bool:
    """Return whether the text is a draft just as it was written."""
    stamp, _, body = text.partition("\n")
    return stamp == _stamp(body)


def file_lines(draft: StudyDraft) -> list[str]:
    """Say how each file was used."""
    return [tr("{file}: {use}.", file=file, use=use) for file, use in draft.files.items()]


def check_lines(reading_notes: list[Note], checks: list[Note]) -> list[str]:
    """Word the readers' notes, which are sentences, and the checks, which are clauses."""
    return [*map(str, reading_notes), *(tr("{check}.", check=check) for check in checks)]


def implied_lines(implied: ImpliedFigures) -> list[str]:
    """Word the population and the poverty rates that a draft implies."""
    figures: dict[str, Any] = {"n": implied.sample, "homes": implied.households}
    if implied.households is None:
        text = tr(
            "The sample of {n:households} has no weights that add up to a population.", **figures
        )
    elif implied.population:
        text = tr(
            "The sample of {n:households} stands for {homes:,.0f} households and {people:,.0f} "
            "people.",
            people=implied.population,
            **figures,
        )
    else:
        text = tr("The sample of {n:households} stands for {homes:,.0f} households.", **figures)
    if implied.mean_size:
        text += " " + tr("The mean size is {size:.1f}.", size=implied.mean_size)
    return [text, *(_rate_line(implied, line) for line in implied.rates)]


def toml_value(value: Any, unwrap_single: bool = False) -> str:
    """Write a value as TOML on one line. With `unwrap_single`, a list of one becomes its item."""
    if unwrap_single and isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    return _escape_controls(_inline_item(value).as_string())


def _inline_item(value: Any) -> Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table().add(tomlkit.ws(" "))
        table.update({key: _inline_item(each) for key, each in value.items()})
        return table.add(tomlkit.ws(" "))
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_inline_item, value))
        return array
    scalar: Item = tomlkit.item(value)
    return scalar


def _toml_key(name: str) -> str:
    return _escape_controls(tomlkit.key(name).as_string())


def _escape_controls(text: str) -> str:
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _comment(text: object) -> str:
    """Write a comment on one line. A line break in a user's label must not end the comment."""
    return tomlkit.comment(_CONTROL.sub(" ", str(text))).as_string().rstrip("\n")


def _comment_lines(text: str) -> list[str]:
    lines = wrap(_CONTROL.sub(" ", text), 98, break_long_words=False, break_on_hyphens=False)
    return list(map(_comment, lines))


def _stamp(body: str) -> str:
    return _STAMP + sha256(body.encode()).hexdigest()[:12]


def _rate_line(implied: ImpliedFigures, line: str) -> str:
    people, homes = implied.rates[line], implied.household_rates[line]
    if implied.mean_size:
        rates = tr(
            "{people:.1%} of people and {homes:.1%} of households", people=people, homes=homes
        )
    else:
        rates = tr("{homes:.1%} of households", homes=homes)
    if len(implied.rates) > 1:
        return tr("Poor by the line {line}: {rates}.", line=line, rates=rates)
    return tr("Poor: {rates}.", rates=rates)


def _section(name: str, proposals: dict[str, Proposal]) -> str:
    blocks = ["\n".join(_proposal_lines(key, each)) for key, each in proposals.items()]
    return f"[{name}]\n" + "\n\n".join(blocks) if blocks else ""


def _proposal_lines(name: str, proposal: Proposal) -> list[str]:
    key, reason = _toml_key(name), str(proposal.reason or "")
    if proposal.runners_up:
        reason += " " + tr("Runners-up: {names}.", names=proposal.runners_up)
    if proposal.is_unfilled:  # The hint goes on the same line, which the error of a build quotes.
        return [f"{key} = {toml_value(UNFILLED)}  {_comment(reason)}"]
    lines = _comment_lines(reason)
    if proposal.check:
        lines += _comment_lines(tr("CHECK: {check}.", check=proposal.check))
    if proposal.value is None:
        return [*lines, _comment(f"{key} =")]
    return [*lines, f"{key} = {toml_value(proposal.value, unwrap_single=True)}"]


def _card_section() -> str:
    methods = _comment(tr("or {methods}", methods=[name for name in METHODS if name != "joint"]))
    target = _comment(tr("the share to be eligible; the poverty rate if absent"))
    return (
        f'[card]\n# method = "joint"       {methods}\n'
        f"# questions = 10\n# target = 0.15          {target}"
    )


def _indicator_blocks(indicators: list[IndicatorProposal]) -> Iterator[str]:
    """Yield the heading, each file's indicators, and then each file's columns that are left out."""
    included: dict[str, list[str]] = defaultdict(list)
    left_out: dict[str, list[str]] = defaultdict(list)
    for each in indicators:
        line = _toml_key(each.name) + (f" = {toml_value(each.settings)}" if each.settings else "")
        line += f"  {_comment(each.reason)}"
        if each.included:
            included[each.file].append(line)
        else:
            left_out[each.file].append(_comment(line))
    heading = "[indicators]             " + _comment(tr("the only columns that a card may use"))
    if not included:
        hint = tr(
            "No column can be an indicator. Add a file of housing or assets, and run init again."
        )
        heading += f"\nindicator = {toml_value(UNFILLED)}  {_comment(hint)}"
    yield heading
    for file, lines in included.items():
        yield "\n".join(_comment_lines(tr("From {file}", file=file)) + lines)
    for file, lines in left_out.items():
        title = tr("Left out of {file}. To use one, remove its first #.", file=file)
        yield "\n".join(_comment_lines(title) + lines)
