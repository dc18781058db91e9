"""Sends findings whose quotes were not found back to their reviewer, and applies the answer.

Each goes back under an id, and none is ever dropped: it is corrected, withdrawn by its reviewer, or left unverified.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from copair.agents import replies
from copair.agents.prompt import Material, compose, instructions
from copair.agents.replies import Reply
from copair.base.errors import Failure
from copair.base.text import one_line
from copair.config.model import SEVERITIES
from copair.jobs.conversation import Conversation
from copair.workflows.review.findings import Claim, Finding, Withdrawal

T = TypeVar("T")
Verify = Callable[[list[Claim]], list[Finding]]


class ResentClaim(Claim, frozen=True):
    id: str | None = None


class RetryReply(Reply, frozen=True):
    findings: list[ResentClaim]
    unable: str | None
    summary: str
    risks: list[str]
    blind_spots: list[str]
    withdrawn: list[Withdrawal] = []


def ask_again(reviewer: Conversation, step: str, prompt: str, kind: type[T]) -> T | None:
    """Return the reviewer's answer to what was sent back, or None if it does not fit its schema."""
    try:
        return replies.parse(reviewer.say(step, prompt, replies.schema(kind)), kind)
    except Failure as failure:
        if failure.kind != "bad_reply":
            raise
        return None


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
    corrected, others = [], []
    for resent in reply.findings:
        retry_id = id_of(resent, unanswered)
        if retry_id:
            corrected.append(_corrected(unanswered.pop(retry_id).claim, resent))
        else:
            others.append(resent)
    kept = [finding for finding in findings if finding.status != "unverified"]
    added = new_findings([*corrected, *others], kept, verify)
    reasons = {withdrawal.id: withdrawal.reason for withdrawal in reply.withdrawn}
    uncorrected = [_uncorrected(finding, reasons.get(retry_id)) for retry_id, finding in unanswered.items()]
    return [*kept, *added, *uncorrected]


def new_findings(claims: Sequence[Claim], known: list[Finding], verify: Verify) -> list[Finding]:
    """Return a finding for each claim that does not repeat a known one."""
    plain = [msgspec.convert(claim, Claim, from_attributes=True) for claim in claims]
    return [finding for finding in verify(plain) if not _repeats(finding, known)]


def id_of(resent: ResentClaim, unanswered: dict[str, Finding]) -> str | None:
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
        repro=original.script or resent.script,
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
