import pytest
import raw_surveys


@pytest.fixture(scope="session")
def people():
    return raw_surveys.population()


@pytest.fixture(scope="session")
def malawi(people, tmp_path_factory):
    return raw_surveys.malawi(tmp_path_factory.mktemp("malawi"), people)


@pytest.fixture
def p():
    """Return households whose random draws do not depend on the order of the tests."""
    return raw_surveys.population(seed=1)


@pytest.fixture
def plain(p):
    """Return the columns of a simple survey, to which a test adds its own."""
    return {
        "hhid": p.cluster * 100 + p.number,
        "psu": p.cluster,
        "weight": p.weight,
        "hhsize": p.size,
        "pcexp": p.real,
        "pline": p.real * 0 + 150_000,
        "rooms": p.graded(-1, 0, 1),
    }
