"""A logit of a label between 0 and 1, fitted by Newton steps that are halved if they overshoot."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from povcard.methods.joint.columns import BinaryMatrix, Moments
from povcard.stats.arrays import Floats

OVERSHOOT = 1.01  # a shrunk fit may be a little worse than the one before it
HALVINGS = 12


@dataclass(frozen=True, eq=False)
class SoftLogit:
    """The current state of a logit of soft labels."""

    label: Floats
    weight: Floats
    coef: Floats
    index: Floats  # the log odds, by household

    @cached_property
    def loss(self) -> float:
        """The weighted cross-entropy."""
        losses = np.log1p(np.exp(-abs(self.index))) + self.index * ((self.index > 0) - self.label)
        return float(self.weight @ losses)

    def step_toward(self, coef: Floats, columns: BinaryMatrix, moments: Moments) -> "SoftLogit":
        """Take the whole step to `coef`, or halve it until the loss is acceptable."""
        index = columns.predict(coef, moments.intercept(coef))
        for _ in range(HALVINGS):
            moved = SoftLogit(self.label, self.weight, coef, index)
            if moved.loss <= OVERSHOOT * self.loss:
                return moved
            coef, index = (coef + self.coef) / 2, (index + self.index) / 2
        return self
