"""Catch a formula of log welfare that is imported as money, and the reverse.

The figures are refused only where several signs agree, since nothing says how large the data's
numbers are.
"""

import math

from sqlglot import exp

from povcard.card.formula import natural_kind
from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.core.words import normalise
from povcard.imports.coefficients import keywords
from povcard.imports.coefficients.formulas import Formula
from povcard.imports.coefficients.terms import Term

_MIN_LOG, _MAX_LOG = 2, 25  # the logs of 7 and of 70,000 million
_MAX_LOG_COEFFICIENT = 3  # No answer multiplies welfare by more than 20.
_IMPOSSIBLE_LOG = 50
_FAR, _NEAR = 3, 4  # distances in logs
_YEAR = 2000
_USUAL_NUMBER, _LARGE_NUMBER = 5, 100


def check_scale(formula: Formula, cutoff: float | None, log: bool) -> list[Note]:
    """Refuse figures that plainly contradict `log`, and return a note if they seem to."""
    level = formula.constant or max(term.coefficient for term in formula.terms)
    if log:
        return _check_log(formula, level, cutoff)
    is_small = all(abs(e.coefficient) <= _MAX_LOG_COEFFICIENT for e in formula.terms)
    if not _MIN_LOG <= level <= _MAX_LOG or (formula.constant and not is_small):
        return []
    if cutoff is None:
        return [Note("imports.formula_may_be_log", constant=level)]
    if cutoff <= max(3 * level, _reach(formula)):
        return []
    values = {"constant": level, "cutoff": cutoff}
    if abs(math.log(cutoff) - level) <= _NEAR + 1 and not any(map(_adds_money, formula.terms)):
        raise InputError("imports.formula_log_forgotten", **values, amount=math.exp(level))
    return [Note("imports.formula_far_from_cutoff", amount=level, cutoff=cutoff)]


def _check_log(formula: Formula, level: float, cutoff: float | None) -> list[Note]:
    # A term for the calendar year is the one that can offset a large constant.
    offsets = (level + term.coefficient * _YEAR for term in formula.terms if term.bare_column)
    if abs(level) > _IMPOSSIBLE_LOG:
        is_small = all(abs(e.coefficient) <= _MAX_LOG_COEFFICIENT for e in formula.terms)
        if is_small and any(0 < each < _MAX_LOG for each in offsets):
            return []
        raise InputError("imports.formula_not_log", constant=level)
    if cutoff is None or (not formula.constant and level < _MIN_LOG):
        return []
    if cutoff <= 0:
        raise InputError("imports.formula_cutoff_not_positive", cutoff=cutoff)
    gap = level - math.log(cutoff)
    if gap > _FAR and abs(cutoff - level) <= _NEAR:
        raise InputError("imports.formula_cutoff_in_logs", cutoff=cutoff, amount=math.exp(cutoff))
    if abs(gap) > _FAR:
        return [Note("imports.formula_far_from_cutoff", amount=math.exp(level), cutoff=cutoff)]
    return []


def _reach(formula: Formula) -> float:
    """Return a high score: every term at a usual size, and one of them at a large size."""
    gains = [term for term in formula.terms if term.coefficient > 0]
    usual = sum(term.coefficient * _size(term, _USUAL_NUMBER) for term in gains)
    large = max((term.coefficient * _size(term, _LARGE_NUMBER) for term in gains), default=0)
    return (formula.constant or 0) + usual + large


def _size(term: Term, number: float) -> float:
    """Return roughly how large a term is when its columns hold this number."""
    if natural_kind(term.tree) == "truth":
        return 1
    if isinstance(term.tree, exp.Ln):
        return math.log(number)
    return number**2 if isinstance(term.tree, exp.Pow) else number


def _adds_money(term: Term) -> bool:
    """Return whether a term is a share of an amount, which no formula in logs has."""
    is_linear = natural_kind(term.tree) != "truth" and not term.tree.find(exp.Ln)
    is_money = any(keywords.MONEY.search(normalise(name)) for name in term.columns)
    return is_linear and is_money and term.coefficient > 0.01
