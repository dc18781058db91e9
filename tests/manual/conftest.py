import pytest

from tests.sites import new_site
from tests.workflows.review.pull_request.conftest import github  # noqa: F401


@pytest.fixture
def site(empty_world):
    with new_site() as served:
        empty_world.env |= served.environment()
        yield served
