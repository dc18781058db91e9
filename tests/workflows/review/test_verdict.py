"""The verdict follows from the findings and from what was read."""

import pytest

from copair.workflows.review.verdict import EXIT_CODES, compute_verdict
from tests.workflows.review.helpers import stored_finding


@pytest.mark.parametrize(
    ("status", "severity", "preexisting", "verdict"),
    [
        ("verified", "critical", False, "changes_needed"),
        ("verified", "high", False, "changes_needed"),
        ("verified", "medium", False, "pass"),
        ("verified", "critical", True, "pass"),
        ("disputed", "high", False, "changes_needed"),
        ("unverified", "high", False, "inconclusive"),
        ("unverified", "medium", False, "pass"),
        ("unverified", "high", True, "pass"),
        ("withdrawn", "critical", False, "pass"),
    ],
)
def test_only_a_serious_finding_that_stands_prevents_a_pass(status, severity, preexisting, verdict):
    findings = [
        stored_finding(severity="low"),
        stored_finding(status=status, severity=severity, preexisting=preexisting),
    ]
    assert compute_verdict(findings, "high", anything_read=True, anything_unread=False) == verdict


@pytest.mark.parametrize(
    ("fail_on", "verdict"),
    [("critical", "pass"), ("high", "pass"), ("medium", "changes_needed"), ("low", "changes_needed")],
)
def test_fail_on_is_the_least_severity_that_blocks(fail_on, verdict):
    findings = [stored_finding(severity="medium")]
    assert compute_verdict(findings, fail_on, anything_read=True, anything_unread=False) == verdict


@pytest.mark.parametrize(
    ("anything_read", "anything_unread", "verdict"),
    [
        (True, False, "pass"),
        (True, True, "inconclusive"),
        (False, True, "inconclusive"),
        (False, False, "nothing_to_review"),
    ],
)
def test_a_pass_needs_everything_to_be_read(anything_read, anything_unread, verdict):
    assert compute_verdict([], "high", anything_read=anything_read, anything_unread=anything_unread) == verdict


def test_a_blocking_finding_outranks_whatever_is_inconclusive():
    findings = [stored_finding(status="unverified"), stored_finding()]
    assert compute_verdict(findings, "high", anything_read=True, anything_unread=True) == "changes_needed"


def test_each_verdict_has_its_documented_exit_code():
    assert EXIT_CODES == {"pass": 0, "nothing_to_review": 0, "changes_needed": 3, "inconclusive": 5}
