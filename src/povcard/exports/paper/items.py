"""The numbered items of a page: each column asked once, and then the terms that combine them."""

from dataclasses import dataclass, replace

from povcard.card.card import Card
from povcard.card.question import Answer, Question
from povcard.exports.interview import InterviewStep, interview_steps
from povcard.scoring.facts import Fact, is_dummy, source_fact, source_question


@dataclass(frozen=True)
class PageItem:
    """A question to answer, or a term to compute from the answers before it.

    Attributes:
        question: The card's own question or term, or the question for a fact that terms read.
        steps: The card's questions and terms whose points add up to this item's.
        readers: The derived terms that read this item's answer.
        fact: How expressions use the answer, if terms read it.
    """

    question: Question
    steps: tuple[InterviewStep, ...] = ()
    readers: tuple[InterviewStep, ...] = ()
    fact: Fact | None = None

    @property
    def is_computed(self) -> bool:
        """Whether it is worked out from other items, and so is not asked."""
        return self.question.is_derived_term

    @property
    def is_multiple(self) -> bool:
        """Whether several of its answers may be marked."""
        return bool(self.fact and self.fact.is_multiple)

    @property
    def is_yes_no(self) -> bool:
        """Whether it is a number that can only be 1 or 0, which is asked as yes or no."""
        return is_dummy(self.question) and not self.is_computed

    @property
    def is_typed(self) -> bool:
        """Whether its answer is a number to write down."""
        return self.question.kind == "number" and not (self.is_computed or self.is_yes_no)

    @property
    def may_be_yes_no(self) -> bool:
        """Whether it is a term's number of which the card says nothing, not even its limits."""
        return self.is_typed and self.question.is_term and self.question.allowed is None

    @property
    def terms(self) -> list[Question]:
        """The terms among its steps."""
        return [each.question for each in self.steps if each.question.is_term]

    @property
    def takes_blank(self) -> bool:
        """Whether it offers "Does not apply". A question of the card's own decides that."""
        if self.steps and self.steps[0].question is self.question:
            return self.question.blank_answer is not None
        return bool(self.fact and self.fact.takes_blank)


def page_items(card: Card, index: int) -> list[PageItem]:
    """Return the items of the group at `index`, in the order of first use."""
    steps = interview_steps(card, index)
    own = {each.question.column: each for each in steps if not each.question.is_derived_term}
    asked: dict[str, PageItem] = {}
    computed = []
    for step in steps:
        question = step.question
        columns = question.asked_columns
        for column in columns:
            if column in own:
                asked.setdefault(column, PageItem(own[column].question, (own[column],)))
            elif column not in asked:
                asked[column] = PageItem(_fact_question(card, index, column))
        if not question.is_derived_term:
            continue
        for column in columns:
            item = asked[column]
            fact = item.fact or source_fact(card, column)
            asked[column] = replace(item, readers=(*item.readers, step), fact=fact)
        if len(columns) == 1 and _can_hold_terms(item := asked[columns[0]]):
            asked[columns[0]] = replace(item, steps=(*item.steps, step))
        else:
            computed.append(PageItem(question, (step,)))
    return [*asked.values(), *computed]


def _fact_question(card: Card, index: int, column: str) -> Question:
    """Return the question for a fact that has no points of its own in this group."""
    groups = card.group_question
    if groups and groups.column == column:
        answer = Answer(values=groups.answers[index].values, points=0)
        return groups.model_copy(update={"answers": (answer,)})
    fact = source_question(card, column)
    elsewhere = next((each for each in card.questions if each.column == column), None)
    if elsewhere is None:
        return fact
    if elsewhere.options and not fact.options:
        return elsewhere
    return fact.model_copy(update={"label": fact.label or elsewhere.label})


def _can_hold_terms(item: PageItem) -> bool:
    """Return whether a term's points can share the item's box. Beside ranges, they cannot."""
    return not item.is_multiple and (item.question.kind != "number" or item.question.is_term)
