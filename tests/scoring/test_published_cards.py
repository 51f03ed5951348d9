"""Decimal points, constants, terms, predicted welfare, bands and higher-is-poorer."""

import pytest
from published_cards import SAMPLES, assert_results


@pytest.mark.parametrize("name", SAMPLES)
def test_scores_are_on_the_publishers_scale(name):
    card, households, expected = SAMPLES[name]
    assert_results(card.score(households), expected)
