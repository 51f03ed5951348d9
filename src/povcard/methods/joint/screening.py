"""Screen a wide survey's indicators, so that time and memory grow only linearly with them."""

import numpy as np

from povcard.core.messages import Note
from povcard.methods.joint.columns import BinaryMatrix, ColumnBlock
from povcard.methods.joint.teacher import temper_weights, welfare_response
from povcard.methods.steps.draft import Sample
from povcard.stats.arrays import Floats, sums_by
from povcard.stats.linear import solve_symmetric

MAX_COLUMNS = 640
EXTRA_INDICATORS = 20  # indicators kept beyond twice the questions, however many columns they take
STAGES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # the share of the room that is filled after each
RIDGE = 10.0


def screen_blocks(sample: Sample, blocks: list[ColumnBlock], questions: int) -> list[ColumnBlock]:
    """Keep, in stages, the indicators that best explain the residuals of those already kept."""
    min_kept = 2 * questions + EXTRA_INDICATORS
    if len(blocks) <= min_kept or sum(each.width for each in blocks) <= MAX_COLUMNS:
        return blocks
    weight, response = temper_weights(sample.weight), welfare_response(sample)
    masses = {block: sums_by(block.candidate.codes, weight) for block in blocks}
    kept = [block for block in blocks if block.candidate.always]
    for stage in STAGES:
        residual = weight * _residual(kept, weight, response)
        noise = float(np.mean(residual**2))
        waiting = [block for block in blocks if block not in kept]
        waiting.sort(key=lambda block: -_screening_gain(block, masses[block], residual, noise))
        room = stage * MAX_COLUMNS - sum(each.width for each in kept)
        for block in waiting:
            room -= block.width
            if room < 0 and len(kept) >= stage * min_kept:
                break
            kept.append(block)
    return [block for block in blocks if block in kept]


def _residual(blocks: list[ColumnBlock], weight: Floats, response: Floats) -> Floats:
    if not blocks:
        return response - np.average(response, weights=weight)
    columns = BinaryMatrix.of(blocks)
    moments = columns.moments(weight, response)
    coef = solve_symmetric(moments.gram + RIDGE * np.eye(len(moments.gram)), moments.cross)
    return response - columns.predict(coef, moments.intercept(coef))


def _screening_gain(block: ColumnBlock, mass: Floats, residual: Floats, noise: float) -> float:
    """Return the between-level sum of squares beyond chance, for each unit of cost."""
    sums = sums_by(block.candidate.codes, residual)
    gain = float(np.sum(sums**2 / (mass + 1e-9))) - noise * (len(mass) - 1)
    return gain / max(block.candidate.cost, 0.1) if gain > 0 else gain


def screening_notes(usable: int, kept: int) -> tuple[Note, ...]:
    """Return a note on the screening, if it left any indicator out."""
    return () if kept == usable else (Note("methods.screened", usable=usable, kept=kept),)
