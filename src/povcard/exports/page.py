"""The card as a web page: a sheet of paper when printed, and a calculator on a screen."""

from povcard.card.card import Card
from povcard.card.groups import GroupCard
from povcard.exports.calculator import script_data
from povcard.exports.live_rules import derived_terms
from povcard.exports.options import ExportOptions
from povcard.exports.paper.answers import group_rows
from povcard.exports.paper.formulas import has_test
from povcard.exports.paper.items import page_items
from povcard.exports.paper.layout import PrintedCard, fitted
from povcard.exports.paper.numbers import PrintedScale, printed_decimals
from povcard.exports.paper.questions import PrintedQuestion, printed_questions
from povcard.exports.paper.totals import cutoff_text, lookup_rows, meaning_text, printed_bands
from povcard.rendering.pages import render
from povcard.scoring.formula_compiler import sources_of

_BOX_EMS, _DIGIT_EMS = 2.6, 0.6


def write(card: Card, options: ExportOptions) -> str:
    """Return the page's HTML."""
    say, groups = options.phrases, card.group_question
    printed = PrintedScale(card.scale, printed_decimals(card), say)
    papers = [_paper(card, index, printed) for index in range(len(card.group_cards))]
    # A question or a term on the group's own column may give its values different points.
    scored = {each.column for each in card.questions} | {*sources_of(derived_terms(card))}
    return render(
        __package__,
        card=card,
        say=say,
        groups=groups,
        group_rows=groups and group_rows(groups, say, each_value=groups.column in scored),
        papers=papers,
        may_be_yes_no=any(each.item.may_be_yes_no for paper in papers for each in paper.items),
        program=script_data(card, [[e.item for e in paper.items] for paper in papers], printed),
    )


def _paper(card: Card, index: int, printed: PrintedScale) -> PrintedCard:
    say, group_card, groups = printed.say, card.group_cards[index], card.group_question
    group = f"{say.question(groups)}: {say.answer(groups, groups.answers[index])}" if groups else ""
    items = printed_questions(page_items(card, index), printed)
    paper = PrintedCard(
        group_card=group_card,
        group=group,
        instructions=_instructions(group_card, items, printed),
        items=items,
        constant=printed.points(group_card.constant) if group_card.constant else "",
        cutoff=cutoff_text(group_card, printed),
        meaning=meaning_text(group_card, printed),
        bands=printed_bands(group_card, printed),
        lookup=lookup_rows(group_card, printed),
        box_ems=_box_ems(group_card, printed),
    )
    return fitted(paper, say.title(card))


def _instructions(
    group_card: GroupCard, items: list[PrintedQuestion], printed: PrintedScale
) -> list[str]:
    say, terms = printed.say, [term for each in items if each.formula for term in each.item.terms]
    texts = [say("how_ask")]
    if terms:
        formula = say("how_formula", decimals=printed.decimals)
        texts.append(f"{formula} {say('how_test')}" if any(map(has_test, terms)) else formula)
    texts += [say("how_yes")] * any(each.item.may_be_yes_no for each in items)
    texts += [say("how_stop")] * group_card.has_stops
    texts.append(say("how_add_constant" if group_card.constant else "how_add"))
    if printed.is_rounded and (group_card.cutoff is not None or group_card.bands):
        texts.append(say("how_close", margin=printed.margin(len(group_card.questions) + 1)))
    texts += [say("how_lookup")] * bool(group_card.lookup)
    return [*texts, say("blank_rule"), say("how_gap")]


def _box_ems(group_card: GroupCard, printed: PrintedScale) -> float:
    """Return the width of a box in which the longest points can be written by hand."""
    points = [group_card.constant, *(e for q in group_card.questions for e in q.possible_points)]
    points += [each.coefficient or 0 for each in group_card.questions]
    whole_part = max(len(printed.points(int(each))) for each in points)
    decimals = printed.decimals and printed.decimals + 2  # with the decimal mark and a sign
    return round(max(_BOX_EMS, _DIGIT_EMS * (whole_part + decimals)), 1)
