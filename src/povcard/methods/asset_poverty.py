"""Define poverty in a survey that has no welfare, as the lowest part of an asset index."""

from dataclasses import replace

import numpy as np

from povcard.core.errors import InputError
from povcard.core.messages import Note
from povcard.methods.build import prepare_or_refuse
from povcard.methods.pca import first_component
from povcard.methods.steps.draft import Sample
from povcard.stats.arrays import Floats
from povcard.survey.survey import Outcome, Survey

DEFAULT_SHARE = 0.4


def with_asset_poverty(survey: Survey) -> Survey:
    """Return the survey with a line that counts those lowest on the index as poor."""
    share = survey.study.card.target or DEFAULT_SHARE
    without_poor = replace(survey, lines={"": Outcome(np.zeros(len(survey), bool))})
    sample = prepare_or_refuse(without_poor, share).sample
    index, _ = first_component(sample)
    index = (index * _rich_sign(sample, index)).round(9)
    top = np.quantile(index, share, weights=sample.weight, method="inverted_cdf")
    note = Note("methods.asset_poverty", share=share)
    poor = (index <= top) & (index < index.max())
    return replace(survey, lines={"asset_index": Outcome(poor)}, notes=(*survey.notes, note))


def _rich_sign(sample: Sample, index: Floats) -> float:
    """Return 1 if a high index means rich and -1 if it means poor.

    Only the declared directions decide, because a yes may be a possession or a lack.
    """
    association = sum(
        each.direction * np.cov(each.codes[known], index[known])[0, 1] / each.codes[known].std()
        for each in sample.candidates
        if each.direction and each.levels > 1 and (known := each.codes < each.levels).any()
    )
    if not association:
        raise InputError("methods.no_rich_end")
    return float(np.sign(association))
