import pytest

from copair.hosts.rules.rulesets import rules_in
from tests.base.helpers import REPETITIVE_TEXTS, within_cpu_seconds


@pytest.mark.slow
@pytest.mark.parametrize("text", REPETITIVE_TEXTS, ids=lambda text: repr(text[:8]))
def test_finding_rules_does_not_take_quadratic_time(text):
    with within_cpu_seconds(2):
        rules_in(f"## {text}x\n{text}")
