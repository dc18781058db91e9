import pytest

from tests.hosts.loop.helpers import law, start


@pytest.fixture
def looping(world):
    law(world)
    assert start(world).code == 0
    return world
