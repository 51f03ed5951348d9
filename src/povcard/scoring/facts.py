"""The plain facts that are asked in the field, from which derived questions are computed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlglot import exp

from povcard.card.card import Card
from povcard.card.formula import Formula, is_selected, is_word, parse
from povcard.card.model import Wording
from povcard.card.question import Answer, Question
from povcard.card.values import Option, Range, Sources
from povcard.io.cells import NO_WORDS, YES_WORDS, Scalar, key

OTHER = "none_of_these"  # the code of any value that a formula does not name
NO_CHOICE = ","  # a cell of several choices with none in it, which is not a blank
# The scorer reads these labels back, so a file of phrases cannot reword them.
_OTHER = Option(code=OTHER, label={"en": "Other", "fr": "Autre", "es": "Otro", "pt": "Outro"})
_NONE_TICKED = Option(
    code=OTHER,
    label={
        "en": "None of these",
        "fr": "Aucune de ces réponses",
        "es": "Ninguna de estas opciones",
        "pt": "Nenhuma destas opções",
    },
)
_ZERO_OR_ONE = Range(least=0, most=1, whole=True)


@dataclass(frozen=True)
class Use:
    """An expression that reads a fact, with what the card says that its columns may hold."""

    formula: Formula
    known: Sources
    missing_codes: tuple[Scalar, ...]
    takes_blank: bool
    """Whether a blank result is an answer, which leaves no household unscored."""


@dataclass(frozen=True)
class Fact:
    """A column that expressions read, and that is no question of the card."""

    column: str
    label: Wording | None
    uses: tuple[Use, ...]
    cost: float = 1

    @property
    def is_multiple(self) -> bool:
        """Whether it holds several choices, as a select_multiple does."""
        return any(self.column in use.formula.multiple_columns for use in self.uses)

    @property
    def takes_blank(self) -> bool:
        """Whether any of its expressions gives a blank a meaning."""
        return any(use.takes_blank or self._is_tested_for_blank(use) for use in self.uses)

    @property
    def has_bare_codes(self) -> bool:
        """Whether its values are numbers that stand for answers, with no wording to say which."""
        if options := self._options():
            return any(
                isinstance(key(e.code), float) and not (e.label or e.printed) for e in options
            )
        return not (self._range() or any(use.formula.is_amount(self.column) for use in self.uses))

    @property
    def question(self) -> Question:
        """The question, worth no points, that asks for it with its list or its limits."""
        own = (use.known.source_missing_codes.get(self.column, ()) for use in self.uses)
        every = (*own, *(use.missing_codes for use in self.uses))
        codes = {key(code): code for each in every for code in each}
        keys: dict[str, object] = {"column": self.column, "label": self.label, "cost": self.cost}
        keys["missing_codes"] = tuple(codes.values())
        if options := [each for each in self._options() if key(each.code) not in codes]:
            answers = tuple(Answer(values=(each,), points=0) for each in options)
            return Question.model_validate(keys | {"answers": answers})
        return Question.model_validate(keys | {"coefficient": 0, "allowed": self._range()})

    @property
    def form_question(self) -> Question:
        """The question as a form asks it, where "Does not apply" is an answer to be chosen."""
        question = self.question
        more = [Answer(values=(_NONE_TICKED,), points=0)] * self.is_multiple
        more += [Answer(blank=True, points=0)] * self.takes_blank
        question = question.model_copy(update={"answers": (*question.answers, *more)})
        return as_yes_no(question) if is_dummy(question) else question

    def _options(self) -> list[Option]:
        """Return the values that the card lists, or else the words that its expressions name."""
        listed = {
            key(option.code): option
            for use in self.uses
            for option in use.known.sources.get(self.column, ())
        }
        if self.is_multiple:
            named = {key(each): Option(code=each) for each in self._ticked()}
            return list((listed or named).values())
        return list(listed.values()) or self._named_words()

    def _named_words(self) -> list[Option]:
        tested = {key(text): text for use in self.uses for text in use.formula.tested(self.column)}
        if any(map(is_word, tested.values())):
            return [*(Option(code=text) for text in tested.values() if text.strip()), _OTHER]
        yes, no = ([tested[w] for w in words if w in tested] for words in (YES_WORDS, NO_WORDS))
        return [Option(code=e) for e in (*(yes or ["Yes"]), *(no or ["No"]))] if yes or no else []

    def _ticked(self) -> list[str]:
        parts = (part for use in self.uses for part in use.formula.tree.walk(bfs=False))
        pairs = (part.expressions for part in parts if is_selected(part))
        return [choice.name for column, choice in pairs if column.name == self.column]

    def _range(self) -> Range | None:
        ranges = (use.known.source_ranges.get(self.column) for use in self.uses)
        is_truth = all(map(self._is_only_a_test, self.uses))
        return next(filter(None, ranges), _ZERO_OR_ONE if is_truth else None)

    def _is_only_a_test(self, use: Use) -> bool:
        """Return whether an expression takes the column for true or false, as in `NOT car`."""
        return all(
            isinstance(each.parent, exp.Connector | exp.Not)
            or (
                isinstance(each.parent, exp.If)
                and each.arg_key == "this"
                and not _has_subject(each)
            )
            or (isinstance(each.parent, exp.EQ | exp.Is) and each.parent.find(exp.Boolean))
            for each in use.formula.tree.find_all(exp.Column)
            if each.name == self.column
        )

    def _is_tested_for_blank(self, use: Use) -> bool:
        tree = use.formula.tree
        tests = [each for each in tree.find_all(exp.Is) if isinstance(each.expression, exp.Null)]
        parts = (each.this for each in (*tests, *tree.find_all(exp.Coalesce)))
        return any(each.name == self.column for part in parts for each in part.find_all(exp.Column))


def _has_subject(test: exp.Expr) -> bool:
    """Return whether a WHEN gives a value to be matched, as in `CASE a WHEN b`."""
    case = test.parent.parent if test.parent else None
    return bool(case and case.key == "case" and case.this)


def source_fact(card: Card, column: str) -> Fact:
    """Return a column that the card's expressions read."""
    users = [each for each in card.inputs if column in each.source_columns]
    uses = []
    for each in users:
        formula = parse(each.expression or "")
        # A blank select_multiple usually counts as No, and "None of these" says that already.
        blank = each.own_blank if column in formula.multiple_columns else each.blank_answer
        uses.append(Use(formula, each, each.missing_codes, blank is not None))
    cost = max(each.cost for each in users)
    return Fact(column, card.source_labels.get(column), tuple(uses), cost)


def source_question(card: Card, column: str) -> Question:
    """Return a question, worth no points, that asks for a column that expressions read."""
    return source_fact(card, column).question


def asked_questions(card: Card, computed: Collection[str]) -> list[dict[str, Question]]:
    """Return, for each group, the question under which a form asks for each column, in order.

    The questions whose columns are `computed` are not asked, but their sources are.
    """
    direct: dict[str, list[Question]] = {}
    for question in card.inputs:
        if question.column not in computed:
            direct.setdefault(question.column, []).append(question)
    dummies = {name for name, versions in direct.items() if all(map(is_dummy, versions))}

    def asked(column: str, own: Sequence[Question]) -> Question:
        if column not in direct:
            return source_fact(card, column).form_question
        question = next((each for each in own if each.column == column), direct[column][0])
        return as_yes_no(question) if column in dummies else question

    found = []
    for group_card in card.group_cards:
        questions = [*filter(None, [card.group_question]), *group_card.questions]
        columns = (name for each in questions for name in asked_for(each, computed))
        found.append({name: asked(name, questions) for name in dict.fromkeys(columns)})
    return found


def asked_for(question: Question, computed: Collection[str]) -> list[str]:
    """Return the columns that are asked so that a question has an answer."""
    return question.source_columns if question.column in computed else [question.column]


def is_dummy(question: Question) -> bool:
    """Return whether a term or a fact can only be 0 or 1."""
    allowed = question.allowed
    return bool(question.is_term and allowed and allowed.whole and allowed.bounds == (0, 1))


def as_yes_no(term: Question) -> Question:
    """Return a term that is 0 or 1 as a question that is answered yes or no."""
    sides = ((1, "Yes", term.coefficient or 0), (0, "No", 0))
    answers = [Answer(values=(Option(code=c, label=text),), points=p) for c, text, p in sides]
    also = (term.allowed or Range()).also
    answers += [
        Answer(values=(Option(code=each),), points=0) for each in also if each not in (0, 1)
    ]
    changes = {"kind": "yes_no", "coefficient": None, "allowed": None}
    return term.model_copy(update=changes | {"answers": (*answers, *term.answers)})
