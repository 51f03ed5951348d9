"""The do-file's checks of a variable's value labels, which follow those of the library."""

from collections.abc import Collection, Sequence

from povcard.card.formula import parse
from povcard.card.question import Answer, Question
from povcard.card.values import Range
from povcard.expressions.plan import Cell
from povcard.expressions.to_stata import generate_step, literal, local, stop_if
from povcard.expressions.tree import Branches, Cases, Const, IsNull, NamedNode, Node, Ref
from povcard.io.cells import MISSING, NO_WORDS, YES_WORDS, key
from povcard.io.missing_codes import CONVENTIONAL, NO_ANSWER, OPEN_ENDED
from povcard.scoring.matching import Key, label_keys, spellings
from povcard.scoring.question_rules import among

LABEL = Cell(Ref("label_number"), Ref("label_text"))
_YES, _NO = Const(True), Const(False)


def by_labels(name: str, cell: Cell, questions: Sequence[Question]) -> list[str]:
    """Refuse a code whose label has changed, and read other codes by their labels."""
    options = [each for q in questions for each in (*q.options, *q.not_accepted)]
    codes = {key(each.code): each for each in options if isinstance(key(each.code), float)}
    labelled = {
        code: sorted(label_keys(each), key=str) for code, each in codes.items() if each.label
    }
    lines = [*generate_step(NamedNode("has_label", "truth", among(cell.value, labelled)))]
    lines += _refuse_encoded(name, cell)
    if all(question.kind == "number" for question in questions):
        meant = [code for each in questions for code in (each.allowed or Range()).also]
        meant += [c for e in questions for c in map(key, e.missing_codes) if isinstance(c, float)]
        lines += _refuse_yes_no_codes(name, cell) if any(e.is_term for e in questions) else []
        return lines + _without_codes(cell, meant)
    accepted = (each for q in questions for each in spellings(q) if isinstance(each, str))
    # Each list is a step of its own, or every code would be written beside every label.
    lines += generate_step(NamedNode("is_code", "truth", among(cell.value, codes)))
    lines += generate_step(
        NamedNode("is_answer", "truth", among(LABEL.value, dict.fromkeys(accepted)))
    )
    unread: Branches = [(IsNull(LABEL.text), _NO), (Ref("has_label"), _NO)]
    unread.append((Ref("is_code"), Ref("is_answer")))
    lines += generate_step(NamedNode("by_label", "truth", Cases(tuple(unread), _YES)))
    if labelled:
        agree: Branches = [(IsNull(LABEL.text), _YES)]
        agree += [(among(cell.value, [c]), among(LABEL.value, s)) for c, s in labelled.items()]
        all_labels = sorted({text for each in options for text in label_keys(each)}, key=str)
        lines += generate_step(NamedNode("agrees", "truth", _cases(agree, _YES)))
        lines += generate_step(NamedNode("on_card", "truth", among(LABEL.value, all_labels)))
        lines += _stop_on_labels(
            "!`agrees' & (`on_card' | !`accept_labels')",
            f"{name}: value labels differ from the card",
            "Recode it to match the card",
        )
    pairs = zip(cell.value, LABEL.value, strict=True)
    return lines + [f"replace {local(a.name)} = {local(b.name)} if `by_label'" for a, b in pairs]


def source_by_labels(name: str, cell: Cell, question: Question, column: str) -> list[str]:
    """Check and read the value labels of a column that a derived question is computed from."""
    if values := question.sources.get(column):
        source = Question(column=column, answers=(Answer(values=values, points=0),))
        return by_labels(name, cell, [source])
    formula = parse(question.expression or "")
    number, text = (local(each.name) for each in cell.value)
    # With no list of its values, a source is compared by its code or by its label.
    lines = [*generate_step(NamedNode("has_label", "truth", _NO)), *_refuse_encoded(name, cell)]
    lines.append(f"replace {text} = `label_text' if `label_text' != \"\"")
    if column in formula.worded_columns:
        lines.append(f'replace {number} = . if `label_text\' != ""')
    if formula.is_amount(column):
        lines += _refuse_yes_no_codes(name, cell) if question.is_term else []
        also = question.source_ranges.get(column, Range()).also
        lines += _without_codes(cell, [*also, *map(key, formula.tested(column))])
    return lines


def _refuse_encoded(name: str, cell: Cell) -> list[str]:
    hidden = f"`label_number' < . & `label_number' != {local(cell.number.name)}"
    return _stop_on_labels(
        f"{hidden} & !`has_label' & !`accept_labels'",
        f"{name}: its numbers are in its labels, as after encode,",
        "Use decode and destring",
    )


def _refuse_yes_no_codes(name: str, cell: Cell) -> list[str]:
    """Refuse to multiply a coefficient by a code such as 2 for No."""
    wrong: Branches = [
        (among(LABEL.value, words), Cases(((among(cell.value, [code]), _NO),), _YES))
        for words, code in ((YES_WORDS, 1.0), (NO_WORDS, 0.0))
    ]
    return [
        *generate_step(NamedNode("miscoded", "truth", Cases(tuple(wrong), _NO))),
        *stop_if("`miscoded'", f"{name}: yes is not 1, or no is not 0,", "Recode it as 1 and 0"),
    ]


def _without_codes(cell: Cell, meant: Collection[Key]) -> list[str]:
    """Mark as missing the labelled codes of a number, such as 98 for "Don't know"."""
    number, text = (local(each.name) for each in cell.value)
    digits = f'strtrim(string({number}, "%20.0g"))'
    words = f'ustrregexra(`label_text\', {literal("^-?[0-9]+ *([.):=]|- ) *(?=[^0-9 ])")}, "")'
    named = f"strpos({words}, {digits}) > 0 | {_matches(OPEN_ENDED.pattern)}"
    conventional = f"ustrregexm({digits}, {literal(f'^({CONVENTIONAL.pattern})$')})"
    return [
        *generate_step(NamedNode("is_meant", "truth", among(cell.value, [0.0, *meant]))),
        "tempvar is_odd is_missing",
        f"generate byte `is_odd' = `label_text' != \"\" & !`is_meant' & !({named})",
        f"count if `is_odd' & {number} == 1",
        f"generate byte `is_missing' = `is_odd' & (r(N) == 0 & inlist({number}, 7, 8, 9))",
        f"replace `is_missing' = 1 if `is_odd' & ({conventional} | {_matches(NO_ANSWER.pattern)})",
        f"replace {number} = . if `is_missing'",
        f'replace {text} = "{MISSING}" if `is_missing\'',
    ]


def _matches(pattern: str) -> str:
    return f"ustrregexm(`label_text', {literal(pattern)})"


def _cases(branches: Branches, otherwise: Node) -> Node:
    return Cases(tuple(each for each in branches if each[0] != _NO), otherwise)


def _stop_on_labels(test: str, fault: str, remedy: str) -> list[str]:
    return stop_if(test, fault, f"{remedy}, or see accept_labels in this do-file")
