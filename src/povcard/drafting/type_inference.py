"""An indicator's kind, its missing codes, what its blanks mean, and its direction."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from povcard.core.errors import counted
from povcard.drafting.columns import MAX_ANSWERS, Column
from povcard.drafting.keywords import unnumbered
from povcard.drafting.leaks import Leaks
from povcard.drafting.screening import is_tick
from povcard.io.cells import Scalar, key
from povcard.methods.steps.candidates import MAX_BLANK
from povcard.scoring.matching import numbers_in_labels
from povcard.stats.arrays import Bools
from povcard.survey.indicator_spec import OWN

_MAX_CODES = 15  # unlabelled values that may be a list of answers


@dataclass
class Verdict:
    keys: dict[str, Any]
    reasons: list[str] = field(default_factory=list)
    is_guess: bool = False  # the file does not say what the codes mean


def judge(column: Column, neighbours: list[Column], leaks: Leaks | None) -> Verdict:
    """`neighbours` are questions one of which may be why it was skipped."""
    verdict = _kind(column, leaks)
    keys, kind = verdict.keys, verdict.keys["kind"]
    if label := unnumbered(column.label):
        keys["label"] = label
    if kind == "multiple":
        return verdict
    if column.about("asset") and kind in ("yes_no", "number"):
        keys["direction"] = "richer"
        verdict.reasons.append("an asset")
    if codes := column.public_codes[:MAX_ANSWERS]:
        keys["missing_codes"] = codes
        verdict.reasons.append(", ".join(_why_missing(column, code) for code in codes[:4]))
    _blanks(column, neighbours, verdict)
    return verdict


def kind_of(column: Column) -> dict[str, Any]:
    """Enough for a line that the user may want after all."""
    label = {"label": unnumbered(column.label)} if column.label else {}
    return _kind(column, None).keys | label if column.width else {"kind": "number"}


def is_ladder(column: Column, leaks: Leaks | None) -> bool:
    """Levels of schooling, whose codes rise with welfare."""
    if not column.about("education") or not column.is_numeric or column.meaning("other"):
        return False
    if leaks is None or column.width < 3:
        return False
    spread = np.cov(np.arange(column.width), leaks.means(column), aweights=column.counts, ddof=0)
    return bool(spread[0, 1] > 0.8 * np.sqrt(spread[0, 0] * spread[1, 1]))


def _kind(column: Column, leaks: Leaks | None) -> Verdict:
    if column.is_multiple:
        return Verdict({"kind": "multiple"}, ["several choices, each a yes or no of its own"])
    if is_tick(column):
        keys = {"kind": "yes_no", "yes": column.answers[0], "blank": "no"}
        return Verdict(keys, ["one mark or a blank, so a blank is taken as no"])
    if pair := column.yes_and_no:
        said = {} if pair == (1, 0) else {"yes": pair[0]}
        return Verdict({"kind": "yes_no", **said}, ["yes or no" if said else "0 or 1"])
    listed = f"{column.width} answers"
    if column.order and not column.is_numeric:
        order = [each for each in column.order if each not in column.missing_codes]
        return Verdict({"kind": "ordered", "order": order}, [f"{listed} in the frame's own order"])
    if not column.is_numeric:
        return Verdict({"kind": "choice"}, [f"{listed} in words"])
    if numbers_in_labels(column.value_labels) and not column.about("place"):
        return Verdict({"kind": "ordered"}, ["codes whose labels are other numbers"])
    if column.is_labelled:
        if is_ladder(column, leaks):
            return Verdict({"kind": "ordered"}, [f"{listed}: levels whose codes rise with welfare"])
        return Verdict({"kind": "choice"}, [f"{listed} with labels"])
    return _unlabelled(column, leaks)


def _unlabelled(column: Column, leaks: Leaks | None) -> Verdict:
    unworded = "codes without labels: word them with `labels`"
    if not column.is_whole:
        return Verdict({"kind": "number"}, ["it has fractions"])
    if column.about("count"):
        return Verdict({"kind": "number"}, ["named as a count"])
    if column.width == 2 and column.answers == [1, 2] and column.about("asset"):
        means = leaks.means(column) if leaks else None
        if means is not None and means[0] > means[1]:
            reason = "1 is taken as yes, as those households are richer"
            return Verdict({"kind": "yes_no", "yes": 1}, [reason], is_guess=True)
    most_codes = 9 if column.about("measure") else MAX_ANSWERS
    if column.width == 2 or (column.about("category", "place") and column.width <= most_codes):
        return Verdict({"kind": "choice"}, [unworded], is_guess=True)
    if column.about("measure", "size", "livestock", "asset", "age"):
        return Verdict({"kind": "number"}, ["named as a count or a measure"])
    if column.width <= MAX_ANSWERS and is_ladder(column, leaks):
        return Verdict({"kind": "ordered"}, [f"levels that rise with welfare; {unworded}"], True)
    if column.width <= _MAX_CODES and column.distinct[0] >= 1:
        reason = 'few values, taken as codes; if it is a count, write kind = "number"'
        return Verdict({"kind": "choice"}, [reason], is_guess=True)
    reason = 'taken as a count; if these are codes, write kind = "choice"'
    return Verdict({"kind": "number"}, [reason], is_guess=column.width <= MAX_ANSWERS)


def _why_missing(column: Column, code: Scalar) -> str:
    if key(code) in column.value_labels:
        return f'{code} is "{column.wording(code)}"'
    return f'"{code}" is no answer' if isinstance(code, str) else f"{code} lies far from the rest"


def _blanks(column: Column, neighbours: list[Column], verdict: Verdict) -> None:
    present = np.ones(len(column.blank), bool) if column.absent is None else ~column.absent
    count = int((column.blank & present).sum())
    if not count or "blank" in verdict.keys:
        return
    share, gate = (column.codes < 0).mean(), _gate(column, neighbours, present)
    countable = verdict.keys["kind"] == "number" and column.distinct[0] >= 0
    countable &= column.about("asset", "livestock") or (
        column.about("count") and not column.about("measure")
    )
    why = counted(count, "blank")
    if gate and (skipping := [each for each in gate[1] if not gate[0].is_free_text(each)]):
        why += f", where {gate[0].name} is {' or '.join(map(gate[0].wording, skipping[:3]))},"
    if countable and (_says_no(*gate) if gate else column.distinct[0] > 0 and share > MAX_BLANK):
        verdict.keys["blank"] = 0
        verdict.reasons.append(f"{why} are taken as none")
    elif gate or share > MAX_BLANK:
        verdict.keys["blank"] = OWN
        verdict.reasons.append(f"{why} are an answer of their own")
    else:
        verdict.reasons.append(f"{why} with no clear cause")


def _says_no(gate: Column, answers: list[Scalar]) -> bool:
    if gate.yes_and_no:
        return answers == [gate.yes_and_no[1]]
    return gate.width == 2 and answers == [2]


def _gate(
    column: Column, neighbours: list[Column], present: Bools
) -> tuple[Column, list[Scalar]] | None:
    """A question whose answers tell who was asked this one, and the answers that skip it."""
    blank = column.blank & present
    if (count := blank.sum()) < 5:
        return None
    for other in neighbours:
        if other.file != column.file or not 2 <= other.width <= MAX_ANSWERS:
            continue
        skipped = np.bincount(other.codes[blank] + 1, minlength=other.width + 1)[1:]
        if (whole := skipped > 0.95 * other.counts).any() and skipped[whole].sum() > 0.9 * count:
            return other, [other.answers[at] for at in np.flatnonzero(whole)]
    return None
