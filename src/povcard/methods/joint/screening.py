"""Narrow a wide survey, so that time and memory grow only in step with its indicators."""

import numpy as np

from povcard.core.messages import Note
from povcard.methods.joint.columns import Block, Columns
from povcard.methods.joint.teacher import tempered, welfare_response
from povcard.methods.steps.draft import Sample
from povcard.stats.arrays import Floats, sums_by
from povcard.stats.linear import solve_symmetric

MAX_COLUMNS = 640
SPARE = 20  # indicators kept beyond twice the questions, however many columns they take
STAGES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # the share of the room that is filled after each
RIDGE = 10.0


def screened(sample: Sample, blocks: list[Block], questions: int) -> list[Block]:
    """Admit, in stages, the indicators that best explain what those before them leave."""
    fewest = 2 * questions + SPARE
    if len(blocks) <= fewest or sum(each.width for each in blocks) <= MAX_COLUMNS:
        return blocks
    weight, response = tempered(sample.weight), welfare_response(sample)
    masses = {block: sums_by(block.candidate.codes, weight) for block in blocks}
    kept = [block for block in blocks if block.candidate.always]
    for stage in STAGES:
        residual = weight * _residual(kept, weight, response)
        noise = float(np.mean(residual**2))
        waiting = [block for block in blocks if block not in kept]
        waiting.sort(key=lambda block: -_promise(block, masses[block], residual, noise))
        room = stage * MAX_COLUMNS - sum(each.width for each in kept)
        for block in waiting:
            room -= block.width
            if room < 0 and len(kept) >= stage * fewest:
                break
            kept.append(block)
    return [block for block in blocks if block in kept]


def _residual(blocks: list[Block], weight: Floats, response: Floats) -> Floats:
    if not blocks:
        return response - np.average(response, weights=weight)
    columns = Columns.of(blocks)
    moments = columns.moments(weight, response)
    coef = solve_symmetric(moments.gram + RIDGE * np.eye(len(moments.gram)), moments.cross)
    return response - columns.index(coef, moments.intercept(coef))


def _promise(block: Block, mass: Floats, residual: Floats, noise: float) -> float:
    """The sum of squares between its levels, beyond what chance gives, for its cost."""
    sums = sums_by(block.candidate.codes, residual)
    gain = float(np.sum(sums**2 / (mass + 1e-9))) - noise * (len(mass) - 1)
    return gain / max(block.candidate.cost, 0.1) if gain > 0 else gain


def screening_notes(usable: int, kept: int) -> tuple[Note, ...]:
    return () if kept == usable else (Note("methods.screened", usable=usable, kept=kept),)
