"""Stop where a check sample would make a rate wrong, or a result would describe few households."""

from scipy.special import logit

from povcard.core.errors import InputError, counted
from povcard.monitoring.means import Means
from povcard.monitoring.rates import Assessed
from povcard.monitoring.rounds import Round
from povcard.stats import disclosure
from povcard.stats.design import critical_value

CHANCE = 3.5  # standard errors
WILD_CORRECTION = 0.25
WILD_LOG_ODDS = 1.5  # which tells a wild correction where few are poor
ACCEPT = "If the check sample is right as it is, give --accept-check."


def doubts_about_check(now: Assessed) -> list[tuple[str, bool]]:
    """Return each sign of a faulty check sample, and whether it is beyond chance."""
    doubts = []
    for line in now.round.poor:
        means = Means(now.round, line, now.headline_key.unit)
        large = not disclosure.is_too_small(means.checked)
        gap, shift = means.imbalance(), means.whole_correction
        if abs(gap.value) > CHANCE * means.se(gap) + 1e-6:
            doubt = (
                f"The check sample does not look random: its mean likelihood is "
                f"{100 * gap.value:+.1f} points from the whole's, so the correction may be biased. "
                "If its households had unequal chances, give --check-weight COLUMN."
            )
            # The error of few clusters is itself uncertain.
            limit = CHANCE * critical_value(gap.freedom) / 2 * means.se(gap)
            doubts.append((doubt, large and abs(gap.value) > limit))
        by_card = means.by_card(means.everyone).value
        before, after = (min(max(each, 0.01), 0.99) for each in (by_card, by_card + shift.value))
        wild_odds = before < 0.5 and abs(logit(after) - logit(before)) > WILD_LOG_ODDS
        if wild_odds or abs(shift.value) > WILD_CORRECTION:
            doubt = (
                f"The check sample moves the rate for {line!r} by {100 * shift.value:+.0f} points. "
                "See that welfare and the line are per person, for one period, and in the same "
                "prices."
            )
            doubts.append((doubt, large and abs(shift.value) > CHANCE * means.se(shift) + 0.05))
    return doubts


def refuse_faulty_check(now: Assessed) -> None:
    for doubt, beyond_chance in doubts_about_check(now):
        if beyond_chance:
            raise InputError(f"{now.round.name}: {doubt} {ACCEPT}")


def refuse_handful(round: Round, is_part: bool, is_written: bool) -> None:
    """Refuse a figure on few households, unless it is only shown to the holder of a tiny file."""
    fewest = disclosure.MIN_HOUSEHOLDS
    if is_part and is_written and disclosure.is_too_small(round.known):
        raise InputError(
            f"{round.name}: --where leaves {counted(int(round.known.sum()), 'household')} with a "
            f"score, and no figure is written for fewer than {fewest}. Take a wider part."
        )
    for measured in round.measured if is_part or is_written else ():
        if disclosure.is_too_small(measured):
            raise InputError(
                f"{round.name}: poverty is measured for {counted(int(measured.sum()), 'household')}"
                f", and a figure on fewer than {fewest} could give them away. Use more households, "
                "or drop --welfare and --poor."
            )
