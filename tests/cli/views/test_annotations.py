"""What GitHub's code scanning and GitLab's Code Quality report are given."""

import json

import pytest

from copair.cli.views import annotations, gitlab
from copair.git.snapshot import Skipped
from copair.workflows.review.model import Coverage, Result
from tests.workflows.review.helpers import stored_finding

DISMISSED = stored_finding(dismissal={"id": "D1", "reason": "Never empty.", "by": "Ann"})
UNREAD = Skipped("big.py", "it is too large", by_rule=False)


def result_of(*findings, skipped=()):
    return Result(
        verdict="pass",
        findings=[],
        coverage=Coverage(reviewed=["app.py"], skipped=list(skipped)),
        **dict.fromkeys(["base", "tree", "scope", "lens", "summary"], ""),
        **{name: [] for name in ("reviewers", "risks", "blind_spots", "opened", "widened", "notices")},
        fail_on="high",
    ).with_findings(list(findings))


def sarif_run(result):
    return json.loads(annotations.sarif(result, "JOB"))["runs"][0]


def code_quality(result):
    return json.loads(gitlab.code_quality(result, "JOB"))


def test_the_sarif_of_an_inconclusive_review_has_all_that_github_requires():
    findings = [stored_finding(status="unverified", line_start=0), stored_finding(side="old", severity="low", cwe="89")]
    run = sarif_run(result_of(*findings, skipped=[UNREAD]))
    assert run["invocations"][0]["executionSuccessful"] is True
    assert [result["ruleId"] for result in run["results"]] == [
        "copair/high",
        "copair/low/cwe-89",
        "copair/inconclusive",
    ]
    for result in run["results"]:
        (rule,) = [rule for rule in run["tool"]["driver"]["rules"] if rule["id"] == result["ruleId"]]
        assert rule["fullDescription"]["text"]
        assert rule["help"]["text"]
        assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 1
        assert result["partialFingerprints"]["primaryLocationLineHash"]


def test_a_dismissed_finding_is_suppressed_and_no_error():
    result = result_of(DISMISSED)
    (entry,) = sarif_run(result)["results"]
    assert entry["suppressions"] == [{"kind": "external", "status": "accepted", "justification": "Never empty."}]
    assert entry["level"] == "note"
    assert [line.split()[0] for line in annotations.github(result, "JOB").splitlines()] == ["::notice", "::notice"]
    assert code_quality(result) == []


def test_fingerprints_are_unique_and_survive_moved_lines_and_new_wording():
    before = code_quality(result_of(stored_finding(), stored_finding(line_start=9, line_end=9)))
    moved = [stored_finding(line_start=line, line_end=line, title=f"Crash {line}") for line in (19, 13)]
    after = code_quality(result_of(*moved))
    assert len({entry["fingerprint"] for entry in before}) == 2
    assert [entry["fingerprint"] for entry in reversed(after)] == [entry["fingerprint"] for entry in before]
    assert after[0]["location"] == {"path": "app.py", "lines": {"begin": 19, "end": 19}}


@pytest.mark.parametrize(("skipped", "checks"), [([], []), ([UNREAD], ["copair/inconclusive"])])
def test_only_a_conclusive_review_has_an_empty_report(skipped, checks):
    assert [entry["check_name"] for entry in code_quality(result_of(skipped=skipped))] == checks
