"""The one way in which a change is reviewed, for `copair review`, the guard and a build alike.

Every reviewer reads every assignment, its quotes are checked, its blocking findings may be challenged, and the
verdict is computed from what is left and from what was read.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from copair.agents import drivers, permissions
from copair.agents.turn import Fence, Thread
from copair.base.errors import Failure
from copair.base.text import one_line
from copair.git.frozen import real_name
from copair.git.snapshot import Skipped
from copair.git.store import Store
from copair.jobs.conversation import Conversation
from copair.jobs.job import Job
from copair.workflows.review.challenge import challenge
from copair.workflows.review.duplicates import merged
from copair.workflows.review.evidence import Evidence, verify
from copair.workflows.review.examine import examine
from copair.workflows.review.findings import Claim, Finding, verdict
from copair.workflows.review.model import Assignment, Coverage, Credit, Request, Result, Reviewer, ReviewReply
from copair.workspace.read_fence import read_fence


class Continuation(NamedTuple):
    """An earlier review of the same work, in whose conversation the first assignment goes on."""

    thread: Thread
    reply_type: type[ReviewReply]


@dataclass
class PartReview:
    """One reviewer's review of one assignment."""

    reviewer: Reviewer
    assignment: Assignment
    step: str
    continuation: Continuation | None = None
    reply: ReviewReply | None = None
    findings: list[Finding] = field(default_factory=list)
    conversation: Conversation | None = None
    failure: Failure | None = None

    @property
    def why_unread(self) -> str | None:
        title = drivers.agent(self.reviewer.model_choice.agent).title
        if self.reply is None:
            return f"the review by {title} failed ({self.failure and self.failure.kind})"
        if self.reply.unable:
            return f"{title} could not review it: {one_line(self.reply.unable, 300)}"
        return None


class Review(NamedTuple):
    result: Result
    parts: list[PartReview]
    shortfall: Failure | None
    """The failure that kept it from being complete."""


def run_review(
    job: Job,
    request: Request,
    step_of: Callable[[Reviewer, Assignment], str],
    continuation: Continuation | None = None,
    earlier_evidence: Sequence[Evidence] = (),
) -> Review:
    """Review a prepared change. Raise if nothing at all could be reviewed.

    A quote of a removed line may also be found in `earlier_evidence`, such as that of a build's last round.
    """
    store, evidence = Store(request.source, job.folder.store), request.evidence
    parts = [
        PartReview(reviewer, assignment, step_of(reviewer, assignment))
        for assignment in request.assignments
        for reviewer in request.reviewers
    ]
    if parts:
        parts[0].continuation = continuation
        with read_fence(store, evidence.tree, evidence.withheld, request.dependencies, request.permissions) as fence:
            review_part = partial(_review_part, job, request, fence, [evidence, *earlier_evidence])
            for part, failure in zip(parts, job.map(review_part, parts, request.parallel), strict=True):
                part.failure = failure
    # A usage limit comes first, since it decides what the user does next.
    failures = sorted((part.failure for part in parts if part.failure), key=lambda one: one.kind != "usage_limit")
    if failures and not any(part.reply for part in parts):
        raise failures[0]
    return Review(_result(job, request, parts), parts, failures[0] if failures else None)


def verify_against(
    store: Store, evidence: Sequence[Evidence], reviewer: Reviewer, folder: Path, claims: list[Claim]
) -> list[Finding]:
    """Return each claim as the first piece of evidence that bears it out has it."""
    tries = [verify(store, one, claims, reviewer.model_choice.agent, folder) for one in evidence]
    return [
        next((found for found in results if found.is_confirmed), results[0]) for results in zip(*tries, strict=True)
    ]


def _review_part(job: Job, request: Request, fence: Fence, evidence: list[Evidence], part: PartReview) -> None:
    thread, reply_type = part.continuation or (None, ReviewReply)
    part.conversation = conversation = Conversation(job, part.reviewer.model_choice, fence, request.timeouts, thread)
    check = partial(verify_against, Store(request.source, job.folder.store), evidence, part.reviewer, fence.folder)
    part.reply, part.findings = examine(conversation, part.step, part.assignment.prompt, check, reply_type)
    blocking = [finding for finding in part.findings if finding.blocks(request.fail_on)]
    if blocking and part.reviewer.challenger:
        challenger = Conversation(job, part.reviewer.challenger, fence, request.timeouts)
        debated = challenge(challenger, conversation, part.step, blocking, part.assignment.code)
        part.findings = [*debated, *(finding for finding in part.findings if finding not in blocking)]


def _result(job: Job, request: Request, parts: list[PartReview]) -> Result:
    findings = merged([finding for part in parts for finding in part.findings])
    coverage = _coverage(request, parts)
    replies = [part.reply for part in parts if part.reply]
    conversations = [part.conversation for part in parts if part.conversation]
    models = {
        conversation.model_choice.agent: turn.model for conversation in conversations for turn in conversation.turns
    }
    credits = [
        Credit(
            one.model_choice.agent,
            models.get(one.model_choice.agent) or one.model_choice.model,
            one.model_choice.effort,
            one.independent,
        )
        for one in request.reviewers
    ]
    return Result(
        verdict=verdict(findings, request.fail_on, bool(coverage.reviewed), bool(coverage.unread)),
        findings=findings,
        coverage=coverage,
        base=request.base,
        tree=request.evidence.tree,
        scope=request.scope,
        lens=request.lens,
        fail_on=request.fail_on,
        reviewers=credits,
        summary="\n\n".join(dict.fromkeys(reply.summary for reply in replies if reply.summary)),
        risks=list(dict.fromkeys(risk for reply in replies for risk in reply.risks)),
        blind_spots=list(dict.fromkeys(spot for reply in replies for spot in reply.blind_spots)),
        opened=sorted({real_name(path) for conversation in conversations for path in conversation.opened}),
        widened=permissions.as_flags(request.permissions),
        notices=[*request.notices, *_failure_notices(job, parts)],
    )


def _coverage(request: Request, parts: list[PartReview]) -> Coverage:
    """Return the request's coverage, less the files of the parts that were not reviewed after all."""
    unread: dict[str, str] = {}
    for part in parts:
        if reason := part.why_unread:
            # A follow-up in which no file has changed is about all of them.
            unread |= dict.fromkeys(part.assignment.files or request.coverage.reviewed, reason)
    return Coverage(
        reviewed=[path for path in request.coverage.reviewed if path not in unread],
        skipped=[*request.coverage.skipped, *(Skipped(path, why, by_rule=False) for path, why in unread.items())],
    )


def _failure_notices(job: Job, parts: list[PartReview]) -> list[str]:
    notices = []
    for part in parts:
        if part.failure:
            stage, agent = "challenge" if part.reply else "review", part.reviewer.model_choice.agent
            notices.append(f"The {stage} of {agent}/{part.assignment.name} did not finish. {part.failure.message}")
    if notices:
        notices.append(f"`copair jobs resume {job.id}` does what is missing.")
    return notices
