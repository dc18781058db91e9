"""Computes the verdict of a review or a roast from its findings and from what was read. No model gives one."""

from typing import Literal

from copair.base.errors import Exit
from copair.config.model import Severity
from copair.workflows.review.findings import Finding

Verdict = Literal["pass", "changes_needed", "inconclusive", "nothing_to_review"]

EXIT_CODES: dict[Verdict, Exit] = {
    "pass": Exit.DONE,
    "changes_needed": Exit.CHANGES_NEEDED,
    "inconclusive": Exit.INCONCLUSIVE,
    "nothing_to_review": Exit.DONE,
}


def compute_verdict(
    findings: list[Finding], fail_on: Severity, *, anything_read: bool, anything_unread: bool
) -> Verdict:
    """Return the verdict. It is never a pass while a serious finding is unverified, or a file is unread."""
    if any(finding.blocks(fail_on) for finding in findings):
        return "changes_needed"
    if any(finding.status == "unverified" and finding.is_serious(fail_on) for finding in findings):
        return "inconclusive"
    if anything_unread or any(finding.is_undecided for finding in findings):
        return "inconclusive"
    if not anything_read:
        return "nothing_to_review"
    return "pass"
