"""Sends findings whose quotes were not found back to their reviewer, and applies the answer.

Each goes back under an id, and none is ever dropped: it is corrected, withdrawn by its reviewer, or left unverified.
"""

from msgspec.structs import replace

from copair.agents.prompt import Material, compose, instructions
from copair.config.model import SEVERITIES
from copair.workflows.review.findings import Claim, Finding
from copair.workflows.review.retry import ResentClaim, RetryReply, Verify, answers_to, new_findings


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
    answers = answers_to(unverified_by_id(findings), reply)
    kept = [finding for finding in findings if finding.status != "unverified"]
    corrected = [_corrected(finding.claim, resent) for finding, resent in answers.resent]
    uncorrected = [  # silence is no proof that there is no fault
        replace(finding, note=f"{finding.note}, and the reviewer did not correct it") for finding in answers.unanswered
    ]
    withdrawn = [
        replace(finding, status="withdrawn", note=f"{finding.note}, and the reviewer withdrew it: {reason}")
        for finding, reason in answers.withdrawn
    ]
    return [*kept, *new_findings([*corrected, *answers.new], kept, verify), *uncorrected, *withdrawn]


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
