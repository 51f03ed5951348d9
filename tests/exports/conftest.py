from dataclasses import dataclass
from functools import cache, cached_property

import pytest
from exports import samples


@dataclass
class Sample:
    card: object
    real: object = None

    @cached_property
    def rows(self):
        return samples.households(self.card, self.real)

    @cached_property
    def source_rows(self):
        return samples.households(self.card, self.real, derive=True)


@pytest.fixture(scope="session")
def sample_of(request):
    @cache
    def sample_of(name):
        if name in samples.BUILT:
            return Sample(*samples.built_card(name, request.getfixturevalue("shared")))
        return Sample(samples.typed_card(name))

    return sample_of


@pytest.fixture(scope="session", params=samples.NAMES)
def sample(request, sample_of):
    return sample_of(request.param)


@pytest.fixture
def awkward():
    """A card with labels that look like code, as questions, as codes and as codes' labels."""
    return samples.typed_card("awkward")
