import pytest

from copair.base import front_matter
from tests.base.helpers import REPETITIVE_TEXTS, within_cpu_seconds


@pytest.mark.parametrize("text", REPETITIVE_TEXTS, ids=lambda text: repr(text[:8]))
def test_splitting_front_matter_does_not_take_quadratic_time(text):
    with within_cpu_seconds(2):
        front_matter.split(f"{text}---\nareas: {text}x\n---\n", own_keys=["areas"])
