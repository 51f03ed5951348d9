"""A refit in plain words, for its report and for the terminal."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from povcard.building.refit.changes import Changes, PointsChange, QuestionChange
from povcard.building.refit.comparison import CoverageChange
from povcard.card.card import Card
from povcard.card.labels import score_label
from povcard.core.formatting import format_number
from povcard.core.messages import tr
from povcard.evaluation.evidence import Headline
from povcard.evaluation.text import basis_paragraph, cutoffs_label
from povcard.rendering.terminal import Block, TextTable

_INDENT = 4 * "\N{NO-BREAK SPACE}"  # A page would not show plain spaces.


@dataclass(frozen=True)
class HeldOut:
    """What was kept from the households on which the card is judged, and what was not."""

    points_lookup_and_cutoff: bool  # whether they were fitted inside each fold
    questions_chosen_on_this_survey: bool  # as far as the card records
    questions_added: tuple[str, ...]


def held_out_paragraph(held_out: HeldOut, headline: Headline) -> str:
    """Say what the figures of accuracy rest on. The choice of questions is never held out."""
    if not held_out.points_lookup_and_cutoff:
        return basis_paragraph(headline)
    fitted = tr(
        "The points, look-up and cut-off were held out: they were fitted {folds} times, each time "
        "without some of the survey's clusters, and tested on those.",
        folds=headline.folds,
    )
    if headline.basis == "split":
        fitted = tr(
            "The points, look-up and cut-off were held out: they were fitted on 70% of the survey, "
            "and tested on the other {n:households}.",
            n=headline.households_judged,
        )
    delivered = tr("The card delivered is fitted on all of the survey.")
    return " ".join([fitted, *_choice_sentences(held_out), delivered])


def _choice_sentences(held_out: HeldOut) -> Iterator[str]:
    if held_out.questions_chosen_on_this_survey:
        yield tr(
            "The questions and their answers were not held out: they were chosen on this same "
            "survey, so these figures are optimistic."
        )
        return
    yield tr(
        "The questions and their answers were taken as given. The card does not record that they "
        "were chosen on this survey; if they were, these figures are optimistic."
    )
    if held_out.questions_added:
        yield tr(
            "What was added ({columns:and}) was not held out: choosing or cutting it on this "
            "survey flatters the figures.",
            columns=held_out.questions_added,
        )


def comparison_blocks(change: CoverageChange, held_out: HeldOut, unit: str) -> list[Block]:
    """Give the change in coverage, and say exactly what was compared with what."""
    figures = tr(
        "With {share:.1%} of {unit} targeted by each, the new card reaches {new:.1%} of the poor, "
        "and the old {old:.1%}.",
        share=change.share,
        unit=unit,
        new=change.new.value,
        old=change.old.value,
    )
    return [f"{figures} {_verdict(change)}", comparison_terms(change, held_out)]


def _verdict(change: CoverageChange) -> str:
    difference = change.difference
    value, low, high = (100 * each for each in (difference.value, difference.low, difference.high))
    if math.isnan(difference.se):
        return tr("The change is {value:+.1f} percentage points, with no interval.", value=value)
    size = tr(
        "The change is {value:+.1f} percentage points (95% interval {low:+.1f} to {high:+.1f}).",
        value=value,
        low=low,
        high=high,
    )
    if low > 0 or high < 0:
        verdict = tr("The new card does better.") if low > 0 else tr("The new card does worse.")
        return f"{size} {verdict}"
    return " ".join([size, tr("There is no detectable difference.")])


def comparison_terms(change: CoverageChange, held_out: HeldOut) -> str:
    """Say which card is the old one, how each was judged, and which of them that favours."""
    sentences = [_old_card_sentence(change), _design_sentence(change)]
    if held_out.questions_chosen_on_this_survey:
        sentences.append(
            tr("The difference favours the questions and answers that were chosen on this survey.")
        )
    elif held_out.questions_added:
        sentences.append(tr("The difference favours what was added, if it was chosen here."))
    return " ".join(filter(None, sentences))


def _old_card_sentence(change: CoverageChange) -> str:
    if change.compared_with == "edited card":
        return tr(
            "Here the old card is the edited one, with its points and cut-off as they stand, since "
            "the card before the edit is not known. To compare with that card, and to keep its "
            "share eligible, give {option.previous:OLD_CARD}."
        )
    if change.compared_with == "remaining questions":
        return tr(
            "Here the old card is only the questions that remain, with their points as they "
            "stand, since this survey cannot be scored by the whole of it. So the difference "
            "leaves out the cost of what was dropped."
        )
    return tr("The old card is the previous one.") if change.compared_with == "previous" else ""


def _design_sentence(change: CoverageChange) -> str:
    return {
        "both held out": tr(
            "The old card was fitted on this survey, so its questions were refitted in the same "
            "folds, and both cards are judged on held-out households."
        ),
        "old as it is": tr(
            "The old points are used as they are, since the card does not record that they were "
            "fitted on this survey. The new card is judged on held-out households."
        ),
        "both in sample": tr(
            "The old points were fitted on this survey and are not held out, so in this "
            "comparison the new ones are not either: both figures are from the whole survey."
        ),
        "new in sample": tr(
            "The new card is judged on the households that it was fitted to, and the old is not, "
            "so the difference flatters the new one. For a fair one, give "
            "{option.validation:folds}."
        ),
    }[change.design]


def change_blocks(changes: Changes, card: Card, unit: str, is_edited: bool) -> list[Block]:
    """List the changes to the questions, the cut-off and the decisions, and then all the points."""
    edits = [_question_sentence(each) for each in changes.questions]
    kept = tr("Every other question and answer is as it was.")
    if is_edited:
        kept = tr(
            "What was edited in the card before this refit is not known, and so not listed. To "
            "list it, give {option.previous:OLD_CARD}. The refit itself changed nothing else in "
            "the questions and answers."
        )
    elif not edits:
        kept = tr("Every question and answer is as it was on the old card.")
    by_group = groupby(changes.points, lambda row: row.group)
    return [
        *edits,
        kept,
        " ".join(_decision_sentences(changes, card, unit)),
        *(_points_table(group, list(rows)) for group, rows in by_group),
    ]


def _question_sentence(change: QuestionChange) -> str:
    names = [change.column] * (change.question != change.column) + [change.group] * bool(
        change.group
    )
    name = f"{change.question} ({'; '.join(map(str, names))})" if names else change.question
    answers = list(change.answers)
    if change.change == "dropped":
        return tr("Dropped: {name}.", name=name)
    if change.change == "merged":
        return tr("Merged: the answers {answers!r:and} to {name}.", name=name, answers=answers)
    if change.change == "regrouped":
        return tr(
            "Regrouped: {name}, now with the answers {answers!r:and}.", name=name, answers=answers
        )
    if not answers:
        return tr("Added: {name}.", name=name)
    return tr("Added: {name}, with the answers {answers!r:and}.", name=name, answers=answers)


def _decision_sentences(changes: Changes, card: Card, unit: str) -> Iterator[str]:
    before, after = (
        cutoffs_label(card, e) for e in (changes.cutoffs_before, changes.cutoffs_after)
    )
    if before == after:
        yield tr("The cut-off is still {after}.", after=after)
    elif before:
        yield tr("The cut-off was {before}, and is now {after}.", before=before, after=after)
    if card.has_bands and card.predicts:
        yield tr("The bands keep their limits in money.")
    elif card.has_bands:
        yield tr("The bands' limits are set anew, so that each keeps about the same share.")
    if sides := changes.sides:
        yield tr(
            "In the survey, {entering:households} ({share_entering:.1%} of {unit}) would become "
            "eligible, and {leaving:households} ({share_leaving:.1%}) would cease to be. The share "
            "eligible goes from {share_before:.1%} to {share_after:.1%}.",
            unit=unit,
            **vars(sides),
        )


def _points_table(group: str | None, rows: list[PointsChange]) -> TextTable:
    """Give each question a numbered row, and each of its answers a row under it."""
    cells, number = [], 0
    for (column, question), answers in groupby(rows, lambda row: (row.column, str(row.question))):
        if column is not None:
            number += 1
            cells.append([f"{number}. {_shortened(question)}", "", "", ""])
        for row in answers:
            before = " / ".join(map(score_label, dict.fromkeys(row.before))) or tr("new")
            name = question if column is None else _INDENT + _shortened(str(row.answer))
            cells.append([name, before, score_label(row.after), format_number(row.households)])
    header = [tr("Question and answer"), tr("Points before"), tr("Points now"), tr("Households")]
    return TextTable(header, cells, group or "")


def _shortened(text: str, most: int = 52) -> str:
    return text if len(text) <= most else text[: most - 3].rstrip() + "..."
