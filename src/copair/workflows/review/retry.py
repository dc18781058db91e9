"""Sends findings back to their reviewer, each under an id, and matches the answer with them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from copair.agents import replies
from copair.agents.replies import Reply
from copair.base.errors import Failure
from copair.jobs.conversation import Conversation
from copair.workflows.review.findings import Claim, Finding, Withdrawal
from copair.workflows.review.recall.rulings import reasons_by_id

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


class Answers(NamedTuple):
    """What a reply says of the findings that were sent back. Each is in exactly one of the first three."""

    resent: list[tuple[Finding, ResentClaim]]
    withdrawn: list[tuple[Finding, str]]
    """Each with the reviewer's reason."""
    unanswered: list[Finding]
    new: list[ResentClaim]


def ask_again(reviewer: Conversation, step: str, prompt: str, kind: type[T]) -> T | None:
    """Return the reviewer's answer to what was sent back, or None if it does not fit its schema."""
    try:
        return replies.parse(reviewer.say(step, prompt, replies.schema(kind)), kind)
    except Failure as failure:
        if failure.kind != "bad_reply":
            raise
        return None


def answers_to(sent_back: dict[str, Finding], reply: RetryReply) -> Answers:
    """Match a reply with the findings by their ids. One that is both sent again and withdrawn is not withdrawn."""
    unanswered = dict(sent_back)
    resent, new = [], []
    for claim in reply.findings:
        if retry_id := _id_of(claim, unanswered):
            resent.append((unanswered.pop(retry_id), claim))
        else:
            new.append(claim)
    withdrawn = []
    for retry_id, reason in reasons_by_id(reply.withdrawn).items():
        if finding := unanswered.pop(retry_id, None):
            withdrawn.append((finding, reason))
    return Answers(resent=resent, withdrawn=withdrawn, unanswered=list(unanswered.values()), new=new)


def new_findings(claims: Sequence[Claim], known: list[Finding], verify: Verify) -> list[Finding]:
    """Return a finding for each claim that does not repeat a known one."""
    plain = [msgspec.convert(claim, Claim, from_attributes=True) for claim in claims]
    known_claims = [finding.claim for finding in known]
    return [finding for finding in verify(plain) if finding.claim not in known_claims]


def _id_of(claim: ResentClaim, unanswered: dict[str, Finding]) -> str | None:
    """Return the id of the finding that a claim answers. Without a known id, only an unambiguous title counts."""
    if claim.id in unanswered:
        return claim.id
    same_title = [retry_id for retry_id, finding in unanswered.items() if finding.title == claim.title]
    if len(same_title) == 1:
        return same_title[0]
    return None
