"""Who counts as poor in a survey that has no welfare: those lowest on the full asset index."""

from dataclasses import replace

import numpy as np

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.methods.build import usable
from povcard.methods.pca import first_component
from povcard.methods.steps.candidates import prepare
from povcard.methods.steps.draft import Sample
from povcard.stats.arrays import Floats
from povcard.survey.survey import Outcome, Survey

USUAL_SHARE = 0.4


def with_asset_poverty(survey: Survey) -> Survey:
    share = survey.study.card.target or USUAL_SHARE
    nobody = replace(survey, lines={"": Outcome(np.zeros(len(survey), bool))})
    sample = usable(prepare(nobody, share), survey).sample
    index, _ = first_component(sample)
    index = (index * _rich_end(sample, index)).round(9)
    top = np.quantile(index, share, weights=sample.weight, method="inverted_cdf")
    note = Note("methods.asset_poverty", share=share)
    poor = (index <= top) & (index < index.max())
    return replace(survey, lines={"asset_index": Outcome(poor)}, notes=(*survey.notes, note))


def _rich_end(sample: Sample, index: Floats) -> float:
    """By the declared directions: a yes may be a possession or a lack, so it is never assumed."""
    lean = sum(
        each.direction * np.cov(each.codes[known], index[known])[0, 1] / each.codes[known].std()
        for each in sample.candidates
        if each.direction and each.levels > 1 and (known := each.codes < each.levels).any()
    )
    if not lean:
        raise InputError("methods.no_rich_end")
    return float(np.sign(lean))
