"""Turn a formula's terms into a card's questions."""

from decimal import Decimal

from sqlglot import exp

from povcard.card.model import wordings
from povcard.card.question import Answer, Question
from povcard.card.values import Option
from povcard.imports.coefficients.columns import matched_values, truth_of
from povcard.imports.coefficients.terms import Term
from povcard.imports.coefficients.values import Column
from povcard.io.cells import Scalar, key

_YES_NO = (Option(code=1, label="Yes"), Option(code=0, label="No"))


def build_questions(
    terms: list[Term], columns: dict[str, Column], by: str | None
) -> list[Question]:
    """Return the questions in the table's order. A term whose coefficient is 0 needs none.

    A column whose values are all known is one question with answers, and its simple terms are
    their points. It is a question even without those, since it then checks the column.
    """
    questions: dict[str, Question] = {}
    counted = [term for term in terms if term.coefficient]
    for term in counted:
        listed = [columns[name] for name in term.columns if name != by and _options(columns[name])]
        for column in (each for each in listed if each.name not in questions):
            questions[column.name] = _with_answers(column, counted)
        if not any(_points(term, column, _options(column)[0]) is not None for column in listed):
            question = _as_term(term, columns)
            questions[question.column] = question
    return list(questions.values())


def _options(column: Column) -> tuple[Option, ...]:
    return _YES_NO if column.is_yes_no else tuple(column.options)


def _with_answers(column: Column, terms: list[Term]) -> Question:
    own = [term for term in terms if term.columns == [column.name]]
    answers = tuple(
        Answer(values=(option,), points=float(sum(_points(e, column, option) or 0 for e in own)))
        for option in _options(column)
    )
    # Where an expression gives a blank a value, the question must let the blank through.
    if all(term.tree.find(exp.Is, exp.Coalesce) for term in terms if column.name in term.columns):
        answers += (Answer(blank=True, points=0),)
    kind = "yes_no" if column.is_yes_no else "choice"
    keys = {"column": column.name, "label": column.label, "kind": kind, "answers": answers}
    return Question.model_validate(keys)


def _points(term: Term, column: Column, option: Option) -> Decimal | None:
    """Return what a term adds for one value, or None unless it is a simple term of the column."""
    coefficient = Decimal(str(term.coefficient))
    if term.bare_column == column.name:
        return coefficient * Decimal(str(option.code))
    name, values = matched_values(term.tree) or (None, [])
    if name != column.name:
        return None
    return coefficient * any(_is_option(each, column, option) for each in values)


def _is_option(value: Scalar, column: Column, option: Option) -> bool:
    if column.is_yes_no:
        return truth_of(value) == bool(option.code)
    return key(value) in map(key, [option.code, *wordings(option.label)])


def _as_term(term: Term, columns: dict[str, Column]) -> Question:
    if term.bare_column:
        column = columns[term.bare_column]
        return Question(
            column=column.name,
            label=column.label,
            coefficient=term.coefficient,
            allowed=column.allowed,
        )
    read = [columns[name] for name in term.columns]
    is_own = all(term.label != each.label for each in read)
    return Question(
        column=term.sql,
        label=term.label if is_own else None,
        expression=term.sql,
        coefficient=term.coefficient,
        sources={each.name: tuple(each.options) for each in read if _has_wording(each)},
        source_ranges={each.name: each.allowed for each in read if each.allowed},
    )


def _has_wording(column: Column) -> bool:
    """Return whether data may give its values in words that only the card can translate."""
    return any(option.label or option.printed for option in column.options)
