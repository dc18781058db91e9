"""Findings that describe one fault are merged, and no others."""

import pytest

from copair.workflows.review.duplicates import merged
from copair.workflows.review.findings import Proof
from tests.workflows.review.helpers import stored_finding

UNRELATED = {"title": "Decimal input is truncated", "scenario": "Precision is lost.", "fix": "Use Fraction."}


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        pytest.param({}, 1, id="identical"),
        pytest.param({"title": "A division by zero"}, 1, id="a like title"),
        pytest.param({"line_start": 1, "line_end": 3}, 1, id="overlapping lines"),
        pytest.param({"title": "It crashes", "by": ["claude"]}, 1, id="another reviewer's title"),
        pytest.param({"title": "It crashes"}, 2, id="the same reviewer's second title"),
        pytest.param({**UNRELATED, "by": ["claude"]}, 2, id="another fault in the line"),
        pytest.param({"line_start": 4, "line_end": 4}, 2, id="the next line"),
        pytest.param({"file": "other.py"}, 2, id="another file"),
        pytest.param({"side": "old"}, 2, id="the other side"),
        pytest.param({"status": "unverified"}, 2, id="unverified"),
        pytest.param({"status": "withdrawn"}, 2, id="withdrawn"),
    ],
)
def test_two_findings_merge_only_if_they_describe_one_fault(changes, count):
    assert len(merged([stored_finding(), stored_finding(**changes)])) == count


def test_the_most_serious_wording_leads_and_the_other_is_kept():
    mild = stored_finding(severity="low", scenario="It may raise.")
    (finding,) = merged([mild, stored_finding(by=["claude"])])
    assert (finding.severity, finding.by) == ("high", ["claude", "codex"])
    assert [(duplicate.by, duplicate.scenario) for duplicate in finding.also] == [("codex", "It may raise.")]


def test_a_preexisting_duplicate_cannot_stop_a_finding_from_blocking():
    (finding,) = merged([stored_finding(severity="critical", preexisting=True), stored_finding()])
    assert finding.blocks("high")


def test_the_same_words_are_not_kept_twice():
    (finding,) = merged([stored_finding(), stored_finding(by=["claude"])])
    assert finding.also == ()


def test_findings_are_numbered_in_the_order_in_which_to_read_them():
    in_order = [
        stored_finding(file="e.py", severity="critical", status="disputed"),
        stored_finding(file="d.py", severity="low"),
        stored_finding(file="c.py", preexisting=True),
        stored_finding(file="b.py", status="unverified"),
        stored_finding(file="a.py", status="withdrawn"),
    ]
    numbered = [(finding.id, finding.file) for finding in merged(in_order[::-1])]
    assert numbered == [("F1", "e.py"), ("F2", "d.py"), ("F3", "c.py"), ("F4", "b.py"), ("F5", "a.py")]


def test_two_scripts_that_one_reply_proves_are_both_kept():
    first, second = (stored_finding(repro=script, proof=Proof("regression")) for script in ("./a", "./b"))
    assert [finding.repro for finding in merged([first, second], [[first, second]])] == ["./a", "./b"]
    assert len(merged([first, second], [[first], [second]])) == 1


def test_a_merged_finding_is_a_vulnerability_if_either_report_says_so():
    (finding,) = merged([stored_finding(), stored_finding(by=["claude"], cwe="CWE-369")])
    assert finding.cwe == "CWE-369"
