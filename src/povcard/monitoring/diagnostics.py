"""Detect a check sample that would make a rate wrong, and figures that would expose households."""

from collections.abc import Iterator

from scipy.special import logit

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.monitoring.estimator import RateEstimator
from povcard.monitoring.rates import RoundEstimate
from povcard.monitoring.rounds import SurveyRound
from povcard.stats import disclosure
from povcard.stats.design import critical_value

MAX_Z = 3.5  # A difference of more standard errors than this is not taken for chance.
MAX_CORRECTION = 0.25
MAX_LOG_ODDS_CORRECTION = 1.5  # This finds an implausible correction where few are poor.


def diagnose_check(estimate: RoundEstimate) -> Iterator[tuple[Note, bool]]:
    """Yield each sign of a faulty check sample, and whether it is beyond chance."""
    for line in estimate.sample.poor:
        estimator = RateEstimator(estimate.sample, line, estimate.headline_key.unit)
        is_large = not disclosure.is_too_small(estimator.checked)
        gap, shift = estimator.imbalance(), estimator.overall_correction
        gap_se, shift_se = estimator.standard_error(gap), estimator.standard_error(shift)
        if abs(gap.value) > MAX_Z * gap_se + 1e-6:
            # The error of few clusters is itself uncertain.
            limit = MAX_Z * critical_value(gap.freedom) / 2 * gap_se
            warning = Note("monitoring.check_not_random", points=100 * gap.value)
            yield warning, is_large and abs(gap.value) > limit
        by_card = estimator.by_card(estimator.everyone).value
        before, after = (min(max(each, 0.01), 0.99) for each in (by_card, by_card + shift.value))
        odds_jump = before < 0.5 and abs(logit(after) - logit(before)) > MAX_LOG_ODDS_CORRECTION
        if odds_jump or abs(shift.value) > MAX_CORRECTION:
            warning = Note("monitoring.large_correction", line=line, points=100 * shift.value)
            yield warning, is_large and abs(shift.value) > MAX_Z * shift_se + 0.05


def refuse_faulty_check(rounds: list[RoundEstimate]) -> None:
    """Raise an error at the first sign of a faulty check sample that is beyond chance."""
    for each in rounds:
        for warning, is_beyond_chance in diagnose_check(each):
            if is_beyond_chance:
                raise InputError("monitoring.faulty_check", name=each.sample.name, warning=warning)


def refuse_disclosure(samples: list[SurveyRound], is_subpopulation: bool, is_written: bool) -> None:
    """Refuse a figure on few households, unless it is only shown to the holder of a tiny file."""
    for sample in samples:
        values = {"name": sample.name, "least": disclosure.MIN_HOUSEHOLDS}
        if is_subpopulation and is_written and disclosure.is_too_small(sample.known):
            raise InputError("monitoring.too_few_scored", n=int(sample.known.sum()), **values)
        for measured in sample.measured if is_subpopulation or is_written else ():
            if disclosure.is_too_small(measured):
                raise InputError("monitoring.too_few_measured", n=int(measured.sum()), **values)
