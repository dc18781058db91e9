"""A finding that is sent back for its quote is corrected, withdrawn or left unverified, and never dropped."""

import json

import pytest
from msgspec.structs import asdict

from copair.agents import replies
from copair.workflows.review.quote_retry import apply_retry
from copair.workflows.review.retry import RetryReply
from tests.workflows.review.helpers import retry, stored_finding
from tests.world import finding, review

GOOD_QUOTE = finding()["quote"]
INJECTION = stored_finding(title="Injection", quote="invented()", status="unverified", note="not found")
LEAK = stored_finding(title="Leak", quote="imagined()", status="unverified", note="not found")


def verify(claims):
    return [
        stored_finding(**asdict(claim), status="verified" if claim.quote == GOOD_QUOTE else "unverified")
        for claim in claims
    ]


def after_retry(findings, reply):
    return apply_retry(findings, replies.parse(json.dumps(reply.value), RetryReply), verify)


def withdrawal(retry_id):
    return {"id": retry_id, "reason": "I misread it."}


@pytest.mark.parametrize(
    ("reply", "injection", "leak"),
    [
        pytest.param(retry(), "unverified", "unverified", id="silence"),
        pytest.param(retry(finding(id="Q2", title="Leak")), "unverified", "verified", id="one corrected"),
        pytest.param(retry(finding(id="Q2"), finding(id="Q1")), "verified", "verified", id="both under new titles"),
        pytest.param(retry(finding(id="Q1", title="Leak")), "verified", "unverified", id="the id outranks the title"),
        pytest.param(retry(finding(id="Q1", quote="still()")), "unverified", "unverified", id="wrong again"),
        pytest.param(review(finding(title="Leak")), "unverified", "verified", id="no id and the same title"),
        pytest.param(retry(withdrawn=[withdrawal("Q1")]), "withdrawn", "unverified", id="one withdrawn"),
        pytest.param(retry(withdrawn=[withdrawal("q1 ")]), "withdrawn", "unverified", id="an untidy id withdrawn"),
        pytest.param(retry(withdrawn=[withdrawal("Q9")]), "unverified", "unverified", id="an unknown id withdrawn"),
        pytest.param(
            retry(finding(id="Q1"), withdrawn=[withdrawal("Q1")]),
            "verified",
            "unverified",
            id="corrected and withdrawn",
        ),
    ],
)
def test_each_finding_keeps_its_identity(reply, injection, leak):
    outcomes = sorted((found.title, found.status) for found in after_retry([INJECTION, LEAK], reply))
    assert outcomes == [("Injection", injection), ("Leak", leak)]


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param(review(finding(title="Injection again")), id="no id"),
        pytest.param(retry(finding(id=None, title="Injection again")), id="a null id"),
        pytest.param(retry(finding(id="Q9", title="Injection again")), id="an unknown id"),
    ],
)
def test_a_new_finding_of_the_same_file_and_severity_replaces_none(reply):
    outcomes = [(found.title, found.status) for found in after_retry([INJECTION], reply)]
    assert outcomes == [("Injection again", "verified"), ("Injection", "unverified")]


def test_a_title_that_two_findings_share_corrects_neither():
    findings = after_retry([LEAK, LEAK], review(finding(title="Leak")))
    assert [found.status for found in findings] == ["verified", "unverified", "unverified"]


@pytest.mark.parametrize(
    ("changes", "severity"),
    [({"severity": "low"}, "high"), ({"preexisting": True}, "high"), ({"severity": "critical"}, "critical")],
)
def test_a_correction_cannot_make_a_finding_less_serious(changes, severity):
    (found,) = after_retry([INJECTION], retry(finding(id="Q1", **changes)))
    assert (found.severity, found.preexisting) == (severity, False)


def test_a_correction_moves_the_finding():
    (found,) = after_retry([INJECTION], retry(finding(id="Q1", file="db.py", side="old", line_start=7, line_end=8)))
    assert (found.place, found.side, found.quote) == ("db.py:7-8", "old", GOOD_QUOTE)


def test_a_withdrawn_finding_carries_the_reason():
    (found,) = after_retry([INJECTION], retry(withdrawn=[withdrawal("Q1")]))
    assert found.note == "not found, and the reviewer withdrew it: I misread it"


def test_a_verified_finding_is_neither_withdrawn_nor_doubled():
    findings = after_retry([stored_finding(), INJECTION], retry(finding(), withdrawn=[withdrawal("Q1")]))
    assert [(found.title, found.status) for found in findings] == [
        ("Division by zero", "verified"),
        ("Injection", "withdrawn"),
    ]
