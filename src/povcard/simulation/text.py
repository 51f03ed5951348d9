"""The sentences and tables that describe a simulation, for the terminal and the page."""

from collections.abc import Iterator, Sequence

from povcard.core.formatting import format_number
from povcard.core.messages import Note, tr
from povcard.evaluation.text import limit_label
from povcard.methods.steps.step_scale import StepScale
from povcard.rendering.pages import percent
from povcard.rendering.terminal import Block, TextTable
from povcard.simulation.effects import SchemeEffect
from povcard.simulation.figures import BudgetOutcome, SimulationFigures
from povcard.simulation.population import PovertyMeasures
from povcard.simulation.schedule import ScheduleRow


def simulation_blocks(figures: SimulationFigures) -> Iterator[Block]:
    """Yield a table of effects for each budget, and the schedule and verdict for the greatest."""
    yield units_paragraph(figures)
    header = ["", tr("Headcount"), tr("Gap"), tr("Squared gap"), tr("Money to the poor")]
    for outcome in figures.budgets:
        rows = [[tr("Before transfers"), *_measures(figures.before), ""]]
        rows += [[str(e.scheme), *_measures(e), percent(e.share_to_poor)] for e in outcome.schemes]
        yield TextTable(header, rows, budget_title(outcome))
    greatest = figures.budgets[-1]
    rows = [
        [scores, *map(format_amount, (row.transfer, row.households, row.cost))]
        for scores, row in labelled_rows(figures, greatest.optimal_schedule)
    ]
    title = tr("Optimal transfers for {budget}", budget=format_amount(greatest.budget))
    yield TextTable(
        [score_heading(figures), transfer_heading(figures), tr("Households"), tr("Cost")],
        rows,
        title,
    )
    yield verdict_paragraph(figures)
    yield basis_paragraph(figures)


def measure_names() -> dict[str, str]:
    """Return the name of each field of `PovertyMeasures`."""
    names = tr("headcount"), tr("poverty gap"), tr("squared poverty gap")
    return dict(zip(("headcount", "gap", "squared_gap"), names, strict=True))


def format_amount(value: float) -> str:
    """Format money or people to three digits or more."""
    if value >= 1e12:
        return tr("{n} trillion", n=format_amount(value / 1e12))
    if value >= 1e9:
        return tr("{n} billion", n=format_amount(value / 1e9))
    if value >= 1e6:
        return tr("{n} million", n=format_amount(value / 1e6))
    return format_number(value, ",.0f" if value >= 100 else ".3g")


def transfer_heading(figures: SimulationFigures) -> str:
    return tr("Transfer a person") if figures.terms.unit == "people" else tr("Transfer a household")


def score_heading(figures: SimulationFigures) -> str:
    return tr("Predicted welfare") if figures.scale.predicts else tr("Score")


def labelled_rows(
    figures: SimulationFigures, schedule: Sequence[ScheduleRow]
) -> Iterator[tuple[str, ScheduleRow]]:
    """Yield each row of a schedule with its range in words."""
    cutoffs: dict[str | None, str | None] = {}  # where each group's previous row ended
    scale = figures.scale
    for row in schedule:
        low, high = (
            None if end is None else limit_label(end, scale.predicts)
            for end in (row.score_from, row.score_to)
        )
        if StepScale(scale).is_points:
            scores = tr("{a} to {b}", a=low, b=high) if high != low else str(low)
        else:
            cutoff = low if scale.higher_is_poorer else high
            scores = _open_range(cutoffs.get(row.group), cutoff, scale.higher_is_poorer)
            cutoffs[row.group] = cutoff
        yield f"{figures.by} = {row.group}: {scores}" if figures.by else scores, row


def _open_range(previous: str | None, cutoff: str | None, higher_is_poorer: bool) -> str:
    """Word the scores that a cut-off admits, and the previous one does not."""
    if previous and cutoff and higher_is_poorer:
        return tr("{a} to less than {b}", a=cutoff, b=previous)
    if previous and cutoff:
        return tr("Over {a} to {b}", a=previous, b=cutoff)
    if cutoff:
        return tr("{a} or more", a=cutoff) if higher_is_poorer else tr("{a} or less", a=cutoff)
    if previous:
        return tr("Less than {a}", a=previous) if higher_is_poorer else tr("Over {a}", a=previous)
    return tr("Any")


def basis_paragraph(figures: SimulationFigures) -> Note:
    """Say which households were held out from the card and from the transfers."""
    return {
        "rebuilt": Note("simulation.basis_rebuilt", folds=figures.folds),
        "not rebuilt": Note("simulation.basis_not_rebuilt", folds=figures.folds),
        "given survey": Note("simulation.basis_given_survey", folds=figures.folds),
        "not validated": Note("simulation.basis_not_validated"),
    }[figures.basis]


def units_paragraph(figures: SimulationFigures) -> str:
    return tr(
        "Money is in the currency of the survey's welfare, for one of its periods. The survey "
        "stands for {people} people in {households} households; lifting all to the line {line!r} "
        "would take {gap}.",
        people=format_amount(figures.people),
        households=format_amount(figures.households),
        line=figures.line,
        gap=format_amount(figures.total_gap),
    )


def budget_title(outcome: BudgetOutcome) -> str:
    return tr(
        "A budget of {budget}: {per_person} a person, or {share:.1%} of the poverty gap",
        budget=format_amount(outcome.budget),
        per_person=format_amount(outcome.per_person),
        share=outcome.share_of_gap,
    )


def verdict_paragraph(figures: SimulationFigures) -> str:
    """Compare the card's optimal transfers with the best scheme that needs no card."""
    measure, outcome = figures.terms.objective, figures.budgets[-1]
    others = [e for e in outcome.schemes if e.kind in ("geographic", "categorical", "universal")]
    best = min(others, key=lambda each: each.behind_optimal.value)
    verdict = tr("no detectable difference")
    if best.behind_optimal.low > 0:
        verdict = tr("the card does better")
    elif best.behind_optimal.high < 0:
        verdict = tr("it beats the card")
    return tr(
        "With {budget}, optimal transfers by the card take the {measure} from {before:.2%} to "
        "{after:.2%}. The best scheme without a card ({scheme}) leaves {other:.2%}: {verdict}.",
        budget=format_amount(outcome.budget),
        measure=measure_names()[measure],
        before=getattr(figures.before, measure),
        after=getattr(outcome.schemes[0], measure),
        scheme=best.scheme,
        other=getattr(best, measure),
        verdict=verdict,
    )


def _measures(each: PovertyMeasures | SchemeEffect) -> list[str]:
    return [percent(each.headcount), percent(each.gap, 2), percent(each.squared_gap, 2)]
