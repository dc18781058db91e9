import pytest

from copair.workflows.roast.prose import holds_code
from tests.base.helpers import REPETITIVE_TEXTS, within_cpu_seconds


@pytest.mark.parametrize("text", REPETITIVE_TEXTS, ids=lambda text: repr(text[:8]))
def test_looking_for_code_does_not_take_quadratic_time(text):
    with within_cpu_seconds(2):
        holds_code(text, [])
