"""Sends findings whose quotes were not found back to their reviewer, and applies the answer.

Each goes back under an id, and none is ever dropped: it is corrected, withdrawn by its reviewer, or left unverified.
"""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from copair.agents.prompt import Material, compose, instructions
from copair.agents.replies import Reply
from copair.base.text import one_line
from copair.config.model import SEVERITIES
from copair.workflows.review.findings import Claim, Finding

Verify = Callable[[list[Claim]], list[Finding]]


class ResentClaim(Claim, frozen=True):
    id: str | None = None


class Withdrawal(Reply, frozen=True):
    id: str
    reason: str


class RetryReply(Reply, frozen=True):
    findings: list[ResentClaim]
    unable: str | None
    summary: str
    risks: list[str]
    blind_spots: list[str]
    withdrawn: list[Withdrawal] = []


def unverified_by_id(findings: list[Finding]) -> dict[str, Finding]:
    """Return the findings to send back, by the id that each has during the retry."""
    unverified = [finding for finding in findings if finding.status == "unverified"]
    return {f"Q{number}": finding for number, finding in enumerate(unverified, 1)}


def retry_prompt(findings: list[Finding]) -> str:
    problems = [
        f"id: {retry_id}\ntitle: {finding.title}\nfile: {finding.file}, side: {finding.side}\n"
        f"quote: {finding.quote}\nproblem: {finding.note}"
        for retry_id, finding in unverified_by_id(findings).items()
    ]
    return compose(instructions(__file__, "quotes"), Material("problems", "\n\n".join(problems)))


def apply_retry(findings: list[Finding], reply: RetryReply, verify: Verify) -> list[Finding]:
    """Return all of `findings` as the reply leaves them, and any new ones that it holds."""
    unanswered = unverified_by_id(findings)
    claims = []
    for resent in reply.findings:
        retry_id = _id_of(resent, unanswered)
        if retry_id:
            claims.append(_corrected(unanswered.pop(retry_id).claim, resent))
        else:
            claims.append(msgspec.convert(resent, Claim, from_attributes=True))
    kept = [finding for finding in findings if finding.status != "unverified"]
    added = [finding for finding in verify(claims) if not _repeats(finding, kept)]
    reasons = {withdrawal.id: withdrawal.reason for withdrawal in reply.withdrawn}
    uncorrected = [_uncorrected(finding, reasons.get(retry_id)) for retry_id, finding in unanswered.items()]
    return [*kept, *added, *uncorrected]


def _id_of(resent: ResentClaim, unanswered: dict[str, Finding]) -> str | None:
    """Return the id of the finding that `resent` corrects. Without a known id, only an unambiguous title counts."""
    if resent.id in unanswered:
        return resent.id
    same_title = [retry_id for retry_id, finding in unanswered.items() if finding.title == resent.title]
    if len(same_title) == 1:
        return same_title[0]
    return None


def _corrected(original: Claim, resent: ResentClaim) -> Claim:
    """Return the original claim with the new quote. It keeps its words, and cannot become less serious."""
    return replace(
        original,
        file=resent.file,
        side=resent.side,
        line_start=resent.line_start,
        line_end=resent.line_end,
        quote=resent.quote,
        severity=min(original.severity, resent.severity, key=SEVERITIES.index),
        preexisting=original.preexisting and resent.preexisting,
    )


def _repeats(finding: Finding, kept: list[Finding]) -> bool:
    return any(finding.claim == other.claim for other in kept)


def _uncorrected(finding: Finding, reason_to_withdraw: str | None) -> Finding:
    if reason_to_withdraw is None:  # silence is no proof that there is no fault
        return replace(finding, note=f"{finding.note}, and the reviewer did not correct it")
    reason = one_line(reason_to_withdraw).rstrip(".") or "no reason was given"
    return replace(finding, status="withdrawn", note=f"{finding.note}, and the reviewer withdrew it: {reason}")
