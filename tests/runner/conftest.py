import pytest

from tests.runner.steering import Toy


@pytest.fixture
def toy(warehouse):
    return Toy(warehouse)
