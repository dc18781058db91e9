"""Findings, reviews and rounds for the tests that run in process."""

from pathlib import Path

from msgspec.structs import replace

from copair.workflows.build.ledger import Ledger, RoundReview
from copair.workflows.build.model import Round
from copair.workflows.build.replies import FindingAnswer, Ruling
from copair.workflows.review.findings import Finding, ScriptRun
from copair.workspace.checks import CheckResult
from tests.pair import BUG, BUGGY


def finding(**changes):
    return Finding(**{**BUG, "status": "verified", "by": ["codex"], **changes})


def record_review(ledger, *findings, code=BUGGY, files_changed=True, **rulings):
    """Record a review of `code`, with rulings as F1="confirm". The code is its own tree, in which quotes are sought."""

    def reverify(finding, other_tree):
        if finding.quote in (other_tree or code):
            return replace(finding, status="verified")
        return replace(finding, status="unverified")

    ruled = [Ruling(name, action, f"I {action}.") for name, action in rulings.items()]
    ledger.record_review(RoundReview(1, code, files_changed, list(findings), ruled, reverify))


def record_answers(ledger, **answers):
    ledger.record_answers(1, [FindingAnswer(name, action, f"I say {action}.") for name, action in answers.items()])


def ledger_with(*findings):
    """Return a ledger after a first review, in which medium and worse findings block."""
    ledger = Ledger("F", fail_on="medium")
    record_review(ledger, *findings)
    return ledger


def record_rerun(ledger, passed):
    ledger.record_reruns(2, {"F1": ScriptRun(0 if passed else 1, "LATEST")})


def check(command="test", passed=True, tolerated=False):
    return CheckResult(command, passed, exit_code=0, seconds=0, output="", log=Path("log"), tolerated=tolerated)


def round_(tree="tree", **fields):
    return Round(number=1, tree=tree, summary="", **fields)
