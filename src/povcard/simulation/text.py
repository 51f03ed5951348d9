"""What a budget buys, in words and figures for a terminal and a page."""

from povcard.simulation.effects import Effect
from povcard.simulation.findings import AtBudget, Findings
from povcard.simulation.schedule import Payment

MEASURES = {"headcount": "headcount", "gap": "poverty gap", "squared_gap": "squared poverty gap"}
_BASES = {
    "rebuilt": "This survey built the card. So the card, its cut-off and the transfers are learnt "
    "again in each of {folds} folds, and each household is paid by those that never saw it.",
    "not rebuilt": "This survey built the card, but the study no longer gives the same card, so it "
    "cannot be rebuilt in folds. Its scores have seen these households, which flatters its "
    "schemes. To mend that, use the study and options that built it. Cut-offs and transfers are "
    "still learnt in {folds} folds.",
    "given survey": "The card is used as it is; if some of these households helped to build it, "
    "that flatters it. Cut-offs and transfers are learnt in {folds} folds, and paid to the "
    "households held out.",
    "not validated": "These figures are not validated: the transfers are paid to the households "
    "that they were learnt on, which flatters every scheme that is fitted.",
}


def amount(value: float) -> str:
    """Money or people, to three digits or more."""
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if value >= size:
            return f"{amount(value / size)} {word}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def recipient(found: Findings) -> str:
    return "person" if found.terms.unit == "people" else "household"


def scores(found: Findings, payment: Payment) -> str:
    low, high = payment.score_from, payment.score_to
    group = f"{found.by} = {payment.group}: " if found.by else ""
    return f"{group}{low} to {high}" if high > low else f"{group}{low}"


def basis_sentence(found: Findings) -> str:
    return _BASES[found.basis].format(folds=found.folds)


def units_sentence(found: Findings) -> str:
    return (
        "Money is in the currency of the survey's welfare, for one of its periods. The survey "
        f"stands for {amount(found.people)} people in {amount(found.households)} households; "
        f"lifting all to the line {found.line!r} would take {amount(found.total_gap)}."
    )


def budget_sentence(at: AtBudget) -> str:
    return (
        f"A budget of {amount(at.budget)}: {amount(at.per_person)} a person, or "
        f"{at.share_of_gap:.1%} of the poverty gap"
    )


def verdict(found: Findings, at: AtBudget) -> str:
    """The card's optimal transfers, against the best scheme that needs no card."""
    name, card = found.terms.objective, at.schemes[0]
    others = [
        each for each in at.schemes if each.kind in ("geographic", "categorical", "universal")
    ]
    rival = min(others, key=lambda each: each.behind_optimal.value)
    return (
        f"With {amount(at.budget)}, optimal transfers by the card take the {MEASURES[name]} from "
        f"{getattr(found.before, name):.2%} to {getattr(card, name):.2%}. The best scheme without "
        f"a card ({rival.scheme}) leaves {getattr(rival, name):.2%}: {_comparison(rival)}."
    )


def _comparison(rival: Effect) -> str:
    if rival.behind_optimal.low > 0:
        return "the card does better"
    return "it beats the card" if rival.behind_optimal.high < 0 else "no detectable difference"
